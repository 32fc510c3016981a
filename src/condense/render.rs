//! Writes rows out, with their headings, counts and the marks of gaps.

use super::apply::{Form, Row};
use super::text::fill_count;

pub fn text<'r, 'a: 'r>(rows: impl IntoIterator<Item = &'r Row<'a>>) -> Vec<u8> {
    let rows: Vec<&Row> = rows.into_iter().collect();
    let mut out = Vec::new();
    let (mut heading, mut samples) = (None, 0);
    let mut order = in_patch_order(&rows).into_iter().peekable();
    while let Some(at) = order.next() {
        let row = rows[at];
        // A heading is written wherever it changes, so no cut can leave a row under another's.
        if !row.is_gap() && row.heading() != heading && (row.heading().is_some() || !row.is_blank()) {
            heading = row.heading();
            let has_a_blank = out.is_empty() || out.ends_with(b"\n\n");
            if !has_a_blank {
                out.push(b'\n');
            }
            if let Some(heading) = heading {
                write_line(&mut out, heading);
            }
        }
        match row.form {
            Form::Count(count) | Form::Pointer { times: count, .. } => {
                write_line(&mut out, fill_count(row.text(), count))
            }
            Form::Gap { .. } => write_line(&mut out, format!("[… {}]", gap(&rows, at))),
            Form::Line | Form::Made(_) => write_line(&mut out, row.output()),
        }
        samples += usize::from(row.alike > 0);
        // The lines of a block that recurs share one count.
        let goes_on =
            order.peek().is_some_and(|&next| rows[next].alike == row.alike && rows[next].heading() == heading);
        if samples > 0 && !goes_on {
            let next = order.next_if(|&next| rows[next].is_gap() && rows[next].is_blank());
            write_line(&mut out, likeness(&rows, row.alike, std::mem::take(&mut samples), next));
        }
    }
    out
}

fn write_line(out: &mut Vec<u8>, line: impl AsRef<[u8]>) {
    out.extend_from_slice(line.as_ref());
    out.push(b'\n');
}

/// A note between the hunks of one file would break the patch, so it waits until the file's last hunk.
fn in_patch_order(rows: &[&Row]) -> Vec<usize> {
    let (mut ordered, mut waiting) = (Vec::new(), Vec::new());
    for (at, row) in rows.iter().enumerate() {
        if row.is_in_a_hunk() {
            ordered.push(at);
        } else if row.is_a_line() {
            ordered.append(&mut waiting);
            ordered.push(at);
        } else {
            waiting.push(at);
        }
    }
    ordered.append(&mut waiting);
    ordered
}

/// For rows that end inside a patch's file, which may go on: the positions of the notes that wait for its end.
pub fn still_waiting(rows: &[Row]) -> Vec<usize> {
    let mut waiting = Vec::new();
    for (at, row) in rows.iter().enumerate().rev().filter(|(_, row)| !row.is_in_a_hunk()) {
        let is_a_quote = matches!(row.form, Form::Made(_)) && at > 0 && rows[at - 1].is_gap();
        if !row.is_gap() && !is_a_quote {
            break;
        }
        waiting.push(at);
    }
    waiting
}

/// What the gap at this position says: which lines it hides, and what they were.
fn gap(rows: &[&Row], at: usize) -> String {
    let row = rows[at];
    let (first, mut last) = (row.first, row.last);
    // A count that was cut may have stood for lines further down, which are no part of this range.
    let next =
        rows[at + 1..].iter().find(|next| next.is_a_line() || matches!(next.form, Form::Gap { is_a_range: true, .. }));
    if let Some(next) = next.filter(|next| next.first > first) {
        last = last.min(next.first - 1);
    }
    let place = match row.form {
        Form::Gap { rows, is_a_range: false } => fill_count("{n} line{s}", rows),
        _ if first == last => format!("line {first}"),
        _ => format!("lines {first}-{last}"),
    };
    if row.is_blank() { format!("{place} hidden") } else { format!("{place} hidden: {}", row.text()) }
}

/// The count under a sample, with the gap that follows it.
fn likeness(rows: &[&Row], alike: u64, samples: usize, next: Option<usize>) -> String {
    let above = if samples == 1 { "the line above".to_owned() } else { format!("each of the {samples} lines above") };
    let Some(next) = next else { return format!("[{alike} hidden lines are like {above}]") };
    let (first, last) = (rows[next].first, rows[next].last);
    if samples == 1 && last - first + 1 == alike {
        format!("[… {}, like {above}]", gap(rows, next))
    } else {
        format!("[… {}; in all, {alike} hidden lines are like {above}]", gap(rows, next))
    }
}
