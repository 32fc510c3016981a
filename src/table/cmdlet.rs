//! The schema of `[[cmdlet]]`: how PowerShell binds a command's arguments. The build script shares this file.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cmdlet {
    pub name: String,
    #[serde(default)]
    pub aliases: Vec<String>,
    /// The parameters that arguments without a name go to, in order. Unless `values` has them too, they are operands.
    #[serde(default)]
    pub positions: Vec<String>,
    /// Parameters that take a value, and those that take none. In each list, `-Name|-Other` gives one more names.
    #[serde(default)]
    pub values: Vec<String>,
    #[serde(default)]
    pub switches: Vec<String>,
    /// What the pipeline brings goes to its first position, if that is free.
    #[serde(default)]
    pub takes_input: bool,
}

impl Cmdlet {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [&self.name].into_iter().chain(&self.aliases).map(String::as_str)
    }
}
