//! Puts one found path into a draft, in the cheapest way that is safe for it.

use std::fs::{self, File};
use std::io;
use std::time::{Duration, Instant};

use super::survey::Found;
use crate::store::undo::{CopyOf, Draft, Item, Stamp, Was};

/// A smaller file is packed sooner than it is cloned.
const CLONED_FROM: u64 = 64 << 10;
/// A copy is safer than a hard link, so links are made only after this much copying.
const COPIED_BYTES: u64 = 64 << 20;
const COPYING_TIME: Duration = Duration::from_secs(1);
/// A file that was written this lately is probably still being written.
const FRESH: Duration = Duration::from_millis(100);

pub struct Copier {
    pub draft: Draft,
    began: Instant,
    /// How many bytes may be written before the disk is nearly full.
    room: u64,
}

/// What a line does to a path, as far as that decides how it may be kept.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Treatment {
    /// It is moved, or only perhaps deleted. A second link would be noticed, and its copy written to.
    MayLiveOn,
    Deleted,
    Written,
}

pub enum Failure {
    Slow,
    NoRoom,
    Unreadable,
    /// The store itself could not be written.
    Store(io::Error),
}

impl Copier {
    pub fn new(draft: Draft, room: u64) -> Self {
        Self { draft, began: Instant::now(), room }
    }

    /// `blob` is the id of git's object with the same bytes. A path that has gone since it was found is passed over.
    pub fn keep(
        &mut self,
        found: &Found,
        treatment: Treatment,
        blob: Option<String>,
        deadline: Option<Instant>,
    ) -> Result<(), Failure> {
        if deadline.is_some_and(|deadline| Instant::now() > deadline) {
            return Err(Failure::Slow);
        }
        let stamp = Stamp::of(&found.metadata);
        let was = if found.metadata.is_dir() {
            Was::Folder { stamp }
        } else if found.metadata.is_symlink() {
            let Ok(target) = fs::read_link(&found.path) else { return Ok(()) };
            Was::Link { stamp, target: target.into() }
        } else if let Some(id) = blob {
            Was::File { stamp, copy: CopyOf::Blob { id } }
        } else if let Some(copy) = self.share(found, &stamp, treatment) {
            Was::File { stamp, copy }
        } else {
            let file = match File::open(&found.path) {
                Ok(file) => file,
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
                Err(_) => return Err(Failure::Unreadable),
            };
            self.pack(file, stamp, deadline)?
        };
        let is_only_removed = treatment != Treatment::Written;
        self.draft.items.push(Item { path: found.path.clone().into(), was, is_only_removed, is_restored: false });
        Ok(())
    }

    fn share(&mut self, found: &Found, stamp: &Stamp, treatment: Treatment) -> Option<CopyOf> {
        if stamp.size >= CLONED_FROM
            && let Some(clone) = self.draft.clone_of(&found.path, stamp)
        {
            return Some(clone);
        }
        let has_copied_enough =
            self.draft.packed_bytes + stamp.size > COPIED_BYTES.min(self.room) || self.began.elapsed() > COPYING_TIME;
        if treatment != Treatment::Deleted || !has_copied_enough {
            return None;
        }
        let is_fresh = found.metadata.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age < FRESH));
        if is_fresh { None } else { self.draft.link_to(&found.path, stamp) }
    }

    fn pack(&mut self, file: File, stamp: Stamp, deadline: Option<Instant>) -> Result<Was, Failure> {
        if self.draft.packed_bytes + stamp.size > self.room {
            return Err(Failure::NoRoom);
        }
        match self.draft.pack(file, stamp.size, deadline) {
            Ok((copy, size)) => Ok(Was::File { stamp: Stamp { size, ..stamp }, copy }),
            Err(error) if error.kind() == io::ErrorKind::TimedOut => Err(Failure::Slow),
            Err(error) => Err(Failure::Store(error)),
        }
    }
}
