//! One thing that an entry has kept. These types are the stored format, so a change to them needs a new version.

use std::ffi::OsString;
use std::fs::Metadata;
use std::path::Path;

use filetime::FileTime;
use serde::{Deserialize, Serialize};

use crate::system::{self, Access};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    /// Absolute, with no link before its last name. For a branch or a stash it is the repository's folder.
    pub path: OsString,
    pub was: Was,
    /// The line takes it away and does not write to it.
    pub is_only_removed: bool,
    pub is_restored: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Was {
    File { stamp: Stamp, copy: CopyOf },
    Folder { stamp: Stamp },
    Link { stamp: Stamp, target: OsString },
    Branch { name: String, commit: String },
    Stash { message: String, commit: String },
}

/// Where a file's bytes are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum CopyOf {
    /// In the entry's pack. One file for all is several times quicker to write than one for each.
    Packed { offset: u64, hash: [u8; 32] },
    /// In the entry's file with this number, which is a clone or a hard link and has the original's time.
    Shared { number: usize },
    /// In git's object with this id.
    Blob { id: String },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    pub modified: Moment,
    /// Not every file system tells it.
    pub created: Option<Moment>,
    pub inode: u64,
    pub access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Moment {
    /// Since 1970.
    pub seconds: i64,
    pub nanoseconds: u32,
}

impl Item {
    pub fn path(&self) -> &Path {
        self.path.as_ref()
    }

    pub fn stamp(&self) -> Option<&Stamp> {
        match &self.was {
            Was::File { stamp, .. } | Was::Folder { stamp } | Was::Link { stamp, .. } => Some(stamp),
            Was::Branch { .. } | Was::Stash { .. } => None,
        }
    }
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        Self {
            size: metadata.len(),
            modified: FileTime::from_last_modification_time(metadata).into(),
            created: metadata.created().ok().map(|time| FileTime::from_system_time(time).into()),
            inode: system::inode(metadata),
            access: system::access(metadata),
        }
    }

    /// Whether both are of one file, and not of two that have had the same name.
    pub fn is_of_the_same_file(&self, later: &Self) -> bool {
        self.created.is_some() && (self.created, self.inode) == (later.created, later.inode)
    }

    /// Whether a file shows no sign of a write between the two.
    pub fn is_unwritten(&self, later: &Self) -> bool {
        self.size == later.size && self.modified == later.modified
    }
}

impl From<FileTime> for Moment {
    fn from(time: FileTime) -> Self {
        Self { seconds: time.unix_seconds(), nanoseconds: time.nanoseconds() }
    }
}

impl From<Moment> for FileTime {
    fn from(moment: Moment) -> Self {
        Self::from_unix_time(moment.seconds, moment.nanoseconds)
    }
}
