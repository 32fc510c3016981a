//! What the product needs from the operating system: its variables and folders, its own name, and safe ways to write files.

mod checkout;
mod outlet;
mod own;
mod text;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
pub use checkout::Checkout;
pub use outlet::{Arrival, Medium, Origin, Outlet, Woken};
pub use own::*;
pub use text::*;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// Whether a variable's value switches something on.
pub fn is_truthy(value: &str) -> bool {
    !matches!(value, "" | "0" | "false" | "no" | "off")
}

pub fn is_set(variable: &str) -> bool {
    env::var(variable).is_ok_and(|value| is_truthy(&value))
}

/// The variables that turn condensing off.
pub const RAW_VARIABLES: [&str; 2] = ["RTK_LIKE_RAW", "RTK_DISABLED"];

pub fn wants_raw() -> bool {
    RAW_VARIABLES.into_iter().any(is_set)
}

/// Whether a path starts with a drive of Windows, whichever platform reads it.
pub fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':'] | [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

/// A folder named by a variable, unless that is unset or empty.
pub fn folder_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).and_then(|value| std::path::absolute(value).ok())
}

pub fn working_directory() -> PathBuf {
    env::current_dir().unwrap_or_else(|_| PathBuf::from("/"))
}

/// The bytes of a disk that may still be written, and all of them.
pub struct Space {
    pub free: u64,
    pub total: u64,
}

/// Who owns a file and who may use it, in the terms of Unix. Undo stores this.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Access {
    pub mode: u32,
    pub owner: u32,
    pub group: u32,
}

/// The user's home, and where the platform has every program keep its configuration and its state.
struct Bases {
    home: PathBuf,
    config: PathBuf,
    state: PathBuf,
}

/// Where configuration and state live.
#[derive(Clone, Debug)]
pub struct Folders {
    pub home: PathBuf,
    pub config: PathBuf,
    pub state: PathBuf,
    /// Takes the state when `state` cannot be written, as in an agent's sandbox.
    pub spare_state: PathBuf,
    /// `RTK_LIKE_SYSTEM` only adds to the system's folder: a variable must not be a way around it.
    pub system: Vec<PathBuf>,
}

impl Folders {
    pub fn find() -> Self {
        let nowhere = || PathBuf::from("/nonexistent");
        let Bases { home, config, state } =
            bases().unwrap_or_else(|| Bases { home: nowhere(), config: nowhere(), state: nowhere() });
        let own = folder_in("RTK_LIKE_HOME");
        Self {
            home,
            config: own.clone().unwrap_or_else(|| config.join(NAME)),
            state: own.unwrap_or_else(|| state.join(NAME)),
            spare_state: spare_state_in(&env::temp_dir()),
            system: [system_settings().join(NAME)].into_iter().chain(folder_in("RTK_LIKE_SYSTEM")).collect(),
        }
    }

    /// Everything inside one folder, whatever the environment says.
    pub fn under(home: &Path) -> Self {
        Self {
            home: home.to_owned(),
            config: home.join(".config").join(NAME),
            state: home.join(".local/state").join(NAME),
            spare_state: home.join(".cache").join(NAME),
            system: Vec::new(),
        }
    }

    /// The same, as a process sees them that has another temporary folder.
    pub fn with_temp(&self, temp: &Path) -> Self {
        Self { spare_state: spare_state_in(temp), ..self.clone() }
    }

    /// The folders that state may be read from. Anyone can create the spare one, so it must prove to be ours.
    pub fn states(&self) -> impl Iterator<Item = &Path> {
        let spare = std::iter::once(self.spare_state.as_path()).filter(|spare| is_private_folder(spare));
        std::iter::once(self.state.as_path()).chain(spare)
    }

    /// Calls `write` on a subfolder of the state, creating it if need be, and else on its twin in the spare state.
    pub fn write_state<T>(&self, subfolder: &str, write: impl Fn(&Path) -> std::io::Result<T>) -> Option<T> {
        let attempt = |state: &Path| {
            let folder = state.join(subfolder);
            write(&folder).or_else(|_| create_private_folder(&folder).and_then(|()| write(&folder))).ok()
        };
        attempt(&self.state).or_else(|| {
            create_private_folder(&self.spare_state).ok().filter(|()| is_private_folder(&self.spare_state))?;
            attempt(&self.spare_state)
        })
    }
}

fn spare_state_in(temp: &Path) -> PathBuf {
    temp.join(format!("{NAME}-{}", user_id()))
}

/// Locks a file until it is closed. A holder that was suspended must not hold up the agent, so this soon gives up,
/// and is then false.
pub fn lock_briefly(file: &fs::File) -> bool {
    const MILLISECONDS: usize = 200;
    for _ in 0..MILLISECONDS {
        if !matches!(try_lock(file), Err(fs::TryLockError::WouldBlock)) {
            return true;
        }
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    false
}

/// Replaces a file in one step, through any symlink, keeping its mode and owner. A new file is owner-only.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let target = follow_links(path);
        let folder = target.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(bytes)?;
        if let Ok(old) = fs::metadata(&target) {
            copy_mode_and_owner(&old, draft.as_file())?;
        }
        draft.as_file().sync_all()?;
        draft.persist(&target).map(drop).map_err(|failure| failure.error)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Unlike `canonicalize`, this follows a link whose target does not exist yet.
pub fn follow_links(path: &Path) -> PathBuf {
    // As many as Linux follows.
    const MOST_LINKS: usize = 40;
    let targets =
        std::iter::successors(Some(path.to_owned()), |link| Some(link.parent()?.join(fs::read_link(link).ok()?)));
    targets.take(MOST_LINKS).last().unwrap_or_else(|| path.to_owned())
}
