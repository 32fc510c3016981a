//! Works out where each command's streams go.
//!
//! A redirect, pipe or `&` comes after the commands that it covers. So the parser files each command under a frame,
//! notes such things on the frame when it meets them, and the streams are resolved from the outside in at the end.

use std::ops::Range;
use std::rc::Rc;

use super::{Branch, Command, Dialect, Function, Line, Sink, Source, Word, Write};

#[derive(Debug)]
pub(super) enum Redirect {
    /// Descriptor `fd`, or with `None` both stdout and stderr, goes to a file.
    Write {
        fd: Option<u32>,
        target: Word,
        appends: bool,
    },
    /// `fd>&from`; `from` is `None` when the descriptor is closed or the line does not tell.
    Copy {
        fd: u32,
        from: Option<u32>,
    },
    Read(Word),
    Text(Word),
}

/// The target by which output is discarded, whatever a dialect calls it.
pub(super) const NULL: &str = "/dev/null";

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Kind {
    #[default]
    Plain,
    Subshell,
    Substitution,
    Function,
}

#[derive(Default)]
pub(super) struct Frame {
    pub kind: Kind,
    pub parent: usize,
    pub redirects: Vec<Redirect>,
    /// The text of the compound command that the redirects belong to.
    pub group: Option<Rc<str>>,
    /// The commands of the earlier stages, if this is a later stage of a pipeline.
    pub upstream: Option<Range<usize>>,
    /// If this stage feeds another: the pipeline's last stage, and whether stderr is piped too.
    pub piped: Option<(usize, bool)>,
    pub background: bool,
}

impl Frame {
    pub fn of(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }

    fn opens_a_scope(&self, dialect: Dialect) -> bool {
        let is_a_stage = self.piped.is_some() || self.upstream.is_some();
        // PowerShell runs pipelines and substitutions in its own process.
        let is_forked = dialect != Dialect::PowerShell && (self.kind != Kind::Plain || is_a_stage);
        is_forked || self.background || self.kind == Kind::Function
    }
}

/// One stage of a pipeline.
pub(super) struct Stage {
    frame: usize,
    /// The simple command that it is, unless it is a compound one.
    command: Option<usize>,
    pub pipes_stderr: bool,
}

/// What the parser has found so far.
pub(super) struct Tree {
    pub frames: Vec<Frame>,
    pub commands: Vec<Command>,
    /// The frame of each command.
    owners: Vec<usize>,
    pub pipelines: Vec<Vec<usize>>,
    pub shadowed: Vec<String>,
    /// Until the end, each has its frame in place of its scope.
    pub functions: Vec<Function>,
    pub branches: Vec<Branch>,
    /// How many parts the words so far have.
    pub pieces: usize,
    pub flat: bool,
    /// A bare `exec` redirects the shell itself.
    pub streams_moved: bool,
    /// Bytes spent on looking ahead.
    pub lookahead: usize,
}

/// A frame's streams, after its own redirects and those around it.
#[derive(Clone, Default)]
struct Streams {
    stdout: Sink,
    stderr: Sink,
    /// The last stage of the pipeline that a `Sink::Pipe` feeds.
    last_stage: usize,
    upstream: Option<Range<usize>>,
    background: bool,
    scope: usize,
}

impl Tree {
    pub fn new() -> Self {
        Self {
            frames: vec![Frame::default()],
            commands: Vec::new(),
            owners: Vec::new(),
            pipelines: Vec::new(),
            shadowed: Vec::new(),
            functions: Vec::new(),
            branches: Vec::new(),
            pieces: 0,
            flat: true,
            streams_moved: false,
            lookahead: 0,
        }
    }

    pub fn open(&mut self, parent: usize, frame: Frame) -> usize {
        self.frames.push(Frame { parent, ..frame });
        self.frames.len() - 1
    }

    pub fn push(&mut self, frame: usize, command: Command) {
        self.commands.push(command);
        self.owners.push(frame);
    }

    /// The stage that has just been parsed in this frame.
    pub fn stage(&self, frame: usize) -> Stage {
        let is_simple = self.owners.last() == Some(&frame);
        Stage { frame, command: is_simple.then(|| self.commands.len() - 1), pipes_stderr: false }
    }

    pub fn connect(&mut self, earlier: &[Stage], last: &Stage) {
        if earlier.is_empty() {
            return;
        }
        for stage in earlier {
            self.frames[stage.frame].piped = Some((last.frame, stage.pipes_stderr));
        }
        let commands = earlier.iter().chain([last]).map(|stage| stage.command);
        for command in commands.clone().skip(1).flatten() {
            self.commands[command].is_later_stage = true;
        }
        self.pipelines.extend(commands.collect::<Option<Vec<usize>>>());
    }

    pub fn send_to_background(&mut self, frame: usize) {
        self.flat = false;
        self.frames[frame].background = true;
    }

    pub fn into_line(mut self, dialect: Dialect) -> Line {
        let mut scopes = vec![0];
        let outer = if self.streams_moved { Sink::Unknown } else { Sink::Agent };
        let mut resolved = vec![Streams { stdout: outer, stderr: outer, ..Streams::default() }];
        for frame in &self.frames[1..] {
            let mut streams = resolved[frame.parent].clone();
            if frame.opens_a_scope(dialect) {
                scopes.push(streams.scope);
                streams.scope = scopes.len() - 1;
            }
            streams.enter(frame);
            resolved.push(streams);
        }
        for (command, &owner) in self.commands.iter_mut().zip(&self.owners) {
            let streams = &resolved[owner];
            let mut end = streams;
            while end.stdout == Sink::Pipe {
                end = &resolved[end.last_stage];
            }
            command.visible = matches!(end.stdout, Sink::Agent | Sink::Unknown);
            command.stdout = streams.stdout;
            command.stderr = streams.stderr;
            command.background = streams.background;
            command.scope = streams.scope;
            command.stdin = streams.upstream.clone().map_or(Source::Inherited, Source::Pipe);
            claim_redirects(&mut self.frames, owner, command);
        }
        self.functions.iter_mut().for_each(|function| function.scope = resolved[function.scope].scope);
        let Self { commands, pipelines, shadowed, functions, branches, flat, .. } = self;
        Line {
            commands,
            pipelines,
            shadowed,
            functions,
            branches,
            scopes,
            flat: flat && dialect == Dialect::Bash,
            dialect,
        }
    }
}

/// Moves the files and text of the redirects around a command into it, innermost first.
fn claim_redirects(frames: &mut [Frame], owner: usize, command: &mut Command) {
    let mut index = owner;
    while index != 0 && frames[index].kind != Kind::Substitution {
        for redirect in std::mem::take(&mut frames[index].redirects) {
            let takes_input = index == owner || matches!(command.stdin, Source::Inherited);
            match redirect {
                Redirect::Write { target, appends, .. } if sink_of(&target) != Sink::Null => {
                    command.writes.push(Write { target, appends, group: frames[index].group.clone() });
                }
                Redirect::Read(file) if takes_input => command.stdin = Source::File(file),
                Redirect::Text(text) if takes_input => command.stdin = Source::Text(text),
                _ => {}
            }
        }
        index = frames[index].parent;
    }
}

fn sink_of(target: &Word) -> Sink {
    if target.literal().as_deref() == Some(NULL) { Sink::Null } else { Sink::Captured }
}

impl Streams {
    fn enter(&mut self, frame: &Frame) {
        self.background |= frame.background;
        match frame.kind {
            Kind::Substitution => (self.stdout, self.stderr) = (Sink::Captured, Sink::Captured),
            Kind::Function => (self.stdout, self.stderr) = (Sink::Unknown, Sink::Unknown),
            Kind::Plain | Kind::Subshell => {}
        }
        if frame.upstream.is_some() {
            self.upstream.clone_from(&frame.upstream);
        }
        if let Some((last_stage, _)) = frame.piped {
            self.stdout = Sink::Pipe;
            self.last_stage = last_stage;
        }
        for redirect in &frame.redirects {
            match *redirect {
                Redirect::Write { fd: Some(fd), ref target, .. } => self.set(fd, sink_of(target)),
                Redirect::Write { fd: None, ref target, .. } => [self.stdout, self.stderr] = [sink_of(target); 2],
                Redirect::Copy { fd, from: Some(1) } => self.set(fd, self.stdout),
                Redirect::Copy { fd, from: Some(2) } => self.set(fd, self.stderr),
                Redirect::Copy { fd, .. } => self.set(fd, Sink::Captured),
                Redirect::Read(_) | Redirect::Text(_) => {}
            }
        }
        if frame.piped.is_some_and(|(_, with_stderr)| with_stderr) {
            self.stderr = self.stdout;
        }
    }

    fn set(&mut self, fd: u32, sink: Sink) {
        match fd {
            1 => self.stdout = sink,
            2 => self.stderr = sink,
            _ => {}
        }
    }
}
