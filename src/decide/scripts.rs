//! Policy for the shell scripts that a line starts. One that the line itself writes meets every rule. One on the disk
//! meets only those that block, so that a project's own scripts do not nag.

use std::collections::{HashSet, VecDeque};
use std::path::Path;
use std::rc::Rc;

use serde_json::Value;

use super::Judged;
use super::code::first_arguments;
use super::expand::{Field, MOST_WORDS};
use super::objection::{Objection, Verdict};
use super::path::UNKNOWN;
use super::place::Place;
use super::scopes::{ARGUMENTS, SCRIPT};
use super::selection::is_unknown;
use super::surroundings::Surroundings;
use super::touch::texts_of_code;
use super::unread::suspect;
use super::walk::Walk;
use crate::shell::Dialect;
use crate::table::{Arguments, Runs, Scripts, Table, is_one_of, program_name};

/// So many scripts are read for one line, those that they start included.
const MOST_SCRIPTS: usize = 32;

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
    /// One of those in the nearest such JSON file, under this key. The arguments go on its end.
    Package { folder: String, file: String, key: String, name: String, arguments: String },
    /// What a short program on the line gives to a shell.
    Call { program: String, line: String },
}

struct Script {
    name: String,
    text: String,
    cwd: String,
    /// The line shows all of it.
    is_shown: bool,
}

impl Walk<'_> {
    /// `file` is the index of the word that a shell takes for its script. With `runs_input` it takes its input.
    pub fn note_script(&mut self, index: usize, fields: &[Field], file: Option<usize>, runs_input: bool) {
        let invocation = &self.invocations[index];
        let (arguments, at) = (&invocation.arguments, &invocation.surroundings);
        if at.remote || at.is_passed_over || self.started.len() >= MOST_SCRIPTS {
            return;
        }
        let by_path = fields.first().is_some_and(|first| first.text.contains('/')).then_some(0);
        let mut origins = Vec::new();
        if let Some(word) = file.or(by_path) {
            origins.extend(self.file(at.resolve(&fields[word].plain()), file.is_some()));
        } else if let Some(path) = at.input.file.clone().filter(|_| runs_input && at.input.text.is_none()) {
            origins.extend(self.file(path, true));
        } else if let Some(scripts) = invocation.tools.iter().rev().find_map(|tool| tool.scripts.as_ref()) {
            origins.extend(package_script(scripts, arguments, at));
        }
        if let Some(functions) = invocation.wrapper.and_then(|wrapper| wrapper.calls.as_ref()) {
            for words in texts_of_code(arguments, at).flat_map(|code| first_arguments(code, functions)) {
                let line = if let [line] = words[..] { line.to_owned() } else { shell_words::join(words) };
                origins.push(Origin::Call { program: invocation.program().to_owned(), line });
            }
        }
        for origin in origins.into_iter().take(MOST_SCRIPTS) {
            let given = fields.iter().skip(file.or(by_path).map_or(usize::MAX, |word| word + 1)).take(MOST_WORDS);
            // A script that lacks an argument most likely stops and says so, and does not go on with an empty one.
            let arguments = given.map(|field| field.text.clone()).chain([UNKNOWN.to_owned()]).collect();
            self.started.push(Started {
                origin,
                cwd: at.cwd.clone(),
                arguments,
                environment: self.scopes.environment(at.scope),
            });
        }
    }

    /// `None` if the line has put something else there, and does not show what.
    fn file(&self, path: String, is_for_a_shell: bool) -> Option<Origin> {
        match self.disk.written(&path) {
            Some(None) => None,
            text => Some(Origin::File { path, text: text.flatten(), is_for_a_shell }),
        }
    }
}

fn package_script(scripts: &Scripts, arguments: &Arguments, at: &Surroundings) -> Option<Origin> {
    if scripts.unless.as_ref().is_some_and(|options| arguments.has_option(options)) {
        return None;
    }
    let mut operands = arguments.texts(&arguments.operands);
    let name = match &scripts.option {
        Some(option) => arguments.values(option).last()?,
        None => match operands.next()? {
            first if is_one_of(scripts.after.as_ref(), first) => operands.next()?,
            first => scripts.aliases.get(first).map_or(first, String::as_str),
        },
    };
    let folder = scripts.chdir.iter().flat_map(|options| arguments.values(options)).last().unwrap_or(".");
    Some(Origin::Package {
        folder: at.resolve(folder),
        file: scripts.file.clone(),
        key: scripts.key.clone(),
        name: name.to_owned(),
        arguments: shell_words::join(operands.filter(|word| !is_unknown(word))),
    })
}

impl Started {
    fn read(&self, table: &Table, place: &Place) -> Option<Script> {
        match &self.origin {
            Origin::File { path, text: written, is_for_a_shell } => {
                let text = written.as_deref().map(str::to_owned).or_else(|| place.script(path))?;
                let name = place.shortened(path).to_owned();
                let script = Script { name, text, cwd: self.cwd.clone(), is_shown: written.is_some() };
                (*is_for_a_shell || names_a_shell(table, &script.text)).then_some(script)
            }
            Origin::Call { program, line } => Some(Script {
                name: format!("the code for {program}"),
                text: line.clone(),
                cwd: self.cwd.clone(),
                is_shown: true,
            }),
            Origin::Package { folder, file, key, name, arguments } => {
                let mut folders = Path::new(folder).ancestors().map(|folder| folder.to_string_lossy().into_owned());
                let (cwd, text) =
                    folders.find_map(|folder| Some((folder.clone(), place.text(&format!("{folder}/{file}"))?)))?;
                let package: Value = jsonc_parser::parse_to_serde_value(&text, &Default::default()).ok()?;
                let scripts = &package[key];
                scripts.get(name)?;
                let mut text = String::new();
                for (stage, more) in
                    [(format!("pre{name}"), ""), (name.clone(), arguments), (format!("post{name}"), "")]
                {
                    let lines =
                        scripts[&stage].as_array().map_or(std::slice::from_ref(&scripts[&stage]), Vec::as_slice);
                    // Each runs in a shell of its own.
                    text.extend(lines.iter().filter_map(Value::as_str).map(|line| format!("(\n{line} {more}\n)\n")));
                }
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
            if let Origin::File { path, .. } = started.origin {
                walk.scopes.declare(0, SCRIPT, vec![path], false);
            }
            walk.scopes.change_folder(0, script.cwd.clone());
            let line = walk.script(&script.text, &Surroundings { cwd: script.cwd, ..walk.outermost() });
            for invocation in &mut walk.invocations {
                // A script that works out what to drop has most likely made that too.
                let object = invocation.arguments.texts(&invocation.arguments.operands).next_back();
                invocation.surroundings.is_passed_over |= !script.is_shown && object.is_some_and(is_unknown);
            }
            let mut judged = Judged::new(self.table, self.place, &script.text, line, walk);
            for met in &mut judged.met {
                met.policy.met.retain(|it| script.is_shown || !it.rule.spare_scripts);
            }
            let mut found: Vec<_> = judged.by_rules(Some(&script.name)).collect();
            if script.is_shown {
                found.extend(judged.objection_to_what_is_replaced(Some(&script.name)));
                found.extend(suspect(self.table, self.place, &judged.unread));
            }
            let least = if script.is_shown { Verdict::Ask } else { Verdict::Block };
            objections.extend(found.into_iter().filter(|objection| objection.verdict >= least));
            // What a file on the disk writes is no more in the line than that file is.
            waiting.extend(judged.started.into_iter().filter(|it| script.is_shown || !it.is_shown()));
        }
        objections
    }
}

impl Started {
    fn is_shown(&self) -> bool {
        matches!(self.origin, Origin::File { text: Some(_), .. } | Origin::Call { .. })
    }
}
