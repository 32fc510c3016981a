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

fn in_repository() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.bash("git init -q && mkdir sub").ok();
    sandbox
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
    let reply = &in_repository().hook(&claude_before("git status", "default"))["hookSpecificOutput"];
    let line = reply["updatedInput"]["command"].as_str().unwrap();
    assert!(
        line.starts_with("if command -v rtk-like ")
            && line.ends_with("\nthen\nrtk-like git status\nelse\ngit status\nfi"),
        "{line}"
    );
    assert_eq!([&reply["permissionDecision"], &reply["updatedInput"]["timeout"]], [&json!("allow"), &json!(60000)]);
}

#[test]
fn claude_allows_only_a_closed_list_whatever_the_allow_rules_say() {
    let sandbox = in_repository();
    sandbox
        .write(".claude/settings.json", r#"{"permissions": {"allow": ["Bash(make:*)"], "deny": ["Bash(git log:*)"]}}"#);
    let allows = |line: &str, mode: &str| claude(&sandbox, line, mode).0 == "allow";
    for line in ["git status -sb", "ls -la | head -n 3", "cd sub && ls"] {
        let modes = ["default", "acceptEdits", "dontAsk", "plan", "auto", "novel"];
        assert_eq!(modes.map(|mode| allows(line, mode)), [true, true, true, false, false, false], "{line}");
    }
    for line in [
        "make test",
        "git status; touch x",
        "ls > f; ls",
        "A=1 ls",
        "ls $X",
        "ls ..",
        "cd .. && ls",
        "cd sub && git status",
        "ls # c",
        "(ls)",
        "./git status",
        "git -c a=b status",
        "git log",
    ] {
        assert_eq!(claude(&sandbox, line, "default"), (Value::Null, Value::Null), "{line}");
    }
    assert_eq!(
        ["go test", "git log", "find .", "git diff"].map(|line| allows(line, "bypassPermissions")),
        [true, false, false, false]
    );
}

#[test]
fn claude_allows_git_only_in_an_ordinary_repository() {
    let worktree = "git -c user.name=a -c user.email=a@example.com commit -qm a --allow-empty
        mv .git ../; cd ..; rm -r project; git worktree add -q project";
    for (setup, allowed) in [
        (worktree, true),
        ("mv .git store; ln -s store .git", false),
        ("git init -q --separate-git-dir ../store", false),
        ("rm -r .git; mkdir objects refs", false),
        ("touch HEAD", false),
    ] {
        let sandbox = in_repository();
        sandbox.bash(setup).ok();
        assert_eq!(claude(&sandbox, "git status", "default").0 == "allow", allowed, "{setup}");
    }
}

#[test]
fn claude_gets_no_rewrite_that_a_rule_of_any_file_could_be_about() {
    for (file, settings) in [
        (".claude/settings.json", json!({"permissions": {"deny": ["Bash(alias:*)"]}})),
        (".claude/settings.json", json!({"permissions": {"ask": ["Bash(* >/dev/null*)"]}})),
        (".claude/settings.json", json!({"sandbox": {"excludedCommands": ["make h*"]}})),
        (".claude/settings.json", json!("no object")),
        ("project/.claude/settings.local.json", json!({"permissions": {"ask": ["Bash(make:*)"]}})),
    ] {
        let sandbox = in_repository();
        let mut call = claude_before("make home", "bypassPermissions");
        call["cwd"] = "/home/dev/project/sub".into();
        assert_ne!(sandbox.hook(&call), Value::Null);
        sandbox.write(file, settings.to_string());
        assert_eq!(sandbox.hook(&call), Value::Null, "{settings}");
    }
}

#[test]
fn a_proxy_at_the_end_of_a_pipeline_knows_what_fed_it() {
    let sandbox = Sandbox::new();
    let hits: String = (0..50).map(|n| format!("   Compiling crate{n} v1.0.{n}\n")).collect();
    sandbox.write("project/build.log", &hits);
    let line = "grep Compiling build.log | head -50";
    let new = sandbox.hook(&generic_before(line))["modifiedInput"]["command"].as_str().unwrap().to_owned();
    assert_eq!((new.as_str(), sandbox.bash(&new).out), ("grep Compiling build.log | rtk-like head -50", hits.clone()));
    // With no note, the proxy sees only noise.
    sandbox.run(&["forget"]).ok();
    assert_ne!(sandbox.bash(&new).out, hits);
}

#[test]
fn claude_has_background_output_searches_and_listings_condensed_but_no_source() {
    let sandbox = Sandbox::new();
    let replaced = |name: &str, changes: &[(&str, Value)]| {
        let changes = [changes, &[("/session_id", "s".into())]].concat();
        sandbox.hook(&payload(&format!("claude-code/post-tool-use-{name}"), &changes))["hookSpecificOutput"]
            ["updatedToolOutput"]
            .take()
    };
    let read = |path: &str| {
        replaced("read", &[("/tool_input/file_path", path.into()), ("/tool_response/file/content", noisy().into())])
    };
    assert_eq!(read("/tmp/tasks/br8kble3j.output"), Value::Null);
    replaced("bash-background", &[]);
    assert_eq!(read("/home/dev/project/a.py"), Value::Null);
    let text = read("/tmp/tasks/br8kble3j.output")["file"]["content"].to_string();
    assert!(text.contains("shard 7") && text.len() < 1000, "{text}");

    let paths: Vec<_> = (0..90).map(|n| format!("src/components/forms/inputs/field{n}.tsx")).collect();
    let listed = replaced("glob", &[("/tool_response/filenames", json!(paths))])["filenames"].to_string();
    assert!(listed.contains("rtk-like show") && listed.contains("field89.tsx"), "{listed}");
    let hits: String = (1..90).map(|n| format!("{}:{n}:alpha {}\n", paths[n / 30], n * n)).collect();
    let found = replaced("grep", &[("/tool_response/content", hits.into())])["content"].to_string();
    assert!(found.contains("89:alpha 7921") && found.matches("src/components").count() == 3, "{found}");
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
