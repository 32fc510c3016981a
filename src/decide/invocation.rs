//! A command as it will really be started: expanded, unwrapped and placed.

use std::ops::Range;

use super::expand::Field;
use super::place::resolve;
use crate::store::clipped;
use crate::table::{Arguments, Tool, Wrapper, is_one_of};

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
    /// The invocations whose output it runs as code.
    pub code_sources: Range<usize>,
    /// The resolved paths that its redirects write to.
    pub writes: Vec<String>,
    /// The end of the run of invocations, just after this one, that it starts.
    pub descendants_end: usize,
}

/// What a command inherits from the line, or from the wrapper that starts it.
#[derive(Clone, Debug, Default)]
pub struct Surroundings {
    /// The index of the line's command that it is, or is inside of.
    pub command: usize,
    /// The wrapper that starts it.
    pub parent: Option<usize>,
    pub depth: usize,
    pub cwd: String,
    pub visible: bool,
    pub input: Input,
}

#[derive(Clone, Debug, Default)]
pub struct Input {
    /// The invocations of the pipeline's earlier stages.
    pub upstream: Range<usize>,
    /// The text, if the line tells.
    pub text: Option<std::rc::Rc<str>>,
    /// The invocations substituted into a here-string or a `< <( )`.
    pub sources: Range<usize>,
    /// Whether it comes through a pipe, and whether from a file or a heredoc.
    pub piped: bool,
    pub redirected: bool,
}

impl<'t> Invocation<'t> {
    pub fn new(fields: &[Field], tools: Vec<&'t Tool>, mut surroundings: Surroundings) -> Self {
        let arguments = Arguments::read(fields.iter().map(|field| field.text.clone()).collect(), &tools);
        let first_operand = arguments.operands.first().copied().unwrap_or(usize::MAX);
        for option in arguments.options.iter().take_while(|option| option.word < first_operand) {
            if let Some(folder) = &option.value
                && tools.iter().any(|tool| is_one_of(tool.chdir.as_ref(), &option.name))
            {
                surroundings.cwd = resolve(&surroundings.cwd, folder);
            }
        }
        Self {
            arguments,
            tools,
            spans: fields.iter().map(|field| field.span.clone()).collect(),
            fixed: fields.iter().all(|field| field.fixed),
            surroundings,
            wrapper: None,
            code_sources: 0..0,
            writes: Vec::new(),
            descendants_end: 0,
        }
    }

    pub fn program(&self) -> &str {
        self.arguments.program()
    }

    /// What it prints, for the few commands whose output follows from the line.
    pub fn output(&self) -> Option<String> {
        let operands = || self.arguments.operands.iter().map(|&index| self.arguments.words[index].as_str());
        match self.program() {
            "echo" => Some(operands().collect::<Vec<_>>().join(" ").replace("\\n", "\n")),
            "printf" => {
                let pieces = operands().map(|piece| piece.replace("%s", "").replace("\\n", "\n"));
                Some(pieces.filter(|piece| !piece.trim().is_empty()).collect::<Vec<_>>().join("\n"))
            }
            "pwd" => Some(self.surroundings.cwd.clone()),
            "which" | "command" if self.wrapper.is_none() => operands().next().map(str::to_owned),
            "cat" if operands().all(|operand| operand == "-") => {
                self.surroundings.input.text.as_deref().map(Into::into)
            }
            "tee" => self.surroundings.input.text.as_deref().map(Into::into),
            _ => None,
        }
    }

    /// The program's name and its words, without the options before its subcommand.
    pub fn plain_words(&self) -> Vec<String> {
        let has_globals = self.tools.iter().any(|tool| tool.global.is_some() || tool.skip.is_some());
        let start = self.arguments.operands.first().copied().filter(|_| has_globals).unwrap_or(1);
        std::iter::once(self.program().to_owned()).chain(self.arguments.words.iter().skip(start).cloned()).collect()
    }

    /// Its words as a person would type them, cut to a readable length.
    pub fn display(&self) -> String {
        let quoted = self.arguments.words.iter().take(40).map(|word| match word.contains(char::is_whitespace) {
            true => shell_words::quote(word),
            false => word.into(),
        });
        let text = quoted.collect::<Vec<_>>().join(" ");
        let shown = clipped(&text, 160);
        if shown.len() < text.len() { format!("{shown}…") } else { text }
    }
}
