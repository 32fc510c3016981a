//! The rows that stand for hidden ones, and how neighbouring ones add up.

use super::row::{Form, Row};
use crate::condense::edit::Reason;
use crate::condense::text::is_same;

/// The mark that stands for a hidden row.
pub fn gap_for<'a>(row: &Row<'a>, label: &str, reason: &Reason) -> Row<'a> {
    let form = match &row.form {
        Form::Gap { .. } => row.form.clone(),
        Form::Made(lines) => Form::Gap { rows: 1, is_a_range: lines.contains(&row.first) },
        _ => Form::Gap { rows: 1, is_a_range: true },
    };
    Row { unit: None, ..row.stand_in(label.to_owned(), form, reason) }
}

/// Adds a row, unless the last can stand for it too.
#[inline]
pub fn append<'a>(rows: &mut Vec<Row<'a>>, row: Row<'a>) {
    if !rows.last_mut().is_some_and(|last| absorb(last, &row)) {
        rows.push(row);
    }
}

/// Equal counts side by side add up, and so do gaps with the same label. Says whether these two did.
pub fn absorb(last: &mut Row, row: &Row) -> bool {
    if row.is_a_line() || !is_same(&last.text, &row.text) || last.sent.is_some() != row.sent.is_some() {
        return false;
    }
    match (&mut last.form, &row.form) {
        (Form::Count(total), Form::Count(more)) if last.heading == row.heading => *total += more,
        (Form::Pointer { targets, times }, Form::Pointer { targets: same, times: more }) if targets == same => {
            *times += more;
        }
        (Form::Gap { rows, is_a_range }, Form::Gap { rows: more, is_a_range: adds_lines }) => {
            *rows += more;
            if !adds_lines {
                return true;
            }
            if !*is_a_range {
                (*is_a_range, last.first, last.last) = (true, row.first, row.last);
            }
        }
        _ => return false,
    }
    (last.first, last.last) = (last.first.min(row.first), last.last.max(row.last));
    true
}
