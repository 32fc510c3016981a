//! The shell route: a host's shell forks the rest of its script and becomes the runner, for a line that the hook has
//! offered. Policy has had its say in the hook.

use std::path::Path;

use super::call::{Caller, Ending, Entry};
use super::child::Running;
use super::delivery::Delivery;
use super::follow::{Subject, follow};
use crate::decide::Context;
use crate::store::recent::{self, Noted, Recent, State, Terms};
use crate::system::{Folders, Handover};

/// With the host's name after it, this makes `run` the runner of a line that has been handed over.
pub const FOLLOW: &str = "--follow=";

/// What a host's shell was told to run.
pub struct Script {
    /// The line as the agent gave it.
    pub line: String,
    /// All that the shell has still to run after the snippet.
    pub rest: String,
}

/// The code by which the shell hands the script over. `None` if it is to go on by itself.
pub fn shell_code(caller: &Caller, binary: &str, script: &Script) -> Option<String> {
    if needs_the_shell_itself(&script.line) {
        return None;
    }
    offer(&Recent::read_all(&Folders::find()), caller, &script.line)?;
    let host = caller.host?;
    let runner = |spool: &Path| {
        let words =
            [binary, "run", &format!("{FOLLOW}{host}"), &script.line, &spool.to_string_lossy()].map(one_line_word);
        words.join(" ")
    };
    Some(Handover::prepare()?.shell_code(&one_line_word(&script.rest), runner))
}

/// Whether the line could tell that it runs in a subshell.
fn needs_the_shell_itself(line: &str) -> bool {
    // `$$` would be the runner. That leads the process group as the shell did, and serves in a file's name, but it
    // passes a signal on only after a moment, and shows another program to `ps`.
    let names_its_process = line
        .match_indices("$$")
        .any(|(at, _)| line[..at].ends_with([' ', '"', '=', '(']) || line[..at].ends_with("/proc/"));
    // An unset variable that is needed ends bash with 127, but a subshell with 1. Under `set -e` both give 1.
    let mut options = line.split("set -").skip(1).filter_map(|rest| rest.split([' ', ';', '\n']).next());
    let needs_variables = options.any(|flags| flags.contains('u') && !flags.contains('e'));
    names_its_process || needs_variables || line.contains(":?") || line.contains("nounset")
}

/// A word of bash or zsh with no line break in it.
fn one_line_word(text: &str) -> String {
    format!("$'{}'", text.replace('\\', r"\\").replace('\'', r"\'").replace('\n', r"\n"))
}

/// The call whose line this is, if the hook has offered it and no runner has taken it.
fn offer(recent: &Recent, caller: &Caller, line: &str) -> Option<Noted> {
    let key = recent::line_key(line);
    let is_this_call = |noted: &Noted| caller.call.as_ref().is_none_or(|id| *id == noted.call.id);
    let calls = recent.calls_with(&key, caller.session.as_deref()).filter(is_this_call);
    // An earlier offer of the same line may never have run, and must not serve a later call that has to run as it is.
    calls.take_while(|noted| noted.call.is_offered).find(|noted| noted.call.state == State::Waiting)
}

/// Follows the subshell with this pid, which writes to `spool`.
pub fn take_over(caller: &Caller, line: &str, spool: &Path, pid: i32) -> Ending {
    let running = match Running::adopt(spool, pid) {
        Ok(running) => running,
        Err(error) => return Ending::NotStarted(error),
    };
    // The rest is read only now, while the line is starting anyway.
    let context = std::mem::ManuallyDrop::new(Context::here());
    let noted = {
        let mut recent = Recent::read_all(&context.folders);
        offer(&recent, caller, line).inspect(|noted| recent.advance(noted, State::Started))
    };
    let call = noted.as_ref().map(|noted| &noted.call);
    let delivery = Delivery::of_line(call.and_then(|call| call.terms).or(caller.terms).unwrap_or(Terms::PATIENT));
    let judged = context.judge(line);
    let subject = Subject { context: &context, hint: &judged.hint(), intent: call.and_then(|it| it.intent.as_deref()) };
    let followed = follow(running, &delivery, subject);
    let entry = Entry { caller, noted: noted.as_ref(), line, judged: &judged, route: "shell", terms: delivery.terms };
    entry.close(&context, followed)
}
