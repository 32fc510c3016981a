//! Reads a failure's report for its name, its error and its place.

use std::ops::Range;

use crate::condense::apply::Row;
use crate::condense::call::Call;
use crate::condense::origin::is_foreign;
use crate::condense::text::facts::{Alarm, Role};
use crate::condense::text::template::gist_of;
use crate::condense::text::{hash, is_path, split_number};

/// What tools draw around the title of a report.
const DECORATION: [char; 10] = [' ', '_', '-', '=', '●', '✖', '✗', '✘', '─', ':'];

pub struct Report<'r> {
    pub rows: Range<usize>,
    pub name: &'r str,
    /// The lines that say what went wrong, word for word, without those that only say where.
    pub message: Vec<&'r str>,
    /// The part of the message that names the error.
    pub error: &'r str,
    pub place: Option<String>,
    /// The error is an assertion, whose values tell it from another.
    pub asserts: bool,
    /// The message names an error or a place. Otherwise it may be anything that a test printed.
    pub is_telling: bool,
    /// The same for reports with the same error.
    pub cause: u64,
}

impl<'r> Report<'r> {
    pub fn read(all: &'r [Row], rows: Range<usize>, call: &Call) -> Self {
        let lines: Vec<&Row> = all[rows.clone()].iter().filter(|row| row.is_a_line() && !row.is_blank()).collect();
        let title = all[rows.start].text();
        let place = lines.iter().filter_map(|row| place_in(row.text())).find(|place| !is_foreign(place, call));
        Self::new(rows, title.trim_matches(DECORATION), message(&lines, call), place, call)
    }

    /// A runner that was asked for no reports gives a line such as `FAILED t.py::test_a - KeyError: 1`.
    pub fn read_line(all: &'r [Row], at: usize, call: &Call) -> Option<Self> {
        let (name, message) = all[at].text().split_once(" - ")?;
        let is_a_failure =
            all[at].facts(call).role == Role::FailedTest && all[at].is_a_line() && name.contains(['.', ':']);
        is_a_failure.then(|| Self::new(at..at + 1, name, vec![message], None, call))
    }

    fn new(rows: Range<usize>, name: &'r str, mut message: Vec<&'r str>, place: Option<String>, call: &Call) -> Self {
        if message.is_empty() {
            message.push(name);
        }
        let thrown: Vec<&str> = message.iter().filter_map(|line| thrown_in(line, call)).collect();
        // A thrown error is the cause, also where it only shows in the values of an assertion.
        let root = thrown.iter().rfind(|error| !is_an_assertion(error, call));
        let has_an_assertion = message.iter().any(|line| is_an_assertion(line, call));
        let alarming = message.iter().find(|line| call.vocabulary.alarm(line) == Alarm::Error);
        let is_telling = alarming.is_some() || has_an_assertion || place.is_some();
        let lead = if has_an_assertion { message[0] } else { alarming.unwrap_or(&message[0]) }.trim_ascii();
        let (error, cause) = match root {
            Some(error) if has_an_assertion => (*error, hash(error)),
            Some(error) => (*error, hash(&message)),
            // A bare assertion means something else in each place.
            None if has_an_assertion => (lead, hash((&message, &place))),
            None => (lead, hash(&message)),
        };
        Self { rows, name, message, error, place, asserts: root.is_none() && has_an_assertion, is_telling, cause }
    }

    /// The same for errors that differ only in quoted values, names and numbers.
    pub fn likeness(&self) -> u64 {
        let unquoted: Vec<&str> = self.error.split(['\'', '"', '`']).step_by(2).collect();
        hash((self.asserts, gist_of(&unquoted.join(" "))))
    }

    /// The test of which this is one case, if it has parameters.
    pub fn test(&self) -> Option<&'r str> {
        self.name.split_once(['[', '/']).map(|(test, _)| test)
    }
}

fn message<'r>(lines: &[&'r Row], call: &Call) -> Vec<&'r str> {
    let marked = lines.iter().filter(|row| row.facts(call).role == Role::Message);
    let marked: Vec<&str> = marked.map(|row| row.untrimmed().split_once(' ').unwrap_or_default().1).collect();
    if !marked.is_empty() {
        return marked.into_iter().filter(|line| !line.trim_ascii().is_empty()).collect();
    }
    // A thrown error's message runs from its name to the next frame or place.
    let (mut thrown, mut is_inside) = (Vec::new(), false);
    for row in lines {
        let text = row.untrimmed();
        if row.facts(call).role == Role::ReportStart && thrown_in(text, call).is_some() {
            is_inside = true;
        } else if is_only_a_place(text) {
            is_inside = false;
        }
        if is_inside {
            thrown.push(text);
        }
    }
    if !thrown.is_empty() {
        return thrown;
    }
    let body = lines.iter().skip(1).map(|row| row.untrimmed()).filter(|text| !is_only_a_place(text));
    let mut body: Vec<&str> = body.map(without_place).collect();
    // A title that names no test is itself the error.
    if let Some(title) = lines.first().filter(|title| title.facts(call).role == Role::ReportStart) {
        body.insert(0, title.untrimmed());
    }
    body
}

/// The text from the name of a thrown error on, as in `KeyError: 1`, or as in `KeyError(1)` inside a value.
fn thrown_in<'t>(text: &'t str, call: &Call) -> Option<&'t str> {
    let mut start = 0;
    for piece in text.split_inclusive([' ', ':', '(', '<']) {
        let name = piece.trim_end_matches([':', '(']);
        if call.vocabulary.is_thrown(name) {
            let rest = text[start..].trim_ascii_end();
            return Some(if piece.ends_with('(') { rest.rfind(')').map_or(rest, |end| &rest[..=end]) } else { rest });
        }
        start += piece.len();
    }
    None
}

fn is_an_assertion(text: &str, call: &Call) -> bool {
    // A word inside another, as in "unexpected", asserts nothing.
    let mut words = text.split(|c: char| !c.is_alphabetic());
    words.any(|word| call.lists().assertion_words.iter().any(|listed| word.starts_with(listed)))
}

/// The first `path:line` in a line.
fn place_in(text: &str) -> Option<String> {
    if let Some((path, rest)) =
        text.trim_ascii_start().strip_prefix("File \"").and_then(|rest| rest.split_once("\", line "))
    {
        return Some(format!("{path}:{}", split_number(rest).0));
    }
    text.split([' ', '\t', '(', ')']).find_map(as_place).map(str::to_owned)
}

/// The `path:line` that the word begins with.
fn as_place(word: &str) -> Option<&str> {
    let (path, rest) = word.split_once(':')?;
    let (line, _) = split_number(rest);
    (!line.is_empty() && path.contains('.') && is_path(path)).then(|| &word[..path.len() + 1 + line.len()])
}

/// Whether the line is a frame, a place or a numbered line of source.
fn is_only_a_place(text: &str) -> bool {
    let text = text.trim_matches([' ', '\t', '>', '#']);
    let is_source = split_number(text).1.trim_ascii_start().starts_with('|');
    let last_word = text.rsplit([' ', '(']).next().unwrap_or_default();
    let is_a_frame =
        text.starts_with("at ") || text.starts_with("File \"") || (as_place(text).is_some() && text.contains("in "));
    is_source || is_a_frame || (as_place(last_word).is_some() && (last_word.contains('/') || last_word.ends_with(':')))
}

/// The rest of a line such as `a_test.go:9: no disk`.
fn without_place(text: &str) -> &str {
    let trimmed = text.trim_ascii_start();
    as_place(trimmed).and_then(|place| trimmed[place.len()..].strip_prefix(": ")).unwrap_or(text)
}
