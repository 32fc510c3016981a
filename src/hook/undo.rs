//! The hook's part in undo, besides keeping: policy for an agent's `undo`, and telling entries how their lines ended.

use std::path::{Path, PathBuf};

use super::call::{Hook, key_of};
use crate::decide::{Context, Judged, is_unknown};
use crate::hosts::{self, Call, Outcome};
use crate::store::recent::{Recent, State};
use crate::store::undo::{Head, Progress};
use crate::table::Act;
use crate::undo::{self, Ending, Occasion, Wanted};

/// With one of these, `undo` writes nothing.
const LOOKING: [&str; 5] = ["--list", "--dry-run", "-n", "--help", "-h"];

impl Hook<'_> {
    /// Has policy see each `undo` of a line as a write to the paths that it would restore.
    pub fn judge_undos(&self, judged: &mut Judged) {
        let calls = judged.undo_calls();
        let writes: Vec<_> = calls.iter().map(|call| (call.command, self.written(call.cwd, call.words))).collect();
        for (command, paths) in writes {
            judged.learn(command, Act::Overwrite, &paths);
        }
    }

    fn written(&self, cwd: &str, words: &[String]) -> Vec<PathBuf> {
        let (options, after) = words.split_at(words.iter().position(|word| word == "--").unwrap_or(words.len()));
        if options.iter().any(|word| LOOKING.contains(&word.as_str())) {
            return Vec::new();
        }
        let operands: Vec<_> =
            options.iter().filter(|word| !word.starts_with('-')).chain(after.iter().skip(1)).collect();
        if operands.iter().any(|word| is_unknown(word) || word.contains(['*', '?'])) {
            return undo::real_losses(self.context, true).flat_map(|plan| plan.paths()).collect();
        }
        let (there, operands) = (Context::at(cwd.as_ref()), operands.into_iter().map(Path::new).collect::<Vec<_>>());
        let wanted = Wanted::of(&there, cwd.as_ref(), &operands).unwrap_or_default();
        wanted.iter().filter_map(|wanted| undo::plan(&there, wanted).ok()).flat_map(|plan| plan.paths()).collect()
    }

    /// `line` is the one that will run.
    pub fn occasion(&self, call: &Call, line: &str, judged: &Judged) -> Occasion {
        // A subagent's call may still be under way when the session's turn ends.
        let ends_with_the_turn = !hosts::is_of_a_subagent(self.payload) && !judged.outlives_its_shell();
        Occasion {
            session: self.session.filter(|_| ends_with_the_turn).map(str::to_owned),
            call_key: Some(key_of(call, line)),
            progress: Progress::Announced,
        }
    }

    pub fn settle_copies_of_call(&self, call_key: &str, readings: &[Judged], outcome: &Outcome) {
        if !readings.iter().any(Judged::has_losses) {
            return;
        }
        let ending = if outcome.background.is_some() || readings.iter().any(Judged::outlives_its_shell) {
            Ending::GoesOn
        } else if outcome.status.is_some() {
            Ending::Exited
        } else {
            Ending::Returned
        };
        let is_of_this_session = |head: &Head| head.session.is_none() || head.session.as_deref() == self.session;
        undo::settle(self.context, ending, |head| {
            head.call_key.as_deref() == Some(call_key) && is_of_this_session(head)
        });
    }

    /// Drops the copies for the session's lines that never ran.
    pub fn settle_copies_of_turn(&self) {
        let Some(session) = self.session else { return };
        let is_running = |call_key: &str| {
            Recent::read(&self.context.folders)
                .calls_with(call_key, self.session)
                .any(|it| it.call.state == State::Started)
        };
        undo::settle(self.context, Ending::Unheard, |head| {
            head.progress == Progress::Announced
                && head.session.as_deref() == Some(session)
                && !head.call_key.as_deref().is_some_and(is_running)
        });
    }
}
