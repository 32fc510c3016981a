//! `forget`: deletes what is stored.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;

use super::terminal;
use crate::store::{self, Kept};
use crate::system::Folders;

/// Delete the stored outputs and the ledger; settings, trust and backups stay
#[derive(clap::Args)]
pub struct Args {
    /// Only the outputs
    #[arg(long)]
    originals: bool,
    /// Only the ledger, with the notes on recent calls and stops
    #[arg(long)]
    ledger: bool,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let folders = Folders::find();
        for (is_named, kept, name) in
            [(self.originals, Kept::Originals, "stored outputs"), (self.ledger, Kept::Ledger, "ledger")]
        {
            if is_named || !(self.originals || self.ledger) {
                let megabytes = store::forget(&folders, kept)? as f64 / 1e6;
                writeln!(terminal::stdout(), "deleted the {name}: {megabytes:.1} MB")?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
