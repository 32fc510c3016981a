//! Reading, cutting and counting text, as several stages need to. No cut can split a character.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasherDefault, Hash, Hasher};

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
        && word.bytes().all(fits)
        && word.bytes().any(|byte| byte == b'/' || byte == b'.')
        && word.bytes().any(|byte| byte.is_ascii_alphabetic())
}

/// The folder, with its closing slash, and the name.
pub fn split_path(path: &str) -> (&str, &str) {
    let slash = path.trim_end_matches('/').rfind('/');
    path.split_at(slash.map_or(0, |at| at + 1))
}

/// The longest folder that all the paths lie under.
pub fn common_folder<'a>(mut paths: impl Iterator<Item = &'a str>) -> &'a str {
    let mut folder = paths.next().map_or("", |path| split_path(path).0);
    for path in paths {
        while !split_path(path).0.starts_with(folder) {
            folder = split_path(folder).0;
        }
    }
    folder
}

/// The first `most` bytes, or fewer to end on a character.
pub fn head(text: &str, most: usize) -> &str {
    let end = (0..=most.min(text.len())).rev().find(|&at| text.is_char_boundary(at));
    &text[..end.unwrap_or(0)]
}

pub fn tail(text: &str, most: usize) -> &str {
    &text[head(text, text.len().saturating_sub(most)).len()..]
}

/// Cuts the middle out of a line that is well over `most` bytes, and says so.
pub fn shorten(text: &str, most: usize) -> Cow<'_, str> {
    if text.len() <= most + 60 {
        return Cow::Borrowed(text);
    }
    let (start, end) = (head(text, most * 3 / 4), tail(text, most / 4));
    let cut = text.len() - start.len() - end.len();
    Cow::Owned(format!("{start}[… {cut} bytes]{end}"))
}

/// Words separated by single spaces.
pub fn squeeze(text: &str) -> String {
    text.split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}

/// A fast hash that is the same in every run, unlike the standard one.
pub fn hash(bytes: &[u8]) -> u64 {
    let (words, rest) = bytes.as_chunks::<8>();
    let state = words.iter().fold(bytes.len() as u64, |state, word| mix(state, u64::from_le_bytes(*word)));
    mix(state, rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)))
}

pub fn mix(state: u64, word: u64) -> u64 {
    (state ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}

type QuickMap<K, V> = HashMap<K, V, BuildHasherDefault<Quick>>;
pub type QuickSet<K> = HashSet<K, BuildHasherDefault<Quick>>;
/// A map whose keys are already hashes.
pub type ByHash<V> = QuickMap<u64, V>;

#[derive(Default)]
pub struct Quick(u64);

impl Hasher for Quick {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = mix(self.0, hash(bytes));
    }

    fn write_u64(&mut self, key: u64) {
        self.0 = mix(self.0, key);
    }
}

/// Items gathered by key, in the order in which each key first appears.
pub fn gather<K: Hash + Eq + Clone, T>(items: impl IntoIterator<Item = (K, T)>) -> Vec<(K, Vec<T>)> {
    let mut index = QuickMap::<K, usize>::default();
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
