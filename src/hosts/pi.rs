//! pi, through `plugins/pi`. Any result can be replaced, so nothing is rewritten.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::event::{Call, Event, Kind, Outcome, Payload, Prints};
use super::host::{Host, SetUp};
use super::plugin::{self, Plugin};
use super::recipe::{Recipe, Wanted};
use super::standard;
use crate::system;

/// The host cuts a longer result.
const LONGEST_RESULT: usize = 51_200;

pub static HOST: Host = plugin::host("pi", &Pi, LONGEST_RESULT);

struct Pi;

fn folder(home: &Path) -> PathBuf {
    system::folder_in("PI_CODING_AGENT_DIR").unwrap_or_else(|| home.join(".pi/agent"))
}

fn outcome(payload: &Payload) -> Outcome {
    let text = standard::text_of(payload.at("content")).unwrap_or_default();
    let failed = payload.at("isError") == true;
    // A failure ends with a line that says how: by its status, a timeout or an abort.
    let (output, trailer) = standard::split_trailer(&text, "Command ").filter(|_| failed).unwrap_or((&text, ""));
    let spilled = payload.first(&["details.fullOutputPath", "structuredContent.full_output_path"]).map(PathBuf::from);
    let whole =
        spilled.is_some() || (payload.at("structuredContent.truncated") != true && !output.contains("Full output: "));
    Outcome {
        output: output.to_owned(),
        spilled,
        status: payload.status("structuredContent.exit_code").or((!failed).then_some(0)),
        failed,
        frame: whole
            .then(|| (String::new(), if trailer.is_empty() { String::new() } else { format!("\n\n{trailer}") })),
        ..Outcome::default()
    }
}

impl Plugin for Pi {
    fn claims(&self, payload: &Payload) -> bool {
        payload.has("toolName") && (payload.is("type", "tool_call") || payload.is("type", "tool_result"))
    }

    fn own_event(&self, payload: &Payload) -> Result<Event> {
        let tool = payload.text("toolName").unwrap_or_default();
        let call = standard::call(tool, payload.at("input"), matches!(tool, "bash" | "powershell"))?;
        let call = Call { id: payload.first(&["toolCallId"]), ..call };
        let kind =
            if payload.is("type", "tool_call") { Kind::Before(call) } else { Kind::After(call, outcome(payload)) };
        let event =
            Event { session: payload.first(&["sessionKey"]), cwd: payload.first(&["cwd"]).map(Into::into), kind };
        Ok(event.printing(|_| match tool {
            "grep" => payload.first(&["input.pattern"]).map(Prints::Hits),
            "find" => Some(Prints::Paths),
            _ => None,
        }))
    }

    fn is_for_a_script(&self, payload: &Payload) -> bool {
        payload.has("parentToolCallId")
    }

    fn can_ask(&self, payload: &Payload) -> bool {
        payload.at("hasUI") == true
    }
}

impl SetUp for Pi {
    fn is_present(&self, home: &Path) -> bool {
        folder(home).is_dir()
    }

    fn recipe(&self, wanted: &Wanted) -> Result<Recipe> {
        let path = wanted.folder(folder(&wanted.home), ".pi").join("extensions/rtk-like.js");
        Ok(plugin::file(path, include_str!("../../plugins/pi/rtk-like.js"), wanted).into())
    }

    fn sample(&self, line: &str) -> Value {
        json!({ "type": "tool_call", "toolName": "bash", "input": { "command": line } })
    }
}
