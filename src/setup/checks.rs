//! The checks of `doctor`.

use std::collections::HashMap;

use anyhow::Result;

use super::inspect::{Installed, installed};
use crate::decide::Context;
use crate::hosts::recipe::Wanted;
use crate::hosts::{HOSTS, Host, Way};
use crate::run;
use crate::store::{self, now, originals, switch};
use crate::system::{self, counted, megabytes};
use crate::table::Routing;

/// A hook passes if it blocks this made-up program, by a rule that only the trial adds.
const TRIAL: &str = "rtk-like-doctor";

pub enum Finding {
    Good(String),
    /// What is off, and what to do about it.
    Doubt(String, String),
    Failure(String, String),
}

/// What the ledger knows of a host.
#[derive(Clone, Copy, Default)]
pub struct Activity {
    /// When its hook last fired, in milliseconds since 1970.
    pub fired: Option<i64>,
    /// Whether the shell route took a line in the last session that had output condensed.
    pub shell_route: Option<bool>,
}

/// Each finding with its subject.
pub fn all(context: &Context, activity: &HashMap<String, Activity>) -> Result<Vec<(&'static str, Finding)>> {
    let mut findings = vec![("path", path()), ("store", store(context)), ("undo", undo(context))];
    let raw = system::RAW_VARIABLES.into_iter().filter(|name| system::is_set(name));
    findings.extend(raw.map(|name| {
        (
            "variables",
            Finding::Doubt(
                format!("{name} is set, so nothing is condensed"),
                format!("unset {name} in your shell's profile"),
            ),
        )
    }));
    if switch::is_off(&context.folders, || context.place.project_or_cwd()) {
        let fix = format!("run `{0} on`, or `{0} on --project`", system::own_name());
        findings.push(("switch", Finding::Doubt("rewriting and condensing are off here".to_owned(), fix)));
    }
    findings.extend(rules(context).into_iter().map(|finding| ("rules", finding)));
    findings.extend(hosts(context, activity)?);
    Ok(findings)
}

fn path() -> Finding {
    let (name, own) = (system::own_name(), system::own_path());
    let fix = format!("put {} first on PATH in your shell's profile", own.parent().unwrap_or(&own).display());
    match which::which_global(name) {
        Ok(found) if found == own => Finding::Good(own.display().to_string()),
        Ok(found) if found.canonicalize().is_ok_and(|file| file.ends_with("node_modules/rtk-like/rtk-like.exe")) => {
            let doubt = format!("{} is npm's launcher, so each proxied command waits for Node", found.display());
            let fix = "install it again with `--allow-scripts=file:/ABSOLUTE/PATH/rtk-like-VERSION.tgz`";
            Finding::Doubt(doubt, fix.to_owned())
        }
        Ok(found) => Finding::Doubt(format!("a shell finds another copy, {}", found.display()), fix),
        Err(_) => Finding::Failure(format!("{name} is not on PATH, so agents cannot start the proxy or `show`"), fix),
    }
}

fn store(context: &Context) -> Finding {
    let state = &context.folders.state;
    match system::create_private_folder(state).and_then(|()| tempfile::tempfile_in(state)) {
        Ok(_) => {
            let stored = originals::list(&context.folders, context.table.settings.originals_days);
            let size = megabytes(stored.iter().map(|file| file.bytes).sum());
            Finding::Good(format!("{} holds {}, {size}", state.display(), counted(stored.len(), "original")))
        }
        Err(error) => Finding::Failure(
            format!("cannot write to {}: {error}", state.display()),
            "make it writable, or set RTK_LIKE_HOME".to_owned(),
        ),
    }
}

fn undo(context: &Context) -> Finding {
    let settings = &context.table.settings;
    if !settings.undo {
        return Finding::Doubt("nothing is kept here".to_owned(), "take `undo = false` out of the settings".to_owned());
    }
    if store::undo::room(&context.folders) == 0 {
        let fix = format!("free some space on the disk that holds {}", context.folders.state.display());
        return Finding::Doubt("nothing is kept, as the disk is nearly full".to_owned(), fix);
    }
    let entries = store::undo::entries(&context.folders);
    Finding::Good(format!(
        "holds copies for {}, {} of at most {} MB, for {}",
        counted(entries.len(), "line"),
        megabytes(entries.iter().map(|entry| entry.head.bytes).sum()),
        settings.undo_megabytes,
        counted(settings.undo_days, "day"),
    ))
}

fn rules(context: &Context) -> Vec<Finding> {
    let (table, name) = (&context.table, system::own_name());
    let broken = table
        .problems()
        .iter()
        .map(|problem| Finding::Failure(problem.with_cost(), format!("mend the file, then run `{name} rules check`")));
    let withheld = table.sources().iter().filter(|source| source.withheld).map(|source| {
        Finding::Doubt(
            format!("only the policy in {} applies", source.path.display()),
            format!("read it, then run `{name} rules trust`"),
        )
    });
    let count = Finding::Good(format!(
        "{} in force, with {} besides the built-in table; yours go in {}",
        table.all_rules().len(),
        counted(table.sources().len(), "file"),
        context.folders.config.display()
    ));
    [count].into_iter().chain(broken).chain(withheld).collect()
}

fn hosts(context: &Context, activity: &HashMap<String, Activity>) -> Result<Vec<(&'static str, Finding)>> {
    let table = tempfile::tempdir()?;
    // The stop of a final rule is not noted, so `permit last` still means the user's own.
    let rule =
        format!("ledger = false\n[[rule]]\nid = \"{TRIAL}\"\nmatch = \"{TRIAL}\"\naction = \"block\"\nfinal = true\n");
    std::fs::write(table.path().join("config.toml"), rule)?;
    let (mut findings, mut any) = (Vec::new(), false);
    for host in HOSTS.into_iter().rev() {
        let user = Wanted { home: context.folders.home.clone(), route: host.routing(context), ..Wanted::default() };
        let project = context.place.project().map(|root| Wanted { project: Some(root.into()), ..user.clone() });
        let mut found = Vec::new();
        for wanted in [&user].into_iter().chain(&project) {
            let again = format!(
                "run `{} init {}{}`",
                system::own_name(),
                host.name,
                if wanted.project.is_some() { " --project" } else { "" }
            );
            let Ok(recipe) = host.set_up.recipe(wanted) else { continue };
            match installed(host, &recipe) {
                Ok(installed) => found.extend(check(host, &installed, table.path(), &again)),
                Err(error) => found.push(Finding::Failure(
                    format!("{error:#}"),
                    "mend the file; the agent cannot read it either".to_owned(),
                )),
            }
        }
        any |= !found.is_empty();
        if !found.is_empty() {
            let activity = activity.get(host.name).copied().unwrap_or_default();
            found.push(route(host, activity, context));
            found.push(firing(host, activity, context, &user));
        } else if host.set_up.is_present(&user.home) {
            found.push(Finding::Doubt(
                "found, but it has no hook".to_owned(),
                format!("run `{} init {}`", system::own_name(), host.name),
            ));
        }
        findings.extend(found.into_iter().map(|finding| (host.name, finding)));
    }
    if !any {
        findings.push((
            "hooks",
            Finding::Failure("no agent has the hook".to_owned(), format!("run `{} init`", system::own_name())),
        ));
    }
    Ok(findings)
}

fn check(host: &Host, installed: &Installed, table: &std::path::Path, again: &str) -> Vec<Finding> {
    let Some((line, file)) = &installed.hook else { return Vec::new() };
    let file = file.display();
    let mut findings = vec![match run::trial(line, host.set_up.sample(TRIAL).to_string().as_bytes(), table) {
        Ok(reply) if reply.contains(&format!("Rule `{TRIAL}` blocks")) => {
            Finding::Good(format!("the hook in {file} answers"))
        }
        Ok(reply) => Finding::Failure(
            format!("`{line}` in {file} does not block a trial command: {}", crate::store::clipped(reply.trim(), 200)),
            again.to_owned(),
        ),
        Err(error) => Finding::Failure(format!("`{line}` in {file} fails: {error}"), again.to_owned()),
    }];
    findings.extend(installed.switched_off.iter().map(|(key, file)| {
        Finding::Failure(format!("`{key}` in {} switches the hook off", file.display()), "remove it".to_owned())
    }));
    if !installed.missing.is_empty() {
        findings.push(Finding::Doubt(format!("the set-up lacks {}", installed.missing.join(", ")), again.to_owned()));
    }
    if let Some(step) = installed.step {
        findings.push(Finding::Doubt("the set-up lacks a step of yours".to_owned(), step.to_owned()));
    }
    let rivals = installed.rivals.iter();
    findings.extend(
        rivals
            .map(|rival| Finding::Doubt(format!("{rival}'s hook is installed too"), format!("remove it from {file}"))),
    );
    findings
}

fn route(host: &Host, activity: Activity, context: &Context) -> Finding {
    let way = host.way(context);
    if let Some(route) = host.shell_route
        && host.routing(context) == Routing::Shell
        && way == Way::Before
    {
        let (name, host) = (system::own_name(), host.name);
        return match route.check() {
            Ok(()) => Finding::Doubt(
                "route: before, as the shell route is not set up for this release".to_owned(),
                format!("run `{name} init {host}`"),
            ),
            Err(why) => {
                Finding::Doubt(format!("route: before; {why}"), format!("run `{name} init {host} --route auto`"))
            }
        };
    }
    let text = match way {
        Way::Shell if activity.shell_route == Some(false) => {
            return Finding::Doubt(
                "route: shell, but it took no line in the last session, so failures may arrive uncondensed".to_owned(),
                "restart the agent. If this stays, its shell is not one that the route knows".to_owned(),
            );
        }
        Way::Shell if activity.shell_route.is_none() => "route: shell; it has not taken a line yet",
        Way::Shell => "route: shell; it was live in the last session",
        Way::After => "route: after; the hook replaces results",
        Way::Before => "route: before; lines are rewritten where that keeps permissions",
        Way::PolicyOnly => "route: none; this host gets policy only",
    };
    Finding::Good(text.to_owned())
}

fn firing(host: &Host, activity: Activity, context: &Context, wanted: &Wanted) -> Finding {
    let advice =
        host.set_up.recipe(wanted).ok().and_then(|recipe| recipe.advice).map(|advice| format!(". Note: {advice}"));
    match activity.fired.map(|time| (now() - time) / 60_000) {
        Some(minutes @ ..120) => Finding::Good(format!("last fired {minutes} minutes ago")),
        Some(minutes @ ..2880) => Finding::Good(format!("last fired {} hours ago", minutes / 60)),
        Some(minutes) => Finding::Good(format!("last fired {} days ago", minutes / 1440)),
        None if !context.table.settings.ledger => {
            Finding::Good("the ledger is off, so when it last fired is unknown".to_owned())
        }
        None => Finding::Doubt(
            "it has never fired".to_owned(),
            format!("have the agent run a command{}", advice.unwrap_or_default()),
        ),
    }
}
