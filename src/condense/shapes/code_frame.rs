//! Excerpts of source around an error: the line that is pointed at stays, its neighbours go.

use crate::condense::line::{Line, Step, parse_run, scan};
use crate::condense::text::split_number;

#[derive(PartialEq)]
enum Row {
    Source,
    Marked,
    Caret,
}

pub fn condense(lines: &mut Vec<Line>) {
    scan(lines, |rest, out| {
        let rows = parse_run(rest, row);
        // Without a caret it may be a numbered listing that someone asked for.
        if rows.len() < 3 || !rows.contains(&Row::Caret) {
            return Step::Skip(rows.len());
        }
        for (at, line) in rest[..rows.len()].iter().enumerate() {
            let pointed = rows[at] == Row::Marked || (rows[at] == Row::Source && rows.get(at + 1) == Some(&Row::Caret));
            if pointed || line.wanted {
                out.push(line.reworded(format!(" {}", tighten(&line.text))));
            }
        }
        Step::Took(rows.len())
    });
}

fn row(text: &str) -> Option<Row> {
    let text = text.trim_ascii_start();
    let marked = text.strip_prefix("> ");
    let (number, rest) = split_number(marked.unwrap_or(text).trim_ascii_start());
    let code = rest.trim_ascii_start().strip_prefix(['|', '│'])?;
    match (marked, number) {
        (None, "") => {
            (code.contains(['^', '~']) && code.bytes().all(|byte| b" \t^~".contains(&byte))).then_some(Row::Caret)
        }
        (Some(_), _) => Some(Row::Marked),
        _ => Some(Row::Source),
    }
}

/// `  12 |     code` is `12| code`.
pub fn tighten(text: &str) -> String {
    match text.split_once(['|', '│']) {
        Some((number, code)) => format!("{}| {}", number.trim_ascii(), code.trim_ascii_start()),
        None => text.trim_ascii_start().to_owned(),
    }
}
