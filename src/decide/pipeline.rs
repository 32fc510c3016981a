//! Writes a command and what feeds it as a line of their own, which can be judged apart from the rest.

use super::Judged;
use super::invocation::Invocation;
use crate::shell::Sink;

/// A longer pipeline is told by its last commands, which keeps the time linear.
const MOST_COMMANDS: usize = 256;

impl Judged<'_> {
    /// A line that has this command's hint. It is empty if the command's own words have that.
    pub(super) fn line_for_the_runner(&self, root: usize) -> String {
        let upstream = self.upstream(root);
        let mut line = String::new();
        for index in upstream.iter().flat_map(|&stage| self.family(stage)).chain(self.family(root)) {
            for origin in self.read_back.get(&index).into_iter().flatten() {
                line += &format!("( {}\n) >> {}; ", origin.line, shell_words::quote(&origin.file));
            }
        }
        if !line.is_empty() || !upstream.is_empty() {
            line += &self.pipeline(root);
        }
        line
    }

    /// The command with the earlier stages of its pipeline.
    pub(super) fn pipeline(&self, last: usize) -> String {
        let mut text = String::new();
        for index in self.upstream(last).into_iter().chain([last]) {
            let Invocation { arguments, surroundings, .. } = &self.invocations[index];
            if !text.is_empty() {
                text += if surroundings.input.piped { " | " } else { "; " };
            }
            text += &shell_words::join(&arguments.words);
            if surroundings.input.redirected {
                // An interpreter with no input at all would open a prompt.
                text += " </dev/null";
            }
        }
        text
    }

    /// The commands of the earlier stages, without those that they start or whose output is kept from the pipe.
    pub(super) fn upstream(&self, last: usize) -> Vec<usize> {
        let own = &self.invocations[last].surroundings;
        let mut stages = Vec::new();
        for index in own.input.upstream.clone().rev().take(MOST_COMMANDS) {
            let Invocation { arguments, surroundings, stdout, .. } = &self.invocations[index];
            let is_substituted = *stdout == Sink::Pipe && own.visible && !surroundings.visible;
            let feeds_the_pipe = *stdout != Sink::Captured && !is_substituted;
            if feeds_the_pipe && surroundings.parent == own.parent && !arguments.words.is_empty() {
                stages.push(index);
            }
        }
        stages.reverse();
        stages
    }
}
