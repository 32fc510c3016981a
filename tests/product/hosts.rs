//! The other hosts, by their payloads.

use serde_json::{Value, json};

use crate::sandbox::*;

/// A payload before a call, the host's name, where the reply holds a block's reason, and where a rewrite's line.
const BEFORE: [(&str, &str, &str, Option<&str>); 13] = [
    (
        "codex/pre-tool-use-bash",
        "codex",
        "/hookSpecificOutput/permissionDecisionReason",
        Some("/hookSpecificOutput/updatedInput/command"),
    ),
    ("vscode/pre-tool-use.documented", "vscode", "/hookSpecificOutput/permissionDecisionReason", None),
    ("factory-droid/pre-tool-use.documented", "droid", "/hookSpecificOutput/permissionDecisionReason", None),
    ("cursor/pre-tool-use.documented", "cursor", "/user_message", None),
    ("cursor/before-shell-execution.documented", "cursor", "/user_message", None),
    ("gemini-cli/before-tool", "gemini", "/reason", None),
    ("copilot-cli/pre-tool-use", "copilot", "/permissionDecisionReason", None),
    ("copilot-cli/pascal-pre-tool-use", "copilot", "/permissionDecisionReason", None),
    ("qwen-code/pre-tool-use", "qwen", "/hookSpecificOutput/permissionDecisionReason", None),
    ("cline/tool-call.documented", "cline", "/errorMessage", None),
    ("opencode/tool-execute-before", "opencode", "/block", None),
    ("openclaw/before-tool-call", "openclaw", "/block", None),
    ("pi/tool-call", "pi", "/block", None),
];

pub fn with_line(name: &str, line: &str) -> Value {
    let text = payload(name, &[]).to_string().replace("\"echo hello\"", "\"git status\"");
    serde_json::from_str(&text.replace("\"git status\"", &json!(line).to_string())).unwrap()
}

#[test]
fn every_host_is_recognised_and_told_to_block_in_its_own_words() {
    for (name, host, reason, _) in BEFORE {
        let sandbox = Sandbox::new();
        // Several hosts run the hook that was set up for Claude Code.
        let reply = sandbox.feed(&["hook", "claude"], sandbox.placed(&with_line(name, FORCE_PUSH))).ok().json();
        assert!(
            reply.pointer(reason).and_then(Value::as_str).is_some_and(|text| text.contains("git-force-push-main")),
            "{name}: {reply}"
        );
        assert_eq!(sandbox.log(&[])[0]["host"], host);
    }
    Sandbox::new()
        .feed(&["hook"], with_line("windsurf/pre-run-command.documented", FORCE_PUSH).to_string())
        .fails(2, "git-force-push-main");
}

#[test]
fn only_a_host_whose_rules_still_see_the_original_gets_a_rewrite_and_only_once() {
    let sandbox = Sandbox::new();
    for (name, host, _, rewrite) in BEFORE {
        let mut reply = sandbox.hook(&with_line(name, "git status"));
        if let Some(pointer) = rewrite {
            let line = reply.pointer(pointer).and_then(Value::as_str).unwrap();
            assert!(line.contains("rtk-like git status"), "{name}: {line}");
            assert_eq!(reply.to_string().contains("allow"), host == "codex", "{name}: {reply}");
            reply = sandbox.hook(&with_line(name, line));
        }
        assert!(reply.is_null() || reply == json!({}), "{name}: {reply}");
    }
}

#[test]
fn every_captured_payload_is_readable_and_harmless() {
    let sandbox = Sandbox::new();
    let files = sandbox.bash(&format!("ls {ROOT}/tests/fixtures/payloads/*/*.json")).ok().out;
    assert!(files.lines().count() > 80);
    for file in files.lines() {
        let ran = sandbox
            .feed(&["hook"], sandbox.placed(&serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap()))
            .ok();
        assert!(ran.err.is_empty() && !ran.out.contains("deny") && !ran.out.contains("block"), "{file}: {ran:?}");
    }
}

#[test]
fn where_a_host_cannot_ask_an_ask_is_a_block() {
    let sandbox = Sandbox::new();
    let blocked: Vec<_> = BEFORE
        .iter()
        .filter(|(name, ..)| sandbox.hook(&with_line(name, "git reset --hard")).to_string().contains("a person must"))
        .map(|row| row.1)
        .collect();
    assert_eq!(blocked, ["codex", "droid", "cursor", "gemini", "cline", "opencode", "pi"]);
}

#[test]
fn an_unnamed_shell_on_windows_may_be_cmd() {
    for line in [r"rd /s /q C:\Users\dev", "rmdir /s /q %USERPROFILE%"] {
        let call = json!({ "hook_event_name": "PreToolUse", "tool_name": "run_shell_command",
            "cwd": r"C:\Users\dev\shop", "tool_input": { "command": line } });
        assert_eq!(Sandbox::new().hook(&call)["hookSpecificOutput"]["permissionDecision"], "deny", "{line}");
    }
}

#[test]
fn windsurfs_block_gets_through_powershell() {
    let sandbox = Sandbox::new();
    sandbox.write("project/.git/HEAD", "ref: refs/heads/main\n");
    sandbox.run(&["init", "windsurf", "--project"]).ok();
    let hooks: Value = serde_json::from_str(&sandbox.read("project/.windsurf/hooks.json")).unwrap();
    let line = &hooks["hooks"]["pre_run_command"][0]["powershell"];
    assert_eq!(line, "& rtk-like hook --host windsurf; exit $LASTEXITCODE");
}

#[test]
fn a_replaced_result_keeps_its_exit_code() {
    let sandbox = Sandbox::new();
    let replaced = |name: &str, old: &str| {
        let text = payload(name, &[])
            .to_string()
            .replace(old, &old.replace("oops", json!(noisy()).to_string().trim_matches('"')));
        sandbox.hook(&serde_json::from_str(&text).unwrap())
    };
    let read = &replaced("gemini-cli/after-tool-exit-3", "Output: oops")["hookSpecificOutput"]["tailToolCallRequest"];
    let handed_over = read["args"]["file_path"].as_str().unwrap();
    assert!(handed_over.starts_with(sandbox.home.join(".gemini/tmp/project/").to_str().unwrap()));
    let pi = payload(
        "pi/tool-result-exit-3",
        &[("/content", json!([{"type": "text", "text": noisy() + "\nCommand exited with code 3"}]))],
    );
    for (text, status) in [
        (json!(sandbox.read(handed_over)), "\nExit Code: 3\n"),
        (
            replaced("copilot-cli/post-tool-use-exit-3", "\"oops")["modifiedResult"]["textResultForLlm"].take(),
            "completed with exit code 3>",
        ),
        (replaced("opencode/tool-execute-after-exit-3", "\"oops")["output"].take(), "\nExit code: 3"),
        (replaced("openclaw/result-middleware-exit-3", "\"oops")["output"].take(), "(Command exited with code 3)"),
        (sandbox.hook(&pi)["output"].take(), "Command exited with code 3"),
    ] {
        let text = text.as_str().unwrap();
        assert!(text.len() < 1000 && text.contains("shard 7") && text.contains(status), "{text}");
    }
}

#[test]
fn copilots_spilled_file_is_read_but_no_other() {
    let sandbox = Sandbox::new();
    let spilled = |name: &str| {
        let notice = format!(
            "Output too large to read at once (1 MB). Saved to: {}\n<shellId: 1 completed with exit code 0>",
            sandbox.write(name, noisy()).display()
        );
        sandbox
            .hook(&payload("copilot-cli/post-tool-use", &[("/toolResult/textResultForLlm", notice.into())]))
            .to_string()
    };
    assert!(spilled("1-copilot-tool-output-5.txt").contains("shard 7"));
    assert_eq!(spilled("private.txt"), "null");
}

#[test]
fn qwens_monitor_is_judged() {
    let mut call = with_line("qwen-code/pre-tool-use", FORCE_PUSH);
    call["tool_name"] = "monitor".into();
    let sandbox = Sandbox::new();
    let reply = sandbox.feed(&["hook", "--host", "qwen"], call.to_string()).json();
    assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "deny");
    sandbox.run(&["init", "qwen"]).ok();
    assert!(sandbox.read(".qwen/settings.json").contains("monitor"));
}

#[test]
fn a_host_that_is_not_known_is_granted_nothing() {
    let ran = Sandbox::new().feed(&["hook", "antigravity"], generic_before("touch a").to_string()).ok();
    assert!(ran.out.is_empty() && ran.err.contains("no host is called `antigravity`"), "{ran:?}");
}

#[test]
fn a_result_that_a_script_of_pis_reads_is_left_whole() {
    let result = |more: Value| {
        let mut event = json!({ "type": "tool_result", "toolName": "bash", "toolCallId": "a/1",
            "input": { "command": "./report" }, "content": [{ "type": "text", "text": noisy() }] });
        event.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        Sandbox::new().hook(&event)["output"].take()
    };
    assert!(result(json!({})).is_string() && result(json!({ "parentToolCallId": "a" })).is_null());
}
