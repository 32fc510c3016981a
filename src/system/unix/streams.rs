//! Our standard streams, and the pipes from a child.

use std::io::{self, IsTerminal, PipeReader, Write};
use std::os::fd::{AsFd, BorrowedFd};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::FileType;
use rustix::io::Errno;
use rustix::termios::{self, LocalModes};

use crate::system::Outlet;

fn kind_of(stream: impl AsFd) -> Option<FileType> {
    rustix::fs::fstat(stream).ok().map(|stat| FileType::from_raw_mode(stat.st_mode))
}

impl Outlet {
    pub(super) fn descriptor(self) -> BorrowedFd<'static> {
        match self {
            Self::Stdout => rustix::stdio::stdout(),
            Self::Stderr => rustix::stdio::stderr(),
        }
    }

    /// Whether a process reads it, and so may go away.
    pub fn has_reader(self) -> bool {
        matches!(kind_of(self.descriptor()), Some(FileType::Fifo | FileType::Socket))
    }

    /// Whether its reader has gone away.
    pub fn is_closed(self) -> bool {
        let mut polled = [PollFd::from_borrowed_fd(self.descriptor(), PollFlags::empty())];
        rustix::event::poll(&mut polled, Some(&Timespec::default())).is_ok() && is_hung_up(&polled[0])
    }

    /// A pipe to stand in for it. A file takes any amount at once, and some programs, such as Node's, drop at their
    /// exit what a pipe has not taken yet. So a file's stand-in is as large as a pipe may be.
    pub fn pipe(self) -> io::Result<(PipeReader, io::PipeWriter)> {
        let ends = io::pipe()?;
        #[cfg(target_os = "linux")]
        if kind_of(self.descriptor()) == Some(FileType::RegularFile) {
            const LARGEST_PIPE: usize = 1 << 20;
            let _ = rustix::pipe::fcntl_setpipe_size(&ends.0, LARGEST_PIPE);
        }
        Ok(ends)
    }
}

pub(super) fn is_hung_up(polled: &PollFd) -> bool {
    polled.revents().intersects(PollFlags::ERR | PollFlags::HUP)
}

impl Write for Outlet {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match rustix::io::write(self.descriptor(), bytes) {
                // Whoever shares the stream may have made it non-blocking.
                Err(Errno::AGAIN) => {
                    rustix::event::poll(&mut [PollFd::from_borrowed_fd(self.descriptor(), PollFlags::OUT)], None)?
                }
                written => return Ok(written?),
            };
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Whether our stdout and stderr are the same file, pipe or terminal.
pub fn streams_are_merged() -> bool {
    match (rustix::fs::fstat(io::stdout()), rustix::fs::fstat(io::stderr())) {
        (Ok(out), Ok(err)) => (out.st_dev, out.st_ino) == (err.st_dev, err.st_ino),
        _ => false,
    }
}

pub fn stdin_is_piped() -> bool {
    matches!(kind_of(io::stdin()), Some(FileType::Fifo | FileType::Socket))
}

pub fn stdout_is_socket() -> bool {
    kind_of(io::stdout()) == Some(FileType::Socket)
}

/// Whether our stderr is a device other than a terminal, such as `/dev/null`.
pub fn stderr_is_discarded() -> bool {
    kind_of(io::stderr()) == Some(FileType::CharacterDevice) && !io::stderr().is_terminal()
}

/// Whether the terminal obeys escapes, which here it needs no telling to.
pub fn enable_escapes() -> bool {
    true
}

/// Whether we may draw on the terminal: our job is in the foreground, and nothing is reading keys or a password from it.
pub fn terminal_is_free() -> bool {
    let is_usual = |modes: termios::Termios| modes.local_modes.contains(LocalModes::ICANON | LocalModes::ECHO);
    termios::tcgetpgrp(io::stderr()) == Ok(rustix::process::getpgrp())
        && termios::tcgetattr(io::stderr()).is_ok_and(is_usual)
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

/// Replaces the buffer's content with one read from a pipe, which leaves it empty at the end. Reading into spare
/// capacity touches only the pages that are filled, where zeroing the buffer first would touch them all.
pub fn read_some(pipe: &PipeReader, buffer: &mut Vec<u8>) {
    buffer.clear();
    while rustix::io::read(pipe, rustix::buffer::spare_capacity(buffer)) == Err(rustix::io::Errno::INTR) {}
}
