//! Carries a child's output to the reader until the child ends.

use std::io::{self, ErrorKind, IsTerminal};
use std::process::{ExitStatus, Stdio};
use std::time::{Duration, Instant};

use super::child::Running;
use super::delivery::Delivery;
use super::filter_note::{Filtered, ROOM_FOR_NOTES};
use super::live::Live;
use super::pending::{Pending, Step};
use super::relay;
use crate::decide::Context;
use crate::output::{Coloured, Storing, Stream, Summary};
use crate::system::{self, Arrival, Inlet, Medium, Outlet};
use crate::table::Hint;

/// What a pipe usually holds.
pub(super) const READ_AT_ONCE: usize = 64 << 10;

/// What the condenser is told about the output.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub context: &'a Context,
    pub hint: &'a Hint,
    pub intent: Option<&'a str>,
    /// The output has been through filters, on which a note may follow.
    pub has_filters: bool,
}

pub struct Ended {
    pub status: ExitStatus,
    pub duration: Duration,
    pub summary: Summary,
    pub filtered: Filtered,
    /// Why output could not be written.
    pub lost: Option<io::Error>,
}

struct Follower<'a> {
    running: Running,
    channels: Vec<Channel<'a>>,
    pending: Pending,
    live: Option<Live>,
    buffer: Vec<u8>,
    was_signalled: bool,
}

/// One stream, from the child to the reader.
struct Channel<'a> {
    outlet: Outlet,
    /// Whether a process reads the outlet, and so may go away.
    is_watched: bool,
    /// `None` once it has ended.
    inlet: Option<Inlet>,
    /// `None` once the outlet takes no more.
    stream: Option<Stream<'a, Coloured<Outlet>>>,
    lost: Option<io::Error>,
    filtered: Option<Filtered>,
}

pub fn follow(mut running: Running, delivery: &Delivery, subject: Subject) -> io::Result<Ended> {
    let Subject { context, hint, intent, has_filters } = subject;
    let mut room = delivery.room;
    if has_filters {
        room.spend(ROOM_FOR_NOTES);
    }
    let mut channels = Vec::new();
    for (outlet, inlet) in running.inlets.drain(..) {
        inlet.widen();
        let output = Coloured::new(outlet, delivery.is_for_a_person && outlet.is_terminal(), hint);
        let stream = Stream::new(context, hint, intent, Storing::IfCondensed, output).within(room);
        let is_watched = outlet.medium() == Medium::Pipe;
        let filtered = (has_filters && outlet == Outlet::Stdout).then(Filtered::default);
        channels.push(Channel { outlet, is_watched, inlet: Some(inlet), stream: Some(stream), lost: None, filtered });
    }
    let mut follower = Follower {
        pending: Pending::new(&delivery.terms, running.began.checked_sub(delivery.waited).unwrap_or(running.began)),
        running,
        channels,
        live: if delivery.is_for_a_person { Live::new(!context.table.settings.redact) } else { None },
        buffer: Vec::with_capacity(READ_AT_ONCE),
        was_signalled: false,
    };
    let status = follower.until_exit()?;
    Ok(follower.finish(status))
}

impl<'a> Follower<'a> {
    fn streams(&self) -> impl Iterator<Item = &Stream<'a, Coloured<Outlet>>> {
        self.channels.iter().flat_map(|channel| &channel.stream)
    }

    fn until_exit(&mut self) -> io::Result<ExitStatus> {
        let can_be_answered = io::stdin().is_terminal();
        loop {
            if let Some(status) = self.running.process.try_wait()? {
                return Ok(status);
            }
            if !self.streams().all(Stream::holds_back) {
                self.live = None;
            }
            let is_prompting = can_be_answered && self.streams().any(Stream::is_mid_line);
            while let Some(step) = self.pending.take(is_prompting, Instant::now()) {
                self.take(step);
            }
            let (next_step, _) = self.pending.next(is_prompting);
            let until = self.live.as_mut().map_or(next_step, |live| live.refresh().min(next_step));
            self.wait_and_read(until);
        }
    }

    fn take(&mut self, step: Step) {
        if let Some(live) = &mut self.live
            && matches!(step, Step::Flush | Step::Report)
        {
            live.erase();
        }
        for channel in &mut self.channels {
            channel.write(|stream| {
                match step {
                    Step::Spool => stream.spool(),
                    Step::Flush => stream.flush()?,
                    Step::Report => stream.report()?,
                    Step::Looked => stream.room().renew(),
                }
                Ok(())
            });
        }
    }

    fn wait_and_read(&mut self, until: Instant) {
        let mut open: Vec<_> = self.channels.iter_mut().filter(|channel| channel.inlet.is_some()).collect();
        let inlets: Vec<_> = open.iter().flat_map(|channel| &channel.inlet).collect();
        let outlets: Vec<_> = open.iter().filter(|channel| channel.is_watched).map(|channel| channel.outlet).collect();
        let woken = self.running.signals.wait(&inlets, &outlets, &self.running.process, Some(until));
        if woken.signalled {
            self.was_signalled = true;
            self.pending.hurry(Instant::now());
        }
        for (channel, is_readable) in open.iter_mut().zip(woken.readable) {
            if woken.closed.contains(&channel.outlet) {
                channel.close(ErrorKind::BrokenPipe.into());
            } else if is_readable && channel.read(&mut self.buffer) > 0 {
                self.pending.add(Instant::now());
                if let Some(live) = &mut self.live {
                    live.add(&self.buffer);
                }
            }
        }
    }

    fn finish(mut self, status: ExitStatus) -> Ended {
        self.live = None;
        for channel in &mut self.channels {
            channel.drain(&mut self.buffer);
        }
        let all_input: usize = self.streams().map(Stream::input_length).sum();
        let (mut summary, mut lost, mut filtered) = (Summary::default(), None, None);
        for mut channel in self.channels {
            if let Some(mut stream) = channel.stream.take() {
                let other_stream = all_input - stream.input_length();
                stream.room().add_others(other_stream);
                match stream.finish(Some(system::shell_status(status))) {
                    Ok(finished) => summary = summary.and(finished),
                    Err(error) => channel.close(error),
                }
            }
            lost = lost.or(channel.lost);
            filtered = filtered.or(channel.filtered);
            if let Some(inlet) = channel.inlet {
                // Whoever stopped the command wants no more of its output, and must not be kept waiting for the end.
                let is_unwanted = self.was_signalled && channel.outlet.medium() != Medium::File;
                relay::leave_behind(
                    inlet,
                    if is_unwanted { Stdio::null() } else { channel.outlet.into() },
                    relay::FOR_A_READER,
                );
            }
        }
        Ended { status, duration: self.running.began.elapsed(), summary, filtered: filtered.unwrap_or_default(), lost }
    }
}

impl<'a> Channel<'a> {
    /// Gives the number of bytes that it has got past.
    fn read(&mut self, buffer: &mut Vec<u8>) -> u64 {
        let Some(inlet) = &mut self.inlet else { return 0 };
        match inlet.read(buffer) {
            Arrival::Bytes => {
                if let Some(filtered) = &mut self.filtered {
                    filtered.add(buffer);
                }
                self.write(|stream| stream.push(buffer));
            }
            Arrival::Skipped(bytes) => {
                self.write(|stream| stream.skip(bytes));
                return bytes;
            }
            Arrival::NothingYet => {}
            Arrival::End => self.inlet = None,
        }
        buffer.len() as u64
    }

    fn write(&mut self, step: impl FnOnce(&mut Stream<'a, Coloured<Outlet>>) -> io::Result<()>) {
        if let Some(Err(error)) = self.stream.as_mut().map(step) {
            self.close(error);
        }
    }

    /// The inlet is closed too, so that the child's next write to a pipe fails as it would without us.
    fn close(&mut self, cause: io::Error) {
        (self.inlet, self.stream) = (None, None);
        // A reader that has gone away wanted no more.
        if cause.kind() != ErrorKind::BrokenPipe {
            self.lost = Some(cause);
        }
    }

    /// Reads what the child left, and no more: a background process may go on writing for ever.
    fn drain(&mut self, buffer: &mut Vec<u8>) {
        let mut left = self.inlet.as_ref().map_or(0, Inlet::unread);
        while left > 0 {
            match self.read(buffer) {
                0 => break,
                bytes => left = left.saturating_sub(bytes),
            }
        }
        self.inlet.take_if(|inlet| inlet.has_ended());
    }
}
