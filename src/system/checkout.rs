//! What can be read of a git repository without starting git.

use std::fs;
use std::path::{Path, PathBuf};

/// One worktree of a repository.
pub struct Checkout {
    pub root: PathBuf,
    /// git's folder for it.
    own: PathBuf,
}

/// A named pipe in a file's place would never end.
fn read(file: &Path) -> Option<String> {
    file.is_file().then(|| fs::read_to_string(file).ok()).flatten()
}

impl Checkout {
    /// Codex's sandbox can leave an empty `.git` in a folder that it may write to. That is no repository, for git either.
    pub fn begins_at(folder: &Path) -> bool {
        let git = folder.join(".git");
        git.metadata().is_ok_and(|found| found.is_file() || git.join("HEAD").exists())
    }

    pub fn around(folder: &Path) -> Option<Self> {
        let root = folder.ancestors().find(|folder| Self::begins_at(folder))?;
        let git = root.join(".git");
        let linked = read(&git).and_then(|link| Some(root.join(link.trim().strip_prefix("gitdir: ")?)));
        Some(Self { root: root.to_owned(), own: linked.unwrap_or(git) })
    }

    /// git's folder for all the worktrees.
    pub fn shared(&self) -> PathBuf {
        self.own.join(read(&self.own.join("commondir")).unwrap_or_default().trim())
    }

    pub fn index(&self) -> PathBuf {
        self.own.join("index")
    }

    /// The branch that is checked out.
    pub fn branch(&self) -> Option<String> {
        Some(read(&self.own.join("HEAD"))?.trim().strip_prefix("ref: refs/heads/")?.to_owned())
    }

    /// Whether the branch's log lacks the commit, as that of a new branch with an old name does.
    pub fn has_never_been_at(&self, branch: &str, commit: &str) -> bool {
        read(&self.shared().join("logs/refs/heads").join(branch)).is_some_and(|log| !log.contains(commit))
    }

    /// Whether there is such a branch, here or on `origin`.
    pub fn has_branch(&self, name: &str) -> bool {
        let shared = self.shared();
        let packed = read(&shared.join("packed-refs")).unwrap_or_default();
        let references = [format!("refs/heads/{name}"), format!("refs/remotes/origin/{name}")];
        references.iter().any(|it| shared.join(it).is_file() || packed.contains(&format!(" {it}\n")))
    }
}
