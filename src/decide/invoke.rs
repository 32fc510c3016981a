//! One step of the walk: a command with its words expanded, and everything that it starts.

use super::builtins;
use super::expand::{Field, MOST_WORDS};
use super::invocation::{Invocation, is_harmless};
use super::loss::Loss;
use super::path::{UNKNOWN, resolve};
use super::scopes::{ARGUMENTS, Kind, OTHER_FOLDERS, SCRIPT};
use super::surroundings::{Input, Surroundings};
use super::walk::{COMMAND_COST, OPTION_COST, Unread, Walk, cost, path_cost};
use super::wrapped::{Wrapped, unwrap};
use crate::shell::{self, MAX_NESTING, Unparsed};
use crate::table::{Arguments, Runs, Within, Wrapper, program_name};

/// What stands for each path or word of the input where no option names something else.
const PLACEHOLDER: &str = "{}";

impl<'t> Walk<'t> {
    pub fn invoke(&mut self, fields: &[Field], surroundings: Surroundings) {
        let program = fields.first().map_or("", |first| program_name(&first.text));
        self.work += COMMAND_COST + surroundings.cwd.len();
        let mut invocation =
            Invocation::new(fields, self.table.tools(program, surroundings.dialect, false), surroundings);
        self.work += invocation.arguments.options.len() * OPTION_COST;
        let wrapping = self.table.wrappers(&invocation.arguments.names()).find_map(|wrapper| {
            let matched = invocation.arguments.matches_any(&wrapper.patterns)?;
            Some((wrapper, unwrap(wrapper, fields, matched)?))
        });
        if let Some((wrapper, wrapped)) = &wrapping {
            invocation.wrapper = Some(wrapper);
            invocation.passage = wrapped.passage(wrapper, &invocation.arguments);
            invocation.limits_time = wrapped.limits_time(wrapper, &invocation.arguments);
            invocation.arguments.disown(&wrapped.embedded);
        }
        // In `$(curl …) args` the download is itself the command.
        invocation.code_sources = fields.first().map_or(0..0, |first| first.sources.clone());
        // A file that the line has written and now names is as good as input: the SQL of `psql -f`, the code of `python`.
        let written = self.disk.written_and_named(&invocation.arguments, &invocation.surroundings);
        invocation.note_output(fields, written.clone(), self.is_guessing);
        let runs_input =
            wrapping.as_ref().is_some_and(|(wrapper, wrapped)| wrapped.runs_input && wrapper.runs != Runs::Code);
        if invocation.surroundings.input.text.is_none() && wrapping.as_ref().is_none_or(|(it, _)| it.runs == Runs::Code)
        {
            invocation.surroundings.input.text = written;
        }
        invocation.note_databases(&self.scopes);
        invocation.branches = self.disk.switched_to(&invocation.surroundings).cloned();
        self.note_environment(&mut invocation);
        self.note_touches(&mut invocation);
        self.note_collision(&mut invocation, fields);
        if !invocation.touches.is_empty() && invocation.writes_its_input() {
            for touch in &invocation.touches {
                self.disk.write(touch, invocation.surroundings.input.text.as_ref());
            }
        }
        self.assigned.extend(builtins::apply(&invocation, fields, &self.disk, &mut self.scopes));
        let index = self.invocations.len();
        self.invocations.push(invocation);
        self.note_script(index, fields, wrapping.as_ref().and_then(|(_, wrapped)| wrapped.file), runs_input);
        self.call(index, fields);
        if let Some((wrapper, wrapped)) = wrapping {
            self.descend(index, wrapper, wrapped, fields);
        }
        self.invocations[index].descendants_end = self.invocations.len();
    }

    /// Marks the invocations from `first` on.
    pub fn mark_turn(&mut self, first: usize, is_a_later_turn: bool) {
        if is_a_later_turn {
            self.invocations[first..].iter_mut().for_each(|invocation| invocation.is_a_later_turn = true);
        }
    }

    fn note_touches(&mut self, invocation: &mut Invocation<'t>) {
        invocation.is_in_a_new_folder = self.disk.is_new(&invocation.surroundings.cwd);
        let operations: Vec<_> = self.table.operations(&invocation.arguments).collect();
        if operations.is_empty() {
            return;
        }
        // What a user's file says about the options of a program that we know must not hide a path from a rule.
        let tools = self.table.tools(invocation.arguments.names()[0], invocation.surroundings.dialect, true);
        let is_disputed = tools.len() < invocation.tools.len() && tools.iter().any(|tool| tool.values.is_some());
        let reread = is_disputed.then(|| Arguments::read(invocation.arguments.words.clone(), &tools));
        let (arguments, surroundings) = (reread.as_ref().unwrap_or(&invocation.arguments), &invocation.surroundings);
        let listed = self.disk.listed(&operations, arguments, surroundings);
        let may_lose = !surroundings.remote && !is_harmless(&invocation.arguments, &invocation.tools);
        for &operation in &operations {
            let Some(paths) = self.disk.typed(operation, arguments, surroundings, &listed) else { continue };
            for typed in &paths {
                self.work += path_cost(surroundings.cwd.len() + typed.path.len());
                if !self.is_spent() {
                    self.disk.note(typed, surroundings, &mut invocation.touches);
                }
            }
            if may_lose && !self.is_spent() {
                let others = self.scopes.other_folders(surroundings.scope);
                let others = &others[..others.len().min(self.guesses_left / paths.len().max(1))];
                self.guesses_left -= others.len() * paths.len().max(1);
                invocation.losses.extend(Loss::of_operation(operation, &paths, surroundings, others));
            }
        }
        if !listed.is_empty() {
            invocation.output = Input { text: Some(listed.join("\n").into()), listed: true, ..Input::default() };
        } else if invocation.output.text.is_none() {
            invocation.output.text = self.disk.printed(&operations, arguments, surroundings).map(Into::into);
        }
    }

    fn descend(&mut self, index: usize, wrapper: &'t Wrapper, mut wrapped: Wrapped, fields: &[Field]) {
        let mut inner = self.inside(index, wrapper, &wrapped);
        let invocation = &mut self.invocations[index];
        let input = &invocation.surroundings.input;
        let fed = [&input.upstream, &input.sources].into_iter().find(|range| wrapped.runs_input && !range.is_empty());
        invocation.code_sources = fed.unwrap_or(&wrapped.code_sources).clone();
        if wrapped.runs_input && wrapper.runs != Runs::Code {
            wrapped.scripts.extend(std::mem::take(&mut inner.input).text.as_deref().map(str::to_owned));
        }
        if inner.depth > MAX_NESTING {
            let words: Vec<_> = fields.iter().map(|field| field.text.as_str()).collect();
            return self.unread.push(Unread { text: words.join(" "), dialect: inner.dialect, why: Unparsed::TooDeep });
        }
        let supply = match wrapper.appends_input {
            _ if invocation.output.listed => Some(invocation.output.clone()),
            _ if !wrapped.listed_input.is_empty() => {
                Some(Input { text: Some(wrapped.listed_input.join("\n").into()), ..Input::default() })
            }
            true => Some(std::mem::take(&mut inner.input)),
            false => None,
        };
        let cleared = if wrapped.clears { self.table.variables_of_rules() } else { &[] };
        for name in wrapped.unset.iter().chain(cleared) {
            self.scopes.declare(inner.scope, name, vec![String::new()], true);
        }
        if let Some((name, value)) = wrapper.sets.as_ref().zip(wrapped.first_operand) {
            self.scopes.declare(inner.scope, name, vec![value], true);
        }
        for command in &wrapped.commands {
            // Assignments that a wrapper such as `env` was given count like the line's own.
            let own = fields.iter().take(if wrapped.embedded.is_empty() { wrapped.own_end } else { 0 });
            for (name, value) in own.filter_map(|field| shell::split_assignment(&field.text)).take(MOST_WORDS) {
                self.assigned.push((name.to_owned(), value.to_owned()));
                self.scopes.declare(inner.scope, name, vec![value.to_owned()], true);
            }
            let placeholder = wrapped.placeholder.as_deref().unwrap_or(PLACEHOLDER);
            self.supplied(command, supply.as_ref(), placeholder, wrapper.appends_input, &inner);
        }
        if let Some(arguments) = wrapped.arguments {
            self.scopes.declare(inner.scope, ARGUMENTS, arguments, false);
        }
        if let Some(name) = wrapped.script_name {
            self.scopes.declare(inner.scope, SCRIPT, vec![name], false);
        }
        inner.dialect = wrapper.dialect;
        for text in wrapped.scripts {
            self.work += text.len();
            if !self.is_spent() {
                self.script(&text, &inner);
            }
        }
    }

    /// The surroundings of what a wrapper starts.
    fn inside(&mut self, index: usize, wrapper: &Wrapper, wrapped: &Wrapped) -> Surroundings {
        let outer = &self.invocations[index].surroundings;
        let (kind, cwd) = match wrapper.remote.as_deref() {
            Some("~") => (Kind::Remote, self.place.home.as_str()),
            Some(_) => (Kind::Remote, UNKNOWN),
            None if wrapper.within == Within::Shell => (Kind::Call, outer.cwd.as_str()),
            None if wrapper.within == Within::Subshell => (Kind::Subshell, outer.cwd.as_str()),
            None => (Kind::Program, outer.cwd.as_str()),
        };
        let (cwd, scope) = (
            resolve(cwd, &outer.spelled(wrapped.folder.as_deref().unwrap_or("."))),
            self.scopes.open(outer.scope, kind),
        );
        self.scopes.change_folder(scope, cwd.clone());
        if wrapped.folder.is_some() {
            self.scopes.set(scope, OTHER_FOLDERS, Vec::new(), true);
        }
        let remote = outer.remote || kind == Kind::Remote;
        Surroundings { parent: Some(index), depth: outer.depth + 1, cwd, scope, remote, ..outer.clone() }
    }

    /// Starts a command with each word of the supply in its placeholder's stead, or else with all of them at its end.
    fn supplied(
        &mut self,
        command: &[Field],
        supply: Option<&Input>,
        placeholder: &str,
        appends: bool,
        inner: &Surroundings,
    ) {
        let words = supply.map(Input::words).unwrap_or_default();
        let mut start = |command: &[Field], is_a_later_turn: bool| {
            self.work += cost(command);
            if !self.is_spent() {
                let first = self.invocations.len();
                self.invoke(command, inner.clone());
                self.mark_turn(first, is_a_later_turn);
            }
            !self.is_spent()
        };
        if words.is_empty() || !command.iter().any(|field| field.text.contains(placeholder)) {
            let more = words.into_iter().filter(|_| appends).map(Field::of);
            start(&command.iter().cloned().chain(more).collect::<Vec<_>>(), false);
            return;
        }
        let varies = words.len() > 1 || words[0].contains('*');
        for (turn, word) in words.into_iter().enumerate() {
            let fill = |field: &Field| {
                if field.text.contains(placeholder) {
                    Field { varies, ..Field::of(field.text.replacen(placeholder, word, MOST_WORDS)) }
                } else {
                    Field { span: field.span.clone().filter(|_| turn == 0), ..field.clone() }
                }
            };
            if !start(&command.iter().map(fill).collect::<Vec<_>>(), turn > 0) {
                return;
            }
        }
    }
}
