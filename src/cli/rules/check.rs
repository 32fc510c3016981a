//! `rules check`: all that can be found wrong with table files without a real command.

use std::collections::HashSet;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, Result};

use super::builtin_files;
use crate::cli::terminal::{self, BAD, GOOD, safe};
use crate::decide::{self, Context};
use crate::hosts::HOSTS;
use crate::table::read::{self, Cost, nearest};
use crate::table::{Examples, File, Layer, PROJECT_FOLDER, Problem, Source, Table, why_never};

/// A line of a file, if one can be named, and what is wrong there.
type Fault = (Option<usize>, String);

/// The names that a file may refer to.
struct Known {
    ids: HashSet<String>,
    packs: HashSet<String>,
    hosts: HashSet<String>,
}

pub fn check(context: &Context, named: &[PathBuf]) -> Result<ExitCode> {
    // The problems of single entries are found again below.
    let is_unread = |problem: &&Problem| named.is_empty() && problem.cost == Cost::File;
    let mut problems: Vec<Problem> = context.table.problems().iter().filter(is_unread).cloned().collect();
    let applying: Vec<_> = context.table.sources().iter().map(|source| source.path.clone()).collect();
    let mut texts = Vec::new();
    for path in if named.is_empty() { &applying } else { named } {
        match read::text(path) {
            Ok(text) => texts.push((path.clone(), text.with_context(|| format!("{} does not exist", path.display()))?)),
            Err(problem) => problems.push(problem),
        }
    }
    // Read afresh as trusted, so that a team's CI checks all that a project's files say.
    let table = Table::with_texts(&texts);
    problems.extend(table.problems().iter().cloned());
    let known = Known::of(&table)?;
    for source in table.sources() {
        let text = texts.iter().find(|(path, _)| *path == source.path).map_or("", |(_, text)| text);
        let faults = [
            failed_examples(&table, &source.file, text),
            unknown_names(&known, &source.file, text),
            beyond_its_layer(context, source, text),
        ];
        for (line, message) in faults.into_iter().flatten() {
            problems.push(Problem { path: source.path.clone(), line, message, cost: Cost::Nothing });
        }
    }
    for problem in &problems {
        terminal::complain(problem.to_string().lines().map(safe).collect::<Vec<_>>().join("\n"));
    }
    let files = || table.sources().iter().map(|source| &source.file);
    let entries: usize = files().map(|file| file.rule.len() + file.format.len()).sum();
    let (examples, tests): (usize, usize) = (files().map(count_examples).sum(), files().map(|it| it.test.len()).sum());
    let (style, verdict) =
        if problems.is_empty() { (GOOD, "no faults".to_owned()) } else { (BAD, format!("faults: {}", problems.len())) };
    writeln!(
        terminal::stdout(),
        "{style}{verdict}{style:#} (files: {}, rules and formats: {entries}, examples: {examples}, tests: {tests})",
        texts.len()
    )?;
    Ok(ExitCode::from(u8::from(!problems.is_empty())))
}

impl Known {
    fn of(table: &Table) -> Result<Self> {
        let builtin = builtin_files()?;
        let hosts = HOSTS.iter().flat_map(|host| host.names()).map(str::to_owned).collect();
        let mut known = Self { ids: HashSet::new(), packs: HashSet::new(), hosts };
        for file in builtin.iter().map(|(_, file)| file).chain(table.sources().iter().map(|source| &source.file)) {
            known.ids.extend(file.rule.iter().map(|rule| rule.id.clone()));
            known.ids.extend(file.format.iter().map(|format| format.id.clone()));
            known.packs.extend(file.pack.clone());
        }
        Ok(known)
    }
}

fn count_examples(file: &File) -> usize {
    let of_rules = file.rule.iter().map(|rule| &rule.examples);
    let of_wrappers = file.wrapper.iter().map(|wrapper| &wrapper.examples);
    let all = of_rules.chain(of_wrappers).chain(file.operation.iter().map(|operation| &operation.examples));
    let lines: usize = all.map(|Examples { matching, miss }| matching.len() + miss.len()).sum();
    lines + file.format.iter().map(|format| format.example.len()).sum::<usize>()
}

fn failed_examples(table: &Table, file: &File, text: &str) -> Vec<Fault> {
    let mut faults = Vec::new();
    for rule in &file.rule {
        let never = why_never(table, rule).map(|why| format!("it can never match: {why}"));
        for failure in never.into_iter().chain(decide::check_examples(table, rule)) {
            faults.push((read::line_of(text, "id", &rule.id), format!("`{}`: {failure}", rule.id)));
        }
    }
    for format in &file.format {
        for failure in crate::condense::check_examples(table, format) {
            faults.push((read::line_of(text, "id", &format.id), format!("`{}`: {failure}", format.id)));
        }
    }
    let heading = |kind: &str, number: usize| lines_with(text, &format!("[[{kind}]]")).get(number).copied();
    for (number, wrapper) in file.wrapper.iter().enumerate() {
        let failures = decide::check_wrapper(table, wrapper);
        faults.extend(failures.into_iter().map(|failure| (heading("wrapper", number), format!("wrapper: {failure}"))));
    }
    for (number, operation) in file.operation.iter().enumerate() {
        let failures = decide::check_operation(table, operation);
        faults.extend(
            failures.into_iter().map(|failure| (heading("operation", number), format!("operation: {failure}"))),
        );
    }
    for (number, test) in file.test.iter().enumerate() {
        faults.extend(
            decide::check_test(table, test).map(|failure| (heading("test", number), format!("test: {failure}"))),
        );
    }
    faults
}

/// The numbers of the lines that hold these words outside a comment.
fn lines_with(text: &str, words: &str) -> Vec<usize> {
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim_start().starts_with('#') && line.contains(words));
    lines.map(|(number, _)| number).collect()
}

fn unknown_names(known: &Known, file: &File, text: &str) -> Vec<Fault> {
    let named = file
        .disable
        .iter()
        .map(|id| ("disable", id, &known.ids))
        .chain(file.rule.iter().flat_map(|rule| &rule.overrides).map(|id| ("overrides", id, &known.ids)))
        .chain(file.packs.keys().map(|pack| ("packs", pack, &known.packs)))
        .chain(file.routes.keys().map(|host| ("routes", host, &known.hosts)));
    let mut faults = Vec::new();
    for (key, name, known) in named.filter(|(_, name, known)| !known.contains(*name)) {
        let near = nearest(name, known.iter().map(String::as_str))
            .filter(|near| strsim::osa_distance(near, name) <= name.len() / 3);
        let advice = match near {
            Some(near) => format!("; did you mean `{near}`?"),
            None if key == "disable" => {
                "; `rules list` has the ids, and CHANGELOG.md those that were retired".to_owned()
            }
            None => String::new(),
        };
        let message = format!("`{key}` names `{name}`, which does not exist{advice}");
        faults.push((lines_with(text, name).first().copied(), message));
    }
    faults
}

/// What the file says, but has no say in from where it is.
fn beyond_its_layer(context: &Context, Source { path, file, .. }: &Source, text: &str) -> Vec<Fault> {
    let mut faults = Vec::new();
    let path = std::path::absolute(path).unwrap_or_else(|_| path.clone());
    if path.parent().is_some_and(|folder| folder.ends_with(PROJECT_FOLDER) && folder != context.folders.config) {
        let limits = [
            ("ledger_days", file.ledger_days),
            ("originals_days", file.originals_days),
            ("undo_days", file.undo_days),
            ("undo_megabytes", file.undo_megabytes),
        ];
        for (key, _) in limits.into_iter().filter(|(_, value)| value.is_some()) {
            let message = format!("a project cannot set `{key}`, since what is stored belongs to no one project");
            faults.push((read::line_of(text, key, ""), message));
        }
    }
    let layer = match context.table.sources().iter().find(|source| source.path == path).map(|source| source.layer) {
        Some(Layer::Untrusted) => Layer::Project,
        Some(layer) => layer,
        None => return faults,
    };
    let switched_off = file.disable.iter().map(|id| ("disable", id));
    let overridden = file.rule.iter().flat_map(|rule| &rule.overrides).map(|id| ("overrides", id));
    let in_force = context.table.all_rules();
    for (key, id) in switched_off.chain(overridden) {
        if let Some(holder) = in_force.iter().find(|it| it.rule.id == *id && !it.answers_to(layer)) {
            let owner = if holder.pinned { "the system's layer" } else { "a project" };
            let message = format!("`{key}` has no effect on `{id}`: {owner} has asked for that rule");
            faults.push((lines_with(text, id).first().copied(), message));
        }
    }
    let system_files = context.table.sources().iter().filter(|it| it.layer == Layer::System && layer != Layer::System);
    for (pack, _) in system_files.flat_map(|source| &source.file.packs).filter(|(_, is_on)| **is_on) {
        if file.packs.get(pack) == Some(&false) {
            let message = format!("the pack `{pack}` stays on: the system's layer has asked for it");
            faults.push((lines_with(text, pack).first().copied(), message));
        }
    }
    faults
}
