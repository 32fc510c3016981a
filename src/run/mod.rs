//! The one place that starts a command: policy, who reads its output, capture, signals and status.

mod announcement;
mod call;
mod child;
mod delivery;
mod follow;
mod live;
mod pending;
mod proxy;
pub mod relay;
mod ruling;
pub mod shell_route;
mod trial;

pub use call::{Caller, Ending};
pub use proxy::{Condensing, run};
pub use ruling::{Judge, Ruling, ruling};
pub use trial::trial;
