//! The schema of `[[format]]`: what a tool's output looks like and which of its lines are noise.
//!
//! The build script includes this file too, so it names nothing else in the crate.

use std::fmt;

use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind, Look};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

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
    /// A report on state that is run often and is usually short. It then passes without being examined.
    Status,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Format {
    pub id: String,
    pub about: String,
    /// The format applies when one of these matches a line of the output…
    pub detect: Vec<Pattern>,
    /// …or when this matches a command of the line.
    pub command: Option<Pattern>,
    pub unless_command: Option<Pattern>,
    pub exit: Exit,
    pub heading: Vec<Heading>,
    pub keep: Vec<Pattern>,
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

/// A regular expression that is known to parse, with the literal text that any match must hold.
///
/// Compiling costs more than condensing a small output, so it is put off until a line holds a needle.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    pub source: String,
    /// Every match holds one of these. Empty when nothing is known.
    pub needles: Vec<String>,
    /// Set for the rare pattern that ASCII mode cannot express, such as `[✓✗]`.
    pub unicode: bool,
    pub groups: usize,
    /// The bytes that a matching line can begin and end with, and those it must hold.
    pub first: ByteSet,
    pub last: ByteSet,
    pub required: ByteSet,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ByteSet([u64; 4]);

impl ByteSet {
    const ALL: Self = Self([u64::MAX; 4]);

    pub fn of(bytes: impl IntoIterator<Item = u8>) -> Self {
        let mut set = Self::default();
        bytes.into_iter().for_each(|byte| set.0[usize::from(byte >> 6)] |= 1 << (byte & 63));
        set
    }

    pub fn has(&self, byte: u8) -> bool {
        self.0[usize::from(byte >> 6)] >> (byte & 63) & 1 == 1
    }

    pub fn and(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }

    fn or(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl Pattern {
    pub fn new(source: &str) -> Result<Self, String> {
        let parse = |unicode| {
            let mut parser = ParserBuilder::new().unicode(unicode).utf8(false).build();
            parser.parse(source).map_err(|error| error.to_string())
        };
        let (hir, unicode) = match parse(false) {
            Ok(hir) => (hir, false),
            Err(_) => (parse(true)?, true),
        };
        let needles: Result<Vec<_>, _> = needles(&hir).into_iter().map(String::from_utf8).collect();
        let facts = hir.properties();
        Ok(Self {
            source: source.to_owned(),
            needles: needles.unwrap_or_default(),
            unicode,
            groups: facts.explicit_captures_len(),
            first: if facts.look_set_prefix().contains(Look::Start) { edge(&hir, false) } else { ByteSet::ALL },
            last: if facts.look_set_suffix().contains(Look::End) { edge(&hir, true) } else { ByteSet::ALL },
            required: required(&hir),
        })
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.source)
    }
}

// People write a string; the build stores the analysis beside it so that no call repeats it.
impl Serialize for Pattern {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if out.is_human_readable() {
            return out.serialize_str(&self.source);
        }
        (&self.source, &self.needles, self.unicode, self.groups, self.first, self.last, self.required).serialize(out)
    }
}

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        if input.is_human_readable() {
            return Self::new(&String::deserialize(input)?).map_err(de::Error::custom);
        }
        let (source, needles, unicode, groups, first, last, required) = Deserialize::deserialize(input)?;
        Ok(Self { source, needles, unicode, groups, first, last, required })
    }
}

/// The bytes that a match can begin with, or end with. All of them if it can be empty.
fn edge(hir: &Hir, at_end: bool) -> ByteSet {
    fn bytes(hir: &Hir, at_end: bool) -> ByteSet {
        match hir.kind() {
            HirKind::Empty | HirKind::Look(_) => ByteSet::default(),
            HirKind::Literal(text) => ByteSet::of(if at_end { text.0.last() } else { text.0.first() }.copied()),
            HirKind::Class(Class::Bytes(class)) => {
                ByteSet::of(class.iter().flat_map(|range| range.start()..=range.end()))
            }
            HirKind::Class(Class::Unicode(_)) => ByteSet::ALL,
            HirKind::Capture(group) => bytes(&group.sub, at_end),
            HirKind::Repetition(repeat) => bytes(&repeat.sub, at_end),
            HirKind::Alternation(branches) => {
                branches.iter().fold(ByteSet::default(), |set, branch| set.or(bytes(branch, at_end)))
            }
            HirKind::Concat(parts) => {
                let solid = |part: &Hir| part.properties().minimum_len() != Some(0);
                let reach = match at_end {
                    true => &parts[parts.iter().rposition(solid).unwrap_or(0)..],
                    false => &parts[..parts.iter().position(solid).map_or(parts.len(), |at| at + 1)],
                };
                reach.iter().fold(ByteSet::default(), |set, part| set.or(bytes(part, at_end)))
            }
        }
    }
    if hir.properties().minimum_len() == Some(0) { ByteSet::ALL } else { bytes(hir, at_end) }
}

fn required(hir: &Hir) -> ByteSet {
    match hir.kind() {
        HirKind::Literal(text) => ByteSet::of(text.0.iter().copied()),
        HirKind::Capture(group) => required(&group.sub),
        HirKind::Repetition(repeat) if repeat.min > 0 => required(&repeat.sub),
        HirKind::Alternation(branches) => branches.iter().map(required).fold(ByteSet::ALL, ByteSet::and),
        HirKind::Concat(parts) => parts.iter().map(required).fold(ByteSet::default(), ByteSet::or),
        _ => ByteSet::default(),
    }
}

type Literals = Vec<Vec<u8>>;

const MOST_NEEDLES: usize = 24;

/// The most selective set of literals of which every match holds one.
fn needles(hir: &Hir) -> Literals {
    let found = match (every_match(hir), hir.kind()) {
        (Some(all), _) => all,
        (_, HirKind::Capture(group)) => needles(&group.sub),
        (_, HirKind::Repetition(repeat)) if repeat.min > 0 => needles(&repeat.sub),
        (_, HirKind::Alternation(branches)) => {
            let sets: Vec<_> = branches.iter().map(needles).collect();
            if sets.iter().any(Vec::is_empty) { Vec::new() } else { sets.concat() }
        }
        (_, HirKind::Concat(parts)) => {
            let mut candidates: Vec<_> = parts.iter().map(needles).collect();
            let mut run = vec![Vec::new()];
            for part in parts {
                let next = every_match(part);
                run = match next.as_ref().and_then(|next| product(&run, next)) {
                    Some(longer) => longer,
                    None => next.unwrap_or_else(|| vec![Vec::new()]),
                };
                candidates.push(run.clone());
            }
            candidates.into_iter().max_by_key(selectivity).unwrap_or_default()
        }
        _ => Vec::new(),
    };
    if found.iter().any(Vec::is_empty) { Vec::new() } else { found }
}

/// Longer is better, up to a length at which chance matches stop; then fewer is better.
fn selectivity(set: &Literals) -> (usize, isize, usize) {
    let shortest = set.iter().map(Vec::len).min().unwrap_or(0);
    (shortest.min(8), -(set.len() as isize), shortest)
}

/// Every string the expression can match, if they are few.
fn every_match(hir: &Hir) -> Option<Literals> {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => Some(vec![Vec::new()]),
        HirKind::Literal(literal) => Some(vec![literal.0.to_vec()]),
        HirKind::Capture(group) => every_match(&group.sub),
        HirKind::Repetition(repeat) if repeat.max == Some(repeat.min) && repeat.min <= 16 => {
            let once = every_match(&repeat.sub)?;
            (0..repeat.min).try_fold(vec![Vec::new()], |all, _| product(&all, &once))
        }
        HirKind::Repetition(repeat) if (repeat.min, repeat.max) == (0, Some(1)) => {
            every_match(&repeat.sub).map(|once| [once, vec![Vec::new()]].concat())
        }
        HirKind::Concat(parts) => {
            parts.iter().try_fold(vec![Vec::new()], |all, part| product(&all, &every_match(part)?))
        }
        HirKind::Alternation(branches) => {
            let all = branches.iter().map(every_match).collect::<Option<Vec<_>>>()?.concat();
            (all.len() <= MOST_NEEDLES).then_some(all)
        }
        _ => None,
    }
}

fn product(left: &Literals, right: &Literals) -> Option<Literals> {
    let pairs = left.iter().flat_map(|a| right.iter().map(move |b| [&a[..], b].concat()));
    (left.len() * right.len() <= MOST_NEEDLES).then(|| pairs.collect())
}

#[cfg(test)]
mod tests {
    use super::{ByteSet, Pattern};

    fn needles(source: &str) -> Vec<String> {
        Pattern::new(source).unwrap().needles
    }

    #[test]
    fn a_pattern_knows_the_text_its_matches_hold() {
        assert_eq!(needles(r"^\s+Compiling \S+ v\d"), ["Compiling "]);
        assert_eq!(needles(r"^git (push|fetch)\b"), ["git push", "git fetch"]);
        assert_eq!(needles(r"^\d+ passed|^FAILED"), [" passed", "FAILED"]);
    }

    #[test]
    fn optional_text_is_no_needle() {
        assert!(needles(r"^(warning)?\d+$").is_empty());
        assert!(needles(r"passed|\d+").is_empty());
    }

    #[test]
    fn an_anchored_pattern_knows_how_its_lines_begin_and_end() {
        let pattern = Pattern::new(r"^ *(ok|FAIL)\t.*\d+s?$").unwrap();
        assert_eq!(pattern.first, ByteSet::of(*b" oF"));
        assert_eq!(pattern.last, ByteSet::of(*b"0123456789s"));
        assert_eq!(pattern.required, ByteSet::of(*b"\t"));
        assert_eq!(Pattern::new("^a|b").unwrap().first, ByteSet::ALL);
    }

    #[test]
    fn a_class_of_symbols_falls_back_to_unicode() {
        assert!(Pattern::new("^[✓✗] ").unwrap().unicode);
        assert!(!Pattern::new("^(✓|✗) ").unwrap().unicode);
        assert!(Pattern::new("(").is_err());
    }
}
