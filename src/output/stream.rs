//! One stream of output on its way to the reader: masked, stored, condensed and marked.

use std::io::{self, Read, Write};

use super::guard::guarded;
use super::marker::{Condensed, marker, marker_so_far};
use super::room::Room;
use super::size::{Counted, Tally};
use super::summary::Summary;
use crate::condense::{Condenser, Fate, Loss, Options, Outcome, characters};
use crate::decide::Context;
use crate::store::accounts;
use crate::store::originals::{Limits, Original};
use crate::store::redact::Masker;
use crate::system::Folders;
use crate::table::Hint;

/// A host shows output that starts like this as a picture, for which it needs all of it.
const IMAGE: &[u8] = b"data:image/";

/// The most that is read at once: little enough to stay in the cache while it is stored and condensed.
const LARGEST_PIECE: usize = 128 << 10;

pub struct Stream<'a, W> {
    /// `None` while output passes unchanged: it has to stay exact, or the condenser has failed.
    condenser: Option<Condenser<'a>>,
    has_panicked: bool,
    masker: Option<Masker<'a>>,
    folders: &'a Folders,
    storing: Storing,
    original: Original<'a>,
    /// How much of the original has been dealt with.
    settled: u64,
    /// Whether the reader has been given anything but the original.
    condensed: bool,
    /// A flush has changed something, but lay wholly inside a patch, where no marker may stand.
    owes_a_marker: bool,
    hidden_so_far: u64,
    room: Room,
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

impl<'a, W: Write> Stream<'a, W> {
    pub fn new(context: &'a Context, hint: &'a Hint, intent: Option<&'a str>, storing: Storing, output: W) -> Self {
        let settings = &context.table.settings;
        let condenses = !hint.exact && !settings.raw;
        let options = Options { hint, intent, budget: hint.budget.unwrap_or(settings.budget) };
        let limits = if storing == Storing::Never { Limits::IN_MEMORY } else { Limits::STANDARD };
        let condenser = if condenses { guarded(|| Condenser::new(&context.table, options)) } else { None };
        Self {
            has_panicked: condenses && condenser.is_none(),
            condenser,
            masker: settings.redact.then(|| Masker::new(context.table.secrets())),
            folders: &context.folders,
            storing,
            original: Original::new(&context.folders, limits, settings.originals_days),
            settled: 0,
            condensed: false,
            owes_a_marker: false,
            hidden_so_far: 0,
            room: Room::default(),
            input: Tally::default(),
            output: Counted::new(output),
        }
    }

    /// Keeps condensed text within what a host delivers.
    pub fn within(self, room: Room) -> Self {
        Self { room, ..self }
    }

    pub fn room(&mut self) -> &mut Room {
        &mut self.room
    }

    pub fn input_length(&self) -> usize {
        usize::try_from(self.input.bytes).unwrap_or(usize::MAX)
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

    /// Says that this many bytes of the output were given up unread.
    pub fn skip(&mut self, bytes: u64) -> io::Result<()> {
        self.drain_masker()?;
        self.original.skip(bytes);
        self.accept(format!("\n[{bytes} bytes came too fast to be read]\n").as_bytes())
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
        self.original.push(bytes);
        if guarded(|| condenser.push(bytes)).is_none() { self.give_up() } else { Ok(()) }
    }

    /// After a panic of the condenser, what is pending and all that follows pass unchanged.
    fn give_up(&mut self) -> io::Result<()> {
        self.condenser = None;
        self.has_panicked = true;
        self.settle(None)
    }

    fn drain_masker(&mut self) -> io::Result<()> {
        self.masker.as_mut().map(Masker::flush).map_or(Ok(()), |rest| self.accept(&rest))
    }

    /// Prints what is pending, as far as that leaves room for the end.
    pub fn flush(&mut self) -> io::Result<()> {
        if self.condenser.as_ref().is_some_and(Condenser::is_mid_patch) {
            return Ok(());
        }
        self.print_so_far(self.room.for_a_flush(), Condenser::flush)
    }

    /// Prints all that is pending, for a reader that is about to look.
    pub fn report(&mut self) -> io::Result<()> {
        self.print_so_far(self.room.for_a_report(), Condenser::report)
    }

    fn print_so_far(&mut self, room: Option<usize>, take: fn(&mut Condenser<'a>) -> Option<Vec<u8>>) -> io::Result<()> {
        if let Some(start_of_line) = self.masker.as_mut().map(Masker::so_far) {
            self.accept(&start_of_line)?;
        }
        let Some(condenser) = self.condenser.as_mut().filter(|it| it.has_pending()) else {
            return Ok(());
        };
        let starts_in_a_patch = condenser.is_inside_a_patch();
        condenser.set_room(room);
        let Some(condensed) = guarded(|| take(condenser)) else { return self.give_up() };
        let (ends_in_a_patch, hidden) = (condenser.is_inside_a_patch(), condenser.hidden_lines());
        let Some(mut text) = condensed else { return self.settle(None) };

        // The marker comes after the last whole line, so that a prompt stays last, but never inside a patch or a line.
        let place = if ends_in_a_patch { None } else { memchr::memrchr(b'\n', &text).map(|end| end + 1) };
        let may_lead = !starts_in_a_patch && !self.output.tally.mid_line;
        self.owes_a_marker |= !text.is_empty() || hidden > self.hidden_so_far;
        self.hidden_so_far = hidden;
        if let Some(place) = place.or(may_lead.then_some(0))
            && std::mem::take(&mut self.owes_a_marker)
        {
            text.splice(place..place, marker_so_far(hidden, self.original.publish().as_deref()).into_bytes());
        }
        self.settle(Some(text))
    }

    /// Prints the condensed form of the pending bytes, or else those bytes as they are.
    fn settle(&mut self, condensed: Option<Vec<u8>>) -> io::Result<()> {
        let from = std::mem::replace(&mut self.settled, self.original.length());
        match condensed {
            Some(text) => {
                self.condensed = true;
                self.room.spend(characters(&text));
                self.output.write_all(&text)?;
            }
            None if from == self.settled => {}
            None => {
                self.room.spend(usize::try_from(self.settled - from).unwrap_or(usize::MAX));
                self.condensed |= !self.original.replay(from, &mut self.output)?;
            }
        }
        self.output.flush()
    }

    pub fn finish(mut self, exit_code: Option<i32>) -> io::Result<Summary> {
        self.drain_masker()?;
        let (mut text, mut outcome) = (None, None);
        if let Some(mut condenser) = self.condenser.take() {
            condenser.set_room(self.room.for_the_end(exit_code));
            match guarded(|| condenser.finish(exit_code)) {
                Some((rest, whole)) => (text, outcome) = (rest, Some(whole)),
                None => self.has_panicked = true,
            }
        }
        self.settle(text)?;
        if !self.condensed && outcome.is_none() {
            outcome.insert(Outcome::default()).account.extend(self.output.tally.lines(), Fate::Shown, None);
        }
        let saved = match self.storing {
            Storing::Never => Some(self.original.unsaved()),
            Storing::IfCondensed if !self.condensed => None,
            _ => self.original.save(),
        };
        if self.storing != Storing::Never
            && let Some((saved, outcome)) = saved.as_ref().zip(outcome.as_ref())
        {
            accounts::save(self.folders, &saved.content_id, &outcome.account);
        }
        let Outcome { account, removed, .. } = outcome.unwrap_or_default();
        let masked = self.masker.map_or(0, |masker| masker.count);
        let changed = self.condensed || masked > 0;
        if changed {
            let start = if self.output.tally.mid_line { "\n" } else { "" };
            let loss = if self.has_panicked { Loss::More } else { removed.loss.clone() };
            let condensed = self.condensed.then(|| Condensed { hidden: account.hidden_lines(), loss });
            let marker = marker(condensed.as_ref(), masked, saved.as_ref());
            self.output.write_all([start, &marker].concat().as_bytes())?;
            self.output.flush()?;
        }
        let before = self.input.size();
        let after = if changed { self.output.size() } else { before };
        let shares = removed.shares(before.tokens.saturating_sub(after.tokens));
        let reasons = shares.map(|(reason, tokens)| (reason.to_owned(), tokens)).collect();
        Ok(Summary {
            before,
            after,
            id: saved.map(|saved| saved.id),
            changed,
            reasons,
            has_panicked: self.has_panicked,
        })
    }
}
