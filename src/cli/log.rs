//! `log`: the audit trail.

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::terminal::{self, BAD, DIM, WARN, safe};
use crate::report::trail::Trail;
use crate::store::ledger::{Kind, Record};
use crate::system::{self, Folders};

/// Show the audit trail: every call, decision and result
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  rtk-like log --blocked\n  rtk-like log --follow --json | jq -r '.intent // empty'"
)]
pub struct Args {
    /// Only this session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only the calls that policy blocked, asked or warned about, and permits
    #[arg(long)]
    blocked: bool,
    /// Go on, and print new records as they come
    #[arg(short, long)]
    follow: bool,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let (folders, zone, mut trail) = (Folders::find(), TimeZone::system(), Trail::default());
        loop {
            trail.read(&folders, |record| {
                let in_session = self.session.is_none() || record.session.as_deref() == self.session.as_deref();
                let is_policed =
                    record.permit.is_some() || matches!(record.decision.as_deref(), Some("block" | "ask" | "warn"));
                match in_session && (!self.blocked || is_policed) {
                    true if self.json => json(&record),
                    true => text(&record, &zone),
                    false => Ok(()),
                }
            })?;
            if !self.follow || system::Outlet::Stdout.is_closed() {
                return Ok(ExitCode::SUCCESS);
            }
            std::thread::sleep(Duration::from_millis(100));
        }
    }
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
        "ask" | "warn" | "permit" => WARN,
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
