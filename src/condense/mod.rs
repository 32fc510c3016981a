//! Turns a command's output into shorter text that keeps its facts. It does no I/O of its own.
//!
//! The original lines never change. Each of the `stages` reads rows and proposes what they are and how they might be
//! shorter (`edit`); `pipeline` gives their order; `apply` decides, and keeps the `account` of every line.

mod account;
mod apply;
mod budget;
mod call;
mod condenser;
mod edit;
mod examples;
mod intent;
mod origin;
mod pace;
mod pipeline;
mod render;
mod skim;
mod stages;
mod text;
mod window;

pub use account::{Account, Fate, Loss, Span};
pub use condenser::{Condenser, Options, Outcome};
pub use examples::check_examples;
pub use text::facts::{Alarm, alarm};
pub use text::tokens::{characters, estimate_tokens};
