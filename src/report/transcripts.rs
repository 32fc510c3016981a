//! The shell calls in Claude Code's and Codex's transcripts.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::hosts;
use crate::shell::Dialect;

/// The names that Codex's shell tool has had.
const CODEX_SHELLS: [&str; 3] = ["exec_command", "shell_command", "shell"];
/// The tools of either host that change files.
const EDITORS: [&str; 5] = ["Edit", "MultiEdit", "Write", "NotebookEdit", "apply_patch"];

/// A call, with the output that the model got.
pub struct Recorded {
    pub host: &'static str,
    pub line: String,
    pub dialect: Dialect,
    pub cwd: PathBuf,
    pub description: Option<String>,
    pub output: String,
    pub status: Option<i32>,
    /// Another tool has changed a file since the call before.
    pub follows_an_edit: bool,
}

/// Where the two hosts keep their transcripts.
pub fn usual_folders(home: &Path) -> Vec<PathBuf> {
    let codex = hosts::codex_folder(home);
    vec![hosts::claude_folder(home).join("projects"), codex.join("sessions"), codex.join("archived_sessions")]
}

/// The transcripts at or below a path. Links to folders are not followed, so no loop can trap the search.
pub fn find(path: &Path, found: &mut Vec<PathBuf>) {
    if path.is_file() {
        return found.push(path.to_owned());
    }
    let mut entries: Vec<_> = fs::read_dir(path).into_iter().flatten().flatten().collect();
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let is_transcript = entry.file_name().to_string_lossy().trim_end_matches(".zst").ends_with(".jsonl");
        if is_transcript || entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            find(&entry.path(), found);
        }
    }
}

/// Visits a transcript's calls, and gives the number of its lines that are no JSON.
pub fn read(path: &Path, mut visit: impl FnMut(Recorded)) -> io::Result<u64> {
    let mut open_calls = HashMap::new();
    let mut damaged = 0;
    let mut exchanges = Exchanges::default();
    let mut has_edited = false;
    for line in BufReader::new(open(path)?).split(b'\n') {
        let line = line?;
        let line = line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&line).trim_ascii();
        let Ok(record) = serde_json::from_slice::<Value>(line) else {
            damaged += u64::from(!line.is_empty());
            continue;
        };
        has_edited |= record["payload"]["item"]["type"] == "FileChange";
        match codex_call(&record["payload"]) {
            Some(call) => {
                exchanges.are_needless = true;
                visit(Recorded { follows_an_edit: std::mem::take(&mut has_edited), ..call });
            }
            None => exchanges.add(&record["payload"]),
        }
        for block in record["message"]["content"].as_array().into_iter().flatten() {
            has_edited |= is_an_edit(block);
            if block["type"] == "tool_use" && (block["name"] == "Bash" || block["name"] == "PowerShell") {
                open_calls.insert(block["id"].to_string(), block.clone());
            } else if let Some(call) = open_calls.remove(&block["tool_use_id"].to_string())
                && let Some(call) = claude_call(&record, &call, block)
            {
                visit(Recorded { follows_an_edit: std::mem::take(&mut has_edited), ..call });
            }
        }
    }
    if !exchanges.are_needless {
        exchanges.calls.into_iter().for_each(visit);
    }
    Ok(damaged)
}

fn is_an_edit(call: &Value) -> bool {
    EDITORS.iter().any(|editor| call["name"] == *editor)
}

fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    let file = File::open(path)?;
    if path.extension().is_some_and(|extension| extension == "zst") {
        return Ok(Box::new(ruzstd::decoding::StreamingDecoder::new(file).map_err(io::Error::other)?));
    }
    Ok(Box::new(file))
}

/// Codex's calls as its model made them. Older and "legacy" transcripts have no other record of a command.
#[derive(Default)]
struct Exchanges {
    /// The transcript has the better records.
    are_needless: bool,
    cwd: PathBuf,
    /// The arguments of each call that has no result yet.
    open: HashMap<String, Value>,
    calls: Vec<Recorded>,
    has_edited: bool,
}

impl Exchanges {
    fn add(&mut self, payload: &Value) {
        let id = payload["call_id"].to_string();
        self.has_edited |= is_an_edit(payload);
        match payload["type"].as_str() {
            _ if self.are_needless => {}
            Some("function_call") if CODEX_SHELLS.iter().any(|shell| payload["name"] == *shell) => {
                self.open.extend(json_in(&payload["arguments"]).map(|arguments| (id, arguments)));
            }
            Some("function_call_output") => {
                let call = self.open.remove(&id).and_then(|arguments| self.call(&arguments, &payload["output"]));
                self.has_edited &= call.is_none();
                self.calls.extend(call);
            }
            _ => self.cwd = payload["cwd"].as_str().map_or_else(|| std::mem::take(&mut self.cwd), Into::into),
        }
    }

    fn call(&self, arguments: &Value, result: &Value) -> Option<Recorded> {
        let (output, status) = match json_in(result) {
            Some(result) => (result["output"].as_str()?.to_owned(), result["metadata"]["exit_code"].as_i64()),
            None => {
                let text = hosts::text_of(result)?;
                let (head, output) = text.split_once("Output:\n")?;
                let stated = |line: &str| {
                    line.strip_prefix("Process exited with code ").or(line.strip_prefix("Exit code: "))?.parse().ok()
                };
                (output.to_owned(), head.lines().find_map(stated))
            }
        };
        Some(Recorded {
            host: "codex",
            dialect: Dialect::Bash,
            line: codex_line(arguments.get("cmd").unwrap_or(&arguments["command"]))?,
            cwd: self.cwd.join(arguments["workdir"].as_str().unwrap_or_default()),
            description: None,
            output,
            follows_an_edit: self.has_edited,
            status: status.and_then(|status| status.try_into().ok()),
        })
    }
}

/// The object that a string holds as JSON.
fn json_in(text: &Value) -> Option<Value> {
    serde_json::from_str(text.as_str()?).ok().filter(Value::is_object)
}

/// A line, or the words that start a shell on one.
fn codex_line(command: &Value) -> Option<String> {
    let Some(words) = command.as_array() else { return command.as_str().map(Into::into) };
    let words: Vec<_> = words.iter().filter_map(Value::as_str).collect();
    Some(if let [_, "-lc" | "-c", line] = words[..] { line.to_owned() } else { shell_words::join(words) })
}

fn claude_call(record: &Value, call: &Value, result: &Value) -> Option<Recorded> {
    let (input, text) = (&call["input"], hosts::text_of(&result["content"])?);
    let failure = text
        .strip_prefix("Exit code ")
        .filter(|_| result["is_error"] == true)
        .map(|rest| rest.split_once('\n').unwrap_or((rest, "")));
    Some(Recorded {
        host: "claude",
        dialect: if call["name"] == "PowerShell" { Dialect::PowerShell } else { Dialect::Bash },
        line: input["command"].as_str()?.to_owned(),
        cwd: record["cwd"].as_str().unwrap_or("/").into(),
        description: input["description"].as_str().map(Into::into),
        status: failure.map_or((result["is_error"] != true).then_some(0), |(status, _)| status.parse().ok()),
        output: failure.map_or(text.as_str(), |(_, output)| output).to_owned(),
        follows_an_edit: false,
    })
}

/// The path in a `file:` URL.
fn path_in(url: &str) -> PathBuf {
    let path = percent_encoding::percent_decode_str(url.trim_start_matches("file://")).decode_utf8_lossy();
    path.strip_prefix('/').filter(|rest| crate::system::has_drive(rest)).unwrap_or(&path).into()
}

fn codex_call(payload: &Value) -> Option<Recorded> {
    let item = Some(&payload["item"])
        .filter(|item| payload["type"] == "item_completed" && item["type"] == "CommandExecution")?;
    Some(Recorded {
        host: "codex",
        dialect: Dialect::Bash,
        line: codex_line(&item["command"])?,
        cwd: item["cwd"].as_str().map_or_else(|| "/".into(), path_in),
        description: None,
        output: item["aggregated_output"].as_str()?.to_owned(),
        follows_an_edit: false,
        status: item["exit_code"].as_i64().and_then(|status| status.try_into().ok()),
    })
}
