//! One original while it is being written.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::SystemTime;

use tempfile::NamedTempFile;

use super::sweep::{sweep, sweep_folder_if_due};
use super::{ALIAS, FOLDER, LAST, UNFINISHED, id_of, stamp};
use crate::system::{self, Folders};

/// Output up to this size stays in memory, so that a command whose output passes unchanged writes no file.
const IN_MEMORY: usize = 1 << 20;
/// A large original stops growing when the disk has only this much left, which the command may need itself.
const LEAST_FREE_SPACE: u64 = 128 << 20;

#[derive(Clone, Copy)]
pub struct Limits {
    /// An original is whole up to this size. Of a longer one, this much of the start and `end` bytes are kept.
    pub whole: u64,
    pub end: usize,
    pub total: u64,
}

impl Limits {
    pub const STANDARD: Self = Self { whole: 256 << 20, end: 2 << 20, total: 1 << 30 };
    /// With these, nothing is written before `save`.
    pub const IN_MEMORY: Self = Self { whole: IN_MEMORY as u64, ..Self::STANDARD };
}

/// An original while it is being written.
pub struct Original<'a> {
    folders: &'a Folders,
    limits: Limits,
    /// How long originals are kept.
    days: u32,
    /// Over the bytes that are stored, so that the id also proves the file intact.
    hasher: blake3::Hasher,
    length: u64,
    /// The start of the output, until it moves to `file`.
    start: Vec<u8>,
    file: Option<NamedTempFile>,
    /// Whether a marker has shown the run's own id.
    is_published: bool,
    /// How many bytes `start` or `file` holds.
    kept: u64,
    /// The last bytes that came after those.
    end: VecDeque<u8>,
    /// A write failed, so nothing more goes to the disk and no id is offered.
    failed: bool,
}

/// An original that `show` can read back.
#[derive(Debug)]
pub struct Saved {
    /// For its marker.
    pub id: String,
    /// The name of its file and of its account.
    pub content_id: String,
    pub whole: bool,
}

impl<'a> Original<'a> {
    pub fn new(folders: &'a Folders, limits: Limits, days: u32) -> Self {
        let hasher = blake3::Hasher::new();
        Self {
            folders,
            limits,
            days,
            hasher,
            length: 0,
            start: Vec::new(),
            file: None,
            is_published: false,
            kept: 0,
            end: VecDeque::new(),
            failed: false,
        }
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    pub fn push(&mut self, bytes: &[u8]) {
        let passes_a_megabyte = (self.length + bytes.len() as u64) >> 20 > self.length >> 20;
        if passes_a_megabyte
            && self.folder().and_then(system::disk_space).is_some_and(|disk| disk.free < LEAST_FREE_SPACE)
        {
            self.limits.whole = self.kept;
        }
        self.length += bytes.len() as u64;
        let room = usize::try_from(self.limits.whole - self.kept).unwrap_or(usize::MAX);
        let (mut head, mut rest) = bytes.split_at(bytes.len().min(room));
        if self.file.is_none() && self.start.len() + head.len() <= IN_MEMORY && !self.failed {
            self.start.extend_from_slice(head);
        } else if self.failed || self.write(head).is_none() {
            self.failed = true;
            (head, rest) = (&[], bytes);
        }
        self.hasher.update(head);
        self.kept += head.len() as u64;
        self.end.extend(&rest[rest.len().saturating_sub(self.limits.end)..]);
        self.end.drain(..self.end.len().saturating_sub(self.limits.end));
    }

    /// Counts bytes that were never seen. From here on only the end is kept.
    pub fn skip(&mut self, bytes: u64) {
        self.limits.whole = self.kept;
        self.length += bytes;
        self.end.clear();
    }

    fn folder(&self) -> Option<&Path> {
        self.file.as_ref()?.path().parent()
    }

    fn run_id(&self) -> Option<String> {
        Some(self.file.as_ref()?.path().file_name()?.to_str()?.strip_prefix(UNFINISHED)?.to_owned())
    }

    /// Gives the id by which `show` reads it while it grows, and makes it the last. `None` if there is nowhere to write.
    pub fn publish(&mut self) -> Option<String> {
        if self.failed {
            return None;
        }
        self.spool();
        let id = self.run_id()?;
        let _ = stamp(&self.folder()?.join(LAST), &id, SystemTime::now());
        self.is_published = true;
        Some(id)
    }

    /// Moves to the disk, where what has come so far outlasts a kill.
    pub fn spool(&mut self) {
        if self.kept > 0 && !self.failed {
            // With nowhere to write, it stays in memory.
            let _ = self.write(&[]);
        }
    }

    fn write(&mut self, bytes: &[u8]) -> Option<()> {
        if self.file.is_none() {
            self.file = Some(self.folders.write_state(FOLDER, |folder| {
                let name = format!("{UNFINISHED}{}", new_run_id());
                let mut file = tempfile::Builder::new().prefix(&name).rand_bytes(0).tempfile_in(folder)?;
                // Where files cannot be locked, none is ever taken for abandoned.
                let _ = system::try_lock(file.as_file());
                file.write_all(&self.start).map(|()| file)
            })?);
            self.start = Vec::new();
        }
        let file = self.file.as_mut()?;
        // A replay may have left the offset elsewhere.
        file.seek(SeekFrom::End(0)).and_then(|_| file.write_all(bytes)).ok()
    }

    /// Writes what is held from byte `from` on, and tells whether that was all of it.
    pub fn replay(&self, from: u64, to: &mut dyn Write) -> io::Result<bool> {
        if let Some(file) = &self.file {
            let mut file = file.as_file();
            file.seek(SeekFrom::Start(from.min(self.kept)))?;
            io::copy(&mut file.take(self.kept.saturating_sub(from)), to)?;
        } else {
            to.write_all(self.start.get(usize::try_from(from).unwrap_or(usize::MAX)..).unwrap_or_default())?;
        }
        self.replay_end(from.max(self.kept), to)
    }

    fn replay_end(&self, from: u64, to: &mut dyn Write) -> io::Result<bool> {
        let end_starts = self.length - self.end.len() as u64;
        if from < end_starts {
            write!(to, "\n[{} bytes were not kept]\n", end_starts - from)?;
        }
        let skipped = usize::try_from(from.saturating_sub(end_starts)).unwrap_or(usize::MAX);
        to.write_all(&self.end.iter().skip(skipped).copied().collect::<Vec<_>>())?;
        Ok(from >= end_starts)
    }

    /// What `save` would give, without writing anything.
    pub fn unsaved(self) -> Saved {
        let id = id_of(&self.hasher.finalize());
        Saved { content_id: id.clone(), id, whole: true }
    }

    /// Makes an intact copy of a small output the newest. Renaming over it would make some file systems write at once.
    fn renew(&self, id: &str) -> Option<()> {
        let folder = self.file.is_none().then(|| self.folders.state.join(FOLDER))?;
        let (file, mut stored) = (File::options().read(true).write(true).open(folder.join(id)).ok()?, Vec::new());
        (&file).take(self.length + 1).read_to_end(&mut stored).ok()?;
        (stored == self.start).then(|| self.enter(&folder, id, &file))
    }

    /// Makes its finished file the last one, and sweeps the folder if that is due.
    fn enter(&self, folder: &Path, id: &str, file: &File) {
        // The kernel stamps files with a coarse clock, and calls may be a millisecond apart.
        let now = SystemTime::now();
        let _ = file.set_modified(now);
        let _ = stamp(&folder.join(LAST), id, now);
        if self.length > IN_MEMORY as u64 {
            sweep(folder, Limits::STANDARD.total, self.days);
        } else {
            sweep_folder_if_due(folder, self.days);
        }
    }

    /// `None` if there is nowhere to write.
    pub fn save(mut self) -> Option<Saved> {
        if self.failed {
            return None;
        }
        let mut end = Vec::new();
        let whole = self.replay_end(self.kept, &mut end).ok()?;
        let content_id = id_of(&self.hasher.update(&end).finalize());
        let mut id = content_id.clone();
        if end.is_empty() && self.renew(&content_id).is_some() {
            return Some(Saved { id, content_id, whole });
        }
        self.write(&end)?;
        let folder = self.folder()?.to_owned();
        if self.is_published {
            id = self.run_id()?;
            stamp(&folder.join(format!("{ALIAS}{id}")), &content_id, SystemTime::now()).ok()?;
        }
        let file = self.file.take()?.persist(folder.join(&content_id)).ok()?;
        self.enter(&folder, &id, &file);
        Some(Saved { id, content_id, whole })
    }
}

fn new_run_id() -> String {
    use std::hash::BuildHasher;
    // Each of these hashers has random keys.
    let random = std::hash::RandomState::new().hash_one(SystemTime::now());
    id_of(&blake3::hash(&random.to_le_bytes()))
}
