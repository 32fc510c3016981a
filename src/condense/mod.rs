//! Turns a command's output into shorter text that keeps its facts. It does no I/O of its own.
//!
//! ```text
//! bytes → windows of lines → clean → formats and shapes → repeats → budget → text
//! ```

mod alarm;
mod budget;
mod clean;
mod formats;
mod intent;
mod line;
mod pace;
mod render;
mod repeats;
mod shapes;
mod stages;
mod text;
mod tokens;
mod unusual;
mod window;

pub use formats::check_examples;
pub use tokens::estimate_tokens;

use crate::table::{Hint, Table};
use line::Line;
use pace::Pace;
use stages::Stages;
use window::Window;

/// The most that the caller's closing marker costs.
const MARKER_TOKENS: u64 = 22;
/// No output this short can save more than the marker costs.
const TOO_SHORT: u64 = 96;
/// A shorter status would save a few dozen tokens, and storing it would take a third as long as git did.
const SHORT_STATUS: u64 = 512;
/// The cost of a longer original is extrapolated from this much of it.
const MEASURED_BYTES: usize = 128 << 10;

pub struct Options<'a> {
    pub hint: &'a Hint,
    /// What the agent said it was doing.
    pub intent: Option<&'a str>,
    /// In tokens. Diffs, search hits and failure reports may use a multiple of it.
    pub budget: usize,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Condensed {
    /// Ends with a newline unless it is empty. The closing marker is the caller's to add.
    pub text: Vec<u8>,
    pub hidden_lines: u64,
}

pub struct Condenser<'a> {
    stages: Stages<'a>,
    window: Window,
    /// What survives of the windows since the last flush.
    held: Vec<Line<'static>>,
    /// Lines and bytes since the last flush, and the start of those bytes.
    lines: u64,
    bytes: u64,
    original: Vec<u8>,
    pace: Pace,
    /// An earlier flush was condensed, so the closing marker is already paid for.
    marked: bool,
}

impl<'a> Condenser<'a> {
    pub fn new(table: &'a Table, options: Options<'a>) -> Self {
        Self {
            stages: Stages::new(table, options),
            window: Window::default(),
            held: Vec::new(),
            lines: 0,
            bytes: 0,
            original: Vec::new(),
            pace: Pace::default(),
            marked: false,
        }
    }

    /// Any way of splitting the same bytes gives the same result.
    pub fn push(&mut self, mut bytes: &[u8]) {
        self.bytes += bytes.len() as u64;
        let room = MEASURED_BYTES - self.original.len();
        self.original.extend_from_slice(&bytes[..room.min(bytes.len())]);
        while !bytes.is_empty() {
            // Only when more follows: the last window must wait for the exit status.
            if self.window.is_full() {
                self.digest(None);
                self.stages.bound(&mut self.held);
            }
            bytes = self.window.fill(bytes);
        }
    }

    /// Gives what is pending while the command still runs. `None` means: print the bytes pushed
    /// since the last flush unchanged.
    pub fn flush(&mut self) -> Option<Condensed> {
        let unended = self.digest(None);
        let Some(allowance) = self.pace.allowance(self.stages.budget()) else {
            let text = self.pace.sign_of_life(&self.held, self.stages.budget(), unended);
            self.stages.bound(&mut self.held);
            return Some(Condensed { text: text.into_bytes(), hidden_lines: 0 });
        };
        let condensed = self.deliver(allowance);
        let shown = condensed.as_ref().map_or(&self.original, |condensed| &condensed.text);
        self.pace.charge(estimate_tokens(shown));
        self.original.clear();
        (self.lines, self.bytes) = (0, 0);
        condensed
    }

    /// `None` means that the bytes since the last flush would not get usefully shorter.
    pub fn finish(mut self, exit_code: Option<i32>) -> Option<Condensed> {
        let least = if self.stages.is_status() { SHORT_STATUS } else { TOO_SHORT };
        if self.bytes < least && !self.pace.is_postponing() {
            return None;
        }
        self.digest(exit_code);
        self.deliver(self.stages.budget())
    }

    /// Runs the window through the stages, and says whether its last line had not ended.
    fn digest(&mut self, exit_code: Option<i32>) -> bool {
        let contents = self.window.contents();
        let unended = contents.last().is_some_and(|&byte| byte != b'\n');
        // The strict check is many times faster than the lossy one.
        let text = str::from_utf8(contents).map_or_else(|_| String::from_utf8_lossy(contents), Into::into);
        self.lines += self.stages.digest(&text, exit_code, &mut self.held);
        self.window.clear();
        unended
    }

    fn deliver(&mut self, budget: usize) -> Option<Condensed> {
        let mut held = std::mem::take(&mut self.held);
        let text = self.stages.conclude(&mut held, budget).into_bytes();
        let due = self.pace.is_postponing() || self.is_worth_a_marker(&text);
        self.marked |= due;
        due.then(|| Condensed { text, hidden_lines: render::hidden_lines(&held, self.lines) })
    }

    fn is_worth_a_marker(&self, text: &[u8]) -> bool {
        let scale = self.bytes as f64 / self.original.len().max(1) as f64;
        let before = (estimate_tokens(&self.original) as f64 * scale) as u64;
        let after = estimate_tokens(text);
        // The margin covers the estimate's error, and spares the reader a marker that buys little.
        before >= after + 8 + after / 16 + if self.marked { 0 } else { MARKER_TOKENS }
    }
}
