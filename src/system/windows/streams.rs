//! Our standard streams, and the pipes from a child.

use std::io::{self, IsTerminal, PipeReader, PipeWriter, Read, Write};
use std::os::windows::io::{AsRawHandle, FromRawHandle};
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::CompareObjectHandles;
use windows_sys::Win32::Storage::FileSystem::{FILE_TYPE_CHAR, FILE_TYPE_PIPE, GetFileType};
use windows_sys::Win32::System::Pipes::{CreatePipe, PeekNamedPipe};

use super::files::checked;
use crate::system::Outlet;

/// Enough that a child does not have to wait between two looks at its pipe.
const PIPE_SIZE: u32 = 1 << 20;

fn kind_of(stream: impl AsRawHandle) -> u32 {
    // SAFETY: the call only asks, and has an answer for a handle that is not open too.
    unsafe { GetFileType(stream.as_raw_handle()) }
}

impl Outlet {
    pub fn has_reader(self) -> bool {
        false
    }

    pub fn is_closed(self) -> bool {
        false
    }

    /// A pipe to stand in for it.
    pub fn pipe(self) -> io::Result<(PipeReader, PipeWriter)> {
        let (mut reader, mut writer) = (null_mut(), null_mut());
        // SAFETY: if the call succeeds, it has made both handles, and they are ours.
        unsafe {
            checked(CreatePipe(&raw mut reader, &raw mut writer, null(), PIPE_SIZE))?;
            Ok((PipeReader::from_raw_handle(reader), PipeWriter::from_raw_handle(writer)))
        }
    }
}

impl Write for Outlet {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let stream: &mut dyn Write = if *self == Self::Stdout { &mut io::stdout() } else { &mut io::stderr() };
        // A console takes nothing but text.
        let text = self.is_terminal().then(|| String::from_utf8_lossy(bytes));
        stream.write_all(text.as_deref().map_or(bytes, str::as_bytes))?;
        stream.flush().map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Whether our stdout and stderr are the same file, pipe or console.
pub fn streams_are_merged() -> bool {
    let (out, err) = (io::stdout(), io::stderr());
    // SAFETY: the call only compares.
    let is_one_object = unsafe { CompareObjectHandles(out.as_raw_handle(), err.as_raw_handle()) } != 0;
    is_one_object || (out.is_terminal() && err.is_terminal())
}

pub fn stdin_is_piped() -> bool {
    kind_of(io::stdin()) == FILE_TYPE_PIPE && !io::stdin().is_terminal()
}

pub fn stdout_is_socket() -> bool {
    false
}

/// Whether our stderr is a device other than a console, such as `NUL`.
pub fn stderr_is_discarded() -> bool {
    kind_of(io::stderr()) == FILE_TYPE_CHAR && !io::stderr().is_terminal()
}

/// Has the console obey escapes, and tells whether it does.
pub fn enable_escapes() -> bool {
    anstyle_query::windows::enable_ansi_colors().unwrap_or(true)
}

/// Whether we may draw on the console.
pub fn terminal_is_free() -> bool {
    enable_escapes()
}

/// An error once the pipe is empty and has no writer.
fn peek(pipe: &PipeReader) -> io::Result<u32> {
    let mut waiting = 0;
    // SAFETY: the handle is open, and only the count is asked for.
    checked(unsafe { PeekNamedPipe(pipe.as_raw_handle(), null_mut(), 0, null_mut(), &raw mut waiting, null_mut()) })?;
    Ok(waiting)
}

/// How many bytes a pipe holds right now.
pub fn bytes_waiting(pipe: &PipeReader) -> u64 {
    peek(pipe).map_or(0, u64::from)
}

/// Whether a read would return at once, with bytes or with the end.
pub fn is_readable(pipe: &PipeReader) -> bool {
    !matches!(peek(pipe), Ok(0))
}

/// Replaces the buffer's content with one read from a pipe, which leaves it empty at the end.
pub fn read_some(mut pipe: &PipeReader, buffer: &mut Vec<u8>) {
    buffer.resize(buffer.capacity(), 0);
    let length = pipe.read(buffer).unwrap_or(0);
    buffer.truncate(length);
}
