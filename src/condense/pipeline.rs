//! The order of the stages. Each sees the rows as the applier left them after the one before.

use super::apply::{BUDGET, Row, Sheet};
use super::call::Call;
use super::edit::Proposals;
use super::stages::formats::parts::Parts;
use super::stages::formats::sections::{self, OpenSection};
use super::stages::formats::{Formats, explains, headings, noise, replace};
use super::stages::*;

const TERMINAL: &str = "terminal";
const FORMATS: &str = "formats";

/// What stages remember from one window to the next.
pub struct Memory {
    pub formats: Formats,
    pub carried: Carried,
}

/// What was under way where a window ended. A flush reads its window from the start, so it works on a copy.
#[derive(Clone, Default)]
pub struct Carried {
    pub patch: diff::Reader,
    section: Option<OpenSection>,
    parts: Parts,
}

/// A stage has a name, which is the reason for its edits unless it gives a format's id.
type Stage = (&'static str, fn(&mut Memory, &[Row], &Call, &mut Proposals));

const CLEANING: Stage = (TERMINAL, |_, rows, call, out| terminal::propose(rows, call, out));

/// What the lines are, and their noise and layout.
const READING: &[Stage] = &[
    ("asked", |_, rows, call, out| asked::propose(rows, call, out)),
    // A CI log's own prefixes and steps hide from every other stage what its tools printed.
    (FORMATS, |memory, rows, call, out| headings::propose(rows, &memory.formats.outer(call), call, out)),
    (FORMATS, |memory, rows, call, out| memory.carried.parts.propose(rows, &memory.formats.outer(call), call, out)),
    CLEANING,
    // A line's prefix may say which part it is of. It hides the start of the line from all else, so it comes off next.
    (FORMATS, |memory, rows, call, _| memory.formats.recognise_early(rows, call)),
    (FORMATS, |memory, rows, call, out| memory.carried.parts.propose(rows, &memory.formats.inner(call), call, out)),
    (FORMATS, |memory, rows, call, out| headings::propose(rows, &memory.formats.inner(call), call, out)),
    // Documents come before noise: the text inside them may look like any tool's.
    ("generated-file", |memory, rows, call, out| memory.carried.patch.propose(rows, call, out)),
    ("git-status", |_, rows, call, out| status::propose(rows, call, out)),
    ("commit-log", |_, rows, call, out| commits::propose(rows, call, out)),
    (FORMATS, |memory, rows, call, out| json::remove_boilerplate(rows, &memory.formats.active(call), call, out)),
    ("json", |_, rows, call, out| json::list_items(rows, call, out)),
    ("html", |_, rows, call, out| html::propose(rows, call, out)),
    ("test-log", |_, rows, call, out| test_log::propose(rows, call, out)),
    (FORMATS, |memory, rows, call, _| memory.formats.recognise_all(rows, call)),
    (FORMATS, |memory, rows, call, out| {
        sections::protect(rows, &memory.formats.active(call), call, &mut memory.carried.section, out)
    }),
    (FORMATS, |memory, rows, call, out| explains::propose(rows, &memory.formats.active(call), call, out)),
    (FORMATS, |memory, rows, call, out| sections::remove(rows, &memory.formats.active(call), out)),
    (FORMATS, |memory, rows, call, out| noise::propose(rows, &memory.formats.active(call), call, out)),
    (FORMATS, |memory, rows, call, out| replace::propose(rows, &memory.formats.active(call), call, out)),
    ("library-frames", |_, rows, call, out| trace::propose(rows, call, out)),
    ("diagnostics", |_, rows, call, out| diagnostics::propose(rows, call, out)),
    ("long-hit", |_, rows, call, out| long_hits::propose(rows, call, out)),
    ("search", |_, rows, call, out| search::propose(rows, call, out)),
    ("long-listing", |_, rows, call, out| long_listing::propose(rows, call, out)),
    ("paths", |_, rows, call, out| paths::propose(rows, call, out)),
    (FORMATS, |memory, rows, call, out| memory.formats.active(call).classify_rest(rows, out)),
    ("logs", |_, rows, call, out| logs::propose(rows, call, out)),
    ("blank", |_, rows, _, out| blanks::propose(rows, out)),
];

/// How they are made to fit. These see all that is pending, from earlier windows too.
const FITTING: &[Stage] = &[
    (FORMATS, |memory, rows, _, out| memory.carried.parts.catch_up(rows, out)),
    (FORMATS, |memory, rows, call, out| memory.formats.active(call).limit(rows, out)),
    ("report", |_, rows, call, out| reports::propose(rows, call, out)),
    ("same-cause", |_, rows, call, out| causes::propose(rows, call, out)),
    ("repeat", |_, rows, call, out| repeats::propose(rows, call, out)),
    ("alike", |_, rows, call, out| alike::propose(rows, call, out)),
    ("long-line", |_, rows, call, out| long_lines::propose(rows, call, out)),
    (BUDGET, |_, rows, call, out| cut::propose(rows, call, out)),
];

impl Memory {
    pub fn new(formats: Formats) -> Self {
        Self { formats, carried: Carried::default() }
    }

    /// Reads a window, once it is known whether that is part of a CI log.
    pub fn read(&mut self, sheet: &mut Sheet, call: &mut Call) {
        call.is_ci_log = self.formats.begin_window(sheet.rows(), call);
        self.run(READING, sheet, call);
        sheet.close();
    }

    pub fn clean(&mut self, sheet: &mut Sheet, call: &Call) {
        self.run(&[CLEANING], sheet, call);
    }

    pub fn fit(&mut self, sheet: &mut Sheet, call: &Call) {
        self.run(FITTING, sheet, call);
        sheet.resolve();
    }

    /// Leaves out every shape and the budget.
    pub fn run_formats_alone(&mut self, sheet: &mut Sheet, call: &Call) {
        let stages = READING.iter().chain(FITTING).filter(|(name, _)| [TERMINAL, FORMATS].contains(name));
        self.formats.begin_window(sheet.rows(), call);
        self.run(&stages.copied().collect::<Vec<_>>(), sheet, call);
    }

    fn run(&mut self, stages: &[Stage], sheet: &mut Sheet, call: &Call) {
        sheet.find_wanted(&call.intent);
        for (name, stage) in stages {
            let mut proposals = Proposals::new(name);
            stage(self, sheet.rows(), call, &mut proposals);
            sheet.apply(proposals, call);
        }
    }
}
