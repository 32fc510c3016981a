//! Findings with their place first: `a.c:3:9: warning: …`, `a.ts(3,9): error …`, and those listed
//! under a file's name.

use super::{Detail, Finding, Kind};
use crate::condense::line::Line;
use crate::condense::shapes::code_frame::tighten;
use crate::condense::shapes::places::Place;
use crate::condense::stages::Context;
use crate::condense::text::{
    contains_any, is_number, is_path, plural, shorten, split_number, squeeze, starts_with_any,
};
use crate::table::format::Shape;

const MOST_NOTES: usize = 4;
const LONGEST_NOTE: usize = 240;

pub fn finding<'l>(lines: &'l [Line], at: usize, context: &Context) -> Option<Finding<'l>> {
    // A C++ compiler says how it came to an error before it says what the error is.
    let chain = lines[at..].iter().take(200).take_while(|line| line.is_open() && is_chain(&line.text)).count();
    // A file's name above findings that each repeat it is part of the first.
    let titled = lines
        .get(at + 1)
        .and_then(|next| next.text.strip_prefix("  ")?.strip_prefix(&*lines[at].text))
        .is_some_and(|rest| rest.starts_with(':'));
    let chain = chain.max(titled.into());
    let line = lines.get(at + chain).filter(|line| line.is_open())?;
    let (place, message) = split(line.text.trim_ascii_start())?;
    let graded = severity(message);
    // With no severity and no column it could be a search hit or a test's log line.
    let bare = !place.column.is_empty() && line.indent() == 0 && !context.expects(Shape::Search);
    let coded = message.split([' ', ':']).next().is_some_and(|code| {
        is_number(code.trim_start_matches(|c: char| c.is_ascii_uppercase()))
            && code.starts_with(|c: char| c.is_ascii_uppercase())
    });
    if message.starts_with("note:") || !(graded.is_some() || bare || (coded && !place.column.is_empty())) {
        return None;
    }
    let is_error = graded.unwrap_or(!coded);
    let mut details = Vec::new();
    // The project's own steps stay, and the library call that the first of them made.
    let steps: Vec<_> = lines[at..at + chain].iter().filter(|link| !titled && !is_inclusion(&link.text)).collect();
    let own = steps.iter().position(|link| !is_system(&link.text)).unwrap_or(steps.len());
    for (step, link) in
        steps.iter().enumerate().filter(|(step, link)| step + 1 == own || link.wanted || !is_system(&link.text))
    {
        details.push(Detail { text: note(&link.text), kind: if step < own { Kind::Advice } else { Kind::Label } });
    }
    let body = at + chain + 1;
    let length = read_details(&lines[body..], line, is_system(place.path), message, &mut details);
    let headline = line.text.trim_ascii_start().to_owned();
    Some(Finding {
        start: at,
        length: chain + 1 + length,
        place,
        message: message.replace("  [", " ["),
        is_error,
        headline,
        details,
    })
}

/// Returns how many lines belong to the finding that `head` began.
fn read_details(lines: &[Line], head: &Line, mut foreign: bool, message: &str, details: &mut Vec<Detail>) -> usize {
    let (mut length, mut notes, mut skipped) = (0, 0, 0);
    let is_caret =
        |line: &Line| line.text.contains(['^', '~']) && line.text.bytes().all(|byte| b" \t^~|".contains(&byte));
    while let Some(line) = lines.get(length).filter(|line| line.is_open() && !line.is_blank()) {
        let text = line.text.trim_ascii_start();
        let included = lines[length..].iter().take(32).take_while(|line| is_inclusion(&line.text)).count();
        let noted = lines
            .get(length + included)
            .and_then(|line| split(line.text.trim_ascii_start()))
            .filter(|(_, message)| message.starts_with("note:"));
        let mut add = |kind, text: String| details.push(Detail { text, kind });
        if let Some((place, _)) = noted {
            length += included;
            let hidden = is_system(place.path) || (notes >= MOST_NOTES && !place.column.is_empty());
            if hidden && !lines[length].wanted {
                skipped += 1;
            } else {
                notes += 1;
                add(Kind::Label, note(&lines[length].text));
            }
            foreign = true;
        } else if is_caret(line) {
        } else if let Some(marks) = text.strip_prefix('|') {
            let label = squeeze(marks.trim_start_matches([' ', '^', '~', '|']));
            if !label.is_empty() && !foreign {
                add(Kind::Source, format!("^ {label}"));
            }
        } else if split_number(text).1.starts_with(" |") || text.starts_with("+++ |") {
            if !foreign || text.starts_with('+') {
                add(Kind::Source, tighten(text));
            }
        } else if lines.get(length + 1).is_some_and(is_caret) && split(text).is_none() {
            if !foreign {
                add(Kind::Source, text.to_owned());
            }
        } else if depth(line) > depth(head) && split(text).is_none() && !is_status(text) {
            // Under a Python warning stands the line that raised it.
            let quoted = message.split(':').next().is_some_and(|name| name.ends_with("Warning"));
            if quoted && lines.get(length + 1).is_none_or(|next| next.indent() <= head.indent()) {
                return length + 1;
            }
            add(Kind::Label, text.trim_start().to_owned());
        } else {
            break;
        }
        length += 1;
    }
    if skipped > 0 {
        details.push(Detail { text: format!("[… {skipped} more note{}]", plural(skipped)), kind: Kind::Advice });
    }
    length
}

/// Indentation, counting the no-break spaces that some checkers indent with.
fn depth(line: &Line) -> usize {
    line.text.len() - line.text.trim_start().len()
}

/// A build tool's own indented line, which ends a finding.
fn is_status(text: &str) -> bool {
    starts_with_any(text, &["Finished ", "Compiling ", "Running ", "[", "✓"])
        || text.ends_with("(s)")
        || text.contains(" -> /")
}

fn is_inclusion(text: &str) -> bool {
    text.starts_with("In file included from ")
        || (text.starts_with("                 from ") && text.ends_with([',', ':']))
}

fn is_chain(text: &str) -> bool {
    let stage = [
        ": In instantiation of ",
        ": In substitution of ",
        "   required from ",
        "   required by ",
        "   recursively required ",
    ];
    let placed = || text.bytes().take_while(|&byte| byte != b' ').last() == Some(b':');
    is_inclusion(text) || (placed() && contains_any(text, &stage))
}

fn is_system(path: &str) -> bool {
    starts_with_any(path, &["/usr/", "/Library/", "/Applications/Xcode", "/opt/homebrew/", "/nix/store/"])
        && !path.starts_with("/usr/src/")
}

/// A note without most of its template arguments.
fn note(text: &str) -> String {
    shorten(&squeeze(text), LONGEST_NOTE).into_owned()
}

/// Whether it is an error, if the message says.
fn severity(message: &str) -> Option<bool> {
    let word = message.split([':', ' ', '[']).next()?;
    match word {
        "error" | "fatal" | "ERROR" | "Error" => Some(true),
        "warning" | "WARNING" | "information" => Some(false),
        _ => (word.ends_with("Warning") && message[word.len()..].starts_with(": ")).then_some(false),
    }
}

fn split(text: &str) -> Option<(Place<'_>, &str)> {
    let end = text.bytes().take(400).position(|byte| matches!(byte, b':' | b'(' | b' '))?;
    let (path, rest) = text.split_at(end);
    let (line, after) = split_number(rest.get(1..)?);
    if line.is_empty() || rest.starts_with(' ') || !is_path(path) {
        return None;
    }
    let (column, after) = match after.strip_prefix([':', ',']).map(split_number) {
        Some((column, after)) if !column.is_empty() => (column, after),
        _ => ("", after),
    };
    let message = [": ", "): ", " - "].iter().find_map(|gap| after.strip_prefix(gap))?;
    Some((Place { path, line, column }, message))
}

/// A file's name, and under it rows such as `  3:7  warning  message  rule`.
pub fn under_heading<'l>(lines: &'l [Line], at: usize) -> Vec<Finding<'l>> {
    let path = &*lines[at].text;
    let row = |(index, line): (usize, &'l Line)| {
        let (number, rest) = split_number(line.text.strip_prefix(' ').filter(|_| line.is_open())?.trim_ascii_start());
        let (column, message) = split_number(rest.strip_prefix(':')?);
        let message = squeeze(message);
        let is_error = severity(&message).or(message.starts_with('✖').then_some(true))?;
        let place = Place { path, line: number, column };
        // The first row covers the heading too, since every row now carries the path.
        let (start, length) = if index == 0 { (at, 2) } else { (at + 1 + index, 1) };
        Some(Finding {
            start,
            length,
            place,
            headline: format!("{place} {message}"),
            message,
            is_error,
            details: Vec::new(),
        })
    };
    let headed = lines.get(at + 1).is_some_and(|next| next.indent() > lines[at].indent())
        && path.rsplit(' ').next().is_some_and(is_path);
    if headed { lines[at + 1..].iter().enumerate().map_while(row).collect() } else { Vec::new() }
}
