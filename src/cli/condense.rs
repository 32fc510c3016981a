//! `condense`: standard input through the condenser.

use std::io::{self, IsTerminal, Read, Write};
use std::process::ExitCode;

use anyhow::{Context as _, Result};

use crate::decide::Context;
use crate::hosts;
use crate::output::{Coloured, Storing, Stream};
use crate::table::Hint;

/// Condense standard input
#[derive(clap::Args, Default)]
#[command(after_help = "Example:\n  rtk-like condense --command='cargo test' --exit-code=101 < test.log")]
pub struct Args {
    /// The line that printed it; it is read as a hint and never run
    #[arg(long, value_name = "LINE", allow_hyphen_values = true)]
    command: Option<String>,
    /// That line's exit status
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    exit_code: Option<i32>,
    /// What the reader is after: lines with a path, identifier or quoted term from it are kept
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    intent: Option<String>,
    /// Print the input instead, and say beside each line whether it is shown, reworded or hidden, and for what reason
    #[arg(long)]
    why: bool,
    /// With --why, print only the ranges of lines and their fates, as JSON
    #[arg(long, requires = "why")]
    json: bool,
}

impl Args {
    pub fn for_line(line: &str) -> Self {
        Self { command: Some(line.to_owned()), ..Self::default() }
    }

    pub fn run(self) -> Result<ExitCode> {
        self.condense(io::stdin().lock())
    }

    pub fn condense(self, input: impl Read) -> Result<ExitCode> {
        super::terminal::report_fatal_panics();
        let context = Context::here();
        super::terminal::report_problems(&context);
        let hint = match &self.command {
            // With a status, even a server has ended.
            Some(line) if self.exit_code.is_some() => context.judge(line).after_the_end().hint(),
            Some(line) => context.judge(line).hint(),
            None => Hint::default(),
        };
        let is_for_a_person = || io::stdout().is_terminal() && !hosts::caller().is_an_agent;
        let (storing, output): (_, Box<dyn Write>) = if self.why {
            (Storing::Always, Box::new(io::sink()))
        } else {
            (Storing::IfCondensed, Box::new(Coloured::new(io::stdout().lock(), is_for_a_person(), &hint)))
        };
        let mut stream = Stream::new(&context, &hint, self.intent.as_deref(), storing, output);
        stream.push_all(input)?;
        let summary = stream.finish(self.exit_code)?;
        if !self.why {
            return Ok(ExitCode::SUCCESS);
        }
        if !summary.changed && !self.json {
            super::terminal::complain(
                "nothing changes: it has to stay exact, or would not get 15% and 20 tokens shorter",
            );
        }
        let id = summary.id.context("--why has to store the input, and no folder for state can be written")?;
        super::show::Args { id, why: true, json: self.json, ..Default::default() }.explain(&context)
    }
}
