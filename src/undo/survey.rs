//! Finds the files, folders and links that a loss is about. It may find more than the command takes, but never less.

use std::collections::{HashMap, HashSet, VecDeque};
use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::time::Instant;

use globset::{GlobBuilder, GlobMatcher};

use super::caches::{self, Suspect};
use super::git;
use crate::decide::{Context, Fate, Loss, Part, Selection, Step, Taken};
use crate::store::undo::{Stamp, Was};
use crate::system::{self, Checkout};

/// What is in these is no one's work, and reading some of it has effects.
const DEVICES: [&str; 3] = ["/dev", "/proc", "/sys"];
const EVERYTHING: &[Step] = &[Step::AnyDepth];

pub struct Found {
    pub path: PathBuf,
    pub metadata: Metadata,
}

#[derive(Default)]
pub struct Findings {
    pub found: Vec<Found>,
    /// Branches or stashes, each with its repository.
    pub references: Vec<(PathBuf, Was)>,
    /// A folder is written to, and nothing tells which of its files.
    pub is_a_guess: bool,
    pub ran_out_of_time: bool,
    pub unreadable: Option<PathBuf>,
}

/// A path that has been reached, and the steps that are left from there.
struct Visit<'l> {
    at: Found,
    steps: &'l [Step],
}

pub struct Survey<'l> {
    context: &'l Context,
    globs_hidden_names: bool,
    deadline: Instant,
    /// The real path of our state, of which no copy is made.
    state: PathBuf,
    fate: Fate,
    /// The folder that is written to, and the one that is copied onto it.
    copied: Option<(PathBuf, PathBuf)>,
    skips_repositories: bool,
    follows_links: bool,
    queue: VecDeque<Visit<'l>>,
    /// Visits that wait until git has been asked whether they are in a cache.
    suspects: Vec<(Suspect, Visit<'l>)>,
    /// The folders whose whole content has been queued.
    opened: HashSet<PathBuf>,
    matchers: HashMap<(&'l str, Matching), Option<GlobMatcher>>,
    findings: Findings,
}

impl<'l> Survey<'l> {
    pub fn new(context: &'l Context, globs_hidden_names: bool, deadline: Instant) -> Self {
        let state = &context.folders.state;
        Self {
            context,
            globs_hidden_names,
            deadline,
            state: dunce::canonicalize(state).unwrap_or_else(|_| state.clone()),
            fate: Fate::Rewritten,
            copied: None,
            skips_repositories: false,
            follows_links: false,
            queue: VecDeque::new(),
            suspects: Vec::new(),
            opened: HashSet::new(),
            matchers: HashMap::new(),
            findings: Findings::default(),
        }
    }

    pub fn of(mut self, loss: &'l Loss) -> Findings {
        match &loss.taken {
            Taken::Files { selection, fate, source } => self.start_at(selection, *fate, source.as_deref()),
            Taken::InRepository { folder, part } => self.start_in_repository(folder, part),
        }
        // Going level by level, a search that runs out of time has at least seen what is near the top.
        loop {
            while let Some(visit) = self.queue.pop_front() {
                if Instant::now() > self.deadline {
                    return Findings { ran_out_of_time: true, ..self.findings };
                }
                self.visit(visit);
            }
            if self.suspects.is_empty() {
                return self.findings;
            }
            let caches = caches::among(self.suspects.iter().map(|(suspect, _)| suspect));
            let visits = self.suspects.drain(..).map(|(_, visit)| visit);
            self.queue.extend(visits.filter(|visit| !caches.contains(&visit.at.path)));
        }
    }

    fn start_at(&mut self, selection: &'l Selection, fate: Fate, source: Option<&Path>) {
        let Some(start) = real_path(&selection.start, selection.is_entered || !selection.steps.is_empty()) else {
            return;
        };
        if self.context.place.is_temporary(&start) && self.context.place.is_temporary(&selection.start) {
            return;
        }
        let is_all_deleted = matches!(fate, Fate::Deleted | Fate::Erased) && !selection.is_narrowed;
        let searches = selection.steps.contains(&Step::AnyDepth);
        self.fate = fate;
        self.copied = source.filter(|source| source.is_dir()).map(|source| (start.clone(), source.to_owned()));
        self.skips_repositories = (searches && !is_all_deleted) || fate == Fate::Rewritten;
        self.follows_links = selection.is_entered || matches!(fate, Fate::Rewritten | Fate::Mirrored | Fate::Shredded);
        // `find logs -name logs` finds the folder that it starts in.
        if let [Step::AnyDepth, last] = selection.steps.as_slice()
            && start.file_name().is_some_and(|name| self.fits(last, name, true))
        {
            self.reach(start.clone(), &[]);
        }
        self.reach(start, &selection.steps);
    }

    fn start_in_repository(&mut self, folder: &Path, part: &Part) {
        let Ok(real) = dunce::canonicalize(folder) else { return };
        let Some(Checkout { root, .. }) = Checkout::around(&real) else { return };
        if self.context.place.is_temporary(&real) && self.context.place.is_temporary(folder) {
            return;
        }
        let references = match part {
            Part::Branches => git::branches(&root),
            Part::Stashes => git::stashes(&root),
            Part::Tracked(pathspecs) => return self.take_tracked(&real, pathspecs),
            Part::Untracked { pathspecs, with_ignored } => {
                self.fate = Fate::Erased;
                let options = ["--others", "--directory", "--exclude-standard"];
                for path in
                    git::files(&real, &options[..if *with_ignored { 2 } else { 3 }], &possible(&real, pathspecs))
                {
                    self.reach(path, &[]);
                }
                return;
            }
        };
        self.findings.references = references.into_iter().map(|was| (root.clone(), was)).collect();
    }

    fn take_tracked(&mut self, folder: &Path, pathspecs: &[String]) {
        let pathspecs = possible(folder, pathspecs);
        // A named file is overwritten from another commit even if the index lacks it.
        let named = pathspecs.iter().filter_map(|pathspec| real_path(&folder.join(pathspec), false));
        for path in git::files(folder, &[], &pathspecs).into_iter().chain(named) {
            if Instant::now() > self.deadline {
                self.findings.ran_out_of_time = true;
                return;
            }
            if let Ok(metadata) = path.symlink_metadata()
                && (metadata.is_file() || metadata.is_symlink())
            {
                self.findings.found.push(Found { path, metadata });
            }
        }
    }

    /// Queues a path that has not been come to from the folder around it.
    fn reach(&mut self, path: PathBuf, steps: &'l [Step]) {
        let is_foreign = path.starts_with(&self.state) || DEVICES.iter().any(|folder| path.starts_with(folder));
        if !is_foreign && let Ok(metadata) = path.symlink_metadata() {
            let suspect = Suspect::of(self.context, &path, true);
            self.enqueue(Visit { at: Found { path, metadata }, steps }, suspect);
        }
    }

    fn enqueue(&mut self, visit: Visit<'l>, suspect: Option<Suspect>) {
        match suspect {
            Some(suspect) => self.suspects.push((suspect, visit)),
            None => self.queue.push_back(visit),
        }
    }

    fn visit(&mut self, Visit { at, steps }: Visit<'l>) {
        if at.metadata.is_symlink()
            && (self.follows_links || !steps.is_empty())
            && let Ok(target) = dunce::canonicalize(&at.path)
        {
            self.reach(target, steps);
        }
        match steps {
            [] | [Step::AnyDepth] => self.take(at, !steps.is_empty()),
            _ if !at.metadata.is_dir() => {}
            [Step::Name(name), rest @ ..] => {
                if let Some(path) = real_path(&at.path.join(name), false) {
                    self.reach(path, rest);
                }
            }
            [glob @ Step::Glob(_), rest @ ..] => self.descend(&at.path, Some((glob, rest)), None),
            [Step::AnyDepth, next, rest @ ..] => self.descend(&at.path, Some((next, rest)), Some(steps)),
        }
    }

    /// Takes a selected path, and what is in it if the command or a listing goes there.
    fn take(&mut self, at: Found, is_listed: bool) {
        if !at.metadata.is_dir() {
            return self.take_file(at);
        }
        let is_entered = is_listed || !matches!(self.fate, Fate::Deleted | Fate::DeletedIfEmpty);
        if is_entered && self.opened.insert(at.path.clone()) {
            self.findings.is_a_guess |= self.fate == Fate::Rewritten && self.copied.is_none();
            self.descend(&at.path, None, Some(EVERYTHING));
        }
        if self.fate != Fate::Rewritten {
            self.findings.found.push(at);
        }
    }

    fn take_file(&mut self, at: Found) {
        // A mirror passes over a file whose source has the same size and time.
        let is_mirrored_already = self.fate == Fate::Mirrored
            && self
                .source_of(&at.path)
                .and_then(|source| source.symlink_metadata().ok())
                .is_some_and(|source| Stamp::of(&source).is_unwritten(&Stamp::of(&at.metadata)));
        let is_spared = is_mirrored_already || (self.fate == Fate::DeletedIfEmpty && at.metadata.len() > 0);
        if (at.metadata.is_file() || at.metadata.is_symlink()) && !is_spared {
            self.findings.found.push(at);
        }
    }

    fn source_of(&self, path: &Path) -> Option<PathBuf> {
        let (destination, source) = self.copied.as_ref()?;
        Some(source.join(path.strip_prefix(destination).ok()?))
    }

    /// Looks at what is in a folder. A name that fits the `wanted` step goes on with the steps after that, and each
    /// folder with the steps of `deeper`. With no `wanted` step every file is taken.
    fn descend(&mut self, folder: &Path, wanted: Option<(&'l Step, &'l [Step])>, deeper: Option<&'l [Step]>) {
        let entries = match fs::read_dir(folder) {
            Ok(entries) => entries,
            // A search passes over a folder that it cannot read, and so does the command.
            Err(error) if wanted.is_some() || error.kind() == ErrorKind::NotFound => return,
            Err(_) => return self.findings.unreadable = Some(folder.to_owned()),
        };
        for entry in entries.flatten() {
            if Instant::now() > self.deadline {
                return self.findings.ran_out_of_time = true;
            }
            let (name, is_a_folder) = (entry.file_name(), entry.file_type().is_ok_and(|kind| kind.is_dir()));
            let onward = wanted.filter(|(step, _)| self.fits(step, &name, deeper.is_some())).map(|(_, rest)| rest);
            let deeper = deeper.filter(|_| is_a_folder);
            if wanted.is_some() && onward.is_none() && deeper.is_none() {
                continue;
            }
            let path = entry.path();
            let is_spared = self.fate == Fate::Rewritten
                && self.source_of(&path).is_some_and(|source| source.symlink_metadata().is_err());
            let is_closed = is_a_folder
                && (path == self.state
                    || DEVICES.iter().any(|folder| path == Path::new(folder))
                    || (self.skips_repositories && name == ".git"));
            let Some(metadata) = entry.metadata().ok().filter(|_| !is_spared && !is_closed) else { continue };
            if wanted.is_none() && !is_a_folder {
                self.take_file(Found { path, metadata });
                continue;
            }
            for steps in onward.into_iter().chain(deeper) {
                let at = Found { path: path.clone(), metadata: metadata.clone() };
                self.enqueue(Visit { at, steps }, Suspect::of(self.context, &path, false));
            }
        }
    }

    /// Unlike a shell's glob, a search finds hidden names, and may have been told to ignore letter case.
    fn fits(&mut self, step: &'l Step, name: &OsStr, is_a_search: bool) -> bool {
        let glob = match step {
            Step::AnyDepth => return true,
            Step::Name(wanted) => return name.eq_ignore_ascii_case(wanted),
            Step::Glob(glob) if name == glob.as_str() => return true,
            Step::Glob(glob) => glob.as_str(),
        };
        let is_hidden = name.as_encoded_bytes().starts_with(b".") && !glob.starts_with('.');
        if is_hidden && !is_a_search && !self.globs_hidden_names {
            return false;
        }
        let is_exact = name.is_ascii() && glob.is_ascii() && !glob.contains('{') && !glob.contains("[:");
        let matching = Matching { ignores_case: is_a_search || system::IGNORES_CASE, is_exact };
        let matcher = self.matchers.entry((glob, matching)).or_insert_with(|| matcher(glob, matching));
        matcher.as_ref().is_some_and(|matcher| matcher.is_match(name))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Matching {
    ignores_case: bool,
    is_exact: bool,
}

fn matcher(glob: &str, Matching { ignores_case, is_exact }: Matching) -> Option<GlobMatcher> {
    // globset knows neither `{1..9}` nor `[[:digit:]]`, and counts bytes where a shell counts letters. Where that
    // matters, any name fits from the first such thing on.
    let unsure = ["{", "[", "?"].iter().filter_map(|start| glob.find(start)).min();
    let after = glob.rfind(['}', ']', '?']).map_or("", |end| &glob[end + 1..]);
    let wider = match unsure {
        Some(start) if !is_exact => format!("{}*{after}", &glob[..start]),
        _ => glob.to_owned(),
    };
    let built = GlobBuilder::new(&wider.replace("**", "*")).case_insensitive(ignores_case).build();
    built.ok().map(|glob| glob.compile_matcher())
}

/// The pathspecs that may fit a file. In `git checkout main` there is most likely none, and git need not be started.
fn possible(folder: &Path, pathspecs: &[String]) -> Vec<String> {
    let may_fit = |pathspec: &&String| {
        pathspec.contains(['*', '?', '[', ':']) || folder.join(pathspec).symlink_metadata().is_ok()
    };
    pathspecs.iter().filter(may_fit).cloned().collect()
}

/// The path with no link or `..` in it. A link at its end stays, unless it `is_entered`.
pub fn real_path(path: &Path, is_entered: bool) -> Option<PathBuf> {
    if !path.is_absolute() {
        return None;
    }
    let mut real = PathBuf::new();
    let mut components = path.components().peekable();
    while let Some(component) = components.next() {
        if component == Component::ParentDir {
            real.pop();
            continue;
        }
        real.push(component);
        // A folder that the line is yet to make is taken by its name, so that `..` can lead out of it again.
        if (is_entered || components.peek().is_some()) && real.is_symlink() {
            real = dunce::canonicalize(&real).ok()?;
        }
    }
    Some(real)
}
