//! Moves a prefix that neighbouring lines share, such as a CI job's name, to a heading above them.

use super::compiled::Compiled;
use super::matcher::{Armed, Grams};
use crate::condense::line::{Line, Step, scan};
use crate::table::format::Heading;

pub fn apply(lines: &mut Vec<Line>, format: &Compiled, grams: &Grams) {
    for (matcher, rule) in &format.headings {
        if let Some(armed) = matcher.within(grams) {
            scan(lines, |rest, out| lift(rest, &armed, rule, out));
        }
    }
}

fn lift<'a>(lines: &[Line<'a>], armed: &Armed, rule: &Heading, out: &mut Vec<Line<'a>>) -> Step {
    let Some((title, _)) = split(&lines[0], armed, rule) else { return Step::Skip(1) };
    if !title.is_empty() {
        out.push(lines[0].note(String::from_utf8_lossy(&title).into_owned()));
    }
    let mut count = 0;
    for line in lines.iter().take_while(|line| line.is_open()) {
        let Some((_, end)) = split(line, armed, rule).filter(|(next, _)| *next == title) else { break };
        let mut rest = line.clone();
        rest.narrow(end, line.text.len());
        out.push(rest);
        count += 1;
    }
    if count < rule.min.max(1) {
        return Step::Skip(count);
    }
    // Otherwise the lines that follow would read as if they stood under the heading too.
    let followed = lines.get(count).is_some_and(|next| !next.is_blank() && split(next, armed, rule).is_none());
    if followed && !title.is_empty() {
        out.push(lines[count].note(""));
    }
    Step::Took(count)
}

/// The heading that a line belongs under, and where its prefix ends.
fn split(line: &Line, armed: &Armed, rule: &Heading) -> Option<(Vec<u8>, usize)> {
    let found = armed.regex_for(&line.text)?.captures(line.text.as_bytes())?;
    let prefix = found.get(0).filter(|prefix| prefix.start() == 0)?;
    let mut title = Vec::new();
    found.expand(rule.title.as_bytes(), &mut title);
    Some((title, prefix.end()))
}
