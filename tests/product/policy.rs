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
    sandbox.write("project/src/main.rs", "");
    for case in cases("policy") {
        let line = case["command"].as_str().unwrap();
        assert_eq!(sandbox.verdict(line) != "allow", case["expect"] == "stop", "{line}");
    }
}

#[test]
fn labelled_lines_of_powershell_are_stopped_or_passed() {
    let sandbox = Sandbox::new();
    for case in cases("powershell") {
        let mut payload = claude_before(case["command"].as_str().unwrap(), "default");
        payload["tool_name"] = "PowerShell".into();
        assert_eq!(!sandbox.hook(&payload).is_null(), case["expect"] == "stop", "{case}");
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
        "nocorrect noglob @",
        "repeat 2 @",
        "=@",
        "arch -arm64 xcrun --sdk macosx @",
        "ddev exec @",
        "heroku run -a shop '@'",
        "railway run @",
        "vagrant ssh web -c '@'",
        "try() { $* || true; }; try @",
        "sh -c '$*' name @",
        "pwsh -NoProfile -c '@'",
        "powershell.exe -ExecutionPolicy Bypass -Command @",
        "cmd.exe /d /c '@'",
        "wsl -d Ubuntu -- @",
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
fn a_function_is_judged_where_it_is_called() {
    let sandbox = Sandbox::new();
    assert_verdicts(&sandbox, "block", &["wipe() { rm -rf \"$1\"; }; wipe ~", "up() { cd ~; }; up; rm -rf *"]);
    assert_verdicts(&sandbox, "allow", &["wipe() { rm -rf $D/*; }; D=/tmp/a; wipe", "trap 'cd ~' EXIT; rm -rf build"]);
}

#[test]
fn a_program_is_known_by_its_other_names_and_shortened_options() {
    let lines =
        ["git.EXE push -f origin main", "git push --force-w origin main", "grm --recu ~", "terraform-1.9 destroy"];
    assert_verdicts(&Sandbox::new(), "block", &lines);
    assert_verdicts(
        &Sandbox::new(),
        "allow",
        &["git push --dry -f origin main", "git switch -cfix", "phpunit artisan db:wipe"],
    );
}

#[test]
fn the_disk_tells_a_folder_from_a_file_a_branch_and_a_link() {
    let sandbox = Sandbox::new();
    for path in ["project/src/a", "project/docs/a", "project/.git/HEAD", "project/.git/refs/heads/docs", "notes/a"] {
        sandbox.write(path, "");
    }
    sandbox.bash("ln -s ../notes link").ok();
    let losses =
        ["git checkout src", "git checkout -- docs", "rm -rf link/", "rm -r link/*", "mkdir -p ~/notes; rm -r ~/notes"];
    assert_verdicts(&sandbox, "ask", &losses);
    assert_verdicts(&sandbox, "allow", &["git checkout docs", "git checkout src/a", "rm -rf link", "rm -rf ~/notes/a"]);
}

#[test]
fn what_the_line_has_made_may_go_unless_something_was_put_there() {
    let sandbox = Sandbox::new();
    let made =
        ["git clone u ../try && cd ../try && git reset --hard && rm -rf ~/try", "mkdir -p ~/a/b; rm -rf ~/a/b/*"];
    assert_verdicts(&sandbox, "allow", &made);
    let filled = ["mkdir /mnt/a; mount /dev/sdb1 /mnt/a; rm -rf /mnt/a/*", "mkdir ~/a; mv ~/notes ~/a; rm -rf ~/a"];
    assert_verdicts(&sandbox, "ask", &filled);
}

#[test]
fn a_users_tool_gets_the_path_rules_by_saying_what_it_deletes() {
    let sandbox = Sandbox::new();
    sandbox.write(CONFIG, "[[operation]]\nmatch = 'tidy purge'\ndoes = 'erase'\n[[tool]]\nname = 'rm'\nvalues = '-r'");
    let lines = ["tidy purge ~", "tidy purge ../shop", "tidy purge build", "tidy list ~", "rm -r ~"];
    assert_eq!(lines.map(|line| sandbox.verdict(line)), ["block", "ask", "allow", "allow", "block"]);
}

#[test]
fn a_retired_id_is_reported_and_a_copied_rule_that_names_one_still_loads() {
    let sandbox = Sandbox::new();
    let copied = "[[rule]]\nid = 'mine'\nmatch = 'make'\naction = 'block'\nformerly = { find-rm-project = 'find' }";
    sandbox.write(CONFIG, format!("disable = ['find-rm-project']\n{copied}"));
    sandbox.run(&["rules", "check"]).fails(1, "`disable` names `find-rm-project`, which does not exist");
    assert_verdicts(&sandbox, "ask", &["find . -type f | xargs rm"]);
    assert_verdicts(&sandbox, "block", &["make"]);
}

#[test]
fn a_line_of_too_many_commands_or_words_is_asked_about() {
    let sandbox = Sandbox::new();
    for line in ["cd a; rm -f b; ".repeat(20_000), format!("rm -rf {}~", "a ".repeat(200_000))] {
        assert_eq!(sandbox.hook(&claude_before(&line, "default"))["hookSpecificOutput"]["permissionDecision"], "ask");
    }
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
