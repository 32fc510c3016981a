//! A format with its patterns ready to run, and whether this output has turned out to be of it.

use super::matcher::{Grams, Matcher, Set};
use crate::condense::apply::Row;
use crate::condense::call::Call;
use crate::condense::edit::{Class, Kind, Rank, Reason};
use crate::table::format::{self, Exit, Format, JsonRule, Rest, SectionAction};
use crate::table::line_pattern::Pattern;

pub struct Compiled {
    pub id: Reason,
    /// It comes from a layer above the built-in one.
    layered: bool,
    detect: Vec<Matcher>,
    command: Option<Matcher>,
    unless_command: Option<Matcher>,
    exit: Exit,
    /// Once recognised it stays so, since later windows may lack the telling line.
    recognised: bool,
    /// It was written for the very command whose answers these are.
    pub owns_answers: bool,
    pub outer: bool,
    pub parts: Vec<Part>,
    pub headings: Vec<(Matcher, format::Heading)>,
    pub keep: Vec<Matcher>,
    pub answer: Vec<Matcher>,
    pub rest: Option<Rest>,
    pub json: Vec<JsonRule>,
    pub sections: Vec<Section>,
    pub drop: Vec<Matcher>,
    pub last: Vec<Matcher>,
    pub folds: Vec<Fold>,
    pub replacements: Vec<(Matcher, String)>,
    pub only: Vec<Matcher>,
    pub head: Option<usize>,
    pub tail: Option<usize>,
    pub width: Option<usize>,
}

pub struct Fold {
    pub pattern: Matcher,
    pub above: Option<Matcher>,
    pub rule: format::Fold,
}

pub struct Part {
    pub start: Option<Matcher>,
    pub key: Option<Matcher>,
    pub end: Option<Matcher>,
    pub title: Option<Matcher>,
    pub passed: Option<Matcher>,
    pub failed: Option<Matcher>,
    pub note: String,
}

pub struct Section {
    pub start: Matcher,
    pub end: Option<Matcher>,
    pub inclusive: bool,
    pub action: SectionAction,
    pub drop: Vec<Matcher>,
    pub unless: Option<Matcher>,
    pub note: Option<String>,
}

fn matchers(patterns: Vec<Pattern>) -> Vec<Matcher> {
    patterns.into_iter().map(Matcher::new).collect()
}

/// Finds out which of these formats the rows are of.
pub fn recognise<'f>(formats: impl Iterator<Item = &'f mut Compiled>, rows: &[Row], grams: &Grams, call: &Call) {
    let mut formats: Vec<_> = formats.filter_map(|format| format.is_undecided(call).then_some(format)).collect();
    let patterns = formats.iter().enumerate().flat_map(|(at, format)| format.detect.iter().map(move |it| (at, it)));
    let (set, mut found) = (Set::new(patterns, grams), vec![false; formats.len()]);
    for row in rows.iter().filter(|_| !set.is_empty()) {
        while let Some(&at) = set.find(row.text(), |&at| !found[at] && formats[at].reads(row)) {
            found[at] = true;
        }
    }
    drop(set);
    for (format, found) in formats.iter_mut().zip(found) {
        format.recognised = found && !format.is_ruled_out(call);
    }
}

impl Compiled {
    pub fn new(format: Format, layered: bool) -> Self {
        let section = |section: format::Section| Section {
            start: Matcher::new(section.start),
            end: section.end.map(Matcher::new),
            inclusive: section.inclusive,
            action: section.action,
            drop: matchers(section.drop),
            unless: section.unless.map(Matcher::new),
            note: section.note,
        };
        let fold = |rule: format::Fold| Fold {
            pattern: Matcher::new(rule.pattern.clone()),
            above: rule.with_above.clone().map(Matcher::new),
            rule,
        };
        let part = |part: format::Part| Part {
            start: part.start.map(Matcher::new),
            key: part.key.map(Matcher::new),
            end: part.end.map(Matcher::new),
            title: part.title.map(Matcher::new),
            passed: part.passed.map(Matcher::new),
            failed: Some(Matcher::new(part.failed)),
            note: part.note,
        };
        Self {
            id: format.id.into(),
            layered,
            detect: matchers(format.detect),
            command: format.command.map(Matcher::new),
            unless_command: format.unless_command.map(Matcher::new),
            exit: format.exit,
            recognised: false,
            owns_answers: false,
            outer: format.outer,
            parts: format.part.into_iter().map(part).collect(),
            headings: format.heading.into_iter().map(|rule| (Matcher::new(rule.pattern.clone()), rule)).collect(),
            keep: matchers(format.keep),
            answer: matchers(format.answer),
            rest: format.rest,
            json: format.json,
            sections: format.section.into_iter().map(section).collect(),
            drop: matchers(format.drop),
            last: matchers(format.last),
            folds: format.fold.into_iter().map(fold).collect(),
            replacements: format.replace.into_iter().map(|rule| (Matcher::new(rule.pattern), rule.with)).collect(),
            only: matchers(format.only),
            head: format.head,
            tail: format.tail,
            width: format.width,
        }
    }

    /// Recognises it if it was written for the command. Says whether its `detect` is still to be tried.
    fn is_undecided(&mut self, call: &Call) -> bool {
        if self.recognised {
            return false;
        }
        let names = |matcher: &Option<Matcher>, command: &str| matcher.as_ref().is_some_and(|it| it.is_match(command));
        let commanded = call.commands.iter().any(|command| names(&self.command, command));
        // What `grep` picked out belongs to `grep`, whichever tool it sounds like.
        self.owns_answers = if call.is_selection() {
            call.hint.selectors.iter().all(|words| names(&self.command, &words.join(" ")))
        } else {
            commanded || self.layered
        };
        self.recognised = commanded && !self.is_ruled_out(call);
        !commanded
    }

    fn is_ruled_out(&self, call: &Call) -> bool {
        self.unless_command.as_ref().is_some_and(|it| call.commands.iter().any(|command| it.is_match(command)))
    }

    fn reads(&self, row: &Row) -> bool {
        row.is_loose() || (row.is_open() && (self.owns_answers || !self.json.is_empty()))
    }

    /// Whether it has to be recognised while lines still have their prefixes.
    pub fn is_early(&self) -> bool {
        !self.headings.is_empty() || !self.json.is_empty() || !self.parts.is_empty()
    }

    pub fn applies(&self, call: &Call) -> bool {
        self.recognised && self.exit.admits(call.exit_code)
    }

    /// The kind of its edits.
    pub fn kind(&self) -> Kind {
        if self.owns_answers { Kind::OwnNoise } else { Kind::Noise }
    }

    fn may_touch(&self, row: &Row) -> bool {
        row.is_loose() || (row.is_open() && row.class() == Class::Answer && self.owns_answers)
    }

    /// Whether the row may be its noise. What any format keeps is in the outline.
    pub fn may_edit(&self, row: &Row) -> bool {
        row.rank() != Rank::Outline && self.may_touch(row)
    }

    /// A format that marks failures knows their frame, and a user's format has the last word.
    pub fn may_reword(&self, row: &Row) -> bool {
        let marks_failures = || self.sections.iter().any(|section| section.action == SectionAction::Keep);
        let knows_failures = || self.layered || !self.keep.is_empty() || marks_failures();
        self.may_touch(row) || (row.is_open() && row.class() == Class::Failure && knows_failures())
    }
}
