//! The order in which the lines of a log get room when it is read for its failure.
//!
//! Some lines are anchors: a failing exit, a failed test, an error. Each anchor waits its turn, and then takes the lines
//! around it at a pace of its own. A line's wait is the shortest that any anchor gives it, so what is shown is a few
//! unbroken stretches, which grow until the room is spent. Waits are in tokens.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::claims::{Claim, Ground, inward};
use super::rare::rare_rows;
use crate::condense::apply::{Row, pieces};
use crate::condense::call::Call;
use crate::condense::edit::{Class, Rank};
use crate::condense::text::facts::Role;
use crate::condense::text::hash;
use crate::condense::text::template::{gist_of, template_of};

/// How a kind of anchor takes its lines.
#[derive(Clone, Copy)]
struct Reach {
    /// The wait of the first anchor of the kind, and what each further one adds.
    first: usize,
    step: usize,
    /// What each further anchor adds to the wait of the lines around it.
    context_step: usize,
    /// What a token before the anchor adds, and one after it. Inside the anchor's own report a token adds one.
    before: usize,
    after: usize,
    /// What each hundred lines between the anchor and the next failing exit add.
    far: usize,
}

/// The last words before a failing exit are the likeliest cause, whatever they say.
const EXIT: Reach = Reach { first: 0, step: 20, context_step: 60, before: 1, after: 12, far: 0 };
const FAILED_TEST: Reach = Reach { first: 0, step: 8, context_step: 60, before: 5, after: 3, far: 0 };
const REPORT: Reach = Reach { first: 20, step: 15, context_step: 60, before: 4, after: 3, far: 1 };
const ERROR: Reach = Reach { first: 150, step: 25, context_step: 40, before: 6, after: 5, far: 15 };
/// A line of words that no other has, in a log that otherwise repeats itself.
const ONCE: Reach = Reach { first: 100, step: 25, context_step: 40, before: 12, after: 8, far: 15 };
/// The title of a CI step, under which its command may stand.
const STEP: Reach = Reach { first: 0, step: 30, context_step: 200, before: 100, after: 20, far: 0 };
/// Totals, and other lines that a format keeps.
const OUTLINE: Reach = Reach { first: 60, step: 20, context_step: 200, before: 30, after: 30, far: 15 };
/// After a failing exit, the end of the log is mostly cleaning up.
const END_AFTER_AN_EXIT: Reach = Reach { first: 100, step: 0, context_step: 0, before: 10, after: 0, far: 0 };

/// Added to the wait of an anchor in a step that passed, or after the last failing exit.
const BESIDE_THE_POINT: usize = 600;
/// Distance from a failing exit adds no more than this.
const FARTHEST: usize = 300;
/// Added for each earlier anchor that says the same about something else.
const SAID_BEFORE: usize = 40;
/// The lines of a shape after this many are a flood, and the last words pass over them.
const MOST_ALIKE: usize = 5;
/// What the lines of a flood wait longer than the others, and what each adds for the next.
const FLOOD: usize = 400;
const FLOOD_STEP: usize = 40;
/// Passing over a line of a flood counts as this many tokens.
const FLOOD_LINE: usize = 4;
/// A hole of fewer lines than this closes with its edges, unless the room runs out before lines have waited this long.
const SMALL_HOLE: usize = 10;
const AMPLE: usize = 500;
/// No line waits longer than this many times the room.
const PATIENCE: usize = 2;
/// A line that a format keeps this near the start names the job.
const FIRST_ROWS: usize = 3;
const BYTES_PER_TOKEN: usize = 4;

#[derive(Default)]
struct Anchors {
    exits: Vec<usize>,
    /// Failed tests with a report under them, and those without.
    titles: Vec<usize>,
    tests: Vec<usize>,
    reports: Vec<usize>,
    errors: Vec<usize>,
    steps: Vec<usize>,
    outline: Vec<usize>,
}

struct Waits<'r, 'a> {
    rows: &'r [Row<'a>],
    call: &'r Call<'r>,
    /// No line waits longer than this.
    longest: usize,
    waits: Vec<usize>,
    /// For each row, whether it is in a step that is not known to have passed, and before the last failing exit.
    is_suspect: Vec<bool>,
    exits: Vec<usize>,
}

pub fn claims(rows: &[Row], call: &Call, room: usize) -> Vec<Claim> {
    let Anchors { exits, titles, tests, reports, errors, steps, outline } = anchors(rows, call);
    let is_suspect = suspects(rows, exits.last().copied(), call);
    let waits = vec![usize::MAX; rows.len()];
    let mut waits = Waits { rows, call, longest: room * PATIENCE, waits, is_suspect, exits: exits.clone() };
    waits.spread(rows.len() - 1, if exits.is_empty() { EXIT } else { END_AFTER_AN_EXIT }, 0, 0);
    waits.spread_all(&exits, EXIT);
    waits.spread_all(&titles, FAILED_TEST);
    waits.spread_all(&tests, FAILED_TEST);
    waits.spread_all(&reports, REPORT);
    waits.spread_all(&errors, ERROR);
    waits.spread_all(&once(rows, call), ONCE);
    waits.spread_all(&steps, STEP);
    waits.spread_all(&outline, OUTLINE);
    waits.close_small_holes();

    let mut claims = Vec::new();
    for piece in pieces(rows) {
        // A part of a patch is claimed whole, and other lines one by one.
        let parts: Vec<Range<usize>> =
            if rows[piece.start].is_rigid() { vec![piece] } else { piece.map(|at| at..at + 1).collect() };
        for part in parts {
            let wait = waits.waits[part.clone()].iter().copied().min().unwrap_or(usize::MAX);
            if rows[part.clone()].iter().any(|row| row.wanted) {
                claims.push(Claim::new(Ground::Intent, 0, part));
            } else if wait <= waits.longest {
                claims.push(Claim::new(Ground::Rest, wait, part));
            }
        }
    }
    claims
}

fn anchors(rows: &[Row], call: &Call) -> Anchors {
    let mut anchors = Anchors::default();
    let (mut said, mut shapes) = (FxHashSet::default(), FxHashMap::<_, usize>::default());
    for (at, row) in rows.iter().enumerate().filter(|(_, row)| !row.is_blank() && !row.is_gap() && !row.is_rigid()) {
        let (facts, is_a_failure) = (row.facts(call), row.class == Class::Failure);
        let is_first = row.unit().is_some() && !rows[..at].last().is_some_and(|above| above.shares_unit_with(row));
        let is_a_title = is_a_failure && is_first;
        let has_a_body = rows.get(at + 1).is_some_and(|next| next.shares_unit_with(row) && !next.is_blank());
        let kind = match facts.role {
            Role::FailingExit => &mut anchors.exits,
            Role::FailedTest if is_a_title && has_a_body => &mut anchors.titles,
            Role::FailedTest => &mut anchors.tests,
            Role::ReportStart | Role::Message => &mut anchors.reports,
            _ if is_a_title && row.rank == Rank::Outline => &mut anchors.titles,
            _ if is_a_title || (is_a_failure && (row.protected || !row.is_a_line())) => &mut anchors.reports,
            _ if row.protected && (row.unit().is_some() || at < FIRST_ROWS) => &mut anchors.steps,
            _ if row.rank == Rank::Outline => &mut anchors.outline,
            // A warning of a compiler is known to be none, whatever words it quotes.
            _ if row.unit().is_some() && !is_a_failure => continue,
            Role::Comparison => &mut anchors.errors,
            _ if facts.is_error() => {
                // Many lines of one shape that only sound bad would each be an island.
                let count = shapes.entry(shape_of(row.text())).or_default();
                *count += 1;
                if *count > MOST_ALIKE {
                    continue;
                }
                &mut anchors.errors
            }
            _ => continue,
        };
        // A line that has been said word for word is no news, unless it begins another report or ends another step.
        if said.insert(row.text()) || is_a_title || facts.role == Role::FailingExit {
            kind.push(at);
        }
    }
    anchors
}

fn once(rows: &[Row], call: &Call) -> Vec<usize> {
    let mut all: Vec<usize> = (0..rows.len()).collect();
    let ranks = rare_rows(rows, &all);
    all.retain(|&at| ranks[at] == Rank::Once && !rows[at].facts(call).is_routine());
    all
}

fn suspects(rows: &[Row], last_exit: Option<usize>, call: &Call) -> Vec<bool> {
    let mut is_suspect = vec![last_exit.is_none(); rows.len()];
    let mut has_failed = true;
    for at in (0..last_exit.map_or(0, |at| at + 1)).rev() {
        match rows[at].facts(call).role {
            Role::FailingExit => has_failed = true,
            Role::PassingExit => has_failed = false,
            _ => {}
        }
        is_suspect[at] = has_failed;
    }
    is_suspect
}

impl Waits<'_, '_> {
    /// The last and the first anchor have the first turns, and so on inwards.
    fn spread_all(&mut self, anchors: &[usize], reach: Reach) {
        let (suspect, other): (Vec<usize>, Vec<usize>) = anchors.iter().partition(|&&at| self.is_suspect[at]);
        let mut gists = FxHashMap::<u64, usize>::default();
        let mut turn = 0;
        for (anchors, delay) in [(suspect, 0), (other, BESIDE_THE_POINT)] {
            let mut order: Vec<usize> = (0..anchors.len()).collect();
            order.sort_by_key(|&index| inward(index, anchors.len()));
            for at in order.into_iter().map(|index| anchors[index]) {
                let row = &self.rows[at];
                let said = gists.entry(gist_of(row.text())).or_default();
                // Tests that differ only in their names are different failures.
                let repeats = if row.facts(self.call).role == Role::FailedTest { *said / 8 } else { *said };
                *said += 1;
                self.spread(at, reach, turn + repeats, delay + repeats * SAID_BEFORE);
                turn += usize::from(repeats == 0);
            }
        }
    }

    fn close_small_holes(&mut self) {
        // A line is in a large hole until each stretch of `SMALL_HOLE` lines around it has a line that is shown.
        let stretches: Vec<usize> =
            self.waits.windows(SMALL_HOLE).map(|stretch| stretch.iter().copied().min().unwrap_or(0)).collect();
        for (index, around) in stretches.windows(SMALL_HOLE).enumerate() {
            let wait = &mut self.waits[index + SMALL_HOLE - 1];
            *wait = around.iter().copied().fold(AMPLE, usize::max).min(*wait);
        }
    }

    fn spread(&mut self, anchor: usize, reach: Reach, turn: usize, delay: usize) {
        let next_exit = self.exits.get(self.exits.partition_point(|&exit| exit < anchor)).copied();
        let distance = next_exit.unwrap_or(self.rows.len()) - anchor;
        let own = reach.first + turn * reach.step + delay + (distance * reach.far / 100).min(FARTHEST);
        self.waits[anchor] = self.waits[anchor].min(own);
        let start = own + turn * reach.context_step;
        self.walk(anchor, (0..anchor).rev(), start, reach.before);
        self.walk(anchor, anchor + 1..self.rows.len(), start, reach.after);
    }

    fn walk(&mut self, anchor: usize, way: impl Iterator<Item = usize>, mut wait: usize, pace: usize) {
        let mut shapes = FxHashMap::<u64, usize>::default();
        for at in way {
            let row = &self.rows[at];
            if wait > self.longest || row.is_gap() {
                return;
            }
            let facts = row.facts(self.call);
            let is_inside = at > anchor && row.shares_unit_with(&self.rows[anchor]);
            let pace = if is_inside { 1 } else { pace };
            if facts.is_routine() && !is_inside {
                wait += pace * pace;
                continue;
            }
            if (!facts.is_error() || pace > 1)
                && row.class != Class::Failure
                && let Some(shape) = shape_of(row.text())
            {
                let count = shapes.entry(shape).or_default();
                *count += 1;
                if *count > MOST_ALIKE {
                    wait += pace * FLOOD_LINE;
                    self.waits[at] = self.waits[at].min(wait + pace * (FLOOD + *count * FLOOD_STEP));
                    continue;
                }
            }
            wait += pace * (1 + row.text().len().min(400) / BYTES_PER_TOKEN);
            self.waits[at] = self.waits[at].min(wait);
            // What came before the exit of a step that passed is no part of this one.
            if facts.role == Role::PassingExit {
                return;
            }
        }
    }
}

/// The same for lines that begin with one word and have as many words, as the steps of an installation do.
fn shape_of(text: &str) -> Option<u64> {
    let first = text.split_ascii_whitespace().find(|word| word.contains(char::is_alphabetic))?;
    Some(hash((template_of(first), text.split_ascii_whitespace().count())))
}
