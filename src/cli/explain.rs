//! `explain`: what the table makes of a line, command by command.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;

use super::terminal::{self, BAD, BOLD, DIM, GOOD, WARN, safe};
use crate::decide::{Context, Finding, Judged, Outcome, Verdict};
use crate::shell::Dialect;
use crate::system;

/// Say what happens to a line, and which rules decide that; nothing is run
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rtk-like explain 'cd api && cargo test 2>&1 | tail -40'")]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    /// The shell that the line is for
    #[arg(long, value_name = "NAME", default_value = "bash", value_parser = dialects())]
    pub shell: Dialect,
    /// The line, in one argument
    #[arg(allow_hyphen_values = true)]
    pub line: String,
}

fn dialects() -> impl TypedValueParser<Value = Dialect> {
    PossibleValuesParser::new(["bash", "powershell", "cmd"]).try_map(|name| toml::Value::from(name).try_into())
}

#[derive(Serialize)]
struct Explanation {
    decision: Verdict,
    command: Option<String>,
    rule: Option<String>,
    reason: Option<String>,
    /// What a `warn` rule says.
    warning: Option<String>,
    /// The line after `replace` rules, which is the one that has been judged.
    replaced: Option<String>,
    commands: Vec<Finding>,
    problems: Vec<String>,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let context = Context::here();
        let judged = Judged::in_dialect(&context.table, &context.place, self.shell, &self.line);
        let proxy = system::name_on_path();
        let outcome = judged.outcome(proxy);
        let decision = outcome.verdict();
        let Outcome { objection, warning, replaced, line, rule } = outcome;
        let (command, rule, reason) = match (objection, line) {
            (Some(objection), _) => (None, Some(objection.rule), Some(objection.reason)),
            (None, Some(line)) => (Some(line), rule, None),
            (None, None) => (None, None, judged.limit().map(|limit| format!("Not rewritten: {limit}."))),
        };
        let problems = context.table.problems().iter().map(ToString::to_string).collect();
        let explanation = Explanation {
            decision,
            command,
            rule,
            reason,
            warning: warning.map(|warning| warning.reason),
            replaced: replaced.map(|replaced| replaced.line),
            commands: judged.findings(proxy.is_some()),
            problems,
        };
        terminal::report_problems(&context);
        if self.json {
            terminal::print_json(&explanation)?
        } else {
            print(&explanation, &context)?
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn print(explanation: &Explanation, context: &Context) -> Result<()> {
    let mut out = terminal::stdout();
    for Finding { command, depth, rule, layer, action, why } in &explanation.commands {
        let indent = "  ".repeat(*depth);
        writeln!(out, "{indent}{BOLD}{}{BOLD:#}", safe(command))?;
        if let (Some(rule), Some(layer), Some(action)) = (rule, layer, action) {
            writeln!(out, "{indent}  {action}: rule {} {DIM}({layer}){DIM:#}", safe(rule))?;
        }
        if !why.is_empty() {
            writeln!(out, "{indent}  {}", safe(why.trim()))?;
        }
    }
    if let (Some(line), None) = (&explanation.replaced, &explanation.command) {
        writeln!(out, "\nreplaced by: {}", line.lines().map(safe).collect::<Vec<_>>().join("\n"))?;
    }
    let style = [GOOD, WARN, BAD][explanation.decision as usize];
    let verdict = format!("\n{style}{}{style:#}", explanation.decision.word());
    match (&explanation.command, &explanation.reason) {
        (Some(line), _) => writeln!(out, "{verdict}, as: {}", line.lines().map(safe).collect::<Vec<_>>().join("\n"))?,
        (None, Some(reason)) => writeln!(out, "{verdict}: {}", safe(reason))?,
        (None, None) => writeln!(out, "{verdict}, unchanged")?,
    }
    for source in context.table.sources().iter().filter(|source| source.withheld) {
        let path = safe(&source.path.to_string_lossy());
        writeln!(
            out,
            "{WARN}note{WARN:#}: only the policy in {path} applies until you run `{} rules trust`",
            system::own_name()
        )?;
    }
    Ok(())
}
