//! Our end of what a child writes to: a pipe, or a file.

use std::fs::File;
use std::io::{self, PipeReader};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::process::Stdio;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::FileType;
use rustix::io::Errno;

use super::spool::Spool;
use super::streams::kind_of;
use crate::system::{Arrival, Medium, Outlet};

/// Nothing can wait for a file to grow, so it is looked at this often.
pub(super) const GLANCE: Duration = Duration::from_millis(20);

pub struct Inlet(Source);

enum Source {
    Pipe(PipeReader),
    File(Spool),
}

impl Inlet {
    /// One that stands in for the outlet, and the end that the child is to get.
    ///
    /// A file takes any amount at once, and some programs, such as Node's, count on that: at their exit they drop what
    /// a pipe has not taken yet, and while they run they make it non-blocking for every other writer.
    pub fn like(outlet: Outlet, medium: Medium) -> io::Result<(Self, File)> {
        if medium == Medium::File
            && let Some((spool, writer)) = Spool::beside(outlet.descriptor())
        {
            return Ok((Self(Source::File(spool)), writer));
        }
        let (reader, writer) = io::pipe()?;
        Ok((Self(Source::Pipe(reader)), OwnedFd::from(writer).into()))
    }

    /// Lets a pipe take as much as it can, since we read more slowly while condensing than a terminal or a host does.
    pub fn widen(&self) {
        #[cfg(target_os = "linux")]
        if let Source::Pipe(pipe) = &self.0 {
            const LARGEST_PIPE: usize = 1 << 20;
            let _ = rustix::pipe::fcntl_setpipe_size(pipe, LARGEST_PIPE);
        }
    }

    pub(super) fn of(descriptor: OwnedFd) -> Self {
        if kind_of(&descriptor) == Some(FileType::RegularFile) {
            Self(Source::File(Spool::resume(descriptor.into())))
        } else {
            Self(Source::Pipe(descriptor.into()))
        }
    }

    /// Goes on with one that a runner has given us as our input.
    pub fn from_stdin() -> io::Result<Self> {
        Ok(Self::of(io::stdin().as_fd().try_clone_to_owned()?))
    }

    /// What to wait on; a file has nothing.
    pub(super) fn pollable(&self) -> Option<BorrowedFd<'_>> {
        match &self.0 {
            Source::Pipe(pipe) => Some(pipe.as_fd()),
            Source::File(_) => None,
        }
    }

    /// How many bytes it holds that have not been read.
    pub fn unread(&self) -> u64 {
        match &self.0 {
            Source::Pipe(pipe) => rustix::io::ioctl_fionread(pipe).unwrap_or(0),
            Source::File(spool) => spool.unread(),
        }
    }

    /// Whether all is read, and no process is left that could write more.
    pub fn has_ended(&self) -> bool {
        let is_deserted = match &self.0 {
            Source::Pipe(pipe) => is_readable(pipe, Some(&Timespec::default())),
            Source::File(spool) => !spool.has_writers(),
        };
        is_deserted && self.unread() == 0
    }

    /// Waits until a read may bring something.
    pub fn wait(&self) {
        match &self.0 {
            Source::Pipe(pipe) => _ = is_readable(pipe, None),
            Source::File(spool) if spool.unread() == 0 => std::thread::sleep(GLANCE),
            Source::File(_) => {}
        }
    }

    /// Replaces the buffer's content with one read. Reading into spare capacity touches only the pages that are
    /// filled, where zeroing the buffer first would touch them all.
    pub fn read(&mut self, buffer: &mut Vec<u8>) -> Arrival {
        buffer.clear();
        match &mut self.0 {
            Source::Pipe(pipe) => match rustix::io::read(pipe, rustix::buffer::spare_capacity(buffer)) {
                Err(Errno::INTR | Errno::AGAIN) => Arrival::NothingYet,
                Ok(0) | Err(_) => Arrival::End,
                Ok(_) => Arrival::Bytes,
            },
            Source::File(spool) => spool.read(buffer),
        }
    }
}

/// Whether a read would return at once, with bytes or with the end.
fn is_readable(pipe: &PipeReader, patience: Option<&Timespec>) -> bool {
    rustix::event::poll(&mut [PollFd::new(pipe, PollFlags::IN)], patience).is_ok_and(|ready| ready > 0)
}

impl From<Inlet> for Stdio {
    fn from(inlet: Inlet) -> Self {
        match inlet.0 {
            Source::Pipe(pipe) => pipe.into(),
            Source::File(spool) => spool.into_file().into(),
        }
    }
}
