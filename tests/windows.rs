//! The binary on Windows, in a throw-away profile whose path has a blank.

#![cfg(windows)]

use std::io::Write;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf, absolute};
use std::process::{Command, Output, Stdio};
use std::time::Duration;
use std::{env, fs};

use serde_json::{Value, json};

struct Profile {
    _root: tempfile::TempDir,
    home: PathBuf,
}

impl Profile {
    /// With the binary on PATH, and `child.cmd`, which gives its arguments to the test `child`.
    fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let home = root.path().join("Dev One");
        ["bin", "project", "temp"].iter().for_each(|name| fs::create_dir_all(home.join(name)).unwrap());
        fs::copy(absolute(env!("CARGO_BIN_EXE_rtk-like")).unwrap(), home.join("bin/rtk-like.exe")).unwrap();
        let script = format!("@\"{}\" --exact child --ignored -- %*\r\n", env::current_exe().unwrap().display());
        fs::write(home.join("bin/child.cmd"), script).unwrap();
        Self { _root: root, home }
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        let (mut command, at) = (Command::new(program.as_ref()), |name: &str| self.home.join(name));
        let system = PathBuf::from(env::var_os("SystemRoot").unwrap()).join("System32");
        let is_the_systems =
            |name: &str| ["SYSTEMROOT", "COMSPEC", "PATHEXT"].contains(&name) || name.starts_with("WINE");
        command.env_clear().envs(env::vars().filter(|(name, _)| is_the_systems(&name.to_uppercase())));
        command.env("PATH", env::join_paths([at("bin"), system]).unwrap()).env("USERPROFILE", &self.home);
        command.envs([("APPDATA", at("roaming")), ("LOCALAPPDATA", at("local")), ("TMP", at("temp"))]);
        command.current_dir(at("project")).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn product(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(self.home.join(r"bin\rtk-like.exe"));
        command.args(arguments);
        command
    }

    fn run(&self, arguments: &[&str]) -> Output {
        finish(self.product(arguments), "")
    }

    fn payload(&self, name: &str, tool: &str, line: &str) -> Value {
        let path = format!("{}/tests/fixtures/payloads/claude-code/{name}.json", env!("CARGO_MANIFEST_DIR"));
        let mut payload: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        (payload["cwd"], payload["tool_name"]) = (json!(self.home.join("project")), json!(tool));
        payload["tool_input"]["command"] = json!(line);
        payload
    }

    fn hook(&self, payload: &Value) -> Value {
        answer(&finish(self.product(&["hook"]), &payload.to_string()))
    }

    #[track_caller]
    fn wait_for(&self, file: &str) -> PathBuf {
        let path = self.home.join("project").join(file);
        wait_until(|| path.exists());
        path
    }
}

fn finish(mut command: Command, input: &str) -> Output {
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

#[track_caller]
fn answer(ran: &Output) -> Value {
    assert!(ran.status.success(), "{ran:?}");
    serde_json::from_slice::<Value>(&ran.stdout).unwrap_or_default()["hookSpecificOutput"].take()
}

#[track_caller]
fn wait_until(holds: impl Fn() -> bool) {
    for _ in 0..1200 {
        if holds() {
            return;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    panic!("it never came to hold");
}

fn noisy() -> String {
    let line = |n| if n == 400 { "FATAL: shard 7 is corrupt\r\n".to_owned() } else { format!("copied item {n}\r\n") };
    (1..=900).map(line).collect()
}

#[test]
#[ignore = "it is the program that the other tests start"]
fn child() {
    let arguments: Vec<_> = env::args().skip_while(|word| word != "--").skip(1).collect();
    match arguments.first().map(String::as_str) {
        Some("exit") => std::process::exit(arguments[1].parse().unwrap()),
        Some("stay") => {
            let held = fs::File::create("held").unwrap();
            held.lock().and_then(|()| fs::write("started", "")).unwrap();
            std::thread::sleep(Duration::from_secs(120));
        }
        Some(_) => fs::write("arguments", json!(arguments).to_string()).unwrap(),
        None => {}
    }
}

#[test]
fn the_hook_stops_lines_of_both_shells_and_rewrites_none() {
    let profile = Profile::new();
    let before = |tool, line| profile.hook(&profile.payload("pre-tool-use-bash", tool, line));
    assert_eq!(before("Bash", "git.exe push -f origin main")["permissionDecision"], "deny");
    assert_eq!(before("PowerShell", r"Remove-Item -Recurse C:\")["permissionDecision"], "deny");
    assert_eq!(before("PowerShell", "rm -r $env:USERPROFILE")["permissionDecision"], "deny");
    assert_eq!(before("PowerShell", r"rm -r .\dist"), Value::Null);
    assert_eq!(before("Bash", "git status"), Value::Null);
}

#[test]
fn the_hook_condenses_a_result_of_powershell() {
    let profile = Profile::new();
    let mut payload = profile.payload("post-tool-use-bash", "PowerShell", r".\copy.ps1");
    payload["tool_response"]["stdout"] = json!(noisy());
    let text = profile.hook(&payload)["updatedToolOutput"]["stdout"].take().to_string();
    assert!(text.contains("shard 7") && text.len() < 2000, "{text}");
    assert_eq!(profile.run(&["show", "last"]).stdout, noisy().as_bytes());
}

#[test]
fn run_condenses_and_show_gives_the_original_with_its_line_ends() {
    let profile = Profile::new();
    fs::write(profile.home.join("project/log"), noisy()).unwrap();
    fs::write(profile.home.join("bin/suite.cmd"), "@type log\r\n@exit /b 3\r\n").unwrap();
    let ran = profile.run(&["suite"]);
    let text = String::from_utf8_lossy(&ran.stdout);
    assert!(ran.status.code() == Some(3) && text.contains("shard 7") && text.len() < 2000, "{ran:?}");
    assert_eq!(profile.run(&["show", "last"]).stdout, noisy().as_bytes());
    assert!(profile.home.join("local/rtk-like/originals-v1").is_dir());
    assert_eq!(profile.run(&["no-such-program"]).status.code(), Some(127));
}

#[test]
fn a_status_too_large_for_a_byte_is_kept() {
    let (profile, child) = (Profile::new(), env::current_exe().unwrap());
    for (form, status) in [("proxy", 300), ("run", 300), ("run", 0xC000_013A_u32.cast_signed())] {
        let words = [form, child.to_str().unwrap(), "--exact", "child", "--ignored", "--", "exit", &status.to_string()];
        assert_eq!(profile.run(&words).status.code(), Some(status), "{form}");
    }
}

#[test]
fn a_batch_file_is_found_and_gets_its_arguments_as_they_were() {
    let profile = Profile::new();
    let arguments = ["a b", "", "x&y", "(z)", r"C:\dir\", "a|b", "é日本", "-k=1,2"];
    let ran = profile.run(&[&["child"], &arguments[..]].concat());
    assert!(ran.status.success(), "{ran:?}");
    assert_eq!(fs::read_to_string(profile.wait_for("arguments")).unwrap(), json!(arguments).to_string());
}

#[test]
fn a_killed_runner_leaves_no_orphan() {
    let profile = Profile::new();
    let mut runner = profile.product(&["child", "stay"]).spawn().unwrap();
    profile.wait_for("started");
    let is_gone = || fs::File::open(profile.wait_for("held")).unwrap().try_lock().is_ok();
    assert!(!is_gone());
    runner.kill().and_then(|()| runner.wait()).unwrap();
    wait_until(is_gone);
}

#[test]
fn init_writes_a_hook_that_starts_from_a_path_with_a_blank() {
    let profile = Profile::new();
    let settings = profile.home.join(".claude/settings.json");
    fs::create_dir(profile.home.join(".claude")).and_then(|()| fs::write(&settings, "{\r\n}\r\n")).unwrap();
    assert!(profile.run(&["init", "claude"]).status.success());
    let written: Value = serde_json::from_slice(&fs::read(&settings).unwrap()).unwrap();
    let line = written["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    let mut cmd = profile.command("cmd");
    cmd.raw_arg(format!("/d /s /c \"{line}\""));
    let payload = profile.payload("pre-tool-use-bash", "Bash", "git push -f origin main");
    assert_eq!(answer(&finish(cmd, &payload.to_string()))["permissionDecision"], "deny", "{line}");

    let doctor = profile.run(&["doctor"]);
    assert!(doctor.status.success(), "{}", String::from_utf8_lossy(&doctor.stdout));
    assert!(profile.run(&["init", "--uninstall"]).status.success());
    assert_eq!(fs::read_to_string(&settings).unwrap(), "{\r\n}\r\n");
}

#[test]
fn what_a_line_of_powershell_or_cmd_destroys_comes_back() {
    let profile = Profile::new();
    let at = |name: &str| profile.home.join("project").join(name);
    fs::create_dir_all(at(r"data\empty")).unwrap();
    for name in [r"data\a é.csv", "notes.md", "Plan.txt"] {
        fs::write(at(name), name).unwrap();
    }
    let written = fs::metadata(at("notes.md")).unwrap().modified().unwrap();
    let line = r"Remove-Item -Recurse .\data; Set-Content notes.md new; cmd /c 'del *.TXT'";
    assert_eq!(profile.hook(&profile.payload("pre-tool-use-bash", "PowerShell", line)), Value::Null);
    // Wine has no PowerShell, so cmd does what the line says.
    let mut cmd = profile.command("cmd");
    cmd.raw_arg("/d /c \"rd /s /q data & echo new> notes.md & del *.TXT\"");
    assert!(finish(cmd, "").status.success() && !at("data").exists() && !at("Plan.txt").exists());

    let undone = profile.run(&["undo"]);
    assert!(undone.status.success() && at(r"data\empty").is_dir(), "{undone:?}");
    for name in [r"data\a é.csv", "notes.md", "Plan.txt"] {
        assert_eq!(fs::read_to_string(at(name)).unwrap(), name);
    }
    assert_eq!(fs::metadata(at("notes.md")).unwrap().modified().unwrap(), written);
    assert!(profile.run(&["undo"]).status.success());
    assert_eq!(fs::read_to_string(at("notes.md")).unwrap().trim(), "new");
}
