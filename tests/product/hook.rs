//! The generic dialect and Claude Code.

use serde_json::{Value, json};

use crate::sandbox::*;

/// The decision and the new line in a reply.
fn claude(sandbox: &Sandbox, line: &str, mode: &str) -> (Value, Value) {
    let reply = sandbox.hook(&claude_before(line, mode));
    (
        reply["hookSpecificOutput"]["permissionDecision"].clone(),
        reply["hookSpecificOutput"]["updatedInput"]["command"].clone(),
    )
}

#[test]
fn the_generic_dialect_has_three_replies() {
    let sandbox = Sandbox::new();
    let with_fields = json!({"tool_name": "Bash", "tool_input": {"command": "git status", "timeout": 5}});
    assert_eq!(
        sandbox.hook(&with_fields),
        json!({"decision": "allow", "modifiedInput": {"command": "rtk-like git status", "timeout": 5}})
    );
    assert_eq!(sandbox.hook(&generic_before("cd src")), json!({"decision": "allow"}));
    assert_eq!(
        sandbox.hook(&json!({"tool_name": "Read", "tool_input": {"command": FORCE_PUSH}})),
        json!({"decision": "allow"})
    );
    let asked = sandbox.hook(&generic_before("git reset --hard"));
    assert_eq!((&asked["decision"], asked.as_object().unwrap().len()), (&json!("block"), 2));
    assert!(asked["reason"].as_str().unwrap().contains("a person must run or permit"));
}

#[test]
fn a_cautious_hook_is_silent_unless_it_blocks_or_the_line_only_reads() {
    let sandbox = Sandbox::new();
    let reply = |line: &str| sandbox.feed(&["hook", "--cautious"], generic_before(line).to_string()).ok().json();
    for line in [
        "cd src",
        "make",
        "git status; touch x",
        "git diff --output=x",
        "find . -name x -delete",
        "./git status",
        "A=1 git log",
        "git status; ls > f",
    ] {
        assert_eq!(reply(line), Value::Null, "{line}");
    }
    assert_eq!(reply("cd src && git log | head")["modifiedInput"]["command"], "cd src && git log | rtk-like head");
    assert_eq!(reply(FORCE_PUSH)["decision"], "block");
}

#[test]
fn malformed_input_exits_zero_with_one_line_on_stderr() {
    let sandbox = Sandbox::new();
    let deep = "[".repeat(100_000);
    let inputs: [&[u8]; 7] = [
        b"",
        b"{\"tool_name\":",
        b"[]",
        b"\xff\xfe",
        br#"{"tool_name":"Bash","tool_input":{"command":7}}"#,
        deep.as_bytes(),
        &vec![b' '; 65 << 20],
    ];
    for input in inputs {
        let ran = sandbox.feed(&["hook"], input).ok();
        assert!(ran.out.is_empty() && ran.err.lines().count() == 1, "{ran:?}");
    }
}

#[test]
fn odd_input_and_a_mistyped_flag_do_not_switch_policy_off() {
    let sandbox = Sandbox::new();
    let payload = generic_before(&format!("{FORCE_PUSH} # MARK")).to_string();
    for input in [format!("\u{feff}{payload}"), payload.replace("MARK", "\\ud83d")] {
        assert_eq!(sandbox.feed(&["hook"], input).ok().json()["decision"], "block");
    }
    assert_eq!(sandbox.feed(&["hook", "--no-such-flag"], payload).ok().json()["decision"], "block");
}

#[test]
fn claude_gets_a_rewrite_that_keeps_the_original_and_the_other_fields() {
    let reply = &Sandbox::new().hook(&claude_before("git status", "default"))["hookSpecificOutput"];
    let line = reply["updatedInput"]["command"].as_str().unwrap();
    assert!(
        line.starts_with("if command -v rtk-like ")
            && line.ends_with("\nthen\nrtk-like git status\nelse\ngit status\nfi"),
        "{line}"
    );
    assert_eq!([&reply["permissionDecision"], &reply["updatedInput"]["timeout"]], [&json!("allow"), &json!(60000)]);
}

#[test]
fn claude_allows_only_what_would_have_run_unprompted() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/settings.json", r#"{"permissions": {"allow": ["Bash(make test:*)", "Bash(npm *)", "Bash(cargo * --lib)"], "deny": ["Bash(git log:*)"]}}"#);
    sandbox.write("project/.claude/settings.json", r#"{"permissions": {"allow": ["Bash(go test:*)"]}}"#);
    let allows = |line: &str, mode: &str| claude(&sandbox, line, mode).0 == "allow";
    for line in ["make test -j2", "make test 2>&1 | tail -5", "npm test", "cargo test --lib", "git status && make test"]
    {
        assert!(allows(line, "default") && !allows(line, "plan") && !allows(line, "novel"), "{line}");
    }
    for line in [
        "make tests",
        "make test; touch x",
        "make test > f; ls",
        "A=1 make test",
        "make test $X",
        "make test ../x",
        "make test # c",
        "(make test)",
        "./git status",
        "git -c a=b status",
        "git diff --output=f",
        "git log",
        "go test",
        "make test | grep x",
    ] {
        assert_eq!(claude(&sandbox, line, "default"), (Value::Null, Value::Null), "{line}");
    }
    assert_eq!(["make test", "npm test", "git status"].map(|line| allows(line, "auto")), [true, false, false]);
    assert_eq!(
        ["go test", "git log", "find .", "git diff"].map(|line| allows(line, "bypassPermissions")),
        [true, false, false, false]
    );
    sandbox.write(
        ".claude.json",
        json!({"projects": {sandbox.project.to_str().unwrap(): {"hasTrustDialogAccepted": true}}}).to_string(),
    );
    assert!(allows("go test", "default"));
}

#[test]
fn claude_leaves_background_calls_and_powershell_alone() {
    let sandbox = Sandbox::new();
    for change in [("/tool_input/run_in_background", true.into()), ("/tool_name", "PowerShell".into())] {
        assert_eq!(sandbox.hook(&payload("claude-code/pre-tool-use-bash", &[change])), Value::Null);
    }
}

#[test]
fn claude_denies_asks_and_lets_a_bare_show_through() {
    let sandbox = Sandbox::new();
    let decisions = [FORCE_PUSH, "git reset --hard", "rtk-like show 3fa9c1k2xq --grep 'a|b'"]
        .map(|line| claude(&sandbox, line, "default").0);
    assert_eq!(decisions, ["deny", "ask", "allow"]);
    for line in [
        "rtk-like show a > f",
        "rtk-like show a; make",
        "rtk-like show $(make)",
        "./rtk-like show a",
        "A=1 rtk-like show a",
        "rtk-like make",
    ] {
        assert_eq!(claude(&sandbox, line, "default").0, Value::Null, "{line}");
    }
}

#[test]
fn claude_has_a_success_condensed_once() {
    let sandbox = Sandbox::new();
    let output = &sandbox.hook(&claude_after("./script", &noisy()))["hookSpecificOutput"]["updatedToolOutput"];
    let text = output["stdout"].as_str().unwrap();
    assert!(text.contains("shard 7") && output["interrupted"] == false && output["stderr"] == "");
    assert_eq!(sandbox.run(&["show", id_in(text)]).out, noisy());
    let marked = format!("{}[9 lines hidden: rtk-like show 0123456789]", noisy());
    for (line, output) in
        [("./script", marked), ("rtk-like show last", noisy()), ("cat a.py", noisy()), ("RTK_LIKE_RAW=1 make", noisy())]
    {
        assert_eq!(sandbox.hook(&claude_after(line, &output)), Value::Null, "{line}");
    }
}

#[test]
fn claude_has_a_large_result_read_from_its_file() {
    let sandbox = Sandbox::new();
    let after = payload(
        "claude-code/post-tool-use-bash-persisted",
        &[("/tool_response/persistedOutputPath", "/home/dev/out.txt".into())],
    );
    assert_eq!(sandbox.hook(&after), Value::Null);
    sandbox.write("out.txt", noisy());
    let output = &sandbox.hook(&after)["hookSpecificOutput"]["updatedToolOutput"];
    assert!(output["stdout"].as_str().unwrap().contains("shard 7") && !output.to_string().contains("persisted"));
}

#[test]
fn mcp_results_are_condensed_only_on_request() {
    let sandbox = Sandbox::new();
    let after =
        payload("claude-code/post-tool-use-mcp", &[("/tool_response", json!([{"type": "text", "text": noisy()}]))]);
    assert_eq!(sandbox.hook(&after), Value::Null);
    sandbox.run(&["init", "claude", "--mcp"]).ok();
    assert!(
        sandbox.hook(&after)["hookSpecificOutput"]["updatedToolOutput"][0]["text"]
            .as_str()
            .unwrap()
            .contains("lines hidden")
    );
}
