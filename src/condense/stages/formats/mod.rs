//! Finds the table's formats that apply to an output, and proposes what they say.

mod compiled;
mod explains;
mod headings;
mod matcher;
mod noise;
mod parts;
mod replace;
mod sections;

pub use parts::Parts;
pub use sections::OpenSection;

use std::rc::Rc;

use crate::condense::apply::Row;
use crate::condense::call::{Call, Moment};
use crate::condense::edit::{Author, Class, Kind, Mark, Proposals, Trace};
use crate::condense::text::shorten;
use crate::table::format::{Format, JsonRule, Rest};
use crate::table::{builtin, format_index};
use compiled::{Compiled, recognise};
use matcher::Grams;

const FEW_LINES: usize = 40;

#[derive(Default)]
pub struct Formats {
    /// Every format that the output might have needed so far. The user's come first.
    loaded: Vec<Compiled>,
    /// Whether the user's have been loaded, and whether no others are to be.
    started: bool,
    alone: bool,
    /// Of the current window.
    grams: Grams,
}

impl Formats {
    /// One format, tried as if it were the user's and there were no other.
    pub fn only(format: &Format) -> Self {
        Self { loaded: vec![Compiled::new(format.clone(), true)], started: true, alone: true, ..Self::default() }
    }

    fn active(&self, call: &Call) -> Vec<&Compiled> {
        self.loaded.iter().filter(|format| format.applies(call)).collect()
    }

    fn layer(&self, call: &Call, outer: bool) -> Vec<&Compiled> {
        self.loaded.iter().filter(|format| format.outer == outer && format.applies(call)).collect()
    }

    /// Says whether the window is part of a log that wraps other tools' output, and was not picked out of one.
    pub fn begin_window(&mut self, rows: &[Row], call: &Call) -> bool {
        self.load(rows, call);
        recognise(self.loaded.iter_mut().filter(|format| format.outer), rows, &self.grams, call);
        !self.layer(call, true).is_empty() && (!call.is_selection() || call.is_ci_log)
    }

    /// The texts by which the steps of a CI log begin and end. `None` if some step has no such text.
    pub fn landmarks(&self, call: &Call) -> Option<Vec<&str>> {
        let mut landmarks = Vec::new();
        for part in self.layer(call, true).into_iter().flat_map(|format| &format.parts) {
            for matcher in
                [&part.start, &part.key, &part.end, &part.title, &part.passed, &part.failed].into_iter().flatten()
            {
                if matcher.needles().is_empty() {
                    return None;
                }
                landmarks.extend(matcher.needles().iter().map(String::as_str));
            }
        }
        landmarks.sort_unstable();
        landmarks.dedup();
        Some(landmarks)
    }

    /// Takes off the prefixes of a log that wraps other tools' output.
    pub fn unwrap(&self, rows: &[Row], call: &Call, out: &mut Proposals) {
        headings::propose(rows, &self.layer(call, true), &self.grams, call, out);
    }

    pub fn outer_parts(&self, rows: &[Row], call: &Call, parts: &mut Parts, out: &mut Proposals) {
        parts.propose(rows, &self.layer(call, true), &self.grams, call, out);
    }

    /// Comes before the headings, since a line's prefix may say which part it is of.
    pub fn inner_parts(&mut self, rows: &[Row], call: &Call, parts: &mut Parts, out: &mut Proposals) {
        // Taking out an escape can join the pieces of a text that a format looks for.
        if rows.iter().any(|row| row.is_reworded() && row.has_escapes()) {
            self.load(rows, call);
        }
        recognise(self.loaded.iter_mut().filter(|format| format.is_early()), rows, &self.grams, call);
        // Where lines went unread, so may the one that says that a part failed.
        if call.moment != Moment::Overflow || !rows.iter().any(|row| row.is_gap() && row.is_blank()) {
            parts.propose(rows, &self.layer(call, false), &self.grams, call, out);
        }
    }

    /// A prefix hides the start of a line from everything else, so it comes off first.
    pub fn lift_headings(&self, rows: &[Row], call: &Call, out: &mut Proposals) {
        headings::propose(rows, &self.layer(call, false), &self.grams, call, out);
    }

    /// What the formats say about the objects of an API's reply.
    pub fn boilerplate(&self, call: &Call) -> Vec<(&Rc<Author>, &JsonRule)> {
        self.active(call).into_iter().flat_map(|format| format.json.iter().map(|rule| (&format.author, rule))).collect()
    }

    /// Keeping comes first and binds every format, so that a failing test's own output is never another tool's noise.
    pub fn protect(&mut self, rows: &[Row], call: &Call, open: &mut Option<OpenSection>, out: &mut Proposals) {
        recognise(self.loaded.iter_mut(), rows, &self.grams, call);
        sections::protect(rows, &self.active(call), &self.grams, call, open, out);
    }

    pub fn protect_explanations(&self, rows: &[Row], call: &Call, out: &mut Proposals) {
        explains::propose(rows, &self.active(call), &self.grams, call, out);
    }

    pub fn remove_sections(&self, rows: &[Row], call: &Call, out: &mut Proposals) {
        sections::remove(rows, &self.active(call), &self.grams, out);
    }

    pub fn remove_noise(&self, rows: &[Row], call: &Call, out: &mut Proposals) {
        noise::propose(rows, &self.active(call), &self.grams, out);
    }

    pub fn replace(&self, rows: &[Row], call: &Call, out: &mut Proposals) {
        replace::propose(rows, &self.active(call), &self.grams, call, out);
    }

    pub fn classify_rest(&self, rows: &[Row], call: &Call, out: &mut Proposals) {
        let class = match self.active(call).iter().filter_map(|format| format.rest).max() {
            Some(Rest::Answer) => Class::Answer,
            Some(Rest::Chatter) => Class::Chatter,
            None => return,
        };
        let mut at = 0;
        for run in rows.chunk_by(|a, b| a.is_loose() == b.is_loose()) {
            if run[0].is_loose() {
                out.mark(at..at + run.len(), Mark::of(class));
            }
            at += run.len();
        }
    }

    /// Proposes `width`, `head` and `tail`, which speak of the output as a whole.
    pub fn limit(&self, rows: &[Row], call: &Call, out: &mut Proposals) {
        for format in self.active(call) {
            if format.head.is_none() && format.tail.is_none() && format.width.is_none() {
                continue;
            }
            let governed = (0..rows.len()).filter(|&at| rows[at].class() != Class::Answer || format.owns_answers);
            out.by(&Author::new(&format.id, None));
            if format.head.is_some() || format.tail.is_some() {
                let middle = format.head.unwrap_or(0)..rows.len().saturating_sub(format.tail.unwrap_or(0));
                out.hide(Kind::Custom, governed.clone().filter(|at| middle.contains(at)), Trace::Gap);
            }
            let Some(width) = format.width else { continue };
            for at in governed.filter(|&at| rows[at].text().len() > width) {
                out.reword(Kind::Custom, at, shorten(rows[at].untrimmed(), width));
            }
        }
    }

    fn load(&mut self, rows: &[Row], call: &Call) {
        self.grams = Grams::new(rows);
        if self.alone {
            return;
        }
        if !std::mem::replace(&mut self.started, true) {
            let layered = call.table.layered_formats().iter().filter(|format| !call.table.is_off(&format.id));
            self.loaded.extend(layered.map(|format| Compiled::new(format.clone(), true)));
        }
        for entry in format_index::entries(builtin::FORMAT_INDEX) {
            if self.loaded.iter().any(|format| format.id.as_bytes() == entry.id) {
                continue;
            }
            let is_possible = entry.detect_needles().any(|needle| self.may_hold(rows, needle))
                || entry.command_needles().any(|needle| call.commands.iter().any(|command| holds(command, needle)));
            if is_possible {
                let format = entry.decode(builtin::FORMAT_BODIES).filter(|format| !call.table.is_off(&format.id));
                self.loaded.extend(format.map(|format| Compiled::new(format, false)));
            }
        }
    }

    /// In a few lines, looking for the needle costs less than decoding a format for nothing.
    fn may_hold(&self, rows: &[Row], needle: &[u8]) -> bool {
        self.grams.may_hold(needle) && (rows.len() > FEW_LINES || rows.iter().any(|row| holds(row.text(), needle)))
    }
}

fn holds(text: &str, needle: &[u8]) -> bool {
    memchr::memmem::find(text.as_bytes(), needle).is_some()
}

#[cfg(test)]
mod tests {
    use super::matcher::{Grams, Matcher};
    use crate::condense::apply::Sheet;
    use crate::table::line_pattern::Pattern;
    use crate::table::{builtin, format_index};

    #[test]
    fn no_built_in_format_makes_a_small_git_status_compile_a_pattern() {
        let status = "On branch main\nYour branch is up to date with 'origin/main'.\n\nChanges not staged for commit:\n  \
            (use \"git add <file>...\" to update what will be committed)\n  \
            (use \"git restore <file>...\" to discard changes in working directory)\n\tmodified:   a.txt\n\n\
            Untracked files:\n  (use \"git add <file>...\" to include in what will be committed)\n\tnew1.txt\n\n\
            no changes added to commit (use \"git add\" and/or \"git commit -a\")\n";
        let sheet = Sheet::new(status.as_bytes(), 1, &[]);
        let grams = Grams::new(sheet.rows());
        for entry in format_index::entries(builtin::FORMAT_INDEX) {
            let format = entry.decode(builtin::FORMAT_BODIES).unwrap();
            let tried = |pattern: &&Pattern| {
                let matcher = Matcher::new((*pattern).clone());
                let armed = matcher.within(&grams);
                armed.is_some_and(|armed| status.lines().any(|line| armed.has_a_chance(line)))
            };
            let commanded = |pattern: &&Pattern| {
                pattern.needles.is_empty() || pattern.needles.iter().any(|needle| "git status".contains(needle))
            };
            let found = format.detect.iter().find(tried).or(format.command.iter().find(commanded));
            assert!(found.is_none(), "give this pattern of {} more literal text: {}", format.id, found.unwrap());
        }
    }
}
