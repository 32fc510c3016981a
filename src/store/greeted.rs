//! Which sessions have had the note: an empty file each, so that of parallel hooks exactly one gives it.

use std::fs;
use std::io::ErrorKind;

use super::{DAY, recent};
use crate::system::{self, Folders};

const FOLDER: &str = "greeted-v1";

/// True once for a session, and once more after each `forget`. With nowhere to write it is always true.
pub fn is_first(folders: &Folders, session: &str) -> bool {
    let created = folders.write_state(FOLDER, |folder| {
        match system::private_file().write(true).create_new(true).open(folder.join(recent::key(&[session]))) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => return Ok(false),
            other => other?,
        };
        super::remove_older(folder, DAY * 30);
        Ok(true)
    });
    created.unwrap_or(true)
}

pub fn forget(folders: &Folders, session: &str) {
    for state in folders.states() {
        let _ = fs::remove_file(state.join(FOLDER).join(recent::key(&[session])));
    }
}
