//! A command as it will really be started: expanded, unwrapped and placed.

use std::ops::Range;
use std::rc::Rc;

use super::expand::Field;
use super::loss::Loss;
use super::path::UNKNOWN;
use super::scopes::Scopes;
use super::surroundings::{Input, Surroundings};
use super::touch::Touch;
use super::wrapped::Passage;
use crate::shell::Sink;
use crate::store::clipped;
use crate::table::{Arguments, Glob, Layered, Table, Tool, Wrapper, is_one_of};

/// How much of a command a message quotes.
const SHOWN_WORDS: usize = 40;
const SHOWN_LENGTH: usize = 160;

#[derive(Debug)]
pub struct Invocation<'t> {
    pub arguments: Arguments,
    pub tools: Vec<&'t Tool>,
    /// For each word, where it stands in the line.
    pub spans: Vec<Option<Range<usize>>>,
    /// Whether the program will receive its words exactly as they are here.
    pub fixed: bool,
    pub surroundings: Surroundings,
    /// How it starts other commands, if it does.
    pub wrapper: Option<&'t Wrapper>,
    /// What becomes of the output of the commands that it starts.
    pub passage: Passage,
    /// It ends what it starts after a while.
    pub limits_time: bool,
    /// Where the shell that starts it sends its output.
    pub stdout: Sink,
    /// It is by itself a stage of a pipeline of bash, and not the first.
    pub is_later_stage: bool,
    pub redirects: Vec<Redirect>,
    /// The invocations whose output it runs as code.
    pub code_sources: Range<usize>,
    pub touches: Vec<Touch>,
    pub losses: Vec<Loss>,
    pub is_in_the_background: bool,
    /// It is a command of a loop again, with another value.
    pub is_a_later_turn: bool,
    /// The file after its `<`, as it was typed.
    pub input_file: Option<String>,
    /// The values of the variables that rules ask about.
    pub environment: Vec<(String, Vec<String>)>,
    /// What it may act on, if a rule asks about that.
    pub targets: Vec<String>,
    /// The branches that it may run on, if the line has switched.
    pub branches: Option<Vec<String>>,
    /// The line itself has made the folder that it runs in.
    pub is_in_a_new_folder: bool,
    /// The databases that its arguments name, or else its environment.
    pub databases: Vec<String>,
    /// It is a function's call of itself, which goes on beside it.
    pub forks_itself: bool,
    /// What it prints, for the few commands whose output follows from the line.
    pub output: Input,
    /// The end of the run of invocations, just after this one, that it starts.
    pub descendants_end: usize,
}

/// A file that a command's output is redirected to.
#[derive(Debug)]
pub struct Redirect {
    /// The position of the file's path among the command's touches.
    pub touch: usize,
    /// Where the file's name stands, if that is in the line itself.
    pub span: Option<Range<usize>>,
    /// The text of the compound command, if the redirect is that of a whole group, loop or branch.
    pub group: Option<Rc<str>>,
}

impl<'t> Invocation<'t> {
    pub fn new(fields: &[Field], tools: Vec<&'t Tool>, mut surroundings: Surroundings) -> Self {
        let arguments = Arguments::read(fields.iter().map(Field::plain).collect(), &tools);
        let first_operand = arguments.operands.first().copied().unwrap_or(usize::MAX);
        for option in arguments.options.iter().take_while(|option| option.word < first_operand) {
            if let Some(folder) = &option.value
                && tools.iter().any(|tool| is_one_of(tool.chdir.as_ref(), &option.name))
            {
                surroundings.cwd = surroundings.resolve(folder);
            }
        }
        Self {
            arguments,
            tools,
            spans: fields.iter().map(|field| field.span.clone()).collect(),
            fixed: fields.iter().all(|field| field.fixed),
            surroundings,
            wrapper: None,
            passage: Passage::Closed,
            limits_time: false,
            stdout: Sink::Agent,
            is_later_stage: false,
            redirects: Vec::new(),
            code_sources: 0..0,
            touches: Vec::new(),
            losses: Vec::new(),
            is_in_the_background: false,
            is_a_later_turn: false,
            input_file: None,
            environment: Vec::new(),
            targets: Vec::new(),
            branches: None,
            is_in_a_new_folder: false,
            databases: Vec::new(),
            forks_itself: false,
            output: Input::default(),
            descendants_end: 0,
        }
    }

    pub fn program(&self) -> &str {
        self.arguments.program()
    }

    /// The rules in force that may apply to it.
    pub fn rules<'r>(&self, table: &'r Table) -> Vec<Layered<'r>> {
        table.rules(&self.arguments, !self.touches.is_empty())
    }

    /// The resolved paths that its redirects write to.
    pub fn writes(&self) -> impl Iterator<Item = &str> {
        self.touches.iter().filter(|touch| touch.by_redirect).map(|touch| touch.path.as_str())
    }

    pub fn has_writes(&self) -> bool {
        self.writes().next().is_some()
    }

    pub fn note_databases(&mut self, scopes: &Scopes) {
        let arguments = &self.arguments;
        let tools = || self.tools.iter().filter(|tool| tool.holds_for(arguments.subcommand()));
        let globs = || tools().filter_map(|tool| tool.database.as_ref());
        let positions = tools().filter_map(|tool| tool.database_operand?.checked_sub(1));
        let operands = positions.filter_map(|position| arguments.texts(&arguments.operands).nth(position));
        let mut named: Vec<&str> = globs().flat_map(|glob| arguments.values(glob)).collect();
        named.extend(operands.filter(|_| named.is_empty()).collect::<Vec<_>>());
        if named.is_empty() {
            let variables = globs().flat_map(Glob::alternatives).filter_map(|name| name.strip_suffix('='));
            let values = variables.filter_map(|name| scopes.exported(self.surroundings.scope, name));
            named.extend(values.flatten().map(String::as_str));
        }
        self.databases = named.into_iter().map(str::to_owned).collect();
    }

    /// The program's name and its words, without the options before its subcommand.
    pub fn plain_words(&self) -> Vec<String> {
        let has_globals = self.tools.iter().any(|tool| tool.global.is_some() || tool.skip.is_some());
        let start = self.arguments.operands.first().copied().filter(|_| has_globals).unwrap_or(1);
        std::iter::once(self.program().to_owned()).chain(self.arguments.words.iter().skip(start).cloned()).collect()
    }

    /// What a message calls it.
    pub fn quoted(&self) -> String {
        if self.arguments.words.is_empty() { "this redirect".to_owned() } else { format!("`{}`", self.display()) }
    }

    /// Its words as a person would type them, cut to a readable length.
    pub fn display(&self) -> String {
        let quoted = self
            .arguments
            .words
            .iter()
            .take(SHOWN_WORDS)
            .map(|word| if word.contains(char::is_whitespace) { shell_words::quote(word) } else { word.into() });
        let text = quoted.collect::<Vec<_>>().join(" ").replace(UNKNOWN, "…");
        let shown = clipped(&text, SHOWN_LENGTH);
        if shown.len() < text.len() { format!("{shown}…") } else { text }
    }
}

/// Whether a command has an option such as `--dry-run`, with which it changes nothing.
pub fn is_harmless(arguments: &Arguments, tools: &[&Tool]) -> bool {
    let tools = tools.iter().filter(|tool| tool.holds_for(arguments.subcommand()));
    tools.filter_map(|tool| tool.harmless.as_ref()).any(|glob| arguments.has_switch(glob))
}
