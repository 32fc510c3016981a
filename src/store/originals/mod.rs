//! Original outputs, each a file named by a hash of its content.

mod original;

use std::fs::{self, File};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};

pub use original::{Limits, Original, Saved};

use super::DAY;
use crate::system::{self, Folders};

/// The folder's name carries the format's version.
pub(super) const FOLDER: &str = "originals-v1";
/// How the name of a file starts while its writer holds a lock on it.
const UNFINISHED: &str = ".unfinished";
/// Holds the newest id. Times alone would not do, since a clock can go back.
const LAST: &str = ".last";
const ID_LENGTH: usize = 10;
const SWEEP_INTERVAL: Duration = Duration::from_secs(5 * 60);

fn id_of(hash: &blake3::Hash) -> String {
    let number = hash.as_bytes().iter().take(8).fold(0, |number, &byte| number << 8 | u64::from(byte));
    let digits = std::iter::successors(Some(number), |number| Some(number / 36)).take(ID_LENGTH);
    digits.filter_map(|number| char::from_digit((number % 36) as u32, 36)).collect()
}

fn id_of_file(mut file: &File) -> std::io::Result<String> {
    let hash = blake3::Hasher::new().update_reader(file)?.finalize();
    file.rewind().map(|()| id_of(&hash))
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).ok()?.modified().ok()
}

fn age(path: &Path) -> Option<Duration> {
    Some(modified(path)?.elapsed().unwrap_or_default())
}

/// Overwrites in place, so that a reader never finds the file empty.
fn stamp(path: &Path, text: &str, time: SystemTime) {
    let file = system::private_file().write(true).create(true).open(path);
    let _ = file.and_then(|mut file| file.write_all(text.as_bytes()).and_then(|()| file.set_modified(time)));
}

/// Makes a new file the last one, and sweeps its folder if that is due.
fn enter(folder: &Path, id: &str, file: &File, is_large: bool, days: u32) {
    // The kernel stamps files with a coarse clock, and calls may be a millisecond apart.
    let now = SystemTime::now();
    let _ = file.set_modified(now);
    stamp(&folder.join(LAST), id, now);
    let swept = folder.join(".swept");
    if is_large || age(&swept).is_none_or(|age| age > SWEEP_INTERVAL) {
        stamp(&swept, "", now);
        sweep(folder, Limits::STANDARD.total, days);
    }
}

/// Finishes the file of a runner that was killed.
fn adopt(folder: &Path, left: &Stored) -> Option<()> {
    let file = File::open(&left.path).ok()?;
    system::try_lock(&file).ok()?;
    let id = id_of_file(&file).ok()?;
    fs::rename(&left.path, folder.join(&id)).ok()?;
    if modified(&folder.join(LAST)).is_none_or(|last| last <= left.saved) {
        stamp(&folder.join(LAST), &id, left.saved);
    }
    Some(())
}

fn last(folders: &Folders, days: u32) -> Option<(String, PathBuf)> {
    let named = |folder: PathBuf| {
        for left in files_in(&folder).filter(|file| file.id.starts_with(UNFINISHED) && file.bytes > 0) {
            adopt(&folder, &left);
        }
        let id = fs::read_to_string(folder.join(LAST)).ok().filter(|id| is_id(id))?;
        let path = Some(folder.join(&id)).filter(|path| is_current(path, days))?;
        Some((modified(&folder.join(LAST)), (id, path)))
    };
    let newest = folders.states().filter_map(|state| named(state.join(FOLDER))).max();
    newest.map(|(_, found)| found).or_else(|| list(folders, days).into_iter().next().map(|file| (file.id, file.path)))
}

fn is_id(text: &str) -> bool {
    !text.is_empty() && text.len() <= ID_LENGTH && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

fn is_current(path: &Path, days: u32) -> bool {
    age(path).is_some_and(|age| age <= DAY * days)
}

/// A stored file.
pub struct Stored {
    pub id: String,
    pub path: PathBuf,
    pub saved: SystemTime,
    pub bytes: u64,
}

impl Stored {
    fn age(&self) -> Duration {
        self.saved.elapsed().unwrap_or_default()
    }
}

/// A folder's files, unfinished ones too.
fn files_in(folder: &Path) -> impl Iterator<Item = Stored> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| {
        let metadata = entry.metadata().ok()?;
        Some(Stored {
            id: entry.file_name().into_string().ok()?,
            path: entry.path(),
            saved: metadata.modified().ok()?,
            bytes: metadata.len(),
        })
    })
}

/// Removes what has expired, then the oldest originals until the rest fit.
fn sweep(folder: &Path, total: u64, days: u32) {
    let mut files: Vec<_> = files_in(folder).collect();
    files.sort_by_key(|file| std::cmp::Reverse(file.saved));
    let mut used = 0;
    for file in files {
        if file.id == LAST {
            continue;
        }
        used += file.bytes;
        // A name with a dot is another call's unfinished file, unless that call died a day ago.
        let is_unfinished = file.id.starts_with('.');
        let expired = if is_unfinished { file.age() > DAY } else { file.age() > DAY * days || used > total };
        if expired {
            let _ = fs::remove_file(file.path);
        }
    }
    super::accounts::sweep(folder);
}

/// Every original that has not expired, newest first.
pub fn list(folders: &Folders, days: u32) -> Vec<Stored> {
    let files = folders.states().flat_map(|state| files_in(&state.join(FOLDER)));
    let mut files: Vec<_> = files.filter(|file| !file.id.starts_with('.') && file.age() <= DAY * days).collect();
    files.sort_by_key(|file| std::cmp::Reverse(file.saved));
    files
}

pub struct Opened {
    pub id: String,
    pub file: File,
    /// The file no longer holds what was stored.
    pub damaged: bool,
}

/// Opens an original by its id, a prefix that no other id has, or `last`.
pub fn open(folders: &Folders, wanted: &str, days: u32) -> Result<Opened> {
    let (id, path) = if wanted == "last" {
        last(folders, days).context("no output is stored yet")?
    } else {
        find(folders, wanted, days)?
    };
    let read = || -> std::io::Result<Opened> {
        let file = File::open(&path)?;
        // The id of an original that was stored in part may be that of the whole.
        let damaged = file.metadata()?.len() <= Limits::STANDARD.whole && id_of_file(&file)? != id;
        Ok(Opened { id, file, damaged })
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

fn find(folders: &Folders, wanted: &str, days: u32) -> Result<(String, PathBuf)> {
    if !is_id(wanted) {
        bail!(
            "`{}` is no id: an id is the {ID_LENGTH} letters and digits in a marker, or `last`",
            wanted.escape_debug()
        );
    }
    if let Some(path) =
        folders.states().map(|state| state.join(FOLDER).join(wanted)).find(|path| is_current(path, days))
    {
        return Ok((wanted.to_owned(), path));
    }
    let mut found = list(folders, days).into_iter().filter(|file| file.id.starts_with(wanted));
    match found.next() {
        None => bail!(
            "no output is stored as `{wanted}`: the id is unknown or has expired (after {days} days, or past 1 GB in all). \
             Run the command again with RTK_LIKE_RAW=1"
        ),
        Some(first) if found.any(|other| other.id != first.id) => bail!("several ids start with `{wanted}`"),
        Some(first) => Ok((first.id, first.path)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn save(folders: &Folders, limits: Limits, bytes: &[u8]) -> Saved {
        let mut original = Original::new(folders, limits, 7);
        bytes.chunks(7).for_each(|chunk| original.push(chunk));
        original.save().unwrap()
    }

    fn read(folders: &Folders, id: &str) -> String {
        let opened = open(folders, id, 7).unwrap();
        assert!(!opened.damaged);
        std::io::read_to_string(opened.file).unwrap()
    }

    #[test]
    fn past_the_limit_the_start_and_the_end_are_kept() {
        let home = tempfile::tempdir().unwrap();
        let folders = Folders::under(home.path());
        let limits = Limits { whole: 10, end: 5, total: 1000 };
        let saved = save(&folders, limits, b"0123456789--lost--abcde");
        assert!(!saved.whole);
        assert_eq!(read(&folders, &saved.id), "0123456789\n[8 bytes were not kept]\nabcde");
        assert!(save(&folders, limits, b"0123456789abcde").whole);
    }

    #[test]
    fn storing_an_output_again_makes_it_the_last_and_mends_its_file() {
        let home = tempfile::tempdir().unwrap();
        let folders = Folders::under(home.path());
        let ids = [b"first ", b"second", b"first "].map(|text| save(&folders, Limits::STANDARD, text).id);
        assert_eq!(read(&folders, "last"), "first ");
        fs::write(folders.state.join(FOLDER).join(&ids[1]), "broken").unwrap();
        assert_eq!(read(&folders, &save(&folders, Limits::STANDARD, b"second").id), "second");
    }

    #[test]
    fn the_oldest_go_first_when_the_store_is_full() {
        let home = tempfile::tempdir().unwrap();
        let folders = Folders::under(home.path());
        let ids = [b"first ", b"second", b"third "].map(|text| save(&folders, Limits::STANDARD, text).id);
        sweep(&folders.state.join(FOLDER), 12, 7);
        assert!(open(&folders, &ids[0], 7).is_err());
        assert_eq!([read(&folders, &ids[1]), read(&folders, "last")], ["second", "third "]);
    }

    #[test]
    fn an_original_expires_after_a_week() {
        let home = tempfile::tempdir().unwrap();
        let folders = Folders::under(home.path());
        let id = save(&folders, Limits::STANDARD, b"old").id;
        open(&folders, &id, 7).unwrap().file.set_modified(SystemTime::now() - DAY * 8).unwrap();
        assert!(open(&folders, &id, 7).is_err_and(|error| error.to_string().contains("expired")));
        sweep(&folders.state.join(FOLDER), 1000, 7);
        assert!(!folders.state.join(FOLDER).join(id).exists());
    }
}
