//! What a table file may say; `docs/table.md` describes each key. The build script shares this file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::cmdlet::Cmdlet;
use super::format::{Format, Shape};
use super::lists::{Lists, Secrets};
use super::operation::{Act, Operation};
use super::pattern::{Glob, Patterns};
use crate::shell::Dialect;

/// The newest version of the file format that this release reads.
pub const VERSION: u32 = 1;

/// A rule file or `config.toml`: the two have the same keys.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    pub version: Option<u32>,
    /// The release that the file needs.
    pub min_version: Option<String>,
    /// The pack that this file's rules belong to.
    pub pack: Option<String>,
    pub opt_in: bool,

    pub route: Option<Routing>,
    /// The same for single hosts, by name.
    pub routes: BTreeMap<String, Routing>,
    pub prefer: Option<Form>,
    pub budget: Option<usize>,
    pub fail_mode: Option<FailMode>,
    pub redact: Option<bool>,
    pub ledger: Option<bool>,
    pub ledger_days: Option<u32>,
    pub originals_days: Option<u32>,
    pub undo: Option<bool>,
    pub undo_days: Option<u32>,
    pub undo_megabytes: Option<u32>,
    pub trace: Option<bool>,
    pub inject: Option<bool>,
    pub mcp: Option<bool>,
    pub note: Option<String>,

    pub disable: Vec<String>,
    pub packs: BTreeMap<String, bool>,
    pub allow_list: Option<AllowList>,
    pub context: Vec<Context>,
    pub rule: Vec<Rule>,
    pub tool: Vec<Tool>,
    pub wrapper: Vec<Wrapper>,
    pub operation: Vec<Operation>,
    pub cmdlet: Vec<Cmdlet>,
    pub format: Vec<Format>,
    pub lists: Lists,
    pub secrets: Secrets,
}

/// Which hosts get the shell route.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Routing {
    /// Those on which it leaves a command's environment as it was.
    #[default]
    Auto,
    /// Every host that has one.
    Shell,
    /// None.
    Rewrite,
}

/// The two forms of a rewrite.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    #[default]
    Proxy,
    Compact,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum FailMode {
    #[default]
    Allow,
    Block,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Proxy,
    Compact,
    Keep,
    Allow,
    Warn,
    Ask,
    Block,
}

/// What a command may do to the machine.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Read,
    Build,
    #[default]
    Change,
}

/// Why a command does not end by itself.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum Waits {
    /// It is a server or a watcher.
    Forever,
    /// It asks questions, or opens an editor or a prompt.
    ForInput,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub id: String,
    #[serde(rename = "match")]
    pub patterns: Patterns,
    pub action: Action,
    pub reason: Option<String>,
    pub to: Option<String>,
    /// The rules to which an `allow` rule makes an exception.
    #[serde(default)]
    pub overrides: Vec<String>,
    #[serde(default)]
    pub effect: Effect,
    pub shape: Option<Shape>,
    /// Takes the place of the `budget` setting for a line that holds the command.
    pub budget: Option<usize>,
    /// A `keep` rule for a command that prints next to nothing, so the rest of its line may still be condensed.
    #[serde(default)]
    pub neutral: bool,
    /// A `keep` rule that is only about the command's waiting, so it lapses once the command is sure to end.
    pub waits: Option<Waits>,
    /// Whether a `proxy` rule is about a build, test or linter. Without this key its effect and shape tell.
    pub works: Option<bool>,
    /// No `permit` lifts it.
    #[serde(default, rename = "final")]
    pub is_final: bool,
    /// Files of version 1 may have this key, since `rules eject` has copied it. It means nothing.
    #[serde(rename = "formerly")]
    _formerly: Option<BTreeMap<String, String>>,

    /// It also meets a program that no entry of the table names.
    #[serde(default)]
    pub unknown_programs: bool,
    #[serde(default)]
    pub with: Vec<Glob>,
    #[serde(default)]
    pub unless: Vec<Glob>,
    #[serde(default)]
    pub only: Vec<Glob>,
    pub min_operands: Option<usize>,
    pub max_operands: Option<usize>,
    /// `true`: it reads a pipe. `false`: the line gives it no input at all.
    pub piped: Option<bool>,
    /// `paths` is about the paths to which the command does one of these, and not about its operands.
    #[serde(default)]
    pub does: Vec<Act>,
    /// Whether such a path is on another machine.
    pub remote: Option<bool>,
    #[serde(default)]
    pub paths: Vec<Glob>,
    /// `paths` looks only at the last operand, or with `false` at all but the last.
    pub last_path: Option<bool>,
    #[serde(default)]
    pub except_paths: Vec<Glob>,
    #[serde(default)]
    pub writes: Vec<Glob>,
    #[serde(default)]
    pub spare_scratch: bool,
    #[serde(default)]
    pub text: Vec<String>,
    pub ignore_text: Option<String>,
    /// The subcommand has such a verb, and its object is one of `nouns`.
    pub verbs: Option<Glob>,
    #[serde(default)]
    pub nouns: Vec<Glob>,
    /// It passes if every database that it names is one for tests.
    #[serde(default)]
    pub spare_tests: bool,
    /// A regular expression whose group names databases in the text, in place of the one connected to.
    pub databases: Option<String>,
    #[serde(default)]
    pub forks_itself: bool,
    pub feeds: Option<Glob>,
    pub runs_output_of: Option<Glob>,
    pub branch: Option<Glob>,
    /// Applies to dry runs and `--help` as well.
    #[serde(default)]
    pub always: bool,

    #[serde(default)]
    pub examples: Examples,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Examples {
    #[serde(rename = "match")]
    pub matching: Vec<String>,
    pub miss: Vec<String>,
}

/// How a program reads its arguments.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    pub name: Glob,
    /// It holds only in lines of this dialect.
    pub dialect: Option<Dialect>,
    /// The usual name of the same program.
    pub is: Option<String>,
    /// `values`, `long`, `harmless`, the database and the secrets hold only for these subcommands.
    pub subcommands: Option<Glob>,
    /// Long options of which the program accepts any beginning.
    pub long: Option<Glob>,
    /// Options that take a value when they come before the first operand.
    pub global: Option<Glob>,
    /// Subcommands that have subcommands of their own, and take the global options again.
    pub groups: Option<Glob>,
    /// Options that take a value anywhere.
    pub values: Option<Glob>,
    /// Short options that take a value only if it is glued on.
    pub glued: Option<Glob>,
    /// Words before the subcommand that are neither option nor operand, such as `+nightly`.
    pub skip: Option<Glob>,
    /// The global option that names the working directory.
    pub chdir: Option<Glob>,
    /// `-name` is one option, not four.
    #[serde(default)]
    pub single_dash: bool,
    /// Options may start with a slash: `/s/q` is `-s` and `-q`, and `/p:x` is `-p=x`.
    #[serde(default)]
    pub slash: bool,
    /// Letter case makes no difference in its arguments.
    #[serde(default)]
    pub ignores_case: bool,
    /// What follows `--` goes to another program, so options there are still options.
    #[serde(default)]
    pub forwards: bool,
    /// Arguments with which the program changes nothing, so that policy lets it pass.
    pub harmless: Option<Glob>,
    /// Arguments with which a command that otherwise only reads may change something.
    pub changes: Option<Glob>,
    /// Options whose value is a secret, options whose value is `USER:SECRET`, and those with which the input is one.
    pub secret: Option<Glob>,
    pub login: Option<Glob>,
    pub secret_input: Option<Glob>,
    /// The operands from this one on, counted from 1, are secrets or give them after `=`.
    pub secret_operand: Option<usize>,
    /// Options and variables (`NAME=`) that name the database that it works on, and which of its operands does.
    pub database: Option<Glob>,
    pub database_operand: Option<usize>,
    /// What it does to the text of a pipe that it reads.
    pub filter: Option<Filter>,
}

/// How a program filters text.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Filter {
    /// How many operands are its pattern or script. With more it reads files, and not the pipe.
    pub operands: usize,
    /// Options that give the pattern or script in place of an operand.
    pub script: Option<Glob>,
    /// Options with which it is no filter.
    pub unless: Option<Glob>,
    /// Options with which it removes or rewrites text, and those with which it prints a count or nothing.
    pub hides: Option<Glob>,
    pub counts: Option<Glob>,
    /// What it does without those options.
    pub does: Filters,
    /// A regular expression for the scripts with which it only selects lines after all.
    pub selects_if: Option<String>,
    /// What its further operands are.
    pub files: Option<Files>,
}

/// What a filter does to its input.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Filters {
    /// It prints some or all of the lines as they are.
    #[default]
    Select,
    /// It prints none of the text.
    Count,
    /// It removes or rewrites text, perhaps to hide a secret.
    Hide,
}

/// What a filter does with the files that it is given.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum Files {
    /// It prints them, so that a tool's saved output is that tool's output again.
    ReadBack,
    /// It copies its input to them.
    Save,
}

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
    /// Own options with which nothing is started.
    pub unless: Option<Glob>,
    /// How many operands of its own come before the command.
    #[serde(default)]
    pub operands: usize,
    /// The own option that introduces the command, as `-m` does.
    pub via: Option<Glob>,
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
    /// It condenses output itself.
    #[serde(default)]
    pub proxy: bool,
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
    /// Is a shell: runs the string after `-c`, a script file or its input.
    Shell,
    /// Is an interpreter of another language.
    Code,
    Nothing,
}

/// Whatever this does not permit is asked about or blocked.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AllowList {
    pub otherwise: Action,
    #[serde(default)]
    pub commands: Patterns,
    #[serde(default)]
    pub effects: Vec<Effect>,
    /// Whether output may be redirected to files.
    #[serde(default)]
    pub redirects: bool,
    pub reason: Option<String>,
}

/// Text for the model when a user's message matches a regular expression.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Context {
    pub when: String,
    pub text: String,
}

/// One built-in entry, as the build script stores it.
#[derive(Debug, Serialize, Deserialize)]
pub enum Entry {
    Rule { rule: Box<Rule>, pack: Option<String>, opt_in: bool },
    Tool(Box<Tool>),
    Wrapper(Box<Wrapper>),
    Operation(Box<Operation>),
    Cmdlet(Box<Cmdlet>),
}
