//! Crush, by its documentation. It has no event after a call, and its lists of safe and banned programs would see a
//! rewritten line's proxy, so the hook only applies policy. Its "allow" skips the prompt, so we never say that.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::event::{Answer, Event, Outcome, Payload, Reply};
use super::host::{Host, Protocol, SetUp, is_on_path};
use super::recipe::{Edit, Item, Recipe, Wanted};
use super::standard;
use crate::system;

const SHELL: &str = "bash";

pub static HOST: Host = Host::new("crush", &Crush);

struct Crush;

fn folder(home: &Path) -> PathBuf {
    let usual = || system::folder_in("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config")).join("crush");
    system::folder_in("CRUSH_GLOBAL_CONFIG").unwrap_or_else(usual)
}

impl Protocol for Crush {
    fn claims(&self, payload: &Payload) -> bool {
        // Any tool, since the generic "allow" would approve an edit too. Crush's tools have no capitals.
        let own_tool = payload.text("tool_name").is_some_and(|tool| !tool.starts_with(char::is_uppercase));
        own_tool && payload.text("event").is_some() && payload.has("session_id")
    }

    fn event(&self, payload: &Payload) -> Result<Event> {
        let name = payload.text("event").unwrap_or_default();
        let event = standard::event(payload, name, &[SHELL], |_| Outcome::default())?;
        Ok(standard::moved_to(payload.text("tool_input.working_dir"), event))
    }

    fn reply(&self, _payload: &Payload, answer: &Answer) -> Reply {
        match answer {
            Answer::Ask(reason) | Answer::Block(reason) => json!({ "decision": "deny", "reason": reason }).into(),
            _ => Reply::default(),
        }
    }
}

impl SetUp for Crush {
    fn is_present(&self, home: &Path) -> bool {
        folder(home).is_dir() || is_on_path("crush")
    }

    fn recipe(&self, wanted: &Wanted) -> Result<Recipe> {
        let mut hook = json!({ "command": wanted.command("crush") });
        if let Some(matcher) = wanted.matcher("^bash$") {
            hook["matcher"] = matcher.into();
        }
        let path = wanted.project.clone().unwrap_or_else(|| folder(&wanted.home)).join("crush.json");
        Ok(Edit::json(path, vec![Item::append(&["hooks", "PreToolUse"], hook)]).into())
    }

    fn sample(&self, line: &str) -> Value {
        json!({ "event": "PreToolUse", "session_id": "doctor", "tool_name": SHELL, "tool_input": { "command": line } })
    }
}
