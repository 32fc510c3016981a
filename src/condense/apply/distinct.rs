//! Undoes the rewordings by which different lines of a failure or an answer would come out the same.

use rustc_hash::FxHashMap;

use super::row::{Row, pieces};
use crate::condense::edit::Class;
use crate::condense::text::hash;

/// An expected and a received value stand within this many rows of each other, unless one failure holds them.
const NEAR: usize = 8;

pub fn restore(rows: &mut [Row]) {
    // A line that gets its own words back may then read like another that was reworded.
    while rows.iter().any(is_reworded) {
        let mut undone = with_escapes_as_values(rows);
        undone.extend(made_alike(rows));
        undone.retain(|&at| {
            is_reworded(&rows[at]) && rows[at].untrimmed() != String::from_utf8_lossy(rows[at].original())
        });
        if undone.is_empty() {
            return;
        }
        for at in undone {
            rows[at].restore();
        }
    }
}

fn is_reworded(row: &Row) -> bool {
    row.class != Class::Chatter && row.is_a_line() && row.is_reworded()
}

/// A tool that does not colour a failure's first line colours the others from their start, or not at all. Any other
/// escape there is part of a value.
fn with_escapes_as_values(rows: &[Row]) -> Vec<usize> {
    let uncoloured =
        pieces(rows).filter(|piece| rows[piece.start].class == Class::Failure && !rows[piece.start].has_escapes());
    let with_escapes = uncoloured.flatten().filter(|&at| rows[at].has_escapes());
    with_escapes.filter(|&at| !rows[at].original().trim_ascii_start().starts_with(b"\x1b[")).collect()
}

/// The rows that now read like another with which they may be compared, though they were printed differently.
fn made_alike(rows: &[Row]) -> Vec<usize> {
    let mut by_value = FxHashMap::<_, Vec<usize>>::default();
    for (at, row) in rows.iter().enumerate().filter(|(_, row)| may_be_compared(row)) {
        let value = if row.class == Class::Answer { row.untrimmed() } else { labelled(row.untrimmed()).1 };
        if value.contains(char::is_alphanumeric) {
            by_value.entry((row.heading(), hash(value))).or_default().push(at);
        }
    }
    let mut alike = Vec::new();
    for same in by_value.values().filter(|same| same.len() > 1 && same.iter().any(|&at| is_reworded(&rows[at]))) {
        for group in same
            .chunk_by(|&a, &b| b - a <= NEAR || rows[a].shares_unit_with(&rows[b]) || rows[a].class == Class::Answer)
        {
            let first = printed_value(&rows[group[0]]);
            if group[1..].iter().any(|&at| printed_value(&rows[at]) != first) {
                alike.extend(group);
            }
        }
    }
    alike
}

fn may_be_compared(row: &Row) -> bool {
    if !row.is_a_line() || row.is_rigid() {
        return false;
    }
    match row.class {
        Class::Answer | Class::Failure => true,
        // A format knows what it has reworded, unless that is a value under test.
        Class::Unknown => row.has_escapes() || !labelled(row.untrimmed()).0.is_empty(),
        Class::Chatter => false,
    }
}

/// What says which side of a comparison a line is, such as `-` or `Expected:`, and the value after it.
fn labelled(text: &str) -> (&str, &str) {
    let text = without_margin(text).trim_ascii_start();
    let word = text.bytes().take_while(u8::is_ascii_alphabetic).count();
    let length = match text.as_bytes().get(word) {
        Some(b'-' | b'+' | b'<' | b'>') if word == 0 => 1,
        Some(b':') if word > 0 => word + 1,
        _ => 0,
    };
    (&text[..length], text[length..].trim_ascii_start())
}

/// Some tools put one capital letter in the margin of a report's message.
fn without_margin(text: &str) -> &str {
    if matches!(text.as_bytes(), [b'A'..=b'Z', b' ', b' ', ..]) { &text[1..] } else { text }
}

/// The same value as it was printed, with its escapes.
fn printed_value(row: &Row) -> String {
    let printed = String::from_utf8_lossy(row.original());
    if row.class == Class::Answer {
        return printed.into_owned();
    }
    without_margin(&printed).replacen(labelled(row.untrimmed()).0, "", 1).trim_ascii_start().to_owned()
}
