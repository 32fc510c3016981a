//! Line-level output formats, and the shapes that a rule can announce. The build script shares this file.

use serde::{Deserialize, Serialize};

/// The kind of output that a rule expects from its command.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    Log,
    Search,
    Listing,
    Diff,
    Api,
    Table,
    Answer,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Format {
    pub id: String,
}

impl Format {
    pub fn validate(&self) -> Result<(), String> {
        if self.id.is_empty() { Err("`id` is empty".to_owned()) } else { Ok(()) }
    }
}
