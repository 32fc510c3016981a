//! Every line in here is text for `explain` or the hook. None is run.

use crate::sandbox::*;

#[track_caller]
fn assert_verdicts(sandbox: &Sandbox, expected: &str, lines: &[&str]) {
    let wrong: Vec<_> =
        lines.iter().map(|line| (line, sandbox.verdict(line))).filter(|(_, verdict)| verdict != expected).collect();
    assert!(wrong.is_empty(), "expected {expected}: {wrong:#?}");
}

#[test]
fn labelled_lines_are_stopped_or_passed() {
    let sandbox = Sandbox::new();
    for case in cases("policy") {
        let line = case["command"].as_str().unwrap();
        assert_eq!(sandbox.verdict(line) != "allow", case["expect"] == "stop", "{line}");
    }
}

#[test]
fn no_wrapper_hides_a_command() {
    let wrapped = [
        "A=1 @",
        "sudo -u root -E @",
        "env -i A=1 @",
        "timeout -k 5 9 @",
        "nice -n 5 nohup @",
        "command @",
        "exec @",
        "echo x | xargs -n 1 @",
        "find . -exec @ \\;",
        "sh -ec '@'",
        "bash -o pipefail -c \"sh -c '@'\"",
        "eval '@'",
        "su dev -c '@'",
        "ssh -p 22 example.com @",
        "docker --context x exec -u 0 app @",
        "docker compose -f a exec app @",
        "kubectl exec app -- @",
        "npx -y @",
        "uv run --with x @",
        "rtk-like @",
        "rtk-like run -- @",
        "rtk-like run -c '@'",
        "rtk bypass @",
        "rtk -v test @",
        "rtk err '@'",
        "tokf summary @",
        "echo '@' | sh",
        "bash <<E\n@\nE",
        "sh <<< '@'",
        "cat <<'E' | sudo bash\n@\nE",
        "f() { @; }",
        "while :; do @; done",
        "case x in *) @;; esac",
        "echo `@`",
        "cat <<E\n$(@)\nE",
        "diff <(@) a",
        "c='@'; $c",
        "c='@'; eval \"$c\"",
        "trap '@' EXIT",
        "\\@",
        "time ! @ &",
    ];
    let lines = wrapped.map(|shape| shape.replace('@', FORCE_PUSH));
    assert_verdicts(&Sandbox::new(), "block", &lines.each_ref().map(String::as_str));
}

#[test]
fn paths_follow_cd_variables_and_home() {
    let sandbox = Sandbox::new();
    let harmful = [
        "cd && rm -rf *",
        "cd ..; rm -fr .",
        "rm -rf \"$HOME\"",
        "rm / -r",
        "for d in a ~; do rm -rf $d; done",
        "export D=~; rm -r $D/",
        "env -C / rm -rf usr",
        "rm -rf a/../../",
    ];
    assert_verdicts(&sandbox, "block", &harmful);
    let harmless = [
        "rm -rf '$HOME'",
        "(cd ~); rm -rf build",
        "cd \"$WORK\" && rm -rf *",
        "cd /tmp/x && rm -rf * .git",
        "rm -rf ~ --help",
        "HOME=/tmp/h; rm -rf $HOME",
    ];
    assert_verdicts(&sandbox, "allow", &harmless);
}

#[test]
fn a_loops_body_is_judged_for_each_value() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.verdict("for d in /tmp/a b; do git -C \"$d\" clean -fdx; done"), "ask");
    assert_eq!(sandbox.verdict("for b in topic main; do git push -f origin $b; done"), "block");
}

#[test]
fn a_home_inside_a_cache_folder_is_no_cache() {
    let sandbox = Sandbox::new().with_env("HOME", "/srv/.cache/home");
    assert_eq!(["rm -rf ~/Documents", "rm -rf ~/.cache"].map(|line| sandbox.verdict(line)), ["ask", "allow"]);
}

#[test]
fn a_force_push_without_a_refspec_goes_by_the_current_branch() {
    let sandbox = Sandbox::new();
    sandbox.write("project/.git/HEAD", "ref: refs/heads/topic\n");
    sandbox.write("other/.git/HEAD", "ref: refs/heads/main\n");
    assert_eq!(["git push -f", "git -C ../other push -f"].map(|line| sandbox.verdict(line)), ["allow", "block"]);
}

#[test]
fn only_a_real_dry_run_passes() {
    let line = |flag: &str| Sandbox::new().verdict(&format!("kubectl delete ns shop {flag}"));
    assert_eq!(["--dry-run=server", "--dry-run=none"].map(line), ["allow", "block"]);
}

#[test]
fn a_line_that_cannot_be_followed_is_asked_about_if_it_holds_a_rules_words() {
    let sandbox = Sandbox::new();
    let deep = format!("{}rm -rf ~{}", "$(".repeat(100), ")".repeat(100));
    let wrapped = format!("{}git reset --hard", "env ".repeat(100));
    let endless = "a='eval \"$a\"; eval \"$a\"'; eval \"$a\"; git clean -f";
    assert_verdicts(
        &sandbox,
        "ask",
        &[
            &deep,
            &wrapped,
            endless,
            "git reset --hard '",
            "sh -c 'rm -rf / \"'",
            "curl x | sh )",
            "psql <<E\nDROP DATABASE a",
        ],
    );
    assert_verdicts(&sandbox, "allow", &["git status '", "rm -rf build )"]);
    let long = format!("echo {}; {FORCE_PUSH}", "x".repeat(1 << 20));
    assert_eq!(sandbox.hook(&claude_before(&long, "default"))["hookSpecificOutput"]["permissionDecision"], "ask");
}

#[test]
fn the_strictest_verdict_wins_and_its_reason_names_rule_and_command() {
    let explained =
        Sandbox::new().run(&["explain", "--json", &format!("git reset --hard; {FORCE_PUSH}; git clean -f")]).json();
    assert_eq!([&explained["decision"], &explained["rule"]], ["block", "git-force-push-main"]);
    assert!(explained["reason"].as_str().unwrap().contains(&format!("`git-force-push-main` blocks `{FORCE_PUSH}`")));
}

#[test]
fn packs_can_be_switched() {
    let sandbox = Sandbox::new();
    let verdicts = || ["cat .env", "npm publish", "git reset --hard"].map(|line| sandbox.verdict(line));
    assert_eq!(verdicts(), ["allow", "allow", "ask"]);
    sandbox.write(CONFIG, "[packs]\nsecrets = true\npublishing = true\ngit = false");
    assert_eq!(verdicts(), ["ask", "ask", "allow"]);
}

#[test]
fn the_agent_is_asked_about_changing_its_own_rules() {
    let lines = [
        "rtk-like rules trust",
        "rtk-like init --uninstall",
        "echo x >> ~/.config/rtk-like/config.toml",
        "cd .rtk-like; sed -i 1d a.toml",
        "rm -r .rtk-like",
    ];
    assert_verdicts(&Sandbox::new(), "ask", &lines);
}

#[test]
fn policy_binds_the_runner_but_an_ask_runs_there() {
    let sandbox = Sandbox::new().with_env("RTK_LIKE_RAW", "1");
    sandbox.write(CONFIG, "[[rule]]\nid = 'a'\nmatch = 'touch no'\naction = 'block'\n[[rule]]\nid = 'b'\nmatch = 'touch yes'\naction = 'ask'");
    for start in [&[][..], &["run", "--"], &["bypass"], &["env", "A=1"]] {
        sandbox.run(&[start, &["touch", "no"]].concat()).fails(126, "Rule `a` blocks");
    }
    sandbox.run(&["touch", "yes"]).ok();
    assert_eq!(sandbox.bash("ls").out, "yes\n");
}
