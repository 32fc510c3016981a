//! The order in which the rows of one class get what room there is.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::rare::rare_rows;
use crate::condense::apply::{Row, pieces};
use crate::condense::call::Call;
use crate::condense::edit::{Class, Rank, Unit};
use crate::condense::text::facts::Alarm;
use crate::condense::text::hash;
use crate::condense::text::template::gist_of;

/// How far from either end, as `inward` counts, a row is at the edge.
const EDGE: usize = 8;
const CONTEXT_BEFORE: usize = 2;
const CONTEXT_AFTER: usize = 4;
/// This many errors of a kind, and the lines around them, come before the other lines.
const FIRST_OF_A_KIND: usize = 2;
const MESSAGE_LINES: usize = 3;

/// Strongest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ground {
    Intent,
    Edge,
    Once,
    Error,
    Outline,
    Rare,
    Context,
    RepeatedError,
    Rest,
}

impl Ground {
    /// How much of the room, in percent, the claims on this ground may take.
    pub fn share(self) -> usize {
        match self {
            Self::Intent | Self::Rest => 100,
            Self::Outline => 50,
            Self::Error => 35,
            Self::Edge | Self::Once => 30,
            Self::Rare => 25,
            Self::Context | Self::RepeatedError => 20,
        }
    }
}

pub struct Claim {
    pub ground: Ground,
    pub order: usize,
    pub rows: Range<usize>,
    /// The rows are a whole unit, and so can stand between two gaps.
    pub is_whole: bool,
}

impl Claim {
    pub fn new(ground: Ground, order: usize, rows: Range<usize>) -> Self {
        Self { ground, order, rows, is_whole: false }
    }
}

/// The end usually holds the verdict, so it gets a larger part than the start.
pub fn inward(at: usize, length: usize) -> usize {
    (at * 3 + 1).min((length - 1 - at) * 2)
}

/// The claims of the rows at these positions. `is_large` says which units have to be split.
pub fn claims(rows: &[Row], members: &[usize], call: &Call, is_large: impl Fn(Range<usize>) -> bool) -> Vec<Claim> {
    let mut place = vec![None; rows.len()];
    for (index, &at) in members.iter().enumerate() {
        place[at] = Some(inward(index, members.len()));
    }
    let first_error = rows.iter().position(|row| is_error(row, call)).unwrap_or(rows.len());
    let mut claims =
        Claims { rows, call, rare: rare_rows(rows, members), first_error, all: Vec::new(), seen: FxHashMap::default() };
    for piece in pieces(rows) {
        let Some(position) = piece.clone().find_map(|at| place[at]) else { continue };
        let Some(unit) = rows[piece.start].unit() else {
            claims.of_row(piece.start, position);
            if position <= EDGE {
                claims.add(Ground::Edge, position, piece);
            }
            continue;
        };
        if !unit.rigid && is_large(piece.clone()) {
            piece.clone().for_each(|at| claims.of_row(at, unit.order + inward(at - piece.start, piece.len())));
        } else {
            claims.of_unit(piece, unit.order);
        }
    }
    claims.all
}

struct Claims<'r, 'a> {
    rows: &'r [Row<'a>],
    call: &'r Call<'r>,
    rare: Vec<Rank>,
    first_error: usize,
    all: Vec<Claim>,
    /// How often each kind of error, and each failure's message, has been met.
    seen: FxHashMap<u64, usize>,
}

impl Claims<'_, '_> {
    fn add(&mut self, ground: Ground, order: usize, rows: Range<usize>) {
        self.all.push(Claim::new(ground, order, rows));
    }

    fn add_whole(&mut self, ground: Ground, order: usize, rows: Range<usize>) {
        self.all.push(Claim { ground, order, rows, is_whole: true });
    }

    /// Says how often this has been met before.
    fn met(&mut self, key: u64) -> usize {
        let count = self.seen.entry(key).or_default();
        *count += 1;
        *count - 1
    }

    fn of_unit(&mut self, piece: Range<usize>, order: usize) {
        let (all, rows) = (self.rows, &self.rows[piece.clone()]);
        // A file's header is of no use without a hunk, and comes with the first that is kept.
        if rows[0].is_rigid() && !rows[0].is_in_a_hunk() && all.get(piece.end).is_some_and(Row::is_in_a_hunk) {
            return;
        }
        if rows.iter().any(|row| row.wanted) {
            self.add_whole(Ground::Intent, order, piece.clone());
        }
        if rows.iter().any(|row| row.rank == Rank::Unusual) {
            self.add_whole(Ground::Rare, order, piece.clone());
        }
        for at in piece.clone().filter(|&at| all[at].rank == Rank::Outline) {
            self.add_whole(Ground::Outline, order, at..at + 1);
        }
        // A failure that does not fit still says what its cause was, unless an earlier one has.
        let messages =
            piece.clone().skip(1).filter(|&at| all[at].class == Class::Failure && is_error(&all[at], self.call));
        let messages: Vec<usize> = messages.take(MESSAGE_LINES).collect();
        if self.met(messages.iter().fold(0, |key, &at| hash((key, all[at].untrimmed())))) == 0 {
            messages.into_iter().for_each(|at| self.add_whole(Ground::Error, order, at..at + 1));
        }
        self.add_whole(Ground::Rest, order, piece);
    }

    fn of_row(&mut self, at: usize, order: usize) {
        let (row, alone) = (&self.rows[at], at..at + 1);
        self.add(Ground::Rest, order, alone.clone());
        if row.wanted {
            self.add(Ground::Intent, order, alone.clone());
        }
        if row.rank == Rank::Outline || row.alike > 0 {
            return self.add(Ground::Outline, order, alone);
        }
        let rank = row.rank.max(self.rare[at]);
        if rank == Rank::Once {
            // What happened just before the first error is the likeliest cause of it.
            self.add(Ground::Once, self.first_error.checked_sub(at).unwrap_or(at), alone.clone());
        }
        if rank >= Rank::Unusual {
            self.add(Ground::Rare, order, alone.clone());
        }
        // In an answer, "error" is only a word of the text.
        let alarm = if row.class == Class::Answer { Alarm::None } else { row.facts(self.call).alarm };
        if alarm == Alarm::None {
            return;
        }
        let repeats = self.met(gist_of(row.text()));
        let order = order + repeats * Unit::LATE;
        if alarm == Alarm::Warning {
            self.add(Ground::Rare, order + Unit::LATE, alone);
        } else if repeats < FIRST_OF_A_KIND {
            self.add(Ground::Error, order, alone);
            self.add(
                Ground::Context,
                order,
                at.saturating_sub(CONTEXT_BEFORE)..(at + CONTEXT_AFTER + 1).min(self.rows.len()),
            );
        } else {
            self.add(Ground::RepeatedError, order, alone);
        }
    }
}

fn is_error(row: &Row, call: &Call) -> bool {
    row.class != Class::Answer && row.facts(call).is_error()
}
