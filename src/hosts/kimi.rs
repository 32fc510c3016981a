//! Kimi Code. A hook can neither change a line nor replace a result, so it only applies policy.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::event::{Answer, Event, Payload, Reply};
use super::host::{Host, Protocol, SetUp};
use super::recipe::{Edit, Item, Recipe, Wanted};
use super::standard;
use crate::system;

const SHELL: &str = "Bash";

pub static HOST: Host = Host { aliases: &["kimi-code"], ..Host::new("kimi", &Kimi) };

struct Kimi;

fn folder(home: &Path) -> PathBuf {
    system::folder_in("KIMI_CODE_HOME").unwrap_or_else(|| home.join(".kimi-code"))
}

impl Protocol for Kimi {
    fn claims(&self, payload: &Payload) -> bool {
        payload.text("client_type").is_some_and(|client| client.starts_with("kimi"))
    }

    fn event(&self, payload: &Payload) -> Result<Event> {
        let event = standard::observed_event(payload, &[SHELL], "tool_output")?;
        Ok(standard::moved_to(payload.text("tool_input.cwd"), event))
    }

    fn reply(&self, payload: &Payload, answer: &Answer) -> Reply {
        match answer {
            Answer::Block(_) => standard::reply(payload, answer),
            _ => Reply::default(),
        }
    }
}

impl SetUp for Kimi {
    fn is_present(&self, home: &Path) -> bool {
        // Not by PATH: an older program of the same name has other settings.
        folder(home).is_dir()
    }

    fn recipe(&self, wanted: &Wanted) -> Result<Recipe> {
        ensure!(wanted.project.is_none(), "Kimi Code has no hooks for a single project; leave out --project");
        // The events after a call hold only the output's first 2,000 characters, which is no use for counting.
        let mut hook = json!({ "event": "PreToolUse", "command": wanted.command("kimi") });
        if let Some(matcher) = wanted.matcher("^Bash$") {
            hook["matcher"] = matcher.into();
        }
        Ok(Edit::toml(folder(&wanted.home).join("config.toml"), vec![Item::append(&["hooks"], hook)]).into())
    }

    fn sample(&self, line: &str) -> Value {
        json!({ "hook_event_name": "PreToolUse", "client_type": "kimi_code_cli", "tool_name": SHELL, "tool_input": { "command": line } })
    }
}
