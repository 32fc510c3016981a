//! The one place where rows change. Stages may be wrong; what they propose takes effect only within these rules:
//!
//! - Every line is shown, reworded or hidden, and the last two have a reason.
//! - Each kind of edit touches only the classes that `rules` allows it, and passes its own check there.
//! - Lines of the intent are never hidden, and no row is shown without its heading.
//! - A part of a patch is exact or absent.
//! - Inside a failure or an answer, two lines that differ never come out the same.
//! - A pointer's target is shown, and a count under a sample counts only lines of its level and status.

mod batch;
mod distinct;
mod gaps;
#[cfg(test)]
mod properties;
mod record;
mod row;
mod rules;

pub use row::{Form, GAP_TOKENS, Row, bytes_in, pieces, run_of, scan};

use std::borrow::Cow;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::account::{Account, Fate, Loss, Removed};
use super::call::Call;
use super::edit::{Class, Progress, Proposals, Reason, Unit};
use super::intent::Intent;
use super::skim::Stretch;
use batch::Batch;
use record::{MOST_REFUSALS, Record};

/// The reason for lines that outlived their window and were hidden later, and for the rest of what a cut began.
pub const BUDGET: &str = "budget";

/// Some lines of the output, and the rows that they have become so far.
pub struct Sheet<'a> {
    rows: Vec<Row<'a>>,
    record: Record,
    /// A line that is kept like those of the intent.
    latest: Option<u64>,
}

/// What is left of the sheets since the last delivery.
#[derive(Default)]
pub struct Backlog {
    rows: Vec<Row<'static>>,
    /// Every line as hidden; the rows overrule that.
    hidden: Account,
    removed: Removed,
}

impl<'a> Sheet<'a> {
    /// `sent` tells for the first lines whether a flush has shown or hidden them.
    pub fn new(bytes: &'a [u8], first: u64, sent: &[bool]) -> Self {
        let mut sheet = Self::skimmed(bytes, first, &[]);
        for (row, &shown) in sheet.rows.iter_mut().zip(sent) {
            row.sent = Some(shown);
        }
        sheet
    }

    /// The stretches that are `skipped` are cut unread.
    pub fn skimmed(bytes: &'a [u8], first: u64, skipped: &[Stretch]) -> Self {
        let budget: Reason = BUDGET.into();
        let (mut rows, mut done, mut next_line) = (Vec::new(), 0, first);
        for stretch in skipped {
            next_line = read_lines(&bytes[done..stretch.bytes.start], next_line, &mut rows);
            let last = next_line + stretch.lines as u64 - 1;
            let unread = Row { class: Class::Chatter, last, ..Row::line(&[], Cow::Borrowed(""), next_line) };
            rows.push(gaps::gap_for(&unread, "", &budget));
            (done, next_line) = (stretch.bytes.end, last + 1);
        }
        next_line = read_lines(&bytes[done..], next_line, &mut rows);
        let mut record = Record::new(first, (next_line - first) as usize);
        if !skipped.is_empty() {
            record.removed.add(&budget, skipped.iter().map(|stretch| stretch.bytes.len() as i64).sum());
            record.removed.loss = Loss::More;
        }
        Self { rows, record, latest: None }
    }

    /// Keeps the last line that is not blank, which tells where a running command has got to.
    pub fn keep_latest(&mut self) {
        self.latest = self.rows.iter().rfind(|row| !row.is_blank()).map(|row| row.first);
    }

    /// Notes that the sheet was not given all of this line.
    pub fn note_clipped(&mut self, line: u64) {
        if let Some(row) = self.rows.iter_mut().find(|row| row.first == line) {
            row.reason = Some(BUDGET.into());
            self.record.removed.loss = Loss::More;
        }
    }

    pub fn rows(&self) -> &[Row<'a>] {
        &self.rows
    }

    /// Carries out as much of what a stage proposes as the rules allow.
    pub fn apply(&mut self, proposals: Proposals, call: &Call) {
        for (range, mark) in &proposals.marks {
            self.rows.get_mut(range.clone()).into_iter().flatten().for_each(|row| row.learn(mark));
        }
        if !proposals.edits.is_empty() {
            let mut batch = Batch::new(&mut self.rows, &mut self.record, call);
            proposals.edits.into_iter().for_each(|edit| batch.decide(edit));
            batch.close();
            // Taking out an escape can complete a term.
            self.find_wanted(&call.intent);
        }
    }

    pub fn find_wanted(&mut self, intent: &Intent) {
        if !intent.is_empty() {
            let wanted = intent.wanted(&self.rows.iter().map(Row::untrimmed).collect::<Vec<_>>());
            for (row, wanted) in self.rows.iter_mut().zip(wanted) {
                // A term that a heading has split in two is still in its line.
                row.wanted = (wanted || (row.wanted && row.heading.is_some())) && !row.is_gap();
            }
        }
        if let Some(row) = self.latest.and_then(|latest| self.rows.iter_mut().rfind(|row| row.first == latest)) {
            // A part of a patch is shown with its hunk or not at all.
            row.wanted |= row.form == Form::Line && !row.is_rigid();
        }
    }

    /// Ends the reading of these lines: undoes rewordings that made different lines alike, and forgets what was sent.
    pub fn close(&mut self) {
        distinct::restore(&mut self.rows);
        self.rows.retain(|row| row.sent.is_none());
    }

    /// Puts the rows of `earlier` before these.
    pub fn prepend(&mut self, earlier: Vec<Row<'a>>) {
        if !earlier.is_empty() {
            for row in std::mem::replace(&mut self.rows, earlier) {
                gaps::append(&mut self.rows, row);
            }
        }
    }

    /// Takes the numbers of lines whose edits were refused, with the reasons, as far as `all` has room.
    pub fn hand_over_refusals(&mut self, all: &mut Vec<(u64, Rc<str>)>) {
        all.append(&mut self.record.refusals);
        all.truncate(MOST_REFUSALS);
    }

    /// The rows of a line whose start a flush has dealt with, and printed as it was if `exact`.
    pub fn into_rest_of_line(mut self, exact: bool) -> Vec<Row<'a>> {
        for row in &mut self.rows {
            row.settled = true;
            if !exact {
                row.reason.get_or_insert_with(|| "flush".into());
            }
        }
        self.rows
    }

    /// After the cuts: the rest of a patch's part goes if its start has, and a pointer at nothing becomes a gap.
    pub fn resolve(&mut self) {
        let mut visible = FxHashSet::default();
        if self.rows.iter().any(|row| matches!(row.form, Form::Pointer { .. })) {
            let rows = self.rows.iter().filter(|row| matches!(row.form, Form::Line | Form::Count(_)));
            visible.extend(rows.map(|row| row.first));
        }
        if !self.rows.iter().any(|row| is_stranded(row, &visible)) {
            return;
        }
        let reason = BUDGET.into();
        for row in std::mem::take(&mut self.rows) {
            let row = if is_stranded(&row, &visible) { gaps::gap_for(&row, row.label(), &reason) } else { row };
            gaps::append(&mut self.rows, row);
        }
        self.record.removed.loss = Loss::More;
    }
}

/// Adds a row for each line, and gives the number of the line after them.
fn read_lines<'a>(bytes: &'a [u8], mut number: u64, rows: &mut Vec<Row<'a>>) -> u64 {
    // Checking the whole is many times faster than checking each line.
    let text = str::from_utf8(bytes).ok();
    let is_unended = bytes.last().is_some_and(|&last| last != b'\n');
    rows.reserve(memchr::memchr_iter(b'\n', bytes).count() + 1);
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', bytes).chain(is_unended.then_some(bytes.len())) {
        let printed = &bytes[start..end];
        let line = text.map_or_else(|| String::from_utf8_lossy(printed), |text| Cow::Borrowed(&text[start..end]));
        rows.push(Row::line(printed, line, number));
        (start, number) = (end + 1, number + 1);
    }
    number
}

fn is_stranded(row: &Row, visible: &FxHashSet<u64>) -> bool {
    match &row.form {
        Form::Gap { .. } => false,
        Form::Pointer { targets, .. } => !targets.iter().all(|line| visible.contains(line)),
        _ => row.unit.iter().flat_map(Unit::lineage).any(|unit| unit.progress.get() == Progress::Gone),
    }
}

impl Backlog {
    pub fn of(rows: Vec<Row<'static>>) -> Self {
        Self { rows, ..Self::default() }
    }

    pub fn take_rows(&mut self) -> Vec<Row<'static>> {
        std::mem::take(&mut self.rows)
    }

    pub fn rows(&self) -> &[Row<'static>] {
        &self.rows
    }

    pub fn loss(&self) -> &Loss {
        &self.removed.loss
    }

    pub fn cuts_an_answer(&self) -> bool {
        self.rows.iter().any(|row| row.is_gap() && row.class == Class::Answer)
    }

    /// Keeps a sheet that began with this backlog's rows.
    pub fn keep(&mut self, Sheet { rows, record, .. }: Sheet) {
        let budget = BUDGET.into();
        for (line, reason) in (record.first..).zip(&record.reasons) {
            self.hidden.extend(line, Fate::Hidden, Some(reason.as_ref().unwrap_or(&budget)));
        }
        self.removed.absorb(&record.removed);
        self.rows = rows.into_iter().map(Row::into_owned).collect();
    }

    /// Adds the fate of the lines up to `end` to the account, and what their reasons removed to `removed`.
    pub fn report(&self, end: u64, account: &mut Account, removed: &mut Removed) {
        let displayed = self.rows.iter().flat_map(|row| row.shows().iter().map(|&line| (line, row.reason.as_ref())));
        let mut displayed: Vec<_> = displayed.filter(|(line, _)| *line <= end).collect();
        displayed.sort_by_key(|(line, _)| *line);
        for (line, reason) in displayed {
            self.hide_up_to(line - 1, account);
            account.extend(line, if reason.is_some() { Fate::Reworded } else { Fate::Shown }, reason);
        }
        self.hide_up_to(end, account);
        removed.absorb(&self.removed);
    }

    fn hide_up_to(&self, last: u64, account: &mut Account) {
        while account.end() < last
            && let Some(span) = self.hidden.span_of(account.end() + 1)
        {
            account.extend(span.to.min(last), Fate::Hidden, span.reason.as_ref());
        }
    }
}
