//! The shell calls in Claude Code's and Codex's transcripts.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::hosts;

/// A call, with the output that the model got.
pub struct Recorded {
    pub host: &'static str,
    pub line: String,
    pub cwd: PathBuf,
    pub description: Option<String>,
    pub output: String,
    pub status: Option<i32>,
}

/// Where the two hosts keep their transcripts.
pub fn usual_folders(home: &Path) -> Vec<PathBuf> {
    vec![hosts::claude_folder(home).join("projects"), hosts::codex_folder(home).join("sessions")]
}

/// The transcripts at or below a path. Links to folders are not followed, so no loop can trap the search.
pub fn find(path: &Path, found: &mut Vec<PathBuf>) {
    if path.is_file() {
        return found.push(path.to_owned());
    }
    let mut entries: Vec<_> = fs::read_dir(path).into_iter().flatten().flatten().collect();
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        if entry.file_type().is_ok_and(|kind| kind.is_dir())
            || entry.path().extension().is_some_and(|extension| extension == "jsonl")
        {
            find(&entry.path(), found);
        }
    }
}

/// Visits a transcript's calls, and gives the number of its lines that are no JSON.
pub fn read(path: &Path, mut visit: impl FnMut(Recorded)) -> io::Result<u64> {
    let mut open_calls = HashMap::new();
    let mut damaged = 0;
    for line in BufReader::new(File::open(path)?).split(b'\n') {
        let line = line?;
        let line = line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&line).trim_ascii();
        let Ok(record) = serde_json::from_slice::<Value>(line) else {
            damaged += u64::from(!line.is_empty());
            continue;
        };
        codex_call(&record["payload"]).into_iter().for_each(&mut visit);
        for block in record["message"]["content"].as_array().into_iter().flatten() {
            if block["type"] == "tool_use" && block["name"] == "Bash" {
                open_calls.insert(block["id"].to_string(), block["input"].clone());
            } else if let Some(input) = open_calls.remove(&block["tool_use_id"].to_string()) {
                claude_call(&record, &input, block).into_iter().for_each(&mut visit);
            }
        }
    }
    Ok(damaged)
}

fn claude_call(record: &Value, input: &Value, result: &Value) -> Option<Recorded> {
    let text = hosts::text_of(&result["content"])?;
    let failure = text
        .strip_prefix("Exit code ")
        .filter(|_| result["is_error"] == true)
        .map(|rest| rest.split_once('\n').unwrap_or((rest, "")));
    Some(Recorded {
        host: "claude",
        line: input["command"].as_str()?.to_owned(),
        cwd: record["cwd"].as_str().unwrap_or("/").into(),
        description: input["description"].as_str().map(Into::into),
        status: failure.map_or((result["is_error"] != true).then_some(0), |(status, _)| status.parse().ok()),
        output: failure.map_or(text.as_str(), |(_, output)| output).to_owned(),
    })
}

fn codex_call(payload: &Value) -> Option<Recorded> {
    let item = Some(&payload["item"])
        .filter(|item| payload["type"] == "item_completed" && item["type"] == "CommandExecution")?;
    let words: Vec<_> = item["command"].as_array()?.iter().filter_map(Value::as_str).collect();
    Some(Recorded {
        host: "codex",
        line: if let [_, "-lc" | "-c", line] = words[..] { line.to_owned() } else { shell_words::join(words) },
        cwd: item["cwd"].as_str().map_or("/", |url| url.trim_start_matches("file://")).into(),
        description: None,
        output: item["aggregated_output"].as_str()?.to_owned(),
        status: item["exit_code"].as_i64().and_then(|status| status.try_into().ok()),
    })
}
