//! A home with a project in it, and the only environment that the binary gets.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_rtk-like");
pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const CONFIG: &str = ".config/rtk-like/config.toml";
pub const STATE: &str = ".local/state/rtk-like";
pub const FORCE_PUSH: &str = "git push --force origin main";

pub struct Sandbox {
    root: tempfile::TempDir,
    pub home: PathBuf,
    pub project: PathBuf,
    env: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub bytes: Vec<u8>,
    pub out: String,
    pub err: String,
}

impl Ran {
    /// `Null` if nothing was printed.
    #[track_caller]
    pub fn json(&self) -> Value {
        if self.out.is_empty() { Value::Null } else { serde_json::from_str(&self.out).unwrap() }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.status, 0, "{self:?}");
        self
    }

    /// Asserts a failure whose message holds `text`.
    #[track_caller]
    pub fn fails(self, status: i32, text: &str) {
        assert!(self.status == status && self.err.contains(text), "expected {status} and `{text}`: {self:?}");
    }
}

impl Sandbox {
    pub fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let base = root.path().canonicalize().unwrap();
        let (home, project) = (base.join("home"), base.join("home/project"));
        for folder in [&project, &base.join("tmp"), &base.join("bin")] {
            fs::create_dir_all(folder).unwrap();
        }
        std::os::unix::fs::symlink(BINARY, base.join("bin/rtk-like")).unwrap();
        let at = |name: &str| base.join(name).display().to_string();
        let env = [
            ("HOME", at("home")),
            ("TMPDIR", at("tmp")),
            ("RTK_LIKE_SYSTEM", at("etc")),
            ("PATH", at("bin") + ":/usr/bin:/bin"),
            ("LC_ALL", "C".into()),
        ];
        Self { root, home, project, env: env.map(|(name, value)| (name.to_owned(), value)).into() }
    }

    pub fn with_env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    /// A path beside the home: `bin` is on PATH, `etc` is the system's layer.
    pub fn outside(&self, path: &str) -> PathBuf {
        self.root.path().canonicalize().unwrap().join(path)
    }

    /// Writes a file, at a path from the home.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.home.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// The same, and makes it executable.
    pub fn script(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.write(path, content);
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        path
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.home.join(path)).unwrap()
    }

    pub fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).env_clear().envs(self.env.iter().cloned()).current_dir(&self.project);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn finish(mut command: Command, input: &[u8]) -> Ran {
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap()
        });
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ran {
            status: output.status.code().unwrap_or(-1),
            out: text(&output.stdout),
            err: text(&output.stderr),
            bytes: output.stdout,
        }
    }

    pub fn feed(&self, args: &[&str], input: impl AsRef<[u8]>) -> Ran {
        Self::finish(self.command(BINARY, args), input.as_ref())
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        self.feed(args, "")
    }

    pub fn bash(&self, line: &str) -> Ran {
        Self::finish(self.command("bash", &["-c", line]), b"")
    }

    /// Waits, without a deadline that a slow machine could miss by a little, until a shell condition holds.
    #[track_caller]
    pub fn wait_until(&self, condition: &str) {
        self.bash(&format!("for _ in $(seq 1200); do {condition} && exit; sleep 0.05; done; exit 1")).ok();
    }

    /// The reply to a payload, which is sent from the project.
    #[track_caller]
    pub fn hook(&self, payload: &Value) -> Value {
        self.feed(&["hook"], self.placed(payload)).ok().json()
    }

    pub fn placed(&self, payload: &Value) -> String {
        payload.to_string().replace("/home/dev", self.home.to_str().unwrap())
    }

    /// `allow`, `ask` or `block`.
    #[track_caller]
    pub fn verdict(&self, line: &str) -> String {
        self.run(&["explain", "--json", "--", line]).ok().json()["decision"].as_str().unwrap().to_owned()
    }

    /// The line as `rewrite` gives it, or as it was.
    pub fn rewritten(&self, line: &str) -> String {
        let ran = self.run(&["rewrite", line]);
        if ran.status == 0 { ran.out.strip_suffix('\n').unwrap().to_owned() } else { line.to_owned() }
    }

    pub fn log(&self, flags: &[&str]) -> Vec<Value> {
        let ran = self.run(&[&["log", "--json"], flags].concat()).ok();
        ran.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// A payload from the fixtures, with these values at these JSON pointers.
pub fn payload(name: &str, changes: &[(&str, Value)]) -> Value {
    let mut payload: Value =
        serde_json::from_slice(&fs::read(format!("{ROOT}/tests/fixtures/payloads/{name}.json")).unwrap()).unwrap();
    for (pointer, value) in changes {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        payload.pointer_mut(parent).unwrap()[key] = value.clone();
    }
    payload
}

pub fn claude_before(line: &str, mode: &str) -> Value {
    payload("claude-code/pre-tool-use-bash", &[("/tool_input/command", line.into()), ("/permission_mode", mode.into())])
}

pub fn claude_after(line: &str, output: &str) -> Value {
    payload(
        "claude-code/post-tool-use-bash",
        &[("/tool_input/command", line.into()), ("/tool_response/stdout", output.into())],
    )
}

pub fn generic_before(line: &str) -> Value {
    payload("azure-sre-agent/pre-tool-use.proposed.documented", &[("/tool_input/command", line.into())])
}

pub fn cases(name: &str) -> Vec<Value> {
    let text = fs::read_to_string(format!("{ROOT}/tests/fixtures/{name}.jsonl")).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Long output with one line that matters, and a script that prints it.
pub fn noisy() -> String {
    (1..=900)
        .map(|n| if n == 400 { "FATAL: shard 7 is corrupt\n".to_owned() } else { format!("copied item {n}\n") })
        .collect()
}

/// Rows of about fifty characters, no two of which look alike.
pub fn distinct_rows(count: usize) -> String {
    let words = ["cart", "order", "tax", "price", "user", "ledger", "invoice", "refund", "coupon", "stock", "parcel"];
    let word = |n: usize| words[n % words.len()];
    let row =
        |n: usize| format!("row {n} has the {} of a {} before the {} was read\n", word(n), word(n / 11), word(n / 121));
    (0..count).map(row).collect()
}

pub const NOISY: &str = "seq -f 'copied item %g' 900 | sed '400s/.*/FATAL: shard 7 is corrupt/'";

/// The id in the last marker.
#[track_caller]
pub fn id_in(text: &str) -> &str {
    &text.rsplit_once(" show ").unwrap_or_else(|| panic!("no marker in {text}")).1[..10]
}
