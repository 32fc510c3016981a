//! Cursor, by its documentation. It cannot replace a result, and its allow and deny lists would judge a rewritten line
//! in place of the original. So it gets policy only, unless the user asks for the rewrite.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::event::{Answer, Event, Kind, Outcome, Payload, Reply};
use super::host::{Host, Protocol, SetUp, Way, is_on_path};
use super::recipe::{Edit, Item, Recipe, Wanted, settings_in};
use super::route::{Allowed, Route, terminal_is_posix};
use super::standard;
use crate::decide::Context;
use crate::system::{self, Folders};
use crate::table::{Routing, program_name};

const SHELL: &str = "Shell";
const HOOKS: &str = ".cursor/hooks.json";
const BEFORE_TOOL: &str = "preToolUse";
/// The only event whose reply can ask. It cannot rewrite, and comes after `preToolUse` for the same call.
const BEFORE_SHELL: &str = "beforeShellExecution";
/// Cursor's events, each with its name elsewhere.
const EVENTS: [(&str, &str); 8] = [
    (BEFORE_TOOL, "PreToolUse"),
    ("postToolUse", "PostToolUse"),
    ("postToolUseFailure", "PostToolUseFailure"),
    ("sessionStart", "SessionStart"),
    ("sessionEnd", "SessionEnd"),
    ("beforeSubmitPrompt", "UserPromptSubmit"),
    ("preCompact", "PreCompact"),
    ("stop", "Stop"),
];

pub static HOST: Host = Host { way_with_rewrites: Some(way), ..Host::new("cursor", &Cursor) };

struct Cursor;

fn way(context: &Context) -> Way {
    if HOST.routing(context) == Routing::Rewrite { Way::Before } else { Way::PolicyOnly }
}

fn cwd(payload: &Payload) -> Option<String> {
    let stated = payload.first(&["tool_input.cwd", "tool_input.working_directory", "cwd"]);
    stated.or_else(|| payload.at("workspace_roots")[0].as_str().map(Into::into))
}

/// Whether the event that can ask will reach us for this call too.
fn asks_later(payload: &Payload) -> bool {
    let roots = payload.at("workspace_roots")[0].as_str().map(PathBuf::from).into_iter().chain([Folders::find().home]);
    let is_ours = |hook: &Value| {
        hook["command"].as_str().is_some_and(|command| {
            let start = command.trim_end_matches(" || true").strip_suffix(" hook");
            start.is_some_and(|program| system::is_own_name(program_name(program.trim_matches(['\'', '"']))))
        })
    };
    let mut lists = roots.map(|root| settings_in(&root.join(HOOKS))["hooks"][BEFORE_SHELL].take());
    lists.any(|hooks| hooks.as_array().is_some_and(|hooks| hooks.iter().any(is_ours)))
}

impl Protocol for Cursor {
    fn claims(&self, payload: &Payload) -> bool {
        payload.has("cursor_version") || (payload.has("conversation_id") && payload.has("workspace_roots"))
    }

    fn event(&self, payload: &Payload) -> Result<Event> {
        let own = standard::event_name(payload).unwrap_or_default();
        let name = EVENTS.iter().find(|(name, _)| *name == own).map_or(own, |(_, elsewhere)| elsewhere);
        let mut event = standard::event(payload, name, &[SHELL], |_| {
            let result = Payload(
                payload.text("tool_output").and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default(),
            );
            Outcome {
                output: result.first(&["output"]).unwrap_or_default(),
                status: result.status("exitCode"),
                ..Outcome::default()
            }
        })?;
        if own == BEFORE_SHELL {
            event.kind = Kind::Before(standard::call(SHELL, &payload.0, true)?);
        }
        Ok(Event { cwd: cwd(payload).map(Into::into), ..event })
    }

    fn can_ask(&self, payload: &Payload) -> bool {
        payload.is("hook_event_name", BEFORE_SHELL) || asks_later(payload)
    }

    fn judges_again(&self, payload: &Payload) -> bool {
        !payload.is("hook_event_name", BEFORE_SHELL) && asks_later(payload)
    }

    fn route(&self, allowed: &Allowed) -> Route {
        let payload = allowed.payload;
        let rewrites = way(allowed.context) == Way::Before
            && !payload.is("hook_event_name", BEFORE_SHELL)
            && payload.at("tool_input.is_background") != true;
        if rewrites && terminal_is_posix() { allowed.prefixed() } else { Route::default() }
    }

    fn reply(&self, payload: &Payload, answer: &Answer) -> Reply {
        // The model is given `user_message` as the reason.
        let stop = |permission: &str, reason: &str| json!({ "permission": permission, "user_message": reason, "agent_message": reason });
        Reply::from(match answer {
            Answer::Rewrite { line, .. } => json!({ "updated_input": payload.with_command("tool_input", line) }),
            Answer::Ask(reason) if payload.is("hook_event_name", BEFORE_SHELL) => stop("ask", reason),
            Answer::Block(reason) => stop("deny", reason),
            Answer::Inject { .. } => json!({ "additional_context": answer.injected() }),
            // Empty output would count as a failed hook.
            Answer::Pass | Answer::Ask(_) | Answer::Approve | Answer::Replace(_) => json!({}),
        })
    }
}

impl SetUp for Cursor {
    fn is_present(&self, home: &Path) -> bool {
        home.join(".cursor").is_dir() || is_on_path("cursor") || is_on_path("cursor-agent")
    }

    fn recipe(&self, wanted: &Wanted) -> Result<Recipe> {
        let item = |event: &str| {
            // The same command as for Claude Code: Cursor runs those hooks too, and drops the ones that repeat its own.
            let mut hook = json!({ "command": wanted.command("") });
            if let Some(matcher) = wanted.matcher(SHELL).filter(|_| event.contains("Tool")) {
                hook["matcher"] = matcher.into();
            }
            Item::append(&["hooks", event], hook)
        };
        // Only a rewrite or a trace needs the event before any tool.
        let is_wanted = |event: &&str| *event != BEFORE_TOOL || wanted.trace || wanted.route == Routing::Rewrite;
        let events = [BEFORE_SHELL].into_iter().chain(EVENTS.map(|(event, _)| event)).filter(is_wanted);
        let items = [Item::default_to(&["version"], json!(1))].into_iter().chain(events.map(item)).collect();
        let advice = Some(match wanted.route {
            Routing::Rewrite => "Cursor's allow and deny lists see the rewritten line, not the one that was typed.",
            _ => "Cursor gets policy only. `--route rewrite` condenses too, but changes what its lists see.",
        });
        let root = wanted.project.as_ref().unwrap_or(&wanted.home);
        Ok(Recipe { advice, ..Edit::json(root.join(HOOKS), items).into() })
    }

    fn sample(&self, line: &str) -> Value {
        json!({ "hook_event_name": "preToolUse", "cursor_version": "", "tool_name": SHELL, "tool_input": { "command": line } })
    }
}
