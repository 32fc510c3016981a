//! What the hosts that load a JavaScript plugin have in common. The plugin passes on the host's own event, and acts on
//! a reply with one of the keys `block`, `ask`, `output` and `injection`, and perhaps a `warning`.

use std::path::PathBuf;

use serde_json::json;

use super::event::{Answer, Reply};
use super::generic;
use super::recipe::{Edit, Wanted};

pub const WARNING_KEY: &str = "warning";

pub fn reply(answer: &Answer) -> Reply {
    Reply::from(match answer {
        Answer::Pass | Answer::Approve | Answer::Rewrite { .. } => return Reply::default(),
        Answer::Ask(reason) => json!({ "ask": reason }),
        Answer::Block(reason) => json!({ "block": reason }),
        Answer::Replace(text) => json!({ "output": text }),
        Answer::Inject { note, context } => return generic::injection(note.as_deref(), context.as_deref()),
    })
}

/// A plugin as one file: the part that calls the binary, in place of the line that imports it.
pub fn file(path: PathBuf, source: &str, wanted: &Wanted) -> Edit {
    let binary = json!(wanted.binary_path()).to_string();
    let call = include_str!("../../plugins/call.js")
        .replace("export ", "")
        .replace("BINARY = \"rtk-like\"", &format!("BINARY = {binary}"));
    Edit::file(path, &source.replace("import { call } from \"../call.js\";\n", &call))
}
