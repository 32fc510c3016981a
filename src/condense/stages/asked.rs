//! Where the command says that each line was asked for, each line is an answer.

use crate::condense::apply::Row;
use crate::condense::budget::Load;
use crate::condense::call::Call;
use crate::condense::edit::{Class, Mark, Proposals, Rank};

pub fn propose(rows: &[Row], call: &Call, out: &mut Proposals) {
    let is_asked = if call.hint.mixed {
        // Hits cannot be told from another command's noise. They stay, unless the noise would crowd them out.
        call.is_selection() && !Load::of(rows, call).is_over(Class::Answer)
    } else {
        call.expects_an_answer()
    };
    if is_asked {
        out.mark(0..rows.len(), Mark::of(Class::Answer));
    }
    for title in call.titles() {
        if let Some(at) = rows.iter().position(|row| row.text() == title) {
            out.mark_one(at, Mark::default().ranked(Rank::Outline));
        }
    }
}
