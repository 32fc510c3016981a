//! A stored original, condensed again.

use super::stream::{Storing, Stream};
use crate::decide::Context;
use crate::store::originals;
use crate::table::Hint;

/// `None` if it cannot be read.
pub fn brief(context: &Context, id: &str, hint: &Hint, status: Option<i32>) -> Option<String> {
    let opened = originals::open(&context.folders, id, context.table.settings.originals_days).ok()?;
    let mut text = Vec::new();
    let mut stream = Stream::new(context, hint, None, Storing::IfCondensed, &mut text);
    stream.push_all(opened.file).and_then(|()| stream.finish(status)).ok()?;
    Some(String::from_utf8_lossy(&text).into_owned())
}
