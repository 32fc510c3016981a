//! What formats say about single lines: `fold`, `last`, `drop` and `only`.

use rustc_hash::FxHashSet;

use super::Active;
use super::loaded::Loaded;
use super::matcher::{Matchers, holds};
use crate::condense::apply::Row;
use crate::condense::call::Call;
use crate::condense::edit::{Draft, Kind, Proposals, Trace};
use crate::condense::text::{fill_count, plain_words};
use crate::table::format::Fold;

/// A list is wrapped so that the budget can cut between its lines.
const ITEMS_PER_LINE: usize = 20;
/// Items that are longer than this on average are easier to read one to a line.
const LONGEST_ITEM: usize = 44;
/// What is under a heading is indented this much deeper.
const INDENT: usize = 2;

struct Rule<'m> {
    format: &'m Loaded,
    matchers: &'m Matchers,
    /// The position of its format, by which the rows of that tool are looked up.
    index: usize,
    action: Action<'m>,
}

enum Action<'m> {
    Drop,
    Last,
    Fold(&'m Fold),
}

/// The rule that a row has met.
#[derive(Clone, Copy)]
struct Meeting {
    rule: usize,
    /// The row only goes with a match, as its heading does, and is not counted.
    is_companion: bool,
    is_dropped: bool,
}

pub fn propose(rows: &[Row], active: &Active, call: &Call, out: &mut Proposals) {
    let (rules, mut met) = meetings(rows, active, out);
    if met.iter().all(Option::is_none) {
        return;
    }
    add_companions(rows, &rules, &mut met);
    let mut groups = vec![Vec::new(); rules.len()];
    // The folds whose group is not empty, and whether one of them may end at the next line that is no noise.
    let (mut folding, mut is_pending) = (Vec::<usize>::new(), false);
    let mut heading = None;
    let (titles, has_titles) = (call.titles().collect::<Vec<_>>(), call.runs("echo") || call.runs("printf"));
    for (at, row) in rows.iter().enumerate() {
        // A count under one heading must not include the lines under the next.
        let closes = !row.is_blank()
            && (std::mem::replace(&mut heading, row.heading()) != row.heading() || titles.contains(&row.text()));
        // Neighbours are lines with only noise between them.
        if closes || (is_pending && met[at].is_none() && (!row.is_blank() || row.is_gap())) {
            is_pending = false;
            folding.sort_unstable();
            for rule in folding.extract_if(.., |rule| closes || !rules[*rule].is_a_total(has_titles)) {
                rules[rule].settle(rows, &std::mem::take(&mut groups[rule]), &met, out);
            }
        }
        if let Some(Meeting { rule, .. }) = met[at] {
            if groups[rule].is_empty() && matches!(rules[rule].action, Action::Fold(_)) {
                folding.push(rule);
            }
            groups[rule].push(at);
            is_pending = true;
        }
    }
    groups.iter().zip(&rules).for_each(|(group, rule)| rule.settle(rows, group, &met, out));
}

/// The rules in the order in which they are tried, and for each row the first that it meets.
fn meetings<'m>(rows: &[Row], active: &Active<'m>, out: &mut Proposals) -> (Vec<Rule<'m>>, Vec<Option<Meeting>>) {
    let Active { formats, matchers } = active;
    let (mut rules, mut patterns) = (Vec::new(), Vec::new());
    for (index, &format) in formats.iter().enumerate() {
        let folds = format.rules.fold.iter().map(|fold| (&fold.pattern, Action::Fold(fold)));
        let lasts = format.rules.last.iter().map(|pattern| (pattern, Action::Last));
        for (pattern, action) in
            folds.chain(lasts).chain(format.rules.drop.iter().map(|pattern| (pattern, Action::Drop)))
        {
            patterns.push((rules.len(), pattern));
            rules.push(Rule { format, matchers, index, action });
        }
    }
    let (patterns, only) = (matchers.set(patterns), matchers.any(formats.iter().flat_map(|format| &format.rules.only)));
    let others = formats.iter().position(|format| !format.rules.only.is_empty()).map(|index| {
        rules.push(Rule { format: formats[index], matchers, index, action: Action::Drop });
        rules.len() - 1
    });
    let foreign: Vec<Vec<bool>> = formats.iter().map(|format| foreign_rows(rows, format, matchers)).collect();
    let has_layered = formats.iter().any(|format| format.layered);
    let mut met = Vec::with_capacity(rows.len());
    for (at, row) in rows.iter().enumerate() {
        let applies = |&rule: &usize| {
            let Rule { format, index, .. } = rules[rule];
            format.may_edit(row) && !row.wanted && foreign[index].get(at) != Some(&true)
        };
        let rule = patterns
            .find(row.text(), applies)
            .copied()
            .or_else(|| others.filter(|rule| applies(rule) && !only.is_match(row.text())));
        met.push(rule.map(|rule| Meeting {
            rule,
            is_companion: false,
            is_dropped: matches!(rules[rule].action, Action::Drop),
        }));
        // The applier refuses this, and so `--why` can tell the author of a format what stood in its way.
        if has_layered
            && (row.is_exact() || row.protected || row.wanted)
            && let Some(&rule) = patterns
                .find(row.text(), |&rule| rules[rule].format.layered && !rules[rule].format.may_edit(row) || row.wanted)
        {
            out.by(&rules[rule].format.author).hide(Kind::Noise, [at], Trace::Nothing);
        }
    }
    (rules, met)
}

/// For each row, whether it stands outside of every run of the tool. Empty if the format does not say where one ends.
fn foreign_rows(rows: &[Row], format: &Loaded, matchers: &Matchers) -> Vec<bool> {
    if format.rules.until.is_none() {
        return Vec::new();
    }
    let (from, until) = (matchers.optional(&format.rules.from), matchers.optional(&format.rules.until));
    let mut foreign = Vec::with_capacity(rows.len());
    for run in rows.split_inclusive(|row| holds(&until, row)) {
        let has_an_end = run.last().is_some_and(|row| holds(&until, row));
        let start = match run.iter().position(|row| holds(&from, row)) {
            Some(start) => start,
            // A filter may have cut off the start of a run, or the end of the only one.
            None if has_an_end || foreign.is_empty() => 0,
            None => run.len(),
        };
        foreign.extend((0..run.len()).map(|at| at < start));
    }
    foreign
}

/// Gives each fold the lines above its matches that go with them, and the headings that would be left empty.
fn add_companions(rows: &[Row], rules: &[Rule], met: &mut [Option<Meeting>]) {
    let mut below: Option<usize> = None;
    for (at, row) in rows.iter().enumerate().rev().filter(|(_, row)| !row.is_blank()) {
        if met[at].is_none()
            && let Some(next) = below
            && let Some(Meeting { rule, .. }) = met[next]
            && let Action::Fold(fold) = rules[rule].action
            && rules[rule].format.may_edit(row)
        {
            let is_above = next == at + 1 && rules[rule].matchers.holds_for_any(&fold.with_above, &[row.text()]);
            let may_head = rows[next].indent() == row.indent() + INDENT
                && rules[rule].matchers.holds_for_any(&fold.with_heading, &[row.text()]);
            let mut under = (next..rows.len())
                .filter(|&at| !rows[at].is_blank())
                .take_while(|&at| rows[at].indent() > row.indent());
            let is_a_match = met[next].is_some_and(|meeting| !meeting.is_companion);
            if (is_above && is_a_match)
                || (may_head && under.all(|at| met[at].is_some_and(|meeting| meeting.rule == rule)))
            {
                met[at] = Some(Meeting { rule, is_companion: true, is_dropped: false });
            }
        }
        below = Some(at);
    }
}

impl Rule<'_> {
    /// A title with a variable in it looks like any other line, so where there are titles no name moves past a line.
    fn is_a_total(&self, has_titles: bool) -> bool {
        matches!(self.action, Action::Fold(fold) if fold.total && !(has_titles && fold.note.contains("{items}")))
    }

    fn settle(&self, rows: &[Row], group: &[usize], met: &[Option<Meeting>], out: &mut Proposals) {
        let Some((&last, earlier)) = group.split_last() else { return };
        let kind = self.format.kind(&rows[last]);
        let fold = match self.action {
            Action::Drop => return out.by(&self.format.author).hide(kind, group.iter().copied(), Trace::Nothing),
            Action::Last => return out.by(&self.format.author).hide(kind, earlier.iter().copied(), Trace::Nothing),
            Action::Fold(fold) => fold,
        };
        let (companions, matches): (Vec<usize>, Vec<usize>) =
            group.iter().partition(|&&at| met[at].is_some_and(|meeting| meeting.is_companion));
        if matches.len() < fold.min {
            return;
        }
        let matcher = if fold.note.contains("{items}") { self.matchers.within(&fold.pattern) } else { None };
        let items: Vec<String> =
            matches.iter().filter_map(|&at| matcher.as_ref()?.first_group(rows[at].text())).collect();
        if items.iter().map(String::len).sum::<usize>() > items.len() * LONGEST_ITEM {
            return;
        }
        out.by(&self.format.author);
        if let Some(noise) = &fold.hides {
            out.hiding(noise);
        }
        out.hide(kind, companions, Trace::Nothing);
        if matcher.is_none() {
            // A line of another fold may stay, or leave a note.
            let goes = |at: usize| met[at].is_some_and(|it| it.is_dropped) || group.binary_search(&at).is_ok();
            let is_scattered = (group[0]..last).any(|at| !goes(at) && !rows[at].is_blank());
            let note = fold.note.replace("{below}", if is_scattered { ", here and below" } else { "" });
            return out.hide(kind, matches, Trace::Count(note));
        }
        for (part, items) in matches.chunks(ITEMS_PER_LINE).zip(items.chunks(ITEMS_PER_LINE)) {
            let text = fill_count(&fold.note, part.len() as u64).replace("{items}", &items.join(", "));
            // A list that has every word of its lines is only a layout.
            let held: FxHashSet<&str> = plain_words(&text).collect();
            let is_whole = part.iter().flat_map(|&at| plain_words(rows[at].text())).all(|word| held.contains(word));
            let kind = if is_whole { Kind::Layout } else { kind };
            out.rewrite(kind, part.iter().copied(), vec![Draft::new(text, part.iter().copied())]);
        }
    }
}
