//! Reading, cutting and counting text, as several stages need to. No cut can split a character.

pub mod alarm;
pub mod report;
pub mod standing;
pub mod template;
pub mod tokens;
pub mod unusual;
mod words;

use std::borrow::Cow;
use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

/// Fewer bytes are not worth the note that would stand for them.
const LEAST_CUT: usize = 60;

pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn is_hex(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The leading digits and the rest.
pub fn split_number(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

pub fn starts_with_any(text: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| text.starts_with(start))
}

pub fn contains_any(text: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| text.contains(part))
}

/// Whether a line begins as a log's record does, with a date and a time or as JSON. Logs are the
/// largest outputs, and this lets the shapes that are about paths pass them by.
pub fn is_record(text: &str) -> bool {
    matches!(
        text.as_bytes(),
        [b'{', b'"', ..] | [b'2', _, _, _, b'-' | b'/', _, _, b'-' | b'/', _, _, b' ' | b'T', _, _, b':', ..]
    )
}

/// Whether a word could name a file: it has a folder or an extension, and no code punctuation.
pub fn is_path(word: &str) -> bool {
    let fits = |byte: u8| byte > b' ' && !b"\"'`<>|;=,{}*?:".contains(&byte);
    word.len() < 400
        && word[drive_length(word)..].bytes().all(fits)
        && word.bytes().any(|byte| byte == b'/' || byte == b'.')
        && word.bytes().any(|byte| byte.is_ascii_alphabetic())
}

/// The folder, with its closing slash, and the name.
pub fn split_path(path: &str) -> (&str, &str) {
    let slash = path.trim_end_matches('/').rfind('/');
    path.split_at(slash.map_or(0, |at| at + 1))
}

/// The first `most` bytes, or fewer to end on a character.
pub fn head(text: &str, most: usize) -> &str {
    &text[..text.floor_char_boundary(most)]
}

/// The length of the `C:` that it starts with, whose colon ends no path.
pub fn drive_length(text: &str) -> usize {
    if crate::system::has_drive(text) { 2 } else { 0 }
}

pub fn tail(text: &str, most: usize) -> &str {
    &text[head(text, text.len().saturating_sub(most)).len()..]
}

/// `a == b`, without the call to `memcmp`, which is slow on the dangling pointer of an empty text.
pub fn is_same(a: &str, b: &str) -> bool {
    a.len() == b.len() && (a.is_empty() || std::ptr::eq(a, b) || a == b)
}

/// The start of a text that is only named here, and stands whole elsewhere.
pub fn abridge(text: &str, most: usize) -> String {
    if text.len() > most { format!("{}…", head(text, most)) } else { text.to_owned() }
}

/// Cuts the middle out of a line that is well over `most` bytes, and says so.
pub fn shorten(text: &str, most: usize) -> Cow<'_, str> {
    if text.len() <= most + LEAST_CUT {
        return Cow::Borrowed(text);
    }
    let (start, end) = (head(text, most * 3 / 4), tail(text, most / 4));
    let cut = text.len() - start.len() - end.len();
    Cow::Owned(format!("{start}[… {cut} bytes]{end}"))
}

/// The parts of a line within `reach` bytes of some spans, with a note for each part that is left out.
pub fn around(text: &str, mut spans: Vec<Range<usize>>, reach: usize, line: u64) -> String {
    spans.sort_by_key(|span| span.start);
    spans.push(usize::MAX..usize::MAX);
    let (mut kept, mut done) = (String::new(), 0);
    for span in spans {
        let start = head(text, span.start.saturating_sub(reach)).len();
        if start > done + LEAST_CUT {
            kept.push_str(&format!("[… {} bytes of line {line}]", start - done));
            done = start;
        }
        let end = head(text, span.end.saturating_add(reach)).len().max(done);
        kept.push_str(&text[done..end]);
        done = end;
    }
    kept
}

/// Words separated by single spaces.
pub fn squeeze(text: &str) -> String {
    text.split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}

/// A note with `{n}` as the count, and `{s}` where a plural needs one.
pub fn fill_count(note: &str, count: u64) -> String {
    note.replace("{n}", &count.to_string()).replace("{s}", if count == 1 { "" } else { "s" })
}

/// Whether every word of the old lines is in one of the new. Words that touch an escape such as `\n` do not count.
pub fn keeps_words<'t>(old: impl IntoIterator<Item = &'t str>, new: impl IntoIterator<Item = &'t str>) -> bool {
    fn words(text: &str) -> impl Iterator<Item = &str> {
        text.split(|c: char| !c.is_ascii_alphanumeric() && c != '\\')
            .filter(|word| !word.is_empty() && !word.contains('\\'))
    }
    let kept: FxHashSet<&str> =
        new.into_iter().flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric())).collect();
    old.into_iter().flat_map(words).all(|word| kept.contains(word))
}

/// The same in every run, unlike the standard hash.
pub fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// Items gathered by key, in the order in which each key first appears.
pub fn gather<K: Hash + Eq + Clone, T>(items: impl IntoIterator<Item = (K, T)>) -> Vec<(K, Vec<T>)> {
    let mut index = FxHashMap::<K, usize>::default();
    let mut groups: Vec<(K, Vec<T>)> = Vec::new();
    for (key, item) in items {
        let at = *index.entry(key.clone()).or_insert(groups.len());
        if at == groups.len() {
            groups.push((key, Vec::new()));
        }
        groups[at].1.push(item);
    }
    groups
}

/// The value that occurs most often; the earliest wins a tie.
pub fn commonest<K: Hash + Eq + Clone>(values: impl IntoIterator<Item = K>) -> Option<(K, usize)> {
    let groups = gather(values.into_iter().map(|value| (value, ())));
    groups.into_iter().rev().map(|(value, all)| (value, all.len())).max_by_key(|(_, count)| *count)
}
