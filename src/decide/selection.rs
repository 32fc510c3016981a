//! The paths that a word of a command stands for, in a form that can be looked up on the disk.

use std::path::{Path, PathBuf};

use super::path::{UNKNOWN, is_absolute, resolve};
use super::surroundings::{ALL_BELOW, Surroundings};

#[derive(Clone, Debug, PartialEq)]
pub struct Selection {
    /// The part before any glob. It may hold `..`, since only the disk tells where that leads.
    pub start: PathBuf,
    pub steps: Vec<Step>,
    /// The command takes only some of these paths, and the line does not tell which.
    pub is_narrowed: bool,
    /// The word ends in `/` or `/.`, so a link at its end is followed.
    pub is_entered: bool,
}

/// One move from a folder to what is in it.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Name(String),
    /// The names that fit, and the name that is spelled just so: `[id].tsx` may have been in quotes.
    Glob(String),
    /// The path itself, and all that is below it.
    AnyDepth,
}

impl Selection {
    /// `None` if only running the line would tell the paths.
    pub fn of(typed: &str, at: &Surroundings) -> Option<Self> {
        let known = without_filter(typed);
        if is_unknown(known) || (!is_absolute(known) && is_unknown(&at.cwd)) {
            return None;
        }
        let first_glob = known.find(GLOB_CHARACTERS).map(|at| known[..at].rfind('/').map_or(0, |slash| slash + 1));
        let (literal, rest) = known.split_at(first_glob.unwrap_or(known.len()));
        let start =
            if at.is_like_windows() { resolve(&at.cwd, literal).into() } else { Path::new(&at.cwd).join(literal) };
        Some(Self {
            start,
            steps: rest.split('/').filter(|name| !name.is_empty()).map(Step::of).collect(),
            is_narrowed: known != typed,
            is_entered: known.ends_with('/') || known.ends_with("/."),
        })
    }

    /// Whether it is all that lies below a folder, whatever its name.
    pub fn is_a_whole_listing(&self) -> bool {
        self.steps.last() == Some(&Step::AnyDepth)
    }
}

const GLOB_CHARACTERS: [char; 4] = ['*', '?', '[', '{'];

/// Whether expansion has left a value in the text that the line does not tell.
pub fn is_unknown(text: &str) -> bool {
    text.contains(UNKNOWN) || text.contains("${")
}

/// The whole listing of which a filter has left some paths. Any other text comes back as it is.
pub fn without_filter(typed: &str) -> &str {
    let listing = typed.strip_suffix(UNKNOWN).and_then(|rest| rest.strip_suffix('/'));
    listing.filter(|listing| listing.ends_with(ALL_BELOW)).unwrap_or(typed)
}

impl Step {
    fn of(name: &str) -> Self {
        if name == "**" {
            Self::AnyDepth
        } else if name.contains(GLOB_CHARACTERS) {
            Self::Glob(name.to_owned())
        } else {
            Self::Name(name.to_owned())
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn selection(typed: &str) -> Option<Selection> {
        Selection::of(typed, &Surroundings { cwd: "/app/[id]".to_owned(), ..Surroundings::default() })
    }

    #[test]
    fn a_word_is_a_start_and_the_steps_from_its_first_glob_on() {
        let found = selection("../src/*/x.py").unwrap();
        assert_eq!(found.start, Path::new("/app/[id]/../src"));
        assert_eq!(found.steps, [Step::Glob("*".into()), Step::Name("x.py".into())]);
        assert_eq!(selection("/etc/hosts").unwrap().steps, []);
    }

    #[test]
    fn a_filtered_listing_is_narrowed_and_any_other_unknown_value_selects_nothing() {
        let found = selection("data/**/$?").unwrap();
        assert!(found.is_narrowed && found.is_a_whole_listing());
        for typed in ["$?", "data/$?", "${OUT}/x", "a$?/**/$?"] {
            assert_eq!(selection(typed), None, "{typed}");
        }
    }
}
