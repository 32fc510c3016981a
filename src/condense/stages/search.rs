//! Search hits take the layout that `rg` gives them at a terminal: each file is named once, above its hits. Their text
//! and indentation stay exact.

use std::rc::Rc;

use crate::condense::apply::{Row, bytes_in, scan};
use crate::condense::call::Call;
use crate::condense::edit::{Change, Class, Kind, Mark, Proposals, Unit};
use crate::condense::text::{drive_length, head, is_path, split_number, starts_with_any};
use crate::table::{Shape, is_listed};

/// The layout has to save this much of the output's bytes.
const LEAST_PERCENT: usize = 15;
/// Past the budget, each file gets this many hits before any gets more.
const TURN: usize = 12;
const LONGEST_PATH: usize = 400;

#[derive(Clone, Copy)]
struct Hit<'r> {
    path: &'r str,
    numbered: bool,
}

/// The neighbouring hits of one file.
struct File<'r> {
    start: usize,
    hits: Vec<Hit<'r>>,
}

pub fn propose(rows: &[Row], call: &Call, out: &mut Proposals) {
    // A line of context has a dash after its path, as names do inside them, so its path cannot be told.
    if !call.expects(Shape::Search) || call.hint.commands.iter().any(|words| asks_for_context(words, call)) {
        return;
    }
    let files = files(rows, call);
    for File { start, hits } in &files {
        let first = if call.is_minor(hits[0].path) { Unit::LATE } else { 0 };
        for (turn, from) in (*start..start + hits.len()).step_by(TURN).enumerate() {
            let unit = Rc::new(Unit { order: first + turn, label: Some(hits[0].path.to_owned()), ..Unit::default() });
            out.mark(from..(from + TURN).min(start + hits.len()), Mark::of(Class::Answer).within(&unit).settled());
        }
    }
    let saved: usize = files.iter().map(|file| (file.hits.len() - 1) * file.hits[0].path.len()).sum();
    // The hits of a search in one file have no path, and would seem to be under the heading above them.
    let has_bare_hits = rows.iter().any(|row| row.is_open() && is_a_bare_hit(row.text()));
    if saved * 100 < bytes_in(rows) * LEAST_PERCENT || has_bare_hits {
        return;
    }
    for File { start, hits } in files {
        let Hit { path, numbered } = hits[0];
        // Among lines without numbers, a bare name would read as one of them.
        let heading: Rc<str> = if numbered { format!("{path}:") } else { format!("[in {path}]") }.into();
        for at in start..start + hits.len() {
            out.edit(Kind::Layout, Change::Unprefix { at, length: path.len() + 1, heading: Some(heading.clone()) });
        }
    }
}

fn files<'r>(rows: &'r [Row], call: &Call) -> Vec<File<'r>> {
    let mut files = Vec::new();
    scan(rows, |start| {
        let open = rows[start..].iter().take_while(|row| row.is_open());
        let hits: Vec<Hit> = open.map_while(|row| matched(row.text(), call)).collect();
        let mut at = start;
        for file in hits.chunk_by(|a, b| (a.path, a.numbered) == (b.path, b.numbered)) {
            // Another command of the line may print `name: value`.
            if file[0].numbered || !call.hint.mixed || file[0].path.contains('/') {
                files.push(File { start: at, hits: file.to_vec() });
            }
            at += file.len();
        }
        hits.len()
    });
    files
}

/// Before `grep`, git's `-C` names a folder.
fn asks_for_context(words: &[String], call: &Call) -> bool {
    let is_a_search = words.first().is_some_and(|name| is_listed(&call.lists().search_programs, name));
    let mut options = words.iter().skip_while(|word| words[0] == "git" && *word != "grep");
    is_a_search
        && options.any(|word| {
            let is_short = word.starts_with('-') && !word.starts_with("--");
            (is_short && word.contains(['A', 'B', 'C'])) || starts_with_any(word, &["--context", "--after", "--before"])
        })
}

fn is_a_bare_hit(text: &str) -> bool {
    let (number, after) = split_number(text);
    !number.is_empty() && after.starts_with(':')
}

fn matched<'t>(text: &'t str, call: &Call) -> Option<Hit<'t>> {
    let text = head(text, LONGEST_PATH);
    // A search of a revision puts that, as it was typed, in front of each path.
    let revision =
        text.split(':').next().filter(|first| call.runs("git") && call.arguments().any(|word| word == *first));
    let after_revision = revision.and_then(|revision| text.get(revision.len() + 1..)?.split_once(':'));
    let start = match revision {
        Some(revision) if after_revision.is_some_and(|(path, _)| is_path(path)) => revision.len() + 1,
        _ => drive_length(text),
    };
    let (_, rest) = text[start..].split_once(':')?;
    let path = &text[..text.len() - rest.len() - 1];
    let (number, after) = split_number(rest);
    let numbered = !number.is_empty() && after.starts_with(':');
    // Neither a date, a test's id nor an address names a file.
    let is_named = if start > drive_length(text) {
        true
    } else if numbered && !path.starts_with(|c: char| c.is_ascii_digit() || c == ' ' || c == '[') {
        path.split(' ').all(|word| is_path(word) || word.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-'))
    } else {
        is_path(path) && !starts_with_any(rest, &[":", "//"]) && !path.starts_with('[')
    };
    (is_named && !path.is_empty()).then_some(Hit { path, numbered })
}
