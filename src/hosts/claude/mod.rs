//! Claude Code. It lets a hook replace only a success, so its lines take the shell route, or else the proxy where they can.

mod permissions;
mod results;
mod script;
mod terms;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::event::{Answer, Event, Payload, Reply};
use super::host::{Host, PastTheLimit, Protocol, Reader, SetUp, Way, is_on_path, named_by};
use super::recipe::{Edit, Recipe, Switch, Wanted, hook_groups};
use super::route::{Allowed, Route};
use super::standard;
use crate::decide::{Context, Judged, Reach};
use crate::shell::Dialect;
use crate::store::sessions::ROUTED;
use crate::system;
use crate::table::Routing;
use permissions::Permissions;

/// What the model gets of a success that has gone to a file.
const PREVIEW: u64 = 2_200;
const EVENTS: [&str; 8] = [
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "SessionStart",
    "SessionEnd",
    "UserPromptSubmit",
    "MessageDisplay",
    "Stop",
];
const TRACED: [&str; 6] =
    ["PermissionRequest", "Notification", "SubagentStart", "SubagentStop", "PreCompact", "PostCompact"];

const SHELLS: [&str; 2] = ["Bash", "PowerShell"];

pub static HOST: Host = Host {
    aliases: &["claude-code"],
    shell_route: Some(&Claude),
    replaces_results: true,
    replaces_lines: true,
    way_with_rewrites: Some(way),
    terms: terms::USUAL,
    past_the_limit: PastTheLimit::PreviewOfASuccess(PREVIEW),
    warning_key: Some(standard::WARNING_KEY),
    session_variable: Some("CLAUDE_CODE_SESSION_ID"),
    own_files: Some("*/tasks/*.output"),
    sandbox_temp: Some(sandbox_temp),
    ..Host::new("claude", &Claude)
};

struct Claude;

pub fn folder(home: &Path) -> PathBuf {
    system::folder_in("CLAUDE_CONFIG_DIR").unwrap_or_else(|| home.join(".claude"))
}

fn way(context: &Context) -> Way {
    if HOST.routing(context) == Routing::Rewrite { Way::Before } else { Way::Shell }
}

fn sandbox_temp() -> PathBuf {
    let base = system::folder_in("CLAUDE_CODE_TMPDIR").unwrap_or_else(|| "/tmp".into());
    base.join(format!("claude-{}", system::user_id()))
}

fn switches(wanted: &Wanted) -> Vec<Switch> {
    let project = wanted.project.clone().unwrap_or_else(system::working_directory);
    let switch = |path, keys| Switch { path, keys, off: true.into() };
    let all = permissions::settings_files(&folder(&wanted.home), &project).into_iter();
    let only_managed = permissions::managed_files().map(|path| switch(path, &["allowManagedHooksOnly"]));
    all.map(|path| switch(path, &["disableAllHooks"])).chain(only_managed).collect()
}

impl Protocol for Claude {
    fn claims(&self, payload: &Payload) -> bool {
        payload.has("hook_event_name")
            && payload.has("session_id")
            && (payload.has("transcript_path") || payload.has("permission_mode"))
    }

    fn event(&self, payload: &Payload) -> Result<Event> {
        let name = standard::event_name(payload).unwrap_or("PreToolUse");
        let event = standard::event(payload, name, &SHELLS, |call| results::outcome(payload, call))?;
        Ok(event.printing(|_| results::prints(payload)))
    }

    fn can_ask(&self, _payload: &Payload) -> bool {
        true
    }

    fn reader(&self, payload: &Payload, context: &Context, judged: &Judged) -> Option<Reader> {
        Some(Reader::Model(terms::of_call(payload, context, judged)))
    }

    fn route(&self, allowed: &Allowed) -> Route {
        let Allowed { payload, judged, line, context, .. } = allowed;
        let flagged = |flag: &str| payload.at("tool_input")[flag] == true;
        if flagged("dangerouslyDisableSandbox") || line.starts_with("if command -v ") {
            return Route::default();
        } else if judged.only_recalls() {
            return Answer::Approve.into();
        }
        let permissions = || Permissions::read(payload, &context.place, &folder(&context.folders.home));
        if let Some(original) = judged.without_proxy() {
            // The prefix must not be a way around the user's own deny and ask rules.
            let restricted = !permissions().is_unrestricted(&original, context);
            return if restricted {
                Answer::Rewrite { line: original, approved: false }.into()
            } else {
                Route::default()
            };
        }
        let is_routed = way(context) == Way::Shell
            && ROUTED.is_set(&context.folders, payload.text("session_id").unwrap_or_default());
        let rewrite = match is_routed {
            _ if flagged("run_in_background") => None,
            true => judged.rewrite_with("", Reach::Compact),
            false => allowed.rewrite(system::name_on_path()),
        };
        let Some(rewrite) = rewrite else { return Route::default() };
        let permissions = permissions();
        if rewrite.proxied.is_empty() {
            // The host judges a compact form by itself, so no rule may be about the one and not the other.
            let is_free = !permissions.restrict(line, judged) && permissions.is_unrestricted(&rewrite.line, context);
            return if is_free { Route::rewritten(rewrite.line.clone(), false, rewrite) } else { Route::default() };
        }
        let guarded = allowed.guarded(&rewrite).filter(|_| permissions.let_through(line, judged));
        match guarded.filter(|guarded| permissions.is_unrestricted(guarded, context)) {
            Some(guarded) => Route::rewritten(guarded, true, rewrite),
            None => Route::default(),
        }
    }

    fn dialects(&self, tool: &str, _cwd: &str) -> &'static [Dialect] {
        named_by(tool).unwrap_or(&[Dialect::Bash])
    }

    fn reply(&self, payload: &Payload, answer: &Answer) -> Reply {
        let Answer::Replace(text) = answer else { return standard::reply(payload, answer) };
        standard::specific(payload, json!({ "updatedToolOutput": results::replaced(payload, text) }))
    }
}

impl SetUp for Claude {
    fn is_present(&self, home: &Path) -> bool {
        folder(home).is_dir() || is_on_path("claude")
    }

    fn recipe(&self, wanted: &Wanted) -> Result<Recipe> {
        let events = EVENTS.iter().chain(TRACED.iter().filter(|_| wanted.trace)).copied();
        let hook = json!({ "type": "command", "command": wanted.command(""), "timeout": 30 });
        let group = |event: &str| {
            let others = (event == "PostToolUse").then_some(results::OTHER_TOOLS);
            let tools: Vec<_> = SHELLS.into_iter().chain(others).chain(wanted.mcp.then_some("mcp__.*")).collect();
            hook_groups([event], wanted.matcher(&tools.join("|")), &hook)
        };
        let items = events.flat_map(group).collect();
        let edits = match &wanted.plugin {
            Some(plugin) => vec![
                Edit::file(
                    plugin.join(".claude-plugin/plugin.json"),
                    include_str!("../../../plugins/claude-code/.claude-plugin/plugin.json"),
                ),
                Edit::json(plugin.join("hooks/hooks.json"), items),
            ],
            None => vec![Edit::json(wanted.folder(folder(&wanted.home), ".claude").join("settings.json"), items)],
        };
        Ok(Recipe {
            edits,
            advice: Some("Restart Claude Code, or look at /hooks in a running session."),
            switches: switches(wanted),
            ..Recipe::default()
        })
    }

    fn sample(&self, line: &str) -> Value {
        json!({
            "hook_event_name": "PreToolUse", "session_id": "doctor", "transcript_path": "", "permission_mode": "default",
            "tool_name": "Bash", "tool_input": { "command": line },
        })
    }
}
