//! What the hosts that load a plugin of ours have in common. The plugin passes on the host's own event, and acts on
//! a reply with one of the keys `block`, `ask`, `output` and `injection`, and perhaps a `warning`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::event::{Answer, Event, Payload, Reply};
use super::generic;
use super::host::{Host, Protocol, Reader, SetUp};
use super::recipe::{Edit, Wanted};
use crate::decide::{Context, Judged};
use crate::store::recent::Terms;

/// What is left of `Protocol` for such a host to say.
pub trait Plugin: Sync {
    fn claims(&self, payload: &Payload) -> bool;

    /// Reads any event but a message, which every plugin sends in the generic form.
    fn own_event(&self, payload: &Payload) -> Result<Event>;

    fn can_ask(&self, _payload: &Payload) -> bool {
        false
    }

    /// Whether a script of the model's has made the call.
    fn is_for_a_script(&self, _payload: &Payload) -> bool {
        false
    }

    /// For an answer that the host has to get in words of its own.
    fn own_reply(&self, _payload: &Payload, _answer: &Answer) -> Option<Reply> {
        None
    }
}

impl<P: Plugin> Protocol for P {
    fn claims(&self, payload: &Payload) -> bool {
        Plugin::claims(self, payload)
    }

    fn event(&self, payload: &Payload) -> Result<Event> {
        if generic::is_message(payload) { Ok(generic::message_event(payload)) } else { self.own_event(payload) }
    }

    fn reply(&self, payload: &Payload, answer: &Answer) -> Reply {
        self.own_reply(payload, answer).unwrap_or_else(|| reply(answer))
    }

    fn can_ask(&self, payload: &Payload) -> bool {
        Plugin::can_ask(self, payload)
    }

    fn reader(&self, payload: &Payload, _context: &Context, _judged: &Judged) -> Option<Reader> {
        self.is_for_a_script(payload).then_some(Reader::Script)
    }
}

/// A host whose plugin replaces results and shows warnings. It cuts a result that is longer than this.
pub const fn host(name: &'static str, jobs: &'static (impl Plugin + SetUp), longest_result: usize) -> Host {
    let terms = Terms::within(longest_result);
    Host { replaces_results: true, terms, warning_key: Some("warning"), ..Host::new(name, jobs) }
}

fn reply(answer: &Answer) -> Reply {
    Reply::from(match answer {
        Answer::Pass | Answer::Approve | Answer::Rewrite { .. } => return Reply::default(),
        Answer::Ask(reason) => json!({ "ask": reason }),
        Answer::Block(reason) => json!({ "block": reason }),
        Answer::Replace(text) => json!({ "output": text }),
        Answer::Inject { note, context } => return generic::injection(note.as_deref(), context.as_deref()),
    })
}

/// A JavaScript plugin as one file: the part that calls the binary, in place of the line that imports it.
pub fn file(path: PathBuf, source: &str, wanted: &Wanted) -> Edit {
    let binary = json!(wanted.binary_path()).to_string();
    let call = include_str!("../../plugins/call.js")
        .replace("export ", "")
        .replace("BINARY = \"rtk-like\"", &format!("BINARY = {binary}"));
    Edit::file(path, &source.replace("import { call } from \"../call.js\";\n", &call))
}
