//! Over the budget, what is shaped like a failure's report is one, though no format knows the tool. It then cannot be
//! pushed out by passes, logs or set-up.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::condense::apply::Row;
use crate::condense::budget::Load;
use crate::condense::call::Call;
use crate::condense::edit::{Class, Mark, Proposals, Rank, Unit};
use crate::condense::text::facts::Role;
use crate::condense::text::split_number;
use crate::condense::text::template::gist_of;

const LONGEST_REPORT: usize = 120;
/// This many lines that are no deeper than the first may still be its message or its remedy.
const MOST_LEVEL_LINES: usize = 4;
/// More reports of one kind are a flood, and are folded as a log is.
const MOST_OF_A_KIND: usize = 100;
/// A numbered title has at least this many deeper lines under it; without them it is an item of a list.
const LEAST_BODY: usize = 2;

pub fn propose(rows: &[Row], call: &Call, out: &mut Proposals) {
    let load = Load::of(rows, call);
    if load.pools_over().is_empty() || call.has_passed(rows) {
        return;
    }
    let mut kinds = FxHashMap::<u64, Vec<Range<usize>>>::default();
    let mut at = 0;
    while let Some(row) = rows.get(at) {
        let length = if is_free(row, call) && load.is_over(row.class) { report(&rows[at..], call) } else { None };
        if let Some(length) = length {
            // Each failed test is a failure of its own.
            let kind = if row.facts(call).role == Role::FailedTest { at as u64 } else { gist_of(row.text()) };
            kinds.entry(kind).or_default().push(at..at + length);
        }
        at += length.unwrap_or(1);
    }
    for report in kinds.into_values().filter(|same| same.len() <= MOST_OF_A_KIND).flatten() {
        out.mark_one(report.start, Mark::default().ranked(Rank::Outline));
        out.mark(report, Mark::of(Class::Failure).within(&Unit::new(0)));
    }
}

/// In what a command that succeeded was run for, an error is only text.
fn is_free(row: &Row, call: &Call) -> bool {
    let may_fail = row.class == Class::Chatter || (row.class == Class::Unknown && call.exit_code() != Some(0));
    may_fail && row.unit().is_none() && !row.is_gap()
}

/// If a report begins at the front, how many rows it has.
fn report(rows: &[Row], call: &Call) -> Option<usize> {
    let (title, facts) = (&rows[0], rows[0].facts(call));
    if !title.is_a_line() || facts.is_routine() || !(facts.opens_a_report() || is_numbered_title(title)) {
        return None;
    }
    let (mut length, mut level_lines) = (1, 0);
    for (at, row) in rows.iter().enumerate().take(LONGEST_REPORT).skip(1) {
        if row.is_blank() && !row.is_gap() {
            continue;
        }
        let facts = row.facts(call);
        if !is_free(row, call)
            || row.heading() != title.heading()
            || facts.is_routine()
            || facts.role == Role::FailingExit
        {
            break;
        }
        let is_compared = row.text().starts_with(['+', '-']) && !row.text().starts_with("---");
        let is_inside = row.indent() > title.indent() || (is_boxed(title) && is_boxed(row)) || is_compared;
        if !is_inside {
            let is_attached = at == length || rows[length - 1].text().ends_with(':');
            let is_other = facts.opens_a_report() || is_numbered_title(row) || facts.level.is_some();
            level_lines += 1;
            if !is_attached || is_other || is_boxed(title) || level_lines > MOST_LEVEL_LINES {
                break;
            }
        }
        length = at + 1;
    }
    let deeper = rows[..length].iter().filter(|row| row.indent() > title.indent());
    (facts.opens_a_report() || deeper.count() >= LEAST_BODY).then_some(length)
}

/// Many test runners give their failures titles such as `1) adds tax`.
fn is_numbered_title(row: &Row) -> bool {
    let (number, rest) = split_number(row.text().trim_ascii_start());
    !number.is_empty() && rest.starts_with(") ")
}

fn is_boxed(row: &Row) -> bool {
    row.text().trim_ascii_start().starts_with('│')
}
