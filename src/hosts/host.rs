//! What the hook and `init` need to know of a host.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::event::{Answer, Event, Payload, Reply};
use super::recipe::{Recipe, Wanted};
use super::route::{Allowed, Route};
use crate::decide::Context;
use crate::run::Script;
use crate::shell::Dialect;
use crate::system;
use crate::table::program_name;

/// How a host's output reaches the condenser.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    /// Its shell is restarted under the runner.
    Shell,
    /// The hook replaces the result.
    After,
    /// The hook rewrites the line.
    Before,
    PolicyOnly,
}

/// A call that the runner could take.
#[derive(Default)]
pub struct Offer {
    /// How long the host waits for it.
    pub patience_ms: Option<u64>,
}

pub trait Host: Sync {
    /// The name for `init` and `--host`, then others that mean the same.
    fn names(&self) -> &'static [&'static str];

    /// Whether the payload can only be this host's.
    fn claims(&self, payload: &Payload) -> bool;

    /// An error means that the payload is unreadable.
    fn event(&self, payload: &Payload) -> Result<Event>;

    fn reply(&self, payload: &Payload, answer: &Answer) -> Reply;

    /// The route that it gets with these settings.
    fn way(&self, context: &Context) -> Way;

    /// The route that is left to it where no line may be rewritten.
    fn way_without_rewrites(&self, context: &Context) -> Way {
        Some(self.way(context)).filter(|way| *way == Way::After).unwrap_or(Way::PolicyOnly)
    }

    /// The dialects that a tool's line may be in, the likeliest first. Most hosts use the user's shell, whatever they
    /// call their tool.
    fn dialects(&self, tool: &str, cwd: &str) -> &'static [Dialect] {
        let shell = std::env::var("SHELL").unwrap_or_default();
        let may_be_powershell =
            !system::HAS_POSIX_SHELL || cwd.contains(":/") || cwd.contains('\\') || program_name(&shell) == "pwsh";
        named_by(tool).unwrap_or(if may_be_powershell {
            &[Dialect::PowerShell, Dialect::Bash]
        } else {
            &[Dialect::Bash]
        })
    }

    /// Whether a reply to this payload can put a question to the user.
    fn can_ask(&self, _payload: &Payload) -> bool {
        false
    }

    /// Whether another event for the same call will reach the hook before it runs.
    fn judges_again(&self, _payload: &Payload) -> bool {
        false
    }

    /// What to do with a line that policy allows.
    fn route(&self, _allowed: &Allowed) -> Route {
        Route::default()
    }

    /// On the shell route: gives a new session's shell the snippet.
    fn start_session(&self, _context: &Context, _session: &str) {}

    /// On the shell route: `None` if this call has to run as it is.
    fn offer(&self, _payload: &Payload) -> Option<Offer> {
        None
    }

    /// On the shell route: reads what the host's shell was told to run. `None` on any doubt.
    fn script(&self, _script: &str) -> Option<Script> {
        None
    }

    /// The temporary folder of commands in its sandbox, if that is not the hook's.
    fn sandbox_temp(&self) -> Option<PathBuf> {
        None
    }

    /// Adds a message for the user to a reply, if the host can show one.
    fn warn(&self, _reply: &mut Reply, _message: &str) {}

    /// How many bytes of an output of this size the model would get with no hook.
    fn delivered(&self, bytes: u64, _failed: bool) -> u64 {
        bytes
    }

    /// The variables in which commands find the session's id and the call's.
    fn variables(&self) -> [Option<&'static str>; 2] {
        [None, None]
    }

    /// Whether the host is on this machine.
    fn is_present(&self, home: &Path) -> bool;

    fn recipe(&self, wanted: &Wanted) -> Result<Recipe>;

    /// A payload that announces this line, for `doctor`.
    fn sample(&self, line: &str) -> Value;

    fn name(&self) -> &'static str {
        self.names()[0]
    }
}

/// The route that a host gets on this platform.
pub fn way_of(host: &dyn Host, context: &Context) -> Way {
    if system::HAS_POSIX_SHELL { host.way(context) } else { host.way_without_rewrites(context) }
}

/// The dialect that a tool's name gives away, if that is not bash.
pub fn named_by(tool: &str) -> Option<&'static [Dialect]> {
    match tool.to_ascii_lowercase() {
        name if name.contains("powershell") || name.contains("pwsh") => Some(&[Dialect::PowerShell]),
        name if name.ends_with("_cmd") => Some(&[Dialect::Cmd]),
        _ => None,
    }
}

pub fn is_on_path(program: &str) -> bool {
    which::which_global(program).is_ok()
}
