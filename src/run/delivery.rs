//! Who reads a run's output, and how. It is worked out once, before the child starts.

use std::time::Duration;

use super::call::Caller;
use crate::output::Room;
use crate::store;
use crate::store::recent::{Call, Capacity, Terms};
use crate::system::{self, Medium, Origin, Outlet};
use crate::table::stars_match;

/// The programs that take a command's output in order to work on it, not to read it.
const SHELLS: [&str; 20] = [
    "sh",
    "bash",
    "dash",
    "ash",
    "busybox",
    "zsh",
    "ksh",
    "mksh",
    "oksh",
    "yash",
    "fish",
    "csh",
    "tcsh",
    "nu",
    "elvish",
    "pwsh",
    "powershell",
    "cmd",
    "make",
    "gmake",
];
/// A command that shares its result with others leaves this many characters for those that come after it.
const LEFT_FOR_OTHERS: usize = 5000;
/// A proxy that starts this soon after its hook is taken for the start of the line.
const NO_WAIT: Duration = Duration::from_millis(100);

pub struct Delivery {
    pub is_for_a_person: bool,
    pub stdout: Medium,
    pub stderr: Stderr,
    pub terms: Terms,
    pub room: Room,
    /// How long the host had been waiting when this process started, as far as that is known.
    pub waited: Duration,
}

/// What becomes of the child's stderr.
#[derive(Clone, Copy, PartialEq)]
pub enum Stderr {
    /// It shares a stream with stdout, which is the only way to keep their order.
    Merged,
    /// It is condensed by itself.
    Apart(Medium),
    /// Nobody reads it, so the child gets ours.
    Untouched,
}

/// What the hook has noted about the proxy that this process is.
#[derive(Clone, Copy, Default)]
pub struct Announced<'a> {
    pub call: Option<&'a Call>,
    /// When the hook saw that call.
    pub time: Option<i64>,
    /// The line has a proxy with these words, and sends the output of every such proxy to the host.
    pub is_bound_for_the_host: bool,
}

impl Delivery {
    /// For a proxy. `None` if its output is taken for further work, and so has to be the command's own bytes.
    pub fn of_proxy(caller: &Caller, announced: Announced, always: bool) -> Option<Self> {
        let is_read = |outlet: Outlet| always || has_a_reader(outlet, caller, announced);
        if !is_read(Outlet::Stdout) {
            return None;
        }
        let (stdout, stderr) = (Outlet::Stdout.medium(), Outlet::Stderr.medium());
        // Some agents run their commands in a terminal.
        let is_for_a_person = stdout == Medium::Terminal && !caller.is_an_agent && announced.call.is_none();
        let usual = if stdout == Medium::Terminal { Terms::WATCHING } else { Terms::PATIENT };
        let terms = announced.call.and_then(|call| call.terms).or(caller.terms).unwrap_or(usual);
        let stderr = if system::streams_are_merged() {
            Stderr::Merged
        } else if stderr == Medium::Device || !is_read(Outlet::Stderr) {
            Stderr::Untouched
        } else if terms.merges_streams && announced.is_bound_for_the_host {
            Stderr::Merged
        } else {
            Stderr::Apart(stderr)
        };
        let is_one_of_several =
            announced.call.is_some_and(|call| call.proxies.len() - call.taps.min(call.proxies.len()) > 1);
        let capacity = terms.capacity.map(|whole| if is_one_of_several { share_of(whole) } else { whole });
        let waited = announced.time.map(waited_since).unwrap_or_default();
        Some(Self { is_for_a_person, stdout, stderr, terms, room: room_in(stdout, capacity), waited })
    }

    /// For a whole line on the shell route, where the streams are the host's own.
    pub fn of_line(terms: Terms) -> Self {
        let stdout = Outlet::Stdout.medium();
        let room = room_in(stdout, terms.capacity);
        Self { is_for_a_person: false, stdout, stderr: Stderr::Merged, terms, room, waited: Duration::ZERO }
    }
}

/// A host starts each line as a session. The hook saw the line before that, perhaps long before if a person was asked.
fn waited_since(noted: i64) -> Duration {
    let since_the_hook = Duration::from_millis((store::now() - noted).max(0).unsigned_abs());
    if since_the_hook < NO_WAIT {
        return Duration::ZERO;
    }
    system::age_of_session().unwrap_or_default().min(since_the_hook)
}

/// A file shows how much of the result is there already.
fn room_in(stdout: Medium, capacity: Option<Capacity>) -> Room {
    let written = if stdout == Medium::File { Outlet::Stdout.length() } else { 0 };
    Room::new(capacity, usize::try_from(written).unwrap_or(usize::MAX))
}

fn share_of(whole: Capacity) -> Capacity {
    let less = |characters: usize| characters - LEFT_FOR_OTHERS.min(characters / 2);
    Capacity { success: less(whole.success), failure: less(whole.failure), ..whole }
}

/// Whether the stream goes to a person, a model, or a program that has asked us for it.
pub(super) fn has_a_reader(outlet: Outlet, caller: &Caller, announced: Announced) -> bool {
    if announced.call.is_some_and(|call| call.is_for_a_script) {
        return false;
    }
    match outlet.medium() {
        Medium::Terminal => true,
        Medium::Device => false,
        Medium::File => is_the_hosts_file(outlet, caller, announced),
        Medium::Pipe => {
            let is_presumed = caller.is_an_agent || announced.is_bound_for_the_host;
            match outlet.origin() {
                Some(origin) if is_a_shell(&origin) => false,
                // A host may hide its descriptors, and a sandbox hides the host.
                origin => origin.and_then(|origin| origin.reads_it).unwrap_or(is_presumed),
            }
        }
    }
}

fn is_the_hosts_file(outlet: Outlet, caller: &Caller, announced: Announced) -> bool {
    let Some(pattern) = caller.own_files else { return false };
    if is_named_like(outlet, pattern) {
        return true;
    }
    // A shell that redirects a group of commands changes its own stream, which only the hook's reading can show.
    announced.is_bound_for_the_host && !outlet.origin().is_some_and(|origin| is_a_shell(&origin))
}

/// Whether the path of the outlet's file fits a pattern with stars.
pub fn is_named_like(outlet: Outlet, pattern: &str) -> bool {
    outlet.path().is_some_and(|path| stars_match(pattern, &path.to_string_lossy().replace('\\', "/")))
}

/// A program's name may go on with its version, as in `zsh-5.9` and `ksh93`, or with a note that its file is gone.
fn is_a_shell(origin: &Origin) -> bool {
    let name = origin.program.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    SHELLS.contains(&name)
}
