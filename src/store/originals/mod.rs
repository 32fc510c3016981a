//! Original outputs, each a file named by a hash of its content.
//!
//! A command that is still running has no such hash, so its markers carry an id of the run's own. When it ends, an
//! alias leads from that id to the hash.

mod original;
mod sweep;

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
pub use original::{Limits, Original, Saved};
pub(super) use sweep::delete_all;
pub use sweep::sweep_if_due;

use super::DAY;
use crate::system::{self, Folders};

/// The folder's name carries the format's version.
pub(super) const FOLDER: &str = "originals-v1";
/// These stand before a run's id: in the name of its file, which is locked while it is written, and in that of its alias.
const UNFINISHED: &str = ".unfinished";
const ALIAS: &str = ".alias";
/// Holds the id in the newest marker. Times alone would not do, since a clock can go back.
const LAST: &str = ".last";
const ID_LENGTH: usize = 10;

fn id_of(hash: &blake3::Hash) -> String {
    let number = hash.as_bytes().iter().take(8).fold(0, |number, &byte| number << 8 | u64::from(byte));
    let digits = std::iter::successors(Some(number), |number| Some(number / 36)).take(ID_LENGTH);
    digits.filter_map(|number| char::from_digit((number % 36) as u32, 36)).collect()
}

fn id_of_file(mut file: &File) -> io::Result<String> {
    let hash = blake3::Hasher::new().update_reader(file)?.finalize();
    file.rewind().map(|()| id_of(&hash))
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).ok()?.modified().ok()
}

/// Overwrites in place, so that a reader never finds the file empty.
fn stamp(path: &Path, text: &str, time: SystemTime) -> io::Result<()> {
    let mut file = system::private_file().write(true).create(true).open(path)?;
    file.write_all(text.as_bytes())?;
    file.set_modified(time)
}

/// The id that an alias, or `LAST`, holds.
fn target_of(path: &Path) -> Option<String> {
    fs::read_to_string(path).ok().filter(|id| is_id(id))
}

fn is_id(text: &str) -> bool {
    !text.is_empty() && text.len() <= ID_LENGTH && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

fn is_current(path: &Path, days: u32) -> bool {
    modified(path).is_some_and(|time| time.elapsed().unwrap_or_default() <= DAY * days)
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

    fn is_being_written(&self) -> bool {
        is_locked(&self.path)
    }
}

fn is_locked(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| matches!(system::try_lock(&file), Err(fs::TryLockError::WouldBlock)))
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

/// Every original that has not expired, newest first.
pub fn list(folders: &Folders, days: u32) -> Vec<Stored> {
    let files = folders.states().flat_map(|state| files_in(&state.join(FOLDER)));
    let mut files: Vec<_> = files.filter(|file| !file.id.starts_with('.') && file.age() <= DAY * days).collect();
    files.sort_by_key(|file| std::cmp::Reverse(file.saved));
    files
}

pub struct Opened {
    /// As its marker has it.
    pub id: String,
    /// The name of its file and of its account.
    pub content_id: String,
    pub file: File,
    pub condition: Condition,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Condition {
    Intact,
    /// The file no longer holds what was stored.
    Damaged,
    /// Its command has not ended.
    Growing,
    /// Its runner was killed.
    BrokenOff,
}

/// Opens an original by its id, a prefix that no other id has, or `last`.
pub fn open(folders: &Folders, wanted: &str, days: u32) -> Result<Opened> {
    if wanted == "last" {
        let opened = last_id(folders).and_then(|id| open_exactly(folders, &id, days));
        let newest = || open_exactly(folders, &list(folders, days).first()?.id, days);
        return opened.or_else(newest).context("no output is stored yet")?;
    }
    if !is_id(wanted) {
        bail!(
            "`{}` is no id: an id is the {ID_LENGTH} letters and digits in a marker, or `last`",
            wanted.escape_debug()
        );
    }
    if let Some(opened) = open_exactly(folders, wanted, days) {
        return opened;
    }
    let files = folders.states().flat_map(|state| files_in(&state.join(FOLDER)));
    let ids = files.map(|file| file.id.trim_start_matches(UNFINISHED).trim_start_matches(ALIAS).to_owned());
    let fitting: std::collections::BTreeSet<_> = ids.filter(|id| id.starts_with(wanted)).collect();
    let mut found = fitting.iter().filter_map(|id| open_exactly(folders, id, days));
    match (found.next(), found.next()) {
        (Some(only), None) => only,
        (Some(_), Some(_)) => bail!("several ids start with `{wanted}`"),
        (None, _) => bail!(
            "no output is stored as `{wanted}`: the id is unknown or has expired (after {days} days, or past 1 GB in all). \
             Run the command again with RTK_LIKE_RAW=1"
        ),
    }
}

/// The id in the newest marker, or that of a runner that was killed after it and so could print none.
fn last_id(folders: &Folders) -> Option<String> {
    let mut candidates = Vec::new();
    for folder in folders.states().map(|state| state.join(FOLDER)) {
        candidates.extend(modified(&folder.join(LAST)).zip(target_of(&folder.join(LAST))));
        for file in files_in(&folder) {
            if let Some(id) = file.id.strip_prefix(UNFINISHED)
                && file.bytes > 0
                && file.saved <= SystemTime::now()
                && !file.is_being_written()
            {
                candidates.push((file.saved, id.to_owned()));
            }
        }
    }
    candidates.into_iter().max().map(|(_, id)| id)
}

/// `None` if nothing has this id.
fn open_exactly(folders: &Folders, id: &str, days: u32) -> Option<Result<Opened>> {
    folders.states().map(|state| state.join(FOLDER)).find_map(|folder| {
        // This is tried first: if the run ends meanwhile, its alias is there by the time that this file is gone.
        let unfinished = folder.join(format!("{UNFINISHED}{id}"));
        if let Ok(file) = File::open(&unfinished) {
            let condition = if is_locked(&unfinished) { Condition::Growing } else { Condition::BrokenOff };
            return Some(Ok(Opened { id: id.to_owned(), content_id: id.to_owned(), file, condition }));
        }
        let content_id = target_of(&folder.join(format!("{ALIAS}{id}"))).unwrap_or_else(|| id.to_owned());
        let path = folder.join(&content_id);
        let opened = is_current(&path, days).then(|| open_finished(&path, id, content_id))?;
        Some(opened.with_context(|| format!("cannot read {}", path.display())))
    })
}

fn open_finished(path: &Path, id: &str, content_id: String) -> io::Result<Opened> {
    let file = File::open(path)?;
    // The id of an original that was stored in part may be that of the whole.
    let is_damaged = file.metadata()?.len() <= Limits::STANDARD.whole && id_of_file(&file)? != content_id;
    let condition = if is_damaged { Condition::Damaged } else { Condition::Intact };
    Ok(Opened { id: id.to_owned(), content_id, file, condition })
}

#[cfg(test)]
mod tests {
    use super::sweep::sweep;
    use super::*;

    fn save(folders: &Folders, limits: Limits, bytes: &[u8]) -> Saved {
        let mut original = Original::new(folders, limits, 7);
        bytes.chunks(7).for_each(|chunk| original.push(chunk));
        original.save().unwrap()
    }

    fn read(folders: &Folders, id: &str) -> String {
        let opened = open(folders, id, 7).unwrap();
        assert_eq!(opened.condition, Condition::Intact);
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
    fn a_running_commands_id_serves_during_the_run_and_after_it_whatever_is_swept() {
        let home = tempfile::tempdir().unwrap();
        let folders = Folders::under(home.path());
        let mut original = Original::new(&folders, Limits::STANDARD, 7);
        original.push(b"start ");
        let id = original.publish().unwrap();
        sweep(&folders.state.join(FOLDER), 0, 0);
        assert_eq!(open(&folders, "last", 7).unwrap().condition, Condition::Growing);
        delete_all(&folders.state.join(FOLDER)).unwrap();
        assert_eq!(std::io::read_to_string(open(&folders, &id, 7).unwrap().file).unwrap(), "start ");
        original.push(b"end");
        assert_eq!(original.save().unwrap().id, id);
        assert_eq!([read(&folders, &id), read(&folders, &id[..6]), read(&folders, "last")], ["start end"; 3]);
    }

    #[test]
    fn an_original_expires_after_a_week() {
        let home = tempfile::tempdir().unwrap();
        let folders = Folders::under(home.path());
        let id = save(&folders, Limits::STANDARD, b"old").id;
        stamp(&folders.state.join(FOLDER).join(&id), "old", SystemTime::now() - DAY * 8).unwrap();
        assert!(open(&folders, &id, 7).is_err_and(|error| error.to_string().contains("expired")));
        sweep(&folders.state.join(FOLDER), 1000, 7);
        assert!(!folders.state.join(FOLDER).join(id).exists());
    }
}
