//! The schema of `[[format]]`: what a tool's output looks like and which of its lines are noise.
//!
//! The build script includes this file too, so it names nothing else in the crate.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::line_pattern::Pattern;

/// What a rule says its command prints. Only a hint: content decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    Log,
    Search,
    Listing,
    Diff,
    Api,
    Table,
    /// Every line was asked for, as in a list of tests or branches.
    Answer,
    /// A working tree's state.
    Status,
}

impl Shape {
    /// Whether the command was asked for each line that it prints.
    pub fn is_asked(self) -> bool {
        !matches!(self, Self::Log | Self::Status)
    }

    /// Whether the command picks lines out of other text.
    pub fn selects(self) -> bool {
        matches!(self, Self::Search | Self::Answer)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Format {
    pub id: String,
    pub about: String,
    /// What it takes away, in the words of the closing marker.
    pub hides: Option<String>,
    /// The format applies when one of these matches a line of the output…
    pub detect: Vec<Pattern>,
    /// …or when this matches a command of the line.
    pub command: Option<Pattern>,
    pub unless_command: Option<Pattern>,
    pub exit: Exit,
    /// It wraps other tools' output, as a CI system's log does.
    pub outer: bool,
    /// Its `heading` and `replace` also apply to lines that a filter such as `grep` has picked out.
    pub filtered: bool,
    /// The tool's first and last line. Outside of them no line is its noise.
    pub from: Option<Pattern>,
    pub until: Option<Pattern>,
    pub part: Vec<Part>,
    pub heading: Vec<Heading>,
    pub keep: Vec<Pattern>,
    /// Lines that are kept if they name a file that an error names.
    pub explains: Vec<Pattern>,
    pub answer: Vec<Pattern>,
    pub rest: Option<Rest>,
    pub json: Vec<JsonRule>,
    pub section: Vec<Section>,
    pub drop: Vec<Pattern>,
    pub last: Vec<Pattern>,
    pub fold: Vec<Fold>,
    pub replace: Vec<Replace>,
    pub only: Vec<Pattern>,
    pub head: Option<usize>,
    pub tail: Option<usize>,
    pub width: Option<usize>,
    pub example: Vec<Example>,
}

/// The exit statuses a format applies to. While the status is unknown, only `Any` does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Exit {
    #[default]
    Any,
    Success,
    Failure,
}

/// What the lines are that nothing else has recognised. Where formats disagree, the later of these holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rest {
    Chatter,
    Answer,
}

/// What goes from the objects of an API's reply. A member is named as `KEY` or `KEY=VALUE`, where `*` is any text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct JsonRule {
    /// The object has all of these members…
    #[serde(rename = "where")]
    pub has: Vec<String>,
    /// …and, if any are given, is the value of one of these keys.
    pub under: Vec<String>,
    pub drop: Vec<String>,
    pub only: Vec<String>,
    /// For keys that hold text, how many of its last lines stay.
    pub tail: BTreeMap<String, usize>,
}

/// A prefix that many lines carry, printed once above them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Heading {
    #[serde(rename = "match")]
    pub pattern: Pattern,
    #[serde(rename = "as", default)]
    pub title: String,
    #[serde(default = "three")]
    pub min: usize,
}

/// A kind of part of an output, such as a step, a stage or a task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    /// A part runs from such a line to the next, or else its lines all begin with the same `key`.
    pub start: Option<Pattern>,
    pub key: Option<Pattern>,
    pub end: Option<Pattern>,
    pub title: Option<Pattern>,
    pub passed: Option<Pattern>,
    pub failed: Pattern,
    /// Counts those that passed.
    #[serde(rename = "as")]
    pub note: String,
}

/// The lines from one that matches `start` up to one that matches `end`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Section {
    pub start: Pattern,
    #[serde(default)]
    pub end: Option<Pattern>,
    /// Whether the line that matches `end` belongs to the section.
    #[serde(default)]
    pub inclusive: bool,
    pub action: SectionAction,
    #[serde(default)]
    pub drop: Vec<Pattern>,
    #[serde(default)]
    pub unless: Option<Pattern>,
    #[serde(rename = "as", default)]
    pub note: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SectionAction {
    Keep,
    Answer,
    Hide,
    Trim,
}

/// Neighbouring lines that become one: a count (`{n}`) or a list of their first groups (`{items}`).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fold {
    #[serde(rename = "match")]
    pub pattern: Pattern,
    #[serde(rename = "as")]
    pub note: String,
    #[serde(default = "three")]
    pub min: usize,
    /// Gather matches from the whole output, not only from neighbours.
    #[serde(default)]
    pub total: bool,
    /// A line right above a match that goes with it.
    #[serde(default)]
    pub with_above: Option<Pattern>,
    /// A heading that goes if all that is indented under it does.
    #[serde(default)]
    pub with_heading: Option<Pattern>,
    /// What the folded lines are, if the format's own `hides` does not say it.
    #[serde(default)]
    pub hides: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Replace {
    #[serde(rename = "match")]
    pub pattern: Pattern,
    pub with: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Example {
    #[serde(default)]
    pub command: String,
    #[serde(default)]
    pub exit_code: Option<i32>,
    pub input: String,
    pub output: String,
}

fn three() -> usize {
    3
}

impl Format {
    pub fn validate(&self) -> Result<(), String> {
        let fault = |text: &str| Err(text.to_owned());
        if self.id.is_empty() {
            return Err("needs an `id`".into());
        }
        if self.detect.is_empty() && self.command.is_none() {
            return fault("needs `detect` or `command`, or it would never apply");
        }
        for fold in &self.fold {
            if fold.note.contains("{items}") && fold.pattern.groups == 0 {
                return fault("lists `{items}` but its `match` has no group to take them from");
            }
            if fold.note.is_empty() {
                return fault("has a fold with an empty `as`; use `drop` to leave no trace");
            }
        }
        for section in &self.section {
            if section.action == SectionAction::Trim && section.drop.is_empty() {
                return fault("has a `trim` section with nothing to `drop`");
            }
            if section.note.is_some() && section.action != SectionAction::Hide {
                return fault("gives `as` to a section that is not hidden");
            }
        }
        if self.part.iter().any(|part| part.start.is_some() == part.key.is_some()) {
            return fault("has a part that needs either `start` or `key`");
        }
        if self.json.iter().any(|rule| rule.drop.is_empty() && rule.only.is_empty() && rule.tail.is_empty()) {
            return fault("has a `json` entry with no `drop`, `only` or `tail`");
        }
        if self.width == Some(0) {
            return fault("has a `width` of 0");
        }
        Ok(())
    }
}

impl Exit {
    pub fn admits(self, exit_code: Option<i32>) -> bool {
        match self {
            Exit::Any => true,
            Exit::Success => exit_code == Some(0),
            Exit::Failure => exit_code.is_some_and(|code| code != 0),
        }
    }
}
