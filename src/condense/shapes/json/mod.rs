//! Large JSON: real values stay, boilerplate goes, and like objects become rows.

mod boilerplate;
mod parse;
mod write;

use crate::condense::line::{Line, Rank, Step, bytes_in, run_of, scan};
use crate::condense::stages::Context;
use crate::condense::text::{contains_any, head, starts_with_any};
use crate::table::format::Shape;
use parse::{Parser, Value};
use write::Writer;

/// Smaller JSON stays as it is. An API's reply is there to be read; other JSON may be under test.
const LEAST_FROM_API: usize = 1200;
const LEAST_OTHERWISE: usize = 4000;

pub fn condense(lines: &mut Vec<Line>, context: &Context) -> bool {
    let least = if context.expects(Shape::Api) { LEAST_FROM_API } else { LEAST_OTHERWISE };
    // Joined once, and only if some line looks like the start of a document.
    let mut joined: Option<(String, Vec<usize>)> = None;
    scan(lines, |rest, out| {
        let text = &rest[0].text;
        let opens = matches!(&**text, "{" | "[")
            || ["{\"", "[{", "[\"", "[[", "{ \""].iter().any(|start| text.starts_with(start));
        if !opens || is_log_record(text) {
            return Step::Skip(1);
        }
        let (all, starts) = joined.get_or_insert_with(|| join(rest));
        let first = starts.len() - rest.len();
        let source = &all[starts[first]..];
        let mut parser = Parser::new(source);
        let mut parts = read(&mut parser);
        let count = memchr::memchr_iter(b'\n', &source.as_bytes()[..parser.at]).count() + 1;
        if run_of(&rest[..count], |_| true) < count || bytes_in(&rest[..count]) < least || parser.at < least / 2 {
            return Step::Skip(count);
        }
        let mut stripped = false;
        for part in &mut parts {
            if let Part::Json(value) = part {
                stripped |= boilerplate::strip(value, &context.intent, false);
            }
        }
        let without = if stripped { " without API links and other boilerplate" } else { "" };
        let partly = if parts.len() > 1 { "; only part could be read, and counts are of that part" } else { "" };
        let title = format!("[JSON, rewritten{without}{partly}]");
        out.push(rest[0].note(title).showing(if stripped { 0 } else { count }).ranked(Rank::Outline));
        let trailing = Part::Other(parser.rest().split('\n').next().unwrap_or_default());
        for part in parts.iter().chain([&trailing]) {
            match part {
                Part::Json(value) => Writer { origin: &rest[0], out }.document(value),
                Part::Other(text) => out.extend(
                    text.lines()
                        .filter(|line| !line.trim_matches([' ', ',', '}', ']']).is_empty())
                        .map(|line| rest[0].note(line.to_owned())),
                ),
            }
        }
        Step::Took(count)
    })
}

fn join(lines: &[Line]) -> (String, Vec<usize>) {
    let (mut all, mut starts) = (String::new(), Vec::new());
    for line in lines {
        if !starts.is_empty() {
            all.push('\n');
        }
        starts.push(all.len());
        all.push_str(&line.text);
    }
    (all, starts)
}

/// One line of a structured log, which is folded with the others like it.
fn is_log_record(text: &str) -> bool {
    starts_with_any(text, &["{\"ts\":", "{\"time\":", "{\"timestamp\":", "{\"level\":"])
        || text.starts_with('{')
            && text.len() < 2000
            && contains_any(
                head(text, 300),
                &["\"level\":", "\"msg\":", "\"severity\":", "\"@timestamp\":", "\"lvl\":"],
            )
}

enum Part<'t> {
    Json(Value<'t>),
    Other(&'t str),
}

/// Reads one document, or a stream of them as a list. After a cut in the middle, reading resumes
/// at the next key, and what could not be read is passed on as it is.
fn read<'t>(parser: &mut Parser<'t>) -> Vec<Part<'t>> {
    let mut values = Vec::new();
    while !parser.broken && parser.rest().trim_ascii_start().starts_with(['{', '[']) {
        let start = parser.at;
        match parser.value(0) {
            // `[INFO] …` after a document is not its continuation.
            Some(value) if !parser.broken || parser.at > start + 16 => values.push(value),
            _ => {
                (parser.at, parser.broken) = (start, false);
                break;
            }
        }
    }
    let mut parts: Vec<_> = match values.len() {
        0 | 1 => values.into_iter().map(Part::Json).collect(),
        _ => vec![Part::Json(Value::List(values))],
    };
    if !parser.broken {
        return parts;
    }
    parts.push(Part::Other("[the readable JSON ends here]"));
    while let Some(skip) = next_key(parser.rest()).filter(|_| !parser.is_spent()) {
        parts.push(Part::Other(&parser.rest()[..skip]));
        parser.at += skip;
        parser.broken = false;
        let start = parser.at;
        parts.push(Part::Json(parser.members(0)));
        if parser.at == start {
            break;
        }
    }
    parts
}

/// Where the next `"key":` begins, within a few lines of compact JSON.
fn next_key(text: &str) -> Option<usize> {
    let mut breaks = 0;
    for at in memchr::memchr2_iter(b'"', b'\n', text.as_bytes()) {
        if text.as_bytes()[at] == b'\n' {
            breaks += 1;
            if breaks > 6 {
                break;
            }
        } else if text[..at].ends_with([',', '{']) {
            let name = text[at + 1..].trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
            if name.starts_with("\":") {
                return Some(at);
            }
        }
    }
    None
}
