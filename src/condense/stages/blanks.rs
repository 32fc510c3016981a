//! Blank lines that only stood around noise, or that repeat in chatter.

use crate::condense::apply::Row;
use crate::condense::edit::{Class, Kind, Proposals, Trace};

pub fn propose(rows: &[Row], out: &mut Proposals) {
    out.hide(Kind::Layout, (0..rows.len()).filter(|&at| is_needless(rows, at)), Trace::Nothing);
}

fn is_needless(rows: &[Row], at: usize) -> bool {
    let row = &rows[at];
    let is_spacing = row.is_loose() && row.is_blank() && (row.class == Class::Chatter || row.after_noise);
    is_spacing
        && !row.wanted
        && (at == 0 || at + 1 == rows.len() || (rows[at - 1].is_blank() && !rows[at - 1].is_gap()))
}
