//! What a command does to which paths, by the table's operations and a look at the disk.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use super::code::first_arguments;
use super::expand::{MOST_VALUES, MOST_WORDS};
use super::path::{LONGEST_PATH, UNKNOWN, below, from_home, has_drive, is_absolute, is_everything, resolve};
use super::place::{Entry, Place};
use super::surroundings::Surroundings;
use super::switches::Switches;
use crate::table::{Act, Arguments, Chosen, Matched, Operation};

/// A file's text is no longer added to past this length, which keeps a long run of `>>` linear.
const LONGEST_JOINED: usize = 16 << 10;

#[derive(Clone, Debug)]
pub struct Touch {
    pub act: Act,
    /// Resolved. It may hold a glob.
    pub path: String,
    pub remote: bool,
    /// The line itself has made it.
    pub is_new: bool,
    pub by_redirect: bool,
}

/// A path as a command was given it.
#[derive(Clone)]
pub struct Typed<'a> {
    pub path: String,
    pub operation: &'a Operation,
    /// What is copied or moved there.
    pub source: Option<String>,
    /// It stands where a branch's name could.
    pub may_be_a_branch: bool,
}

/// The disk as the line has left it so far.
pub struct Disk<'p> {
    pub place: &'p Place,
    /// The paths that hold only what the line has put there.
    made: Vec<String>,
    /// All that it has made, whatever it has moved there since.
    ever_made: Vec<String>,
    /// The files that it has written, each with its text if the line shows that.
    written: HashMap<String, Option<Rc<str>>>,
    pub switches: Switches,
}

impl Operation {
    pub(super) fn meets(&self, arguments: &Arguments) -> Option<Matched> {
        let matched = arguments.matches_any(&self.patterns)?;
        let has = |glob| arguments.has(glob, matched);
        (self.with.iter().all(has) && !self.unless.iter().any(has)).then_some(matched)
    }
}

impl Typed<'_> {
    /// The `PATH` of `HOST:PATH`.
    pub fn on_a_host(&self, at: &Surroundings) -> Option<&str> {
        let (host, path) = self.path.split_once(':')?;
        let is_a_drive = has_drive(&self.path) && at.is_like_windows();
        (self.operation.hosts && !host.contains('/') && !is_a_drive).then_some(path)
    }
}

impl<'p> Disk<'p> {
    pub fn new(place: &'p Place) -> Self {
        Self { place, made: Vec::new(), ever_made: Vec::new(), written: HashMap::new(), switches: Switches::default() }
    }

    /// Whether the line has made it, or the disk has anything there but a file.
    pub fn may_be_a_folder(&self, path: &str) -> bool {
        self.ever_made.iter().any(|made| below(path, made).is_some())
            || self.place.entry(path).is_some_and(|it| it != Entry::File)
    }

    /// `None` if the line has not written the file.
    pub fn written(&self, path: &str) -> Option<Option<Rc<str>>> {
        self.written.get(path).cloned()
    }

    /// Notes what a command writes to a file, if the line shows that.
    pub fn write(&mut self, touch: &Touch, text: Option<&Rc<str>>) {
        if touch.remote {
            return;
        }
        let earlier = self.written(&touch.path).flatten().filter(|earlier| earlier.len() < LONGEST_JOINED);
        let whole = match (touch.act, earlier, text) {
            (Act::Edit, Some(earlier), Some(text)) => Some(format!("{earlier}\n{text}").into()),
            (Act::Edit, _, None) => return,
            _ => text.cloned(),
        };
        self.written.insert(touch.path.clone(), whole);
    }

    /// The text of the first file that the command names and that the line has written.
    pub fn written_and_named(&self, arguments: &Arguments, at: &Surroundings) -> Option<Rc<str>> {
        if self.written.is_empty() || at.remote {
            return None;
        }
        let values = arguments.options.iter().filter_map(|option| option.value.as_deref());
        values
            .chain(arguments.texts(&arguments.operands))
            .take(MOST_WORDS)
            .find_map(|word| self.written(&at.resolve(word))?)
    }

    /// The branches that a folder may be on, if the line has switched there.
    pub fn switched_to(&self, at: &Surroundings) -> Option<&Vec<String>> {
        if self.switches.is_empty() || at.remote {
            return None;
        }
        self.switches.current(&self.place.repository(&at.cwd))
    }

    fn branches(&self, at: &Surroundings) -> Vec<String> {
        self.switched_to(at).cloned().unwrap_or_else(|| self.place.branch(&at.cwd).into_iter().collect())
    }

    fn switch(&mut self, name: &str, is_certain: bool, at: &Surroundings) {
        let is_a_branch = is_certain || self.place.has_branch(&at.cwd, name);
        if at.remote || (!is_a_branch && self.entry(name, at).is_some()) {
            return;
        }
        // A name that is neither a branch nor a file may be either by then.
        let local_name = name.strip_prefix("origin/").unwrap_or(name);
        self.switches.note(self.place.repository(&at.cwd), self.branches(at), local_name, is_a_branch, at);
    }

    pub fn is_new(&self, path: &str) -> bool {
        self.made.iter().any(|made| below(made, path).is_some())
    }

    pub fn redirect(&self, act: Act, path: String, remote: bool) -> Touch {
        Touch { by_redirect: true, ..self.touch(act, path, remote) }
    }

    fn touch(&self, act: Act, path: String, remote: bool) -> Touch {
        Touch { act, is_new: !remote && self.is_new(&path), path, remote, by_redirect: false }
    }

    pub fn entry(&self, typed: &str, at: &Surroundings) -> Option<Entry> {
        if at.remote { None } else { self.place.entry(&at.resolve(typed)) }
    }

    /// The one path or name that the command prints, if the place tells it.
    pub fn printed(&self, operations: &[&Operation], arguments: &Arguments, at: &Surroundings) -> Option<String> {
        let mut printers = operations.iter().filter(|operation| operation.does == Some(Act::Print));
        let (operation, matched) = printers.find_map(|operation| Some((operation, operation.meets(arguments)?)))?;
        match operation.text.as_deref().filter(|_| !at.remote && !self.is_new(&at.cwd))? {
            "$PROJECT" => self.place.project().filter(|project| below(project, &at.cwd).is_some()).map(str::to_owned),
            "$BRANCH" => self.branches(at).pop(),
            "$REAL_PATH" => self.place.real_path(&at.cwd, chosen(operation, arguments, matched).first()?),
            text => Some(from_home(text, &self.place.home)),
        }
    }

    /// The paths that an operation chooses; `None` if it does not apply, or only prints.
    pub fn typed<'o>(
        &self,
        operation: &'o Operation,
        arguments: &Arguments,
        at: &Surroundings,
        listed: &[String],
    ) -> Option<Vec<Typed<'o>>> {
        if matches!(operation.does, Some(Act::List | Act::Print)) {
            return None;
        }
        let matched = operation.meets(arguments)?;
        let first_is_open = arguments.further(matched).first().is_some_and(|&it| !arguments.is_after_options(it));
        let typed =
            |(index, path)| Typed { path, operation, source: None, may_be_a_branch: index == 0 && first_is_open };
        let mut paths: Vec<_> = match operation.to {
            Chosen::Listed => listed.iter().cloned().enumerate().map(typed).collect(),
            Chosen::Destination => self.destinations(operation, arguments, matched, at),
            Chosen::Code => self.named_in_code(operation, arguments, at).into_iter().enumerate().map(typed).collect(),
            _ => {
                let spelled = chosen(operation, arguments, matched).into_iter().map(|path| at.spelled(path).into());
                spelled.enumerate().map(typed).collect()
            }
        };
        paths.retain(|typed| !typed.path.is_empty());
        Some(paths)
    }

    fn named_in_code(&self, operation: &Operation, arguments: &Arguments, at: &Surroundings) -> Vec<String> {
        let Some(functions) = &operation.calls else { return Vec::new() };
        let mut paths = Vec::new();
        for code in texts_of_code(arguments, at) {
            let named =
                first_arguments(code, functions).into_iter().flatten().map(|path| from_home(path, &self.place.home));
            // Once it changes its folder, nothing tells what a relative path means.
            paths.extend(named.filter(|path| is_absolute(path) || !code.contains("chdir")));
        }
        paths
    }

    fn destinations<'o>(
        &self,
        operation: &'o Operation,
        arguments: &Arguments,
        matched: Matched,
        at: &Surroundings,
    ) -> Vec<Typed<'o>> {
        let mut sources: Vec<&str> = arguments.texts(arguments.further(matched)).collect();
        let named = operation.option.as_ref().and_then(|option| arguments.values(option).next());
        let Some(target) = named.or_else(|| sources.pop()).filter(|target| target.len() < LONGEST_PATH) else {
            return Vec::new();
        };
        let target = &*at.spelled(target);
        // A loop over a glob works each new name out of an old one, as in `mv "$f" "${f%.bak}"`.
        if named.is_none()
            && is_everything(target.rsplit('/').next().unwrap_or(target))
            && matches!(sources[..], [only] if only.contains('*'))
        {
            return vec![Typed { path: target.to_owned(), operation, source: None, may_be_a_branch: false }];
        }
        let keeps_paths = operation.whole_paths.as_ref().is_some_and(|glob| arguments.has(glob, matched));
        let is_a_folder = named.is_some()
            || sources.len() > 1
            || keeps_paths
            || operation.does == Some(Act::Mirror)
            || target.ends_with(':')
            || names_a_folder(target)
            || self.entry(target, at).is_some_and(|entry| entry != Entry::File);
        let destination = |source: &&str| {
            let source = &*at.spelled(source);
            let source = if operation.slash_means_content { source } else { source.trim_end_matches('/') };
            let name = source.rsplit(['/', ':']).next().filter(|name| *name != "..").unwrap_or_default();
            // What `dir/*` brings lands beside the rest, whatever the tool does inside each folder.
            let name = if is_everything(name) { UNKNOWN } else { name };
            let folders = if keeps_paths { folders_to_copy(source) } else { "" };
            let joint = if target.ends_with([':', '/']) { "" } else { "/" };
            let path = if is_a_folder { format!("{target}{joint}{folders}{name}") } else { target.to_owned() };
            Typed { path, operation, source: Some(source.to_owned()), may_be_a_branch: false }
        };
        sources.iter().take(MOST_VALUES).map(destination).collect()
    }

    /// Adds what the path comes to, and keeps track of what the line makes.
    pub fn note(&mut self, typed: &Typed, at: &Surroundings, touches: &mut Vec<Touch>) {
        let Typed { path: given, operation, may_be_a_branch, .. } = typed;
        let Some(does) = operation.does else { return };
        if matches!(does, Act::Switch | Act::MaySwitch) {
            if does == Act::Switch || *may_be_a_branch {
                self.switch(given, does == Act::Switch, at);
            }
            return;
        }
        let on_a_host = typed.on_a_host(at);
        let path = match on_a_host {
            // `HOST::MODULE` and `rsync://` do not tell the folder.
            Some(path) if path.starts_with(':') || path.starts_with("//") => return,
            Some(path) => resolve(&self.place.home, path.strip_prefix('~').map_or(path, |it| it.trim_matches('/'))),
            None if does == Act::Make => resolve(&at.cwd, folder_for(given)),
            None => resolve(operation.under.as_deref().unwrap_or(&at.cwd), given),
        };
        let remote = at.remote || on_a_host.is_some();
        let entry = || if remote { None } else { self.place.entry(&path) };
        let act = match does {
            Act::Delete if given.contains('*') => Act::Erase,
            Act::Erase if !names_a_folder(given) && entry().is_some_and(|entry| entry != Entry::Folder) => Act::Delete,
            Act::Discard if !names_a_folder(given) && !is_a_pattern(given) => {
                let is_a_branch = || *may_be_a_branch && self.place.has_branch(&at.cwd, given);
                if entry() != Some(Entry::Folder) || is_a_branch() {
                    return;
                }
                Act::Discard
            }
            Act::Make => {
                let is_made = !remote && is_absolute(&path) && entry().is_none() && self.made.len() < MOST_WORDS;
                if is_made {
                    self.ever_made.push(path.clone());
                    self.made.push(path);
                }
                return;
            }
            act => act,
        };
        let touch = self.touch(act, path, remote);
        match act {
            // What is moved into a new folder, or mounted on it, is not new.
            Act::Move if !touch.is_new => self.made.clear(),
            Act::Edit => self.made.retain(|made| *made != touch.path),
            Act::Overwrite => self.write(&touch, None),
            Act::Erase | Act::Mirror if !remote => {
                let real = self.place.behind_links(Path::new(&touch.path), names_a_folder(given));
                touches.extend(real.map(|path| self.touch(act, path, false)));
            }
            _ => {}
        }
        touches.push(touch);
    }
}

pub fn chosen<'a>(operation: &'a Operation, arguments: &'a Arguments, matched: Matched) -> Vec<&'a str> {
    let operands = arguments.further(matched);
    let named: Vec<&str> = operation.option.iter().flat_map(|option| arguments.values(option)).collect();
    let (first, rest) = operands.split_at(operands.len().min(1));
    let (others, last) = operands.split_at(operands.len().saturating_sub(1));
    let operands = match operation.to {
        Chosen::Sources => return arguments.texts(if named.is_empty() { others } else { operands }).collect(),
        Chosen::First => first,
        Chosen::Only if rest.is_empty() => first,
        Chosen::Second => &rest[..rest.len().min(1)],
        Chosen::Rest => rest,
        Chosen::Last => last,
        Chosen::Only | Chosen::Option | Chosen::Code => &[],
        Chosen::All | Chosen::Destination | Chosen::Listed => operands,
    };
    arguments.texts(operands).chain(named).collect()
}

/// Where a short program may stand: in an argument or in the input.
pub fn texts_of_code<'a>(arguments: &'a Arguments, at: &'a Surroundings) -> impl Iterator<Item = &'a str> {
    let values = arguments.options.iter().filter_map(|option| option.value.as_deref());
    values.chain(arguments.texts(&arguments.operands)).chain(at.input.text.as_deref())
}

/// Whether it is a glob, or git's way of saying "all but". A filtered listing is some files by name.
fn is_a_pattern(typed: &str) -> bool {
    (typed.contains('*') && !typed.ends_with(UNKNOWN))
        || [":!", ":^", ":(exclude"].iter().any(|start| typed.starts_with(start))
}

/// Whether its spelling alone makes it a folder, or all that is in one.
fn names_a_folder(typed: &str) -> bool {
    let last = typed.rsplit('/').next().unwrap_or_default();
    matches!(last, "" | "." | "..") || is_everything(last)
}

/// The folders of a source that are made again below the destination. A `/./` in it marks where they start.
fn folders_to_copy(source: &str) -> &str {
    let path = source.split_once(':').map_or(source, |(_, path)| path);
    let path = path.split_once("/./").map_or(path, |(_, marked)| marked).trim_start_matches('/');
    path.rfind('/').map_or("", |slash| &path[..=slash])
}

/// A clone that is given no folder is named after its source.
fn folder_for(typed: &str) -> &str {
    let name = typed.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or_default();
    if typed.contains(':') { name.trim_end_matches(".git") } else { typed }
}
