//! The table: its layers merged into the rules, tools, wrappers, formats and settings that apply.

mod arguments;
pub mod builtin;
mod cmdlet;
pub mod format;
pub mod format_index;
mod glob;
mod layers;
pub mod line_pattern;
mod lists;
mod never;
mod operation;
mod pattern;
pub mod read;
mod salvage;
mod schema;
mod standing;
mod tool;
mod trust;
mod wrapper;

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

pub use arguments::{Arguments, Matched, Opt, program_name, read_option};
pub use cmdlet::Cmdlet;
pub use format::{Format, Shape};
pub use glob::{is_listed, is_one_of, path_ends_with, path_matches, stars_match, with_regex};
pub use layers::{Layer, PROJECT_FOLDER, Source};
pub use lists::{Lists, Secrets};
pub use never::why_never;
pub use operation::{Act, Chosen, Loses, Operation};
pub use pattern::{Glob, Pattern, Patterns};
pub use read::Problem;
pub use schema::{Action, AllowList, Decision, Effect, Examples, FailMode, File, Form, Routing, Rule, Test, Waits};
pub use standing::Layered;
pub use tool::{Files, Filter, Filters, Scripts, Target, Tool};
pub use trust::Project;
pub use wrapper::{Runs, Within, Wrapper};

use crate::shell::Dialect;
use crate::system::{self, Folders};
use builtin::Builtin;
use layers::Layers;
use schema::Entry;
use standing::Index;

/// The settings' defaults.
const BUDGET: usize = 2000;
const LEDGER_DAYS: u32 = 90;
const ORIGINALS_DAYS: u32 = 7;
const UNDO_DAYS: u32 = 7;
const UNDO_MEGABYTES: u32 = 2000;

/// What a line says about the output that it will print.
#[derive(Clone, Debug, Default)]
pub struct Hint {
    /// The output must pass unchanged: a file read, or a format that was asked for exactly.
    pub exact: bool,
    pub shapes: Vec<Shape>,
    /// The words of each command whose output is seen, without wrappers and global options.
    pub commands: Vec<Vec<String>>,
    /// Those of them that pick lines out, as `grep` does.
    pub selectors: Vec<Vec<String>>,
    /// Whether one of them prints lines that no shape speaks for, as in `make; ls`.
    pub mixed: bool,
    /// The largest that their rules ask for.
    pub budget: Option<usize>,
}

/// The settings in force; `docs/configuration.md` describes them.
#[derive(Clone, Debug)]
pub struct Settings {
    pub route: Routing,
    pub routes: BTreeMap<String, Routing>,
    pub prefer: Form,
    pub budget: usize,
    pub fail_mode: FailMode,
    pub redact: bool,
    pub ledger: bool,
    pub ledger_days: u32,
    pub originals_days: u32,
    pub undo: bool,
    pub undo_days: u32,
    pub undo_megabytes: u32,
    pub trace: bool,
    pub inject: bool,
    pub mcp: bool,
    /// Nothing is rewritten or condensed. No file says so, but a variable or `off` does.
    pub raw: bool,
}

pub struct Table {
    builtin: Builtin,
    layers: Layers,
    index: Index,
    formats: Vec<Format>,
    lists: OnceCell<Lists>,
    secrets: OnceCell<Secrets>,
    pub settings: Settings,
}

impl Settings {
    pub fn undo_bytes(&self) -> u64 {
        u64::from(self.undo_megabytes) * 1_000_000
    }

    pub fn undo_milliseconds(&self) -> i64 {
        i64::from(self.undo_days) * 24 * 60 * 60 * 1000
    }
}

impl Action {
    /// Whether a command that meets it does not simply run.
    pub fn stops(self) -> bool {
        matches!(self, Self::Ask | Self::Block | Self::Replace)
    }

    /// Whether it can only make policy stricter.
    pub fn is_policy(self) -> bool {
        self.stops() || self == Self::Warn
    }

    pub fn is_rewriting(self) -> bool {
        matches!(self, Self::Proxy | Self::Compact | Self::Keep)
    }
}

impl std::fmt::Display for Action {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

fn is_absent(error: &std::io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

impl Table {
    /// Every layer that applies in `cwd`.
    pub fn load(folders: &Folders, cwd: &Path) -> Self {
        Self::merge(Layers::find(folders, cwd))
    }

    /// The built-in table alone.
    pub fn builtin() -> Self {
        Self::merge(Layers::default())
    }

    /// The built-in table under these texts, as if they were the user's files.
    pub fn with_texts(files: &[(PathBuf, String)]) -> Self {
        let mut layers = Layers::default();
        layers.add(files, Layer::User);
        Self::merge(layers)
    }

    fn merge(layers: Layers) -> Self {
        let files = || layers.sources.iter().map(|source| &source.file);
        let switch = |key: fn(&File) -> Option<bool>, default| files().find_map(key).unwrap_or(default);
        let fails_closed = files().any(|file| file.fail_mode == Some(FailMode::Block)) || layers.fails_closed;
        // What is stored belongs to no one project.
        let own = || layers.sources.iter().filter(|source| source.layer != Layer::Project).map(|source| &source.file);
        let settings = Settings {
            route: files().find_map(|file| file.route).unwrap_or_default(),
            routes: files().rev().flat_map(|file| file.routes.clone()).collect(),
            prefer: files().find_map(|file| file.prefer).unwrap_or_default(),
            budget: files().find_map(|file| file.budget).unwrap_or(BUDGET),
            fail_mode: if fails_closed { FailMode::Block } else { FailMode::Allow },
            redact: files().any(|file| file.redact == Some(true)) || system::is_set("RTK_LIKE_REDACT"),
            ledger: switch(|file| file.ledger, true),
            ledger_days: own().find_map(|file| file.ledger_days).unwrap_or(LEDGER_DAYS),
            originals_days: own().find_map(|file| file.originals_days).unwrap_or(ORIGINALS_DAYS),
            undo: switch(|file| file.undo, true),
            undo_days: own().find_map(|file| file.undo_days).unwrap_or(UNDO_DAYS),
            undo_megabytes: own().find_map(|file| file.undo_megabytes).unwrap_or(UNDO_MEGABYTES),
            trace: switch(|file| file.trace, false),
            inject: switch(|file| file.inject, true),
            mcp: switch(|file| file.mcp, false),
            raw: false,
        };
        let mut ids = HashSet::new();
        let formats = files().flat_map(|file| &file.format).filter(|format| ids.insert(&format.id)).cloned().collect();
        let index = Index::new(&layers.sources);
        Self {
            builtin: Builtin::new(),
            layers,
            index,
            formats,
            lists: OnceCell::new(),
            secrets: OnceCell::new(),
            settings,
        }
    }

    pub fn sources(&self) -> &[Source] {
        &self.layers.sources
    }

    pub fn projects(&self) -> &[Project] {
        &self.layers.projects
    }

    pub fn problems(&self) -> &[Problem] {
        &self.layers.problems
    }

    /// The formats from the layers above the built-in one. Each replaces a built-in format with its id.
    pub fn layered_formats(&self) -> &[Format] {
        &self.formats
    }

    /// The built-in lists, with what each layer adds to them.
    pub fn lists(&self) -> &Lists {
        self.lists.get_or_init(|| {
            let mut lists: Lists = postcard::from_bytes(builtin::LISTS).unwrap_or_default();
            self.sources().iter().for_each(|source| lists.extend(&source.file.lists));
            lists
        })
    }

    /// The globs that a path glob stands for: those of a list if it names one, or else itself.
    pub fn path_globs<'a>(&'a self, glob: &'a Glob) -> &'a [Glob] {
        match glob.alternatives().next() {
            Some("$SYSTEM") => &self.lists().system_folders,
            Some("$CACHES") => &self.lists().caches,
            _ => std::slice::from_ref(glob),
        }
    }

    pub fn secrets(&self) -> &Secrets {
        self.secrets.get_or_init(|| {
            let mut secrets: Secrets = postcard::from_bytes(builtin::SECRETS).unwrap_or_default();
            self.sources().iter().for_each(|source| secrets.extend(&source.file.secrets));
            secrets
        })
    }

    /// How a program reads its arguments, under any of its names. `authoritative` leaves out what users and projects
    /// say about that.
    pub fn tools(&self, program: &str, dialect: Dialect, authoritative: bool) -> Vec<&Tool> {
        let named = |name: &str| -> Vec<&Tool> {
            let sources = self.sources().iter().filter(|source| !authoritative || source.layer == Layer::System);
            let all = self.builtin.tools(name).chain(sources.flat_map(|source| &source.file.tool));
            all.filter(|tool| tool.dialect.is_none_or(|own| own == dialect) && tool.name.matches_caseless(name))
                .collect()
        };
        let mut tools = named(program);
        if let Some(usual) = tools.iter().find_map(|tool| tool.is.as_deref()) {
            tools.extend(named(usual));
        }
        tools
    }

    /// The wrappers that may apply to a program. The built-in ones come first, so that no layer can hide a command.
    pub fn wrappers(&self, names: &[&str]) -> impl Iterator<Item = &Wrapper> + use<'_> {
        self.builtin.wrappers(names).chain(self.sources().iter().flat_map(|source| &source.file.wrapper))
    }

    pub fn builtin_cmdlet(&self, name: &str) -> Option<&Cmdlet> {
        self.builtin.cmdlet(name)
    }

    pub fn layered_cmdlet(&self, name: &str) -> Option<&Cmdlet> {
        let mut all = self.sources().iter().flat_map(|source| &source.file.cmdlet);
        all.find(|cmdlet| cmdlet.names().any(|own| own.eq_ignore_ascii_case(name)))
    }

    /// The operations that may apply to a command.
    pub fn operations(&self, arguments: &Arguments) -> impl Iterator<Item = &Operation> {
        self.builtin.operations(arguments).chain(self.layered_operations())
    }

    pub fn all_operations(&self) -> impl Iterator<Item = &Operation> {
        self.builtin.all().filter_map(Entry::operation).chain(self.layered_operations())
    }

    fn layered_operations(&self) -> impl Iterator<Item = &Operation> {
        self.sources().iter().flat_map(|source| &source.file.operation)
    }
}
