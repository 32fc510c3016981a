//! Our standard streams.

use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::PathBuf;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::FileType;
use rustix::io::Errno;
use rustix::termios::{self, LocalModes};

use crate::system::{Medium, Outlet};

pub(super) fn kind_of(stream: impl AsFd) -> Option<FileType> {
    rustix::fs::fstat(stream).ok().map(|stat| FileType::from_raw_mode(stat.st_mode))
}

/// The name under which an open file was opened.
#[cfg(target_os = "macos")]
pub(super) fn path_of(stream: BorrowedFd) -> Option<PathBuf> {
    Some(rustix::fs::getpath(stream).ok()?.into_string().ok()?.into())
}

#[cfg(not(target_os = "macos"))]
pub(super) fn path_of(stream: BorrowedFd) -> Option<PathBuf> {
    std::fs::read_link(format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&stream))).ok()
}

impl Outlet {
    pub(super) fn descriptor(self) -> BorrowedFd<'static> {
        match self {
            Self::Stdout => rustix::stdio::stdout(),
            Self::Stderr => rustix::stdio::stderr(),
        }
    }

    pub fn medium(self) -> Medium {
        match kind_of(self.descriptor()) {
            Some(FileType::RegularFile) => Medium::File,
            Some(FileType::Fifo | FileType::Socket) => Medium::Pipe,
            _ if self.is_terminal() => Medium::Terminal,
            _ => Medium::Device,
        }
    }

    /// The name of its file.
    pub fn path(self) -> Option<PathBuf> {
        path_of(self.descriptor())
    }

    /// How many bytes its file holds.
    pub fn length(self) -> u64 {
        rustix::fs::fstat(self.descriptor()).map_or(0, |stat| stat.st_size.unsigned_abs())
    }

    /// Whether its reader has gone away.
    pub fn is_closed(self) -> bool {
        let mut polled = [self.watch()];
        rustix::event::poll(&mut polled, Some(&Timespec::default())).is_ok() && is_hung_up(&polled[0])
    }

    /// Linux reports a hang-up whether it was asked for or not; macOS only if it was.
    pub(super) fn watch(self) -> PollFd<'static> {
        PollFd::from_borrowed_fd(self.descriptor(), PollFlags::HUP)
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

/// Lets go of our input, so that its writer learns when our child has done the same.
pub fn close_stdin() -> io::Result<()> {
    Ok(rustix::stdio::dup2_stdin(std::fs::File::open("/dev/null")?)?)
}

/// Whether the terminal obeys escapes, which here it needs no telling to.
pub fn enable_escapes() -> bool {
    true
}

/// Whether we may draw on the terminal: our job is in the foreground, and nothing is reading keys or a password from it.
pub fn terminal_is_free() -> bool {
    let is_usual = |modes: termios::Termios| modes.local_modes.contains(LocalModes::ICANON | LocalModes::ECHO);
    termios::tcgetpgrp(io::stderr()).is_ok_and(super::group::is_ours)
        && termios::tcgetattr(io::stderr()).is_ok_and(is_usual)
}
