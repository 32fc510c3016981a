//! Generated harmless lines do the same with the shell route as without it.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::json;

use crate::claude_session::Claude;
use crate::sandbox::*;

const LINES: usize = 80;

/// Each shows or changes some state of the shell.
const COMMANDS: &[&str] = &[
    "seq 2",
    "false",
    "echo $?",
    "echo \"it's\" $'a\\tb' \\\n  é@REST@",
    "echo oops >&2",
    "greet",
    "own",
    "no-such-program",
    "cd sub",
    "echo ${PWD##*/} $A $SHLVL $# ${rtk_like-unset}",
    "export A=$A+b",
    "set -e",
    "set -u",
    "set -o pipefail",
    "trap 'echo bye $?' EXIT",
    "trap 'echo caught' USR1",
    "exit 3",
    "exec sh -c 'echo $A; exit 4'",
    "sh -c 'exit 7'",
    "sh -c 'kill -INT $$; echo survived' || :",
    "nice",
    "umask",
    "read -r word",
    "cat sub/file",
    "cargo test",
    "cargo build 2>&1 | tail -n 1",
    "cargo test | grep -v two | wc -l",
    "{ cargo test | head -n 9; echo ${PIPESTATUS[*]-} ${pipestatus[*]-}; }",
    "cargo test | { cat; own; }",
    "make",
    "make | tail -n 1",
    "git status",
    "{ seq 1 & wait; }",
    "sh -c 'for n in 3 7 8 9; do [ ! -e /dev/fd/$n ] || echo open; done'",
    "env | grep -v '^_=' | grep -v ^BASH_ENV= | sort | cksum",
    "{ wc -l <<'E'\n && eval 'x' && pwd -P >| y\n: rtk-like; if z\nE\n}",
];
/// `<A>` and `<B>` stand for commands.
const FORMS: &[&str] = &[
    "<A>; <B>",
    "<A>\n<B>",
    "<A> && <B>",
    "<A> || <B>",
    "( <A> ); <B>",
    "{ <A>; } 2>&1 | wc -l; <B>",
    "x=$( <A> ); echo \"[$x]\"; <B>",
    "if <A>; then <B>; fi",
    "for _ in 1 2; do <A>; done; <B>",
];

fn lines() -> Vec<String> {
    let joined = |(form, a, b): (&str, String, String)| form.replace("<A>", &a).replace("<B>", &b);
    let line = select(COMMANDS)
        .prop_map(str::to_owned)
        .prop_recursive(3, 8, 2, move |inner| (select(FORMS), inner.clone(), inner).prop_map(joined));
    let mut runner = TestRunner::deterministic();
    (0..LINES).map(|_| format!("seq 1; {}", line.new_tree(&mut runner).unwrap().current())).collect()
}

#[derive(Debug, PartialEq)]
struct Seen {
    code: Option<i32>,
    signal: Option<i32>,
    text: String,
}

/// With a failing `cargo`, and a file for `cat`.
fn furnish(sandbox: &Sandbox) {
    sandbox.write("project/sub/file", "a  \n");
    sandbox.script(sandbox.outside("bin/cargo"), "#!/bin/sh\nprintf 'one\\ntwo\\n'; exit 101\n");
}

/// Text that was condensed stands for its original, and the notes on filters are left out.
fn seen(sandbox: &Sandbox, (status, text): (ExitStatus, String)) -> Seen {
    let text = if text.contains(" hidden: ") { sandbox.run(&["show", id_in(&text)]).out } else { text };
    let notes =
        regex::Regex::new(r"(?m)^\[(.* before the filter.*|it said:\n[^\]]*|\d+ more such notes.*)\]\n").unwrap();
    let text = notes.replace_all(&text, "").into_owned();
    Seen { code: status.code(), signal: status.signal(), text }
}

fn holds_on_claude(shell: &'static str) {
    let claude = Claude::start(shell, "export A=$A+a; make() { echo function; }; alias git='echo alias'");
    furnish(&claude.sandbox);
    let run = |script: &str| {
        claude.sandbox.write("cwd", "");
        (seen(&claude.sandbox, claude.execute(script)), claude.sandbox.read("cwd"))
    };
    for line in lines() {
        let bare = run(&claude.script(&line));
        assert_eq!(run(&claude.announce(&line)), bare, "{line}");
    }
    assert!(claude.routes().len() > LINES / 2);
}

#[test]
fn on_claude_code_in_bash() {
    holds_on_claude("bash");
}

#[test]
fn on_claude_code_in_zsh() {
    holds_on_claude("zsh");
}

#[test]
fn on_codex() {
    let sandbox = Sandbox::new();
    furnish(&sandbox);
    sandbox.run(&["init", "codex", "--route", "shell"]).ok();
    let file = sandbox.home.join(".codex/rtk-like-env.sh").display().to_string();
    for line in lines() {
        let run = |start_up_file: &str| {
            let (reader, writer) = std::io::pipe().unwrap();
            let mut command = sandbox.command("bash", &["-c", &line]);
            command.env("BASH_ENV", start_up_file).env("SHLVL", "2").stdout(writer.try_clone().unwrap()).stderr(writer);
            let mut child = command.spawn().unwrap();
            drop(command);
            let text = std::io::read_to_string(reader).unwrap();
            let seen = seen(&sandbox, (child.wait().unwrap(), text));
            // Bash names the file that it is reading in its own messages.
            Seen { text: seen.text.replace(&file, "bash"), ..seen }
        };
        let bare = run("/dev/null");
        sandbox.hook(&payload("codex/pre-tool-use-bash", &[("/tool_input/command", json!(line))]));
        assert_eq!(run(&file), bare, "{line}");
    }
    assert!(sandbox.log(&[]).iter().filter(|row| row["route"] == "shell").count() > LINES / 2);
}
