//! Cuts the stream into windows of whole lines, so that memory stays bounded.
//!
//! A window ends at a point that depends only on the bytes, never on how they were delivered.

use std::borrow::Cow;

const WINDOW_BYTES: usize = 1536 << 10;
const WINDOW_LINES: usize = 16 << 10;
/// Enough for a large JSON reply on one line.
const LINE_HEAD: usize = 1 << 20;
const LINE_TAIL: usize = 2 << 10;
/// The whole lines within this many bytes are counted and copied together.
const STRIDE: usize = 2 << 10;

#[derive(Default)]
pub struct Window {
    /// Lines in the windows before this one.
    earlier: u64,
    bytes: Vec<u8>,
    lines: usize,
    line_start: usize,
    /// Bytes of the current line past `LINE_HEAD`: how many, and the last of them.
    overflow: u64,
    overflow_tail: Vec<u8>,
    /// The lines that overflowed and have ended.
    clipped: Vec<u64>,
}

impl Window {
    /// Takes bytes until the window is full, and returns those it left.
    pub fn fill<'b>(&mut self, mut bytes: &'b [u8]) -> &'b [u8] {
        while !self.is_full() {
            let Some(first_end) = memchr::memchr(b'\n', bytes) else {
                self.extend_line(bytes);
                return &[];
            };
            self.extend_line(&bytes[..first_end]);
            self.close_overflow();
            let stride = &bytes[first_end..bytes.len().min(first_end + STRIDE)];
            let mut taken = &stride[..=memchr::memrchr(b'\n', stride).unwrap_or(0)];
            let mut lines = memchr::memchr_iter(b'\n', taken).count();
            // The window ends after the very line that fills it.
            if self.lines + lines > WINDOW_LINES || self.bytes.len() + taken.len() > WINDOW_BYTES {
                (taken, lines) = (b"\n", 1);
            }
            self.bytes.extend_from_slice(taken);
            self.lines += lines;
            self.line_start = self.bytes.len();
            bytes = &bytes[first_end + taken.len()..];
        }
        bytes
    }

    pub fn is_full(&self) -> bool {
        self.line_start >= WINDOW_BYTES || self.lines >= WINDOW_LINES
    }

    /// Everything held, a partial last line included.
    pub fn contents(&self) -> Cow<'_, [u8]> {
        if self.overflow == 0 {
            Cow::Borrowed(&self.bytes)
        } else {
            [&self.bytes[..], &self.overflown()].concat().into()
        }
    }

    /// The number in the whole output of the first line held.
    pub fn first_line(&self) -> u64 {
        self.earlier + 1
    }

    /// How many lines of the whole output have ended.
    pub fn whole_lines(&self) -> u64 {
        self.earlier + self.lines as u64
    }

    /// How much is held of a line that has not ended.
    pub fn open_bytes(&self) -> usize {
        self.bytes.len() - self.line_start
    }

    /// The numbers of the lines held that lost their middle.
    pub fn clipped(&self) -> impl Iterator<Item = u64> {
        self.clipped.iter().copied().chain(self.is_clipping().then_some(self.whole_lines() + 1))
    }

    /// Starts the next window.
    pub fn advance(&mut self) {
        self.bytes.clear();
        (self.earlier, self.lines, self.line_start, self.clipped) = (self.whole_lines(), 0, 0, Vec::new());
    }

    fn extend_line(&mut self, bytes: &[u8]) {
        let room = LINE_HEAD.saturating_sub(self.bytes.len() - self.line_start);
        let (kept, over) = bytes.split_at(room.min(bytes.len()));
        self.bytes.extend_from_slice(kept);
        if !over.is_empty() {
            self.overflow += over.len() as u64;
            self.overflow_tail.extend_from_slice(&over[over.len().saturating_sub(LINE_TAIL)..]);
            self.overflow_tail.drain(..self.overflow_tail.len().saturating_sub(LINE_TAIL));
        }
    }

    fn is_clipping(&self) -> bool {
        self.overflow > self.overflow_tail.len() as u64
    }

    /// What stands for the bytes past `LINE_HEAD`.
    fn overflown(&self) -> Vec<u8> {
        let cut = self.overflow - self.overflow_tail.len() as u64;
        let mark = if cut > 0 { format!("[… {cut} more bytes]") } else { String::new() };
        [mark.as_bytes(), &self.overflow_tail].concat()
    }

    fn close_overflow(&mut self) {
        if self.overflow > 0 {
            self.clipped.extend(self.is_clipping().then_some(self.whole_lines() + 1));
            self.bytes.extend(self.overflown());
            self.overflow_tail.clear();
            self.overflow = 0;
        }
    }
}
