//! Writes the ledger as the table's settings say.

use crate::decide::Context;
use crate::store::ledger::{self, COMMAND_LENGTH, Record};
use crate::store::{originals, undo};

/// Adds a record to the ledger, filed under the context's project. Every use of the product comes by here, so this is
/// also where originals and copies expire when nothing more is stored.
pub fn record(context: &Context, record: Record) {
    let settings = &context.table.settings;
    originals::sweep_if_due(&context.folders, settings.originals_days);
    undo::sweep_if_due(&context.folders, settings);
    if settings.ledger {
        let project = ledger::text(context.place.project_or_cwd());
        let command = record.command.map(|line| context.masked(&line, COMMAND_LENGTH).into());
        let text = record.text.filter(|_| settings.trace);
        ledger::append(&context.folders, &context.table, Record { project, command, text, ..record });
    }
}
