//! `rules import`: another tool's rules as a file of our table.

mod claude;
mod codex;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context as _, Result, ensure};

use crate::cli::compat::{self, Imported};
use crate::cli::terminal::{self, safe};
use crate::decide::{self, Context};
use crate::system::counted;
use crate::table::{Action, Table, read, why_never};

/// A host's rule that denies or asks, in the terms of ours.
struct Carried {
    /// As the host's file has it.
    source: String,
    action: Action,
    patterns: Vec<String>,
    /// Further keys of the rule, as TOML.
    conditions: toml::Table,
    reason: Option<String>,
    /// A line that the host's rule stops. If ours does not, it is left out.
    example: String,
}

#[derive(Default)]
struct Found {
    carried: Vec<Carried>,
    left_out: Vec<String>,
    allow_rules: usize,
}

pub fn import(context: &Context, file: &Path, folder: &Path, dry_run: bool) -> Result<ExitCode> {
    let text = read::text(file)?.with_context(|| format!("{} does not exist", file.display()))?;
    let (tool, imported) = match file.extension().map(|it| it.to_string_lossy().to_lowercase()).as_deref() {
        Some("json") => ("claude", claude::rules(&text).and_then(|found| found.into_table("claude", "Claude Code"))),
        Some("rules") => ("codex", codex::rules(&text).into_table("codex", "Codex")),
        _ => ("rtk", compat::import(&text)),
    };
    let Imported { table, left_out } = imported.with_context(|| format!("cannot import {}", file.display()))?;
    for note in &left_out {
        terminal::complain(format_args!("not carried over: {}", safe(note)));
    }
    let path = folder.join(format!("{tool}-{}.toml", file.file_stem().unwrap_or_default().to_string_lossy()));
    read::parse(&path, &table)?;
    if dry_run {
        write!(terminal::stdout(), "{table}")?;
    } else {
        super::create(&path, &table)?;
        if !path.starts_with(&context.folders.config) && context.table.projects().iter().any(|project| project.trusted)
        {
            terminal::complain("the project's table has changed, so it needs `rules trust` again");
        }
    }
    Ok(ExitCode::SUCCESS)
}

impl Found {
    fn into_table(mut self, prefix: &str, host: &str) -> Result<Imported> {
        let (builtin, mut entries, mut ids) = (Table::builtin(), Vec::new(), Vec::new());
        for carried in std::mem::take(&mut self.carried) {
            let id = carried.id(prefix, &ids);
            match carried.entry(&id, host).and_then(|entry| sound(&builtin, entry)) {
                Ok(entry) => {
                    entries.push(entry);
                    ids.push(id);
                }
                Err(why) => self.left_out.push(format!("{}: {why}", carried.source)),
            }
        }
        if self.allow_rules > 0 {
            self.left_out.push(format!(
                "{}, since a rule of ours never grants a permission",
                counted(self.allow_rules, "allow rule")
            ));
        }
        let why =
            if self.left_out.is_empty() { String::new() } else { format!("; left out: {}", self.left_out.join("; ")) };
        ensure!(!entries.is_empty(), "it has no rule that denies or asks about a command and can be carried over{why}");
        Ok(Imported {
            table: format!("# Imported from {host}.\nversion = 1\n\n{}", entries.join("\n")),
            left_out: self.left_out,
        })
    }
}

/// The entry, if it loads and does what its source did.
fn sound(builtin: &Table, entry: String) -> Result<String, String> {
    let file = read::parse(Path::new(""), &entry).map_err(|problem| problem.message)?;
    let faults = file
        .rule
        .iter()
        .filter_map(|rule| why_never(builtin, rule).or_else(|| decide::check_examples(builtin, rule).pop()));
    faults.last().map_or(Ok(entry), Err)
}

impl Carried {
    /// One that says what the rule is about, so that the rules of two imports replace each other only if they are alike.
    fn id(&self, prefix: &str, taken: &[String]) -> String {
        let first = self.patterns.first().map_or("", String::as_str).to_lowercase();
        let words: Vec<_> =
            first.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).take(6).collect();
        let verb = if self.action == Action::Ask { "ask" } else { "deny" };
        let name = [&[prefix, verb], words.as_slice()].concat().join("-");
        let numbered = (2..).map(|number| format!("{name}-{number}"));
        std::iter::once(name.clone()).chain(numbered).find(|id| !taken.contains(id)).unwrap_or(name)
    }

    fn entry(&self, id: &str, host: &str) -> Result<String, String> {
        let mut rule = toml::Table::new();
        let patterns = match self.patterns.as_slice() {
            [only] => toml::Value::from(only.as_str()),
            several => several.to_vec().into(),
        };
        let reason = self.reason.clone().unwrap_or_else(|| format!("{host} has the rule {}.", self.source));
        rule.extend([("match".to_owned(), patterns), ("action".to_owned(), self.action.to_string().into())]);
        rule.extend(self.conditions.clone());
        // The host's rule holds for `--help` and dry runs too.
        rule.extend([("always".to_owned(), true.into()), ("reason".to_owned(), reason.into())]);
        // It does not hold inside a script, where a rule against `rm -rf` would stop most builds.
        rule.insert("spare_scripts".to_owned(), true.into());
        let keys = ["match", "with", "unless", "max_operands", "spare_scripts", "action", "always", "reason"];
        let lines = keys.into_iter().filter_map(|key| Some(format!("{key} = {}\n", rule.get(key)?)));
        let example = format!("examples.match = [{}]\n", toml::Value::from(self.example.as_str()));
        if self.patterns.is_empty() {
            return Err("it names no command".to_owned());
        }
        Ok(format!("[[rule]]\nid = \"{id}\"\n{}{}", lines.collect::<String>(), example))
    }
}

/// A word of a pattern that fits this text. With `has_stars` a star in it stays one.
fn glob_for(word: &str, has_stars: bool) -> Result<String, String> {
    if word.contains('{') && word.contains(',') {
        return Err(format!("`{word}` would be read as a list of choices"));
    }
    let is_special = |c: char| matches!(c, '?' | '[') || (c == '*' && !has_stars);
    Ok(word.chars().map(|c| if is_special(c) { format!("[{c}]") } else { c.to_string() }).collect())
}

/// Globs as the words of a pattern, which needs quotes only for a blank, a quote or a backslash.
fn pattern_of(globs: &[String]) -> String {
    let needs_quotes =
        |glob: &str| glob.is_empty() || glob.starts_with('#') || glob.contains([' ', '\t', '\'', '"', '\\']);
    let words =
        globs.iter().map(|glob| if needs_quotes(glob) { shell_words::quote(glob).into_owned() } else { glob.clone() });
    words.collect::<Vec<_>>().join(" ")
}
