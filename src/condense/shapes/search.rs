//! Search hits: each file is named once, and a line that many files hold is printed once.

use super::places::{self, Place};
use crate::condense::line::{Line, Rank, Step, scan};
use crate::condense::stages::Context;
use crate::condense::text::{common_folder, gather, head, is_path, is_record, split_number, tail};
use crate::table::format::Shape;

const LEAST_HITS: usize = 3;
const LEAST_COPIES: usize = 5;
/// A longer hit is in a minified or generated file, where only the match is of use.
const LONGEST_HIT: usize = 600;
const LEAST_ROOT: usize = 16;

struct Hit<'l> {
    path: &'l str,
    number: &'l str,
    /// All that follows the path: the number, its sign and the text.
    rest: &'l str,
    matched: bool,
}

pub fn condense(lines: &mut Vec<Line>, context: &Context) {
    let expected = context.expects(Shape::Search);
    scan(lines, |rest, out| {
        if is_record(&rest[0].text) {
            return Step::Skip(1);
        }
        let hits = hits(rest, expected);
        if hits.iter().flatten().filter(|hit| !hit.path.is_empty()).count() < LEAST_HITS {
            return Step::Skip(hits.len());
        }
        write(&rest[..hits.len()], &hits, context, out);
        Step::Took(hits.len())
    });
}

/// The hits at the front, with nothing in place of each `--` between groups.
fn hits<'l>(lines: &'l [Line], expected: bool) -> Vec<Option<Hit<'l>>> {
    let mut hits = Vec::new();
    let mut current = "";
    for (at, line) in lines.iter().enumerate().take_while(|(_, line)| line.is_open()) {
        if line.text == "--" && at > 0 {
            hits.push(None);
            continue;
        }
        // A line of context has a dash after its path, so only a nearby match can say where that ends.
        let ahead = || {
            lines[at..]
                .iter()
                .take(12)
                .filter_map(|line| matched(&line.text, expected))
                .find_map(|hit| context_of(&line.text, hit.path))
        };
        let dashed = || (at > 0 || expected) && line.text.split(' ').next().is_some_and(|word| word.contains('-'));
        let found = context_of(&line.text, current)
            .or_else(|| matched(&line.text, expected))
            .or_else(|| dashed().then(ahead)?);
        let Some(hit) = found else { break };
        current = hit.path;
        hits.push(Some(hit));
    }
    hits
}

fn matched(text: &str, expected: bool) -> Option<Hit<'_>> {
    let end = text.bytes().take(400).position(|byte| byte == b':' || byte == b' ')?;
    let (path, rest) = (&text[..end], text[end..].strip_prefix(':')?);
    let number = Some(split_number(rest)).filter(|(_, after)| after.starts_with(':')).map_or("", |(number, _)| number);
    // A date such as `2026-09-21T14:15:00` must not pass for a file, nor a test's id, nor an address.
    let named = is_path(path) && !rest.starts_with(':') && !rest.starts_with("//") && !path.starts_with('[');
    let inside_context = path
        .rsplit('/')
        .next()
        .is_some_and(|name| name.rsplit_once('.').is_some_and(|(_, ending)| ending.contains('-')));
    (named && !inside_context && (expected || !number.is_empty())).then_some(Hit { path, number, rest, matched: true })
}

fn context_of<'l>(text: &'l str, path: &'l str) -> Option<Hit<'l>> {
    let rest = text.strip_prefix(path).filter(|_| !path.is_empty())?;
    let numbered =
        rest.strip_prefix('-').filter(|after| split_number(after).1.starts_with('-') && !after.starts_with('-'));
    rest.starts_with('-').then_some(Hit { path, number: "", rest: numbered.unwrap_or(rest), matched: false })
}

impl Hit<'_> {
    fn text(&self) -> &str {
        if self.number.is_empty() { self.rest } else { &self.rest[self.number.len() + 1..] }
    }
}

fn write<'a>(lines: &[Line<'a>], hits: &[Option<Hit>], context: &Context, out: &mut Vec<Line<'a>>) {
    let root = common_folder(hits.iter().flatten().map(|hit| hit.path));
    let files = gather(hits.iter().flatten().map(|hit| (hit.path, ()))).len();
    let root = if root.len() >= LEAST_ROOT && files > 2 { root } else { "" };
    let mut push =
        |line: Line<'a>, depth: usize| out.push(line.at_depth(depth).discounted(super::ASKED_DISCOUNT).exact());
    if !root.is_empty() {
        push(lines[0].note(format!("under {root}")).ranked(Rank::Outline), 0);
    }
    let with_context = hits.iter().any(|hit| hit.as_ref().is_none_or(|hit| !hit.matched));
    let all = || hits.iter().enumerate().filter_map(|(at, hit)| Some((at, hit.as_ref()?)));
    let mut copies = gather(
        all().filter(|(at, _)| !with_context && !lines[*at].wanted).map(|(at, hit)| (hit.text().trim_ascii(), at)),
    );
    copies.retain(|(text, places)| places.len() >= LEAST_COPIES && text.len() >= 12);
    let mut copied = vec![false; hits.len()];
    copies.iter().flat_map(|(_, places)| places).for_each(|&at| copied[at] = true);

    let single: Vec<_> = all().filter(|(at, _)| !copied[*at]).collect();
    for file in single.chunk_by(|a, b| a.1.path == b.1.path) {
        let (at, path) = (file[0].0, &file[0].1.path[root.len()..]);
        if let [(_, hit)] = file {
            push(lines[at].reworded(format!("{path}:{}", around_match(hit.rest, context))), 0);
            continue;
        }
        push(lines[at].note(format!("{path}:")), 0);
        for (depth, &(at, hit)) in file.iter().enumerate() {
            // Without numbers, only the separator and the colon tell groups and matches apart.
            let bare = hit.number.is_empty() && !hit.rest.starts_with(|c: char| c.is_ascii_digit());
            if depth > 0 && hits[at - 1].is_none() && bare {
                push(lines[at - 1].clone(), depth);
            }
            let lead = if !bare || !hit.matched {
                ""
            } else if with_context {
                ":"
            } else {
                " "
            };
            push(lines[at].reworded(format!("{lead}{}", around_match(hit.rest, context))), depth);
        }
    }
    for (text, group) in copies {
        let place = |&at: &usize| {
            hits[at].as_ref().map(|hit| Place { path: &hit.path[root.len()..], line: hit.number, column: "" })
        };
        let title = format!("[{} hits] {}", group.len(), around_match(text, context));
        push(lines[group[0]].reworded(title).showing(group.len()), 0);
        for (depth, row) in places::list(&group.iter().filter_map(place).collect::<Vec<_>>()).into_iter().enumerate() {
            push(lines[group[0]].note(format!(" in {row}")), depth);
        }
    }
}

/// The start of a very long hit, and the part around the first word of the command that it holds.
fn around_match(text: &str, context: &Context) -> String {
    if text.len() <= LONGEST_HIT {
        return text.to_owned();
    }
    let words = context
        .arguments()
        .filter(|word| !word.starts_with('-'))
        .flat_map(|word| word.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let found =
        context.intent.position(text).or_else(|| words.filter(|word| word.len() >= 3).find_map(|word| text.find(word)));
    let (before, after) = text.split_at(found.unwrap_or(0));
    let (start, end) = (head(before, 120), head(after, 280));
    let near = tail(&before[start.len()..], 120);
    let mark = |cut: usize| if cut == 0 { String::new() } else { format!("[… {cut} bytes]") };
    format!("{start}{}{near}{end}{}", mark(before.len() - start.len() - near.len()), mark(after.len() - end.len()))
}
