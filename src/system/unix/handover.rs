//! How a shell hands a child of its own over to the runner that it becomes. `plugins/shell/handover.sh` is its part.
//!
//! They meet at three files, which the runner deletes as it starts: the spool or named pipe that the child writes to,
//! a named pipe at which the child waits for the runner, and the shell's list of its traps.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::FileType;
use rustix::process::Pid;
use signal_hook::consts::signal::{SIGINT, SIGQUIT};

use super::inlet::Inlet;
use super::process::Process;
use super::signals::is_ignored;
use super::spool::folders_beside;
use super::streams::{close_stdin, kind_of};

const SCRIPT: &str = include_str!("../../../plugins/shell/handover.sh");
/// The script uses these.
const DESCRIPTORS: [&str; 3] = ["/dev/fd/7", "/dev/fd/8", "/dev/fd/9"];

pub struct Handover {
    spool: PathBuf,
    /// Held open once the child may go.
    gate: Option<File>,
}

impl Handover {
    /// Makes the files. Our input has to be the host's stream. `None` if that is neither a file nor a pipe, or if
    /// there is nowhere to make them.
    pub fn prepare() -> Option<Self> {
        if DESCRIPTORS.iter().any(|descriptor| Path::new(descriptor).exists()) {
            return None;
        }
        match kind_of(io::stdin())? {
            FileType::RegularFile => {
                folders_beside(rustix::stdio::stdin()).find_map(|folder| Self::make(&folder, make_file))
            }
            FileType::Fifo => Self::make(&std::env::temp_dir(), make_pipe),
            _ => None,
        }
    }

    fn make(folder: &Path, make_spool: fn(&Path) -> io::Result<()>) -> Option<Self> {
        let spool = tempfile::Builder::new().prefix(".rtk-like-").rand_bytes(12).make_in(folder, make_spool).ok()?;
        let handover = Self { spool: spool.keep().ok()?.1, gate: None };
        if make_pipe(&handover.gate_path()).and_then(|()| make_file(&handover.traps_path())).is_err() {
            handover.delete();
            return None;
        }
        Some(handover)
    }

    fn gate_path(&self) -> PathBuf {
        self.spool.with_extension("gate")
    }

    fn traps_path(&self) -> PathBuf {
        self.spool.with_extension("traps")
    }

    fn delete(&self) {
        for path in [&self.gate_path(), &self.traps_path(), &self.spool] {
            let _ = fs::remove_file(path);
        }
    }

    /// The code for the shell. `rest` is a word that holds what the child is to run. `runner` gives the runner's
    /// words for the spool's path; the child's pid is added to them.
    pub fn shell_code(self, rest: &str, runner: impl FnOnce(&Path) -> String) -> String {
        let quoted = |path: &Path| shell_words::quote(&path.to_string_lossy()).into_owned();
        // `trap` needs one name at least, and the child has no trap on its exit yet.
        let signals = [(SIGINT, " INT"), (SIGQUIT, " QUIT")].into_iter().filter(|&(signal, _)| !is_ignored(signal));
        let signals = signals.fold("EXIT".to_owned(), |names, (_, name)| names + name);
        let values = [
            ("SPOOL", quoted(&self.spool)),
            ("GATE", quoted(&self.gate_path())),
            ("TRAPS", quoted(&self.traps_path())),
            ("SIGNALS", signals),
            ("REST", rest.to_owned()),
            ("RUNNER", runner(&self.spool)),
        ];
        let lines: Vec<_> = SCRIPT.lines().map(str::trim).filter(|line| !line.starts_with('#')).collect();
        let template = lines.join(" ");
        let value_of = |name: &str| values.iter().find(|(known, _)| *known == name).map(|(_, value)| value.as_str());
        template.split('@').map(|piece| value_of(piece).unwrap_or(piece)).collect()
    }

    /// In the runner, whose input is the child's end of the spool.
    pub fn accept(spool: &Path, pid: i32) -> io::Result<(Self, Process, Inlet)> {
        let child = Process { pid: Pid::from_raw(pid.max(0)).ok_or(io::ErrorKind::InvalidInput)? };
        let is_file = kind_of(io::stdin()) == Some(FileType::RegularFile);
        let ours = File::options().read(true).write(is_file).open(spool)?;
        // The lock belongs to all who share that end, so it shows later whether any of them is left.
        let _ = rustix::fs::flock(io::stdin(), rustix::fs::FlockOperation::NonBlockingLockExclusive);
        close_stdin()?;
        Ok((Self { spool: spool.to_owned(), gate: None }, child, Inlet::of(ours.into())))
    }

    /// A child that has not reached the gate yet finds it open, or gone.
    pub fn let_the_child_go(&mut self) {
        self.gate = File::options().read(true).write(true).open(self.gate_path()).ok();
        self.delete();
    }
}

fn make_file(path: &Path) -> io::Result<()> {
    File::options().write(true).create_new(true).mode(0o600).open(path).map(drop)
}

#[allow(unsafe_code, reason = "no safe crate makes a named pipe on macOS too")]
fn make_pipe(path: &Path) -> io::Result<()> {
    let name = std::ffi::CString::new(path.as_os_str().as_encoded_bytes())?;
    // SAFETY: the name ends in a zero.
    if unsafe { libc::mkfifo(name.as_ptr(), 0o600) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
