//! After a call: its result is condensed if the host can replace it, and counted.

use std::fs::File;

use super::call::{Hook, key_of};
use super::intent;
use crate::decide::Judged;
use crate::hosts::{Answer, Call, Outcome, Prints, Reader};
use crate::output::{Room, Storing, Stream, Summary, is_marked};
use crate::shell::Dialect;
use crate::store::ledger::{self, Record};
use crate::store::recent::{self, About, Capacity, Offer, Recent, State};
use crate::table::Hint;

/// No host takes a longer result, so past this the host's own handling is left in place.
const MAX_REPLACEMENT: usize = 4 << 20;

impl Hook<'_> {
    pub fn after(&self, call: &Call, outcome: &Outcome) -> Answer {
        let settings = &self.context.table.settings;
        let stands_for = call.prints.as_ref().and_then(|prints| self.line_that_prints(prints));
        let is_opted_in = settings.mcp && call.tool.starts_with("mcp__");
        let replaceable = outcome.frame.is_some() && (!call.lines.is_empty() || stands_for.is_some() || is_opted_in);
        if call.lines.is_empty() && !replaceable && !settings.trace {
            return Answer::Pass;
        }
        let line = stands_for.unwrap_or_else(|| call.lines.join("\n"));
        let dialects = if call.lines.is_empty() { &[Dialect::Bash] } else { self.dialects(call) };
        let mut readings = self.readings(dialects, &line);
        if replaceable && !call.lines.is_empty() {
            readings = readings.into_iter().map(Judged::after_the_end).collect();
        }
        let judged = &readings[0];
        let key = key_of(call, &line);
        let before = self.settle(&key);
        if !call.lines.is_empty() {
            self.settle_copies_of_call(&key, &readings, outcome);
        }
        let intent = before.as_ref().map_or_else(|| intent::of(self, call), |noted| noted.intent.clone());
        let is_offered = before.as_ref().is_some_and(|noted| noted.offer.is_some());
        let has_run_under_us = before
            .as_ref()
            .is_some_and(|noted| noted.state == State::Started || (!is_offered && !noted.proxies.is_empty()));
        if let Some(name) = &outcome.background
            && !is_offered
            && let Some(line) = self.noted(&line)
        {
            self.note(About::Background { task_key: recent::key(&[name]), line });
        }
        // A runner has counted its own output, and a second hook on this event finds the marker.
        let mut counted = judged.is_proxied() || has_run_under_us || is_marked(&outcome.output);
        if counted || is_offered {
            // In a sandbox the runner cannot mark the call as started, and only its record shows that it ran.
            let adopted = self.adopt_spare();
            counted |= before.as_ref().is_some_and(|noted| adopted.contains(&noted.id));
        }
        let reader = match &before {
            Some(noted) if noted.is_for_a_script => Reader::Script,
            Some(noted) => Reader::Model(noted.terms.unwrap_or(self.host.terms)),
            None => self.host.reader(self.payload, self.context, judged),
        };
        // Other tools have other limits.
        let capacity = match reader {
            Reader::Model(terms) if !call.lines.is_empty() => terms.capacity,
            _ => None,
        };
        let mut hint = judged.hint();
        hint.exact |= counted || readings[1..].iter().any(|other| other.hint().exact);
        let condensed = if replaceable && reader != Reader::Script {
            self.condense(outcome, &hint, intent.as_deref(), capacity)
        } else {
            None
        };
        let (text, summary) = condensed.unzip();
        if let Some(noted) = &before
            && counted
            && !noted.proxies.is_empty()
            && noted.offer != Some(Offer::Whole)
        {
            self.count_remainder(noted, judged, outcome);
        }
        if counted && !settings.trace && text.is_none() {
            return Answer::Pass;
        }
        let summary = summary.unwrap_or_else(|| Summary::of_unchanged(outcome.output.as_bytes()));
        let (rule, program) = if call.lines.is_empty() { (None, call.tool.as_str()) } else { judged.label() };
        let sized = if counted { Record::default() } else { summary.record() };
        self.record(Record {
            event: if counted { ledger::Kind::Other } else { ledger::Kind::Result },
            call: call.id.as_deref().or(before.as_ref().map(|noted| noted.id.as_str())).map(Into::into),
            tool: ledger::text(&call.tool),
            command: ledger::text(&line).filter(|line| !line.is_empty()),
            rule: rule.map(Into::into),
            program: ledger::text(program),
            intent: intent.as_deref().map(Into::into),
            route: text.as_ref().and(ledger::text("after")),
            raw: if counted || text.is_some() { None } else { why_raw(judged, reader, replaceable).map(Into::into) },
            status: outcome.status,
            failed: Some(outcome.has_failed()),
            duration_ms: outcome.duration_ms,
            host_limit: capacity.map(|capacity| capacity.limit(outcome.status) as u64),
            text: ledger::text(&outcome.output),
            ..sized
        });
        text.map(Answer::Replace).unwrap_or_default()
    }

    /// The call's note as it was before this. A hook that is registered twice has written two, and settles each.
    fn settle(&self, key: &str) -> Option<recent::Call> {
        let mut recent = Recent::read(&self.context.folders);
        let noted = recent.calls_with(key, self.session).find(|noted| noted.call.state != State::Settled)?;
        recent.advance(&noted, State::Settled);
        Some(noted.call)
    }

    fn adopt_spare(&self) -> Vec<String> {
        let folders = &self.context.folders;
        let sandboxed = self.host.sandbox_temp.map(|temp| folders.with_temp(&temp()));
        [folders].into_iter().chain(&sandboxed).flat_map(ledger::adopt_spare).collect()
    }

    /// The line by which another tool's output is to be understood.
    fn line_that_prints(&self, prints: &Prints) -> Option<String> {
        match prints {
            Prints::Hits(pattern) => Some(shell_words::join(["rg", "-n", "-e", pattern])),
            Prints::Paths => Some("find .".to_owned()),
            // Without its line, the output may be that of a file read.
            Prints::Background(name) => self.context.line_of_task(self.session, name),
        }
    }

    /// The result that the model is to get instead; `None` if nothing changes.
    fn condense(
        &self,
        outcome: &Outcome,
        hint: &Hint,
        intent: Option<&str>,
        capacity: Option<Capacity>,
    ) -> Option<(String, Summary)> {
        if hint.exact && !self.context.table.settings.redact {
            return None;
        }
        let mut text = Vec::new();
        let mut stream =
            Stream::new(self.context, hint, intent, Storing::IfCondensed, &mut text).within(Room::new(capacity, 0));
        match outcome.spilled.as_ref().filter(|_| !hint.exact) {
            // What the payload holds is then only a part, and condensing that would pass it off as the whole.
            Some(path) => stream.push_all(File::open(path).ok().filter(|_| path.is_file())?).ok()?,
            None => stream.push(outcome.output.as_bytes()).ok()?,
        }
        let summary = stream.finish(outcome.status).ok().filter(|summary| summary.changed)?;
        let (before, after) = outcome.frame.as_ref().filter(|_| text.len() <= MAX_REPLACEMENT)?;
        Some((format!("{before}{}{after}", String::from_utf8_lossy(&text).trim_end_matches('\n')), summary))
    }
}

/// Why a result never came to the condenser, if it did not.
fn why_raw(judged: &Judged, reader: Reader, was_replaceable: bool) -> Option<String> {
    if reader == Reader::Script {
        return Some("a script reads it".to_owned());
    }
    judged.why_exact().or_else(|| (!was_replaceable).then(|| "no route".to_owned()))
}
