//! Carries out a plan. Whatever it replaces is kept first, and each file appears whole or not at all.

use std::collections::HashSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::{Context as _, Result, anyhow, bail, ensure};

use super::copier::{Copier, Failure, Treatment};
use super::git;
use super::plan::{Lost, Plan};
use super::standing::Copies;
use super::survey::{Found, real_path};
use crate::decide::Context;
use crate::store::undo::{self, Draft, Entry, Head, Item, Progress, Stamp, Was};
use crate::system::{self, Access};

/// What a file is called until it is whole. The entry's id follows, so that the next try clears what a crash has left.
const UNFINISHED: &str = ".rtk-like-undo-";

#[derive(Default)]
pub struct Restored {
    pub done: Vec<Lost>,
    pub refused: Vec<(Lost, anyhow::Error)>,
    /// The id of the entry that holds what was replaced.
    pub replaced_in: Option<String>,
}

pub fn restore(context: &Context, plan: &mut Plan) -> Restored {
    let mut restored = Restored::default();
    let (mut steps, mut replaced) = (Vec::new(), Vec::new());
    for &lost in &plan.steps {
        match lost.is_replaced.then(|| in_the_way(plan.item(lost))).transpose() {
            Ok(found) => {
                steps.push(lost);
                replaced.extend(found);
            }
            Err(error) => restored.refused.push((lost, error)),
        }
    }
    let mut safety = None;
    if !replaced.is_empty() {
        match keep_replaced(context, plan, &replaced) {
            Ok(entry) => safety = Some(entry),
            Err(error) => {
                let refused = steps.extract_if(.., |lost| lost.is_replaced);
                restored
                    .refused
                    .extend(refused.map(|lost| (lost, anyhow!("what is there now cannot be kept first: {error:#}"))));
            }
        }
    }
    let mut copies = Copies::new(&plan.entry, &plan.contents);
    for lost in steps {
        match put_back(plan.item(lost), lost.is_replaced, &plan.entry.id, &mut copies) {
            Ok(()) => restored.done.push(lost),
            Err(error) => restored.refused.push((lost, error)),
        }
    }
    drop(copies);
    // A folder's time changes with each thing that is put in it, and its mode may forbid that.
    for item in restored.done.iter().rev().map(|&lost| plan.item(lost)) {
        if let Was::Folder { stamp } = &item.was {
            let _ = set_stamp(item.path(), stamp);
        }
    }
    close_remade_folders(plan, &restored.done);
    // In a sandbox none of this can be written. The restored items then simply no longer count as lost.
    for lost in &restored.done {
        plan.contents.items[lost.index].is_restored = true;
    }
    let _ = plan.entry.save_contents(&plan.contents);
    if let Some(mut entry) = safety {
        if restored.done.iter().any(|lost| lost.is_replaced) {
            let _ = entry.advance(Progress::Ended);
            restored.replaced_in = Some(entry.id);
        } else {
            entry.remove();
        }
    }
    restored
}

/// The steps that are sure to be refused, for a dry run.
pub fn refusals(plan: &Plan) -> Vec<(Lost, anyhow::Error)> {
    let replacing = plan.steps.iter().filter(|lost| lost.is_replaced);
    replacing.filter_map(|&lost| Some((lost, in_the_way(plan.item(lost)).err()?))).collect()
}

/// A folder that the line has removed and made again gets its old mode, which may be what has kept its files private.
fn close_remade_folders(plan: &Plan, done: &[Lost]) {
    let filled: HashSet<_> = done.iter().filter_map(|&lost| plan.item(lost).path().parent()).collect();
    for item in plan.contents.items.iter().filter(|item| filled.contains(item.path())) {
        if let Was::Folder { stamp } = &item.was
            && item
                .path()
                .symlink_metadata()
                .is_ok_and(|now| now.is_dir() && !stamp.is_of_the_same_file(&Stamp::of(&now)))
        {
            let _ = system::set_access(item.path(), stamp.access);
        }
    }
}

/// What stands in an item's place.
fn in_the_way(item: &Item) -> Result<Found> {
    let metadata = item.path().symlink_metadata()?;
    if metadata.is_dir() {
        ensure!(fs::read_dir(item.path())?.next().is_none(), "a folder with files in it is there now; move that away");
    } else {
        ensure!(metadata.is_file() || metadata.is_symlink(), "a device, pipe or socket is there now");
    }
    Ok(Found { path: item.path().to_owned(), metadata })
}

fn keep_replaced(context: &Context, plan: &Plan, replaced: &[Found]) -> Result<Entry> {
    let settings = &context.table.settings;
    let bytes: u64 = replaced.iter().map(|found| found.metadata.len()).sum();
    ensure!(bytes < settings.undo_bytes(), "it is more than the {} MB of `undo_megabytes`", settings.undo_megabytes);
    let store = undo::folder(&context.folders);
    let draft = Draft::begin(&context.folders).with_context(|| format!("cannot write to {}", store.display()))?;
    let room = undo::room(&context.folders);
    ensure!(room > 0, "the disk is nearly full");
    let mut copier = Copier::new(draft, room);
    for found in replaced {
        match copier.keep(found, Treatment::Written, None, None) {
            Ok(()) => {}
            Err(Failure::Store(error)) => return Err(error.into()),
            Err(Failure::NoRoom) => bail!("the disk is nearly full"),
            Err(Failure::Unreadable | Failure::Slow) => bail!("{} cannot be read", found.path.display()),
        }
    }
    Ok(copier.draft.finish(Head {
        time: crate::store::now().max(plan.entry.head.time + 1),
        project: super::project(context),
        command: format!("{} undo {}", system::own_name(), plan.entry.id),
        progress: Progress::Undoing,
        ..Head::default()
    })?)
}

fn put_back(item: &Item, replaces: bool, id: &str, copies: &mut Copies) -> Result<()> {
    let path = item.path();
    let stamp = match &item.was {
        Was::Branch { name, commit } => return git::create_branch(path, name, commit),
        Was::Stash { message, commit } => return git::store_stash(path, message, commit),
        Was::File { stamp, .. } | Was::Folder { stamp } | Was::Link { stamp, .. } => stamp,
    };
    let folder = path.parent().context("it is the root")?;
    ensure!(
        real_path(folder, true).is_some_and(|real| real == folder),
        "a link now stands where a folder around it was"
    );
    fs::create_dir_all(folder)?;
    let unfinished = folder.join(format!("{UNFINISHED}{id}"));
    remove(&unfinished)?;
    let placed = make(&unfinished, item, stamp, copies).and_then(|()| move_into_place(&unfinished, path, replaces));
    if placed.is_err() {
        let _ = remove(&unfinished);
    }
    Ok(placed?)
}

fn make(unfinished: &Path, item: &Item, stamp: &Stamp, copies: &mut Copies) -> io::Result<()> {
    match &item.was {
        Was::File { copy, .. } => {
            let mut file = system::private_file().write(true).create_new(true).open(unfinished)?;
            copies.write(item.path(), stamp, copy, &mut file)?;
            drop(file);
            set_stamp(unfinished, stamp)
        }
        Was::Link { target, .. } => {
            system::create_link(target.as_ref(), unfinished, stamp.access)?;
            filetime::set_symlink_file_times(unfinished, filetime::FileTime::now(), stamp.modified.into())
        }
        _ => {
            fs::create_dir(unfinished)?;
            // Its owner has to be able to fill it.
            system::set_access(unfinished, Access { mode: stamp.access.mode | 0o700, ..stamp.access })
        }
    }
}

fn move_into_place(unfinished: &Path, path: &Path, replaces: bool) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(_) if !replaces => return Err(io::Error::other("something has just taken its place")),
        // Renaming replaces a file or a link in one step, but neither a folder nor with one.
        Ok(there) if there.is_dir() || unfinished.symlink_metadata()?.is_dir() => remove(path)?,
        _ => {}
    }
    fs::rename(unfinished, path)
}

/// Removes a file, a link or an empty folder, if there is one.
fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(there) if there.is_dir() => fs::remove_dir(path),
        Ok(_) => fs::remove_file(path),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

fn set_stamp(path: &Path, stamp: &Stamp) -> io::Result<()> {
    filetime::set_file_mtime(path, stamp.modified.into())?;
    system::set_access(path, stamp.access)
}
