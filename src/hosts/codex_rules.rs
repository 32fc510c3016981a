//! Whether one of Codex's own rules is about a line. A prefix would take away such a rule's effect.

use std::path::Path;

use serde_json::Value;

use crate::decide::Judged;
use crate::table::program_name;

/// Codex prompts for these by itself, whatever its rules say.
const DANGEROUS: [&str; 2] = ["rm", "sudo"];

pub fn any_applies(user_folder: &Path, cwd: &Path, judged: &Judged) -> bool {
    let projects = cwd.ancestors().map(|folder| folder.join(".codex"));
    let folders = [user_folder.to_owned(), "/etc/codex".into()].into_iter().chain(projects);
    let files = folders.filter_map(|folder| std::fs::read_dir(folder.join("rules")).ok()).flatten().flatten();
    let mut texts = files.map(|file| std::fs::read_to_string(file.path()));
    judged.commands().any(|words| DANGEROUS.contains(&program_name(&words[0])))
        || texts.any(|text| text.map_or(true, |text| judged.commands().any(|words| mentions(&text, words))))
}

/// Rules are Starlark. Patterns written as plain lists are read; with anything cleverer the program's name is enough.
fn mentions(rules: &str, words: &[String]) -> bool {
    let program = program_name(&words[0]);
    rules.contains(program)
        && rules.split("prefix_rule").skip(1).any(|call| pattern_in(call).is_none_or(|pattern| fits(&pattern, words)))
}

fn pattern_in(call: &str) -> Option<Vec<Value>> {
    let list = call.split_once("pattern")?.1.trim_start().strip_prefix('=')?.trim_start();
    let mut depth = 0;
    let end = list.strip_prefix('[').and(list.find(|c| {
        depth += i32::from(c == '[') - i32::from(c == ']');
        depth == 0
    }))?;
    let whole = list[end + 1..].trim_start().starts_with([',', ')']);
    jsonc_parser::parse_to_serde_value(&list[..=end], &Default::default()).ok().filter(|_| whole)
}

fn fits(pattern: &[Value], words: &[String]) -> bool {
    pattern.len() <= words.len()
        && pattern.iter().zip(words).all(|(wanted, word)| {
            let is = |wanted: &Value| wanted.as_str().is_some_and(|wanted| program_name(wanted) == program_name(word));
            wanted.as_array().map_or_else(|| is(wanted), |choices| choices.iter().any(is))
        })
}
