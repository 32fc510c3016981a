//! The proxy: one program, run with its words.

use std::ffi::OsString;
use std::io;

use super::announcement::Announcement;
use super::call::{Caller, Ending, Entry};
use super::child::Running;
use super::delivery::Delivery;
use super::follow::{Subject, follow};
use super::ruling::{Judge, Ruling, ruling};
use crate::decide::{Context, Judged, Objection, Verdict};
use crate::output;
use crate::store::ledger::{self, Kind, Record};
use crate::system::{self, Medium, Outlet};

#[derive(Clone, Copy, PartialEq)]
pub enum Condensing {
    ForAReader,
    Always,
    Never,
}

/// Applies policy to a command, runs it, and condenses its output.
///
/// Where there is nothing to condense this process becomes the command, which gets our streams untouched.
pub fn run(context: &Context, caller: &Caller, argv: &[OsString], condensing: Condensing) -> Ending {
    let Some((program, arguments)) = argv.split_first() else {
        return Ending::NotStarted(io::ErrorKind::NotFound.into());
    };
    let words: Vec<String> = argv.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    let line = shell_words::join(&words);
    let alone = Judged::words(&context.table, &context.place, &words, system::stdin_is_piped());
    if let Some(objection) = police(context, caller, &line, &alone) {
        return Ending::Blocked(objection);
    }
    let announcement = Announcement::claim(&context.folders, caller);
    let pipeline = announcement.pipeline(&line);
    let whole = pipeline.as_deref().map(|pipeline| context.judge(pipeline));
    let judged = whole.as_ref().unwrap_or(&alone);
    let mut hint = judged.hint();
    hint.exact |= condensing == Condensing::Never || alone.is_proxied();

    let mut command = system::command(program, arguments);
    let has_secrets_to_mask = context.table.settings.redact && Outlet::Stdout.medium() != Medium::Terminal;
    if hint.exact && !has_secrets_to_mask {
        return Ending::NotStarted(system::become_command(&mut command));
    }
    let Some(delivery) = Delivery::of_proxy(caller, announcement.announced(), condensing == Condensing::Always) else {
        return Ending::NotStarted(system::become_command(&mut command));
    };
    let subject = Subject { context, hint: &hint, intent: announcement.intent() };
    let followed = Running::start(&mut command, &delivery).and_then(|running| follow(running, &delivery, subject));
    let noted = announcement.noted.as_ref();
    Entry { caller, noted, line: &line, judged, route: "proxy", terms: delivery.terms }.close(context, followed)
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
