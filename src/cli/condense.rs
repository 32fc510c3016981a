//! `condense`.

use std::io::{self, Read};
use std::process::ExitCode;

use anyhow::Result;

use crate::decide::Context;
use crate::run::Stream;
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
}

impl Args {
    pub fn for_line(line: &str) -> Self {
        Self { command: Some(line.to_owned()), ..Self::default() }
    }

    pub fn run(self) -> Result<ExitCode> {
        self.condense(io::stdin().lock())
    }

    pub fn condense(self, input: impl Read) -> Result<ExitCode> {
        std::panic::set_hook(Box::new(|_| {}));
        let context = Context::here();
        super::terminal::report_problems(&context);
        let hint = self.command.map_or_else(Hint::default, |line| context.judge(&line).hint());
        let mut stream = Stream::new(&context, &hint, self.intent.as_deref(), io::stdout().lock());
        stream.push_all(input)?;
        stream.finish(self.exit_code)?;
        Ok(ExitCode::SUCCESS)
    }
}
