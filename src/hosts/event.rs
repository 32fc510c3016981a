//! What a host tells the hook and what the hook answers, in no host's dialect.

use std::path::PathBuf;

use serde_json::Value;

/// A hook's input.
pub struct Payload(pub Value);

impl Payload {
    /// The value at a dotted path such as `tool_input.command`; `Null` if there is none.
    pub fn at(&self, path: &str) -> &Value {
        path.split('.').fold(&self.0, |value, key| &value[key])
    }

    pub fn has(&self, path: &str) -> bool {
        !self.at(path).is_null()
    }

    pub fn text(&self, path: &str) -> Option<&str> {
        self.at(path).as_str()
    }

    /// The first of these paths that holds a text which is not empty.
    pub fn first(&self, paths: &[&str]) -> Option<String> {
        paths.iter().find_map(|path| self.text(path).filter(|text| !text.is_empty())).map(str::to_owned)
    }

    pub fn is(&self, path: &str, text: &str) -> bool {
        self.text(path) == Some(text)
    }

    /// Whether the transcript's path has this in it, with either kind of slash.
    pub fn transcript_has(&self, part: &str) -> bool {
        self.text("transcript_path").is_some_and(|path| path.replace('\\', "/").contains(part))
    }

    pub fn status(&self, path: &str) -> Option<i32> {
        self.at(path).as_i64().and_then(|status| status.try_into().ok())
    }

    /// The object at `path` with another command. Hosts replace the whole input, so the other fields have to stay.
    pub fn with_command(&self, path: &str, line: &str) -> Value {
        let mut input = self.at(path).as_object().cloned().unwrap_or_default();
        input.insert("command".to_owned(), line.into());
        input.into()
    }
}

pub struct Event {
    pub session: Option<String>,
    pub cwd: Option<PathBuf>,
    pub kind: Kind,
}

pub enum Kind {
    /// A tool is about to run.
    Before(Call),
    After(Call, Outcome),
    /// `forgetful`: the model's context was compacted or cleared.
    SessionStart {
        forgetful: bool,
    },
    SessionEnd,
    Compacting,
    Prompt(Message),
    /// Text of the agent's. `whole` if it is a complete block, not a piece of a stream.
    Said {
        message: String,
        text: String,
        whole: bool,
    },
    /// The agent's answer went out; with `stops` that also ends its turn.
    Sent {
        message: Message,
        stops: bool,
    },
    Other(String),
}

#[derive(Default)]
pub struct Message {
    pub text: String,
    pub channel: Option<String>,
    pub model: Option<String>,
    pub latency_ms: Option<u64>,
}

#[derive(Clone, Default)]
pub struct Call {
    pub tool: String,
    pub id: Option<String>,
    /// The lines for a shell. There are none if this is another kind of tool.
    pub lines: Vec<String>,
    /// Another tool's input.
    pub input: Option<String>,
    pub description: Option<String>,
    /// What another kind of tool prints, if that may be condensed.
    pub prints: Option<Prints>,
}

#[derive(Clone)]
pub enum Prints {
    /// The hits of a search for this pattern.
    Hits(String),
    Paths,
    /// The output of the line that went to the background under this name.
    Background(String),
}

/// How a call ended.
#[derive(Default)]
pub struct Outcome {
    pub output: String,
    /// The file with the whole output, if the host has cut `output`.
    pub spilled: Option<PathBuf>,
    /// The line goes on in the background, and its output will be asked for by this name.
    pub background: Option<String>,
    pub status: Option<i32>,
    pub failed: bool,
    pub duration_ms: Option<u64>,
    /// What the host puts before and after the output. `None` if the result cannot be replaced.
    pub frame: Option<(String, String)>,
}

impl Outcome {
    pub fn has_failed(&self) -> bool {
        self.failed || self.status.is_some_and(|status| status != 0)
    }
}

impl Event {
    /// The event, knowing what the tool of a call that has ended prints.
    pub fn printing(mut self, prints: impl FnOnce(&Call) -> Option<Prints>) -> Self {
        if let Kind::After(call, _) = &mut self.kind {
            call.prints = prints(call);
        }
        self
    }
}

/// What the hook wants of the host.
#[derive(Debug, Default)]
pub enum Answer {
    #[default]
    Pass,
    /// Run this line instead; with `approved` it is known to need no prompt.
    Rewrite {
        line: String,
        approved: bool,
    },
    /// Run the line as it is, without a prompt.
    Approve,
    Ask(String),
    Block(String),
    Replace(String),
    Inject {
        note: Option<String>,
        context: Option<String>,
    },
}

impl Answer {
    /// An injection as one text, for hosts that have one place for it.
    pub fn injected(&self) -> Option<String> {
        let Self::Inject { note, context } = self else { return None };
        Some([note, context].into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join("\n\n"))
    }
}

/// What the hook prints, and how it exits.
#[derive(Debug, Default)]
pub struct Reply {
    pub json: Option<Value>,
    pub stderr: Option<String>,
    pub status: u8,
}

impl Reply {
    /// For a host that reads no JSON, and can only be told "block".
    pub(super) fn by_status(answer: &Answer) -> Self {
        match answer {
            Answer::Ask(reason) | Answer::Block(reason) => Self { json: None, stderr: Some(reason.clone()), status: 2 },
            _ => Self::default(),
        }
    }
}

impl From<Value> for Reply {
    fn from(json: Value) -> Self {
        Self { json: Some(json), ..Self::default() }
    }
}
