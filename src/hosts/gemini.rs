//! Gemini CLI. Its hook sees every result whole, failures too, so nothing is rewritten.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use super::event::{Answer, Event, Outcome, Payload, Prints, Reply};
use super::host::{Host, Protocol, SetUp, is_on_path};
use super::recipe::{Edit, Recipe, Wanted, hook_groups, switches};
use super::standard;
use crate::store::recent::{self, Terms};
use crate::system;

/// The host cuts a longer result.
const LONGEST_RESULT: usize = 40_000;
/// Gemini's events, each with its name elsewhere.
const EVENTS: [(&str, &str); 7] = [
    ("BeforeTool", "PreToolUse"),
    ("AfterTool", "PostToolUse"),
    ("SessionStart", "SessionStart"),
    ("SessionEnd", "SessionEnd"),
    ("BeforeAgent", "UserPromptSubmit"),
    ("AfterAgent", "Stop"),
    ("PreCompress", "PreCompact"),
];
const SHELL: &str = "run_shell_command";
const LISTING: &str = "glob";
const BACKGROUND: &str = "read_background_output";
const UNTRUSTED: &str = "<untrusted_context>\n";
/// The lines that the host puts after the output, in the order in which it does.
const TRAILERS: [&str; 6] =
    ["Error: ", "Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: ", "</untrusted_context>"];

pub static HOST: Host = Host {
    aliases: &["gemini-cli"],
    replaces_results: true,
    terms: Terms::within(LONGEST_RESULT),
    warning_key: Some(standard::WARNING_KEY),
    ..Host::new("gemini", &Gemini)
};

struct Gemini;

fn folder(home: &Path) -> PathBuf {
    system::folder_in("GEMINI_CLI_HOME").unwrap_or_else(|| home.to_owned()).join(".gemini")
}

/// Its `grep_search` already groups hits by file.
fn prints(payload: &Payload) -> Option<Prints> {
    match payload.text("tool_name")? {
        LISTING => Some(Prints::Paths),
        BACKGROUND => Some(Prints::Background(payload.at("tool_input.pid").to_string())),
        _ => None,
    }
}

fn outcome(payload: &Payload) -> Outcome {
    let content = payload.text("tool_response.llmContent").unwrap_or_default();
    let start = if prints(payload).is_some() {
        // One line says what was found or read.
        let wrapper = if content.starts_with(UNTRUSTED) { UNTRUSTED.len() } else { 0 };
        content[wrapper..].find('\n').map(|end| &content[..=wrapper + end])
    } else {
        ["<untrusted_context>\nOutput: ", "Output: "].into_iter().find(|start| content.starts_with(start))
    };
    let Some(start) = start else {
        let moved = content.split_once("background (PID: ").and_then(|(_, rest)| rest.split_once(')'));
        let background = moved.map(|(pid, _)| pid.to_owned());
        return Outcome { output: content.to_owned(), background, ..Outcome::default() };
    };
    let mut output = &content[start.len()..];
    for trailer in TRAILERS.iter().rev() {
        output =
            output.rsplit_once('\n').filter(|(_, last)| last.starts_with(trailer)).map_or(output, |(rest, _)| rest);
    }
    let end = &content[start.len() + output.len()..];
    let succeeded = !end.contains("Signal: ") && !payload.is("tool_name", BACKGROUND);
    let stated = end.lines().find_map(|line| line.strip_prefix("Exit Code: "));
    Outcome {
        output: output.to_owned(),
        status: stated.map_or(succeeded.then_some(0), |status| status.parse().ok()),
        frame: handover_folder(payload).map(|_| (start.to_owned(), end.to_owned())),
        ..Outcome::default()
    }
}

/// The project's temporary folder, the only place outside the workspace from which the host reads unasked.
fn handover_folder(payload: &Payload) -> Option<PathBuf> {
    let transcript = Path::new(payload.text("transcript_path")?);
    Some(
        transcript
            .ancestors()
            .nth(2)
            .filter(|folder| folder.is_absolute() && folder.parent().is_some())?
            .join(system::NAME),
    )
}

/// The only other way to replace a result makes a success look like a failure.
fn hand_over(payload: &Payload, text: &str) -> Option<PathBuf> {
    let folder = handover_folder(payload)?;
    system::create_private_folder(&folder).ok()?;
    crate::store::remove_older(&folder, Duration::from_secs(60 * 60));
    let path = folder.join(format!("{}.txt", recent::key(&[text])));
    system::write_atomically(&path, text.as_bytes()).ok().map(|()| path)
}

impl Protocol for Gemini {
    fn claims(&self, payload: &Payload) -> bool {
        let own = |name: &str| EVENTS.iter().any(|&(own, elsewhere)| own == name && own != elsewhere);
        standard::event_name(payload).is_some_and(own) || payload.transcript_has("/.gemini/")
    }

    fn event(&self, payload: &Payload) -> Result<Event> {
        let name = standard::event_name(payload).unwrap_or_default();
        let name = EVENTS.iter().find(|(own, _)| *own == name).map_or(name, |(_, elsewhere)| elsewhere);
        Ok(standard::event(payload, name, &[SHELL], |_| outcome(payload))?.printing(|_| prints(payload)))
    }

    fn reply(&self, payload: &Payload, answer: &Answer) -> Reply {
        match answer {
            Answer::Ask(reason) | Answer::Block(reason) => json!({ "decision": "deny", "reason": reason }).into(),
            Answer::Replace(text) => hand_over(payload, text).map_or_else(Reply::default, |path| {
                standard::specific(
                    payload,
                    json!({ "tailToolCallRequest": { "name": "read_file", "args": { "file_path": path } } }),
                )
            }),
            answer => standard::reply(payload, answer),
        }
    }
}

impl SetUp for Gemini {
    fn is_present(&self, home: &Path) -> bool {
        folder(home).is_dir() || is_on_path("gemini")
    }

    fn recipe(&self, wanted: &Wanted) -> Result<Recipe> {
        let hook =
            json!({ "type": "command", "name": system::NAME, "command": wanted.command("gemini"), "timeout": 30_000 });
        let tools = format!("^({SHELL}|{LISTING}|{BACKGROUND})$");
        let items = hook_groups(EVENTS.map(|(own, _)| own), wanted.matcher(&tools), &hook);
        let of_user = folder(&wanted.home);
        let files = wanted.files_in_force(&of_user, ".gemini", "settings.json");
        let mut off = switches(&files, &["hooksConfig", "enabled"], false);
        off.extend(switches(&files, &["hooksConfig", "disabled"], system::NAME));
        let edit = Edit::json(wanted.folder(of_user, ".gemini").join("settings.json"), items);
        Ok(Recipe { switches: off, ..edit.into() })
    }

    fn sample(&self, line: &str) -> Value {
        json!({ "hook_event_name": "BeforeTool", "tool_name": SHELL, "tool_input": { "command": line } })
    }
}
