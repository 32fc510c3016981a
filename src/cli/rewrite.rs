//! `rewrite`: the decision on a line, as an exit status.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;

use super::terminal::{complain, report_problems};
use crate::decide::{Context, Judged, Objection, Outcome, Verdict};
use crate::run::{self, Judge, Ruling};
use crate::store::ledger::{self, Kind, Record};
use crate::{hosts, output, system};

const STATUS: &str = "\
Exit status:
  0  rewritten; the new line is on stdout
  1  unchanged; nothing is on stdout
  2  blocked; the reason is on stderr
  3  policy asks; the line to run is on stdout, the reason on stderr";

/// Print a line as a hook would rewrite it, for hook scripts of your own
#[derive(clap::Args)]
#[command(after_help = STATUS)]
pub struct Args {
    /// The line, in one argument; several are joined with spaces
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    pub line: Vec<String>,
    /// For the scripts in VS Code's terminals: only a line that the hook has noted, below the names that it needs
    /// to be no alias or function
    #[arg(long, hide = true)]
    noted: bool,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let context = Context::here();
        let line = self.line.join(" ");
        if self.noted {
            return noted(&context, &line);
        }
        report_problems(&context);
        let judged = context.judge(&line);
        let Outcome { objection, replaced, line: changed, .. } = judged.outcome(system::name_on_path());
        if let Some(replaced) = &replaced {
            complain(replaced.told.trim_start_matches(system::NAME).trim_start_matches(": "));
        }
        let running = replaced.as_ref().map_or(&line, |replaced| &replaced.line);
        let (status, printed) = match objection.map(|objection| stopped(&context, running, &judged, objection)) {
            Some(Verdict::Block) => (2, None),
            Some(Verdict::Ask) => (3, Some(running.clone())),
            Some(Verdict::Allow) | None => (u8::from(changed.is_none()), changed),
        };
        if let Some(limit) = judged.past_limit().filter(|_| status == 1) {
            complain(format_args!("not rewritten: {limit}"));
        }
        if let Some(line) = printed {
            writeln!(io::stdout(), "{line}")?;
        }
        Ok(ExitCode::from(status))
    }
}

/// Gives what is left of the objection after any permit.
fn stopped(context: &Context, line: &str, judged: &Judged, objection: Objection) -> Verdict {
    let log = |decision: &str, permit: Option<&str>| {
        let ([command, decision, rule], permit) =
            ([line, decision, &objection.rule].map(ledger::text), permit.map(Into::into));
        output::record(context, Record { event: Kind::Decision, command, decision, rule, permit, ..Record::default() });
    };
    let judge = Judge::Hook { call_key: None, is_before_a_proxy: judged.is_proxied() };
    match run::ruling(context, line, &objection, judge) {
        Ruling::Permitted(id) => {
            log("allow", Some(&id));
            Verdict::Allow
        }
        Ruling::Stopped(advice) => {
            log(objection.verdict.word(), None);
            complain(format_args!("{}{advice}", objection.reason));
            objection.verdict
        }
    }
}

fn noted(context: &Context, line: &str) -> Result<ExitCode> {
    let Some(rewrite) = hosts::noted_rewrite(context, line) else { return Ok(ExitCode::FAILURE) };
    let programs = rewrite.proxied.iter().filter_map(|proxied| proxied.words.first()).map(String::as_str);
    let names: Vec<_> = programs.filter(|name| !name.contains(char::is_whitespace)).collect();
    writeln!(io::stdout(), "{} {}\n{}", system::own_name(), names.join(" "), rewrite.line)?;
    Ok(ExitCode::SUCCESS)
}
