//! `log`: the audit trail.

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::terminal::{self, BAD, DIM, WARN, safe};
use crate::decide::Context;
use crate::report::stops::{Row, Stops};
use crate::report::trail::Trail;
use crate::store::ledger::{Kind, Record};
use crate::store::now;
use crate::system;

/// Show the audit trail: every call, decision and result
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  rtk-like log --summary --days 7 --project\n  rtk-like log --follow --json | jq -r '.intent // empty'"
)]
pub struct Args {
    /// Only this session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only the last N days
    #[arg(long, value_name = "N")]
    days: Option<u16>,
    /// Only this project
    #[arg(long)]
    project: bool,
    /// Only the calls that policy blocked, replaced, asked or warned about, and permits
    #[arg(long)]
    blocked: bool,
    /// Count what each rule has stopped, and how many of its asks then ran
    #[arg(long, conflicts_with = "follow")]
    summary: bool,
    /// Go on, and print new records as they come
    #[arg(short, long)]
    follow: bool,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let (context, zone, mut trail) = (Context::here(), TimeZone::system(), Trail::default());
        let since = self.days.map_or(i64::MIN, |days| now() - i64::from(days) * 24 * 60 * 60 * 1000);
        let project = self.project.then(|| context.place.project_or_cwd());
        let is_selected = |record: &Record| {
            record.time >= since
                && project.is_none_or(|project| record.project.as_deref() == Some(project))
                && (self.session.is_none() || record.session.as_deref() == self.session.as_deref())
        };
        let mut stops = Stops::default();
        loop {
            trail.read(&context.folders, |record| {
                if !is_selected(&record) {
                    Ok(())
                } else if self.summary {
                    stops.add(&record);
                    Ok(())
                } else if self.blocked && !is_policed(&record) {
                    Ok(())
                } else if self.json {
                    json(&record)
                } else {
                    text(&record, &zone)
                }
            })?;
            if !self.follow || system::Outlet::Stdout.is_closed() {
                break;
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        match (self.summary, self.json) {
            (true, true) => stops.into_rows().iter().try_for_each(terminal::print_json)?,
            (true, false) => summary(&stops.into_rows())?,
            (false, _) => {}
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn is_policed(record: &Record) -> bool {
    record.permit.is_some() || matches!(record.decision.as_deref(), Some("block" | "ask" | "warn" | "replace"))
}

fn summary(rows: &[Row]) -> Result<()> {
    let mut out = terminal::stdout();
    if rows.is_empty() {
        return Ok(writeln!(out, "Policy has stopped nothing.")?);
    }
    let width = rows.iter().map(|row| safe(&row.rule).chars().count()).fold("rule".len(), usize::max);
    writeln!(out, "{DIM}{:width$}  blocked  asked  then ran  replaced  warned  permitted{DIM:#}", "rule")?;
    for Row { rule, blocked, asked, asked_and_ran, replaced, warned, permitted } in rows {
        let rule = safe(rule);
        writeln!(
            out,
            "{rule:width$}  {blocked:7}  {asked:5}  {asked_and_ran:8}  {replaced:8}  {warned:6}  {permitted:9}"
        )?;
    }
    Ok(())
}

fn json(record: &Record) -> Result<()> {
    let mut object = serde_json::to_value(record)?;
    for key in ["command", "decision", "rule", "intent"] {
        object[key] = object[key].take();
    }
    terminal::print_json(&object)
}

fn text(record: &Record, zone: &TimeZone) -> Result<()> {
    let time = zone.to_datetime(Timestamp::from_millisecond(record.time).unwrap_or_default());
    let event = serde_json::to_value(record.event)?;
    let what = record.decision.as_deref().or(event.as_str()).unwrap_or_default();
    let style = match what {
        "block" => BAD,
        "ask" | "warn" | "permit" | "replace" => WARN,
        _ => anstyle::Style::new(),
    };
    let subject =
        [&record.command, &record.tool, &record.name, &record.id, &record.channel].into_iter().flatten().next();
    let is_decision = record.event == Kind::Decision;
    let details = [
        record.rule.as_ref().filter(|_| is_decision || record.permit.is_some()).map(|rule| format!("rule {rule}")),
        record.permit.as_ref().map(|id| format!("permit {id}")),
        record
            .undo
            .as_ref()
            .map(|id| if is_decision { format!("kept for undo as {id}") } else { format!("entry {id}") }),
        record.status.map(|status| format!("exit {status}")),
        record.tokens_before.zip(record.tokens_after).map(|(before, after)| format!("{before} to {after} tokens")),
        record.id.as_ref().filter(|_| record.event != Kind::Recall).map(|id| format!("id {id}")),
        record.raw.as_ref().map(|why| format!("raw: {why}")),
        record.intent.as_ref().filter(|_| is_decision).map(|intent| format!("intent: {intent}")),
    ];
    let details = safe(&details.into_iter().flatten().collect::<Vec<_>>().join(", "));
    let (host, subject) =
        (safe(record.host.as_deref().unwrap_or("shell")), safe(subject.map_or("", |subject| subject)));
    let line = format!(
        "{DIM}{}{DIM:#} {host:8} {style}{:13}{style:#} {subject}  {DIM}{details}{DIM:#}",
        time.strftime("%F %T"),
        safe(what)
    );
    Ok(writeln!(terminal::stdout(), "{line}")?)
}
