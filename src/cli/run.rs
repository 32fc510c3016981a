//! `run`, and a program named directly.

use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind, IsTerminal};
use std::mem::ManuallyDrop;
use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;

use super::terminal::{complain, report_problems};
use crate::decide::Context;
use crate::run::{self, Ending};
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
    /// The program and its arguments
    #[arg(trailing_var_arg = true, required_unless_present = "line", value_name = "PROGRAM")]
    words: Vec<OsString>,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        Ok(program(&self.line.map_or(self.words, |line| vec![self.shell, "-c".into(), line]), false))
    }
}

/// The forms that hooks and snippets write. `words` come after `run`.
pub fn without_parser(words: &[OsString]) -> Option<ExitCode> {
    let host = |flag: &OsStr, name: &str| hosts::named(flag.to_str()?.strip_prefix(name)?);
    match words {
        [dashes, argv @ ..] if dashes == "--" && !argv.is_empty() => Some(program(argv, false)),
        [flag, text] => {
            let host = host(flag, "--takes=")?;
            let script = text.to_str().and_then(|text| host.script(text));
            Some(ExitCode::from(u8::from(!script.is_some_and(|script| run::takes(&hosts::as_caller(host), &script)))))
        }
        [flag, dashes, shell, option, text] if dashes == "--" && option == "-c" => {
            let host = host(flag, "--take=")?;
            let script = host.script(text.to_str()?)?;
            std::panic::set_hook(Box::new(|_| {}));
            Some(end(&shell.to_string_lossy(), run::take(&hosts::as_caller(host), shell, &script)))
        }
        _ => None,
    }
}

/// Ends as the program did, or with 126 or 127 as a shell would.
pub fn program(argv: &[OsString], raw: bool) -> ExitCode {
    // A panic in the condenser is caught and the original printed; its message would only pollute the output.
    std::panic::set_hook(Box::new(|_| {}));
    // Freeing the table piece by piece just before the process ends would only keep the caller waiting.
    let context = ManuallyDrop::new(Context::here());
    if !context.table.problems().is_empty() && io::stderr().is_terminal() {
        report_problems(&context);
    }
    let name = argv.first().map(|name| name.to_string_lossy()).unwrap_or_default();
    end(&name, run::run(&context, &hosts::caller(), argv, raw))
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
