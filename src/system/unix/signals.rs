//! The signals that are meant for the child, and the two that must not end us.

use std::ffi::c_int;
use std::io::{self, PipeReader};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::{Pid, Signal};
use signal_hook::consts::signal::*;
use signal_hook::iterator::backend::SignalDelivery;
use signal_hook::iterator::exfiltrator::SignalOnly;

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

/// The signals that are sent to us on the child's behalf.
pub struct Signals {
    delivery: SignalDelivery<UnixStream, SignalOnly>,
    witness: Option<Witness>,
    witness_due: Option<Instant>,
}

impl Signals {
    /// Call before starting the child, so that none is missed.
    pub fn catch() -> io::Result<Self> {
        // A signal that we inherited as ignored, as under nohup, has to stay ignored for the child.
        let forwarded = FORWARDED.into_iter().filter(|&signal| !is_ignored(signal));
        let (read, write) = UnixStream::pair()?;
        let delivery = SignalDelivery::with_pipe(read, write, SignalOnly, forwarded.chain([SIGCHLD]))?;
        Ok(Self { delivery, witness: None, witness_due: Some(Instant::now() + WITNESS_AFTER) })
    }

    /// Waits for output, a closed outlet, a signal, the child's end or the deadline, and forwards any signal.
    pub fn wait(&mut self, pipes: &[&PipeReader], outlets: &[Outlet], child: &Child, until: Option<Instant>) -> Woken {
        if self.witness_due.take_if(|due| *due <= Instant::now()).is_some() {
            self.witness = Witness::start();
        }
        let inputs = pipes.iter().map(AsFd::as_fd).chain([self.delivery.get_read().as_fd()]);
        let outputs = outlets.iter().map(|outlet| PollFd::from_borrowed_fd(outlet.descriptor(), PollFlags::empty()));
        let mut polled: Vec<_> = inputs.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).chain(outputs).collect();
        let left = until.into_iter().chain(self.witness_due).min().map(|due| due.duration_since(Instant::now()));
        let limit = left.and_then(|left| Timespec::try_from(left).ok());
        let interrupted = rustix::event::poll(&mut polled, limit.as_ref()).is_err();
        let (inputs, outputs) = polled.split_at(pipes.len() + 1);
        let mut readable: Vec<_> = inputs.iter().map(|fd| !fd.revents().is_empty()).collect();
        let closed = outlets.iter().zip(outputs).filter(|(_, fd)| is_hung_up(fd)).map(|(outlet, _)| *outlet).collect();
        let signalled = (readable.pop() == Some(true) || interrupted) && self.forward(Pid::from_child(child));
        Woken { readable, closed, signalled }
    }

    /// Tells whether there was anything to forward.
    fn forward(&mut self, child: Pid) -> bool {
        // Asked first: of a signal to the group we have heard by the time that the witness is dead.
        let witness_died = self.witness.as_mut().is_some_and(|witness| !matches!(witness.0.try_wait(), Ok(None)));
        let received: Vec<_> = self.delivery.pending().filter(|&signal| signal != SIGCHLD).collect();
        if received.is_empty() && !witness_died {
            return false;
        }
        let to_group = self.witness.take().and_then(Witness::signal);
        if to_group.is_some() || !witness_died {
            self.witness_due = Some(Instant::now());
        }
        let in_group = rustix::process::getpgid(Some(child)) == Ok(rustix::process::getpgrp());
        let missed = received.iter().filter(|&&signal| !(in_group && to_group == Some(signal)));
        for signal in missed.filter_map(|&signal| Signal::from_named_raw(signal)) {
            let _ = rustix::process::kill_process(child, signal);
        }
        !received.is_empty()
    }
}

#[allow(unsafe_code, reason = "no safe crate reads a signal's disposition")]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and with a null new action the call only writes the old one.
    unsafe {
        let mut old: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut old) == 0 && old.sa_sigaction == libc::SIG_IGN
    }
}
