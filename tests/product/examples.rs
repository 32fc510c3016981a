//! Every file in `examples/` is put to use here.

use std::fs;
use std::io::{BufRead, BufReader};

use serde_json::Value;

use crate::sandbox::*;

fn example(name: &str) -> String {
    format!("{ROOT}/examples/{name}")
}

fn with_table(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(&["rules", "check", &example(name)]).ok();
    sandbox.write(format!("project/.rtk-like/{name}"), fs::read(example(name)).unwrap());
    sandbox
}

#[test]
fn no_example_is_without_a_test() {
    for file in fs::read_dir(example("")).unwrap() {
        let name = file.unwrap().file_name();
        assert!(include_str!("examples.rs").contains(&format!("{name:?}")), "{name:?}");
    }
}

#[test]
fn the_hook_configuration_works() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/settings.json", fs::read(example("claude-settings.json")).unwrap());
    assert!(sandbox.run(&["doctor"]).ok().out.contains("settings.json answers"));
}

#[test]
fn the_rule_file_teaches_a_tool() {
    let sandbox = with_table("rules.toml");
    sandbox.run(&["rules", "trust"]).ok();
    assert_eq!(sandbox.rewritten("./scripts/migrate up"), "rtk-like ./scripts/migrate up");
}

#[test]
fn the_team_policy_applies_without_trust() {
    let sandbox = with_table("team-policy.toml");
    let lines = ["npm publish", "kubectl apply -f a --context=prod-eu", "cat .env", "kubectl apply -f a"];
    assert_eq!(lines.map(|line| sandbox.verdict(line)), ["block", "ask", "ask", "allow"]);
}

#[test]
fn the_rules_that_teams_write_pass_their_own_tests_and_hold_without_trust() {
    for (name, line, verdict) in [
        ("pnpm.toml", "npm ls | head", "block"),
        ("uv.toml", "python3 -m pytest", "block"),
        ("protected-branches.toml", "git push origin release/3", "block"),
        ("commit-hooks.toml", "git push --no-verify", "block"),
        ("production.toml", "kubectl --context prod apply -f a", "ask"),
        ("generated-files.toml", "echo >> Cargo.lock", "block"),
    ] {
        let sandbox = with_table(name);
        assert!(!sandbox.run(&["rules", "check"]).ok().out.contains("tests: 0"), "{name}");
        assert_eq!(sandbox.verdict(line), verdict, "{name}");
    }
}

#[test]
fn the_read_only_agent_can_only_read() {
    let sandbox = with_table("read-only-agent.toml");
    for line in [
        "cd src && git log | head -5",
        "timeout 5 rg TODO 2>/dev/null",
        "rtk-like show last",
        "rtk-like git status",
        "cat a.py",
        "sed -n 1,5p a.py",
    ] {
        assert_eq!(sandbox.verdict(line), "allow", "{line}");
    }
    for line in [
        "touch a",
        "ls > a",
        "git commit -m a",
        "ls $(make)",
        "find . -name a -delete",
        "sudo ls",
        "./ls",
        "sed -i s/a/b/ f",
        "python3 -c 1",
        "ls '",
        "sh a.sh",
        "git branch new",
    ] {
        assert_eq!(sandbox.verdict(line), "block", "{line}");
    }
}

#[test]
fn the_hook_script_honours_every_exit_status() {
    let sandbox = crate::rtk::as_rtk();
    let reply = |line: &str| {
        let payload = sandbox.write("payload.json", generic_before(line).to_string());
        sandbox.bash(&format!("{} < {}", example("rtk-hook.sh"), payload.display())).ok().json()
    };
    assert_eq!(reply("git log --grep \"a\\b\"")["modifiedInput"]["command"], "rtk git log --grep \"a\\b\"");
    assert_eq!(reply("cd src"), Value::Null);
    assert_eq!([FORCE_PUSH, "git reset --hard"].map(|line| reply(line)["decision"].take()), ["block", "block"]);
}

#[test]
fn the_sidecar_shows_each_call_with_the_words_before_it() {
    let sandbox = Sandbox::new();
    let mut sidecar = sandbox.command(&example("sidecar.sh"), &[]);
    let mut sidecar = std::os::unix::process::CommandExt::process_group(&mut sidecar, 0).spawn().unwrap();
    sandbox.hook(&payload("claude-code/message-display", &[]));
    sandbox.hook(&claude_before("git status", "default"));
    let lines: Vec<_> = BufReader::new(sidecar.stdout.take().unwrap()).lines().take(2).map(Result::unwrap).collect();
    sandbox.bash(&format!("kill -- -{}", sidecar.id())).ok();
    sidecar.wait().unwrap();
    assert_eq!(lines, ["> I will check the working tree first.", "Bash [allow] git status"]);
}
