//! Counts the part of a result that no proxy has: the commands of its line that ran raw.

use super::call::Hook;
use crate::condense::estimate_tokens;
use crate::decide::Judged;
use crate::hosts::Outcome;
use crate::store::ledger::{self, Kind, Record};
use crate::store::recent;

/// Less than this may be what the host has added or our own notes, and is not worth a record.
const LEAST_BYTES: u64 = 500;

impl Hook<'_> {
    pub fn count_remainder(&self, call: &recent::Call, judged: &Judged, outcome: &Outcome) {
        let on_disk = outcome.spilled.as_ref().and_then(|path| path.metadata().ok()).map(|file| file.len());
        let all = on_disk.unwrap_or(outcome.output.len() as u64);
        let bytes = all.saturating_sub(ledger::bytes_shown_in(&self.context.folders, self.session, &call.id));
        // What a filter has left of a recall is charged to that recall, however little it is.
        let recalled = judged.typed_proxies().find_map(|typed| match typed.words {
            [show, id, ..] if typed.is_redirected && show == "show" => Some(id.as_str()),
            _ => None,
        });
        if bytes == 0 || (bytes < LEAST_BYTES && recalled.is_none()) {
            return;
        }
        let tokens = bytes * estimate_tokens(outcome.output.as_bytes()) / outcome.output.len().max(1) as u64;
        let sized = Record {
            call: ledger::text(&call.id),
            bytes_after: Some(bytes),
            tokens_after: Some(tokens),
            ..Record::default()
        };
        if let Some(id) = recalled {
            return self.record(Record { event: Kind::Recall, id: ledger::text(id), ..sized });
        }
        self.record(Record {
            event: Kind::Result,
            bytes_before: Some(bytes),
            tokens_before: Some(tokens),
            program: ledger::text("(rest of the line)"),
            raw: ledger::text(call.why_exact.as_deref().unwrap_or("no proxy")),
            failed: Some(outcome.has_failed()),
            host_limit: call.terms.and_then(|terms| terms.capacity).map(|it| it.limit(outcome.status) as u64),
            ..sized
        });
    }
}
