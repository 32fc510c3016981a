//! The built-in table, indexed by the build script and decoded entry by entry as lines need it.

use std::cell::OnceCell;

use super::schema::Entry;

include!(concat!(env!("OUT_DIR"), "/table.rs"));

pub(super) struct Builtin {
    decoded: Vec<OnceCell<Option<Entry>>>,
}

impl Builtin {
    pub fn new() -> Self {
        Self { decoded: std::iter::repeat_with(OnceCell::new).take(ENTRIES.len()).collect() }
    }

    /// The entries that may apply to a program, in the table's order.
    pub fn entries(&self, program: &str) -> impl Iterator<Item = &Entry> {
        let named = BY_NAME.binary_search_by_key(&program, |row| row.0).ok().map(|index| &BY_NAME[index]);
        let prefixed = BY_PREFIX.iter().filter(|row| program.starts_with(row.0));
        let mut numbers: Vec<u16> = prefixed.chain(named).flat_map(|row| row.1).copied().collect();
        numbers.sort_unstable();
        numbers.dedup();
        numbers.into_iter().filter_map(|number| self.entry(number.into()))
    }

    pub fn all(&self) -> impl Iterator<Item = &Entry> {
        (0..ENTRIES.len()).filter_map(|number| self.entry(number))
    }

    fn entry(&self, number: usize) -> Option<&Entry> {
        self.decoded[number].get_or_init(|| postcard::from_bytes(ENTRIES[number]).ok()).as_ref()
    }
}
