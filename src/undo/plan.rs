//! Chooses the entry that an undo means, and the items of it that are to come back.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};

use super::standing::{Copies, Standing};
use super::survey::real_path;
use crate::decide::Context;
use crate::store::now;
use crate::store::undo::{self, Contents, CopyOf, Entry, Item, Progress, Was};
use crate::system::{self, Checkout};

/// What the words after `undo` ask for.
#[derive(Default)]
pub struct Wanted {
    id: Option<String>,
    path: Option<PathBuf>,
}

pub struct Plan {
    pub entry: Entry,
    pub contents: Contents,
    /// In the order in which they are restored.
    pub steps: Vec<Lost>,
}

#[derive(Clone, Copy)]
pub struct Lost {
    /// The item's position in the entry.
    pub index: usize,
    /// Something else is in its place.
    pub is_replaced: bool,
}

impl Wanted {
    /// The words are an id, a path from `cwd`, or an id and a path.
    pub fn of(context: &Context, cwd: &Path, words: &[&Path]) -> Result<Self> {
        let is_an_id = |word: &Path| undo::entries(&context.folders).iter().any(|entry| word == Path::new(&entry.id));
        let (id, path) = match words {
            [] => (None, None),
            [id] if is_an_id(id) => (Some(id), None),
            [path] => (None, Some(path)),
            [id, path] if is_an_id(id) => (Some(id), Some(path)),
            [id, _] => bail!("there is no entry {}; give one path at a time, or an id and a path", id.display()),
            _ => bail!("give one path at a time, or an id and a path"),
        };
        let real = |path: &&Path| {
            real_path(&cwd.join(path), false).with_context(|| format!("cannot follow {}", path.display()))
        };
        Ok(Self { id: id.map(|id| id.to_string_lossy().into_owned()), path: path.map(real).transpose()? })
    }

    fn takes(&self, item: &Item) -> bool {
        match &self.path {
            // The folders around a path come back with it.
            Some(path) => item.stamp().is_some() && (item.path().starts_with(path) || path.starts_with(item.path())),
            None => self.id.is_some() || !item.is_restored,
        }
    }
}

impl Plan {
    fn of(entry: Entry, wanted: &Wanted) -> Result<Self> {
        let contents = entry.contents()?;
        let has_run = entry.head.progress == Progress::Ended;
        let (mut copies, mut steps) = (Copies::new(&entry, &contents), Vec::new());
        for (index, item) in contents.items.iter().enumerate().filter(|(_, item)| wanted.takes(item)) {
            let standing = copies.loss(item, has_run);
            if standing != Standing::Intact {
                steps.push(Lost { index, is_replaced: standing == Standing::Different });
            }
        }
        drop(copies);
        if let Some(path) = &wanted.path
            && !steps.iter().any(|lost| contents.items[lost.index].path().starts_with(path))
        {
            steps.clear();
        }
        // Folders come before what is in them, and a repository before what is taken from it.
        steps.sort_by_key(|lost| {
            let item = &contents.items[lost.index];
            let needs_git = item.stamp().is_none() || matches!(item.was, Was::File { copy: CopyOf::Blob { .. }, .. });
            (needs_git, &item.path)
        });
        Ok(Self { entry, contents, steps })
    }

    pub fn item(&self, lost: Lost) -> &Item {
        &self.contents.items[lost.index]
    }

    /// The files, folders and links that it writes.
    pub fn paths(&self) -> Vec<PathBuf> {
        let items = self.steps.iter().map(|&lost| self.item(lost)).filter(|item| item.stamp().is_some());
        items.map(|item| item.path().to_owned()).collect()
    }
}

/// The entries that have not expired, newest first.
fn entries(context: &Context) -> Vec<Entry> {
    let oldest = now() - context.table.settings.undo_milliseconds();
    let mut entries = undo::entries(&context.folders);
    entries.retain(|entry| entry.head.time >= oldest);
    entries
}

fn is_of_this_project(context: &Context, entry: &Entry) -> bool {
    let (here, filed) = (PathBuf::from(super::project(context)), Path::new(&entry.head.project));
    // With no repository to mark its top, a project is the folder that the agent was in and all below it.
    let is_a_folder_of_it = here.starts_with(filed)
        && Checkout::around(&here).is_none()
        && !real_path(&context.folders.home, true).is_some_and(|home| home.starts_with(filed));
    here == filed || is_a_folder_of_it
}

/// Every entry of which something is lost now, newest first. One that cannot be read is left out.
pub fn real_losses(context: &Context, of_all_projects: bool) -> impl Iterator<Item = Plan> {
    let entries =
        entries(context).into_iter().filter(move |entry| of_all_projects || is_of_this_project(context, entry));
    entries.filter_map(|entry| Plan::of(entry, &Wanted::default()).ok()).filter(|plan| !plan.steps.is_empty())
}

pub fn plan(context: &Context, wanted: &Wanted) -> Result<Plan> {
    for entry in entries(context) {
        // After an undo that was cut off, the next one finishes it and does not take it back.
        let is_meant = match wanted {
            Wanted { id: Some(id), .. } => entry.id == *id,
            _ if entry.head.progress == Progress::Undoing => false,
            Wanted { path: Some(_), .. } => true,
            _ => is_of_this_project(context, &entry),
        };
        if !is_meant {
            continue;
        }
        let (is_named, is_ours) = (wanted.id.is_some(), is_of_this_project(context, &entry));
        match Plan::of(entry, wanted) {
            Ok(plan) if !plan.steps.is_empty() => return Ok(plan),
            // Passing over it would restore an older state as if that were the latest.
            Err(error) if is_named || is_ours => bail!("{error:#}; name another by its id"),
            _ => {}
        }
    }
    let list = format!("`{} undo --list`", system::own_name());
    match wanted {
        Wanted { path: Some(path), .. } => bail!("nothing that was kept of {} is lost; see {list}", path.display()),
        Wanted { id: Some(id), .. } => bail!("all that entry {id} has kept is in its place"),
        _ if !context.table.settings.undo => bail!("nothing to undo; `undo = false` is set, so nothing is kept"),
        _ => bail!("nothing to undo in {}", context.place.project_or_cwd()),
    }
}
