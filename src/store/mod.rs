//! What is kept between calls: original outputs, the ledger, recent calls and copies for undo.

pub mod accounts;
pub mod ledger;
mod lines;
pub mod originals;
pub mod permits;
pub mod recent;
pub mod redact;
pub mod sessions;
pub mod switch;
pub mod taps;
pub mod undo;

use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};

use crate::system::Folders;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// Milliseconds since 1970.
pub fn now() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis().try_into().unwrap_or(i64::MAX))
}

/// The first `most` characters of a text.
pub fn clipped(text: &str, most: usize) -> &str {
    text.char_indices().nth(most).map_or(text, |(end, _)| &text[..end])
}

/// Removes a folder's files that were last written longer ago than `age`.
pub fn remove_older(folder: &std::path::Path, age: Duration) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry
            .metadata()
            .and_then(|file| file.modified())
            .is_ok_and(|time| time.elapsed().is_ok_and(|since| since > age))
        {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

#[derive(Clone, Copy)]
pub enum Kept {
    Originals,
    Ledger,
    Undo,
}

/// Deletes all that is kept of a kind, and gives its size in bytes. The output of a command that is running stays.
pub fn forget(folders: &Folders, kept: Kept) -> Result<u64> {
    let names: &[&str] = match kept {
        Kept::Originals => &[originals::FOLDER, accounts::FOLDER, taps::FOLDER],
        Kept::Ledger => &[ledger::FOLDER, recent::FOLDER, permits::STOPS],
        Kept::Undo => {
            return undo::forget(folders).with_context(|| format!("cannot delete {}", undo::folder(folders).display()));
        }
    };
    let mut bytes = 0;
    for folder in folders.states().flat_map(|state| names.iter().map(|name| state.join(name))) {
        bytes += originals::delete_all(&folder).with_context(|| format!("cannot delete {}", folder.display()))?;
    }
    Ok(bytes)
}
