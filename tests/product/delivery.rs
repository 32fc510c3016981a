//! Who gets condensed text, when, and how much of it.

use std::process::Child;

use crate::claude_session::Claude;
use crate::sandbox::*;

const UNTIL_GO: &str = "for _ in $(seq 1200); do [ -e go ] || sleep 0.05; done";

/// Each sends the proxy's output to the file `got`.
const TAKEN_FOR_WORK: [&str; 13] = [
    "rtk-like ./report > got",
    "rtk-like ./report >> got 2>&1",
    "rtk-like ./report | cat > got",
    "x=$(rtk-like ./report; true); echo \"$x\" > got",
    "for _ in 1; do rtk-like ./report; done | cat > got",
    "{ rtk-like ./report; } > got 2>&1",
    "exec > got 2>&1; rtk-like ./report; true",
    "nice rtk-like ./report | cat > got",
    "sh -c 'rtk-like ./report > got'",
    "rtk-like run -c ./report > got",
    "rtk-like sh -c './report >&2' 2> got",
    "rtk-like ./report; { rtk-like ./report; } > got",
    "printf 'x := $(shell rtk-like ./report | wc -l)\\na:\\n\\t@[ $x = 900 ] && ./report > got' | make -sf -",
];

fn finish(claude: &Claude, mut child: Child) -> String {
    claude.sandbox.write("project/go", "");
    child.wait().unwrap();
    claude.sandbox.read("out")
}

#[test]
fn what_a_shell_takes_for_further_work_gets_the_bytes() {
    let (claude, plain) = (Claude::start("bash", ""), Sandbox::new());
    plain.script("project/report", claude.sandbox.read("project/report"));
    for line in TAKEN_FOR_WORK {
        for sandbox in [&plain, &claude.sandbox] {
            sandbox.write("project/got", "");
        }
        plain.bash(line).ok();
        assert!(claude.call(line).0.success(), "{line}");
        assert!(plain.read("project/got") == noisy() && claude.sandbox.read("project/got") == noisy(), "{line}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_process_substitution_gets_the_bytes() {
    for line in [
        "rtk-like sh -c \"$0\" > >(cat)",
        "exec > >(cat); rtk-like sh -c \"$0\"; true",
        "cat <(sleep 0.1; rtk-like sh -c \"$0\")",
        "cat < <(sleep 0.1; exec rtk-like sh -c \"$0\"); true",
    ] {
        let ran = Sandbox::new().command("bash", &["-c", line, NOISY]).output().unwrap();
        assert!(ran.stdout == noisy().as_bytes(), "{line}");
    }
}

#[test]
fn an_agent_a_program_and_whoever_insists_get_condensed_text() {
    let claude = Claude::start("bash", "");
    let texts = [
        claude.call("rtk-like ./report").1,
        claude.call("for n in 1; do nice rtk-like ./report $n; done").1,
        claude.sandbox.bash("rtk-like ./report; true").out,
        claude.sandbox.bash("rtk-like run --always ./report | cat").out,
        claude.sandbox.bash("rtk-like run --always ./report > got; cat got").out,
    ];
    for text in texts {
        assert!(text.contains("shard 7") && text.len() < 1000, "{text}");
    }
}

#[test]
fn a_hosts_own_file_is_known_without_a_hook() {
    for (session, path, is_condensed) in [
        ("s", "tasks/b1.output", true),
        ("s", "tasks/b1.log", false),
        ("", "tasks/b1.output", false),
        ("", "droid-terminal-x/1.log", true),
    ] {
        let sandbox = Sandbox::new().with_env("CLAUDE_CODE_SESSION_ID", session);
        let file = std::fs::File::create(sandbox.write(path, "")).unwrap();
        sandbox.command(BINARY, &["sh", "-c", NOISY]).stdout(file).status().unwrap();
        assert_eq!(sandbox.read(path) != noisy(), is_condensed, "{path}");
    }
}

#[test]
fn a_flush_shows_the_latest_line_and_an_id_that_serves_during_the_run_and_after_it() {
    let claude = Claude::start_in(Sandbox::new().with_env("BASH_DEFAULT_TIMEOUT_MS", "1000"), "bash", "");
    claude.call("./report");
    let child = claude.spawn(&claude.announce(&format!("seq -f '   Compiling part%g v1.0.0' 99; {UNTIL_GO}; seq 1")));
    claude.sandbox.wait_until("grep -q 'so far' ~/out");
    let so_far = claude.sandbox.read("out");
    assert!(so_far.contains("Compiling part99 ") && !so_far.contains("part50 "), "{so_far}");
    for id in [id_in(&so_far), "last"] {
        let shown = claude.sandbox.run(&["show", id]).ok();
        assert!(shown.out.lines().count() == 99 && shown.err.contains("still running"), "{shown:?}");
    }
    assert_eq!(id_in(&finish(&claude, child)), id_in(&so_far));
    let shown = claude.sandbox.run(&["show", id_in(&so_far), "--why"]).ok();
    assert!(shown.out.lines().count() == 100 && shown.err.is_empty(), "{shown:?}");
}

#[test]
fn a_patch_that_ends_in_a_header_holds_nothing_back_from_a_reader_that_looks() {
    let claude = Claude::start_in(Sandbox::new().with_env("BASH_DEFAULT_TIMEOUT_MS", "1000"), "bash", "");
    let patch = "diff --git a/run b/run\nold mode 100644\nnew mode 100755\n";
    claude.sandbox.script("project/check", format!("#!/bin/sh\nprintf 'error: dirty\\n{patch}'; {UNTIL_GO}\n"));
    let child = claude.spawn(&claude.announce("./check"));
    claude.sandbox.wait_until("grep -q 'error: dirty' ~/out");
    assert_eq!(finish(&claude, child), format!("error: dirty\n{patch}"));
}

#[test]
fn a_failure_fits_the_hosts_limit_with_its_earlier_flushes() {
    let claude = Claude::start("bash", "");
    claude.sandbox.script("project/suite", format!("#!/bin/sh\ncat first; {UNTIL_GO}; cat rest; exit 1\n"));
    claude.sandbox.write("project/first", distinct_rows(60));
    let rest = distinct_rows(400).replace("row 200 ", "error: row 200 ") + "1 failed, 459 passed\n";
    claude.sandbox.write("project/rest", rest);
    let child = claude.spawn(&claude.announce("./suite"));
    claude.sandbox.wait_until("[ -s ~/out ]");
    let text = finish(&claude, child);
    assert!(text.len() < 10_000 && text.contains("error: row 200 ") && text.contains("1 failed"), "{text}");
}

#[test]
fn the_limit_is_the_users_and_that_of_a_success_where_the_host_sees_one() {
    let claude = Claude::start("bash", "");
    let rows = distinct_rows(300);
    claude.sandbox.write("project/rows", &rows);
    claude.sandbox.script("project/dump", "#!/bin/sh\ncat rows\n");
    assert_eq!(claude.call("./dump").1, rows);
    assert_eq!(claude.call("./dump; grep nothing rows").1, rows);
    assert!(claude.call("./dump; exit 1").1.len() < 10_000);
    claude.sandbox.write(".claude/settings.json", r#"{"bashOutputMaxChars": 5000}"#);
    assert!(claude.call("./dump").1.len() < 5000);
}

#[test]
fn gain_counts_against_the_users_limit() {
    let before = |settings: &str| {
        let claude = Claude::start("bash", "");
        claude.sandbox.write(".claude/settings.json", settings);
        claude.call("seq -f 'copied item %g' 5000");
        claude.sandbox.run(&["gain", "--json"]).json()["tokens_before"].as_u64().unwrap()
    };
    assert!(before("{}") < 1000 && before(r#"{"bashOutputMaxChars": 128000}"#) > 10_000);
}
