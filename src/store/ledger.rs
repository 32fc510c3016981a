//! The ledger: an append-only record of what was decided and saved, one file of JSON lines a day.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};

use super::{DAY, clipped, lines, now, redact};
use crate::system::Folders;
use crate::table::Table;

pub const VERSION: u32 = 1;
pub(super) const FOLDER: &str = "ledger";
/// How many characters of a command, an intent, traced text and a name are kept.
pub const COMMAND_LENGTH: usize = 2000;
pub const INTENT_LENGTH: usize = 300;
const TRACE_LENGTH: usize = 1000;
const NAME_LENGTH: usize = 200;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    SessionStart,
    SessionEnd,
    Prompt,
    /// The agent's own text; only when tracing.
    Said,
    /// A call before it runs.
    Decision,
    Result,
    Recall,
    /// A command in front of a filter has failed, or has been stored because it was slow.
    Filtered,
    /// A person has let a stopped line run once.
    Permit,
    /// What a line had destroyed was restored.
    Undo,
    Sent,
    Stop,
    /// Any other event of the host; only when tracing.
    #[default]
    #[serde(other)]
    Other,
}

pub type Text<'a> = Option<Cow<'a, str>>;

/// Tokens by the reason for which lines were changed: those saved in a result, those read back in a recall.
pub type Reasons = BTreeMap<String, u64>;

/// One line of the ledger; `docs/ledger.md` describes the fields.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record<'a> {
    pub v: u32,
    /// Milliseconds since 1970.
    pub time: i64,
    pub event: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub program: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub permit: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undo: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub intent: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub route: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub raw: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes_before: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes_after: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens_before: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens_after: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host_limit: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Text<'a>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub reasons: Reasons,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub panicked: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub channel: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Text<'a>,
}

pub fn text(value: &str) -> Text<'_> {
    Some(Cow::Borrowed(value))
}

/// Masks, shortens and appends a record, whose command is masked already.
/// A ledger that cannot be written is no reason to disturb the agent.
pub fn append(folders: &Folders, table: &Table, mut record: Record) {
    record.v = VERSION;
    record.time = now();
    let masked =
        [(&mut record.intent, INTENT_LENGTH), (&mut record.text, TRACE_LENGTH), (&mut record.program, NAME_LENGTH)];
    for (field, most) in masked {
        *field = field.as_deref().map(|text| redact::excerpt(text, most, table.secrets()).into());
    }
    for field in [
        &mut record.session,
        &mut record.call,
        &mut record.tool,
        &mut record.channel,
        &mut record.model,
        &mut record.name,
    ] {
        if field.as_ref().is_some_and(|text| text.len() > NAME_LENGTH) {
            *field = field.as_deref().map(|text| clipped(text, NAME_LENGTH).to_owned().into());
        }
    }
    let name = file_name(record.time);
    folders.write_state(FOLDER, |folder| {
        if lines::append(&mut lines::open_for_append(&folder.join(&name))?, &record)? == 0 {
            expire(folder, record.time, table.settings.ledger_days);
        }
        Ok(())
    });
}

/// The name of the file for a time's day in UTC. Names sort by age.
pub fn file_name(time: i64) -> String {
    format!("{}.jsonl", Offset::UTC.to_datetime(Timestamp::from_millisecond(time).unwrap_or_default()).date())
}

fn expire(folder: &Path, time: i64, days: u32) {
    let oldest = folder.join(file_name(time - (DAY * days).as_millis() as i64));
    for path in files_in(folder).filter(|path| *path < oldest) {
        let _ = fs::remove_file(path);
    }
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "jsonl"))
}

/// The ledger's files, oldest day first. A day has two if a sandboxed proxy had to use the spare state.
pub fn files(folders: &Folders) -> Vec<PathBuf> {
    let mut files: Vec<_> = folders.states().flat_map(|state| files_in(&state.join(FOLDER))).collect();
    files.sort_by(|a, b| a.file_name().cmp(&b.file_name()));
    files
}

/// The records in a stretch of a ledger file, in any shape that reads some of their fields.
pub fn records<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> impl Iterator<Item = T> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', bytes)
        .filter_map(move |end| lines::parse(&bytes[std::mem::replace(&mut start, end + 1)..end]))
}

/// The records that have this text in them, newest first, among the last `most` bytes of each file.
fn latest_with(files: Vec<PathBuf>, text: &str, most: u64) -> impl Iterator<Item = Record<'static>> {
    files.into_iter().rev().flat_map(move |path| {
        let mut tail = Vec::new();
        let _ = fs::File::open(path).and_then(|mut file| {
            file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(most)))?;
            file.read_to_end(&mut tail)
        });
        let finder = memchr::memmem::Finder::new(text);
        let fitting = tail.rsplit(|&byte| byte == b'\n').filter(|line| finder.find(line).is_some());
        fitting.filter_map(lines::parse).collect::<Vec<Record>>()
    })
}

/// The record of the run whose output is stored under this id.
pub fn run_with_id(folders: &Folders, id: &str) -> Option<Record<'static>> {
    let is_the_run = |it: &Record| matches!(it.event, Kind::Result | Kind::Filtered) && it.id.as_deref() == Some(id);
    latest_with(files(folders), id, u64::MAX).find(is_the_run)
}

/// How many bytes of a call that has just ended are counted already, as results or as recalls.
pub fn bytes_shown_in(folders: &Folders, session: Option<&str>, call: &str) -> u64 {
    const ENOUGH_FOR_A_CALL: u64 = 256 << 10;
    // The call may have begun before midnight.
    let days = [now() - DAY.as_millis() as i64, now()].map(|time| folders.state.join(FOLDER).join(file_name(time)));
    let of_the_call = latest_with(days.into(), call, ENOUGH_FOR_A_CALL)
        .filter(|record| record.call.as_deref() == Some(call) && record.session.as_deref() == session);
    of_the_call.take_while(|record| record.event != Kind::Decision).filter_map(|record| record.bytes_after).sum()
}

/// Moves the records that a sandboxed runner had to leave in the spare state, which a reboot may wipe, into the ledger.
/// Gives the ids of their calls.
pub fn adopt_spare(folders: &Folders) -> Vec<String> {
    let mut calls = Vec::new();
    for path in folders.states().skip(1).flat_map(|spare| files_in(&spare.join(FOLDER))) {
        let Some(name) = path.file_name() else { continue };
        let Ok(mut ledger) = lines::open_for_append(&folders.state.join(FOLDER).join(name)) else { break };
        // Only one of several hooks can rename it.
        let taken = path.with_extension(std::process::id().to_string());
        if let Ok(bytes) = fs::rename(&path, &taken).and_then(|()| fs::read(&taken)) {
            for record in records::<serde_json::Value>(&bytes) {
                let _ = lines::append(&mut ledger, &record);
                calls.extend(record["call"].as_str().map(str::to_owned));
            }
            let _ = fs::remove_file(taken);
        }
    }
    calls
}
