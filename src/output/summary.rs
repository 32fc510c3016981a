//! What became of a stream, for the ledger.

use super::size::{Size, Tally};
use crate::store::ledger::{Kind, Reasons, Record};

#[derive(Debug, Default)]
pub struct Summary {
    pub before: Size,
    pub after: Size,
    pub id: Option<String>,
    pub changed: bool,
    pub(super) reasons: Reasons,
    /// The condenser failed, and the output passed unchanged from there on.
    pub(super) has_panicked: bool,
}

impl Summary {
    pub fn of_unchanged(output: &[u8]) -> Self {
        let mut tally = Tally::default();
        tally.add(output);
        let size = tally.size();
        Self { before: size, after: size, ..Self::default() }
    }

    pub fn add_to_delivered(&mut self, note: &[u8]) {
        let size = Self::of_unchanged(note).after;
        self.after.bytes += size.bytes;
        self.after.tokens += size.tokens;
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
            has_panicked: self.has_panicked || other.has_panicked,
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
            panicked: self.has_panicked.then_some(true),
            ..Record::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Summary;

    #[test]
    fn a_panic_in_either_stream_is_in_the_record() {
        let summary = Summary::default().and(Summary { has_panicked: true, ..Summary::default() });
        assert_eq!(summary.record().panicked, Some(true));
        assert_eq!(Summary::default().record().panicked, None);
    }
}
