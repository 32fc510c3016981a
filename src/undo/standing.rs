//! Compares what an entry has kept with what is there now, and reads its copies.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::git::{self, Objects};
use super::survey::real_path;
use crate::store::undo::{Contents, CopyOf, Entry, Item, Stamp, Was};
use crate::system::Checkout;

#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    Intact,
    Missing,
    /// Something else is in its place.
    Different,
}

pub struct Copies<'e> {
    entry: &'e Entry,
    contents: &'e Contents,
    objects: Option<Objects>,
    /// The folder that was last looked at, and whether no link leads to it.
    last_folder: Option<(PathBuf, bool)>,
    /// The branches and stashes of each repository.
    references: HashMap<PathBuf, Vec<Was>>,
}

impl<'e> Copies<'e> {
    pub fn new(entry: &'e Entry, contents: &'e Contents) -> Self {
        Self { entry, contents, objects: None, last_folder: None, references: HashMap::new() }
    }

    /// What is at a path, unless a link has taken the place of a folder around it.
    fn look_at(&mut self, path: &Path) -> Option<Metadata> {
        let folder = path.parent()?;
        if self.last_folder.as_ref().is_none_or(|(last, _)| last != folder) {
            self.last_folder = Some((folder.to_owned(), real_path(folder, true).is_some_and(|real| real == folder)));
        }
        self.last_folder.as_ref().filter(|(_, is_real)| *is_real).and_then(|_| path.symlink_metadata().ok())
    }

    /// How the item stands if its line has destroyed it, and else `Intact`.
    pub fn loss(&mut self, item: &Item, line_has_run: bool) -> Standing {
        let Some(stamp) = item.stamp() else { return self.of_reference(item) };
        let Some(now) = self.look_at(item.path()) else { return Standing::Missing };
        let is_the_same_file = stamp.is_of_the_same_file(&Stamp::of(&now));
        // A file that was to be deleted and is still there has been changed by someone else.
        if item.is_only_removed && is_the_same_file && !line_has_run && now.is_file() {
            return Standing::Intact;
        }
        let is_intact = match &item.was {
            Was::File { stamp, copy } => now.is_file() && self.holds_the_same(item.path(), stamp, copy, &now),
            Was::Link { target, .. } => fs::read_link(item.path()).is_ok_and(|now| now.as_os_str() == target),
            _ => now.is_dir(),
        };
        if is_intact { Standing::Intact } else { Standing::Different }
    }

    fn of_reference(&mut self, item: &Item) -> Standing {
        let all = || [git::branches(item.path()), git::stashes(item.path())].concat();
        let is_there = |now: &Was| match (now, &item.was) {
            (Was::Branch { name, .. }, Was::Branch { name: kept, .. }) => name == kept,
            (Was::Stash { commit, .. }, Was::Stash { commit: kept, .. }) => commit == kept,
            _ => false,
        };
        let references = self.references.entry(item.path().to_owned()).or_insert_with(all);
        if !references.iter().any(is_there) {
            return Standing::Missing;
        }
        match (&item.was, Checkout::around(item.path())) {
            (Was::Branch { name, commit }, Some(checkout))
                if !references.contains(&item.was) && checkout.has_never_been_at(name, commit) =>
            {
                Standing::Different
            }
            _ => Standing::Intact,
        }
    }

    fn holds_the_same(&mut self, path: &Path, stamp: &Stamp, copy: &CopyOf, now: &Metadata) -> bool {
        let now = Stamp::of(now);
        if now.size != stamp.size || now.access.mode != stamp.access.mode {
            return false;
        }
        let kept_hash = match copy {
            CopyOf::Packed { hash, .. } => Some(blake3::Hash::from(*hash)),
            // These are many or large, so their times are believed.
            _ if stamp.is_unwritten(&now) => return true,
            _ => {
                let mut hasher = blake3::Hasher::new();
                self.write(path, stamp, copy, &mut hasher).ok().map(|()| hasher.finalize())
            }
        };
        let hash = File::open(path).and_then(|file| Ok(blake3::Hasher::new().update_reader(file)?.finalize()));
        hash.is_ok_and(|hash| Some(hash) == kept_hash)
    }

    /// Writes out a file's kept bytes. If it fails, what it has written must not be used.
    pub fn write(&mut self, path: &Path, stamp: &Stamp, copy: &CopyOf, to: &mut impl Write) -> io::Result<()> {
        let is_sound = match copy {
            CopyOf::Packed { offset, hash } => {
                let mut hashing = Hashing { to, hasher: blake3::Hasher::new() };
                io::copy(&mut self.entry.packed(self.contents, *offset, stamp.size)?, &mut hashing)?;
                hashing.hasher.finalize() == *hash
            }
            CopyOf::Shared { number } => {
                let mut file = File::open(self.entry.shared(*number))?;
                io::copy(&mut file, to)?;
                stamp.is_unwritten(&Stamp::of(&file.metadata()?))
            }
            CopyOf::Blob { id } => {
                let checkout = Checkout::around(path).ok_or_else(|| io::Error::other("its repository has gone"))?;
                let running = self.objects.take().filter(|objects| objects.root == checkout.root);
                let mut objects = running.map_or_else(|| Objects::of(&checkout.root), Ok)?;
                objects.write(id, to)?;
                self.objects = Some(objects);
                true
            }
        };
        if is_sound { Ok(()) } else { Err(io::Error::other("its copy has changed since it was made")) }
    }
}

struct Hashing<'w, W> {
    to: &'w mut W,
    hasher: blake3::Hasher,
}

impl<W: Write> Write for Hashing<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let length = self.to.write(bytes)?;
        self.hasher.update(&bytes[..length]);
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.to.flush()
    }
}
