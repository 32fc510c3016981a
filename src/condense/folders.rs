//! The layout in which a folder is named once, for the stages that list paths.

use rustc_hash::FxHashSet;

use super::edit::{Draft, Rank};
use super::text::{gather, split_path};

/// Wrapped so that the budget can cut between lines.
const NAMES_PER_LINE: usize = 40;
/// This many names that differ only in their numbers make the others in their folder unusual.
const LEAST_SERIES: usize = 20;

/// Lines such as `src/api/: order.py user.py` for paths without blanks, each given with its row, in their order.
pub fn by_folder(paths: &[(usize, &str)]) -> Vec<Draft> {
    let write = |run: &[(usize, &str)]| {
        let names: Vec<_> = run.iter().map(|&(at, path)| (at, split_path(path).1)).collect();
        in_folder(split_path(run[0].1).0, &names)
    };
    paths.chunk_by(|a, b| split_path(a.1).0 == split_path(b.1).0).flat_map(write).collect()
}

pub fn in_folder(folder: &str, names: &[(usize, &str)]) -> Vec<Draft> {
    let kinds = gather(names.iter().map(|&(at, name)| (name.replace(|c: char| c.is_ascii_digit(), ""), at)));
    let has_series = kinds.iter().any(|(_, members)| members.len() >= LEAST_SERIES);
    let unusual: FxHashSet<usize> =
        kinds.iter().filter(|(_, members)| has_series && members.len() == 1).map(|(_, members)| members[0]).collect();
    let write = |part: &[(usize, &str)]| {
        let between = if folder.is_empty() || part.len() == 1 { "" } else { ": " };
        let (shows, names): (Vec<usize>, Vec<&str>) = part.iter().copied().unzip();
        let rank = if shows.iter().any(|at| unusual.contains(at)) { Rank::Unusual } else { Rank::Ordinary };
        Draft::new(format!("{folder}{between}{}", names.join(" ")), shows).ranked(rank)
    };
    names.chunks(NAMES_PER_LINE).map(write).collect()
}
