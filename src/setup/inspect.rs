//! Reads back what is set up in a host's files.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Map, Value};

use super::change::{is_our_script, is_written_by_init, read};
use super::json;
use crate::hosts::Host;
use crate::hosts::recipe::{Content, How, Recipe, Switch};
use crate::system;
use crate::table::program_name;

#[derive(Debug, Default)]
pub struct Installed {
    /// The line that starts our hook before a call, and the file that it is in.
    pub hook: Option<(String, PathBuf)>,
    /// What the recipe wants and the files lack.
    pub missing: Vec<String>,
    /// What the user has yet to do.
    pub step: Option<&'static str>,
    /// The settings that switch the hook off, each with its file.
    pub switched_off: Vec<(String, PathBuf)>,
    /// Other condensing tools whose hooks are in the same file.
    pub rivals: Vec<&'static str>,
}

pub fn installed(host: &Host, recipe: &Recipe) -> Result<Installed> {
    let mut found = Installed::default();
    for edit in &recipe.edits {
        let Some(text) = read(&edit.path)? else {
            found.missing.push(edit.path.display().to_string());
            continue;
        };
        let line = match &edit.content {
            Content::Line(line) => {
                if !super::line::is_in(&text, line) {
                    found.missing.push(format!("its line in {}", edit.path.display()));
                }
                None
            }
            Content::Whole(_) if !is_written_by_init(&text) => None,
            Content::Whole(_) if is_our_script(&text) => Some(system::program_word(&edit.path)),
            Content::Whole(_) if text.starts_with('{') => {
                let file: Value = serde_json::from_str(&text).unwrap_or_default();
                file["hooks"][0]["action"]["command"].as_str().map(str::to_owned)
            }
            Content::Whole(_) => plugin_binary(&text)
                .map(|binary| format!("{} hook --host {}", system::program_word(binary.as_ref()), host.name)),
            Content::Json(items) | Content::Toml(items) => {
                let settings = match edit.content {
                    Content::Toml(_) => super::toml::settings(&edit.path, &text)?,
                    _ => json::parse(&edit.path, &text)?.to_serde_value().unwrap_or_default(),
                };
                if settings["disableAllHooks"] == true {
                    found.switched_off.push(("disableAllHooks".to_owned(), edit.path.clone()));
                }
                // The lists of hooks are under `hooks`, or at the top.
                let tables = [&settings, &settings["hooks"]].into_iter().filter_map(Value::as_object);
                let events = tables.flat_map(Map::values);
                found.rivals.extend(events.flat_map(commands_in).filter_map(rival));
                let mut first = None;
                for item in items.iter().filter(|item| matches!(item.how, How::Append | How::Set)) {
                    let value = item.keys.iter().fold(&settings, |value, key| &value[key]);
                    let ours = commands_in(value).find(|command| json::is_ours(command));
                    let listed = value.as_array().is_some_and(|list| list.contains(&item.value));
                    if ours.is_none() && !listed && *value != item.value {
                        found.missing.push(item.keys.join("."));
                    }
                    first = first.or(ours);
                }
                first.map(str::to_owned)
            }
        };
        found.hook = found.hook.or(line.map(|line| (line, edit.path.clone())));
    }
    // The hook of an earlier release still runs, and its user should hear what is missing.
    let scripts = recipe.retired.iter().filter(|edit| matches!(edit.content, Content::Whole(_)));
    for edit in scripts {
        if found.hook.is_none() && read(&edit.path)?.is_some_and(|text| is_our_script(&text)) {
            found.hook = Some((system::program_word(&edit.path), edit.path.clone()));
        }
    }
    found.step = recipe.lacks;
    let thrown = recipe.switches.iter().filter(|switch| is_thrown(switch));
    found.switched_off.extend(thrown.map(|switch| (switch.keys.join("."), switch.path.clone())));
    found.switched_off.sort_unstable();
    found.switched_off.dedup();
    found.rivals.sort_unstable();
    found.rivals.dedup();
    Ok(found)
}

fn is_thrown(Switch { path, keys, off }: &Switch) -> bool {
    let Ok(Some(text)) = read(path) else { return false };
    let settings: Option<Value> = if path.extension().is_some_and(|extension| extension == "toml") {
        toml::from_str(&text).ok()
    } else {
        json::parse(path, &text).ok().and_then(|root| root.to_serde_value())
    };
    let settings = settings.unwrap_or_default();
    let value = keys.iter().fold(&settings, |value, key| &value[key]);
    value == off || value.as_array().is_some_and(|list| list.contains(off))
}

fn commands_in(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().flat_map(json::commands)
}

fn plugin_binary(text: &str) -> Option<String> {
    let literal = text.lines().find_map(|line| line.trim_start_matches("const ").strip_prefix("BINARY = "))?;
    serde_json::from_str(literal.trim_end_matches(';')).ok()
}

fn rival(command: &str) -> Option<&'static str> {
    let names = || command.split([' ', '"', '\'']).map(program_name);
    let rtk_is_us = || {
        which::which_global("rtk").is_ok_and(|rtk| rtk.canonicalize().ok() == system::own_path().canonicalize().ok())
    };
    if json::is_ours(command) {
        None
    } else if names().any(|name| name == "tokf") || command.contains("/tokf/") {
        Some("tokf")
    } else {
        (names().any(|name| name == "rtk" || name.starts_with("rtk-rewrite")) && !rtk_is_us()).then_some("RTK")
    }
}
