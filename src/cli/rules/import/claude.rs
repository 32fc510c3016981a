//! The `deny` and `ask` rules of Claude Code's `settings.json`.

use anyhow::Result;
use serde_json::Value;

use super::{Carried, Found, glob_for, pattern_of};
use crate::shell::split_assignment;
use crate::table::Action;

pub fn rules(text: &str) -> Result<Found> {
    let settings: Value = jsonc_parser::parse_to_serde_value(text, &Default::default())?;
    let list = |key: &str| settings["permissions"][key].as_array().cloned().unwrap_or_default();
    let mut found = Found { allow_rules: list("allow").len(), ..Found::default() };
    for (key, action) in [("deny", Action::Block), ("ask", Action::Ask)] {
        for rule in list(key) {
            let source = rule.as_str().map_or_else(|| rule.to_string(), str::to_owned);
            match carried(&source, action) {
                Ok(carried) => found.carried.push(carried),
                Err(why) => found.left_out.push(format!("{source}: {why}")),
            }
        }
    }
    Ok(found)
}

fn carried(source: &str, action: Action) -> Result<Carried, String> {
    let (tool, inside) = source.trim().strip_suffix(')').and_then(|rest| rest.split_once('(')).unwrap_or((source, "*"));
    if !["Bash", "PowerShell"].contains(&tool) {
        return Err("it is about another tool than the shell".to_owned());
    } else if tool == "PowerShell" && inside == "*" {
        return Err("a rule of ours holds for every shell".to_owned());
    }
    let prefix = inside.strip_suffix(":*").or(inside.strip_suffix(" *"));
    let words = shell_words::split(prefix.unwrap_or(inside)).map_err(|error| error.to_string())?;
    let Some((program, arguments)) = words.split_first() else { return Err("it names no command".to_owned()) };
    if words.iter().any(|word| word.contains(['|', '&', ';', '<', '>', '`']) || word.contains("$(")) {
        return Err("it is about a pipe, a redirect or several commands, and a pattern is about one".to_owned());
    } else if program.trim_end_matches('*').contains('*') || split_assignment(program).is_some() {
        return Err("it does not start with a program".to_owned());
    }
    // A star by itself stands for any words, so the operands after it may be anywhere. Our options always may.
    let (mut in_order, mut anywhere, mut is_open) = (vec![glob_for(program, true)?], Vec::new(), false);
    for word in arguments {
        // A rule of ours meets the words that the shell has expanded.
        let glob = match word.strip_prefix("$HOME").or(word.strip_prefix('~')) {
            Some(_) => return Err("the shell expands a word of it; write a rule with `paths`".to_owned()),
            None if word.contains('$') => return Err("the shell expands a word of it".to_owned()),
            None => glob_for(word, true)?,
        };
        is_open |= word.starts_with('*');
        match word.as_str() {
            "*" => {}
            _ if (is_open || program == "*") && !word.starts_with('-') => {
                // It may also be the value of an option.
                anywhere.push(format!("{{{glob},-*={glob}}}"));
            }
            _ => in_order.push(glob),
        }
    }
    let mut conditions = toml::Table::new();
    if !anywhere.is_empty() {
        conditions.insert("with".to_owned(), anywhere.into());
    }
    if !inside.contains('*') {
        conditions.insert("max_operands".to_owned(), 0.into());
        if !arguments.iter().any(|word| word.starts_with('-')) {
            conditions.insert("unless".to_owned(), vec!["-*"].into());
        }
    }
    let example = shell_words::join(words.iter().map(|word| word.replace('*', "x")));
    Ok(Carried {
        source: source.to_owned(),
        action,
        patterns: vec![pattern_of(&in_order)],
        conditions,
        reason: None,
        example,
    })
}
