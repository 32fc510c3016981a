//! How large an output is, in bytes and tokens.

use std::io::{self, Write};

use crate::condense::estimate_tokens;

#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    pub bytes: u64,
    pub tokens: u64,
}

/// Counts bytes, and estimates tokens from the first of them.
#[derive(Default)]
pub struct Tally {
    pub bytes: u64,
    sample: Vec<u8>,
    pub mid_line: bool,
    line_ends: u64,
}

impl Tally {
    const SAMPLE: usize = 256 << 10;

    pub fn add(&mut self, bytes: &[u8]) {
        self.bytes += bytes.len() as u64;
        self.sample.extend_from_slice(&bytes[..bytes.len().min(Self::SAMPLE - self.sample.len())]);
        self.mid_line = bytes.last().map_or(self.mid_line, |&last| last != b'\n');
        self.line_ends += memchr::memchr_iter(b'\n', bytes).count() as u64;
    }

    pub fn lines(&self) -> u64 {
        self.line_ends + u64::from(self.mid_line)
    }

    pub fn size(&self) -> Size {
        let tokens =
            u128::from(estimate_tokens(&self.sample)) * u128::from(self.bytes) / self.sample.len().max(1) as u128;
        Size { bytes: self.bytes, tokens: tokens as u64 }
    }
}

/// A writer that knows the size of what went through it.
pub struct Counted<W> {
    inner: W,
    pub(super) tally: Tally,
}

impl<W> Counted<W> {
    pub fn new(inner: W) -> Self {
        Self { inner, tally: Tally::default() }
    }

    pub fn size(&self) -> Size {
        self.tally.size()
    }
}

impl<W: Write> Write for Counted<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.inner.write(bytes)?;
        self.tally.add(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
