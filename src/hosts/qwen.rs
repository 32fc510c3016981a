//! Qwen Code. It ignores a rewritten line and cannot replace a result, so the hook only applies policy.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::event::{Answer, Event, Kind, Payload, Reply};
use super::host::{Host, Protocol, SetUp, is_on_path};
use super::recipe::{Edit, Recipe, Wanted, hook_groups, switches};
use super::standard;
use crate::system;

const SHELL: &str = "run_shell_command";
/// Runs a line in the background, and reports each line that it prints.
const MONITOR: &str = "monitor";
const EVENTS: [&str; 4] = ["PreToolUse", "PostToolUse", "PostToolUseFailure", "SessionEnd"];

pub static HOST: Host =
    Host { aliases: &["qwen-code"], warning_key: Some(standard::WARNING_KEY), ..Host::new("qwen", &Qwen) };

struct Qwen;

fn folder(home: &Path) -> PathBuf {
    system::folder_in("QWEN_HOME").unwrap_or_else(|| home.join(".qwen"))
}

impl Protocol for Qwen {
    fn claims(&self, payload: &Payload) -> bool {
        payload.is("tool_name", SHELL) || payload.transcript_has("/.qwen/")
    }

    fn event(&self, payload: &Payload) -> Result<Event> {
        let event = standard::observed_event(payload, &[SHELL, MONITOR], "tool_response.returnDisplay")?;
        // Qwen fires this again after every tool result, which would repeat any context each time.
        let repeats = matches!(event.kind, Kind::Prompt(_));
        Ok(if repeats { Event { kind: Kind::Other("UserPromptSubmit".to_owned()), ..event } } else { event })
    }

    fn can_ask(&self, _payload: &Payload) -> bool {
        true
    }

    fn reply(&self, payload: &Payload, answer: &Answer) -> Reply {
        standard::reply(payload, answer)
    }
}

impl SetUp for Qwen {
    fn is_present(&self, home: &Path) -> bool {
        folder(home).is_dir() || is_on_path("qwen")
    }

    fn recipe(&self, wanted: &Wanted) -> Result<Recipe> {
        let hook = json!({ "type": "command", "command": wanted.command("qwen") });
        let items = hook_groups(EVENTS, wanted.matcher("^(run_shell_command|monitor)$"), &hook);
        let of_user = folder(&wanted.home);
        let switches = switches(&wanted.files_in_force(&of_user, ".qwen", "settings.json"), &["disableAllHooks"], true);
        Ok(Recipe { switches, ..Edit::json(wanted.folder(of_user, ".qwen").join("settings.json"), items).into() })
    }

    fn sample(&self, line: &str) -> Value {
        json!({ "hook_event_name": "PreToolUse", "tool_name": SHELL, "tool_input": { "command": line } })
    }
}
