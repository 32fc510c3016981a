//! Policy for the shell scripts that a line starts. One that the line itself writes meets every rule. One on the disk
//! meets only those that block, so that a project's own scripts do not nag.

use std::collections::{HashSet, VecDeque};
use std::path::Path;
use std::rc::Rc;

use serde_json::Value;

use super::Judged;
use super::expand::{Field, MOST_WORDS};
use super::objection::{Objection, Verdict};
use super::path::UNKNOWN;
use super::place::Place;
use super::scopes::ARGUMENTS;
use super::surroundings::Surroundings;
use super::unread::suspect;
use super::walk::Walk;
use crate::shell::Dialect;
use crate::table::{Runs, Scripts, Table, is_one_of, program_name};

/// So many scripts are read for one line, those that they start included.
const MOST_SCRIPTS: usize = 32;
const LONGEST_SCRIPT: usize = 128 << 10;

/// A script that a command starts. It is read only when policy is asked.
#[derive(Clone)]
pub struct Started {
    origin: Origin,
    cwd: String,
    arguments: Vec<String>,
    environment: Vec<(String, Vec<String>)>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Origin {
    /// `text` is what the line has written there. Unless it is given to a shell, its first line has to name one.
    File { path: String, text: Option<Rc<str>>, is_for_a_shell: bool },
    /// One of those in the nearest such JSON file, under this key.
    Package { file: String, key: String, name: String },
}

struct Script {
    name: String,
    text: String,
    cwd: String,
    /// The line shows all of it.
    is_shown: bool,
}

impl Walk<'_> {
    /// `file` is the index of the word that a shell takes for its script.
    pub fn note_script(&mut self, index: usize, fields: &[Field], file: Option<usize>) {
        let invocation = &self.invocations[index];
        let at = &invocation.surroundings;
        if at.remote || at.is_passed_over || self.started.len() >= MOST_SCRIPTS {
            return;
        }
        let by_path = fields.first().filter(|first| first.text.contains('/')).map(|_| 0);
        let of_a_package = invocation.tools.iter().rev().find_map(|tool| tool.scripts.as_ref());
        let (origin, arguments) = match (file.or(by_path), of_a_package) {
            (None, Some(scripts)) => (package_script(scripts, &invocation.arguments), &[][..]),
            (None, None) => return,
            (Some(word), _) => {
                let path = at.resolve(&fields[word].plain());
                let origin = match self.disk.written(&path) {
                    // The line has put something else there, and does not show what.
                    Some(None) => None,
                    text => Some(Origin::File { path, text: text.flatten(), is_for_a_shell: file.is_some() }),
                };
                (origin, &fields[word + 1..])
            }
        };
        let Some(origin) = origin else { return };
        // A script that lacks an argument most likely stops and says so, and does not go on with an empty one.
        let arguments = arguments.iter().take(MOST_WORDS).map(|field| field.text.clone()).chain([UNKNOWN.to_owned()]);
        let (cwd, environment) = (at.cwd.clone(), self.scopes.environment(at.scope));
        self.started.push(Started { origin, cwd, arguments: arguments.collect(), environment });
    }
}

fn package_script(scripts: &Scripts, arguments: &crate::table::Arguments) -> Option<Origin> {
    if scripts.unless.as_ref().is_some_and(|options| arguments.has_option(options)) {
        return None;
    }
    let mut operands = arguments.texts(&arguments.operands);
    let name = operands
        .next()
        .and_then(|first| if is_one_of(scripts.after.as_ref(), first) { operands.next() } else { Some(first) })?;
    Some(Origin::Package { file: scripts.file.clone(), key: scripts.key.clone(), name: name.to_owned() })
}

impl Started {
    fn read(&self, table: &Table, place: &Place) -> Option<Script> {
        match &self.origin {
            Origin::File { path, text: written, is_for_a_shell } => {
                let is_small = || Path::new(path).metadata().is_ok_and(|file| file.len() <= LONGEST_SCRIPT as u64);
                let text = written.as_deref().map(str::to_owned).or_else(|| is_small().then(|| place.text(path))?)?;
                let name = place.shortened(path).to_owned();
                let script = Script { name, text, cwd: self.cwd.clone(), is_shown: written.is_some() };
                (*is_for_a_shell || names_a_shell(table, &script.text)).then_some(script)
            }
            Origin::Package { file, key, name } => {
                let mut folders = Path::new(&self.cwd).ancestors().map(|folder| folder.to_string_lossy().into_owned());
                let (cwd, text) =
                    folders.find_map(|folder| Some((folder.clone(), place.text(&format!("{folder}/{file}"))?)))?;
                let package: Value = jsonc_parser::parse_to_serde_value(&text, &Default::default()).ok()?;
                let scripts = &package[key];
                scripts.get(name)?;
                let stages = [format!("pre{name}"), name.clone(), format!("post{name}")];
                let lines = stages.iter().flat_map(|stage| match &scripts[stage] {
                    Value::Array(lines) => lines.as_slice(),
                    line => std::slice::from_ref(line),
                });
                // Each runs in a shell of its own.
                let text = lines.filter_map(Value::as_str).map(|line| format!("(\n{line}\n)\n")).collect();
                Some(Script { name: format!("the script `{name}` of {file}"), text, cwd, is_shown: false })
            }
        }
    }
}

/// Whether a file that is started by its path runs in a shell. One with no `#!` line does.
fn names_a_shell(table: &Table, text: &str) -> bool {
    let Some(line) = text.strip_prefix("#!").and_then(|rest| rest.lines().next()) else { return true };
    line.split_whitespace().map(program_name).any(|name| {
        let mut wrappers = table.wrappers(&[name]).filter(|it| it.runs == Runs::Shell && it.dialect == Dialect::Bash);
        wrappers.any(|wrapper| wrapper.patterns.programs().any(|program| program.matches(name)))
    })
}

impl Judged<'_> {
    pub(super) fn objections_in_scripts(&self) -> Vec<Objection> {
        let (mut waiting, mut seen) = (VecDeque::from(self.started.clone()), HashSet::new());
        let mut objections = Vec::new();
        while let Some(started) = waiting.pop_front().filter(|_| seen.len() < MOST_SCRIPTS) {
            if !seen.insert((started.origin.clone(), started.cwd.clone(), started.arguments.clone())) {
                continue;
            }
            let Some(script) = started.read(self.table, self.place) else { continue };
            let mut walk = Walk::new(self.table, self.place);
            walk.is_in_a_file = !script.is_shown;
            for (name, values) in started.environment {
                walk.scopes.declare(0, &name, values, true);
            }
            walk.scopes.declare(0, ARGUMENTS, started.arguments, false);
            walk.scopes.change_folder(0, script.cwd.clone());
            let line = walk.script(&script.text, &Surroundings { cwd: script.cwd, ..walk.outermost() });
            let judged = Judged::new(self.table, self.place, &script.text, line, walk);
            let mut found: Vec<_> = judged.by_rules(Some(&script.name)).collect();
            if script.is_shown {
                found.extend(judged.objection_to_what_is_replaced(Some(&script.name)));
                found.extend(suspect(self.table, self.place, &judged.unread));
            }
            let least = if script.is_shown { Verdict::Ask } else { Verdict::Block };
            objections.extend(found.into_iter().filter(|objection| objection.verdict >= least));
            // What a file on the disk writes is no more in the line than that file is.
            waiting.extend(judged.started.into_iter().filter(|it| script.is_shown || !it.is_written()));
        }
        objections
    }
}

impl Started {
    fn is_written(&self) -> bool {
        matches!(self.origin, Origin::File { text: Some(_), .. })
    }
}
