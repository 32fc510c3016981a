//! Starting a program as a shell would, waiting for it, and ending as it did.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_BREAKAWAY_OK, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation, SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, WaitForSingleObject};

use super::files::checked;
use super::inlet::{GLANCE, Inlet};
use crate::system::{Outlet, Woken};

/// A child of ours.
pub struct Process(Child);

impl From<Child> for Process {
    fn from(child: Child) -> Self {
        Self(child)
    }
}

impl Process {
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.0.try_wait()
    }
}

/// No shell can become the runner here, so there never is one of these.
pub enum Handover {}

impl Handover {
    pub fn prepare() -> Option<Self> {
        None
    }

    pub fn shell_code(self, _rest: &str, _runner: impl FnOnce(&Path) -> String) -> String {
        match self {}
    }

    pub fn accept(_spool: &Path, _pid: i32) -> io::Result<(Self, Process, Inlet)> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn let_the_child_go(&mut self) {}
}

/// The command for these words. Left to itself, the system finds only `.exe` files, and so no `npm.cmd`. The standard
/// library quotes a batch file's arguments for cmd, and refuses those that cannot be kept exact.
pub fn command(program: &OsStr, arguments: &[OsString]) -> Command {
    let mut command = Command::new(which::which(program).map_or_else(|_| program.to_owned(), Into::into));
    command.args(arguments);
    command
}

/// The command by which hosts run a hook's line, for those that give it to cmd.
pub fn shell_command(line: &str) -> Command {
    let mut command = Command::new("cmd");
    command.args(["/d", "/s", "/c"]).raw_arg(format!("\"{line}\""));
    command
}

pub fn through_shell(_command: &Command, _error: &io::Error) -> Option<Command> {
    None
}

/// Stands in for the command until it ends; returns only if it cannot be started.
pub fn become_command(command: &mut Command) -> io::Error {
    let mut run = || {
        let _signals = Signals::catch()?;
        let mut child = Process(command.spawn()?);
        let _tether = Tether::to(&child);
        child.0.wait()
    };
    run().map_or_else(|error| error, |status| std::process::exit(shell_status(status)))
}

/// Keeps the command from the console's Ctrl-C.
pub fn detach(command: &mut Command) -> &mut Command {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP)
}

/// While this lives, the system ends the child and all that it started if we are killed.
pub struct Tether(Option<OwnedHandle>);

impl Tether {
    pub fn to(child: &Process) -> Self {
        // SAFETY: a job needs neither attributes nor a name, and its handle, if there is one, is ours.
        let job = unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(std::ptr::null(), std::ptr::null())) };
        let tether = Self(job.try_into().ok());
        if let Some(job) = tether.0.as_ref().filter(|job| limit(job, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE).is_ok()) {
            // SAFETY: both handles are open.
            unsafe { AssignProcessToJobObject(job.as_raw_handle(), child.0.as_raw_handle()) };
        }
        tether
    }
}

/// What the command has left running, such as a build's daemon, goes on as it would without us.
impl Drop for Tether {
    fn drop(&mut self) {
        let _ = self.0.as_ref().map(|job| limit(job, 0));
    }
}

fn limit(job: &OwnedHandle, flags: u32) -> io::Result<()> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = flags | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
    let (kind, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
    // SAFETY: the handle is open, and the limits are of the kind and the size that are given.
    checked(unsafe { SetInformationJobObject(job.as_raw_handle(), kind, (&raw const limits).cast(), size) })
}

pub fn shell_status(status: ExitStatus) -> i32 {
    status.code().unwrap_or(1)
}

/// Ends with the child's status if that does not fit in a byte, as those of a crash and of Ctrl-C do not.
pub fn die_like(status: ExitStatus) {
    if u8::try_from(shell_status(status)).is_err() {
        std::process::exit(shell_status(status));
    }
}

pub fn survive_size_limit() {}

/// An abort cannot be caught here. Its status is none that a host takes for "block".
pub fn exit_zero_on_abort() {}

/// Ctrl-C and Ctrl-Break. The console gives them to the child too, so all that is left to us is to outlive it.
pub struct Signals;

static PRESSED: AtomicBool = AtomicBool::new(false);

/// Tells whether the event is dealt with. The console's closing is not, and so ends us.
extern "system" fn note(event: u32) -> i32 {
    let is_a_key = matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT);
    PRESSED.fetch_or(is_a_key, Ordering::Relaxed);
    is_a_key.into()
}

impl Signals {
    /// The C library's `signal` would not do: it drops the handler at each press, until that is set again.
    pub fn catch() -> io::Result<Self> {
        // SAFETY: the handler lives as long as the process, and only sets a flag.
        checked(unsafe { SetConsoleCtrlHandler(Some(note), 1) }).map(|()| Self)
    }

    /// Waits for output, the child's end or a moment. An outlet is found closed only by writing to it.
    pub fn wait(&mut self, inlets: &[&Inlet], _outlets: &[Outlet], child: &Process, until: Option<Instant>) -> Woken {
        if !inlets.iter().any(|inlet| inlet.is_readable()) {
            let left = until.map_or(GLANCE, |due| due.duration_since(Instant::now()).min(GLANCE));
            // SAFETY: the handle is open for as long as the child is borrowed.
            unsafe { WaitForSingleObject(child.0.as_raw_handle(), left.subsec_millis()) };
        }
        let readable = inlets.iter().map(|inlet| inlet.is_readable()).collect();
        Woken { readable, closed: Vec::new(), signalled: PRESSED.swap(false, Ordering::Relaxed) }
    }
}

/// No line is rewritten here, so a proxy is taken to start with its line.
pub fn age_of_session() -> Option<std::time::Duration> {
    None
}
