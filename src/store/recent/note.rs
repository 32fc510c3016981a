//! What one note says.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Note {
    pub(super) v: u32,
    /// Milliseconds since 1970.
    pub time: i64,
    pub host: String,
    pub session: Option<String>,
    pub about: About,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum About {
    /// A piece of one of the agent's messages.
    Said {
        message: String,
        text: String,
    },
    /// A user's message arrived.
    Prompt {
        key: String,
        bytes: u64,
    },
    /// A line went to the background, and its output will be asked for by the task's name.
    Background {
        task_key: String,
        line: String,
    },
    Call(Call),
}

/// A shell call that the hook has let pass.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Call {
    pub state: State,
    pub id: String,
    /// By which the hook finds this note again after the call.
    pub key: String,
    /// By which the shell route finds it.
    pub line_key: String,
    pub intent: Option<String>,
    pub terms: Option<Terms>,
    /// The result goes to a script of the model's, which may work on it.
    pub is_for_a_script: bool,
    /// `None` if the shell route may not take the line.
    pub offer: Option<Offer>,
    pub proxies: Vec<Proxy>,
    /// How many of its pipelines are tapped.
    pub taps: usize,
    /// What keeps some of its output raw.
    pub why_exact: Option<String>,
}

/// How the shell route condenses a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Offer {
    Whole,
    /// Each command that can be condensed gets the proxy, and the rest passes as it is.
    Parts,
}

/// How far a call has come. The names are equally long, so that one can be written over another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    #[default]
    Waiting,
    /// A runner has started for it. One in a sandbox cannot write here, so its call stays waiting.
    Started,
    /// The hook has seen its result.
    Settled,
}

/// A command that has the proxy in front of it, whether the hook or the model put it there.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Proxy {
    /// Of its words.
    pub key: String,
    /// The command with those that feed it, if any do.
    pub pipeline: Option<String>,
    /// The line sends its output somewhere else than to the host.
    pub is_redirected: bool,
}

/// How a host takes a call's output.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    /// `None` if it delivers any amount.
    pub capacity: Option<Capacity>,
    /// When it stops waiting for the end and takes the output so far, and how soon it may come back for more.
    pub first_look_ms: u64,
    pub later_looks_ms: u64,
    /// It gives a command two streams, and joins them in the order in which their text comes.
    pub merges_streams: bool,
}

/// How many characters of one result a host delivers whole.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Capacity {
    pub success: usize,
    pub failure: usize,
    /// The highest exit status that it takes for a success.
    pub highest_success: i32,
}

impl Terms {
    /// For a reader that waits for the end unless that takes long.
    pub const PATIENT: Self =
        Self { capacity: None, first_look_ms: 60_000, later_looks_ms: 30_000, merges_streams: false };
    /// For one that keeps looking.
    pub const WATCHING: Self = Self { first_look_ms: 10_000, later_looks_ms: 10_000, ..Self::PATIENT };

    /// For a patient reader that delivers this many characters.
    pub const fn within(characters: usize) -> Self {
        Self { capacity: Some(Capacity::of(characters)), ..Self::PATIENT }
    }
}

impl Capacity {
    pub const fn of(characters: usize) -> Self {
        Self { success: characters, failure: characters, highest_success: 0 }
    }

    /// The limit for a result with this exit status.
    pub fn limit(&self, status: Option<i32>) -> usize {
        let has_failed = status.is_some_and(|status| !(0..=self.highest_success).contains(&status));
        if has_failed { self.failure } else { self.success }
    }
}

impl Call {
    pub fn proxies_with(&self, key: &str) -> impl Iterator<Item = &Proxy> {
        self.proxies.iter().filter(move |proxy| proxy.key == key)
    }
}
