//! Tables lose their padding and their borders. Past the budget, unusual rows are the ones kept.

use crate::condense::line::{Line, Rank, Step, run_of, scan};
use crate::condense::stages::Context;
use crate::condense::text::{commonest, squeeze};
use crate::condense::unusual::{self, Cell};
use crate::table::format::Shape;

const LEAST_ROWS: usize = 4;

pub fn condense(lines: &mut Vec<Line>, context: &Context) {
    scan(lines, ruled);
    let expected = context.expects(Shape::Table);
    scan(lines, |rest, out| aligned(rest, expected, out));
}

fn is_rule(text: &str) -> bool {
    let drawn = |c: char| matches!(c, '-' | '+' | '=' | '|' | ':' | ' ' | '─'..='╿');
    text.len() >= 5 && text.chars().all(drawn) && text.contains(['-', '=', '─', '━', '═'])
}

fn is_bar(c: char) -> bool {
    matches!(c, '|' | '│' | '┃' | '║')
}

/// Columns between bars, with a rule above or below the first row.
fn ruled<'a>(lines: &[Line<'a>], out: &mut Vec<Line<'a>>) -> Step {
    if !lines.iter().take(2).any(|line| is_rule(&line.text)) {
        return Step::Skip(1);
    }
    let count = run_of(lines, |text| text.contains(is_bar) || is_rule(text));
    let rows: Vec<_> = lines[..count].iter().filter(|line| !is_rule(&line.text)).collect();
    let framed = rows.iter().all(|line| line.text.trim_ascii().starts_with(is_bar) && line.text.ends_with(is_bar));
    let cells: Vec<Vec<&str>> =
        rows.iter().map(|line| line.text.split(is_bar).map(str::trim_ascii).collect()).collect();
    let cells: Vec<&[&str]> =
        cells.iter().map(|row| if framed { row.get(1..row.len() - 1).unwrap_or_default() } else { row }).collect();
    let (width, regular) = commonest(cells.iter().map(|row| row.len())).unwrap_or_default();
    if rows.len() < 2 || regular * 10 < cells.len() * 8 || width < 2 {
        return Step::Skip(count);
    }
    write(&rows, &cells, |row| cells[row].join("|"), out);
    Step::Took(count)
}

/// Columns lined up with blanks.
fn aligned<'a>(lines: &[Line<'a>], expected: bool, out: &mut Vec<Line<'a>>) -> Step {
    // A table is known by its heading, or by the command; otherwise this would claim every aligned log.
    let heading = |text: &str| {
        text.trim_ascii_start().starts_with(|c: char| c.is_ascii_uppercase())
            && !text.bytes().any(|byte| byte.is_ascii_lowercase())
            && text.contains("  ")
    };
    let underlined = lines.get(1).is_some_and(|line| line.text.starts_with("--") && is_rule(&line.text));
    if !lines[0].is_open() || !(expected || underlined || heading(&lines[0].text)) {
        return Step::Skip(1);
    }
    let count = run_of(lines, |text| {
        text.trim_ascii().contains("  ") || is_rule(text) || (expected && text.contains([' ', '\t', '|']))
    });
    let rows: Vec<_> = lines[..count].iter().filter(|line| !is_rule(&line.text)).collect();
    if rows.len() < LEAST_ROWS {
        return Step::Skip(count);
    }
    let gutters = gutters(&rows);
    let cells: Vec<Vec<&str>> = rows.iter().map(|line| split(&line.text, &gutters)).collect();
    let cells: Vec<&[&str]> = cells.iter().map(Vec::as_slice).collect();
    // Where a cell is empty, only the alignment says which column the next one is in.
    let full = !gutters.is_empty() && cells.iter().skip(1).all(|row| row.iter().all(|cell| !cell.is_empty()));
    let text = |row: usize| if full { squeeze(&rows[row].text) } else { rows[row].text.to_string() };
    write(&rows, &cells, text, out);
    Step::Took(count)
}

/// Where columns begin: after a position that is blank in every row.
fn gutters(rows: &[&Line]) -> Vec<usize> {
    let mut filled = [false; 400];
    for row in rows {
        row.text.chars().zip(&mut filled).for_each(|(c, filled)| *filled |= c != ' ');
    }
    let first = filled.iter().position(|filled| *filled).unwrap_or(0);
    let mut starts: Vec<usize> = (first + 1..filled.len()).filter(|&at| filled[at] && !filled[at - 1]).collect();
    // One blank that merely lines up, as inside `3 days ago`, has no padding beside it in any row.
    let padded = |row: &&Line, at: usize| {
        let near: Vec<char> = row.text.chars().skip(at.saturating_sub(2)).take(3).collect();
        matches!(near[..], [' ', _, _] | [_, _, ' '])
    };
    starts.retain(|&at| rows.iter().take(50).any(|row| padded(row, at)));
    starts
}

fn split<'l>(text: &'l str, gutters: &[usize]) -> Vec<&'l str> {
    if gutters.is_empty() {
        return text.split(['\t', '|', ' ']).filter(|cell| !cell.is_empty()).take(32).collect();
    }
    let mut offsets = text.char_indices().map(|(offset, _)| offset);
    let (mut cells, mut start, mut passed) = (Vec::new(), 0, 0);
    for &gutter in gutters {
        let Some(end) = offsets.nth(gutter - passed) else { break };
        cells.push(text[start..end].trim_ascii());
        (start, passed) = (end, gutter + 1);
    }
    cells.push(text[start..].trim_ascii());
    cells
}

fn write<'a>(rows: &[&Line<'a>], cells: &[&[&str]], text: impl Fn(usize) -> String, out: &mut Vec<Line<'a>>) {
    let first = out.len();
    out.extend(rows.iter().enumerate().map(|(row, line)| line.reworded(text(row))));
    out[first].rank = Rank::Outline;
    let mut found = Vec::new();
    for column in 0..cells[0].len().max(cells[1].len()) {
        unusual::find(cells.len() - 1, |row| Cell::new(cells[row + 1].get(column).unwrap_or(&"")), &mut found);
    }
    found.into_iter().for_each(|row| out[first + 1 + row].rank = Rank::Unusual);
}
