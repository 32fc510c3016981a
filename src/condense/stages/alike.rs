//! Over the budget, chatter that differs only in numbers, ids and times is counted under its first line. What says
//! something new stays. Like answers are not folded, but those of them that stand out are the last to be cut.

use rustc_hash::FxHashMap;

use super::clusters::{Cluster, clusters, is_a_step};
use crate::condense::apply::{Form, GAP_TOKENS, Row};
use crate::condense::budget::Load;
use crate::condense::call::{Call, Reading};
use crate::condense::edit::{Class, Kind, Mark, Proposals, Rank, Trace};
use crate::condense::text::facts::Alarm;
use crate::condense::text::hash;
use crate::condense::text::template::{self, FieldKind};

const LEAST_CLUSTER: usize = 8;
/// A kind of line is the exception in a log if fewer than one row in this many is of it.
const EXCEPTION_PART: usize = 8;
const LAST_LINES: usize = 5;
/// For this many errors, the lines that led up to them and the records that they name stay.
const MOST_ERRORS: usize = 40;
const LEAD_UP: usize = 2;
/// A value on more lines than this names no record.
const MOST_NAMED: usize = 4;
/// Smaller numbers are counts and statuses.
const LEAST_ID: f32 = 600.0;

pub fn propose(rows: &[Row], call: &Call, out: &mut Proposals) {
    let load = Load::of(rows, call);
    // In a log that is read for its failure, the cut passes over what repeats.
    if call.reading == Reading::Log || load.pools_over().is_empty() {
        return;
    }
    let members = (0..rows.len()).filter(|&at| {
        let row = &rows[at];
        row.class != Class::Failure
            && load.is_over(row.class)
            && row.is_a_line()
            && row.unit().is_none()
            && !row.is_blank()
    });
    let keyed =
        members.map(|at| (at, hash((rows[at].class == Class::Chatter, rows[at].heading(), rows[at].standing(call)))));
    let mut large = clusters(rows, keyed, call);
    large.retain(|cluster| cluster.rows.len() >= LEAST_CLUSTER);

    let mut goes = vec![false; rows.len()];
    for cluster in folded(rows, &large, call) {
        // Of a warning or of progress, the last says how it ended.
        let first = &rows[cluster.rows[0]];
        let keeps_last = is_a_step(first, call) || cluster.is_progress() || first.facts(call).alarm != Alarm::None;
        for &at in &cluster.rows[1..cluster.rows.len() - usize::from(keeps_last)] {
            goes[at] = rows[at].rank == Rank::Ordinary;
        }
    }
    let mut unusual = tied_to_errors(rows, &large, &goes, call);
    for cluster in &large {
        unusual.extend(cluster.news().into_iter().map(|member| cluster.rows[member]));
    }
    for at in unusual {
        goes[at] = false;
        out.mark_one(at, Mark::default().ranked(Rank::Unusual));
    }
    goes[rows.len().saturating_sub(LAST_LINES)..].fill(false);
    let fillers = fillers(rows, &goes);
    fillers.iter().for_each(|&at| goes[at] = true);
    spare_small_gaps(rows, &mut goes);
    out.hide(Kind::Cut, fillers.into_iter().filter(|&at| goes[at]), Trace::Nothing);
    for cluster in &large {
        out.hide(Kind::Guess, cluster.rows.iter().copied().filter(|&at| goes[at]), Trace::Like(cluster.rows[0]));
    }
}

/// The clusters of chatter, but for small ones of records whose level we cannot read: those may be the errors.
fn folded<'c>(rows: &[Row], clusters: &'c [Cluster], call: &Call) -> Vec<&'c Cluster> {
    let repeated: usize = clusters.iter().map(|cluster| cluster.rows.len()).sum();
    let mut room = call.budget / 2;
    let mut folded = Vec::new();
    for cluster in clusters.iter().filter(|cluster| rows[cluster.rows[0]].class == Class::Chatter) {
        let first = &rows[cluster.rows[0]];
        let is_an_exception = cluster.rows.len() * EXCEPTION_PART < repeated;
        let cost = (first.tokens() + GAP_TOKENS) * cluster.rows.len();
        if is_an_exception && first.facts(call).is_record && first.facts(call).level.is_none() && cost <= room {
            room -= cost;
        } else {
            folded.push(cluster);
        }
    }
    folded
}

/// The rows that led up to an error, and those that share an id with one.
fn tied_to_errors(rows: &[Row], clusters: &[Cluster], goes: &[bool], call: &Call) -> Vec<usize> {
    let errors =
        (0..rows.len()).filter(|&at| !goes[at] && rows[at].class != Class::Answer && rows[at].facts(call).is_error());
    let (mut tied, mut fields, mut kinds) = (Vec::new(), Vec::new(), Vec::new());
    for at in errors.take(MOST_ERRORS) {
        let kind = template::read(rows[at].text(), &mut fields);
        if !kinds.contains(&kind) {
            kinds.push(kind);
            tied.extend(at.saturating_sub(LEAD_UP)..at);
        }
    }
    fields.retain(|field| {
        field.kind == FieldKind::Id || (field.kind == FieldKind::Number && field.cell.value >= LEAST_ID)
    });
    let mut holders: FxHashMap<u32, Vec<usize>> = fields.iter().map(|field| (field.cell.key, Vec::new())).collect();
    for cluster in clusters {
        for (member, &at) in cluster.rows.iter().enumerate() {
            for field in cluster.fields(member) {
                holders.entry(field.cell.key).and_modify(|holders| holders.push(at));
            }
        }
    }
    tied.extend(holders.into_values().filter(|holders| holders.len() <= MOST_NAMED).flatten());
    tied.retain(|&at| goes[at]);
    tied
}

/// The blank lines and counts between rows that go, which would break one gap into many.
fn fillers(rows: &[Row], goes: &[bool]) -> Vec<usize> {
    let is_a_filler = |row: &Row| {
        row.class == Class::Chatter && !row.is_gap() && (row.is_blank() || matches!(row.form, Form::Count(_)))
    };
    let others: Vec<usize> = (0..rows.len()).filter(|&at| !is_a_filler(&rows[at])).collect();
    others.windows(2).filter(|pair| goes[pair[0]] && goes[pair[1]]).flat_map(|pair| pair[0] + 1..pair[1]).collect()
}

/// A gap must be worth its mark, and one line is not.
fn spare_small_gaps(rows: &[Row], goes: &mut [bool]) {
    let mut at = 0;
    for run in goes.chunk_by_mut(|a, b| a == b) {
        let tokens: usize = rows[at..at + run.len()].iter().take(GAP_TOKENS * 2).map(Row::tokens).sum();
        if run.len() == 1 || tokens < GAP_TOKENS * 2 {
            run.fill(false);
        }
        at += run.len();
    }
}
