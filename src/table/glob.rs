//! Matching of globs and regular expressions, each compiled at most once and only when it has to be.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;

use globset::GlobMatcher;
use regex::bytes::{Regex, RegexBuilder};

use super::pattern::Glob;

thread_local! {
    static GLOBS: RefCell<HashMap<String, Option<GlobMatcher>>> = RefCell::default();
    static REGEXES: RefCell<HashMap<String, Option<Regex>>> = RefCell::default();
}

impl Glob {
    pub fn matches(&self, word: &str) -> bool {
        self.alternatives().any(|glob| word_matches(glob, word))
    }

    /// A program's name is matched so on every platform, since Windows and macOS find it in any letter case.
    pub fn matches_caseless(&self, word: &str) -> bool {
        let word = lower(word);
        self.alternatives().any(|glob| word_matches(&lower(glob), &word))
    }

    pub(super) fn validate(&self) -> Result<(), String> {
        let mut classes = self.alternatives().filter(|glob| needs_compiling(glob));
        classes.try_for_each(|glob| globset::Glob::new(glob).map(drop).map_err(|error| error.to_string()))
    }
}

/// In small letters, which nearly every name is in already.
pub fn lower(text: &str) -> Cow<'_, str> {
    if text.bytes().any(|byte| byte.is_ascii_uppercase()) { text.to_ascii_lowercase().into() } else { text.into() }
}

/// Whether the glob is there and matches.
pub fn is_one_of(glob: Option<&Glob>, word: &str) -> bool {
    glob.is_some_and(|glob| glob.matches(word))
}

fn needs_compiling(glob: &str) -> bool {
    glob.bytes().any(|byte| matches!(byte, b'?' | b']' | b'\\'))
}

/// Compiling a glob costs more than the rest of a hook call, so those with only stars are matched directly.
fn word_matches(glob: &str, word: &str) -> bool {
    let Some(special) = glob.bytes().position(|byte| matches!(byte, b'*' | b'?' | b'[' | b'\\')) else {
        return glob == word;
    };
    if !word.starts_with(&glob[..special]) {
        return false;
    }
    if needs_compiling(glob) {
        return GLOBS.with_borrow_mut(|globs| {
            let compile = || globset::Glob::new(glob).ok().map(|glob| glob.compile_matcher());
            globs.entry(glob.to_owned()).or_insert_with(compile).as_ref().is_some_and(|glob| glob.is_match(word))
        });
    }
    stars_match(glob, word)
}

/// Matches a pattern in which only `*` is special.
pub fn stars_match(glob: &str, word: &str) -> bool {
    let Some((front, last)) = glob.rsplit_once('*') else { return glob == word };
    let mut pieces = front.split('*');
    let rest = word.strip_prefix(pieces.next().unwrap_or_default());
    let rest = rest.and_then(|rest| pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1)));
    rest.is_some_and(|rest| rest.ends_with(last))
}

pub fn is_listed(list: &[String], text: &str) -> bool {
    let may_begin = |entry: &&String| entry.starts_with('*') || entry.as_bytes().first() == text.as_bytes().first();
    list.iter().filter(may_begin).any(|entry| stars_match(entry, text))
}

/// Matches a path segment by segment; `**` stands for any number of segments.
pub fn path_matches(glob: &str, path: &str) -> bool {
    fn first_segment(text: &str) -> Option<(&str, &str)> {
        let text = text.trim_start_matches('/');
        (!text.is_empty()).then(|| text.split_at(text.bytes().position(|byte| byte == b'/').unwrap_or(text.len())))
    }
    match (first_segment(glob), first_segment(path)) {
        (Some(("**", globs)), _) => path_ends_with(globs, path),
        (Some((glob, globs)), Some((name, names))) => word_matches(glob, name) && path_matches(globs, names),
        (globs, names) => globs.is_none() && names.is_none(),
    }
}

/// Whether the glob matches the path from one of its segments on.
pub fn path_ends_with(glob: &str, path: &str) -> bool {
    let starts = path.bytes().enumerate().filter(|&(_, byte)| byte == b'/').map(|(at, _)| at);
    [0, path.len()].into_iter().chain(starts).any(|start| path_matches(glob, &path[start..]))
}

/// Without Unicode classes a pattern compiles twenty times faster, so they are used only where it names them.
pub(super) fn compile(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern).unicode(!pattern.is_ascii() || pattern.contains("\\p")).build()
}

/// Calls `visit` with the compiled form of one of the table's regular expressions, which loading has validated.
pub fn with_regex<T>(pattern: &str, visit: impl FnOnce(&Regex) -> T) -> Option<T> {
    REGEXES.with_borrow_mut(|regexes| {
        regexes.entry(pattern.to_owned()).or_insert_with(|| compile(pattern).ok()).as_ref().map(visit)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn the_direct_match_agrees_with_globset(glob in "[ab]{0,2}(\\*[ab]{1,2}){0,3}\\*?", word in "[ab]{0,8}") {
            let compiled = globset::Glob::new(&glob).unwrap().compile_matcher();
            prop_assert_eq!(word_matches(&glob, &word), compiled.is_match(&word));
        }
    }

    #[test]
    fn a_star_stays_inside_its_segment() {
        assert!(path_matches("/var/*", "/var/lib"));
        assert!(!path_matches("/var/*", "/var/lib/apt"));
        assert!(path_matches("**/.git/**", "/a/b/.git"));
    }
}
