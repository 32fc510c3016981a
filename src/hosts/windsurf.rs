//! Windsurf, by its documentation. A hook can only block, and only by exiting with 2.

use std::path::Path;

use anyhow::{Context as _, Result};
use serde_json::{Value, json};

use super::event::{Answer, Call, Event, Kind, Payload, Reply};
use super::host::{Host, Protocol, SetUp, is_on_path};
use super::recipe::{Edit, Item, Recipe, Wanted};
use crate::system;

const BEFORE: &str = "pre_run_command";

pub static HOST: Host = Host::new("windsurf", &Windsurf);

struct Windsurf;

impl Protocol for Windsurf {
    fn claims(&self, payload: &Payload) -> bool {
        payload.has("agent_action_name")
    }

    fn event(&self, payload: &Payload) -> Result<Event> {
        let kind = match payload.text("agent_action_name").unwrap_or_default() {
            BEFORE => {
                let line =
                    payload.text("tool_info.command_line").context("`tool_info` has no `command_line` string")?;
                Kind::Before(Call { tool: "run_command".to_owned(), lines: vec![line.to_owned()], ..Call::default() })
            }
            other => Kind::Other(other.to_owned()),
        };
        Ok(Event {
            session: payload.first(&["trajectory_id"]),
            cwd: payload.first(&["tool_info.cwd"]).map(Into::into),
            kind,
        })
    }

    fn reply(&self, _payload: &Payload, answer: &Answer) -> Reply {
        Reply::by_status(answer)
    }
}

impl SetUp for Windsurf {
    fn is_present(&self, home: &Path) -> bool {
        home.join(".codeium/windsurf").is_dir() || is_on_path("windsurf")
    }

    fn recipe(&self, wanted: &Wanted) -> Result<Recipe> {
        // Without `|| true`, which would swallow the 2.
        let command = wanted.command_or("windsurf", "");
        let mut hook = json!({ "command": command });
        // A project's file is read on every platform. Left to itself, PowerShell would turn the 2 into a 1.
        if wanted.project.is_some() || !system::HAS_POSIX_SHELL {
            hook["powershell"] = format!("& {command}; exit $LASTEXITCODE").into();
        }
        let path = wanted.folder(wanted.home.join(".codeium/windsurf"), ".windsurf").join("hooks.json");
        Ok(Edit::json(path, vec![Item::append(&["hooks", BEFORE], hook)]).into())
    }

    fn sample(&self, line: &str) -> Value {
        json!({ "agent_action_name": BEFORE, "tool_info": { "command_line": line } })
    }
}
