//! What every part of a hook call has at hand.

use crate::decide::{Context, Judged};
use crate::hosts::{Call, Host, Payload, Way};
use crate::output;
use crate::shell::Dialect;
use crate::store::ledger::{self, Record};
use crate::store::recent::{self, About, LONGEST_LINE};

pub struct Hook<'a> {
    pub host: &'static Host,
    pub payload: &'a Payload,
    pub context: &'a Context,
    pub session: Option<&'a str>,
    /// As the payload has it.
    pub cwd: &'a str,
    pub cautious: bool,
}

impl Hook<'_> {
    pub fn way(&self) -> Way {
        self.host.way(self.context)
    }

    pub fn dialects(&self, call: &Call) -> &'static [Dialect] {
        self.host.protocol.dialects(&call.tool, self.cwd)
    }

    /// A line in each dialect that it may be in.
    pub fn readings<'a>(&'a self, dialects: &[Dialect], line: &'a str) -> Vec<Judged<'a>> {
        let readings = self.context.readings(dialects, line).into_iter();
        readings.map(|judged| self.context.with_noted_tasks(judged, self.session)).collect()
    }

    pub fn record(&self, record: Record) {
        output::record(
            self.context,
            Record { host: ledger::text(self.host.name), session: self.session.map(Into::into), ..record },
        );
    }

    /// A line as a note may hold it: masked. A line that is too long for that gives nothing, since a part would mislead.
    pub fn noted(&self, line: &str) -> Option<String> {
        (1..=LONGEST_LINE).contains(&line.len()).then(|| self.context.masked(line, 2 * LONGEST_LINE))
    }

    pub fn note(&self, about: About) {
        recent::add(&self.context.folders, self.host.name, self.session, about);
    }
}

/// What pairs a call's before and after: its id, or else its tool and the line that runs.
pub fn key_of(call: &Call, line: &str) -> String {
    recent::key(&["", &call.tool, call.id.as_deref().unwrap_or(line)])
}
