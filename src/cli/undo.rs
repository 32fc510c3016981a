//! `undo`: restores what a line has destroyed, or lists what could be restored.

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::json;

use super::terminal::{self, BOLD, DIM, complain, safe};
use crate::decide::{Context, Judged, Objection};
use crate::store::clipped;
use crate::store::ledger::{self, Kind, Record};
use crate::store::undo::{self as store, Item, Was};
use crate::system::{self, counted};
use crate::table::Act;
use crate::undo::{self, Lost, Plan, Restored, Wanted};
use crate::{hosts, output, run};

/// How many paths are named in a report, and in a row of the list.
const REPORTED: usize = 20;
const LISTED: usize = 4;
const COMMAND_WIDTH: usize = 100;

/// Restore what a command has deleted, overwritten or discarded
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rtk-like undo\n  rtk-like undo notes.md\n  rtk-like undo --list")]
pub struct Args {
    /// An id from --list, paths, or an id and paths; without any, the latest loss in this project
    #[arg(value_name = "ID|PATH", conflicts_with = "list")]
    words: Vec<PathBuf>,
    /// Say what would be restored, and change nothing
    #[arg(short = 'n', long, conflicts_with = "list")]
    dry_run: bool,
    /// List this project's losses, newest first
    #[arg(long)]
    list: bool,
    /// With --list: those of every project
    #[arg(long, requires = "list")]
    all: bool,
    /// With --list: print one JSON array
    #[arg(long, requires = "list")]
    json: bool,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let context = Context::here();
        let cwd = dunce::canonicalize(system::working_directory())?;
        if self.list {
            let plans: Vec<_> = undo::real_losses(&context, self.all).collect();
            return if self.json { list_as_json(&plans) } else { list(&plans, &cwd) }.map(|()| ExitCode::SUCCESS);
        }
        let lock = store::lock_file(&context.folders);
        if !self.dry_run && lock.as_ref().is_some_and(|lock| !(0..25).any(|_| system::lock_briefly(lock))) {
            bail!("another undo is under way; try again when it has ended");
        }
        let words: Vec<&Path> = self.words.iter().map(PathBuf::as_path).collect();
        let mut status = 0;
        for wanted in Wanted::of(&context, &cwd, &words)? {
            let undone = undo::plan(&context, &wanted).and_then(|plan| self.carry_out(&context, plan, &wanted, &cwd));
            status = status.max(undone.unwrap_or_else(|error| {
                complain(safe(&format!("{error:#}")));
                1
            }));
        }
        Ok(ExitCode::from(status))
    }

    /// Gives the status to exit with.
    fn carry_out(&self, context: &Context, mut plan: Plan, wanted: &Wanted, cwd: &Path) -> Result<u8> {
        let Restored { mut done, refused, replaced_in } = if self.dry_run {
            let refused = undo::refusals(&plan);
            let is_possible = |lost: &Lost| !refused.iter().any(|(other, _)| other.index == lost.index);
            Restored { done: plan.steps.iter().copied().filter(is_possible).collect(), refused, replaced_in: None }
        } else if let Some(objection) = objection(context, &plan) {
            complain(objection.reason);
            return Ok(126);
        } else {
            restore(context, &mut plan)
        };
        done.retain(|&lost| !wanted.is_around(plan.item(lost)));
        let (mut out, own_name) = (terminal::stdout(), system::own_name());
        if !done.is_empty() {
            report(if self.dry_run { "would restore" } else { "restored" }, &plan, &done, cwd)?;
        }
        if let Some(id) = replaced_in {
            writeln!(out, "What it replaced is kept: `{own_name} undo {id}` brings that back.")?;
        }
        if !self.dry_run && refused.is_empty() && wanted.has_more(context) {
            writeln!(out, "Earlier lines have destroyed more there: see `{own_name} undo --list`.")?;
        }
        for (lost, error) in refused.iter().take(REPORTED) {
            complain(safe(&format!("{} is not restored: {error:#}", name(plan.item(*lost), cwd))));
        }
        if refused.len() > REPORTED {
            complain(format_args!("{} more are not restored", refused.len() - REPORTED));
        }
        Ok(u8::from(!refused.is_empty()))
    }
}

/// The hook has judged an agent's undo already, unless the agent has put it in a script.
fn objection(context: &Context, plan: &Plan) -> Option<Objection> {
    let caller = Some(hosts::caller()).filter(|caller| caller.is_an_agent)?;
    let words = [system::own_name(), "undo", &plan.entry.id].map(str::to_owned);
    let mut judged = Judged::words(&context.table, &context.place, &words, false);
    judged.learn(0, Act::Overwrite, &plan.paths());
    run::police(context, &caller, &words.join(" "), &judged)
}

/// Restores, and leaves the ledger and the store in order.
fn restore(context: &Context, plan: &mut Plan) -> Restored {
    let (restored, caller) = (undo::restore(context, plan), hosts::caller());
    let (status, undo) = (Some(i32::from(!restored.refused.is_empty())), ledger::text(&plan.entry.id));
    output::record(
        context,
        Record { event: Kind::Undo, status, undo, ..caller.record(&plan.entry.head.command, None) },
    );
    store::sweep(&context.folders, &context.table.settings);
    restored
}

fn report(verb: &str, plan: &Plan, steps: &[Lost], cwd: &Path) -> Result<()> {
    let mut out = terminal::stdout();
    writeln!(out, "{verb} {} from before {BOLD}{}{BOLD:#}", amount(plan, steps), command(plan))?;
    let outermost = outermost(plan, steps);
    for &lost in outermost.iter().take(REPORTED) {
        let replacing = if lost.is_replaced { " (in place of what is there)" } else { "" };
        writeln!(out, "  {}{DIM}{replacing}{DIM:#}", safe(&name(plan.item(lost), cwd)))?;
    }
    if outermost.len() > REPORTED {
        writeln!(out, "  and {} more", outermost.len() - REPORTED)?;
    }
    for path in plan.entry.head.unkept.iter().take(REPORTED) {
        writeln!(out, "Not all of {} could be kept, so more may be lost there.", safe(&from(cwd, path.as_ref())))?;
    }
    Ok(())
}

fn list(plans: &[Plan], cwd: &Path) -> Result<()> {
    let (mut out, zone) = (terminal::stdout(), TimeZone::system());
    if plans.is_empty() {
        writeln!(out, "nothing to undo")?;
    }
    for plan in plans {
        let time = zone.to_datetime(Timestamp::from_millisecond(plan.entry.head.time).unwrap_or_default());
        writeln!(out, "{BOLD}{}{BOLD:#}  {DIM}{}{DIM:#}  {}", plan.entry.id, time.strftime("%F %T"), command(plan))?;
        let outermost = outermost(plan, &plan.steps);
        let mut names: Vec<_> = outermost.iter().take(LISTED).map(|&lost| name(plan.item(lost), cwd)).collect();
        if outermost.len() > LISTED {
            names.push(format!("and {} more", outermost.len() - LISTED));
        }
        writeln!(out, "{:10}{}: {}", "", amount(plan, &plan.steps), safe(&names.join(", ")))?;
    }
    Ok(())
}

fn list_as_json(plans: &[Plan]) -> Result<()> {
    let mut rows = Vec::new();
    for plan in plans {
        let head = &plan.entry.head;
        let paths: Vec<_> = plan.paths().iter().map(|path| path.to_string_lossy().into_owned()).collect();
        let commits = plan.steps.iter().filter_map(|&lost| match &plan.item(lost).was {
            Was::Branch { name, commit } => Some(json!({ "branch": name, "commit": commit })),
            Was::Stash { message, commit } => Some(json!({ "stash": message, "commit": commit })),
            _ => None,
        });
        rows.push(json!({
            "id": plan.entry.id,
            "time": head.time,
            "project": head.project,
            "command": head.command,
            "paths": paths,
            "commits": commits.collect::<Vec<_>>(),
            "unkept": head.unkept,
        }));
    }
    terminal::print_json(&rows)
}

fn command(plan: &Plan) -> String {
    let whole = &plan.entry.head.command;
    let shown = clipped(whole.lines().next().unwrap_or_default(), COMMAND_WIDTH);
    format!("`{}{}`", safe(shown), if shown.len() < whole.len() { " …" } else { "" })
}

/// Such as "3 files and 1 folder".
fn amount(plan: &Plan, steps: &[Lost]) -> String {
    let noun = |lost: &Lost| match plan.item(*lost).was {
        Was::File { .. } => "file",
        Was::Link { .. } => "link",
        Was::Folder { .. } => "folder",
        Was::Branch { .. } | Was::Stash { .. } => "commit",
    };
    let mut counts = Vec::new();
    for wanted in ["file", "link", "folder", "commit"] {
        match steps.iter().filter(|lost| noun(lost) == wanted).count() {
            0 => {}
            count => counts.push(counted(count, wanted)),
        }
    }
    let last = counts.pop().unwrap_or_default();
    if counts.is_empty() { last } else { format!("{} and {last}", counts.join(", ")) }
}

/// The steps that are not inside a folder that comes back too.
fn outermost(plan: &Plan, steps: &[Lost]) -> Vec<Lost> {
    let items = steps.iter().map(|&lost| plan.item(lost));
    let folders: HashSet<&Path> = items.filter(|item| matches!(item.was, Was::Folder { .. })).map(Item::path).collect();
    let is_inside = |lost: &Lost| plan.item(*lost).path().parent().is_some_and(|parent| folders.contains(parent));
    steps.iter().filter(|lost| !is_inside(lost)).copied().collect()
}

fn name(item: &Item, cwd: &Path) -> String {
    match &item.was {
        Was::Branch { name, commit } => format!("branch {name} at {commit}"),
        Was::Stash { message, commit } => format!("stash \"{message}\" at {commit}"),
        Was::Folder { .. } => format!("{}{}", from(cwd, item.path()), std::path::MAIN_SEPARATOR),
        Was::File { .. } | Was::Link { .. } => from(cwd, item.path()),
    }
}

fn from(cwd: &Path, path: &Path) -> String {
    let relative = path.strip_prefix(cwd).ok().filter(|relative| !relative.as_os_str().is_empty());
    relative.unwrap_or(path).to_string_lossy().into_owned()
}
