//! Reading, cutting and counting text, as several stages need to. No cut can split a character.

pub mod facts;
pub mod standing;
pub mod template;
pub mod tokens;
pub mod unusual;
pub mod vocabulary;
pub mod words;

use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};

/// Fewer bytes are not worth the note that would stand for them.
const LEAST_CUT: usize = 60;

pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn has_only_hex_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether the line is values between commas, tabs or bars.
pub fn is_delimited(text: &str) -> bool {
    let bare_commas = text.as_bytes().windows(2).filter(|pair| matches!(pair, [b',' | b';', next] if *next != b' '));
    bare_commas.count() >= 2 || memchr::memchr2_iter(b'\t', b'|', text.as_bytes()).count() >= 2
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

/// Whether a word could name a file: it has a folder or an extension, and no code punctuation.
pub fn is_path(word: &str) -> bool {
    word.len() < 400
        && word[drive_length(word)..].bytes().all(|byte| byte > b' ' && !b"\"'`<>|;=,{}*?:".contains(&byte))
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

/// `a == b`, without the call to `memcmp`, which is slow on the dangling pointer of an empty text.
pub fn is_same(a: &str, b: &str) -> bool {
    a.len() == b.len() && (a.is_empty() || std::ptr::eq(a, b) || a == b)
}

/// The start of a text that is only named here, and stands whole elsewhere.
pub fn abridge(text: &str, most: usize) -> String {
    if text.len() > most { format!("{}…", head(text, most)) } else { text.to_owned() }
}

/// Cuts the middle out of a line that is well over `most` bytes, and says so.
pub fn shorten(text: &str, most: usize) -> String {
    around(text, vec![0..most * 3 / 4, text.len().saturating_sub(most / 4)..text.len()], 0)
}

/// The parts of a line within `reach` bytes of some spans, with a note for each part that is left out.
pub fn around(text: &str, mut spans: Vec<Range<usize>>, reach: usize) -> String {
    spans.sort_by_key(|span| span.start);
    let (mut kept, mut done) = (String::new(), 0);
    for span in spans {
        let start = head(text, span.start.saturating_sub(reach)).len();
        if start > done + LEAST_CUT {
            kept.push_str(&format!("[… {} bytes hidden]", start - done));
            done = start;
        }
        let end = head(text, span.end + reach).len().max(done);
        kept.push_str(&text[done..end]);
        done = end;
    }
    match text.len() - done {
        rest if rest > LEAST_CUT => format!("{kept}[… {rest} bytes hidden]"),
        _ => kept + &text[done..],
    }
}

/// Words separated by single spaces.
pub fn squeeze(text: &str) -> String {
    text.split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}

/// A note with `{n}` as the count, and `{s}` where a plural needs one.
pub fn fill_count(note: &str, count: u64) -> String {
    note.replace("{n}", &count.to_string()).replace("{s}", if count == 1 { "" } else { "s" })
}

/// The runs of ASCII letters and digits.
pub fn plain_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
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
