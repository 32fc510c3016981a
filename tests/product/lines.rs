//! Lines with several commands, and commands in front of a filter, on Claude Code and on Codex.

use serde_json::{Value, json};

use crate::claude_session::Claude;
use crate::sandbox::*;

/// Stands in for a test runner. It counts its runs, and `fail` makes it fail early in its output.
const CARGO: &str = r#"#!/bin/sh
echo run >> "$HOME/runs"
echo 'running 301 tests'
case "$*" in *fail*) printf '%s\n' 'test suite::boom ... FAILED' 'assertion failed: 1809 != 1799' ;; esac
seq -f 'test suite::case_%g ... ok' 300
case "$*" in *fail*) echo 'test result: FAILED. 300 passed; 1 failed'; echo 'done in 0.3s'; exit 101 ;; esac
echo 'test result: ok. 301 passed; 0 failed'
"#;
const SOURCE: &str = "module example.com/cart\n\n\n\ngo 1.21  \n";

enum Host {
    Claude(Claude),
    Codex(Sandbox),
}

fn claude(shell: &'static str, env_file: &str) -> Host {
    Host::Claude(Claude::start(shell, env_file)).furnished()
}

fn hosts() -> [Host; 3] {
    let session = payload("codex/pre-tool-use-bash", &[])["session_id"].take();
    let codex = Sandbox::new().with_env("CODEX_SESSION_ID", session.as_str().unwrap());
    [claude("bash", ""), claude("zsh", ""), Host::Codex(codex.with_env("CODEX_TOOL_CALL_ID", "call_000")).furnished()]
}

impl Host {
    fn furnished(self) -> Self {
        self.sandbox().script(self.sandbox().outside("bin/cargo"), CARGO);
        self.sandbox().write("project/go.mod", SOURCE);
        self
    }

    fn sandbox(&self) -> &Sandbox {
        match self {
            Self::Claude(claude) => &claude.sandbox,
            Self::Codex(sandbox) => sandbox,
        }
    }

    /// The status and the text of a call, with the hooks before and after it.
    fn call(&self, line: &str) -> (i32, String) {
        let mut event;
        let (status, text) = match self {
            Self::Claude(claude) => {
                let (status, text) = claude.call(line);
                event = claude_before(line, "default");
                event["tool_response"] = json!({ "stdout": text });
                (status.code().unwrap(), text)
            }
            Self::Codex(sandbox) => {
                event = payload("codex/pre-tool-use-bash", &[("/tool_input/command", line.into())]);
                let reply = sandbox.hook(&event);
                let line = reply["hookSpecificOutput"]["updatedInput"]["command"].as_str().unwrap_or(line);
                let ran = sandbox.bash(line);
                event["tool_input"]["command"] = line.into();
                event["tool_response"] = ran.out.clone().into();
                (ran.status, ran.out + &ran.err)
            }
        };
        event["hook_event_name"] = "PostToolUse".into();
        assert_eq!(self.sandbox().hook(&event), Value::Null, "{line}");
        (status, text)
    }

    fn gain(&self) -> Value {
        self.sandbox().run(&["gain", "--json"]).json()
    }
}

fn is_condensed(text: &str) -> bool {
    text.contains("1809 != 1799") && text.contains("1 failed") && !text.contains("case_150 ")
}

#[test]
fn a_read_stays_exact_beside_condensed_tests() {
    let sample: String = (0..90).map(|n| format!("test old::row_{n} ... ok\n")).collect();
    for host in hosts() {
        host.sandbox().write("project/sample.txt", &sample);
        for line in
            ["cat go.mod sample.txt && cargo test fail", "for _ in 1; do cargo test fail; done; cat go.mod sample.txt"]
        {
            let (status, text) = host.call(line);
            assert_eq!(status, host.sandbox().bash(line).status);
            assert!(text.contains(&format!("{SOURCE}{sample}")) && is_condensed(&text), "{line}: {text}");
        }
    }
}

#[test]
fn one_commands_format_does_not_apply_to_anothers_output() {
    for host in hosts() {
        host.sandbox().write("project/a.log", "   Compiling shop v1.0.0\n".repeat(3));
        let (_, text) = host.call("cargo test fail; grep -h Compiling a.log");
        assert!(is_condensed(&text) && text.ends_with(&"   Compiling shop v1.0.0\n".repeat(3)), "{text}");
    }
}

#[test]
fn saved_output_is_read_back_as_that_tools() {
    for host in hosts() {
        assert!(is_condensed(&host.call("cargo test fail > t.out 2>&1; tail -n 400 t.out").1));
        assert_eq!(host.sandbox().read("project/t.out").lines().count(), 305);
    }
}

#[test]
fn a_background_tasks_file_is_read_back_as_its_lines_output() {
    let host = claude("bash", "");
    let mut sent = claude_after("cargo test fail", "");
    sent["session_id"] = claude_before("", "")["session_id"].take();
    sent["tool_response"]["backgroundTaskId"] = "b1".into();
    host.sandbox().hook(&sent);
    host.sandbox().bash("mkdir ~/tasks; cargo test fail | tee ~/tasks/b1.output > ~/tasks/b2.output").ok();
    assert!(is_condensed(&host.call("cat ~/tasks/b1.output").1));
    assert!(host.call("cat ~/tasks/b2.output").1.contains("case_150 "));
}

#[test]
fn a_note_follows_the_filters_result_and_a_second_look_needs_no_second_run() {
    for host in hosts() {
        let (status, text) = host.call("cargo test fail 2>&1 | tail -n 1");
        let id = id_in(&text);
        let note =
            format!("[cargo test fail exited 101 and printed 305 lines before the filter: rtk-like show {id} --brief]");
        assert!(status == 0 && text.starts_with(&format!("done in 0.3s\n{note}\n[it said:\n")), "{text}");
        assert!(text.contains("1809 != 1799") && text.len() < 500, "{text}");
        assert!(is_condensed(&host.sandbox().run(&["show", id, "--brief"]).ok().out));
        assert_eq!(host.sandbox().run(&["show", id]).out.lines().count(), 305);
        assert_eq!(host.sandbox().read("runs"), "run\n");
        assert_eq!(host.gain()["filtered_failures"], 1);
    }
}

#[test]
fn the_cause_is_not_quoted_if_the_result_shows_the_failure() {
    for host in hosts() {
        let (_, text) = host.call("cargo test fail | grep boom");
        assert!(text.lines().count() == 2 && text.ends_with(" --brief]\n"), "{text}");
    }
}

#[test]
fn after_a_filter_that_may_hide_a_secret_only_the_status_is_told() {
    for host in hosts() {
        let (_, text) = host.call("cargo test fail 2>&1 | grep -v 1809 | tail -n 1");
        assert_eq!(text, "done in 0.3s\n[cargo test fail exited 101 before the filter]\n");
        host.sandbox().bash(&format!("! grep -rs '1809 != ' ~/{STATE}")).ok();
    }
}

#[test]
fn a_quick_pass_and_a_command_that_head_has_ended_get_no_note() {
    for host in hosts() {
        host.sandbox().script(host.sandbox().outside("bin/make"), "#!/bin/sh\nexec yes building\n");
        host.sandbox()
            .script("project/rust-like", "#!/bin/sh\ntrap '' PIPE; while echo a 2>&-; do :; done; exit 101\n");
        assert_eq!(host.call("cargo test | tail -n 1").1, "test result: ok. 301 passed; 0 failed\n");
        assert_eq!(host.call("make | head -n 2"), (0, "building\nbuilding\n".to_owned()));
        assert_eq!(host.call("./rust-like | head -n 1"), (0, "a\n".to_owned()));
    }
}

#[test]
fn a_pipelines_statuses_are_the_shells_and_no_note_reaches_a_file_or_variable() {
    for host in hosts() {
        for (line, got) in [
            ("cargo test fail | tail -n 1; echo ${PIPESTATUS[*]}${pipestatus[*]} > got", "101 0\n"),
            ("set -o pipefail; cargo test fail | tail -n 1; echo $? > got", "101\n"),
            ("cargo test fail 2>&1 | tail -n 1 > got 2>&1", "done in 0.3s\n"),
            ("x=$(cargo test fail 2>&1 | tail -n 1); echo \"$x\" > got", "done in 0.3s\n"),
        ] {
            host.call(line);
            assert_eq!(host.sandbox().read("project/got"), got, "{line}");
        }
    }
}

#[test]
fn a_filter_may_be_a_function_as_claude_codes_grep_is() {
    for shell in ["bash", "zsh"] {
        let host = claude(shell, "grep() { echo shim; command grep \"$@\"; }");
        let (_, text) = host.call("cat go.mod; cargo test fail | grep done");
        assert!(text.starts_with(&format!("{SOURCE}shim\ndone in 0.3s\n[cargo test fail exited 101")), "{text}");
    }
}

#[test]
fn with_redact_the_filter_gets_the_bytes_and_the_note_and_the_store_do_not() {
    for host in hosts() {
        host.sandbox().write(CONFIG, "redact = true");
        host.sandbox().script("project/check", "#!/bin/sh\necho 'error: PASSWORD=hunter2hunter2'; exit 1\n");
        let (_, text) = host.call("./check | grep -c hunter2");
        assert!(text.starts_with("1\n") && text.contains("PASSWORD=[masked]"), "{text}");
        host.sandbox().bash(&format!("! grep -rs hunter2hunter2 ~/{STATE}")).ok();
    }
}

#[test]
fn gain_counts_what_ran_raw_with_the_reason() {
    for host in hosts() {
        host.sandbox().write("project/big.py", distinct_rows(300));
        host.call("cat big.py; cargo test");
        host.call("cat big.py");
        let gain = host.gain();
        assert_eq!((gain["raw"].as_array().unwrap().len(), &gain["raw"][0]["calls"]), (1, &json!(2)), "{gain}");
        assert!(gain["tokens_after"].as_u64().unwrap() > 7000, "{gain}");
    }
}

#[test]
fn a_note_is_charged_and_quotes_no_escape() {
    for host in hosts() {
        host.sandbox()
            .script("project/check.sh", "#!/bin/sh\nprintf '\\033[31merror: no cart\\033[0m\\nbye\\n'; exit 1\n");
        let (_, text) = host.call("./check.sh | tail -n 1");
        assert!(text.contains("[it said:\nerror: no cart\n"), "{text}");
        assert!(host.gain()["tokens_after"].as_u64().unwrap() > 20);
    }
}

#[test]
fn a_line_that_moves_home_leaves_an_id_that_can_be_recalled() {
    for host in hosts() {
        let (_, text) = host.call("mkdir other; HOME=$PWD/other cargo test fail; cat go.mod");
        assert!(text.contains("case_150") || host.sandbox().run(&["show", id_in(&text)]).status == 0, "{text}");
    }
}

#[test]
fn a_call_that_was_interrupted_does_not_take_a_later_calls_note() {
    let Host::Claude(claude) = claude("bash", "") else { return };
    claude.announce("cat go.mod; cargo test fail");
    let (_, text) = claude.call("t=fail; cargo test $t | tail -n 1");
    assert!(text.contains("exited 101"), "{text}");
}

#[test]
fn a_recall_is_charged_for_what_reached_the_reader() {
    for host in hosts() {
        let id = id_in(&host.call("cargo test").1).to_owned();
        host.call(&format!("rtk-like show {id} | tail -n 2"));
        let filtered = host.gain()["tokens_recalled"].as_u64().unwrap();
        host.call(&format!("rtk-like show {id}"));
        let whole = host.gain()["tokens_recalled"].as_u64().unwrap() - filtered;
        assert!((5..50).contains(&filtered) && (2000..4000).contains(&whole), "{filtered} {whole}");
    }
}

#[test]
fn a_server_that_has_ended_is_condensed_afterwards() {
    let reply = Sandbox::new().hook(&claude_after("npm run dev", &noisy()));
    assert!(reply["hookSpecificOutput"]["updatedToolOutput"]["stdout"].as_str().unwrap().len() < 1000);
}

#[test]
fn discover_counts_hidden_failures_and_reruns() {
    let steps = [
        ("Bash", "cargo test 2>&1 | tail -n 3", "test result: FAILED. 1 failed"),
        ("Bash", "cargo test 2>&1 | grep -A9 panicked", ""),
        ("Edit", "", ""),
        ("Bash", "cargo test 2>&1 | tail -n 3", "test result: ok. 0 failed"),
        ("Bash", "sed -i s/a/b/ a.rs && cargo test 2>&1 | tail -n 3", ""),
        ("Bash", "cd api && timeout 60 cargo test | tail -n 3", ""),
        ("Bash", "cd api && timeout 99 cargo test | tail -n 9; grep -rn error src", "src/a.rs:3: error: String,"),
    ];
    let mut transcript = String::new();
    for (id, (tool, line, output)) in steps.into_iter().enumerate() {
        let call = json!({ "type": "tool_use", "id": id, "name": tool, "input": { "command": line } });
        for block in [call, json!({ "type": "tool_result", "tool_use_id": id, "content": output })] {
            transcript += &format!("{}\n", json!({ "cwd": "/", "message": { "content": [block] } }));
        }
    }
    let sandbox = Sandbox::new();
    let path = sandbox.write("session.jsonl", transcript);
    let found = sandbox.run(&["discover", "--json", path.to_str().unwrap()]).json();
    assert_eq!(found["filtered"], json!({ "calls": 6, "hidden_failures": 1, "reruns": 2 }));
}
