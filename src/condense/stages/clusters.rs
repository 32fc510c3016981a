//! Gathers rows by template, and finds those of a cluster that say something new.

use rustc_hash::FxHashMap;

use crate::condense::apply::Row;
use crate::condense::call::Call;
use crate::condense::edit::Class;
use crate::condense::text::facts::Role;
use crate::condense::text::template::{self, Field, FieldKind};
use crate::condense::text::{hash, is_number, unusual};

/// A value or a level that changes more often than this is not news.
const MOST_CHANGES: usize = 12;
/// A shift in level is a factor of this much, from the rows before to as many again after.
const SHIFT: f32 = 2.0;
const LEVEL_ROWS: usize = 12;

/// Rows of one template, with the fields of each.
pub struct Cluster {
    pub rows: Vec<usize>,
    width: usize,
    fields: Vec<Field>,
}

/// Whether the row is one step of many, whatever it names: a pass, or a line that begins like `[3/40]` or `[ 3 of 40]`.
pub fn is_a_step(row: &Row, call: &Call) -> bool {
    let counter = row.text().trim_ascii_start().strip_prefix(['[', '(']).and_then(|rest| rest.split_once([']', ')']));
    let counts = counter.is_some_and(|(counter, _)| {
        let (done, total) = counter.split_once('/').or(counter.split_once(" of ")).unwrap_or_default();
        is_number(done.trim_ascii()) && is_number(total.trim_ascii())
    });
    let facts = row.facts(call);
    facts.role == Role::PassedTest || (counts && !facts.is_error())
}

/// The clusters of the rows at these positions. Rows with different keys stay apart.
pub fn clusters(rows: &[Row], keyed: impl IntoIterator<Item = (usize, u64)>, call: &Call) -> Vec<Cluster> {
    let (mut clusters, mut fields) = (Vec::<Cluster>::new(), Vec::new());
    let mut index = FxHashMap::default();
    for (at, key) in keyed {
        let row = &rows[at];
        let template = if row.class != Class::Answer && is_a_step(row, call) {
            hash(row.facts(call).role == Role::PassedTest)
        } else {
            template::read(row.text(), &mut fields)
        };
        let found = *index.entry((template, fields.len(), key)).or_insert(clusters.len());
        if found == clusters.len() {
            clusters.push(Cluster { rows: Vec::new(), width: fields.len(), fields: Vec::new() });
        }
        clusters[found].rows.push(at);
        clusters[found].fields.append(&mut fields);
    }
    clusters
}

impl Cluster {
    /// The fields of its `member`th row.
    pub fn fields(&self, member: usize) -> &[Field] {
        &self.fields[member * self.width..][..self.width]
    }

    fn value(&self, member: usize, column: usize) -> f32 {
        self.fields(member)[column].cell.value
    }

    fn kind(&self, column: usize) -> FieldKind {
        self.fields(0)[column].kind
    }

    /// The members whose value differs from the one before.
    fn changes(&self, column: usize) -> impl Iterator<Item = usize> {
        (1..self.rows.len())
            .filter(move |&member| self.fields(member)[column].cell.key != self.fields(member - 1)[column].cell.key)
    }

    fn step(&self, member: usize, column: usize) -> f32 {
        self.value(member, column) - self.value(member - 1, column)
    }

    /// If the column counts in even steps, the few members at which it does not.
    fn breaks(&self, column: usize) -> Option<Vec<usize>> {
        let mut first_steps = [1, 2, 3].map(|member| self.step(member, column));
        first_steps.sort_by(f32::total_cmp);
        let (usual, most) = (first_steps[1], self.rows.len() / 8);
        let breaks: Vec<_> =
            (1..self.rows.len()).filter(|&member| self.step(member, column) != usual).take(most + 1).collect();
        (usual != 0.0 && self.kind(column) != FieldKind::Measure && breaks.len() <= most).then_some(breaks)
    }

    /// Whether its rows only count up, perhaps with a time or a size. It needs four of them.
    pub fn is_progress(&self) -> bool {
        let (mut counters, mut advances) = (0, false);
        for column in (0..self.width).filter(|&column| self.changes(column).next().is_some()) {
            let setbacks = (1..self.rows.len()).filter(|&member| self.step(member, column) < 0.0);
            match self.kind(column) {
                FieldKind::Measure => {}
                FieldKind::Progress if setbacks.count() <= self.rows.len() / 8 => advances = true,
                _ if self.breaks(column).is_some() => counters += 1,
                _ => return false,
            }
        }
        // Two numbers that both move evenly are a table of values.
        counters == 1 || (counters == 0 && advances)
    }

    /// The members with a rare value, a changed one, or the first of a new level. It needs four of them.
    pub fn news(&self) -> Vec<usize> {
        let mut found = Vec::new();
        for column in (0..self.width).filter(|&column| self.kind(column) != FieldKind::Time) {
            let changes: Vec<_> = self.changes(column).take(MOST_CHANGES + 1).collect();
            if changes.len() <= MOST_CHANGES.min(self.rows.len() / 4) {
                found.extend(changes);
            } else if let Some(breaks) = self.breaks(column) {
                // A step that was skipped may be the only trace of a failure.
                found.extend(breaks.into_iter().take(MOST_CHANGES / 3).flat_map(|member| [member - 1, member]));
            } else if self.kind(column) != FieldKind::Progress {
                unusual::find(self.rows.len(), |member| self.fields(member)[column].cell, &mut found);
                found.extend(self.shifts(column).take(MOST_CHANGES / 3));
            }
        }
        found
    }

    fn shifts(&self, column: usize) -> impl Iterator<Item = usize> {
        (LEVEL_ROWS..(self.rows.len() + 1).saturating_sub(LEVEL_ROWS)).filter(move |&member| {
            self.is_above(member, member - LEVEL_ROWS, column) || self.is_above(member - LEVEL_ROWS, member, column)
        })
    }

    /// Whether every value of the members from `high` on is well above every value of those from `low` on.
    fn is_above(&self, high: usize, low: usize, column: usize) -> bool {
        (high..high + LEVEL_ROWS)
            .all(|high| (low..low + LEVEL_ROWS).all(|low| self.value(high, column) > self.value(low, column) * SHIFT))
    }
}
