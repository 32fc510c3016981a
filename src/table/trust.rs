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
    projects: BTreeMap<String, String>,
}

/// A project's `.rtk-like` folder.
#[derive(Clone, Debug)]
pub struct Project {
    pub folder: PathBuf,
    pub trusted: bool,
    hash: String,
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
        let trusted = read(folders).is_ok_and(|record| record.projects.get(&*folder.to_string_lossy()) == Some(&hash));
        Self { folder, trusted, hash }
    }

    /// Approves the content that was loaded, or withdraws the approval.
    pub fn set_trust(&self, folders: &Folders, trusted: bool) -> Result<()> {
        let mut record = read(folders)?;
        let key = self.folder.to_string_lossy().into_owned();
        if trusted {
            record.projects.insert(key, self.hash.clone());
        } else {
            record.projects.remove(&key);
        }
        record.version = VERSION;
        system::create_private_folder(&folders.state)?;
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
