//! Our end of the pipe that a child writes to.

use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::os::windows::io::{AsHandle, AsRawHandle, FromRawHandle};
use std::process::Stdio;
use std::ptr::{null, null_mut};
use std::time::Duration;

use windows_sys::Win32::System::Pipes::{CreatePipe, PeekNamedPipe};

use super::files::checked;
use crate::system::{Arrival, Medium, Outlet};

/// Nothing can wait for a pipe of this kind and for a process at once, so the pipes are looked at this often.
pub(super) const GLANCE: Duration = Duration::from_millis(10);
/// Enough that a child does not have to wait between two looks at its pipe.
const PIPE_SIZE: u32 = 1 << 20;

pub struct Inlet(PipeReader);

impl Inlet {
    /// One that stands in for the outlet, and the end that the child is to get. A pipe serves for a file too, since
    /// programs here wait for either in the same way.
    pub fn like(_outlet: Outlet, _medium: Medium) -> io::Result<(Self, File)> {
        let (mut reader, mut writer) = (null_mut(), null_mut());
        // SAFETY: if the call succeeds, it has made both handles, and they are ours.
        unsafe {
            checked(CreatePipe(&raw mut reader, &raw mut writer, null(), PIPE_SIZE))?;
            Ok((Self(PipeReader::from_raw_handle(reader)), File::from_raw_handle(writer)))
        }
    }

    /// Goes on with one that a runner has given us as our input.
    pub fn from_stdin() -> io::Result<Self> {
        Ok(Self(io::stdin().as_handle().try_clone_to_owned()?.into()))
    }

    /// An error once the pipe is empty and has no writer.
    fn peek(&self) -> io::Result<u32> {
        let (pipe, mut waiting) = (self.0.as_raw_handle(), 0);
        // SAFETY: the handle is open, and only the count is asked for.
        checked(unsafe { PeekNamedPipe(pipe, null_mut(), 0, null_mut(), &raw mut waiting, null_mut()) })?;
        Ok(waiting)
    }

    /// Whether a read would return at once, with bytes or with the end.
    pub(super) fn is_readable(&self) -> bool {
        !matches!(self.peek(), Ok(0))
    }

    /// How many bytes it holds that have not been read.
    pub fn unread(&self) -> u64 {
        self.peek().map_or(0, u64::from)
    }

    /// Whether all is read, and no process is left that could write more.
    pub fn has_ended(&self) -> bool {
        self.peek().is_err()
    }

    /// A read waits by itself.
    pub fn wait(&self) {}

    /// A pipe's size is fixed here once it is made.
    pub fn widen(&self) {}

    /// Replaces the buffer's content with one read.
    pub fn read(&mut self, buffer: &mut Vec<u8>) -> Arrival {
        buffer.resize(buffer.capacity(), 0);
        let length = self.0.read(buffer).unwrap_or(0);
        buffer.truncate(length);
        if length == 0 { Arrival::End } else { Arrival::Bytes }
    }
}

impl From<Inlet> for Stdio {
    fn from(inlet: Inlet) -> Self {
        inlet.0.into()
    }
}
