//! What filters have cost in past sessions: the failures whose status they hid, and the runs that were made again.

use serde::Serialize;

use super::transcripts::Recorded;
use crate::condense::{Alarm, alarm};
use crate::decide::{Judged, Run};

#[derive(Debug, Default, Serialize)]
pub struct Filtered {
    /// Calls that pipe a build, test or script into a filter.
    pub calls: u64,
    /// Those that ended with 0 and show an error. A failure of which the filter left nothing cannot be seen, and one
    /// in a line that prints other things too is not counted.
    pub hidden_failures: u64,
    /// Calls that run such a command again in another line, when nothing has been changed since.
    pub reruns: u64,
}

/// Follows one transcript.
#[derive(Default)]
pub struct Watch {
    /// The filtered commands of the last call that did more than read, and its line.
    runs: Vec<Run>,
    line: String,
}

impl Watch {
    pub fn see(&mut self, judged: &Judged, call: &Recorded, counts: &mut Filtered) {
        if call.follows_an_edit {
            self.runs.clear();
        }
        counts.reruns += u64::from(judged.repeats(&self.runs) && call.line != self.line);

        let runs = judged.filtered_runs();
        if !runs.is_empty() {
            counts.calls += 1;
            // Beside a search or a read, an error may be the text of a file.
            let shows_an_error =
                judged.prints_only_filtered_runs() && call.output.lines().any(|line| alarm(line) == Alarm::Error);
            counts.hidden_failures += u64::from(call.status == Some(0) && shows_an_error);
        }
        if !judged.is_read_only() {
            self.runs = runs;
            self.line.clone_from(&call.line);
        }
    }
}
