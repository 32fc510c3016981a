//! The proxy: one program, run with its words.

use std::ffi::OsString;
use std::io::{self, Write};

use super::announcement::Announcement;
use super::call::{Caller, Ending, Entry};
use super::child::Running;
use super::delivery::{Delivery, has_a_reader};
use super::follow::{Subject, follow};
use super::ruling::{Judge, Ruling, ruling};
use super::tap::Tap;
use crate::decide::{Context, Judged, Objection, Verdict};
use crate::output;
use crate::store::ledger::{self, Kind, Record};
use crate::store::recent::Noted;
use crate::system::{self, Medium, Outlet};
use crate::undo::{self, Keeping, Occasion};

#[derive(Clone, Copy, PartialEq)]
pub enum Condensing {
    ForAReader,
    Always,
    Never,
    /// The command feeds a filter, which gets its bytes.
    Tapped(Tap),
    /// The command is the last filter of the tapped pipeline with this number.
    AfterTap(usize),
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
    let mut alone = Judged::words(&context.table, &context.place, &words, system::stdin_is_piped());
    if let Some(objection) = police(context, caller, &line, &alone) {
        return Ending::Blocked(objection);
    }
    if let Condensing::Tapped(tap) = condensing {
        return tap.run(context, caller, argv, &alone);
    }
    let announcement = Announcement::claim(&context.folders, caller);
    // A hook that has seen the line has kept what it destroys.
    let kept = if announcement.noted.is_none() { keep(context, caller, &line, &mut alone) } else { None };
    let pipeline = announcement.pipeline(&line);
    let whole = pipeline.as_deref().map(|pipeline| context.judge(pipeline));
    let judged = whole.as_ref().unwrap_or(&alone);
    let mut hint = judged.hint();
    hint.exact |= condensing == Condensing::Never || alone.is_proxied();

    let mut command = system::command(program, arguments);
    let has_secrets_to_mask = context.table.settings.redact && Outlet::Stdout.medium() != Medium::Terminal;
    let tapped = match condensing {
        Condensing::AfterTap(number) => announcement.pipeline_file(&context.folders, number),
        _ => None,
    };
    if hint.exact && !has_secrets_to_mask && tapped.is_none() {
        return Ending::NotStarted(system::become_command(&mut command));
    }
    let Some(delivery) = Delivery::of_proxy(caller, announcement.announced(), condensing == Condensing::Always) else {
        return Ending::NotStarted(system::become_command(&mut command));
    };
    let subject = Subject { context, hint: &hint, intent: announcement.intent(), has_filters: tapped.is_some() };
    let running = match Running::start(&mut command, delivery.stdout, delivery.stderr) {
        Ok(running) => running,
        Err(error) => return Ending::NotStarted(error),
    };
    if tapped.is_some() {
        // We are going to wait for the tap, whose command only ends once nobody holds the filter's input.
        let _ = system::close_stdin();
    }
    // This is done while the command is starting, when nobody waits for us.
    let line = output::Masked::of(context, &line);
    let mut ended = match follow(running, &delivery, subject) {
        Ok(ended) => ended,
        Err(error) => return Ending::NotStarted(error),
    };
    if let Some(call_key) = kept {
        undo::settle(context, undo::Ending::Exited, |head| head.call_key.as_ref() == Some(&call_key));
    }
    if let Some(pipeline) = tapped {
        pipeline.wait_for_the_tap();
        ended.filtered.tell(&pipeline.take(), &mut ended.summary);
    }
    let entry = Entry { caller, noted: announcement.noted.as_ref(), line, judged, terms: delivery.terms };
    entry.record(context, &ended);
    Ending::Exited(ended.status, ended.lost)
}

/// Keeps what a command that was typed by hand would destroy. Gives the key by which to settle its entry.
fn keep(context: &Context, caller: &Caller, line: &str, judged: &mut Judged) -> Option<String> {
    let mut keeping = Keeping::of(context, std::slice::from_mut(judged));
    let call_key = format!("{}-{}", crate::store::now(), std::process::id());
    let id = keeping.finish(context, line, Occasion { call_key: Some(call_key.clone()), ..Occasion::default() });
    // A file or a pipe gets only what the command writes.
    let has_news = keeping.shortfall.is_some() || keeping.warning.is_some();
    if has_news && has_a_reader(Outlet::Stderr, caller, Announcement::default().announced()) {
        let shortfall = keeping.shortfall.map(|why| format!("this cannot be undone. {why}"));
        for message in shortfall.into_iter().chain(keeping.warning) {
            let _ = writeln!(io::stderr(), "{}: {}", system::own_name(), system::safe(&message));
        }
    }
    let (decision, undo) = (ledger::text("allow"), Some(id?.into()));
    output::record(context, Record { event: Kind::Decision, decision, undo, ..caller.record(line, None) });
    Some(call_key)
}

/// For a subcommand that prints for an agent: the hook's note of its call, and whether anyone reads its stdout.
pub fn reader_of_stdout(context: &Context, caller: &Caller) -> (Option<Noted>, bool) {
    let announcement = Announcement::claim(&context.folders, caller);
    let is_read = has_a_reader(Outlet::Stdout, caller, announcement.announced());
    (announcement.noted, is_read)
}

/// Logs what policy has to say, and gives the objection if the command must not start.
pub fn police(context: &Context, caller: &Caller, line: &str, judged: &Judged) -> Option<Objection> {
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
