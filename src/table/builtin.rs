//! The built-in table, indexed by the build script and decoded entry by entry as lines need it.

use std::cell::OnceCell;

use super::arguments::Arguments;
use super::cmdlet::Cmdlet;
use super::glob::lower;
use super::operation::Operation;
use super::schema::Entry;
use super::tool::Tool;
use super::wrapper::Wrapper;

include!(concat!(env!("OUT_DIR"), "/table.rs"));

/// What is known of an entry without decoding it.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// With the words of which a command needs one to match, if its patterns name any.
    Rule(&'static str),
    Operation(&'static str),
    /// A rule about what is done to paths.
    PathRule,
    Tool,
    Wrapper,
    Cmdlet,
}

/// Which rules are worth decoding for a command, besides those that name it.
#[derive(Clone, Copy)]
pub struct Wanted {
    pub path_rules: bool,
    pub for_unknown: bool,
}

pub(super) struct Builtin {
    decoded: Vec<OnceCell<Option<Box<Entry>>>>,
}

impl Builtin {
    pub fn new() -> Self {
        Self { decoded: std::iter::repeat_with(OnceCell::new).take(ENTRIES.len()).collect() }
    }

    /// The rules that may apply to a command.
    pub fn rules(&self, arguments: &Arguments, wanted: Wanted) -> impl Iterator<Item = &Entry> {
        let mut numbers = numbers(&arguments.names(), |kind| match kind {
            Kind::Rule(needed) => has_one_of(arguments, needed),
            kind => kind == Kind::PathRule && wanted.path_rules,
        });
        numbers.extend(FOR_UNKNOWN.iter().filter(|_| wanted.for_unknown));
        self.entries(numbers)
    }

    pub fn operations(&self, arguments: &Arguments) -> impl Iterator<Item = &Operation> {
        let is_wanted = |kind| matches!(kind, Kind::Operation(needed) if has_one_of(arguments, needed));
        self.entries(numbers(&arguments.names(), is_wanted)).filter_map(Entry::operation)
    }

    pub fn tools(&self, program: &str) -> impl Iterator<Item = &Tool> {
        self.entries(numbers(&[program], |kind| kind == Kind::Tool)).filter_map(|entry| match entry {
            Entry::Tool(tool) => Some(&**tool),
            _ => None,
        })
    }

    pub fn wrappers(&self, names: &[&str]) -> impl Iterator<Item = &Wrapper> + use<'_> {
        self.entries(numbers(names, |kind| kind == Kind::Wrapper)).filter_map(|entry| match entry {
            Entry::Wrapper(wrapper) => Some(&**wrapper),
            _ => None,
        })
    }

    pub fn cmdlet(&self, name: &str) -> Option<&Cmdlet> {
        self.entries(numbers(&[name], |kind| kind == Kind::Cmdlet)).find_map(|entry| match entry {
            Entry::Cmdlet(cmdlet) => Some(&**cmdlet),
            _ => None,
        })
    }

    pub fn all(&self) -> impl Iterator<Item = &Entry> {
        self.entries((0..).take(ENTRIES.len()).collect())
    }

    /// Whether an entry is about this program, and not about every one.
    pub fn names(program: &str) -> bool {
        let program = &*lower(program);
        BY_NAME.binary_search_by_key(&program, |row| row.0).is_ok()
            || BY_PREFIX.iter().any(|row| !row.0.is_empty() && program.starts_with(row.0))
    }

    fn entries(&self, numbers: Vec<u16>) -> impl Iterator<Item = &Entry> {
        numbers.into_iter().map(usize::from).filter_map(|number| {
            self.decoded[number].get_or_init(|| postcard::from_bytes(ENTRIES[number].1).ok()).as_deref()
        })
    }
}

impl Entry {
    pub(super) fn operation(&self) -> Option<&Operation> {
        match self {
            Self::Operation(operation) => Some(operation),
            _ => None,
        }
    }
}

fn has_one_of(arguments: &Arguments, needed: &str) -> bool {
    let is_given = |needed: &[u8]| arguments.words.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(needed));
    needed.is_empty() || needed.as_bytes().split(|&byte| byte == b' ').any(is_given)
}

/// The entries for a program with these names, in the table's order.
fn numbers(names: &[&str], wanted: impl Fn(Kind) -> bool) -> Vec<u16> {
    let names: Vec<_> = names.iter().map(|name| lower(name)).collect();
    let named = names.iter().filter_map(|name| BY_NAME.binary_search_by_key(&&**name, |row| row.0).ok());
    let prefixed = BY_PREFIX.iter().filter(|row| names.iter().any(|name| name.starts_with(row.0)));
    let all = prefixed.chain(named.map(|index| &BY_NAME[index])).flat_map(|row| row.1).copied();
    let mut numbers: Vec<_> = all.filter(|&number| wanted(ENTRIES[usize::from(number)].0)).collect();
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}
