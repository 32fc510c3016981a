//! Which rule holds for a command's output, once the rest of the line is taken into account.

use super::Judged;
use super::conditions::Subject;
use super::objection::{Policed, police};
use super::read_back::Origin;
use crate::table::{Action, Layered, Matched, Rule, Table, Waits};

/// The rules that an invocation meets.
pub struct Met<'t> {
    pub policy: Policed<'t>,
    /// The first `proxy`, `compact` or `keep` rule. It alone tells the command's effect.
    pub rewrite: Option<(Layered<'t>, Matched)>,
    /// The first of them that is not about a server or a watcher.
    under_a_limit: Option<(Layered<'t>, Matched)>,
    /// The first of them that is not about waiting at all.
    after_the_end: Option<(Layered<'t>, Matched)>,
}

/// What holds for the output of one invocation.
#[derive(Clone, Copy)]
pub enum Handling<'t, 'j> {
    Unruled,
    /// It has to stay as it is.
    Kept(&'t Rule),
    /// There is next to none.
    Neutral(&'t Rule),
    /// It gets the proxy or a compact form.
    Rewritten(&'t Rule, Matched),
    /// Its only rule would keep it because it waits, but it has ended or is sure to.
    Stopped(&'t Rule),
    /// It is the saved output of other commands.
    ReadBack(&'j [Origin]),
}

impl<'t> Met<'t> {
    pub fn of(table: &'t Table, subject: Subject) -> Self {
        let rules = subject.invocation().rules(table);
        let mut met = Self { policy: police(subject, &rules), rewrite: None, under_a_limit: None, after_the_end: None };
        for &layered in rules.iter().filter(|layered| layered.rule.action.is_rewriting()) {
            let Some(matched) = subject.meets(layered) else { continue };
            met.rewrite.get_or_insert((layered, matched));
            if layered.rule.waits != Some(Waits::Forever) {
                met.under_a_limit.get_or_insert((layered, matched));
            }
            if layered.rule.waits.is_none() {
                met.after_the_end = Some((layered, matched));
                break;
            }
        }
        met
    }
}

impl<'t> Handling<'t, '_> {
    pub fn rule(self) -> Option<&'t Rule> {
        match self {
            Self::Kept(rule) | Self::Neutral(rule) | Self::Rewritten(rule, _) | Self::Stopped(rule) => Some(rule),
            Self::Unruled | Self::ReadBack(_) => None,
        }
    }
}

impl<'t> Judged<'t> {
    pub(super) fn handling(&self, index: usize) -> Handling<'t, '_> {
        if let Some(origins) = self.read_back.get(&index) {
            return Handling::ReadBack(origins);
        }
        match (self.rule_in_force(index), self.met[index].rewrite) {
            (Some((Layered { rule, .. }, matched)), _) => match rule.action {
                Action::Keep if rule.neutral => Handling::Neutral(rule),
                Action::Keep => Handling::Kept(rule),
                _ => Handling::Rewritten(rule, matched),
            },
            // A wrapper meets a rule for every program by its command's options, and that command speaks for itself.
            (None, Some((lapsed, _))) if self.is_innermost(index) => Handling::Stopped(lapsed.rule),
            (None, _) => Handling::Unruled,
        }
    }

    /// The first rewriting rule that the invocation meets and that has not lapsed.
    pub(super) fn rule_in_force(&self, index: usize) -> Option<(Layered<'t>, Matched)> {
        let met = &self.met[index];
        let (first, _) = met.rewrite?;
        if self.has_ended {
            met.after_the_end
        } else if first.rule.waits == Some(Waits::Forever) && self.has_a_time_limit(index) {
            met.under_a_limit
        } else {
            met.rewrite
        }
    }

    /// Whether a wrapper such as `timeout` is around it, or inside it.
    fn has_a_time_limit(&self, index: usize) -> bool {
        let around = std::iter::successors(Some(index), |&inner| self.invocations[inner].surroundings.parent);
        around.chain(self.family(index)).any(|other| self.invocations[other].limits_time)
    }
}
