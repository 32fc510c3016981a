//! Hermes, through `plugins/hermes`. Any result can be replaced, so nothing is rewritten. A plugin could ask, but
//! `--yolo` would answer for the user, so an ask is a block.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::event::{Answer, Call, Event, Kind, Message, Outcome, Payload, Reply};
use super::host::{Host, SetUp};
use super::plugin::{self, Plugin};
use super::recipe::{Edit, Recipe, Wanted};
use super::standard;
use crate::system;

const SHELL: &str = "terminal";
const BEFORE: &str = "pre_tool_call";
const AFTER: &str = "transform_tool_result";
const PROMPT: &str = "pre_llm_call";
/// Hermes cuts the middle out of a longer output, before any plugin sees it.
const LONGEST_OUTPUT: usize = 50_000;

pub static HOST: Host = Host { aliases: &["hermes-agent"], ..plugin::host("hermes", &Hermes, LONGEST_OUTPUT) };

struct Hermes;

fn folder(home: &Path) -> PathBuf {
    system::folder_in("HERMES_HOME").unwrap_or_else(|| home.join(".hermes"))
}

fn outcome(payload: &Payload) -> Outcome {
    let output = payload.first(&["extra.result.output"]).unwrap_or_default();
    let was_cut = output.contains("\n... [OUTPUT TRUNCATED - ");
    let heading = if was_cut { "(Hermes cut the middle out of this output; counts and `show` lack it)\n" } else { "" };
    // In a container or on another machine, `show` would fail.
    let replaceable = payload.is("extra.backend", "local");
    Outcome {
        output,
        status: payload.status("extra.result.exit_code"),
        duration_ms: payload.at("extra.duration_ms").as_u64(),
        frame: replaceable.then(|| (heading.to_owned(), String::new())),
        ..Outcome::default()
    }
}

/// Whether `plugins.enabled` in this YAML names the plugin, and `plugins.disabled` does not.
fn is_enabled(config: &str) -> bool {
    let lines = config.lines().map(|line| line.split('#').next().unwrap_or_default().trim_end());
    let mut lines = lines.filter(|line| !line.is_empty()).skip_while(|line| !line.starts_with("plugins:"));
    let section = lines.next().into_iter().chain(lines.take_while(|line| line.starts_with(' ')));
    let (mut key, mut listed_in) = ("", Vec::new());
    for word in section.flat_map(|line| line.split([' ', ',', '[', ']', '{', '}', '"', '\''])) {
        match word.strip_suffix(':') {
            Some(name) => key = name,
            None if word == system::NAME => listed_in.push(key),
            None => {}
        }
    }
    listed_in.contains(&"enabled") && !listed_in.contains(&"disabled")
}

impl Plugin for Hermes {
    fn claims(&self, payload: &Payload) -> bool {
        matches!(standard::event_name(payload), Some(BEFORE | AFTER | PROMPT))
    }

    fn own_event(&self, payload: &Payload) -> Result<Event> {
        let call = || -> Result<Call> {
            let tool = payload.text("tool_name").unwrap_or_default();
            let call = standard::call(tool, payload.at("tool_input"), tool == SHELL)?;
            Ok(Call { id: payload.first(&["extra.tool_call_id"]), ..call })
        };
        let kind = match standard::event_name(payload).unwrap_or_default() {
            BEFORE => Kind::Before(call()?),
            AFTER => Kind::After(call()?, outcome(payload)),
            PROMPT => Kind::Prompt(Message {
                text: standard::text_of(payload.at("extra.user_message")).unwrap_or_default(),
                channel: payload.first(&["extra.platform"]),
                model: payload.first(&["extra.model"]),
                latency_ms: None,
            }),
            other => Kind::Other(other.to_owned()),
        };
        let event =
            Event { session: payload.first(&["session_id"]), cwd: payload.first(&["cwd"]).map(Into::into), kind };
        Ok(standard::moved_to(payload.text("tool_input.workdir"), event))
    }

    /// A call without an id comes from the model's own program.
    fn is_for_a_script(&self, payload: &Payload) -> bool {
        payload.first(&["extra.tool_call_id"]).is_none()
    }

    /// A block and context are in Hermes's own words, so that they also work from one of its shell hooks.
    fn own_reply(&self, _payload: &Payload, answer: &Answer) -> Option<Reply> {
        match answer {
            Answer::Ask(reason) | Answer::Block(reason) => Some(json!({ "action": "block", "message": reason }).into()),
            Answer::Inject { .. } => Some(json!({ "context": answer.injected() }).into()),
            _ => None,
        }
    }
}

impl SetUp for Hermes {
    fn is_present(&self, home: &Path) -> bool {
        folder(home).is_dir()
    }

    fn recipe(&self, wanted: &Wanted) -> Result<Recipe> {
        ensure!(wanted.project.is_none(), "Hermes loads no plugin of a project by default; leave out --project");
        let folder = folder(&wanted.home);
        let (own, config) = (folder.join("plugins").join(system::NAME), folder.join("config.yaml"));
        let source = include_str!("../../plugins/hermes/__init__.py")
            .replace("BINARY = \"rtk-like\"", &format!("BINARY = {}", json!(wanted.binary_path())));
        let edits = vec![
            Edit::file(own.join("__init__.py"), &source),
            Edit::file(own.join("plugin.yaml"), include_str!("../../plugins/hermes/plugin.yaml")),
        ];
        if std::fs::read_to_string(&config).is_ok_and(|text| is_enabled(&text)) {
            return Ok(Recipe { edits, ..Recipe::default() });
        }
        let advice = Some("Hermes loads the plugin only after `hermes plugins enable rtk-like`.");
        Ok(Recipe { edits, advice, lacks: Some("run `hermes plugins enable rtk-like`"), ..Recipe::default() })
    }

    fn sample(&self, line: &str) -> Value {
        json!({ "hook_event_name": BEFORE, "tool_name": SHELL, "tool_input": { "command": line } })
    }
}
