//! Lines that policy has stopped, and a person's leave for one of them to run once.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{DAY, recent, remove_older};
use crate::system::{self, Folders};

/// The folders' names carry the format's version. Neither has a twin in the spare state, which an agent may write.
pub(super) const STOPS: &str = "stops-v1";
const PERMITS: &str = "permits-v1";
pub const LIFETIME: Duration = Duration::from_secs(10 * 60);
/// The hooks of one call run within this time. A host may give a later call the same id.
const ONE_CALL: Duration = Duration::from_secs(30);

#[derive(Serialize, Deserialize)]
pub struct Stop {
    /// A hash of the project and the whole line.
    pub id: String,
    /// Masked and shortened.
    pub line: String,
    pub project: String,
    pub rule: String,
    pub is_final: bool,
}

pub fn id(project: &str, line: &str) -> String {
    recent::key(&[project, line])
}

/// The id by which a hook hands a permit on to the proxy that the line starts, which applies policy again.
pub fn id_for_runner(project: &str, rule: &str) -> String {
    recent::key(&[project, "", rule])
}

fn write(folder: &Path, id: &str, bytes: &[u8]) -> io::Result<()> {
    system::create_private_folder(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    // The kernel stamps files with a coarse clock, and `last` goes by the time.
    file.as_file().set_modified(SystemTime::now())?;
    file.persist(folder.join(id))?;
    remove_older(folder, DAY);
    Ok(())
}

impl Stop {
    /// Stores it, and gives what to add to the reason: how a person lets it run, if one can.
    pub fn note(&self, folders: &Folders) -> String {
        let stored =
            serde_json::to_vec(self).is_ok_and(|json| write(&folders.state.join(STOPS), &self.id, &json).is_ok());
        if !stored || self.is_final {
            return String::new();
        }
        format!(
            " To let this very line run once, the user can type `{} permit {}` in a terminal.",
            system::own_name(),
            self.id
        )
    }

    /// By its id, or `last`.
    pub fn find(folders: &Folders, wanted: &str) -> Result<Self> {
        let files = fs::read_dir(folders.state.join(STOPS)).into_iter().flatten().flatten();
        let named = files.filter(|file| wanted == "last" || file.file_name() == wanted);
        let dated = named.filter_map(|file| Some((file.metadata().ok()?.modified().ok()?, file.path())));
        let (_, path) =
            dated.filter(|(time, _)| time.elapsed().unwrap_or_default() < DAY).max().with_context(|| match wanted {
                "last" => "policy has stopped no line in the last day".to_owned(),
                _ => format!("no line was stopped as `{wanted}` in the last day; the id is in the reason of the stop"),
            })?;
        serde_json::from_slice(&fs::read(&path)?).with_context(|| format!("{} is damaged", path.display()))
    }
}

pub fn grant(folders: &Folders, id: &str) -> io::Result<()> {
    write(&folders.state.join(PERMITS), id, b"")
}

pub fn is_granted(folders: &Folders, id: &str) -> bool {
    is_younger(&folders.state.join(PERMITS).join(id), LIFETIME)
}

fn is_younger(path: &Path, most: Duration) -> bool {
    let written = fs::metadata(path).and_then(|file| file.modified());
    written.is_ok_and(|time| time.elapsed().is_ok_and(|age| age < most))
}

/// Uses a permit up. Of parallel calls only one can.
pub fn spend(folders: &Folders, id: &str) -> bool {
    is_granted(folders, id) && fs::remove_file(folders.state.join(PERMITS).join(id)).is_ok()
}

/// Uses a permit up for one call, all of whose hooks it then serves.
pub fn spend_on(folders: &Folders, id: &str, call_key: &str) -> bool {
    let folder = folders.state.join(PERMITS);
    let (free, bound) = (folder.join(id), folder.join(format!("{id}.{call_key}")));
    if !is_younger(&bound, ONE_CALL) && is_granted(folders, id) {
        let _ = fs::File::options().write(true).open(&free).and_then(|file| file.set_modified(SystemTime::now()));
        let _ = fs::rename(free, &bound);
    }
    is_younger(&bound, ONE_CALL)
}
