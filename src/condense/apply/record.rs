//! What the applier notes about the edits that it has carried out or refused.

use std::rc::Rc;

use super::row::Row;
use super::rules::Refusal;
use crate::condense::account::Removed;
use crate::condense::edit::{Author, Kind, Reason};

/// More refusals than this are of no help to someone who asks why.
pub const MOST_REFUSALS: usize = 1000;

pub struct Record {
    /// The number of the first line, and for each line from there on why it is not shown, should it end up so.
    pub first: u64,
    pub reasons: Vec<Option<Reason>>,
    pub removed: Removed,
    /// The numbers of lines, each with whose edit of it was refused and why.
    pub refusals: Vec<(u64, Rc<str>)>,
}

impl Record {
    pub fn new(first: u64, lines: usize) -> Self {
        Self { first, reasons: vec![None; lines], removed: Removed::default(), refusals: Vec::new() }
    }

    /// Notes that a row has given way.
    pub fn take(&mut self, row: &Row, kind: Kind, author: &Author) {
        for line in row.shows() {
            if let Some(slot) = line.checked_sub(self.first).and_then(|at| self.reasons.get_mut(at as usize)) {
                *slot = Some(author.reason.clone());
            }
        }
        self.count(row, kind, author, row.text.len() as i64 + 1);
    }

    /// Notes that a row has become this many bytes shorter.
    pub fn count(&mut self, row: &Row, kind: Kind, author: &Author, bytes: i64) {
        if row.sent.is_some() {
            return;
        }
        self.removed.add(&author.reason, bytes);
        match kind {
            Kind::Escapes | Kind::Layout => {}
            Kind::Merge | Kind::Excerpt | Kind::Guess | Kind::Cut => self.removed.loss.add(None),
            _ => self.removed.loss.add(author.noise.as_ref()),
        }
    }

    pub fn refuse(&mut self, row: &Row, author: &Author, refusal: Refusal) {
        if row.is_a_line() && self.refusals.len() < MOST_REFUSALS {
            self.refusals.push((row.first, format!("{}: {}", author.reason, refusal.words()).into()));
        }
    }
}
