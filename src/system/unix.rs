//! Everything that only Unix has: file modes, descriptors, signals and `exec`.

mod ancestors;
mod group;
mod handover;
mod inlet;
mod process;
mod signals;
mod spool;
mod streams;
mod tether;

use std::fs::{self, File, Metadata, OpenOptions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

pub use ancestors::age_of_session;
use etcetera::base_strategy::{BaseStrategy, Xdg};
use filetime::FileTime;
pub use handover::Handover;
pub use inlet::Inlet;
pub use process::*;
pub use signals::*;
pub use streams::*;
pub use tether::Tether;

use super::{Access, Bases, Space};

/// Whether an agent's lines go to a shell that hands a program its words as they are, so that they may be rewritten.
pub const HAS_POSIX_SHELL: bool = true;
/// Whether the usual file system takes names that differ only in letter case for the same.
pub const IGNORES_CASE: bool = cfg!(target_os = "macos");
/// A shell that every machine has, and that takes a line after `-c`.
pub const SHELL: &str = "sh";

pub(super) fn bases() -> Option<Bases> {
    let xdg = Xdg::new().ok()?;
    Some(Bases { home: xdg.home_dir().to_owned(), config: xdg.config_dir(), state: xdg.state_dir()? })
}

/// Where the settings for all users are.
pub fn system_settings() -> PathBuf {
    "/etc".into()
}

/// A program as the first word of a line.
pub fn program_word(program: &Path) -> String {
    shell_words::quote(&program.to_string_lossy()).into_owned()
}

/// Locks a file until it is closed, against those who try the same.
pub fn try_lock(file: &File) -> Result<(), fs::TryLockError> {
    file.try_lock()
}

/// That of the disk that holds this path.
pub fn disk_space(path: &Path) -> Option<Space> {
    // Some file systems that are not disks say that they have no blocks at all.
    let disk = rustix::fs::statvfs(path).ok().filter(|disk| disk.f_blocks > 0)?;
    Some(Space {
        free: disk.f_bavail.saturating_mul(disk.f_frsize),
        total: disk.f_blocks.saturating_mul(disk.f_frsize),
    })
}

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

pub fn private_temporary_folder(builder: &mut tempfile::Builder, inside: &Path) -> io::Result<tempfile::TempDir> {
    builder.permissions(fs::Permissions::from_mode(0o700)).tempdir_in(inside)
}

pub fn access(metadata: &Metadata) -> Access {
    Access { mode: metadata.mode() & 0o7777, owner: metadata.uid(), group: metadata.gid() }
}

pub fn set_access(path: &Path, access: Access) -> io::Result<()> {
    // A file that we cannot give back to its owner must not run with our rights.
    let is_theirs = std::os::unix::fs::lchown(path, Some(access.owner), Some(access.group)).is_ok();
    fs::set_permissions(path, fs::Permissions::from_mode(if is_theirs { access.mode } else { access.mode & 0o1777 }))
}

pub fn create_link(target: &Path, link: &Path, access: Access) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)?;
    // Only root may give a link away, and only root needs to.
    let _ = std::os::unix::fs::lchown(link, Some(access.owner), Some(access.group));
    Ok(())
}

/// When anything about a file last changed. Unlike the time of its last write, no program can set this.
pub fn last_change(metadata: &Metadata) -> Option<FileTime> {
    Some(FileTime::from_unix_time(metadata.ctime(), metadata.ctime_nsec().try_into().ok()?))
}

/// A path as git prints it.
pub fn path_of_bytes(bytes: &[u8]) -> PathBuf {
    std::ffi::OsStr::from_bytes(bytes).into()
}

pub fn inode(metadata: &Metadata) -> u64 {
    metadata.ino()
}
