//! One original while it is being written.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use tempfile::NamedTempFile;

use super::{FOLDER, UNFINISHED, id_of};
use crate::system::{self, Folders};

/// Output up to this size stays in memory, so that a command whose output passes unchanged writes no file.
const IN_MEMORY: usize = 1 << 20;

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
    pub id: String,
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
            kept: 0,
            end: VecDeque::new(),
            failed: false,
        }
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    pub fn push(&mut self, bytes: &[u8]) {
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
                let mut file = NamedTempFile::with_prefix_in(UNFINISHED, folder)?;
                // Where files cannot be locked, none is ever taken for abandoned.
                let _ = system::try_lock(file.as_file());
                file.write_all(&self.start).map(|()| file)
            })?);
            self.start = Vec::new();
        }
        self.file.as_mut()?.write_all(bytes).ok()
    }

    /// Writes what is held from byte `from` on, and tells whether that was all of it.
    pub fn replay(&self, from: u64, to: &mut dyn Write) -> io::Result<bool> {
        if let Some(file) = &self.file {
            let mut file = file.reopen()?;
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
        Saved { id: id_of(&self.hasher.finalize()), whole: true }
    }

    /// Makes an intact copy of a small output the newest. Renaming over it would make some file systems write at once.
    fn renew(&self, id: &str) -> Option<()> {
        let folder = self.file.is_none().then(|| self.folders.state.join(FOLDER))?;
        let (file, mut stored) = (File::options().read(true).write(true).open(folder.join(id)).ok()?, Vec::new());
        (&file).take(self.length + 1).read_to_end(&mut stored).ok()?;
        (stored == self.start).then(|| super::enter(&folder, id, &file, false, self.days))
    }

    /// `None` if there is nowhere to write.
    pub fn save(mut self) -> Option<Saved> {
        let mut end = Vec::new();
        let whole = self.replay_end(self.kept, &mut end).ok().filter(|_| !self.failed)?;
        let id = id_of(&self.hasher.update(&end).finalize());
        if end.is_empty() && self.renew(&id).is_some() {
            return Some(Saved { id, whole });
        }
        self.write(&end)?;
        let file = self.file.take()?;
        let folder = file.path().parent()?.to_owned();
        let file = file.persist(folder.join(&id)).ok()?;
        super::enter(&folder, &id, &file, self.length > IN_MEMORY as u64, self.days);
        Some(Saved { id, whole })
    }
}
