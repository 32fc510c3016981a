//! An entry while it is written. It has a name that nothing reads, and gets its id in one step when it is whole.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use tempfile::TempDir;

use super::item::{CopyOf, Item, Stamp};
use super::{Contents, Entry, HEAD, Head, ITEMS, UNFINISHED, folder};
use crate::store::recent;
use crate::system::{self, Folders};

const FIRST_PACK: &str = "contents";
const CHUNK: usize = 256 << 10;

pub struct Draft {
    pack: BufWriter<File>,
    folder: TempDir,
    buffer: Vec<u8>,
    shared_files: usize,
    pub packed_bytes: u64,
    shared_bytes: u64,
    pub items: Vec<Item>,
}

impl Draft {
    pub fn begin(folders: &Folders) -> io::Result<Self> {
        let store = folder(folders);
        system::create_private_folder(&store)?;
        let folder = system::private_temporary_folder(tempfile::Builder::new().prefix(UNFINISHED), &store)?;
        let pack = BufWriter::with_capacity(CHUNK, create(&folder.path().join(FIRST_PACK))?);
        let buffer = vec![0; CHUNK];
        Ok(Self { pack, folder, buffer, shared_files: 0, packed_bytes: 0, shared_bytes: 0, items: Vec::new() })
    }

    pub fn bytes(&self) -> u64 {
        self.packed_bytes + self.shared_bytes
    }

    /// Copies a file's first `size` bytes, and gives how many there were. It fails with `TimedOut` after the deadline.
    pub fn pack(&mut self, file: File, size: u64, deadline: Option<Instant>) -> io::Result<(CopyOf, u64)> {
        let (offset, mut hasher, mut rest) = (self.packed_bytes, blake3::Hasher::new(), file.take(size));
        loop {
            let length = rest.read(&mut self.buffer)?;
            if length == 0 {
                return Ok((CopyOf::Packed { offset, hash: hasher.finalize().into() }, self.packed_bytes - offset));
            }
            hasher.update(&self.buffer[..length]);
            self.pack.write_all(&self.buffer[..length])?;
            self.packed_bytes += length as u64;
            if deadline.is_some_and(|deadline| Instant::now() > deadline) {
                return Err(io::ErrorKind::TimedOut.into());
            }
        }
    }

    /// A copy that shares the file's blocks until either is written, on a file system that has such copies.
    pub fn clone_of(&mut self, path: &Path, stamp: &Stamp) -> Option<CopyOf> {
        let copy = self.next_shared();
        reflink_copy::reflink(path, &copy).ok()?;
        let is_timed = filetime::set_file_mtime(&copy, stamp.modified.into()).is_ok();
        Some(self.count_shared(stamp)).filter(|_| is_timed)
    }

    /// A second name for the file, which is a copy only as long as nothing writes to it.
    pub fn link_to(&mut self, path: &Path, stamp: &Stamp) -> Option<CopyOf> {
        fs::hard_link(path, self.next_shared()).ok()?;
        Some(self.count_shared(stamp))
    }

    fn next_shared(&self) -> PathBuf {
        self.folder.path().join(self.shared_files.to_string())
    }

    fn count_shared(&mut self, stamp: &Stamp) -> CopyOf {
        let number = self.shared_files;
        self.shared_files += 1;
        self.shared_bytes += stamp.size;
        CopyOf::Shared { number }
    }

    /// Makes it an entry. The head's size and fingerprint are filled in here.
    pub fn finish(self, head: Head) -> io::Result<Entry> {
        let copied_bytes = self.bytes();
        let Self { pack, folder, items, .. } = self;
        drop(pack.into_inner()?);
        let contents = Contents { pack: FIRST_PACK.to_owned(), items };
        let encoded = postcard::to_allocvec(&contents).map_err(io::Error::other)?;
        create(&folder.path().join(ITEMS))?.write_all(&encoded)?;
        let fingerprint = blake3::Hasher::new().update(head.project.as_bytes()).update(&encoded).finalize();
        let head = Head { bytes: copied_bytes + encoded.len() as u64, fingerprint: fingerprint.to_string(), ..head };
        create(&folder.path().join(HEAD))?.write_all(&serde_json::to_vec(&head)?)?;
        // The draft's name is random. Renaming onto an entry that has the same id fails, so none is ever replaced.
        let id = recent::key(&[&folder.path().to_string_lossy()])[..8].to_owned();
        let finished = folder.path().with_file_name(&id);
        fs::rename(folder.path(), &finished)?;
        let _ = folder.keep();
        Ok(Entry { id, folder: finished, head })
    }
}

pub(super) fn create(path: &Path) -> io::Result<File> {
    system::private_file().write(true).create_new(true).open(path)
}
