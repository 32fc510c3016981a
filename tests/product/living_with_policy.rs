//! Permits, exceptions, warnings and switches. The lines are text for the hook, or harmless.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use serde_json::Value;

use crate::sandbox::*;

const NO_TOUCH: &str = "[[rule]]\nid = 'no-touch'\nmatch = 'touch'\naction = 'block'\n";
const PREVIEWS: &str = "[[rule]]\nid = 'previews'\nmatch = 'kubectl delete namespace pr-*'\naction = 'allow'\n\
    overrides = ['kubernetes-delete-namespace']\nexamples.match = ['kubectl delete namespace pr-1']\n\
    examples.miss = ['kubectl delete namespace pr-1 shop']\n";

/// The reason, if the hook stops the line.
fn stop(sandbox: &Sandbox, line: &str) -> Option<String> {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    stop_in_call(sandbox, line, &format!("call_{}", CALLS.fetch_add(1, Ordering::Relaxed)))
}

fn stop_in_call(sandbox: &Sandbox, line: &str, id: &str) -> Option<String> {
    let mut call = claude_before(line, "default");
    call["tool_use_id"] = id.into();
    let reply = &sandbox.hook(&call)["hookSpecificOutput"];
    assert_ne!(reply["permissionDecision"], "allow");
    reply["permissionDecision"].as_str().map(|_| reply["permissionDecisionReason"].as_str().unwrap().to_owned())
}

fn permit_in(reason: &str) -> &str {
    reason.split_once("rtk-like permit ").unwrap_or_else(|| panic!("{reason}")).1.split('`').next().unwrap()
}

#[test]
fn a_permit_lets_that_line_run_once_in_that_project_and_is_logged() {
    let sandbox = Sandbox::new();
    let reason = stop(&sandbox, FORCE_PUSH).unwrap();
    assert!(sandbox.run(&["permit", permit_in(&reason)]).ok().out.starts_with(FORCE_PUSH));
    assert!(stop(&sandbox, &format!("{FORCE_PUSH}; rm -rf ~")).is_some());
    let mut elsewhere = claude_before(FORCE_PUSH, "default");
    elsewhere["cwd"] = "/home/dev/other".into();
    assert_eq!(sandbox.hook(&elsewhere)["hookSpecificOutput"]["permissionDecision"], "deny");
    assert_eq!([stop(&sandbox, FORCE_PUSH), stop(&sandbox, FORCE_PUSH)], [None, Some(reason)]);
    let log = sandbox.log(&["--blocked"]);
    let permitted: Vec<_> =
        log.iter().filter(|it| it["permit"].is_string()).map(|it| [&it["event"], &it["command"]]).collect();
    assert_eq!(permitted, [["permit", FORCE_PUSH], ["decision", FORCE_PUSH]]);
}

#[test]
fn a_permit_serves_every_hook_of_one_call() {
    let sandbox = Sandbox::new();
    stop(&sandbox, FORCE_PUSH).unwrap();
    sandbox.run(&["permit", "last"]).ok();
    let stops = ["a", "a", "b", "a"].map(|id| stop_in_call(&sandbox, FORCE_PUSH, id).is_some());
    assert_eq!(stops, [false, false, true, false]);
}

#[test]
fn a_permit_lasts_ten_minutes() {
    let sandbox = Sandbox::new();
    let reason = stop(&sandbox, FORCE_PUSH).unwrap();
    sandbox.run(&["permit", "last"]).ok();
    let permit = std::fs::File::open(sandbox.home.join(STATE).join("permits-v1").join(permit_in(&reason))).unwrap();
    permit.set_modified(SystemTime::now() - Duration::from_secs(601)).unwrap();
    assert!(stop(&sandbox, FORCE_PUSH).is_some());
    sandbox.run(&["permit", "nonsense"]).fails(1, "no line was stopped as `nonsense`");
}

#[test]
fn a_permit_reaches_the_proxy_that_the_line_starts() {
    let sandbox = Sandbox::new();
    sandbox.write(CONFIG, NO_TOUCH);
    assert!(stop(&sandbox, "rtk-like touch a").is_some());
    sandbox.run(&["permit", "last"]).ok();
    assert_eq!(stop(&sandbox, "rtk-like touch a"), None);
    sandbox.run(&["touch", "a"]).ok();
    let typed = sandbox.run(&["touch", "b"]);
    sandbox.run(&["permit", permit_in(&typed.err)]).ok();
    assert_eq!([0, 1].map(|_| sandbox.run(&["touch", "b"]).status), [0, 126]);
}

#[test]
fn cursors_two_events_for_one_call_share_a_permit() {
    let sandbox = Sandbox::new();
    sandbox.run(&["init", "cursor"]).ok();
    let event = |name: &str| {
        let input = serde_json::json!({ "hook_event_name": name, "cursor_version": "2", "cwd": "/home/dev/project",
            "tool_name": "Shell", "tool_input": { "command": FORCE_PUSH }, "command": FORCE_PUSH });
        sandbox.hook(&input)["permission"].clone()
    };
    assert_eq!(event("preToolUse"), "deny");
    sandbox.run(&["permit", "last"]).ok();
    let events = ["preToolUse", "beforeShellExecution", "preToolUse"];
    assert_eq!(events.map(event), [Value::Null, Value::Null, "deny".into()]);
}

#[test]
fn no_permit_lifts_a_rule_of_the_system_even_behind_a_stricter_one() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.outside("etc/config.toml"), NO_TOUCH.replace("block", "ask") + "[packs]\ncloud = true");
    for line in [&format!("{FORCE_PUSH}; touch a"), "terraform destroy"] {
        assert!(!stop(&sandbox, line).unwrap().contains("permit "));
        sandbox.run(&["permit", "last"]).fails(1, "cannot be permitted");
        assert!(stop(&sandbox, line).is_some());
    }
}

#[test]
fn the_agent_cannot_permit_its_own_line() {
    let sandbox = Sandbox::new();
    stop(&sandbox, FORCE_PUSH);
    for line in ["rtk-like permit last", "cd /; sh -c 'rtk permit last'", "touch ~/.local/state/rtk-like/permits-v1/a"]
    {
        assert_eq!(sandbox.verdict(line), "block");
        assert!(!stop(&sandbox, line).unwrap().contains("can type"));
    }
    sandbox.bash("CODEX_SESSION_ID=1 rtk-like permit last").fails(1, "only a person");
    assert!(sandbox.run(&["permit", "last"]).ok().out.starts_with(FORCE_PUSH));
}

#[test]
fn an_exception_holds_only_if_every_operand_fits_and_grants_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write(CONFIG, PREVIEWS);
    sandbox.run(&["rules", "check"]).ok();
    let verdict = |rest: &str| sandbox.verdict(&format!("kubectl --context dev delete namespace {rest}"));
    assert_eq!(["pr-1", "pr-1 pr-2 --wait=false"].map(verdict), ["allow"; 2]);
    let wider = ["shop", "pr-1 shop", "pr-$N", "pr-1; kubectl delete ns shop", "pr-1 > /etc/passwd"];
    assert_eq!(wider.map(verdict), ["block"; 5]);
    assert_eq!(stop(&sandbox, "kubectl delete namespace pr-1"), None);
}

#[test]
fn an_exception_for_a_folder_holds_for_every_command_and_only_inside_it() {
    let sandbox = Sandbox::new();
    let rule = "[[rule]]\nid = 'runs'\nmatch = '*'\ndoes = ['erase']\npaths = ['~/runs/*/**']\naction = 'allow'\n";
    sandbox.write(CONFIG, format!("{rule}overrides = ['delete-outside-project']"));
    let verdicts = |lines: [&str; 3]| lines.map(|line| sandbox.verdict(line));
    assert_eq!(verdicts(["rm -rf ~/runs/1", "cd ~/runs; rm -r 1 2", "find ~/runs/1 -delete"]), ["allow"; 3]);
    assert_eq!(verdicts(["rm -rf ~/runs", "rm -rf ~/runs/1 ~/notes", "rm -rf ~/runs/../notes"]), ["ask"; 3]);
}

#[test]
fn an_exception_follows_the_layers_trust() {
    let (sandbox, line) = (Sandbox::new(), "kubectl delete namespace pr-1");
    sandbox.write("project/.rtk-like/team.toml", PREVIEWS);
    assert_eq!(sandbox.verdict(line), "block");
    sandbox.run(&["rules", "trust"]).ok();
    assert_eq!(sandbox.verdict(line), "allow");
    sandbox.write(sandbox.outside("etc/config.toml"), "[packs]\nkubernetes = true");
    assert_eq!(sandbox.verdict(line), "block");

    sandbox.write("project/.rtk-like/team.toml", NO_TOUCH);
    sandbox.write(
        CONFIG,
        "[[rule]]\nid = 'mine'\nmatch = 'touch a'\naction = 'allow'\noverrides = ['no-touch', 'no-tuch']",
    );
    assert_eq!(sandbox.verdict("touch a"), "block");
    sandbox.run(&["rules", "check"]).fails(1, "`overrides` names `no-tuch`");
}

#[test]
fn a_warning_is_logged_and_the_command_runs_as_it_would() {
    let sandbox = Sandbox::new();
    sandbox.write(CONFIG, NO_TOUCH.replace("block", "warn").replace("'touch'", "'{touch,git}'"));
    assert_eq!(stop(&sandbox, "touch a"), None);
    sandbox.run(&["touch", "a"]).ok();
    assert_eq!([sandbox.rewritten("git log"), sandbox.verdict(FORCE_PUSH)], ["rtk-like git log", "block"]);
    let log = sandbox.log(&["--blocked"]);
    assert_eq!(log.iter().map(|it| [&it["decision"], &it["rule"]]).collect::<Vec<_>>(), [["warn", "no-touch"]; 2]);
}

#[test]
fn off_switches_rewriting_and_condensing_and_never_policy() {
    let sandbox = Sandbox::new();
    sandbox.write("other/a", "");
    let is_on = |folder: &str| {
        let rewrites = sandbox.bash(&format!("cd ../{folder}; rtk-like rewrite 'git log'")).status == 0;
        let run = format!("cd ../{folder}; rtk-like sh -c \"{NOISY}\"");
        assert_eq!(sandbox.bash(&run).out != noisy(), rewrites);
        rewrites
    };
    for (words, expected) in [
        (&["off", "--project"][..], [false, true]),
        (&["on", "--project"], [true, true]),
        (&["off"], [false, false]),
        (&["on", "--project"], [true, false]),
        (&["on"], [true, true]),
    ] {
        sandbox.run(words).ok();
        assert_eq!(["project", "other"].map(is_on), expected, "{words:?}");
        assert!(stop(&sandbox, FORCE_PUSH).is_some());
    }
}

#[test]
fn doctor_reports_as_json_and_mentions_the_switch() {
    let sandbox = Sandbox::new();
    sandbox.run(&["off"]).ok();
    let ran = sandbox.run(&["doctor", "--json"]);
    let report = ran.json();
    let status = |subject: &str| {
        &report["checks"].as_array().unwrap().iter().find(|it| it["subject"] == subject).unwrap()["status"]
    };
    assert_eq!((ran.status, &report["ok"]), (1, &false.into()));
    assert_eq!(["store", "switch", "hooks"].map(status), ["ok", "note", "fail"]);
}

#[test]
fn settings_say_how_long_things_are_kept_and_forget_deletes_them() {
    let sandbox = Sandbox::new();
    sandbox.write(CONFIG, "originals_days = 30\nledger_days = 2");
    let old = (jiff::Timestamp::now() - Duration::from_secs(4 * 86_400)).strftime("%F").to_string();
    let old = sandbox.write(format!("{STATE}/ledger/{old}.jsonl"), "");
    let id = id_in(&sandbox.run(&["sh", "-c", NOISY]).out).to_owned();
    assert!(!old.exists());
    let original = std::fs::File::open(sandbox.home.join(STATE).join("originals-v1").join(&id)).unwrap();
    original.set_modified(SystemTime::now() - Duration::from_secs(20 * 86_400)).unwrap();
    assert_eq!(sandbox.run(&["show", &id]).ok().out, noisy());
    sandbox.run(&["forget", "--originals"]).ok();
    sandbox.run(&["show", &id]).fails(1, "after 30 days");
    assert!(!sandbox.log(&[]).is_empty());
    sandbox.run(&["forget"]).ok();
    assert!(sandbox.log(&[]).is_empty());
}

#[test]
fn the_trial_of_doctor_does_not_become_the_last_stop() {
    let sandbox = Sandbox::new();
    sandbox.run(&["init", "claude"]).ok();
    sandbox.hook(&claude_before(FORCE_PUSH, "default"));
    sandbox.run(&["doctor"]).ok();
    assert!(sandbox.run(&["permit", "last"]).ok().out.contains(FORCE_PUSH));
}
