//! Moves a prefix that neighbouring lines share, such as a CI job's name, to a heading above them.

use std::rc::Rc;

use regex::bytes::Regex;

use super::Active;
use super::loaded::Loaded;
use super::matcher::Matcher;
use crate::condense::apply::{Row, scan};
use crate::condense::call::Call;
use crate::condense::edit::{Change, Kind, Proposals};
use crate::table::format::Heading;

/// One rule of a format, at work on a window.
struct Lifter<'l> {
    format: &'l Loaded,
    rule: &'l Heading,
    matcher: Matcher<'l>,
    /// For each row, how much the earlier rules have taken off it, as when a job's name comes before a task's.
    lifted: &'l mut [usize],
}

pub fn propose(rows: &[Row], active: &Active, call: &Call, out: &mut Proposals) {
    let mut lifted = Vec::new();
    for format in &active.formats {
        for rule in &format.rules.heading {
            let Some(matcher) = active.matchers.within(&rule.pattern) else { continue };
            lifted.resize(rows.len(), 0);
            let mut lifter = Lifter { format, rule, matcher, lifted: &mut lifted };
            scan(rows, |start| lifter.lift(rows, start, call, out).unwrap_or(1));
        }
    }
}

impl Lifter<'_> {
    /// Lifts the prefix that the rows from `start` on share, and says how many they are.
    fn lift(&mut self, rows: &[Row], start: usize, call: &Call, out: &mut Proposals) -> Option<usize> {
        let first = rows[start].text().get(self.lifted[start]..)?;
        let regex = self.matcher.regex_for(first)?;
        let first_prefix = &first[..prefix(first, regex)?];
        let title = entitle(first, regex, self.rule);
        let mut edits: Vec<(Kind, usize)> = Vec::new();
        for (row, &lifted) in rows[start..].iter().zip(&self.lifted[start..]) {
            let (Some(kind), Some(text)) = (self.format.rewording(row, call), row.text().get(lifted..)) else { break };
            let Some(length) = prefix(text, regex) else { break };
            let is_constant = !self.rule.title.contains('$') || text.get(..length) == Some(first_prefix);
            if !is_constant && entitle(text, regex, self.rule) != title {
                break;
            }
            // Patterns see a line without its trailing blanks, so the blank after a bare prefix is still there.
            edits.push((kind, if length == text.len() { row.untrimmed().len() - lifted } else { length }));
        }
        if edits.len() >= self.rule.min {
            let heading: Option<Rc<str>> = (!title.is_empty()).then(|| String::from_utf8_lossy(&title).into());
            for (at, &(kind, length)) in (start..).zip(&edits) {
                self.lifted[at] += length;
                // A heading that holds all the words of the prefix loses nothing.
                let is_whole =
                    heading.as_ref().is_some_and(|heading| heading.contains(first_prefix.trim_end_matches([':', ' '])));
                let kind = if is_whole && kind != Kind::Custom { Kind::Layout } else { kind };
                out.by(&self.format.author).edit(kind, Change::Unprefix { at, length, heading: heading.clone() });
            }
        }
        Some(edits.len())
    }
}

/// Where the line's prefix ends.
fn prefix(text: &str, regex: &Regex) -> Option<usize> {
    regex
        .find(text.as_bytes())
        .filter(|found| found.start() == 0 && text.is_char_boundary(found.end()))
        .map(|found| found.end())
}

/// The heading that the line belongs under.
fn entitle(text: &str, regex: &Regex, rule: &Heading) -> Vec<u8> {
    let mut title = Vec::new();
    if !rule.title.is_empty()
        && let Some(found) = regex.captures(text.as_bytes())
    {
        found.expand(rule.title.as_bytes(), &mut title);
    }
    title
}
