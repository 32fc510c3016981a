//! The schema of `[[wrapper]]`. The build script shares this file.

use serde::{Deserialize, Serialize};

use super::pattern::{Glob, Patterns};
use super::schema::Examples;
use crate::shell::Dialect;

/// A program that starts another command.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wrapper {
    #[serde(rename = "match")]
    pub patterns: Patterns,
    #[serde(default)]
    pub runs: Runs,
    /// The language of the line or script that it runs.
    #[serde(default)]
    pub dialect: Dialect,
    /// Own options that take a value.
    pub values: Option<Glob>,
    /// Own options whose value is the code to run.
    pub script: Option<Glob>,
    /// The own option that names the working directory.
    pub chdir: Option<Glob>,
    /// Own options whose value is a variable that the command does not get.
    pub unsets: Option<Glob>,
    /// The variable in which the command finds the first of its own operands.
    pub sets: Option<String>,
    /// Own options with which the command gets no variable but those named.
    pub clears: Option<Glob>,
    /// For `code`: the functions whose first argument is a line for a shell, or a command's words.
    pub calls: Option<Glob>,
    /// Own options with which nothing is started.
    pub unless: Option<Glob>,
    /// How many operands of its own come before the command.
    #[serde(default)]
    pub operands: usize,
    /// The own option that introduces the command, as `-m` does.
    pub via: Option<Glob>,
    /// The own option whose value is the program. The words after its own are then only arguments.
    pub program: Option<Glob>,
    /// A word anywhere that introduces a command, and the word that ends it.
    pub after: Option<Glob>,
    pub until: Option<Glob>,
    /// The programs that it is known to start; with any other word it is no wrapper.
    pub only: Option<Glob>,
    /// The proxy may stand in front of it.
    #[serde(default)]
    pub transparent: bool,
    /// It passes on the output of a command that runs elsewhere, so the proxy may stand in front of it. Unlike a
    /// transparent wrapper, it still counts as a command of its own for permissions.
    #[serde(default)]
    pub relays: bool,
    /// Own options with which it relays nothing, and those with which it asks for a terminal.
    pub relays_unless: Option<Glob>,
    pub terminal: Option<Glob>,
    /// It ends the command after the time that its last operand gives.
    #[serde(default)]
    pub limits_time: bool,
    /// The command runs on another machine or in a container, and starts in this folder.
    pub remote: Option<String>,
    #[serde(default)]
    pub within: Within,
    /// The own option whose value stands, in the command, for each word of the input.
    pub placeholder: Option<Glob>,
    /// The words of its input, or the paths that it lists, become the command's last arguments.
    #[serde(default)]
    pub appends_input: bool,
    /// A word after which the line itself lists that input.
    pub lists_input: Option<Glob>,
    /// It condenses output itself.
    #[serde(default)]
    pub proxy: bool,
    #[serde(default)]
    pub examples: Examples,
}

/// Where a wrapper's command runs, and so which variables it sees and whether its `cd` lasts.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Within {
    #[default]
    Program,
    Subshell,
    Shell,
}

/// What a wrapper does with the words after its own.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Runs {
    /// Starts them as a program and its arguments.
    #[default]
    Command,
    /// Joins them and gives them to a shell.
    Line,
    /// Gives the first of them to a shell.
    First,
    /// Is a shell: runs the string after `-c`, a script file or its input.
    Shell,
    /// Is an interpreter of another language.
    Code,
    Nothing,
}
