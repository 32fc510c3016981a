//! A format's regular expressions, each with what rules a line out before the expression is compiled.
//!
//! The build script includes this file too, so it names nothing else in the crate.

use std::fmt;

use regex_syntax::ParserBuilder;
use regex_syntax::hir::literal::Extractor;
use regex_syntax::hir::{Class, Hir, HirKind, Look};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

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
                let reach = if at_end {
                    &parts[parts.iter().rposition(solid).unwrap_or(0)..]
                } else {
                    &parts[..parts.iter().position(solid).map_or(parts.len(), |at| at + 1)]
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
    match hir.kind() {
        HirKind::Capture(group) => needles(&group.sub),
        HirKind::Alternation(branches) => {
            let sets: Vec<_> = branches.iter().map(needles).collect();
            if sets.iter().any(Vec::is_empty) { Vec::new() } else { sets.concat() }
        }
        HirKind::Repetition(repeat) if repeat.min > 0 => {
            std::cmp::max_by_key(needles(&repeat.sub), beginnings(hir), selectivity)
        }
        HirKind::Concat(parts) => {
            let from_each_part = (0..parts.len()).map(|at| beginnings(&Hir::concat(parts[at..].to_vec())));
            parts.iter().map(needles).chain(from_each_part).max_by_key(selectivity).unwrap_or_default()
        }
        _ => beginnings(hir),
    }
}

/// The literals of which every match begins with one, if they are few.
fn beginnings(hir: &Hir) -> Literals {
    let found = Extractor::new().limit_class(1).limit_repeat(16).limit_total(MOST_NEEDLES).extract(hir);
    let literals = found.literals().filter(|_| found.min_literal_len() > Some(0)).unwrap_or_default();
    literals.iter().map(|literal| literal.as_bytes().to_vec()).collect()
}

/// Longer is better, up to a length at which chance matches stop; then fewer is better.
fn selectivity(set: &Literals) -> (usize, isize, usize) {
    let shortest = set.iter().map(Vec::len).min().unwrap_or(0);
    (shortest.min(8), -(set.len() as isize), shortest)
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
