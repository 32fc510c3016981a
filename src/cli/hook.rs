//! `hook`. Whatever goes wrong in here, it exits 0: to a host, 2 would mean "block the call".

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use clap::Parser;

use super::terminal::{complain, safe};
use crate::hook::{self, Invoked, MAX_PAYLOAD};
use crate::hosts::{self, Reply};

/// Answer an agent's hook: its JSON on stdin, the reply on stdout
#[derive(Parser, Default)]
#[command(name = "hook", args_override_self = true)]
pub struct Args {
    /// The host, by its name for `init`, if the payload does not show it
    #[arg(long, value_name = "NAME")]
    host: Option<String>,
    /// In the generic dialect, say nothing when nothing changes and rewrite only lines that just read
    #[arg(long)]
    cautious: bool,
    /// The same as --host
    #[arg(hide = true)]
    name: Option<String>,
}

/// `words` start with `hook`.
pub fn main(words: &[OsString]) -> ExitCode {
    std::panic::set_hook(Box::new(|panic| {
        complain(format_args!("internal error in the hook: {}", safe(&panic.to_string())))
    }));
    crate::system::exit_zero_on_abort();
    // The forms that `init` writes skip the parser, which would cost a tenth of the call.
    let args = match words {
        [_] => Ok(Args::default()),
        [_, flag, host] if flag == "--host" => Ok(Args { host: host.to_str().map(Into::into), ..Args::default() }),
        _ => Args::try_parse_from(words),
    };
    match args {
        Ok(args) => args.run(),
        Err(help) if !help.use_stderr() => {
            let _ = help.print();
            ExitCode::SUCCESS
        }
        Err(error) => {
            // A mistyped flag must not switch policy off.
            complain(error.to_string().lines().next().unwrap_or_default());
            Args { cautious: true, ..Args::default() }.run()
        }
    }
}

impl Args {
    pub fn run(self) -> ExitCode {
        let name = self.host.or(self.name);
        let host = name.as_deref().and_then(hosts::named);
        let unknown = name.filter(|_| host.is_none());
        if let Some(name) = &unknown {
            complain(format_args!("no host is called `{}`; going by the payload", safe(name)));
        }
        let mut payload = Vec::with_capacity(4096);
        if let Err(error) = io::stdin().take(MAX_PAYLOAD as u64 + 1).read_to_end(&mut payload) {
            complain(format_args!("cannot read the payload: {error}"));
        }
        if payload.len() > MAX_PAYLOAD {
            // The host is still writing, and some take a broken pipe for a failed hook.
            let _ = io::copy(&mut io::stdin().take(16 * MAX_PAYLOAD as u64), &mut io::sink());
        }
        // An unknown host may take the generic dialect's "allow" as an approval.
        let invoked = Invoked { host, cautious: self.cautious || unknown.is_some() };
        let Reply { json, stderr, status } =
            catch_unwind(AssertUnwindSafe(|| hook::answer(&payload, invoked))).unwrap_or_default();
        if let Some(message) = stderr {
            complain(safe(message.trim_start_matches("rtk-like: ")));
        }
        if let Some(json) = json {
            let _ = io::stdout().write_all(format!("{json}\n").as_bytes());
        }
        ExitCode::from(status)
    }
}
