//! What is kept between calls: original outputs, the ledger and recent calls, all with secrets masked where promised.

pub mod ledger;
mod lines;
pub mod originals;
pub mod recent;
pub mod redact;

use std::time::{Duration, SystemTime};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// Milliseconds since 1970.
pub fn now() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis().try_into().unwrap_or(i64::MAX))
}

/// The first `most` characters of a text.
pub fn clipped(text: &str, most: usize) -> &str {
    text.char_indices().nth(most).map_or(text, |(end, _)| &text[..end])
}
