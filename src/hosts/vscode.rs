//! VS Code's agent mode. It cannot replace a result, and would judge a rewritten line by rules that a hook cannot
//! read. So the hook leaves the line alone and notes it for the terminal's shell.

use std::path::Path;

use anyhow::{Context as _, Result};
use serde_json::{Value, json};

use super::event::{Answer, Event, Kind, Payload, Reply};
use super::host::{Host, PastTheLimit, Protocol, SetUp, Way, is_on_path};
use super::recipe::{Recipe, Switch, Wanted};
use super::route::{Allowed, Route, terminal_is_posix};
use super::{copilot, standard, vscode_terminal};
use crate::decide::Context;
use crate::store::recent::Terms;

const SHELL: &str = "run_in_terminal";
/// Types into a terminal that is open, where a shell may be reading.
const SEND: &str = "send_to_terminal";
const TASK: &str = "create_and_run_task";
/// A longer result goes to a file, and the model gets only a pointer to it.
const LONGEST_RESULT: usize = 8 << 10;
const POINTER: u64 = 290;
/// Where the user's settings are on Linux, macOS and Windows, and under code-server.
const SETTINGS: [&str; 4] =
    [".config/Code", "Library/Application Support/Code", "AppData/Roaming/Code", ".local/share/code-server"];

pub static HOST: Host = Host {
    aliases: &["vs-code"],
    way_with_rewrites: Some(way),
    terms: Terms::within(LONGEST_RESULT),
    past_the_limit: PastTheLimit::Preview(POINTER),
    warning_key: Some(standard::WARNING_KEY),
    ..Host::new(vscode_terminal::HOST, &VsCode)
};

struct VsCode;

/// The line that a task's shell gets. VS Code quotes only the arguments that have a blank.
fn task_line(task: &Value) -> Result<String> {
    let mut line = task["command"].as_str().context("the task has no `command` string")?.to_owned();
    for argument in task["args"].as_array().into_iter().flatten().filter_map(Value::as_str) {
        line.push(' ');
        line += &if argument.contains(' ') { shell_words::quote(argument) } else { argument.into() };
    }
    Ok(line)
}

fn way(context: &Context) -> Way {
    if vscode_terminal::is_set_up(&context.folders.home) { Way::Before } else { Way::PolicyOnly }
}

fn switches(wanted: &Wanted) -> Vec<Switch> {
    let (files, location): (Vec<_>, &[&str]) = match &wanted.project {
        Some(root) => (vec![root.join(".vscode/settings.json")], &["chat.hookFilesLocations", ".github/hooks"]),
        None => (
            SETTINGS.iter().map(|folder| wanted.home.join(folder).join("User/settings.json")).collect(),
            &["chat.hookFilesLocations", "~/.copilot/hooks"],
        ),
    };
    let in_file = |path: &Path| {
        [&["chat.useHooks"], location].map(|keys| Switch { path: path.to_owned(), keys, off: false.into() })
    };
    files.iter().flat_map(|path| in_file(path)).collect()
}

impl Protocol for VsCode {
    fn claims(&self, payload: &Payload) -> bool {
        payload.text("tool_name").is_some_and(|tool| [SHELL, SEND, TASK].contains(&tool))
            || payload.transcript_has("workspaceStorage")
    }

    fn event(&self, payload: &Payload) -> Result<Event> {
        let mut event = standard::observed_event(payload, &[SHELL, SEND], "tool_response")?;
        if let Kind::Before(call) | Kind::After(call, _) = &mut event.kind
            && call.tool == TASK
        {
            call.lines.push(task_line(payload.at("tool_input.task"))?);
        }
        Ok(event)
    }

    fn can_ask(&self, _payload: &Payload) -> bool {
        true
    }

    fn route(&self, allowed: &Allowed) -> Route {
        let Allowed { payload, context, judged, line, .. } = allowed;
        let in_background = payload.at("tool_input.isBackground") == true || payload.is("tool_input.mode", "async");
        if !payload.is("tool_name", SHELL) || in_background || !terminal_is_posix() {
            return Route::default();
        }
        match vscode_terminal::proxied(context, judged, line) {
            Some(rewrite) if way(context) == Way::Before => Route { answer: Answer::Pass, rewrite: Some(rewrite) },
            _ => Route::default(),
        }
    }

    fn reply(&self, payload: &Payload, answer: &Answer) -> Reply {
        standard::reply(payload, answer)
    }
}

impl SetUp for VsCode {
    fn is_present(&self, home: &Path) -> bool {
        home.join(".vscode").is_dir() || is_on_path("code")
    }

    fn recipe(&self, wanted: &Wanted) -> Result<Recipe> {
        // Unlike the CLI, VS Code does not follow COPILOT_HOME.
        let mut edits = vec![copilot::hook_file(wanted, wanted.home.join(".copilot"))];
        let advice = if !crate::system::HAS_POSIX_SHELL {
            "This gives policy only."
        } else if wanted.project.is_some() {
            "This gives policy only. For condensing, each user also runs `init vscode` without --project."
        } else {
            edits.extend(vscode_terminal::edits(&wanted.home));
            "Output is condensed in new chats whose terminal is zsh, or bash 4.4 or later."
        };
        Ok(Recipe { edits, advice: Some(advice), switches: switches(wanted), ..Recipe::default() })
    }

    fn sample(&self, line: &str) -> Value {
        json!({ "hook_event_name": "PreToolUse", "tool_name": SHELL, "tool_input": { "command": line } })
    }
}
