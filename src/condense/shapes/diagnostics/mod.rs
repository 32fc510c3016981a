//! Compilers' and linters' findings: every error stays readable with its place, and a finding that
//! repeats is given once, with all its places.

mod excerpted;
mod located;

use super::places::{self, Place};
use crate::condense::line::{Line, Rank};
use crate::condense::stages::Context;
use crate::condense::text::{QuickSet, gather, is_record};

/// Past this many kinds of error, the rest give their message, place and labels but no source.
const FULL_ERRORS: usize = 8;
/// Fewer errors than this that say the same are clearer one by one.
const LEAST_ERRORS: usize = 3;
const MORE_SOURCES: usize = 3;
/// Among this many kinds of finding, those of one file stand under its name.
const CROWD: usize = 15;

/// One finding, in whichever style it was printed.
struct Finding<'l> {
    /// The lines it covers.
    start: usize,
    length: usize,
    place: Place<'l>,
    message: String,
    is_error: bool,
    /// Its first line when it stands alone.
    headline: String,
    details: Vec<Detail>,
}

struct Detail {
    text: String,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Quoted source, which the place already points to.
    Source,
    /// Says what is wrong here; findings that differ in it are not the same.
    Label,
    /// Says what to do about this kind of finding.
    Advice,
    /// Code that belongs to the advice above it.
    Suggestion,
}

/// Findings that say the same, in the order they were printed.
struct Group<'f, 'l> {
    findings: Vec<&'f Finding<'l>>,
    wanted: bool,
}

pub fn condense(lines: &mut Vec<Line>, context: &Context) {
    let findings = find(lines, context);
    if findings.is_empty() {
        return;
    }
    let mut gone = vec![false; lines.len()];
    findings.iter().for_each(|finding| gone[finding.start..finding.start + finding.length].fill(true));
    let groups = groups(&findings, lines);
    let mut writer = Writer { errors: 0, advised: QuickSet::default(), crowded: groups.len() >= CROWD };
    let mut replacements = Vec::new();
    let follows = |a: &Group, b: &Group| match (&a.findings[..], &b.findings[..]) {
        ([a], [b]) => a.place.path == b.place.path && gone[a.start..b.start].iter().all(|gone| *gone),
        _ => false,
    };
    for file in groups.chunk_by(follows) {
        let first = file[0].findings[0];
        let headed = writer.crowded && file.len() > 1 && !file.iter().any(|group| group.wanted);
        if headed {
            let heading = lines[first.start].note(format!("{}:", first.place.path)).ranked(Rank::Outline);
            replacements.push((first.start, heading.discounted(super::ASKED_DISCOUNT).exact()));
        }
        for group in file {
            let start = group.findings[0].start;
            let mut written = writer.write(group, headed, &lines[start]);
            // What the intent asks for may have stood in a part that no finding keeps.
            if group.wanted && !written.iter().any(|line| context.intent.mentions(&line.text)) {
                written.extend(
                    lines[start..start + group.findings[0].length].iter().filter(|line| line.wanted).map(Line::shaped),
                );
            }
            replacements.extend(written.into_iter().map(|line| (start, line)));
        }
    }
    let mut replacements = replacements.into_iter().peekable();
    for (at, line) in std::mem::take(lines).into_iter().enumerate() {
        lines.extend(std::iter::from_fn(|| replacements.next_if(|(start, _)| *start == at)).map(|(_, made)| made));
        if !gone[at] {
            lines.push(line);
        }
    }
}

fn groups<'f, 'l>(findings: &'f [Finding<'l>], lines: &[Line]) -> Vec<Group<'f, 'l>> {
    let is_wanted =
        |finding: &Finding| lines[finding.start..finding.start + finding.length].iter().any(|line| line.wanted);
    let key = |finding: &'f Finding| {
        let labels = finding.details.iter().filter(|detail| detail.kind == Kind::Label);
        (
            &finding.message,
            labels.map(|detail| &detail.text).collect::<Vec<_>>(),
            is_wanted(finding).then_some(finding.start),
        )
    };
    let mut groups = Vec::new();
    for ((_, _, wanted), same) in gather(findings.iter().map(|finding| (key(finding), finding))) {
        // A build prints a finding again for each target that holds the file, and again in its summary.
        let same: Vec<_> = gather(same.into_iter().map(|finding| (finding.place, finding)))
            .iter()
            .map(|(_, copies)| copies[0])
            .collect();
        let size = if same[0].is_error && same.len() < LEAST_ERRORS { 1 } else { same.len() };
        groups.extend(same.chunks(size).map(|part| Group { findings: part.to_vec(), wanted: wanted.is_some() }));
    }
    groups.sort_by_key(|group| group.findings[0].start);
    groups
}

struct Writer<'f> {
    errors: usize,
    /// Advice is given once, however many findings it fits.
    advised: QuickSet<&'f str>,
    crowded: bool,
}

impl<'f> Writer<'f> {
    fn write<'a>(&mut self, group: &Group<'f, '_>, headed: bool, origin: &Line<'a>) -> Vec<Line<'a>> {
        let (first, count) = (group.findings[0], group.findings.len());
        let mut written = match count {
            1 if headed => vec![format!("{}: {}", first.place.line, first.message)],
            1 => vec![first.headline.clone()],
            _ => match &places::list(&group.findings.iter().map(|finding| finding.place).collect::<Vec<_>>())[..] {
                [row] => vec![format!("{} [{count}×] {row}", first.message)],
                rows => [format!("{} [{count}×]", first.message)]
                    .into_iter()
                    .chain(rows.iter().map(|row| format!(" {row}")))
                    .collect(),
            },
        };
        let places = written.len();
        self.errors += usize::from(first.is_error);
        // A message that quotes no name needs the source to say what it is about.
        let vague = count == 1 && !first.message.contains(['`', '\'', '"', '‘']);
        let with_source = group.wanted || if first.is_error { self.errors <= FULL_ERRORS } else { vague };
        let mut shown = false;
        for detail in &first.details {
            shown = match detail.kind {
                Kind::Source => with_source,
                Kind::Label => true,
                Kind::Advice => self.advised.insert(&detail.text) || (first.is_error && with_source) || group.wanted,
                Kind::Suggestion => shown,
            };
            written.extend(shown.then(|| format!(" {}", detail.text)));
        }
        // An error that recurs is seldom in the same code, and a few more lines show how it varies.
        let others = group.findings[1..].iter().take(if first.is_error && with_source { MORE_SOURCES } else { 0 });
        let numbered =
            |detail: &&Detail| detail.kind == Kind::Source && detail.text.starts_with(|c: char| c.is_ascii_digit());
        let same_file = others.filter(|other| other.place.path == first.place.path);
        written.extend(
            same_file.filter_map(|other| other.details.iter().find(numbered)).map(|detail| format!(" {}", detail.text)),
        );

        let line = |(at, text): (usize, String)| {
            // Errors outrank warnings, and any finding's place outranks another's details.
            let depth = if at < places { at.min(2) } else { 4 + at } + if first.is_error { 0 } else { 3 };
            let rank = if first.is_error && at == 0 { Rank::Outline } else { Rank::Ordinary };
            let shows = if at == 0 { count } else { usize::from(at >= places) };
            origin.reworded(text).discounted(super::ASKED_DISCOUNT).showing(shows).at_depth(depth).ranked(rank).exact()
        };
        written.into_iter().enumerate().map(line).collect()
    }
}

fn find<'l>(lines: &'l [Line], context: &Context) -> Vec<Finding<'l>> {
    let (mut findings, mut at) = (Vec::new(), 0);
    while at < lines.len() {
        let before = findings.len();
        // Inside a failure's report, a finding is part of what the test printed.
        if lines[at].is_open() && !lines[at].is_blank() && !is_record(&lines[at].text) {
            findings.extend(excerpted::finding(lines, at).or_else(|| located::finding(lines, at, context)));
            if findings.len() == before {
                findings.extend(located::under_heading(lines, at));
            }
        }
        at = findings[before..].last().map_or(at + 1, |last: &Finding| last.start + last.length);
    }
    findings
}
