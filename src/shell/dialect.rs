//! The languages that a line may be in. The build script shares this file.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    /// Also sh and zsh. No other is ever rewritten.
    #[default]
    Bash,
    PowerShell,
    Cmd,
}
