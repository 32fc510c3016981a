//! The note that follows a filter's result, on what the filter has hidden.

use std::io::Write;

use crate::output::Summary;
use crate::store::taps::{Finding, Printed};
use crate::system::{self, Outlet};

/// A loop may run one pipeline many times.
const MOST_NOTES: usize = 5;
/// How much of a result is searched for the failure.
const SEARCHED: usize = 256 << 10;
/// The room that a result leaves for its notes, in characters.
pub const ROOM_FOR_NOTES: usize = 600;

/// What has come out of the filters.
#[derive(Default)]
pub struct Filtered {
    start: Vec<u8>,
    lines: u64,
    is_mid_line: bool,
}

impl Filtered {
    pub fn add(&mut self, bytes: &[u8]) {
        self.start.extend_from_slice(&bytes[..bytes.len().min(SEARCHED - self.start.len())]);
        self.lines += memchr::memchr_iter(b'\n', bytes).count() as u64;
        self.is_mid_line = bytes.last().map_or(self.is_mid_line, |&last| last != b'\n');
    }

    /// Prints the notes that are due after the text that the summary is of, and adds them to what the reader got.
    pub fn tell(&self, findings: &[Finding], summary: &mut Summary) {
        let mut notes: Vec<_> = findings.iter().filter_map(|finding| self.note(finding)).collect();
        if notes.len() > MOST_NOTES {
            let more = notes.drain(MOST_NOTES..).count();
            notes.push(format!("[{more} more such notes are in `{} log`]\n", system::own_command()));
        }
        if !notes.is_empty() {
            // Text that was changed has ended in a marker.
            let start = if self.is_mid_line && !summary.changed { "\n" } else { "" };
            let text = start.to_owned() + &notes.concat();
            let _ = Outlet::Stdout.write_all(text.as_bytes());
            summary.add_to_delivered(text.as_bytes());
        }
    }

    fn note(&self, finding: &Finding) -> Option<String> {
        let Finding { command, status, has_failed, seconds, printed } = finding;
        let Some(printed) = printed.as_ref().filter(|printed| printed.lines > 0) else {
            return has_failed.then(|| format!("[{command} exited {status} before the filter]\n"));
        };
        let lines = system::counted(printed.lines, "line");
        let recall = printed.id.as_ref().map(|id| format!(": {} show {id} --brief", system::own_command()));
        let recall = recall.unwrap_or_default();
        if *has_failed {
            let quote = if self.shows(printed) { String::new() } else { format!("[it said:\n{}]\n", printed.cause) };
            Some(format!("[{command} exited {status} and printed {lines} before the filter{recall}]\n{quote}"))
        } else if *status == 0 && printed.lines > self.lines + u64::from(self.is_mid_line) {
            Some(format!("[{command} exited 0 after {seconds} s and printed {lines} before the filter{recall}]\n"))
        } else {
            None
        }
    }

    fn shows(&self, printed: &Printed) -> bool {
        let text = anstream::adapter::strip_bytes(&self.start).into_vec();
        let is_shown = |line: &String| memchr::memmem::find(&text, line.as_bytes()).is_some();
        printed.cause.is_empty() || printed.errors.iter().any(is_shown)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_pass_gets_a_note_only_if_lines_were_dropped() {
        let printed = Some(Printed { lines: 3, ..Printed::default() });
        let finding = Finding { command: "make".into(), seconds: 12, printed, ..Finding::default() };
        let note = |result: &str| {
            let mut filtered = Filtered::default();
            filtered.add(result.as_bytes());
            filtered.note(&finding)
        };
        assert_eq!(note("c\n").unwrap(), "[make exited 0 after 12 s and printed 3 lines before the filter]\n");
        assert_eq!(note("a\nb\nc"), None);
    }
}
