//! A line that is repeated word for word is counted, and so is a cycle of lines such as recursion.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::condense::apply::{Form, Row, bytes_in};
use crate::condense::budget::Load;
use crate::condense::call::Call;
use crate::condense::edit::{Class, Kind, Proposals, Trace};
use crate::condense::text::hash;

const LONGEST_CYCLE: usize = 40;
/// A cycle's start is looked for at this many of the places where its first line stood before.
const MOST_SIGHTINGS: usize = 4;
/// Less than this is cheaper to read again than to be sent elsewhere for.
const LEAST_BYTES: usize = 120;
/// Within the budget, lines that nothing has recognised may be a drawing or data unless they are many and wordy.
const LEAST_UNKNOWN: usize = 10;
const LEAST_LETTERS: usize = 12;

struct Repeat {
    rows: Range<usize>,
    of: Range<usize>,
}

struct Finder<'r, 'a> {
    rows: &'r [Row<'a>],
    keys: Vec<u64>,
    /// Where each row's text last stood.
    earlier: Vec<Option<usize>>,
    load: Load,
}

pub fn propose(rows: &[Row], call: &Call, out: &mut Proposals) {
    if bytes_in(rows) < LEAST_BYTES * 2 {
        return;
    }
    let keys: Vec<u64> = rows.iter().enumerate().map(|(at, row)| key(at, row)).collect();
    let mut latest = FxHashMap::default();
    let earlier = keys.iter().enumerate().map(|(at, key)| latest.insert(*key, at)).collect();
    let finder = Finder { rows, keys, earlier, load: Load::of(rows, call) };
    let (mut at, mut shown_from) = (0, 0);
    while at < rows.len() {
        let Some(repeat) = finder.sequel(at).or_else(|| finder.cycle(at, shown_from)) else {
            at += 1;
            continue;
        };
        (at, shown_from) = (repeat.rows.end, repeat.rows.end);
        let note = match repeat.of.len() {
            1 => "[… the line above, {n} more times]".to_owned(),
            lines => format!("[… the {lines} lines above, {{n}} more times]"),
        };
        out.hiding("repeated lines").hide(Kind::Repeat, repeat.rows, Trace::Pointer { note, at: repeat.of });
    }
}

/// The same for rows that one note may stand for.
fn key(at: usize, row: &Row) -> u64 {
    match &row.form {
        Form::Line if !row.is_rigid() && !row.wanted => hash((row.output(), row.heading())),
        Form::Count(count) => hash((row.output(), count)),
        _ => hash(at),
    }
}

impl Finder<'_, '_> {
    /// More of a line whose repeats an earlier window has counted.
    fn sequel(&self, at: usize) -> Option<Repeat> {
        let from = at.checked_sub(2)?;
        let Form::Pointer { targets, .. } = &self.rows[at - 1].form else { return None };
        let times = self.keys[at..].iter().take_while(|key| **key == self.keys[from]).count();
        (times > 0 && **targets == [self.rows[from].first])
            .then_some(Repeat { rows: at..at + times, of: from..from + 1 })
    }

    /// The rows just above `at`, repeated from there on. None of them lies before `shown_from`.
    fn cycle(&self, at: usize, shown_from: usize) -> Option<Repeat> {
        let row = &self.rows[at];
        self.earlier[at]?;
        let least_times = match row.class {
            Class::Chatter | Class::Failure => 2,
            class if self.load.is_over(class) => 2,
            Class::Unknown if row.text().bytes().filter(u8::is_ascii_alphabetic).count() >= LEAST_LETTERS => {
                LEAST_UNKNOWN
            }
            Class::Unknown | Class::Answer => return None,
        };
        let sightings = std::iter::successors(self.earlier[at], |&before| self.earlier[before]).take(MOST_SIGHTINGS);
        sightings.take_while(|&from| from >= shown_from && at - from <= LONGEST_CYCLE).find_map(|from| {
            let same = self.keys[at..].iter().zip(&self.keys[from..]).take_while(|(a, b)| a == b).count();
            let times = same / (at - from);
            let rows = at..at + times * (at - from);
            (times >= least_times && bytes_in(&self.rows[rows.clone()]) >= LEAST_BYTES)
                .then_some(Repeat { rows, of: from..at })
        })
    }
}
