//! A row of the text that is being made. Stages read rows; only the applier changes them.

use std::borrow::Cow;
use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use crate::condense::call::Call;
use crate::condense::edit::{Class, Mark, Progress, Rank, Reason, Unit};
use crate::condense::text::facts::Facts;
use crate::condense::text::standing::Standing;
use crate::condense::text::tokens::estimate_tokens;

#[derive(Clone, Debug)]
pub struct Row<'a> {
    /// The line as it was printed, which nothing changes. Empty for a row of our own.
    pub(super) printed: Cow<'a, [u8]>,
    /// How many of those bytes a heading stands for.
    pub(super) prefix: usize,
    pub(super) text: Cow<'a, str>,
    /// The first and last line of the original that it comes from.
    pub first: u64,
    pub last: u64,
    pub form: Form,
    /// Why it does not read as it was printed.
    pub(super) reason: Option<Reason>,
    pub(super) heading: Option<Rc<str>>,
    pub(super) unit: Option<Rc<Unit>>,
    pub class: Class,
    pub rank: Rank,
    /// It is a verdict or the like, which no format may drop, fold or reword.
    pub protected: bool,
    pub(super) settled: bool,
    /// It holds a term of the agent's intent.
    pub wanted: bool,
    /// A flush has dealt with it, and showed it or not. It is here so that later rows are read as they would have been.
    pub(super) sent: Option<bool>,
    /// Something was hidden without a trace right above it.
    pub after_noise: bool,
    /// How many hidden lines resemble it.
    pub alike: u64,
    /// These two are worked out when someone first asks.
    pub(super) tokens: Cell<Option<u32>>,
    pub(super) facts: Cell<Option<Facts>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    /// One line of the original.
    Line,
    /// Written by a stage, and displays these lines.
    Made(Box<[u64]>),
    /// A note whose `{n}` is filled in last, so that equal notes side by side can add up.
    Count(u64),
    /// A note that says its lines repeat these, `{n}` times.
    Pointer { targets: Box<[u64]>, times: u64 },
    /// Where this many rows were hidden. Its text says what they were.
    Gap {
        rows: u64,
        /// The rows were a range of the original's lines, and not pieces of one line or lines of our own.
        is_a_range: bool,
    },
}

/// What the mark of a gap costs.
pub const GAP_TOKENS: usize = 10;

impl<'a> Row<'a> {
    pub(super) fn line(printed: &'a [u8], text: Cow<'a, str>, number: u64) -> Self {
        Self {
            printed: Cow::Borrowed(printed),
            prefix: 0,
            text,
            first: number,
            last: number,
            form: Form::Line,
            reason: None,
            heading: None,
            unit: None,
            class: Class::Unknown,
            rank: Rank::Ordinary,
            protected: false,
            settled: false,
            wanted: false,
            sent: None,
            after_noise: false,
            alike: 0,
            tokens: Cell::new(None),
            facts: Cell::new(None),
        }
    }

    /// A row of our own, which takes this one's place.
    pub(super) fn stand_in(&self, text: String, form: Form, reason: &Reason) -> Self {
        Self {
            form,
            last: self.last,
            reason: Some(reason.clone()),
            heading: self.heading.clone(),
            unit: self.unit.clone(),
            class: self.class,
            settled: true,
            sent: self.sent,
            ..Self::line(&[], text.into(), self.first)
        }
    }

    pub(super) fn into_owned(self) -> Row<'static> {
        Row { printed: Cow::Owned(self.printed.into_owned()), text: Cow::Owned(self.text.into_owned()), ..self }
    }

    pub(super) fn set_text(&mut self, text: Cow<'a, str>, reason: &Reason) {
        (self.text, self.reason) = (text, Some(reason.clone()));
        (self.tokens, self.facts) = Default::default();
    }

    /// Undoes every rewording but the heading.
    pub(super) fn restore(&mut self) {
        if self.form == Form::Line && self.reason.is_some() {
            self.text = String::from_utf8_lossy(self.original()).into_owned().into();
            if self.prefix == 0 {
                (self.reason, self.heading) = (None, None);
            }
            (self.tokens, self.facts) = Default::default();
        }
    }

    pub(super) fn learn(&mut self, mark: &Mark) {
        if self.is_rigid() {
            return;
        }
        if !self.is_exact() {
            self.class = self.class.max(mark.class);
        }
        self.rank = self.rank.max(mark.rank);
        self.protected |= mark.protected;
        self.settled |= mark.settled;
        if mark.verbatim {
            self.restore();
        }
        let Some(unit) = mark.unit.as_ref().filter(|unit| self.unit.is_none() || unit.rigid) else { return };
        self.unit = Some(unit.clone());
        if let Some(shown) = self.sent
            && unit.rigid
            && unit.progress.get() != Progress::Gone
        {
            unit.progress.set(if shown { Progress::Begun } else { Progress::Gone });
        }
    }

    /// How it reads now, without trailing blanks. They are still printed.
    pub fn text(&self) -> &str {
        self.text.trim_ascii_end()
    }

    pub fn untrimmed(&self) -> &str {
        &self.text
    }

    /// The bytes that were printed, after any prefix that became a heading.
    pub fn original(&self) -> &[u8] {
        &self.printed[self.prefix..]
    }

    /// What the reader gets.
    pub fn output(&self) -> &[u8] {
        if self.reason.is_none() { &self.printed } else { self.text.as_bytes() }
    }

    pub fn is_reworded(&self) -> bool {
        self.reason.is_some()
    }

    pub fn has_escapes(&self) -> bool {
        memchr::memchr(0x1b, self.original()).is_some()
    }

    /// The lines of the original that it displays.
    pub fn shows(&self) -> &[u64] {
        match &self.form {
            Form::Line => std::slice::from_ref(&self.first),
            Form::Made(lines) => lines,
            _ => &[],
        }
    }

    pub fn heading(&self) -> Option<&str> {
        self.heading.as_deref()
    }

    pub fn unit(&self) -> Option<&Rc<Unit>> {
        self.unit.as_ref()
    }

    /// What a gap calls it, or the gap's own label. Empty if there is none.
    pub fn label(&self) -> &str {
        if self.is_gap() {
            return self.text();
        }
        self.unit.iter().flat_map(Unit::lineage).find_map(|unit| unit.label.as_deref()).unwrap_or_default()
    }

    pub fn tokens(&self) -> usize {
        let mark = if self.is_gap() { GAP_TOKENS } else { 1 };
        let tokens = self.tokens.get().unwrap_or_else(|| estimate_tokens(self.text.as_bytes()) as u32);
        self.tokens.set(Some(tokens));
        tokens as usize + mark
    }

    pub fn facts(&self, call: &Call) -> Facts {
        let facts = self.facts.get().unwrap_or_else(|| Facts::of(self.text(), &call.vocabulary));
        self.facts.set(Some(facts));
        facts
    }

    pub fn standing(&self, call: &Call) -> Standing {
        Standing::of(self.text(), self.facts(call))
    }

    pub fn indent(&self) -> usize {
        self.text().len() - self.text().trim_ascii_start().len()
    }

    pub fn is_blank(&self) -> bool {
        self.text().is_empty()
    }

    /// It is one line of the original, if perhaps in other words.
    pub fn is_a_line(&self) -> bool {
        self.form == Form::Line
    }

    /// No stage has claimed it.
    pub fn is_open(&self) -> bool {
        !self.settled
    }

    /// It is an answer or a failure.
    pub fn is_exact(&self) -> bool {
        self.class >= Class::Answer
    }

    /// It is open, and may be noise.
    pub fn is_loose(&self) -> bool {
        self.is_open() && !self.is_exact()
    }

    pub fn is_rigid(&self) -> bool {
        self.unit.as_ref().is_some_and(|unit| unit.rigid)
    }

    /// It is in a patch, below a file's header.
    pub fn is_in_a_hunk(&self) -> bool {
        self.unit.as_ref().is_some_and(|unit| unit.rigid && unit.needs.is_some())
    }

    pub fn is_gap(&self) -> bool {
        matches!(self.form, Form::Gap { .. })
    }

    pub fn shares_unit_with(&self, other: &Self) -> bool {
        self.unit.as_ref().zip(other.unit.as_ref()).is_some_and(|(a, b)| Rc::ptr_eq(a, b))
    }
}

/// Offers `shape` every open row's position. It answers how many rows it has examined, which keeps a scan linear.
pub fn scan(rows: &[Row], mut shape: impl FnMut(usize) -> usize) {
    let mut at = 0;
    while at < rows.len() {
        at += if rows[at].is_open() { shape(at).max(1) } else { 1 };
    }
}

/// How many rows at the front are open and pass `test`.
pub fn run_of<'r>(rows: &'r [Row], mut test: impl FnMut(&'r str) -> bool) -> usize {
    rows.iter().take_while(|row| row.is_open() && test(row.text())).count()
}

pub fn bytes_in(rows: &[Row]) -> usize {
    rows.iter().map(|row| row.text.len() + 1).sum()
}

/// The rows of each unit, and each row that is in none.
pub fn pieces(rows: &[Row]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    rows.chunk_by(Row::shares_unit_with).map(move |piece| {
        end += piece.len();
        end - piece.len()..end
    })
}
