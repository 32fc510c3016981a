//! Findings with their place first: `a.c:3:9: warning: …`, `a.ts(3,9): error …`, and those listed under a file's name.

use super::places::Place;
use super::{Finding, Part};
use crate::condense::apply::Row;
use crate::condense::call::Call;
use crate::condense::text::{contains_any, drive_length, is_number, is_path, split_number, starts_with_any};
use crate::table::is_listed;

const LONGEST_CHAIN: usize = 200;
/// A message is wrapped over at most this many more lines.
const LONGEST_WRAP: usize = 4;
const LONGEST_PATH: usize = 400;

pub fn finding<'r>(rows: &'r [Row], start: usize, call: &Call) -> Option<Finding<'r>> {
    // A C++ compiler says how it came to an error before it says what the error is.
    let chain =
        rows[start..].iter().take(LONGEST_CHAIN).take_while(|row| row.is_loose() && is_chain(row.text())).count();
    let head = rows.get(start + chain).filter(|row| row.is_loose())?;
    let (place, message) = split(head.text().trim_ascii_start())?;
    let graded = severity(message);
    let code = message.split([' ', ':']).next().unwrap_or_default();
    let coded = !is_number(code) && is_number(code.trim_start_matches(|c: char| c.is_ascii_uppercase()));
    // With no severity and no column it could be a search hit or a test's log line.
    let is_finding = graded.is_some() || (!place.column.is_empty() && (coded || head.indent() == 0));
    if message.starts_with("note:") || !is_finding {
        return None;
    }
    let is_system = |text: &str| is_listed(&call.lists().system_headers, text.trim_ascii_start());
    let step = |row: &Row| {
        let place =
            row.text().rsplit_once(" from ").filter(|_| is_inclusion(row.text())).map_or(row.text(), |split| split.1);
        if is_system(place) { Part::System } else { Part::Text }
    };
    let mut parts: Vec<Part> = rows[start..start + chain].iter().map(step).collect();
    parts.push(Part::Head);
    parts.extend(body(&rows[start + chain + 1..], head, is_system));
    // Under a Python warning stands the line that raised it.
    if code.ends_with("Warning") && parts.len() > 1 && rows[start + parts.len() - 1].indent() == head.indent() + 2 {
        parts.last_mut().into_iter().for_each(|last| *last = Part::Context);
    }
    let is_closed = parts.len() > chain + 1 || rows.get(start + parts.len()).is_none_or(Row::is_blank);
    Some(Finding { start, parts, place, message, is_error: graded.unwrap_or(!coded), is_closed, scope: None })
}

/// What the rows are that belong to the finding which `head` began.
fn body(rows: &[Row], head: &Row, is_system: impl Fn(&str) -> bool) -> Vec<Part> {
    let is_caret =
        |row: &Row| row.text().contains(['^', '~']) && row.text().bytes().all(|byte| b" \t^~|".contains(&byte));
    let is_unplaced = |row: &Row| split(row.text().trim_ascii_start()).is_none();
    // A wrapped message goes on up to the source that is quoted under it.
    let wrapped =
        rows.iter().take(LONGEST_WRAP).take_while(|row| row.is_loose() && row.indent() == 0 && is_unplaced(row));
    let wrapped = wrapped.count();
    let is_wrapped =
        rows.get(wrapped).is_some_and(|row| row.indent() > 0) && rows.get(wrapped + 1).is_some_and(is_caret);
    let mut parts = vec![Part::Text; if is_wrapped { wrapped } else { 0 }];
    let mut quoted = Part::Source;
    while let Some(row) = rows.get(parts.len()).filter(|row| row.is_loose() && !row.is_blank()) {
        let (rest, text) = (&rows[parts.len()..], row.text().trim_ascii_start());
        let included = rest.iter().take(LONGEST_CHAIN).take_while(|row| is_inclusion(row.text())).count();
        let note = rest.get(included).filter(|row| row.is_loose()).and_then(|row| split(row.text().trim_ascii_start()));
        if let Some((place, _)) = note.filter(|(_, message)| message.starts_with("note:")) {
            let is_foreign = is_system(place.path);
            quoted = if is_foreign { Part::System } else { Part::Context };
            parts.extend(std::iter::repeat_n(if is_foreign { Part::System } else { Part::Text }, included + 1));
        } else if is_caret(row)
            || text.starts_with('|')
            || split_number(text.trim_start_matches('+')).1.starts_with(" |")
            || (rest.get(1).is_some_and(is_caret) && is_unplaced(row))
        {
            parts.push(quoted);
        } else if depth(row) > depth(head) && is_unplaced(row) && !is_status(text) {
            parts.push(Part::Text);
        } else {
            break;
        }
    }
    parts
}

/// Indentation, counting the no-break spaces that some checkers indent with.
fn depth(row: &Row) -> usize {
    row.text().len() - row.text().trim_start().len()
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
    let stages = [
        ": In instantiation of ",
        ": In substitution of ",
        "   required from ",
        "   required by ",
        "   recursively required ",
    ];
    let placed = || text.bytes().take_while(|&byte| byte != b' ').last() == Some(b':');
    is_inclusion(text) || (placed() && contains_any(text, &stages))
}

/// `cart.c: In function ‘total’:`, which holds for the findings under it.
pub fn names_a_function(text: &str) -> bool {
    let scope = text.strip_suffix(':').and_then(|text| text.split_once(": "));
    scope.is_some_and(|(path, scope)| is_path(path) && starts_with_any(scope, &["In ", "At "])) && !is_chain(text)
}

/// The function's bare name in such a line.
pub fn function(text: &str) -> Option<&str> {
    let signature = text.split_once(": In ")?.1.split(['‘', '’', '\'', '(']).nth(1)?;
    signature.rsplit(' ').next()
}

/// Whether it is an error, if the message says.
fn severity(message: &str) -> Option<bool> {
    let word = message.split([':', ' ', '[']).next()?;
    match word {
        "error" | "fatal" | "ERROR" | "Error" | "✖" => Some(true),
        "warning" | "WARNING" | "information" => Some(false),
        _ => (word.ends_with("Warning") && message[word.len()..].starts_with(": ")).then_some(false),
    }
}

fn split(text: &str) -> Option<(Place<'_>, &str)> {
    let start = drive_length(text);
    let end = start + memchr::memchr3(b':', b'(', b' ', &text.as_bytes()[start..]).filter(|&end| end < LONGEST_PATH)?;
    let (path, rest) = text.split_at(end);
    let (line, after) = split_number(rest.get(1..)?);
    if line.is_empty() || rest.starts_with(' ') || !is_path(path) {
        return None;
    }
    let column = after.strip_prefix([':', ',']).map(split_number).filter(|(column, _)| !column.is_empty());
    let message =
        [": ", "): ", " - "].iter().find_map(|gap| column.map_or(after, |split| split.1).strip_prefix(gap))?;
    Some((Place { path, line, column: column.map_or("", |split| split.0) }, message))
}

/// A file's name, and under it rows such as `  3:7  warning  message  rule`.
pub fn under_heading<'r>(rows: &'r [Row], at: usize) -> Vec<Finding<'r>> {
    let path = rows[at].text();
    let finding = |start: usize| {
        let row = rows.get(start).filter(|row| row.is_loose() && row.indent() > rows[at].indent())?;
        let (line, rest) = split_number(row.text().trim_ascii_start());
        let (column, message) = split_number(rest.strip_prefix(':').filter(|_| !line.is_empty())?);
        let message = message.trim_ascii_start();
        let place = Place { path, line, column };
        let is_error = severity(message)?;
        Some(Finding {
            start,
            parts: vec![Part::PaddedHead],
            place,
            message,
            is_error,
            is_closed: true,
            scope: Some(at),
        })
    };
    let is_heading = finding(at + 1).is_some() && path.rsplit(' ').next().is_some_and(is_path);
    if is_heading { (at + 1..).map_while(finding).collect() } else { Vec::new() }
}
