//! What a listing command prints, as globs for the command that gets its output.

use std::borrow::Cow;
use std::ops::Range;

use super::expand::MOST_WORDS;
use super::path::UNKNOWN;
use super::place::Entry;
use super::surroundings::{ALL_BELOW, Surroundings};
use super::touch::{Disk, chosen};
use crate::table::{Act, Arguments, Operation, is_one_of};

/// How a pathspec starts that leaves files out.
const EXCLUSIONS: [&str; 3] = [":!", ":^", ":(exclude"];

impl Disk<'_> {
    /// Globs for the paths that the command prints; none if it is no such command.
    pub fn listed(&self, operations: &[&Operation], arguments: &Arguments, at: &Surroundings) -> Vec<String> {
        let mut listings = operations.iter().filter(|operation| operation.does == Some(Act::List));
        let Some((operation, matched)) = listings.find_map(|it| Some((it, it.meets(arguments)?))) else {
            return Vec::new();
        };
        // All but a few names is as good as all.
        let mut arguments = arguments.clone();
        arguments.disown(&exceptions(operation, &arguments.words));
        let mut places = chosen(operation, &arguments, matched);
        // The brackets and the negation of `find`.
        places.retain(|place| !["(", ")", "!", ","].contains(place));
        if operation.pathspecs {
            places.retain(|place| !EXCLUSIONS.iter().any(|start| place.starts_with(start)));
        }
        places.truncate(MOST_WORDS);
        places.extend(places.is_empty().then_some("."));
        let given = operation.names.iter().flat_map(|options| arguments.values(options));
        let mut names: Vec<&str> = given.filter(|name| *name != "*").take(MOST_WORDS).collect();
        if names.is_empty() && operation.narrows.as_ref().is_some_and(|glob| arguments.has(glob, matched)) {
            names.push(UNKNOWN);
        }
        let globs = |place: Cow<str>| match self.entry(&place, at) {
            Some(Entry::File) => vec![place.into_owned()],
            Some(Entry::Folder) if operation.bare_names && !place.contains('*') && at.resolve(&place) != at.cwd => {
                vec![format!(".{ALL_BELOW}/{UNKNOWN}")]
            }
            _ if names.is_empty() => vec![format!("{place}{ALL_BELOW}")],
            _ => names.iter().map(|name| format!("{place}{ALL_BELOW}/{name}")).collect(),
        };
        let places =
            places.into_iter().map(|place| if operation.pathspecs { as_glob(place) } else { at.spelled(place) });
        places.flat_map(globs).take(MOST_WORDS * 4).collect()
    }
}

/// In a pathspec a star crosses folders.
fn as_glob(pathspec: &str) -> Cow<'_, str> {
    let (folder, name) = pathspec.rsplit_once('/').unwrap_or((".", pathspec));
    if name.starts_with('*') && !pathspec.contains("**") {
        format!("{folder}{ALL_BELOW}/{name}").into()
    } else {
        pathspec.into()
    }
}

/// The words of the tests that leave paths out: the one after a negation, and all before a `-prune -o`.
fn exceptions(operation: &Operation, words: &[String]) -> Vec<Range<usize>> {
    let is_pruning =
        |pair: &[String]| is_one_of(operation.prunes.as_ref(), &pair[0]) && ["-o", "-or"].contains(&pair[1].as_str());
    let pruned_until = words.windows(2).rposition(is_pruning).unwrap_or(0);
    let first_test = words.iter().position(|word| word.starts_with(['-', '(', '!'])).unwrap_or(0);
    let mut exceptions = Vec::new();
    if first_test < pruned_until {
        exceptions.push(first_test..pruned_until);
    }
    let mut index = pruned_until;
    while index < words.len() {
        let start = index;
        index += 1;
        if is_one_of(operation.negations.as_ref(), &words[start]) {
            index = end_of_test(words, index);
            exceptions.push(start..index);
        }
    }
    exceptions
}

/// The index after the option or the bracket that starts here. An option's value is no argument by itself anyway.
fn end_of_test(words: &[String], start: usize) -> usize {
    let mut depth = 0;
    for (index, word) in words.iter().enumerate().skip(start) {
        depth += i32::from(word == "(") - i32::from(word == ")");
        if depth <= 0 {
            return index + 1;
        }
    }
    words.len()
}
