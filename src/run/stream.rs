//! One stream of output on its way to the reader: masked, stored, condensed and marked.

use std::io::{self, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::marker::marker;
use crate::condense::{Condensed, Condenser, Options, estimate_tokens};
use crate::decide::Context;
use crate::store::ledger::{Kind, Record};
use crate::store::originals::{Limits, Original};
use crate::store::redact::Masker;
use crate::table::Hint;

pub struct Stream<'a, W> {
    /// `None` while output passes unchanged: it has to stay exact, or the condenser has failed.
    condenser: Option<Condenser<'a>>,
    masker: Option<Masker>,
    original: Original<'a>,
    /// How much of the original has been dealt with.
    settled: u64,
    /// `Some` once anything has been condensed.
    hidden_lines: Option<u64>,
    input: Tally,
    output: Counted<W>,
}

/// What became of a stream.
#[derive(Debug, Default)]
pub struct Summary {
    pub before: Size,
    pub after: Size,
    pub id: Option<String>,
    pub changed: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    pub bytes: u64,
    pub tokens: u64,
}

impl<'a, W: Write> Stream<'a, W> {
    pub fn new(context: &'a Context, hint: &'a Hint, intent: Option<&'a str>, output: W) -> Self {
        let settings = &context.table.settings;
        let condenses = !hint.exact && !crate::system::wants_raw();
        let options = Options { hint, intent, budget: settings.budget };
        Self {
            condenser: condenses.then(|| guarded(|| Condenser::new(&context.table, options))).flatten(),
            masker: settings.redact.then(Masker::default),
            original: Original::new(&context.folders, Limits::STANDARD),
            settled: 0,
            hidden_lines: None,
            input: Tally::default(),
            output: Counted::new(output),
        }
    }

    /// Whether the last bytes that came in were no whole line, as a prompt is not.
    pub fn is_mid_line(&self) -> bool {
        self.input.mid_line
    }

    pub fn push(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.input.add(bytes);
        match self.masker.as_mut().map(|masker| masker.push(bytes)) {
            Some(masked) => self.accept(&masked),
            None => self.accept(bytes),
        }
    }

    pub fn push_all(&mut self, mut input: impl Read) -> io::Result<()> {
        let mut buffer = vec![0; 64 << 10];
        loop {
            match input.read(&mut buffer) {
                Ok(0) => return Ok(()),
                Ok(length) => self.push(&buffer[..length])?,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
    }

    fn accept(&mut self, bytes: &[u8]) -> io::Result<()> {
        let Some(condenser) = &mut self.condenser else {
            // An earlier part may have been condensed, and its marker promises the whole.
            if self.hidden_lines.is_some() {
                self.original.push(bytes);
                self.settled = self.original.length();
            }
            return self.output.write_all(bytes).and_then(|()| self.output.flush());
        };
        self.original.push(bytes);
        if guarded(|| condenser.push(bytes)).is_none() {
            self.condenser = None;
            self.settle(None)?;
        }
        Ok(())
    }

    fn drain_masker(&mut self) -> io::Result<()> {
        self.masker.as_mut().map(Masker::flush).map_or(Ok(()), |rest| self.accept(&rest))
    }

    /// Prints what is pending.
    pub fn flush(&mut self) -> io::Result<()> {
        self.drain_masker()?;
        let flushed = self.condenser.as_mut().and_then(|condenser| guarded(|| condenser.flush()));
        if flushed.is_none() {
            self.condenser = None;
        }
        self.settle(flushed.flatten())
    }

    /// Prints the condensed form of the pending bytes, or else those bytes as they are.
    fn settle(&mut self, condensed: Option<Condensed>) -> io::Result<()> {
        let from = std::mem::replace(&mut self.settled, self.original.length());
        match condensed {
            Some(Condensed { text, hidden_lines }) => {
                *self.hidden_lines.get_or_insert(0) += hidden_lines;
                self.output.write_all(&text)?;
            }
            None if from == self.settled => {}
            None => {
                if !self.original.replay(from, &mut self.output)? {
                    self.hidden_lines.get_or_insert(0);
                }
            }
        }
        self.output.flush()
    }

    pub fn finish(mut self, exit_code: Option<i32>) -> io::Result<Summary> {
        self.drain_masker()?;
        let condensed = self.condenser.take().and_then(|condenser| guarded(|| condenser.finish(exit_code))).flatten();
        self.settle(condensed)?;
        let masked = self.masker.map_or(0, |masker| masker.count);
        let changed = self.hidden_lines.is_some() || masked > 0;
        let saved = self.hidden_lines.and_then(|_| self.original.save());
        if changed {
            let start = if self.output.tally.mid_line { "\n" } else { "" };
            self.output.write_all([start, &marker(self.hidden_lines, masked, saved.as_ref())].concat().as_bytes())?;
            self.output.flush()?;
        }
        let before = self.input.size();
        let after = if changed { self.output.tally.size() } else { before };
        Ok(Summary { before, after, id: saved.map(|saved| saved.id), changed })
    }
}

/// `None` if the condenser panics: a fault of ours must not cost the reader the output.
fn guarded<T>(step: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(step)).ok()
}

impl Summary {
    pub fn of_unchanged(output: &[u8]) -> Self {
        let mut tally = Tally::default();
        tally.add(output);
        let size = tally.size();
        Self { before: size, after: size, ..Self::default() }
    }

    /// A call's two streams as one.
    pub fn and(self, other: Self) -> Self {
        let sum = |a: Size, b: Size| Size { bytes: a.bytes + b.bytes, tokens: a.tokens + b.tokens };
        let id = if other.before.bytes > self.before.bytes { other.id.or(self.id) } else { self.id.or(other.id) };
        Self {
            before: sum(self.before, other.before),
            after: sum(self.after, other.after),
            id,
            changed: self.changed || other.changed,
        }
    }

    pub fn record(&self) -> Record<'_> {
        Record {
            event: Kind::Result,
            bytes_before: Some(self.before.bytes),
            bytes_after: Some(self.after.bytes),
            tokens_before: Some(self.before.tokens),
            tokens_after: Some(self.after.tokens),
            id: self.id.as_deref().map(Into::into),
            ..Record::default()
        }
    }
}

/// Counts bytes, and estimates tokens from the first of them.
#[derive(Default)]
struct Tally {
    bytes: u64,
    sample: Vec<u8>,
    mid_line: bool,
}

impl Tally {
    const SAMPLE: usize = 256 << 10;

    fn add(&mut self, bytes: &[u8]) {
        self.bytes += bytes.len() as u64;
        self.sample.extend_from_slice(&bytes[..bytes.len().min(Self::SAMPLE - self.sample.len())]);
        self.mid_line = bytes.last().map_or(self.mid_line, |&last| last != b'\n');
    }

    fn size(&self) -> Size {
        let tokens =
            u128::from(estimate_tokens(&self.sample)) * u128::from(self.bytes) / self.sample.len().max(1) as u128;
        Size { bytes: self.bytes, tokens: tokens as u64 }
    }
}

/// A writer that knows the size of what went through it.
pub struct Counted<W> {
    inner: W,
    tally: Tally,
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
