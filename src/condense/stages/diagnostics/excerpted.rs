//! Findings with their message first, then an arrow to the place, then annotated source.

use super::{Finding, Part, Place};
use crate::condense::apply::Row;
use crate::condense::call::Call;
use crate::condense::text::{contains_any, is_number, split_number, starts_with_any};
use crate::table::is_listed;

/// A note's later lines are indented this far, past its `= note:`; a build tool's next line is not.
const CONTINUATION: usize = 9;

pub fn finding<'r>(rows: &'r [Row], start: usize, call: &Call) -> Option<Finding<'r>> {
    let arrow = rows.get(start + 1).filter(|row| row.is_loose())?;
    let place = place(arrow.text().trim_ascii_start().strip_prefix("--> ")?)?;
    let message = rows[start].text();
    let is_error = message.starts_with("error") || contains_any(message, &["invalid-syntax", "SyntaxError"]);
    let mut parts = vec![Part::Head, Part::Head];
    // Below a `help:` the excerpt is the suggested code.
    let mut quoted = Part::Source;
    for row in rows[start + 2..].iter().take_while(|row| row.is_loose() && belongs(row)) {
        let text = row.text().trim_ascii_start();
        parts.push(if is_listed(&call.lists().stock_notes, text) {
            Part::StockNote
        } else if let Some(marks) = text.strip_prefix('|') {
            let label = marks.trim_start_matches([' ', '^', '-', '|', '_', '~', '+', '/']);
            let says_more = label.contains(char::is_alphanumeric) && !is_listed(&call.lists().stock_notes, label);
            if says_more && quoted == Part::Source { Part::Label } else { quoted }
        } else if split_number(text).1.trim_ascii_start().starts_with(['-', '+', '~']) && !text.starts_with("--> ") {
            Part::Fix
        } else if text.starts_with(|first: char| first.is_ascii_digit()) || starts_with_any(text, &["...", "::: "]) {
            quoted
        } else {
            if text.starts_with("help:") {
                quoted = Part::Fix;
            } else if text.starts_with("note:") {
                quoted = Part::Source;
            }
            Part::Text
        });
    }
    // A blank line ends it. Without one it may have been cut off, as by `head`, and a shorter form would look whole.
    let is_closed = start + parts.len() < rows.len();
    Some(Finding { start, parts, place, message, is_error, is_closed, scope: None })
}

fn place(text: &str) -> Option<Place<'_>> {
    let (rest, column) = text.rsplit_once(':')?;
    let (path, line) = rest.rsplit_once(':')?;
    (is_number(line) && is_number(column)).then_some(Place { path, line, column })
}

fn belongs(row: &Row) -> bool {
    let text = row.text().trim_ascii_start();
    let (number, after) = split_number(text);
    let quotes =
        !number.is_empty() && after.starts_with(' ') && after.trim_ascii_start().starts_with(['|', '+', '-', '~']);
    let is_removed = row.indent() > 0 && (text == "-" || text.starts_with("- "));
    let is_between_hunks = text.len() > CONTINUATION && text.bytes().all(|byte| byte == b'-');
    quotes
        || is_removed
        || is_between_hunks
        || row.indent() >= CONTINUATION
        || starts_with_any(text, &["|", "= ", "help:", "note:", "info:", "--> ", "::: ", "..."])
}
