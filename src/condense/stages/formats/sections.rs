//! What formats say about stretches of lines, and about lines that are failures or answers.

use std::rc::Rc;

use super::Active;
use super::loaded::Loaded;
use super::matcher::{Matcher, Matchers, Set, holds};
use crate::condense::apply::{Row, scan};
use crate::condense::call::Call;
use crate::condense::edit::{Class, Kind, Mark, Proposals, Rank, Reason, Trace, Unit};
use crate::table::format::{Section, SectionAction};

/// A failure or an answer that had not ended when its window did.
#[derive(Clone)]
pub struct OpenSection {
    format: Reason,
    section: usize,
    unit: Rc<Unit>,
}

struct Ready<'m> {
    rule: &'m Section,
    start: Option<Matcher<'m>>,
    end: Option<Matcher<'m>>,
    drop: Set<'m, ()>,
    unless: Option<Matcher<'m>>,
}

/// Keeping binds every format, so that a failing test's own output is never another tool's noise.
pub fn protect(rows: &[Row], active: &Active, call: &Call, open: &mut Option<OpenSection>, out: &mut Proposals) {
    let keep = active.matchers.any(active.formats.iter().flat_map(|format| &format.rules.keep));
    let answer = active.matchers.any(active.formats.iter().flat_map(|format| &format.rules.answer));
    for (at, row) in rows.iter().enumerate().filter(|(_, row)| row.is_open()) {
        if keep.is_match(row.text()) {
            // The name of a step is kept too, but must not take a failure's claim on the budget.
            let class = if row.facts(call).is_error() { Class::Failure } else { Class::Unknown };
            out.mark_one(at, Mark::of(class).ranked(Rank::Outline).protected());
        } else if answer.is_match(row.text()) {
            out.mark_one(at, Mark::of(Class::Answer).settled());
        }
    }
    let mut carried = open.take();
    for (format, section, first) in begun(rows, active, true) {
        let resumed = carried.take_if(|open| open.format == format.author.reason && open.section == section);
        let Some(first) = resumed.as_ref().map_or(first, |_| Some(0)) else { continue };
        let ready = Ready::new(&format.rules.section[section], active.matchers);
        let (noise, unit) = ready.guard(rows, first, resumed.map(|open| open.unit), out);
        let kind = if ready.rule.action == SectionAction::Keep { Kind::Frames } else { Kind::Boilerplate };
        out.by(&format.author).hide(kind, noise.into_iter().filter(|&at| format.may_edit(&rows[at])), Trace::Nothing);
        if let Some(unit) = unit {
            *open = Some(OpenSection { format: format.author.reason.clone(), section, unit });
        }
    }
}

pub fn remove(rows: &[Row], active: &Active, out: &mut Proposals) {
    for (format, section, first) in begun(rows, active, false) {
        let Some(first) = first else { continue };
        let ready = Ready::new(&format.rules.section[section], active.matchers);
        scan(&rows[first..], |at| ready.remove(rows, first + at, format, out));
    }
}

/// Each section that is kept, or each other one: its format, its position there, and the row at which it first starts.
fn begun<'f>(rows: &[Row], active: &Active<'f>, is_kept: bool) -> Vec<(&'f Loaded, usize, Option<usize>)> {
    let all =
        active.formats.iter().flat_map(|&format| (0..format.rules.section.len()).map(move |at| (format, at, None)));
    let mut sections: Vec<_> =
        all.filter(|(format, at, _)| class_of(&format.rules.section[*at]).is_some() == is_kept).collect();
    let starts =
        active.matchers.set(sections.iter().map(|&(format, at, _)| &format.rules.section[at].start).enumerate());
    for (at, row) in rows.iter().enumerate().filter(|(_, row)| row.is_open()) {
        while let Some(&section) = starts.find(row.text(), |&section| sections[section].2.is_none()) {
            sections[section].2 = Some(at);
        }
    }
    sections
}

fn class_of(section: &Section) -> Option<Class> {
    match section.action {
        SectionAction::Keep => Some(Class::Failure),
        SectionAction::Answer => Some(Class::Answer),
        SectionAction::Hide | SectionAction::Trim => None,
    }
}

impl<'m> Ready<'m> {
    fn new(rule: &'m Section, matchers: &Matchers) -> Self {
        let (end, unless) = (matchers.optional(&rule.end), matchers.optional(&rule.unless));
        Self { rule, start: matchers.within(&rule.start), end, drop: matchers.any(&rule.drop), unless }
    }

    /// Marks every section. Gives the rows that its own `drop` names, and the unit of one that is open at the end.
    fn guard(
        &self,
        rows: &[Row],
        first: usize,
        mut unit: Option<Rc<Unit>>,
        out: &mut Proposals,
    ) -> (Vec<usize>, Option<Rc<Unit>>) {
        let mut noise = Vec::new();
        let mark = Mark::of(class_of(self.rule).unwrap_or_default());
        for (at, row) in rows.iter().enumerate().skip(first) {
            // No section runs on into another part of the output.
            if row.is_gap() || (row.protected && row.unit().is_some()) {
                unit = None;
            }
            if !row.is_open() {
                continue;
            }
            if holds(&self.start, row) {
                if holds(&self.unless, row) {
                    unit = None;
                    continue;
                }
                let rank = if mark.class == Class::Failure { Rank::Outline } else { Rank::Ordinary };
                out.mark_one(at, mark.clone().ranked(rank).within(unit.insert(Unit::new(0))));
                continue;
            }
            let Some(inside) = &unit else { continue };
            let ends = holds(&self.end, row);
            if !ends || self.rule.inclusive {
                out.mark_one(at, mark.clone().within(inside));
                noise.extend(self.drop.is_match(row.text()).then_some(at));
            }
            if ends {
                unit = None;
            }
        }
        (noise, unit)
    }

    /// Gives the number of rows that it has examined.
    fn remove(&self, rows: &[Row], start: usize, format: &Loaded, out: &mut Proposals) -> usize {
        if !format.may_edit(&rows[start]) || !holds(&self.start, &rows[start]) {
            return 1;
        }
        let hiding = self.rule.action == SectionAction::Hide;
        let length = match rows[start + 1..].iter().position(|row| holds(&self.end, row)) {
            Some(end) => end + 1 + usize::from(self.rule.inclusive),
            // An end that never came means the tool stopped inside, and what it said there matters.
            None if hiding && self.rule.end.is_some() => return rows.len(),
            None => rows.len() - start,
        };
        if !rows[start..start + length].iter().any(|row| holds(&self.unless, row)) {
            let named = (start..start + length).filter(|&at| hiding || self.drop.is_match(rows[at].text()));
            let trace = self.rule.note.clone().map_or(Trace::Nothing, Trace::Count);
            let editable = named.filter(|&at| format.may_edit(&rows[at]));
            out.by(&format.author).hide(format.kind(&rows[start]), editable, trace);
        }
        length
    }
}
