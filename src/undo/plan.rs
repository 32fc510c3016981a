//! Chooses the entry that an undo means, and the items of it that are to come back.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};

use super::settle::has_heard_of_an_end;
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
    /// The words are paths from `cwd`, perhaps after an id. Each path is an undo of its own.
    pub fn of(context: &Context, cwd: &Path, words: &[&Path]) -> Result<Vec<Self>> {
        let first = words.first().and_then(|word| word.to_str()).unwrap_or_default();
        let id = undo::entries(&context.folders).into_iter().map(|entry| entry.id).find(|id| id == first);
        let paths = &words[usize::from(id.is_some())..];
        if paths.is_empty() {
            return Ok(vec![Self { id, path: None }]);
        }
        let mut all = Vec::new();
        for path in paths {
            let real =
                real_path(&cwd.join(path), false).with_context(|| format!("cannot follow {}", path.display()))?;
            all.push(Self { id: id.clone(), path: Some(real) });
        }
        Ok(all)
    }

    /// Whether it is a folder around the wanted path, which comes back only for the sake of that.
    pub fn is_around(&self, item: &Item) -> bool {
        self.path.as_ref().is_some_and(|path| !item.path().starts_with(path))
    }

    /// Whether, after it has been restored, an earlier entry has further files that are missing there.
    pub fn has_more(&self, context: &Context) -> bool {
        let Self { id: None, path: Some(_) } = self else { return false };
        let mut plans = entries(context).into_iter().filter_map(|entry| Plan::of(context, entry, self).ok());
        plans.any(|plan| plan.steps.iter().any(|lost| !lost.is_replaced))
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
    fn of(context: &Context, entry: Entry, wanted: &Wanted) -> Result<Self> {
        let mut contents = entry.contents()?;
        let has_run = entry.head.progress == Progress::Ended;
        let (mut copies, mut steps) = (Copies::new(&entry, &contents), Vec::new());
        for (index, item) in contents.items.iter().enumerate().filter(|(_, item)| wanted.takes(item)) {
            let standing = copies.loss(item, has_run);
            if standing != Standing::Intact {
                steps.push(Lost { index, is_replaced: standing == Standing::Different });
            }
        }
        drop(copies);
        // A new branch keeps the name that it has taken over.
        for lost in steps.iter_mut().filter(|lost| lost.is_replaced) {
            if let Was::Branch { name, .. } = &mut contents.items[lost.index].was {
                name.push_str("-restored");
                lost.is_replaced = false;
            }
        }
        // A file may have been edited since a line was refused. Only one who names it means that edit to go.
        let is_doubtful = entry.head.progress == Progress::Announced && wanted.id.is_none() && wanted.path.is_none();
        if is_doubtful
            && !steps.is_empty()
            && steps.iter().all(|lost| lost.is_replaced)
            && has_heard_of_an_end(context, &entry.head, entry.head.time)
        {
            steps.clear();
        }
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
    // With no repository to mark its top, a project is the folder that the agent was in, and those around and below it.
    let outer = if here.starts_with(filed) { filed } else { &here };
    let is_a_folder_of_it = (here.starts_with(filed) || filed.starts_with(&here))
        && Checkout::around(&here).or_else(|| Checkout::around(filed)).is_none()
        && !real_path(&context.folders.home, true).is_some_and(|home| home.starts_with(outer));
    here == filed || is_a_folder_of_it
}

/// Every entry of which something is lost now, newest first. One that cannot be read is left out.
pub fn real_losses(context: &Context, of_all_projects: bool) -> impl Iterator<Item = Plan> {
    let entries =
        entries(context).into_iter().filter(move |entry| of_all_projects || is_of_this_project(context, entry));
    entries.filter_map(|entry| Plan::of(context, entry, &Wanted::default()).ok()).filter(|plan| !plan.steps.is_empty())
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
        match Plan::of(context, entry, wanted) {
            Ok(plan) if !plan.steps.is_empty() => return Ok(plan),
            // Passing over it would restore an older state as if that were the latest.
            Err(error) if is_named || is_ours => bail!("{error:#}; name another by its id"),
            _ => {}
        }
    }
    let list = format!("`{} undo --list`", system::own_name());
    match wanted {
        Wanted { path: Some(path), .. } => {
            bail!("nothing that was kept of {} is lost, and no entry has such an id; see {list}", path.display())
        }
        Wanted { id: Some(id), .. } => bail!("all that entry {id} has kept is in its place"),
        _ if !context.table.settings.undo => bail!("nothing to undo; `undo = false` is set, so nothing is kept"),
        _ => bail!(
            "nothing to undo in {}; {} shows every project",
            context.place.project_or_cwd(),
            list.replace("list", "list --all")
        ),
    }
}
