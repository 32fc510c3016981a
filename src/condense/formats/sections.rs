//! Applies what formats say about stretches of lines, and what they ask to keep.
//!
//! Keeping comes first and binds every format, so that a failing test's own output is never taken
//! for another tool's noise.

use super::compiled::{Compiled, Section};
use super::matcher::{Armed, Grams, any_matches, arm};
use crate::condense::line::{Line, Rank, State, Step, scan};
use crate::table::format::SectionAction;

/// Failure reports may use this multiple of the budget.
const KEPT_DISCOUNT: u8 = 2;

/// A kept section that had not ended when its window did.
pub struct Open {
    format: String,
    section: usize,
    depth: usize,
}

struct Ready<'m> {
    rule: &'m Section,
    start: Option<Armed<'m>>,
    end: Option<Armed<'m>>,
    drop: Vec<Armed<'m>>,
    unless: Option<Armed<'m>>,
}

pub fn apply(lines: &mut Vec<Line>, formats: &[&Compiled], grams: &Grams, open: &mut Option<Open>) {
    let keep = arm(formats.iter().flat_map(|format| &format.keep), grams);
    if !keep.is_empty() {
        for line in lines.iter_mut().filter(|line| line.is_open() && any_matches(&keep, &line.text)) {
            (line.state, line.rank) = (State::Guarded, Rank::Outline);
        }
    }
    let mut carried = open.take();
    for keeping in [true, false] {
        for format in formats {
            let sections = format.sections.iter().enumerate();
            for (index, rule) in sections.filter(|(_, rule)| (rule.action == SectionAction::Keep) == keeping) {
                let ready = Ready::new(rule, grams);
                let resumed = carried.take_if(|open| open.format == format.id && open.section == index);
                if keeping {
                    if let Some(depth) = ready.guard(lines, resumed.map(|open| open.depth)) {
                        *open = Some(Open { format: format.id.clone(), section: index, depth });
                    }
                } else if ready.start.is_some() {
                    scan(lines, |rest, out| ready.remove(rest, out));
                }
            }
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

    fn starts(&self, line: &Line) -> bool {
        matches(&self.start, line)
    }

    fn is_noise(&self, line: &Line) -> bool {
        !line.wanted && line.rank != Rank::Outline && any_matches(&self.drop, &line.text)
    }

    /// Guards every section, and returns the depth of one that is still open at the end.
    fn guard(&self, lines: &mut Vec<Line>, mut depth: Option<usize>) -> Option<usize> {
        if depth.is_none() && self.start.is_none() {
            return None;
        }
        lines.retain_mut(|line| {
            if !line.is_unshaped() {
                return true;
            }
            let starts = self.starts(line);
            let ends = depth.is_some() && !starts && matches(&self.end, line);
            if starts {
                (depth, line.rank) = (Some(0), Rank::Outline);
            }
            let inside = depth.filter(|_| !ends || self.rule.inclusive);
            depth = depth.filter(|_| !ends).map(|depth| depth + 1);
            let Some(inside) = inside else { return true };
            line.state = State::Guarded;
            line.discount = KEPT_DISCOUNT;
            line.depth = Some(inside.min(u16::MAX.into()) as u16);
            !self.is_noise(line)
        });
        depth
    }

    fn remove<'a>(&self, lines: &[Line<'a>], out: &mut Vec<Line<'a>>) -> Step {
        if !lines[0].is_open() || !self.starts(&lines[0]) {
            return Step::Skip(1);
        }
        let hiding = self.rule.action == SectionAction::Hide;
        let end = lines.iter().skip(1).position(|line| matches(&self.end, line));
        let length = match end {
            Some(end) => end + 1 + usize::from(self.rule.inclusive),
            // An end that never came means the tool stopped inside, and what it said there matters.
            None if hiding && self.rule.end.is_some() => return Step::Skip(lines.len()),
            None => lines.len(),
        };
        let section = &lines[..length];
        if section.iter().any(|line| matches(&self.unless, line)) {
            return Step::Skip(length);
        }
        let stays = |line: &&Line| !line.is_open() || line.wanted || (!hiding && !self.is_noise(line));
        let staying: Vec<_> = section.iter().filter(stays).cloned().collect();
        if let Some(note) = &self.rule.note {
            out.push(lines[0].count(note.clone(), length - staying.len()));
        }
        out.extend(staying);
        Step::Took(length)
    }
}

fn matches(armed: &Option<Armed>, line: &Line) -> bool {
    armed.as_ref().is_some_and(|armed| armed.is_match(&line.text))
}
