//! Where a line runs: the folders that its paths are resolved against and compared with.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Context;

use super::path::{below, comparable, has_drive, is_absolute, is_of_windows, resolve};
use crate::system::{self, Checkout, Folders};
use crate::table::{Glob, Table, path_ends_with, path_matches, read};

const LONGEST_SCRIPT: u64 = 128 << 10;
const USUAL_BRANCH: &str = "main";

pub struct Place {
    pub cwd: String,
    pub home: String,
    pub temp: String,
    config: String,
    state: String,
    ignores_case: bool,
    project: OnceCell<Option<String>>,
    /// With this, nothing is read from the disk or the environment.
    made_up: Option<MadeUp>,
}

struct MadeUp {
    branch: String,
    variables: BTreeMap<String, String>,
}

/// What is at a path.
#[derive(Clone, Copy, PartialEq)]
pub enum Entry {
    File,
    Folder,
    Link,
}

impl Place {
    pub fn new(folders: &Folders, cwd: &Path) -> Self {
        Self {
            cwd: text(cwd),
            home: text(&folders.home),
            temp: text(folders.spare_state.parent().unwrap_or(&folders.spare_state)),
            config: text(&folders.config),
            state: text(&folders.state),
            ignores_case: system::IGNORES_CASE,
            project: OnceCell::new(),
            made_up: None,
        }
    }

    /// The made-up place in which rules' examples are judged: `/home/dev/project`, on the branch `main`.
    pub fn example() -> Self {
        Self::made_up("/home/dev", "/tmp", false)
    }

    /// The same, on another branch and with these variables.
    pub fn example_with(branch: Option<&str>, variables: BTreeMap<String, String>) -> Self {
        Self {
            made_up: Some(MadeUp { branch: branch.unwrap_or(USUAL_BRANCH).to_owned(), variables }),
            ..Self::example()
        }
    }

    pub(super) fn made_up(home: &str, temp: &str, ignores_case: bool) -> Self {
        let place = Self::new(&Folders::under(home.as_ref()), &Path::new(home).join("project"));
        let project = OnceCell::from(Some(place.cwd.clone()));
        let made_up = Some(MadeUp { branch: USUAL_BRANCH.to_owned(), variables: BTreeMap::new() });
        Self { project, temp: temp.to_owned(), ignores_case, made_up, ..place }
    }

    /// The repository around the working directory, or else that directory; but never home or a folder above it.
    pub fn project(&self) -> Option<&str> {
        let find = || {
            let below_home = |folder: &&Path| !self.holds(&folder.to_string_lossy(), &self.home);
            let mut folders = Path::new(&self.cwd).ancestors().take_while(below_home).peekable();
            let cwd = folders.peek().copied();
            folders.find(|folder| Checkout::begins_at(folder)).or(cwd).map(|folder| folder.to_string_lossy().into())
        };
        self.project.get_or_init(find).as_deref()
    }

    /// The project that `--project` means.
    pub fn needed_project(&self) -> anyhow::Result<&str> {
        self.project().context("--project needs a project, and this is the home folder or above it")
    }

    /// What the ledger files a record under.
    pub fn project_or_cwd(&self) -> &str {
        self.project().unwrap_or(&self.cwd)
    }

    fn checkout(&self, folder: &str) -> Option<Checkout> {
        Checkout::around(self.on_disk(folder)?)
    }

    fn on_disk<'p>(&self, path: &'p str) -> Option<&'p Path> {
        Some(Path::new(path)).filter(|path| path.is_absolute() && self.made_up.is_none())
    }

    /// The top of the repository around a folder. Where none is seen, the folder stands for itself or the project.
    pub fn repository(&self, folder: &str) -> String {
        let project = self.project().filter(|project| self.holds(project, folder));
        self.checkout(folder).map_or_else(|| project.unwrap_or(folder).to_owned(), |checkout| text(&checkout.root))
    }

    /// One of those that the hook was started with.
    pub fn variable(&self, name: &str) -> Option<String> {
        match &self.made_up {
            Some(made_up) => made_up.variables.get(name).cloned(),
            None => std::env::var(name).ok(),
        }
    }

    /// The text of a small file.
    pub fn text(&self, path: &str) -> Option<String> {
        read::text(self.on_disk(path)?).ok()?
    }

    /// The text of a small file that may be a script, in whatever encoding. A program's binary has zero bytes.
    pub fn script(&self, path: &str) -> Option<String> {
        let path = self
            .on_disk(path)
            .filter(|path| path.metadata().is_ok_and(|it| it.is_file() && it.len() <= LONGEST_SCRIPT))?;
        let bytes = std::fs::read(path).ok().filter(|bytes| !bytes.contains(&0))?;
        Some(encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n"))
    }

    pub fn names_in(&self, folder: &str, most: usize) -> Vec<String> {
        let entries = self.on_disk(folder).and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
        entries.take(most).map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
    }

    /// A resolved path as a message gives it.
    pub fn shortened<'p>(&self, path: &'p str) -> &'p str {
        below(&self.cwd, path).and_then(|rest| rest.strip_prefix('/')).unwrap_or(path)
    }

    /// The git branch that is checked out in a folder.
    pub fn branch(&self, folder: &str) -> Option<String> {
        match &self.made_up {
            Some(made_up) => Some(made_up.branch.clone()),
            None => self.checkout(folder)?.branch(),
        }
    }

    pub fn has_branch(&self, folder: &str, name: &str) -> bool {
        self.checkout(folder).is_some_and(|checkout| checkout.has_branch(name))
    }

    pub fn entry(&self, path: &str) -> Option<Entry> {
        Some(match self.on_disk(path)?.symlink_metadata().ok()?.file_type() {
            kind if kind.is_dir() => Entry::Folder,
            kind if kind.is_symlink() => Entry::Link,
            _ => Entry::File,
        })
    }

    /// Where a path of the project really is, if a link takes it outside. Its last name counts only if it is `entered`.
    pub fn behind_links(&self, path: &Path, entered: bool) -> Option<String> {
        let project = Path::new(
            self.project().filter(|project| self.holds(project, &path.to_string_lossy()) && self.made_up.is_none())?,
        );
        let (folder, name) = if entered { (path, "".as_ref()) } else { (path.parent()?, path.file_name()?) };
        let real = folder.canonicalize().ok()?.join(name);
        (!real.starts_with(project.canonicalize().ok()?)).then(|| text(&real))
    }

    /// Where a path that is typed in a folder leads, through every link. The project keeps the name that we know it by.
    pub fn real_path(&self, folder: &str, typed: &str) -> Option<String> {
        let path = self.made_up.is_none().then(|| Path::new(folder).join(typed))?;
        let real = dunce::canonicalize(path).ok()?;
        let in_project = self.project().and_then(|project| {
            Some(Path::new(project).join(real.strip_prefix(dunce::canonicalize(project).ok()?).ok()?))
        });
        Some(text(&in_project.unwrap_or(real)))
    }

    /// Whether a resolved path fits a glob. `~` and `$PROJECT` by themselves also fit every folder that holds them.
    pub fn fits(&self, glob: &Glob, path: &str) -> bool {
        self.fit(glob, path, true)
    }

    /// The same, without the folders that hold them.
    pub fn fits_within(&self, glob: &Glob, path: &str) -> bool {
        self.fit(glob, path, false)
    }

    fn fit(&self, glob: &Glob, path: &str, upwards: bool) -> bool {
        let ignores_case = self.ignores_case || has_drive(path);
        let (own_part, path) = (self.own_part(path), comparable(path, ignores_case));
        let own_part = &path[path.floor_char_boundary(path.len().saturating_sub(own_part))..];
        glob.alternatives().any(|glob| {
            let (anchor, rest) = glob.split_at(glob.bytes().position(|byte| byte == b'/').unwrap_or(glob.len()));
            let base = match anchor {
                "~" => Some(self.home.as_str()),
                "$PROJECT" => self.project(),
                "$CONFIG" => Some(self.config.as_str()),
                "$STATE" => Some(self.state.as_str()),
                _ if is_absolute(glob) => {
                    return is_absolute(&path) && path_matches(&comparable(glob, ignores_case), &path);
                }
                _ => return path_ends_with(comparable(glob, ignores_case).trim_start_matches("**/"), own_part),
            };
            let (base, rest) = match rest.strip_prefix("/..") {
                Some(rest) => (base.and_then(|base| Some(base.rsplit_once('/')?.0)), rest),
                None => (base, rest),
            };
            base.map(|base| comparable(base, ignores_case)).is_some_and(|base| match below(&base, &path) {
                Some(inside) if ignores_case => path_matches(&rest.to_lowercase(), inside),
                Some(inside) => path_matches(rest, inside),
                None => upwards && matches!(glob, "~" | "$PROJECT") && below(&path, &base).is_some(),
            })
        })
    }

    /// If a path is a folder or lies in it, the length of what it has after the folder.
    fn inside(&self, folder: &str, path: &str) -> Option<usize> {
        let ignores_case = self.ignores_case || has_drive(path);
        below(&comparable(folder, ignores_case), &comparable(path, ignores_case)).map(str::len)
    }

    fn holds(&self, folder: &str, path: &str) -> bool {
        self.inside(folder, path).is_some()
    }

    /// The length of a path without the project's or home's folder, so that a project kept in `build` is not taken for
    /// build output.
    fn own_part(&self, path: &str) -> usize {
        let in_project = self.project().and_then(|project| self.inside(project, path)).filter(|&length| length > 0);
        in_project.or_else(|| self.inside(&self.home, path)).unwrap_or(usize::MAX)
    }

    /// Whether a path of this machine is in one of the table's `caches`. The project itself never is.
    pub fn is_named_like_a_cache(&self, table: &Table, path: &Path) -> bool {
        let path = text(path);
        !self.holds(&path, self.project_or_cwd())
            && table.lists().caches.iter().any(|glob| self.fits_within(glob, &path))
    }

    /// `is_scratch` for a path of this machine.
    pub fn is_temporary(&self, path: &Path) -> bool {
        self.is_scratch(&text(path))
    }

    /// Whether a path is in a temporary folder, and has nothing to do with home or the project.
    pub fn is_scratch(&self, path: &str) -> bool {
        let temporary = ["/tmp", "/var/tmp", "/var/folders", "/dev/shm", &self.temp];
        let Some(temp) = temporary.into_iter().find(|temp| *temp != "/" && self.holds(temp, path)) else {
            return false;
        };
        // On Windows the temporary folder is itself in the home.
        let is_in_home =
            self.holds(&self.home, path) && !(is_of_windows(temp) && self.inside(&self.home, temp) > Some(0));
        let is_of_project = |project| self.holds(project, path) || self.holds(path, project);
        !is_in_home && !self.holds(path, &self.home) && !self.project().is_some_and(is_of_project)
    }
}

fn text(path: &Path) -> String {
    let path = path.to_string_lossy();
    // Only a path of Windows starts with a backslash.
    resolve(if path.starts_with('\\') { "C:/" } else { "/" }, &path.replace(std::path::MAIN_SEPARATOR, "/"))
}
