//! What a table file may say; `docs/table.md` describes each key. The build script shares this file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::cmdlet::Cmdlet;
use super::format::{Format, Shape};
use super::lists::{Lists, Secrets};
use super::operation::{Act, Operation};
use super::pattern::{Glob, Patterns};
use super::tool::Tool;
use super::wrapper::Wrapper;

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
    pub test: Vec<Test>,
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
    Replace,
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
    pub reads: Vec<Glob>,
    #[serde(default)]
    pub spare_scratch: bool,
    #[serde(default)]
    pub text: Vec<String>,
    pub ignore_text: Option<String>,
    /// The subcommand has such a verb, and its object is one of `nouns`.
    pub verbs: Option<Glob>,
    #[serde(default)]
    pub nouns: Vec<Glob>,
    /// It does not apply inside a script on the disk.
    #[serde(default)]
    pub spare_scripts: bool,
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
    /// Variables that the command gets, each with a glob for its value.
    #[serde(default)]
    pub env: BTreeMap<String, Glob>,
    /// What the tool acts on.
    pub target: Option<Glob>,
    /// Of the line's earlier commands that fit either, the latest fits `after` and not `not_after`.
    #[serde(default)]
    pub after: Patterns,
    #[serde(default)]
    pub not_after: Patterns,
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

/// What the whole table is to make of a line.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Test {
    pub line: String,
    pub decision: Decision,
    pub becomes: Option<String>,
    pub branch: Option<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    /// It runs, whether or not it is replaced or warned about.
    Allow,
    Replace,
    Warn,
    Ask,
    Block,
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
