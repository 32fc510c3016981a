//! What a line would destroy, by the table's operations. Nothing here looks at the disk.

use std::path::{Path, PathBuf};

use super::Judged;
use super::conditions::Subject;
use super::handling::Met;
use super::invocation::Invocation;
use super::path::{UNKNOWN, is_absolute};
use super::selection::{Selection, is_unknown, without_filter};
use super::surroundings::{ALL_BELOW, Surroundings};
use super::touch::{Touch, Typed};
use crate::shell::Dialect;
use crate::system;
use crate::table::{Act, Effect, Loses, Operation};

/// git's pathspec for all of a repository, from any folder of it.
const WHOLE_REPOSITORY: &str = ":/";

#[derive(Clone, Debug, PartialEq)]
pub struct Loss {
    pub taken: Taken,
    /// The line may well destroy none of it.
    pub is_a_guess: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Taken {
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
    /// The same, but only files with nothing in them.
    DeletedIfEmpty,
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
    /// `others` are the other folders that the shell may be in.
    pub(super) fn of_redirect(typed: &str, at: &Surroundings, others: &[String]) -> Vec<Self> {
        let typed = at.spelled(typed);
        let loss = |path: &str, is_a_guess| {
            let taken = Taken::Files { selection: Selection::of(path, at)?, fate: Fate::Rewritten, source: None };
            (!at.remote).then_some(Self { taken, is_a_guess })
        };
        let elsewhere = others.iter().filter_map(|other| loss(&within(other, &typed)?, true));
        loss(&typed, false).into_iter().chain(elsewhere).collect()
    }

    /// The losses of one operation, given the paths that it has chosen.
    pub(super) fn of_operation(
        operation: &Operation,
        typed: &[Typed],
        at: &Surroundings,
        others: &[String],
    ) -> Vec<Self> {
        let certain = |taken| Self { taken, is_a_guess: false };
        let guess = |taken| Self { taken, is_a_guess: true };
        if let Some(fate) = fate_of(operation) {
            let mut losses: Vec<_> = typed.iter().filter_map(|typed| files(typed, fate, at)).map(certain).collect();
            for other in others {
                let moved = typed.iter().filter_map(|typed| {
                    Some(Typed { path: within(other, &typed.path)?, source: None, ..typed.clone() })
                });
                losses.extend(moved.filter_map(|typed| files(&typed, fate, at)).map(guess));
            }
            return losses;
        }
        let Some(part) = part_of(operation, typed) else { return Vec::new() };
        let in_repository = |folder: &String| Taken::InRepository { folder: folder.into(), part: part.clone() };
        let here = (!is_unknown(&at.cwd)).then(|| certain(in_repository(&at.cwd)));
        here.into_iter().chain(others.iter().map(in_repository).map(guess)).collect()
    }

    pub fn fate(&self) -> Option<Fate> {
        match self.taken {
            Taken::Files { fate, .. } => Some(fate),
            Taken::InRepository { .. } => None,
        }
    }

    /// The file or folder that it is about, for messages and for rules.
    pub fn path(&self) -> &Path {
        match &self.taken {
            Taken::Files { selection, .. } => &selection.start,
            Taken::InRepository { folder, .. } => folder,
        }
    }

    /// What it may take besides, because of what the line or a commit holds that the disk does not show yet.
    fn guesses(&self, follows_a_change: bool) -> Vec<Taken> {
        let untracked = |pathspecs: &[String]| Part::Untracked { pathspecs: pathspecs.to_vec(), with_ignored: false };
        let (folder, parts) = match &self.taken {
            // By then the source may have files that it lacks now.
            Taken::Files { selection, fate, source: Some(_) } if follows_a_change => {
                return vec![Taken::Files { selection: selection.clone(), fate: *fate, source: None }];
            }
            // The line may add them first, and another commit may have files of their names.
            Taken::InRepository { folder, part: Part::Tracked(pathspecs) } => (folder, vec![untracked(pathspecs)]),
            // The stash that is dropped may be one that the line has just made.
            Taken::InRepository { folder, part: Part::Stashes } if follows_a_change => {
                let all = [WHOLE_REPOSITORY.to_owned()];
                (folder, vec![Part::Tracked(all.to_vec()), untracked(&all)])
            }
            _ => return Vec::new(),
        };
        parts.into_iter().map(|part| Taken::InRepository { folder: folder.clone(), part }).collect()
    }
}

/// A relative path as it is meant in another folder.
fn within(folder: &str, typed: &str) -> Option<String> {
    (!is_absolute(typed)).then(|| format!("{folder}/{typed}"))
}

fn fate_of(operation: &Operation) -> Option<Fate> {
    Some(match (operation.loses, operation.does) {
        (Some(Loses::ForGood), _) => Fate::Shredded,
        (Some(Loses::Empty), _) => Fate::DeletedIfEmpty,
        (Some(Loses::Name), _) | (None, Some(Act::Delete)) => Fate::Deleted,
        (Some(Loses::Content), _) | (None, Some(Act::Overwrite | Act::Edit | Act::Discard)) => Fate::Rewritten,
        (None, Some(Act::Erase)) => Fate::Erased,
        (None, Some(Act::Move)) => Fate::Moved,
        (None, Some(Act::Mirror)) => Fate::Mirrored,
        _ => return None,
    })
}

fn part_of(operation: &Operation, typed: &[Typed]) -> Option<Part> {
    let named: Vec<_> = typed.iter().filter_map(|typed| pathspec(&typed.path)).collect();
    let named = (!named.is_empty()).then_some(named);
    // With no path of its own, `git clean` works on the folder that it is in.
    let here = typed.is_empty().then(|| vec![".".to_owned()]);
    Some(match operation.loses? {
        Loses::Tracked => Part::Tracked(named?),
        Loses::AllTracked => Part::Tracked(vec![WHOLE_REPOSITORY.to_owned()]),
        Loses::Untracked => Part::Untracked { pathspecs: named.or(here)?, with_ignored: false },
        Loses::Ignored => Part::Untracked { pathspecs: named.or(here)?, with_ignored: true },
        Loses::Branches => Part::Branches,
        Loses::Stashes => Part::Stashes,
        _ => return None,
    })
}

fn files(typed: &Typed, fate: Fate, at: &Surroundings) -> Option<Taken> {
    if typed.on_a_host(at).is_some() {
        return None;
    }
    if let Some(folder) = &typed.operation.under {
        let selection = Selection::of(&typed.path, &Surroundings { cwd: folder.clone(), ..at.clone() })?;
        return Some(Taken::Files { selection, fate, source: None });
    }
    let source = typed.source.as_deref().and_then(|source| Selection::of(source, at));
    // Policy is not told the names that `folder/*` brings to a destination, but the disk tells them.
    let selection = match (typed.path.strip_suffix(UNKNOWN), &source) {
        (Some(folder), Some(_)) => Selection::of(&format!("{folder}*"), at)?,
        _ => Selection::of(&typed.path, at)?,
    };
    let source = source.filter(|source| source.steps.len() == selection.steps.len() && source.steps.len() <= 1);
    Some(Taken::Files { selection, fate, source: source.map(|source| source.start) })
}

/// A word as git is to be given it. A listing stands for its whole folder.
fn pathspec(typed: &str) -> Option<String> {
    let known = without_filter(typed).strip_suffix(ALL_BELOW).unwrap_or(typed);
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
                losses.extend(
                    loss.guesses(follows_a_change).into_iter().map(|taken| (index, Loss { taken, is_a_guess: true })),
                );
            }
            follows_a_change |= invocation.has_writes() || self.effect(index) != Effect::Read;
        }
        losses
    }

    pub fn has_losses(&self) -> bool {
        self.invocations.iter().any(|invocation| !invocation.losses.is_empty())
    }

    /// Whether the command may destroy more than its losses say, because a list was too long to follow to its end.
    pub fn is_cut_short(&self, command: usize) -> bool {
        self.cut_short_at.is_some_and(|first| first <= command)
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
