//! What hook calls tell the processes that follow them: the agent's last words, and the calls that are under way.
//!
//! One small file of JSON lines that is read from its end, so the cost does not grow with use.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{lines, now};
use crate::system::{self, Folders};

const VERSION: u32 = 1;
const FOLDER: &str = "recent";
const FILE: &str = "notes.jsonl";
const OLDER_FILE: &str = "older.jsonl";
/// How much of the end is read, and the size at which a new file is started.
const WINDOW: u64 = 32 << 10;
const ROTATE_AT: u64 = 256 << 10;
/// A call that waits longer than this for its approval is no longer recognised, in milliseconds.
const LIFETIME: i64 = 60 * 60 * 1000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Topic {
    /// Text of the agent's, in `intent`.
    Said,
    /// A user's message arrived.
    Prompt,
    #[default]
    Call,
    /// The proxy, or the hook after the call, has taken `key` of the call.
    Taken,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Note {
    pub v: u32,
    pub time: i64,
    pub topic: Topic,
    pub host: String,
    pub session: Option<String>,
    /// The call's id, or for `Said` the message's.
    pub id: String,
    /// Stands for the tool and its line, or for a prompt's text.
    pub key: String,
    /// For each proxied command, how many of its first words are known and the key of those.
    pub proxied: Vec<(usize, String)>,
    pub intent: Option<String>,
    /// The rule and the program that stand for the whole line, of which the proxy sees only a part.
    pub label: (Option<String>, String),
    pub size: u64,
}

/// Stands for a list of words without giving them away.
pub fn key<T: AsRef<str>>(words: &[T]) -> String {
    let mut hasher = blake3::Hasher::new();
    for word in words {
        hasher.update(word.as_ref().as_bytes()).update(b"\0");
    }
    hasher.finalize().to_hex()[..12].to_owned()
}

pub fn add(folders: &Folders, note: Note) {
    let note = Note { v: VERSION, time: now(), ..note };
    folders.write_state(FOLDER, |folder| {
        if lines::append(&mut lines::open_for_append(&folder.join(FILE))?, &note)? > ROTATE_AT {
            let _ = fs::rename(folder.join(FILE), folder.join(OLDER_FILE));
        }
        Ok(())
    });
}

/// The last notes.
pub struct Recent {
    bytes: Vec<u8>,
    /// Locked, so that two processes do not take the same call.
    _file: Option<File>,
}

impl Recent {
    pub fn read(folders: &Folders) -> Self {
        let folder =
            folders.states().map(|state| state.join(FOLDER)).find(|folder| folder.is_dir()).unwrap_or_default();
        let (file, mut bytes) =
            read_end(&folder.join(FILE), WINDOW).map_or((None, Vec::new()), |(file, bytes)| (Some(file), bytes));
        if let Some(missing) = WINDOW.checked_sub(bytes.len() as u64).filter(|&missing| missing > 0)
            && let Some((_, older)) = read_end(&folder.join(OLDER_FILE), missing)
        {
            bytes.splice(..0, older);
        }
        Self { bytes, _file: file }
    }

    /// The notes of one session, or with `None` of all, newest first.
    pub fn notes(&self, session: Option<&str>) -> impl Iterator<Item = Note> {
        let oldest = now() - LIFETIME;
        let notes = self.bytes.rsplit(|&byte| byte == b'\n').filter_map(lines::parse::<Note>);
        let fresh = notes.take_while(move |note| note.time >= oldest);
        fresh.filter(move |note| note.v == VERSION && (session.is_none() || note.session.as_deref() == session))
    }

    /// Takes the newest call for which `key_in` gives a key that nobody has taken yet.
    pub fn take(
        &self,
        folders: &Folders,
        session: Option<&str>,
        key_in: impl Fn(&Note) -> Option<String>,
    ) -> Option<Note> {
        let mut taken = HashSet::new();
        for note in self.notes(session) {
            if note.topic == Topic::Taken {
                taken.insert((note.id, note.key));
            } else if let Some(key) = key_in(&note).filter(|_| note.topic == Topic::Call)
                && !taken.contains(&(note.id.clone(), key.clone()))
            {
                let (id, session) = (note.id.clone(), note.session.clone());
                add(folders, Note { topic: Topic::Taken, id, session, key, ..Note::default() });
                return Some(note);
            }
        }
        None
    }
}

fn read_end(path: &Path, most: u64) -> Option<(File, Vec<u8>)> {
    let mut file = File::open(path).ok().filter(|_| path.is_absolute())?;
    system::lock_briefly(&file);
    let length = file.seek(SeekFrom::End(0)).ok()?;
    file.seek(SeekFrom::Start(length.saturating_sub(most))).ok()?;
    let mut bytes = Vec::with_capacity(length.min(most) as usize + 1);
    file.read_to_end(&mut bytes).ok()?;
    Some((file, bytes))
}
