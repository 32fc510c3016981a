//! `permit`: lets a stopped line run once.

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context as _, Result, bail, ensure};

use super::terminal::{self, BOLD, safe};
use crate::decide::Context;
use crate::store::ledger::{self, Kind, Record};
use crate::store::permits::{self, Stop};
use crate::system::Folders;
use crate::{hosts, output};

/// Let one line that policy has stopped run once, in its project, within ten minutes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rtk-like permit last")]
pub struct Args {
    /// The id in the reason of the stop, or `last`
    id: String,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        // Policy stops the command itself; this is for a script that holds it.
        if let Some(host) = hosts::caller().host {
            bail!("only a person may permit a line, and this shell belongs to {host}; use a terminal of your own");
        }
        let folders = Folders::find();
        let Stop { id, line, project, rule, is_final } = Stop::find(&folders, &self.id)?;
        ensure!(
            !is_final,
            "`{}` cannot be permitted: the system's layer, a final rule or a broken file stops it",
            safe(&line)
        );
        permits::grant(&folders, &id).context("cannot store the permit")?;
        let (command, permit) = (ledger::text(&line), ledger::text(&id));
        let record = Record { event: Kind::Permit, command, permit, rule: ledger::text(&rule), ..Record::default() };
        output::record(&Context::at(project.as_ref()), record);
        let minutes = permits::LIFETIME.as_secs() / 60;
        let [line, project, rule] = [line, project, rule].map(|text| safe(&text));
        writeln!(
            terminal::stdout(),
            "{BOLD}{line}{BOLD:#}\nmay run once in {project}, within {minutes} minutes, in spite of rule `{rule}`"
        )?;
        Ok(ExitCode::SUCCESS)
    }
}
