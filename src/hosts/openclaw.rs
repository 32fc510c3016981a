//! OpenClaw, through `plugins/openclaw`. Commands may run where the binary is not, so results are replaced afterwards.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::event::{Call, Event, Kind, Message, Outcome, Payload, Prints};
use super::host::{Host, SetUp, is_on_path};
use super::plugin::{self, Plugin};
use super::recipe::{Edit, Item, Recipe, Wanted, switches};
use super::standard;
use crate::system::{self, NAME};

/// The cap for models with 100,000 to 200,000 tokens of context.
const LONGEST_RESULT: usize = 32_000;
const BACKGROUND: &str = "process";
/// How the ids of the calls that a script makes start.
const FROM_CODE: &str = "tool_search_code:";

pub static HOST: Host = plugin::host("openclaw", &OpenClaw, LONGEST_RESULT);

struct OpenClaw;

fn folder(home: &Path) -> PathBuf {
    let home = system::folder_in("OPENCLAW_HOME").unwrap_or_else(|| home.to_owned());
    system::folder_in("OPENCLAW_STATE_DIR").unwrap_or_else(|| home.join(".openclaw"))
}

fn settings_file(home: &Path) -> PathBuf {
    system::folder_in("OPENCLAW_CONFIG_PATH").unwrap_or_else(|| folder(home).join("openclaw.json"))
}

/// A `log` asks for certain lines, and so stays exact.
fn prints(payload: &Payload) -> Option<Prints> {
    let is_poll = payload.is("event.toolName", BACKGROUND) && payload.is("event.args.action", "poll");
    payload.first(&["event.args.sessionId"]).filter(|_| is_poll).map(Prints::Background)
}

fn outcome(payload: &Payload) -> Outcome {
    let text = standard::text_of(payload.at("event.result.content")).unwrap_or_default();
    let details = payload.at("event.result.details");
    let ending = if payload.is("event.toolName", BACKGROUND) { "Process " } else { "(Command exited with code" };
    let (output, trailer) = standard::split_trailer(&text, ending).unwrap_or((&text, ""));
    let end = match trailer {
        // The host has cut the text before we saw it, and kept neither the rest nor the status.
        _ if details["truncated"] == true => {
            "\n\n(OpenClaw cut this output; its end and exit code are unknown)".to_owned()
        }
        "" => String::new(),
        trailer => format!("\n\n{trailer}"),
    };
    Outcome {
        output: output.to_owned(),
        status: payload.status("event.result.details.exitCode"),
        background: details["sessionId"].as_str().filter(|_| payload.is("event.toolName", "exec")).map(Into::into),
        failed: payload.at("event.isError") == true,
        duration_ms: details["durationMs"].as_u64(),
        frame: (details["status"] == "completed" || details["truncated"] == true || prints(payload).is_some())
            .then(|| (String::new(), end)),
        ..Outcome::default()
    }
}

impl Plugin for OpenClaw {
    fn claims(&self, payload: &Payload) -> bool {
        payload.at("event").is_object() && payload.at("ctx").is_object()
    }

    fn own_event(&self, payload: &Payload) -> Result<Event> {
        let tool = payload.text("event.toolName").unwrap_or_default();
        // Code mode's tool is also called `exec`, but carries JavaScript. After the call only its argument tells.
        let is_shell = tool == "exec"
            && !payload.is("event.toolKind", "code_mode_exec")
            && !payload.is("ctx.toolKind", "code_mode_exec")
            && !payload.has("event.args.code");
        let call = |input| -> Result<Call> {
            Ok(Call { id: payload.first(&["event.toolCallId"]), ..standard::call(tool, payload.at(input), is_shell)? })
        };
        let kind = match payload.first(&["event.prompt", "event.content"]) {
            _ if payload.has("event.args") && payload.has("event.result") => {
                Kind::After(call("event.args")?, outcome(payload))
            }
            _ if payload.has("event.params") && !payload.has("event.result") => Kind::Before(call("event.params")?),
            Some(text) => Kind::Prompt(Message {
                text,
                channel: payload.first(&["ctx.channelId"]),
                model: payload.first(&["ctx.modelId"]),
                latency_ms: None,
            }),
            None => Kind::Other(tool.to_owned()),
        };
        let cwd = payload.first(&["event.params.workdir", "event.cwd", "ctx.workspaceDir"]).map(Into::into);
        Ok(Event { session: payload.first(&["ctx.sessionId", "ctx.sessionKey"]), cwd, kind }
            .printing(|_| prints(payload)))
    }

    fn is_for_a_script(&self, payload: &Payload) -> bool {
        payload.text("event.toolCallId").is_some_and(|id| id.starts_with(FROM_CODE))
    }

    fn can_ask(&self, _payload: &Payload) -> bool {
        true
    }
}

impl SetUp for OpenClaw {
    fn is_present(&self, home: &Path) -> bool {
        folder(home).is_dir() || is_on_path("openclaw")
    }

    fn recipe(&self, wanted: &Wanted) -> Result<Recipe> {
        ensure!(wanted.project.is_none(), "OpenClaw has no settings for a single project; leave out --project");
        let own = folder(&wanted.home).join("plugins").join(NAME);
        let entry = json!({ "enabled": true, "hooks": { "allowConversationAccess": true } });
        let items = vec![
            Item::append(&["plugins", "load", "paths"], json!(own)),
            Item::join(&["plugins", "allow"], json!(NAME)),
            Item::set(&["plugins", "entries", NAME], entry),
        ];
        let edits = vec![
            Edit::json(settings_file(&wanted.home), items),
            plugin::file(own.join("index.js"), include_str!("../../plugins/openclaw/index.js"), wanted),
            Edit::file(own.join("package.json"), include_str!("../../plugins/openclaw/package.json")),
            Edit::file(own.join("openclaw.plugin.json"), include_str!("../../plugins/openclaw/openclaw.plugin.json")),
        ];
        let files = [settings_file(&wanted.home)];
        let mut off = switches(&files, &["plugins", "enabled"], false);
        off.extend(switches(&files, &["plugins", "deny"], NAME));
        off.extend(switches(&files, &["plugins", "entries", NAME, "enabled"], false));
        Ok(Recipe {
            edits,
            advice: Some("Restart the gateway to load the plugin."),
            switches: off,
            ..Recipe::default()
        })
    }

    fn sample(&self, line: &str) -> Value {
        json!({ "event": { "toolName": "exec", "params": { "command": line } }, "ctx": {} })
    }
}
