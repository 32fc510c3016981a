//! Whose call a run is, and what it leaves in the ledger.

use std::io;
use std::process::ExitStatus;

use super::follow::Ended;
use crate::decide::{Context, Judged, Objection};
use crate::output::{self, Masked};
use crate::store::ledger::{self, Record};
use crate::store::recent::{Noted, Terms};
use crate::system;

/// The agent whose shell this process runs in, as far as the environment tells.
#[derive(Debug, Default)]
pub struct Caller {
    pub host: Option<&'static str>,
    pub session: Option<String>,
    pub call: Option<String>,
    /// True of more agents than `host` can name.
    pub is_an_agent: bool,
    /// Those that hold unless the hook has noted others.
    pub terms: Option<Terms>,
    /// If the host gives its commands a file to write to, the pattern of that file's path.
    pub own_files: Option<&'static str>,
}

/// How a run ended.
pub enum Ending {
    Blocked(Objection),
    NotStarted(io::Error),
    /// With the reason why its output could not be written, if it could not.
    Exited(ExitStatus, Option<io::Error>),
}

/// A run, as the ledger is to know it.
pub(super) struct Entry<'a> {
    pub caller: &'a Caller,
    pub noted: Option<&'a Noted>,
    pub line: Masked,
    pub judged: &'a Judged<'a>,
    pub terms: Terms,
}

impl Caller {
    /// The hook's note knows the call better than the environment does.
    pub fn record<'a>(&'a self, line: &'a str, noted: Option<&'a Noted>) -> Record<'a> {
        Record {
            host: noted.map(|noted| noted.host.as_str()).or(self.host).map(Into::into),
            session: noted.and_then(|noted| noted.session.as_deref()).or(self.session.as_deref()).map(Into::into),
            call: noted.and_then(|noted| ledger::text(&noted.call.id)),
            intent: noted.and_then(|noted| noted.call.intent.as_deref()).map(Into::into),
            command: ledger::text(line),
            ..Record::default()
        }
    }
}

impl Entry<'_> {
    pub fn record(self, context: &Context, ended: &Ended) {
        let Record { host, session, call, intent, .. } = self.caller.record("", self.noted);
        let (rule, program) = self.judged.label();
        let status = system::shell_status(ended.status);
        let is_on_the_shell_route = self.noted.is_some_and(|noted| noted.call.offer.is_some());
        let record = Record {
            host,
            session,
            call,
            intent,
            rule: rule.map(Into::into),
            program: ledger::text(program),
            route: ledger::text(if is_on_the_shell_route { "shell" } else { "proxy" }),
            raw: self.judged.why_exact().map(Into::into),
            status: Some(status),
            failed: Some(status != 0),
            duration_ms: ended.duration.as_millis().try_into().ok(),
            host_limit: self.terms.capacity.map(|capacity| capacity.limit(Some(status)) as u64),
            ..ended.summary.record()
        };
        output::record_with(context, record, self.line);
    }
}
