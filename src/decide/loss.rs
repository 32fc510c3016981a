//! What a line would destroy, by the table's operations. Nothing here looks at the disk.

use std::path::{Path, PathBuf};

use super::Judged;
use super::conditions::Subject;
use super::handling::Met;
use super::invocation::Invocation;
use super::path::{UNKNOWN, is_absolute};
use super::selection::{Selection, is_unknown};
use super::surroundings::{ALL_BELOW, Surroundings};
use super::touch::{Touch, Typed};
use crate::shell::Dialect;
use crate::system;
use crate::table::{Act, Effect, Loses, Operation};

#[derive(Clone, Debug, PartialEq)]
pub enum Loss {
    Files {
        selection: Selection,
        fate: Fate,
        /// What is copied onto the selection's start. Where that has no file, nothing is overwritten.
        source: Option<PathBuf>,
    },
    /// Something that only git can name, in the repository around this folder.
    InRepository { folder: PathBuf, part: Part },
}

/// What becomes of the selected paths.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    /// Files, links and empty folders go.
    Deleted,
    /// Folders go too, with all that is in them.
    Erased,
    Moved,
    Rewritten,
    /// Files are overwritten from a source, and those that it lacks go.
    Mirrored,
    /// They are meant to be gone for good.
    Shredded,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    /// The files that fit git's pathspecs.
    Tracked(Vec<String>),
    Untracked {
        pathspecs: Vec<String>,
        with_ignored: bool,
    },
    Branches,
    Stashes,
}

/// A call of our own `undo` in a line.
pub struct UndoCall<'a> {
    pub command: usize,
    pub cwd: &'a str,
    /// Those after the subcommand.
    pub words: &'a [String],
}

impl Loss {
    pub(super) fn of_redirect(typed: &str, at: &Surroundings) -> Option<Self> {
        let selection = Selection::of(&at.spelled(typed), at).filter(|_| !at.remote)?;
        Some(Self::Files { selection, fate: Fate::Rewritten, source: None })
    }

    /// The losses of one operation, given the paths that it has chosen.
    pub(super) fn of_operation(operation: &Operation, typed: &[Typed], at: &Surroundings) -> Vec<Self> {
        let pathspecs = || typed.iter().filter_map(|typed| pathspec(&typed.path)).collect::<Vec<_>>();
        // With no path of its own, `git clean` works on the folder that it is in.
        let here_or_named = || if typed.is_empty() { vec![".".to_owned()] } else { pathspecs() };
        let files = |fate| typed.iter().filter_map(|typed| Self::of_files(typed, fate, at)).collect();
        let part = match (operation.loses, operation.does) {
            (Some(Loses::Tracked), _) => Part::Tracked(pathspecs()),
            (Some(Loses::AllTracked), _) => Part::Tracked(vec![":/".to_owned()]),
            (Some(Loses::Untracked), _) => Part::Untracked { pathspecs: here_or_named(), with_ignored: false },
            (Some(Loses::Ignored), _) => Part::Untracked { pathspecs: here_or_named(), with_ignored: true },
            (Some(Loses::Branches), _) => Part::Branches,
            (Some(Loses::Stashes), _) => Part::Stashes,
            (Some(Loses::Nothing), _) => return Vec::new(),
            (Some(Loses::ForGood), _) => return files(Fate::Shredded),
            (Some(Loses::Name), _) | (None, Some(Act::Delete)) => return files(Fate::Deleted),
            (Some(Loses::Content), _) | (None, Some(Act::Overwrite | Act::Edit | Act::Discard)) => {
                return files(Fate::Rewritten);
            }
            (None, Some(Act::Erase)) => return files(Fate::Erased),
            (None, Some(Act::Move)) => return files(Fate::Moved),
            (None, Some(Act::Mirror)) => return files(Fate::Mirrored),
            (None, _) => return Vec::new(),
        };
        let names_nothing =
            matches!(&part, Part::Tracked(pathspecs) | Part::Untracked { pathspecs, .. } if pathspecs.is_empty());
        if names_nothing || is_unknown(&at.cwd) {
            return Vec::new();
        }
        vec![Self::InRepository { folder: at.cwd.clone().into(), part }]
    }

    fn of_files(typed: &Typed, fate: Fate, at: &Surroundings) -> Option<Self> {
        if typed.on_a_host(at).is_some() {
            return None;
        }
        if let Some(folder) = &typed.operation.under {
            let selection = Selection::of(&typed.path, &Surroundings { cwd: folder.clone(), ..at.clone() })?;
            return Some(Self::Files { selection, fate, source: None });
        }
        let source = typed.source.as_deref().and_then(|source| Selection::of(source, at));
        // Policy is not told the names that `folder/*` brings to a destination, but the disk tells them.
        let selection = match typed.path.strip_suffix(UNKNOWN).filter(|_| source.is_some()) {
            Some(folder) => Selection::of(&format!("{folder}*"), at)?,
            None => Selection::of(&typed.path, at)?,
        };
        let source = source.filter(|source| source.steps.len() == selection.steps.len() && source.steps.len() <= 1);
        Some(Self::Files { selection, fate, source: source.map(|source| source.start) })
    }

    pub fn fate(&self) -> Option<Fate> {
        match self {
            Self::Files { fate, .. } => Some(*fate),
            Self::InRepository { .. } => None,
        }
    }

    /// The file or folder that it is about, for messages and for rules.
    pub fn path(&self) -> &Path {
        match self {
            Self::Files { selection, .. } => &selection.start,
            Self::InRepository { folder, .. } => folder,
        }
    }
}

/// A word as git is to be given it. A listing stands for its whole folder.
fn pathspec(typed: &str) -> Option<String> {
    let whole = typed.strip_suffix(UNKNOWN).and_then(|rest| rest.strip_suffix('/')).unwrap_or(typed);
    let known = whole.strip_suffix(ALL_BELOW).unwrap_or(typed);
    // In a pathspec one star crosses folders.
    (!is_unknown(known) && !known.is_empty()).then(|| known.replace("/**/", "/*"))
}

impl Invocation<'_> {
    /// Adds that it does this to a path, which only a look at the disk or the store has shown.
    pub(super) fn touch(&mut self, act: Act, path: &Path) {
        let path = self.surroundings.resolve(&path.to_string_lossy());
        self.touches.push(Touch { act, path, remote: false, is_new: false, by_redirect: false });
    }
}

impl Judged<'_> {
    /// Each with the number of its command.
    pub fn losses(&self) -> Vec<(usize, Loss)> {
        let (mut losses, mut follows_a_change) = (Vec::new(), false);
        for (index, invocation) in self.invocations.iter().enumerate() {
            for loss in &invocation.losses {
                losses.push((index, loss.clone()));
                // By then the source may have files that it lacks now.
                if follows_a_change && let Loss::Files { selection, fate, source: Some(_) } = loss {
                    let selection = Selection { is_narrowed: true, ..selection.clone() };
                    losses.push((index, Loss::Files { selection, fate: *fate, source: None }));
                }
            }
            follows_a_change |= invocation.has_writes() || self.effect(index) != Effect::Read;
        }
        losses
    }

    pub fn has_losses(&self) -> bool {
        self.invocations.iter().any(|invocation| !invocation.losses.is_empty())
    }

    /// Whether a part of the line may go on after its shell has ended.
    pub fn outlives_its_shell(&self) -> bool {
        self.invocations.iter().any(|invocation| invocation.is_in_the_background)
    }

    /// Whether the line's globs take names that start with a dot, as those of PowerShell and cmd always do.
    pub fn globs_hidden_names(&self) -> bool {
        let is_the_option = |word: &String| ["dotglob", "globdots", "GLOB_DOTS"].contains(&word.as_str());
        let is_of_windows = self.invocations.iter().any(|invocation| invocation.surroundings.dialect != Dialect::Bash);
        is_of_windows || self.commands().any(|words| words.iter().any(is_the_option))
    }

    pub fn undo_calls(&self) -> Vec<UndoCall<'_>> {
        let mut calls = Vec::new();
        for (command, invocation) in self.invocations.iter().enumerate() {
            let Surroundings { cwd, remote, .. } = &invocation.surroundings;
            if let [_, subcommand, words @ ..] = invocation.arguments.words.as_slice()
                && system::is_own_name(invocation.program())
                && subcommand == "undo"
                && !remote
                && is_absolute(cwd)
            {
                calls.push(UndoCall { command, cwd, words });
            }
        }
        calls
    }

    /// Judges a command again, knowing that it does this to these paths.
    pub fn learn(&mut self, command: usize, act: Act, paths: &[PathBuf]) {
        for path in paths {
            self.invocations[command].touch(act, path);
        }
        let subject = Subject { table: self.table, place: self.place, all: &self.invocations, index: command };
        self.met[command] = Met::of(self.table, subject);
    }
}
