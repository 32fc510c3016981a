//! A word before expansion, in any dialect.

use std::ops::Range;

use super::Form;

/// `${?NAME}` is no syntax of the shell's. It stands for a variable that an outer shell has expanded already, to a
/// value that the line does not tell.
pub const OUTER: &str = "${?";

/// The variable that PowerShell's `$home` and `~` are read as. It is not the environment's `HOME`.
pub const HOME: &str = "~";

/// One word of a command, before expansion.
#[derive(Clone, Debug, Default)]
pub struct Word {
    pub span: Range<usize>,
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug)]
pub enum Part {
    /// Unquoted text, in which `~`, braces and globs are live.
    Bare(String),
    Quoted(String),
    /// `$NAME`, `${NAME}`, `$1` or `$@`.
    Variable {
        name: String,
        quoted: bool,
        form: Form,
    },
    /// `$( )`, backticks or `<( )`, with the commands inside.
    Substitution {
        commands: Range<usize>,
        quoted: bool,
    },
    /// All the values of an array at once.
    List(String),
    /// What parts the items of a PowerShell array, or of a list in cmd.
    Comma,
    /// See `OUTER`.
    Outer(String),
    /// Arithmetic, an array or another expansion whose value the line does not tell.
    Opaque,
}

impl Part {
    /// A variable whose value is not split into words.
    pub(super) fn variable(name: impl Into<String>) -> Self {
        Self::Variable { name: name.into(), quoted: true, form: Form::Plain }
    }
}

impl Word {
    pub fn plain(span: Range<usize>, text: &str) -> Self {
        Self { span, parts: vec![Part::Quoted(text.to_owned())] }
    }

    pub(super) fn of(parts: Vec<Part>) -> Self {
        Self { span: 0..0, parts }
    }

    /// `"$@"`.
    pub(super) fn all_arguments() -> Self {
        Self::of(vec![Part::variable("@")])
    }

    /// The word as it was typed.
    pub fn source<'a>(&self, line: &'a str) -> &'a str {
        line.get(self.span.clone()).unwrap_or_default()
    }

    /// The text without its quotes, if the word has no variable or substitution.
    pub fn literal(&self) -> Option<String> {
        self.parts.iter().try_fold(String::new(), |whole, part| match part {
            Part::Bare(text) | Part::Quoted(text) => Some(whole + text),
            _ => None,
        })
    }

    /// Whether the shell passes this word on as its literal text, with no glob, brace or tilde to expand.
    pub fn is_fixed(&self) -> bool {
        self.parts.iter().enumerate().all(|(index, part)| match part {
            Part::Bare(text) => !(text.contains(['*', '?', '[', '{']) || index == 0 && text.starts_with('~')),
            part => matches!(part, Part::Quoted(_)),
        })
    }

    pub(super) fn push_text(&mut self, more: &str, quoted: bool) {
        match (self.parts.last_mut(), quoted) {
            (Some(Part::Quoted(text)), true) | (Some(Part::Bare(text)), false) => text.push_str(more),
            (_, true) => self.parts.push(Part::Quoted(more.to_owned())),
            (_, false) => self.parts.push(Part::Bare(more.to_owned())),
        }
    }

    pub(super) fn push_char(&mut self, next: char, quoted: bool) {
        self.push_text(next.encode_utf8(&mut [0; 4]), quoted);
    }
}
