//! Starts the child, or takes one over, with the streams that its delivery calls for.

use std::io;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use super::delivery::Stderr;
use crate::system::{self, Handover, Inlet, Medium, Outlet, Process, Signals, Tether};

pub struct Running {
    pub process: Process,
    pub signals: Signals,
    /// What it writes to, each with the stream of ours that it stands in for.
    pub inlets: Vec<(Outlet, Inlet)>,
    pub began: Instant,
    _tether: Tether,
    _handover: Option<Handover>,
}

impl Running {
    pub fn start(command: &mut Command, stdout: Medium, stderr: Stderr) -> io::Result<Self> {
        let (began, signals) = (Instant::now(), Signals::catch()?);
        let (child, inlets) = match spawn(command, stdout, stderr) {
            Ok(spawned) => spawned,
            Err(error) => spawn(&mut system::through_shell(command, &error).ok_or(error)?, stdout, stderr)?,
        };
        let process = Process::from(child);
        Ok(Self { _tether: Tether::to(&process), process, signals, inlets, began, _handover: None })
    }

    /// Takes over the subshell that our shell forked before it became this process.
    pub fn adopt(spool: &Path, pid: i32) -> io::Result<Self> {
        let (began, signals) = (Instant::now(), Signals::catch()?);
        let (mut handover, process, inlet) = Handover::accept(spool, pid)?;
        let tether = Tether::to(&process);
        handover.let_the_child_go();
        let inlets = vec![(Outlet::Stdout, inlet)];
        Ok(Self { process, signals, inlets, began, _tether: tether, _handover: Some(handover) })
    }
}

fn spawn(command: &mut Command, stdout: Medium, stderr: Stderr) -> io::Result<(Child, Vec<(Outlet, Inlet)>)> {
    let (out, out_writer) = Inlet::like(Outlet::Stdout, stdout)?;
    let mut inlets = vec![(Outlet::Stdout, out)];
    match stderr {
        Stderr::Merged => _ = command.stderr(out_writer.try_clone()?),
        Stderr::Apart(medium) => {
            let (err, err_writer) = Inlet::like(Outlet::Stderr, medium)?;
            command.stderr(err_writer);
            inlets.push((Outlet::Stderr, err));
        }
        Stderr::Untouched => {}
    }
    let child = command.stdout(out_writer).spawn();
    // The command holds the child's ends, which have to be closed here for the inlets to end.
    command.stdout(Stdio::inherit()).stderr(Stdio::inherit());
    Ok((child?, inlets))
}
