//! The payloads and replies that Claude Code introduced, and that several other hosts copy in part.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::event::{Answer, Call, Event, Kind, Message, Outcome, Payload, Reply};

pub const WARNING_KEY: &str = "systemMessage";

pub fn event_name(payload: &Payload) -> Option<&str> {
    payload.text("hook_event_name").or(payload.text("hookEventName"))
}

/// Whether the event comes after a call, when it is too late to block.
pub fn is_after(payload: &Payload) -> bool {
    event_name(payload).is_some_and(|name| name.starts_with("Post") || name.starts_with("post") || name == "AfterTool")
}

/// A call of `tool` with this input. Only a shell's call has a line, and without one it is unreadable.
pub fn call(tool: &str, input: &Value, is_shell: bool) -> Result<Call> {
    let mut call = Call { tool: tool.to_owned(), ..Call::default() };
    if is_shell {
        let line = input["command"].as_str().with_context(|| format!("the input of {tool} has no `command` string"))?;
        call.lines.push(line.to_owned());
        call.description = ["description", "explanation"].iter().find_map(|key| input[key].as_str()).map(Into::into);
    } else {
        call.input = Some(input.to_string());
    }
    Ok(call)
}

/// The text of a string, a text block, or a list of either.
pub fn text_of(content: &Value) -> Option<String> {
    match content {
        Value::Array(blocks) => Some(blocks.iter().filter_map(text_of).collect::<Vec<_>>().join("\n")),
        block => block.as_str().or(block["text"].as_str()).map(str::to_owned),
    }
}

/// Reads a payload as the event called `name`. `outcome` reads the host's own kind of result.
pub fn event(payload: &Payload, name: &str, shells: &[&str], outcome: impl FnOnce(&Call) -> Outcome) -> Result<Event> {
    let tool_call = || -> Result<Call> {
        let tool = payload.text("tool_name").context("the payload has no `tool_name` string")?;
        Ok(Call {
            id: payload.first(&["tool_use_id", "tool_call_id"]),
            ..call(tool, payload.at("tool_input"), shells.contains(&tool))?
        })
    };
    let message = |keys: &[&str]| Message {
        text: payload.first(keys).unwrap_or_default(),
        model: payload.first(&["model"]),
        ..Message::default()
    };
    let said = |key: &str, whole: bool| Kind::Said {
        message: payload.first(&["message_id"]).unwrap_or_default(),
        text: payload.first(&[key]).unwrap_or_default(),
        whole,
    };
    let duration_ms = payload.at("duration_ms").as_u64().or(payload.at("duration").as_f64().map(|ms| ms as u64));
    let kind = match name {
        "PreToolUse" => Kind::Before(tool_call()?),
        "PostToolUse" => {
            let call = tool_call()?;
            let outcome = Outcome { duration_ms, ..outcome(&call) };
            Kind::After(call, outcome)
        }
        "PostToolUseFailure" => {
            let output = payload.first(&["error", "error_message"]).unwrap_or_default();
            let stated =
                |line: &str| line.strip_prefix("Exit code ").or(line.strip_prefix("Exit Code: "))?.parse().ok();
            let status = output.lines().find_map(stated);
            Kind::After(tool_call()?, Outcome { output, status, failed: true, duration_ms, ..Outcome::default() })
        }
        "SessionStart" => Kind::SessionStart { forgetful: matches!(payload.text("source"), Some("compact" | "clear")) },
        "SessionEnd" => Kind::SessionEnd,
        "PreCompact" => Kind::Compacting,
        "UserPromptSubmit" => Kind::Prompt(message(&["prompt"])),
        "MessageDisplay" => said("delta", false),
        "AssistantTextComplete" => said("text", true),
        "Stop" => Kind::Sent { message: message(&["last_assistant_message", "prompt_response"]), stops: true },
        other => Kind::Other(other.to_owned()),
    };
    let session = payload.first(&["session_id", "sessionId", "conversation_id"]);
    Ok(Event { session, cwd: payload.first(&["cwd"]).map(Into::into), kind })
}

/// Reads a payload of a host that cannot replace results, and has the output's text at `output`.
pub fn observed_event(payload: &Payload, shells: &[&str], output: &str) -> Result<Event> {
    let outcome = |_: &Call| Outcome { output: text_of(payload.at(output)).unwrap_or_default(), ..Outcome::default() };
    event(payload, event_name(payload).unwrap_or_default(), shells, outcome)
}

/// A reply with these fields under `hookSpecificOutput`.
pub fn specific(payload: &Payload, mut fields: Value) -> Reply {
    if let Some(fields) = fields.as_object_mut() {
        fields.shift_insert(0, "hookEventName".to_owned(), event_name(payload).unwrap_or("PreToolUse").into());
    }
    json!({ "hookSpecificOutput": fields }).into()
}

pub fn reply(payload: &Payload, answer: &Answer) -> Reply {
    let decision =
        |decision: &str, reason: &str| json!({ "permissionDecision": decision, "permissionDecisionReason": reason });
    let fields = match answer {
        Answer::Pass | Answer::Replace(_) => return Reply::default(),
        Answer::Rewrite { line, approved: true } => {
            json!({ "permissionDecision": "allow", "updatedInput": payload.with_command("tool_input", line) })
        }
        Answer::Rewrite { line, .. } => json!({ "updatedInput": payload.with_command("tool_input", line) }),
        Answer::Approve => decision("allow", "It only prints output that was stored earlier."),
        Answer::Ask(reason) => decision("ask", reason),
        Answer::Block(reason) => decision("deny", reason),
        Answer::Inject { .. } => json!({ "additionalContext": answer.injected() }),
    };
    specific(payload, fields)
}

/// Adds to a reply that lets a call run, or asks about it, that its line is another one now.
pub fn add_replacement(reply: &mut Reply, payload: &Payload, line: &str, told: &str) {
    let fields = &mut reply.json.get_or_insert_default()["hookSpecificOutput"];
    if fields["updatedInput"].is_null() {
        fields["updatedInput"] = payload.with_command("tool_input", line);
    }
    fields["additionalContext"] = told.into();
}

/// Splits off the end of `text` from the last `trailer` on, if only that one line is left there.
pub fn split_trailer<'a>(text: &'a str, trailer: &str) -> Option<(&'a str, &'a str)> {
    let (body, end) = text.split_at(text.rfind(trailer)?);
    (!end.trim_end().contains('\n')).then_some((body, end))
}

/// The last number in a line such as `(Command exited with code 3)`.
pub fn last_number(line: &str) -> Option<i32> {
    line.rsplit(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
}

/// The event, in the folder that the call names for itself.
pub fn moved_to(folder: Option<&str>, event: Event) -> Event {
    let Some(folder) = folder else { return event };
    Event { cwd: Some(event.cwd.unwrap_or_default().join(folder)), ..event }
}
