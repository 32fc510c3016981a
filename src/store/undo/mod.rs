//! The copies that undo restores from: a folder for each line, described in `docs/undo.md`.
//!
//! They are never written to the spare state, since a sandboxed command could read them there.

mod draft;
mod item;
mod sweep;

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;

use anyhow::{Context, Result};
pub use draft::Draft;
pub use item::{CopyOf, Item, Moment, Stamp, Was};
use serde::{Deserialize, Serialize};
pub use sweep::{forget, give_up, has_room_again, room, sweep, sweep_if_due};

use crate::system::{self, Folders};

const FOLDER: &str = "undo-v1";
const HEAD: &str = "entry.json";
const ITEMS: &str = "items";
const LOCK: &str = ".lock";
/// How the name of a folder starts that is not a whole entry.
const UNFINISHED: &str = ".new-";

pub struct Entry {
    pub id: String,
    folder: PathBuf,
    pub head: Head,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Head {
    /// Milliseconds since 1970.
    pub time: i64,
    pub project: String,
    /// The line, with secrets masked.
    pub command: String,
    pub session: Option<String>,
    /// What the hook after the call knows it by.
    pub call_key: Option<String>,
    pub progress: Progress,
    /// The line needs approval, or takes only some of what is kept, so the entry may yet come to nothing.
    #[serde(default)]
    pub is_uncertain: bool,
    /// The paths of which some or all could not be kept.
    pub unkept: Vec<String>,
    pub bytes: u64,
    /// Two entries with the same one hold the same.
    pub fingerprint: String,
}

/// What is known of an entry's line.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Progress {
    /// It may never run.
    #[default]
    Announced,
    /// It has started, and may not have ended.
    Started,
    /// The entry holds only what the line did destroy.
    Ended,
    /// The entry holds what an undo is about to replace, or was cut off while replacing.
    Undoing,
}

#[derive(Serialize, Deserialize)]
pub struct Contents {
    /// The name of the file that holds the packed copies.
    pack: String,
    pub items: Vec<Item>,
}

pub fn folder(folders: &Folders) -> PathBuf {
    folders.state.join(FOLDER)
}

/// The whole entries, newest first.
pub fn entries(folders: &Folders) -> Vec<Entry> {
    let mut entries = Vec::new();
    for found in fs::read_dir(folder(folders)).into_iter().flatten().flatten() {
        let (id, folder) = (found.file_name().to_string_lossy().into_owned(), found.path());
        if !id.starts_with('.')
            && let Ok(text) = fs::read(folder.join(HEAD))
            && let Ok(head) = serde_json::from_slice(&text)
        {
            entries.push(Entry { id, folder, head });
        }
    }
    entries.sort_by(|a, b| (b.head.time, &b.id).cmp(&(a.head.time, &a.id)));
    entries
}

/// The file that is locked while an entry is changed or restored from. A sandbox gives none.
pub fn lock_file(folders: &Folders) -> Option<File> {
    system::private_file().write(true).create(true).truncate(false).open(folder(folders).join(LOCK)).ok()
}

impl Entry {
    pub fn contents(&self) -> Result<Contents> {
        let read = || anyhow::Ok(postcard::from_bytes(&fs::read(self.folder.join(ITEMS))?)?);
        read().with_context(|| format!("entry {} cannot be read", self.id))
    }

    /// The bytes of a packed copy.
    pub fn packed(&self, contents: &Contents, offset: u64, size: u64) -> io::Result<impl Read> {
        let mut pack = File::open(self.folder.join(&contents.pack))?;
        pack.seek(SeekFrom::Start(offset))?;
        Ok(pack.take(size))
    }

    pub fn shared(&self, number: usize) -> PathBuf {
        self.folder.join(number.to_string())
    }

    pub fn save_contents(&self, contents: &Contents) -> Result<()> {
        self.replace(ITEMS, &postcard::to_allocvec(contents)?)
    }

    pub fn advance(&mut self, progress: Progress) -> Result<()> {
        self.head.progress = progress;
        self.replace(HEAD, &serde_json::to_vec(&self.head)?)
    }

    /// Unlike `system::write_atomically`, it does not bring back the folder of an entry that has been removed.
    fn replace(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        io::Write::write_all(&mut draft, bytes)?;
        draft.persist(self.folder.join(name))?;
        Ok(())
    }

    /// Keeps only these of its items, and frees the room of the others.
    pub fn shrink(&mut self, contents: &Contents, mut items: Vec<Item>) -> Result<()> {
        let (name, mut offset_now) = (format!("contents-{}", crate::store::now()), 0);
        let mut pack = draft::create(&self.folder.join(&name))?;
        let mut needed = vec![self.folder.join(&name), self.folder.join(HEAD), self.folder.join(ITEMS)];
        let mut shared_bytes = 0;
        for item in &mut items {
            match &mut item.was {
                Was::File { stamp, copy: CopyOf::Packed { offset, .. } } => {
                    let copied = io::copy(&mut self.packed(contents, *offset, stamp.size)?, &mut pack)?;
                    *offset = offset_now;
                    offset_now += copied;
                }
                Was::File { stamp, copy: CopyOf::Shared { number } } => {
                    needed.push(self.shared(*number));
                    shared_bytes += stamp.size;
                }
                _ => {}
            }
        }
        self.save_contents(&Contents { pack: name, items })?;
        self.head.bytes = offset_now + shared_bytes + fs::metadata(self.folder.join(ITEMS))?.len();
        needed.sort();
        for path in fs::read_dir(&self.folder)?.flatten().map(|file| file.path()) {
            if needed.binary_search(&path).is_err() {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }

    /// It loses its name first, so that no part of it is ever read as the whole.
    pub fn remove(&self) {
        let doomed = self.folder.with_file_name(format!("{UNFINISHED}{}", self.id));
        if fs::rename(&self.folder, &doomed).is_ok() {
            let _ = fs::remove_dir_all(doomed);
        }
    }
}
