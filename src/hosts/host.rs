//! What is known of a host: its constants, and its three jobs.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::event::{Answer, Event, Payload, Reply};
use super::recipe::{Recipe, Wanted};
use super::route::{Allowed, Route};
use super::shell_route::ShellRoute;
use crate::decide::{Context, Judged};
use crate::run::Caller;
use crate::shell::Dialect;
use crate::store::recent::Terms;
use crate::system;
use crate::table::{Routing, program_name};

/// How a host's output reaches the condenser.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    /// Its shell hands the line to the runner.
    Shell,
    /// The hook replaces the result.
    After,
    /// The hook rewrites the line.
    Before,
    PolicyOnly,
}

/// Who gets a call's result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reader {
    Model(Terms),
    /// A script of the model's, which may work on the text, and so has to get all of it.
    Script,
}

/// What the model gets of a result that is past the host's limit.
#[derive(Clone, Copy)]
pub enum PastTheLimit {
    /// As much as the limit.
    Cut,
    /// About this many bytes.
    Preview(u64),
    /// The same, but a failure is cut.
    PreviewOfASuccess(u64),
}

pub struct Host {
    /// For `init`, `--host` and the ledger.
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub protocol: &'static dyn Protocol,
    pub set_up: &'static dyn SetUp,
    pub shell_route: Option<&'static dyn ShellRoute>,
    pub replaces_results: bool,
    /// A reply can change a line, has the host judge the new one, and tells the model, in Claude Code's words.
    pub replaces_lines: bool,
    /// Its route where lines may be changed, if that opens another one.
    pub way_with_rewrites: Option<fn(&Context) -> Way>,
    /// How it takes a call's output, unless the call or the user's settings say otherwise.
    pub terms: Terms,
    pub past_the_limit: PastTheLimit,
    /// The key of a reply under which it shows the user a message.
    pub warning_key: Option<&'static str>,
    /// The variables in which its commands find the session's id and the call's.
    pub session_variable: Option<&'static str>,
    pub call_variable: Option<&'static str>,
    /// If it gives its commands a file to write to, the pattern of that file's path.
    pub own_files: Option<&'static str>,
    /// The temporary folder of commands in its sandbox, if that is not the hook's.
    pub sandbox_temp: Option<fn() -> PathBuf>,
}

/// How the hook talks with a host.
pub trait Protocol: Sync {
    /// Whether the payload can only be this host's.
    fn claims(&self, payload: &Payload) -> bool;

    /// An error means that the payload is unreadable.
    fn event(&self, payload: &Payload) -> Result<Event>;

    fn reply(&self, payload: &Payload, answer: &Answer) -> Reply;

    /// The dialects that a tool's line may be in, the likeliest first. Most hosts use the user's shell, whatever they
    /// call their tool.
    fn dialects(&self, tool: &str, cwd: &str) -> &'static [Dialect] {
        if let Some(named) = named_by(tool) {
            named
        } else if !system::HAS_POSIX_SHELL || cwd.contains(":/") || cwd.contains('\\') {
            &[Dialect::PowerShell, Dialect::Bash, Dialect::Cmd]
        } else if login_shell() == "pwsh" {
            &[Dialect::PowerShell, Dialect::Bash]
        } else {
            &[Dialect::Bash]
        }
    }

    /// Whether a reply to this payload can put a question to the user.
    fn can_ask(&self, _payload: &Payload) -> bool {
        false
    }

    /// Whether another event for the same call will reach the hook before it runs.
    fn judges_again(&self, _payload: &Payload) -> bool {
        false
    }

    /// Who gets this call's result. `None` means the model, on the host's usual terms.
    fn reader(&self, _payload: &Payload, _context: &Context, _judged: &Judged) -> Option<Reader> {
        None
    }

    /// What to do with a line that policy allows.
    fn route(&self, _allowed: &Allowed) -> Route {
        Route::default()
    }
}

/// What `init` and `doctor` need to know of a host.
pub trait SetUp: Sync {
    /// Whether the host is on this machine.
    fn is_present(&self, home: &Path) -> bool;

    fn recipe(&self, wanted: &Wanted) -> Result<Recipe>;

    /// A payload that announces this line.
    fn sample(&self, line: &str) -> Value;
}

impl Host {
    /// One that gets policy only, and of which nothing else is known.
    pub(super) const fn new(name: &'static str, jobs: &'static (impl Protocol + SetUp)) -> Self {
        Self {
            name,
            aliases: &[],
            protocol: jobs,
            set_up: jobs,
            shell_route: None,
            replaces_results: false,
            replaces_lines: false,
            way_with_rewrites: None,
            terms: Terms::PATIENT,
            past_the_limit: PastTheLimit::Cut,
            warning_key: None,
            session_variable: None,
            call_variable: None,
            own_files: None,
            sandbox_temp: None,
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }

    /// The user's choice for this host, or else that for all.
    pub fn routing(&self, context: &Context) -> Routing {
        let settings = &context.table.settings;
        self.names().find_map(|name| settings.routes.get(name)).copied().unwrap_or(settings.route)
    }

    /// The route that it gets on this platform, with these settings.
    pub fn way(&self, context: &Context) -> Way {
        match self.way_with_rewrites {
            Some(way) if system::HAS_POSIX_SHELL => way(context),
            _ if self.replaces_results => Way::After,
            _ => Way::PolicyOnly,
        }
    }

    pub fn reader(&self, payload: &Payload, context: &Context, judged: &Judged) -> Reader {
        self.protocol.reader(payload, context, judged).unwrap_or(Reader::Model(self.terms))
    }

    /// Adds a message for the user to a reply, if the host can show one.
    pub fn warn(&self, reply: &mut Reply, message: &str) {
        if let Some(key) = self.warning_key {
            reply.json.get_or_insert_default()[key] = message.into();
        }
    }

    /// How many bytes of an output of this size the model would get with no hook. `limit` is the one that held for
    /// the call, where that is known.
    pub fn delivered(&self, bytes: u64, failed: bool, limit: Option<u64>) -> u64 {
        let usual = self.terms.capacity.map(|capacity| if failed { capacity.failure } else { capacity.success });
        let limit = limit.or(usual.map(|characters| characters as u64)).unwrap_or(u64::MAX);
        match self.past_the_limit {
            _ if bytes <= limit => bytes,
            PastTheLimit::Preview(preview) => preview,
            PastTheLimit::PreviewOfASuccess(preview) if !failed => preview,
            _ => limit,
        }
    }

    /// The host as the caller of this process.
    pub fn caller(&self) -> Caller {
        let id_in = |variable: Option<&str>| std::env::var(variable?).ok().filter(|id| !id.is_empty());
        Caller {
            host: Some(self.name),
            session: id_in(self.session_variable),
            call: id_in(self.call_variable),
            is_an_agent: true,
            terms: Some(self.terms),
            own_files: self.own_files,
        }
    }
}

/// The dialect that a tool's name gives away, if that is not bash.
pub fn named_by(tool: &str) -> Option<&'static [Dialect]> {
    match tool.to_ascii_lowercase() {
        name if name.contains("powershell") || name.contains("pwsh") => Some(&[Dialect::PowerShell]),
        name if name.ends_with("_cmd") => Some(&[Dialect::Cmd]),
        _ => None,
    }
}

/// Its bare name; empty if it is not known.
pub fn login_shell() -> String {
    program_name(&std::env::var("SHELL").unwrap_or_default()).to_owned()
}

pub fn is_on_path(program: &str) -> bool {
    which::which_global(program).is_ok()
}
