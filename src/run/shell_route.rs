//! The shell route: a host's shell forks the rest of its script and becomes the runner, for a line that the hook has
//! offered. Policy has had its say in the hook.

use std::path::Path;

use super::call::{Caller, Ending, Entry};
use super::child::Running;
use super::delivery::Delivery;
use super::follow::{Subject, follow};
use crate::decide::{Context, Judged, Reach, Rewrite, Telling};
use crate::output::Masked;
use crate::store::recent::{self, Call, Noted, Offer, Recent, State, Terms};
use crate::store::taps::Pipeline;
use crate::system::{Folders, Handover};

/// With the host's name after it, this makes `run` the runner of a line that has been handed over.
pub const FOLLOW: &str = "--follow=";
/// How many calls of one line are looked at.
const MOST_AT_ONCE: usize = 8;

/// What a host's shell was told to run, from the snippet on.
pub struct Script {
    pub before: String,
    /// The line as the agent gave it. A command that runs it goes between the other two.
    pub line: String,
    pub after: String,
}

/// How the route takes a line, and the proxies and taps that it puts into the line for that.
pub fn plan(judged: &Judged, binary: &str, masks: bool) -> Option<(Offer, Option<Rewrite>)> {
    let would_notice_a_subshell = names_its_process(judged.text()) || may_end_on_an_unset_variable(judged.text());
    if judged.is_proxied() || would_notice_a_subshell {
        return None;
    }
    let offer = if judged.is_mixed() { Offer::Parts } else { Offer::Whole };
    let rewrite = rewrite(judged, binary, offer);
    let has_work = masks || rewrite.is_some() || judged.why_exact().is_none();
    has_work.then_some((offer, rewrite))
}

fn rewrite(judged: &Judged, binary: &str, offer: Offer) -> Option<Rewrite> {
    let reach = if offer == Offer::Parts { Reach::Approved } else { Reach::Nothing };
    judged.rewrite_with_taps(&shell_words::quote(binary), reach, Telling::AtTheEnd)
}

/// In a subshell `$$` would be the runner. That leads the process group as the shell did, and serves in a file's name,
/// but it passes a signal on only after a moment, and shows another program to `ps`.
fn names_its_process(line: &str) -> bool {
    line.contains("${$}")
        || line.match_indices("$$").any(|(at, _)| {
            let before = line[..at].rsplit([' ', '"', '=', '(']).next().unwrap_or_default();
            let is_an_option = before.starts_with('-') && before.len() > 1;
            before.is_empty() || is_an_option || before.ends_with("/proc/")
        })
}

/// That ends bash with 127, but a subshell with 1.
fn may_end_on_an_unset_variable(line: &str) -> bool {
    let needs_all = line.split([';', '\n', '&', '(', '{']).any(|command| {
        let mut options = command.split_whitespace().skip_while(|word| *word != "set");
        options.any(|word| word == "nounset" || (word.starts_with('-') && word.contains('u')))
    });
    line.split('$').skip(1).any(|rest| match rest.strip_prefix('{').and_then(|braced| braced.split_once('}')) {
        Some((inside, _)) => needs_all || inside.contains('?'),
        None => needs_all && rest.starts_with(|first: char| first.is_alphanumeric() || first == '_'),
    })
}

/// The code by which the shell hands the script over. `None` if it is to go on by itself.
pub fn shell_code(caller: &Caller, binary: &str, script: &Script) -> Option<String> {
    let Script { before, line, after } = script;
    let key = recent::line_key(line);
    let offers = offers(&Recent::read_back_to(&Folders::find(), &key), caller, &key);
    let Call { offer, proxies, .. } = offers.into_iter().find(|noted| noted.call.state == State::Waiting)?.call;
    let mut command = format!("eval {}", one_line_word(line));
    // A note must not hold the line, so the rewrite is made again.
    if !proxies.is_empty() {
        let context = Context::here();
        let judged = context.with_noted_tasks(context.judge(line), caller.session.as_deref());
        if let Some(rewrite) = rewrite(&judged, binary, offer?) {
            command = with_proxies(line, &rewrite);
        }
    }
    let flag = format!("{FOLLOW}{}", caller.host?);
    let runner = |spool: &Path| [binary, "run", &flag, line, &spool.to_string_lossy()].map(one_line_word).join(" ");
    Some(Handover::prepare()?.shell_code(&one_line_word(&format!("{before}{command}{after}")), runner))
}

/// A command that puts the line together and runs it. Only the shell knows its aliases, functions and builtins, which
/// must not get a prefix.
fn with_proxies(line: &str, rewrite: &Rewrite) -> String {
    let mut proxied: Vec<_> = rewrite.proxied.iter().collect();
    proxied.sort_by_key(|proxied| proxied.position);
    let mut code = "{ rtk_like='unset rtk_like; '; ".to_owned();
    let mut copied = 0;
    for proxied in proxied {
        code += &format!("rtk_like+={}; ", one_line_word(&line[copied..proxied.position]));
        if let Some(name) = proxied.words.first().filter(|name| !name.contains(['/', '='])).map(|it| one_line_word(it))
        {
            code += &format!("{{ alias {name} || typeset -f {name} || enable {name}; }} >/dev/null 2>&1 || ");
        }
        code += &format!("rtk_like+={}; ", one_line_word(&proxied.prefix));
        copied = proxied.position;
    }
    code + &format!("eval \"$rtk_like\"{}; }}", one_line_word(&line[copied..]))
}

/// A word of bash or zsh with no line break in it.
fn one_line_word(text: &str) -> String {
    format!("$'{}'", text.replace('\\', r"\\").replace('\'', r"\'").replace('\n', r"\n"))
}

/// The calls with this line that the hook has offered and that have not ended, those that are waiting first.
fn offers(recent: &Recent, caller: &Caller, line_key: &str) -> Vec<Noted> {
    let is_this_call = |noted: &Noted| caller.call.as_ref().is_none_or(|id| *id == noted.call.id);
    let calls = recent.calls_with(line_key, caller.session.as_deref()).filter(is_this_call);
    // An earlier offer of the same line may never have run, and must not serve a later call that has to run as it is.
    let offered = calls.take_while(|noted| noted.call.offer.is_some());
    let mut open: Vec<_> = offered.take(MOST_AT_ONCE).filter(|noted| noted.call.state != State::Settled).collect();
    open.sort_by_key(|noted| noted.call.state != State::Waiting);
    open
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
        let key = recent::line_key(line);
        let mut recent = Recent::read_back_to(&context.folders, &key);
        // A proxy in the line may have marked the call as started by now.
        offers(&recent, caller, &key).into_iter().next().inspect(|noted| recent.advance(noted, State::Started))
    };
    let call = noted.as_ref().map(|noted| noted.call.clone()).unwrap_or_default();
    let delivery = Delivery::of_line(call.terms.or(caller.terms).unwrap_or(Terms::PATIENT));
    let judged = context.with_noted_tasks(context.judge(line), caller.session.as_deref());
    let mut hint = judged.hint();
    // Without its note, the line may have proxies that this process does not know of.
    let is_whole = call.offer == Some(Offer::Whole);
    hint.exact |= !is_whole;
    let subject =
        Subject { context: &context, hint: &hint, intent: call.intent.as_deref(), has_filters: call.taps > 0 };
    let mut ended = match follow(running, &delivery, subject) {
        Ok(ended) => ended,
        Err(error) => return Ending::NotStarted(error),
    };
    let pipelines = (0..call.taps).filter_map(|number| Pipeline::open(&context.folders, &call.key, number));
    ended.filtered.tell(&pipelines.flat_map(Pipeline::take).collect::<Vec<_>>(), &mut ended.summary);
    if is_whole {
        let line = Masked::of(&context, line);
        let entry = Entry { caller, noted: noted.as_ref(), line, judged: &judged, terms: delivery.terms };
        entry.record(&context, &ended);
    }
    Ending::Exited(ended.status, ended.lost)
}
