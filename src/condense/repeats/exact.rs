//! Folds text that is repeated word for word: a line, a cycle of lines, or a block seen earlier.

use crate::condense::line::{Line, State, Tag, bytes_in};
use crate::condense::text::{ByHash, hash};

const LONGEST_CYCLE: usize = 40;
/// Less than this is cheaper to read again than to be sent elsewhere for.
const LEAST_CYCLE_BYTES: usize = 60;
const LEAST_BLOCK_BYTES: usize = 160;

/// With `blocks`, the reader may be referred to an earlier copy that is not right above.
pub fn fold(lines: &mut Vec<Line>, blocks: bool) {
    if lines.len() < 3 {
        return;
    }
    let key = |(at, line): (usize, &Line)| match (line.state, line.tag) {
        (State::Exact, _) | (_, Tag::Sample(_) | Tag::Cut(_)) => at as u64,
        (_, Tag::Count(count)) => hash(line.text.as_bytes()) ^ count,
        (_, Tag::Text) => hash(line.text.as_bytes()),
    };
    let keys: Vec<u64> = lines.iter().enumerate().map(key).collect();
    let mut latest = ByHash::<usize>::default();
    // Where each line last stood, and the folds: start, length and note.
    let mut earlier = Vec::with_capacity(keys.len());
    for (at, key) in keys.iter().enumerate() {
        earlier.push(latest.insert(*key, at));
    }
    let mut folded = vec![false; keys.len()];
    let mut notes = Vec::new();
    let mut at = 0;
    while at < keys.len() {
        let found = cycle(lines, &keys, &earlier, &folded, at)
            .or_else(|| blocks.then(|| block(lines, &keys, &earlier, &folded, at))?);
        let Some((start, length, note)) = found else {
            at += 1;
            continue;
        };
        folded[start..start + length].fill(true);
        notes.push((start, note));
        at = start + length;
    }
    for (start, note) in notes {
        (lines[start], folded[start]) = (note, false);
    }
    let mut folded = folded.into_iter();
    lines.retain(|_| folded.next() != Some(true));
}

type Found<'a> = Option<(usize, usize, Line<'a>)>;

/// The places where the line at `at` stood before, nearest first.
fn sightings(earlier: &[Option<usize>], at: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(earlier[at], |&before| earlier[before])
}

/// The lines just above `at`, repeated from `at` on.
fn cycle<'a>(lines: &[Line<'a>], keys: &[u64], earlier: &[Option<usize>], folded: &[bool], at: usize) -> Found<'a> {
    sightings(earlier, at).take(4).take_while(|from| at - from <= LONGEST_CYCLE).find_map(|from| {
        let period = at - from;
        let same = keys[at..].iter().zip(&keys[from..]).take_while(|(a, b)| a == b).count();
        let times = same / period;
        let length = times * period;
        let least = if times > 1 { LEAST_CYCLE_BYTES } else { LEAST_BLOCK_BYTES };
        // Equal counts side by side are added up later, which says more than that they repeat.
        let adds_up = period == 1 && matches!(lines[at].tag, Tag::Count(_));
        if adds_up || bytes_in(&lines[at..at + length]) < least || folded[from..at].contains(&true) {
            return None;
        }
        let note = match period {
            1 => lines[at].count("[… {n} more time{s}]", times),
            _ => lines[at].count(format!("[… the {period} lines above, {{n}} more time{{s}}]"), times),
        };
        Some((at, length, note))
    })
}

/// A block that was shown before. Its first line stays, and the reader finds the rest under the
/// nearest line like it.
fn block<'a>(lines: &[Line<'a>], keys: &[u64], earlier: &[Option<usize>], folded: &[bool], at: usize) -> Found<'a> {
    if lines[at].text.trim_ascii().len() < 12 {
        return None;
    }
    // An earlier copy that was itself folded is skipped, as the reader will skip it.
    let from = sightings(earlier, at).take(64).find(|&from| !folded[from] && !folded[from + 1])?;
    let pairs = (at + 1..keys.len()).zip(from + 1..at);
    let same = pairs.take_while(|&(new, old)| keys[new] == keys[old] && !folded[old] && !lines[new].wanted).count();
    let repeated = &lines[at + 1..at + 1 + same];
    let length = repeated.iter().rposition(|line| !line.is_blank())? + 1;
    (length >= 3 && bytes_in(repeated) >= LEAST_BLOCK_BYTES)
        .then(|| (at + 1, length, lines[at + 1].count("[… {n} lines as above]", length)))
}
