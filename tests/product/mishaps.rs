//! The runner and the store when something goes wrong around them.

use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Child;

use crate::sandbox::*;

/// Starts a script under the runner in a process group of its own, and waits until it has touched `ready`.
fn start(sandbox: &Sandbox, script: &str) -> Child {
    let child = sandbox.command(BINARY, &["run", "--", "bash", "-c", script]).process_group(0).spawn().unwrap();
    sandbox.wait_until("[ -e ready ]");
    child
}

fn same_after_the_hook(sandbox: &Sandbox, line: &str) -> bool {
    let reply = sandbox.hook(&claude_before(line, "bypassPermissions"));
    let new = reply["hookSpecificOutput"]["updatedInput"]["command"].as_str().unwrap_or(line);
    let [bare, hooked] = [line, new].map(|line| sandbox.bash(line).ok());
    bare.out == hooked.out
}

#[test]
fn a_name_means_what_it_meant_to_the_shell() {
    let sandbox = Sandbox::new();
    sandbox.write("project/path.sh", "PATH=/usr/bin:/bin\n");
    sandbox.write("project/function.sh", "ls() { echo mine; }\n");
    for (path, text) in [("tools/pytest", "#!/bin/sh\necho mine\n"), ("project/gradlew", "[[ -d . ]] && echo built\n")]
    {
        std::fs::set_permissions(sandbox.write(path, text), PermissionsExt::from_mode(0o755)).unwrap();
    }
    for line in [
        "source ./path.sh && ls -d /usr",
        "for _ in 1 2; do ls -d /usr; . ./function.sh; done",
        "eval \"$(cat function.sh)\"; ls -d /usr",
        "export PATH=\"~/tools:$PATH\"; pytest",
        "./gradlew build",
        &format!("cat > f <<'E'\n{}E\nls f", "a line of a generated file\n".repeat(2600)),
    ] {
        assert!(same_after_the_hook(&sandbox, line), "{line}");
    }
    assert_eq!(sandbox.rewritten("make; . ./path.sh; make"), "rtk-like make; . ./path.sh; make");
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_is_a_failure() {
    Sandbox::new().bash("rtk-like run --always ls /usr > /dev/full").fails(1, "cannot write its output");
}

#[test]
fn a_closed_reader_stops_a_command_whose_output_is_being_held() {
    let sandbox = Sandbox::new();
    let mut child = start(&sandbox, "touch ready; for _ in $(seq 100); do echo y; sleep 0.05; done; touch finished");
    drop(child.stdout.take());
    assert!(!child.wait().unwrap().success() && !sandbox.project.join("finished").exists());
}

#[test]
fn a_signal_to_the_group_arrives_once_and_one_to_the_runner_arrives_too() {
    let sandbox = Sandbox::new();
    let script = "trap 'echo got >> log' USR1; trap 'exit 7' ALRM; sleep 0.5; touch ready
        while :; do (trap '' USR1; sleep 0.02); done";
    let mut child = start(&sandbox, script);
    // While the runner is stopped, the kernel cannot merge two deliveries into one.
    sandbox.bash(&format!("kill -STOP {0}; kill -USR1 -{0}", child.id())).ok();
    sandbox.wait_until("[ -e log ]");
    sandbox.bash(&format!("kill -CONT {0}; sleep 0.3; kill -ALRM {0}", child.id())).ok();
    assert_eq!((child.wait().unwrap().code(), sandbox.read("project/log").as_str()), (Some(7), "got\n"));
}

#[test]
fn what_a_killed_command_had_printed_is_the_last_original() {
    let sandbox = Sandbox::new();
    sandbox.feed(&["condense"], noisy()).ok();
    let mut child = start(&sandbox, "echo FAILED test_a; touch ready; exec sleep 60");
    sandbox.wait_until(&format!("grep -qrs FAILED ~/{STATE}/originals-v1"));
    assert_eq!(sandbox.run(&["show", "last"]).ok().out, noisy());
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(sandbox.run(&["show", "last"]).ok().out, "FAILED test_a\n");
}

#[test]
fn a_daemon_can_still_write_after_the_group_is_hung_up() {
    let sandbox = Sandbox::new();
    let mut child = start(&sandbox, "set -m; (touch ready; until [ -e go ]; do sleep 0.05; done; echo late) &");
    child.wait().unwrap();
    sandbox.bash(&format!("kill -HUP -{}; touch go", child.id()));
    let mut text = String::new();
    child.stdout.take().unwrap().read_to_string(&mut text).unwrap();
    assert_eq!(text, "late\n");
}

#[test]
fn a_damaged_original_is_not_passed_off_as_whole() {
    let sandbox = Sandbox::new();
    let id = id_in(&sandbox.feed(&["condense"], noisy()).out).to_owned();
    sandbox.write(format!("{STATE}/originals-v1/{id}"), "copied item 1\n");
    let ran = sandbox.run(&["show", &id]);
    assert_eq!(ran.out, "copied item 1\n");
    ran.fails(1, "is damaged");
}

#[test]
fn last_is_last_after_the_clock_went_back() {
    let sandbox = Sandbox::new();
    sandbox.feed(&["condense"], noisy()).ok();
    sandbox.bash(&format!("find ~/{STATE} -type f -exec touch -t 209901010000 {{}} +")).ok();
    sandbox.feed(&["condense"], noisy() + "newer\n").ok();
    assert!(sandbox.run(&["show", "last"]).out.ends_with("newer\n"));
}

#[test]
fn limits_on_files_and_memory_break_neither_hook_nor_runner() {
    let sandbox = Sandbox::new();
    sandbox.write("project/push", sandbox.placed(&claude_before(FORCE_PUSH, "default")));
    assert!(sandbox.bash("ulimit -f 0; rtk-like hook < push").ok().out.contains("deny"));
    assert!(sandbox.bash(&format!("ulimit -f 0; {NOISY} | rtk-like cat")).ok().out.ends_with("RTK_LIKE_RAW=1]\n"));
    if cfg!(target_os = "linux") {
        let ran = sandbox.bash("ulimit -v 60000; head -c 64000000 /dev/zero | rtk-like hook").ok();
        assert_eq!(ran.out, "");
    }
}

#[test]
fn a_picture_passes_whole() {
    let picture = format!("data:image/png;base64,{}\n", "iVBORw0K".repeat(20_000));
    assert_eq!(Sandbox::new().feed(&["condense"], &picture).out, picture);
}

#[test]
fn neither_forget_nor_a_sweep_disturbs_a_running_command() {
    let sandbox = Sandbox::new();
    let child = start(&sandbox, "echo one; touch ready; until [ -e go ]; do sleep 0.05; done; echo two");
    sandbox.wait_until(&format!("grep -qrs one ~/{STATE}/originals-v1"));
    sandbox.bash(&format!("touch -t 200101010000 ~/{STATE}/originals-v1/.unfinished*")).ok();
    sandbox.feed(&["condense"], noisy()).ok();
    sandbox.run(&["forget"]).ok();
    sandbox.bash(&format!("grep -qrs one ~/{STATE}/originals-v1 && rm -r ~/{STATE} && touch go")).ok();
    let ended = child.wait_with_output().unwrap();
    assert_eq!((ended.status.code(), ended.stdout.as_slice()), (Some(0), b"one\ntwo\n".as_slice()));
}

#[test]
fn originals_expire_though_nothing_more_is_condensed_and_though_the_clock_went_back() {
    for last_sweep in ["200101010000", "209901010000"] {
        let sandbox = Sandbox::new();
        let id = id_in(&sandbox.feed(&["condense"], noisy()).out).to_owned();
        let folder = format!("~/{STATE}/originals-v1");
        sandbox.bash(&format!("touch -t 200101010000 {folder}/{id}; touch -t {last_sweep} {folder}/.swept")).ok();
        sandbox.hook(&claude_before("true", "default"));
        sandbox.bash(&format!("[ ! -e {folder}/{id} ]")).ok();
    }
}

#[test]
fn a_script_whose_interpreter_is_missing_is_not_called_missing() {
    let sandbox = Sandbox::new();
    sandbox.script("project/crlf", "#!/bin/sh\r\necho built\r\n");
    sandbox.script("project/other", "#!/no/such/shell\n");
    sandbox.run(&["./crlf"]).fails(127, "carriage return");
    sandbox.run(&["./other"]).fails(127, "interpreter is missing: /no/such/shell");
}

#[test]
#[cfg(target_os = "linux")]
fn the_runner_reaps_all_that_it_has_started() {
    let sandbox = Sandbox::new();
    // The children of the runner are the script and, after a moment, the witness.
    let script = "until [ $(wc -w < /proc/$PPID/task/$PPID/children) = 2 ]; do sleep 0.02; done
        cat /proc/$PPID/task/$PPID/children > children; kill -STOP $(tr ' ' '\\n' < children | grep -vx $$)";
    sandbox.run(&["sh", "-c", script]).ok();
    for pid in sandbox.read("project/children").split_whitespace() {
        assert!(!std::path::Path::new("/proc").join(pid).exists(), "{pid}");
    }
}

/// As in Codex's sandbox.
#[test]
#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "a system-call filter has to be set between fork and exec")]
fn the_runner_hears_of_signals_where_sendto_is_refused() {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W, sock_filter, sock_fprog};

    let sandbox = Sandbox::new();
    let script = "trap 'exit 9' TERM; touch ready; for _ in $(seq 400); do sleep 0.05; done";
    let mut command = sandbox.command(BINARY, &["run", "--", "sh", "-c", script]);
    let refuse_sendto = || {
        let step = |code: u32, k: u32, jf: u8| sock_filter { code: code as u16, jt: 0, jf, k };
        let mut steps = [
            step(BPF_LD | BPF_W | BPF_ABS, 0, 0),
            step(BPF_JMP | BPF_JEQ | BPF_K, libc::SYS_sendto as u32, 1),
            step(BPF_RET | BPF_K, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32, 0),
            step(BPF_RET | BPF_K, libc::SECCOMP_RET_ALLOW, 0),
        ];
        let filter = sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
        // SAFETY: the filter outlives the calls, which only read it.
        let is_set = unsafe {
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
                && libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &raw const filter) == 0
        };
        if is_set { Ok(()) } else { Err(std::io::Error::last_os_error()) }
    };
    // SAFETY: the closure neither allocates nor takes a lock.
    let mut child = unsafe { command.pre_exec(refuse_sendto) }.spawn().unwrap();
    sandbox.wait_until("[ -e ready ]");
    sandbox.bash(&format!("kill -TERM {}", child.id())).ok();
    assert_eq!(child.wait().unwrap().code(), Some(9));
}
