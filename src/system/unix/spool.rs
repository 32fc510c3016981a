//! A file that a child appends to and we read. It has no name, so nothing can delete it under the child, and none of
//! it outlasts its last user.

use std::fs::{self, File};
use std::io::{Seek, SeekFrom};
use std::os::fd::BorrowedFd;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;

use super::streams::path_of;
use crate::system::Arrival;

/// A file cannot make its writer wait, so once it takes this much room, what is unread is given up.
const MOST_ROOM: u64 = 256 << 20;
const SPARED_END: u64 = 4 << 20;
/// What has been read goes back to the file system in pieces of this size.
const RELEASED_AT_ONCE: u64 = 1 << 20;
/// This many of the bytes that were read last are compared, to notice that the file has been started afresh.
const COMPARED: usize = 256;

pub struct Spool {
    file: File,
    position: u64,
    /// The bytes just before `position`.
    last_read: Vec<u8>,
    /// The file takes no room before this offset.
    released: u64,
}

/// The folders that are on the same disk as the host's file. There the child meets a full disk no sooner than it would
/// have without us.
pub(super) fn folders_beside(host_file: BorrowedFd) -> impl Iterator<Item = PathBuf> {
    let disk = host_file.try_clone_to_owned().and_then(|file| File::from(file).metadata()).map(|it| it.dev()).ok();
    let its_own = std::iter::once_with(move || Some(path_of(host_file)?.parent()?.to_owned())).flatten();
    let folders = std::iter::once(std::env::temp_dir()).chain(its_own);
    folders.filter(move |folder| fs::metadata(folder).is_ok_and(|folder| Some(folder.dev()) == disk))
}

impl Spool {
    /// A new one, and its end for the child. That end is locked, so the lock lasts as long as any process can write.
    pub fn beside(host_file: BorrowedFd) -> Option<(Self, File)> {
        folders_beside(host_file).find_map(|folder| {
            let named = tempfile::NamedTempFile::new_in(folder).ok()?;
            let writer = File::options().append(true).open(named.path()).ok()?;
            writer.try_lock().ok()?;
            Some((Self::resume(named.into_file()), writer))
        })
    }

    /// Reads on from the file's own offset.
    pub fn resume(mut file: File) -> Self {
        let position = file.stream_position().unwrap_or(0);
        let mut spool = Self { file, position, last_read: Vec::new(), released: 0 };
        spool.release();
        spool
    }

    /// The file, at the offset from which to resume.
    pub fn into_file(mut self) -> File {
        let _ = self.file.seek(SeekFrom::Start(self.position));
        self.file
    }

    pub fn has_writers(&self) -> bool {
        self.file.try_lock().is_err()
    }

    fn length(&self) -> u64 {
        self.file.metadata().map_or(0, |file| file.len())
    }

    pub fn unread(&self) -> u64 {
        let start = if self.was_emptied() { 0 } else { self.position };
        self.length().saturating_sub(start)
    }

    /// On Linux, `echo >/dev/stderr` opens the file again and empties it, and it may have grown back since.
    fn was_emptied(&self) -> bool {
        let mut room = [0; COMPARED];
        let found = &mut room[..self.last_read.len()];
        self.file.read_exact_at(found, self.position - found.len() as u64).is_err() || *found != self.last_read
    }

    fn go_to(&mut self, position: u64) {
        self.position = position;
        self.released = self.released.min(position);
        self.last_read.clear();
    }

    pub fn read(&mut self, buffer: &mut Vec<u8>) -> Arrival {
        if self.was_emptied() {
            self.go_to(0);
        }
        let length = self.length();
        if length.saturating_sub(self.released) > MOST_ROOM {
            return Arrival::Skipped(self.make_room(length));
        }
        match rustix::io::pread(&self.file, rustix::buffer::spare_capacity(buffer), self.position) {
            Ok(0) | Err(_) => return Arrival::NothingYet,
            Ok(count) => self.position += count as u64,
        }
        self.last_read.extend_from_slice(&buffer[buffer.len().saturating_sub(COMPARED)..]);
        self.last_read.drain(..self.last_read.len().saturating_sub(COMPARED));
        self.release();
        Arrival::Bytes
    }

    /// Gives up what is unread, and says how much that was. Its end is spared if the file system can free the rest.
    fn make_room(&mut self, length: u64) -> u64 {
        let (from, to) = (self.position, self.position.max(length - SPARED_END));
        self.go_to(to);
        self.release();
        if length - self.released <= MOST_ROOM {
            return to - from;
        }
        let _ = self.file.set_len(0);
        self.go_to(0);
        length.saturating_sub(from)
    }

    fn release(&mut self) {
        let end = self.position.saturating_sub(COMPARED as u64) / RELEASED_AT_ONCE * RELEASED_AT_ONCE;
        if end > self.released && punch_hole(&self.file, self.released, end - self.released) {
            self.released = end;
        }
    }
}

#[cfg(target_os = "linux")]
fn punch_hole(file: &File, offset: u64, length: u64) -> bool {
    use rustix::fs::FallocateFlags;
    rustix::fs::fallocate(file, FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE, offset, length).is_ok()
}

#[cfg(target_os = "macos")]
#[allow(unsafe_code, reason = "no safe crate offers F_PUNCHHOLE")]
fn punch_hole(file: &File, offset: u64, length: u64) -> bool {
    let (fp_offset, fp_length) = (offset.cast_signed(), length.cast_signed());
    let hole = libc::fpunchhole_t { fp_flags: 0, reserved: 0, fp_offset, fp_length };
    // SAFETY: the descriptor is open, and the request only reads the structure that it is given.
    unsafe { libc::fcntl(std::os::fd::AsRawFd::as_raw_fd(file), libc::F_PUNCHHOLE, &raw const hole) == 0 }
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn punch_hole(_file: &File, _offset: u64, _length: u64) -> bool {
    false
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::os::fd::AsFd;

    use super::*;

    fn spool() -> (Spool, File) {
        Spool::beside(tempfile::tempfile().unwrap().as_fd()).unwrap()
    }

    fn read(spool: &mut Spool) -> (Arrival, String) {
        let mut buffer = Vec::with_capacity(64);
        (spool.read(&mut buffer), String::from_utf8(buffer).unwrap())
    }

    #[test]
    fn a_file_that_was_emptied_and_has_grown_back_is_read_from_its_start() {
        let (mut spool, mut writer) = spool();
        writer.write_all(b"a\n").unwrap();
        assert_eq!(read(&mut spool).1, "a\n");
        writer.set_len(0).unwrap();
        writer.write_all(b"b\nc\n").unwrap();
        assert_eq!((spool.unread(), read(&mut spool).1.as_str()), (4, "b\nc\n"));
    }

    #[test]
    fn a_writer_that_is_far_ahead_loses_its_middle_and_takes_no_more_room() {
        let (mut spool, mut writer) = spool();
        writer.write_all(&vec![b'x'; 8 << 20]).unwrap();
        writer.set_len(MOST_ROOM + 1).unwrap();
        assert!(matches!(read(&mut spool).0, Arrival::Skipped(bytes) if bytes > MOST_ROOM / 2));
        assert!(writer.metadata().unwrap().blocks() * 512 < 1 << 20);
    }
}
