//! Finds the rows that are made of words which the others do not use.

use crate::condense::apply::Row;
use crate::condense::edit::{Class, Rank};
use crate::condense::text::{hash, head};

/// Words are counted by their hash, in this many slots.
const SLOTS: u64 = 1 << 15;
const COMPARED_BYTES: usize = 300;

/// For each row, how far it stands out among the members. In prose none does.
pub fn rare_rows(rows: &[Row], members: &[usize]) -> Vec<Rank> {
    let mut uses = vec![0u8; SLOTS as usize];
    for slot in members.iter().flat_map(|&at| slots(&rows[at])) {
        uses[slot] = uses[slot].saturating_add(1);
    }
    let few = (2 + members.len() / 500).min(20) as u8;
    let scores: Vec<usize> =
        members.iter().map(|&at| slots(&rows[at]).filter(|&slot| uses[slot] <= few).count()).collect();
    let mut sorted = scores.clone();
    sorted.sort_unstable();
    let usual = sorted.get(sorted.len() * 9 / 10).copied().unwrap_or(0);
    let mut rare = vec![Rank::Ordinary; rows.len()];
    for (&at, score) in members.iter().zip(scores) {
        // Source and prose are full of rare words, and islands of them would only be confetti.
        let stands_out = score > usual * 2 && (usual == 0 || rows[at].class == Class::Chatter);
        if stands_out && usual == 0 {
            rare[at] = Rank::Once;
        } else if stands_out {
            rare[at] = Rank::Unusual;
        }
    }
    rare
}

fn slots<'r>(row: &'r Row) -> impl Iterator<Item = usize> + use<'r> {
    let text = if row.is_a_line() && !row.is_rigid() { head(row.text(), COMPARED_BYTES) } else { "" };
    let words = text.as_bytes().split(|byte| b" \t\":=,();".contains(byte));
    let plain =
        words.filter(|word| word.len() > 1 && word.iter().all(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii()));
    plain.map(|word| (hash(word) % SLOTS) as usize)
}
