//! How a line that policy allows reaches the condenser.

use std::collections::BTreeSet;

use super::event::{Answer, Payload};
use super::host::{Reader, login_shell};
use crate::decide::{Context, Judged, Rewrite};
use crate::system;

/// Linux takes 128 KB in one argument, and a host may quote the line, to five times its length, into a script of its own.
const LONGEST_REWRITE: usize = 24 << 10;

/// A line that policy allows.
pub struct Allowed<'a> {
    pub payload: &'a Payload,
    pub context: &'a Context,
    pub line: &'a str,
    pub judged: &'a Judged<'a>,
    pub cautious: bool,
    pub reader: Reader,
}

#[derive(Default)]
pub struct Route {
    pub answer: Answer,
    /// The rewrite that the answer holds, in whatever form the host needs.
    pub rewrite: Option<Rewrite>,
}

impl From<Answer> for Route {
    fn from(answer: Answer) -> Self {
        Self { answer, rewrite: None }
    }
}

impl Route {
    pub(super) fn rewritten(line: String, approved: bool, rewrite: Rewrite) -> Self {
        Self { answer: Answer::Rewrite { line, approved }, rewrite: Some(rewrite) }
    }
}

impl Allowed<'_> {
    /// The line's rewrite, with `proxy` as the proxy's name.
    pub(super) fn rewrite(&self, proxy: Option<&str>) -> Option<Rewrite> {
        self.judged.rewrite(proxy)
    }

    /// The plain rewrite, granting nothing: the host judges the new line.
    pub(super) fn prefixed(&self) -> Route {
        let rewrite = self.rewrite(system::name_on_path());
        rewrite.map_or_else(Route::default, |rewrite| Route::rewritten(rewrite.line.clone(), false, rewrite))
    }

    /// An `if` that keeps the original in the line, so that the host still applies the rules that a hook cannot read.
    /// The original also runs when the proxy is missing, or would skip an alias or function of the user's shell.
    pub(super) fn guarded(&self, rewrite: &Rewrite) -> Option<String> {
        let unshadowed = unshadowed(rewrite);
        let (name, new, original) = (system::own_name(), &rewrite.line, self.line);
        Some(format!("if command -v {name} >/dev/null{unshadowed}\nthen\n{new}\nelse\n{original}\nfi"))
            .filter(|line| fits(line))
    }

    /// `true || CMD; ` for each command of a flat line, in front of the new line: never run, but seen by the host's rules.
    pub(super) fn behind_originals(&self, rewrite: &Rewrite) -> Option<String> {
        let syntax = self.judged.syntax().filter(|syntax| syntax.flat)?;
        let spans = syntax
            .commands
            .iter()
            .filter_map(|command| Some(command.words.first()?.span.start..command.words.last()?.span.end));
        let originals: String =
            spans.filter_map(|span| self.line.get(span)).map(|command| format!("true || {command}; ")).collect();
        let whole = originals + &rewrite.line;
        let parses = crate::shell::parse(&whole).is_ok_and(|parsed| parsed.commands.len() <= 3 * syntax.commands.len());
        (parses && fits(&whole)).then_some(whole)
    }
}

/// Conditions, each after an `&&`, that no proxied program's name is an alias or function.
pub(super) fn unshadowed(rewrite: &Rewrite) -> String {
    let programs = rewrite.proxied.iter().map(|proxied| &proxied.words[0]).filter(|program| !program.contains('/'));
    let condition = |name| format!(" && ! alias {name} >/dev/null 2>&1 && ! typeset -f {name} >/dev/null 2>&1");
    programs.collect::<BTreeSet<_>>().into_iter().map(|program| shell_words::quote(program)).map(condition).collect()
}

/// Whether a line that has grown can still be started.
pub(super) fn fits(line: &str) -> bool {
    line.len() <= LONGEST_REWRITE
}

/// Whether an editor's terminal, which the payload does not name, reads POSIX syntax.
pub(super) fn terminal_is_posix() -> bool {
    ["", "sh", "bash", "zsh", "dash", "ksh", "ash"].contains(&login_shell().as_str())
}
