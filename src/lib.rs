//! A hook for coding agents: stops commands that policy forbids, and condenses what the others print.
//!
//! The product's interface is its command line; `docs/architecture.md` maps the modules.

mod cli;
mod condense;
mod decide;
mod hook;
mod hosts;
mod output;
mod report;
mod run;
mod setup;
mod shell;
mod store;
mod system;
mod table;
mod undo;

pub use cli::main;

/// For this repository's tests, benchmarks and fuzz target. It may change in any release.
#[doc(hidden)]
pub mod unstable {
    pub use crate::condense::*;
    pub use crate::decide::{Context, Judged, Place};
    pub use crate::shell::Dialect;
    pub use crate::table::{Hint, Table};
}

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
