//! Our standard streams.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::os::windows::ffi::OsStringExt;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle, RawHandle};
use std::path::PathBuf;

use windows_sys::Win32::Foundation::CompareObjectHandles;
use windows_sys::Win32::Storage::FileSystem::{
    FILE_TYPE_DISK, FILE_TYPE_PIPE, GetFileSizeEx, GetFileType, GetFinalPathNameByHandleW,
};
use windows_sys::Win32::System::Pipes::GetNamedPipeServerProcessId;
use windows_sys::Win32::System::Threading::{
    OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION, QueryFullProcessImageNameW,
};

use super::files::checked;
use crate::system::{Medium, Origin, Outlet};

const LONGEST_PATH: usize = 1024;

fn kind_of(stream: RawHandle) -> u32 {
    // SAFETY: the call only asks, and has an answer for a handle that is not open too.
    unsafe { GetFileType(stream) }
}

impl Outlet {
    fn handle(self) -> RawHandle {
        match self {
            Self::Stdout => io::stdout().as_raw_handle(),
            Self::Stderr => io::stderr().as_raw_handle(),
        }
    }

    pub fn medium(self) -> Medium {
        match kind_of(self.handle()) {
            _ if self.is_terminal() => Medium::Terminal,
            FILE_TYPE_DISK => Medium::File,
            FILE_TYPE_PIPE => Medium::Pipe,
            _ => Medium::Device,
        }
    }

    /// The name of its file.
    pub fn path(self) -> Option<PathBuf> {
        let mut path = [0; LONGEST_PATH];
        // SAFETY: the buffer has the length that is given.
        let length = unsafe { GetFinalPathNameByHandleW(self.handle(), path.as_mut_ptr(), LONGEST_PATH as u32, 0) };
        path.get(..length as usize).filter(|path| !path.is_empty()).map(|path| OsString::from_wide(path).into())
    }

    /// How many bytes its file holds.
    pub fn length(self) -> u64 {
        let mut length = 0;
        // SAFETY: the call only writes the number.
        unsafe { GetFileSizeEx(self.handle(), &raw mut length) };
        length.unsigned_abs()
    }

    /// The process that made its pipe. Nothing tells who opened a file.
    pub fn origin(self) -> Option<Origin> {
        let (mut pid, mut path, mut length) = (0, [0; LONGEST_PATH], LONGEST_PATH as u32);
        // SAFETY: each call writes to a local of the size that it is told, and is checked before its result is read.
        // The handle of the process, if there is one, is ours.
        unsafe {
            checked(GetNamedPipeServerProcessId(self.handle(), &raw mut pid)).ok()?;
            let process = HandleOrNull::from_raw_handle(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, 0, pid));
            let process = OwnedHandle::try_from(process).ok()?;
            checked(QueryFullProcessImageNameW(process.as_raw_handle(), 0, path.as_mut_ptr(), &raw mut length)).ok()?;
        }
        let path = PathBuf::from(OsString::from_wide(path.get(..length as usize)?));
        Some(Origin { program: path.file_stem()?.to_string_lossy().to_lowercase(), reads_it: Some(true) })
    }

    /// An outlet is found closed only by writing to it.
    pub fn is_closed(self) -> bool {
        false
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
    kind_of(io::stdin().as_raw_handle()) == FILE_TYPE_PIPE && !io::stdin().is_terminal()
}

/// Only a tapped pipeline asks, and no line is rewritten here.
pub fn close_stdin() -> io::Result<()> {
    Ok(())
}

/// Has the console obey escapes, and tells whether it does.
pub fn enable_escapes() -> bool {
    anstyle_query::windows::enable_ansi_colors().unwrap_or(true)
}

/// Whether we may draw on the console.
pub fn terminal_is_free() -> bool {
    enable_escapes()
}
