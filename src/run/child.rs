//! Starts the child, and carries its output to the streams until it ends.

use std::io::{self, ErrorKind, IsTerminal, PipeReader};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Instant;

use super::live::Live;
use super::pending::Pending;
use crate::output::{Coloured, Stream, Summary};
use crate::system::{self, Outlet, Signals, Tether};

/// What a pipe usually holds.
const READ_AT_ONCE: usize = 64 << 10;

pub struct Running {
    child: Child,
    _tether: Tether,
    signals: Signals,
    signalled: bool,
    /// Stdout's pipe, and stderr's if it has its own.
    pipes: Vec<(Outlet, PipeReader)>,
}

pub struct Ended {
    pub status: ExitStatus,
    pub summary: Summary,
    /// Why output could not be written.
    pub lost: Option<io::Error>,
}

struct Channel<'a> {
    outlet: Outlet,
    /// Whether the outlet's reader could go away.
    watched: bool,
    pipe: Option<PipeReader>,
    /// `None` once the outlet takes no more.
    stream: Option<Stream<'a, Coloured<Outlet>>>,
    lost: Option<io::Error>,
}

/// Leaves the command with our own streams again, so that it can still be run bare.
fn spawn(command: &mut Command) -> io::Result<(Child, Vec<(Outlet, PipeReader)>)> {
    let (out, out_writer) = Outlet::Stdout.pipe()?;
    let mut pipes = vec![(Outlet::Stdout, out)];
    // One pipe for both is the only way to keep their order.
    if system::streams_are_merged() {
        command.stderr(out_writer.try_clone()?);
    } else if !system::stderr_is_discarded() {
        let (err, err_writer) = Outlet::Stderr.pipe()?;
        command.stderr(err_writer);
        pipes.push((Outlet::Stderr, err));
    }
    let child = command.stdout(out_writer).spawn();
    command.stdout(Stdio::inherit()).stderr(Stdio::inherit());
    Ok((child?, pipes))
}

impl Running {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let signals = Signals::catch()?;
        let (child, pipes) =
            spawn(command).or_else(|error| spawn(&mut system::through_shell(command, &error).ok_or(error)?))?;
        Ok(Self { _tether: Tether::to(&child), child, signals, signalled: false, pipes })
    }

    /// `deadline` is when the caller will stop waiting, and take the output as it stands.
    pub fn follow<'a>(
        mut self,
        deadline: Option<Instant>,
        live: Option<Live>,
        stream: impl Fn(Outlet) -> Stream<'a, Coloured<Outlet>>,
    ) -> io::Result<Ended> {
        let channel = |(outlet, pipe): (Outlet, PipeReader)| Channel {
            outlet,
            watched: outlet.has_reader(),
            pipe: Some(pipe),
            stream: Some(stream(outlet)),
            lost: None,
        };
        let mut channels: Vec<_> = self.pipes.drain(..).map(channel).collect();
        let mut buffer = Vec::with_capacity(READ_AT_ONCE);
        let status = self.until_exit(&mut channels, &mut buffer, Pending::new(deadline), live)?;
        let (mut summary, mut lost) = (Summary::default(), None);
        for mut channel in channels {
            channel.drain(&mut buffer);
            match channel.stream.take().map(|stream| stream.finish(Some(system::shell_status(status)))) {
                Some(Ok(finished)) => summary = summary.and(finished),
                Some(Err(error)) => channel.close(error),
                None => {}
            }
            lost = lost.or(channel.lost);
            if let Some(pipe) = channel.pipe {
                // Whoever stopped the command wants no more of its output, and must not be kept waiting for the end of it.
                relay(pipe, if self.signalled { Stdio::null() } else { channel.outlet.into() });
            }
        }
        Ok(Ended { status, summary, lost })
    }

    fn until_exit(
        &mut self,
        channels: &mut [Channel],
        buffer: &mut Vec<u8>,
        mut pending: Pending,
        mut live: Option<Live>,
    ) -> io::Result<ExitStatus> {
        let person = io::stdin().is_terminal();
        loop {
            let prompting = person && channels.iter().flat_map(|channel| &channel.stream).any(Stream::is_mid_line);
            live.take_if(|_| !channels.iter().flat_map(|channel| &channel.stream).all(Stream::holds_back));
            if pending.take_print(prompting) {
                live.iter_mut().for_each(Live::erase);
                channels.iter_mut().for_each(|channel| channel.write(Stream::flush));
            } else if pending.take_spool() {
                channels.iter_mut().flat_map(|channel| &mut channel.stream).for_each(Stream::spool);
            }
            let open = || channels.iter().filter(|channel| channel.pipe.is_some());
            let pipes: Vec<_> = open().flat_map(|channel| &channel.pipe).collect();
            let outlets: Vec<_> = open().filter(|channel| channel.watched).map(|channel| channel.outlet).collect();
            let until = pending.next(prompting).into_iter().chain(live.as_mut().map(Live::refresh)).min();
            let woken = self.signals.wait(&pipes, &outlets, &self.child, until);
            if woken.signalled {
                self.signalled = true;
                pending.hurry();
            }
            for (channel, readable) in channels.iter_mut().filter(|channel| channel.pipe.is_some()).zip(woken.readable)
            {
                if woken.closed.contains(&channel.outlet) {
                    channel.close(ErrorKind::BrokenPipe.into());
                } else if readable && channel.read(buffer) > 0 {
                    pending.add();
                    live.iter_mut().for_each(|live| live.add(buffer));
                }
            }
            if let Some(status) = self.child.try_wait()? {
                return Ok(status);
            }
        }
    }
}

impl<'a> Channel<'a> {
    fn read(&mut self, buffer: &mut Vec<u8>) -> usize {
        let Some(pipe) = &self.pipe else { return 0 };
        system::read_some(pipe, buffer);
        if buffer.is_empty() {
            self.pipe = None;
        } else {
            self.write(|stream| stream.push(buffer));
        }
        buffer.len()
    }

    fn write(&mut self, step: impl FnOnce(&mut Stream<'a, Coloured<Outlet>>) -> io::Result<()>) {
        if let Some(Err(error)) = self.stream.as_mut().map(step) {
            self.close(error);
        }
    }

    /// The child's pipe is closed too, so that its next write fails as it would without us.
    fn close(&mut self, cause: io::Error) {
        (self.pipe, self.stream) = (None, None);
        // A reader that has gone away wanted no more.
        self.lost = Some(cause).filter(|cause| cause.kind() != ErrorKind::BrokenPipe);
    }

    /// Reads what the child left in the pipe, and no more: a background process may go on writing for ever.
    fn drain(&mut self, buffer: &mut Vec<u8>) {
        let mut left = self.pipe.as_ref().map_or(0, system::bytes_waiting);
        while left > 0 && self.pipe.is_some() {
            left = left.saturating_sub(self.read(buffer) as u64);
        }
        if self.pipe.as_ref().is_some_and(system::is_readable) {
            self.read(buffer);
        }
    }
}

/// A background process still holds the pipe. Closing it would kill that process at its next write, and reading on
/// would keep the agent waiting, so a copy of this binary stays behind and passes on whatever comes. It leaves our
/// process group, which a daemon outlives.
fn relay(pipe: PipeReader, to: Stdio) {
    let mut copy = Command::new(system::own_path());
    copy.arg("condense").env("RTK_LIKE_RAW", "1").stdin(pipe).stdout(to).stderr(Stdio::null());
    let _ = system::detach(&mut copy).spawn();
}
