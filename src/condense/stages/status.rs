//! git's status loses its advice on what to type next, in any language.

use crate::condense::apply::Row;
use crate::condense::call::Call;
use crate::condense::edit::{Kind, Proposals, Trace};
use crate::table::is_listed;

pub fn propose(rows: &[Row], call: &Call, out: &mut Proposals) {
    if !call.runs("git") || call.is_selection() {
        return;
    }
    let is_a_hint =
        |row: &Row| row.is_open() && row.text().ends_with(')') && is_listed(&call.lists().git_advice, row.text());
    out.hiding("git's hints").hide(
        Kind::Boilerplate,
        (0..rows.len()).filter(|&at| is_a_hint(&rows[at])),
        Trace::Nothing,
    );
}
