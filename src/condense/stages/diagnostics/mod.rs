//! Compilers' and linters' findings. Each stays as it was printed, less its stock notes, and a warning that names its
//! subject less its excerpt. One that says the same as an earlier one adds only its place to that.

mod excerpted;
mod located;
mod same;

use std::ops::Range;
use std::rc::Rc;

use crate::condense::apply::{Row, scan};
use crate::condense::call::Call;
use crate::condense::edit::{Class, Kind, Mark, Proposals, Rank, Trace, Unit};
use crate::table::Shape;

/// One finding, in whichever style it was printed.
struct Finding<'r> {
    start: usize,
    /// What each of its rows is.
    parts: Vec<Part>,
    place: Place<'r>,
    message: &'r str,
    is_error: bool,
    /// Nothing that follows it can be more of its message.
    is_closed: bool,
    /// The row above that names its file or its function.
    scope: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place<'r> {
    path: &'r str,
    line: &'r str,
    /// Empty where the tool gave none.
    column: &'r str,
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    /// The message and the place.
    Head,
    /// The same in a table under a file's name, which stays as it is.
    TableRow,
    /// Says what is wrong here or what to do; findings that differ in it are not the same.
    Text,
    /// The same, beside the marks that point into the source.
    Label,
    /// Quoted source, the marks under it and the gutter around it.
    Source,
    /// The code that the tool suggests.
    Fix,
    /// A note that every finding of the kind has.
    StockNote,
    /// A step or a note inside a system header.
    System,
}

impl Finding<'_> {
    fn rows(&self) -> Range<usize> {
        self.start..self.start + self.parts.len()
    }

    fn rows_of(&self, wanted: &[Part]) -> impl Iterator<Item = usize> {
        self.rows().zip(&self.parts).filter(|(_, part)| wanted.contains(part)).map(|(at, _)| at)
    }
}

pub fn propose(rows: &[Row], call: &Call, out: &mut Proposals) {
    let mut runs = Vec::new();
    scan(rows, |start| {
        let findings = run(rows, start, call);
        let length = findings.last().map_or(1, |last| last.rows().end - start);
        if !findings.is_empty() {
            runs.push(findings);
        }
        length
    });
    runs.iter().for_each(|findings| mark(findings, out));
    let groups = same::groups(rows, &runs, call);
    for group in &groups {
        trim(rows, group.first, out);
    }
    same::join(rows, &groups, out);
}

/// Whether the row may be part of a finding. Inside a failure's report, a finding is part of what the test printed.
fn is_free(row: &Row, call: &Call) -> bool {
    // What a filter picked out of a build's output is that build's findings, but a search hit is a file's text.
    let is_filtered = row.class == Class::Answer && call.is_selection() && !call.expects(Shape::Search);
    row.is_loose() || (row.is_open() && is_filtered)
}

/// The findings that follow each other from `start` on.
fn run<'r>(rows: &'r [Row], start: usize, call: &Call) -> Vec<Finding<'r>> {
    let (mut findings, mut at, mut scope) = (Vec::<Finding>::new(), start, None);
    while let Some(row) = rows.get(at).filter(|row| is_free(row, call) && row.heading() == rows[start].heading()) {
        if row.is_blank() && !findings.is_empty() {
            at += 1;
            continue;
        }
        let listed = located::under_heading(rows, at);
        if !listed.is_empty() {
            at += 1 + listed.len();
            findings.extend(listed);
        } else if located::names_a_function(row.text()) && located::finding(rows, at + 1, call).is_some() {
            scope = Some(at);
            at += 1;
        } else if let Some(finding) = excerpted::finding(rows, at, call).or_else(|| located::finding(rows, at, call)) {
            scope = scope.filter(|&scope| rows[scope].text().starts_with(finding.place.path));
            // A tool that has given two findings in one line each does not wrap its messages.
            let follows_a_line = findings.last().is_some_and(|last| last.parts.len() == 1);
            if let Some(last) = findings.last_mut() {
                last.is_closed = true;
            }
            at = finding.rows().end;
            findings.push(Finding { scope, is_closed: finding.is_closed || follows_a_line, ..finding });
        } else {
            break;
        }
    }
    findings
}

fn mark(findings: &[Finding], out: &mut Proposals) {
    for scoped in findings.chunk_by(|a, b| a.scope == b.scope) {
        let heading: Option<Rc<Unit>> = scoped[0].scope.map(|at| {
            let unit = Unit::new(0);
            out.mark_one(at, Mark::of(class(scoped.iter().any(|finding| finding.is_error))).within(&unit).settled());
            unit
        });
        for finding in scoped {
            let unit = Unit::under(heading.as_ref(), if finding.is_error { 0 } else { Unit::LATE });
            out.mark(finding.rows(), Mark::of(class(finding.is_error)).within(&unit).settled());
            if finding.is_error
                && let Some(head) = finding.rows_of(&[Part::Head, Part::TableRow]).next()
            {
                out.mark_one(head, Mark::default().ranked(Rank::Outline));
            }
        }
    }
}

fn class(is_error: bool) -> Class {
    if is_error { Class::Failure } else { Class::Unknown }
}

fn trim(rows: &[Row], finding: &Finding, out: &mut Proposals) {
    if rows[finding.start].class == Class::Answer {
        return;
    }
    let system: Vec<usize> = finding.rows_of(&[Part::System]).collect();
    for run in system.chunk_by(|a, b| a + 1 == *b) {
        let note = "[… {n} line{s} in system headers]".to_owned();
        out.hiding("notes in system headers").hide(Kind::Frames, run.iter().copied(), Trace::Count(note));
    }
    // A warning that names what it is about needs no excerpt to say so, unless a remedy is written into the excerpt.
    let has_a_remedy = finding.rows_of(&[Part::Label]).any(|at| rows[at].text().contains("help:"));
    let is_plain = !finding.is_error && finding.is_closed && finding.message.contains(['`', '\'', '"', '‘']);
    if is_plain && !has_a_remedy {
        let excerpt = finding.rows_of(&[Part::Source, Part::Label, Part::StockNote]);
        out.hiding("code quoted in warnings").hide(Kind::Noise, excerpt, Trace::Nothing);
    } else {
        out.hiding("stock notes").hide(Kind::Frames, finding.rows_of(&[Part::StockNote]), Trace::Nothing);
    }
}
