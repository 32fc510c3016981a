//! The order in which formats, shapes and folds see a window, and the state they carry to the next.

use super::formats::Formats;
use super::intent::Intent;
use super::line::{Line, bytes_in};
use super::repeats::similar::Templates;
use super::{Options, budget, clean, render, repeats, shapes};
use crate::table::format::Shape;
use crate::table::{Hint, Table};

/// What every stage may ask about the call.
pub struct Context<'a> {
    pub hint: &'a Hint,
    pub intent: Intent<'a>,
    pub budget: usize,
}

impl Context<'_> {
    pub fn expects(&self, shape: Shape) -> bool {
        self.hint.shapes.contains(&shape)
    }

    /// Whether the command asked for each line of its output, so that none is noise for being like the rest.
    pub fn is_query(&self) -> bool {
        self.hint.shapes.iter().any(|shape| !matches!(shape, Shape::Log | Shape::Status))
    }

    pub fn arguments(&self) -> impl Iterator<Item = &str> {
        self.hint.commands.iter().flat_map(|words| words.iter().skip(1)).map(String::as_str)
    }
}

pub struct Stages<'a> {
    context: Context<'a>,
    formats: Formats<'a>,
    templates: Templates,
    diff: Option<shapes::UnfinishedDiff>,
    /// Lines that have ended so far, and the number of the last one begun.
    ended: u64,
    last: u64,
}

impl<'a> Stages<'a> {
    pub fn new(table: &'a Table, options: Options<'a>) -> Self {
        let intent = options.intent.map(Intent::new).unwrap_or_default();
        // The cap only keeps the arithmetic on it from overflowing.
        let context = Context { hint: options.hint, intent, budget: options.budget.clamp(1, 1 << 22) };
        Self { context, formats: Formats::new(table), templates: Templates::default(), diff: None, ended: 0, last: 0 }
    }

    /// Whether the output is a status and nothing else.
    pub fn is_status(&self) -> bool {
        self.context.hint.commands.len() == 1 && self.context.expects(Shape::Status)
    }

    pub fn budget(&self) -> usize {
        self.context.budget
    }

    /// Adds what survives of `text` to `held`, and returns how many lines it had.
    pub fn digest(&mut self, text: &str, exit_code: Option<i32>, held: &mut Vec<Line<'static>>) -> u64 {
        if text.is_empty() {
            return 0;
        }
        let context = &self.context;
        let mut lines = clean::lines(text, self.ended + 1);
        let count = lines.iter().map(|line| u64::from(line.shows)).sum();
        self.last = self.ended + count;
        self.ended = self.last - u64::from(!text.ends_with('\n'));
        context.intent.mark(&mut lines);

        // Documents go first: the text inside them may look like any tool's noise.
        self.formats.apply(&mut lines, context, exit_code, |lines| shapes::documents(lines, context, &mut self.diff));
        shapes::reports(&mut lines, context);
        repeats::similar::fold(&mut lines, context, &mut self.templates);
        shapes::layout(&mut lines, context);
        repeats::exact::fold(&mut lines, !context.is_query());
        lines.into_iter().for_each(|line| render::append(held, line));
        count
    }

    /// Keeps the survivors of an endless output from growing, at well above the final budget.
    pub fn bound(&self, held: &mut Vec<Line<'static>>) {
        let generous = self.context.budget * 4 + 4000;
        if bytes_in(held) + held.len() * 8 > generous * 40 {
            budget::fit(held, generous, &self.context.intent);
        }
    }

    pub fn conclude(&mut self, held: &mut Vec<Line<'static>>, budget: usize) -> String {
        self.formats.limit(held);
        self.context.intent.mark(held);
        budget::fit(held, budget, &self.context.intent);
        let text = render::text(held, &self.templates, self.last);
        self.templates = Templates::default();
        text
    }
}
