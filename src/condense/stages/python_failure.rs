//! The long tracebacks of Python test runners, which print each frame's whole function. The project's frames stay
//! whole; of a library's, the failing statement, the message and the arguments of the call that raised do.

use crate::condense::apply::{Row, scan};
use crate::condense::call::Call;
use crate::condense::edit::{Class, Kind, Proposals, Trace};
use crate::condense::origin::is_foreign;
use crate::condense::text::facts::Role;
use crate::condense::text::{is_path, split_number, starts_with_any};

const LONGEST_FRAME: usize = 2000;
/// Fewer lines cost less than their note.
const LEAST_HIDDEN: usize = 4;

pub fn propose(rows: &[Row], call: &Call, out: &mut Proposals) {
    scan(rows, |at| {
        if rows[at].class() != Class::Failure || !rows[at].text().starts_with("_ _ _") {
            return 1;
        }
        let frame = rows[at + 1..].iter().take(LONGEST_FRAME);
        let frame = frame.take_while(|row| row.is_open() && !starts_with_any(row.text(), &["_ _ _", "___", "==="]));
        let Some((length, path)) = frame.enumerate().find_map(|(index, row)| Some((index, location(row.text())?)))
        else {
            return 1;
        };
        let frame = &rows[at + 1..][..length];
        let lead = frame.iter().position(|row| row.text().starts_with(">   ")).unwrap_or(0);
        // The frame opens with its arguments. Those of the call that raised say what went wrong.
        let has_raised = frame.iter().any(|row| row.facts(call).role == Role::Message);
        let values = if has_raised { frame[..lead].iter().take_while(|row| row.indent() == 0).count() } else { 0 };
        if lead - values >= LEAST_HIDDEN && is_foreign(path, call) {
            let note = "    [… {n} line{s} of a library's source hidden]".to_owned();
            out.hiding("library frames").hide(Kind::Frames, at + 1 + values..=at + lead, Trace::Count(note));
        }
        length + 1
    });
}

/// The path of `tests/test_cart.py:49: AssertionError` or `tests/test_cart.py:49:`.
fn location(text: &str) -> Option<&str> {
    let (path, rest) = text.split_once(':')?;
    let (number, after) = split_number(rest);
    (is_path(path) && !number.is_empty() && after.starts_with(':') && !after.starts_with(": in ")).then_some(path)
}
