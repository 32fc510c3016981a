//! The built-in table, indexed by the build script and decoded entry by entry as lines need it.

use std::cell::OnceCell;

use super::schema::{Entry, Tool, Wrapper};

include!(concat!(env!("OUT_DIR"), "/table.rs"));

/// What is known of an entry without decoding it.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// With the words of which a command needs one to match, if its patterns name any.
    Rule(&'static str),
    Tool,
    Wrapper,
}

pub(super) struct Builtin {
    decoded: Vec<OnceCell<Option<Box<Entry>>>>,
}

impl Builtin {
    pub fn new() -> Self {
        Self { decoded: std::iter::repeat_with(OnceCell::new).take(ENTRIES.len()).collect() }
    }

    /// The rules that may apply to a command with this program and these words.
    pub fn rules(&self, program: &str, words: &[String]) -> impl Iterator<Item = &Entry> {
        let has_one_of =
            |needed: &str| needed.is_empty() || needed.split(' ').any(|needed| words.iter().any(|word| word == needed));
        self.entries(program, move |kind| matches!(kind, Kind::Rule(needed) if has_one_of(needed)))
    }

    pub fn tools(&self, program: &str) -> impl Iterator<Item = &Tool> {
        self.entries(program, |kind| kind == Kind::Tool).filter_map(|entry| match entry {
            Entry::Tool(tool) => Some(&**tool),
            _ => None,
        })
    }

    pub fn wrappers(&self, program: &str) -> impl Iterator<Item = &Wrapper> {
        self.entries(program, |kind| kind == Kind::Wrapper).filter_map(|entry| match entry {
            Entry::Wrapper(wrapper) => Some(&**wrapper),
            _ => None,
        })
    }

    pub fn all(&self) -> impl Iterator<Item = &Entry> {
        (0..ENTRIES.len()).filter_map(|number| self.entry(number))
    }

    /// In the table's order.
    fn entries(&self, program: &str, wanted: impl Fn(Kind) -> bool) -> impl Iterator<Item = &Entry> {
        let named = BY_NAME.binary_search_by_key(&program, |row| row.0).ok().map(|index| &BY_NAME[index]);
        let prefixed = BY_PREFIX.iter().filter(|row| program.starts_with(row.0));
        let numbers = prefixed.chain(named).flat_map(|row| row.1).map(|&number| usize::from(number));
        let mut numbers: Vec<_> = numbers.filter(|&number| wanted(ENTRIES[number].0)).collect();
        numbers.sort_unstable();
        numbers.dedup();
        numbers.into_iter().filter_map(|number| self.entry(number))
    }

    fn entry(&self, number: usize) -> Option<&Entry> {
        self.decoded[number].get_or_init(|| postcard::from_bytes(ENTRIES[number].1).ok()).as_deref()
    }
}
