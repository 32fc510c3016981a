//! The rewrite for Codex.

use std::os::unix::fs::PermissionsExt;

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
