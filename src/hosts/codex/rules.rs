//! Whether one of Codex's own rules is about a line. A prefix would take away such a rule's effect.

use std::path::Path;

use serde_json::Value;

use crate::decide::Judged;
use crate::system;
use crate::table::program_name;

/// Whatever its rules say, Codex prompts for the first two, and takes the last for an edit of its own.
const ITS_OWN: [&str; 3] = ["rm", "sudo", "apply_patch"];

/// The text of each file; `None` for one that cannot be read.
pub struct Rules(Vec<Option<String>>);

impl Rules {
    pub fn read(user_folder: &Path, cwd: &Path) -> Self {
        let projects = cwd.ancestors().map(|folder| folder.join(".codex"));
        let folders = [user_folder.to_owned(), system::system_settings().join("codex")].into_iter().chain(projects);
        let files = folders.filter_map(|folder| std::fs::read_dir(folder.join("rules")).ok()).flatten().flatten();
        Self(files.map(|file| std::fs::read_to_string(file.path()).ok()).collect())
    }

    pub fn are_about(&self, judged: &Judged) -> bool {
        judged.commands().any(|words| {
            let program = program_name(&words[0]);
            let is_about = |call: &str| pattern_in(call).is_none_or(|pattern| fits(&pattern, words));
            ITS_OWN.contains(&program) || self.any(program, is_about)
        })
    }

    /// Whether a rule may prompt for one of these programs, or forbid it.
    pub fn restrict(&self, programs: &[&str]) -> bool {
        programs.iter().any(|&program| {
            let starts_with_it = |pattern: Vec<Value>| fits(&pattern[..pattern.len().min(1)], &[program.to_owned()]);
            let restricts = |call: &str| call.contains("prompt") || call.contains("forbidden");
            self.any(program, |call| restricts(call) && pattern_in(call).is_none_or(starts_with_it))
        })
    }

    /// Rules are Starlark. Patterns written as plain lists are read; with anything cleverer the program's name is enough.
    fn any(&self, program: &str, is_about: impl Fn(&str) -> bool) -> bool {
        let mentions = |text: &String| text.contains(program) && text.split("prefix_rule").skip(1).any(&is_about);
        self.0.iter().any(|text| text.as_ref().is_none_or(mentions))
    }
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
