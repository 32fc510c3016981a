//! Mistral Vibe. To deny a call after it has run replaces its result, so nothing is rewritten.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::event::{Answer, Event, Outcome, Payload, Reply};
use super::host::{Host, PastTheLimit, Protocol, Reader, SetUp};
use super::recipe::{Edit, Item, Recipe, Wanted};
use super::standard;
use crate::decide::{Context, Judged};
use crate::store::recent::Terms;
use crate::system;

const BEFORE: &str = "pre_tool";
const AFTER: &str = "post_tool";
/// Older releases give the short name.
const SHELLS: [&str; 3] = ["file_system.bash", "bash", "process.start"];
/// A longer result goes to a file, and the model gets an excerpt with instructions.
const LONGEST_RESULT: usize = 16_000;
const EXCERPT: u64 = 9_000;

pub static HOST: Host = Host {
    aliases: &["mistral-vibe"],
    replaces_results: true,
    terms: Terms::within(LONGEST_RESULT),
    past_the_limit: PastTheLimit::Preview(EXCERPT),
    warning_key: Some("system_message"),
    ..Host::new("vibe", &Vibe)
};

struct Vibe;

fn folder(home: &Path) -> PathBuf {
    system::folder_in("VIBE_HOME").unwrap_or_else(|| home.join(".vibe"))
}

fn outcome(payload: &Payload) -> Outcome {
    let result = payload.at("tool_output");
    let Some(status) = payload.status("tool_output.returncode") else {
        let output = payload.first(&["tool_output_text"]).unwrap_or_default();
        return Outcome { output, failed: payload.is("tool_status", "failure"), ..Outcome::default() };
    };
    let [stdout, stderr] = ["stdout", "stderr"].map(|stream| result[stream].as_str().unwrap_or_default());
    let gap = if stdout.is_empty() || stderr.is_empty() || stdout.ends_with('\n') { "" } else { "\n" };
    let flags = ["timed_out", "was_truncated"].into_iter().filter(|flag| result[flag] == true);
    let heading = format!("returncode: {status}\n") + &flags.map(|flag| format!("{flag}: true\n")).collect::<String>();
    // Another hook has masked or added something, which only the text shows.
    let edited = payload.text("tool_output_text").is_some_and(|text| !is_listing(text, result));
    Outcome {
        output: format!("{stdout}{gap}{stderr}"),
        status: Some(status),
        frame: (!edited).then(|| (heading, String::new())),
        ..Outcome::default()
    }
}

/// Whether the text is only the result's fields as `key: value` lines.
fn is_listing(text: &str, result: &Value) -> bool {
    let fields = result.as_object().into_iter().flatten().map(|(key, value)| match value {
        Value::String(text) => format!("{key}: {text}"),
        other => format!("{key}: {other}"),
    });
    // Python spells `True` with a capital.
    fields.collect::<Vec<_>>().join("\n").eq_ignore_ascii_case(text)
}

impl Protocol for Vibe {
    fn claims(&self, payload: &Payload) -> bool {
        matches!(standard::event_name(payload), Some(BEFORE | AFTER | "post_agent"))
    }

    fn event(&self, payload: &Payload) -> Result<Event> {
        let name = match standard::event_name(payload).unwrap_or_default() {
            BEFORE => "PreToolUse",
            AFTER => "PostToolUse",
            other => other,
        };
        let event = standard::event(payload, name, &SHELLS, |_| outcome(payload))?;
        Ok(standard::moved_to(payload.text("tool_input.cwd"), event))
    }

    fn reader(&self, payload: &Payload, _context: &Context, _judged: &Judged) -> Option<Reader> {
        payload.text("tool_call_id").is_some_and(|id| id.starts_with("typescript:")).then_some(Reader::Script)
    }

    fn reply(&self, _payload: &Payload, answer: &Answer) -> Reply {
        Reply::from(match answer {
            Answer::Ask(text) | Answer::Block(text) | Answer::Replace(text) => {
                json!({ "decision": "deny", "reason": text })
            }
            _ => return Reply::default(),
        })
    }
}

impl SetUp for Vibe {
    fn is_present(&self, home: &Path) -> bool {
        folder(home).is_dir()
    }

    fn recipe(&self, wanted: &Wanted) -> Result<Recipe> {
        let hook = |event: &str, tools: &str| {
            // A project's hook takes the place of the user's with the same name.
            let name = format!("{}-{}", system::NAME, event.replace('_', "-"));
            let tools = wanted.matcher(tools).unwrap_or("*");
            let hook = json!({ "name": name, "type": event, "match": tools, "command": wanted.command("vibe") });
            Item::append(&["hooks"], hook)
        };
        let path = wanted.folder(folder(&wanted.home), ".vibe").join("hooks.toml");
        let advice = wanted.project.as_ref().map(|_| "Vibe runs a project's hooks only in a folder that you trust.");
        Ok(Recipe {
            advice,
            ..Edit::toml(path, vec![hook(BEFORE, "re:bash|process_start"), hook(AFTER, "bash")]).into()
        })
    }

    fn sample(&self, line: &str) -> Value {
        json!({ "hook_event_name": BEFORE, "tool_name": SHELLS[0], "tool_input": { "command": line } })
    }
}
