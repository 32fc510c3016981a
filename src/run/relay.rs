//! Passes on what a background process writes after the command that started it has ended.
//!
//! Closing its pipe would kill that process at its next write, and reading on would keep the agent waiting. So a copy
//! of this binary stays behind for as long as the process can write.

use std::io;
use std::process::{Command, Stdio};

use super::follow::READ_AT_ONCE;
use crate::decide::Context;
use crate::output::{Storing, Stream};
use crate::system::{self, Arrival, Inlet, Outlet};
use crate::table::Hint;

/// The flags that make `run` a relay: one for a reader, and one for a filter, which has to get the same bytes.
pub const FOR_A_READER: &str = "--relay";
pub const UNMASKED: &str = "--relay-unmasked";

/// The copy leaves our process group, which a daemon outlives.
pub(super) fn leave_behind(inlet: Inlet, to: Stdio, flag: &str) {
    let mut copy = Command::new(system::own_path());
    copy.args(["run", flag]).stdin(inlet).stdout(to).stderr(Stdio::null());
    let _ = system::detach(&mut copy).spawn();
}

/// What the copy does. Nothing is condensed, but secrets are masked where that is set.
pub fn pass_on(may_mask: bool) -> io::Result<()> {
    let mut context = Context::here();
    context.table.settings.redact &= may_mask;
    let hint = Hint { exact: true, ..Hint::default() };
    let mut stream = Stream::new(&context, &hint, None, Storing::IfCondensed, Outlet::Stdout);
    let (mut inlet, mut buffer) = (Inlet::from_stdin()?, Vec::with_capacity(READ_AT_ONCE));
    while !inlet.has_ended() {
        inlet.wait();
        match inlet.read(&mut buffer) {
            Arrival::Bytes => stream.push(&buffer)?,
            Arrival::Skipped(bytes) => stream.skip(bytes)?,
            Arrival::NothingYet => {}
            Arrival::End => break,
        }
    }
    stream.finish(None).map(drop)
}
