//! Before a call, where a `replace` rule can be carried out: the new line is judged in the place of the old.

use super::Handled;
use super::before::described;
use super::call::Hook;
use crate::decide::Replaced;
use crate::hosts::{Answer, Call};
use crate::shell::Dialect;
use crate::store::ledger::{self, Record};
use crate::system;

impl Hook<'_> {
    pub fn before_replacing(&self, call: &Call) -> Handled {
        let Some(replaced) = self.replaced(call) else { return self.before(call, None) };
        let (decision, rule) = (ledger::text("replace"), ledger::text(&replaced.rule));
        self.record(Record { event: ledger::Kind::Decision, decision, rule, ..described(call, &call.lines[0]) });
        let new_call = Call { lines: vec![replaced.line.clone()], ..call.clone() };
        let handled = self.before(&new_call, replaced.objection.clone());
        let answer = match handled.answer {
            Answer::Block(reason) => {
                return Handled { answer: Answer::Block(format!("{}\n{reason}", replaced.told)), ..handled };
            }
            Answer::Pass | Answer::Approve => Answer::Rewrite { line: replaced.line.clone(), approved: false },
            answer => answer,
        };
        Handled { answer, replaced: Some(replaced), ..handled }
    }

    /// Where this gives nothing, policy blocks a line that has a command to replace.
    fn replaced(&self, call: &Call) -> Option<Replaced> {
        let is_possible = self.context.table.has_rules_that_replace()
            && self.host.replaces_lines
            && system::HAS_POSIX_SHELL
            && self.dialects(call) == [Dialect::Bash];
        match call.lines.as_slice() {
            [line] if is_possible => self.context.judge(line).replaced(),
            _ => None,
        }
    }
}
