use std::io::Write;

use serde_json::{Value, json};

use crate::sandbox::*;

const SECRET: &str = "ghp_0123456789abcdefghij0123456789abcdef";

fn fields<const N: usize>(rows: &[Value], keys: [&str; N]) -> Value {
    rows.iter().map(|row| keys.map(|key| row[key].clone()).to_vec()).collect()
}

fn as_call(mut payload: Value, id: &str, description: &str) -> Value {
    payload["tool_use_id"] = id.into();
    payload["tool_input"]["description"] = description.into();
    payload
}

#[test]
fn a_session_is_recorded_with_sizes_but_no_text() {
    let sandbox = Sandbox::new();
    for name in [
        "session-start",
        "user-prompt-submit",
        "pre-tool-use-bash-subagent",
        "post-tool-use-failure-bash",
        "stop",
        "session-end",
        "post-tool-use-read",
    ] {
        sandbox.hook(&payload(&format!("claude-code/{name}"), &[]));
    }
    let rows = sandbox.log(&["--session", "bc69b644-60de-4930-88d4-a6c1a8e268db"]);
    let expected = json!([
        ["session_start", null, null],
        ["prompt", 15, null],
        ["decision", null, null],
        ["result", 21, 3],
        ["stop", 15, null],
        ["session_end", null, null]
    ]);
    assert_eq!(fields(&rows, ["event", "bytes_before", "status"]), expected);
    assert!(rows.iter().all(|row| row["v"] == 1));
    assert_eq!(sandbox.bash(&format!("grep -r 'Run the checks' ~/{STATE}")).out, "");
    let state = sandbox.home.join(STATE);
    for path in crate::undo::tree(&state).keys().chain([&state]) {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o077, 0, "{path:?}");
    }
}

#[test]
fn tracing_keeps_the_start_of_every_event_and_tool() {
    let sandbox = Sandbox::new();
    sandbox.write(CONFIG, "trace = true");
    sandbox.hook(&payload("claude-code/user-prompt-submit", &[("/prompt", "é".repeat(2000).into())]));
    sandbox.hook(&payload("claude-code/message-display", &[]));
    sandbox.hook(&payload("claude-code/pre-tool-use-bash", &[("/tool_name", "AskUserQuestion".into())]));
    sandbox.hook(&payload("claude-code/subagent-start", &[]));
    let rows = sandbox.log(&[]);
    assert_eq!(rows[0]["text"], "é".repeat(1000));
    assert_eq!(
        [&rows[2]["tool"], &rows[2]["intent"], &rows[3]["name"]],
        ["AskUserQuestion", "I will check the working tree first.", "SubagentStart"]
    );
}

#[test]
fn parallel_calls_do_not_mix() {
    let sandbox = Sandbox::new();
    sandbox.hook(&as_call(claude_before("./job", "default"), "a", "Look at `item 300`"));
    sandbox.hook(&as_call(claude_before("./job", "default"), "b", "Look at `item 600`"));
    let shown = sandbox.hook(&as_call(claude_after("./job", &noisy()), "a", "")).to_string();
    assert!(shown.contains("item 300") && !shown.contains("item 600"), "{shown}");

    let gemini = |name: &str, line: &str| {
        payload(name, &[("/tool_input/command", line.into()), ("/tool_input/description", line.into())])
    };
    for (name, line) in [("before-tool", "./x"), ("before-tool", "./y"), ("after-tool", "./x"), ("after-tool", "./y")] {
        sandbox.hook(&gemini(&format!("gemini-cli/{name}"), line));
    }
    let calls: Vec<_> = sandbox.log(&[])[3..].iter().map(|row| row["call"].clone()).collect();
    assert!(calls[0] != calls[1] && calls[..2] == calls[2..], "{calls:?}");
}

#[test]
fn the_proxy_learns_its_call_and_intent_and_counts_once() {
    let sandbox = Sandbox::new();
    sandbox.write("project/Makefile", format!("all:\n\t@{NOISY}\n"));
    let reply = sandbox.hook(&as_call(claude_before("make", "bypassPermissions"), "a", "Look at `item 300`"));
    let line = reply["hookSpecificOutput"]["updatedInput"]["command"].as_str().unwrap();
    let shown = sandbox.bash(line).ok().out;
    assert!(shown.contains("item 300"), "{shown}");
    sandbox.hook(&as_call(claude_after(line, &shown), "a", ""));
    let rows = sandbox.log(&[]);
    assert_eq!(
        fields(&rows, ["event", "call", "host", "rule"]),
        json!([["decision", "a", "claude", "make"], ["result", "a", "claude", "make"]])
    );
    assert_eq!([&rows[1]["session"], &rows[1]["id"]], [&rows[0]["session"], &json!(id_in(&shown))]);
}

#[test]
fn intent_comes_from_the_payload_then_the_last_words_then_the_description() {
    let sandbox = Sandbox::new();
    let before = |changes: &[(&str, Value)]| {
        sandbox.hook(&payload("claude-code/pre-tool-use-bash", changes));
        sandbox.log(&[]).pop().unwrap()["intent"].take()
    };
    let said = |session: &Value, text: &str| {
        sandbox.hook(&json!({"hook_event_name": "AssistantTextComplete", "session_id": session, "message_id": "m", "turn_id": "t", "content_block_index": 0, "text": text}))
    };
    let session = &payload("claude-code/pre-tool-use-bash", &[])["session_id"];
    said(&json!("other"), "Not this.");
    assert_eq!(before(&[]), "Show working tree status");
    said(session, "First.");
    said(session, "Second.");
    assert_eq!(before(&[]), "First.\nSecond.");
    assert_eq!(before(&[("/preceding_text", "x".repeat(400).into())]), "x".repeat(300));
    assert_eq!(before(&[("/preceding_text_blocks", json!([{"type": "text", "text": "a"}, "b"]))]), "a\nb");
    sandbox.hook(&claude_after("git status", ""));
    assert_eq!(before(&[]), "Show working tree status");
    assert!(
        sandbox.hook(&claude_before("git reset --hard", "default")).to_string().contains("Show working tree status")
    );
    assert!(sandbox.feed(&["condense", "--intent", "find `item 123`"], noisy()).out.contains("copied item 123"));
}

#[test]
fn secrets_never_reach_the_ledger() {
    let sandbox = Sandbox::new();
    sandbox.hook(&as_call(
        claude_before(&format!("git clone https://dev:hunter2@example.com/r; X={SECRET} make"), "bypassPermissions"),
        "a",
        SECRET,
    ));
    sandbox.run(&["true", "--password", "hunter2"]);
    assert_eq!(sandbox.bash(&format!("grep -r -e hunter2 -e {SECRET} ~/{STATE}")).out, "");
    assert_eq!(sandbox.log(&[])[0]["command"], "git clone https://dev:[masked]@example.com/r; X=[masked] make");
}

#[test]
fn redaction_masks_what_the_model_sees_and_what_is_stored() {
    let sandbox = Sandbox::new().with_env("RTK_LIKE_REDACT", "1");
    sandbox.write("project/a.py", format!("key = '{SECRET}'\n"));
    assert_eq!(sandbox.run(&["cat", "a.py"]).out, "key = '[masked]'\n[1 secret masked]\n");
    assert_eq!(
        sandbox.hook(&claude_after("cat a.py", SECRET))["hookSpecificOutput"]["updatedToolOutput"]["stdout"],
        "[masked]\n[1 secret masked]"
    );
    let shown = sandbox.feed(&["condense"], noisy() + SECRET).out;
    assert!(shown.contains(", 1 secret masked: rtk-like show") && !shown.contains(SECRET), "{shown}");
    assert_eq!(sandbox.run(&["show", "last"]).out, noisy() + "[masked]");
}

#[test]
fn fifty_writers_lose_nothing_and_a_torn_line_costs_only_itself() {
    let sandbox = Sandbox::new();
    sandbox.hook(&generic_before("cd first"));
    let file = sandbox.bash(&format!("ls ~/{STATE}/ledger/*")).out;
    std::fs::OpenOptions::new()
        .append(true)
        .open(file.trim())
        .unwrap()
        .write_all(b"{\"v\":1,\"time\":17,\"comm")
        .unwrap();
    std::thread::scope(|scope| {
        for writer in 0..50 {
            let sandbox = &sandbox;
            scope.spawn(move || sandbox.hook(&generic_before(&format!("cd {writer}"))));
        }
    });
    assert_eq!(sandbox.log(&[]).len(), 51);
}

#[test]
fn old_days_expire() {
    let sandbox = Sandbox::new();
    let old = sandbox.write(format!("{STATE}/ledger/2020-01-01.jsonl"), "");
    sandbox.hook(&generic_before("ls"));
    assert!(!old.exists());
}

#[test]
fn a_ledger_that_is_off_or_on_a_full_disk_disturbs_nothing() {
    let sandbox = Sandbox::new().with_env("TMPDIR", "/dev/null/tmp");
    let expected = sandbox.hook(&generic_before("ls"));
    sandbox.bash(&format!("for file in ~/{STATE}/*/*.jsonl; do ln -sf /dev/full $file; done")).ok();
    let ran = sandbox.feed(&["hook"], generic_before("ls").to_string()).ok();
    assert_eq!((ran.json(), ran.err), (expected, String::new()));

    let off = Sandbox::new();
    off.write(CONFIG, "ledger = false");
    off.hook(&generic_before("ls"));
    off.run(&["ls"]).ok();
    assert!(!off.home.join(STATE).join("ledger").exists());
}
