//! Output that nothing has recognised is an answer, unless it plainly is a log or progress: that is chatter.

use super::clusters::{clusters, is_a_step};
use crate::condense::apply::{Row, bytes_in};
use crate::condense::call::Call;
use crate::condense::edit::{Class, Mark, Proposals};
use crate::condense::text::facts::Level;
use crate::condense::text::is_delimited;
use crate::table::Shape;

/// A program's own `DEBUG: x=3` is a result that someone is waiting for; it takes many to be a log.
const LEAST_RECORDS: usize = 40;
const LEAST_PROGRESS: usize = 30;
/// This many other lines between two records are part of the first.
const LONGEST_CONTINUATION: usize = 3;
const LEAST_LETTERS: usize = 4;

pub fn propose(rows: &[Row], call: &Call, out: &mut Proposals) {
    // Too little to be over any budget, whatever it is. A CI log's lines are chatter already.
    if bytes_in(rows) < call.budget || call.is_ci_log {
        return;
    }
    if !call.has_passed(rows) {
        mark_errors(rows, call, out);
    }
    let unknown: Vec<usize> = (0..rows.len()).filter(|&at| is_unknown(&rows[at])).collect();
    let is_all_log = call.expects(Shape::Log) && !call.hint.mixed && call.hint.shapes.len() == call.hint.commands.len();
    let (records, others): (Vec<usize>, Vec<usize>) =
        unknown.iter().partition(|&&at| is_all_log || rows[at].facts(call).is_record);
    let mut chatter = Vec::new();
    if records.len() >= LEAST_RECORDS {
        for pair in records.windows(2).filter(|pair| pair[1] - pair[0] <= LONGEST_CONTINUATION + 1) {
            chatter.extend((pair[0] + 1..pair[1]).filter(|&at| is_unknown(&rows[at])));
        }
        chatter.extend(records);
        chatter.extend(progress(rows, &others, call));
    } else {
        chatter.extend(progress(rows, &unknown, call));
    }
    chatter.into_iter().for_each(|at| out.mark_one(at, Mark::of(Class::Chatter)));
}

fn is_unknown(row: &Row) -> bool {
    row.is_loose() && row.class == Class::Unknown
}

/// Errors of one kind are failures, each of which may name another victim, while they fit a budget. More are a flood.
fn mark_errors(rows: &[Row], call: &Call, out: &mut Proposals) {
    let errors = (0..rows.len()).filter(|&at| {
        rows[at].is_loose() && rows[at].facts(call).level == Some(Level::Error) && rows[at].facts(call).is_error()
    });
    for cluster in clusters(rows, errors.map(|at| (at, 0)), call) {
        if cluster.rows.len() * rows[cluster.rows[0]].tokens() <= call.budget {
            cluster.rows.iter().for_each(|&at| out.mark_one(at, Mark::of(Class::Failure)));
        }
    }
}

/// Those of the rows that only count up, or report one pass after another.
fn progress(rows: &[Row], candidates: &[usize], call: &Call) -> Vec<usize> {
    if candidates.len() < LEAST_PROGRESS {
        return Vec::new();
    }
    let calm = candidates.iter().filter(|&&at| is_worded(rows[at].text()) && !rows[at].facts(call).is_error());
    let mut all = clusters(rows, calm.map(|&at| (at, 0)), call);
    all.retain(|cluster| {
        cluster.rows.len() >= LEAST_PROGRESS && (is_a_step(&rows[cluster.rows[0]], call) || cluster.is_progress())
    });
    all.into_iter().flat_map(|cluster| cluster.rows).collect()
}

/// Rows of figures and of delimited values count up too, but are data.
fn is_worded(text: &str) -> bool {
    text.bytes().filter(u8::is_ascii_alphabetic).count() >= LEAST_LETTERS && !is_delimited(text)
}
