//! Once a line has run, or will not, its entry shrinks to what was really destroyed.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::standing::{Copies, Standing};
use crate::decide::Context;
use crate::store::now;
use crate::store::recent::{About, Recent, State};
use crate::store::undo::{self, Entry, Head, Progress};
use crate::system;

/// An entry that takes longer to compare stays as it is.
const LONGEST: Duration = Duration::from_secs(2);
/// A line of which nothing has been heard for so long is not going to run.
const PATIENCE_MS: i64 = 12 * 60 * 60 * 1000;

/// What has been heard of a line.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Exited,
    /// The host has its result but no exit status, so it has probably ended.
    Returned,
    GoesOn,
    /// Its turn is over, and it was not seen to run.
    Unheard,
}

/// Settles the entries that are still open and whose head fits.
pub fn settle(context: &Context, ending: Ending, fits: impl Fn(&Head) -> bool) {
    let is_wanted =
        |entry: &Entry| matches!(entry.head.progress, Progress::Announced | Progress::Started) && fits(&entry.head);
    if !undo::entries(&context.folders).iter().any(is_wanted) {
        return;
    }
    // Whoever holds the lock is settling the same entry, or restoring from it.
    let Some(lock) = undo::lock_file(&context.folders) else { return };
    if !system::lock_briefly(&lock) {
        return;
    }
    let deadline = Instant::now() + LONGEST;
    let mut may_be_over_the_quota = false;
    for entry in undo::entries(&context.folders).into_iter().filter(is_wanted) {
        may_be_over_the_quota |= entry.head.is_uncertain;
        // An entry that cannot be changed is still whole.
        let _ = settle_entry(context, entry, ending, deadline);
    }
    if may_be_over_the_quota {
        undo::sweep(&context.folders, &context.table.settings);
    }
}

/// For hosts that tell neither the end of a call nor that of a turn.
pub fn abandoned(context: &Context) {
    settle(context, Ending::Unheard, |head| head.progress == Progress::Announced && now() - head.time > PATIENCE_MS);
}

/// Whether the line's session has told the hook of the end of a call that began after `since`. Such a host would
/// have told of this line's too.
pub fn has_heard_of_an_end(context: &Context, head: &Head, since: i64) -> bool {
    let Some(session) = head.session.as_deref() else { return false };
    let recent = Recent::read_all(&context.folders);
    let has_started = head
        .call_key
        .as_deref()
        .is_some_and(|key| recent.calls_with(key, Some(session)).any(|it| it.call.state == State::Started));
    let mut later = recent.notes(Some(session)).take_while(|note| note.time > since);
    !has_started && later.any(|note| matches!(note.about, About::Call(call) if call.state == State::Settled && head.call_key.as_ref() != Some(&call.key)))
}

fn settle_entry(context: &Context, mut entry: Entry, ending: Ending, deadline: Instant) -> Result<()> {
    if ending == Ending::GoesOn {
        return entry.advance(Progress::Started);
    }
    let contents = entry.contents()?;
    let (mut copies, mut staying, mut lacks_any) = (Copies::new(&entry, &contents), Vec::new(), false);
    for item in &contents.items {
        if Instant::now() > deadline {
            drop(copies);
            return entry.advance(Progress::Started);
        }
        let may_yet_go = ending == Ending::Returned && item.is_only_removed;
        let standing = copies.loss(item, ending != Ending::Unheard);
        lacks_any |= standing == Standing::Missing || item.is_restored;
        if item.is_restored || may_yet_go || standing != Standing::Intact {
            staying.push(item.clone());
        }
    }
    drop(copies);
    // Where the line never ran, a file that is different has been edited by someone else.
    let never_ran = ending == Ending::Unheard && !lacks_any && has_heard_of_an_end(context, &entry.head, i64::MIN);
    if staying.is_empty() || never_ran {
        entry.remove();
        return Ok(());
    }
    if staying.len() < contents.items.len() {
        entry.shrink(&contents, staying)?;
    }
    entry.advance(if ending == Ending::Returned { Progress::Started } else { Progress::Ended })
}
