//! What hook calls tell the processes that follow them: the agent's last words, and the calls that are under way.
//!
//! One small file of JSON lines that is read from its end, so the cost does not grow with use.

mod note;
mod version_1;

use std::fs::{self, File, OpenOptions};
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use memchr::memmem;
pub use note::{About, Call, Capacity, Note, Offer, Proxy, State, Terms};

use super::{lines, now};
use crate::system::{self, Folders};

const VERSION: u32 = 2;
pub(super) const FOLDER: &str = "recent";
/// The file that is written to, and the one before it.
const CURRENT: &str = "notes.jsonl";
const OLDER: &str = "older.jsonl";
/// How much of the end is read, and the size at which a new file is started.
const WINDOW: u64 = 48 << 10;
const ROTATE_AT: u64 = 256 << 10;
/// How much is read for what was noted a moment ago. Every page of it costs each call a little.
const GLANCE: u64 = 12 << 10;
/// A call that waits longer than this for its approval is no longer recognised, in milliseconds.
const LIFETIME: i64 = 60 * 60 * 1000;
pub const LONGEST_LINE: usize = 2000;
/// What stands before a call's state. Inside a string the quotes would be escaped.
const BEFORE_STATE: &[u8] = b"{\"state\":";

/// Stands for a list of words without giving them away.
pub fn key<T: AsRef<str>>(words: &[T]) -> String {
    let mut hasher = blake3::Hasher::new();
    for word in words {
        hasher.update(word.as_ref().as_bytes()).update(b"\0");
    }
    hasher.finalize().to_hex()[..12].to_owned()
}

/// By what the runner finds the note of a whole line.
pub fn line_key(line: &str) -> String {
    key(&["", line])
}

/// By what a proxy finds its note. `words` come after our name; unless they are fixed, only the program counts.
pub fn proxy_key(words: &[String], are_fixed: bool) -> String {
    let own = words.iter().take_while(|word| *word == "run" || word.starts_with("--")).count();
    let command = &words[own..];
    key(if are_fixed { command } else { &command[..command.len().min(1)] })
}

pub fn add(folders: &Folders, host: &str, session: Option<&str>, about: About) {
    let note = Note { v: VERSION, time: now(), host: host.to_owned(), session: session.map(Into::into), about };
    folders.write_state(FOLDER, |folder| {
        if lines::append(&mut lines::open_for_append(&folder.join(CURRENT))?, &note)? > ROTATE_AT {
            let _ = fs::rename(folder.join(CURRENT), folder.join(OLDER));
        }
        Ok(())
    });
}

/// The note in a line, if it is of this session (or with `None` of any) and has not expired.
fn current(line: &[u8], session: Option<&str>) -> Option<Note> {
    let note = lines::parse::<Note>(line).or_else(|| lines::parse::<version_1::Stored>(line)?.migrated())?;
    let is_of_the_session = session.is_none() || note.session.as_deref() == session;
    (note.v == VERSION && note.time >= now() - LIFETIME && is_of_the_session).then_some(note)
}

/// The end of one file.
struct End {
    /// Locked, so that two processes do not claim the same call.
    file: File,
    start: u64,
    bytes: Vec<u8>,
}

impl End {
    fn read(path: &Path, most: u64) -> Option<Self> {
        // In a sandbox the file can only be read.
        let mut file = OpenOptions::new().read(true).write(true).open(path).or_else(|_| File::open(path)).ok()?;
        system::lock_briefly(&file);
        let length = file.seek(SeekFrom::End(0)).ok()?;
        let start = file.seek(SeekFrom::Start(length.saturating_sub(most))).ok()?;
        let mut bytes = Vec::with_capacity(length.min(most) as usize);
        (&mut file).take(length - start).read_to_end(&mut bytes).ok()?;
        Some(Self { file, start, bytes })
    }

    fn line_around(&self, at: usize) -> Option<Range<usize>> {
        let start = memchr::memrchr(b'\n', &self.bytes[..at]).map_or(0, |newline| newline + 1);
        Some(start..at + memchr::memchr(b'\n', &self.bytes[at..])?)
    }
}

/// The last notes. Other processes wait to read them for as long as this lives.
pub struct Recent(Vec<End>);

/// The note of a call, and where it stands.
#[derive(Clone)]
pub struct Noted {
    pub host: String,
    pub session: Option<String>,
    pub call: Call,
    /// When the hook saw the call, in milliseconds since 1970.
    pub time: i64,
    file: usize,
    line: Range<usize>,
}

impl Recent {
    pub fn read(folders: &Folders) -> Self {
        Self::read_last(folders, WINDOW)
    }

    pub fn read_latest(folders: &Folders) -> Self {
        Self::read_last(folders, GLANCE)
    }

    /// For what may lie further back than a call that is under way.
    pub fn read_all(folders: &Folders) -> Self {
        Self::read_last(folders, u64::MAX)
    }

    /// As much as it takes to find this key.
    pub fn read_back_to(folders: &Folders, key: &str) -> Self {
        let last = Self::read_latest(folders);
        if last.calls_with(key, None).next().is_some() {
            return last;
        }
        drop(last);
        Self::read_all(folders)
    }

    fn read_last(folders: &Folders, mut left: u64) -> Self {
        let Some(folder) = folders.states().map(|state| state.join(FOLDER)).find(|folder| folder.is_dir()) else {
            return Self(Vec::new());
        };
        let mut ends = Vec::new();
        for name in [CURRENT, OLDER] {
            if left > 0
                && let Some(end) = End::read(&folder.join(name), left)
            {
                left -= end.bytes.len() as u64;
                ends.push(end);
            }
        }
        Self(ends)
    }

    /// The notes of one session, or with `None` of all, newest first.
    pub fn notes(&self, session: Option<&str>) -> impl Iterator<Item = Note> {
        let lines = self.0.iter().flat_map(|end| end.bytes.rsplit(|&byte| byte == b'\n'));
        lines.filter_map(move |line| current(line, session))
    }

    /// Whether any note may hold the agent's words. Most hosts send none, and this spares parsing the notes.
    pub fn may_have_words(&self) -> bool {
        self.0.iter().any(|end| memmem::find(&end.bytes, b"\"said\"").is_some())
    }

    /// The calls whose notes have this key or id anywhere in them, newest first. Only those notes are parsed.
    pub fn calls_with(&self, key: &str, session: Option<&str>) -> impl Iterator<Item = Noted> {
        self.0.iter().enumerate().flat_map(move |(file, end)| {
            memmem::rfind_iter(&end.bytes, key).filter_map(move |at| {
                let line = end.line_around(at)?;
                match current(&end.bytes[line.clone()], session)? {
                    Note { about: About::Call(call), host, session, time, .. } => {
                        Some(Noted { host, session, call, time, file, line })
                    }
                    _ => None,
                }
            })
        })
    }

    /// Gives a call a new state, where the file can be written.
    pub fn advance(&mut self, noted: &Noted, state: State) {
        let End { file, start, bytes } = &mut self.0[noted.file];
        let Some(before) = memmem::rfind(&bytes[noted.line.clone()], BEFORE_STATE) else { return };
        let at = *start + (noted.line.start + before + BEFORE_STATE.len()) as u64;
        if let Ok(name) = serde_json::to_vec(&state) {
            let _ = file.seek(SeekFrom::Start(at)).and_then(|_| file.write_all(&name));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_goes_through_its_states_in_place() {
        let home = tempfile::tempdir().unwrap();
        let folders = Folders::under(home.path());
        let intent = Some(r#"{"state":"waiting"}"#.to_owned());
        add(&folders, "codex", Some("s"), About::Call(Call { key: "k1".into(), intent, ..Call::default() }));
        for state in [State::Started, State::Settled] {
            let mut recent = Recent::read(&folders);
            let noted = recent.calls_with("k1", Some("s")).next().unwrap();
            recent.advance(&noted, state);
            drop(recent);
            assert_eq!(Recent::read(&folders).calls_with("k1", None).next().unwrap().call.state, state);
        }
        assert!(Recent::read(&folders).calls_with("k1", Some("another")).next().is_none());
    }

    #[test]
    fn notes_of_version_1_are_read() {
        let read = |fields: &str| {
            let line = format!(r#"{{"v":1,"time":{},"host":"claude","session":"s","size":7,{fields}}}"#, now());
            current(line.as_bytes(), Some("s")).unwrap().about
        };
        let said = read(r#""topic":"said","id":"m","keys":[],"intent":"Testing.""#);
        assert!(matches!(said, About::Said { message, text } if message == "m" && text == "Testing."));
        let prompt = read(r#""topic":"prompt","id":"k","keys":[],"intent":null"#);
        assert!(matches!(prompt, About::Prompt { bytes: 7, .. }));
        let background = read(r#""topic":"background","id":"k","keys":[],"lines":["make"]"#);
        assert!(matches!(background, About::Background { line, .. } if line == "make"));
        let About::Call(line) = read(r#""topic":"line","id":"c","keys":["a","b"],"patience_ms":900"#) else { panic!() };
        assert!(line.offer.is_some() && line.line_key == "b" && line.terms.unwrap().first_look_ms == 900);
        let About::Call(call) = read(r#""topic":"call","id":"c","keys":["a","-b","c"],"lines":["","x | y"]"#) else {
            panic!()
        };
        assert_eq!((call.state, call.proxies[1].pipeline.as_deref()), (State::Started, Some("x | y")));
    }
}
