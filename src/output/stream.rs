//! One stream of output on its way to the reader: masked, stored, condensed and marked.

use std::io::{self, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::marker::marker;
use super::size::{Counted, Size, Tally};
use crate::condense::{Condenser, Fate, Options, Outcome};
use crate::decide::Context;
use crate::store::accounts;
use crate::store::ledger::{Kind, Reasons, Record};
use crate::store::originals::{Limits, Original};
use crate::store::redact::Masker;
use crate::system::Folders;
use crate::table::Hint;

/// A host shows output that starts like this as a picture, for which it needs all of it.
const IMAGE: &[u8] = b"data:image/";

/// A piece that is worth a second thread, and the most that is read at once.
const LARGE_PIECE: usize = 512 << 10;
const LARGEST_PIECE: usize = 1536 << 10;

pub struct Stream<'a, W> {
    /// `None` while output passes unchanged: it has to stay exact, or the condenser has failed.
    condenser: Option<Condenser<'a>>,
    masker: Option<Masker<'a>>,
    folders: &'a Folders,
    storing: Storing,
    original: Original<'a>,
    /// How much of the original has been dealt with.
    settled: u64,
    /// Whether the reader has been given anything but the original.
    condensed: bool,
    input: Tally,
    output: Counted<W>,
}

/// When the original and its account are stored.
#[derive(Clone, Copy, PartialEq)]
pub enum Storing {
    IfCondensed,
    Always,
    /// The text is only measured, so its marker has an id that leads nowhere.
    Never,
}

/// What became of a stream.
#[derive(Debug, Default)]
pub struct Summary {
    pub before: Size,
    pub after: Size,
    pub id: Option<String>,
    pub changed: bool,
    reasons: Reasons,
}

impl<'a, W: Write> Stream<'a, W> {
    pub fn new(context: &'a Context, hint: &'a Hint, intent: Option<&'a str>, storing: Storing, output: W) -> Self {
        let settings = &context.table.settings;
        let condenses = !hint.exact && !settings.raw;
        let options = Options { hint, intent, budget: hint.budget.unwrap_or(settings.budget) };
        let limits = if storing == Storing::Never { Limits::IN_MEMORY } else { Limits::STANDARD };
        Self {
            condenser: condenses.then(|| guarded(|| Condenser::new(&context.table, options))).flatten(),
            masker: settings.redact.then(|| Masker::new(context.table.secrets())),
            folders: &context.folders,
            storing,
            original: Original::new(&context.folders, limits, settings.originals_days),
            settled: 0,
            condensed: false,
            input: Tally::default(),
            output: Counted::new(output),
        }
    }

    /// Whether the last bytes that came in were no whole line, as a prompt is not.
    pub fn is_mid_line(&self) -> bool {
        self.input.mid_line
    }

    /// Whether what comes in is kept until a flush or the end.
    pub fn holds_back(&self) -> bool {
        self.condenser.is_some()
    }

    /// Puts what is held back where it outlasts a kill.
    pub fn spool(&mut self) {
        self.original.spool();
    }

    pub fn push(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.original.length() == 0 && bytes.starts_with(IMAGE) {
            self.condenser = None;
        }
        self.input.add(bytes);
        match self.masker.as_mut().map(|masker| masker.push(bytes)) {
            Some(masked) => self.accept(&masked),
            None => self.accept(bytes),
        }
    }

    pub fn push_all(&mut self, mut input: impl Read) -> io::Result<()> {
        let mut buffer = vec![0; LARGEST_PIECE];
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
            if self.condensed || self.storing == Storing::Always {
                self.original.push(bytes);
                self.settled = self.original.length();
            }
            return self.output.write_all(bytes).and_then(|()| self.output.flush());
        };
        let mut is_stored = false;
        let condensed = std::thread::scope(|scope| {
            // Hashing and writing a large piece take a seventh of the time, and need nothing from the condenser.
            if bytes.len() >= LARGE_PIECE {
                is_stored = std::thread::Builder::new().spawn_scoped(scope, || self.original.push(bytes)).is_ok();
            }
            guarded(|| condenser.push(bytes))
        });
        if !is_stored {
            self.original.push(bytes);
        }
        if condensed.is_none() {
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
        if self.condenser.as_ref().is_some_and(Condenser::is_mid_patch) {
            return Ok(());
        }
        let flushed = self.condenser.as_mut().and_then(|condenser| guarded(|| condenser.flush()));
        if flushed.is_none() {
            self.condenser = None;
        }
        self.settle(flushed.flatten())
    }

    /// Prints the condensed form of the pending bytes, or else those bytes as they are.
    fn settle(&mut self, condensed: Option<Vec<u8>>) -> io::Result<()> {
        let from = std::mem::replace(&mut self.settled, self.original.length());
        match condensed {
            Some(text) => {
                self.condensed = true;
                self.output.write_all(&text)?;
            }
            None if from == self.settled => {}
            None => self.condensed |= !self.original.replay(from, &mut self.output)?,
        }
        self.output.flush()
    }

    pub fn finish(mut self, exit_code: Option<i32>) -> io::Result<Summary> {
        self.drain_masker()?;
        let (text, mut outcome) = self.condenser.take().and_then(|it| guarded(|| it.finish(exit_code))).unzip();
        self.settle(text.flatten())?;
        if !self.condensed && outcome.is_none() {
            outcome.insert(Outcome::default()).account.extend(self.output.tally.lines(), Fate::Shown, None);
        }
        let saved = match self.storing {
            Storing::Never => Some(self.original.unsaved()),
            Storing::IfCondensed if !self.condensed => None,
            _ => self.original.save(),
        };
        if let Some((saved, outcome)) = saved.as_ref().zip(outcome.as_ref()).filter(|_| self.storing != Storing::Never)
        {
            accounts::save(self.folders, &saved.id, &outcome.account);
        }
        let Outcome { account, removed, .. } = outcome.unwrap_or_default();
        let masked = self.masker.map_or(0, |masker| masker.count);
        let changed = self.condensed || masked > 0;
        if changed {
            let start = if self.output.tally.mid_line { "\n" } else { "" };
            let marker = marker(self.condensed.then(|| account.hidden_lines()), masked, saved.as_ref());
            self.output.write_all([start, &marker].concat().as_bytes())?;
            self.output.flush()?;
        }
        let before = self.input.size();
        let after = if changed { self.output.size() } else { before };
        let shares = removed.shares(before.tokens.saturating_sub(after.tokens));
        let reasons = shares.map(|(reason, tokens)| (reason.to_owned(), tokens)).collect();
        Ok(Summary { before, after, id: saved.map(|saved| saved.id), changed, reasons })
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
    pub fn and(mut self, other: Self) -> Self {
        other.reasons.into_iter().for_each(|(reason, tokens)| *self.reasons.entry(reason).or_default() += tokens);
        let sum = |a: Size, b: Size| Size { bytes: a.bytes + b.bytes, tokens: a.tokens + b.tokens };
        let id = if other.before.bytes > self.before.bytes { other.id.or(self.id) } else { self.id.or(other.id) };
        Self {
            before: sum(self.before, other.before),
            after: sum(self.after, other.after),
            id,
            changed: self.changed || other.changed,
            reasons: self.reasons,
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
            reasons: self.reasons.clone(),
            ..Record::default()
        }
    }
}
