//! Over the budget, very long lines lose their middle, and share what room there is.

use crate::condense::apply::Row;
use crate::condense::budget::{Load, Pool};
use crate::condense::call::Call;
use crate::condense::edit::{Class, Kind, Proposals};
use crate::condense::text::around;

/// Shorter lines are left to the cut, which takes them whole. An answer's may be paragraphs.
const LONG_CHATTER: usize = 480;
const LONG_ANSWER: usize = 2000;
/// What a token is taken to hold at most when room is shared out.
const BYTES_PER_TOKEN: usize = 3;

pub fn propose(rows: &[Row], call: &Call, out: &mut Proposals) {
    if rows.iter().all(|row| row.text().len() <= LONG_CHATTER) {
        return;
    }
    let load = Load::of(rows, call);
    for pool in load.pools_over() {
        let least = if matches!(pool, Pool::Chatter | Pool::Log) { LONG_CHATTER } else { LONG_ANSWER };
        let members = (0..rows.len()).filter(|&at| load.pool(rows[at].class) == pool);
        let long: Vec<usize> = members
            .filter(|&at| rows[at].text().len() > least && !rows[at].is_rigid() && !rows[at].text().contains('\n'))
            .collect();
        // Half of the room is left to the other lines.
        let share = load.room(pool) / 2 / long.len().max(1);
        for (index, &at) in long.iter().enumerate() {
            let (row, text) = (&rows[at], rows[at].untrimmed());
            let density = (text.len() / row.tokens()).clamp(1, BYTES_PER_TOKEN);
            let most = (share * density).max(least.min(load.room(pool)) / 2);
            if text.len() < most * 2 {
                continue;
            }
            let mut spans: Vec<_> = call.intent.position(text).map(|at| at..at).into_iter().collect();
            // An expected and a received value are alike but for one place.
            if row.class == Class::Failure {
                let neighbours = [long[..index].last(), long.get(index + 1)].into_iter().flatten();
                spans
                    .extend(neighbours.filter_map(|&other| last_difference(text, rows[other].text())).map(|at| at..at));
            }
            let reach = most / (4 + 2 * spans.len());
            spans.extend([0..reach * 2, text.len()..text.len()]);
            out.reword(Kind::Cut, at, around(text, spans, reach));
        }
    }
}

/// Counted from the end, since the two begin with different labels.
fn last_difference(text: &str, other: &str) -> Option<usize> {
    let same = text.bytes().rev().zip(other.bytes().rev()).position(|(a, b)| a != b)?;
    Some(text.len() - same)
}
