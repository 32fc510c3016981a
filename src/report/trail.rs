//! The audit trail: the ledger's records in order, and those that arrive later.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;

use crate::setup::checks::Activity;
use crate::store::ledger::{self, Kind, Record};
use crate::system::Folders;

/// How far each of the ledger's files has been read.
#[derive(Default)]
pub struct Trail(HashMap<PathBuf, u64>);

impl Trail {
    /// Visits the records that were written since the last call.
    pub fn read(&mut self, folders: &Folders, mut visit: impl FnMut(Record<'static>) -> Result<()>) -> Result<()> {
        let files = ledger::files(folders);
        for day in files.chunk_by(|a, b| a.file_name() == b.file_name()) {
            // A day's second file holds what a sandboxed proxy recorded, in between the hook's records.
            let mut merged = Vec::new();
            for path in day {
                let offset = self.0.entry(path.clone()).or_default();
                *offset = super::read_lines(path, *offset, |bytes| {
                    let mut records = ledger::records::<Record>(bytes);
                    if day.len() > 1 {
                        merged.extend(&mut records);
                    }
                    records.try_for_each(&mut visit)
                })?;
            }
            merged.sort_by_key(|record| record.time);
            merged.into_iter().try_for_each(&mut visit)?;
        }
        Ok(())
    }
}

/// What the ledger knows of each host's hook.
pub fn activity(folders: &Folders) -> Result<HashMap<String, Activity>> {
    #[derive(serde::Deserialize)]
    struct Entry {
        time: i64,
        event: Kind,
        host: String,
        session: Option<String>,
        route: Option<String>,
    }
    let mut hosts: HashMap<String, (Activity, Option<String>)> = HashMap::new();
    for path in ledger::files(folders) {
        super::read_lines(&path, 0, |bytes| {
            for entry in ledger::records::<Entry>(bytes) {
                let (activity, session) = hosts.entry(entry.host).or_default();
                match (entry.event, entry.route) {
                    (Kind::Result, Some(route)) => {
                        let was_live = *session == entry.session && activity.shell_route == Some(true);
                        (activity.shell_route, *session) = (Some(was_live || route == "shell"), entry.session);
                    }
                    // The proxy, `show` and `undo` write records too, and they need no hook.
                    (Kind::Result | Kind::Recall | Kind::Undo, _) => {}
                    _ => activity.fired = Some(entry.time),
                }
            }
            Ok(())
        })?;
    }
    Ok(hosts.into_iter().map(|(host, (activity, _))| (host, activity)).collect())
}
