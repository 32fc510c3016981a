//! Walks a line in order, and lists every command that it will start, through functions and nested shells.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use super::binding::{in_order, readings};
use super::branches::Course;
use super::builtins::DECLARATIONS;
use super::expand::{Expander, Field, LONGEST_VALUE, MOST_VALUES, MOST_WORDS, Substituted};
use super::invocation::{Invocation, Redirect};
use super::loss::Loss;
use super::path::{UNKNOWN, resolve};
use super::place::Place;
use super::scopes::{ARGUMENTS, Kind, Scopes};
use super::scripts::Started;
use super::surroundings::{Input, SPLIT, Surroundings};
use super::touch::Disk;
use super::turns::{Series, Turn};
use crate::shell::{self, Command, Dialect, Line, MAX_LINE, MAX_NESTING, Part, Sink, Source, Unparsed, Word};
use crate::table::{Act, Arguments, Table};

/// Expansion and nested scripts may add up to this many bytes of work.
pub const ALLOWANCE: usize = 8 * MAX_LINE;
/// What a word, an option and a command count for besides their text.
const WORD_COST: usize = 64;
pub const OPTION_COST: usize = ALLOWANCE / Arguments::MOST_OPTIONS + 1;
const MOST_GUESSES: usize = 1000;
pub const COMMAND_COST: usize = 256;

/// A path that a command touches meets many globs, at each of its segments.
pub fn path_cost(length: usize) -> usize {
    1024 + 8 * length
}

pub struct Walk<'t> {
    pub table: &'t Table,
    pub place: &'t Place,
    pub invocations: Vec<Invocation<'t>>,
    pub unread: Vec<Unread>,
    /// Every assignment met, those in front of a command too, as name and first value.
    pub assigned: Vec<(String, String)>,
    pub scopes: Scopes,
    pub disk: Disk<'t>,
    /// For each file of a tool's settings that has been read, the target in it.
    pub settings: HashMap<String, Option<String>>,
    pub started: Vec<Started>,
    /// It walks a script on the disk, of which only what is seen to run counts.
    pub is_in_a_file: bool,
    /// It works out new names from a glob as if that were one name. The result fits too much, so only undo uses it.
    pub is_guessing: bool,
    pub work: usize,
    /// The first invocation of a command that has more turns or values than were followed.
    pub cut_short_at: Option<usize>,
    /// How many more paths may be tried in the other folders that the shell may be in.
    pub guesses_left: usize,
    /// The line itself, as against a script in one of its strings.
    line: Option<Rc<Line>>,
    functions: Vec<Defined>,
    /// The latest of `functions` with each name.
    named: HashMap<String, usize>,
    /// The functions under way, each with whether its call runs beside its caller.
    calls: Vec<(usize, bool)>,
}

/// Text that will be run but could not be followed.
pub struct Unread {
    pub text: String,
    pub dialect: Dialect,
    pub why: Unparsed,
}

struct Defined {
    line: Rc<Line>,
    /// Its position among the line's functions.
    index: usize,
    is_walked: bool,
}

/// Some of a line's commands while they are walked.
pub struct Script<'a> {
    pub line: &'a Line,
    /// For each of the line's scopes that has been entered, the walk's.
    scopes: HashMap<usize, usize>,
    first: usize,
    /// For each command from `first` on that has been reached, the index of its first invocation.
    starts: Vec<usize>,
    outer: &'a Surroundings,
    /// What the commands that have had several turns have printed, where the line tells that.
    pub printed: HashMap<usize, Series<Input>>,
    pub course: Course,
}

impl<'t> Walk<'t> {
    pub fn new(table: &'t Table, place: &'t Place) -> Self {
        let (invocations, unread, assigned, functions, named, calls) = Default::default();
        let (scopes, disk) = (Scopes::new(&place.cwd), Disk::new(place));
        let (settings, started) = Default::default();
        Self {
            table,
            place,
            invocations,
            unread,
            assigned,
            scopes,
            disk,
            settings,
            started,
            is_in_a_file: false,
            is_guessing: false,
            work: 0,
            cut_short_at: None,
            guesses_left: MOST_GUESSES,
            line: None,
            functions,
            named,
            calls,
        }
    }

    /// Walks a whole line, and gives it if it parses.
    pub fn text(&mut self, dialect: Dialect, text: &str) -> Option<Rc<Line>> {
        let line = self.script(text, &Surroundings { dialect, ..self.outermost() });
        if self.is_spent() {
            self.unread.push(Unread { text: text.to_owned(), dialect, why: Unparsed::TooLong });
        }
        line
    }

    pub fn outermost(&self) -> Surroundings {
        Surroundings { cwd: self.place.cwd.clone(), visible: true, ..Surroundings::default() }
    }

    pub fn is_spent(&self) -> bool {
        self.work > ALLOWANCE
    }

    pub fn script(&mut self, text: &str, outer: &Surroundings) -> Option<Rc<Line>> {
        let unread = |why| Unread { text: text.to_owned(), dialect: outer.dialect, why };
        let line = Rc::new(shell::parse_as(outer.dialect, text).map_err(|why| self.unread.push(unread(why))).ok()?);
        if outer.parent.is_none() {
            self.line = Some(line.clone());
        }
        self.commands(&line, None, outer);
        Some(line)
    }

    /// Walks the body of one of the line's functions, or else the line.
    fn commands(&mut self, line: &Rc<Line>, function: Option<usize>, outer: &Surroundings) {
        let body = function.map(|index| &line.functions[index]);
        let (range, scope) = body.map_or((0..line.commands.len(), 0), |body| (body.commands.clone(), body.scope));
        let scopes = HashMap::from([(scope, outer.scope)]);
        let next = line.branches.partition_point(|branch| branch.commands.start < range.start);
        let course = Course { next, ..Course::default() };
        let (starts, printed) = Default::default();
        let mut script = Script { line, scopes, first: range.start, starts, outer, printed, course };
        let (mut next_function, mut body_end, mut defined) = (function.map_or(0, |index| index + 1), 0, Vec::new());
        for index in range {
            script.starts.push(self.invocations.len());
            while let Some(function) = line.functions.get(next_function).filter(|it| it.commands.start <= index) {
                if index >= body_end {
                    body_end = function.commands.end;
                    defined.push(self.functions.len());
                    self.named.insert(function.name.clone(), self.functions.len());
                    self.functions.push(Defined { line: line.clone(), index: next_function, is_walked: false });
                    self.work += WORD_COST;
                }
                next_function += 1;
            }
            if self.is_in_a_file {
                self.enter_branches(index, &mut script);
            }
            self.work += 1;
            if self.is_spent() {
                return;
            } else if index >= body_end {
                self.each_turn(index, &mut script);
                if self.is_in_a_file {
                    self.note_exit(index, &mut script);
                }
            }
        }
        // A function that the line is not seen to call may still be called.
        for function in defined {
            if !self.functions[function].is_walked && !self.is_in_a_file {
                let scope = self.scopes.open(outer.scope, Kind::Subshell);
                self.scopes.declare(scope, ARGUMENTS, vec![UNKNOWN.to_owned()], false);
                self.body(function, &Surroundings { scope, ..outer.clone() });
            }
        }
    }

    fn body(&mut self, function: usize, outer: &Surroundings) {
        let Defined { line, index, is_walked } = &mut self.functions[function];
        let (line, index) = (line.clone(), *index);
        *is_walked = true;
        self.calls.push((function, outer.forked));
        self.commands(&line, Some(index), outer);
        self.calls.pop();
    }

    /// If the invocation names a function, walks its body in the caller's shell.
    pub fn call(&mut self, index: usize, fields: &[Field]) {
        let Some(name) = fields.first().map(|first| &first.text).filter(|_| !self.named.is_empty()) else { return };
        let invocation = &mut self.invocations[index];
        let outer = &invocation.surroundings;
        let name = if outer.dialect == Dialect::PowerShell { &name.to_lowercase() } else { name };
        let Some(&function) = self.named.get(name) else { return };
        if let Some(under_way) = self.calls.iter().position(|(other, _)| *other == function) {
            let Defined { line, index, .. } = &self.functions[function];
            let body = &line.commands[line.functions[*index].commands.clone()];
            let is_a_call =
                |command: &Command| command.words.first().and_then(Word::literal) == Some(fields[0].plain());
            // With arguments and other commands it may well come to an end.
            let is_endless = fields.len() == 1 || body.iter().all(is_a_call);
            let is_forked = outer.forked || self.calls[under_way + 1..].iter().any(|(_, forked)| *forked);
            invocation.forks_itself = is_endless && is_forked;
        } else if outer.depth < MAX_NESTING {
            let scope = self.scopes.open(outer.scope, Kind::Call);
            let Defined { line, index: defined, .. } = &self.functions[function];
            self.scopes.declare(scope, ARGUMENTS, in_order(&line.functions[*defined].parameters, &fields[1..]), false);
            let inner = Surroundings { parent: Some(index), depth: outer.depth + 1, scope, ..outer.clone() };
            self.body(function, &inner);
        }
    }

    /// Expands a word by one of the expander's methods, and counts the work.
    fn expand(
        &mut self,
        script: &Script,
        (scope, turn): (usize, &Turn),
        how: impl FnOnce(&Expander) -> Vec<Field>,
    ) -> Vec<Field> {
        if self.is_spent() {
            return Vec::new();
        }
        let substitute = |commands: &Range<usize>| Substituted {
            output: self.printed_by(commands, script, turn),
            invocations: script.invocations(commands),
        };
        let fields = how(&Expander {
            place: self.place,
            scopes: &self.scopes,
            scope,
            dialect: script.line.dialect,
            turn,
            is_guessing: self.is_guessing,
            substitute: &substitute,
        });
        self.work += cost(&fields);
        fields
    }

    pub fn single(&mut self, script: &Script, at: (usize, &Turn), word: &Word) -> Field {
        self.expand(script, at, |expander| vec![expander.single(word)]).pop().unwrap_or_default()
    }

    pub fn command(&mut self, index: usize, script: &Script, scope: usize, turn: &Turn) {
        let (command, outer, at) = (&script.line.commands[index], script.outer, (scope, turn));
        let mut fields: Vec<Field> = Vec::new();
        for word in &command.words {
            let declares = fields.first().is_some_and(|first| DECLARATIONS.contains(&first.text.as_str()));
            fields.extend(self.expand(script, at, |it| if declares { vec![it.single(word)] } else { it.fields(word) }));
        }
        let cwd = self.scopes.folder(scope).to_owned();
        let targets: Vec<_> = command.writes.iter().map(|write| self.single(script, at, &write.target)).collect();
        let (input, input_file) = self.input(command, script, at);
        self.work += input.text.as_ref().map_or(0, |text| text.len());
        let nested = outer.parent.is_some();
        let is_passed_over = outer.is_passed_over || index < script.course.passed_over_until;
        let surroundings = Surroundings {
            command: if nested { outer.command } else { index },
            first_turn: script.first_invocation(index).unwrap_or(self.invocations.len()),
            visible: outer.visible && command.visible,
            forked: command.background || command.stdout == Sink::Pipe || matches!(command.stdin, Source::Pipe(_)),
            is_passed_over,
            scope: self.assign(command, script, at, !fields.is_empty(), is_passed_over),
            cwd,
            input,
            ..*outer
        };
        let first = self.invocations.len();
        let readings = match outer.dialect {
            Dialect::PowerShell => readings(self.table, fields, &surroundings.input, &self.place.home),
            _ => vec![fields],
        };
        let is_in_the_line = self.line.as_deref().is_some_and(|line| std::ptr::eq(line, script.line));
        for mut fields in readings {
            if !is_in_the_line || turn.is_later {
                fields.iter_mut().for_each(|field| field.span = None);
            }
            self.invoke(&fields, surroundings.clone());
        }
        self.mark_turn(first, turn.is_later);
        let value = command.value.as_ref().map(|value| self.expand(script, at, |it| it.fields(value)));
        let invocation = &mut self.invocations[first];
        invocation.stdout = command.stdout;
        invocation.input_file = input_file;
        invocation.is_in_the_background = command.background;
        invocation.is_later_stage = command.is_later_stage && outer.dialect == Dialect::Bash;
        if let Some(items) = value {
            invocation.output.text = Some(items.into_iter().map(|it| it.text).collect::<Vec<_>>().join(SPLIT).into());
        }
        for (write, target) in command.writes.iter().zip(targets) {
            let (act, path) = (if write.appends { Act::Edit } else { Act::Overwrite }, target.plain());
            if !write.appends {
                let others = self.scopes.other_folders(scope);
                let others = &others[..others.len().min(self.guesses_left)];
                self.guesses_left -= others.len();
                invocation.losses.extend(Loss::of_redirect(&path, &invocation.surroundings, others));
            }
            let path = invocation.surroundings.resolve(&path);
            self.work += path_cost(path.len());
            if self.work <= ALLOWANCE {
                let span = if nested { None } else { target.span };
                let touch = invocation.touches.len();
                invocation.redirects.push(Redirect { touch, span, group: write.group.clone() });
                invocation.touches.push(self.disk.redirect(act, path, outer.remote));
                let is_all_of_it = write.group.is_none() && !invocation.output.listed;
                self.disk.write(&invocation.touches[touch], invocation.output.text.as_ref().filter(|_| is_all_of_it));
            }
        }
        self.note_emptied_input(first);
    }

    /// What a command reads, and the file after its `<` as that was typed.
    fn input(&mut self, command: &Command, script: &Script, at: (usize, &Turn)) -> (Input, Option<String>) {
        let redirected = Input { redirected: true, ..Input::default() };
        match &command.stdin {
            Source::Inherited => (script.outer.input.clone(), None),
            Source::Pipe(commands) => {
                let upstream = script.invocations(commands);
                (Input { piped: true, upstream, ..self.printed_by(commands, script, at.1) }, None)
            }
            Source::Text(text) => {
                let Field { text, sources, .. } = self.single(script, at, text);
                (Input { text: Some(text.into()), sources, ..redirected }, None)
            }
            Source::File(word) => {
                let typed = self.single(script, at, word);
                if let [Part::Substitution { commands, quoted: true }] = word.parts.as_slice()
                    && let Some(listing) = self.listing_of(commands, script, at)
                {
                    return (Input { sources: typed.sources, redirected: true, ..listing }, None);
                }
                let path = resolve(self.scopes.folder(at.0), &typed.plain());
                let (text, file) =
                    if script.outer.remote { (None, None) } else { (self.disk.written(&path).flatten(), Some(path)) };
                (Input { text, file, sources: typed.sources.clone(), ..redirected }, Some(typed.plain()))
            }
        }
    }

    /// The paths that a `<(…)` lists. After a loop it stands later than the command that reads it, so it is walked on trial.
    fn listing_of(&mut self, commands: &Range<usize>, script: &Script, (scope, turn): (usize, &Turn)) -> Option<Input> {
        let (first, mut walked) = (self.invocations.len(), script.invocations(commands));
        let is_on_trial = walked.is_empty()
            && commands.len() == 1
            && matches!(script.line.commands[commands.start].stdin, Source::Inherited);
        if is_on_trial {
            let trial = self.scopes.open(scope, Kind::Subshell);
            self.command(commands.start, script, trial, turn);
            walked = first..self.invocations.len().min(first + 1);
        }
        let output = turn.output_of(commands).cloned().unwrap_or_else(|| self.output_of(&walked));
        self.invocations.truncate(first);
        output.listed.then_some(output)
    }

    /// Makes a command's assignments, and gives the scope that it runs in. In front of a program they last only for it.
    fn assign(
        &mut self,
        command: &Command,
        script: &Script,
        (scope, turn): (usize, &Turn),
        is_for_a_program: bool,
        is_passed_over: bool,
    ) -> usize {
        let is_passing = is_for_a_program && !command.assignments.is_empty();
        let scope = if is_passing { self.scopes.open(scope, Kind::Call) } else { scope };
        for assignment in &command.assignments {
            let mut fields = Vec::new();
            for word in &assignment.values {
                let expand = |it: &Expander| if assignment.splits { it.fields(word) } else { vec![it.single(word)] };
                fields.extend(self.expand(script, (scope, turn), expand));
            }
            // A script on the disk empties a variable in order to fill it later, as a trap that runs at its end finds it.
            let is_doubtful =
                |text: &str| is_passed_over || (self.is_in_a_file && text.is_empty()) || text.len() > LONGEST_VALUE;
            let value = |field: Field| if is_doubtful(&field.text) { UNKNOWN.to_owned() } else { field.text };
            let values: Vec<_> = fields.into_iter().take(MOST_VALUES).map(value).collect();
            self.assigned.push((assignment.name.clone(), values.first().cloned().unwrap_or_default()));
            let assign = if is_passing { Scopes::declare } else { Scopes::set };
            assign(&mut self.scopes, scope, &assignment.name, values, is_passing || assignment.exports);
        }
        scope
    }

    fn printed_by(&self, commands: &Range<usize>, script: &Script, turn: &Turn) -> Input {
        turn.output_of(commands).cloned().unwrap_or_else(|| self.output_of(&script.invocations(commands)))
    }

    /// The output of a pipeline or substitution: its last command's, or else some of the paths that one has listed.
    pub fn output_of(&self, invocations: &Range<usize>) -> Input {
        let invocations = self.invocations.get(invocations.clone()).unwrap_or_default();
        match invocations.last() {
            Some(last) if last.output.text.is_some() || last.output.file.is_some() => last.output.clone(),
            _ => invocations.iter().rev().take(MOST_WORDS).find_map(|it| it.output.narrowed()).unwrap_or_default(),
        }
    }
}

pub fn cost(fields: &[Field]) -> usize {
    fields.iter().map(|field| field.text.len() + WORD_COST).sum()
}

impl Script<'_> {
    /// The walk's scope for one of the line's.
    pub fn enter(&mut self, scope: usize, scopes: &mut Scopes) -> usize {
        match self.scopes.get(&scope) {
            Some(&known) => known,
            None if scope == 0 => self.outer.scope,
            None => {
                let parent = self.enter(self.line.scopes[scope], scopes);
                *self.scopes.entry(scope).or_insert(scopes.open(parent, Kind::Subshell))
            }
        }
    }

    pub fn first_invocation(&self, command: usize) -> Option<usize> {
        self.starts.get(command.checked_sub(self.first)?).copied()
    }

    /// The invocations of these commands. A heredoc's substitutions come after its command, so they give none.
    fn invocations(&self, commands: &Range<usize>) -> Range<usize> {
        self.first_invocation(commands.start)
            .zip(self.first_invocation(commands.end))
            .map_or(0..0, |(start, end)| start..end)
    }
}
