//! Removes entries: those that have expired or are past the quota, or all of them.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::{Progress, UNFINISHED, entries, folder};
use crate::store::{DAY, now};
use crate::system::{self, Folders, Space};
use crate::table::Settings;

/// Its time is that of the last sweep.
const SWEPT: &str = ".swept";
/// It is there once the user has been told that the disk is nearly full.
const TOLD: &str = ".full";
const INTERVAL: Duration = Duration::from_secs(5 * 60);
/// A draft that is older has lost its writer.
const LONGEST_DRAFT: Duration = Duration::from_secs(10 * 60);
/// A disk is nearly full with less than this free, or less than a twentieth if it is a small one.
const RESERVE: u64 = 1_000_000_000;

/// How many bytes may be written before the store's disk is nearly full.
pub fn room(folders: &Folders) -> u64 {
    let space = folders.state.ancestors().find_map(system::disk_space);
    space.map_or(u64::MAX, |Space { free, total }| free.saturating_sub(RESERVE.min(total / 20)))
}

fn age(path: &Path) -> Option<Duration> {
    // A time in the future means that the clock has gone back.
    Some(fs::metadata(path).ok()?.modified().ok()?.elapsed().unwrap_or(Duration::MAX))
}

/// Costs one look at a file, unless the last sweep was some minutes ago.
pub fn sweep_if_due(folders: &Folders, settings: &Settings) {
    if age(&folder(folders).join(SWEPT)).is_some_and(|age| age > INTERVAL) {
        sweep(folders, settings);
    }
}

/// Removes what has expired, what a newer entry holds too, and the entries that do not fit beside the newer ones.
///
/// While the newest is uncertain it pushes out no other.
pub fn sweep(folders: &Folders, settings: &Settings) {
    let store = folder(folders);
    let _ = system::private_file()
        .write(true)
        .create(true)
        .open(store.join(SWEPT))
        .and_then(|file| file.set_modified(SystemTime::now()));
    let quota = if room(folders) == 0 { 0 } else { settings.undo_bytes() };
    let oldest = now() - settings.undo_milliseconds();
    let (mut used, mut fingerprints, mut staying) = (0, HashSet::new(), HashSet::new());
    for (index, entry) in entries(folders).into_iter().enumerate() {
        let is_a_repeat = !fingerprints.insert(entry.head.fingerprint.clone());
        if is_a_repeat || entry.head.time < oldest || quota == 0 || used + entry.head.bytes > quota {
            entry.remove();
        } else {
            if index > 0 || !entry.head.is_uncertain || entry.head.progress == Progress::Ended {
                used += entry.head.bytes;
            }
            staying.insert(entry.folder);
        }
    }
    // What is left is a draft, an entry that was cut off while it was removed, or one whose head cannot be read.
    for path in fs::read_dir(&store).into_iter().flatten().flatten().map(|it| it.path()) {
        let is_a_draft = path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(UNFINISHED));
        let lifetime = if is_a_draft { LONGEST_DRAFT } else { DAY * settings.undo_days };
        if !staying.contains(&path) && age(&path).is_some_and(|age| age > lifetime) {
            let _ = fs::remove_dir_all(path);
        }
    }
}

/// Gives up every entry for the sake of the disk. True the first time since there was room.
pub fn give_up(folders: &Folders) -> bool {
    let store = folder(folders);
    for entry in entries(folders) {
        entry.remove();
    }
    let told = system::create_private_folder(&store)
        .and_then(|()| system::private_file().write(true).create_new(true).open(store.join(TOLD)));
    !told.is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists)
}

/// Lets the next full disk be told of again.
pub fn has_room_again(folders: &Folders) {
    let _ = fs::remove_file(folder(folders).join(TOLD));
}

/// Deletes the whole store, and gives its size in bytes.
pub fn forget(folders: &Folders) -> io::Result<u64> {
    let bytes = entries(folders).iter().map(|entry| entry.head.bytes).sum();
    match fs::remove_dir_all(folder(folders)) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => Ok(bytes),
    }
}
