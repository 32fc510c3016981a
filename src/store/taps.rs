//! What a tap has found out about a command in front of a filter, until the runner behind the filter has told it.
//!
//! Each tapped pipeline of a call has a file of JSON lines, one for each time that it ran. A tap holds a lock on the
//! file for as long as its command runs.

use std::fs::{self, File};
use std::io::{Read, Seek};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{DAY, lines, recent, remove_older};
use crate::system::{self, Folders};

/// The folder's name carries the format's version.
pub(super) const FOLDER: &str = "taps-v1";
/// A filter that reads nothing may end before its tap has started. A tap that takes longer than this never will.
const TAPS_START: Duration = Duration::from_millis(500);
const GLANCE: Duration = Duration::from_millis(2);

/// How a tapped command ended.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Finding {
    /// Its first words, masked.
    pub command: String,
    pub status: i32,
    pub has_failed: bool,
    pub seconds: u64,
    /// `None` if the filter may be there to hide a secret.
    pub printed: Option<Printed>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Printed {
    pub lines: u64,
    /// Of the stored original.
    pub id: Option<String>,
    /// Lines by which a result is seen to show the failure.
    pub errors: Vec<String>,
    /// The first of them, with what follows it.
    pub cause: String,
}

pub struct Pipeline {
    file: File,
    path: PathBuf,
}

impl Pipeline {
    /// The pipeline with this number in a call's line. `None` if there is nowhere to write.
    pub fn open(folders: &Folders, call_key: &str, number: usize) -> Option<Self> {
        let name = recent::key(&[call_key, &number.to_string()]);
        folders.write_state(FOLDER, |folder| {
            let path = folder.join(&name);
            Ok(Self { file: lines::open_for_append(&path)?, path })
        })
    }

    /// Makes the reader wait until this is dropped.
    pub fn hold(&self) {
        system::lock_briefly(&self.file);
    }

    pub fn add(mut self, finding: &Finding) {
        let _ = lines::append(&mut self.file, finding);
    }

    /// Waits for the tap, which the shell would wait for anyway.
    pub fn wait_for_the_tap(&self) {
        let began = Instant::now();
        loop {
            if !matches!(system::try_lock(&self.file), Err(fs::TryLockError::WouldBlock)) {
                let has_a_finding = self.file.metadata().is_ok_and(|file| file.len() > 0);
                if has_a_finding || began.elapsed() > TAPS_START {
                    return;
                }
                let _ = self.file.unlock();
            }
            std::thread::sleep(GLANCE);
        }
    }

    /// Gives the findings, and deletes them.
    pub fn take(mut self) -> Vec<Finding> {
        let mut bytes = Vec::new();
        let _ = self.file.rewind().and_then(|()| self.file.read_to_end(&mut bytes));
        let _ = fs::remove_file(&self.path);
        if let Some(folder) = self.path.parent() {
            // A runner that was killed has left its files.
            remove_older(folder, DAY);
        }
        bytes.split(|&byte| byte == b'\n').filter_map(lines::parse).collect()
    }
}
