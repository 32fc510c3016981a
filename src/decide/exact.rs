//! Which commands keep a line's output from being condensed.

use std::ops::Range;

use super::Judged;
use super::handling::Handling;
use super::invocation::Invocation;
use super::wrapped::Passage;

/// The exact invocations of a line, counted so that a pipeline's stages are checked at once.
pub struct ExactCommands {
    /// How many come before each invocation.
    before: Vec<usize>,
}

impl ExactCommands {
    pub fn any_in(&self, invocations: Range<usize>) -> bool {
        self.before[invocations.end] > self.before[invocations.start]
    }
}

/// For each invocation, whether a later stage of its pipeline counts its text or works on it, and so does not print it.
pub fn consumed(invocations: &[Invocation]) -> Vec<bool> {
    let mut consumed = vec![false; invocations.len()];
    // A stage's earlier stages come just before it, so one pass from the end finds them all.
    let mut consumed_from = invocations.len();
    for (index, stage) in invocations.iter().enumerate().rev() {
        consumed[index] = index >= consumed_from;
        let upstream = &stage.surroundings.input.upstream;
        let is_fed = stage.is_later_stage && !upstream.is_empty();
        if is_fed && !invocations[index..stage.descendants_end].iter().any(Invocation::prints_its_input) {
            consumed_from = consumed_from.min(upstream.start);
        }
    }
    consumed
}

impl Judged<'_> {
    /// What keeps the line's output raw: the id of a rule, or else a short reason. `None` if it may be condensed.
    pub fn why_exact(&self) -> Option<String> {
        if self.wants_raw() {
            return Some("condensing is off".to_owned());
        }
        if self.limit().is_some() && self.invocations.is_empty() {
            // What cannot be parsed may well be a file read.
            return Some("the line could not be followed".to_owned());
        }
        let index = (0..self.invocations.len()).find(|&index| self.is_exact(index))?;
        match self.handling(index) {
            Handling::Kept(rule) => Some(rule.id.clone()),
            _ => Some("it asks for a terminal".to_owned()),
        }
    }

    /// Whether it keeps the output that the agent gets from being condensed.
    pub(super) fn is_exact(&self, index: usize) -> bool {
        let has_a_terminal = self.invocations[index].passage == Passage::Terminal && !self.has_ended;
        self.has_a_say(index) && (has_a_terminal || matches!(self.handling(index), Handling::Kept(_)))
    }

    /// The invocations that have a say in how the line's output is treated.
    pub(super) fn heard(&self) -> impl Iterator<Item = usize> {
        (0..self.invocations.len()).filter(|&index| self.has_a_say(index))
    }

    /// A read has none once its text is consumed. Any other command still waits, or prints errors, beside the pipe.
    pub(super) fn has_a_say(&self, index: usize) -> bool {
        let is_consumed_read =
            self.consumed[index] && matches!(self.handling(index), Handling::Kept(rule) if rule.waits.is_none());
        self.invocations[index].surroundings.visible && !is_consumed_read
    }

    pub(super) fn exact_commands(&self) -> ExactCommands {
        let mut before = vec![0];
        for index in 0..self.invocations.len() {
            before.push(before[index] + usize::from(self.is_exact(index)));
        }
        ExactCommands { before }
    }
}
