//! Which projects' tables the user has approved, each pinned to a hash of its content.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::system::{self, Folders};

const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
struct Record {
    version: u32,
    /// The hash that was approved in each folder.
    projects: BTreeMap<String, String>,
    /// Where each of those folders stands in its repository, which outlasts the worktree that it was in.
    #[serde(default)]
    repositories: BTreeMap<String, PathBuf>,
}

impl Record {
    /// Whether an approved folder is this one, in this or another worktree of its repository.
    fn is_about(&self, approved: &str, folder: &Path) -> bool {
        let its_place = || self.repositories.get(approved).cloned().or_else(|| place_in_repository(approved.as_ref()));
        approved == folder.to_string_lossy() || place_in_repository(folder).is_some_and(|own| its_place() == Some(own))
    }
}

/// The same for every worktree: the folder's path, as if it were below the folder that they share.
fn place_in_repository(folder: &Path) -> Option<PathBuf> {
    let checkout = system::Checkout::around(folder)?;
    Some(checkout.shared().canonicalize().ok()?.join(folder.strip_prefix(&checkout.root).ok()?))
}

/// A project's `.rtk-like` folder.
#[derive(Clone, Debug)]
pub struct Project {
    pub folder: PathBuf,
    pub trusted: bool,
    /// It was trusted with other content.
    pub has_lapsed: bool,
    pub hash: String,
}

impl Project {
    /// `files` holds the path and text of each table file in the folder.
    pub(super) fn new(folders: &Folders, folder: &Path, files: &[(PathBuf, String)]) -> Self {
        let mut hasher = blake3::Hasher::new();
        for (path, text) in files {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            hasher.update(format!("{name}\0{}\0", text.len()).as_bytes()).update(text.as_bytes());
        }
        let hash = hasher.finalize().to_hex().to_string();
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        let record = read(folders).unwrap_or_default();
        let (same, other): (Vec<_>, Vec<_>) = record.projects.iter().partition(|(_, content)| **content == hash);
        let trusted = same.iter().any(|(approved, _)| record.is_about(approved, &folder));
        let has_lapsed = !trusted && other.iter().any(|(approved, _)| record.is_about(approved, &folder));
        Self { folder, trusted, has_lapsed, hash }
    }

    /// Approves the content that was loaded, or withdraws the approval.
    pub fn set_trust(&self, folders: &Folders, trusted: bool) -> Result<()> {
        system::create_private_folder(&folders.state)?;
        let lock = system::private_file().write(true).create(true).open(folders.state.join("trust.lock"));
        let _held = lock.and_then(|lock| lock.lock().map(|()| lock)).context("cannot lock the record of trust")?;
        let mut record = read(folders)?;
        if trusted {
            let key = self.folder.to_string_lossy().into_owned();
            record.repositories.extend(place_in_repository(&self.folder).map(|place| (key.clone(), place)));
            record.projects.insert(key, self.hash.clone());
        } else {
            let keys = record.projects.keys().filter(|approved| record.is_about(approved, &self.folder));
            for key in keys.cloned().collect::<Vec<_>>() {
                record.projects.remove(&key);
                record.repositories.remove(&key);
            }
        }
        record.version = VERSION;
        system::write_atomically(&path(folders), &serde_json::to_vec_pretty(&record)?)
    }
}

fn path(folders: &Folders) -> PathBuf {
    folders.state.join("trust.json")
}

fn read(folders: &Folders) -> Result<Record> {
    let path = path(folders);
    let bytes = match std::fs::read(&path) {
        Err(error) if super::is_absent(&error) => return Ok(Record::default()),
        other => other.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let record: Record =
        serde_json::from_slice(&bytes).with_context(|| format!("{} is damaged; delete it", path.display()))?;
    ensure!(record.version <= VERSION, "{} was written by a newer release", path.display());
    Ok(record)
}
