//! The one place that starts a command: policy, who reads its output, capture, signals and status.

mod announcement;
mod call;
mod child;
mod delivery;
mod filter_note;
mod follow;
mod live;
mod pending;
mod proxy;
pub mod relay;
mod ruling;
pub mod shell_route;
mod tap;
mod trial;

pub use call::{Caller, Ending};
pub use delivery::is_named_like;
pub use proxy::{Condensing, police, reader_of_stdout, run};
pub use ruling::{Judge, Ruling, ruling};
pub use tap::Tap;
pub use trial::trial;
