//! The rules that one command meets, and how a stop is worded.

use std::cmp::Reverse;

use serde::Serialize;

use super::conditions::Subject;
use super::invocation::Invocation;
use crate::system::safe;
use crate::table::{Action, FailMode, Layered, Table};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    #[default]
    Allow,
    Ask,
    Block,
}

/// Why a line may not simply run.
#[derive(Clone, Debug)]
pub struct Objection {
    pub verdict: Verdict,
    pub rule: String,
    /// Names the rule and the command, then gives the rule's reason.
    pub reason: String,
    /// No permit lets the line run: the system's layer objects too, or a rule that says so.
    pub is_final: bool,
}

impl Verdict {
    fn of(action: Action) -> Self {
        match action {
            Action::Block | Action::Replace => Self::Block,
            Action::Ask => Self::Ask,
            _ => Self::Allow,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Ask => "ask",
            Self::Block => "block",
        }
    }
}

impl Objection {
    pub(super) fn new(action: Action, rule: &str, subject: &str, reason: Option<&str>, is_final: bool) -> Self {
        let stops = match action {
            Action::Block | Action::Replace => "blocks",
            Action::Ask => "wants approval for",
            _ => "warns about",
        };
        let reason = reason.unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
        // A rule from a project that nobody has read may say anything.
        let reason = safe(format!("Rule `{rule}` {stops} {subject}. {reason}").trim_end());
        Self { verdict: Verdict::of(action), rule: rule.to_owned(), reason, is_final }
    }

    /// `script` names the script that the command is in.
    pub(super) fn of(Layered { rule, pinned, .. }: Layered, invocation: &Invocation, script: Option<&str>) -> Self {
        let subject = invocation.quoted() + &script.map(|name| format!(" in {name}")).unwrap_or_default();
        let target =
            invocation.targets.iter().find(|target| rule.target.as_ref().is_some_and(|glob| glob.matches(target)));
        let subject = subject + &target.map(|target| format!(" on `{target}`")).unwrap_or_default();
        Self::new(rule.action, &rule.id, &subject, rule.reason.as_deref(), pinned || rule.is_final)
    }

    /// The stricter of the two; of equals, the first.
    pub fn or_stricter(self, other: Self) -> Self {
        let is_final = self.is_final || other.is_final;
        Self { is_final, ..if other.verdict > self.verdict { other } else { self } }
    }

    /// What `fail_mode = "block"` makes of a fault; `None` under the default mode.
    pub fn of_fault(table: &Table, fault: &str) -> Option<Self> {
        (table.settings.fail_mode == FailMode::Block).then(|| Self {
            verdict: Verdict::Block,
            rule: "fail-mode".to_owned(),
            reason: safe(&format!(
                "Commands are blocked until a person fixes this, as fail_mode is \"block\": {fault}"
            )),
            is_final: true,
        })
    }
}

/// What policy makes of one command.
#[derive(Default)]
pub struct Policed<'t> {
    /// The `block` and `replace` rules that it meets, then those that ask, then those that warn.
    pub met: Vec<Layered<'t>>,
    /// An `allow` rule that has spared it another.
    pub exception: Option<Layered<'t>>,
}

pub fn police<'t>(subject: Subject, rules: &[Layered<'t>]) -> Policed<'t> {
    let mut policed = Policed::default();
    if subject.invocation().surroundings.is_passed_over {
        return policed;
    }
    for &rule in rules.iter().filter(|it| it.rule.action.is_policy() && subject.meets(**it).is_some()) {
        match subject.exception(rule, rules) {
            Some(exception) => policed.exception = Some(exception),
            None => policed.met.push(rule),
        }
    }
    policed.met.sort_by_key(|met| Reverse(Verdict::of(met.rule.action)));
    policed
}
