//! The one place that starts a command: policy, capture, signals and status.

mod call;
mod child;
mod live;
mod pending;
mod proxy;
mod ruling;
mod shell_route;
mod trial;

pub use call::{Caller, Ending};
pub use proxy::run;
pub use ruling::{Judge, Ruling, ruling};
pub use shell_route::{Script, take, takes};
pub use trial::trial;
