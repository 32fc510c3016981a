//! What is known of a session: an empty file for each mark, so that of parallel hooks exactly one sets it.

use std::fs;
use std::io::ErrorKind;

use super::{DAY, recent};
use crate::system::{self, Folders};

/// A mark is the folder for its files.
#[derive(Clone, Copy)]
pub struct Mark(&'static str);

/// The model has had the note.
pub const GREETED: Mark = Mark("greeted-v1");
/// The user has been told that a project's table has lost its trust.
pub const WARNED: Mark = Mark("warned-v1");
/// The session's shell has the snippet.
pub const ROUTED: Mark = Mark("routed-v1");

impl Mark {
    /// True if the session did not have the mark, or if there is nowhere to write.
    pub fn set(self, folders: &Folders, session: &str) -> bool {
        let created = folders.write_state(self.0, |folder| {
            match system::private_file().write(true).create_new(true).open(folder.join(recent::key(&[session]))) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => return Ok(false),
                other => other?,
            };
            super::remove_older(folder, DAY * 30);
            Ok(true)
        });
        created.unwrap_or(true)
    }

    pub fn is_set(self, folders: &Folders, session: &str) -> bool {
        folders.states().any(|state| state.join(self.0).join(recent::key(&[session])).exists())
    }

    pub fn clear(self, folders: &Folders, session: &str) {
        for state in folders.states() {
            let _ = fs::remove_file(state.join(self.0).join(recent::key(&[session])));
        }
    }
}
