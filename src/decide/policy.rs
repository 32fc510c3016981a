//! Policy: the strictest verdict that any command of a line earns.

use serde::Serialize;

use super::Judged;
use super::conditions::Subject;
use super::unread::suspect;
use crate::table::{Action, AllowList, FailMode, Layer, Layered, Rule, Table};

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
}

impl Verdict {
    fn of(action: Action) -> Self {
        match action {
            Action::Block => Self::Block,
            Action::Ask => Self::Ask,
            Action::Proxy | Action::Compact | Action::Keep => Self::Allow,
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
    fn new(action: Action, rule: &str, command: &str, reason: Option<&str>) -> Self {
        let verdict = Verdict::of(action);
        let stops = if verdict == Verdict::Block { "blocks" } else { "wants approval for" };
        let command = if command.is_empty() { "this redirect".to_owned() } else { format!("`{command}`") };
        let reason = format!("Rule `{rule}` {stops} {command}. {}", reason.unwrap_or_default().trim());
        Self { verdict, rule: rule.to_owned(), reason: reason.trim_end().to_owned() }
    }

    /// What `fail_mode = "block"` makes of a fault; `None` under the default mode.
    pub fn of_fault(table: &Table, fault: &str) -> Option<Self> {
        (table.settings.fail_mode == FailMode::Block).then(|| Self {
            verdict: Verdict::Block,
            rule: "fail-mode".to_owned(),
            reason: format!("Commands are blocked until a person fixes this, as fail_mode is \"block\": {fault}"),
        })
    }
}

/// The strictest of the policy rules that a command meets; of equals, the first.
pub fn strictest<'t>(subject: Subject, rules: &[Layered<'t>]) -> Option<Layered<'t>> {
    let met = |action: Action| {
        rules.iter().copied().find(|rule| rule.rule.action == action && subject.meets(*rule).is_some())
    };
    met(Action::Block).or_else(|| met(Action::Ask))
}

impl Judged<'_> {
    /// `None` if the line may run.
    pub fn objection(&self) -> Option<Objection> {
        let broken =
            self.table.problems().first().and_then(|problem| Objection::of_fault(self.table, &problem.to_string()));
        let by_rules = self.met.iter().zip(&self.invocations).filter_map(|(met, invocation)| {
            let Rule { action, id, reason, .. } = met.policy?.rule;
            Some(Objection::new(*action, id, &invocation.display(), reason.as_deref()))
        });
        let lists =
            self.table.sources().iter().filter_map(|source| Some((source.file.allow_list.as_ref()?, source.layer)));
        let unlisted = lists.filter_map(|(list, layer)| self.unlisted(list, layer));
        let unread = suspect(self.table, self.place, &self.unread);
        let all = broken.into_iter().chain(by_rules).chain(unlisted).chain(unread);
        all.reduce(|strictest, next| if next.verdict > strictest.verdict { next } else { strictest })
    }

    /// The first command that an allow list does not permit.
    fn unlisted(&self, list: &AllowList, layer: Layer) -> Option<Objection> {
        let object = |command: &str, why: &str| {
            let reason = format!("{why} {}", list.reason.as_deref().unwrap_or_default());
            Some(Objection::new(list.otherwise, "allow-list", command, Some(&reason)))
        };
        if let Some((_, why)) = self.unread.first() {
            return object("this line", &format!("It cannot be checked against the allow list: {why}."));
        }
        for (index, invocation) in self.invocations.iter().enumerate() {
            if !list.redirects && !invocation.writes.is_empty() {
                return object(&invocation.display(), "The allow list does not permit redirects to files.");
            }
            let Some(typed) = invocation.arguments.words.first() else { continue };
            let listed = list.commands.0.iter().any(|pattern| {
                let names_path = pattern.program.alternatives().any(|glob| glob.contains('/'));
                (names_path || !is_local(typed)) && invocation.arguments.matches(pattern).is_some()
            });
            // Only the built-in table and the list's own layer are believed about what a command does.
            let believed =
                |rule: Layered| rule.layer == Layer::BuiltIn || (rule.layer == layer && layer != Layer::Untrusted);
            let by_effect = self.met[index].rewrite.is_some_and(|(rule, _)| believed(rule))
                && !is_local(typed)
                && list.effects.contains(&self.effect(index));
            if !listed && !by_effect && !self.only_passes_on(index) {
                return object(&invocation.display(), "It is not on the allow list.");
            }
        }
        None
    }
}

/// Whether a program is named by a path outside the system's folders: `./ls` is whatever someone saved there.
pub fn is_local(typed: &str) -> bool {
    let folder = typed.rsplit_once('/').map(|(folder, _)| folder);
    folder.is_some_and(|folder| {
        !["/bin", "/usr/bin", "/usr/local/bin", "/sbin", "/usr/sbin", "/opt/homebrew/bin"].contains(&folder)
    })
}
