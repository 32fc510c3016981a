//! The schema of `[[tool]]`. The build script shares this file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::operation::Chosen;
use super::pattern::{Glob, Patterns};
use crate::shell::Dialect;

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
    /// Which of its operands are files that it reads. A filter's pattern or script is none.
    pub reads: Option<Chosen>,
    /// It prints what it makes of the files that it is given, which need not show what they hold.
    #[serde(default)]
    pub converts: bool,
    pub target: Option<Box<Target>>,
    pub scripts: Option<Scripts>,
}

/// Where to find the cluster, account or workspace that a program acts on. The first of these that has a value counts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Target {
    pub option: Option<Glob>,
    pub variables: Vec<String>,
    /// Commands whose next operand becomes the setting.
    pub switch: Patterns,
    /// Where the setting is. A path may start with a variable, and then counts only if that is set.
    pub files: Vec<String>,
    /// The option that stands in for such a variable.
    pub file_option: Option<Glob>,
    /// A regular expression whose group is the setting. Without one, the whole file is.
    pub pattern: Option<String>,
    pub default: Option<String>,
    /// How to find the name that `{}` stands for in `files`. It is the target if nothing else is.
    pub profile: Option<Box<Target>>,
}

/// Where a package manager finds the scripts that it runs by name.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scripts {
    /// A JSON file in the working directory or above it, and its key for them.
    pub file: String,
    pub key: String,
    /// Subcommands after which the script's name comes. Any other subcommand may be such a name itself.
    pub after: Option<Glob>,
    /// The option whose value is the script's name, for a tool that takes it in no other way.
    pub option: Option<Glob>,
    /// Subcommands that stand for a script of another name.
    #[serde(default)]
    pub aliases: BTreeMap<String, String>,
    /// Options that name the package's folder.
    pub chdir: Option<Glob>,
    /// Options with which it runs other scripts, or fewer.
    pub unless: Option<Glob>,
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
    /// Options with which it prints the lines that do not fit.
    pub inverts: Option<Glob>,
    /// A regular expression for the scripts with which it does the same.
    pub inverts_if: Option<String>,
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
