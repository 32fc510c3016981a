//! Findings with their place first: `a.c:3:9: warning: …`, `a.ts(3,9): error …`, and those listed under a file's name.

use super::{Finding, Part, Place, is_free};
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
    let head = rows.get(start + chain).filter(|row| is_free(row, call))?;
    let (place, message) = split(head.text().trim_ascii_start())?;
    let graded = severity(message);
    let code = message.split([' ', ':']).next().unwrap_or_default();
    let coded = !is_number(code) && is_number(code.trim_start_matches(|c: char| c.is_ascii_uppercase()));
    // With no severity and no column it could be a search hit or a test's log line.
    let is_finding = graded.is_some() || (head.is_loose() && !place.column.is_empty() && (coded || head.indent() == 0));
    if message.starts_with("note:") || !is_finding {
        return None;
    }
    let mut parts = Vec::new();
    for text in rows[start..start + chain].iter().map(Row::text) {
        let place = if is_inclusion(text) { text.rsplit(" from ").next().unwrap_or(text) } else { text };
        parts.push(if is_system(place, call) { Part::System } else { Part::Text });
    }
    parts.push(Part::Head);
    parts.extend(body(&rows[start + chain + 1..], head, call));
    // Under a Python warning stands the line that raised it.
    if code.ends_with("Warning") && parts.len() == 2 && rows[start + 1].indent() == head.indent() + 2 {
        parts[1] = Part::Source;
    }
    // A message that ends in its code or its project, in brackets, is whole.
    let is_closed =
        parts.len() > chain + 1 || message.ends_with(']') || rows.get(start + parts.len()).is_none_or(Row::is_blank);
    Some(Finding { start, parts, place, message, is_error: graded.unwrap_or(!coded), is_closed, scope: None })
}

/// What the rows are that belong to the finding which `head` began.
fn body(rows: &[Row], head: &Row, call: &Call) -> Vec<Part> {
    // A wrapped message goes on up to the source that is quoted under it.
    let wrapped =
        rows.iter().take(LONGEST_WRAP).take_while(|row| row.is_loose() && row.indent() == 0 && is_unplaced(row));
    let wrapped = wrapped.count();
    let is_wrapped =
        rows.get(wrapped).is_some_and(|row| row.indent() > 0) && rows.get(wrapped + 1).is_some_and(is_caret);
    let mut parts = vec![Part::Text; if is_wrapped { wrapped } else { 0 }];
    let mut quoted = Part::Source;
    while let Some(row) = rows.get(parts.len()).filter(|row| row.is_loose()) {
        let (rest, text) = (&rows[parts.len()..], row.text().trim_ascii_start());
        if row.is_blank() {
            // Some compilers set the numbered line that they quote apart.
            let is_numbered =
                rest.get(1).is_some_and(|next| split_number(next.text().trim_ascii_start()).1.starts_with(' '));
            if !is_numbered || !rest.get(2).is_some_and(is_caret) {
                break;
            }
            parts.push(quoted);
            continue;
        }
        let included = rest.iter().take(LONGEST_CHAIN).take_while(|row| is_inclusion(row.text())).count();
        let note = rest.get(included).filter(|row| row.is_loose()).and_then(|row| split(row.text().trim_ascii_start()));
        if let Some((place, _)) = note.filter(|(_, message)| message.starts_with("note:")) {
            let is_foreign = is_system(place.path, call);
            quoted = if is_foreign { Part::System } else { Part::Source };
            parts.extend(std::iter::repeat_n(if is_foreign { Part::System } else { Part::Text }, included + 1));
        } else if text.starts_with("+++ |+") {
            parts.push(Part::Fix);
        } else if is_caret(row)
            || text.starts_with('|')
            || split_number(text.trim_start_matches('+')).1.starts_with(" |")
            || (rest.get(1).is_some_and(is_caret) && is_unplaced(row))
        {
            parts.push(quoted);
        } else if depth(row) > depth(head) && is_unplaced(row) && !is_listed(&call.lists().status_lines, text) {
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

fn is_caret(row: &Row) -> bool {
    row.text().contains(['^', '~']) && row.text().bytes().all(|byte| b" \t^~|".contains(&byte))
}

fn is_unplaced(row: &Row) -> bool {
    split(row.text().trim_ascii_start()).is_none()
}

fn is_system(place: &str, call: &Call) -> bool {
    is_listed(&call.lists().system_headers, place.trim_ascii_start())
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
    let is_placed = text.bytes().take_while(|&byte| byte != b' ').last() == Some(b':');
    is_inclusion(text) || (is_placed && contains_any(text, &stages))
}

/// `cart.c: In function ‘total’:`, which holds for the findings under it.
pub fn names_a_function(text: &str) -> bool {
    let scope = text.strip_suffix(':').and_then(|text| text.split_once(": "));
    scope.is_some_and(|(path, scope)| is_path(path) && starts_with_any(scope, &["In ", "At "])) && !is_chain(text)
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
pub fn under_heading<'r>(rows: &'r [Row], heading: usize) -> Vec<Finding<'r>> {
    let is_heading =
        table_row(rows, heading, heading + 1).is_some() && rows[heading].text().rsplit(' ').next().is_some_and(is_path);
    if is_heading { (heading + 1..).map_while(|start| table_row(rows, heading, start)).collect() } else { Vec::new() }
}

fn table_row<'r>(rows: &'r [Row], heading: usize, start: usize) -> Option<Finding<'r>> {
    let row = rows.get(start).filter(|row| row.is_loose() && row.indent() > rows[heading].indent())?;
    let (place, message) = row.text().trim_ascii_start().split_once(' ')?;
    let (line, column) = place.split_once(':').filter(|(line, column)| is_number(line) && is_number(column))?;
    let message = message.trim_ascii_start();
    let place = Place { path: rows[heading].text(), line, column };
    let is_error = severity(message)?;
    Some(Finding {
        start,
        parts: vec![Part::TableRow],
        place,
        message,
        is_error,
        is_closed: true,
        scope: Some(heading),
    })
}
