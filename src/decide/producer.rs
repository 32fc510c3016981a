//! Tells builds, tests, linters and scripts from plain utilities.

use super::Judged;
use super::handling::Handling;
use super::policy::is_local;
use crate::table::{Effect, Runs, Waits, is_listed};

impl Judged<'_> {
    /// Whether a rule knows it for a build, a test, a linter or a server: what it prints is a report, and no data.
    pub(super) fn is_a_tool_at_work(&self, index: usize) -> bool {
        match self.handling(index) {
            Handling::Rewritten(rule, _) => rule.works.unwrap_or(rule.effect == Effect::Build && rule.shape.is_none()),
            Handling::Stopped(rule) => rule.waits == Some(Waits::Forever),
            _ => false,
        }
    }

    /// Whether it runs code that no rule knows: a file by its path, an interpreter, or a runner such as `cargo run`.
    pub(super) fn is_a_script(&self, index: usize) -> bool {
        let invocation = &self.invocations[index];
        let Some(typed) = invocation.arguments.words.first() else { return false };
        if !matches!(self.handling(index), Handling::Unruled) || !self.is_innermost(index) {
            return false;
        }
        if let Some(wrapper) = invocation.wrapper {
            return wrapper.runs == Runs::Code || (wrapper.runs == Runs::Shell && wrapper.transparent);
        }
        // In `npx knip` it is the wrapper that tells.
        let mut candidates = [index].into_iter().chain(invocation.surroundings.parent);
        is_local(typed) || candidates.any(|candidate| self.is_a_script_runner(candidate))
    }

    fn is_a_script_runner(&self, index: usize) -> bool {
        // The blank lets `cargo run *` fit a bare `cargo run`.
        let command = self.invocations[index].plain_words().join(" ") + " ";
        is_listed(&self.table.lists().script_runners, &command)
    }
}
