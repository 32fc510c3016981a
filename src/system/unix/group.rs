//! Our process group and session.
//!
//! Either has the number 0 where its leader is outside our container, or where init made none. The calls in rustix take
//! that number for impossible, so the C library is asked.

#![allow(unsafe_code, reason = "rustix's getpgid, getpgrp and getsid have undefined behaviour for the number 0")]

use rustix::process::Pid;

/// In place of a pid, this means the calling process.
const OURSELVES: i32 = 0;

fn group_of(pid: i32) -> i32 {
    // SAFETY: the call takes and gives a plain integer.
    unsafe { libc::getpgid(pid) }
}

pub(super) fn is_ours(group: Pid) -> bool {
    group.as_raw_nonzero().get() == group_of(OURSELVES)
}

pub(super) fn has_member(process: Pid) -> bool {
    group_of(process.as_raw_nonzero().get()) == group_of(OURSELVES)
}

/// `None` if we cannot see it.
pub(super) fn session_leader() -> Option<i32> {
    // SAFETY: the call takes and gives a plain integer.
    let leader = unsafe { libc::getsid(OURSELVES) };
    (leader > 0).then_some(leader)
}
