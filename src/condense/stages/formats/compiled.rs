//! A format with its patterns ready to run, and whether this output has turned out to be of it.

use std::rc::Rc;

use super::matcher::{Grams, Matcher, Set};
use crate::condense::apply::Row;
use crate::condense::call::Call;
use crate::condense::edit::{Author, Class, Kind, Reason};
use crate::table::Shape;
use crate::table::format::{self, Exit, Format, JsonRule, Rest, SectionAction};
use crate::table::line_pattern::Pattern;

pub struct Compiled {
    pub id: Reason,
    pub author: Rc<Author>,
    /// It comes from a layer above the built-in one.
    pub layered: bool,
    detect: Vec<Matcher>,
    command: Option<Matcher>,
    unless_command: Option<Matcher>,
    exit: Exit,
    /// Once recognised it stays so, since later windows may lack the telling line.
    recognised: bool,
    /// It was written for the very command whose answers these are.
    pub owns_answers: bool,
    pub outer: bool,
    filtered: bool,
    pub from: Option<Matcher>,
    pub until: Option<Matcher>,
    pub explains: Vec<Matcher>,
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
    pub heading: Option<Matcher>,
    pub author: Rc<Author>,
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
    if set.is_empty() {
        return;
    }
    for row in rows {
        while let Some(&at) = set.find(row.text(), |&at| !found[at] && formats[at].reads(row)) {
            found[at] = true;
        }
    }
    drop(set);
    for (format, found) in formats.iter_mut().zip(found) {
        format.recognised = found && !format.is_ruled_out(call);
    }
}

impl Section {
    fn new(section: format::Section) -> Self {
        Self {
            start: Matcher::new(section.start),
            end: section.end.map(Matcher::new),
            inclusive: section.inclusive,
            action: section.action,
            drop: matchers(section.drop),
            unless: section.unless.map(Matcher::new),
            note: section.note,
        }
    }
}

impl Fold {
    fn new(rule: format::Fold, format: &Rc<Author>) -> Self {
        Self {
            pattern: Matcher::new(rule.pattern.clone()),
            above: rule.with_above.clone().map(Matcher::new),
            heading: rule.with_heading.clone().map(Matcher::new),
            author: rule
                .hides
                .as_ref()
                .map_or_else(|| format.clone(), |noise| Author::new(&format.reason, Some(noise))),
            rule,
        }
    }
}

impl Part {
    fn new(part: format::Part) -> Self {
        Self {
            start: part.start.map(Matcher::new),
            key: part.key.map(Matcher::new),
            end: part.end.map(Matcher::new),
            title: part.title.map(Matcher::new),
            passed: part.passed.map(Matcher::new),
            failed: Some(Matcher::new(part.failed)),
            note: part.note,
        }
    }
}

impl Compiled {
    pub fn new(format: Format, layered: bool) -> Self {
        let author = Author::new(&format.id, format.hides.as_deref());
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
            filtered: format.filtered,
            from: format.from.map(Matcher::new),
            until: format.until.map(Matcher::new),
            explains: matchers(format.explains),
            parts: format.part.into_iter().map(Part::new).collect(),
            headings: format.heading.into_iter().map(|rule| (Matcher::new(rule.pattern.clone()), rule)).collect(),
            keep: matchers(format.keep),
            answer: matchers(format.answer),
            rest: format.rest,
            json: format.json,
            sections: format.section.into_iter().map(Section::new).collect(),
            drop: matchers(format.drop),
            last: matchers(format.last),
            folds: format.fold.into_iter().map(|rule| Fold::new(rule, &author)).collect(),
            replacements: format.replace.into_iter().map(|rule| (Matcher::new(rule.pattern), rule.with)).collect(),
            only: matchers(format.only),
            head: format.head,
            tail: format.tail,
            width: format.width,
            author,
        }
    }

    /// Recognises it if it was written for the command. Says whether its `detect` is still to be tried.
    fn is_undecided(&mut self, call: &Call) -> bool {
        if self.recognised {
            return false;
        }
        let commanded = call.commands.iter().any(|command| self.is_for(command));
        // What `grep` picked out belongs to `grep`, whichever tool it sounds like.
        self.owns_answers = if call.is_selection() {
            call.hint.selectors.iter().all(|words| self.is_for(&words.join(" ")))
        } else {
            commanded || self.layered
        };
        self.recognised = commanded && !self.is_ruled_out(call);
        !commanded
    }

    fn is_for(&self, command: &str) -> bool {
        self.command.as_ref().is_some_and(|matcher| matcher.is_match(command))
    }

    fn is_ruled_out(&self, call: &Call) -> bool {
        self.unless_command.as_ref().is_some_and(|it| call.commands.iter().any(|command| it.is_match(command)))
    }

    fn reads(&self, row: &Row) -> bool {
        row.is_loose() || (row.is_open() && (self.owns_answers || self.filtered || !self.json.is_empty()))
    }

    /// Whether it has to be recognised while lines still have their prefixes.
    pub fn is_early(&self) -> bool {
        !self.headings.is_empty() || !self.json.is_empty() || !self.parts.is_empty()
    }

    pub fn applies(&self, call: &Call) -> bool {
        self.recognised && self.exit.admits(call.exit_code())
    }

    /// The kind of its edits of this row.
    pub fn kind(&self, row: &Row) -> Kind {
        match row.class() {
            Class::Answer if self.layered && self.owns_answers => Kind::Custom,
            Class::Answer if self.owns_answers => Kind::Boilerplate,
            _ => Kind::Noise,
        }
    }

    /// Whether the row may be its noise.
    pub fn may_edit(&self, row: &Row) -> bool {
        let is_its_answer = row.is_open() && row.class() == Class::Answer && self.owns_answers;
        !row.is_protected() && (row.is_loose() || is_its_answer)
    }

    /// If its `heading` and `replace` apply to the row, the kind of those edits.
    pub fn rewording(&self, row: &Row, call: &Call) -> Option<Kind> {
        // What a filter picked out of a tool's output is still that tool's, but a search hit is a file's text.
        let is_filtered = self.filtered && call.is_selection() && !call.expects(Shape::Search);
        match row.class() {
            _ if !row.is_open() => None,
            Class::Answer if !self.owns_answers && !is_filtered => None,
            _ if self.layered => Some(Kind::Custom),
            _ if row.is_protected() => None,
            Class::Answer => Some(Kind::Boilerplate),
            // A format that marks failures knows what surrounds their words.
            Class::Failure => {
                self.sections.iter().any(|section| section.action == SectionAction::Keep).then_some(Kind::Frames)
            }
            Class::Unknown | Class::Chatter => Some(Kind::Noise),
        }
    }
}
