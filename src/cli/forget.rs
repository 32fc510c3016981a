//! `forget`: deletes what is stored.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;

use super::terminal;
use crate::store::{self, Kept};
use crate::system::{Folders, megabytes};

/// Delete the stored outputs, the ledger and the copies for undo; settings, trust and backups stay
#[derive(clap::Args)]
pub struct Args {
    /// Only the outputs
    #[arg(long)]
    originals: bool,
    /// Only the ledger, with the notes on recent calls and stops
    #[arg(long)]
    ledger: bool,
    /// Only the copies for undo
    #[arg(long)]
    undo: bool,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let folders = Folders::find();
        let wants_all = !(self.originals || self.ledger || self.undo);
        for (is_named, kept, name) in [
            (self.originals, Kept::Originals, "stored outputs"),
            (self.ledger, Kept::Ledger, "ledger"),
            (self.undo, Kept::Undo, "copies for undo"),
        ] {
            if is_named || wants_all {
                writeln!(terminal::stdout(), "deleted the {name}: {}", megabytes(store::forget(&folders, kept)?))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
