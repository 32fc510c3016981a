//! Picks the lines that are worth reading in the middle of an output that is far over its budget: failures, the lines
//! around them, and rare lines. The last cut would reach no others, and they are most of a long log.

use std::ops::Range;

use memchr::memmem::Finder;
use regex::bytes::Regex;
use rustc_hash::FxHashMap;

use super::call::Call;
use super::stages::terminal::without_colours;
use super::text::facts::{Facts, Role};
use super::text::hash;
use super::text::vocabulary::Vocabulary;
use super::text::words::words;

/// How many kinds of line are remembered. A kind that is forgotten is only read once more.
const MOST_KINDS: usize = 200_000;
const COMPARED_BYTES: usize = 300;
/// The lines that are read around a new kind of error, and before a failing exit or the end of the window.
const BEFORE_AN_ERROR: usize = 8;
const AFTER_AN_ERROR: usize = 24;
const LAST_WORDS: usize = 100;
const MESSAGE_LINES: usize = 2;
/// Errors of a known kind, each of which may name another victim, and rare lines are read while a window has this few.
const FEW: usize = 100;
/// A CI system's job, step and time end this near the start of a line.
const STAMP_WITHIN: usize = 240;

#[derive(Clone, Copy, PartialEq)]
enum Sound {
    Calm,
    Error,
    FailingExit,
}

struct Line {
    place: Range<usize>,
    is_new: bool,
    sound: Sound,
}

/// Remembers which kinds of line the windows so far have had.
#[derive(Default)]
pub struct Skimmer {
    seen: FxHashMap<u64, Sound>,
    /// Finds the texts whose lines are always read.
    landmarks: Option<Regex>,
}

/// Neighbouring lines that go unread.
pub struct Stretch {
    pub bytes: Range<usize>,
    pub lines: usize,
}

impl Skimmer {
    /// What can go unread of a full window. No line can that holds one of the `landmarks`.
    pub fn skipped(&mut self, bytes: &[u8], landmarks: &[&str], call: &Call) -> Vec<Stretch> {
        let lines = self.meet(bytes, call);
        let mut skipped = vec![true; lines.len()];
        read_around(&mut skipped, lines.len(), LAST_WORDS, 0);
        let new: Vec<usize> =
            (0..lines.len()).filter(|&at| lines[at].is_new && lines[at].sound != Sound::Calm).collect();
        for (index, &at) in new.iter().enumerate() {
            // Of very many new errors, only the first and the last could be shown with the lines around them.
            let has_context = index < FEW / 2 || new.len() - index <= FEW / 2;
            match lines[at].sound {
                Sound::FailingExit => read_around(&mut skipped, at, LAST_WORDS, BEFORE_AN_ERROR),
                _ if has_context => read_around(&mut skipped, at, BEFORE_AN_ERROR, AFTER_AN_ERROR),
                _ => read_around(&mut skipped, at, 0, MESSAGE_LINES),
            }
        }
        let exits: Vec<usize> = (0..lines.len()).filter(|&at| lines[at].sound == Sound::FailingExit).collect();
        if exits.len() <= FEW / 10 {
            exits.into_iter().for_each(|at| read_around(&mut skipped, at, LAST_WORDS, 0));
        }
        let errors: Vec<usize> = (0..lines.len()).filter(|&at| lines[at].sound == Sound::Error).collect();
        if errors.len() <= FEW {
            errors.into_iter().for_each(|at| skipped[at] = false);
        }
        // A CI log is read for its failure alone.
        if !call.is_ci_log {
            rare(&lines).into_iter().take(FEW * 2).for_each(|at| skipped[at] = false);
        }

        // What is left of a patch would not apply, so none is begun.
        let starts_of_patches = ["diff --git ", "@@ -"].map(Finder::new);
        for (is_skipped, line) in skipped.iter_mut().zip(&lines).filter(|(is_skipped, _)| !**is_skipped) {
            *is_skipped = starts_of_patches.iter().any(|start| start.find(&bytes[line.place.clone()]).is_some());
        }
        let Some(places) = self.places_of(landmarks.iter().copied().chain(call.intent.terms()), bytes) else {
            return Vec::new();
        };
        for place in places {
            if let Some(is_skipped) = skipped.get_mut(lines.partition_point(|line| line.place.end < place)) {
                *is_skipped = false;
            }
        }
        let (mut stretches, mut at) = (Vec::new(), 0);
        for run in skipped.chunk_by(|a, b| a == b) {
            if run[0] {
                let bytes = lines[at].place.start..lines[at + run.len() - 1].place.end + 1;
                stretches.push(Stretch { bytes, lines: run.len() });
            }
            at += run.len();
        }
        stretches
    }

    /// Where any of the texts stands, found in one search of the window. `None` if they are too many for that.
    fn places_of<'t>(&mut self, texts: impl Iterator<Item = &'t str>, bytes: &[u8]) -> Option<Vec<usize>> {
        let source = texts.map(regex::escape).collect::<Vec<_>>().join("|");
        if source.is_empty() {
            return Some(Vec::new());
        }
        if self.landmarks.as_ref().is_none_or(|known| known.as_str() != source) {
            self.landmarks = Regex::new(&source).ok();
        }
        Some(self.landmarks.as_ref()?.find_iter(bytes).map(|found| found.start()).collect())
    }

    /// Only the first line of each kind is read for how it sounds.
    fn meet(&mut self, bytes: &[u8], call: &Call) -> Vec<Line> {
        if self.seen.len() > MOST_KINDS {
            self.seen.clear();
        }
        let (mut kinds, mut start) = (Vec::new(), 0);
        for end in memchr::memchr_iter(b'\n', bytes) {
            let message = start + if call.is_ci_log { stamp_length(&bytes[start..end]) } else { 0 };
            kinds.push((start..end, message, kind_of(bytes, message..end)));
            start = end + 1;
        }
        // In a loop of their own, the look-ups wait for memory side by side.
        let mut lines = Vec::with_capacity(kinds.len());
        for (place, message, kind) in kinds {
            let known = self.seen.len();
            let sound =
                *self.seen.entry(kind).or_insert_with(|| sound_of(&bytes[message..place.end], &call.vocabulary));
            lines.push(Line { place, is_new: self.seen.len() > known, sound });
        }
        lines
    }
}

/// Where a time such as `…03.5147460Z ` ends, or 0.
fn stamp_length(line: &[u8]) -> usize {
    let mut zones = memchr::memchr_iter(b'Z', &line[..line.len().min(STAMP_WITHIN)]);
    let zone = zones.find(|&at| at > 0 && line[at - 1].is_ascii_digit() && line.get(at + 1) == Some(&b' '));
    zone.map_or(0, |zone| zone + 2)
}

/// The new lines among known ones. Among lines that are all new, as the names of tests are, none is rare.
fn rare(lines: &[Line]) -> Vec<usize> {
    let (mut rare, mut at) = (Vec::new(), 0);
    for run in lines.chunk_by(|a, b| a.is_new == b.is_new) {
        if run[0].is_new && run.len() <= BEFORE_AN_ERROR {
            rare.extend(at..at + run.len());
        }
        at += run.len();
    }
    rare
}

fn read_around(skipped: &mut [bool], at: usize, before: usize, after: usize) {
    let end = skipped.len().min(at + after + 1);
    skipped[at.saturating_sub(before)..end].fill(false);
}

/// The same for lines that differ only in ids, and in numbers of one size. A status such as 503 counts by its class.
fn kind_of(window: &[u8], place: Range<usize>) -> u64 {
    let line = &window[place.start..place.end.min(place.start + COMPARED_BYTES)];
    let mut kind = 0u64;
    for word in words(&window[place.start..], line.len()) {
        // Its first and last eight bytes and its length tell a word from others well enough.
        let (start, length) = (place.start + word.start, word.len().min(8));
        let front = packed(&window[start..], length);
        let back = packed(&window[start + word.len() - length..], length);
        // Of the bytes in a word, only digits lack this bit.
        let letters = 0x4040_4040_4040_4040 >> (64 - 8 * length);
        let part = if front & back & letters != letters {
            size_of_number(&line[word.clone()], line[..word.start].last().copied())
        } else if word.len() == 4 && line[word.clone()].iter().all(u8::is_ascii_hexdigit) {
            0
        } else {
            front ^ back.rotate_left(7) ^ word.len() as u64
        };
        kind = hash((kind, part));
    }
    // A mark such as `✗` or `[-]`, or a word in another script, is no ASCII word.
    if !line.is_ascii() {
        kind = line.iter().filter(|byte| !byte.is_ascii()).fold(kind, |kind, byte| hash((kind, byte)));
    }
    hash((kind, line.trim_ascii_start().get(..2).filter(|start| !start[1].is_ascii_alphanumeric())))
}

/// The first one to eight bytes as a number. Reading eight and dropping the rest is quicker than a loop over a few.
fn packed(bytes: &[u8], length: usize) -> u64 {
    match bytes.first_chunk() {
        Some(eight) => u64::from_le_bytes(*eight) & (u64::MAX >> (64 - 8 * length)),
        None => bytes[..length].iter().rev().fold(0, |packed, &byte| packed << 8 | u64::from(byte)),
    }
}

/// What counts of a word that has a digit in it.
fn size_of_number(word: &[u8], before: Option<u8>) -> u64 {
    let digits = word.iter().take_while(|byte| byte.is_ascii_digit()).count();
    match (&word[digits..], before) {
        ([], Some(b' ' | b'=' | b':')) if digits == 3 => u64::from(word[0]),
        // An exit status of zero is another matter than any other.
        ([], Some(b' ')) if word == b"0" => 1,
        ([] | b"s" | b"ms", _) => digits.max(2) as u64,
        // A colour's number stands right in front of the word that it paints.
        ([b'm', painted @ ..], Some(b'[' | b';')) => hash(painted),
        _ => 0,
    }
}

fn sound_of(line: &[u8], vocabulary: &Vocabulary) -> Sound {
    let text = str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Into::into);
    let facts = Facts::of(without_colours(&text).trim_ascii_end(), vocabulary);
    match facts.role {
        Role::FailingExit => Sound::FailingExit,
        Role::Comparison => Sound::Error,
        _ if facts.is_error() => Sound::Error,
        _ => Sound::Calm,
    }
}
