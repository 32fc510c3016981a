//! The one way from a command's output to its reader, for `run`, `hook`, `condense` and `discover`.

mod colour;
mod marker;
mod record;
mod room;
mod size;
mod stream;
mod summary;

pub use colour::Coloured;
pub use marker::is_marked;
pub use record::record;
pub use room::Room;
pub use size::Counted;
pub use stream::{Storing, Stream};
pub use summary::Summary;
