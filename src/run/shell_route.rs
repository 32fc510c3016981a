//! The shell route: a host's shell, started again under the runner for a line that the hook has noted.

use std::ffi::OsStr;
use std::io::{self, IsTerminal};
use std::process::Command;
use std::time::{Duration, Instant};

use super::call::{Caller, Ending, ended};
use super::child::Running;
use crate::decide::Context;
use crate::output::{Coloured, Storing, Stream};
use crate::store::ledger;
use crate::store::recent::{self, Recent};
use crate::system::{self, Folders};

/// What a host's shell was told to run.
pub struct Script {
    /// The line as the agent gave it.
    pub line: String,
    /// The script for the second start, which must not come to the snippet again.
    pub text: String,
    /// A variable to set for that start, or to remove.
    pub variable: (&'static str, Option<String>),
}

/// Whether the runner is to have this script. The hook notes only what is safe to condense.
pub fn takes(caller: &Caller, script: &Script) -> bool {
    let key = recent::line_key(&script.line);
    !io::stdout().is_terminal()
        && Recent::read_all(&Folders::find()).has(&key, caller.session.as_deref(), |note| caller.made(note))
}

/// Runs the script, whatever else fails. Policy has had its say in the hook.
pub fn take(caller: &Caller, shell: &OsStr, script: &Script) -> Ending {
    let mut command = Command::new(shell);
    command.args(["-c", &script.text]);
    match &script.variable {
        (name, Some(value)) => command.env(name, value),
        (name, None) => command.env_remove(name),
    };
    let began = Instant::now();
    let Ok(running) = Running::start(&mut command) else {
        return Ending::NotStarted(system::become_command(&mut command));
    };
    // Read only now, while the shell is starting anyway.
    let context = std::mem::ManuallyDrop::new(Context::here());
    let key = recent::line_key(&script.line);
    let call = Recent::read_all(&context.folders).take(&key, caller.session.as_deref(), |note| caller.made(note));
    let judged = context.judge(&script.line);
    let (hint, intent) = (judged.hint(), call.as_ref().and_then(|call| call.intent.as_deref()));
    let deadline = call.as_ref().and_then(|call| began.checked_add(Duration::from_millis(call.patience_ms?)));
    let followed = running.follow(deadline, None, |outlet| {
        Stream::new(&context, &hint, intent, Storing::IfCondensed, Coloured::new(outlet, false, &hint))
    });
    let (rule, program) = judged.label();
    let record = ledger::Record {
        rule: rule.map(Into::into),
        program: ledger::text(program),
        route: ledger::text("shell"),
        ..caller.record(&script.line, call.as_ref())
    };
    ended(&context, followed, began, record)
}
