//! Factory Droid. It cannot replace a result, and its "allow" skips the permission system, so a line is rewritten only
//! in the mode that runs everything but its deny list.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::event::{Answer, Event, Payload, Reply};
use super::host::{Host, PastTheLimit, Protocol, SetUp, Way, is_on_path};
use super::recipe::{Edit, Recipe, Wanted, hook_groups, settings_in, switches};
use super::route::{Allowed, Route, terminal_is_posix};
use super::standard;
use crate::decide::Reach;
use crate::store::recent::Terms;
use crate::system;

const SHELL: &str = "Execute";
const EVENTS: [&str; 6] = ["PreToolUse", "PostToolUse", "SessionStart", "SessionEnd", "UserPromptSubmit", "Stop"];
/// What only our own hook commands say.
const OURS: &str = "hook --host droid";
/// Droid passes this much whole. Of more it keeps 60 lines and those around certain words.
const LONGEST_WHOLE: usize = 12_000;
/// About what those 60 lines come to. Counting more would overstate savings.
const SUMMARY: u64 = 1_500;

pub static HOST: Host = Host {
    aliases: &["factory", "factory-droid"],
    way_with_rewrites: Some(|_| Way::Before),
    terms: Terms::within(LONGEST_WHOLE),
    own_files: Some("*/droid-terminal-*/*.log"),
    past_the_limit: PastTheLimit::Preview(SUMMARY),
    warning_key: Some(standard::WARNING_KEY),
    ..Host::new("droid", &Droid)
};

struct Droid;

fn folder(home: &Path) -> PathBuf {
    system::folder_in("FACTORY_HOME_OVERRIDE").unwrap_or_else(|| home.to_owned()).join(".factory")
}

/// Whether the file has our hooks under a `hooks` key, where Droid does not look, and nothing else.
fn holds_only_our_dead_hooks(path: &Path) -> bool {
    let settings = settings_in(path);
    let text = settings["hooks"].to_string();
    let ours = text.matches(OURS).count();
    settings.as_object().is_some_and(|keys| keys.len() == 1) && ours > 0 && ours == text.matches("\"command\":").count()
}

/// Puts each hook where it hides none of the user's. `hooks.json` hides all of the older `hooks/hooks.json`, and an
/// event in either hides that event in `settings.json`.
fn placed(folder: &Path, wanted: &Wanted) -> Recipe {
    let [newer, older, settings] = ["hooks.json", "hooks/hooks.json", "settings.json"].map(|name| folder.join(name));
    let uses_older = older.exists() && (!newer.exists() || holds_only_our_dead_hooks(&newer));
    let (file, unused) = if uses_older { (older, newer) } else { (newer, older) };
    let (in_file, in_settings) = (settings_in(&file), settings_in(&settings)["hooks"].take());
    let only_settings = !file.exists() && in_settings.is_object();
    let (for_settings, for_file): (Vec<_>, Vec<_>) = EVENTS
        .into_iter()
        .partition(|event| only_settings || (in_file[event].is_null() && !in_settings[event].is_null()));

    let hook = json!({ "type": "command", "command": wanted.command("droid") });
    let groups = |events| hook_groups(events, wanted.matcher(SHELL), &hook);
    let mut unwrapped = groups(for_file);
    for item in &mut unwrapped {
        item.keys.remove(0);
    }
    let mut recipe = Recipe::default();
    for (path, items) in [(file, unwrapped), (settings, groups(for_settings)), (unused, Vec::new())] {
        if !items.is_empty() {
            recipe.edits.push(Edit::json(path, items));
        } else if settings_in(&path).to_string().contains(OURS) {
            recipe.retired.push(Edit::json(path, items));
        }
    }
    recipe
}

impl Protocol for Droid {
    fn claims(&self, payload: &Payload) -> bool {
        payload.is("tool_name", SHELL) || payload.transcript_has("/.factory/")
    }

    fn event(&self, payload: &Payload) -> Result<Event> {
        standard::observed_event(payload, &[SHELL], "tool_response")
    }

    fn route(&self, allowed: &Allowed) -> Route {
        let Allowed { payload, .. } = allowed;
        // Droid drops the model's rating of the risk from a changed line, so any other mode would stop to ask.
        let runs_unasked = payload.is("permission_mode", "auto-high");
        let in_background = payload.at("tool_input.fireAndForget") == true;
        if !runs_unasked || in_background || !terminal_is_posix() {
            return Route::default();
        }
        let rewrite = match system::name_on_path() {
            Some(proxy) => allowed.judged.rewrite_with(proxy, Reach::Unknown),
            None => allowed.rewrite(None),
        };
        let Some(rewrite) = rewrite else { return Route::default() };
        allowed.behind_originals(&rewrite).map_or_else(Route::default, |line| Route::rewritten(line, false, rewrite))
    }

    fn reply(&self, payload: &Payload, answer: &Answer) -> Reply {
        standard::reply(payload, answer)
    }
}

impl SetUp for Droid {
    fn is_present(&self, home: &Path) -> bool {
        folder(home).is_dir() || is_on_path("droid")
    }

    fn recipe(&self, wanted: &Wanted) -> Result<Recipe> {
        let of_user = folder(&wanted.home);
        let files = |name| wanted.files_in_force(&of_user, ".factory", name);
        let mut off = switches(&files("hooks.json"), &["hooksDisabled"], true);
        off.extend(switches(&files("hooks/hooks.json"), &["hooksDisabled"], true));
        off.extend(switches(&files("settings.json"), &["hooks", "hooksDisabled"], true));
        Ok(Recipe {
            advice: Some("Output is condensed only at Droid's autonomy level High; policy applies at every level."),
            switches: off,
            ..placed(&wanted.folder(of_user, ".factory"), wanted)
        })
    }

    fn sample(&self, line: &str) -> Value {
        json!({ "hook_event_name": "PreToolUse", "tool_name": SHELL, "tool_input": { "command": line } })
    }
}
