//! A format with its patterns ready to run, and whether this output has turned out to be of it.

use super::matcher::{Grams, Matcher, any_matches, arm};
use crate::condense::line::Line;
use crate::condense::stages::Context;
use crate::table::format::{self, Exit, Format, Pattern, SectionAction, Shape};

pub struct Compiled {
    pub id: String,
    detect: Vec<Matcher>,
    command: Option<Matcher>,
    unless_command: Option<Matcher>,
    exit: Exit,
    /// Once recognised it stays so, since later windows may lack the telling line.
    recognised: bool,
    /// Whether it applied to the latest window.
    pub applied: bool,
    pub headings: Vec<(Matcher, format::Heading)>,
    pub keep: Vec<Matcher>,
    pub sections: Vec<Section>,
    pub drop: Vec<Matcher>,
    pub last: Vec<Matcher>,
    pub folds: Vec<(Matcher, format::Fold)>,
    pub replacements: Vec<(Matcher, String)>,
    pub only: Vec<Matcher>,
    pub head: Option<usize>,
    pub tail: Option<usize>,
    pub width: Option<usize>,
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

impl Compiled {
    pub fn new(format: Format) -> Self {
        let section = |section: format::Section| Section {
            start: Matcher::new(section.start),
            end: section.end.map(Matcher::new),
            inclusive: section.inclusive,
            action: section.action,
            drop: matchers(section.drop),
            unless: section.unless.map(Matcher::new),
            note: section.note,
        };
        Self {
            id: format.id,
            detect: matchers(format.detect),
            command: format.command.map(Matcher::new),
            unless_command: format.unless_command.map(Matcher::new),
            exit: format.exit,
            recognised: false,
            applied: false,
            headings: format.heading.into_iter().map(|rule| (Matcher::new(rule.pattern.clone()), rule)).collect(),
            keep: matchers(format.keep),
            sections: format.section.into_iter().map(section).collect(),
            drop: matchers(format.drop),
            last: matchers(format.last),
            folds: format.fold.into_iter().map(|rule| (Matcher::new(rule.pattern.clone()), rule)).collect(),
            replacements: format.replace.into_iter().map(|rule| (Matcher::new(rule.pattern), rule.with)).collect(),
            only: matchers(format.only),
            head: format.head,
            tail: format.tail,
            width: format.width,
        }
    }

    pub fn recognise(&mut self, lines: &[Line], grams: &Grams, commands: &[String], context: &Context) {
        if self.recognised {
            return;
        }
        let commanded = |matcher: &Option<Matcher>| {
            matcher.as_ref().is_some_and(|matcher| commands.iter().any(|command| matcher.is_match(command)))
        };
        let detected = || {
            let armed = arm(&self.detect, grams);
            !armed.is_empty() && lines.iter().any(|line| line.is_unshaped() && any_matches(&armed, &line.text))
        };
        // When the whole command is a request for an answer, looking like noise proves nothing.
        let answer = context.expects(Shape::Answer) && commands.len() == 1;
        self.recognised = (commanded(&self.command) || (!answer && detected())) && !commanded(&self.unless_command);
    }

    pub fn applies(&self, exit_code: Option<i32>) -> bool {
        self.recognised && self.exit.admits(exit_code)
    }
}
