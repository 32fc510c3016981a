//! Findings with their message first, then an arrow to the place, then annotated source.

use super::{Detail, Finding, Kind};
use crate::condense::line::Line;
use crate::condense::shapes::code_frame::tighten;
use crate::condense::shapes::places::Place;
use crate::condense::text::{contains_any, is_number, split_number, squeeze, starts_with_any};

/// Notes that every finding of a kind carries, and that name no cause.
const STOCK_NOTES: &[&str] = &[
    "on by default",
    "for further information visit",
    "to override `-D",
    "implied by `",
    "originates in the macro",
    "ignored during dead code",
];

pub fn finding<'l>(lines: &'l [Line], at: usize) -> Option<Finding<'l>> {
    let place = place(lines.get(at + 1)?.text.trim_ascii_start().strip_prefix("--> ")?)?;
    let message = &*lines[at].text;
    let is_error = message.starts_with("error") || contains_any(message, &["invalid-syntax", "SyntaxError"]);
    let body = &lines[at + 2..];
    let length = body.iter().take_while(|line| line.is_open() && belongs(&line.text)).count();
    let body = &body[..length];
    let mut details = Vec::new();
    // Below a `help:` the excerpt is the suggested code; below a `note:`, other code.
    let mut part = "";
    let mut quoted = "";
    for (row, line) in body.iter().enumerate() {
        let text = line.text.trim_ascii_start();
        let mut add = |kind, text: String| details.push(Detail { text, kind });
        let (number, after) = split_number(text);
        if let Some(marks) = text.strip_prefix('|') {
            let label = label(marks);
            if !label.is_empty() && (is_error || !contains_any(label, &["in this ", "this enum", "this struct"])) {
                let kind = if label.starts_with("help:") || !part.is_empty() { Kind::Advice } else { Kind::Label };
                // The marks' position is lost, so the label says what it pointed at.
                add(kind, format!("^ {label}"));
            }
        } else if !number.is_empty() {
            let next = body.get(row + 1).map_or("", |next| next.text.trim_ascii_start());
            let marked = next.strip_prefix('|').is_some_and(|marks| !marks.trim_matches([' ', '|']).is_empty());
            let changed = after.trim_ascii_start().starts_with(['+', '~']);
            let opens_span = after.trim_ascii_start().starts_with("| /");
            let suggested = !is_error && part == "help";
            let subject = is_error || suggested || (part.is_empty() && (next.contains('^') || opens_span));
            if (marked || changed || opens_span) && subject && std::mem::replace(&mut quoted, text) != text {
                add(
                    if suggested { Kind::Suggestion } else { Kind::Source },
                    if changed { squeeze(text) } else { tighten(text) },
                );
            }
        } else if let Some(other) = text.strip_prefix("--> ").or(text.strip_prefix("::: ")) {
            if is_error && !other.contains("/rustlib/") && !other.starts_with("/rustc/") {
                add(Kind::Advice, format!("--> {other}"));
            }
        } else if starts_with_any(text, &["help:", "note:", "= ", "info:"]) {
            part = if text.starts_with('=') { part } else { &text[..4] };
            let text = text.trim_start_matches("= ");
            if !contains_any(text, STOCK_NOTES) && !text.contains("lint level is defined") {
                add(
                    if is_error && text.starts_with("note: expected") { Kind::Label } else { Kind::Advice },
                    text.to_owned(),
                );
            } else if let Some(rule) = lint_name(text) {
                add(Kind::Advice, format!("({rule})"));
            }
        } else if !text.starts_with(['.', '-', '+']) {
            add(if text.starts_with("found ") { Kind::Label } else { Kind::Advice }, text.to_owned());
        }
    }
    let blank = usize::from(lines.get(at + 2 + length).is_some_and(Line::is_blank));
    let headline = format!("{message} --> {place}");
    Some(Finding {
        start: at,
        length: 2 + length + blank,
        place,
        message: message.to_owned(),
        is_error,
        headline,
        details,
    })
}

fn place(text: &str) -> Option<Place<'_>> {
    let (rest, column) = text.rsplit_once(':')?;
    let (path, line) = rest.rsplit_once(':')?;
    (is_number(line) && is_number(column)).then_some(Place { path, line, column })
}

fn belongs(text: &str) -> bool {
    let trimmed = text.trim_ascii_start();
    let (number, after) = split_number(trimmed);
    let quotes = !number.is_empty() && starts_with_any(after, &[" |", "  |", "   |", " +", " -", " ~"]);
    // A note's later lines are indented past its `= note:`; a build tool's next line is not.
    let continues = text.len() - trimmed.len() >= 9;
    quotes
        || continues
        || starts_with_any(trimmed, &["|", "= ", "help:", "note:", "info:", "--> ", "::: ", "...", "- "])
            && !text.starts_with("- ")
}

/// The words after the marks that point into the line above.
fn label(marks: &str) -> &str {
    marks.trim_start_matches([' ', '^', '-', '|', '_', '~', '+', '/'])
}

/// The name by which a lint can be allowed, from `#[warn(clippy::len_zero)]` or `-D clippy::len-zero`.
fn lint_name(note: &str) -> Option<&str> {
    let name = &note[note.find("clippy::")?..];
    name.split([')', '`']).next().filter(|_| note.starts_with("note:"))
}
