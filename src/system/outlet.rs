//! What the runner has to do with on every platform: our two output streams, and what ends its wait.

use std::io::{self, IsTerminal};
use std::process::Stdio;

/// Our stdout or stderr, unbuffered.
#[derive(Clone, Copy, PartialEq)]
pub enum Outlet {
    Stdout,
    Stderr,
}

impl Outlet {
    pub fn is_terminal(self) -> bool {
        match self {
            Self::Stdout => io::stdout().is_terminal(),
            Self::Stderr => io::stderr().is_terminal(),
        }
    }
}

impl From<Outlet> for Stdio {
    fn from(outlet: Outlet) -> Self {
        match outlet {
            Outlet::Stdout => io::stdout().into(),
            Outlet::Stderr => io::stderr().into(),
        }
    }
}

/// What a stream leads to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Medium {
    Terminal,
    File,
    /// A pipe or a socket.
    Pipe,
    /// Anything else, such as `/dev/null`.
    Device,
}

/// The process that chose one of our streams. All processes between it and us only passed the stream on.
pub struct Origin {
    /// The name of its program's file.
    pub program: String,
    /// Whether it reads the stream itself. `None` if the system does not tell.
    pub reads_it: Option<bool>,
}

/// What one read of the child's output brought.
#[derive(Debug, PartialEq)]
pub enum Arrival {
    /// The buffer holds them.
    Bytes,
    NothingYet,
    /// The child is so far ahead that this many bytes were given up unread.
    Skipped(u64),
    End,
}

/// What woke the runner.
pub struct Woken {
    /// For each inlet, whether a read will not block.
    pub readable: Vec<bool>,
    /// The outlets whose readers have gone away.
    pub closed: Vec<Outlet>,
    /// The child has had a signal, so it may be about to end.
    pub signalled: bool,
}
