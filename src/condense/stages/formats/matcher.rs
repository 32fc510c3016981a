//! Runs a table's patterns as cheaply as it can: not at all when their literal text is absent.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use memchr::memmem::Finder;
use regex::bytes::{Regex, RegexBuilder};
use regex_automata::Input;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::syntax;
use rustc_hash::FxHashMap;

use crate::condense::apply::{Row, bytes_in};
use crate::table::line_pattern::{ByteSet, Pattern};

/// With more lines than this, sorting patterns by their first and last bytes pays.
const MANY_LINES: usize = 300;
const LARGEST_TESTER: usize = 1 << 20;

/// What a window's lines hold, roughly, to rule out hundreds of needles in one pass: every byte, and
/// a superset of the four-byte sequences at even offsets.
#[derive(Default)]
pub struct Grams {
    seen: Vec<bool>,
    bytes: ByteSet,
    rows: usize,
}

impl Grams {
    pub fn new(rows: &[Row]) -> Self {
        let size = (bytes_in(rows) * 4).clamp(1 << 10, 1 << 16).next_power_of_two();
        let (mut seen, mut bytes) = (vec![false; size], [false; 256]);
        for row in rows.iter().filter(|row| row.is_open()) {
            let mut rest = row.untrimmed().as_bytes();
            while let Some(gram) = rest.first_chunk() {
                seen[Self::slot(*gram, size)] = true;
                (bytes[usize::from(gram[0])], bytes[usize::from(gram[1])]) = (true, true);
                rest = &rest[2..];
            }
            rest.iter().for_each(|&byte| bytes[usize::from(byte)] = true);
        }
        Self { seen, bytes: ByteSet::of((0..=255).filter(|&byte| bytes[usize::from(byte)])), rows: rows.len() }
    }

    fn slot(gram: [u8; 4], size: usize) -> usize {
        // Only letters keep their low bits, or the numbers in a log would fill every slot.
        let gram = u32::from_le_bytes(gram);
        let blurred = gram & (0xf0f0_f0f0 | (((gram & 0x4040_4040) >> 6) * 0x0f));
        (blurred.wrapping_mul(0x9e37_79b1) >> 16) as usize & (size - 1)
    }

    pub fn may_hold(&self, needle: &[u8]) -> bool {
        let seen = |gram: &[u8]| gram.first_chunk().is_some_and(|gram| self.seen[Self::slot(*gram, self.seen.len())]);
        let from = |offset| needle.windows(4).skip(offset).step_by(2).all(seen);
        (from(0) || from(1)) && needle.iter().all(|&byte| self.bytes.has(byte))
    }
}

/// Makes patterns ready to run, and keeps what has been compiled for them.
#[derive(Default)]
pub struct Matchers {
    /// Of the current window.
    pub grams: Grams,
    engines: RefCell<FxHashMap<String, Rc<Engine>>>,
}

/// Each of these is compiled the first time that a line needs it.
#[derive(Default)]
struct Engine {
    regex: OnceCell<Option<Regex>>,
    /// Only says whether a line matches, for which it takes a fraction of the time and memory to compile.
    tester: OnceCell<Option<Box<Tester>>>,
}

struct Tester {
    automaton: DFA,
    cache: RefCell<Cache>,
}

impl Tester {
    fn new(pattern: &Pattern) -> Option<Self> {
        let syntax = syntax::Config::new().unicode(pattern.unicode).utf8(false);
        let states = thompson::Config::new()
            .which_captures(WhichCaptures::None)
            .utf8(false)
            .nfa_size_limit(Some(LARGEST_TESTER));
        let automaton = DFA::builder().syntax(syntax).thompson(states).build(&pattern.source).ok()?;
        Some(Self { cache: RefCell::new(automaton.create_cache()), automaton })
    }

    fn is_match(&self, text: &str) -> Option<bool> {
        let found = self.automaton.try_search_fwd(&mut self.cache.borrow_mut(), &Input::new(text).earliest(true));
        Some(found.ok()?.is_some())
    }
}

impl Matchers {
    /// The pattern made ready for the lines of the window; nothing if none of them can match.
    pub fn within<'p>(&self, pattern: &'p Pattern) -> Option<Matcher<'p>> {
        if self.grams.bytes.and(pattern.required) != pattern.required {
            return None;
        }
        self.with_needles(pattern, |needle| self.grams.may_hold(needle.as_bytes()))
    }

    pub fn optional<'p>(&self, pattern: &'p Option<Pattern>) -> Option<Matcher<'p>> {
        self.within(pattern.as_ref()?)
    }

    /// The pattern made ready for a text that is no line of the window.
    pub fn for_text<'p>(&self, pattern: &'p Pattern, text: &str) -> Option<Matcher<'p>> {
        self.with_needles(pattern, |needle| text.contains(needle))
    }

    /// Whether the pattern is there and matches one of the texts.
    pub fn holds_for_any(&self, pattern: &Option<Pattern>, texts: &[impl AsRef<str>]) -> bool {
        let Some(pattern) = pattern else { return false };
        texts.iter().map(AsRef::as_ref).any(|text| self.for_text(pattern, text).is_some_and(|it| it.is_match(text)))
    }

    fn with_needles<'p>(&self, pattern: &'p Pattern, is_present: impl Fn(&str) -> bool) -> Option<Matcher<'p>> {
        let finders: Vec<_> = pattern.needles.iter().filter(|needle| is_present(needle)).map(Finder::new).collect();
        if finders.is_empty() && !pattern.needles.is_empty() {
            return None;
        }
        let engine = self.engines.borrow_mut().entry(pattern.source.clone()).or_default().clone();
        Some(Matcher { pattern, finders, engine })
    }

    /// Those of the patterns that can match in this window.
    pub fn any<'p>(&self, patterns: impl IntoIterator<Item = &'p Pattern>) -> Set<'p, ()> {
        self.set(patterns.into_iter().map(|pattern| ((), pattern)))
    }

    /// The same for patterns that each come with what a match of it means.
    pub fn set<'p, T>(&self, patterns: impl IntoIterator<Item = (T, &'p Pattern)>) -> Set<'p, T> {
        let members: Vec<_> =
            patterns.into_iter().filter_map(|(meaning, pattern)| Some((meaning, self.within(pattern)?))).collect();
        let mut ends = Vec::new();
        if self.grams.rows > MANY_LINES {
            for chunk in members.chunks(64) {
                ends.push([by_byte(chunk, |pattern| pattern.first), by_byte(chunk, |pattern| pattern.last)]);
            }
        }
        Set { members, ends }
    }
}

/// For each byte, the members that have it in one of their sets, as bits.
fn by_byte<T>(members: &[(T, Matcher)], of: fn(&Pattern) -> ByteSet) -> [u64; 256] {
    let sets: Vec<_> = members.iter().map(|(_, matcher)| of(matcher.pattern)).collect();
    std::array::from_fn(|byte| sets.iter().rev().fold(0, |bits, set| bits << 1 | u64::from(set.has(byte as u8))))
}

pub struct Matcher<'p> {
    pattern: &'p Pattern,
    finders: Vec<Finder<'p>>,
    engine: Rc<Engine>,
}

impl Matcher<'_> {
    /// Whether the text begins and ends as a match does, and holds a needle.
    #[inline]
    pub fn has_a_chance(&self, text: &str) -> bool {
        let Pattern { first, last, .. } = self.pattern;
        let ends = text.as_bytes().first().zip(text.as_bytes().last());
        if ends.map_or(!self.finders.is_empty(), |(start, end)| !first.has(*start) || !last.has(*end)) {
            return false;
        }
        // Once compiled, the expression itself is quicker than a search for each of many needles.
        let is_direct = self.finders.is_empty() || (self.finders.len() > 2 && self.engine.tester.get().is_some());
        is_direct || self.finders.iter().any(|finder| finder.find(text.as_bytes()).is_some())
    }

    pub fn is_match(&self, text: &str) -> bool {
        if !self.has_a_chance(text) {
            return false;
        }
        let tester = self.engine.tester.get_or_init(|| Tester::new(self.pattern).map(Box::new));
        // The whole engine decides where the tester cannot, as at the boundary of a Unicode word.
        let answer = tester.as_ref().and_then(|tester| tester.is_match(text));
        answer.unwrap_or_else(|| self.regex().is_some_and(|regex| regex.is_match(text.as_bytes())))
    }

    /// A pattern that parses can still be too large to compile. It then matches nothing.
    fn regex(&self) -> Option<&Regex> {
        let Pattern { source, unicode, .. } = self.pattern;
        self.engine.regex.get_or_init(|| RegexBuilder::new(source).unicode(*unicode).build().ok()).as_ref()
    }

    /// The regular expression, if it matches this text.
    pub fn regex_for(&self, text: &str) -> Option<&Regex> {
        if self.is_match(text) { self.regex() } else { None }
    }

    /// If the text matches, the first group that took part; empty if none did.
    pub fn first_group(&self, text: &str) -> Option<String> {
        let group = self.regex_for(text)?.captures(text.as_bytes())?.iter().skip(1).flatten().next();
        Some(String::from_utf8_lossy(group.map_or(&[], |group| group.as_bytes())).into_owned())
    }

    /// The length of a match at the start of the text.
    pub fn length(&self, text: &str) -> Option<usize> {
        self.regex_for(text)?.find(text.as_bytes()).filter(|found| found.start() == 0).map(|found| found.end())
    }
}

/// Patterns that are tried on the same lines. A line meets only those that may begin and end as it does.
pub struct Set<'m, T> {
    members: Vec<(T, Matcher<'m>)>,
    /// For each 64 members and each byte, those whose lines may begin with it, and end with it. Empty for a few lines.
    ends: Vec<[[u64; 256]; 2]>,
}

impl<T> Set<'_, T> {
    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// The meaning of the first member that `is_wanted` and matches.
    pub fn find(&self, text: &str, mut is_wanted: impl FnMut(&T) -> bool) -> Option<&T> {
        let ends = text.as_bytes().first().zip(text.as_bytes().last());
        for (index, members) in self.members.chunks(64).enumerate() {
            let mut bits = match self.ends.get(index).zip(ends) {
                Some(([starts, ends], (&first, &last))) => starts[usize::from(first)] & ends[usize::from(last)],
                None => u64::MAX,
            };
            while let Some((meaning, matcher)) = members.get(bits.trailing_zeros() as usize) {
                if is_wanted(meaning) && matcher.is_match(text) {
                    return Some(meaning);
                }
                bits &= bits - 1;
            }
        }
        None
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.find(text, |_| true).is_some()
    }
}

/// Whether the pattern is there and matches.
pub fn holds(matcher: &Option<Matcher>, row: &Row) -> bool {
    matcher.as_ref().is_some_and(|matcher| matcher.is_match(row.text()))
}
