//! What the condenser may assume about a line's output.

use super::Judged;
use super::handling::Handling;
use crate::table::{Hint, Shape};

/// A longer line is judged by its first commands.
const MOST_COMMANDS: usize = 64;

impl Judged<'_> {
    pub fn hint(&self) -> Hint {
        let mut hint = Hint { exact: self.why_exact().is_some(), ..Hint::default() };
        for rule in self.heard().filter_map(|index| self.handling(index).rule()) {
            hint.shapes.extend(rule.shape);
            hint.budget = hint.budget.max(rule.budget);
        }
        let commands: Vec<usize> = self.heard().filter(|&index| self.is_innermost(index)).take(MOST_COMMANDS).collect();
        for &index in &commands {
            if let Handling::ReadBack(origins) = self.handling(index) {
                for origin in origins {
                    hint.shapes.extend_from_slice(&origin.hint.shapes);
                    hint.commands.extend_from_slice(&origin.hint.commands);
                    hint.selectors.extend_from_slice(&origin.hint.selectors);
                    hint.budget = hint.budget.max(origin.hint.budget);
                }
            } else {
                let words = self.invocations[index].plain_words();
                if self.shape(index).is_some_and(Shape::selects) {
                    hint.selectors.push(words.clone());
                }
                hint.commands.push(words);
            }
            hint.mixed |= !self.is_spoken_for(index, &commands);
        }
        hint
    }

    fn shape(&self, index: usize) -> Option<Shape> {
        self.handling(index).rule()?.shape
    }

    /// Whether the command prints nothing, or only lines that it or another of `commands` was asked for.
    fn is_spoken_for(&self, index: usize, commands: &[usize]) -> bool {
        let handling = self.handling(index);
        if matches!(handling, Handling::Neutral(_)) || self.invocations[index].program().is_empty() {
            return true;
        }
        let passes_lines_on = handling.rule().is_some_and(|rule| rule.piped == Some(true));
        commands.iter().any(|&other| {
            let is_tied = other == index || self.feeds(index, other) || (passes_lines_on && self.feeds(other, index));
            is_tied && self.prints_an_answer(other)
        })
    }

    fn prints_an_answer(&self, index: usize) -> bool {
        match self.handling(index) {
            Handling::ReadBack(origins) => origins.iter().all(|origin| !origin.hint.mixed),
            _ => self.shape(index).is_some_and(Shape::is_asked),
        }
    }

    fn feeds(&self, from: usize, to: usize) -> bool {
        self.invocations[to].surroundings.input.upstream.contains(&from)
    }
}
