//! Writes the ledger as the table's settings say.

use crate::decide::Context;
use crate::store::ledger::{self, COMMAND_LENGTH, Record};
use crate::store::{originals, undo};

/// A line as the ledger may hold it. `None` if there is no ledger.
pub struct Masked(Option<String>);

impl Masked {
    pub fn of(context: &Context, line: &str) -> Self {
        Self(context.table.settings.ledger.then(|| context.masked(line, COMMAND_LENGTH)))
    }
}

/// Adds a record to the ledger, filed under the context's project.
pub fn record(context: &Context, record: Record) {
    let command = record.command.as_deref().map_or(Masked(None), |line| Masked::of(context, line));
    record_with(context, record, command);
}

/// The same, with `command` in place of the record's own. Every use of the product comes by here, so this is also where
/// originals and copies expire when nothing more is stored.
pub fn record_with(context: &Context, record: Record, command: Masked) {
    let settings = &context.table.settings;
    originals::sweep_if_due(&context.folders, settings.originals_days);
    undo::sweep_if_due(&context.folders, settings);
    if settings.ledger {
        let project = ledger::text(context.place.project_or_cwd());
        let (command, text) = (command.0.map(Into::into), record.text.filter(|_| settings.trace));
        ledger::append(&context.folders, &context.table, Record { project, command, text, ..record });
    }
}
