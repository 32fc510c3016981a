//! The table's lists of words and lines, laid out so that every line of a long log can be compared with them.

use memchr::memmem::Finder;
use rustc_hash::FxHashMap;

use super::facts::{Alarm, Level};
use super::head;
use super::words::words;
use crate::table::{Lists, stars_match};

/// A level stands this near the start of its line.
const LEVEL_WITHIN: usize = 100;
const PAIRS: usize = 32 * 32;

pub struct Vocabulary<'a> {
    alarms: WordList<'a, Alarm>,
    levels: WordList<'a, Level>,
    pub passed_tests: LineList<'a>,
    pub failed_tests: LineList<'a>,
    pub report_starts: LineList<'a>,
    pub message_lines: LineList<'a>,
    pub comparison_lines: LineList<'a>,
    pub failing_exits: LineList<'a>,
    pub exit_phrases: Vec<Finder<'a>>,
}

impl<'a> Vocabulary<'a> {
    pub fn new(lists: &'a Lists) -> Self {
        Self {
            alarms: WordList::new(&[(&lists.error_words, Alarm::Error), (&lists.warning_words, Alarm::Warning)]),
            levels: WordList::new(&[
                (&lists.debug_levels, Level::Debug),
                (&lists.info_levels, Level::Info),
                (&lists.warning_levels, Level::Warning),
                (&lists.error_levels, Level::Error),
            ]),
            passed_tests: LineList::new(&lists.passed_tests),
            failed_tests: LineList::new(&lists.failed_tests),
            report_starts: LineList::new(&lists.report_starts),
            message_lines: LineList::new(&lists.message_lines),
            comparison_lines: LineList::new(&lists.comparison_lines),
            failing_exits: LineList::new(&lists.failing_exits),
            exit_phrases: lists.exit_phrases.iter().map(Finder::new).collect(),
        }
    }

    /// The worst that any word of the text says.
    pub fn alarm(&self, text: &str) -> Alarm {
        let mut worst = Alarm::None;
        if !text.is_ascii() {
            let held = self.alarms.other_scripts.iter().filter(|(entry, _)| text.contains(entry));
            worst = held.map(|(_, alarm)| *alarm).max().unwrap_or(Alarm::None);
        }
        let bytes = text.as_bytes();
        for word in words(bytes, bytes.len()) {
            let (before, after) = (&bytes[..word.start], &bytes[word.end..]);
            if let Some(alarm) = self.alarms.meaning(&bytes[word], after)
                && alarm > worst
                && !is_denied(before, after)
                && !is_in_a_name(before, after)
            {
                worst = alarm;
            }
        }
        worst
    }

    /// The first word that is a level, and where it stands.
    pub fn level(&self, text: &str) -> Option<(Level, usize)> {
        let text = head(text, LEVEL_WITHIN);
        let bytes = text.as_bytes();
        for word in words(bytes, bytes.len()) {
            let (before, after) = (&bytes[..word.start], &bytes[word.end..]);
            let is_in_capitals = bytes.get(word.start + 1).is_some_and(u8::is_ascii_uppercase);
            let is_marked = is_in_capitals || matches!(before.last(), Some(b'[' | b'=' | b'"'));
            if is_marked
                && let Some(level) = self.levels.meaning(&bytes[word.clone()], after)
                && !is_denied(before, after)
            {
                return Some((level, word.start));
            }
        }
        if text.is_ascii() {
            return None;
        }
        text.split([' ', '\t', '[', ']', '|', ':', '：', '"', '【', '】']).find_map(|word| {
            let (_, level) = self.levels.other_scripts.iter().find(|(entry, _)| *entry == word)?;
            Some((*level, text.find(word)?))
        })
    }

    /// Whether this is the name of an error that a program throws, such as `KeyError`.
    pub fn is_thrown(&self, name: &str) -> bool {
        self.alarms.endings.iter().any(|(ending, alarm)| *alarm == Alarm::Error && name.ends_with(ending))
    }
}

/// As in `src/error.rs` or `--fail-fast`.
fn is_in_a_name(before: &[u8], after: &[u8]) -> bool {
    before.ends_with(b"/") || matches!(after, [b'/' | b'-' | b'.', next, ..] if next.is_ascii_lowercase())
}

/// `0 errors`, `no warnings`, `failed=0` and `"error": null` report that all is well.
fn is_denied(before: &[u8], after: &[u8]) -> bool {
    if before == b"0 " || [&b" 0 "[..], b"(0 ", b"no ", b"No "].iter().any(|end| before.ends_with(end)) {
        return true;
    }
    let gap = after.iter().take_while(|byte| b"\":= ".contains(byte)).count();
    let value = after[gap..].split(|byte| b" ,;})".contains(byte)).next().unwrap_or_default();
    let is_assigned = after[..gap].iter().any(|byte| b":=".contains(byte));
    is_assigned && matches!(value, b"0" | b"null" | b"nil" | b"<nil>" | b"false" | b"None")
}

/// Words, each with what it means.
struct WordList<'a, T> {
    whole: Vec<Phrase<'a, T>>,
    /// For each pair of first letters, the lengths that a whole word may have, as bits. Few words get past this.
    lengths: [u16; PAIRS],
    endings: Vec<(&'a str, T)>,
    /// Entries that are not ASCII, which the search for words does not find.
    other_scripts: Vec<(&'a str, T)>,
}

struct Phrase<'a, T> {
    first_word: &'a [u8],
    /// Empty for a single word.
    rest: &'a [u8],
    meaning: T,
}

impl<'a, T: Copy> WordList<'a, T> {
    fn new(lists: &[(&'a Vec<String>, T)]) -> Self {
        let mut all = Self { whole: Vec::new(), lengths: [0; PAIRS], endings: Vec::new(), other_scripts: Vec::new() };
        for &(list, meaning) in lists {
            for entry in list.iter().filter(|entry| !entry.is_empty()) {
                if let Some(ending) = entry.strip_prefix('*') {
                    all.endings.push((ending, meaning));
                } else if entry.is_ascii() {
                    let (first_word, rest) = entry.as_bytes().split_at(entry.find([' ', '\'']).unwrap_or(entry.len()));
                    all.lengths[pair(first_word)] |= 1 << (first_word.len() % 16);
                    all.whole.push(Phrase { first_word, rest, meaning });
                } else {
                    all.other_scripts.push((entry, meaning));
                }
            }
        }
        all
    }

    #[inline]
    fn meaning(&self, word: &[u8], after: &[u8]) -> Option<T> {
        if word.first()?.is_ascii_uppercase() {
            let mut endings = self.endings.iter().filter(|(ending, _)| ending.as_bytes().last() == word.last());
            if let Some((_, meaning)) = endings.find(|(ending, _)| word.ends_with(ending.as_bytes())) {
                return Some(*meaning);
            }
        }
        if self.lengths[pair(word)] >> (word.len() % 16) & 1 == 0 {
            return None;
        }
        let phrase = self.whole.iter().find(|Phrase { first_word, rest, .. }| {
            first_word.eq_ignore_ascii_case(word)
                && after.get(..rest.len()).is_some_and(|it| it.eq_ignore_ascii_case(rest))
        })?;
        Some(phrase.meaning)
    }
}

/// A number for the first two letters of a word, whatever their case.
fn pair(word: &[u8]) -> usize {
    word.iter().take(2).fold(0, |pair, &letter| pair * 32 + usize::from(letter) % 32)
}

/// Patterns for whole lines, in which `*` is any text, sorted by what is quick to compare.
#[derive(Default)]
pub struct LineList<'a> {
    /// Those that say how a line starts, by its first byte, those that say only how it ends, by its last, and the others.
    starts: FxHashMap<u8, Vec<LinePattern<'a, &'a [u8]>>>,
    ends: FxHashMap<u8, Vec<LinePattern<'a, &'a [u8]>>>,
    inner: Vec<LinePattern<'a, Finder<'a>>>,
}

struct LinePattern<'a, P> {
    /// The literal text that is compared first.
    piece: P,
    whole: &'a str,
}

impl<'a> LineList<'a> {
    fn new(list: &'a [String]) -> Self {
        let mut lines = Self::default();
        for whole in list {
            let pieces: Vec<&[u8]> = whole.split('*').map(str::as_bytes).collect();
            match pieces[..] {
                [piece @ [first, ..], ..] => lines.starts.entry(*first).or_default().push(LinePattern { piece, whole }),
                [.., piece @ [.., last]] => lines.ends.entry(*last).or_default().push(LinePattern { piece, whole }),
                [_, piece, ..] => lines.inner.push(LinePattern { piece: Finder::new(piece), whole }),
                _ => {}
            }
        }
        lines
    }

    pub fn matches_the_start(&self, text: &str) -> bool {
        let bytes = text.as_bytes();
        let mut near = bytes.first().and_then(|first| self.starts.get(first)).into_iter().flatten();
        near.any(|pattern| bytes.starts_with(pattern.piece) && stars_match(pattern.whole, text))
    }

    /// Whether a pattern matches that says how the line starts or how it ends.
    pub fn matches_an_end(&self, text: &str) -> bool {
        let bytes = text.as_bytes();
        let mut near = bytes.last().and_then(|last| self.ends.get(last)).into_iter().flatten();
        self.matches_the_start(text)
            || near.any(|pattern| bytes.ends_with(pattern.piece) && stars_match(pattern.whole, text))
    }

    pub fn matches(&self, text: &str) -> bool {
        let mut near = self.inner.iter().filter(|pattern| pattern.piece.find(text.as_bytes()).is_some());
        self.matches_an_end(text) || near.any(|pattern| stars_match(pattern.whole, text))
    }
}
