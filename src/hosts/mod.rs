//! The agents that the hook lives in. Each has a file that translates its payloads and replies, knows what keeps its
//! permissions as they were, and says how it is set up.

mod claude;
mod cline;
mod codex;
mod copilot;
mod crush;
mod cursor;
mod droid;
mod event;
mod gemini;
mod generic;
mod hermes;
mod host;
mod kilo;
mod kimi;
mod kiro;
mod openclaw;
mod opencode;
mod pi;
mod plugin;
mod qwen;
pub mod recipe;
mod route;
mod shell_route;
mod standard;
mod vibe;
mod vscode;
mod vscode_terminal;
mod windsurf;

pub use claude::folder as claude_folder;
pub use codex::folder as codex_folder;
pub use event::{Answer, Call, Event, Kind, Message, Outcome, Payload, Prints, Reply};
pub use host::{Host, Reader, Way};
pub use route::{Allowed, Route};
pub use shell_route::{ROUTE, shell_code};
pub use standard::{add_replacement, is_after, text_of};
pub use vscode_terminal::noted_rewrite;

use crate::run::{Caller, is_named_like};
use crate::system::{self, Medium, Outlet};

/// What hosts set in their commands' environment, besides the ids of the session and the call.
const AGENT_VARIABLES: [&str; 5] = ["AI_AGENT", "CLAUDECODE", "COPILOT_AGENT", "CURSOR_AGENT", "GEMINI_CLI"];

/// In the order in which they are asked to claim a payload: the hosts that copy another's fields come before it.
pub static HOSTS: [&Host; 20] = [
    &cursor::HOST,
    &windsurf::HOST,
    &cline::HOST,
    &kiro::HOST,
    &crush::HOST,
    &kimi::HOST,
    &hermes::HOST,
    &vibe::HOST,
    &kilo::HOST,
    &opencode::HOST,
    &openclaw::HOST,
    &pi::HOST,
    &gemini::HOST,
    &qwen::HOST,
    &vscode::HOST,
    &droid::HOST,
    &copilot::HOST,
    &codex::HOST,
    &claude::HOST,
    &generic::HOST,
];

pub fn named(name: &str) -> Option<&'static Host> {
    HOSTS.into_iter().find(|host| host.names().any(|own| own == name))
}

/// Several hosts run Claude Code's hooks as well as their own, so that name gives way to what the payload shows.
pub fn detect(payload: &Payload, asked: Option<&'static Host>) -> &'static Host {
    match asked {
        Some(host) if host.name != claude::HOST.name => host,
        _ => HOSTS.into_iter().find(|host| host.protocol.claims(payload)).or(asked).unwrap_or(&generic::HOST),
    }
}

pub fn is_generic(host: &Host) -> bool {
    host.name == generic::HOST.name
}

/// The agent whose shell this process runs in.
pub fn caller() -> Caller {
    let by_its_variable = HOSTS.into_iter().map(Host::caller).find(|caller| caller.session.is_some());
    by_its_variable
        .or_else(|| Some(by_its_file()?.caller()))
        .unwrap_or_else(|| Caller { is_an_agent: AGENT_VARIABLES.into_iter().any(system::is_set), ..Caller::default() })
}

/// A host that sets no variable may be known by the name of the file that it has given us.
fn by_its_file() -> Option<&'static Host> {
    if Outlet::Stdout.medium() != Medium::File {
        return None;
    }
    let mut unnamed = HOSTS.into_iter().filter(|host| host.session_variable.is_none());
    unnamed.find(|host| host.own_files.is_some_and(|pattern| is_named_like(Outlet::Stdout, pattern)))
}

/// Whether the call comes from an agent that the session's own has started. Claude Code tells.
pub fn is_of_a_subagent(payload: &Payload) -> bool {
    payload.has("agent_id")
}
