//! `run`, and a program named directly.

use std::ffi::OsString;
use std::io::{self, ErrorKind, IsTerminal, Read, Write};
use std::mem::ManuallyDrop;
use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;

use super::terminal::{complain, report_fatal_panics, report_problems};
use crate::decide::{Context, Filtering};
use crate::run::{self, Condensing, Ending, Tap, relay, shell_route};
use crate::table::read::nearest;
use crate::{hosts, system};

/// Run a program and condense its output
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rtk-like run -- cargo test\n  rtk-like run -c 'make && make test'")]
pub struct Args {
    /// Run this line with a shell instead
    #[arg(short = 'c', long = "command", value_name = "LINE", conflicts_with = "words")]
    line: Option<OsString>,
    /// The shell for -c
    #[arg(long, default_value = system::SHELL, requires = "line")]
    shell: OsString,
    /// Condense even if the output goes to a file, a pipe or a variable
    #[arg(long)]
    always: bool,
    /// The program and its arguments
    #[arg(trailing_var_arg = true, required_unless_present = "line", value_name = "PROGRAM")]
    words: Vec<OsString>,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let words = self.line.map_or(self.words, |line| vec![self.shell, "-c".into(), line]);
        Ok(program(&words, if self.always { Condensing::Always } else { Condensing::ForAReader }))
    }
}

/// The forms that hooks, snippets and the runner itself write. `words` come after `run`.
pub fn without_parser(words: &[OsString]) -> Option<ExitCode> {
    let (flag, rest) = words.split_first()?;
    let host_after = |name: &str| hosts::named(flag.to_str()?.strip_prefix(name)?);
    match rest {
        [_, ..] if flag == "--" => Some(program(rest, Condensing::ForAReader)),
        [] if flag == relay::FOR_A_READER || flag == relay::UNMASKED => {
            Some(ExitCode::from(u8::from(relay::pass_on(flag == relay::FOR_A_READER).is_err())))
        }
        [dashes, argv @ ..] if dashes == "--" && !argv.is_empty() => Some(program(argv, tap_in(flag.to_str()?)?)),
        [script] => {
            let code = hosts::shell_code(host_after(hosts::ROUTE)?, script.to_str().unwrap_or_default());
            let is_given = code.is_some_and(|code| io::stdout().write_all((code + "\n").as_bytes()).is_ok());
            Some(ExitCode::from(u8::from(!is_given)))
        }
        [line, spool, pid] => {
            let caller = host_after(shell_route::FOLLOW)?.caller();
            report_fatal_panics();
            let ending = shell_route::take_over(&caller, line.to_str()?, spool.as_ref(), pid.to_str()?.parse().ok()?);
            Some(end("the line", ending))
        }
        _ => None,
    }
}

/// The part in a tapped pipeline that a flag gives a command.
fn tap_in(flag: &str) -> Option<Condensing> {
    let (name, number) = flag.split_once('=')?;
    let pipeline = number.parse().ok()?;
    match name {
        "--tap" => Some(Condensing::Tapped(Tap { pipeline, filtering: Filtering::Selects })),
        "--tap-status" => Some(Condensing::Tapped(Tap { pipeline, filtering: Filtering::Hides })),
        "--after-tap" => Some(Condensing::AfterTap(pipeline)),
        _ => None,
    }
}

/// Ends as the program did, or with 126 or 127 as a shell would.
pub fn program(argv: &[OsString], condensing: Condensing) -> ExitCode {
    report_fatal_panics();
    // Freeing the table piece by piece just before the process ends would only keep the caller waiting.
    let context = ManuallyDrop::new(Context::here());
    if !context.table.problems().is_empty() && io::stderr().is_terminal() {
        report_problems(&context);
    }
    let name = argv.first().map(|name| name.to_string_lossy()).unwrap_or_default();
    end(&name, run::run(&context, &hosts::caller(), argv, condensing))
}

fn end(name: &str, ending: Ending) -> ExitCode {
    match ending {
        Ending::Exited(status, None) => {
            system::die_like(status);
            ExitCode::from(system::shell_status(status) as u8)
        }
        Ending::Exited(status, Some(error)) => {
            complain(format_args!("{name}: cannot write its output: {error}"));
            ExitCode::from(status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(1).max(1))
        }
        Ending::Blocked(objection) => {
            complain(objection.reason);
            ExitCode::from(126)
        }
        Ending::NotStarted(error) if error.kind() == ErrorKind::NotFound => {
            if let Ok(file) = which::which(name) {
                complain(format_args!("{name}: {}", missing_interpreter(&file)));
                return ExitCode::from(127);
            }
            let cli = super::Cli::command();
            let subcommands =
                cli.get_subcommands().filter(|command| !command.is_hide_set()).map(clap::Command::get_name);
            let near = nearest(name, subcommands).filter(|near| strsim::osa_distance(near, name) <= 1 + near.len() / 6);
            let hint = near.map(|near| format!("; did you mean `{} {near}`?", system::own_name()));
            complain(format_args!("{name}: command not found{}", hint.unwrap_or_default()));
            ExitCode::from(127)
        }
        Ending::NotStarted(error) => {
            complain(format_args!("{name}: {error}"));
            ExitCode::from(126)
        }
    }
}

/// Why a file that is there was "not found".
fn missing_interpreter(file: &std::path::Path) -> String {
    let mut start = Vec::new();
    let _ = std::fs::File::open(file).and_then(|file| file.take(256).read_to_end(&mut start));
    let start = String::from_utf8_lossy(&start);
    match start.strip_prefix("#!").and_then(|script| script.split('\n').next()) {
        Some(line) if line.ends_with('\r') => "cannot execute: its #! line ends in a carriage return (CRLF)".to_owned(),
        Some(line) => format!("cannot execute: its interpreter is missing: {}", line.trim()),
        None => "cannot execute: a file that it needs in order to start is missing".to_owned(),
    }
}
