//! Whether a line is sure to run unprompted in Claude Code. Only then may a rewrite say "allow".
//!
//! Allow rules are never read: which of them count cannot be seen from a hook. Deny and ask rules only ever say "no".

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::decide::{Context, Judged, Place};
use crate::hosts::event::Payload;
use crate::shell::{Command, Source};
use crate::system;

const MANAGED: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else if cfg!(windows) {
    r"C:\Program Files\ClaudeCode"
} else {
    "/etc/claude-code"
};

/// The host replaces some of these with functions of its own, and takes their exit 1 as an answer.
const SPECIAL: [&str; 9] = ["grep", "egrep", "rg", "find", "diff", "test", "[", "git diff", "git grep"];

/// What the real client was seen to approve by itself, with the options that it was seen with. Numbers may follow.
const APPROVED: [(&[&str], &[&str]); 5] = [
    (&["git", "status"], &["-s", "-b", "-sb", "--short", "--branch"]),
    (&["git", "log"], &["-n", "--oneline", "--stat", "--graph", "--all", "-p"]),
    (&["ls"], &["-l", "-a", "-la", "-al", "-lh", "-lah", "-R"]),
    (&["head"], &["-n"]),
    (&["tail"], &["-n"]),
];

/// Whether the host takes this line's exit status 1 for an answer, and not for a failure.
pub fn ends_with_an_answering_command(judged: &Judged) -> bool {
    !judged.is_proxied() && judged.plain_commands().last().is_some_and(|words| is_one_of(&SPECIAL, &words))
}

fn is_one_of(names: &[&str], words: &[String]) -> bool {
    names.iter().any(|name| name.split(' ').eq(words.iter().take(name.split(' ').count())))
}

pub fn managed_files() -> impl Iterator<Item = PathBuf> {
    let parts = std::fs::read_dir(Path::new(MANAGED).join("managed-settings.d")).into_iter().flatten().flatten();
    [Path::new(MANAGED).join("managed-settings.json")].into_iter().chain(parts.map(|part| part.path()))
}

pub fn project_folder(place: &Place) -> PathBuf {
    system::folder_in("CLAUDE_PROJECT_DIR").unwrap_or_else(|| PathBuf::from(&place.cwd))
}

/// Every file that the host may load, those whose settings win first.
/// It keeps local settings at the root of a repository, through worktrees too.
pub fn settings_files(user_folder: &Path, project: &Path) -> Vec<PathBuf> {
    let git = nearest_git(project);
    let main = git.as_deref().and_then(worktree_store).and_then(|store| Some(store.ancestors().nth(3)?.to_owned()));
    let roots = [git.as_deref().and_then(Path::parent), main.as_deref()].into_iter().flatten();
    let local = [project].into_iter().chain(roots).map(|folder| folder.join(".claude/settings.local.json"));
    let shared = [project.join(".claude/settings.json"), user_folder.join("settings.json")];
    let mut files: Vec<_> = managed_files().chain(local).chain(shared).collect();
    files.dedup();
    files
}

fn nearest_git(folder: &Path) -> Option<PathBuf> {
    folder.ancestors().map(|folder| folder.join(".git")).find(|git| git.symlink_metadata().is_ok())
}

/// The folder `….git/worktrees/NAME`, if this is the `.git` file of a linked worktree.
fn worktree_store(git: &Path) -> Option<PathBuf> {
    git.symlink_metadata().ok().filter(std::fs::Metadata::is_file)?;
    let store = git.parent()?.join(std::fs::read_to_string(git).ok()?.trim().strip_prefix("gitdir: ")?);
    let points_back = std::fs::read_to_string(store.join("gitdir")).is_ok_and(|back| Path::new(back.trim()) == git);
    (points_back && store.parent()?.ends_with(".git/worktrees")).then_some(store)
}

/// The host does not trust git where a store with hooks of its own could have been planted.
fn is_ordinary_repository(cwd: &Path) -> bool {
    let Some(git) = nearest_git(cwd) else { return false };
    let is_folder = git.symlink_metadata().is_ok_and(|it| it.is_dir()) && git.join("HEAD").is_file();
    let looks_bare = |folder: &Path| ["HEAD", "objects", "refs"].iter().any(|name| folder.join(name).exists());
    let mut inside = cwd.ancestors().take_while(|folder| git.parent().is_some_and(|root| folder.starts_with(root)));
    (is_folder || worktree_store(&git).is_some()) && !inside.any(looks_bare)
}

#[derive(Default)]
pub struct Permissions<'a> {
    mode: &'a str,
    cwd: &'a str,
    /// The insides of `Bash(…)` rules that deny or ask.
    restricting: Vec<String>,
    /// A settings file could not be read, so its rules are unknown.
    unknown: bool,
}

impl<'a> Permissions<'a> {
    pub fn read(payload: &'a Payload, place: &'a Place, user_folder: &Path) -> Self {
        let mode = payload.text("permission_mode").unwrap_or_default();
        let mut permissions = Self { mode, cwd: &place.cwd, ..Self::default() };
        settings_files(user_folder, &project_folder(place)).iter().for_each(|path| permissions.add(path));
        permissions
    }

    fn add(&mut self, path: &Path) {
        let bytes = match std::fs::read(path) {
            Ok(bytes) => bytes,
            Err(error) => return self.unknown |= error.kind() != std::io::ErrorKind::NotFound && path.exists(),
        };
        let settings: Value =
            serde_json::from_slice(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes)).unwrap_or_default();
        self.unknown |= !settings.is_object();
        let texts = |section: &str, key: &str| {
            settings[section][key].as_array().into_iter().flatten().filter_map(Value::as_str)
        };
        for rule in texts("permissions", "deny").chain(texts("permissions", "ask")) {
            let inside = if rule == "Bash" { Some("*)") } else { rule.strip_prefix("Bash(") };
            self.restricting.extend(inside.and_then(|inside| inside.strip_suffix(')')).map(str::to_owned));
        }
        // The sandbox picks these out by the line, which a rewrite changes.
        for command in texts("sandbox", "excludedCommands") {
            self.restricting.extend([command.to_owned(), format!("{command}:*")]);
        }
    }

    /// Whether a rule may be about any command of the line, by its words or as it is written.
    pub fn restrict(&self, text: &str, judged: &Judged) -> bool {
        let commands = judged.syntax().into_iter().flat_map(|line| &line.commands);
        let written = commands.filter_map(|command| text.get(command.span.clone())).map(|it| it.trim().to_owned());
        let mut spellings = judged.commands().map(|words| words.join(" ")).chain(written);
        self.unknown || spellings.any(|command| self.restricting.iter().any(|rule| matches(rule, &command)))
    }

    pub fn is_unrestricted(&self, text: &str, context: &Context) -> bool {
        !self.unknown && (self.restricting.is_empty() || !self.restrict(text, &context.judge(text)))
    }

    /// Whether the line would run unprompted if no rule restricts it, and means the same to the host inside an `if`.
    pub fn let_through(&self, text: &str, judged: &Judged) -> bool {
        let Some(line) = judged.syntax() else { return false };
        let starts_with = |names: &[&str]| judged.plain_commands().any(|words| is_one_of(names, &words));
        let has_git = starts_with(&["git"]);
        if (has_git && self.cwd.contains("/.claude/worktrees/")) || starts_with(&SPECIAL) {
            return false;
        }
        match self.mode {
            "bypassPermissions" => true,
            "default" | "acceptEdits" | "dontAsk" => {
                let trusts_git = || !starts_with(&["cd"]) && is_ordinary_repository(Path::new(self.cwd));
                line.flat && line.commands.iter().all(|it| self.is_approved(text, it)) && (!has_git || trusts_git())
            }
            _ => false,
        }
    }

    fn is_approved(&self, text: &str, command: &Command) -> bool {
        let words: Vec<_> = command.words.iter().map(|word| word.source(text)).collect();
        let is_plain = command.assignments.is_empty()
            && command.writes.is_empty()
            && matches!(command.stdin, Source::Inherited | Source::Pipe(_));
        let is_number = |word: &str| word.trim_start_matches('-').parse::<u32>().is_ok();
        let is_listed = |(name, options): &(&[&str], &[&str])| {
            words
                .strip_prefix(*name)
                .is_some_and(|rest| rest.iter().all(|word| options.contains(word) || is_number(word)))
        };
        is_plain && (APPROVED.iter().any(is_listed) || matches!(words[..], ["cd", folder] if self.is_subfolder(folder)))
    }

    fn is_subfolder(&self, name: &str) -> bool {
        let is_plain = name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "/_-.".contains(c))
            && !name.contains("..");
        let real = Path::new(self.cwd).join(name).canonicalize();
        is_plain && real.is_ok_and(|real| real.is_dir() && real.starts_with(self.cwd))
    }
}

/// A rule as the host reads it: `make test:*` and `make test *` are prefixes of whole words, any other `*` is a wildcard.
fn matches(rule: &str, command: &str) -> bool {
    let stars = |pattern: &str| crate::table::stars_match(pattern, command);
    match (rule.strip_suffix(":*"), rule.strip_suffix(" *")) {
        (Some(prefix), _) => command.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with(' ')),
        (None, Some(prefix)) if !prefix.contains('*') => command == prefix || stars(rule),
        _ => stars(rule),
    }
}
