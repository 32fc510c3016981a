//! `init`: puts the hooks into hosts' settings, and takes them out.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, Result, bail, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser};

use super::terminal::{self, DIM, GOOD, WARN, complain};
use crate::decide::Context;
use crate::hosts::recipe::Wanted;
use crate::hosts::{self, HOSTS, Host};
use crate::setup::{self, Change};
use crate::system;
use crate::table::{FailMode, Routing};

const EXAMPLES: &str = "\
Examples:
  rtk-like init                     every agent found on this machine
  rtk-like init claude --project    Claude Code, in this repository's settings
  rtk-like init --uninstall         take the hooks out again";

/// Add the hooks to an agent's settings, or take them out
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The agent; by default every one that is found
    #[arg(value_parser = host_names())]
    host: Option<String>,
    /// Use this project's settings, not your own
    #[arg(long)]
    project: bool,
    /// Use your own settings (the default)
    #[arg(short, long, conflicts_with = "project")]
    global: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Take the hooks out again
    #[arg(long, conflicts_with_all = ["redact", "trace", "mcp"])]
    uninstall: bool,
    /// Mask secrets in what the model sees and in stored originals
    #[arg(long)]
    redact: bool,
    /// Record every event and tool, with the first 1,000 characters of each
    #[arg(long)]
    trace: bool,
    /// Condense large MCP results too (Claude Code)
    #[arg(long)]
    mcp: bool,
    /// How output reaches the condenser: `shell` puts Codex on the shell route, and `rewrite` has Claude Code's and
    /// Cursor's lines rewritten. It is set for the agent that is named, or else as the default for all
    #[arg(long, value_parser = ["auto", "shell", "rewrite"], conflicts_with = "uninstall")]
    route: Option<String>,
    /// Write a Claude Code plugin into this folder, and leave the settings alone
    #[arg(long, value_name = "DIR", conflicts_with = "project")]
    plugin: Option<PathBuf>,
}

fn host_names() -> PossibleValuesParser {
    // The generic dialect's one known host is what people look for here.
    let shown = |name: &str| if name == "generic" { "azure" } else { name }.to_owned();
    HOSTS.iter().rev().map(|host| PossibleValue::new(shown(host.name)).aliases(host.names())).into()
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        ensure!(
            self.uninstall || !system::is_in_a_cache(),
            "{} is in a package runner's cache, where hooks cannot count on it. Install it, then run `init` again",
            system::own_path().display()
        );
        let mut context = Context::here();
        self.choose_route(&mut context)?;
        let settings = &context.table.settings;
        let root = || context.place.needed_project().map(PathBuf::from);
        let wanted = Wanted {
            home: context.folders.home.clone(),
            project: self.project.then(root).transpose()?,
            plugin: self.plugin.as_deref().map(std::path::absolute).transpose()?,
            trace: self.trace || settings.trace,
            mcp: self.mcp || settings.mcp,
            fails_closed: settings.fail_mode == FailMode::Block,
            route: settings.route,
        };
        let hosts = self.hosts(&wanted)?;
        self.write_settings(&context.folders.config.join("config.toml"))?;
        let mut status = ExitCode::SUCCESS;
        for host in hosts {
            // One agent's broken settings are no reason to leave the others out.
            if let Err(error) = self.set_up(host, &Wanted { route: host.routing(&context), ..wanted.clone() }, &context)
            {
                complain(format_args!("{}: {error:#}", host.name));
                status = ExitCode::FAILURE;
            }
        }
        if !self.uninstall && system::name_on_path().is_none() {
            let folder = system::own_path().parent().map(Path::to_owned).unwrap_or_default();
            complain(format_args!(
                "warning: {} is not on PATH, so agents cannot start the proxy; add it",
                folder.display()
            ));
        }
        Ok(status)
    }

    fn named_host(&self) -> Option<&'static Host> {
        self.host.as_deref().or(self.plugin.as_ref().map(|_| "claude")).and_then(hosts::named)
    }

    /// Puts `--route` into the settings that the rest of `init` goes by, unless the host cannot have that route.
    fn choose_route(&self, context: &mut Context) -> Result<()> {
        let Some(name) = &self.route else { return Ok(()) };
        let routing: Routing = toml::Value::from(name.as_str()).try_into()?;
        let Some(host) = self.named_host() else {
            context.table.settings.route = routing;
            return Ok(());
        };
        if routing == Routing::Shell {
            host.shell_route.with_context(|| format!("{} has no shell route", host.name))?.check()?;
        }
        context.table.settings.routes.insert(host.name.to_owned(), routing);
        Ok(())
    }

    fn hosts(&self, wanted: &Wanted) -> Result<Vec<&'static Host>> {
        if let Some(host) = self.named_host() {
            ensure!(self.plugin.is_none() || host.name == "claude", "--plugin is for Claude Code only");
            return Ok(vec![host]);
        }
        let has_files = |host: &&Host| host.set_up.recipe(wanted).is_ok_and(|recipe| !recipe.edits.is_empty());
        let found: Vec<_> = HOSTS
            .into_iter()
            .rev()
            .filter(has_files)
            .filter(|host| self.uninstall || host.set_up.is_present(&wanted.home))
            .collect();
        match (found.is_empty(), hosts::named("claude")) {
            (false, _) => Ok(found),
            // To people coming from RTK, `init -g` means Claude Code.
            (true, Some(claude)) if self.global => Ok(vec![claude]),
            _ => {
                bail!("no agent was found on this machine. Name one, as in `init claude`; `init --help` lists them")
            }
        }
    }

    /// These go into the configuration, because the proxy does not inherit the hook's flags or environment.
    fn write_settings(&self, path: &Path) -> Result<()> {
        let switches = [("redact", self.redact), ("trace", self.trace), ("mcp", self.mcp)];
        let switched: Vec<_> = switches.into_iter().filter(|(_, on)| *on).map(|(key, _)| key).collect();
        if switched.is_empty() && self.route.is_none() {
            return Ok(());
        }
        let text = crate::table::read::text(path)?.unwrap_or_else(|| "version = 1\n".to_owned());
        crate::table::read::parse(path, &text).map_err(|problem| anyhow::anyhow!("{problem}; it is left untouched"))?;
        let mut document: toml_edit::DocumentMut = text.parse()?;
        let mut settings = Vec::new();
        for key in switched {
            document[key] = toml_edit::value(true);
            settings.push(format!("{key} = true"));
        }
        match (&self.route, self.named_host()) {
            (Some(route), Some(host)) => {
                document["routes"][host.name] = toml_edit::value(route);
                settings.push(format!("routes.{} = \"{route}\"", host.name));
            }
            (Some(route), None) => {
                document["route"] = toml_edit::value(route);
                settings.push(format!("route = \"{route}\""));
            }
            (None, _) => {}
        }
        if !self.dry_run {
            system::write_atomically(path, document.to_string().as_bytes())?;
        }
        let verb = if self.dry_run { "would set" } else { "set" };
        Ok(writeln!(terminal::stdout(), "{verb} {} in {}", settings.join(", "), path.display())?)
    }

    fn set_up(&self, host: &Host, wanted: &Wanted, context: &Context) -> Result<()> {
        let mut out = terminal::stdout();
        let (name, recipe) = (host.name, host.set_up.recipe(wanted)?);
        if let Some(text) = &recipe.printed {
            ensure!(!self.uninstall, "its hook is not on this machine; delete it in the agent's portal");
            return Ok(write!(out, "{text}")?);
        }
        let edits = recipe.edits.iter().map(|edit| (edit, self.uninstall));
        let edits = edits.chain(recipe.retired.iter().map(|edit| (edit, true)));
        let mut changes =
            edits.map(|(edit, out)| Change::plan(edit, &context.folders, out)).collect::<Result<Vec<_>>>()?;
        changes.retain(|change| !change.is_empty());
        if self.uninstall {
            // The file that was written first is the one for which the folder was created.
            changes.reverse();
        }
        match (changes.is_empty(), self.uninstall) {
            (true, false) => writeln!(out, "{name}: already set up in {}", recipe.edits[0].path.display())?,
            (true, true) if self.host.is_some() => writeln!(out, "{name}: nothing to take out")?,
            _ => {}
        }
        for change in &changes {
            if self.dry_run {
                writeln!(out, "{name}: would change {}", change.path.display())?;
                preview(change, &mut out)?;
                continue;
            }
            let copy = change.apply(&context.folders)?;
            let verb = match (change.only_takes_out(), self.uninstall) {
                (true, true) => "taken out of",
                (true, false) => "entries that are no longer needed taken out of",
                (false, _) => "set up in",
            };
            writeln!(out, "{name}: {GOOD}{verb}{GOOD:#} {}", change.path.display())?;
            if let Some(copy) = copy {
                writeln!(out, "  {DIM}backup: {}{DIM:#}", copy.display())?;
            }
        }
        if !self.uninstall {
            if let Some(advice) = recipe.advice {
                writeln!(out, "  {advice}")?;
            }
            for rival in setup::installed(host, &recipe)?.rivals {
                writeln!(
                    out,
                    "  {WARN}warning:{WARN:#} {rival}'s hook is installed too. Both rewrite commands, so remove one."
                )?;
            }
        }
        Ok(())
    }
}

/// The lines that differ, which are one stretch when entries are only added at one place.
fn preview(change: &Change, out: &mut impl Write) -> Result<()> {
    let [before, after] =
        [&change.before, &change.after].map(|text| text.as_deref().unwrap_or_default().lines().collect::<Vec<_>>());
    let start = before.iter().zip(&after).take_while(|(a, b)| a == b).count();
    let end = before[start..].iter().rev().zip(after[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    for (sign, lines) in [('-', &before), ('+', &after)] {
        for line in &lines[start..lines.len() - end] {
            writeln!(out, "  {sign} {line}")?;
        }
    }
    Ok(())
}
