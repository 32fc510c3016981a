//! Arguments and printing. Each subcommand has a file.

mod compat;
mod condense;
mod discover;
mod doctor;
mod explain;
mod forget;
mod gain;
mod generated;
mod hook;
mod init;
mod log;
mod permit;
mod rewrite;
mod rules;
mod run;
mod show;
mod switch;
mod terminal;
mod undo;

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::run::Condensing;
use crate::system;

const EXAMPLES: &str = "\
Examples:
  rtk-like init                     set up the agents on this machine
  rtk-like cargo test               run any command and condense its output
  rtk-like show last                the whole of the last condensed output
  rtk-like undo                     restore what the last destructive command took
  rtk-like explain 'git push -f'    what policy makes of a line
  rtk-like gain                     tokens saved so far

`rtk-like off`, or RTK_LIKE_RAW=1 for one command, turns condensing off, never policy.";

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
    Init(init::Args),
    Doctor(doctor::Args),
    Run(run::Args),
    Show(show::Args),
    Undo(undo::Args),
    Condense(condense::Args),
    Explain(explain::Args),
    Rules(rules::Args),
    Permit(permit::Args),
    /// Switch rewriting and condensing off; policy stays
    Off(switch::Args),
    /// Switch them on again
    On(switch::Args),
    Gain(gain::Args),
    Log(log::Args),
    Forget(forget::Args),
    Discover(discover::Args),
    Hook(hook::Args),
    Rewrite(rewrite::Args),
    Completions(generated::Completions),
    Manual(generated::Manual),
}

/// Runs the command line, and gives the status to exit with.
pub fn main() -> ExitCode {
    system::survive_size_limit();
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

/// Whether this word, right after our name, would not be taken for a program. The parser is the one list of them.
pub fn is_own_word(word: &str) -> bool {
    word.starts_with('-') || word == "help" || Command::has_subcommand(word) || compat::is_of_rtk(word)
}

fn dispatch(argv: &[OsString]) -> Result<ExitCode> {
    let words = compat::translate(argv.get(1..).unwrap_or_default())?;
    let argv = || [system::own_name().into()].into_iter().chain(words.iter().cloned());
    // The hook and a wrapped program are the hot paths, so they do not pay for building the parser.
    match words.first().map(|first| first.to_string_lossy()) {
        Some(first) if first == "hook" => return Ok(hook::main(&words)),
        Some(first) if !is_own_word(&first) => {
            return Ok(run::program(&words, Condensing::ForAReader));
        }
        Some(first) if first == "run" => {
            if let Some(status) = run::without_parser(&words[1..]) {
                return Ok(status);
            }
        }
        _ if compat::Alias::is_called(&words) => return compat::Alias::parse_from(argv()).run(),
        _ => {}
    }
    match Cli::parse_from(argv()).command {
        Command::Init(args) => args.run(),
        Command::Doctor(args) => args.run(),
        Command::Run(args) => args.run(),
        Command::Show(args) => args.run(),
        Command::Undo(args) => args.run(),
        Command::Condense(args) => args.run(),
        Command::Explain(args) => args.run(),
        Command::Rules(args) => args.run(),
        Command::Permit(args) => args.run(),
        Command::Off(args) => args.run(false),
        Command::On(args) => args.run(true),
        Command::Forget(args) => args.run(),
        Command::Gain(args) => args.run(),
        Command::Log(args) => args.run(),
        Command::Discover(args) => args.run(),
        Command::Hook(args) => Ok(args.run()),
        Command::Rewrite(args) => args.run(),
        Command::Completions(args) => args.run(),
        Command::Manual(args) => args.run(),
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let kind = |cause: &(dyn std::error::Error + 'static)| match cause.downcast_ref::<serde_json::Error>() {
        Some(error) => error.io_error_kind(),
        None => cause.downcast_ref().map(io::Error::kind),
    };
    error.chain().any(|cause| kind(cause) == Some(io::ErrorKind::BrokenPipe))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn rewriting_knows_every_word_that_is_no_program() {
        let mut commands = [Cli::command(), compat::Alias::command()];
        commands.iter_mut().for_each(clap::Command::build);
        let subcommands = commands.iter().flat_map(clap::Command::get_subcommands);
        let parsed = subcommands.flat_map(|command| command.get_all_aliases().chain([command.get_name()]));
        for word in parsed {
            assert!(is_own_word(word), "{word}");
        }
        assert!(!is_own_word("git"));
    }
}
