//! The tap: runs a build, test or script in front of a filter, and finds out what the filter may hide.
//!
//! The filter gets the same bytes as soon as they come, and the command's next write fails once the filter has gone.

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use super::announcement::Announcement;
use super::call::{Caller, Ending};
use super::child::Running;
use super::delivery::Stderr;
use super::follow::READ_AT_ONCE;
use super::relay;
use crate::condense::{Alarm, alarm};
use crate::decide::{Context, Filtering, Judged};
use crate::output::{self, Storing, Stream};
use crate::store::clipped;
use crate::store::ledger::{self, Kind, Record};
use crate::store::taps::{Finding, Printed};
use crate::system::{self, Arrival, Inlet, Medium, Outlet};
use crate::table::Hint;

/// A command that passes is worth a note only if it took longer than this.
const SLOW: Duration = Duration::from_secs(10);
/// How long a command's pipe stays open after the filter has gone, as if the filter were slow to end. A linter that has
/// printed all that it found ends within this, and its status is then its own.
const GRACE: Duration = Duration::from_millis(100);
/// How a shell reports death by a closed pipe.
const CLOSED_PIPE: i32 = 128 + 13;
/// How much of a command's words, and of the cause of its failure, a note quotes, in characters.
const LONGEST_NAME: usize = 40;
const LONGEST_CAUSE: usize = 300;
const LINES_OF_CAUSE: usize = 6;
/// This many error lines from either end are kept, to be looked for in the filter's result.
const ERRORS_AT_EACH_END: usize = 10;

#[derive(Clone, Copy, PartialEq)]
pub struct Tap {
    pub pipeline: usize,
    pub filtering: Filtering,
}

/// What has been seen of the command's output.
struct Recorder<'a> {
    /// `None` if nothing may be stored.
    original: Option<Stream<'a, io::Sink>>,
    lines: u64,
    is_mid_line: bool,
    /// The filter went away before the command's end.
    was_cut_off: bool,
}

impl Tap {
    pub(super) fn run(&self, context: &Context, caller: &Caller, argv: &[OsString], judged: &Judged) -> Ending {
        let announcement = Announcement::claim(&context.folders, caller);
        let mut command = system::command(&argv[0], &argv[1..]);
        let Some(pipeline) = announcement.pipeline_file(&context.folders, self.pipeline) else {
            return Ending::NotStarted(system::become_command(&mut command));
        };
        pipeline.hold();
        let stderr = if system::streams_are_merged() { Stderr::Merged } else { Stderr::Untouched };
        let mut running = match Running::start(&mut command, Medium::Pipe, stderr) {
            Ok(running) => running,
            Err(error) => {
                let status = if error.kind() == ErrorKind::NotFound { 127 } else { 126 };
                pipeline.add(&Finding {
                    command: name_of(context, judged),
                    status,
                    has_failed: true,
                    ..Finding::default()
                });
                return Ending::NotStarted(error);
            }
        };
        let exact = Hint { exact: true, ..Hint::default() };
        let may_store = self.filtering == Filtering::Selects;
        let original = may_store.then(|| Stream::new(context, &exact, None, Storing::Always, io::sink()));
        let mut recorder = Recorder { original, lines: 0, is_mid_line: false, was_cut_off: false };
        let status = match recorder.pass_on(&mut running) {
            Ok(status) => status,
            Err(error) => return Ending::NotStarted(error),
        };
        let duration = running.began.elapsed();
        let finding = recorder.finding(context, judged, status, duration);
        if finding.has_failed || finding.printed.is_some() {
            let line = shell_words::join(argv.iter().map(|word| word.to_string_lossy()));
            let (rule, program) = judged.label();
            let record = Record {
                event: Kind::Filtered,
                rule: rule.map(Into::into),
                program: ledger::text(program),
                status: Some(finding.status),
                failed: Some(finding.has_failed),
                duration_ms: duration.as_millis().try_into().ok(),
                id: finding.printed.as_ref().and_then(|printed| printed.id.as_deref()).map(Into::into),
                ..caller.record(&line, announcement.noted.as_ref())
            };
            output::record(context, record);
        }
        pipeline.add(&finding);
        Ending::Exited(status, None)
    }
}

impl Recorder<'_> {
    fn pass_on(&mut self, running: &mut Running) -> io::Result<ExitStatus> {
        let mut inlet = running.inlets.pop().map(|(_, inlet)| inlet);
        let mut buffer = Vec::with_capacity(READ_AT_ONCE);
        let status = loop {
            if let Some(status) = running.process.try_wait()? {
                break status;
            }
            let open: Vec<_> = inlet.iter().collect();
            let outlets = if open.is_empty() { &[][..] } else { &[Outlet::Stdout] };
            let woken = running.signals.wait(&open, outlets, &running.process, None);
            let Some(source) = &mut inlet else { continue };
            self.was_cut_off |= !woken.closed.is_empty();
            let has_ended = woken.readable.contains(&true) && self.copy(source, &mut buffer) == Arrival::End;
            if self.was_cut_off {
                if let Some(status) = status_within(GRACE, running)? {
                    self.was_cut_off = false;
                    break status;
                }
                self.drain(source, &mut buffer);
            }
            if has_ended || self.was_cut_off {
                inlet = None;
            }
        };
        if let Some(mut inlet) = inlet {
            let was_cut_off = self.was_cut_off;
            self.drain(&mut inlet, &mut buffer);
            // The command has ended by itself, whatever became of the rest of its output.
            self.was_cut_off = was_cut_off;
            if !inlet.has_ended() {
                relay::leave_behind(inlet, Outlet::Stdout.into(), relay::UNMASKED);
            }
        }
        Ok(status)
    }

    /// Copies what the inlet holds now.
    fn drain(&mut self, inlet: &mut Inlet, buffer: &mut Vec<u8>) {
        let mut left = inlet.unread();
        while left > 0 && self.copy(inlet, buffer) == Arrival::Bytes {
            left = left.saturating_sub(buffer.len() as u64);
        }
    }

    fn copy(&mut self, inlet: &mut Inlet, buffer: &mut Vec<u8>) -> Arrival {
        let arrival = inlet.read(buffer);
        if let Some(&last) = buffer.last() {
            self.was_cut_off = self.was_cut_off || Outlet::Stdout.write_all(buffer).is_err();
            self.lines += memchr::memchr_iter(b'\n', buffer).count() as u64;
            self.is_mid_line = last != b'\n';
            if let Some(original) = &mut self.original {
                // Its output is a sink, which takes anything.
                let _ = original.push(buffer);
            }
        }
        arrival
    }

    fn finding(self, context: &Context, judged: &Judged, status: ExitStatus, duration: Duration) -> Finding {
        let status = system::shell_status(status);
        let mut has_failed = status != 0 && status != CLOSED_PIPE;
        let mut printed = None;
        if let Some(original) = self.original
            && (has_failed || duration > SLOW)
        {
            let id = original.finish(Some(status)).ok().and_then(|summary| summary.id);
            let lines = self.lines + u64::from(self.is_mid_line);
            let brief = id.as_deref().and_then(|id| output::brief(context, id, &judged.hint(), Some(status)));
            let (errors, cause) = failure_in(&anstream::adapter::strip_str(&brief.unwrap_or_default()).to_string());
            printed = Some(Printed { lines, id, errors, cause });
        }
        // Many programs end with an error of their own when their pipe is closed. Only their words can tell that apart.
        if self.was_cut_off {
            has_failed &= printed.as_ref().is_some_and(|it| it.errors.iter().any(|line| alarm(line) == Alarm::Error));
        }
        Finding { command: name_of(context, judged), status, has_failed, seconds: duration.as_secs(), printed }
    }
}

fn status_within(time: Duration, running: &mut Running) -> io::Result<Option<ExitStatus>> {
    let end = Instant::now() + time;
    loop {
        let status = running.process.try_wait()?;
        if status.is_some() || Instant::now() >= end {
            return Ok(status);
        }
        running.signals.wait(&[], &[], &running.process, Some(end));
    }
}

/// The program at work and the words after it, up to its first option.
fn name_of(context: &Context, judged: &Judged) -> String {
    let words = judged.hint().commands.into_iter().next().unwrap_or_default();
    let leading: Vec<_> = words.iter().take(3).take_while(|word| !word.starts_with('-')).collect();
    system::safe(&context.masked(&shell_words::join(leading), LONGEST_NAME))
}

/// The error lines of condensed text, and the first with the lines after it. With no error, its last lines serve.
fn failure_in(brief: &str) -> (Vec<String>, String) {
    let lines: Vec<_> = brief.lines().filter(|line| !line.trim().is_empty() && !output::is_a_note(line)).collect();
    let is_an_error = |line: &&str| alarm(line) == Alarm::Error;
    let first = lines.iter().position(is_an_error).unwrap_or(lines.len().saturating_sub(LINES_OF_CAUSE / 2));
    let quoted = &lines[first..lines.len().min(first + LINES_OF_CAUSE)];
    let mut errors: Vec<_> = lines.iter().copied().filter(is_an_error).collect();
    if errors.is_empty() {
        errors = quoted.to_vec();
    } else if errors.len() > 2 * ERRORS_AT_EACH_END {
        errors.drain(ERRORS_AT_EACH_END..errors.len() - ERRORS_AT_EACH_END);
    }
    let mut cause = String::new();
    for line in quoted {
        let line = clipped(line.trim_end(), LONGEST_CAUSE);
        if !cause.is_empty() && cause.len() + line.len() > LONGEST_CAUSE {
            break;
        }
        cause.extend([line, "\n"]);
    }
    let errors = errors.into_iter().map(|line| clipped(line.trim(), LONGEST_CAUSE).to_owned()).collect();
    (errors, cause.trim_end().to_owned())
}
