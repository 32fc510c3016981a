//! Who gets the result of one of Codex's calls, and on what terms.
//!
//! Most of its models call the shell from a script, which may count or search the output. A payload does not show the
//! script, but by the time of the hook the transcript does.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use serde_json::Value;

use crate::hosts::event::Payload;
use crate::hosts::host::Reader;
use crate::store::recent::{Capacity, Terms};

/// The host cuts a longer result.
const LONGEST_RESULT: usize = 40_000;
const CHARACTERS_PER_TOKEN: usize = 4;
/// What `yield_time_ms` is clamped to, and the shortest wait of a poll.
const SHORTEST_YIELD_MS: u64 = 250;
const LONGEST_YIELD_MS: u64 = 30_000;
const SHORTEST_POLL_MS: u64 = 5000;
pub const USUAL: Terms =
    Terms { capacity: Some(Capacity::of(LONGEST_RESULT)), merges_streams: true, ..Terms::WATCHING };

/// How the ids of a script's calls start.
const FROM_A_SCRIPT: &str = "exec-";
/// The call is looked for in this much of the transcript's end.
const TAIL: u64 = 512 << 10;
const CALL: &str = "await tools.exec_command(";
/// Stands for a call and its arguments. No script may have it already.
const PLACEHOLDER: &str = "\u{1}";
/// A command may hold the characters that end the arguments.
const MOST_TRIES: usize = 32;

pub fn of_call(payload: &Payload) -> Reader {
    let id = payload.text("tool_use_id").unwrap_or_default();
    if !id.starts_with(FROM_A_SCRIPT) {
        let record = last_record(payload, "function_call").filter(|record| record["call_id"] == id);
        let arguments = record.and_then(|record| serde_json::from_str(record["arguments"].as_str()?).ok());
        return Reader::Model(terms(&arguments.unwrap_or_default(), 1));
    }
    let record = last_record(payload, "custom_tool_call").unwrap_or_default();
    let calls = record["input"].as_str().and_then(printed_calls).unwrap_or_default();
    // An earlier script may still be running, so the last one has to hold this very line.
    match calls.iter().find(|arguments| arguments["cmd"] == *payload.at("tool_input.command")) {
        Some(arguments) => Reader::Model(terms(arguments, calls.len())),
        None => Reader::Script,
    }
}

/// The terms of a call with these arguments, whose result is one of several that the model gets at once.
fn terms(arguments: &Value, results: usize) -> Terms {
    let asked = arguments["max_output_tokens"].as_u64().and_then(|tokens| usize::try_from(tokens).ok());
    let characters = asked.map_or(usize::MAX, |tokens| tokens.saturating_mul(CHARACTERS_PER_TOKEN));
    let yield_ms = arguments["yield_time_ms"].as_u64().unwrap_or(USUAL.first_look_ms);
    Terms {
        capacity: Some(Capacity::of(characters.min(LONGEST_RESULT / results))),
        first_look_ms: yield_ms.clamp(SHORTEST_YIELD_MS, LONGEST_YIELD_MS),
        later_looks_ms: yield_ms.clamp(SHORTEST_POLL_MS, USUAL.later_looks_ms),
        ..USUAL
    }
}

/// The payload of the transcript's last record of a type.
fn last_record(payload: &Payload, kind: &str) -> Option<Value> {
    let mut file = File::open(payload.text("transcript_path")?).ok()?;
    let length = file.metadata().ok()?.len();
    file.seek(SeekFrom::Start(length.saturating_sub(TAIL))).ok()?;
    let mut tail = Vec::new();
    file.take(TAIL).read_to_end(&mut tail).ok()?;
    let at = memchr::memmem::rfind(&tail, format!("\"{kind}\"").as_bytes())?;
    let start = memchr::memrchr(b'\n', &tail[..at]).map_or(0, |newline| newline + 1);
    let line = tail[start..].split(|&byte| byte == b'\n').next()?;
    Some(serde_json::from_slice::<Value>(line).ok()?.get_mut("payload")?.take())
}

/// The arguments of each call in a script that does nothing but run commands and print their results.
fn printed_calls(script: &str) -> Option<Vec<Value>> {
    if script.contains(PLACEHOLDER) {
        return None;
    }
    let (mut outline, mut calls, mut rest) = (String::new(), Vec::new(), script);
    while let Some((before, after)) = rest.split_once(CALL) {
        let ends = after.match_indices(')').map(|(at, _)| at).filter(|&at| after[..at].trim_end().ends_with('}'));
        let (end, arguments) = ends.take(MOST_TRIES).find_map(|at| Some((at, literal(&after[..at])?)))?;
        outline.extend([before, PLACEHOLDER]);
        calls.push(arguments);
        rest = &after[end + 1..];
    }
    outline.push_str(rest);
    let lines = outline.split(['\n', '\r', '\u{2028}', '\u{2029}']).filter(|line| !line.trim_start().starts_with("//"));
    lines.flat_map(|line| line.split(';')).all(|statement| only_keeps_or_prints(statement.trim())).then_some(calls)
}

/// An object with no code in it.
fn literal(text: &str) -> Option<Value> {
    jsonc_parser::parse_to_serde_value(text, &Default::default()).ok().filter(Value::is_object)
}

fn only_keeps_or_prints(statement: &str) -> bool {
    if let Some(("const" | "let" | "var", declaration)) = statement.split_once(' ') {
        return declaration.split_once('=').is_some_and(|(name, value)| is_name(name) && value.trim() == PLACEHOLDER);
    }
    let Some(printed) = inside(statement, "text") else { return statement.is_empty() };
    let printed = inside(printed, "JSON.stringify").unwrap_or(printed);
    let result = match printed.rsplit_once('.') {
        Some((result, "output" | "exit_code" | "session_id")) => result,
        _ => printed,
    };
    is_name(result) || inside(result, "").unwrap_or(result) == PLACEHOLDER
}

/// The argument of `function(…)`.
fn inside<'a>(text: &'a str, function: &str) -> Option<&'a str> {
    Some(text.strip_prefix(function)?.strip_prefix('(')?.strip_suffix(')')?.trim())
}

fn is_name(text: &str) -> bool {
    crate::shell::is_name(text.trim())
}

#[cfg(test)]
mod tests {
    use super::printed_calls;

    const CALL: &str = r#"await tools.exec_command({cmd: "f() { :; }; (x)", 'yield_time_ms': 1000,})"#;

    #[test]
    fn a_script_that_only_prints_gives_its_calls() {
        for (script, count) in [
            ("text(CALL);", 1),
            ("const r = CALL; text(r.output);", 1),
            ("// @exec: {}\nlet r = CALL\ntext(r.exit_code)\ntext(JSON.stringify(r))\n", 1),
            ("text((CALL).output); text(CALL)", 2),
        ] {
            let calls = printed_calls(&script.replace("CALL", CALL)).unwrap();
            assert!(calls.len() == count && calls[0]["cmd"] == "f() { :; }; (x)", "{script}");
        }
    }

    #[test]
    fn any_other_script_gives_none() {
        for script in [
            "const r = CALL; text(r.output.length);",
            "const r = CALL\n// how many\rtext(r.output.length);",
            "const r = CALL; text(r.output.slice(0, 9));",
            "const r = CALL; text(r.output); store('a', r.output);",
            "const r = CALL; if (r.output.includes('x')) text(r.output);",
            "const r = CALL; const s = r.output; text(s);",
            "const r = CALL; text(r.output) + text(r.output.length)",
            "const r = CALL; text(await tools.exec_command({cmd: r.output}));",
            "text(await tools.exec_command({cmd: `echo ${x}`}));",
        ] {
            assert_eq!(printed_calls(&script.replace("CALL", CALL)), None, "{script}");
        }
    }
}
