//! Cuts the stream into windows of whole lines, so that memory stays bounded.
//!
//! A window ends at a point that depends only on the bytes, never on how they were delivered.

const WINDOW_BYTES: usize = 512 << 10;
const WINDOW_LINES: usize = 16 << 10;
/// Enough for a large JSON reply on one line.
const LINE_HEAD: usize = 1 << 20;
const LINE_TAIL: usize = 2 << 10;

#[derive(Default)]
pub struct Window {
    bytes: Vec<u8>,
    lines: usize,
    line_start: usize,
    /// Bytes of the current line past `LINE_HEAD`: how many, and the last of them.
    overflow: u64,
    overflow_tail: Vec<u8>,
}

impl Window {
    /// Takes bytes until the window is full, and returns those it left.
    pub fn fill<'b>(&mut self, mut bytes: &'b [u8]) -> &'b [u8] {
        while !self.is_full() {
            let Some(end) = memchr::memchr(b'\n', bytes) else {
                self.extend_line(bytes);
                return &[];
            };
            self.extend_line(&bytes[..end]);
            self.close_overflow();
            self.bytes.push(b'\n');
            self.lines += 1;
            self.line_start = self.bytes.len();
            bytes = &bytes[end + 1..];
        }
        bytes
    }

    pub fn is_full(&self) -> bool {
        self.line_start >= WINDOW_BYTES || self.lines >= WINDOW_LINES
    }

    /// Everything held, a partial last line included.
    pub fn contents(&mut self) -> &[u8] {
        self.close_overflow();
        &self.bytes
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        (self.lines, self.line_start) = (0, 0);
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

    fn close_overflow(&mut self) {
        if self.overflow == 0 {
            return;
        }
        let cut = self.overflow - self.overflow_tail.len() as u64;
        if cut > 0 {
            self.bytes.extend_from_slice(format!("[… {cut} more bytes]").as_bytes());
        }
        self.bytes.append(&mut self.overflow_tail);
        self.overflow = 0;
    }
}
