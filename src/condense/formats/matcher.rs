//! Runs a table's patterns as cheaply as it can: not at all when their literal text is absent.

use std::cell::OnceCell;

use memchr::memmem::Finder;
use regex::bytes::{Regex, RegexBuilder};

use crate::condense::line::Line;
use crate::table::format::Pattern;

/// A superset of the four-byte sequences in a window, to rule out hundreds of needles in one pass.
pub struct Grams {
    seen: Vec<bool>,
    bytes: [bool; 256],
    shift: u32,
}

impl Grams {
    pub fn new(lines: &[Line]) -> Self {
        let size = (crate::condense::line::bytes_in(lines) * 4).clamp(1 << 10, 1 << 16).next_power_of_two();
        let mut grams = Self { seen: vec![false; size], bytes: [false; 256], shift: 32 - size.ilog2() };
        for line in lines.iter().filter(|line| line.is_unshaped()) {
            let mut gram = 0u32;
            for &byte in line.text.as_bytes() {
                gram = gram << 8 | u32::from(byte);
                grams.seen[Self::slot(gram, grams.shift)] = true;
                grams.bytes[usize::from(byte)] = true;
            }
        }
        grams
    }

    fn slot(gram: u32, shift: u32) -> usize {
        (gram.wrapping_mul(0x9e37_79b1) >> shift) as usize
    }

    pub fn may_hold(&self, needle: &[u8]) -> bool {
        let present = |gram: &[u8]| {
            let gram = gram.iter().fold(0, |gram, &byte| gram << 8 | u32::from(byte));
            self.seen[Self::slot(gram, self.shift)]
        };
        needle.windows(4).all(present) && needle.iter().all(|&byte| self.bytes[usize::from(byte)])
    }
}

/// A pattern, compiled the first time that a line holds one of its needles.
pub struct Matcher {
    pattern: Pattern,
    regex: OnceCell<Option<Regex>>,
}

impl Matcher {
    pub fn new(pattern: Pattern) -> Self {
        Self { pattern, regex: OnceCell::new() }
    }

    /// The matcher made ready for one window; nothing if no line of it can match.
    pub fn within(&self, grams: &Grams) -> Option<Armed<'_>> {
        let present = self.pattern.needles.iter().filter(|needle| grams.may_hold(needle.as_bytes()));
        let finders: Vec<_> = present.map(Finder::new).collect();
        (!finders.is_empty() || self.pattern.needles.is_empty()).then_some(Armed { matcher: self, finders })
    }

    pub fn is_match(&self, text: &str) -> bool {
        let needles = &self.pattern.needles;
        (needles.is_empty() || needles.iter().any(|needle| text.contains(needle)))
            && self.regex().is_some_and(|regex| regex.is_match(text.as_bytes()))
    }

    /// A pattern that parses can still be too large to compile. It then matches nothing.
    pub fn regex(&self) -> Option<&Regex> {
        let build = || RegexBuilder::new(&self.pattern.source).unicode(self.pattern.unicode).build().ok();
        self.regex.get_or_init(build).as_ref()
    }
}

pub struct Armed<'m> {
    matcher: &'m Matcher,
    finders: Vec<Finder<'m>>,
}

impl Armed<'_> {
    /// The regular expression, if it has a chance on this text.
    pub fn regex_for(&self, text: &str) -> Option<&Regex> {
        let holds = |finder: &Finder| finder.find(text.as_bytes()).is_some();
        // Once compiled, the expression itself is quicker than a search for each of many needles.
        let direct = self.finders.is_empty() || (self.finders.len() > 2 && self.matcher.regex.get().is_some());
        (direct || self.finders.iter().any(holds)).then(|| self.matcher.regex()).flatten()
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.regex_for(text).is_some_and(|regex| regex.is_match(text.as_bytes()))
    }
}

/// Those of the matchers that can match in this window.
pub fn arm<'m>(matchers: impl IntoIterator<Item = &'m Matcher>, grams: &Grams) -> Vec<Armed<'m>> {
    matchers.into_iter().filter_map(|matcher| matcher.within(grams)).collect()
}

pub fn any_matches(armed: &[Armed], text: &str) -> bool {
    armed.iter().any(|armed| armed.is_match(text))
}
