//! What a call costs as a whole process, each paired with its floor; keeping for undo; peak memory; and `gain` on a large ledger.

mod home;

use std::fs;
use std::io::{BufWriter, Write};
use std::process::Stdio;
use std::time::Instant;

use home::{BINARY, Home};
use serde_json::json;

const PAIRS: usize = 500;
const RECORDS: u64 = 500_000;
const REPOSITORY: &str = "git init -qb main project; cd project; seq 200 > a; seq 200 > b; git add .
    git -c user.name=Dev -c user.email=dev@example.com commit -qm first; echo changed >> a; touch new1 new2 new3";

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn milliseconds(home: &Home, words: &[&str], input: &[u8]) -> f64 {
    let began = Instant::now();
    home.run(words, input);
    began.elapsed().as_secs_f64() * 1e3
}

/// Taking turns puts both under the same load.
fn compare(home: &Home, name: &str, words: &[&str], floor: &[&str], input: &[u8]) {
    let pairs: Vec<_> =
        (0..PAIRS).map(|_| (milliseconds(home, words, input), milliseconds(home, floor, input))).collect();
    report(name, &pairs);
}

fn report(name: &str, pairs: &[(f64, f64)]) {
    let of = |value: fn(&(f64, f64)) -> f64| median(pairs.iter().map(value).collect());
    println!(
        "{name:28} {:6.2} ms, floor {:5.2} ms, {:5.2} times, {:5.2} ms more",
        of(|pair| pair.0),
        of(|pair| pair.1),
        of(|pair| pair.0 / pair.1),
        of(|pair| pair.0 - pair.1)
    );
}

fn calls(home: &Home) {
    home.run(&["sh", "-ec", REPOSITORY], b"");
    let project = home.0.path().join("project");
    let payload = json!({
        "session_id": "s", "transcript_path": "", "cwd": project, "permission_mode": "default", "hook_event_name": "PreToolUse",
        "tool_name": "Bash", "tool_input": { "command": "git status", "description": "Show the status" }, "tool_use_id": "call",
    });
    let payload = payload.to_string().into_bytes();
    let found = |program: &str| which::which(program).ok().map(|path| path.display().to_string());
    let (cat, git) = (found("cat").unwrap(), found("git").unwrap());
    let status = [&git, "-C", "project", "status"];
    compare(home, "hook", &[BINARY, "hook"], &[&cat], &payload);
    compare(home, "wrapped git status", &[&[BINARY], &status[..]].concat(), &status, b"");
    let Some(tokf) = found("tokf") else { return println!("tokf is not installed") };
    compare(home, "tokf: hook", &[&tokf, "hook", "handle"], &[&cat], &payload);
    compare(home, "tokf: wrapped git status", &[&[&tokf, "run"], &status[..]].concat(), &status, b"");
}

/// A line in the script that Claude Code runs, with the snippet and without. The hook notes it before each run.
fn shell_route(home: &Home) {
    let event = |name: &str| {
        let payload = json!({
            "session_id": "s", "transcript_path": "", "permission_mode": "default", "hook_event_name": name,
            "tool_name": "Bash", "tool_input": { "command": "seq 3" }, "tool_use_id": "call",
        });
        home.run(&["env", "CLAUDE_ENV_FILE=env.sh", BINARY, "hook"], payload.to_string().as_bytes());
    };
    event("SessionStart");
    // The host gives its shell a file.
    let out = home.0.path().join("out");
    let snippet = fs::read_to_string(home.0.path().join("env.sh")).unwrap();
    let time = |files: &str| {
        let script = format!("source /dev/null && {files}: && eval 'seq 3' < /dev/null && pwd -P >| cwd");
        let (mut shell, file) = (home.command(&["bash", "-c", &script]), fs::File::create(&out).unwrap());
        shell.stdin(Stdio::null()).stdout(file.try_clone().unwrap()).stderr(file);
        let began = Instant::now();
        assert!(shell.status().unwrap().success());
        began.elapsed().as_secs_f64() * 1e3
    };
    let pair = |_| {
        event("PreToolUse");
        (time(&snippet), time(""))
    };
    report("a line on the shell route", &(0..PAIRS).map(pair).collect::<Vec<_>>());
    let log = String::from_utf8(home.run(&[BINARY, "log", "--json"], b"").stdout).unwrap();
    assert_eq!(log.matches(r#""route":"shell""#).count(), PAIRS);
}

/// The hook for `rm -r` of 5,000 files of 1 to 3 KB, against linking them. The line itself never runs.
fn undo(home: &Home) {
    const RUNS: usize = 30;
    let project = home.0.path().join("project");
    for number in 0..5000 {
        let folder = project.join(format!("data/{}", number % 50));
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(format!("{number}.txt")), format!("{number:09}\n").repeat(100 + number % 200)).unwrap();
    }
    let payload = json!({
        "session_id": "s", "transcript_path": "", "cwd": project, "permission_mode": "default", "hook_event_name": "PreToolUse",
        "tool_name": "Bash", "tool_input": { "command": "rm -r data" }, "tool_use_id": "call",
    });
    let pair = |run| {
        home.run(&[BINARY, "forget", "--undo"], b"");
        let keeping = milliseconds(home, &[BINARY, "hook"], payload.to_string().as_bytes());
        (keeping, milliseconds(home, &["cp", "-al", "project/data", &format!("linked{run}")], b""))
    };
    report("keeping 5,000 files", &(0..RUNS).map(pair).collect::<Vec<_>>());
    fs::rename(project.join("data"), home.0.path().join("aside")).unwrap();
    let restored = home.run(&["sh", "-c", &format!("cd project && '{BINARY}' undo")], b"").stdout;
    assert!(restored.starts_with(b"restored 5000 files"));
}

fn memory(home: &Home) {
    for (name, script) in [
        ("200 MB of test output", "yes 'test api::case ... ok' | head -c 200000000"),
        ("one line of 50 MB", "head -c 50000000 /dev/zero | tr '\\0' x"),
    ] {
        home.run(&[BINARY, "sh", "-c", &format!("{script}; grep VmHWM /proc/$PPID/status > peak")], b"");
        let peak = fs::read_to_string(home.0.path().join("peak")).unwrap();
        println!("{name:28} peak {:.1} MB", peak.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0);
    }
}

/// Every record is a condensed result, which is the most work that a ledger can give.
fn gain() {
    let home = Home::new();
    let folder = home.0.path().join(".local/state/rtk-like/ledger");
    fs::create_dir_all(&folder).unwrap();
    for day in 0..25 {
        let mut file = BufWriter::new(fs::File::create(folder.join(format!("2027-01-{:02}.jsonl", day + 1))).unwrap());
        for number in day * RECORDS / 25..(day + 1) * RECORDS / 25 {
            let program = ["git", "cargo", "pytest", "npm"][number as usize % 4];
            let record = json!({
                "v": 1, "time": 1_798_761_600_000 + number * 4320, "event": "result", "host": "claude",
                "session": format!("bc69b644-60de-4930-88d4-{:012}", number / 200), "call": format!("toolu_{number:020}"),
                "project": format!("/home/dev/project{}", number % 7), "command": format!("{program} test case_{number}"),
                "program": program, "rule": program, "intent": "Run the tests for the last change", "route": "proxy",
                "status": 0, "failed": false, "duration_ms": 812, "bytes_before": 9000, "bytes_after": 700,
                "tokens_before": 2500, "tokens_after": 190, "id": format!("{number:010}"),
            });
            writeln!(file, "{record}").unwrap();
        }
    }
    let counted: serde_json::Value =
        serde_json::from_slice(&home.run(&[BINARY, "gain", "--json"], b"").stdout).unwrap();
    assert_eq!(counted["calls"], RECORDS);
    let time = median((0..5).map(|_| milliseconds(&home, &[BINARY, "gain"], b"")).collect());
    println!("{:28} {time:6.0} ms", format!("gain on {RECORDS} records"));
}

fn main() {
    let home = Home::new();
    calls(&home);
    shell_route(&home);
    if cfg!(target_os = "linux") {
        undo(&home);
        memory(&home);
    }
    gain();
}
