//! The long tracebacks of Python test runners, which print each frame's whole function: the lines
//! that lead to the failing one stay, with the values and the message.

use super::trace::is_foreign;
use crate::condense::line::{Line, State, Step, hide, scan};
use crate::condense::text::{is_path, split_number};

/// Lines of source kept above the one that failed: in the test itself, and in what it called.
const LEAD_IN_TEST: usize = 6;
const LEAD_IN_CALLEE: usize = 2;
const LONGEST_FRAME: usize = 600;

pub fn condense(lines: &mut Vec<Line>) {
    scan(lines, |rest, out| {
        let first = &rest[0];
        let inner = first.text.starts_with("_ _ _ _ _ ");
        if first.state != State::Guarded || !(inner || (first.text.starts_with("__") && first.text.ends_with("__"))) {
            return Step::Skip(1);
        }
        let within = rest[1..]
            .iter()
            .take(LONGEST_FRAME)
            .take_while(|line| line.is_unshaped() && !line.text.starts_with(['_', '=']));
        let end = within.enumerate().find_map(|(at, line)| Some((at + 1, location(&line.text)?)));
        let Some((end, path)) = end.filter(|(end, _)| rest[..*end].iter().any(|line| line.text.starts_with(">   ")))
        else {
            return if inner { Step::Took(1) } else { Step::Skip(1) };
        };
        if !inner {
            out.push(first.clone());
        }
        frame(&rest[1..end], inner, inner && is_foreign(path), out);
        out.push(rest[end].shaped());
        Step::Took(end + 1)
    });
}

/// The path of `tests/test_cart.py:49: AssertionError` or `tests/test_cart.py:49:`.
fn location(text: &str) -> Option<&str> {
    let (path, rest) = text.split_once(':')?;
    let (number, after) = split_number(rest);
    (is_path(path) && !number.is_empty() && after.starts_with(':') && !after.starts_with(": in ")).then_some(path)
}

fn frame<'a>(lines: &[Line<'a>], inner: bool, foreign: bool, out: &mut Vec<Line<'a>>) {
    let failing = lines.iter().position(|line| line.text.starts_with(">   ")).unwrap_or(0);
    let opens = |line: &Line| ["    def ", "    async def ", "    @"].iter().any(|start| line.text.starts_with(start));
    let source = lines[..failing].iter().position(opens).unwrap_or(failing);
    // An object's address tells nothing that its place in the trace does not.
    let is_address = |text: &str| text.starts_with("self = <") && text.contains(" 0x") && text.ends_with('>');
    let telling = |line: &&Line| !line.is_blank() && !is_address(&line.text);
    out.extend(lines[..source].iter().filter(|line| line.wanted || (!foreign && telling(line))).map(Line::shaped));

    let listing: Vec<Line> = lines[source..failing].iter().filter(|line| !line.is_blank()).cloned().collect();
    let lead = if foreign {
        0
    } else if inner {
        LEAD_IN_CALLEE
    } else {
        LEAD_IN_TEST
    };
    let signature = listing.iter().position(|line| line.text.contains("def ")).map_or(0, |at| at + 1);
    let resume = listing.len().saturating_sub(lead);
    if resume > signature + 1 {
        out.extend(listing[signature.saturating_sub(1)..signature].iter().map(Line::shaped));
        hide(&listing[signature..resume], "    [… {n} line{s}]", out);
        out.extend(listing[resume..].iter().map(Line::shaped));
    } else {
        out.extend(listing.iter().map(Line::shaped));
    }
    let says = |line: &&Line| !line.text.bytes().all(|byte| b" ^~".contains(&byte)) && line.text != "E";
    // Past the budget, the failing line and its message are what each failure keeps first.
    let message = lines[failing..].iter().filter(says).enumerate();
    out.extend(message.map(
        |(depth, line)| if line.text.starts_with('E') { line.shaped().at_depth(depth / 2) } else { line.shaped() },
    ));
}
