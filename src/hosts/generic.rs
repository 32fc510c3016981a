//! The generic dialect: Azure SRE Agent, message events, and whatever no other host claims.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::event::{Answer, Event, Kind, Message, Outcome, Payload, Reply};
use super::host::{Host, Protocol, SetUp, Way};
use super::recipe::{Recipe, Wanted};
use super::route::{Allowed, Route};
use super::standard;

const SHELLS: [&str; 8] =
    ["Bash", "RunInTerminal", "RunShellCommand", "ExecuteShellCommand", "bash", "Shell", "shell", "PowerShell"];

pub static HOST: Host = Host {
    aliases: &["azure", "azure-sre-agent"],
    way_with_rewrites: Some(|_| Way::Before),
    ..Host::new("generic", &Generic)
};

struct Generic;

fn event_name(payload: &Payload) -> &str {
    let named = standard::event_name(payload).or(payload.text("event")).or(payload.text("type"));
    named.unwrap_or(if payload.has("tool_result") || payload.has("tool_response") {
        "PostToolUse"
    } else {
        "PreToolUse"
    })
}

pub fn is_message(payload: &Payload) -> bool {
    payload.is("type", "message") && payload.has("action")
}

/// Reads `{"type": "message", "action": …, "sessionKey": …, "context": …}`.
pub fn message_event(payload: &Payload) -> Event {
    let latencies = ["context.latencyMs", "context.latency", "context.durationMs", "context.response.latencyMs"];
    let message = Message {
        text: payload
            .first(&["context.content", "context.text", "context.message", "context.response"])
            .unwrap_or_default(),
        channel: payload.first(&["context.channelId", "context.channel"]),
        model: payload.first(&["context.model", "context.metadata.model"]),
        latency_ms: latencies.iter().find_map(|path| payload.at(path).as_u64()),
    };
    let kind = match payload.text("action").unwrap_or_default() {
        "received" => Kind::Prompt(message),
        "sent" => Kind::Sent { message, stops: false },
        "compacted" => Kind::Compacting,
        other => Kind::Other(format!("message:{other}")),
    };
    Event {
        session: payload.first(&["sessionKey"]),
        cwd: payload.first(&["cwd", "context.workspaceDir"]).map(Into::into),
        kind,
    }
}

pub fn injection(note: Option<&str>, context: Option<&str>) -> Reply {
    let fields = [("systemPrompt", note), ("userContext", context)].into_iter();
    let given: serde_json::Map<_, _> = fields.filter_map(|(key, text)| Some((key.to_owned(), text?.into()))).collect();
    json!({ "injection": given }).into()
}

impl Protocol for Generic {
    fn claims(&self, payload: &Payload) -> bool {
        payload.has("execution_summary") || payload.has("agent_name") || is_message(payload)
    }

    fn event(&self, payload: &Payload) -> Result<Event> {
        if is_message(payload) {
            return Ok(message_event(payload));
        }
        standard::event(payload, event_name(payload), &SHELLS, |_| Outcome {
            output: payload.first(&["tool_result", "tool_response"]).unwrap_or_default(),
            failed: payload.at("tool_succeeded") == false,
            ..Outcome::default()
        })
    }

    fn route(&self, allowed: &Allowed) -> Route {
        // The reply to a rewrite says "allow", which on Azure may skip the agent's own approvals.
        if !allowed.cautious || allowed.judged.is_read_only() { allowed.prefixed() } else { Route::default() }
    }

    fn reply(&self, payload: &Payload, answer: &Answer) -> Reply {
        match answer {
            Answer::Rewrite { line, .. } => {
                json!({ "decision": "allow", "modifiedInput": payload.with_command("tool_input", line) }).into()
            }
            Answer::Ask(reason) | Answer::Block(reason) => json!({ "decision": "block", "reason": reason }).into(),
            Answer::Inject { note, context } => injection(note.as_deref(), context.as_deref()),
            _ if event_name(payload) == "PreToolUse" => json!({ "decision": "allow" }).into(),
            _ => Reply::default(),
        }
    }
}

impl SetUp for Generic {
    fn is_present(&self, _home: &Path) -> bool {
        false
    }

    fn recipe(&self, wanted: &Wanted) -> Result<Recipe> {
        let fail_mode = if wanted.fails_closed { "block" } else { "allow" };
        let printed =
            include_str!("../../plugins/azure/hook.yaml").replace("failMode: allow", &format!("failMode: {fail_mode}"));
        Ok(Recipe { printed: Some(printed), ..Recipe::default() })
    }

    fn sample(&self, line: &str) -> Value {
        json!({ "hook_event_name": "PreToolUse", "agent_name": "doctor", "tool_name": "RunInTerminal", "tool_input": { "command": line } })
    }
}
