//! The audit trail: the ledger's records in order, and those that arrive later.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;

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

/// When each host's hook last fired, in milliseconds since 1970.
pub fn last_fired(folders: &Folders) -> Result<HashMap<String, i64>> {
    #[derive(serde::Deserialize)]
    struct Entry {
        time: i64,
        event: Kind,
        host: String,
    }
    let mut times = HashMap::new();
    for path in ledger::files(folders) {
        super::read_lines(&path, 0, |bytes| {
            // The proxy and `show` write results and recalls too, and they need no hook.
            for entry in
                ledger::records::<Entry>(bytes).filter(|entry| !matches!(entry.event, Kind::Result | Kind::Recall))
            {
                times.insert(entry.host, entry.time);
            }
            Ok(())
        })?;
    }
    Ok(times)
}
