//! The proxy: one program, run with its words.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::time::Instant;

use super::call::{Caller, Ending, ended};
use super::child::Running;
use super::live::Live;
use super::ruling::{Judge, Ruling, ruling};
use crate::decide::{Context, Judged, Objection, Verdict};
use crate::output::{self, Coloured, Storing, Stream};
use crate::store::ledger::{self, Kind, Record};
use crate::store::recent::{self, Note, Recent};
use crate::system;

/// Runs a command and condenses its output, or with `raw` only applies policy.
///
/// Where there is nothing to condense this process becomes the command, which gets the terminal untouched.
pub fn run(context: &Context, caller: &Caller, argv: &[OsString], raw: bool) -> Ending {
    let Some((program, arguments)) = argv.split_first() else {
        return Ending::NotStarted(io::ErrorKind::NotFound.into());
    };
    let words: Vec<String> = argv.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    let line = shell_words::join(&words);
    let judged = Judged::words(&context.table, &context.place, &words, system::stdin_is_piped());
    if let Some(objection) = police(context, caller, &line, &judged) {
        return Ending::Blocked(objection);
    }
    let mut command = system::command(program, arguments);
    let mut hint = judged.hint();
    hint.exact |= raw || judged.is_proxied();
    if hint.exact && (!context.table.settings.redact || io::stdout().is_terminal()) {
        return Ending::NotStarted(system::become_command(&mut command));
    }

    let began = Instant::now();
    let running = match Running::start(&mut command) {
        Ok(running) => running,
        Err(error) => return Ending::NotStarted(error),
    };
    // Looked up only now, while the child is starting anyway.
    let (call, key) = pending_call(context, caller, &words).unzip();
    // Of a pipeline the proxy sees only the last stage, while the hook knew what fed it.
    let pipeline = call.as_ref().zip(key).and_then(|(call, key)| call.pipeline(&key));
    let whole = pipeline.as_deref().filter(|_| !hint.exact).map(|pipeline| context.judge(pipeline));
    if let Some(whole) = &whole {
        hint = whole.hint();
    }
    let intent = call.as_ref().and_then(|call| call.intent.as_deref());
    // Some agents run their commands in a terminal.
    let for_a_person = !caller.is_an_agent && call.is_none() && io::stdout().is_terminal();
    let live = for_a_person.then(|| Live::new(!context.table.settings.redact)).flatten();
    let followed = running.follow(None, live, |outlet| {
        let output = Coloured::new(outlet, for_a_person && outlet.is_terminal(), &hint);
        Stream::new(context, &hint, intent, Storing::IfCondensed, output)
    });
    let (rule, program) = whole.as_ref().unwrap_or(&judged).label();
    let record = Record {
        rule: rule.map(Into::into),
        program: ledger::text(program),
        route: ledger::text("proxy"),
        ..caller.record(&line, call.as_ref())
    };
    ended(context, followed, began, record)
}

/// Logs what policy has to say, and gives the objection if the command must not start.
fn police(context: &Context, caller: &Caller, line: &str, judged: &Judged) -> Option<Objection> {
    let log = |decision: &str, rule: &str, permit: Option<&str>| {
        let (decision, rule, permit) = (ledger::text(decision), ledger::text(rule), permit.map(Into::into));
        output::record(context, Record { event: Kind::Decision, decision, rule, permit, ..caller.record(line, None) });
    };
    // A command that policy would ask about runs: someone has typed or approved it.
    let Some(objection) = judged.objection().filter(|objection| objection.verdict == Verdict::Block) else {
        // An agent's hook has logged the warning already.
        if caller.host.is_none()
            && let Some(warning) = judged.warning()
        {
            log("warn", &warning.rule, None);
        }
        return None;
    };
    match ruling(context, line, &objection, Judge::Proxy) {
        Ruling::Permitted(id) => {
            log("allow", &objection.rule, Some(&id));
            None
        }
        Ruling::Stopped(advice) => {
            log("block", &objection.rule, None);
            Some(Objection { reason: objection.reason + &advice, ..objection })
        }
    }
}

/// The call for which the hook put the proxy in front of these words, and their key in it.
fn pending_call(context: &Context, caller: &Caller, words: &[String]) -> Option<(Note, String)> {
    let mut recent = Recent::read(&context.folders);
    // Where the shell had words to expand, the hook knew only the program.
    [words, &words[..1]].into_iter().find_map(|known| {
        let key = recent::key(known);
        Some((recent.take(&key, caller.session.as_deref(), |note| caller.made(note))?, key))
    })
}
