//! The schema of `[[operation]]`: what a command does to which of its paths. The build script shares this file.

use serde::{Deserialize, Serialize};

use super::pattern::{Glob, Patterns};
use super::schema::Examples;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Operation {
    #[serde(rename = "match")]
    pub patterns: Patterns,
    #[serde(default)]
    pub with: Vec<Glob>,
    #[serde(default)]
    pub unless: Vec<Glob>,
    /// What policy's rules are told. Without it, the operation is only about undo.
    pub does: Option<Act>,
    /// What undo has to keep, where that does not follow from `does`.
    pub loses: Option<Loses>,
    #[serde(default)]
    pub to: Chosen,
    /// Options whose value is a path, or a beginning of an operand such as `of=`.
    pub option: Option<Glob>,
    /// The folder that its paths count from, in place of the working directory.
    pub under: Option<String>,
    /// `HOST:PATH` is on another machine.
    #[serde(default)]
    pub hosts: bool,
    /// A source that ends in a slash stands for what is in it.
    #[serde(default)]
    pub slash_means_content: bool,
    /// For `destination`: options with which a source lands under its whole path, not under its last name.
    pub whole_paths: Option<Glob>,
    /// For `list`: options whose value the listed names fit, and other arguments with which only some are listed.
    pub names: Option<Glob>,
    pub narrows: Option<Glob>,
    /// For `print`: `$PROJECT`, `$BRANCH`, `$REAL_PATH`, or a path from `~`.
    pub text: Option<String>,
    /// For `list`: words that negate the test after them, and the one that leaves out what the tests before it find.
    pub negations: Option<Glob>,
    pub prunes: Option<Glob>,
    /// For `list`: the names come without the folder that they are in.
    #[serde(default)]
    pub bare_names: bool,
    /// For `list`: the paths are git's pathspecs.
    #[serde(default)]
    pub pathspecs: bool,
    /// For `to = "code"`: the functions whose first argument is a path.
    pub calls: Option<Glob>,
    #[serde(default)]
    pub examples: Examples,
}

/// What is done to a path.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum Act {
    /// Deletes a folder with all that is in it, or many files.
    Erase,
    /// Deletes one file.
    Delete,
    Overwrite,
    /// Appends to a file, or changes it in place.
    Edit,
    Move,
    /// Changes the owner or the mode of all that is in a folder.
    Reown,
    /// Deletes from a folder whatever another lacks.
    Mirror,
    /// Throws away the uncommitted changes of a folder.
    Discard,
    Make,
    /// Prints the paths in a folder, for another command to act on.
    List,
    /// Prints one path or name, for the same.
    Print,
    /// Checks out the branch of this name. With `MaySwitch` the name may also be that of a file.
    Switch,
    MaySwitch,
    // No operation does the rest: they are found out from the line as a whole.
    /// Destroys what undo could not keep.
    Lose,
    /// Moves one file after another onto this name.
    Collide,
    /// Empties, by a redirect, a file that it is yet to read.
    EmptyInput,
}

/// What a command destroys.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum Loses {
    Nothing,
    /// Its paths, of which no copy must be made.
    ForGood,
    /// The files, links or empty folders at its paths.
    Name,
    /// Only the empty files and folders among them.
    Empty,
    /// What the files at its paths hold.
    Content,
    /// The files that git tracks and that fit its pathspecs.
    Tracked,
    /// All the files that git tracks.
    AllTracked,
    /// The files that git neither tracks nor ignores and that fit its pathspecs.
    Untracked,
    /// The same, and the ignored ones too.
    Ignored,
    Branches,
    Stashes,
}

/// Which of a command's further operands are meant.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Chosen {
    #[default]
    All,
    First,
    /// The first, if there is no other.
    Only,
    Second,
    /// All but the first.
    Rest,
    Last,
    /// All but the last, or all if `option` names the destination.
    Sources,
    /// Where the sources end up: the last operand or `option`, and in a folder under their own names.
    Destination,
    /// The paths that the command's own `list` operation gives.
    Listed,
    /// Only the value of `option`.
    Option,
    /// The paths that are given to `calls` in the options' values and the input.
    Code,
}
