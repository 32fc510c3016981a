//! Arguments and printing. Each subcommand has a file.

mod condense;
mod explain;
mod rewrite;
mod run;
mod show;
mod terminal;

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::decide::SUBCOMMANDS;
use crate::system;

const EXAMPLES: &str = "\
Examples:
  rtk-like init                     set up the agents on this machine
  rtk-like cargo test               run any command and condense its output
  rtk-like show last                the whole of the last condensed output
  rtk-like explain 'git push -f'    what policy makes of a line
  rtk-like gain                     tokens saved so far

RTK_LIKE_RAW=1 turns condensing off, never policy.";

/// Stops commands that policy forbids and condenses what the others print
#[derive(Parser)]
#[command(name = system::own_name(), version, after_help = EXAMPLES, arg_required_else_help = true)]
#[command(override_usage = format!("{0} <COMMAND>\n       {0} <PROGRAM> [ARGS]...", system::own_name()))]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Args),
    Show(show::Args),
    Condense(condense::Args),
    Explain(explain::Args),
    Rewrite(rewrite::Args),
}

/// Runs the command line, and gives the status to exit with.
pub fn main() -> ExitCode {
    let argv: Vec<OsString> = std::env::args_os().collect();
    match dispatch(&argv) {
        Ok(status) => status,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::complain(format_args!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn dispatch(argv: &[OsString]) -> Result<ExitCode> {
    let rest = argv.get(1..).unwrap_or_default();
    // A wrapped program is a hot path, so it does not pay for building the parser.
    if rest.first().is_some_and(|first| {
        first.to_str().is_none_or(|first| !first.starts_with('-') && !SUBCOMMANDS.contains(&first))
    }) {
        return Ok(run::program(rest, false));
    }
    match Cli::from_arg_matches(&Cli::command().get_matches_from(argv))?.command {
        Command::Run(args) => args.run(),
        Command::Show(args) => args.run(),
        Command::Condense(args) => args.run(),
        Command::Explain(args) => args.run(),
        Command::Rewrite(args) => args.run(),
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let kind = |cause: &(dyn std::error::Error + 'static)| match cause.downcast_ref::<serde_json::Error>() {
        Some(error) => error.io_error_kind(),
        None => cause.downcast_ref().map(io::Error::kind),
    };
    error.chain().any(|cause| kind(cause) == Some(io::ErrorKind::BrokenPipe))
}
