//! The one line that tells a person at a terminal that a command is at work, while its output is held back.
//!
//! It is drawn under the cursor's row, and the cursor goes back to where it was. So it never covers a prompt, whether
//! that came through us or straight to the terminal, and erasing it cannot take anything else away.

use std::io::Write;
use std::time::{Duration, Instant};

use anstream::{AutoStream, ColorChoice};
use anstyle::Style;

use crate::system::{self, Outlet};

/// A command that is done sooner shows nothing but its result.
const AFTER: Duration = Duration::from_millis(400);
const EVERY: Duration = Duration::from_millis(100);
/// The latest line is looked for in this many bytes.
const TAIL: usize = 1024;

const ERASE_BELOW: &str = "\x1b[J";
/// Down, which scrolls if it has to, and up again; the cursor is saved; then to the start of the row below.
const TO_ROW_BELOW: &str = "\x1bD\x1bM\x1b7\x1bD\r";
const BACK: &str = "\x1b8";

pub struct Live {
    began: Instant,
    due: Instant,
    lines: usize,
    /// `None` where output has to be masked before anyone sees it.
    tail: Option<Vec<u8>>,
    is_drawn: bool,
}

impl Live {
    /// `None` where there is no terminal to draw on.
    pub fn new(shows_output: bool) -> Option<Self> {
        let is_dumb = std::env::var_os("TERM").is_some_and(|name| name == "dumb");
        let began = Instant::now();
        let live = Self { began, due: began + AFTER, lines: 0, tail: shows_output.then(Vec::new), is_drawn: false };
        (Outlet::Stderr.is_terminal() && !is_dumb).then_some(live)
    }

    pub fn add(&mut self, bytes: &[u8]) {
        self.lines += memchr::memchr_iter(b'\n', bytes).count();
        if let Some(tail) = &mut self.tail {
            tail.extend_from_slice(&bytes[bytes.len().saturating_sub(TAIL)..]);
            tail.drain(..tail.len().saturating_sub(TAIL));
        }
    }

    /// Draws it if that is due, and gives the time to come again.
    pub fn refresh(&mut self) -> Instant {
        if self.due <= Instant::now() {
            self.due = Instant::now() + EVERY;
            if system::terminal_is_free() {
                let is_plain = AutoStream::choice(&std::io::stderr()) == ColorChoice::Never;
                let style = if is_plain { Style::new() } else { Style::new().dimmed() };
                let (text, columns) = (self.text(), usize::from(console::Term::stderr().size().1));
                let text = console::truncate_str(&text, columns.saturating_sub(1), "…");
                let drawing = format!("{ERASE_BELOW}{TO_ROW_BELOW}{style}{text}{style:#}{BACK}");
                self.is_drawn = Outlet::Stderr.write_all(drawing.as_bytes()).is_ok();
            }
        }
        self.due
    }

    fn text(&self) -> String {
        let tail = anstream::adapter::strip_bytes(self.tail.as_deref().unwrap_or_default()).into_vec();
        let tail = String::from_utf8_lossy(&tail).replace('\t', " ");
        let latest = tail.rsplit(['\n', '\r']).map(str::trim).find(|line| !line.is_empty()).unwrap_or_default();
        let (seconds, lines) = (self.began.elapsed().as_secs_f32(), system::counted(self.lines, "line"));
        format!("{seconds:.1}s  {lines}  {}", system::safe(latest))
    }

    /// Call before anything else is written.
    pub fn erase(&mut self) {
        if std::mem::take(&mut self.is_drawn) {
            let _ = Outlet::Stderr.write_all(ERASE_BELOW.as_bytes());
        }
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        self.erase();
    }
}
