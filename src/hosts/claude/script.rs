//! Claude Code's shell route. The layout of the script in which it runs a line is not documented, so whatever differs
//! from this is not read:
//!
//! ```text
//! source SNAPSHOT … && ENV_FILE
//! ENV_FILE
//! : && … && eval 'LINE' [< /dev/null] && pwd -P >| FILE
//! ```

use std::io::Write;
use std::path::Path;

use super::{Claude, HOST};
use crate::decide::Context;
use crate::hosts::event::Payload;
use crate::hosts::shell_route::{START, ShellRoute, snippet};
use crate::run::shell_route::Script;
use crate::store::sessions::ROUTED;
use crate::system::{self, Folders};

const EVAL: &str = " && eval ";
/// An env file may hold the same words as the script's end.
const MOST_TRIES: usize = 8;

impl ShellRoute for Claude {
    fn start_session(&self, context: &Context, session: &str) {
        if system::folder_in("CLAUDE_ENV_FILE").is_some_and(|file| write_snippet(&file).is_ok()) {
            ROUTED.set(&context.folders, session);
        } else {
            ROUTED.clear(&context.folders, session);
        }
    }

    fn offers(&self, payload: &Payload) -> bool {
        payload.is("tool_name", "Bash") && payload.at("tool_input.run_in_background") != true
    }

    fn script(&self, text: &str, snippet: &str) -> Option<Script> {
        let script = read(text, snippet);
        if script.is_none() {
            // The route is not live after all, so the hook goes back to rewriting.
            ROUTED.clear(&Folders::find(), &HOST.caller().session.unwrap_or_default());
        }
        script
    }
}

/// Adds the snippet to the file that the host runs before each command.
fn write_snippet(file: &Path) -> std::io::Result<()> {
    let snippet = snippet(&HOST);
    if std::fs::read_to_string(file).is_ok_and(|text| text.contains(&snippet)) {
        return Ok(());
    }
    let mut file = system::private_file().append(true).create(true).open(file)?;
    let start = if file.metadata()?.len() > 0 { "\n" } else { "" };
    file.write_all(format!("{start}{snippet}\n").as_bytes())
}

fn read(script: &str, snippet: &str) -> Option<Script> {
    let (_, rest) = script.split_once(snippet)?;
    let mut evals = rest.match_indices(EVAL).take(MOST_TRIES);
    let (start, (line, after)) = evals.find_map(|(at, _)| Some((at, line_in(&rest[at..])?)))?;
    // Each snippet gives way to a command on the same row, so that the shell's messages keep their line numbers.
    let rows = rest[..start].split('\n').map(|row| match row.split_once(START) {
        Some((front, _)) => format!("{front}:"),
        None => row.to_owned(),
    });
    // For the same reason the line starts on the row where it ended, since bash counts from there.
    let own_rows = "\n".repeat(line.matches('\n').count());
    Some(Script { before: format!(":{} && {own_rows}", rows.collect::<Vec<_>>().join("\n")), line, after })
}

/// The line in the script's end, and what follows it.
fn line_in(end: &str) -> Option<(String, String)> {
    let words = shell_words::split(end).ok()?;
    let (line, redirect) = match words.iter().map(String::as_str).collect::<Vec<_>>()[2..] {
        [line, "&&", "pwd", "-P", ">|", _] => (line, ""),
        [line, "<", "/dev/null", "&&", "pwd", "-P", ">|", _] => (line, " < /dev/null"),
        _ => return None,
    };
    Some((line.to_owned(), format!("{redirect}{}", &end[end.rfind(" && pwd -P >| ")?..])))
}
