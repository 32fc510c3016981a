//! `doctor`: prints the checks of the set-up.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;

use super::terminal::{self, BAD, GOOD, WARN, safe};
use crate::decide::Context;
use crate::report::trail;
use crate::setup::checks::{self, Finding};

/// Check every installed hook end to end, and PATH, the rules and the store
#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Check<'a> {
    subject: &'a str,
    status: &'a str,
    message: &'a str,
    fix: Option<&'a String>,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let context = Context::here();
        let findings = checks::all(&context, &trail::activity(&context.folders)?)?;
        let mut checks = Vec::new();
        for (subject, finding) in &findings {
            let (status, message, fix) = match finding {
                Finding::Good(text) => ("ok", text, None),
                Finding::Doubt(text, fix) => ("note", text, Some(fix)),
                Finding::Failure(text, fix) => ("fail", text, Some(fix)),
            };
            checks.push(Check { subject, status, message, fix });
        }
        let ok = checks.iter().all(|check| check.status != "fail");
        if self.json {
            terminal::print_json(&serde_json::json!({ "ok": ok, "checks": checks }))?;
        } else {
            checks.iter().try_for_each(print)?;
        }
        Ok(ExitCode::from(u8::from(!ok)))
    }
}

fn print(Check { subject, status, message, fix }: &Check) -> Result<()> {
    let (style, word) = match *status {
        "ok" => (GOOD, "ok"),
        "note" => (WARN, "note"),
        _ => (BAD, "FAIL"),
    };
    let mut out = terminal::stdout();
    writeln!(out, "{style}{word:<4}{style:#}  {subject:<9} {}", safe(message))?;
    if let Some(fix) = fix {
        writeln!(out, "{:16}fix: {}", "", safe(fix))?;
    }
    Ok(())
}
