//! The one way from a command's output to its reader, for `run`, `hook`, `condense` and `discover`.

mod colour;
mod marker;
mod record;
mod size;
mod stream;

pub use colour::Coloured;
pub use marker::is_marked;
pub use record::record;
pub use size::Counted;
pub use stream::{Storing, Stream, Summary};
