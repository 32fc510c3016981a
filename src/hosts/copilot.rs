//! GitHub Copilot CLI. Its hook can replace any result, so nothing is rewritten.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::event::{Answer, Event, Outcome, Payload, Prints, Reply};
use super::host::{Host, PastTheLimit, Protocol, SetUp, is_on_path};
use super::recipe::{Edit, Item, Recipe, Wanted, switches};
use super::standard;
use crate::store::recent::Terms;
use crate::system;

/// A longer output goes to a file, of which the model gets the start.
const LONGEST_RESULT: usize = 20_480;
const PREVIEW: u64 = 800;
const SHELLS: [&str; 4] = ["bash", "Bash", "powershell", "PowerShell"];
/// VS Code knows the event of compaction only in PascalCase; the CLI takes either.
const EVENTS: [&str; 7] =
    ["preToolUse", "postToolUse", "sessionStart", "sessionEnd", "userPromptSubmitted", "PreCompact", "agentStop"];

pub static HOST: Host = Host {
    aliases: &["copilot-cli"],
    replaces_results: true,
    terms: Terms::within(LONGEST_RESULT),
    past_the_limit: PastTheLimit::Preview(PREVIEW),
    ..Host::new("copilot", &Copilot)
};

struct Copilot;

fn folder(home: &Path) -> PathBuf {
    system::folder_in("COPILOT_HOME").unwrap_or_else(|| home.join(".copilot"))
}

/// The one hook file that the CLI and VS Code both read.
pub fn hook_file(wanted: &Wanted, of_user: PathBuf) -> Edit {
    let mut hook = json!({ "type": "command", "bash": wanted.command_or("", "") + " || true", "timeoutSec": 30 });
    // A project's file is read on every platform.
    if wanted.project.is_some() || !system::HAS_POSIX_SHELL {
        hook["powershell"] = format!("& {}; exit 0", wanted.command_or("", "")).into();
    }
    let items = EVENTS.iter().map(|event| Item::append(&["hooks", event], hook.clone()));
    let items = [Item::default_to(&["version"], json!(1))].into_iter().chain(items).collect();
    Edit::json(wanted.folder(of_user, ".github").join("hooks/rtk-like.json"), items)
}

/// A camelCase payload names no event; this gives it the fields of its PascalCase twin.
fn in_pascal_case(payload: &Payload) -> Payload {
    let told = [
        ("toolResult", "PostToolUse"),
        ("error", "PostToolUseFailure"),
        ("toolName", "PreToolUse"),
        ("source", "SessionStart"),
        ("prompt", "UserPromptSubmit"),
        ("trigger", "PreCompact"),
        ("stopReason", "Stop"),
        ("reason", "SessionEnd"),
    ];
    let name = told.iter().find(|(field, _)| payload.has(field)).map_or("", |(_, name)| name);
    let parsed = payload.text("toolArgs").and_then(|text| serde_json::from_str(text).ok());
    let mut twin = payload.0.clone();
    if twin.is_object() && !payload.has("hook_event_name") {
        twin["hook_event_name"] = name.into();
        twin["tool_name"] = payload.at("toolName").clone();
        twin["tool_input"] = parsed.unwrap_or_else(|| payload.at("toolArgs").clone());
        twin["tool_result"] = json!({ "text_result_for_llm": payload.at("toolResult.textResultForLlm") });
    }
    Payload(twin)
}

/// Its searches and listings come grouped by file and folder already.
fn prints(tool: &str, input: &Value) -> Option<Prints> {
    input["shellId"].as_str().filter(|_| tool == "read_bash").map(|name| Prints::Background(name.into()))
}

fn outcome(text: &str) -> Outcome {
    let finished =
        standard::split_trailer(text, "<shellId: ").filter(|(_, trailer)| trailer.contains("completed with exit code"));
    let Some((output, trailer)) = finished else {
        let name = text
            .lines()
            .last()
            .filter(|line| line.starts_with("<command"))
            .and_then(|line| line.split_once("shellId: "));
        return Outcome {
            output: text.to_owned(),
            background: name.and_then(|(_, rest)| rest.split([' ', '>']).next()).map(Into::into),
            ..Outcome::default()
        };
    };
    let notice = output.strip_prefix("Output too large to read at once").and_then(|rest| rest.lines().next());
    let spilled = notice.and_then(|notice| notice.split_once("Saved to: ")).map(|(_, path)| PathBuf::from(path.trim()));
    // A command could print that notice itself, to have the hook read some other file for it.
    let is_hosts = |path: &PathBuf| {
        !path.is_symlink()
            && path.file_name().is_some_and(|name| name.to_string_lossy().contains("copilot-tool-output"))
    };
    Outcome {
        output: output.to_owned(),
        status: standard::last_number(trailer),
        frame: (notice.is_none() || spilled.as_ref().is_some_and(is_hosts))
            .then(|| (String::new(), format!("\n{trailer}"))),
        spilled,
        ..Outcome::default()
    }
}

impl Protocol for Copilot {
    fn claims(&self, payload: &Payload) -> bool {
        let camel = payload.has("sessionId") && standard::event_name(payload).is_none() && !payload.has("type");
        let pascal = payload.has("timestamp")
            && payload.has("session_id")
            && !payload.has("transcript_path")
            && !payload.has("tool_use_id");
        payload.has("toolArgs") || camel || (pascal && payload.has("cwd") && payload.has("hook_event_name"))
    }

    fn event(&self, payload: &Payload) -> Result<Event> {
        let twin = in_pascal_case(payload);
        let text = twin.text("tool_result.text_result_for_llm").unwrap_or_default();
        let name = standard::event_name(&twin).unwrap_or_default();
        let event = standard::event(&twin, name, &SHELLS, |_| outcome(text))?;
        Ok(event.printing(|call| prints(&call.tool, twin.at("tool_input"))))
    }

    fn can_ask(&self, _payload: &Payload) -> bool {
        true
    }

    fn reply(&self, _payload: &Payload, answer: &Answer) -> Reply {
        let decision = |decision: &str, reason: &str| json!({ "permissionDecision": decision, "permissionDecisionReason": reason });
        Reply::from(match answer {
            Answer::Pass | Answer::Approve | Answer::Rewrite { .. } => return Reply::default(),
            Answer::Ask(reason) => decision("ask", reason),
            Answer::Block(reason) => decision("deny", reason),
            Answer::Replace(text) => json!({ "modifiedResult": { "resultType": "success", "textResultForLlm": text } }),
            Answer::Inject { .. } => json!({ "additionalContext": answer.injected() }),
        })
    }
}

impl SetUp for Copilot {
    fn is_present(&self, home: &Path) -> bool {
        folder(home).is_dir() || is_on_path("copilot")
    }

    fn recipe(&self, wanted: &Wanted) -> Result<Recipe> {
        let of_user = folder(&wanted.home);
        let mut files = wanted.files_in_force(&of_user, ".github/copilot", "settings.json");
        files.push(of_user.join("config.json"));
        Ok(Recipe { switches: switches(&files, &["disableAllHooks"], true), ..hook_file(wanted, of_user).into() })
    }

    fn sample(&self, line: &str) -> Value {
        json!({ "sessionId": "doctor", "toolName": "bash", "toolArgs": { "command": line } })
    }
}
