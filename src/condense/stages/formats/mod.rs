//! Finds the table's formats that apply to an output, and proposes what they say.

pub mod explains;
pub mod headings;
mod loaded;
mod matcher;
pub mod noise;
pub mod parts;
pub mod replace;
pub mod sections;

use std::rc::Rc;

use crate::condense::apply::Row;
use crate::condense::call::Call;
use crate::condense::edit::{Author, Class, Kind, Mark, Proposals, Trace};
use crate::condense::text::shorten;
use crate::table::format::{Format, JsonRule, Rest};
use crate::table::{builtin, format_index};
use loaded::{Loaded, recognise};
use matcher::{Grams, Matchers};

const FEW_LINES: usize = 40;

#[derive(Default)]
pub struct Formats {
    /// Every format that the output might have needed so far. The user's come first.
    loaded: Vec<Loaded>,
    /// Whether the user's have been loaded, and whether no others are to be.
    started: bool,
    alone: bool,
    matchers: Matchers,
}

/// The formats that apply to an output, for a stage to run.
pub struct Active<'f> {
    formats: Vec<&'f Loaded>,
    matchers: &'f Matchers,
}

impl Formats {
    /// One format, tried as if it were the user's and there were no other.
    pub fn only(format: &Format) -> Self {
        Self { loaded: vec![Loaded::new(format.clone(), true)], started: true, alone: true, ..Self::default() }
    }

    pub fn active(&self, call: &Call) -> Active<'_> {
        Active { formats: self.loaded.iter().filter(|format| format.applies(call)).collect(), matchers: &self.matchers }
    }

    /// Only the formats of a log that wraps other tools' output, or only the others.
    fn layer(&self, call: &Call, outer: bool) -> Active<'_> {
        let mut active = self.active(call);
        active.formats.retain(|format| format.rules.outer == outer);
        active
    }

    pub fn outer(&self, call: &Call) -> Active<'_> {
        self.layer(call, true)
    }

    pub fn inner(&self, call: &Call) -> Active<'_> {
        self.layer(call, false)
    }

    /// Says whether the window is part of a log that wraps other tools' output, and was not picked out of one.
    pub fn begin_window(&mut self, rows: &[Row], call: &Call) -> bool {
        self.load(rows, call);
        recognise(self.loaded.iter_mut().filter(|format| format.rules.outer), rows, &self.matchers, call);
        !self.outer(call).formats.is_empty() && (!call.is_selection() || call.is_ci_log)
    }

    /// Recognises the formats that read a line's prefix, while it is still there.
    pub fn recognise_early(&mut self, rows: &[Row], call: &Call) {
        // Taking out an escape can join the pieces of a text that a format looks for.
        if rows.iter().any(|row| row.is_reworded() && row.has_escapes()) {
            self.load(rows, call);
        }
        recognise(self.loaded.iter_mut().filter(|format| format.is_early()), rows, &self.matchers, call);
    }

    pub fn recognise_all(&mut self, rows: &[Row], call: &Call) {
        recognise(self.loaded.iter_mut(), rows, &self.matchers, call);
    }

    fn load(&mut self, rows: &[Row], call: &Call) {
        self.matchers.grams = Grams::new(rows);
        if self.alone {
            return;
        }
        if !std::mem::replace(&mut self.started, true) {
            let layered = call.table.layered_formats().iter().filter(|format| !call.table.is_off(&format.id));
            self.loaded.extend(layered.map(|format| Loaded::new(format.clone(), true)));
        }
        for entry in format_index::entries(builtin::FORMAT_INDEX) {
            if self.loaded.iter().any(|format| format.rules.id.as_bytes() == entry.id) {
                continue;
            }
            let is_possible = entry.detect_needles().any(|needle| self.may_hold(rows, needle))
                || entry.command_needles().any(|needle| call.commands.iter().any(|command| holds(command, needle)));
            if is_possible {
                let format = entry.decode(builtin::FORMAT_BODIES).filter(|format| !call.table.is_off(&format.id));
                self.loaded.extend(format.map(|format| Loaded::new(format, false)));
            }
        }
    }

    /// In a few lines, looking for the needle costs less than decoding a format for nothing.
    fn may_hold(&self, rows: &[Row], needle: &[u8]) -> bool {
        self.matchers.grams.may_hold(needle)
            && (rows.len() > FEW_LINES || rows.iter().any(|row| holds(row.text(), needle)))
    }
}

impl Active<'_> {
    /// The texts by which their parts begin and end. `None` if some part has no such text.
    pub fn landmarks(&self) -> Option<Vec<&str>> {
        let mut landmarks = Vec::new();
        for part in self.formats.iter().flat_map(|format| &format.rules.part) {
            let optional = [&part.start, &part.key, &part.end, &part.title, &part.passed];
            for pattern in optional.into_iter().flatten().chain([&part.failed]) {
                if pattern.needles.is_empty() {
                    return None;
                }
                landmarks.extend(pattern.needles.iter().map(String::as_str));
            }
        }
        landmarks.sort_unstable();
        landmarks.dedup();
        Some(landmarks)
    }

    /// What they say about the objects of an API's reply.
    pub fn boilerplate(&self) -> Vec<(&Rc<Author>, &JsonRule)> {
        self.formats.iter().flat_map(|format| format.rules.json.iter().map(|rule| (&format.author, rule))).collect()
    }

    pub fn classify_rest(&self, rows: &[Row], out: &mut Proposals) {
        let class = match self.formats.iter().filter_map(|format| format.rules.rest).max() {
            Some(Rest::Answer) => Class::Answer,
            Some(Rest::Chatter) => Class::Chatter,
            None => return,
        };
        (0..rows.len()).filter(|&at| rows[at].is_loose()).for_each(|at| out.mark_one(at, Mark::of(class)));
    }

    /// Proposes `width`, `head` and `tail`, which speak of the output as a whole.
    pub fn limit(&self, rows: &[Row], out: &mut Proposals) {
        for format in &self.formats {
            let Format { head, tail, width, .. } = format.rules;
            let governed = (0..rows.len()).filter(|&at| rows[at].class != Class::Answer || format.owns_answers);
            out.by(&Author::new(&format.rules.id, None));
            if head.is_some() || tail.is_some() {
                let middle = head.unwrap_or(0)..rows.len().saturating_sub(tail.unwrap_or(0));
                out.hide(Kind::Custom, governed.clone().filter(|at| middle.contains(at)), Trace::Gap);
            }
            let Some(width) = width else { continue };
            for at in governed.filter(|&at| rows[at].text().len() > width) {
                out.reword(Kind::Custom, at, shorten(rows[at].untrimmed(), width));
            }
        }
    }
}

fn holds(text: &str, needle: &[u8]) -> bool {
    memchr::memmem::find(text.as_bytes(), needle).is_some()
}

#[cfg(test)]
mod tests {
    use super::matcher::{Grams, Matchers};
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
        let mut matchers = Matchers::default();
        matchers.grams = Grams::new(sheet.rows());
        for entry in format_index::entries(builtin::FORMAT_INDEX) {
            let format = entry.decode(builtin::FORMAT_BODIES).unwrap();
            let tried = |pattern: &&Pattern| {
                matchers.within(pattern).is_some_and(|matcher| status.lines().any(|line| matcher.has_a_chance(line)))
            };
            let commanded = |pattern: &&Pattern| {
                pattern.needles.is_empty() || pattern.needles.iter().any(|needle| "git status".contains(needle))
            };
            let found = format.detect.iter().find(tried).or(format.command.iter().find(commanded));
            assert!(found.is_none(), "give this pattern of {} more literal text: {}", format.id, found.unwrap());
        }
    }
}
