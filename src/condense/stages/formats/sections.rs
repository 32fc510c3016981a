//! What formats say about stretches of lines, and about lines that are failures or answers.

use std::rc::Rc;

use super::compiled::{Compiled, Section};
use super::matcher::{Armed, Grams, Set, arm, holds};
use crate::condense::apply::{Row, scan};
use crate::condense::call::Call;
use crate::condense::edit::{Class, Kind, Mark, Proposals, Rank, Reason, Trace, Unit};
use crate::table::format::SectionAction;

/// A failure or an answer that had not ended when its window did.
#[derive(Clone)]
pub struct OpenSection {
    format: Reason,
    section: usize,
    unit: Rc<Unit>,
}

struct Ready<'m> {
    rule: &'m Section,
    start: Option<Armed<'m>>,
    end: Option<Armed<'m>>,
    drop: Set<'m, ()>,
    unless: Option<Armed<'m>>,
}

pub fn protect(
    rows: &[Row],
    formats: &[&Compiled],
    grams: &Grams,
    call: &Call,
    open: &mut Option<OpenSection>,
    out: &mut Proposals,
) {
    let keep = arm(formats.iter().flat_map(|format| &format.keep), grams);
    let answer = arm(formats.iter().flat_map(|format| &format.answer), grams);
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
    for (format, section, first) in begun(rows, formats, grams, |rule| rule.class().is_some()) {
        let resumed = carried.take_if(|open| open.format == format.id && open.section == section);
        let Some(first) = resumed.as_ref().map_or(first, |_| Some(0)) else { continue };
        let ready = Ready::new(&format.sections[section], grams);
        let (noise, unit) = ready.guard(rows, first, resumed.map(|open| open.unit), out);
        let kind = if ready.rule.action == SectionAction::Keep { Kind::Frames } else { Kind::Boilerplate };
        out.by(&format.author).hide(kind, noise.into_iter().filter(|&at| format.may_edit(&rows[at])), Trace::Nothing);
        if let Some(unit) = unit {
            *open = Some(OpenSection { format: format.id.clone(), section, unit });
        }
    }
}

pub fn remove(rows: &[Row], formats: &[&Compiled], grams: &Grams, out: &mut Proposals) {
    for (format, section, first) in begun(rows, formats, grams, |rule| rule.class().is_none()) {
        let Some(first) = first else { continue };
        let ready = Ready::new(&format.sections[section], grams);
        scan(&rows[first..], |at| ready.remove(rows, first + at, format, out));
    }
}

/// Each section of a kind, as its format and its position there, with the row at which it first starts.
fn begun<'f>(
    rows: &[Row],
    formats: &[&'f Compiled],
    grams: &Grams,
    is_of_kind: fn(&Section) -> bool,
) -> Vec<(&'f Compiled, usize, Option<usize>)> {
    let all = formats.iter().flat_map(|&format| (0..format.sections.len()).map(move |at| (format, at, None)));
    let mut sections: Vec<_> = all.filter(|(format, at, _)| is_of_kind(&format.sections[*at])).collect();
    let starts = Set::new(sections.iter().map(|&(format, at, _)| &format.sections[at].start).enumerate(), grams);
    for (at, row) in rows.iter().enumerate().filter(|(_, row)| row.is_open()) {
        while let Some(&section) = starts.find(row.text(), |&section| sections[section].2.is_none()) {
            sections[section].2 = Some(at);
        }
    }
    sections
}

impl Section {
    fn class(&self) -> Option<Class> {
        match self.action {
            SectionAction::Keep => Some(Class::Failure),
            SectionAction::Answer => Some(Class::Answer),
            SectionAction::Hide | SectionAction::Trim => None,
        }
    }
}

impl<'m> Ready<'m> {
    fn new(rule: &'m Section, grams: &Grams) -> Self {
        Self {
            rule,
            start: rule.start.within(grams),
            end: rule.end.as_ref().and_then(|end| end.within(grams)),
            drop: arm(&rule.drop, grams),
            unless: rule.unless.as_ref().and_then(|unless| unless.within(grams)),
        }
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
        let mark = Mark::of(self.rule.class().unwrap_or_default());
        for (at, row) in rows.iter().enumerate().skip(first) {
            // No section runs on into another part of the output.
            if row.is_gap() || (row.is_protected() && row.unit().is_some()) {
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
    fn remove(&self, rows: &[Row], start: usize, format: &Compiled, out: &mut Proposals) -> usize {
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
            out.by(&format.author).hide(
                format.kind(&rows[start]),
                named.filter(|&at| format.may_edit(&rows[at])),
                trace,
            );
        }
        length
    }
}
