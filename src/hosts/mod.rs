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
mod snippet;
mod standard;
mod vibe;
mod vscode;
mod vscode_terminal;
mod windsurf;

pub use claude::folder as claude_folder;
pub use codex::folder as codex_folder;
pub use event::{Answer, Call, Event, Kind, Message, Outcome, Payload, Prints, Reply};
pub use host::{Host, Way, way_of};
pub use route::{Allowed, Route};
pub use standard::{is_after, text_of};
pub use vscode_terminal::noted_rewrite;

use crate::run::Caller;
use crate::system;

/// What hosts set in their commands' environment, besides the ids of `Host::variables`.
const AGENT_VARIABLES: [&str; 5] = ["AI_AGENT", "CLAUDECODE", "COPILOT_AGENT", "CURSOR_AGENT", "GEMINI_CLI"];

/// In the order in which they are asked to claim a payload: the hosts that copy another's fields come before it.
pub const HOSTS: [&dyn Host; 20] = [
    &cursor::Cursor,
    &windsurf::Windsurf,
    &cline::Cline,
    &kiro::Kiro,
    &crush::Crush,
    &kimi::Kimi,
    &hermes::Hermes,
    &vibe::Vibe,
    &kilo::Kilo,
    &opencode::OpenCode,
    &openclaw::OpenClaw,
    &pi::Pi,
    &gemini::Gemini,
    &qwen::Qwen,
    &vscode::VsCode,
    &droid::Droid,
    &copilot::Copilot,
    &codex::Codex,
    &claude::Claude,
    &generic::Generic,
];

pub fn named(name: &str) -> Option<&'static dyn Host> {
    HOSTS.into_iter().find(|host| host.names().contains(&name))
}

/// Several hosts run Claude Code's hooks as well as their own, so that name gives way to what the payload shows.
pub fn detect(payload: &Payload, asked: Option<&'static dyn Host>) -> &'static dyn Host {
    let claimed = || HOSTS.into_iter().find(|host| host.claims(payload));
    match asked {
        Some(host) if host.name() != claude::Claude.name() => host,
        _ => claimed().or(asked).unwrap_or(&generic::Generic),
    }
}

pub fn is_generic(host: &dyn Host) -> bool {
    host.name() == generic::Generic.name()
}

/// The agent whose shell this process runs in.
pub fn caller() -> Caller {
    let unnamed = || Caller { is_an_agent: AGENT_VARIABLES.into_iter().any(system::is_set), ..Caller::default() };
    HOSTS.into_iter().map(as_caller).find(|caller| caller.session.is_some()).unwrap_or_else(unnamed)
}

pub fn as_caller(host: &dyn Host) -> Caller {
    let [session, call] = host.variables().map(|name| std::env::var(name?).ok().filter(|id| !id.is_empty()));
    Caller { host: Some(host.name()), session, call, is_an_agent: true }
}
