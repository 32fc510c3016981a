//! Codex. It cannot replace a result, and judges the rewritten line, so only lines that its rules ignore are proxied.

mod reader;
mod rules;
mod shell;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::event::{Answer, Event, Payload, Reply};
use super::host::{Host, Protocol, Reader, SetUp, Way, is_on_path};
use super::recipe::{Edit, Recipe, Switch, Wanted, hook_groups};
use super::route::{Allowed, Route, fits, unshadowed};
use super::shell_route::ShellRoute;
use super::standard;
use crate::decide::{Context, Judged, Reach, Rewrite, Telling};
use crate::system;
use crate::table::Routing;
use rules::Rules;

const EVENTS: [&str; 6] = ["PreToolUse", "PostToolUse", "SessionStart", "UserPromptSubmit", "PreCompact", "Stop"];
const TRACED: [&str; 2] = ["PermissionRequest", "PostCompact"];

const GUARD: &str = "test ! -t 1 -a -x ";

pub static HOST: Host = Host {
    shell_route: Some(&Codex),
    replaces_lines: true,
    way_with_rewrites: Some(way),
    terms: reader::USUAL,
    warning_key: Some(standard::WARNING_KEY),
    session_variable: Some("CODEX_SESSION_ID"),
    call_variable: Some("CODEX_TOOL_CALL_ID"),
    ..Host::new("codex", &Codex)
};

struct Codex;

pub fn folder(home: &Path) -> PathBuf {
    system::folder_in("CODEX_HOME").unwrap_or_else(|| home.join(".codex"))
}

fn way(context: &Context) -> Way {
    let is_chosen = HOST.routing(context) == Routing::Shell;
    if is_chosen && shell::is_live(&folder(&context.folders.home)) { Way::Shell } else { Way::Before }
}

/// The new line in front of the original, which stays as it was for Codex's rules and its own checks to see. The
/// original runs where the sandbox hides our binary, on a terminal, and where a program's name is an alias or function.
fn guarded(line: &str, proxy: &str, rewrite: &Rewrite) -> String {
    let code = format!("if :{}\nthen\n{}\nexit\nfi", unshadowed(rewrite), rewrite.line);
    // Codex gives up on a line with a backslash outside quotes, and then applies no rule to it.
    format!("{GUARD}{proxy} && eval '{}'; {line}", code.replace('\'', r#"'"'"'"#))
}

impl Protocol for Codex {
    fn claims(&self, payload: &Payload) -> bool {
        let in_rollout = payload.transcript_has("/rollout-");
        // Claude Code has turn ids only in events of streamed text, which Codex does not send.
        in_rollout || (payload.has("turn_id") && payload.has("model") && !payload.has("message_id"))
    }

    fn event(&self, payload: &Payload) -> Result<Event> {
        standard::observed_event(payload, &["Bash"], "tool_response")
    }

    fn reader(&self, payload: &Payload, _context: &Context, _judged: &Judged) -> Option<Reader> {
        Some(reader::of_call(payload))
    }

    fn route(&self, allowed: &Allowed) -> Route {
        let Allowed { judged, context, line, .. } = allowed;
        let rules = || Rules::read(&folder(&context.folders.home), Path::new(&context.place.cwd));
        if line.starts_with(GUARD) {
            return Route::default();
        } else if let Some(original) = judged.without_proxy() {
            // The prefix must not be a way around Codex's own rules.
            return if rules().are_about(&context.judge(&original)) {
                Answer::Rewrite { line: original, approved: false }.into()
            } else {
                Route::default()
            };
        } else if allowed.reader == Reader::Script {
            return Route::default();
        }
        // Commands get a login shell, whose profile may reset PATH.
        let proxy = shell_words::quote(&system::own_path().to_string_lossy()).into_owned();
        let rewrite = if way(context) == Way::Shell {
            judged.rewrite_with(&proxy, Reach::Compact)
        } else {
            judged.rewrite_with_taps(&proxy, Reach::Unknown, Telling::AfterTheFilter)
        };
        let Some(rewrite) = rewrite else { return Route::default() };
        let (rules, whole) = (rules(), guarded(line, &proxy, &rewrite));
        let is_free = !rules.are_about(judged) && !rules.restrict(&["test", "eval"]);
        if is_free && fits(&whole) { Route::rewritten(whole, true, rewrite) } else { Route::default() }
    }

    fn reply(&self, payload: &Payload, answer: &Answer) -> Reply {
        match answer {
            // Codex takes a new line only with "allow", which there approves nothing.
            Answer::Rewrite { line, .. } => {
                standard::reply(payload, &Answer::Rewrite { line: line.clone(), approved: true })
            }
            answer => standard::reply(payload, answer),
        }
    }
}

impl SetUp for Codex {
    fn is_present(&self, home: &Path) -> bool {
        folder(home).is_dir() || is_on_path("codex")
    }

    fn recipe(&self, wanted: &Wanted) -> Result<Recipe> {
        let events = EVENTS.iter().chain(TRACED.iter().filter(|_| wanted.trace)).copied();
        let hook = json!({ "type": "command", "command": wanted.command("codex") });
        let path = wanted.folder(folder(&wanted.home), ".codex").join("hooks.json");
        let advice = Some("Codex skips a hook until you have reviewed it: open /hooks in Codex and trust it.");
        let (own, edits) =
            (folder(&wanted.home), vec![Edit::json(path, hook_groups(events, wanted.matcher("Bash"), &hook))]);
        let configs = [own.clone(), wanted.folder(own.clone(), ".codex")].map(|folder| folder.join("config.toml"));
        let switches = configs.map(|path| Switch { path, keys: &["features", "hooks"], off: false.into() }).into();
        let mut recipe = Recipe { edits, advice, switches, ..Recipe::default() };
        let is_there = shell::file(&own).exists();
        match wanted.route {
            _ if wanted.project.is_some() => {}
            Routing::Shell if self.check().is_ok() => {
                if !is_there {
                    shell::check_is_free(&own)?;
                }
                recipe.edits.extend(shell::edits(&own));
            }
            _ if is_there => recipe.retired = shell::edits(&own),
            _ => {}
        }
        Ok(recipe)
    }

    fn sample(&self, line: &str) -> Value {
        json!({ "hook_event_name": "PreToolUse", "turn_id": "doctor", "model": "", "tool_name": "Bash", "tool_input": { "command": line } })
    }
}
