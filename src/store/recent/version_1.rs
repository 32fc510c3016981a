//! Reads a note of the format's first version, which kept a call's keys in one list.

use serde::Deserialize;

use super::note::{About, Call, Note, Offer, Proxy, State, Terms};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Stored {
    v: u32,
    time: i64,
    topic: String,
    host: String,
    session: Option<String>,
    id: String,
    /// That of the call, then that of the line or of each proxy. A `-` stands for the first letter of a used one.
    keys: Vec<String>,
    intent: Option<String>,
    size: u64,
    patience_ms: Option<u64>,
    lines: Vec<String>,
}

impl Stored {
    pub fn migrated(self) -> Option<Note> {
        let Self { v: 1, time, topic, host, session, id, keys, intent, size, patience_ms, lines } = self else {
            return None;
        };
        let about = match topic.as_str() {
            "said" => About::Said { message: id, text: intent? },
            "prompt" => About::Prompt { key: id, bytes: size },
            "background" => About::Background { task_key: id, line: lines.into_iter().next()? },
            _ => {
                let (key, others) = keys.split_first()?;
                let mut call = Call { id, key: key.clone(), intent, ..Call::default() };
                if key.starts_with('-') {
                    call.state = State::Settled;
                } else if others.iter().any(|key| key.starts_with('-')) {
                    call.state = State::Started;
                }
                if topic == "line" {
                    call.offer = Some(Offer::Whole);
                    call.line_key = others.first()?.clone();
                    call.terms = patience_ms.map(|first_look_ms| Terms { first_look_ms, ..Terms::PATIENT });
                }
                for (key, line) in others.iter().zip(lines) {
                    let pipeline = (!line.is_empty()).then_some(line);
                    call.proxies.push(Proxy { key: key.clone(), pipeline, is_redirected: false });
                }
                About::Call(call)
            }
        };
        Some(Note { v: super::VERSION, time, host, session, about })
    }
}
