//! `gain`: the tokens saved, as a table, JSON or CSV.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::terminal::{self, BOLD, DIM, GOOD, WARN, grouped, safe};
use crate::decide::Context;
use crate::report::gain::{Gain, Row, Selection, Totals, gain};
use crate::store::{clipped, now};
use crate::system;

/// Show how many tokens were removed from output, less those recalled
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rtk-like gain --days 7 --project\n  rtk-like gain --by day --csv > gain.csv")]
pub struct Args {
    /// Show these breakdowns in full; by default the top of tool, reason, day, project and session
    #[arg(long, value_delimiter = ',')]
    by: Vec<By>,
    /// Only the last N days
    #[arg(long, value_name = "N")]
    days: Option<u16>,
    /// Only this project
    #[arg(long)]
    project: bool,
    /// Only this session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Print one JSON object with every breakdown
    #[arg(long)]
    json: bool,
    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum By {
    Tool,
    Day,
    Week,
    Month,
    Project,
    Session,
    Rule,
    Reason,
}

impl By {
    fn of(self, gain: &Gain) -> (&'static str, &[Row]) {
        match self {
            Self::Tool => ("tool", &gain.by_tool),
            Self::Day => ("day", &gain.by_day),
            Self::Week => ("week", &gain.by_week),
            Self::Month => ("month", &gain.by_month),
            Self::Project => ("project", &gain.by_project),
            Self::Session => ("session", &gain.by_session),
            Self::Rule => ("rule", &gain.by_rule),
            Self::Reason => ("reason", &gain.by_reason),
        }
    }
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let context = Context::here();
        let selection = Selection {
            since: self.days.map(|days| now() - i64::from(days) * 24 * 60 * 60 * 1000),
            project: self.project.then(|| context.place.project_or_cwd().to_owned()),
            session: self.session.clone(),
        };
        let gain = gain(&context.folders, &selection)?;
        let mut out = terminal::stdout();
        if self.json {
            let mut object = serde_json::to_value(&gain)?;
            object["version"] = json!(1);
            object["summary"] = super::compat::gain_summary(&gain.totals);
            terminal::print_json(&object)?;
        } else if self.csv {
            self.csv(&gain, &mut out)?;
        } else if gain.totals.calls == 0 {
            let why = if context.table.settings.ledger { "No calls are recorded" } else { "The ledger is off" };
            writeln!(out, "{why}. `{} discover` shows what your past sessions would have saved.", system::own_name())?;
        } else {
            self.text(&gain, &mut out)?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn text(&self, gain: &Gain, out: &mut impl Write) -> Result<()> {
        let totals = &gain.totals;
        let [calls, condensed, before, after, recalled] =
            [totals.calls, totals.condensed, totals.tokens_before, totals.tokens_after, totals.tokens_recalled]
                .map(grouped);
        writeln!(
            out,
            "{BOLD}{} tokens saved{BOLD:#} ({:.1}%) in {}, {condensed} of them condensed",
            grouped(totals.tokens_saved),
            totals.percent_saved(),
            crate::system::counted(calls, "call")
        )?;
        writeln!(out, "{before} would have reached the model; {after} did, and {recalled} more were recalled")?;
        let usual = [By::Tool, By::Reason, By::Day, By::Project, By::Session];
        for by in if self.by.is_empty() { &usual } else { self.by.as_slice() } {
            let (title, rows) = by.of(gain);
            let shown = match by {
                _ if !self.by.is_empty() => rows,
                By::Day => &rows[rows.len().saturating_sub(14)..],
                _ => &rows[..rows.len().min(if *by == By::Tool { 10 } else { 5 })],
            };
            if !shown.is_empty() {
                chart(title, shown, out)?;
            }
        }
        if !gain.raw.is_empty() {
            writeln!(out, "\n{DIM}Counted above, and never condensed:{DIM:#}")?;
        }
        for Row { name, totals } in gain.raw.iter().take(5) {
            let calls = system::counted(grouped(totals.calls), "call");
            writeln!(out, "  {}: {} tokens in {calls}", safe(name), grouped(totals.tokens_after))?;
        }
        if gain.filtered_failures > 0 {
            let failures = system::counted(grouped(gain.filtered_failures), "failure");
            writeln!(out, "\n{failures} in front of a filter, which hid the exit status, got a note")?;
        }
        if !gain.hiding_too_much.is_empty() {
            writeln!(out, "\n{WARN}Often recalled or rerun, so these may hide too much:{WARN:#}")?;
        }
        for Row { name, totals } in &gain.hiding_too_much {
            writeln!(
                out,
                "  {}: {} recalled and {} rerun of {}",
                safe(name),
                totals.recalls,
                totals.reruns,
                totals.condensed
            )?;
        }
        Ok(writeln!(out, "\n{DIM}Tokens are estimates, and tokens removed from output are not money saved.{DIM:#}")?)
    }

    fn csv(&self, gain: &Gain, out: &mut impl Write) -> Result<()> {
        writeln!(
            out,
            "by,name,calls,condensed,tokens_before,tokens_after,tokens_recalled,tokens_saved,recalls,reruns"
        )?;
        let chosen =
            if self.by.is_empty() { &[By::Tool, By::Day, By::Project, By::Session] } else { self.by.as_slice() };
        let total = [Row { name: "all".to_owned(), totals: gain.totals }];
        for (by, rows) in
            self.by.is_empty().then_some(("total", &total[..])).into_iter().chain(chosen.iter().map(|by| by.of(gain)))
        {
            for Row { name, totals } in rows {
                let Totals {
                    calls,
                    condensed,
                    tokens_before,
                    tokens_after,
                    tokens_recalled,
                    tokens_saved,
                    recalls,
                    reruns,
                    ..
                } = totals;
                let figures = format!(
                    "{calls},{condensed},{tokens_before},{tokens_after},{tokens_recalled},{tokens_saved},{recalls},{reruns}"
                );
                writeln!(out, "{by},{},{figures}", cell(name))?;
            }
        }
        Ok(())
    }
}

fn chart(title: &str, rows: &[Row], out: &mut impl Write) -> Result<()> {
    let names: Vec<_> = rows.iter().map(|row| safe(clipped(&row.name, 60))).collect();
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0).max(10);
    let most = rows.iter().map(|row| row.totals.tokens_saved).max().unwrap_or(0).max(1);
    writeln!(out, "\n{DIM}{title:width$} {:>8} {:>8} {:>11}{DIM:#}", "calls", "recalls", "saved")?;
    for (name, Row { totals, .. }) in names.iter().zip(rows) {
        let bar = "█".repeat((24.0 * totals.tokens_saved as f64 / most as f64).ceil() as usize);
        let (calls, recalls, saved) = (grouped(totals.calls), grouped(totals.recalls), grouped(totals.tokens_saved));
        // A reason has no output of its own for its saving to be a part of.
        let percent = if title == "reason" { String::new() } else { format!("{:.1}%", totals.percent_saved()) };
        writeln!(out, "{name:width$} {calls:>8} {recalls:>8} {saved:>11} {percent:>7} {GOOD}{bar}{GOOD:#}")?;
    }
    Ok(())
}

/// A spreadsheet takes a cell that starts with one of these signs as a formula, quoted or not.
fn cell(text: &str) -> String {
    let text = safe(text);
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    if text.contains([',', '"', ';']) {
        format!("\"{guard}{}\"", text.replace('"', "\"\""))
    } else {
        format!("{guard}{text}")
    }
}
