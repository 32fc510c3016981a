//! Before a call: policy, then the host's route.

use super::announce::Passing;
use super::call::Hook;
use super::{Handled, intent};
use crate::decide::{Judged, Objection, Verdict};
use crate::hosts::{Allowed, Answer, Call, Route};
use crate::run::{self, Judge, Ruling};
use crate::shell::Dialect;
use crate::store::ledger::{self, Record};
use crate::store::recent;
use crate::system;
use crate::undo::Keeping;

impl Hook<'_> {
    /// `carried` is what rules had against the line that this one has replaced.
    pub fn before(&self, call: &Call, carried: Option<Objection>) -> Handled {
        let dialects = self.dialects(call);
        let may_change = system::HAS_POSIX_SHELL && dialects == [Dialect::Bash];
        let mut all: Vec<_> = call.lines.iter().flat_map(|line| self.readings(dialects, line)).collect();
        let line = call.lines.join("\n");
        let (objection, keeping) = self.police(&mut all, carried);
        let ruling = objection.as_ref().map(|objection| (objection, self.ruling(call, &line, &all, objection)));
        let mut keeping = match keeping {
            None if matches!(ruling, Some((_, Ruling::Permitted(_)))) => Keeping::of(self.context, &mut all),
            keeping => keeping.unwrap_or_default(),
        };
        let (judged, intent) = (&all[0], intent::of(self, call));
        let reader = self.host.reader(self.payload, self.context, judged);
        let mut permit = None;
        let Route { answer, rewrite } = match ruling {
            Some((objection, Ruling::Stopped(advice))) => self.stop(objection, &advice, intent.as_deref()).into(),
            // It runs as it was typed, and the host's own permissions still apply.
            Some((_, Ruling::Permitted(id))) => {
                permit = Some(id.into());
                Route::default()
            }
            None if !may_change => Route::default(),
            None => self.host.protocol.route(&Allowed {
                payload: self.payload,
                context: self.context,
                line: &line,
                judged,
                cautious: self.cautious,
                reader,
            }),
        };
        let id = call.id.clone().unwrap_or_else(|| format!("{}-{}", crate::store::now(), std::process::id()));
        let (rule, _) = judged.label();
        let decision = match answer {
            Answer::Block(_) => Verdict::Block,
            Answer::Ask(_) => Verdict::Ask,
            _ => Verdict::Allow,
        };
        let running = if let Answer::Rewrite { line, .. } = &answer { line } else { &line };
        keeping.is_uncertain |= decision == Verdict::Ask;
        let kept = match decision {
            Verdict::Block => None,
            _ => keeping.finish(self.context, &line, self.occasion(call, running, judged)),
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
            undo: kept.map(Into::into),
            rule: deciding.map(String::as_str).or(rule).map(Into::into),
            route: rewrite
                .as_ref()
                .and_then(|rewrite| ledger::text(if rewrite.proxied.is_empty() { "compact" } else { "proxy" })),
            intent: intent.as_deref().map(Into::into),
            ..described(call, &line)
        });
        if decision != Verdict::Block {
            self.announce(Passing { call, id, line: running, judged, rewrite, may_change, reader, intent });
        }
        let limit = judged.past_limit().filter(|_| objection.is_none()).cloned();
        Handled { answer, limit, warning: keeping.warning, replaced: None }
    }

    /// Judges a line, and keeps what it would destroy unless it is blocked. What cannot be kept is judged too.
    fn police(&self, readings: &mut [Judged], carried: Option<Objection>) -> (Option<Objection>, Option<Keeping>) {
        for judged in &mut *readings {
            self.judge_undos(judged);
        }
        let objection = strictest(readings, &carried);
        if objection.as_ref().is_some_and(|objection| objection.verdict == Verdict::Block) {
            return (objection, None);
        }
        let keeping = Keeping::of(self.context, readings);
        let Some(shortfall) = &keeping.shortfall else { return (objection, Some(keeping)) };
        let with_size =
            |objection: Objection| Objection { reason: format!("{} {shortfall}", objection.reason), ..objection };
        (strictest(readings, &carried).map(with_size), Some(keeping))
    }

    fn ruling(&self, call: &Call, line: &str, readings: &[Judged], objection: &Objection) -> Ruling {
        let call_key = call.id.as_deref().map(|id| recent::key(&[self.session.unwrap_or_default(), id]));
        let judge = if self.host.protocol.judges_again(self.payload) {
            Judge::EarlyHook
        } else {
            Judge::Hook { call_key: call_key.as_deref(), is_before_a_proxy: readings.iter().any(Judged::is_proxied) }
        };
        run::ruling(self.context, line, objection, judge)
    }

    fn stop(&self, objection: &Objection, advice: &str, intent: Option<&str>) -> Answer {
        let reason = format!("{}: {}", system::NAME, objection.reason);
        match (objection.verdict, intent) {
            (Verdict::Block, _) => Answer::Block(reason + advice),
            _ if !self.host.protocol.can_ask(self.payload) => Answer::Block(format!(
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

fn strictest(readings: &[Judged], carried: &Option<Objection>) -> Option<Objection> {
    readings.iter().filter_map(Judged::objection).chain(carried.clone()).reduce(Objection::or_stricter)
}

pub fn described<'a>(call: &'a Call, line: &'a str) -> Record<'a> {
    Record {
        call: call.id.as_deref().map(Into::into),
        tool: ledger::text(&call.tool),
        command: ledger::text(line).filter(|line| !line.is_empty()),
        ..Record::default()
    }
}
