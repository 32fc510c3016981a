//! Policy follows a line further: into its branch switches and its scripts, and to the slip behind a stop.

use crate::sandbox::*;

#[track_caller]
fn assert_verdicts(sandbox: &Sandbox, verdict: &str, lines: &[&str]) {
    for line in lines {
        assert_eq!(sandbox.verdict(line), verdict, "{line}");
    }
}

fn reason(sandbox: &Sandbox, line: &str) -> String {
    sandbox.run(&["explain", "--json", line]).ok().json()["reason"].as_str().unwrap().to_owned()
}

#[test]
fn a_switch_of_branch_holds_for_the_commands_after_it() {
    let sandbox = Sandbox::new();
    let commit = "git -c user.name=Test -c user.email=test@example.com commit -q --allow-empty -m first";
    sandbox
        .bash(&format!("git init -qb main; {commit}; git checkout -qb topic; touch notes.md; git init -qb topic other"))
        .ok();
    let onto_main = [
        "git checkout main && git push -f",
        "git branch -m main && git push -f",
        "git switch main; git push -f origin HEAD",
        "git checkout master; git push -f",
        "for b in main topic; do git checkout $b && git push -f; done",
        "git checkout main --; git push -f",
        "git checkout -t origin/main; git push -f",
        "git branch -M main && git push -f origin $(git branch --show-current)",
    ];
    assert_verdicts(&sandbox, "block", &onto_main);
    let staying = [
        "git push -f; git checkout main",
        "git checkout main notes.md; git push -f",
        "git -C other switch main; git push -f",
        "for b in topic fix; do git switch main; git pull; git switch $b; git push -f; done",
        "for r in . other; do git -C $r switch main; git -C $r switch topic; git -C $r push -f; done",
    ];
    assert_verdicts(&sandbox, "allow", &staying);
    assert_verdicts(&sandbox, "allow", &["git checkout main && git pull && git checkout - && git push -f"]);
    sandbox.bash("git checkout -q main").ok();
    assert_verdicts(&sandbox, "allow", &["git checkout -b fix && git push -f", "git checkout topic && git push -f"]);
    assert_verdicts(
        &sandbox,
        "block",
        &["git checkout notes.md; git push -f", "git switch topic; git switch -; git push -f"],
    );
}

#[test]
fn a_script_that_the_line_writes_and_runs_meets_every_rule() {
    let sandbox = Sandbox::new();
    let asked = [
        "cat > x.sh <<'E'\ngit reset --hard\nE\nchmod +x x.sh && ./x.sh",
        "echo 'cd ..' > x.sh; echo 'git clean -fd' >> x.sh; source x.sh",
        "printf 'rm -r \"$1\"\\n' | tee x.sh; bash -e x.sh ~/Documents",
        "echo 'git stash clear' > x.sh; sh < x.sh",
        "echo 'git stash clear' > x.sh; cat x.sh | sh",
        "echo 'DROP TABLE orders;' > x.sql; psql -f x.sql shop",
        "echo 'shutil.rmtree(\".git\")' > x.py; python3 x.py",
        "python3 -c \"os.system('git clean -fd')\"",
        "python3 -c \"subprocess.run(['git', 'reset', '--hard'], check=True)\"",
    ];
    assert_verdicts(&sandbox, "ask", &asked);
    let passing = [
        "echo 'git reset --hard' > x.sh",
        "echo 'git reset --hard' > x.sh; echo ls > x.sh; sh x.sh",
        "echo 'git reset --hard' > x.sh; sh -n x.sh",
        "cat > x <<'E'\n#!/usr/bin/env python3\nreboot\nE\n./x",
    ];
    assert_verdicts(&sandbox, "allow", &passing);
}

#[test]
fn a_script_on_the_disk_meets_only_the_rules_that_block_and_only_where_it_is_seen_to_run() {
    let sandbox = Sandbox::new();
    sandbox.script("project/ship.sh", format!("#!/usr/bin/env bash\r\nset -e\r\n{FORCE_PUSH}\r\n"));
    sandbox.script(
        "project/tidy.sh",
        format!("git reset --hard\n# {FORCE_PUSH}\nrm -rf \"$1\"/*\nunused() {{ {FORCE_PUSH}; }}\n./tidy.sh"),
    );
    sandbox.script(
        "project/dev",
        "#!/bin/sh\ncase \"$1\" in\n help) ;;\n test|t) make ;;\n ship*) ./ship.sh ;;\n *) dropdb shop ;;\nesac",
    );
    sandbox.script("project/reset.sh", "RESET=false\nif $RESET; then dropdb shop; fi");
    let package = r#"{"scripts": {"prerelease": "npm run ship", "release": "ls", "ship": "sh ship.sh", "clean": "git clean -fdx"}}"#;
    sandbox.write("project/package.json", package);
    sandbox.write("project/src/a", "");
    let blocked = [
        "./ship.sh",
        "cd src && nohup bash ../ship.sh",
        "./dev ship",
        "./dev other",
        "./tidy.sh ~",
        "cd src; yarn release",
        "node --run ship",
    ];
    assert_verdicts(&sandbox, "block", &blocked);
    let passing = [
        "./tidy.sh",
        "./reset.sh",
        "./dev t",
        "./dev help",
        "./dev",
        "cat ship.sh",
        "npm run clean",
        "node ship",
        "ssh host ./ship.sh",
        "cp a ship.sh; ./ship.sh",
    ];
    assert_verdicts(&sandbox, "allow", &passing);
    assert!(reason(&sandbox, "npm run release").contains(&format!("blocks `{FORCE_PUSH}` in ship.sh.")));
}

#[test]
fn a_part_of_a_script_that_depends_on_its_arguments_counts_only_if_the_line_chooses_it() {
    let sandbox = Sandbox::new();
    for (text, choosing) in [
        ("if [ \"$1\" = reset ]; then dropdb shop; fi", "reset"),
        ("if [[ $1 == up ]]; then make; elif [[ $1 == re* ]]; then dropdb shop; else ls; fi", "reset"),
        ("[ \"$1\" != reset ] || dropdb shop", "reset"),
        ("all=0; case $1 in --all) all=1;; esac; if [ $all = 1 ]; then dropdb shop; fi", "--all"),
        ("case $1 in -y) ;; *) exit 1;; esac; [ -n \"$1\" ] && dropdb shop", "-y"),
    ] {
        sandbox.script("project/db.sh", text);
        assert_verdicts(&sandbox, "allow", &["./db.sh", "./db.sh up"]);
        assert_verdicts(&sandbox, "block", &[&format!("./db.sh {choosing}")]);
    }
    for text in ["T=; clean() { rm -rf \"$T/\"*; }; trap clean EXIT; T=$(mktemp -d)", "createdb t$$; dropdb t$$"] {
        sandbox.script("project/db.sh", text);
        assert_verdicts(&sandbox, "allow", &["./db.sh"]);
    }
}

#[test]
fn a_script_is_found_however_it_is_started() {
    let sandbox = Sandbox::new();
    sandbox.script("project/tools/inner.sh", [b"# caf\xe9\nmake && ", FORCE_PUSH.as_bytes()].concat());
    sandbox.script("project/tools/by-cd.sh", "cd \"$(dirname \"$0\")\" || exit\n./inner.sh");
    sandbox.script(
        "project/tools/by-source.sh",
        "here=$(cd \"$(dirname \"${BASH_SOURCE[0]}\")\" && pwd)\n. \"$here/inner.sh\"",
    );
    sandbox.write("project/web/package.json", r#"{"scripts": {"test": "../tools/inner.sh", "wipe": "rm -rf"}}"#);
    let started = [
        "bash < tools/inner.sh",
        "cat tools/inner.sh | sh",
        "tools/by-cd.sh",
        "bash tools/by-source.sh",
        "npm t --prefix web",
        "pnpm -C web wipe ~",
    ];
    assert_verdicts(&sandbox, "block", &started);
}

#[test]
fn discarding_by_a_pattern_and_a_stash_that_is_only_dropped_are_asked_about() {
    let sandbox = Sandbox::new();
    assert_verdicts(
        &sandbox,
        "ask",
        &[
            "git restore 'src/*.ts'",
            "git checkout -- ':!docs'",
            "git checkout HEAD -- *.py",
            "git stash push -u; ls; git stash drop",
        ],
    );
    assert_verdicts(
        &sandbox,
        "allow",
        &["git restore src/a.ts", "git stash; git stash apply; git stash drop", "git stash list; git stash drop"],
    );
}

#[test]
fn the_reason_names_the_slip() {
    let sandbox = Sandbox::new();
    for (line, slip) in [
        ("ssh host \"D=/srv/old; rm -rf $D/*\"", "in double quotes, so the outer shell expands $D"),
        ("ssh host <<E\nD=/srv/old\nrm -rf $D/*\nE", "write <<'EOF'"),
        ("D=/srv/old rm -rf $D/*", "put a `;` after D="),
        ("D=/srv/old; sh -c 'rm -rf $D/*'", "without `export`"),
        ("git commit -m \"Warn before `git reset --hard` runs\"", "backticks inside double quotes"),
        ("cat > notes.md <<E\nNever run `git reset --hard` here.\nE", "backticks in a heredoc"),
        ("rm -rf / tmp/old", "`/` is an argument by itself"),
    ] {
        assert!(reason(&sandbox, line).contains(slip), "{line}: {}", reason(&sandbox, line));
    }
    assert!(reason(&sandbox, "rm -rf $D/*").ends_with("or the path itself."));
}

#[test]
fn the_secrets_pack_sees_a_glob_that_fits_a_file() {
    let sandbox = Sandbox::new();
    sandbox.write(CONFIG, "[packs]\nsecrets = true");
    sandbox.write("project/keys/server.pem", "");
    assert_verdicts(&sandbox, "ask", &["cat keys/*", "head keys/s*"]);
    assert_verdicts(&sandbox, "allow", &["cat *", "cat keys/*.txt"]);
}
