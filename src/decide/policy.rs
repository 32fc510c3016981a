//! Policy: the strictest verdict that any command of a line earns.

use super::Judged;
use super::objection::{Objection, Verdict};
use super::unread::suspect;
use super::walk::Unread;
use crate::system::safe;
use crate::table::{Action, AllowList, Layer, Layered};

const EXPLAINED: usize = 16;

impl Judged<'_> {
    /// `None` if the line may run.
    pub fn objection(&self) -> Option<Objection> {
        let broken =
            self.table.problems().first().and_then(|problem| Objection::of_fault(self.table, &problem.to_string()));
        let by_rules = self.by_rules(None).filter(|objection| objection.verdict != Verdict::Allow);
        let lists =
            self.table.sources().iter().filter_map(|source| Some((source.file.allow_list.as_ref()?, source.layer)));
        let unlisted = lists.filter_map(|(list, layer)| self.unlisted(list, layer));
        let unread = suspect(self.table, self.place, &self.unread);
        let all = broken.into_iter().chain(by_rules).chain(self.objection_to_what_is_replaced(None));
        let all = all.chain(unlisted).chain(unread).chain(self.objections_in_scripts());
        all.reduce(Objection::or_stricter)
    }

    /// The first of the `warn` rules that the line meets.
    pub fn warning(&self) -> Option<Objection> {
        self.by_rules(None).find(|objection| objection.verdict == Verdict::Allow)
    }

    /// Those of every rule but one that replaces. `script` names the script that this line is.
    pub(super) fn by_rules(&self, script: Option<&str>) -> impl Iterator<Item = Objection> {
        let mut objections = Vec::new();
        for (met, invocation) in self.met.iter().zip(&self.invocations) {
            for &layered in met.policy.met.iter().filter(|it| it.rule.action != Action::Replace) {
                let mut objection = Objection::of(layered, invocation, script);
                // Only one reason is shown, and looking for a slip takes a pass over the line.
                if objections.len() < EXPLAINED
                    && let Some(mistake) = self.mistake(invocation)
                {
                    objection.reason = format!("{} {}", objection.reason, safe(&mistake));
                }
                objections.push(objection);
            }
        }
        objections.into_iter()
    }

    /// The first command that an allow list does not permit.
    fn unlisted(&self, list: &AllowList, layer: Layer) -> Option<Objection> {
        let object = |command: &str, why: &str| {
            let reason = format!("{why} {}", list.reason.as_deref().unwrap_or_default());
            Some(Objection::new(list.otherwise, "allow-list", command, Some(&reason), layer == Layer::System))
        };
        if let Some(Unread { why, .. }) = self.unread.first() {
            return object("this line", &format!("It cannot be checked against the allow list: {why}."));
        }
        for (index, invocation) in self.invocations.iter().enumerate() {
            if !list.redirects && invocation.has_writes() {
                return object(&invocation.quoted(), "The allow list does not permit redirects to files.");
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
                return object(&invocation.quoted(), "It is not on the allow list.");
            }
        }
        None
    }
}

/// Whether a program is named by a path outside the system's folders: `./ls` is whatever someone saved there.
pub fn is_local(typed: &str) -> bool {
    let folder = typed.rsplit_once(['/', '\\']).map(|(folder, _)| folder);
    folder.is_some_and(|folder| {
        !["/bin", "/usr/bin", "/usr/local/bin", "/sbin", "/usr/sbin", "/opt/homebrew/bin"].contains(&folder)
    })
}
