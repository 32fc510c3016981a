//! Reads one table file, and words what is wrong with it.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

use super::glob::compile;
use super::pattern::Glob;
use super::salvage;
use super::schema::{Action, File, Rule, VERSION};

/// The largest table file that is read, in bytes.
const MAX_FILE: u64 = 1 << 20;
const MOST_DAYS: u32 = 3650;
const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// Something wrong with a table file. The entry that has it is left out, or else the file; the rest still applies.
#[derive(Clone, Debug)]
pub struct Problem {
    pub path: PathBuf,
    pub line: Option<usize>,
    pub message: String,
    pub cost: Cost,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cost {
    File,
    Entry,
    Nothing,
}

impl Problem {
    /// The problem, and what follows from it.
    pub fn with_cost(&self) -> String {
        let cost = match self.cost {
            Cost::File => "this file is left out",
            Cost::Entry => "this entry is left out",
            Cost::Nothing => "what this release can read of it applies",
        };
        format!("{self} ({cost})")
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(f, "{}{line}: {}", self.path.display(), self.message)
    }
}

impl std::error::Error for Problem {}

/// The file's text, the same whether it was saved with CRLF, a byte-order mark or as UTF-16. `None` if it is absent.
pub fn text(path: &Path) -> Result<Option<String>, Problem> {
    let problem = |line, message| Problem { path: path.to_owned(), line, message, cost: Cost::File };
    let unreadable = |error: std::io::Error| problem(None, format!("cannot be read: {error}"));
    let metadata = match std::fs::metadata(path) {
        Err(error) if super::is_absent(&error) && !path.is_symlink() => return Ok(None),
        other => other.map_err(unreadable)?,
    };
    if !metadata.is_file() || metadata.len() > MAX_FILE {
        return Err(problem(None, "is not a regular file of at most 1 MB".to_owned()));
    }
    let bytes = std::fs::read(path).map_err(unreadable)?;
    let (text, encoding, damaged) = encoding_rs::UTF_8.decode(&bytes);
    if damaged {
        let line = text.find(char::REPLACEMENT_CHARACTER).map(|at| line_at(text.as_bytes(), at));
        return Err(problem(line, format!("is not {}; save it as UTF-8", encoding.name())));
    }
    Ok(Some(text.replace("\r\n", "\n").replace('\r', "\n")))
}

/// The whole file, or its first problem.
pub fn parse(path: &Path, text: &str) -> Result<File, Problem> {
    let (file, problems) = parse_leniently(path, text)?;
    problems.into_iter().next().map_or(Ok(file), Err)
}

/// The file without its broken entries, and what is wrong with those.
pub fn parse_leniently(path: &Path, text: &str) -> Result<(File, Vec<Problem>), Problem> {
    let problem = |(line, message): Fault, cost| Problem { path: path.to_owned(), line, message, cost };
    let mut problems = Vec::new();
    let file = read(text).or_else(|_| {
        let (mut sound, mut lines_before) = (String::new(), 0);
        for entry in salvage::entries(text).into_iter().map(|entry| &text[entry]) {
            let lines = entry.matches('\n').count();
            match read(entry) {
                Ok(_) => sound.push_str(entry),
                Err((line, message)) => {
                    problems.push(problem((Some(lines_before + line.unwrap_or(1)), message), Cost::Entry));
                    sound.push_str(&"\n".repeat(lines));
                }
            }
            lines_before += lines;
        }
        read(&sound)
    });
    let mut file = file.map_err(|fault| problem(fault, Cost::File))?;
    if let Some(version) = file.version.filter(|version| !(1..=VERSION).contains(version)) {
        let message = format!("`version = {version}` is not one that this release reads (1 to {VERSION}); upgrade it");
        return Err(problem((line_of(text, "version", ""), message), Cost::File));
    }
    if let Some(needed) = file.min_version.as_deref().filter(|needed| numbers(needed) > numbers(RELEASE)) {
        let message = format!("it needs release {needed} or later, and this is {RELEASE}; upgrade it");
        problems.insert(0, problem((line_of(text, "min_version", ""), message), Cost::Nothing));
    }
    let mut ids = HashSet::new();
    for rule in file.rule.extract_if(.., |rule| !ids.insert(rule.id.clone())) {
        let message = format!("rule `{}`: `id` is used twice in this file", rule.id);
        problems.push(problem((line_of(text, "id", &rule.id), message), Cost::Entry));
    }
    Ok((file, problems))
}

/// A line, and what is wrong there.
type Fault = (Option<usize>, String);

fn read(text: &str) -> Result<File, Fault> {
    let file: File = toml::from_str(text).map_err(|error| {
        let line = error.span().map(|span| line_at(text.as_bytes(), span.start));
        (line, explained(error.message(), line.and_then(|line| text.lines().nth(line - 1))))
    })?;
    validate(&file).map_err(|(key, value, message)| (line_of(text, key, value), message))?;
    Ok(file)
}

/// The three numbers of a release.
fn numbers(release: &str) -> Option<[u32; 3]> {
    let mut given = release.split('.').map(|number| number.parse().ok());
    let numbers = [given.next()??, given.next().unwrap_or(Some(0))?, given.next().unwrap_or(Some(0))?];
    given.next().is_none().then_some(numbers)
}

/// A fault comes with the key and value by which to find its line.
fn validate(file: &File) -> Result<(), (&'static str, &str, String)> {
    for rule in &file.rule {
        validate_rule(rule).map_err(|message| ("id", &*rule.id, format!("rule `{}`: {message}", rule.id)))?;
    }
    for pattern in file.tool.iter().filter_map(|tool| tool.filter.as_ref()?.selects_if.as_deref()) {
        validate_regex("selects_if", pattern).map_err(|message| ("filter.selects_if", pattern, message))?;
    }
    for pattern in file.tool.iter().filter_map(|tool| tool.target.as_ref()?.pattern.as_deref()) {
        validate_regex("pattern", pattern).map_err(|message| ("pattern", pattern, message))?;
    }
    for format in &file.format {
        format.validate().map_err(|message| ("id", &*format.id, format!("format `{}`: {message}", format.id)))?;
    }
    for context in &file.context {
        validate_regex("when", &context.when).map_err(|message| ("when", &*context.when, message))?;
    }
    if file.allow_list.as_ref().is_some_and(|list| !matches!(list.otherwise, Action::Ask | Action::Block)) {
        return Err(("otherwise", "", "`otherwise` must be \"ask\" or \"block\"".to_owned()));
    }
    if file.min_version.as_deref().is_some_and(|release| numbers(release).is_none()) {
        return Err(("min_version", "", format!("`min_version` must be a release, such as \"{RELEASE}\"")));
    }
    if file.operation.iter().any(|operation| operation.does.is_none() && operation.loses.is_none()) {
        return Err(("match", "", "an operation needs `does` or `loses`".to_owned()));
    }
    if file.undo_megabytes == Some(0) {
        return Err((
            "undo_megabytes",
            "",
            "`undo_megabytes` must be at least 1; `undo = false` keeps nothing".to_owned(),
        ));
    }
    let periods =
        [("ledger_days", file.ledger_days), ("originals_days", file.originals_days), ("undo_days", file.undo_days)];
    for (key, days) in periods {
        if days.is_some_and(|days| !(1..=MOST_DAYS).contains(&days)) {
            return Err((key, "", format!("`{key}` must be between 1 and {MOST_DAYS}")));
        }
    }
    validate_budget(file.budget).map_err(|message| ("budget", "", message))
}

fn validate_budget(budget: Option<usize>) -> Result<(), String> {
    if budget.is_some_and(|budget| !(100..=200_000).contains(&budget)) {
        return Err("`budget` must be between 100 and 200000 tokens".to_owned());
    }
    Ok(())
}

fn validate_rule(rule: &Rule) -> Result<(), String> {
    if rule.id.is_empty() || rule.patterns.0.is_empty() {
        return Err("`id` and `match` must not be empty".to_owned());
    }
    validate_budget(rule.budget)?;
    if (rule.action == Action::Allow) == rule.overrides.is_empty() {
        return Err("`action = \"allow\"` and `overrides` need each other".to_owned());
    }
    if rule.waits.is_some() && rule.action != Action::Keep {
        return Err("`waits` needs `action = \"keep\"`".to_owned());
    }
    if rule.verbs.is_some() == rule.nouns.is_empty() {
        return Err("`verbs` and `nouns` need each other".to_owned());
    }
    match (&rule.to, rule.action) {
        (None, Action::Compact | Action::Replace) => return Err(format!("`action = \"{}\"` needs `to`", rule.action)),
        (Some(to), Action::Replace) if !is_only_words(to) => {
            return Err("`to` must be a program and its arguments; set variables with `env NAME=VALUE`".to_owned());
        }
        (Some(to), _) if !crate::shell::parse(to).is_ok_and(|line| line.flat && line.commands.len() == 1) => {
            return Err("`to` must be one simple command".to_owned());
        }
        _ => {}
    }
    let matched = rule.patterns.0.iter().flat_map(|pattern| [&pattern.program].into_iter().chain(&pattern.arguments));
    matched.into_iter().try_for_each(|glob| glob.validate()).map_err(|error| format!("`match`: {error}"))?;
    let lists = [
        ("with", &rule.with),
        ("unless", &rule.unless),
        ("only", &rule.only),
        ("paths", &rule.paths),
        ("except_paths", &rule.except_paths),
        ("writes", &rule.writes),
        ("reads", &rule.reads),
        ("nouns", &rule.nouns),
    ];
    for (key, globs) in lists {
        globs.iter().try_for_each(|glob| glob.validate()).map_err(|error| format!("`{key}`: {error}"))?;
    }
    rule.env.values().try_for_each(Glob::validate).map_err(|error| format!("`env`: {error}"))?;
    rule.target.iter().try_for_each(Glob::validate).map_err(|error| format!("`target`: {error}"))?;
    rule.text.iter().try_for_each(|pattern| validate_regex("text", pattern))?;
    rule.databases.iter().try_for_each(|pattern| validate_regex("databases", pattern))?;
    rule.ignore_text.iter().try_for_each(|pattern| validate_regex("ignore_text", pattern))
}

fn is_only_words(line: &str) -> bool {
    let Ok(line) = crate::shell::parse(line) else { return false };
    let [command] = line.commands.as_slice() else { return false };
    let has_no_redirect = command.writes.is_empty() && matches!(command.stdin, crate::shell::Source::Inherited);
    line.flat && !command.words.is_empty() && command.assignments.is_empty() && has_no_redirect
}

fn validate_regex(key: &str, pattern: &str) -> Result<(), String> {
    compile(pattern).map(drop).map_err(|error| {
        format!("`{key}` is no regular expression: {}", error.to_string().lines().last().unwrap_or_default())
    })
}

/// Adds the nearest valid name to serde's "unknown field `x`, expected one of `a`, `b`", or else the line's key.
fn explained(message: &str, line: Option<&str>) -> String {
    let message = message.trim().replace('\n', ": ").replace(" field `", " key `").replace(" variant `", " value `");
    let key = line.and_then(|line| line.split_once('=')).map(|(key, _)| key.trim());
    let place = key.filter(|key| !message.contains(&format!("`{key}`")) && key.len() < 40);
    let place = place.map(|key| format!("`{key}`: ")).unwrap_or_default();
    let mut names = message.split('`').skip(1).step_by(2);
    match (message.split_once(", expected"), names.next()) {
        (Some((unknown, _)), Some(given)) if unknown.starts_with("unknown") => match nearest(given, names) {
            Some(name) => format!("{place}{unknown}; did you mean `{name}`?"),
            None => format!("{place}{message}"),
        },
        _ => format!("{place}{message}"),
    }
}

/// The name that `given` is most likely a slip for.
pub fn nearest<'a>(given: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = names.into_iter().map(|name| (strsim::jaro(&given.to_lowercase(), name), name));
    scored.filter(|&(score, _)| score > 0.7).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

fn line_at(bytes: &[u8], offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &bytes[..offset.min(bytes.len())]).count()
}

/// The last line that sets `key` to `value`, or to anything if no line shows that value.
pub fn line_of(text: &str, key: &str, value: &str) -> Option<usize> {
    let sets = |line: &&str| line.trim_start().strip_prefix(key).is_some_and(|rest| rest.trim_start().starts_with('='));
    let lines: Vec<_> = (1..).zip(text.lines()).filter(|(_, line)| sets(line)).collect();
    let quoted = |line: &str| line.contains(&format!("\"{value}\"")) || line.contains(&format!("'{value}'"));
    lines.iter().rfind(|(_, line)| quoted(line)).or(lines.first()).map(|&(number, _)| number)
}
