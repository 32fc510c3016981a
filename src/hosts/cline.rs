//! Cline. Its CLI loads `plugins/cline/rtk-like.js`, which can refuse one call and replace a result. Its editor
//! extension runs the executable `plugins/cline/PreToolUse`, which can only end the task.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use serde_json::{Value, json};

use super::event::{Answer, Call, Event, Kind, Outcome, Payload, Reply};
use super::host::{Host, SetUp, is_on_path};
use super::plugin::{self, Plugin};
use super::recipe::{Edit, Recipe, Wanted, switches};
use super::{generic, standard};
use crate::system::{self, Folders};

/// The second is the name in older releases of the extension.
const SHELLS: [&str; 2] = ["run_commands", "execute_command"];
const PLUGIN: &str = "plugins/rtk-like.js";
/// The host cuts the middle out of a longer result before the model gets it.
const LONGEST_RESULT: usize = 8_000;

pub static HOST: Host = Host { warning_key: None, ..plugin::host("cline", &Cline, LONGEST_RESULT) };

struct Cline;

fn folder(home: &Path) -> PathBuf {
    system::folder_in("CLINE_DIR").unwrap_or_else(|| home.join(".cline"))
}

fn is_from_plugin(payload: &Payload) -> bool {
    payload.has("toolCall") || generic::is_message(payload)
}

/// The extension passes on a list or an object as JSON inside a string.
fn unwrapped(value: &Value) -> Value {
    let inner = value.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
    inner.filter(|inner| inner.is_array() || inner.is_object()).unwrap_or_else(|| value.clone())
}

/// A line, or a program with its `args`.
fn line_of(command: &Value) -> Option<String> {
    let start = command.as_str().or(command["command"].as_str()).or(command["cmd"].as_str())?;
    let arguments = unwrapped(&command["args"]);
    let arguments = arguments.as_array().into_iter().flatten().filter_map(Value::as_str);
    Some(arguments.fold(start.to_owned(), |line, argument| format!("{line} {}", shell_words::quote(argument))))
}

/// The host takes one command or a list of them, bare or under `commands`.
fn lines_of(input: &Value) -> Option<Vec<String>> {
    match unwrapped(input.get("commands").unwrap_or(input)) {
        Value::Array(commands) => commands.iter().map(line_of).collect(),
        command => Some(vec![line_of(&command)?]),
    }
}

fn call(payload: &Payload, tool: &str, input: &str) -> Result<Call> {
    let (tool, input) = (payload.first(&[tool]).unwrap_or_default(), payload.at(input));
    let id = payload.first(&["toolCall.toolCallId", "tool_call.id"]);
    if !SHELLS.contains(&tool.as_str()) {
        return Ok(Call { id, ..standard::call(&tool, input, false)? });
    }
    let lines = lines_of(input).with_context(|| format!("the input of {tool} has no command"))?;
    Ok(Call { tool, id, lines, ..Call::default() })
}

/// The one line of a call that a result belongs to. The result names it, but only by its start if it is long.
fn line_named(query: &str, lines: &[String]) -> Option<String> {
    let Some((start, _)) = query.split_once(" ... [command truncated: ") else { return Some(query.to_owned()) };
    let mut fitting = lines.iter().filter(|line| line.starts_with(start));
    fitting.next().filter(|_| fitting.next().is_none()).cloned()
}

fn outcome(payload: &Payload) -> Outcome {
    let text = payload.text("entry.result").unwrap_or_default();
    let failed = payload.at("entry.success") != true;
    let (start, rest) = match text.split_inclusive('\n').next() {
        Some(first) if failed && first.starts_with("[Command ") => text.split_at(first.len()),
        _ => ("", text),
    };
    let (output, trailer) = standard::split_trailer(rest, "[Command completed with background").unwrap_or((rest, ""));
    let mut end = if trailer.is_empty() { String::new() } else { format!("\n{trailer}") };
    // The host's own mark of the gap is one line of the output, which may be hidden with its neighbours.
    if output.contains("\n[... output truncated: ") {
        end += "\n(Cline had cut the middle out of this output before it was condensed and stored)";
    }
    let stated = start.strip_prefix("[Command exited with code").and_then(standard::last_number);
    Outcome {
        output: output.to_owned(),
        status: if failed { stated } else { Some(0) },
        failed,
        frame: Some((start.to_owned(), end)),
        ..Outcome::default()
    }
}

/// The plugin sends each command's result by itself, as `entry`.
fn plugin_event(payload: &Payload) -> Result<Event> {
    let call = call(payload, "toolCall.toolName", "input")?;
    let kind = match payload.text("entry.query") {
        None => Kind::Before(call),
        Some(query) => {
            let lines = line_named(query, &call.lines).into_iter().collect();
            Kind::After(Call { lines, ..call }, outcome(payload))
        }
    };
    Ok(Event { session: payload.first(&["sessionKey"]), cwd: payload.first(&["cwd"]).map(Into::into), kind })
}

fn file_event(payload: &Payload) -> Result<Event> {
    let cwd = payload.at("workspaceRoots")[0].as_str().map(PathBuf::from);
    let has_plugin = || {
        let of_project = cwd.iter().map(|root| root.join(".cline"));
        of_project.chain([folder(&Folders::find().home)]).any(|folder| folder.join(PLUGIN).is_file())
    };
    let kind = match payload.text("hookName").unwrap_or_default() {
        "PreToolUse" => Kind::Before(call(payload, "preToolUse.toolName", "preToolUse.parameters")?),
        // The CLI runs the extension's hook too, and first. A block from there would end the task with no reason given.
        "tool_call" if !has_plugin() => Kind::Before(call(payload, "tool_call.name", "tool_call.input")?),
        other => Kind::Other(other.to_owned()),
    };
    Ok(Event { session: payload.first(&["taskId"]), cwd, kind })
}

/// A folder has room for one hook an event, and `.clinerules` may be a file.
fn is_free(hook: &Path) -> bool {
    match std::fs::read_to_string(hook) {
        Ok(text) => text.contains("Written by `rtk-like init"),
        Err(error) => error.kind() == ErrorKind::NotFound,
    }
}

impl Plugin for Cline {
    fn claims(&self, payload: &Payload) -> bool {
        payload.has("clineVersion") || payload.has("toolCall.toolName")
    }

    fn own_event(&self, payload: &Payload) -> Result<Event> {
        if is_from_plugin(payload) { plugin_event(payload) } else { file_event(payload) }
    }

    fn own_reply(&self, payload: &Payload, answer: &Answer) -> Option<Reply> {
        match answer {
            _ if is_from_plugin(payload) => None,
            Answer::Ask(reason) | Answer::Block(reason) => {
                Some(json!({ "cancel": true, "errorMessage": reason }).into())
            }
            _ => Some(json!({}).into()),
        }
    }
}

impl SetUp for Cline {
    fn is_present(&self, home: &Path) -> bool {
        folder(home).is_dir() || is_on_path("cline")
    }

    fn recipe(&self, wanted: &Wanted) -> Result<Recipe> {
        let path = wanted.folder(folder(&wanted.home), ".cline").join(PLUGIN);
        let data = system::folder_in("CLINE_DATA_DIR").unwrap_or_else(|| folder(&wanted.home).join("data"));
        let switches = switches(&[data.join("settings/global-settings.json")], &["disabledPlugins"], json!(path));
        let mut edits = vec![plugin::file(path, include_str!("../../plugins/cline/rtk-like.js"), wanted)];
        let retired = vec![Edit::file(wanted.dotted(".cline").join("hooks/PreToolUse"), "")];
        let hook = wanted.folder(wanted.home.join("Documents/Cline/Hooks"), ".clinerules/hooks").join("PreToolUse");
        let advice = if !system::HAS_POSIX_SHELL {
            "This sets up the CLI. The editor extension gets no hook on Windows."
        } else if is_free(&hook) {
            let script = include_str!("../../plugins/cline/PreToolUse")
                .replace("\nrtk-like hook", &format!("\n{} hook", wanted.binary()));
            edits.push(Edit::file(hook, &script));
            "The editor extension runs its hook only while hooks are enabled in its settings."
        } else {
            "The editor extension has no hook, as its place is taken; call `rtk-like hook --host cline` from your own."
        };
        Ok(Recipe { edits, retired, advice: Some(advice), switches, ..Recipe::default() })
    }

    fn sample(&self, line: &str) -> Value {
        json!({ "toolCall": { "toolName": SHELLS[0] }, "input": { "commands": [line] } })
    }
}
