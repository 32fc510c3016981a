//! Losses that nobody means: many files moved onto one name, and output sent to the file that it is made from.

use std::path::Path;

use super::expand::Field;
use super::invocation::Invocation;
use super::path::{UNKNOWN, is_absolute};
use super::selection::is_unknown;
use super::touch::Touch;
use super::walk::Walk;
use crate::table::Act;

/// How many earlier stages of a pipeline are looked at, which keeps a very long one linear.
const STAGES: usize = 16;

impl Walk<'_> {
    /// Whether it moves one of a loop's files to a name that is the same each time, and is no folder.
    pub fn note_collision(&self, invocation: &mut Invocation, fields: &[Field]) {
        let [.., source, target] = invocation.arguments.operands[..] else { return };
        let has = |act| invocation.touches.iter().any(|touch| touch.act == act);
        let is_repeated = fields[source].varies && !fields[target].varies;
        if !is_repeated || !has(Act::Move) || fields[target].text.ends_with('/') || invocation.surroundings.remote {
            return;
        }
        let path = invocation.surroundings.resolve(&fields[target].plain());
        let is_overwritten = invocation.touches.iter().any(|touch| touch.act == Act::Overwrite && touch.path == path);
        let is_known = fields[target].fixed || (is_absolute(&path) && !is_unknown(&path));
        if is_overwritten && is_known && !self.disk.may_be_a_folder(&path) {
            invocation.touch(Act::Collide, Path::new(&path));
        }
    }

    /// Whether this invocation, or a redirect of it, empties a file that it, or a stage before it, is yet to read.
    pub fn note_emptied_input(&mut self, index: usize) {
        let invocation = &self.invocations[index];
        let empties =
            |touch: &&Touch| touch.act == Act::Overwrite && (touch.by_redirect || invocation.writes_its_input());
        let mut emptied: Vec<_> = invocation.touches.iter().filter(empties).map(|touch| touch.path.clone()).collect();
        emptied.extend(self.emptied_for_its_group(index));
        if emptied.is_empty() {
            return;
        }
        let stages = invocation.surroundings.input.upstream.clone().rev().take(STAGES);
        let readers = stages.chain(index..invocation.descendants_end).filter_map(|reader| self.invocations.get(reader));
        let readers = readers.filter(|reader| reader.surroundings.remote == invocation.surroundings.remote);
        let read = readers.flat_map(|reader| {
            reader.files_read().chain(reader.files_converted()).map(|file| reader.surroundings.resolve(file))
        });
        // Two paths that the line does not tell look alike, and need not be.
        let mut known = read.filter(|path| !path.ends_with(UNKNOWN) && !path.starts_with("/dev/"));
        let both = known.find(|path| emptied.contains(path));
        drop(known);
        if let Some(path) = both {
            self.invocations[index].touch(Act::EmptyInput, Path::new(&path));
        }
    }

    /// The files that the redirect of a `{ … }` or `( … )` around it has emptied. Only the first command has that redirect.
    fn emptied_for_its_group(&self, index: usize) -> Vec<String> {
        let mut emptied = Vec::new();
        let Some(own_start) = start_of(&self.invocations[index]) else { return emptied };
        for first in self.invocations[..index].iter().rev().take(STAGES) {
            for redirect in &first.redirects {
                let inside = redirect.group.as_deref().and_then(|group| group.strip_prefix(['{', '(']));
                let touch = &first.touches[redirect.touch];
                if let Some((inside, start)) = inside.zip(start_of(first))
                    && own_start < start + inside.trim_start().len()
                    && touch.act == Act::Overwrite
                {
                    emptied.push(touch.path.clone());
                }
            }
        }
        emptied
    }
}

fn start_of(invocation: &Invocation) -> Option<usize> {
    Some(invocation.spans.first()?.as_ref()?.start)
}
