//! Everything that only Windows has: access lists, handles, jobs, and shells that agree on next to no syntax.

#![allow(unsafe_code, reason = "the standard library has no safe form of these calls")]

mod files;
mod inlet;
mod process;
mod streams;

use std::path::{Path, PathBuf};

use etcetera::base_strategy::{BaseStrategy, Windows};
pub use files::*;
pub use inlet::Inlet;
use known_folders::{KnownFolder, get_known_folder_path};
pub use process::*;
pub use streams::*;

use super::Bases;

/// Git Bash comes close, but it rewrites the arguments of every native program, and so those that the proxy passes on.
pub const HAS_POSIX_SHELL: bool = false;
pub const IGNORES_CASE: bool = true;
/// A shell that every machine has, and that takes a line after `-c`.
pub const SHELL: &str = "powershell";

pub(super) fn bases() -> Option<Bases> {
    let windows = Windows::new().ok()?;
    // The local folder, since what is stored must not roam with the profile.
    Some(Bases { home: windows.home_dir().to_owned(), config: windows.config_dir(), state: windows.cache_dir() })
}

/// Asked of the system, as `%ProgramData%` can be set by anyone.
pub fn system_settings() -> PathBuf {
    get_known_folder_path(KnownFolder::ProgramData).unwrap_or_else(|| r"C:\ProgramData".into())
}

/// A program as the first word of a line, which may go to Git Bash, cmd or PowerShell. No way of quoting suits all
/// three, so the word is one that needs none wherever there is such a word.
pub fn program_word(program: &Path) -> String {
    let spelled = |path: &Path| path.to_string_lossy().replace('\\', "/");
    let is_plain = |word: &String| word.chars().all(|c| c.is_ascii_alphanumeric() || "/:._-~".contains(c));
    let short = || Some(short_name(program.parent()?)?.join(program.file_name()?));
    let by_name = || Some(program.file_stem()?).filter(|name| which::which_global(name).is_ok_and(|it| it == program));
    let mut words = [Some(program.to_owned()), short(), by_name().map(Into::into)].into_iter().flatten();
    let plain = words.find_map(|path| Some(spelled(&path)).filter(is_plain));
    plain.unwrap_or_else(|| format!("\"{}\"", spelled(program)))
}
