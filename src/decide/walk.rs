//! Walks a line in order, and lists every command that it will start, through wrappers and nested shells.

use std::collections::HashMap;
use std::ops::Range;

use super::expand::{Expander, Field, Substituted};
use super::invocation::{Input, Invocation, Surroundings};
use super::place::{Place, UNKNOWN, resolve};
use super::wrapped::{Wrapped, unwrap};
use crate::shell::{self, Command, Line, MAX_LINE, MAX_NESTING, Part, Source, Unparsed};
use crate::table::{Runs, Table, Wrapper, program_name};

/// Expansion and nested scripts may add up to this many bytes of work; a word also counts for `WORD_COST`.
const ALLOWANCE: usize = 8 * MAX_LINE;
const WORD_COST: usize = 32;

pub struct Walk<'t> {
    table: &'t Table,
    place: &'t Place,
    pub invocations: Vec<Invocation<'t>>,
    /// Text that will be run but could not be followed, and why.
    pub unread: Vec<(String, Unparsed)>,
    pub variables: HashMap<String, Vec<String>>,
    /// Every assignment met, those in front of a command too, as name and first value.
    pub assigned: Vec<(String, String)>,
    work: usize,
}

/// The state of one shell while its script is walked.
struct Script<'a> {
    line: &'a Line,
    /// The working directory of each scope that has changed it.
    folders: HashMap<usize, String>,
    /// For each command walked so far, the index of its first invocation.
    starts: Vec<usize>,
    outer: &'a Surroundings,
}

impl<'t> Walk<'t> {
    pub fn new(table: &'t Table, place: &'t Place) -> Self {
        Self {
            table,
            place,
            invocations: Vec::new(),
            unread: Vec::new(),
            variables: HashMap::new(),
            assigned: Vec::new(),
            work: 0,
        }
    }

    pub fn outermost(&self) -> Surroundings {
        Surroundings { cwd: self.place.cwd.clone(), visible: true, ..Surroundings::default() }
    }

    pub fn is_spent(&self) -> bool {
        self.work > ALLOWANCE
    }

    pub fn line(&mut self, line: &Line, outer: &Surroundings) {
        let mut script = Script { line, folders: HashMap::new(), starts: Vec::new(), outer };
        for (index, command) in line.commands.iter().enumerate() {
            if self.is_spent() {
                return;
            }
            script.starts.push(self.invocations.len());
            // A command that uses a loop's variable is walked once for each value, from the same folder.
            let values = |part: &Part| match part {
                Part::Variable { name, .. } => self.variables.get(name).map(Vec::len),
                _ => None,
            };
            let parts = command.words.iter().chain(&command.writes).flat_map(|word| &word.parts);
            let cwd = script.cwd(command.scope).to_owned();
            for turn in 0..parts.filter_map(values).max().unwrap_or(1).max(1) {
                self.command(index, command, &mut script, &cwd, turn);
            }
        }
    }

    fn command(&mut self, index: usize, command: &Command, script: &mut Script, cwd: &str, turn: usize) {
        let substitute = |commands: &Range<usize>| {
            let invocations = script.invocations(commands);
            Substituted { output: self.output_of(&invocations), invocations }
        };
        let expander = Expander { place: self.place, variables: &self.variables, turn, cwd, substitute: &substitute };
        let mut work = self.work;
        let mut fields = Vec::new();
        for word in command.words.iter() {
            let more = expander.fields(word);
            work += cost(&more);
            fields.extend(more);
            if work > ALLOWANCE {
                break;
            }
        }
        let values =
            command.assignments.iter().map(|assignment| (assignment.name.clone(), expander.values(&assignment.values)));
        let values: Vec<_> = values
            .map_while(|pair| {
                work += pair.1.iter().map(String::len).sum::<usize>();
                (work <= ALLOWANCE).then_some(pair)
            })
            .collect();
        let writes = command.writes.iter().map(|target| resolve(cwd, &expander.single(target).text)).collect();
        let input = match &command.stdin {
            Source::Inherited => script.outer.input.clone(),
            Source::Pipe(commands) => {
                let upstream = script.invocations(commands);
                Input { text: self.output_of(&upstream).map(Into::into), upstream, piped: true, ..Input::default() }
            }
            Source::File(file) => {
                Input { sources: expander.single(file).sources, redirected: true, ..Input::default() }
            }
            Source::Text(text) => {
                let Field { text, sources, .. } = expander.single(text);
                Input { text: Some(text.into()), sources, redirected: true, ..Input::default() }
            }
        };
        self.work = work + input.text.as_ref().map_or(0, |text| text.len());

        let nested = script.outer.parent.is_some();
        if nested || turn > 0 {
            fields.iter_mut().for_each(|field| field.span = None);
        }
        for (name, values) in values {
            self.assign(name, values, fields.is_empty());
        }
        let surroundings = Surroundings {
            command: if nested { script.outer.command } else { index },
            parent: script.outer.parent,
            depth: script.outer.depth,
            visible: script.outer.visible && command.visible,
            cwd: cwd.to_owned(),
            input,
        };
        let first = self.invocations.len();
        self.invoke(&fields, surroundings);
        self.invocations[first].writes = writes;
        self.apply_builtin(first, command.scope, script);
    }

    /// The output of a pipeline or substitution, which is its last command's.
    fn output_of(&self, invocations: &Range<usize>) -> Option<String> {
        self.invocations.get(invocations.clone())?.last()?.output()
    }

    fn assign(&mut self, name: String, values: Vec<String>, lasts: bool) {
        self.assigned.push((name.clone(), values.first().cloned().unwrap_or_default()));
        if lasts {
            self.variables.insert(name, values);
        }
    }

    /// What a builtin does to the commands after it.
    fn apply_builtin(&mut self, index: usize, scope: usize, script: &mut Script) {
        let invocation = &self.invocations[index];
        let arguments = &invocation.arguments;
        let mut operands = arguments.operands.iter().map(|&index| arguments.words[index].as_str());
        let mut assignments = Vec::new();
        match invocation.program() {
            "cd" | "pushd" | "popd" => {
                let folder = match operands.next() {
                    None if invocation.program() == "cd" => &self.place.home,
                    None | Some("-") => UNKNOWN,
                    Some(folder) => folder,
                };
                script.folders.insert(scope, resolve(&invocation.surroundings.cwd, folder));
            }
            "export" | "declare" | "local" | "readonly" | "typeset" => {
                assignments.extend(operands.filter_map(shell::split_assignment).map(|(name, value)| {
                    let value =
                        value.strip_prefix('~').map_or(value.to_owned(), |rest| format!("{}{rest}", self.place.home));
                    (name.to_owned(), vec![if value.len() > 4096 { UNKNOWN.to_owned() } else { value }])
                }));
            }
            "read" | "unset" => assignments.extend(operands.map(|name| (name.to_owned(), Vec::new()))),
            _ => {}
        }
        for (name, values) in assignments {
            self.assign(name, values, true);
        }
    }

    /// Lists one command and everything that it starts.
    pub fn invoke(&mut self, fields: &[Field], surroundings: Surroundings) {
        let program = fields.first().map_or("", |first| program_name(&first.text));
        let mut invocation = Invocation::new(fields, self.table.tools(program, false), surroundings);
        let wrapping = self.table.wrappers(program).find_map(|wrapper| {
            let matched = invocation.arguments.matches_any(&wrapper.patterns)?;
            Some((wrapper, unwrap(wrapper, &invocation.arguments.words, fields, matched)?))
        });
        // In `$(curl …) args` the download is itself the command.
        invocation.code_sources = fields.first().map_or(0..0, |first| first.sources.clone());
        let index = self.invocations.len();
        self.invocations.push(invocation);
        if let Some((wrapper, wrapped)) = wrapping {
            self.descend(index, wrapper, wrapped, fields);
        }
        self.invocations[index].descendants_end = self.invocations.len();
    }

    fn descend(&mut self, index: usize, wrapper: &'t Wrapper, mut wrapped: Wrapped, fields: &[Field]) {
        let invocation = &mut self.invocations[index];
        invocation.wrapper = Some(wrapper);
        let outer = &invocation.surroundings;
        let cwd = match wrapper.remote.as_deref() {
            Some("~") => &self.place.home,
            Some(_) => UNKNOWN,
            None => &outer.cwd,
        };
        let cwd = resolve(cwd, wrapped.folder.as_deref().unwrap_or("."));
        let mut inner = Surroundings { parent: Some(index), depth: outer.depth + 1, cwd, ..outer.clone() };
        let input = &outer.input;
        let fed = [&input.upstream, &input.sources].into_iter().find(|range| wrapped.runs_input && !range.is_empty());
        invocation.code_sources = fed.unwrap_or(&wrapped.code_sources).clone();
        if wrapped.runs_input && wrapper.runs != Runs::Code {
            wrapped.scripts.extend(std::mem::take(&mut inner.input).text.as_deref().map(str::to_owned));
        }
        if wrapper.appends_input {
            let text = std::mem::take(&mut inner.input).text.unwrap_or(UNKNOWN.into());
            let more = text.split_whitespace().map(|text| Field { text: text.to_owned(), ..Field::default() });
            wrapped.commands.iter_mut().for_each(|command| command.extend(more.clone()));
        }
        if inner.depth > MAX_NESTING {
            let words: Vec<_> = fields.iter().map(|field| field.text.as_str()).collect();
            return self.unread.push((words.join(" "), Unparsed::TooDeep));
        }
        for command in wrapped.commands {
            self.work += cost(&command);
            if !self.is_spent() {
                // Assignments that a wrapper such as `env` was given count like the line's own.
                let own = fields.iter().take(fields.len().saturating_sub(command.len()));
                let own = own.filter_map(|field| shell::split_assignment(&field.text)).take(64);
                self.assigned.extend(own.map(|(name, value)| (name.to_owned(), value.to_owned())));
                self.invoke(&command, inner.clone());
            }
        }
        for text in wrapped.scripts {
            self.work += text.len();
            match shell::parse(&text) {
                _ if self.is_spent() => {}
                Ok(line) => self.line(&line, &inner),
                Err(why) => self.unread.push((text, why)),
            }
        }
    }
}

fn cost(fields: &[Field]) -> usize {
    fields.iter().map(|field| field.text.len() + WORD_COST).sum()
}

impl Script<'_> {
    fn cwd(&self, mut scope: usize) -> &str {
        loop {
            match self.folders.get(&scope) {
                Some(folder) => return folder,
                None if scope == 0 => return &self.outer.cwd,
                None => scope = self.line.scopes[scope],
            }
        }
    }

    /// The invocations of these commands. A heredoc's substitutions come after its command, so they give none.
    fn invocations(&self, commands: &Range<usize>) -> Range<usize> {
        match (self.starts.get(commands.start), self.starts.get(commands.end)) {
            (Some(&start), Some(&end)) => start..end,
            _ => 0..0,
        }
    }
}
