//! Reads a failure's report for its name, its error and its place.

use std::ops::Range;

use crate::condense::apply::Row;
use crate::condense::call::Call;
use crate::condense::origin::is_foreign;
use crate::condense::text::facts::{Alarm, Role};
use crate::condense::text::template::gist_of;
use crate::condense::text::{hash, is_number, is_path, split_number, squeeze};
use crate::table::is_listed;

/// What tools draw around the title of a report.
const DECORATION: [char; 11] = [' ', '_', '-', '=', '#', '●', '✖', '✗', '✘', '─', ':'];
/// The lines of an assertion with its two values.
const SHORT_MESSAGE: usize = 3;
/// A test's name stands under at most this many names of its groups.
const DEEPEST_NAME: usize = 4;
pub const CUT_SHORT: &str = "...";
/// A line of no more words than this that ends in a place says nothing but where.
const WORDS_OF_A_PLACE: usize = 4;

pub struct Report<'r> {
    pub rows: Range<usize>,
    pub name: &'r str,
    /// The row that the name displays. A report of one line holds its error too, and so has none.
    pub name_row: Option<usize>,
    /// The lines that say what went wrong, word for word, without those that only say where.
    pub message: Vec<&'r str>,
    /// The part of the message that names the error.
    pub error: &'r str,
    pub place: Option<String>,
    /// The rows of what the test printed, where the tool sets that apart from the message.
    pub printed: Vec<usize>,
    /// The error is an assertion, whose values tell it from another.
    pub asserts: bool,
    /// All that the message has after its first line is an expected and a received value.
    compares: bool,
    /// The message names an error or a place. Otherwise it may be anything that a test printed.
    pub is_telling: bool,
    /// The same for reports whose errors have the same words.
    pub wording: u64,
    /// The same, but a bare assertion means something else in each place.
    pub cause: u64,
}

impl<'r> Report<'r> {
    pub fn read(all: &'r [Row], rows: Range<usize>, call: &Call) -> Self {
        let lines: Vec<&Row> = all[rows.clone()].iter().filter(|row| row.is_a_line() && !row.is_blank()).collect();
        let above_name = rows_above_name(&all[rows.clone()], call);
        let name_row = rows.start + above_name;
        let place = lines.iter().filter_map(|row| place_in(row.text())).find(|place| !is_foreign(place, call));
        let is_a_title = |&at: &usize| is_listed(&call.lists().output_titles, all[at].text().trim_ascii_start());
        let below_a_title = rows.clone().skip_while(|at| !is_a_title(at));
        let printed = below_a_title.filter(|at| !is_a_title(at) && all[*at].is_a_line()).collect();
        let message = message(lines.get(above_name..).unwrap_or_default(), call);
        Self {
            printed,
            name_row: Some(name_row),
            ..Self::new(rows, bare(all[name_row].text(), call), message, place, call)
        }
    }

    /// A runner that was asked for no reports gives a line such as `FAILED t.py::test_a - KeyError: 1`.
    pub fn read_line(all: &'r [Row], at: usize, call: &Call) -> Option<Self> {
        let (name, message) = all[at].text().split_once(" - ")?;
        let is_a_failure =
            all[at].facts(call).role == Role::FailedTest && all[at].is_a_line() && name.contains(['.', ':']);
        is_a_failure.then(|| Self::new(at..at + 1, bare(name, call), vec![message], None, call))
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
        let (error, wording) = match root {
            // Errors that the tool has cut short may differ in what is missing.
            _ if lead.ends_with(CUT_SHORT) && rows.len() == 1 => (lead, hash(name)),
            Some(error) if has_an_assertion => (*error, hash(error)),
            Some(error) => (*error, hash(&message)),
            None => (lead, hash(&message)),
        };
        let asserts = root.is_none() && has_an_assertion;
        let is_a_value = |line: &&str| call.vocabulary.comparison_lines.matches_the_start(line.trim_ascii_start());
        let compares = message[1..].iter().all(is_a_value);
        let cause = if asserts { hash((wording, &place)) } else { wording };
        Self {
            rows,
            name,
            name_row: None,
            message,
            error,
            place,
            printed: Vec::new(),
            asserts,
            compares,
            is_telling,
            wording,
            cause,
        }
    }

    /// The error, with the rest of the message where the error only introduces that, or where that has its values.
    pub fn headline(&self) -> String {
        let introduces = self.error.ends_with(':') || self.error.ends_with("|-");
        if !introduces && !self.compares {
            return self.error.to_owned();
        }
        let below = self.message.iter().skip_while(|line| !line.contains(self.error)).skip(1);
        squeeze(&[self.error].iter().chain(below).copied().collect::<Vec<_>>().join(" "))
    }

    /// The message. Of a long one that is laid out as the other report's is, only the lines that differ.
    pub fn message_beside(&self, other: &Self) -> Vec<&'r str> {
        if self.message.len() <= SHORT_MESSAGE || self.message.len() != other.message.len() {
            return self.message.clone();
        }
        self.message.iter().zip(&other.message).filter(|(ours, theirs)| ours != theirs).map(|(ours, _)| *ours).collect()
    }

    /// The same for errors that differ only in quoted values, names and numbers.
    pub fn likeness(&self) -> u64 {
        let cut_short = self.error.strip_suffix(CUT_SHORT).and_then(|error| error.rsplit_once(' '));
        let whole_words = cut_short.map_or(self.error, |(words, _)| words);
        let unquoted: Vec<&str> = whole_words.split(['\'', '"', '`']).step_by(2).collect();
        hash((self.asserts, gist_of(&unquoted.join(" "))))
    }

    /// The test of which this is one case, if it has parameters.
    pub fn test(&self) -> Option<&'r str> {
        self.name.split_once(['[', '/']).map(|(test, _)| test)
    }
}

/// Under a title such as `3) Error:` or `3) cart`, the test's name is on a later line, which ends in a colon.
fn rows_above_name(rows: &[Row], call: &Call) -> usize {
    let title = rows[0].text().trim_ascii_start();
    let is_one_word = title.ends_with(':') && !title.contains(' ');
    if !is_one_word && !split_number(title).1.starts_with(") ") {
        return 0;
    }
    let plain =
        rows[1..].iter().take_while(|row| !row.is_blank() && row.is_a_line() && row.facts(call).role == Role::Plain);
    plain.take(DEEPEST_NAME).position(|row| row.text().ends_with(':')).map_or(0, |at| at + 1)
}

/// A title without what the tool has put around the name.
fn bare<'t>(title: &'t str, call: &Call) -> &'t str {
    let mut name = title.trim_matches(DECORATION);
    for word in &call.lists().title_words {
        let after = name.strip_prefix(word.as_str()).filter(|rest| rest.starts_with([' ', ':']));
        let before = name.strip_suffix(word.as_str()).filter(|rest| rest.ends_with(' '));
        name = after.or(before).map_or(name, |rest| rest.trim_matches([' ', ':']));
    }
    name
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
        let has_a_code = text[start + piece.len()..].starts_with('[');
        if call.vocabulary.is_thrown(if has_a_code { name.trim_ascii_end() } else { name }) {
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
    text.split([' ', '\t', '(', ')', '[', ']']).find_map(as_place).map(str::to_owned)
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
    let is_a_place = as_place(last_word).is_some();
    let ends_in_a_place = (is_a_place && last_word.contains('/')) || ends_in_a_column(last_word);
    let is_short = text.split_ascii_whitespace().count() <= WORDS_OF_A_PLACE;
    is_source || is_a_frame || (is_a_place && last_word.ends_with(':')) || (is_short && ends_in_a_place)
}

/// As in `'a.test.js:2:22'`, and unlike a time of day.
fn ends_in_a_column(word: &str) -> bool {
    let parts: Vec<&str> = word.trim_end_matches(['\'', ')']).rsplitn(3, ':').collect();
    matches!(parts[..], [column, line, file] if is_number(column) && is_number(line) && file.ends_with(char::is_alphabetic))
}

/// The rest of a line such as `a_test.go:9: no disk`.
fn without_place(text: &str) -> &str {
    let trimmed = text.trim_ascii_start();
    as_place(trimmed).and_then(|place| trimmed[place.len()..].strip_prefix(": ")).unwrap_or(text)
}
