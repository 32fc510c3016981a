//! What formats say with `explains`: a line that would be noise, such as a compiler's command, stays if it names a file
//! or a folder that a failure names.

use rustc_hash::FxHashSet;

use super::Active;
use crate::condense::apply::Row;
use crate::condense::call::Call;
use crate::condense::edit::{Class, Mark, Proposals, Rank};

/// A linker's error can name every object, and then explains nothing by them.
const MOST_LINES: usize = 4;

pub fn propose(rows: &[Row], active: &Active, call: &Call, out: &mut Proposals) {
    let patterns = active.matchers.any(active.formats.iter().flat_map(|format| &format.rules.explains));
    if patterns.is_empty() {
        return;
    }
    let open = (0..rows.len()).filter(|&at| rows[at].is_open());
    let (candidates, others): (Vec<usize>, Vec<usize>) =
        open.partition(|&at| rows[at].is_loose() && patterns.is_match(rows[at].text()));
    if candidates.is_empty() {
        return;
    }
    let failures =
        others.iter().map(|&at| &rows[at]).filter(|row| row.class == Class::Failure || row.facts(call).is_error());
    let named: FxHashSet<&str> = failures.flat_map(|row| words(row.text())).collect();
    let explaining = candidates.into_iter().rev().filter(|&at| files(rows[at].text()).any(|file| named.contains(file)));
    for at in explaining.take(MOST_LINES) {
        out.mark_one(at, Mark::default().ranked(Rank::Outline).protected());
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', ':', '[', ']', '(', ')', '\'', '"', '`', ',']).filter(|word| !word.is_empty())
}

/// The words after the program that look like paths, and the one that `-o` names.
fn files(text: &str) -> impl Iterator<Item = &str> {
    let pairs = words(text).zip(words(text).skip(1));
    pairs
        .filter(|(before, word)| *before == "-o" || (word.contains(['.', '/']) && !word.starts_with('-')))
        .map(|(_, word)| word)
}
