//! `discover`: what would have become of the calls in past sessions.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressIterator, ProgressStyle};

use super::terminal::{self, BOLD, DIM, grouped, safe};
use crate::report::discover::{self, Discovery, Savings};
use crate::store::clipped;
use crate::system::Folders;
use crate::system::counted;

/// Replay past Claude Code and Codex sessions to see what would have been saved and stopped
#[derive(clap::Args)]
#[command(after_help = "Nothing is run, stored or sent, and it works before `init`.")]
pub struct Args {
    /// A transcript, or a folder of them; by default both agents' own folders
    path: Option<PathBuf>,
    /// Only calls made in a folder whose path holds this text
    #[arg(short, long, value_name = "TEXT")]
    project: Option<String>,
    /// Only transcripts changed in the last N days
    #[arg(short = 's', long, alias = "since", value_name = "N")]
    days: Option<u16>,
    /// How many rows to show in each list
    #[arg(short, long, value_name = "N", default_value_t = 10)]
    limit: usize,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        if let Some(path) = &self.path {
            ensure!(path.exists(), "{} does not exist", path.display());
        }
        let mut paths = discover::transcripts(&Folders::find().home, self.path.as_deref());
        let age = |path: &Path| path.metadata().and_then(|file| file.modified()).ok()?.elapsed().ok();
        paths.retain(|path| {
            self.days.zip(age(path)).is_none_or(|(days, age)| age < Duration::from_hours(24) * days.into())
        });
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} transcripts, {eta} left")?;
        let bar =
            ProgressBar::new(paths.len() as u64).with_style(style).with_finish(indicatif::ProgressFinish::AndClear);
        let wanted = |cwd: &Path| self.project.as_ref().is_none_or(|text| cwd.to_string_lossy().contains(text));
        let discovery = discover::discover(paths.into_iter().progress_with(bar), wanted, self.limit);
        discovery
            .unreadable
            .iter()
            .for_each(|problem| terminal::complain(format_args!("cannot read {}", safe(problem))));
        if self.json {
            terminal::print_json(&discovery)?
        } else {
            self.print(&discovery)?
        }
        Ok(ExitCode::SUCCESS)
    }

    fn print(&self, discovery: &Discovery) -> Result<()> {
        let mut out = terminal::stdout();
        let saved = |savings: &Savings| savings.tokens_before as i64 - savings.tokens_after as i64;
        let share = |savings: &Savings| 100.0 * saved(savings) as f64 / savings.tokens_before.max(1) as f64;
        let command = |text: &str| safe(clipped(text, 100));
        let totals = &discovery.totals;
        let calls = counted(grouped(totals.calls), "shell call");
        writeln!(out, "{calls} in {}", counted(grouped(discovery.transcripts), "transcript"))?;
        if discovery.damaged_lines > 0 {
            writeln!(out, "{} lines were no JSON and were skipped", grouped(discovery.damaged_lines))?;
        }
        if totals.calls == 0 {
            return Ok(writeln!(
                out,
                "Name a Claude Code or Codex transcript, or a folder of them, if they are kept elsewhere."
            )?);
        }
        writeln!(
            out,
            "{BOLD}Up to {} of {} tokens{BOLD:#} ({:.1}%) would have been removed",
            grouped(saved(totals)),
            grouped(totals.tokens_before),
            share(totals)
        )?;
        let mut tools: Vec<_> = discovery.by_tool.iter().filter(|(_, savings)| saved(savings) > 0).collect();
        tools.sort_by_key(|(_, savings)| -saved(savings));
        for (tool, savings) in tools.into_iter().take(self.limit) {
            writeln!(
                out,
                "  {:16} {:>7} calls {:>11} saved {:>5.1}%",
                safe(tool),
                grouped(savings.calls),
                grouped(saved(savings)),
                share(savings)
            )?;
        }
        let filtered = &discovery.filtered;
        if filtered.calls > 0 {
            let calls = counted(grouped(filtered.calls), "call");
            writeln!(out, "\n{BOLD}{calls} piped a build, test or script into a filter{BOLD:#}")?;
            writeln!(out, "  {} showed an error, yet ended with status 0", grouped(filtered.hidden_failures))?;
            writeln!(out, "  {} ran it again, with no edit between, to see more of it", grouped(filtered.reruns))?;
        }
        writeln!(out, "\n{BOLD}Policy would have stopped {}{BOLD:#}", discovery.stopped.len())?;
        for stopped in discovery.stopped.iter().take(self.limit) {
            writeln!(out, "  {:5} {}: {}", stopped.decision.word(), safe(&stopped.rule), command(&stopped.command))?;
        }
        if !discovery.unhandled.is_empty() {
            writeln!(out, "\n{BOLD}The largest outputs that no rule handles{BOLD:#}")?;
        }
        for output in &discovery.unhandled {
            writeln!(out, "  {:>7} tokens  {}", grouped(output.tokens), command(&output.command))?;
        }
        let caveat = "An upper bound: it counts no recalls, and a host that would prompt for a line lets us condense less of it.";
        Ok(writeln!(out, "\n{DIM}{caveat}{DIM:#}")?)
    }
}
