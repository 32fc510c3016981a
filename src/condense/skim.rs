//! Picks the lines that are worth reading in the middle of an output that is far over its budget: failures, the lines
//! around them, and rare lines. The last cut would reach no others, and they are most of a long log.

use std::ops::Range;

use memchr::memmem::Finder;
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
const WORTH_A_THREAD: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
enum Sound {
    /// Its kind is new, and has yet to be read.
    Unknown,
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
}

impl Skimmer {
    /// For each line of a full window, whether it can go unread. No line can that holds one of the `landmarks`.
    pub fn skipped(&mut self, bytes: &[u8], landmarks: &[&str], call: &Call) -> Vec<bool> {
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
        // Searching the whole window for a text is quicker than searching each line.
        for text in landmarks.iter().copied().chain(call.intent.terms()) {
            for found in Finder::new(text).find_iter(bytes) {
                if let Some(is_skipped) = skipped.get_mut(lines.partition_point(|line| line.place.end < found)) {
                    *is_skipped = false;
                }
            }
        }
        skipped
    }

    fn meet(&mut self, bytes: &[u8], call: &Call) -> Vec<Line> {
        let (mut lines, mut start) = (Vec::new(), 0);
        for end in memchr::memchr_iter(b'\n', bytes) {
            lines.push(Line { place: start..end, is_new: false, sound: Sound::Unknown });
            start = end + 1;
        }
        let (has_stamps, vocabulary) = (call.is_ci_log, &call.vocabulary);
        let kinds = on_two_threads(&lines, |line| kind_of(line.text(bytes, has_stamps)));
        if self.seen.len() + kinds.len() > MOST_KINDS {
            self.seen.clear();
        }
        for (line, kind) in lines.iter_mut().zip(&kinds) {
            let known = self.seen.len();
            line.sound = *self.seen.entry(*kind).or_insert(Sound::Unknown);
            line.is_new = self.seen.len() > known;
        }
        let new: Vec<usize> = (0..lines.len()).filter(|&at| lines[at].is_new).collect();
        let sounds = on_two_threads(&new, |&at| sound_of(lines[at].text(bytes, has_stamps), vocabulary));
        self.seen.extend(new.into_iter().map(|at| kinds[at]).zip(sounds));
        for (line, kind) in lines.iter_mut().zip(&kinds).filter(|(line, _)| line.sound == Sound::Unknown) {
            line.sound = self.seen.get(kind).copied().unwrap_or(Sound::Calm);
        }
        lines
    }
}

impl Line {
    fn text<'b>(&self, window: &'b [u8], has_a_stamp: bool) -> &'b [u8] {
        let text = &window[self.place.clone()];
        if has_a_stamp { after_stamp(text) } else { text }
    }
}

/// Does the work for each item, for the later half on a second thread if they are many and one can be had.
fn on_two_threads<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    if items.len() < WORTH_A_THREAD {
        return items.iter().map(work).collect();
    }
    let (earlier, later) = items.split_at(items.len() / 2);
    std::thread::scope(|scope| {
        let helper = std::thread::Builder::new().spawn_scoped(scope, || later.iter().map(&work).collect::<Vec<R>>());
        let mut results: Vec<R> = earlier.iter().map(&work).collect();
        let rest = helper.ok().and_then(|helper| helper.join().ok());
        results.extend(rest.unwrap_or_else(|| later.iter().map(&work).collect()));
        results
    })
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
fn kind_of(line: &[u8]) -> u64 {
    let line = &line[..line.len().min(COMPARED_BYTES)];
    let mut kind = 0u64;
    for place in words(line) {
        let word = &line[place.clone()];
        let part = if word.iter().any(u8::is_ascii_digit) {
            size_of_number(word, line[..place.start].last().copied())
        } else if word.len() == 4 && word.iter().all(u8::is_ascii_hexdigit) {
            0
        } else {
            // Its ends and its length tell a word from others well enough.
            let (start, end) = (&word[..word.len().min(3)], &word[word.len().saturating_sub(3)..]);
            start.iter().chain(end).fold(word.len() as u64, |part, &byte| part << 8 | u64::from(byte))
        };
        kind = hash((kind, part));
    }
    // A mark such as `✗` or `[-]`, or a word in another script, is no ASCII word.
    if !line.is_ascii() {
        kind = line.iter().filter(|byte| !byte.is_ascii()).fold(kind, |kind, byte| hash((kind, byte)));
    }
    hash((kind, line.trim_ascii_start().get(..2).filter(|start| !start[1].is_ascii_alphanumeric())))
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

/// What follows a time such as `…03.5147460Z `.
fn after_stamp(line: &[u8]) -> &[u8] {
    let mut zones = memchr::memchr_iter(b'Z', &line[..line.len().min(STAMP_WITHIN)]);
    let end = zones.find(|&at| at > 0 && line[at - 1].is_ascii_digit() && line.get(at + 1) == Some(&b' '));
    end.map_or(line, |end| &line[end + 2..])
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
