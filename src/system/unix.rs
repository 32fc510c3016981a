//! Everything that only Unix has: file modes, descriptors, signals and `exec`.

use std::ffi::c_int;
use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, IsTerminal, PipeReader};
use std::os::fd::AsFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::FileType;
use rustix::process::{Pid, Signal};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::backend::SignalDelivery;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

pub fn user_id() -> u32 {
    rustix::process::geteuid().as_raw()
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn is_private_folder(path: &Path) -> bool {
    fs::symlink_metadata(path)
        .is_ok_and(|folder| folder.is_dir() && folder.uid() == user_id() && folder.mode() & 0o077 == 0)
}

/// Options that create a file for its owner only.
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(0o600);
    options
}

pub fn copy_mode_and_owner(old: &Metadata, new: &File) -> io::Result<()> {
    // Only root may give a file away, and only root needs to.
    let _ = std::os::unix::fs::fchown(new, Some(old.uid()), Some(old.gid()));
    new.set_permissions(old.permissions())
}

pub fn make_executable(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, fs::Permissions::from_mode(0o755))
}

/// Whether our stdout and stderr are the same file, pipe or terminal.
pub fn streams_are_merged() -> bool {
    match (rustix::fs::fstat(io::stdout()), rustix::fs::fstat(io::stderr())) {
        (Ok(out), Ok(err)) => (out.st_dev, out.st_ino) == (err.st_dev, err.st_ino),
        _ => false,
    }
}

pub fn stdin_is_piped() -> bool {
    let kind = rustix::fs::fstat(io::stdin()).map(|stat| FileType::from_raw_mode(stat.st_mode));
    matches!(kind, Ok(FileType::Fifo | FileType::Socket))
}

/// Whether our stderr is a device other than a terminal, such as `/dev/null`.
pub fn stderr_is_discarded() -> bool {
    let kind = rustix::fs::fstat(io::stderr()).map(|stat| FileType::from_raw_mode(stat.st_mode));
    kind == Ok(FileType::CharacterDevice) && !io::stderr().is_terminal()
}

/// How many bytes a pipe holds right now.
pub fn bytes_waiting(pipe: &PipeReader) -> u64 {
    rustix::io::ioctl_fionread(pipe).unwrap_or(0)
}

/// Whether a read would return at once, with bytes or with the end.
pub fn is_readable(pipe: &PipeReader) -> bool {
    let mut polled = [PollFd::new(pipe, PollFlags::IN)];
    rustix::event::poll(&mut polled, Some(&Timespec::default())).is_ok_and(|ready| ready > 0)
}

/// Whether the reader of our stdout has gone away.
pub fn stdout_is_closed() -> bool {
    let stdout = io::stdout();
    let mut polled = [PollFd::new(&stdout, PollFlags::empty())];
    rustix::event::poll(&mut polled, Some(&Timespec::default())).is_ok() && polled[0].revents().contains(PollFlags::ERR)
}

/// Replaces this process with the command; returns only if that fails.
pub fn become_command(command: &mut Command) -> io::Error {
    command.exec()
}

/// While this lives, the kernel kills the child if we die, even of a signal that cannot be forwarded.
pub struct Tether {
    _ends: Option<(PipeReader, io::PipeWriter)>,
}

impl Tether {
    /// Closing one end of a pipe signals the owner of the other. The usual way, a parent-death signal, has to be set
    /// up between `fork` and `exec`, and giving up `posix_spawn` for that would cost half a millisecond.
    #[cfg(target_os = "linux")]
    #[allow(unsafe_code, reason = "no safe crate offers F_SETSIG")]
    pub fn to(child: &Child) -> Self {
        use std::os::fd::AsRawFd;
        const F_SETSIG: c_int = 10;
        let ends = io::pipe().ok();
        for end in ends.iter().flat_map(|(reader, writer)| [reader.as_raw_fd(), writer.as_raw_fd()]) {
            for (request, value) in
                [(libc::F_SETOWN, child.id() as c_int), (F_SETSIG, libc::SIGKILL), (libc::F_SETFL, libc::O_ASYNC)]
            {
                // SAFETY: the descriptor is open and ours, and each of these requests takes a plain integer.
                unsafe { libc::fcntl(end, request, value) };
            }
        }
        Self { _ends: ends }
    }

    #[cfg(not(target_os = "linux"))]
    pub fn to(_child: &Child) -> Self {
        Self { _ends: None }
    }
}

/// Whether a program could not be started because it is a script with no `#!` line, which a shell would run itself.
pub fn needs_shell(error: &io::Error) -> bool {
    error.raw_os_error() == Some(libc::ENOEXEC)
}

/// The status as a shell reports it.
pub fn shell_status(status: ExitStatus) -> i32 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1)
}

/// Dies of the child's signal, if it died of one, so that the caller sees the same end.
pub fn die_like(status: ExitStatus) {
    if let Some(signal) = status.signal() {
        // The child's core dump is the one that matters.
        let none = rustix::process::Rlimit { current: Some(0), maximum: Some(0) };
        let _ = rustix::process::setrlimit(rustix::process::Resource::Core, none);
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
}

/// The signals that are sent to us on the child's behalf.
pub struct Signals(SignalDelivery<UnixStream, WithRawSiginfo>);

/// What woke the runner.
pub struct Woken {
    /// For each pipe, whether a read will not block.
    pub readable: Vec<bool>,
    /// A signal was forwarded, so the command may be about to end.
    pub signalled: bool,
}

impl Signals {
    /// Call before starting the child, so that none is missed.
    pub fn catch() -> io::Result<Self> {
        // A signal that we inherited as ignored, as under nohup, has to stay ignored for the child.
        let forwarded =
            [SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2].into_iter().filter(|&signal| !is_ignored(signal));
        let (read, write) = UnixStream::pair()?;
        SignalDelivery::with_pipe(read, write, WithRawSiginfo, forwarded.chain([SIGCHLD])).map(Self)
    }

    /// Waits for output, a signal, the child's end or the time limit, and forwards any signal to the child.
    pub fn wait(&mut self, pipes: &[&PipeReader], child: &Child, limit: Option<Duration>) -> Woken {
        let descriptors = pipes.iter().map(AsFd::as_fd).chain([self.0.get_read().as_fd()]);
        let mut polled: Vec<_> = descriptors.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
        let limit = limit.and_then(|limit| Timespec::try_from(limit).ok());
        let interrupted = rustix::event::poll(&mut polled, limit.as_ref()).is_err();
        let mut readable: Vec<_> = polled.iter().map(|fd| !fd.revents().is_empty()).collect();
        let mut signalled = false;
        if readable.pop() == Some(true) || interrupted {
            for received in self.0.pending().filter(|received| received.si_signo != SIGCHLD) {
                signalled = true;
                if let Some(signal) = Signal::from_named_raw(received.si_signo).filter(|_| !is_from_keyboard(&received))
                {
                    let _ = rustix::process::kill_process(Pid::from_child(child), signal);
                }
            }
        }
        Woken { readable, signalled }
    }
}

/// The terminal sends Ctrl-C to the child as well, and many programs take a second one as "stop at once".
fn is_from_keyboard(received: &libc::siginfo_t) -> bool {
    const SI_KERNEL: c_int = 0x80;
    cfg!(target_os = "linux") && received.si_code == SI_KERNEL && matches!(received.si_signo, SIGINT | SIGQUIT)
}

#[allow(unsafe_code, reason = "no safe crate reads a signal's disposition")]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and with a null new action the call only writes the old one.
    unsafe {
        let mut old: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut old) == 0 && old.sa_sigaction == libc::SIG_IGN
    }
}

/// Replaces the buffer's content with one read from a pipe, which leaves it empty at the end. Reading into spare
/// capacity touches only the pages that are filled, where zeroing the buffer first would touch them all.
pub fn read_some(pipe: &PipeReader, buffer: &mut Vec<u8>) {
    buffer.clear();
    while rustix::io::read(pipe, rustix::buffer::spare_capacity(buffer)) == Err(rustix::io::Errno::INTR) {}
}
