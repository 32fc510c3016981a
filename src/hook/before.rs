//! Before a call: policy, then the host's route.

use super::call::{Hook, key_of};
use super::intent;
use crate::decide::{Judged, Objection, Verdict};
use crate::hosts::{Allowed, Answer, Call, Route, Way};
use crate::run::{self, Judge, Ruling};
use crate::shell::{Dialect, Unparsed};
use crate::store::ledger::{self, Record};
use crate::store::recent::{self, Note, Recent, Topic};
use crate::system;

/// A note has to stay small.
const MOST_PROXIES: usize = 32;

impl Hook<'_> {
    pub fn before(&self, call: &Call) -> (Answer, Option<Unparsed>) {
        let dialects = self.dialects(call);
        let may_change = system::HAS_POSIX_SHELL && dialects == [Dialect::Bash];
        let all: Vec<_> = call.lines.iter().flat_map(|line| self.context.readings(dialects, line)).collect();
        let objection = all.iter().filter_map(|judged| judged.objection()).reduce(Objection::or_stricter);
        let (line, judged) = (call.lines.join("\n"), &all[0]);
        let intent = intent::of(self, call);
        let judge = || {
            if self.host.judges_again(self.payload) {
                Judge::EarlyHook
            } else if all.iter().any(Judged::is_proxied) {
                Judge::HookBeforeProxy
            } else {
                Judge::Hook
            }
        };
        let ruling =
            objection.as_ref().map(|objection| (objection, run::ruling(self.context, &line, objection, judge())));
        let mut permit = None;
        let Route { answer, rewrite } = match ruling {
            Some((objection, Ruling::Stopped(advice))) => self.stop(objection, &advice, intent.as_deref()).into(),
            // It runs as it was typed, and the host's own permissions still apply.
            Some((_, Ruling::Permitted(id))) => {
                permit = Some(id.into());
                Route::default()
            }
            None if !may_change => Route::default(),
            None => self.host.route(&Allowed {
                payload: self.payload,
                context: self.context,
                line: &line,
                judged,
                cautious: self.cautious,
            }),
        };
        let id = call.id.clone().unwrap_or_else(|| format!("{}-{}", crate::store::now(), std::process::id()));
        let (rule, _) = judged.label();
        let decision = match answer {
            Answer::Block(_) => Verdict::Block,
            Answer::Ask(_) => Verdict::Ask,
            _ => Verdict::Allow,
        };
        let warning = all.iter().find_map(Judged::warning).filter(|_| objection.is_none());
        let deciding = objection
            .as_ref()
            .or(warning.as_ref())
            .map(|objection| &objection.rule)
            .or(rewrite.as_ref().and_then(|rewrite| rewrite.rule.as_ref()));
        self.record(Record {
            event: ledger::Kind::Decision,
            call: ledger::text(&id),
            decision: ledger::text(if warning.is_some() { "warn" } else { decision.word() }),
            permit,
            rule: deciding.map(String::as_str).or(rule).map(Into::into),
            route: rewrite
                .as_ref()
                .and_then(|rewrite| ledger::text(if rewrite.proxied.is_empty() { "compact" } else { "proxy" })),
            intent: intent.as_deref().map(Into::into),
            ..described(call, &line)
        });
        if decision != Verdict::Block {
            let runs = if let Answer::Rewrite { line, .. } = &answer { line } else { &line };
            let mut note = Note { id, keys: vec![key_of(call, runs)], intent, ..Note::default() };
            for proxied in rewrite.iter().flat_map(|rewrite| &rewrite.proxied).take(MOST_PROXIES) {
                note.keys.push(recent::key(&proxied.words));
                note.lines.push(self.noted(&proxied.pipeline));
            }
            if may_change && !note.has_proxies() && self.way() == Way::Shell {
                self.offer(runs, judged, &mut note);
            }
            self.note(note);
        }
        (answer, judged.past_limit().filter(|_| objection.is_none()).cloned())
    }

    /// Lets the runner take the line, unless it has to run as it is.
    fn offer(&self, line: &str, judged: &Judged, note: &mut Note) {
        let key = recent::line_key(line);
        let Some(offer) = self.host.offer(self.payload) else {
            // The same line may have been offered before, and then never have run.
            let mut recent = Recent::read_all(&self.context.folders);
            while recent.take(&key, self.session, |_| true).is_some() {}
            return;
        };
        let is_exact = judged.hint().exact;
        if !judged.is_proxied() && (!is_exact || self.context.table.settings.redact) {
            (note.topic, note.patience_ms) = (Topic::Line, offer.patience_ms);
            note.keys.push(key);
        }
    }

    fn stop(&self, objection: &Objection, advice: &str, intent: Option<&str>) -> Answer {
        let reason = format!("{}: {}", system::NAME, objection.reason);
        match (objection.verdict, intent) {
            (Verdict::Block, _) => Answer::Block(reason + advice),
            _ if !self.host.can_ask(self.payload) => Answer::Block(format!(
                "{reason} The hook cannot ask here, so a person must run or permit the command.{advice}"
            )),
            (_, Some(intent)) => {
                let said = system::safe(&intent.replace(char::is_control, " "));
                Answer::Ask(format!("{reason}{advice} The agent said: \"{said}\""))
            }
            (_, None) => Answer::Ask(reason + advice),
        }
    }

    pub fn before_another_tool(&self, call: &Call) -> Answer {
        if self.context.table.settings.trace {
            let intent = intent::of(self, call);
            let (intent, text) = (intent.as_deref().map(Into::into), call.input.as_deref().map(Into::into));
            self.record(Record {
                event: ledger::Kind::Decision,
                decision: ledger::text("allow"),
                intent,
                text,
                ..described(call, "")
            });
        }
        Answer::Pass
    }
}

fn described<'a>(call: &'a Call, line: &'a str) -> Record<'a> {
    Record {
        call: call.id.as_deref().map(Into::into),
        tool: ledger::text(&call.tool),
        command: ledger::text(line).filter(|line| !line.is_empty()),
        ..Record::default()
    }
}
