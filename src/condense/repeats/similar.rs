//! Folds lines that share a template, as logs and progress reports do.
//!
//! Rare lines, rare values and the end stay. Lines whose numbers look like results are folded only
//! when the output is over budget.

use super::template::{self, Field, Kind};
use crate::condense::alarm::{Alarm, alarm};
use crate::condense::line::{Line, Rank, Tag, bytes_in};
use crate::condense::stages::Context;
use crate::condense::text::{ByHash, contains_any, starts_with_any};
use crate::condense::{budget, unusual};
use crate::table::format::Shape;

/// A log shorter than this was probably asked for line by line.
const LEAST_LOG: usize = 40;
const LEAST_CLUSTER: usize = 8;
const LEAST_PROGRESS: usize = 10;
/// Fewer lines with durations or sizes in them may be the measurements that were asked for.
const LEAST_MEASURED: usize = 30;
const LAST_LOG_LINES: usize = 5;
/// Up to this many errors or warnings of one template are all shown: each may name a different victim.
const MOST_ERRORS: usize = 10;
const LEAST_REFRAIN: usize = 4;
const MOST_REFRAIN: usize = 60;
const MOST_TEMPLATES: usize = 4096;

/// How often each folded template has occurred, across windows.
#[derive(Default)]
pub struct Templates(ByHash<u64>);

impl Templates {
    pub fn count(&self, template: u64) -> u64 {
        self.0.get(&template).copied().unwrap_or(1)
    }
}

/// The lines of one template: where each is, and where its fields begin.
struct Cluster {
    template: u64,
    width: usize,
    rows: Vec<(u32, u32)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Nature {
    Log,
    Progress,
    Data,
}

pub fn fold(lines: &mut Vec<Line>, context: &Context, templates: &mut Templates) {
    if lines.len() < LEAST_PROGRESS || bytes_in(lines) < 200 {
        return;
    }
    let (mut clusters, fields) = clusters(lines);
    let mut familiar = vec![false; lines.len()];
    clusters.iter().flat_map(|cluster| &cluster.rows[1..]).for_each(|row| familiar[row.0 as usize] = true);
    clusters.retain(|cluster| cluster.rows.len() >= LEAST_CLUSTER);
    let over_budget = budget::is_over_plainly(lines, context.budget);
    let natures: Vec<_> = clusters.iter().map(|cluster| cluster.nature(lines, &fields, context)).collect();
    let logged = clusters.iter().zip(&natures).filter(|(_, nature)| **nature == Nature::Log);
    let long_log = logged.map(|(cluster, _)| cluster.rows.len()).sum::<usize>() >= LEAST_LOG;
    let mut hidden = vec![false; lines.len()];
    let mut samples = Vec::new();
    for (cluster, nature) in clusters.iter().zip(natures) {
        let (size, first) = (cluster.rows.len(), cluster.line(0));
        let due = match nature {
            Nature::Log => over_budget || (long_log && !context.is_query()),
            Nature::Progress => size >= LEAST_PROGRESS && (over_budget || !context.is_query()),
            Nature::Data => over_budget && size >= 30 && !context.is_query() && lines[first].is_open(),
        };
        let level = alarm(&lines[first].text);
        if !due || (level != Alarm::None && size <= MOST_ERRORS) {
            continue;
        }
        cluster.rows.iter().for_each(|row| familiar[row.0 as usize] &= nature == Nature::Log);
        let known = templates.0.contains_key(&cluster.template);
        let (start, end) = match nature {
            _ if known => (0, 0),
            Nature::Data => (10, 5),
            _ if level == Alarm::Error => (3, 1),
            Nature::Progress => (1, 1),
            Nature::Log => (1, usize::from(level == Alarm::Warning)),
        };
        (start..size - end).for_each(|row| hidden[cluster.line(row)] = !lines[cluster.line(row)].wanted);
        for row in cluster.unusual(&fields, nature).into_iter().filter(|&row| row > 0) {
            hidden[cluster.line(row)] = false;
            lines[cluster.line(row)].rank = Rank::Unusual;
        }
        if templates.0.len() < MOST_TEMPLATES || known {
            *templates.0.entry(cluster.template).or_default() += size as u64;
            if !known && nature == Nature::Log {
                samples.push((first, cluster.template));
            }
        }
    }
    if over_budget && !context.is_query() {
        hide_refrains(lines, &familiar, &mut hidden);
    }
    if hidden.contains(&true) {
        samples.into_iter().for_each(|(at, template)| lines[at].tag = Tag::Sample(template));
        keep_context(lines, &mut hidden, long_log);
        mark_gaps(lines, &hidden);
    }
}

fn clusters(lines: &[Line]) -> (Vec<Cluster>, Vec<Field>) {
    let (mut clusters, mut fields) = (Vec::<Cluster>::new(), Vec::new());
    let mut index = ByHash::<usize>::default();
    for (at, line) in lines.iter().enumerate() {
        if !line.is_unshaped() || line.is_blank() || line.rank == Rank::Outline {
            continue;
        }
        let start = fields.len();
        let template = template::read(&line.text, &mut fields);
        let width = fields.len() - start;
        let found = *index.entry(template ^ width as u64).or_insert(clusters.len());
        if found == clusters.len() {
            clusters.push(Cluster { template, width, rows: Vec::new() });
        }
        clusters[found].rows.push((at as u32, start as u32));
    }
    (clusters, fields)
}

impl Cluster {
    fn line(&self, row: usize) -> usize {
        self.rows[row].0 as usize
    }

    fn field(&self, fields: &[Field], row: usize, column: usize) -> Field {
        fields[self.rows[row].1 as usize + column]
    }

    fn nature(&self, lines: &[Line], fields: &[Field], context: &Context) -> Nature {
        let line = &lines[self.line(0)];
        let first = |column| self.field(fields, 0, column);
        let stamped = (0..self.width).map(first).any(|field| {
            // A service's name and a bar may come before the time; more bars make it a table's row.
            field.kind == Kind::Time && field.offset < 48 && (line.text.matches('|').count() < 2 || field.offset < 4)
        });
        let levels = ["INFO", "DEBUG", "TRACE", "WARN", "level=", "time=", "ts="];
        let levelled = starts_with_any(line.text.trim_start_matches([' ', '[']), &levels) && line.is_open();
        let structured =
            line.text.starts_with('{') && contains_any(&line.text, &["\"level\"", "\"msg\"", "\"severity\""]);
        // A program's own `DEBUG: x=3` is a result that someone is waiting for; it takes many to be a log.
        if stamped || structured || (levelled && self.rows.len() >= LEAST_LOG) {
            return Nature::Log;
        }
        let varies = |column: &usize| {
            (1..self.rows.len()).any(|row| self.field(fields, row, *column).cell.key != first(*column).cell.key)
        };
        let varying: Vec<_> = (0..self.width).filter(varies).collect();
        let counts = |column: usize| first(column).kind != Kind::Measure && self.breaks(fields, column).is_some();
        let value = |row, column| self.field(fields, row, column).cell.value;
        let advances = |column: usize| {
            let setbacks = (1..self.rows.len()).filter(|&row| value(row, column) < value(row - 1, column));
            first(column).kind == Kind::Progress && setbacks.count() <= self.rows.len() / 8
        };
        let paced = |column: usize| {
            advances(column) || (first(column).kind == Kind::Measure && self.rows.len() >= LEAST_MEASURED)
        };
        let steady = varying.iter().any(|&column| counts(column) || advances(column));
        let bare = varying.iter().all(|&column| counts(column) || paced(column));
        // Numbered lines of a file or of a list count up too, but are content.
        let worded = line.text.bytes().filter(u8::is_ascii_alphabetic).count() >= 4;
        if line.is_open() && worded && steady && bare && alarm(&line.text) != Alarm::Error {
            Nature::Progress
        } else if context.expects(Shape::Log) && self.rows.len() >= LEAST_LOG && !context.is_query() && steady {
            Nature::Log
        } else {
            Nature::Data
        }
    }

    /// If the column counts in even steps, the few rows at which it does not.
    fn breaks(&self, fields: &[Field], column: usize) -> Option<Vec<usize>> {
        let value = |row| self.field(fields, row, column).cell.value;
        let step = |row| value(row) - value(row - 1);
        let mut first_steps = [step(1), step(2), step(3)];
        first_steps.sort_by(f32::total_cmp);
        let usual = first_steps[1];
        let most = self.rows.len() / 8;
        let breaks: Vec<_> = (1..self.rows.len()).filter(|&row| step(row) != usual).take(most + 1).collect();
        (usual != 0.0 && breaks.len() <= most).then_some(breaks)
    }

    fn unusual(&self, fields: &[Field], nature: Nature) -> Vec<usize> {
        let mut found = Vec::new();
        for column in 0..self.width {
            let cell = |row| self.field(fields, row, column).cell;
            let kind = self.field(fields, 0, column).kind;
            match self.breaks(fields, column) {
                // A step that was skipped may be the only trace of a failure.
                Some(breaks) if nature == Nature::Progress => {
                    found.extend(breaks.into_iter().take(4).flat_map(|row| [row - 1, row]))
                }
                _ if kind == Kind::Time || (kind == Kind::Progress && nature == Nature::Progress) => {}
                _ => unusual::find(self.rows.len(), cell, &mut found),
            }
        }
        found
    }
}

/// A stretch in which every line is like an earlier one, as when each test logs the same set-up.
fn hide_refrains(lines: &[Line], familiar: &[bool], hidden: &mut [bool]) {
    let judges = |line: &Line| {
        alarm(&line.text) != Alarm::None || contains_any(&line.text, &["xpect", "want", "got", "ctual", "ssert"])
    };
    let mut start = 0;
    for at in 0..=lines.len() {
        let chatter =
            |line: &Line| line.rank == Rank::Ordinary && !line.wanted && line.text.len() >= 12 && !judges(line);
        if at < lines.len() && (hidden[at] || (familiar[at] && chatter(&lines[at]))) {
            continue;
        }
        // A long stretch is data, and the budget samples that better.
        if (LEAST_REFRAIN..=MOST_REFRAIN).contains(&(at - start)) {
            hidden[start..at].fill(true);
        }
        start = at + 1;
    }
}

/// What led up to an error stays, and so does the end of a log.
fn keep_context(lines: &[Line], hidden: &mut [bool], long_log: bool) {
    let mut errors = 0;
    for at in 1..lines.len() {
        if errors < MOST_ERRORS && hidden[at - 1] && !hidden[at] && alarm(&lines[at].text) == Alarm::Error {
            hidden[at.saturating_sub(2)..at].fill(false);
            errors += 1;
        }
    }
    let end = if long_log { LAST_LOG_LINES } else { 1 };
    hidden[lines.len().saturating_sub(end)..].fill(false);
}

fn mark_gaps(lines: &mut Vec<Line>, hidden: &[bool]) {
    let mut gone = vec![false; lines.len()];
    let mut at = 0;
    for run in hidden.chunk_by(|a, b| a == b) {
        let end = at + run.len();
        // A gap must be worth its note, and a line or two amid others are part of a larger whole.
        if run[0] && bytes_in(&lines[at..end]) > if run.len() < 3 { 120 } else { 60 } {
            lines[at] = lines[at].count("[… {n} similar line{s}]", run.len());
            gone[at + 1..end].fill(true);
        }
        at = end;
    }
    let mut gone = gone.into_iter();
    lines.retain(|_| gone.next() != Some(true));
}
