//! Writes the surviving lines out, filling in the counts that were left open.

use std::fmt::Write;

use super::line::{Line, Tag};
use super::repeats::similar::Templates;
use super::text::plural;

/// Appends `line` to the survivors. Equal notes side by side add up, and blank lines do not repeat.
pub fn append(held: &mut Vec<Line<'static>>, line: Line) {
    let is_gap = |line: &Line| line.is_blank() && line.state != super::line::State::Exact;
    match (held.last_mut(), line.tag) {
        (Some(Line { tag: Tag::Count(total), text, .. }), Tag::Count(more)) if *text == line.text => *total += more,
        (Some(last), _) if is_gap(last) && is_gap(&line) => last.shows += line.shows,
        _ => held.push(line.into_owned()),
    }
}

/// `last` is the number of the last original line that these stand for.
pub fn text(lines: &[Line], templates: &Templates, last: u64) -> String {
    let mut out = String::new();
    for (at, line) in lines.iter().enumerate() {
        // Writing to a string cannot fail.
        let _ = match line.tag {
            Tag::Text if out.is_empty() && line.is_blank() => continue,
            Tag::Text => out.write_str(&line.text),
            Tag::Count(count) => {
                let text = line.text.replace("{n}", &count.to_string());
                out.write_str(&text.replace("{s}", plural(count as usize)))
            }
            Tag::Sample(template) => write!(out, "{} [{} like this]", line.text, templates.count(template)),
            Tag::Cut(count) => {
                let end = lines.get(at + 1).map_or(last, |next| next.number.saturating_sub(1));
                // A range can be given to `show --lines`, but regrouped lines no longer form one.
                let regrouped = at > 0 && lines[at - 1].number >= line.number;
                if !regrouped && end > line.number && end - line.number + 1 >= count {
                    write!(out, "[… lines {}-{end} hidden]", line.number)
                } else {
                    write!(out, "[… {count} line{} hidden]", plural(count as usize))
                }
            }
        };
        out.push('\n');
    }
    while out.ends_with("\n\n") {
        out.pop();
    }
    out
}

/// How many of `total` original lines the survivors do not display.
pub fn hidden_lines(lines: &[Line], total: u64) -> u64 {
    let shown: u64 = lines.iter().map(|line| u64::from(line.shows)).sum();
    let cut = lines.iter().map(|line| if let Tag::Cut(count) = line.tag { count } else { 0 });
    total.saturating_sub(shown).max(cut.sum())
}
