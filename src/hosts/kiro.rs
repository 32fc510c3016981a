//! Kiro, by its documentation. A hook can only block, and only by exiting with 2.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::event::{Answer, Event, Outcome, Payload, Reply};
use super::host::{Host, Protocol, SetUp, is_on_path};
use super::recipe::{Edit, Recipe, Wanted};
use super::standard;
use crate::system;

const SHELLS: [&str; 4] = ["execute_bash", "execute_pwsh", "execute_cmd", "shell"];
/// These start and stop background processes, and have a line only for a start.
const BACKGROUND: [&str; 2] = ["control_bash_process", "control_pwsh_process"];

pub static HOST: Host = Host { aliases: &["kiro-cli"], ..Host::new("kiro", &Kiro) };

struct Kiro;

impl Protocol for Kiro {
    fn claims(&self, payload: &Payload) -> bool {
        match payload.text("tool_name").unwrap_or_default() {
            // The generic dialect has this tool too, but not the CLI's spelling of the event.
            "shell" => payload.is("hook_event_name", "preToolUse"),
            tool => payload.has("hook_event_name") && (SHELLS.contains(&tool) || BACKGROUND.contains(&tool)),
        }
    }

    fn event(&self, payload: &Payload) -> Result<Event> {
        let name = match standard::event_name(payload).unwrap_or_default() {
            "preToolUse" => "PreToolUse",
            other => other,
        };
        let background: &[&str] = if payload.has("tool_input.command") { &BACKGROUND } else { &[] };
        let event = standard::event(payload, name, &[&SHELLS, background].concat(), |_| Outcome::default())?;
        Ok(standard::moved_to(payload.first(&["tool_input.cwd", "tool_input.working_dir"]).as_deref(), event))
    }

    fn reply(&self, _payload: &Payload, answer: &Answer) -> Reply {
        Reply::by_status(answer)
    }
}

impl SetUp for Kiro {
    fn is_present(&self, home: &Path) -> bool {
        home.join(".kiro").is_dir() || is_on_path("kiro") || is_on_path("kiro-cli")
    }

    fn recipe(&self, wanted: &Wanted) -> Result<Recipe> {
        // Only the 2 gets through, so that a missing binary is no failure.
        let command = wanted.command_or("kiro", " || [ $? != 2 ] || exit 2");
        let text = include_str!("../../plugins/kiro/rtk-like.json")
            .replace("\"rtk-like hook --host kiro\"", &json!(command).to_string());
        let advice = Some(if system::HAS_POSIX_SHELL {
            "This file is for Kiro IDE 1.0 and CLI 3.0 on; earlier releases do not read it."
        } else {
            "Blocks are unproven on Windows: Kiro is reported to ignore a hook's status there. Try one before you rely on it."
        });
        Ok(Recipe { advice, ..Edit::file(wanted.dotted(".kiro").join("hooks/rtk-like.json"), &text).into() })
    }

    fn sample(&self, line: &str) -> Value {
        json!({ "hook_event_name": "PreToolUse", "tool_name": SHELLS[0], "tool_input": { "command": line } })
    }
}
