//! Removes originals: those that have expired or are past the quota, or all of them. That of a running command stays.

use std::fs;
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::{ALIAS, FOLDER, LAST, Limits, files_in, modified, stamp, target_of};
use crate::store::{DAY, accounts};
use crate::system::Folders;

/// Its time is that of the last sweep.
const SWEPT: &str = ".swept";
const INTERVAL: Duration = Duration::from_secs(5 * 60);

/// Costs one look at a file, unless the last sweep was some minutes ago.
pub fn sweep_if_due(folders: &Folders, days: u32) {
    for folder in folders.states().map(|state| state.join(FOLDER)) {
        if modified(&folder.join(SWEPT)).is_some() {
            sweep_folder_if_due(&folder, days);
        }
    }
}

pub(super) fn sweep_folder_if_due(folder: &Path, days: u32) {
    // A time in the future means that the clock has gone back.
    let is_recent = modified(&folder.join(SWEPT)).is_some_and(|time| time.elapsed().is_ok_and(|age| age <= INTERVAL));
    if !is_recent {
        sweep(folder, Limits::STANDARD.total, days);
    }
}

/// Removes what has expired, then the oldest originals until the rest fit.
pub(super) fn sweep(folder: &Path, total: u64, days: u32) {
    if stamp(&folder.join(SWEPT), "", SystemTime::now()).is_err() {
        return;
    }
    let (aliases, mut originals): (Vec<_>, Vec<_>) =
        files_in(folder).filter(|file| file.id != LAST && file.id != SWEPT).partition(|it| it.id.starts_with(ALIAS));
    originals.sort_by_key(|file| std::cmp::Reverse(file.saved));
    let mut used = 0;
    for file in originals {
        used += file.bytes;
        if (file.age() > DAY * days || used > total) && !file.is_being_written() {
            let _ = fs::remove_file(file.path);
        }
    }
    // An alias is written a moment before its target.
    for alias in aliases.iter().filter(|alias| alias.age() > INTERVAL) {
        if target_of(&alias.path).is_none_or(|id| !folder.join(id).exists()) {
            let _ = fs::remove_file(&alias.path);
        }
    }
    accounts::sweep(folder);
}

/// Deletes the files of any folder, but for those that are locked, and gives their size in bytes.
pub fn delete_all(folder: &Path) -> io::Result<u64> {
    let mut bytes = 0;
    for file in files_in(folder).filter(|file| !file.is_being_written()) {
        match fs::remove_file(&file.path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => bytes += file.bytes,
        }
    }
    let _ = fs::remove_dir(folder);
    Ok(bytes)
}
