//! A format that an output may need, and whether the output has turned out to be of it.

use std::rc::Rc;

use super::matcher::Matchers;
use crate::condense::apply::Row;
use crate::condense::call::Call;
use crate::condense::edit::{Author, Class, Kind};
use crate::table::Shape;
use crate::table::format::{Format, SectionAction};

pub struct Loaded {
    pub rules: Format,
    pub author: Rc<Author>,
    /// It comes from a layer above the built-in one.
    pub layered: bool,
    /// Once recognised it stays so, since later windows may lack the telling line.
    recognised: bool,
    /// It was written for the very command whose answers these are.
    pub owns_answers: bool,
}

/// Finds out which of these formats the rows are of.
pub fn recognise<'f>(formats: impl Iterator<Item = &'f mut Loaded>, rows: &[Row], matchers: &Matchers, call: &Call) {
    let mut formats: Vec<_> =
        formats.filter_map(|format| format.is_undecided(matchers, call).then_some(format)).collect();
    let patterns =
        formats.iter().enumerate().flat_map(|(at, format)| format.rules.detect.iter().map(move |it| (at, it)));
    let (set, mut found) = (matchers.set(patterns), vec![false; formats.len()]);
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
        format.recognised = found && !matchers.holds_for_any(&format.rules.unless_command, &call.commands);
    }
}

impl Loaded {
    pub fn new(rules: Format, layered: bool) -> Self {
        let author = Author::new(&rules.id, rules.hides.as_deref());
        Self { rules, author, layered, recognised: false, owns_answers: false }
    }

    /// Recognises it if it was written for the command. Says whether its `detect` is still to be tried.
    fn is_undecided(&mut self, matchers: &Matchers, call: &Call) -> bool {
        if self.recognised {
            return false;
        }
        let commanded = matchers.holds_for_any(&self.rules.command, &call.commands);
        // What `grep` picked out belongs to `grep`, whichever tool it sounds like.
        self.owns_answers = if call.is_selection() {
            call.hint.selectors.iter().all(|words| matchers.holds_for_any(&self.rules.command, &[words.join(" ")]))
        } else {
            commanded || self.layered
        };
        self.recognised = commanded && !matchers.holds_for_any(&self.rules.unless_command, &call.commands);
        !commanded
    }

    fn reads(&self, row: &Row) -> bool {
        row.is_loose() || (row.is_open() && (self.owns_answers || self.rules.filtered || !self.rules.json.is_empty()))
    }

    /// Whether it has to be recognised while lines still have their prefixes.
    pub fn is_early(&self) -> bool {
        !self.rules.heading.is_empty() || !self.rules.json.is_empty() || !self.rules.part.is_empty()
    }

    pub fn applies(&self, call: &Call) -> bool {
        self.recognised && self.rules.exit.admits(call.exit_code())
    }

    /// The kind of its edits of this row.
    pub fn kind(&self, row: &Row) -> Kind {
        match row.class {
            Class::Answer if self.layered && self.owns_answers => Kind::Custom,
            Class::Answer if self.owns_answers => Kind::Boilerplate,
            _ => Kind::Noise,
        }
    }

    /// Whether the row may be its noise.
    pub fn may_edit(&self, row: &Row) -> bool {
        let is_its_answer = row.is_open() && row.class == Class::Answer && self.owns_answers;
        !row.protected && (row.is_loose() || is_its_answer)
    }

    /// If its `heading` and `replace` apply to the row, the kind of those edits.
    pub fn rewording(&self, row: &Row, call: &Call) -> Option<Kind> {
        // What a filter picked out of a tool's output is still that tool's, but a search hit is a file's text.
        let is_filtered = self.rules.filtered && call.is_selection() && !call.expects(Shape::Search);
        match row.class {
            _ if !row.is_open() => None,
            Class::Answer if !self.owns_answers && !is_filtered => None,
            _ if self.layered => Some(Kind::Custom),
            _ if row.protected => None,
            Class::Answer => Some(Kind::Boilerplate),
            // A format that marks failures knows what surrounds their words.
            Class::Failure => {
                self.rules.section.iter().any(|section| section.action == SectionAction::Keep).then_some(Kind::Frames)
            }
            Class::Unknown | Class::Chatter => Some(Kind::Noise),
        }
    }
}
