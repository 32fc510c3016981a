//! Where failures take more than a budget, they open with their causes. Then comes one report for each cause, and the
//! other failures with that cause follow it by name.

mod report;
mod values;
mod write;

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::condense::apply::{Form, Row, pieces};
use crate::condense::budget::Load;
use crate::condense::call::{Call, Reading};
use crate::condense::edit::{Change, Class, Kind, Proposals, Trace};
use crate::condense::text::facts::Role;
use crate::condense::text::{gather, is_number};
use report::Report;

/// Fewer failures with one cause are clearer one by one, unless they are the same failure again.
const LEAST_SAME: usize = 3;
/// It takes this many to join errors that are only alike while there is room, and to open with the causes.
const MANY: usize = 10;
/// A longer message is a report in itself, and is not given as a row.
const LONGEST_MESSAGE: usize = 8;
/// A shorter list of failed tests is cheap, and gives their files.
const LEAST_ROLL_CALL: usize = 8;

/// Failures that the report of the first can stand for.
struct Group<'g, 'r> {
    reports: Vec<&'g Report<'r>>,
    is_one_error: bool,
}

impl<'g, 'r> Group<'g, 'r> {
    fn of(reports: Vec<&'g Report<'r>>) -> Self {
        let first = reports[0];
        let has_one_wording = reports.len() >= MANY && reports.iter().all(|report| report.wording == first.wording);
        let is_one_error = has_one_wording || reports.iter().all(|report| report.cause == first.cause);
        Self { reports, is_one_error }
    }
}

pub fn propose(rows: &[Row], call: &Call, out: &mut Proposals) {
    let load = Load::of(rows, call);
    if !load.has_mass_failures() {
        return;
    }
    let mut reports: Vec<Report> = pieces(rows)
        .filter(|piece| is_a_report(rows, piece, call))
        .map(|piece| Report::read(rows, piece, call))
        .collect();
    if reports.is_empty() {
        let failures = (0..rows.len()).filter(|&at| rows[at].class == Class::Failure && !rows[at].wanted);
        reports.extend(failures.filter_map(|at| Report::read_line(rows, at, call)));
    }
    reports.retain(|report| report.is_telling);
    let groups = groups(rows, &reports, load.is_over(Class::Failure));
    let joined: Vec<&Report> = groups.iter().flat_map(|group| &group.reports[1..]).copied().collect();
    if joined.len() + 1 >= MANY && !call.is_partial {
        let (start, end) = (reports[0].rows.start, rows[rows.len() - 1].last);
        let with = write::overview(&groups, (!call.has_ended()).then_some(end));
        out.edit(Kind::Merge, Change::Join { into: start..start, rows: Vec::new(), with });
    }
    let mut room = if call.reading == Reading::Log { call.budget / 4 } else { call.budget * 3 / 5 };
    for group in groups.iter().filter(|group| group.reports.len() > 1) {
        let mut with = write::followers(group, &mut room);
        with.extend(write::other_output(rows, group, call));
        let others = group.reports[1..].iter().flat_map(|report| report.rows.clone()).collect();
        out.edit(Kind::Merge, Change::Join { into: group.reports[0].rows.clone(), rows: others, with });
    }
    let named = roll_call(rows, &reports, &joined, call);
    // A runner may name its failures once as they happen and again at the end.
    for (_, list) in gather(named.into_iter().map(|at| (list_of(&rows[at]), at))) {
        if list.len() >= LEAST_ROLL_CALL {
            // What a runner says under such a name would seem to be of the test above.
            for &at in &list {
                let below = rows[at + 1..].iter().take_while(|row| row.is_loose() && row.indent() > rows[at].indent());
                out.hide(Kind::Noise, at + 1..at + 1 + below.count(), Trace::Nothing);
            }
            out.hide(
                Kind::Merge,
                list,
                Trace::Count(
                    "[{n} failed tests are not listed again here; they are counted under their causes]".to_owned(),
                ),
            );
        }
    }
}

fn is_a_report(rows: &[Row], piece: &Range<usize>, call: &Call) -> bool {
    let (title, body) = (&rows[piece.start], &rows[piece.start + 1..piece.end]);
    // A compiler's findings have been joined by their own stage.
    let is_titled =
        title.class == Class::Failure && title.is_open() && title.unit().is_some_and(|unit| unit.needs.is_none());
    let is_whole = body.iter().all(|row| matches!(row.form, Form::Line | Form::Count(_) | Form::Pointer { .. }));
    let has_a_body = body.iter().any(|row| !row.is_blank());
    // A report at the very end may still be growing.
    let has_ended = call.has_ended() || piece.end < rows.len();
    is_titled && is_whole && has_a_body && has_ended && !rows[piece.clone()].iter().any(|row| row.wanted)
}

/// Puts each report in one group: with many of the same error, with the cases of its test, with a few of the same
/// error, with a like error, or alone.
fn groups<'g, 'r>(rows: &[Row], reports: &'g [Report<'r>], is_over: bool) -> Vec<Group<'g, 'r>> {
    let mut groups = Vec::new();
    let mut left: Vec<&Report> = reports.iter().collect();
    take_groups(rows, &mut left, &mut groups, |report| Some(report.wording), |same| same.len() >= MANY);
    let by_test = |report: &Report<'r>| Some((report.test()?, report.place.clone()?, report.likeness()));
    take_groups(rows, &mut left, &mut groups, by_test, |same| same.len() >= LEAST_SAME && are_short(same));
    take_groups(
        rows,
        &mut left,
        &mut groups,
        |report| Some(report.cause),
        |same| same.len() >= LEAST_SAME || (same.len() == 2 && same[0].name == same[1].name),
    );
    let least_alike = if is_over { LEAST_SAME } else { MANY };
    take_groups(
        rows,
        &mut left,
        &mut groups,
        |report| Some(report.likeness()),
        |same| same.len() >= least_alike && are_short(same),
    );
    groups.extend(left.into_iter().map(|report| Group::of(vec![report])));
    groups.sort_by_key(|group| group.reports[0].rows.start);
    groups
}

/// Moves the reports that share a key and a heading to a group, if `are_joined` says so.
fn take_groups<'g, 'r, K: std::hash::Hash + Eq + Clone>(
    rows: &[Row],
    left: &mut Vec<&'g Report<'r>>,
    groups: &mut Vec<Group<'g, 'r>>,
    key: impl Fn(&Report<'r>) -> Option<K>,
    are_joined: impl Fn(&[&Report]) -> bool,
) {
    let keyed =
        std::mem::take(left).into_iter().map(|report| ((rows[report.rows.start].heading(), key(report)), report));
    for ((_, key), alike) in gather(keyed) {
        for same in values::kinds(alike) {
            // A report that an earlier join has left to speak for others has to stay.
            let speaks_for_others = same[1..]
                .iter()
                .any(|report| rows.get(report.rows.end).is_some_and(|next| matches!(next.form, Form::Made(_))));
            if key.is_some() && !speaks_for_others && are_joined(&same) {
                groups.push(Group::of(same));
            } else {
                left.extend(same);
            }
        }
    }
    left.sort_by_key(|report| report.rows.start);
}

fn are_short(reports: &[&Report]) -> bool {
    reports.iter().all(|report| report.message_beside(reports[0]).len() <= LONGEST_MESSAGE)
}

/// The lines outside of any report that only name one of the joined failures again, as a closing summary does.
fn roll_call(rows: &[Row], reports: &[Report], joined: &[&Report], call: &Call) -> Vec<usize> {
    let mut uses = FxHashMap::<&str, usize>::default();
    for word in reports.iter().flat_map(|report| name_words(report.name)) {
        *uses.entry(word).or_default() += 1;
    }
    // A name is found by its rarest word. A word that nearly every title has is the tool's, and no part of a name.
    let mut by_rarest = FxHashMap::<&str, Vec<Vec<&str>>>::default();
    for report in joined {
        let words = name_words(report.name)
            .enumerate()
            .filter(|(at, word)| uses[word] * 10 <= reports.len() * 9 && !(*at == 0 && is_number(word)));
        let mut words: Vec<&str> = words.map(|(_, word)| word).collect();
        // A number alone is in a verdict too.
        if words.iter().all(|word| is_number(word)) && !words.is_empty() {
            words.extend(name_words(report.name).filter(|word| !is_number(word)).last());
        }
        if let Some(rarest) = words.iter().min_by_key(|word| uses[*word]) {
            by_rarest.entry(rarest).or_default().push(words.clone());
        }
    }
    let mut in_a_report = vec![false; rows.len()];
    reports.iter().for_each(|report| in_a_report[report.rows.clone()].fill(true));
    let mut named = Vec::new();
    for (at, row) in rows.iter().enumerate().filter(|(at, row)| !in_a_report[*at] && row.is_a_line()) {
        let is_bare = !row.text().trim_ascii_start().contains(' ') && row.unit().is_none();
        if is_bare || row.facts(call).role == Role::FailedTest || (row.protected && row.unit().is_none()) {
            let held: FxHashSet<&str> = name_words(row.text().split(" - ").next().unwrap_or_default()).collect();
            let mut names = held.iter().filter_map(|word| by_rarest.get(word)).flatten();
            if names.any(|words| words.iter().all(|word| held.contains(word))) {
                named.push(at);
            }
        }
    }
    named
}

/// The same for the rows of one list: its indentation, and how it starts if it has none.
fn list_of(row: &Row) -> (usize, Option<char>) {
    (row.indent(), row.text().chars().next())
}

fn name_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}
