//! The one place where rows change. Stages may be wrong; what they propose takes effect only within these rules:
//!
//! - Every line is shown, reworded or hidden, and the last two have a reason.
//! - Noise leaves answers and failures alone, a layout loses no word, and guesses and cuts need an exceeded budget.
//! - Lines of the intent are never hidden, and no row is shown without its heading.
//! - A part of a patch is exact or absent.
//! - Inside a failure or an answer, two lines that differ never come out the same.
//! - A pointer's target is shown, and a count under a sample counts only lines of its level and status.

mod batch;
mod distinct;
#[cfg(test)]
mod properties;
mod record;
mod row;

pub use row::{Form, GAP_TOKENS, Row, bytes_in, parse_run, pieces, run_of, scan};

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::account::{Account, Fate, Removed};
use super::budget::{Allowance, Load};
use super::edit::{Class, Progress, Proposals};
use super::intent::Intent;
use batch::Batch;
use record::Record;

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

pub fn load(rows: &[Row], allowance: Allowance) -> Load {
    // No byte costs more than a token, so a short output needs no counting.
    let counted = if bytes_in(rows) <= allowance.budget { &[] } else { rows };
    Load::new(allowance, counted.iter().map(|row| (row.class, || row.tokens())))
}

impl<'a> Sheet<'a> {
    /// `sent` tells for the first lines whether a flush has shown or hidden them.
    pub fn new(bytes: &'a [u8], first: u64, sent: &[bool]) -> Self {
        // Checking the whole is many times faster than checking each line.
        let text = str::from_utf8(bytes).ok();
        let unended = bytes.last().is_some_and(|&last| last != b'\n');
        let mut rows = Vec::with_capacity(memchr::memchr_iter(b'\n', bytes).count() + 1);
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', bytes).chain(unended.then_some(bytes.len())) {
            let printed = &bytes[start..end];
            let line = text.map_or_else(|| String::from_utf8_lossy(printed), |text| Cow::Borrowed(&text[start..end]));
            rows.push(Row {
                sent: sent.get(rows.len()).copied(),
                ..Row::line(printed, line, first + rows.len() as u64)
            });
            start = end + 1;
        }
        let record = Record { first, reasons: vec![None; rows.len()], removed: Removed::default() };
        Self { rows, record, latest: None }
    }

    /// Keeps the last line that is not blank, which tells where a running command has got to.
    pub fn keep_latest(&mut self) {
        self.latest = self.rows.iter().rfind(|row| !row.is_blank()).map(|row| row.first);
    }

    /// Notes that the sheet was not given all of this line.
    pub fn note_clipped(&mut self, line: u64) {
        self.rows.iter_mut().filter(|row| row.first == line).for_each(|row| row.reason = Some(BUDGET.into()));
    }

    pub fn rows(&self) -> &[Row<'a>] {
        &self.rows
    }

    /// Carries out as much of what a stage proposes as the rules allow.
    pub fn apply(&mut self, proposals: Proposals, intent: &Intent, allowance: Allowance) {
        for (range, mark) in &proposals.marks {
            self.rows.get_mut(range.clone()).into_iter().flatten().for_each(|row| row.learn(mark));
        }
        if !proposals.edits.is_empty() {
            let mut batch = Batch::new(&mut self.rows, &mut self.record, intent, allowance);
            proposals.edits.into_iter().for_each(|edit| batch.decide(edit));
            batch.close();
            // Taking out an escape can complete a term.
            self.find_wanted(intent);
        }
    }

    pub fn find_wanted(&mut self, intent: &Intent) {
        if !intent.is_empty() {
            let wanted = intent.wanted(&self.rows.iter().map(Row::untrimmed).collect::<Vec<_>>());
            self.rows.iter_mut().zip(wanted).for_each(|(row, wanted)| row.wanted = wanted && !row.is_gap());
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
            let mut later = std::mem::replace(&mut self.rows, earlier).into_iter();
            later.next().into_iter().for_each(|row| batch::append(&mut self.rows, row));
            self.rows.extend(later);
        }
    }

    /// The rows of a line whose start a flush has dealt with, and printed as it was if `exact`.
    pub fn into_rest_of_line(mut self, exact: bool) -> Vec<Row<'a>> {
        for row in &mut self.rows {
            row.settled = true;
            row.reason = row.reason.take().or_else(|| (!exact).then(|| "flush".into()));
        }
        self.rows
    }

    /// After the cuts: the rest of a patch's part goes if its start has, and a pointer at nothing becomes a gap.
    pub fn resolve(&mut self) {
        let pointed = self.rows.iter().any(|row| matches!(row.form, Form::Pointer { .. }));
        let visible = self.rows.iter().filter(|row| pointed && matches!(row.form, Form::Line | Form::Count(_)));
        let visible: FxHashSet<u64> = visible.map(|row| row.first).collect();
        let is_stranded = |row: &Row| match &row.form {
            Form::Gap { .. } => false,
            Form::Pointer { targets, .. } => !targets.iter().all(|line| visible.contains(line)),
            _ => row.unit.iter().flat_map(|unit| unit.lineage()).any(|unit| unit.progress.get() == Progress::Gone),
        };
        if self.rows.iter().any(is_stranded) {
            let reason = BUDGET.into();
            for row in std::mem::take(&mut self.rows) {
                let row = if is_stranded(&row) { batch::gap_for(&row, row.label(), &reason) } else { row };
                batch::append(&mut self.rows, row);
            }
        }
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
        let hide_up_to = |account: &mut Account, last: u64| {
            while let Some(span) = self.hidden.span_of(account.end() + 1).filter(|_| account.end() < last) {
                account.extend(span.to.min(last), Fate::Hidden, span.reason.as_ref());
            }
        };
        for (line, reason) in displayed {
            hide_up_to(account, line - 1);
            account.extend(line, if reason.is_some() { Fate::Reworded } else { Fate::Shown }, reason);
        }
        hide_up_to(account, end);
        removed.absorb(&self.removed);
    }
}
