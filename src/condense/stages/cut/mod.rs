//! The last resort: where a class is still over its room, whole units are given up, the least claim first.

mod claims;
mod failed_log;
mod rare;

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::condense::apply::{GAP_TOKENS, Row, pieces};
use crate::condense::budget::{Load, Pool};
use crate::condense::call::Call;
use crate::condense::edit::{Kind, Proposals, Trace, Unit};
use crate::condense::text::is_same;
use crate::condense::text::tokens::estimate_tokens;
use claims::{Claim, Ground};

/// Hosts cut by bytes too. With text priced at no more bytes a token than this, four budgets fit in their 30 KB.
const BYTES_PER_TOKEN: f32 = 3.5;
/// The names of what was cut get one part in this many of the room.
const PART_FOR_NAMES: usize = 4;
/// A unit that would take more than one part in this many of the room is cut like loose lines.
const LARGE_UNIT: usize = 3;
/// A smaller gap saves too little for the break in the reading, and a gap of one line has to save more still.
const LEAST_GAP: usize = GAP_TOKENS * 4;
const LEAST_LINE: usize = GAP_TOKENS * 8;
/// An answer is read as a text, which many gaps would break up.
const MOST_ISLANDS: usize = 8;

pub fn propose(rows: &[Row], call: &Call, out: &mut Proposals) {
    let load = Load::of(rows, call);
    let over = load.pools_over();
    if over.is_empty() {
        return;
    }
    let mut choice = Choice::new(rows, &load);
    for &pool in &over {
        let members: Vec<usize> = members(rows, &load, pool).collect();
        let named = members.iter().map(|&at| &rows[at]).filter(|row| pool != Pool::Log || row.is_gap());
        let labels: FxHashSet<&str> = named.map(Row::label).collect();
        let for_names = labels.into_iter().map(name_cost).sum::<usize>().min(room_for_names(&load, pool));
        let room = load.room(pool) - for_names;
        let claims = match pool {
            Pool::Log => failed_log::claims(rows, call, room),
            _ => claims::claims(rows, &members, call, |piece| choice.costs_over(piece, room / LARGE_UNIT)),
        };
        choice.serve(claims, room, if pool == Pool::Answers { MOST_ISLANDS } else { usize::MAX });
    }
    choice.spare_small_gaps();
    for pool in over {
        let hidden = members(rows, &load, pool).filter(|&at| !choice.kept[at]);
        let (worth_a_name, others): (Vec<usize>, Vec<usize>) =
            hidden.partition(|&at| pool != Pool::Log || choice.borders_on_kept(at));
        out.hide(Kind::Cut, others, Trace::Nothing);
        let (named, unnamed) = split_by_name(rows, worth_a_name, room_for_names(&load, pool));
        out.hide(Kind::Cut, named, Trace::Gap);
        out.hide(Kind::Cut, unnamed, Trace::Nothing);
    }
}

fn room_for_names(load: &Load, pool: Pool) -> usize {
    load.room(pool) / if pool == Pool::Log { PART_FOR_NAMES * 2 } else { PART_FOR_NAMES }
}

fn members(rows: &[Row], load: &Load, pool: Pool) -> impl Iterator<Item = usize> {
    (0..rows.len()).filter(move |&at| load.pool(rows[at].class) == pool)
}

fn name_cost(label: &str) -> usize {
    if label.is_empty() { 0 } else { estimate_tokens(label.as_bytes()) as usize + GAP_TOKENS }
}

/// The rows whose gaps there is room to name, and the others.
fn split_by_name(rows: &[Row], hidden: Vec<usize>, room: usize) -> (Vec<usize>, Vec<usize>) {
    let (mut spent, mut previous) = (0, None);
    hidden.into_iter().partition(|&at| {
        let label = rows[at].label();
        if !previous.is_some_and(|(above, known)| above + 1 == at && is_same(known, label)) {
            spent += name_cost(label);
        }
        previous = Some((at, label));
        spent <= room
    })
}

struct Choice<'r, 'a> {
    rows: &'r [Row<'a>],
    /// Rows of the pools that fit count as kept.
    kept: Vec<bool>,
    /// The first rows of each unit.
    places: FxHashMap<*const Unit, Range<usize>>,
}

impl<'r, 'a> Choice<'r, 'a> {
    fn new(rows: &'r [Row<'a>], load: &Load) -> Self {
        let kept = rows.iter().map(|row| !row.is_gap() && !load.is_over(row.class)).collect();
        let mut places = FxHashMap::default();
        for piece in pieces(rows) {
            if let Some(unit) = rows[piece.start].unit() {
                places.entry(Rc::as_ptr(unit)).or_insert(piece);
            }
        }
        Self { rows, kept, places }
    }

    fn cost(&self, at: usize) -> usize {
        let row = &self.rows[at];
        let has_a_new_heading = at == 0 || row.heading() != self.rows[at - 1].heading();
        let heading = if has_a_new_heading { row.heading() } else { None };
        let by_bytes = (row.output().len() + 1) as f32 / BYTES_PER_TOKEN;
        row.tokens().max(by_bytes as usize) + estimate_tokens(heading.unwrap_or_default().as_bytes()) as usize
    }

    /// Counts no further than it has to.
    fn costs_over(&self, rows: Range<usize>, limit: usize) -> bool {
        let mut spent = 0;
        rows.filter(|&at| !self.kept[at]).any(|at| {
            spent += self.cost(at);
            spent > limit
        })
    }

    /// No more than `islands` loose lines are kept by themselves only for being unusual.
    fn serve(&mut self, mut claims: Vec<Claim>, room: usize, mut islands: usize) {
        claims.sort_unstable_by_key(|claim| (claim.ground, claim.order, claim.rows.start, claim.rows.end));
        let mut spent = 0;
        for claims in claims.chunk_by(|a, b| a.ground == b.ground) {
            let ground = claims[0].ground;
            let limit = room.min(spent + room * ground.share() / 100);
            // Loose lines grow without holes; elsewhere one long line must not block short ones.
            let mut has_stopped = false;
            for claim in claims {
                if (has_stopped && !claim.is_whole) || spent >= limit {
                    continue;
                }
                let mut taken = self.with_headings(claim.rows.clone());
                taken.retain(|&at| !self.kept[at] && !self.rows[at].is_gap());
                let is_an_island = !claim.is_whole
                    && matches!(ground, Ground::Once | Ground::Rare)
                    && self.hidden_sides(&claim.rows) == 2;
                if taken.is_empty() || (is_an_island && islands == 0) {
                    continue;
                }
                let cost: usize = taken.iter().map(|&at| self.cost(at)).sum();
                let total = (spent + cost + self.hidden_sides(&claim.rows) * GAP_TOKENS).saturating_sub(GAP_TOKENS);
                if total <= limit {
                    spent = total;
                    islands -= usize::from(is_an_island);
                    taken.into_iter().for_each(|at| self.kept[at] = true);
                } else if ground == Ground::Rest && !claim.is_whole && !self.rows[claim.rows.start].is_rigid() {
                    has_stopped = true;
                }
            }
        }
    }

    /// These rows, the first row of their unit, and the headings that it needs.
    fn with_headings(&self, claimed: Range<usize>) -> Vec<usize> {
        let units = self.rows[claimed.start].unit().into_iter().flat_map(|unit| unit.lineage());
        let mut places = units.filter_map(|unit| self.places.get(&Rc::as_ptr(unit)).cloned());
        let title = places.next().map(|own| own.start).filter(|start| !claimed.contains(start));
        claimed.chain(title).chain(places.flatten()).collect()
    }

    /// Rows with a hidden one on both sides split a gap in two, and those with none close a gap.
    fn hidden_sides(&self, claimed: &Range<usize>) -> usize {
        let sides = [claimed.start.checked_sub(1), Some(claimed.end)];
        sides.into_iter().flatten().filter(|&at| self.kept.get(at) == Some(&false)).count()
    }

    /// In a log, a gap is named only where the row itself has a name and stands next to what is shown.
    fn borders_on_kept(&self, at: usize) -> bool {
        self.rows[at].is_gap() && self.hidden_sides(&(at..at + 1)) < 2
    }

    fn spare_small_gaps(&mut self) {
        let mut at = 0;
        for length in self.kept.chunk_by(|a, b| a == b).map(<[bool]>::len).collect::<Vec<_>>() {
            let place = at..at + length;
            let is_small =
                !self.kept[at] && !self.costs_over(place.clone(), if length == 1 { LEAST_LINE } else { LEAST_GAP });
            if is_small && self.rows[place.clone()].iter().all(|row| !row.is_rigid() && !row.is_gap()) {
                self.kept[place].fill(true);
            }
            at += length;
        }
    }
}
