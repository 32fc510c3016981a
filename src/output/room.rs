//! How many more characters a host will deliver of the result that a stream is part of.

use crate::store::recent::Capacity;

/// For the marker, and for what the host adds, such as the exit status.
const MARGIN: usize = 300;
/// The end of a run, or a report, gets this much even where the rest has taken more than it should.
const LEAST: usize = 700;

#[derive(Clone, Copy, Debug, Default)]
pub struct Room {
    /// `None` if the reader takes any amount.
    capacity: Option<Capacity>,
    /// What other commands and streams have put into the result.
    others: usize,
    /// What this stream has put into it.
    used: usize,
    /// The host has taken a first result, and nothing tells where its later ones begin.
    has_been_read: bool,
}

impl Room {
    pub fn new(capacity: Option<Capacity>, others: usize) -> Self {
        Self { capacity, others, ..Self::default() }
    }

    pub fn add_others(&mut self, characters: usize) {
        self.others += characters;
    }

    /// Takes characters that this stream has printed, or that are to follow it.
    pub fn spend(&mut self, characters: usize) {
        self.used += characters;
    }

    /// The host has taken what was there.
    pub fn renew(&mut self) {
        *self = Self { has_been_read: true, ..Self::new(self.capacity, 0) };
    }

    /// Flushes leave the larger part to the end, which may yet be a failure.
    pub(super) fn for_a_flush(&self) -> Option<usize> {
        self.capacity.map(|capacity| self.left_of(capacity.success.min(capacity.failure) * 2 / 5))
    }

    /// A report leaves a part for an end that comes just before the host looks.
    pub(super) fn for_a_report(&self) -> Option<usize> {
        self.capacity.map(|capacity| self.left_of(capacity.success.min(capacity.failure) * 3 / 4).max(LEAST))
    }

    /// Of a result that is too long, hosts keep the first half and the last, so the last half is always ours.
    pub(super) fn for_the_end(&self, status: Option<i32>) -> Option<usize> {
        let whole = self.capacity?.limit(status);
        let ours = if self.has_been_read { whole / 2 } else { whole.saturating_sub(self.others).max(whole / 2) };
        Some(self.left_of(ours).max(LEAST))
    }

    fn left_of(&self, characters: usize) -> usize {
        characters.saturating_sub(self.used + MARGIN)
    }
}
