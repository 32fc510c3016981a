//! Tells caches and build output, which are made again when they are missing, from work that has such a name.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::git;
use crate::decide::Context;
use crate::system::Checkout;

/// A path that is part of a cache if git ignores one of its `roots`, or if it is in no repository.
pub struct Suspect {
    pub path: PathBuf,
    pub roots: Vec<PathBuf>,
}

impl Suspect {
    /// `None` if no name makes it one. The folders around it count unless they have been cleared already.
    pub fn of(context: &Context, path: &Path, with_ancestors: bool) -> Option<Self> {
        let fits = |path: &Path| context.place.is_named_like_a_cache(&context.table, path);
        let mut roots = Vec::new();
        for folder in path.ancestors().take(if with_ancestors { usize::MAX } else { 1 }).take_while(|it| fits(it)) {
            // All that is in `src/cache` fits by that folder's name. Only a name of its own makes it a cache too.
            let by_itself = Path::new(context.place.project_or_cwd()).join(folder.file_name().unwrap_or_default());
            if !folder.parent().is_some_and(fits) || fits(&by_itself) {
                roots.push(folder.to_owned());
            }
        }
        (!roots.is_empty()).then(|| Self { path: path.to_owned(), roots })
    }
}

/// The paths of the suspects that are caches. Git is asked once for each repository.
pub fn among<'s>(suspects: impl Iterator<Item = &'s Suspect>) -> HashSet<PathBuf> {
    let mut by_repository: HashMap<PathBuf, Vec<&Suspect>> = HashMap::new();
    let mut caches = HashSet::new();
    for suspect in suspects {
        match Checkout::around(&suspect.path) {
            Some(checkout) => by_repository.entry(checkout.root).or_default().push(suspect),
            None => drop(caches.insert(suspect.path.clone())),
        }
    }
    for (repository, suspects) in by_repository {
        let roots = suspects.iter().flat_map(|suspect| &suspect.roots).map(PathBuf::as_path);
        let roots: Vec<_> = roots.filter(|root| *root != repository).collect();
        let ignored: HashSet<_> = git::ignored(&repository, &roots).into_iter().collect();
        let confirmed = suspects.into_iter().filter(|suspect| suspect.roots.iter().any(|root| ignored.contains(root)));
        caches.extend(confirmed.map(|suspect| suspect.path.clone()));
    }
    caches
}
