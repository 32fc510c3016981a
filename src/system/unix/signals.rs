//! The signals that are meant for the child, and the two that must not end us.

use std::ffi::c_int;
use std::io::{self, PipeReader, Read};
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::{Pid, Signal};
use signal_hook::consts::signal::*;

use super::group;
use super::inlet::{GLANCE, Inlet};
use super::process::Process;
use super::streams::is_hung_up;
use crate::system::{Outlet, Woken};

/// Each of these would end us, and leave the child no say in it.
const FORWARDED: [c_int; 9] = [SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGABRT];
/// A command that is done sooner than this is spared the cost of a witness.
const WITNESS_AFTER: Duration = Duration::from_millis(15);

/// Turns a write past the limit on file sizes into an error. A handler, unlike ignoring, is not passed on to a child.
pub fn survive_size_limit() {
    if !is_ignored(SIGXFSZ) {
        let _ = signal_hook::flag::register(SIGXFSZ, Arc::default());
    }
}

/// Running out of memory or stack aborts, which no `catch_unwind` sees.
pub fn exit_zero_on_abort() {
    let _ = signal_hook::flag::register_conditional_shutdown(SIGABRT, 0, Arc::new(true.into()));
}

/// An idle member of our process group. Nothing in a signal tells whether the whole group got it, and so the child
/// too; but then the witness has died of it. Many programs take a second Ctrl-C as "stop at once".
struct Witness(Child);

impl Witness {
    fn start() -> Option<Self> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", "ulimit -c 0; exec cat"]).env_clear().current_dir("/");
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok().map(Self)
    }

    /// Closes its input, which ends it unless a signal got there first.
    fn signal(mut self) -> Option<c_int> {
        self.0.wait().ok()?.signal()
    }
}

/// Where init reaps nothing, as in many containers, a witness that outlived us would stay a zombie.
impl Drop for Witness {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The signals that are sent to us on the child's behalf.
pub struct Signals {
    /// Each signal, and whether it has come since the last look.
    flags: Vec<(c_int, Arc<AtomicBool>)>,
    /// Every signal, and the child's end, writes a byte to this. It is a pipe, since Codex's sandbox refuses `send`.
    bell: PipeReader,
    witness: Option<Witness>,
    witness_due: Option<Instant>,
}

impl Signals {
    /// Call before the child starts, so that none is missed.
    pub fn catch() -> io::Result<Self> {
        let (bell, ringer) = io::pipe()?;
        let mut flags = Vec::new();
        // A signal that we inherited as ignored, as under nohup, has to stay ignored for the child.
        for signal in FORWARDED.into_iter().filter(|&signal| !is_ignored(signal)) {
            let flag = Arc::default();
            signal_hook::flag::register(signal, Arc::clone(&flag))?;
            signal_hook::low_level::pipe::register(signal, ringer.try_clone()?)?;
            flags.push((signal, flag));
        }
        signal_hook::low_level::pipe::register(SIGCHLD, ringer)?;
        Ok(Self { flags, bell, witness: None, witness_due: Some(Instant::now() + WITNESS_AFTER) })
    }

    /// Waits for output, a closed outlet, a signal, the child's end or the deadline, and forwards any signal.
    pub fn wait(&mut self, inlets: &[&Inlet], outlets: &[Outlet], child: &Process, until: Option<Instant>) -> Woken {
        let now = Instant::now();
        if self.witness_due.take_if(|due| *due <= now).is_some() {
            self.witness = Witness::start();
        }
        let files = inlets.iter().filter(|inlet| inlet.pollable().is_none());
        let glances = files.map(|file| if file.unread() > 0 { now } else { now + GLANCE });
        let due = until.into_iter().chain(self.witness_due).chain(glances).min();
        let patience = due.and_then(|due| Timespec::try_from(due.duration_since(now)).ok());

        let inputs = [self.bell.as_fd()].into_iter().chain(inlets.iter().filter_map(|inlet| inlet.pollable()));
        let inputs = inputs.map(|input| PollFd::from_borrowed_fd(input, PollFlags::IN));
        let mut polled: Vec<_> = outlets.iter().map(|outlet| outlet.watch()).chain(inputs).collect();
        // If a signal interrupts this, the bell is heard the next time.
        let _ = rustix::event::poll(&mut polled, patience.as_ref());

        let (outputs, inputs) = polled.split_at(outlets.len());
        let closed = outlets.iter().zip(outputs).filter(|(_, it)| is_hung_up(it)).map(|(outlet, _)| *outlet).collect();
        let mut ready = inputs.iter().map(|input| !input.revents().is_empty());
        let has_rung = ready.next() == Some(true);
        let readable = inlets.iter().map(|inlet| inlet.pollable().is_none() || ready.next() == Some(true)).collect();
        Woken { readable, closed, signalled: has_rung && self.forward(child.pid) }
    }

    /// Tells whether there was anything to forward.
    fn forward(&mut self, child: Pid) -> bool {
        let _ = self.bell.read(&mut [0; 64]);
        // Asked first: of a signal to the group we have heard by the time that the witness is dead.
        let witness_died = self.witness.as_mut().is_some_and(|witness| !matches!(witness.0.try_wait(), Ok(None)));
        let raised = self.flags.iter().filter(|(_, flag)| flag.swap(false, Ordering::SeqCst));
        let received: Vec<_> = raised.map(|(signal, _)| *signal).collect();
        if received.is_empty() && !witness_died {
            return false;
        }
        let to_group = self.witness.take().and_then(Witness::signal);
        if to_group.is_some() || !witness_died {
            self.witness_due = Some(Instant::now());
        }
        let in_group = group::has_member(child);
        let missed = received.iter().filter(|&&signal| !(in_group && to_group == Some(signal)));
        for signal in missed.filter_map(|&signal| Signal::from_named_raw(signal)) {
            let _ = rustix::process::kill_process(child, signal);
        }
        !received.is_empty()
    }
}

#[allow(unsafe_code, reason = "no safe crate reads a signal's disposition")]
pub(super) fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and with a null new action the call only writes the old one.
    unsafe {
        let mut old: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut old) == 0 && old.sa_sigaction == libc::SIG_IGN
    }
}
