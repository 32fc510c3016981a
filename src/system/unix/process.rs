//! Starting a program as a shell would, and ending as it did.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};

use rustix::process::{Pid, WaitOptions};

/// A child of ours: one that we started, or one that the shell which became us had started.
pub struct Process {
    pub(super) pid: Pid,
}

impl From<Child> for Process {
    fn from(child: Child) -> Self {
        Self { pid: Pid::from_child(&child) }
    }
}

impl Process {
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        let ended = rustix::process::waitpid(Some(self.pid), WaitOptions::NOHANG)?;
        Ok(ended.map(|(_, status)| ExitStatus::from_raw(status.as_raw())))
    }
}

fn caller_is_zsh() -> bool {
    std::env::var_os("SHELL").is_some_and(|shell| shell.as_encoded_bytes().ends_with(b"zsh"))
}

/// The command for these words. Unlike the C library, bash expands a `~` that it finds in PATH.
pub fn command(program: &OsStr, arguments: &[OsString]) -> Command {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let expands = std::env::split_paths(&path).any(|folder| folder.starts_with("~")) && !caller_is_zsh();
    let found = if expands { which::which_global(program).ok() } else { None };
    let mut command = Command::new(found.as_deref().map_or(program, OsStr::new));
    command.arg0(program).args(arguments);
    command
}

/// The command by which hosts run a hook's line.
pub fn shell_command(line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", line]);
    command
}

/// If the command failed to start because it is a script with no `#!` line, the command by which a shell would run it:
/// bash runs it itself, and zsh gives it to `sh`.
pub fn through_shell(command: &Command, error: &io::Error) -> Option<Command> {
    if error.raw_os_error() != Some(libc::ENOEXEC) {
        return None;
    }
    let bash = which::which_global("bash").ok().filter(|_| !caller_is_zsh());
    let mut shell = Command::new(bash.unwrap_or_else(|| "/bin/sh".into()));
    shell.args(["-c", r#"exec "$0" "$@""#]).arg(command.get_program()).args(command.get_args());
    Some(shell)
}

/// Replaces this process with the command; returns only if that fails.
pub fn become_command(command: &mut Command) -> io::Error {
    command.exec()
}

/// Keeps the command from the signals that our process group gets.
pub fn detach(command: &mut Command) -> &mut Command {
    command.process_group(0)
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
