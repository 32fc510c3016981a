//! Folders that are their owner's alone, locks, and short names.

use std::ffi::OsString;
use std::fs::{self, File, Metadata, OpenOptions};
use std::os::windows::ffi::{OsStrExt, OsStringExt};
use std::os::windows::fs::{FileTypeExt, symlink_dir, symlink_file};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};
use std::{io, ptr};

use windows_sys::Win32::Foundation::{ERROR_LOCK_VIOLATION, LocalFree};
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
};
use windows_sys::Win32::Security::{GetTokenInformation, SECURITY_ATTRIBUTES, TOKEN_QUERY, TOKEN_USER, TokenUser};
use windows_sys::Win32::Storage::FileSystem::{CreateDirectoryW, GetDiskFreeSpaceExW, GetShortPathNameW, LockFile};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

use crate::system::{Access, Space};

/// The bits of a mode that mean something here.
const WRITING: u32 = 0o200;
const ENTERING: u32 = 0o100;
/// The upper half of the offset of the byte that is locked.
const FAR_AWAY: u32 = 1 << 30;

/// The result of a call that gives zero when it fails.
pub(super) fn checked(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn wide(text: impl AsRef<std::ffi::OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

pub fn user_id() -> String {
    security_id().unwrap_or_default()
}

fn security_id() -> io::Result<String> {
    // Room for a `TOKEN_USER` and the longest id after it, aligned for the pointer that it holds.
    let mut user = [0_usize; 32];
    let (mut token, mut length, mut text) = (ptr::null_mut(), 0, ptr::null_mut());
    // SAFETY: each call writes to a local of the size that it is told, and is checked before its result is read. The
    // token and the text, which ends in a zero, are ours to free.
    unsafe {
        checked(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &raw mut token))?;
        let _closed = OwnedHandle::from_raw_handle(token);
        let size = size_of_val(&user) as u32;
        checked(GetTokenInformation(token, TokenUser, user.as_mut_ptr().cast(), size, &raw mut length))?;
        checked(ConvertSidToStringSidW((*user.as_ptr().cast::<TOKEN_USER>()).User.Sid, &raw mut text))?;
        let id: Vec<u16> = (0..).map(|at| *text.add(at)).take_while(|&unit| unit != 0).collect();
        LocalFree(text.cast());
        Ok(String::from_utf16_lossy(&id))
    }
}

/// The folder takes over no rights from the one around it, and hands its own down to all that is made in it.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    path.parent().map_or(Ok(()), create_private_folder)?;
    let (rights, name) = (wide(format!("D:P(A;OICI;FA;;;{})", security_id()?)), wide(path));
    let mut attributes =
        SECURITY_ATTRIBUTES { nLength: size_of::<SECURITY_ATTRIBUTES>() as u32, ..SECURITY_ATTRIBUTES::default() };
    // SAFETY: both texts end in a zero, and the descriptor is freed only after its one use.
    let created = unsafe {
        let descriptor = &raw mut attributes.lpSecurityDescriptor;
        let convert = ConvertStringSecurityDescriptorToSecurityDescriptorW;
        checked(convert(rights.as_ptr(), SDDL_REVISION_1, descriptor, ptr::null_mut()))?;
        let created = checked(CreateDirectoryW(name.as_ptr(), &raw const attributes));
        LocalFree(attributes.lpSecurityDescriptor);
        created
    };
    // Another call may have been quicker.
    created.or_else(|error| if path.is_dir() { Ok(()) } else { Err(error) })
}

/// Nobody else can make a folder inside the user's profile.
pub fn is_private_folder(path: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().ok();
    let (folder, home) = (real(path).filter(|folder| folder.is_dir()), std::env::home_dir().and_then(|it| real(&it)));
    folder.zip(home).is_some_and(|(folder, home)| folder.starts_with(home))
}

/// A file gets its rights from its folder.
pub fn private_file() -> OpenOptions {
    OpenOptions::new()
}

pub fn copy_mode_and_owner(old: &Metadata, new: &File) -> io::Result<()> {
    new.set_permissions(old.permissions())
}

pub fn make_executable(_path: &Path) -> io::Result<()> {
    Ok(())
}

/// Locks a file until it is closed. A lock here keeps others from reading and writing, which ours are not meant to,
/// so it is taken on one byte far past the end.
pub fn try_lock(file: &File) -> Result<(), fs::TryLockError> {
    // SAFETY: the handle is open, and the rest are plain numbers.
    match checked(unsafe { LockFile(file.as_raw_handle(), 0, FAR_AWAY, 1, 0) }) {
        Err(error) if error.raw_os_error() == Some(ERROR_LOCK_VIOLATION as i32) => Err(fs::TryLockError::WouldBlock),
        other => other.map_err(fs::TryLockError::Error),
    }
}

/// That of the disk that holds this folder.
pub fn disk_space(folder: &Path) -> Option<Space> {
    let (name, mut free, mut total) = (wide(folder), 0, 0);
    // SAFETY: the name ends in a zero, and only the first two counts are asked for.
    checked(unsafe { GetDiskFreeSpaceExW(name.as_ptr(), &raw mut free, &raw mut total, ptr::null_mut()) }).ok()?;
    Some(Space { free, total })
}

/// It gets its rights from the folder around it.
pub fn private_temporary_folder(builder: &mut tempfile::Builder, inside: &Path) -> io::Result<tempfile::TempDir> {
    builder.tempdir_in(inside)
}

/// Only whether it may be written, and whether a link leads to a folder, which counts as the right to enter it.
pub fn access(metadata: &Metadata) -> Access {
    let writing = if metadata.permissions().readonly() { 0 } else { WRITING };
    let entering = if metadata.file_type().is_symlink_dir() { ENTERING } else { 0 };
    Access { mode: writing | entering, owner: 0, group: 0 }
}

pub fn set_access(path: &Path, access: Access) -> io::Result<()> {
    let mut permissions = fs::metadata(path)?.permissions();
    permissions.set_readonly(access.mode & WRITING == 0);
    fs::set_permissions(path, permissions)
}

pub fn create_link(target: &Path, link: &Path, access: Access) -> io::Result<()> {
    if access.mode & ENTERING == 0 { symlink_file(target, link) } else { symlink_dir(target, link) }
}

/// Windows does not tell when anything but a file's content changed.
pub fn last_change(_metadata: &Metadata) -> Option<filetime::FileTime> {
    None
}

/// The standard library does not tell a file's number here.
pub fn inode(_metadata: &Metadata) -> u64 {
    0
}

/// A path as git prints it.
pub fn path_of_bytes(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).replace('/', "\\").into()
}

/// The same path in names of eight letters, which have no blanks, if the volume keeps those.
pub(super) fn short_name(path: &Path) -> Option<PathBuf> {
    let (long, mut short) = (wide(path), [0; 1024]);
    // SAFETY: the name ends in a zero, and the buffer has the length that is given.
    let length = unsafe { GetShortPathNameW(long.as_ptr(), short.as_mut_ptr(), short.len() as u32) };
    short.get(..length as usize).filter(|short| !short.is_empty()).map(|short| OsString::from_wide(short).into())
}
