//! Where a command runs, and what it reads.

use std::borrow::Cow;
use std::ops::Range;

use super::path::{UNKNOWN, from_windows, is_of_windows, resolve};
use crate::shell::Dialect;

/// A listing is a glob for each place: this for all that is in a folder, and with a name after it for some.
pub const ALL_BELOW: &str = "/**";
/// Stands where the shell splits a word, which no argument can hold.
pub const SPLIT: &str = "\0";

/// What a command inherits from the line, or from the wrapper that starts it.
#[derive(Clone, Debug, Default)]
pub struct Surroundings {
    /// The index of the line's command that it is, or is inside of.
    pub command: usize,
    /// The index of the first invocation of its command, which all turns of a loop share.
    pub first_turn: usize,
    /// The wrapper that starts it, or the call of the function that it is in.
    pub parent: Option<usize>,
    pub depth: usize,
    pub dialect: Dialect,
    pub cwd: String,
    pub scope: usize,
    /// It runs on another machine or in a container.
    pub remote: bool,
    pub visible: bool,
    /// It runs in a pipeline or in the background.
    pub forked: bool,
    /// It is in a script on the disk, in a part that is not seen to run.
    pub is_passed_over: bool,
    pub input: Input,
}

#[derive(Clone, Debug, Default)]
pub struct Input {
    /// The invocations of the pipeline's earlier stages.
    pub upstream: Range<usize>,
    /// The text, if the line tells.
    pub text: Option<std::rc::Rc<str>>,
    /// The resolved path of the file that it is, if it is all of one.
    pub file: Option<String>,
    /// Each line of the text is a glob for paths that a command has listed.
    pub listed: bool,
    /// The invocations substituted into a here-string or a `< <( )`.
    pub sources: Range<usize>,
    /// Whether it comes through a pipe, and whether from a file or a heredoc.
    pub piped: bool,
    pub redirected: bool,
}

impl Surroundings {
    /// Whether paths and variables are written here as on Windows.
    pub fn is_like_windows(&self) -> bool {
        self.dialect != Dialect::Bash || is_of_windows(&self.cwd)
    }

    /// A path that the command was given, with `/` between its names.
    pub fn spelled<'p>(&self, typed: &'p str) -> Cow<'p, str> {
        if self.is_like_windows() { from_windows(typed).into() } else { typed.into() }
    }

    pub fn resolve(&self, typed: &str) -> String {
        resolve(&self.cwd, &self.spelled(typed))
    }
}

impl Input {
    /// The objects that a PowerShell pipeline makes of it.
    pub fn items(&self) -> Vec<&str> {
        match self.text.as_deref() {
            Some(text) if self.listed => text.lines().collect(),
            text => text.unwrap_or(UNKNOWN).split(SPLIT).collect(),
        }
    }

    /// If it is a listing, what is left of it after a filter.
    pub fn narrowed(&self) -> Option<Self> {
        let narrow =
            |glob: &str| if glob.ends_with(ALL_BELOW) { format!("{glob}/{UNKNOWN}\n") } else { format!("{glob}\n") };
        let text: String = self.text.as_deref().filter(|_| self.listed)?.lines().map(narrow).collect();
        Some(Self { text: Some(text.into()), listed: true, ..Self::default() })
    }

    /// The arguments that a program such as `xargs` makes of it.
    pub fn words(&self) -> Vec<&str> {
        match self.text.as_deref() {
            Some(text) if self.listed => text.lines().collect(),
            text => text.unwrap_or(UNKNOWN).split_whitespace().collect(),
        }
    }
}
