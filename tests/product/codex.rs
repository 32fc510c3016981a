//! The rewrite for Codex.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::sandbox::*;

fn rewritten(sandbox: &Sandbox, line: &str) -> Option<String> {
    let reply = sandbox.hook(&payload("codex/pre-tool-use-bash", &[("/tool_input/command", line.into())]));
    reply["hookSpecificOutput"]["updatedInput"]["command"].as_str().map(str::to_owned)
}

fn with_report() -> Sandbox {
    let sandbox = Sandbox::new();
    for path in [sandbox.outside("bin/report"), sandbox.project.join("report.sh")] {
        let script = sandbox.write(path, format!("#!/bin/sh\n{NOISY}\nexit 3\n"));
        std::fs::set_permissions(script, PermissionsExt::from_mode(0o755)).unwrap();
    }
    sandbox
}

#[test]
fn scripts_unknown_programs_lists_and_loops_are_condensed() {
    let sandbox = with_report();
    for line in [
        "./report.sh",
        "report \"it's\"",
        "cd . && A=1 nice -n 1 report",
        "for name in a; do report $name; done",
        "report <<E\ntext\nE",
        "set -- a; shift; report # done",
    ] {
        let new = rewritten(&sandbox, line).unwrap();
        let ran = sandbox.bash(&new);
        assert!(
            new.ends_with(line) && ran.status == 3 && ran.out.contains("shard 7") && ran.out.len() < 1000,
            "{ran:?}"
        );
        assert_eq!(rewritten(&sandbox, &new), None);
    }
}

#[test]
fn the_original_runs_if_the_binary_is_hidden_or_the_name_is_a_function() {
    let sandbox = with_report();
    let new = rewritten(&sandbox, "report").unwrap();
    assert_eq!(sandbox.bash(&format!("report() {{ echo mine; }}; {new}")).ok().out, "mine\n");
    std::fs::remove_file(sandbox.outside("bin/rtk-like")).unwrap();
    let ran = sandbox.bash(&new);
    assert_eq!((ran.status, ran.out, ran.err), (3, noisy(), String::new()));
}

#[test]
fn builtins_and_what_is_no_program_are_left() {
    let sandbox = with_report();
    for line in ["shopt -s globstar", "umask 077", "not-installed", "nohup report", "report > f", "apply_patch <<E\nE"]
    {
        assert_eq!(rewritten(&sandbox, line), None, "{line}");
    }
}

#[test]
fn no_rewrite_undoes_one_of_its_rules_or_runs_into_one() {
    let sandbox = Sandbox::new();
    sandbox.write(".codex/rules/a.rules", "prefix_rule(\n pattern = ['git', ['push', 'log'],],\n decision = 'prompt')");
    sandbox.write("project/.codex/rules/b.rules", "for tool in ['make']:\n prefix_rule(pattern = [tool])");
    assert_eq!(["git log -3", "make", "ls; rm -rf d"].map(|line| rewritten(&sandbox, line)), [None, None, None]);
    assert_eq!(rewritten(&sandbox, "rtk-like git log").unwrap(), "git log");
    for (decision, is_rewritten) in [("allow", true), ("forbidden", false)] {
        sandbox.write(".codex/rules/a.rules", format!("prefix_rule(pattern = ['test', '!'], decision = '{decision}')"));
        assert_eq!(rewritten(&sandbox, "git status").is_some(), is_rewritten);
    }
}

#[test]
fn doctor_fails_when_hooks_are_off() {
    let sandbox = Sandbox::new();
    sandbox.run(&["init", "codex"]).ok();
    sandbox.write(".codex/config.toml", "[features]\nhooks = false\n");
    let ran = sandbox.run(&["doctor"]);
    assert!(ran.status == 1 && ran.out.contains("`features.hooks` in"), "{ran:?}");
}

/// The payload of a call that this script makes.
fn from_script(sandbox: &Sandbox, script: &str, line: &str) -> Value {
    let record = json!({ "type": "response_item", "payload": { "type": "custom_tool_call", "input": script } });
    let transcript = sandbox.write("rollout-1.jsonl", format!("{record}\n"));
    let changes = [
        ("/tool_input/command", line.into()),
        ("/tool_use_id", "exec-1".into()),
        ("/transcript_path", json!(transcript)),
    ];
    payload("codex/pre-tool-use-bash", &changes)
}

#[test]
fn a_scripts_call_is_condensed_only_if_the_script_just_prints_it() {
    let sandbox = with_report();
    let is_rewritten = |script: &str| !sandbox.hook(&from_script(&sandbox, script, "report")).is_null();
    assert!(is_rewritten("const r = await tools.exec_command({cmd: 'report'}); text(r.output);"));
    assert!(!is_rewritten("const r = await tools.exec_command({cmd: 'report'}); text(r.output.length);"));
    assert!(!is_rewritten("text(await tools.exec_command({cmd: 'another line'}));"));
    assert!(sandbox.hook(&from_script(&sandbox, "", FORCE_PUSH)).to_string().contains("deny"));
}

#[test]
fn a_script_that_counts_gets_the_bytes_on_the_shell_route_and_behind_a_typed_prefix() {
    let sandbox = with_report();
    sandbox.run(&["init", "codex", "--route", "shell"]).ok();
    let file = sandbox.home.join(".codex/rtk-like-env.sh").display().to_string();
    let sandbox = in_call(sandbox, "exec-1").with_env("BASH_ENV", &file);
    for line in ["report", "rtk-like report"] {
        let script = format!("text((await tools.exec_command({{cmd: '{line}'}})).output.length);");
        assert_eq!(sandbox.hook(&from_script(&sandbox, &script, line)), Value::Null);
        assert_eq!(sandbox.bash(line).out, noisy());
    }
}

fn in_call(sandbox: Sandbox, id: &str) -> Sandbox {
    let session = payload("codex/pre-tool-use-bash", &[])["session_id"].take();
    sandbox.with_env("CODEX_SESSION_ID", session.as_str().unwrap()).with_env("CODEX_TOOL_CALL_ID", id)
}

#[test]
fn the_two_streams_keep_their_order_in_every_turn_of_a_loop() {
    let sandbox = in_call(Sandbox::new(), "call_000");
    sandbox.script("project/check", "#!/bin/sh\necho api; echo stale >&2; echo web\n");
    let ran = sandbox.bash(&rewritten(&sandbox, "for _ in 1 2; do ./check; done").unwrap());
    assert_eq!((ran.out, ran.err), ("api\nstale\nweb\n".repeat(2), String::new()));
}

#[test]
fn a_script_that_asks_for_little_output_gets_the_failure_within_that() {
    let sandbox = in_call(with_report(), "exec-1");
    sandbox.script("project/check", "#!/bin/sh\ncat rows; exit 1\n");
    sandbox.write("project/rows", distinct_rows(300).replace("row 150 ", "error: row 150 "));
    let script = "text(await tools.exec_command({cmd: './check', max_output_tokens: 500}));";
    let reply = sandbox.hook(&from_script(&sandbox, script, "./check"));
    let text = sandbox.bash(reply["hookSpecificOutput"]["updatedInput"]["command"].as_str().unwrap()).out;
    assert!(text.len() <= 2000 && text.contains("error: row 150 "), "{text}");
}

#[test]
fn the_guard_is_silent_in_a_plain_sh() {
    let sandbox = with_report();
    let ran = sandbox.command("sh", &["-c", &rewritten(&sandbox, "report").unwrap()]).output().unwrap();
    assert_eq!((ran.status.code(), ran.stderr), (Some(3), Vec::new()));
}
