//! The fate of every line of an output, and what each reason took away.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::edit::Reason;

/// Past this many ranges, the lines that are hidden side by side share one range whatever their reasons.
const MOST_RANGES: usize = 50_000;
const SEVERAL_REASONS: &str = "various";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    /// Byte for byte.
    Shown,
    Reworded,
    Hidden,
}

/// Neighbouring lines with one fate, counted from 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub from: u64,
    pub to: u64,
    pub fate: Fate,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    /// Whose edit of these lines the applier refused, and why.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refused: Option<Rc<str>>,
}

impl Span {
    pub fn lines(&self) -> u64 {
        (self.to + 1).saturating_sub(self.from)
    }
}

/// Covers each line once, in order: it can only be extended from where it ends.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Account(Vec<Span>);

impl Account {
    pub fn spans(&self) -> &[Span] {
        &self.0
    }

    /// The number of the last line that it covers.
    pub fn end(&self) -> u64 {
        self.0.last().map_or(0, |span| span.to)
    }

    /// Gives a fate to the lines up to `to` that have none yet.
    pub fn extend(&mut self, to: u64, fate: Fate, reason: Option<&Reason>) {
        self.push(to, fate, reason, None);
    }

    fn push(&mut self, to: u64, fate: Fate, reason: Option<&Reason>, refused: Option<&Rc<str>>) {
        let from = self.end() + 1;
        if to < from {
            return;
        }
        let is_crowded = self.0.len() >= MOST_RANGES;
        match self.0.last_mut().filter(|last| last.fate == fate && last.refused.as_ref() == refused) {
            Some(last) if last.reason.as_ref() == reason => last.to = to,
            Some(last) if is_crowded => {
                last.to = to;
                last.reason = Some(SEVERAL_REASONS.into());
            }
            _ => self.0.push(Span { from, to, fate, reason: reason.cloned(), refused: refused.cloned() }),
        }
    }

    /// Notes, for the lines that were not hidden in the end, which edit of them was refused.
    pub(super) fn add_refusals(&mut self, mut refusals: Vec<(u64, Rc<str>)>) {
        refusals.sort_by_key(|(line, _)| *line);
        let mut refusals = refusals.into_iter().peekable();
        for Span { to, fate, reason, .. } in std::mem::take(&mut self.0) {
            while let Some((line, refused)) = refusals.next_if(|(line, _)| *line <= to) {
                if fate != Fate::Hidden {
                    self.extend(line - 1, fate, reason.as_ref());
                    self.push(line, fate, reason.as_ref(), Some(&refused));
                }
            }
            self.extend(to, fate, reason.as_ref());
        }
    }

    pub fn span_of(&self, line: u64) -> Option<&Span> {
        self.0.get(self.0.partition_point(|span| span.to < line))
    }

    pub fn hidden_lines(&self) -> u64 {
        self.0.iter().filter(|span| span.fate == Fate::Hidden).map(Span::lines).sum()
    }
}

/// What a reader of the condensed text goes without.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Loss {
    /// Escapes, blank lines and layout at most.
    #[default]
    Nothing,
    /// Only these kinds of noise, in plain words.
    Noise(Vec<Rc<str>>),
    /// Something that may matter.
    More,
}

impl Loss {
    /// `noise` is `None` if what went has no name.
    pub(super) fn add(&mut self, noise: Option<&Rc<str>>) {
        match (&mut *self, noise) {
            (Self::More, _) | (_, None) => *self = Self::More,
            (Self::Nothing, Some(noise)) => *self = Self::Noise(vec![noise.clone()]),
            (Self::Noise(known), Some(noise)) if !known.contains(noise) => known.push(noise.clone()),
            (Self::Noise(_), Some(_)) => {}
        }
    }
}

/// The bytes that each reason removed, and what that means for the reader.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Removed {
    bytes: Vec<(Reason, i64)>,
    pub loss: Loss,
}

impl Removed {
    pub fn add(&mut self, reason: &Reason, bytes: i64) {
        match self.bytes.iter_mut().rev().find(|(known, _)| known == reason) {
            Some((_, total)) => *total += bytes,
            None => self.bytes.push((reason.clone(), bytes)),
        }
    }

    pub fn absorb(&mut self, other: &Self) {
        for (reason, bytes) in &other.bytes {
            self.add(reason, *bytes);
        }
        match &other.loss {
            Loss::Nothing => {}
            Loss::Noise(kinds) => kinds.iter().for_each(|noise| self.loss.add(Some(noise))),
            Loss::More => self.loss = Loss::More,
        }
    }

    /// Divides `tokens` among the reasons, each by the bytes that it removed.
    pub fn shares(&self, tokens: u64) -> impl Iterator<Item = (&str, u64)> {
        let savings = self.bytes.iter().filter_map(|(reason, bytes)| Some((reason, u128::try_from(*bytes).ok()?)));
        let total: u128 = savings.clone().map(|(_, bytes)| bytes).sum();
        savings.map(move |(reason, bytes)| (&**reason, (bytes * u128::from(tokens) / total.max(1)) as u64))
    }
}
