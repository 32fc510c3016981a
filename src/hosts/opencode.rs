//! OpenCode, through `plugins/opencode`. Any result can be replaced, so nothing is rewritten.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::event::{Call, Event, Kind, Outcome, Payload, Prints};
use super::host::{Host, SetUp, is_on_path};
use super::plugin::{self, Plugin};
use super::recipe::{Recipe, Wanted};
use super::standard;
use crate::system;

/// The host cuts a longer result.
pub(super) const LONGEST_RESULT: usize = 51_200;
/// Its `grep` already groups hits by file.
const LISTING: &str = "glob";

pub static HOST: Host = plugin::host("opencode", &OpenCode, LONGEST_RESULT);

pub(super) struct OpenCode;

fn folder(home: &Path) -> PathBuf {
    system::folder_in("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config")).join("opencode")
}

fn outcome(payload: &Payload) -> Outcome {
    let status = payload.status("output.metadata.exit");
    let spilled = payload.text("output.metadata.outputPath").map(PathBuf::from);
    // The host does not tell the model the status, and a condensed failure must not read as a success.
    let end = status.filter(|&status| status != 0).map(|status| format!("\nExit code: {status}")).unwrap_or_default();
    // Without a status the command timed out, and the host's note on that is not in the spilled file.
    let whole = status.is_some() && (spilled.is_some() || payload.at("output.metadata.truncated") != true);
    let whole = whole || payload.is("input.tool", LISTING);
    Outcome {
        output: payload.first(&["output.output"]).unwrap_or_default(),
        spilled,
        status,
        frame: whole.then(|| (String::new(), end)),
        ..Outcome::default()
    }
}

impl Plugin for OpenCode {
    fn claims(&self, payload: &Payload) -> bool {
        payload.has("input.sessionID") && payload.has("input.tool")
    }

    fn own_event(&self, payload: &Payload) -> Result<Event> {
        let tool = payload.text("input.tool").unwrap_or_default();
        let is_before = payload.has("output.args");
        let input = payload.at(if is_before { "output.args" } else { "input.args" });
        let call = Call { id: payload.first(&["input.callID"]), ..standard::call(tool, input, tool == "bash")? };
        let cwd =
            Path::new(payload.text("cwd").unwrap_or_default()).join(input["workdir"].as_str().unwrap_or_default());
        let kind = if is_before { Kind::Before(call) } else { Kind::After(call, outcome(payload)) };
        let event = Event { session: payload.first(&["input.sessionID"]), cwd: Some(cwd), kind };
        Ok(event.printing(|call| (call.tool == LISTING).then_some(Prints::Paths)))
    }
}

impl SetUp for OpenCode {
    fn is_present(&self, home: &Path) -> bool {
        folder(home).is_dir() || is_on_path("opencode")
    }

    fn recipe(&self, wanted: &Wanted) -> Result<Recipe> {
        let path = wanted.folder(folder(&wanted.home), ".opencode").join("plugins/rtk-like.js");
        Ok(plugin::file(path, include_str!("../../plugins/opencode/rtk-like.js"), wanted).into())
    }

    fn sample(&self, line: &str) -> Value {
        json!({ "input": { "tool": "bash", "sessionID": "doctor" }, "output": { "args": { "command": line } } })
    }
}
