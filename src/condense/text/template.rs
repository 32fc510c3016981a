//! Reduces a line to its template: the text with every number, id and time taken out.

use super::unusual::Cell;
use super::{hash, head};

/// Only this much of a line and this many of its fields are compared.
const MOST_BYTES: usize = 2000;
const MOST_FIELDS: usize = 20;
const MOST_WORDS: usize = 12;
const UNITS: [&str; 15] =
    ["ns", "us", "ms", "s", "sec", "secs", "seconds", "B", "kB", "KB", "KiB", "MB", "MiB", "GB", "bytes"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldKind {
    Number,
    /// A duration or a size.
    Measure,
    /// `3/40` or `12%`.
    Progress,
    /// A time of day, alone or after a date.
    Time,
    Id,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub cell: Cell,
    pub kind: FieldKind,
}

pub fn template_of(text: &str) -> u64 {
    read(text, &mut Vec::new())
}

/// The same for lines that say one thing about different files, names or values.
pub fn gist_of(text: &str) -> u64 {
    let words = head(text, MOST_BYTES).split(' ').map(|word| word.trim_end_matches([':', ',', '.']));
    let plain = words.filter(|word| !word.is_empty() && word.chars().all(char::is_alphabetic));
    plain.take(MOST_WORDS).fold(0, |gist, word| hash((gist, word)))
}

/// Returns the template's hash, and appends the fields that were taken out.
pub fn read(text: &str, fields: &mut Vec<Field>) -> u64 {
    let bytes = &text.as_bytes()[..text.len().min(MOST_BYTES)];
    let (mut template, mut literal, mut at, mut count) = (0, 0, 0, 0);
    while let Some(skip) = bytes[at..].iter().position(u8::is_ascii_digit) {
        let digit = at + skip;
        let letters = bytes[literal..digit].iter().rev().take_while(|byte| byte.is_ascii_alphabetic()).count();
        let start = digit - letters;
        let end = field_end(bytes, digit);
        // `/api/orders/17` and `/api/users/4` are one kind of request, to different places.
        let stem =
            bytes[literal..start].strip_suffix(b"/").and_then(|before| before.rsplit(|&byte| byte == b' ').next());
        let stem = stem.filter(|stem| stem.starts_with(b"/")).map_or(start, |stem| start - 1 - stem.len());
        if stem < start && count < MOST_FIELDS {
            fields.push(field(bytes, stem, start));
            template = hash(template);
            count += 1;
        }
        // Padding before a number comes and goes with the number's width.
        template = hash((template, bytes[literal..stem].trim_ascii_end()));
        if count < MOST_FIELDS {
            fields.push(field(bytes, start, end));
            count += 1;
        }
        (literal, at) = (end, end);
    }
    hash((template, &bytes[literal..]))
}

/// A field runs over letters and digits, and over punctuation that stands between two digits.
fn field_end(bytes: &[u8], mut at: usize) -> usize {
    loop {
        at += bytes[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        let next = bytes.get(at + 1..).unwrap_or_default();
        let joined = match bytes.get(at) {
            Some(b'.' | b':' | b',' | b'/' | b'+') => next.first().is_some_and(u8::is_ascii_digit),
            // The groups of a UUID may begin with a letter.
            Some(b'-') => {
                next.first().is_some_and(u8::is_ascii_digit)
                    || next.get(..4).is_some_and(|group| group.iter().all(u8::is_ascii_hexdigit))
            }
            _ => false,
        };
        if !joined {
            return at;
        }
        at += 1;
    }
}

fn field(bytes: &[u8], start: usize, end: usize) -> Field {
    let text = &bytes[start..end];
    let (mut value, mut point, mut used) = (0f32, None, 0);
    for &byte in text.iter().take(12) {
        match byte {
            b'0'..=b'9' => value = value * 10.0 + f32::from(byte - b'0'),
            b'.' if point.is_none() && used > 0 => point = Some(used),
            _ => break,
        }
        used += 1;
    }
    if let Some(point) = point {
        value /= (point + 1..used).fold(1.0, |scale, _| scale * 10.0);
    }
    let (unit, after) = (&text[used..], &bytes[end..]);
    let next_word = || after.strip_prefix(b" ").and_then(|rest| rest.split(|byte| !byte.is_ascii_alphabetic()).next());
    let kind = match unit {
        _ if used == 0 => FieldKind::Id,
        [] if after.starts_with(b"%") || after.starts_with(b" of ") => FieldKind::Progress,
        [] if next_word().is_some_and(is_unit) => FieldKind::Measure,
        [] => FieldKind::Number,
        [b'/', total @ ..] if total.iter().all(u8::is_ascii_digit) => FieldKind::Progress,
        _ if is_unit(unit) => FieldKind::Measure,
        _ if unit.windows(4).any(|clock| clock[0] == b':' && clock[3] == b':') => FieldKind::Time,
        _ => FieldKind::Id,
    };
    let value = if matches!(kind, FieldKind::Id | FieldKind::Time) { f32::NAN } else { value };
    Field { cell: Cell { key: hash(text) as u32, value }, kind }
}

fn is_unit(word: &[u8]) -> bool {
    UNITS.iter().any(|unit| unit.as_bytes() == word)
}

#[cfg(test)]
mod tests {
    use super::template_of;

    #[test]
    fn lines_that_differ_in_numbers_ids_and_times_share_a_template() {
        let line = template_of("2026-09-21T14:15:00Z job 93d313bb took  98ms");
        assert_eq!(line, template_of("2026-09-22T01:00:59Z job e0c6cf0b took 140ms"));
        assert_ne!(line, template_of("2026-09-21T14:15:00Z job 93d313bb lost  98ms"));
    }
}
