//! Codex's shell route, through `BASH_ENV`. It is opt-in, since sandboxed commands then no longer read `~/.bashrc`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::{Codex, HOST};
use crate::hosts::host::login_shell;
use crate::hosts::recipe::{Edit, Item};
use crate::hosts::shell_route::{ROUTE, ShellRoute, snippet};
use crate::run::shell_route::Script;

const SET: [&str; 2] = ["shell_environment_policy", "set"];
const VARIABLE: &str = "BASH_ENV";

impl ShellRoute for Codex {
    fn check(&self) -> Result<()> {
        let shell = login_shell();
        ensure!(
            shell.is_empty() || shell == "bash",
            "Codex runs commands in your login shell, {shell}, and its shell route works only in bash"
        );
        Ok(())
    }

    fn script(&self, text: &str, _snippet: &str) -> Option<Script> {
        // The shells that the line starts have no need to ask.
        Some(Script { before: format!("unset {VARIABLE}; "), line: text.to_owned(), after: String::new() })
    }
}

/// Whether Codex's shell will ask this release about its lines.
pub fn is_live(folder: &Path) -> bool {
    Codex.check().is_ok() && std::fs::read_to_string(file(folder)).is_ok_and(|text| text.contains(ROUTE))
}

/// It runs outside the sandbox for commands that a rule allows, so it lies where no sandboxed command can write.
pub fn file(folder: &Path) -> PathBuf {
    folder.join("rtk-like-env.sh")
}

pub fn edits(folder: &Path) -> Vec<Edit> {
    // Bash counts the line's rows from the one that holds the snippet.
    let text = format!(
        "[ -n \"${{BASH_EXECUTION_STRING-}}\" ] || return 0; {}\n# Written by `rtk-like init`.\n",
        snippet(&HOST)
    );
    let set = |name, value: &str| Item::set(&[SET[0], SET[1], name], value.into());
    // At level 1, bash takes the sandbox's stdin for a remote login's, and reads `~/.bashrc` in place of this file.
    let items = vec![set(VARIABLE, &file(folder).to_string_lossy()), set("SHLVL", "2")];
    vec![Edit::file(file(folder), &text), Edit::toml(folder.join("config.toml"), items)]
}

pub fn check_is_free(folder: &Path) -> Result<()> {
    let config: toml::Table =
        std::fs::read_to_string(folder.join("config.toml")).unwrap_or_default().parse().unwrap_or_default();
    let configured = config.get(SET[0]).and_then(|policy| policy.get(SET[1])?.get(VARIABLE)?.as_str());
    let inherited = crate::system::folder_in(VARIABLE);
    ensure!(
        configured.map(PathBuf::from).into_iter().chain(inherited).all(|path| path == file(folder)),
        "the shell route would take the place of your own {VARIABLE}; use `init codex --route auto`"
    );
    Ok(())
}
