//! Generated lines run on generated trees, and each tree comes back, also when we are killed between any two steps.

#![allow(unsafe_code, reason = "only ptrace stops a process at a chosen system call")]

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::sandbox::{BINARY, Sandbox, claude_after, claude_before};
use crate::undo::{Tree, lost, tree};

const FOLDERS: &[&str] = &["one", "two", "one/in ner"];
const FILES: &[&str] = &["a.txt", "b.txt", "c d.md", ".hidden", "[x].txt"];

/// Commands that may stand anywhere in a line. `F` and `G` are files, `D` and `E` folders.
const COMMANDS: &[&str] = &[
    "rm F",
    "rm -f F G",
    "rm -r D",
    "rm D/*",
    "rm -rf D/*.txt",
    "(cd D && rm -f [ab].txt)",
    "for f in D/*; do rm -f \"$f\"; done",
    "find D -name '*.txt' -delete",
    "find . -name '*.md' -exec rm {} +",
    "find D -type f -size -2 -print0 | xargs -0 rm",
    "echo new > F",
    "echo new > D/link",
    ": > F",
    "echo new | tee F G",
    "sed -i s/1/2/ F D/*.txt",
    "grep -rlZ 1 D | xargs -0 sed -i s/1/3/",
    "truncate -s 1 F",
    "cp F G",
    "cp D/*.txt E",
    "git checkout -- F",
    "git restore D",
    "git reset -q --hard",
    "git clean -qfd",
    "git rm -qrf D",
];
/// What a link's new name leads to is not known before the line runs, so these may only end a line.
const LAST_COMMANDS: &[&str] = &["true", "mv F G", "mv F D", "mv D E", "cp -r D/. E", "cp -r D E"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Phase {
    Before,
    After,
    Undo,
}

fn file() -> impl Strategy<Value = String> {
    (prop::option::of(select(FOLDERS)), select(FILES))
        .prop_map(|(folder, name)| format!("{}/{name}", folder.unwrap_or(".")))
}

fn command(forms: &'static [&'static str]) -> impl Strategy<Value = String> {
    (select(forms), file(), file(), select(FOLDERS), select(FOLDERS)).prop_map(|(form, first, second, from, to)| {
        let fill = |letter| match letter {
            'F' => format!("'{first}'"),
            'G' => format!("'{second}'"),
            'D' => format!("'{from}'"),
            'E' => format!("'{to}'"),
            other => other.to_string(),
        };
        form.chars().map(fill).collect()
    })
}

fn line() -> impl Strategy<Value = String> {
    (prop::collection::vec(command(COMMANDS), 1..4), command(LAST_COMMANDS))
        .prop_map(|(commands, last)| format!("{}; {last}", commands.join("; ")))
}

/// Each file's path, mode, and size in lines.
fn files(count: std::ops::Range<usize>) -> impl Strategy<Value = Vec<(String, u32, usize)>> {
    prop::collection::vec((file(), select(&[0o644, 0o600, 0o755][..]), 0..400_usize), count)
}

fn plant(committed: &[(String, u32, usize)], worked_on: &[(String, u32, usize)]) -> Sandbox {
    let sandbox = Sandbox::new();
    let write = |files: &[(String, u32, usize)], state: &str| {
        for (path, mode, lines) in files {
            let path = sandbox.write(format!("project/{path}"), format!("1 {state} {path}\n").repeat(*lines));
            fs::set_permissions(path, fs::Permissions::from_mode(*mode)).unwrap();
        }
    };
    write(committed, "committed");
    let commit = "git init -q; git add .; git -c user.name=Test -c user.email=test@example.com commit -qm first";
    sandbox.bash(&format!("{commit}; mkdir -p two/empty; ln -s ../a.txt two/link")).ok();
    write(worked_on, "worked on");
    sandbox
}

/// Runs the binary, and kills it at its step with this number, if any. A step is a system call that may change the
/// disk. True if it was killed.
fn run_until(sandbox: &Sandbox, arguments: &[&str], input: &str, fatal_step: Option<usize>) -> bool {
    let mut command = sandbox.command(BINARY, arguments);
    command.stdin(File::open(sandbox.write("input", input)).unwrap()).stdout(Stdio::null()).stderr(Stdio::null());
    let Some(fatal_step) = fatal_step else { return command.status().unwrap().code().is_none() };
    // SAFETY: between fork and exec the child makes one system call, with plain numbers.
    unsafe {
        command.pre_exec(|| {
            if libc::ptrace(libc::PTRACE_TRACEME, 0, 0, 0) == 0 { Ok(()) } else { Err(std::io::Error::last_os_error()) }
        })
    };
    #[expect(clippy::zombie_processes, reason = "`waitpid` reaps a child that ends by itself")]
    let mut child = command.spawn().unwrap();
    let (pid, mut steps) = (child.id() as libc::pid_t, 0);
    let changing =
        [libc::SYS_write, libc::SYS_unlinkat, libc::SYS_utimensat, libc::SYS_renameat, libc::SYS_copy_file_range];
    #[cfg(target_arch = "x86_64")]
    let changing =
        [&changing[..], &[libc::SYS_mkdir, libc::SYS_rename, libc::SYS_unlink, libc::SYS_rmdir, libc::SYS_chmod]]
            .concat();
    loop {
        let mut status = 0;
        // SAFETY: the child is ours, and the status is a local.
        assert_eq!(unsafe { libc::waitpid(pid, &raw mut status, 0) }, pid);
        if !libc::WIFSTOPPED(status) {
            return false;
        }
        // The child stops both before and after each call.
        let call = fs::read_to_string(format!("/proc/{pid}/syscall")).unwrap();
        if call.split(' ').next().unwrap().parse().is_ok_and(|number| changing.contains(&number)) {
            if steps == fatal_step {
                child.kill().unwrap();
                child.wait().unwrap();
                return true;
            }
            steps += 1;
        }
        // SAFETY: the child is stopped and traced by this thread. It gets no signal, and waits for none.
        assert_eq!(unsafe { libc::ptrace(libc::PTRACE_SYSCALL, pid, 0, 0) }, 0);
    }
}

/// Runs the line between its hooks, undoes it, and checks the tree. True if the kill came before the phase's end.
fn comes_back(sandbox: &Sandbox, line: &str, kill: Option<(Phase, usize)>) -> bool {
    let step = |phase| kill.filter(|(fatal, _)| *fatal == phase).map(|(_, step)| step);
    let before: Tree = tree(&sandbox.project);
    let has_lost_nothing = || lost(&before, &tree(&sandbox.project)).is_empty();
    let mut was_killed =
        run_until(sandbox, &["hook"], &sandbox.placed(&claude_before(line, "default")), step(Phase::Before));
    let may_have_no_entry = was_killed;
    sandbox.bash(line);
    was_killed |= run_until(sandbox, &["hook"], &sandbox.placed(&claude_after(line, "")), step(Phase::After));
    let after = tree(&sandbox.project);
    if step(Phase::Undo).is_some() {
        was_killed |= run_until(sandbox, &["undo"], "", step(Phase::Undo));
    }
    if !has_lost_nothing() {
        let ran = sandbox.run(&["undo"]);
        if may_have_no_entry && ran.err.contains("nothing to undo") {
            assert_eq!(tree(&sandbox.project), after, "{line}");
            return was_killed;
        }
        assert!(
            has_lost_nothing(),
            "`{line}` with {kill:?} lost {:?}: {ran:?}",
            lost(&before, &tree(&sandbox.project))
        );
    }
    // What the undo replaced is not lost either.
    let now = tree(&sandbox.project);
    for path in lost(&after, &now) {
        let rows = sandbox.run(&["undo", "--list", "--json"]).ok().out;
        assert!(rows.contains(path.to_str().unwrap()), "`{line}` with {kill:?}: undo lost {path:?}");
    }
    assert!(!now.keys().any(|path| path.to_str().unwrap().contains(".rtk-like-undo")), "`{line}` with {kill:?}");
    was_killed
}

fn kill() -> impl Strategy<Value = Option<(Phase, usize)>> {
    prop::option::of((select(&[Phase::Before, Phase::After, Phase::Undo][..]), 0..24_usize))
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_tree_comes_back(committed in files(4..12), worked_on in files(4..12), line in line(), kill in kill()) {
        comes_back(&plant(&committed, &worked_on), &line, kill);
    }
}

#[test]
fn a_tree_comes_back_after_a_kill_at_each_step() {
    let files = ["a.txt", "b.txt", "one/a.txt"].map(|path| (path.to_owned(), 0o640, 3));
    for phase in [Phase::Before, Phase::After, Phase::Undo] {
        let line = "rm -r one two/link; sed -i s/1/2/ a.txt; sed -i s/none/x/ b.txt";
        let steps = (0..).take_while(|&step| comes_back(&plant(&files, &[]), line, Some((phase, step)))).count();
        assert!(steps >= 8, "{phase:?} took only {steps} steps");
    }
}
