//! Takes an output in any pieces, and gives shorter text for what is pending whenever it is asked.

use std::rc::Rc;

use super::account::{Account, Fate, Loss, Removed};
use super::apply::{Backlog, Row, Sheet, bytes_in};
use super::budget::{Load, WHOLE};
use super::call::{Call, Moment, Reading};
use super::pace::Pace;
use super::pipeline::Memory;
use super::render;
use super::skim::Skimmer;
use super::stages::diff;
use super::stages::formats::Formats;
use super::text::facts::Role;
use super::text::tokens::{characters, estimate_tokens};
use super::window::Window;
use crate::table::{Hint, Table};

/// About the most that the caller's closing marker costs, without the names of noise.
const MARKER_TOKENS: u64 = 19;
/// An output changes only if that saves this much, by the estimate.
const LEAST_PERCENT: u64 = 15;
const LEAST_TOKENS: u64 = 20;
/// No output this short can save that much.
const TOO_SHORT: u64 = 96;
/// In a failing command's output that is shorter than this, a wrong guess costs more than all that could be saved.
const SHORT_FAILURE: u64 = 1024;
/// The cost of a longer original is extrapolated from this much of it.
const MEASURED_BYTES: usize = 128 << 10;
/// This much of its start tells whether an output is a CI log.
const TELLING_BYTES: usize = 16 << 10;
/// Before the output ends, what is pending is cut only to this many budgets, so that the last cut has a choice.
const GENEROUS: usize = 2;
/// Each cut reads the backlog again, so one is put off until there is this much to choose from.
const MOST_UNFITTED_BYTES: usize = 384 << 10;
const MOST_UNFITTED_ROWS: usize = 6 << 10;
/// Text that is too long for the host is fitted again with at most this share of the budget, down to the smallest.
const SQUEEZE: f64 = 0.9;
const SMALLEST_BUDGET: usize = 16;
/// Only keeps the arithmetic on a budget from overflowing.
const LARGEST_BUDGET: usize = 1 << 22;

pub struct Options<'a> {
    pub hint: &'a Hint,
    /// What the agent said it was doing.
    pub intent: Option<&'a str>,
    /// In tokens, for chatter. Answers and failures may use four times as much.
    pub budget: usize,
}

pub struct Condenser<'a> {
    call: Call<'a>,
    budget: usize,
    memory: Memory,
    window: Window,
    /// For the window's lines that flushes have dealt with, whether each was shown.
    sent: Vec<bool>,
    begun: BegunLine,
    /// There is one from the time that the output is far over its budget.
    skimmer: Option<Skimmer>,
    backlog: Backlog,
    /// The number of bytes since the last delivery, and the first of them.
    pending: u64,
    measured: Vec<u8>,
    pace: Pace,
    /// How many characters the next flush, or the end, may have.
    room: Option<usize>,
    is_inside_a_patch: bool,
    refusals: Vec<(u64, Rc<str>)>,
    outcome: Outcome,
}

/// The start of a line that has not ended, as far as flushes have dealt with it.
#[derive(Clone, Copy, Default)]
struct BegunLine {
    bytes: usize,
    /// A flush printed something else in place of those bytes.
    is_changed: bool,
}

/// What became of a whole output.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// Whether any part was condensed.
    pub changed: bool,
    pub account: Account,
    pub removed: Removed,
}

impl<'a> Condenser<'a> {
    pub fn new(table: &'a Table, Options { hint, intent, budget }: Options<'a>) -> Self {
        let budget = budget.clamp(1, LARGEST_BUDGET);
        Self {
            call: Call::new(table, hint, intent, budget),
            budget,
            memory: Memory::new(Formats::default()),
            window: Window::default(),
            sent: Vec::new(),
            begun: BegunLine::default(),
            skimmer: None,
            backlog: Backlog::default(),
            pending: 0,
            measured: Vec::new(),
            pace: Pace::default(),
            room: None,
            is_inside_a_patch: false,
            refusals: Vec::new(),
            outcome: Outcome::default(),
        }
    }

    /// Any way of splitting the same bytes gives the same result.
    pub fn push(&mut self, mut bytes: &[u8]) {
        self.pending += bytes.len() as u64;
        let room = MEASURED_BYTES - self.measured.len();
        self.measured.extend_from_slice(&bytes[..room.min(bytes.len())]);
        while !bytes.is_empty() {
            // Only when more follows: the last window must wait for the exit status.
            if self.window.is_full() {
                self.call.moment = Moment::Overflow;
                self.digest(self.budget * GENEROUS);
                self.call.moment = Moment::Flush;
                self.window.advance();
                (self.sent, self.begun) = (Vec::new(), BegunLine::default());
            }
            bytes = self.window.fill(bytes);
        }
    }

    /// Whether a flush now would split a file's header or a line of a patch, and had better wait for more.
    pub fn is_mid_patch(&self) -> bool {
        diff::ends_unsettled(&self.window.contents())
    }

    /// Whether what has been delivered ends inside a file of a patch, where no other text may follow yet.
    pub fn is_inside_a_patch(&self) -> bool {
        self.is_inside_a_patch
    }

    pub fn has_pending(&self) -> bool {
        self.pending > 0
    }

    pub fn hidden_lines(&self) -> u64 {
        self.outcome.account.hidden_lines()
    }

    /// Says how many characters the host has room for in what is given next.
    pub fn set_room(&mut self, characters: Option<usize>) {
        self.room = characters;
    }

    /// Gives what is pending while the command still runs. `None` means: print the bytes pushed since the last flush
    /// unchanged. Once the flushes have had their share, or the room is too small, it gives only a sign of life.
    ///
    /// The window stays, and is read from its start again next time, so a flush cannot change what a later line is
    /// taken for.
    pub fn flush(&mut self) -> Option<Vec<u8>> {
        let allowance = self.pace.allowance(self.budget);
        if let Some(allowance) = allowance
            && self.room.is_none_or(|room| self.pending <= room as u64)
        {
            return self.deliver_so_far(allowance);
        }
        let carried = self.memory.carried.clone();
        let bytes = self.window.contents();
        let mut sheet = Sheet::new(&bytes, self.window.first_line(), &self.sent);
        sheet.keep_latest();
        (self.call.budget, self.call.reading) = (self.budget, Reading::Plain);
        self.memory.read(&mut sheet, &mut self.call);
        self.memory.carried = carried;
        let rows: Vec<&Row> = self.backlog.rows().iter().chain(sheet.rows()).collect();
        if let Some(allowance) = allowance
            && self.room.is_none_or(|room| characters(&render::text(rows.iter().copied())) <= room)
        {
            return self.deliver_so_far(allowance);
        }
        self.outcome.changed = true;
        Some(self.pace.sign_of_life(&rows, &self.call, self.window.open_bytes() > 0, self.room).into_bytes())
    }

    /// A flush for a reader that is about to look: it gives all that is pending, however short that has to be made.
    pub fn report(&mut self) -> Option<Vec<u8>> {
        let allowance = self.pace.renew(self.budget);
        self.deliver_so_far(allowance)
    }

    fn deliver_so_far(&mut self, budget: usize) -> Option<Vec<u8>> {
        let carried = self.memory.carried.clone();
        let text = self.deliver(budget, self.window.whole_lines());
        self.is_inside_a_patch = self.memory.carried.patch.is_inside_a_file();
        self.memory.carried = carried;
        text
    }

    /// Gives the rest as `flush` does. The closing marker is the caller's to add.
    pub fn finish(mut self, exit_code: Option<i32>) -> (Option<Vec<u8>>, Outcome) {
        self.call.moment = Moment::End(exit_code);
        let end = self.window.whole_lines() + u64::from(self.window.open_bytes() > 0);
        let least = if self.call.has_failed() && !self.host_would_cut() { SHORT_FAILURE } else { TOO_SHORT };
        let text = if self.pending < least && !self.pace.is_postponing() && !self.outcome.changed {
            self.outcome.account.extend(end, Fate::Shown, None);
            None
        } else {
            self.deliver(self.budget, end)
        };
        self.outcome.account.add_refusals(self.refusals);
        (text, self.outcome)
    }

    /// Runs the window through the stages, into the backlog.
    fn digest(&mut self, budget: usize) {
        let (bytes, first) = (self.window.contents(), self.window.first_line());
        let mut sent = self.sent.clone();
        let mut rest_of_line = Vec::new();
        // Of a line that a flush began, the stages see the whole and the reader gets the rest.
        if self.begun.bytes > 0 {
            let line = bytes.split_inclusive(|&byte| byte == b'\n').nth(sent.len()).unwrap_or_default();
            let mut rest = Sheet::new(line.get(self.begun.bytes..).unwrap_or_default(), first + sent.len() as u64, &[]);
            self.memory.clean(&mut rest, &self.call);
            rest_of_line = rest.into_rest_of_line(!self.begun.is_changed);
            sent.push(true);
        }
        let is_overflowing = self.call.moment == Moment::Overflow;
        let may_skim = is_overflowing && sent.is_empty() && !self.memory.carried.patch.is_inside_a_file();
        // While counts and repeats make it fit, all of an output is read, and so is all that was asked for.
        let is_all_wanted = self.call.expects_an_answer() && !self.call.hint.mixed;
        if may_skim && !is_all_wanted && first == 1 {
            // A CI log is known by its start, and never fits if it fills a window.
            let start = Sheet::new(&bytes[..bytes.len().min(TELLING_BYTES)], first, &[]);
            self.call.is_ci_log = self.memory.formats.begin_window(start.rows(), &self.call);
            self.skimmer = self.call.is_ci_log.then(Skimmer::default);
        }
        let outer = self.memory.formats.outer(&self.call);
        let mut sheet = match (&mut self.skimmer, outer.landmarks()) {
            (Some(skimmer), Some(landmarks)) if may_skim => {
                Sheet::skimmed(&bytes, first, &skimmer.skipped(&bytes, &landmarks, &self.call))
            }
            _ => Sheet::new(&bytes, first, &sent),
        };
        self.window.clipped().for_each(|line| sheet.note_clipped(line));
        if self.call.moment == Moment::Flush {
            sheet.keep_latest();
        }
        (self.call.budget, self.call.reading) = (self.budget, Reading::Plain);
        self.memory.read(&mut sheet, &mut self.call);
        sheet.prepend(rest_of_line);
        sheet.prepend(self.backlog.take_rows());
        sheet.resolve();

        let is_far_over = is_overflowing && Load::of(sheet.rows(), &self.call).is_far_over();
        if !is_overflowing || bytes_in(sheet.rows()) > MOST_UNFITTED_BYTES || sheet.rows().len() > MOST_UNFITTED_ROWS {
            self.call.reading = self.choose_reading(sheet.rows());
            self.call.budget = budget;
            self.memory.fit(&mut sheet, &self.call);
            self.call.is_partial = true;
        }
        sheet.hand_over_refusals(&mut self.refusals);
        self.backlog.keep(sheet);

        let is_being_cut = is_far_over && *self.backlog.loss() == Loss::More;
        if is_overflowing && !is_all_wanted && (self.call.is_ci_log || is_being_cut) {
            self.skimmer.get_or_insert_default();
        }
    }

    /// A failed command's output is a log if it is past four budgets, and more than one of them has no known structure.
    /// So it is if two have none, and it tells of a step's failing exit.
    fn choose_reading(&self, rows: &[Row]) -> Reading {
        if self.call.is_ci_log {
            return Reading::Log;
        }
        if !self.call.has_failed() || self.call.expects_an_answer() {
            return Reading::Plain;
        }
        let loose: usize = rows.iter().filter(|row| !row.is_exact() && row.unit().is_none()).map(Row::tokens).sum();
        let is_long = loose > self.budget && self.pending_tokens() > (self.budget * WHOLE) as u64;
        let has_steps =
            loose > self.budget * 2 && rows.iter().any(|row| row.facts(&self.call).role == Role::FailingExit);
        if is_long || has_steps { Reading::Log } else { Reading::Plain }
    }

    /// Fits the backlog to ever smaller budgets, until the host has room for it.
    fn squeeze(&mut self, room: usize) {
        loop {
            let length = characters(&render::text(self.backlog.rows()));
            if length <= room || self.call.budget <= SMALLEST_BUDGET {
                return;
            }
            // What the budget does not cover, such as the marks of gaps, shrinks too, so half of the excess is aimed at.
            let share = (room as f64 / length as f64).sqrt().min(SQUEEZE);
            self.call.budget = (self.call.budget as f64 * share) as usize;
            let mut sheet = Sheet::new(&[], self.window.first_line(), &[]);
            sheet.prepend(self.backlog.take_rows());
            if !self.call.has_ended() {
                sheet.keep_latest();
            }
            self.memory.fit(&mut sheet, &self.call);
            self.backlog.keep(sheet);
        }
    }

    /// Gives the text for all that is pending, and accounts for the lines up to `end`.
    fn deliver(&mut self, budget: usize, end: u64) -> Option<Vec<u8>> {
        self.digest(budget);
        if let Some(room) = self.room {
            self.squeeze(room);
        }
        let backlog = std::mem::take(&mut self.backlog);
        let goes_on = !self.call.has_ended() && self.memory.carried.patch.is_inside_a_file();
        let waiting = if goes_on { render::still_waiting(backlog.rows()) } else { Vec::new() };
        let rows = backlog.rows().iter().enumerate();
        let mut text = render::text(rows.filter(|(at, _)| !waiting.contains(at)).map(|(_, row)| row));
        // A prompt, or half a line of a patch, goes on where it stops.
        let open_line = self.window.whole_lines() + 1;
        let is_left_open = self.window.open_bytes() > 0
            && backlog.rows().last().is_some_and(|row| row.shows() == [open_line] && row.output() == row.original());
        if is_left_open {
            text.pop();
        }

        // Once part of a patch is hidden, the raw rest of it would not apply.
        let goes_on_hiding = self.outcome.changed && backlog.cuts_an_answer();
        let is_needed = self.pace.is_postponing() || goes_on_hiding || self.host_would_cut();
        let is_due = is_needed || self.is_worth_a_marker(&text, backlog.loss());
        if is_due {
            backlog.report(end, &mut self.outcome.account, &mut self.outcome.removed);
            self.backlog = Backlog::of(waiting.iter().rev().map(|&at| backlog.rows()[at].clone()).collect());
            self.outcome.changed = true;
        } else {
            self.outcome.account.extend(end, Fate::Shown, None);
        }
        self.call.budget = self.budget;
        self.pace.charge(Load::counted(backlog.rows(), &self.call).weight());
        self.note_sent(is_due && !is_left_open);
        is_due.then_some(text)
    }

    /// Notes that the reader has had all that the window holds, and whether a line that has not ended was changed.
    fn note_sent(&mut self, is_open_line_changed: bool) {
        for line in self.window.first_line() + self.sent.len() as u64..=self.window.whole_lines() {
            self.sent.push(self.outcome.account.span_of(line).is_some_and(|span| span.fate != Fate::Hidden));
            self.begun = BegunLine::default();
        }
        self.begun.bytes = self.window.open_bytes();
        self.begun.is_changed |= self.begun.bytes > 0 && is_open_line_changed;
        self.call.is_partial = false;
        self.measured.clear();
        self.pending = 0;
    }

    /// Whether the pending bytes are too many to pass unchanged.
    fn host_would_cut(&self) -> bool {
        let unmeasured = self.pending - self.measured.len() as u64;
        self.room.is_some_and(|room| characters(&self.measured) as u64 + unmeasured > room as u64)
    }

    fn pending_tokens(&self) -> u64 {
        let scale = self.pending as f64 / self.measured.len().max(1) as f64;
        (estimate_tokens(&self.measured) as f64 * scale) as u64
    }

    fn is_worth_a_marker(&self, text: &[u8], loss: &Loss) -> bool {
        let marker = match loss {
            _ if self.outcome.changed => 0,
            Loss::Noise(kinds) => MARKER_TOKENS + estimate_tokens(format!("; only {}", kinds.join(", ")).as_bytes()),
            Loss::Nothing | Loss::More => MARKER_TOKENS,
        };
        let before = self.pending_tokens();
        before.saturating_sub(estimate_tokens(text) + marker) >= LEAST_TOKENS.max(before * LEAST_PERCENT / 100)
    }
}
