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

/// What woke the runner.
pub struct Woken {
    /// For each pipe, whether a read will not block.
    pub readable: Vec<bool>,
    /// The outlets whose readers have gone away.
    pub closed: Vec<Outlet>,
    /// The child has had a signal, so it may be about to end.
    pub signalled: bool,
}
