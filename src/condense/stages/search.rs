//! Search hits: a file with several is named once, above them. Their text and indentation stay exact.

use std::rc::Rc;

use crate::condense::apply::{Row, parse_run, scan};
use crate::condense::call::Call;
use crate::condense::edit::{Change, Class, Kind, Mark, Proposals, Unit};
use crate::condense::text::{drive_length, head, is_path, split_number, starts_with_any};
use crate::table::Shape;

const LEAST_UNDER_HEADING: usize = 2;
/// Past the budget, each file gets this many hits before any gets more.
const TURN: usize = 12;
const LONGEST_PATH: usize = 400;
/// A line of context is looked for this far above its match.
const FARTHEST_CONTEXT: usize = 100;

#[derive(Clone, Copy)]
struct Hit<'r> {
    path: &'r str,
    numbered: bool,
    /// It is the `--` between two groups, and has no path in front.
    separator: bool,
}

pub fn propose(rows: &[Row], call: &Call, out: &mut Proposals) {
    if !call.expects(Shape::Search) {
        return;
    }
    let asks_for_context = |word: &str| {
        let is_short = word.starts_with('-') && !word.starts_with("--");
        (is_short && word.contains(|c: char| matches!(c, 'A'..='C' | '0'..='9')))
            || starts_with_any(word, &["--context", "--after", "--before"])
    };
    let with_context = call.arguments().any(asks_for_context);
    scan(rows, |start| {
        let hits = if with_context { hits_in_context(&rows[start..]) } else { parse_run(&rows[start..], matched) };
        let mut at = start;
        for file in hits.chunk_by(|a, b| (a.path, a.numbered) == (b.path, b.numbered)) {
            propose_file(at, file, call, out);
            at += file.len();
        }
        hits.len()
    });
}

fn propose_file(start: usize, hits: &[Hit], call: &Call, out: &mut Proposals) {
    let Hit { path, numbered, .. } = hits[0];
    // Another command of the line may print `name: value`.
    if !numbered && call.hint.mixed && !path.contains('/') {
        return;
    }
    let first = if call.is_minor(path) { Unit::LATE } else { 0 };
    for (turn, from) in (start..start + hits.len()).step_by(TURN).enumerate() {
        let unit = Rc::new(Unit { order: first + turn, label: Some(path.to_owned()), ..Unit::default() });
        out.mark(from..(from + TURN).min(start + hits.len()), Mark::of(Class::Answer).within(&unit).settled());
    }
    if hits.len() >= LEAST_UNDER_HEADING {
        // Among lines without numbers, a bare name would read as one of them.
        let heading: Rc<str> = if numbered { format!("{path}:") } else { format!("[in {path}]") }.into();
        for (at, hit) in (start..).zip(hits) {
            let length = if hit.separator { 0 } else { path.len() + 1 };
            out.edit(Kind::OwnNoise, Change::Unprefix { at, length, heading: Some(heading.clone()) });
        }
    }
}

/// A line of context has a dash after its path, as names do inside them. Only a number and a nearby match tell.
fn hits_in_context<'r>(rows: &'r [Row]) -> Vec<Hit<'r>> {
    let is_context_of = |text: &str, path: &str| {
        let rest = text.strip_prefix(path).and_then(|rest| rest.strip_prefix('-')).map(split_number);
        rest.is_some_and(|(number, after)| !number.is_empty() && after.starts_with('-'))
    };
    let mut hits: Vec<Hit> = Vec::new();
    for (at, row) in rows.iter().enumerate().take_while(|(_, row)| row.is_open()) {
        let text = row.text();
        let same_file = hits.last().filter(|last| text == "--" || is_context_of(text, last.path));
        let same_file = same_file.map(|last| Hit { separator: text == "--", ..*last });
        let next_file = || {
            let group = rows[at..].iter().take(FARTHEST_CONTEXT).take_while(|row| row.text() != "--");
            let mut matches = group.filter_map(|row| matched(row.text())).filter(|hit| hit.numbered);
            matches.find(|hit| is_context_of(text, hit.path))
        };
        let is_dashed = || text.split(' ').next().is_some_and(|word| word.matches('-').count() > 1);
        let found = same_file.or_else(|| if is_dashed() { next_file() } else { None });
        let Some(hit) = found.or_else(|| matched(text).filter(|hit| hit.numbered)) else { break };
        hits.push(hit);
    }
    hits
}

fn matched(text: &str) -> Option<Hit<'_>> {
    let (text, start) = (head(text, LONGEST_PATH), drive_length(text));
    let (_, rest) = text[start..].split_once(':')?;
    let path = &text[..text.len() - rest.len() - 1];
    let (number, after) = split_number(rest);
    let numbered = !number.is_empty() && after.starts_with(':');
    // Neither a date, a test's id nor an address names a file.
    let is_named = if numbered && !path.starts_with(|c: char| c.is_ascii_digit() || c == ' ' || c == '[') {
        path.split(' ').all(|word| is_path(word) || word.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-'))
    } else {
        is_path(path) && !starts_with_any(rest, &[":", "//"]) && !path.starts_with('[')
    };
    (is_named && !path.is_empty()).then_some(Hit { path, numbered, separator: false })
}
