//! Findings that say the same are given once, and then by their places.

use rustc_hash::FxHashSet;

use super::{Finding, Part, Place};
use crate::condense::apply::Row;
use crate::condense::call::Call;
use crate::condense::edit::{Change, Draft, Kind, Proposals};
use crate::condense::text::{drive_length, gather};

/// Fewer findings than this that say the same are clearer one by one.
const LEAST_ERRORS: usize = 6;
const LEAST_WARNINGS: usize = 3;

pub struct Group<'f, 'r> {
    pub first: &'f Finding<'r>,
    /// Those at other places, and those that only repeat one of the group word for word.
    others: Vec<&'f Finding<'r>>,
    doubles: Vec<&'f Finding<'r>>,
}

/// Puts each finding in one group.
pub fn groups<'f, 'r>(rows: &'r [Row], runs: &'f [Vec<Finding<'r>>], call: &Call) -> Vec<Group<'f, 'r>> {
    // Each suggested fix stays while they all fit a budget.
    let fixes = runs.iter().flatten().flat_map(|finding| finding.rows_of(&[Part::Fix]));
    let has_room_for_fixes = fixes.map(|at| rows[at].tokens()).sum::<usize>() <= call.budget / 2;
    let telling: &[Part] =
        if has_room_for_fixes { &[Part::Text, Part::Label, Part::Fix] } else { &[Part::Text, Part::Label] };

    let (mut groups, mut keyed) = (Vec::new(), Vec::new());
    let spread = spread_messages(runs);
    for (run, finding) in
        runs.iter().enumerate().flat_map(|(run, findings)| findings.iter().map(move |finding| (run, finding)))
    {
        let is_whole = finding.is_closed && finding.parts[0] != Part::TableRow && !spread.contains(&finding.place);
        if !is_whole || rows[finding.rows()].iter().any(|row| row.wanted) {
            groups.push(Group { first: finding, others: Vec::new(), doubles: Vec::new() });
            continue;
        }
        // A relative path may mean another file once a tool has said something in between.
        let is_absolute = finding.place.path.starts_with('/') || drive_length(finding.place.path) > 0;
        let words = finding
            .rows_of(telling)
            .map(|at| rows[at].text().trim_start_matches([' ', '^', '-', '|', '_', '~', '+', '/']));
        let key =
            ((!is_absolute).then_some(run), rows[finding.start].heading(), finding.message, words.collect::<Vec<_>>());
        keyed.push((key, finding));
    }
    for (_, same) in gather(keyed) {
        let by_place = gather(same.into_iter().map(|finding| (finding.place, finding)));
        let mut alone = by_place.into_iter().map(|(_, all)| Group {
            first: all[0],
            others: Vec::new(),
            doubles: all[1..].to_vec(),
        });
        let Some(mut group) = alone.next() else { continue };
        if alone.len() + 1 >= if group.first.is_error { LEAST_ERRORS } else { LEAST_WARNINGS } {
            for other in alone.by_ref() {
                group.others.push(other.first);
                group.doubles.extend(other.doubles);
            }
        }
        groups.push(group);
        groups.extend(alone);
    }
    groups
}

/// The places of errors that run over many lines, each with the place in front, as a stack trace does in a build's log.
fn spread_messages<'r>(runs: &[Vec<Finding<'r>>]) -> FxHashSet<Place<'r>> {
    let neighbours = runs.iter().flat_map(|findings| findings.chunk_by(|a, b| a.place == b.place));
    let spread = neighbours.filter(|same| same.len() > 2 && same[0].is_error && same[0].message != same[1].message);
    spread.map(|same| same[0].place).collect()
}

pub fn join(rows: &[Row], groups: &[Group], out: &mut Proposals) {
    let needed_scopes: FxHashSet<usize> = groups.iter().filter_map(|group| group.first.scope).collect();
    let mut taken_scopes = FxHashSet::default();
    for group in groups.iter().filter(|group| !group.others.is_empty() || !group.doubles.is_empty()) {
        let mut joined = Vec::new();
        for finding in group.others.iter().chain(&group.doubles) {
            joined.extend(finding.rows());
            // The line that names a function goes once all of its findings have.
            joined.extend(
                finding
                    .scope
                    .filter(|at| *at > group.first.start && !needed_scopes.contains(at) && taken_scopes.insert(*at)),
            );
        }
        let noise = if group.first.is_error { "repeats of an error" } else { "repeats of a warning" };
        let change = Change::Join { into: group.first.rows(), rows: joined, with: places(rows, group) };
        out.hiding(noise).edit(Kind::Places, change);
    }
}

/// A note, and under it a line such as `src/a.c: lines 38, 44` for each file.
fn places(rows: &[Row], group: &Group) -> Vec<Draft> {
    if group.others.is_empty() {
        return Vec::new();
    }
    let what = if group.first.is_error { "error" } else { "warning" };
    let mut drafts = vec![Draft::note(format!("[the same {what} in {} more places:]", group.others.len()))];
    for (path, findings) in gather(group.others.iter().map(|finding| (finding.place.path, finding))) {
        let mut lines = Vec::new();
        for (line, same) in gather(findings.iter().map(|finding| (finding.place.line, ()))) {
            lines.push(if same.len() == 1 { line.to_owned() } else { format!("{line} ({} places)", same.len()) });
        }
        let heads = findings
            .iter()
            .flat_map(|finding| finding.rows_of(&[Part::Head]))
            .filter(|&at| rows[at].text().contains(path));
        let word = if lines.len() == 1 { "line" } else { "lines" };
        drafts.push(Draft::new(format!("  {path}: {word} {}", lines.join(", ")), heads));
    }
    drafts
}
