//! The parts of an output, such as a CI job's steps or a build's tasks. Beside one that failed, those that passed are
//! only named.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Active;
use super::loaded::Loaded;
use super::matcher::{Matcher, Matchers, Set, holds};
use crate::condense::apply::Row;
use crate::condense::call::{Call, Moment};
use crate::condense::edit::{Author, Kind, Mark, Proposals, Rank, Reason, Trace, Unit};
use crate::condense::text::facts::Facts;
use crate::condense::text::{abridge, fill_count};
use crate::table::format::Part as Rule;

/// Parts with fewer lines than this besides their first are as short as their names.
const LEAST_BODY: usize = 4;
/// Outside of a CI log, a part with fewer lines stays: the reader may have run it for them.
const LEAST_LINES: usize = 16;
const NOISE: &str = "steps that passed";
/// A failed part with fewer lines may only pass on the verdict of an earlier one.
const MERE_GATE: usize = 40;
const LONGEST_NAME: usize = 60;
/// Of more names than fit in this many bytes, the last are given.
const LONGEST_NAMES: usize = 200;

/// What is known of the parts where a window ends.
#[derive(Clone, Default)]
pub struct Parts {
    /// The formats of which a part has failed.
    failed: Vec<Reason>,
    /// For a format and one of its kinds of part, the one that goes on.
    open: FxHashMap<(Reason, usize), Part>,
    /// Lines of earlier windows that have turned out to be in a part that passed, with its note.
    late: Vec<(Reason, Range<u64>, String)>,
}

#[derive(Clone, Default)]
struct Part {
    name: String,
    first_line: u64,
    rows: Vec<usize>,
    failed: bool,
    /// A line says that it passed.
    passed: bool,
    /// A later step ran, so this one passed.
    is_followed: bool,
}

struct Reader<'m> {
    rule: &'m Rule,
    start: Option<Matcher<'m>>,
    key: Option<Matcher<'m>>,
    end: Option<Matcher<'m>>,
    title: Option<Matcher<'m>>,
    passed: Option<Matcher<'m>>,
    failed: Option<Matcher<'m>>,
    /// All of the above but the key. Few lines match any.
    marks: Set<'m, ()>,
    parts: Vec<Part>,
    /// The positions in `parts` of those that have not ended, by key.
    open: FxHashMap<Vec<u8>, usize>,
    current: Option<usize>,
    has_failed: bool,
    failed_names: FxHashSet<String>,
}

impl Parts {
    pub fn propose(&mut self, rows: &[Row], active: &Active, call: &Call, out: &mut Proposals) {
        for format in active.formats.iter().filter(|format| !format.rules.part.is_empty()) {
            // Only a CI log's steps are sure to be read. Elsewhere the line that tells of a failure may have gone unread.
            if !format.rules.outer && call.moment == Moment::Overflow && rows.iter().any(is_unread) {
                continue;
            }
            let mut gone = vec![false; rows.len()];
            let readers: Vec<_> =
                (0..format.rules.part.len()).map(|kind| self.read(rows, format, kind, active.matchers)).collect();
            for reader in readers {
                let is_due = self.failed.contains(&format.author.reason) || call.moment == Moment::Overflow;
                let passed = if is_due { reader.passed(rows, format, call, self) } else { Vec::new() };
                self.sum_up(rows, format, reader.rule, passed, &mut gone, out);
                let titles = reader.parts.iter().filter(|part| format.rules.outer && !part.name.is_empty());
                for &at in titles.filter_map(|part| part.rows.first()) {
                    if !gone[at] && reader.rule.title.is_none() && holds(&reader.start, &rows[at]) {
                        out.mark_one(at, Mark::default().ranked(Rank::Outline).protected().within(&Unit::new(0)));
                    }
                }
            }
        }
    }

    /// Hides what earlier windows have left of the parts that passed.
    pub fn catch_up(&mut self, rows: &[Row], out: &mut Proposals) {
        for (reason, lines, note) in self.late.drain(..) {
            let within = (0..rows.len()).filter(|&at| lines.contains(&rows[at].first));
            out.by(&Author::new(&reason, Some(NOISE))).hide(Kind::Passed, within, Trace::Summary(note));
        }
    }

    fn read<'m>(&mut self, rows: &[Row], format: &'m Loaded, kind: usize, matchers: &Matchers) -> Reader<'m> {
        let mut reader = Reader::new(&format.rules.part[kind], matchers);
        let key = (format.author.reason.clone(), kind);
        reader.parts.extend(self.open.remove(&key));
        reader.current = reader.parts.len().checked_sub(1);
        if reader.current.is_some() || reader.start.is_some() || reader.key.is_some() || reader.failed.is_some() {
            // A gap that has no name stands for lines of this part that went unread.
            for (at, row) in rows.iter().enumerate().filter(|(_, row)| row.is_open() || is_unread(row)) {
                reader.take(at, row);
            }
        }
        if reader.rule.key.is_none()
            && let Some(part) = reader.current.map(|at| &reader.parts[at])
        {
            self.open.insert(key, Part { rows: Vec::new(), name: part.name.clone(), ..*part });
        }
        if reader.has_failed && !self.failed.contains(&format.author.reason) {
            self.failed.push(format.author.reason.clone());
        }
        reader
    }

    /// Proposes one note for each run of parts that stand together.
    fn sum_up(
        &mut self,
        rows: &[Row],
        format: &Loaded,
        rule: &Rule,
        mut passed: Vec<Part>,
        gone: &mut [bool],
        out: &mut Proposals,
    ) {
        for part in &mut passed {
            part.rows.retain(|&at| !gone[at] && (format.may_edit(&rows[at]) || is_unread(&rows[at])));
        }
        let window = rows.first().map_or(0, |row| row.first);
        let least = if format.rules.outer { 1 } else { LEAST_LINES };
        passed.retain(|part| part.rows.len() >= least || part.first_line < window);
        let mut reach = 0;
        let stand_together = |a: &Part, b: &Part| {
            reach = a.rows.last().map_or(reach, |last| reach.max(last + 1));
            let between = b.rows.first().and_then(|&first| rows.get(reach..first)).unwrap_or_default();
            between.iter().all(Row::is_blank)
        };
        for run in passed.chunk_by(stand_together) {
            let mut hidden: Vec<usize> = run.iter().flat_map(|part| part.rows.iter().copied()).collect();
            let is_late = run[0].first_line < window;
            let is_short = hidden.iter().filter(|&&at| !rows[at].is_blank()).count() < run.len() + LEAST_BODY;
            if is_short && !is_late && !hidden.iter().any(|&at| is_unread(&rows[at])) {
                continue;
            }
            if rule.key.is_some() {
                let span =
                    hidden.first().copied().unwrap_or_default()..hidden.iter().copied().max().unwrap_or_default();
                hidden.extend(span.filter(|&at| rows[at].is_blank()));
            }
            hidden.iter().for_each(|&at| gone[at] = true);
            let note = note(&rule.note, run);
            if is_late {
                self.late.push((format.author.reason.clone(), run[0].first_line..window, note.clone()));
            }
            out.by(&format.author).hiding(NOISE).hide(Kind::Passed, hidden, Trace::Summary(note));
        }
    }
}

fn is_unread(row: &Row) -> bool {
    row.is_gap() && row.is_blank()
}

fn note(wording: &str, run: &[Part]) -> String {
    let mut names: Vec<&str> = run.iter().map(|part| part.name.as_str()).filter(|name| !name.is_empty()).collect();
    let count = fill_count(wording, names.len().max(1) as u64);
    names.dedup();
    let mut bytes = 0;
    let left_out = names.iter().rposition(|name| {
        bytes += name.len();
        bytes > LONGEST_NAMES
    });
    match left_out {
        _ if names.is_empty() => count,
        Some(last) => format!("{count}: …, {}", names[last + 1..].join(", ")),
        None => format!("{count}: {}", names.join(", ")),
    }
}

impl<'m> Reader<'m> {
    fn new(rule: &'m Rule, matchers: &Matchers) -> Self {
        let optional = [&rule.start, &rule.end, &rule.title, &rule.passed];
        Self {
            rule,
            start: matchers.optional(&rule.start),
            key: matchers.optional(&rule.key),
            end: matchers.optional(&rule.end),
            title: matchers.optional(&rule.title),
            passed: matchers.optional(&rule.passed),
            failed: matchers.within(&rule.failed),
            marks: matchers.any(optional.into_iter().flatten().chain([&rule.failed])),
            parts: Vec::new(),
            open: FxHashMap::default(),
            current: None,
            has_failed: false,
            failed_names: FxHashSet::default(),
        }
    }

    fn take(&mut self, at: usize, row: &Row) {
        if !self.marks.is_match(row.text()) {
            if self.rule.key.is_some() {
                self.current = self.keyed(row);
            }
            if let Some(current) = self.current {
                self.parts[current].rows.push(at);
            }
            return;
        }
        if holds(&self.end, row) {
            if let Some(current) = self.current.take()
                && self.rule.key.is_none()
            {
                self.parts[current].passed |= holds(&self.passed, row);
            }
            self.open.clear();
        }
        let mut is_a_member = true;
        if self.rule.key.is_some() {
            self.current = self.keyed(row);
        } else if let Some(name) = named(&self.start, row) {
            if let Some(current) = self.current {
                self.parts[current].is_followed = true;
            }
            is_a_member = !name.is_empty() || self.rule.title.is_some();
            self.current = Some(self.begin(name, row));
        }
        let blamed = named(&self.failed, row);
        self.has_failed |= blamed.is_some();
        let is_blamed = blamed.as_ref().is_some_and(String::is_empty);
        self.failed_names.extend(blamed.filter(|name| !name.is_empty()));
        let Some(current) = self.current else { return };
        let part = &mut self.parts[current];
        part.rows.extend(is_a_member.then_some(at));
        part.failed |= is_blamed;
        part.passed |= holds(&self.passed, row);
        if let Some(name) = named(&self.title, row) {
            part.name = name;
        }
    }

    fn begin(&mut self, name: String, row: &Row) -> usize {
        let first_line = row.first + u64::from(name.is_empty() && self.rule.title.is_none());
        self.parts.push(Part { name, first_line, ..Part::default() });
        self.parts.len() - 1
    }

    /// The part that the row's prefix names.
    fn keyed(&mut self, row: &Row) -> Option<usize> {
        let key = self.key.as_ref()?.regex_for(row.text())?.find(row.text().as_bytes())?.as_bytes().trim_ascii();
        if let Some(&known) = self.open.get(key) {
            return Some(known);
        }
        let name = String::from_utf8_lossy(key).trim_end_matches(':').to_owned();
        let new = self.begin(if self.rule.title.is_some() { String::new() } else { name }, row);
        self.open.insert(key.to_owned(), new);
        Some(new)
    }

    /// The parts that are sure to have ended well.
    fn passed(&self, rows: &[Row], format: &Loaded, call: &Call, known: &Parts) -> Vec<Part> {
        let is_stated = self.rule.passed.is_some();
        // A tool may give its verdicts at the very end, and then a part's own lines prove nothing.
        if !is_stated && !format.rules.outer && !known.failed.contains(&format.author.reason) {
            return Vec::new();
        }
        let failing: usize = self.parts.iter().filter(|part| part.failed).map(|part| part.rows.len()).sum();
        let is_wary = if format.rules.outer { self.has_failed && failing < MERE_GATE } else { !is_stated };
        let mut passed = Vec::new();
        for (at, part) in self.parts.iter().enumerate() {
            let is_last = self.rule.key.is_none() && self.current == Some(at);
            let has_ended = if is_stated {
                part.passed && (!is_last || format.rules.outer)
            } else if self.rule.key.is_some() {
                call.has_ended()
            } else {
                part.is_followed || (is_last && format.rules.outer && call.has_ended())
            };
            let has_failed = part.failed || self.failed_names.contains(&part.name);
            if has_ended
                && !has_failed
                && !(is_wary && part.rows.iter().any(|&at| self.opens_a_report(&rows[at], call)))
            {
                passed.push(part.clone());
            }
        }
        passed
    }

    fn opens_a_report(&self, row: &Row, call: &Call) -> bool {
        match self.key.as_ref().and_then(|key| row.text().get(key.length(row.text())?..)) {
            Some(bare) => Facts::of(bare, &call.vocabulary).opens_a_report(),
            None => row.facts(call).opens_a_report(),
        }
    }
}

/// If the row matches, the name that it gives, which may be empty.
fn named(matcher: &Option<Matcher>, row: &Row) -> Option<String> {
    Some(abridge(matcher.as_ref()?.first_group(row.text())?.trim(), LONGEST_NAME))
}
