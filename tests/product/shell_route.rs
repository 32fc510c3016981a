//! The shell route, with a stand-in for each host that starts its shell as the real one does.

use serde_json::{Value, json};

use crate::claude_session::Claude;
use crate::sandbox::*;

const FAILS: &str = "./report; exit 3";

#[test]
fn a_noted_line_is_condensed_whole_and_counted_once() {
    for shell in ["bash", "zsh"] {
        let claude = Claude::start(shell, "");
        let (status, text) = claude.call(FAILS);
        assert!(status.code() == Some(3) && text.contains("shard 7") && text.len() < 1000, "{shell}: {text}");
        assert_eq!(claude.sandbox.run(&["show", id_in(&text)]).out, noisy());
        let (_, text) = claude.call("seq 3");
        assert_eq!(claude.sandbox.hook(&claude_after("seq 3", &text)), Value::Null);
        assert_eq!(claude.routes(), ["shell", "shell"]);
    }
}

#[test]
fn start_up_files_run_once_and_keep_their_effects() {
    let env_file = "echo loading; trap 'echo bye' EXIT; [ -n \"$A\" ] || { export A=$A+a; late() { echo late; }; }";
    for shell in ["bash", "zsh"] {
        let claude = Claude::start(shell, env_file);
        claude.sandbox.write(".zshenv", "export Z=$Z+z");
        let zshenv = if shell == "zsh" { "+z" } else { "" };
        assert_eq!(claude.call("seq 1; late; echo $A$Z").1, format!("loading\n1\nlate\n+a{zshenv}\nbye\n"));
        assert_eq!(claude.routes(), ["shell"]);
    }
}

#[test]
fn the_line_leads_its_process_group_and_writes_to_a_file_that_has_no_name() {
    let claude = Claude::start("bash", "");
    let (status, text) = claude.call("sh -c 'seq 1; kill -0 -${0#x} && [ -f /dev/stdout ] && ls -A $TMPDIR' x$$");
    assert_eq!((status.code(), text.as_str(), claude.routes().len()), (Some(0), "1\n", 1));
}

#[test]
fn a_line_that_signals_its_own_shell_is_left_to_it() {
    let claude = Claude::start("bash", "");
    assert_eq!(claude.call("seq 1; kill -TERM $$; echo too late").1, "1\n");
    assert_eq!(claude.call("seq 1; kill -TERM ${$}; echo too late").1, "1\n");
    assert!(claude.routes().is_empty());
}

#[test]
fn a_line_that_may_end_on_an_unset_variable_keeps_the_shells_status() {
    let claude = Claude::start("bash", "");
    for line in ["set -euo pipefail; seq 1; echo $nope", "set +e -u; seq 1; echo ${nope}", "seq 1; echo ${nope?gone}"] {
        assert_eq!(claude.call(line).0.code(), Some(127), "{line}");
    }
    assert!(claude.routes().is_empty());
    claude.call("set -euo pipefail; seq 1");
    assert_eq!(claude.routes(), ["shell"]);
}

#[test]
fn a_background_process_can_write_after_the_line_has_ended() {
    let claude = Claude::start("bash", "");
    claude.sandbox.write(CONFIG, "redact = true");
    let line = "(until [ -e go ]; do sleep 0.05; done; echo PASSWORD=hunter2hunter2) & seq 1";
    assert_eq!(claude.call(line).1, "1\n");
    claude.sandbox.write("project/go", "");
    claude.sandbox.wait_until("grep -q 'secret masked' ~/out");
    claude.sandbox.bash("! grep -rs hunter2hunter2 ~ $TMPDIR").ok();
}

#[test]
fn a_snippet_of_another_release_leaves_the_line_raw_until_the_next_session_starts() {
    let old = r#": rtk-like; if rtk-like run --takes=claude "$BASH_EXECUTION_STRING" 2>/dev/null; then exit 9; fi"#;
    let claude = Claude::start("bash", old);
    assert!(claude.call(FAILS).1.contains("rtk-like show"));
    claude.sandbox.write("env.sh", old);
    let (status, text) = claude.call(FAILS);
    assert_eq!((status.code(), text), (Some(3), noisy()));
}

#[test]
fn a_line_that_was_not_offered_runs_raw() {
    let claude = Claude::start("bash", "");
    let is_raw = |line: &str| claude.execute(&claude.script(line)).1 == noisy();
    assert!(is_raw(FAILS));
    claude.sandbox.write("project/a.py", noisy());
    for exact in ["cat a.py", "RTK_LIKE_RAW=1 ./report"] {
        assert_eq!(claude.call(exact).1, noisy());
    }
    // Offered, refused by the user, and then sent to the background.
    let mut call = claude_before(FAILS, "default");
    claude.sandbox.hook(&call);
    call["tool_input"]["run_in_background"] = true.into();
    claude.sandbox.hook(&call);
    assert!(is_raw(FAILS));
    assert!(claude.routes().is_empty());
}

#[test]
fn a_missing_or_broken_binary_leaves_the_line_raw() {
    let claude = Claude::start("bash", "");
    claude.sandbox.hook(&claude_before(FAILS, "default"));
    let ours = claude.sandbox.outside("bin/rtk-like");
    for other in ["/no/such/binary", "/bin/false"] {
        let (status, text) = claude.execute(&claude.script(FAILS).replace(ours.to_str().unwrap(), other));
        assert_eq!((status.code(), text), (Some(3), noisy()));
    }
}

#[test]
fn an_unknown_layout_runs_raw_and_brings_the_rewrite_back() {
    let claude = Claude::start("bash", "");
    assert_eq!(claude.sandbox.hook(&claude_before("make", "bypassPermissions")), Value::Null);
    claude.sandbox.hook(&claude_before(FAILS, "default"));
    assert_eq!(claude.execute(&(claude.script(FAILS) + " && true")).1, noisy());
    assert!(claude.sandbox.hook(&claude_before("make", "bypassPermissions")).to_string().contains("rtk-like make"));
}

#[test]
fn the_snippet_is_written_once_and_two_of_them_do_no_harm() {
    let claude = Claude::start("bash", "");
    let snippet = claude.sandbox.read("env.sh");
    claude.sandbox.hook(&payload("claude-code/session-start", &[]));
    assert_eq!(claude.sandbox.read("env.sh"), snippet);
    claude.sandbox.write("env.sh", snippet.repeat(2));
    assert_eq!(claude.call(FAILS).1.matches("rtk-like show").count(), 1);
    assert_eq!(claude.routes(), ["shell"]);
}

#[test]
fn with_the_rewrite_route_there_is_no_snippet() {
    let sandbox = Sandbox::new();
    let file = sandbox.write("env.sh", "");
    let sandbox = sandbox.with_env("CLAUDE_ENV_FILE", file.to_str().unwrap());
    sandbox.run(&["init", "claude", "--route", "rewrite"]).ok();
    sandbox.hook(&payload("claude-code/session-start", &[]));
    assert_eq!(sandbox.read("env.sh"), "");
    assert!(sandbox.run(&["doctor"]).out.contains("route: before"));
}

#[test]
fn a_compact_form_is_still_given_and_grants_nothing() {
    let claude = Claude::start("bash", "");
    claude.sandbox.write(CONFIG, "prefer = 'compact'");
    let reply = || claude.sandbox.hook(&claude_before("git status", "default"))["hookSpecificOutput"].take();
    let line = reply()["updatedInput"]["command"].as_str().unwrap().to_owned();
    assert!(line.starts_with("git status -") && reply()["permissionDecision"].is_null(), "{line}");
    claude.sandbox.write(".claude/settings.json", r#"{"permissions": {"ask": ["Bash(git status)"]}}"#);
    assert_eq!(reply(), Value::Null);
}

#[test]
fn doctor_says_whether_the_route_is_live_and_fails_when_hooks_are_off() {
    let claude = Claude::start("bash", "");
    let doctor = || claude.sandbox.run(&["doctor"]);
    claude.sandbox.run(&["init", "claude"]).ok();
    assert!(doctor().ok().out.contains("has not taken a line yet"));
    claude.sandbox.hook(&claude_after("./report", &noisy()));
    assert!(doctor().ok().out.contains("took no line"));
    claude.call(FAILS);
    assert!(doctor().ok().out.contains("it was live"));
    claude.sandbox.write("project/.claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    assert!(doctor().status == 1 && doctor().out.contains("`disableAllHooks` in"));
}

#[test]
fn codex_gets_the_route_on_request_and_loses_it_again() {
    let sandbox = Sandbox::new();
    let config = "# Mine.\nmodel = 'x'\n";
    sandbox.write(".codex/config.toml", config);
    sandbox.run(&["init", "codex"]).ok();
    assert_eq!(sandbox.read(".codex/config.toml"), config);
    sandbox.run(&["init", "codex", "--route", "shell"]).ok();
    let file = sandbox.home.join(".codex/rtk-like-env.sh").display().to_string();
    assert!(sandbox.read(".codex/config.toml").contains(&file));

    let line = format!("bash -c '{}' | wc -l; {NOISY}", NOISY.replace('\'', "\""));
    let call = payload("codex/pre-tool-use-bash", &[("/tool_input/command", json!(line))]);
    assert_eq!(sandbox.hook(&call), Value::Null);
    let sandbox = sandbox.with_env("BASH_ENV", &file).with_env("CODEX_TOOL_CALL_ID", "another");
    assert_eq!(sandbox.bash(&line).out, format!("900\n{}", noisy()));
    let sandbox = sandbox.with_env("CODEX_TOOL_CALL_ID", call["tool_use_id"].as_str().unwrap());
    let text = sandbox.bash(&line).out;
    assert!(text.starts_with("900\n") && text.contains("shard 7") && text.len() < 1000, "{text}");

    sandbox.run(&["init", "codex", "--route", "auto"]).ok();
    assert!(sandbox.read(".codex/config.toml") == config && !std::path::Path::new(&file).exists());
}

#[test]
fn codex_keeps_a_users_own_start_up_file() {
    let sandbox = Sandbox::new();
    sandbox.write(".codex/config.toml", "[shell_environment_policy.set]\nBASH_ENV = '/mine.sh'\n");
    sandbox.run(&["init", "codex", "--route", "shell"]).fails(1, "your own BASH_ENV");
}

#[test]
fn codex_under_zsh_keeps_the_rewrite() {
    let sandbox = Sandbox::new();
    sandbox.run(&["init", "codex", "--route", "shell"]).ok();
    let sandbox = sandbox.with_env("SHELL", "/bin/zsh");
    assert!(sandbox.hook(&payload("codex/pre-tool-use-bash", &[])).to_string().contains("rtk-like git status"));
    assert!(sandbox.run(&["doctor"]).out.contains("works only in bash"));
    sandbox.run(&["init", "codex", "--route", "shell"]).fails(1, "your login shell, zsh");
}

#[test]
fn each_host_has_its_own_route_and_the_general_one_is_the_default() {
    let sandbox = Sandbox::new();
    let route_of_claude = || {
        let report = sandbox.run(&["doctor", "--json"]).json();
        let checks = report["checks"].as_array().unwrap().iter().filter(|check| check["subject"] == "claude");
        checks.filter_map(|check| check["message"].as_str()?.strip_prefix("route: ")).collect::<String>()
    };
    sandbox.run(&["init", "claude"]).ok();
    sandbox.run(&["init", "cursor", "--route", "rewrite"]).ok();
    assert!(route_of_claude().starts_with("shell"));
    sandbox.run(&["init", "--route", "rewrite"]).ok();
    assert!(route_of_claude().starts_with("before"));
    sandbox.run(&["init", "claude", "--route", "auto"]).ok();
    assert!(route_of_claude().starts_with("shell"));
    sandbox.write(CONFIG, "routes.claud = 'auto'");
    let checked = sandbox.run(&["rules", "check"]);
    assert!(checked.status == 1 && (checked.out + &checked.err).contains("did you mean `claude`"));
}
