//! The hosts' side of the shell route: the snippet that their shells run first, and the answer to its question.

use anyhow::Result;

use super::event::Payload;
use super::host::Host;
use crate::decide::Context;
use crate::run::shell_route::{self, Script};
use crate::system;

/// With the host's name after it, this makes `run` answer the snippet.
pub const ROUTE: &str = "--route=";
/// How every snippet starts, whichever binary wrote it.
pub const START: &str = ": rtk-like; if ";

pub trait ShellRoute: Sync {
    /// Says why the route cannot work for this user, if it cannot.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// Gives a new session's shell the snippet, if `init` has not.
    fn start_session(&self, _context: &Context, _session: &str) {}

    /// Whether the runner may take this call.
    fn offers(&self, _payload: &Payload) -> bool {
        true
    }

    /// Reads what the host's shell was told to run, when it has come to this snippet. `None` on any doubt.
    fn script(&self, text: &str, snippet: &str) -> Option<Script>;
}

/// The line of shell code that starts the route with this binary.
pub fn snippet(host: &Host) -> String {
    snippet_for(host, &system::own_path().to_string_lossy())
}

fn snippet_for(host: &Host, binary: &str) -> String {
    let template = include_str!("../../plugins/shell/snippet.sh").lines().last().unwrap_or_default();
    template.replace("@HOST@", host.name).replace("@BINARY@", &shell_words::quote(binary))
}

/// What the snippet is to run in place of the rest of this script. `None` if the script is to go on.
pub fn shell_code(host: &Host, text: &str) -> Option<String> {
    // The snippet has started us by the very path that it holds.
    let binary = std::env::args_os().next()?.into_string().ok()?;
    let script = host.shell_route?.script(text, &snippet_for(host, &binary))?;
    shell_route::shell_code(&host.caller(), &binary, &script)
}
