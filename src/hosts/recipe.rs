//! What a host wants in which file. `setup` puts it there.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::system;
use crate::table::Routing;

/// What the user asked for.
#[derive(Clone, Debug, Default)]
pub struct Wanted {
    pub home: PathBuf,
    pub project: Option<PathBuf>,
    /// Write a plugin folder here, not settings.
    pub plugin: Option<PathBuf>,
    pub trace: bool,
    pub mcp: bool,
    pub fails_closed: bool,
    pub route: Routing,
}

impl Wanted {
    /// Files that are shared with a team name the binary; the user's own give its path, as an editor's PATH may lack it.
    pub(super) fn binary_path(&self) -> String {
        let shared = self.project.is_some() || self.plugin.is_some();
        if shared { system::own_name().to_owned() } else { system::own_path().to_string_lossy().into_owned() }
    }

    pub(super) fn binary(&self) -> String {
        system::program_word(self.binary_path().as_ref())
    }

    /// Some hosts block every call when a hook fails, and some run other hosts' hooks. So a missing binary is no failure.
    pub(super) fn command(&self, host: &str) -> String {
        self.command_or(host, " || true")
    }

    /// `or` says what a failure of the hook means. The shells of Windows have no such syntax in common.
    pub(super) fn command_or(&self, host: &str, or: &str) -> String {
        let (flag, or) = (if host.is_empty() { "" } else { " --host " }, if system::HAS_POSIX_SHELL { or } else { "" });
        format!("{} hook{flag}{host}{or}", self.binary())
    }

    /// Tracing wants to hear of every tool.
    pub(super) fn matcher<'a>(&self, tools: &'a str) -> Option<&'a str> {
        (!self.trace).then_some(tools)
    }

    pub(super) fn folder(&self, of_user: PathBuf, in_project: &str) -> PathBuf {
        self.project.as_ref().map_or(of_user, |project| project.join(in_project))
    }

    /// A folder that has the same name at home and in a project.
    pub(super) fn dotted(&self, name: &str) -> PathBuf {
        self.folder(self.home.join(name), name)
    }

    /// The files of this name whose settings apply: the user's, and in a project also its own.
    pub(super) fn files_in_force(&self, of_user: &Path, in_project: &str, name: &str) -> Vec<PathBuf> {
        let of_project = self.project.as_ref().map(|project| project.join(in_project).join(name));
        [of_user.join(name)].into_iter().chain(of_project).collect()
    }
}

#[derive(Default)]
pub struct Recipe {
    pub edits: Vec<Edit>,
    /// What an earlier `init` wrote, and is to be taken out.
    pub retired: Vec<Edit>,
    /// What the user still has to do or know.
    pub advice: Option<&'static str>,
    /// A step that is the user's, and is seen not to be taken yet.
    pub lacks: Option<&'static str>,
    /// Text to paste, for a host that has no file on this machine.
    pub printed: Option<String>,
    /// The host's own settings that would keep it from running the hook.
    pub switches: Vec<Switch>,
}

/// Hooks are off if the JSON or TOML file has `off` at these keys, or a list that holds it.
pub struct Switch {
    pub path: PathBuf,
    pub keys: &'static [&'static str],
    pub off: Value,
}

/// The same switch in each of these files.
pub(super) fn switches(files: &[PathBuf], keys: &'static [&'static str], off: impl Into<Value>) -> Vec<Switch> {
    let off = off.into();
    files.iter().map(|path| Switch { path: path.clone(), keys, off: off.clone() }).collect()
}

/// What a JSON file with comments holds; `Null` if it is missing or broken.
pub(super) fn settings_in(path: &Path) -> Value {
    let text = std::fs::read_to_string(path).unwrap_or_default();
    let read = jsonc_parser::parse_to_serde_value(text.trim_start_matches('\u{feff}'), &Default::default());
    read.ok().filter(Value::is_object).unwrap_or_default()
}

impl From<Edit> for Recipe {
    fn from(edit: Edit) -> Self {
        Self { edits: vec![edit], ..Self::default() }
    }
}

pub struct Edit {
    pub path: PathBuf,
    pub content: Content,
}

pub enum Content {
    /// Entries in a file that is the user's.
    Json(Vec<Item>),
    Toml(Vec<Item>),
    /// A file that is wholly ours.
    Whole(String),
    /// A line in a script that is the user's.
    Line(String),
}

impl Edit {
    pub(super) fn json(path: PathBuf, items: Vec<Item>) -> Self {
        Self { path, content: Content::Json(items) }
    }

    pub(super) fn toml(path: PathBuf, items: Vec<Item>) -> Self {
        Self { path, content: Content::Toml(items) }
    }

    pub(super) fn file(path: PathBuf, text: &str) -> Self {
        Self { path, content: Content::Whole(text.to_owned()) }
    }
}

/// A value at a path of keys.
pub struct Item {
    pub keys: Vec<String>,
    pub value: Value,
    pub how: How,
}

#[derive(Clone, Copy, PartialEq)]
pub enum How {
    Append,
    /// Append, but only to a list that is there: creating it would exclude everything else.
    Join,
    Set,
    /// Set if absent, and leave in place afterwards.
    Default,
}

impl Item {
    fn new(keys: &[&str], value: Value, how: How) -> Self {
        Self { keys: keys.iter().map(|&key| key.to_owned()).collect(), value, how }
    }

    pub fn append(keys: &[&str], value: Value) -> Self {
        Self::new(keys, value, How::Append)
    }

    pub fn join(keys: &[&str], value: Value) -> Self {
        Self::new(keys, value, How::Join)
    }

    pub fn set(keys: &[&str], value: Value) -> Self {
        Self::new(keys, value, How::Set)
    }

    pub fn default_to(keys: &[&str], value: Value) -> Self {
        Self::new(keys, value, How::Default)
    }
}

/// One hook under each event, in Claude Code's layout. Only tools' events take the matcher.
pub(super) fn hook_groups<'a>(
    events: impl IntoIterator<Item = &'a str>,
    matcher: Option<&str>,
    hook: &Value,
) -> Vec<Item> {
    let group = |event: &str| match matcher.filter(|_| event.contains("Tool")) {
        Some(matcher) => json!({ "matcher": matcher, "hooks": [hook] }),
        None => json!({ "hooks": [hook] }),
    };
    events.into_iter().map(|event| Item::append(&["hooks", event], group(event))).collect()
}
