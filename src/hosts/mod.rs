//! The agents that the hook lives in. Each has a file that translates its payloads and replies, knows what keeps its
//! permissions as they were, and says how it is set up.

mod claude;
mod claude_permissions;
mod cline;
mod codex;
mod codex_rules;
mod copilot;
mod cursor;
mod droid;
mod event;
mod gemini;
mod generic;
mod hook;
mod intent;
mod messages;
mod openclaw;
mod opencode;
mod pi;
mod plugin;
mod qwen;
pub mod setup;
mod standard;
mod vscode;
mod windsurf;

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

pub use claude::folder as claude_folder;
pub use codex::folder as codex_folder;
pub use event::Reply;
pub use hook::{Invoked, MAX_PAYLOAD, answer};
pub use standard::text_of;

use crate::decide::{Context, Judged, Rewrite};
use crate::run::Caller;
use crate::system;
use event::{Answer, Event, Payload};
use setup::{Recipe, Wanted};

pub trait Host: Sync {
    /// The name for `init` and `--host`, then others that mean the same.
    fn names(&self) -> &'static [&'static str];

    /// Whether the payload can only be this host's.
    fn claims(&self, payload: &Payload) -> bool;

    /// An error means that the payload is unreadable.
    fn event(&self, payload: &Payload) -> Result<Event>;

    fn reply(&self, payload: &Payload, answer: &Answer) -> Reply;

    /// Whether a reply to this payload can put a question to the user.
    fn can_ask(&self, _payload: &Payload) -> bool {
        false
    }

    /// What to do with a line that policy allows, and the words of each command that this proxies.
    fn route(&self, _allowed: &Allowed) -> Route {
        Route::default()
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

/// In the order in which they are asked to claim a payload: the hosts that copy another's fields come before it.
pub const HOSTS: [&dyn Host; 14] = [
    &cursor::Cursor,
    &windsurf::Windsurf,
    &cline::Cline,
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
fn detect(payload: &Payload, asked: Option<&'static dyn Host>) -> &'static dyn Host {
    let claimed = || HOSTS.into_iter().find(|host| host.claims(payload));
    match asked {
        Some(host) if host.name() != claude::Claude.name() => host,
        _ => claimed().or(asked).unwrap_or(&generic::Generic),
    }
}

/// The agent whose shell this process runs in.
pub fn caller() -> Caller {
    let found = HOSTS.into_iter().find_map(|host| {
        let [session, call] = host.variables().map(|name| std::env::var(name?).ok().filter(|id| !id.is_empty()));
        session.is_some().then(|| Caller { host: Some(host.name()), session, call })
    });
    found.unwrap_or_default()
}

/// A line that policy allows.
pub struct Allowed<'a> {
    pub payload: &'a Payload,
    pub context: &'a Context,
    pub line: &'a str,
    pub judged: &'a Judged<'a>,
    pub cautious: bool,
}

#[derive(Default)]
pub struct Route {
    answer: Answer,
    /// The rewrite that the answer holds, in whatever form the host needs.
    rewrite: Option<Rewrite>,
}

impl From<Answer> for Route {
    fn from(answer: Answer) -> Self {
        Self { answer, rewrite: None }
    }
}

impl Route {
    fn rewritten(line: String, approved: bool, rewrite: Rewrite) -> Self {
        Self { answer: Answer::Rewrite { line, approved }, rewrite: Some(rewrite) }
    }
}

impl Allowed<'_> {
    /// The line's rewrite, with `proxy` as the proxy's name.
    fn rewrite(&self, proxy: Option<&str>) -> Option<Rewrite> {
        self.judged.rewrite(proxy).filter(|_| !system::wants_raw())
    }

    /// The plain rewrite, granting nothing: the host judges the new line.
    fn prefixed(&self) -> Route {
        let rewrite = self.rewrite(system::name_on_path());
        rewrite.map_or_else(|| self.unprefixed(), |rewrite| Route::rewritten(rewrite.line.clone(), false, rewrite))
    }

    /// Takes off a prefix that the model typed where the output goes to a pipe or a file.
    fn unprefixed(&self) -> Route {
        self.judged.without_proxy(true).map(|line| Answer::Rewrite { line, approved: false }).unwrap_or_default().into()
    }
}

/// Whether an editor's terminal, which the payload does not name, reads POSIX syntax.
fn terminal_is_posix(cwd: Option<&str>) -> bool {
    let shell = std::env::var("SHELL").unwrap_or_default();
    let posix = ["", "sh", "bash", "zsh", "dash", "ksh", "ash"].contains(&crate::table::program_name(&shell));
    posix && cwd.is_none_or(|cwd| !cwd.contains(':') && !cwd.contains('\\'))
}

fn is_on_path(program: &str) -> bool {
    which::which_global(program).is_ok()
}

/// For hosts that show a reply's `systemMessage`.
fn add_system_message(reply: &mut Reply, message: &str) {
    reply.json.get_or_insert_default()["systemMessage"] = message.into();
}
