//! Turns a line of bash, PowerShell or cmd into commands that know their words and where their output goes.
//!
//! The parsers are recursive descent without backtracking, so their time is linear in the line's length. That is why
//! they are no library's: a verdict must never depend on a deadline, and the parsers on offer backtrack exponentially
//! well inside the nesting limit.

mod bash;
mod braces;
mod cmd;
mod cursor;
mod dialect;
mod form;
mod frame;
mod powershell;
mod word;

use std::fmt;
use std::ops::Range;
use std::rc::Rc;

pub use braces::expand_braces;
pub use dialect::Dialect;
pub use form::{Cut, Form};
pub use word::{HOME, OUTER, Part, Word};

/// The longest line that is parsed, in bytes.
pub const MAX_LINE: usize = 1 << 20;
/// With more commands or pieces of words than this, a line would take too much memory to judge.
pub const MAX_COMMANDS: usize = 10_000;
const MAX_PIECES: usize = 100_000;
/// How deep groups, substitutions and wrappers may nest.
pub const MAX_NESTING: usize = 64;

/// A parsed line.
#[derive(Debug, Default)]
pub struct Line {
    /// Every simple command, a substitution's before the command that holds it.
    pub commands: Vec<Command>,
    /// The commands of each pipeline whose stages are all simple commands, in the order in which the pipelines end.
    pub pipelines: Vec<Vec<usize>>,
    /// Functions and aliases that the line defines.
    pub shadowed: Vec<String>,
    /// In the order in which they begin.
    pub functions: Vec<Function>,
    /// In the order in which they begin. Only bash's are known.
    pub branches: Vec<Branch>,
    /// For each scope, the one around it. Scope 0 is the shell itself. Subshells, substitutions, the stages of a
    /// pipeline, background jobs and functions open the others.
    pub scopes: Vec<usize>,
    /// Whether the line is only simple commands joined by `&&`, `||`, `;`, `|` or newlines, with no comment.
    pub flat: bool,
    pub dialect: Dialect,
}

#[derive(Debug)]
pub struct Function {
    /// In PowerShell it is in small letters, as are the names of its parameters.
    pub name: String,
    pub parameters: Vec<String>,
    pub commands: Range<usize>,
    pub scope: usize,
}

/// Commands that run only on a condition: a part of an `if` or a `case`, or what follows `&&` or `||`.
#[derive(Debug)]
pub struct Branch {
    pub condition: Condition,
    pub commands: Range<usize>,
}

#[derive(Debug)]
pub enum Condition {
    /// The arms of one `case` share its subject.
    Fits {
        subject: Rc<Word>,
        patterns: Vec<Word>,
    },
    Ended {
        command: usize,
        with_success: bool,
    },
}

/// A simple command. The variable of a `for` loop appears as a command that is only an assignment.
#[derive(Debug, Default)]
pub struct Command {
    pub span: Range<usize>,
    pub assignments: Vec<Assignment>,
    pub words: Vec<Word>,
    /// A PowerShell expression has no words, and prints its value.
    pub value: Option<Word>,
    pub stdin: Source,
    pub stdout: Sink,
    pub stderr: Sink,
    /// The targets of the command's output redirects. The first command of a group also has the group's.
    pub writes: Vec<Write>,
    /// Whether its output can reach whoever ran the line, directly or through a pipeline.
    pub visible: bool,
    /// It is by itself a stage of a pipeline, and not the first.
    pub is_later_stage: bool,
    pub background: bool,
    pub scope: usize,
}

#[derive(Debug)]
pub struct Write {
    pub target: Word,
    /// What the file holds stays.
    pub appends: bool,
    /// The text of the compound command, if the redirect is that of a whole group, loop or branch.
    pub group: Option<Rc<str>>,
}

/// `NAME=value`, or a loop's variable with each value that it takes.
#[derive(Debug)]
pub struct Assignment {
    pub name: String,
    pub values: Vec<Word>,
    /// Each value may become several, as a loop's and an array's do.
    pub splits: bool,
    pub exports: bool,
}

/// Where an output stream goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sink {
    /// To whoever ran the line.
    #[default]
    Agent,
    Null,
    Pipe,
    /// To a file, a substitution or another descriptor.
    Captured,
    /// The line does not tell: the command is in a function, or `exec` moves the shell's streams.
    Unknown,
}

/// Where standard input comes from.
#[derive(Clone, Debug, Default)]
pub enum Source {
    #[default]
    Inherited,
    /// The commands of the pipeline's earlier stages.
    Pipe(Range<usize>),
    File(Word),
    /// A heredoc or a here-string.
    Text(Word),
}

/// Why a line was not parsed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unparsed {
    TooLong,
    TooDeep,
    TooMany,
    Syntax { expected: &'static str, at: usize },
}

impl fmt::Display for Unparsed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLong => write!(f, "the line, or what it expands to, is past the limit of 1 MB"),
            Self::TooDeep => write!(f, "the line nests past the limit of {MAX_NESTING}"),
            Self::TooMany => write!(f, "the line is past the limit of {MAX_COMMANDS} commands or {MAX_PIECES} words"),
            Self::Syntax { expected, at } => write!(f, "the line does not parse: expected {expected} at byte {at}"),
        }
    }
}

/// Parses a whole line of bash.
pub fn parse(text: &str) -> Result<Line, Unparsed> {
    parse_as(Dialect::Bash, text)
}

/// Parses a whole line, which may span several lines of text.
pub fn parse_as(dialect: Dialect, text: &str) -> Result<Line, Unparsed> {
    if text.len() > MAX_LINE {
        return Err(Unparsed::TooLong);
    }
    let mut tree = frame::Tree::new();
    match dialect {
        Dialect::Bash => bash::Cursor::new(text, &mut tree, 0, 0).script()?,
        Dialect::PowerShell => powershell::Cursor::new(text, &mut tree, 0, 0).script()?,
        Dialect::Cmd => cmd::Cursor::new(text, &mut tree, 0, 0).script()?,
    }
    Ok(tree.into_line(dialect))
}

pub fn is_name(text: &str) -> bool {
    !text.is_empty()
        && !text.starts_with(|c: char| c.is_ascii_digit())
        && text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
}

/// Splits `NAME=value`, or gives `None` if the text is no assignment.
pub fn split_assignment(text: &str) -> Option<(&str, &str)> {
    text.split_once('=').filter(|(name, _)| is_name(name))
}

/// The commands that have words, with `|` between those, and `?` for a word that has something to expand.
#[cfg(test)]
fn commands_in(dialect: Dialect, text: &str) -> Vec<String> {
    let line = parse_as(dialect, text).unwrap();
    let words = |command: &Command| command.words.iter().map(|it| it.literal().unwrap_or("?".into())).collect();
    line.commands.iter().map(words).map(|words: Vec<_>| words.join("|")).filter(|it| !it.is_empty()).collect()
}
