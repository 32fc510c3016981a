//! Picks out the rows that differ from the rest of a table, array or log template: a status that
//! hardly occurs, a number far from the others. Such a row is often the failure that nobody worded.

use super::{gather, hash, split_number};

/// A column is judged on at most this many of its rows.
const SAMPLE: usize = 200;
const MOST_PER_COLUMN: usize = 12;
/// Among fewer rows nothing is usual.
const LEAST_ROWS: usize = 8;
const LONGEST_UNIT: usize = 3;
/// A value is rare in under one row of this many, and usual from there on if it has `LEAST_USUAL` rows.
const RARE: usize = 20;
const LEAST_USUAL: usize = 3;
/// A column with no more usual values than this keeps a row for each.
const FEW_VALUES: usize = 8;
/// How many usual values a column may have. Small numbers spread over many are measurements, whose tails are no news.
const MOST_USUAL: usize = 12;
const MOST_USUAL_IF_SMALL: usize = 5;
const SMALL: f32 = 100.0;
/// The percentage of the rows that they must cover, and the same for one or two values.
const USUAL_SHARE: usize = 85;
const USUAL_SHARE_OF_TWO: usize = 60;
/// A number is far out if it is this many spreads away from the middle four fifths, and this share of their top.
const FAR_SPREADS: f32 = 3.0;
const FAR_SHARE: f32 = 0.5;
/// Among sizes and counts from here up, zero stands out however wide they spread.
const WELL_ABOVE_ZERO: f32 = 50.0;

#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub key: u32,
    /// Not a number for text.
    pub value: f32,
}

impl Cell {
    pub fn new(text: &str) -> Self {
        let (digits, unit) = split_number(text.trim_start_matches('-'));
        let unit = unit.strip_prefix('.').map_or(unit, |rest| split_number(rest).1);
        let numeric = !digits.is_empty() && unit.len() <= LONGEST_UNIT && !unit.contains(|c: char| c.is_ascii_digit());
        let value = numeric.then(|| text[..text.len() - unit.len()].parse().ok()).flatten();
        Self { key: hash(text.as_bytes()) as u32, value: value.unwrap_or(f32::NAN) }
    }
}

/// Adds to `found` the rows whose cell in this column is unusual.
pub fn find(rows: usize, cell: impl Fn(usize) -> Cell, found: &mut Vec<usize>) {
    if rows < LEAST_ROWS {
        return;
    }
    // An odd stride does not fall into step with rows that alternate.
    let sample: Vec<Cell> = (0..rows).step_by((rows / SAMPLE) | 1).map(&cell).collect();
    if let Some(usual) = usual_values(&sample) {
        let odd = (0..rows).filter(|&row| !usual.contains(&cell(row).key));
        let groups = gather(odd.map(|row| (cell(row).key, row)));
        let each = (MOST_PER_COLUMN / groups.len().max(1)).max(1);
        let rare = groups.iter().filter(|(_, group)| group.len() <= 2 + rows / RARE);
        found.extend(rare.take(MOST_PER_COLUMN).flat_map(|(_, group)| group.iter().take(each)));
        // A value that is not rare but is not the rule either is worth one look.
        found.extend(groups.iter().take(MOST_PER_COLUMN).map(|(_, group)| group[0]));
        if usual.len() <= FEW_VALUES {
            found.extend(usual.iter().filter_map(|key| (0..rows).find(|&row| cell(row).key == *key)));
        }
    } else if let Some((low, high)) = usual_range(&sample) {
        let odd = (0..rows).filter(|&row| !(low..=high).contains(&cell(row).value));
        let mut odd: Vec<_> = odd.map(|row| (cell(row).value, row)).collect();
        found.extend(odd.first().map(|(_, row)| row));
        odd.sort_by(|a, b| b.0.total_cmp(&a.0));
        found.extend(odd.iter().take(MOST_PER_COLUMN / 2).chain(odd.last()).map(|(_, row)| row));
    }
}

/// The few values that nearly all rows take, if the column is like that.
fn usual_values(sample: &[Cell]) -> Option<Vec<u32>> {
    let mut groups = gather(sample.iter().map(|cell| (cell.key, ())));
    groups.retain(|(_, group)| group.len() >= (sample.len() / RARE).max(LEAST_USUAL));
    let covered: usize = groups.iter().map(|(_, group)| group.len()).sum();
    let most = if sample[0].value < SMALL { MOST_USUAL_IF_SMALL } else { MOST_USUAL };
    let least_share = if groups.len() <= 2 { USUAL_SHARE_OF_TWO } else { USUAL_SHARE };
    (groups.len() <= most && covered * 100 >= sample.len() * least_share)
        .then(|| groups.iter().map(|(key, _)| *key).collect())
}

fn usual_range(sample: &[Cell]) -> Option<(f32, f32)> {
    let mut values: Vec<f32> = sample.iter().map(|cell| cell.value).filter(|value| !value.is_nan()).collect();
    if values.len() * 10 < sample.len() * 9 {
        return None;
    }
    values.sort_by(f32::total_cmp);
    let (low, high) = (values[values.len() / 10], values[values.len() * 9 / 10 - 1]);
    let reach = ((high - low) * FAR_SPREADS).max(high.abs() * FAR_SHARE);
    let floor = if low >= WELL_ABOVE_ZERO {
        (low - reach).max(0.5)
    } else if low >= 0.0 {
        0.0
    } else {
        low - reach
    };
    Some((floor, high + reach))
}

#[cfg(test)]
mod tests {
    use super::{Cell, find};

    fn unusual(column: impl Fn(usize) -> String) -> Vec<usize> {
        let mut found = Vec::new();
        find(300, |row| Cell::new(&column(row)), &mut found);
        found
    }

    #[test]
    fn a_rare_status_stands_out() {
        assert!(unusual(|row| if row == 171 { "503" } else { "200" }.into()).contains(&171));
    }

    #[test]
    fn an_outlier_stands_out_and_a_counter_does_not() {
        assert!(unusual(|row| format!("{}ms", if row == 40 { 9000 } else { 20 + row % 90 })).contains(&40));
        assert!(unusual(|row| row.to_string()).is_empty());
    }
}
