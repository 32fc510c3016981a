//! `rules`: lists, checks, trusts and copies the table's files.

mod check;
mod import;

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use serde::Serialize;

use super::terminal::{self, DIM, safe};
use crate::decide::Context;
use crate::system;
use crate::table::read::{self, nearest};
use crate::table::{File, Layer, PROJECT_FOLDER, builtin};

/// List, show, check, trust and copy rules and formats
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List every rule and format with its action, layer and pack
    List {
        /// Print a JSON array
        #[arg(long)]
        json: bool,
    },
    /// Print a rule or a format as its file has it, with its examples
    Show {
        /// As `rules list` has it
        id: String,
    },
    /// Read the rule files and run their examples and tests; exits 1 on any fault
    Check {
        /// Check these files, not the ones that apply here
        files: Vec<PathBuf>,
    },
    /// Let this project's files apply in full, until their content changes
    Trust {
        /// Withdraw the approval
        #[arg(long)]
        revoke: bool,
    },
    /// Copy a built-in rule or format into a file of your own, where it overrides the original
    Eject {
        /// As `rules list` has it
        id: String,
        /// Put it in the project's table
        #[arg(long)]
        project: bool,
    },
    /// Turn another tool's rules into a rule file
    Import {
        /// Claude Code's settings.json, a .rules file of Codex, or RTK's filters.toml or config.toml
        file: PathBuf,
        /// Put it in the project's table
        #[arg(long)]
        project: bool,
        /// Print the rules, and write nothing
        #[arg(long)]
        dry_run: bool,
    },
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let context = Context::here();
        match self.command {
            Command::List { json } => list(&context, json)?,
            Command::Show { id } => show(&context, &id)?,
            Command::Check { files } => return check::check(&context, &files),
            Command::Trust { revoke } => trust(&context, revoke)?,
            Command::Eject { id, project } => eject(&context, &id, project)?,
            Command::Import { file, project, dry_run } => {
                return import::import(&context, &file, &folder(&context, project)?, dry_run);
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn builtin_files() -> Result<Vec<(&'static str, File)>> {
    builtin::SOURCES.iter().map(|&(name, text)| Ok((name, read::parse(name.as_ref(), text)?))).collect()
}

fn list(context: &Context, json: bool) -> Result<()> {
    #[derive(Serialize)]
    struct Row<'a> {
        id: &'a str,
        /// `format` for a format.
        action: String,
        layer: Layer,
        pack: Option<&'a str>,
        on: bool,
        file: String,
        reason: Option<&'a str>,
        example: Option<&'a str>,
    }
    terminal::report_problems(context);
    let in_force: HashSet<_> = context.table.all_rules().iter().map(|met| (met.layer, &met.rule.id)).collect();
    let builtin = builtin_files()?;
    let layered =
        context.table.sources().iter().map(|source| (source.layer, source.path.display().to_string(), &source.file));
    let mut rows = Vec::new();
    let files: Vec<_> =
        layered.chain(builtin.iter().map(|(name, file)| (Layer::BuiltIn, (*name).to_owned(), file))).collect();
    for &(layer, ref name, file) in &files {
        rows.extend(file.rule.iter().map(|rule| Row {
            id: &rule.id,
            action: rule.action.to_string(),
            layer,
            pack: file.pack.as_deref(),
            on: in_force.contains(&(layer, &rule.id)),
            file: name.clone(),
            reason: rule.reason.as_deref(),
            example: rule.examples.matching.first().map(String::as_str),
        }));
    }
    let mut formats = HashSet::new();
    for (layer, name, file) in &files {
        rows.extend(file.format.iter().map(|format| Row {
            id: &format.id,
            action: "format".to_owned(),
            layer: *layer,
            pack: None,
            // The first with an id replaces the others.
            on: formats.insert(&format.id) && !context.table.is_off(&format.id),
            file: name.clone(),
            reason: Some(&*format.about).filter(|about| !about.is_empty()),
            example: None,
        }));
    }
    if json {
        return terminal::print_json(&rows);
    }
    let mut out = terminal::stdout();
    writeln!(out, "{DIM}{:32} {:8} {:10} {:11} example or description{DIM:#}", "id", "action", "layer", "pack")?;
    for row in rows {
        let action = if row.on { &row.action } else { "off" };
        let [id, pack, example] =
            [Some(row.id), row.pack, row.example.or(row.reason)].map(|text| safe(text.unwrap_or_default()));
        writeln!(out, "{id:32} {action:8} {:10} {pack:11} {example}", row.layer)?;
    }
    Ok(())
}

fn trust(context: &Context, revoke: bool) -> Result<()> {
    let table = &context.table;
    let project =
        table.projects().first().with_context(|| format!("there is no {PROJECT_FOLDER} folder here or above"))?;
    let is_inside =
        |path: &Path| path.parent().and_then(|folder| folder.canonicalize().ok()).as_ref() == Some(&project.folder);
    if let Some(problem) = table.problems().iter().find(|problem| !revoke && is_inside(&problem.path)) {
        bail!("{problem}; nothing was trusted");
    }
    project.set_trust(&context.folders, !revoke)?;
    let mut out = terminal::stdout();
    for source in table.sources().iter().filter(|source| is_inside(&source.path)) {
        let state = if revoke { "only its policy applies" } else { "trusted until it changes" };
        writeln!(out, "{}: {state}", safe(&source.path.to_string_lossy()))?;
    }
    Ok(())
}

/// A table file with the rule and the format of this id alone; a rule and a format may share one.
fn entries_named(text: &str, id: &str, ids: &mut Vec<String>) -> Result<toml_edit::DocumentMut> {
    let (document, mut found) = (text.parse::<toml_edit::DocumentMut>()?, toml_edit::DocumentMut::new());
    for kind in ["rule", "format"] {
        let entries = document.get(kind).cloned().and_then(|item| item.into_array_of_tables().ok());
        for entry in entries.into_iter().flatten() {
            ids.extend(entry.get("id").and_then(toml_edit::Item::as_str).map(str::to_owned));
            if ids.last().is_some_and(|last| last == id) {
                found[kind] = toml_edit::Item::ArrayOfTables([entry].into_iter().collect());
            }
        }
    }
    Ok(found)
}

fn unknown_id(what: &str, id: &str, ids: &[String]) -> anyhow::Error {
    let near = nearest(id, ids.iter().map(String::as_str)).map(|near| format!("; did you mean `{}`?", safe(near)));
    anyhow!("no {what} has the id `{}`{}", safe(id), near.unwrap_or_default())
}

fn show(context: &Context, id: &str) -> Result<()> {
    terminal::report_problems(context);
    let mut files = Vec::new();
    for source in context.table.sources() {
        files.extend(read::text(&source.path)?.map(|text| (source.layer, source.path.display().to_string(), text)));
    }
    files.extend(builtin::SOURCES.iter().map(|&(name, text)| (Layer::BuiltIn, name.to_owned(), text.to_owned())));
    let (mut ids, mut shown) = (Vec::new(), Vec::new());
    for (layer, name, text) in files {
        let found = entries_named(&text, id, &mut ids)?;
        if !found.is_empty() {
            shown.push(format!("# {layer}: {name}\n{}\n", found.to_string().trim()));
        }
    }
    if shown.is_empty() {
        return Err(unknown_id("rule or format", id, &ids));
    }
    let mut out = terminal::stdout();
    for line in shown.join("\n").lines() {
        writeln!(out, "{}", terminal::safe_with_tabs(line))?;
    }
    Ok(())
}

fn eject(context: &Context, id: &str, project: bool) -> Result<()> {
    let (mut copy, mut ids) = (String::new(), Vec::new());
    for (_, text) in builtin::SOURCES {
        copy.push_str(&entries_named(text, id, &mut ids)?.to_string());
    }
    if copy.is_empty() {
        return Err(unknown_id("built-in rule or format", id, &ids));
    }
    create(&folder(context, project)?.join(format!("{id}.toml")), &format!("version = 1\n{copy}"))
}

/// Where a new file goes.
fn folder(context: &Context, is_for_the_project: bool) -> Result<PathBuf> {
    Ok(if is_for_the_project {
        Path::new(context.place.needed_project()?).join(PROJECT_FOLDER)
    } else {
        context.folders.config.join("rewrites")
    })
}

fn create(path: &Path, text: &str) -> Result<()> {
    ensure!(read::text(path)?.is_none_or(|old| old == text), "{} is there already; edit or remove it", path.display());
    system::write_atomically(path, text.as_bytes())?;
    Ok(writeln!(terminal::stdout(), "wrote {}", path.display())?)
}
