use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Child;

use crate::sandbox::*;

fn start(sandbox: &Sandbox, script: &str) -> (Child, impl BufRead + use<>) {
    let mut child = sandbox.command(BINARY, &["run", "--", "sh", "-c", script]).spawn().unwrap();
    let output = BufReader::new(child.stdout.take().unwrap());
    (child, output)
}

#[test]
fn changed_output_ends_with_a_marker_and_comes_back_byte_for_byte() {
    let sandbox = Sandbox::new();
    let script = format!("{NOISY}; printf 'bad \\377 byte'");
    let shown = sandbox.run(&["sh", "-c", &script]).ok().out;
    assert!(shown.contains("shard 7 is corrupt") && shown.len() < 1000 && shown.ends_with("]\n"), "{shown}");
    assert_eq!(sandbox.run(&["sh", "-c", &script]).out, shown);
    for id in [id_in(&shown), "last"] {
        assert_eq!(sandbox.run(&["show", id]).ok().bytes, sandbox.bash(&script).bytes);
    }
    assert_eq!(sandbox.run(&["show", "last", "--lines", "2-3"]).out, "copied item 2\ncopied item 3\n");
    assert_eq!(sandbox.run(&["show", "last", "-n", "--grep", "^FATAL"]).out, "400:FATAL: shard 7 is corrupt\n");
    for path in sandbox.bash(&format!("find ~/{STATE}")).ok().out.lines() {
        assert_eq!(std::fs::metadata(path).unwrap().permissions().mode() & 0o077, 0, "{path}");
    }
}

#[test]
fn show_says_what_is_wrong_with_an_id() {
    let sandbox = Sandbox::new();
    sandbox.run(&["show", "0123456789"]).fails(1, "unknown or has expired");
    sandbox.run(&["show", "../config"]).fails(1, "is no id");
    sandbox.run(&["show", "last"]).fails(1, "no output is stored yet");
    sandbox.run(&["show", "last", "--lines", "9-1"]).fails(2, "comes after the last");
}

#[test]
fn short_output_file_reads_and_raw_runs_pass_unchanged() {
    let sandbox = Sandbox::new();
    sandbox.write("project/a.py", noisy());
    assert_eq!(sandbox.run(&["printf", "a\\r\\n\\033[1mb"]).out, "a\r\n\x1b[1mb");
    assert_eq!(sandbox.run(&["cat", "a.py"]).out, noisy());
    assert_eq!(sandbox.feed(&["condense", "--command=nl -ba a.py | sed -n 1,900p"], noisy()).out, noisy());
    assert_eq!(sandbox.bash("RTK_LIKE_RAW=1 rtk-like tail -n 900 < <(cat a.py)").out, noisy());
}

#[test]
fn arguments_and_input_reach_the_program() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run(&["printf", "%s|", "--help", "-h", "", "a b", "--"]).out, "--help|-h||a b|--|");
    assert_eq!(sandbox.feed(&["run", "--", "sh", "-c", "read x; echo $x"], "secret\n").out, "secret\n");
}

#[test]
fn it_ends_as_the_child_did() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run(&["sh", "-c", "exit 101"]).status, 101);
    assert_eq!(start(&sandbox, "kill -TERM $$").0.wait().unwrap().signal(), Some(15));
    sandbox.run(&["no-such-program"]).fails(127, "command not found");
    sandbox.run(&["gian"]).fails(127, "did you mean `rtk-like gain`?");
    let script = sandbox.write("project/script", "exit 7");
    sandbox.run(&["./script"]).fails(126, "Permission denied");
    std::fs::set_permissions(script, PermissionsExt::from_mode(0o755)).unwrap();
    assert_eq!(sandbox.run(&["./script"]).status, 7);
}

#[test]
fn streams_keep_their_order_together_and_stay_apart_otherwise() {
    let sandbox = Sandbox::new();
    let line = "rtk-like sh -c 'for i in 1 2 3; do echo o$i; echo e$i >&2; done'";
    assert_eq!(sandbox.bash(&format!("{line} 2>&1")).out, "o1\ne1\no2\ne2\no3\ne3\n");
    let apart = sandbox.bash(line);
    assert_eq!([apart.out, apart.err], ["o1\no2\no3\n", "e1\ne2\ne3\n"]);
}

#[test]
fn a_quiet_command_shows_what_it_has() {
    let sandbox = Sandbox::new();
    let (mut child, mut output) = start(&sandbox, "echo listening on 8080; exec sleep 60");
    let mut line = String::new();
    output.read_line(&mut line).unwrap();
    assert_eq!((line.as_str(), child.try_wait().unwrap()), ("listening on 8080\n", None));
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn a_signal_is_forwarded_and_the_output_so_far_is_printed() {
    let sandbox = Sandbox::new();
    let (mut child, mut output) =
        start(&sandbox, "trap 'echo stopping; exit 9' TERM; echo partial; touch ready; while :; do sleep 0.05; done");
    sandbox.wait_until("[ -e ready ]");
    sandbox.bash(&format!("kill -TERM {}", child.id())).ok();
    let mut text = String::new();
    output.read_to_string(&mut text).unwrap();
    assert_eq!((text.as_str(), child.wait().unwrap().code()), ("partial\nstopping\n", Some(9)));
}

#[test]
#[cfg(target_os = "linux")]
fn in_a_container_whose_session_and_group_are_led_from_outside_a_late_start_and_a_signal_work() {
    let sandbox = Sandbox::new();
    let in_container =
        |script: &str| sandbox.bash(&format!("unshare -rpf --mount-proc bash -c {}", shell_words::quote(script)));
    if in_container("true").status != 0 {
        return eprintln!("skipped: this machine lets no test make a container of its own");
    }
    sandbox.script(
        sandbox.outside("bin/pytest"),
        "trap 'echo stopping; exit 9' TERM; touch ready; while :; do sleep 0.05; done",
    );
    // The runner asks how old its session is only when it starts well after its hook.
    let reply = sandbox.hook(&claude_before("pytest", "bypassPermissions"));
    assert!(reply["hookSpecificOutput"]["updatedInput"].to_string().contains("rtk-like pytest"), "{reply}");
    let ran = in_container(
        "sleep 0.2; rtk-like pytest & until [ -e ready ]; do kill -0 $! || break; sleep 0.05; done; kill -TERM $!; wait $!",
    );
    assert_eq!((ran.status, ran.out.as_str(), ran.err.as_str()), (9, "stopping\n", ""));
}

#[test]
fn a_stopped_commands_leftovers_do_not_keep_the_reader_waiting() {
    let sandbox = Sandbox::new();
    let (mut child, mut output) =
        start(&sandbox, "(touch ready; until [ -e go ]; do sleep 0.05; done; echo late; touch done); :");
    sandbox.wait_until("[ -e ready ]");
    sandbox.bash(&format!("kill -TERM {}", child.id())).ok();
    assert_eq!((output.read_to_end(&mut Vec::new()).unwrap(), child.wait().unwrap().signal()), (0, Some(15)));
    sandbox.write("project/go", "");
    sandbox.wait_until("[ -e done ]");
}

#[test]
fn an_ignored_signal_stays_ignored() {
    assert_eq!(Sandbox::new().bash("trap '' HUP; rtk-like sh -c 'kill -HUP $$; echo alive'").out, "alive\n");
}

#[test]
fn killing_the_runner_leaves_no_orphan() {
    let sandbox = Sandbox::new();
    let (mut child, mut output) = start(&sandbox, "echo $$; exec sleep 600");
    let mut pid = String::new();
    output.read_line(&mut pid).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    let state = if cfg!(target_os = "linux") { "cut -d ' ' -f 3 /proc/PID/stat" } else { "ps -o stat= -p PID" };
    sandbox.wait_until(&format!("! {} | grep -q '[RSI]'", state.replace("PID", pid.trim())));
}

#[test]
fn a_background_grandchild_is_neither_waited_for_nor_killed() {
    let sandbox = Sandbox::new();
    let (mut child, mut output) = start(&sandbox, "(until [ -e go ]; do sleep 0.05; done; echo late) & echo started");
    assert!(child.wait().unwrap().success());
    sandbox.write("project/go", "");
    let mut text = String::new();
    output.read_to_string(&mut text).unwrap();
    assert_eq!(text, "started\nlate\n");
}

#[test]
fn a_closed_pipe_is_quiet() {
    let sandbox = Sandbox::new();
    sandbox.run(&["seq", "200000"]).ok();
    for line in ["show last", "rules list", "completions bash", "manual", "log --json"] {
        assert_eq!(sandbox.bash(&format!("rtk-like {line} | true")).err, "", "{line}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn memory_does_not_grow_with_a_long_line() {
    let script =
        "head -c 50000000 /dev/zero | tr '\\0' x; echo; grep VmHWM /proc/$PPID/status > peak; echo 'error: last words'";
    let sandbox = Sandbox::new();
    assert!(sandbox.run(&["sh", "-c", script]).ok().out.contains("last words"));
    let kilobytes: u32 = sandbox.read("project/peak").split_whitespace().nth(1).unwrap().parse().unwrap();
    assert!(kilobytes < 32 << 10, "{kilobytes} kB");
}

#[test]
fn parallel_calls_each_get_their_own_original() {
    let sandbox = Sandbox::new();
    std::thread::scope(|scope| {
        for job in 0..20 {
            let sandbox = &sandbox;
            scope.spawn(move || {
                let output = format!("job {job}\n{}", noisy());
                assert_eq!(sandbox.run(&["show", id_in(&sandbox.feed(&["condense"], &output).out)]).out, output);
            });
        }
    });
}

#[test]
fn with_a_read_only_home_a_private_temp_folder_serves_and_with_none_no_id_is_offered() {
    let sandbox = Sandbox::new().with_env("HOME", "/dev/null/home");
    assert_eq!(sandbox.run(&["show", id_in(&sandbox.run(&["sh", "-c", NOISY]).out)]).out, noisy());
    let ran = sandbox.with_env("TMPDIR", "/dev/null/tmp").run(&["sh", "-c", NOISY]).ok();
    assert!(ran.out.ends_with("RTK_LIKE_RAW=1]\n") && !ran.out.contains("show") && ran.err.is_empty(), "{ran:?}");
}

#[test]
fn a_temp_folder_that_others_can_enter_is_not_used() {
    let sandbox = Sandbox::new().with_env("HOME", "/dev/null/home");
    sandbox.bash("mkdir -m 777 $TMPDIR/rtk-like-$(id -u)").ok();
    assert!(sandbox.run(&["sh", "-c", NOISY]).out.ends_with("RTK_LIKE_RAW=1]\n"));
}
