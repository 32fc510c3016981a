//! Everything that only Unix has: file modes, descriptors, signals and `exec`.

mod ancestors;
mod handover;
mod inlet;
mod process;
mod signals;
mod spool;
mod streams;
mod tether;

use std::fs::{self, File, Metadata, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use etcetera::base_strategy::{BaseStrategy, Xdg};
pub use handover::Handover;
pub use inlet::Inlet;
pub use process::*;
pub use signals::*;
pub use streams::*;
pub use tether::Tether;

use super::Bases;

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

/// How many bytes may still be written to the disk that holds this path.
pub fn free_space(path: &Path) -> Option<u64> {
    rustix::fs::statvfs(path).ok().map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize))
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
