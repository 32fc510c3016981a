use std::fs;

use crate::sandbox::*;

#[test]
fn lines_are_rewritten_or_left_as_labelled() {
    let sandbox = Sandbox::new();
    for case in cases("rewrite") {
        let line = case["command"].as_str().unwrap();
        let new = sandbox.rewritten(line);
        assert_eq!(new != line, case["expect"] == "rewrite", "{line} became {new}");
        for part in case["intact"].as_array().unwrap().iter().map(|part| part.as_str().unwrap()) {
            assert!(new.contains(part) && !(part.contains(' ') && new.contains(&format!("rtk-like {part}"))), "{new}");
        }
    }
}

#[test]
fn a_rewritten_line_leaves_the_same_files_and_status() {
    let sandbox = Sandbox::new();
    sandbox.bash("set -e; git init -qb main; git config user.name Dev; git config user.email dev@example.com
        mkdir src; echo out/ >> .git/info/exclude; seq -f 'alpha line %g' 200 > a.txt; seq 200 > b.txt; echo x > 'with space.txt'
        seq -f 'fn f%g() {}' 80 | tee src/main.rs > src/lib.rs; seq -f 'INFO request %g' 5000 > big.log
        git add .; for n in $(seq 20); do echo // $n >> src/lib.rs; git commit -qam \"commit $n\"; done
        sed -i.bak 's/line 1/row 1/' a.txt").ok();
    let outcome = |line: &str| {
        sandbox.bash("rm -rf out; mkdir out").ok();
        (sandbox.bash(line).status, sandbox.bash("grep -r '' out | sort").out)
    };
    let mut compared = 0;
    for case in cases("equivalence") {
        let line = case["command"].as_str().unwrap();
        let by_claude =
            &sandbox.hook(&claude_before(line, "bypassPermissions"))["hookSpecificOutput"]["updatedInput"]["command"];
        for new in [&sandbox.rewritten(line), by_claude.as_str().unwrap_or(line)].into_iter().filter(|new| *new != line)
        {
            assert_eq!(outcome(new), outcome(line), "{new}");
            compared += 1;
        }
    }
    assert!(compared > 20);
}

#[test]
fn the_proxy_goes_only_where_output_reaches_the_agent() {
    let sandbox = Sandbox::new();
    for (line, expected) in [
        ("cargo test 2>&1 | tail -40", "cargo test 2>&1 | rtk-like tail -40"),
        ("if make; then (cd a && A=1 go test); fi", "if rtk-like make; then (cd a && A=1 rtk-like go test); fi"),
        ("for p in a b; do timeout 9 pytest $p; done", "for p in a b; do rtk-like timeout 9 pytest $p; done"),
        ("echo é; bash -c 'cd a && make'", "echo é; rtk-like bash -c 'cd a && make'"),
        ("ssh build.example.com make", "rtk-like ssh build.example.com make"),
        ("make > t.out 2>&1; tail -n 400 t.out", "make > t.out 2>&1; rtk-like tail -n 400 t.out"),
        ("tail -n 500 app.log", "rtk-like tail -n 500 app.log"),
    ] {
        assert_eq!(sandbox.rewritten(line), expected);
    }
    for line in [
        "sudo make",
        "ssh -t build.example.com make",
        "docker exec -it app make",
        "command make",
        "bash -c 'make; cat a.c'",
        "make() { :; }; make",
        "alias make=gmake; make",
        "PATH=/opt/bin make",
        "RTK_LIKE_RAW=1 make",
        "RTK_DISABLED=1 make",
        "$BUILD make",
        "tail -40 < a.rs",
        "tail -f a.log | grep x",
        "rtk-like make; make",
    ] {
        assert_eq!(sandbox.rewritten(line), line);
    }
}

#[test]
fn the_exit_status_tells_what_happened() {
    let sandbox = Sandbox::new();
    let printed = |line| {
        let ran = sandbox.run(&["rewrite", line]);
        (ran.status, ran.out, !ran.err.is_empty())
    };
    assert_eq!(printed("git status"), (0, "rtk-like git status\n".into(), false));
    assert_eq!(printed("cd src"), (1, "".into(), false));
    assert_eq!(printed(FORCE_PUSH), (2, "".into(), true));
    assert_eq!(printed("git reset --hard"), (3, "git reset --hard\n".into(), true));
    let logged: Vec<_> = sandbox.log(&["--blocked"]).iter().map(|record| record["decision"].clone()).collect();
    assert_eq!(logged, ["block", "ask"]);
}

#[test]
fn the_compact_form_is_used_on_request_or_without_the_binary() {
    let asked = Sandbox::new();
    asked.write(CONFIG, "prefer = 'compact'");
    assert_eq!(asked.rewritten("make"), "rtk-like make");
    let missing = Sandbox::new();
    fs::remove_file(missing.outside("bin/rtk-like")).unwrap();
    assert_eq!(missing.rewritten("make"), "make");
    for sandbox in [asked, missing] {
        let compact = "/usr/bin/git -C api status --short --branch -uno";
        assert_eq!(sandbox.rewritten("/usr/bin/git -C api status -uno"), compact);
        assert_eq!(sandbox.rewritten(compact), compact);
        assert_eq!(sandbox.rewritten("git status > f"), "git status > f");
        assert!(sandbox.rewritten("docker exec app git status").ends_with("docker exec app git status"));
    }
}

#[test]
fn a_users_rules_can_take_every_action() {
    let sandbox = Sandbox::new();
    let rule = |pattern: &str, rest: &str| format!("[[rule]]\nid = '{pattern}'\nmatch = '{pattern}'\n{rest}\n");
    let rules = [
        rule("show", "action = 'proxy'"),
        rule("old build", "action = 'compact'\nto = 'new build --quiet'"),
        rule("make docs", "action = 'keep'"),
        rule("deploy --env prod", "action = 'ask'"),
        rule("npm publish", "action = 'block'\nreason = 'Push a tag.'"),
    ];
    sandbox.write(".config/rtk-like/rewrites/mine.toml", rules.concat());
    assert_eq!(sandbox.rewritten("show all"), "rtk-like run -- show all");
    assert_eq!(sandbox.rewritten("show --porcelain"), "show --porcelain");
    assert_eq!(sandbox.rewritten("old build 'a b'"), "new build --quiet 'a b'");
    assert_eq!(sandbox.rewritten("make docs"), "make docs");
    assert_eq!(
        ["deploy now --env=prod", "deploy -v --env prod", "deploy --env test"].map(|line| sandbox.verdict(line)),
        ["ask", "ask", "allow"]
    );
    sandbox.run(&["rewrite", "npm --registry x publish"]).fails(2, "Push a tag.");
}

#[test]
fn past_the_limits_nothing_is_rewritten_and_the_reason_is_given() {
    let sandbox = Sandbox::new();
    sandbox.run(&["rewrite", &format!("{}make{}", "( ".repeat(65), " )".repeat(65))]).fails(1, "limit of 64");
    let ran = sandbox.feed(&["hook"], generic_before(&format!("make # {}", "x".repeat(1 << 20))).to_string());
    assert_eq!(ran.out, "{\"decision\":\"allow\"}\n");
    ran.fails(0, "limit of 1 MB");
}

#[test]
fn explain_names_each_command_and_its_rule() {
    let sandbox = Sandbox::new();
    let explained = sandbox.run(&["explain", "--json", "git diff > a; git status"]).ok().json();
    assert_eq!([&explained["command"], &explained["rule"]], ["git diff > a; rtk-like git status", "git-status"]);
    assert!(explained["commands"][0]["why"].as_str().unwrap().contains("does not reach the agent"));
    assert!(sandbox.run(&["explain", "sudo rm -rf /"]).ok().out.contains("block: rule delete-home-or-system"));
}
