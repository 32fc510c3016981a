//! Undo: what a line would destroy is kept before it runs, and put back when someone asks.

mod caches;
mod copier;
mod git;
mod keep;
mod plan;
mod restore;
mod settle;
mod stakes;
mod standing;
mod survey;

pub use keep::{Keeping, Occasion};
pub use plan::{Lost, Plan, Wanted, plan, real_losses};
pub use restore::{Restored, refusals, restore};
pub use settle::{Ending, settle};

use crate::decide::Context;

/// The project that entries are filed under, by a name that is the same however it was reached.
fn project(context: &Context) -> String {
    let project = context.place.project_or_cwd();
    dunce::canonicalize(project).map_or_else(|_| project.to_owned(), |real| real.to_string_lossy().into_owned())
}
