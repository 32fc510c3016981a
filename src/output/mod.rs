//! The one way from a command's output to its reader, for `run`, `hook`, `condense` and `discover`.

mod brief;
mod colour;
mod guard;
mod marker;
mod record;
mod room;
mod size;
mod stream;
mod summary;

pub use brief::brief;
pub use colour::{Coloured, is_a_note};
pub use guard::is_guarded;
pub use marker::is_marked;
pub use record::{Masked, record, record_with};
pub use room::Room;
pub use size::{Counted, Size};
pub use stream::{Storing, Stream};
pub use summary::Summary;
