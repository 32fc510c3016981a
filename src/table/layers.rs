//! Finds the table files of each layer, and strips an untrusted project's down to what tightens policy.

use std::fmt;
use std::path::{Path, PathBuf};

use super::read::{self, Cost, Problem};
use super::schema::{Action, FailMode, File};
use super::trust::Project;
use crate::system::Folders;

/// The folder in which a project keeps its table.
pub const PROJECT_FOLDER: &str = ".rtk-like";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layer {
    BuiltIn,
    System,
    User,
    Project,
    /// A project whose content the user has not approved.
    Untrusted,
}

impl fmt::Display for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::BuiltIn => "built-in",
            Self::System => "system",
            Self::User => "user",
            Self::Project => "project",
            Self::Untrusted => "untrusted",
        })
    }
}

/// A file that was read.
#[derive(Debug)]
pub struct Source {
    pub path: PathBuf,
    pub layer: Layer,
    pub file: File,
    /// Whether it says anything that is waiting for trust.
    pub withheld: bool,
}

#[derive(Default)]
pub(super) struct Layers {
    /// Strongest first: system, the nearest project, outer projects, user.
    pub sources: Vec<Source>,
    pub projects: Vec<Project>,
    pub problems: Vec<Problem>,
    /// A broken file asked for `fail_mode = "block"`, which has to hold precisely when it is broken.
    pub fails_closed: bool,
}

impl Layers {
    pub fn find(folders: &Folders, cwd: &Path) -> Self {
        let mut layers = Self::default();
        for folder in &folders.system {
            layers.add_configuration(folder, Layer::System);
        }
        // Every folder on the way up counts, so that an inner one cannot hide an outer one's policy.
        for folder in cwd.ancestors().map(|ancestor| ancestor.join(PROJECT_FOLDER)) {
            if folder != folders.config && folder.is_dir() {
                let paths = layers.toml_files(&folder);
                let files = layers.texts(paths);
                let project = Project::new(folders, &folder, &files);
                layers.add(&files, if project.trusted { Layer::Project } else { Layer::Untrusted });
                layers.projects.push(project);
            }
        }
        layers.add_configuration(&folders.config, Layer::User);
        layers
    }

    fn add_configuration(&mut self, folder: &Path, layer: Layer) {
        if std::fs::metadata(folder).is_err_and(|error| super::is_absent(&error)) {
            return;
        }
        let mut paths = vec![folder.join("config.toml")];
        paths.extend(self.toml_files(&folder.join("rewrites")));
        let files = self.texts(paths);
        self.add(&files, layer);
    }

    fn toml_files(&mut self, folder: &Path) -> Vec<PathBuf> {
        let entries = match std::fs::read_dir(folder) {
            Ok(entries) => entries,
            Err(error) if super::is_absent(&error) => return Vec::new(),
            Err(error) => {
                let message = format!("cannot be read: {error}");
                self.problems.push(Problem { path: folder.to_owned(), line: None, message, cost: Cost::File });
                return Vec::new();
            }
        };
        // Names that start with a dot are editors' lock files and macOS's resource forks.
        let visible = entries.flatten().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        let mut paths: Vec<_> = visible.map(|entry| entry.path()).collect();
        paths.retain(|path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")));
        paths.sort();
        paths
    }

    fn texts(&mut self, paths: Vec<PathBuf>) -> Vec<(PathBuf, String)> {
        let mut files = Vec::new();
        for path in paths {
            match read::text(&path) {
                Ok(text) => files.extend(text.map(|text| (path, text))),
                Err(problem) => self.problems.push(problem),
            }
        }
        files
    }

    pub fn add(&mut self, files: &[(PathBuf, String)], layer: Layer) {
        for (path, text) in files {
            let (file, problems) = match read::parse_leniently(path, text) {
                Ok((file, problems)) => (Some(file), problems),
                Err(problem) => (None, vec![problem]),
            };
            let asks = |line| toml::from_str::<File>(line).is_ok_and(|file| file.fail_mode == Some(FailMode::Block));
            self.fails_closed |= layer != Layer::Untrusted && !problems.is_empty() && text.lines().any(asks);
            self.problems.extend(problems);
            let Some(file) = file else { continue };
            let (file, withheld) = if layer == Layer::Untrusted { tightening(file, text) } else { (file, false) };
            self.sources.push(Source { path: path.clone(), layer, file, withheld });
        }
    }
}

/// The part of a file that can only make policy stricter, and whether the file says more than that.
fn tightening(mut file: File, text: &str) -> (File, bool) {
    // A rule that replaces still applies, but only to block.
    let loosens = file.rule.iter().any(|rule| !rule.action.is_policy() || rule.action == Action::Replace)
        || file.packs.values().any(|on| !on);
    let kept = ["version", "min_version", "pack", "opt_in", "rule", "packs", "allow_list", "test"];
    let says_more = toml::de::DeTable::parse(text)
        .is_ok_and(|table| table.get_ref().keys().any(|key| !kept.contains(&key.get_ref().as_ref())));
    file.rule.retain(|rule| rule.action.is_policy());
    file.packs.retain(|_, on| *on);
    let File { pack, opt_in, rule, packs, allow_list, .. } = file;
    (File { pack, opt_in, rule, packs, allow_list, ..File::default() }, loosens || says_more)
}
