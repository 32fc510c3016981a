//! The proxies that a line has in it already.

use super::Judged;
use super::invocation::Invocation;
use crate::shell::Sink;
use crate::system::is_own_name;

/// A command that starts this binary.
pub struct Typed<'a> {
    /// Those after our name.
    pub words: &'a [String],
    /// Whether the shell leaves them all as they are.
    pub is_fixed: bool,
    /// Its output goes to a pipe, a file or a variable, or may.
    pub is_redirected: bool,
}

impl Judged<'_> {
    pub fn typed_proxies(&self) -> impl Iterator<Item = Typed<'_>> {
        self.invocations.iter().filter(|invocation| is_own_name(invocation.program())).map(|invocation| Typed {
            words: &invocation.arguments.words[1..],
            is_fixed: invocation.fixed,
            is_redirected: !invocation.surroundings.visible || !self.writes_to_the_agent(invocation),
        })
    }

    /// Whether the line's own command that starts this invocation is known to do so.
    fn writes_to_the_agent(&self, invocation: &Invocation) -> bool {
        let lineage = std::iter::successors(Some(invocation), |it| Some(&self.invocations[it.surroundings.parent?]));
        let root = lineage.last().unwrap_or(invocation);
        let command = self.syntax().and_then(|line| line.commands.get(root.surroundings.command));
        command.is_some_and(|command| command.stdout == Sink::Agent)
    }
}
