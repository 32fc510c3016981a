//! Compares the messages of like failures word by word, as the columns of a table.

use rustc_hash::FxHashSet;

use super::report::{CUT_SHORT, Report};
use crate::condense::text::unusual::{self, Cell};
use crate::condense::text::{gather, hash};

/// A column tells causes apart if it has no more values than this, and this many rows for each of them.
const FEW_VALUES: usize = 8;
const ROWS_PER_VALUE: usize = 4;
/// Fewer reports than this get a row each, in which their values can be compared.
const LEAST_SORTED: usize = 30;
const MOST_COLUMNS: usize = 200;

/// The messages that have equally many words, each with the position of its report.
type Table<'r> = Vec<(usize, Vec<&'r str>)>;

fn tables<'r>(reports: &[&Report<'r>]) -> Vec<Table<'r>> {
    let mut rows = Vec::new();
    for (at, report) in reports.iter().enumerate() {
        let words =
            report.message.iter().flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"-._".contains(c)));
        let words: Vec<&str> =
            words.filter(|word| !word.is_empty() && !word.ends_with(CUT_SHORT)).take(MOST_COLUMNS).collect();
        rows.push((words.len(), (at, words)));
    }
    gather(rows).into_iter().map(|(_, table)| table).collect()
}

/// Sorts the reports by the values that only vary a little, such as a status, and not by those that each has its own
/// of, such as an id. They stay together if they are few, or if that would give many kinds.
pub fn kinds<'g, 'r>(reports: Vec<&'g Report<'r>>) -> Vec<Vec<&'g Report<'r>>> {
    if reports.len() < LEAST_SORTED || reports.iter().all(|report| report.wording == reports[0].wording) {
        return vec![reports];
    }
    let mut keys = vec![0; reports.len()];
    for table in tables(&reports) {
        let width = table[0].1.len();
        table.iter().for_each(|(at, _)| keys[*at] = hash(width));
        for column in 0..width {
            let values: FxHashSet<&str> = table.iter().map(|(_, words)| words[column]).collect();
            if values.len() <= FEW_VALUES.min(table.len() / ROWS_PER_VALUE) {
                table.iter().for_each(|(at, words)| keys[*at] = hash((keys[*at], words[column])));
            }
        }
    }
    let kinds = gather(keys.into_iter().zip(reports.iter().copied()));
    if kinds.len() > FEW_VALUES.min(reports.len() / ROWS_PER_VALUE) {
        return vec![reports];
    }
    kinds.into_iter().map(|(_, same)| same).collect()
}

/// The positions of the reports with a value that stands out, and of the first of each length.
pub fn odd_ones(reports: &[&Report]) -> FxHashSet<usize> {
    let mut odd = FxHashSet::default();
    for table in tables(reports) {
        let mut found = vec![0];
        for column in 0..table[0].1.len() {
            unusual::find(table.len(), |row| Cell::new(table[row].1[column]), &mut found);
        }
        odd.extend(found.into_iter().map(|row| table[row].0));
    }
    odd
}
