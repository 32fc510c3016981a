//! Whose call a run is, and what it leaves in the ledger.

use std::io;
use std::process::ExitStatus;
use std::time::Instant;

use super::child::Ended;
use crate::decide::{Context, Objection};
use crate::store::ledger::{self, Record};
use crate::store::recent::Note;
use crate::{output, system};

/// The agent whose shell this process runs in, as far as the environment tells.
#[derive(Debug, Default)]
pub struct Caller {
    pub host: Option<&'static str>,
    pub session: Option<String>,
    pub call: Option<String>,
    /// True of more agents than `host` can name.
    pub is_an_agent: bool,
}

/// How a run ended.
pub enum Ending {
    Blocked(Objection),
    NotStarted(io::Error),
    /// With the reason why its output could not be written, if it could not.
    Exited(ExitStatus, Option<io::Error>),
}

impl Caller {
    /// Whether a note of the session may be about this call.
    pub(super) fn made(&self, note: &Note) -> bool {
        self.call.as_ref().is_none_or(|call| *call == note.id)
    }

    /// The hook's note knows the call better than the environment does.
    pub(super) fn record<'a>(&'a self, line: &'a str, note: Option<&'a Note>) -> Record<'a> {
        Record {
            host: note.map(|note| note.host.as_str()).or(self.host).map(Into::into),
            session: note.and_then(|note| note.session.as_deref()).or(self.session.as_deref()).map(Into::into),
            call: note.and_then(|note| ledger::text(&note.id)),
            intent: note.and_then(|note| note.intent.as_deref()).map(Into::into),
            command: ledger::text(line),
            ..Record::default()
        }
    }
}

/// Completes the record with the result, and writes it.
pub(super) fn ended(context: &Context, followed: io::Result<Ended>, began: Instant, known: Record) -> Ending {
    let Ended { status, summary, lost } = match followed {
        Ok(ended) => ended,
        Err(error) => return Ending::NotStarted(error),
    };
    let Record { host, session, call, intent, command, rule, program, route, .. } = known;
    let record = Record {
        status: Some(system::shell_status(status)),
        failed: Some(!status.success()),
        duration_ms: began.elapsed().as_millis().try_into().ok(),
        ..summary.record()
    };
    output::record(context, Record { host, session, call, intent, command, rule, program, route, ..record });
    Ending::Exited(status, lost)
}
