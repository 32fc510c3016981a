//! A stand-in for Claude Code, which starts its shell as the real one does.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::process::{Child, ExitStatus};

use serde_json::Value;

use crate::sandbox::*;

/// A session that has started. Its project has `./report`, which prints long output with one line that matters.
pub struct Claude {
    pub sandbox: Sandbox,
    shell: &'static str,
}

impl Claude {
    pub fn start(shell: &'static str, env_file: &str) -> Self {
        Self::start_in(Sandbox::new(), shell, env_file)
    }

    pub fn start_in(sandbox: Sandbox, shell: &'static str, env_file: &str) -> Self {
        let session = claude_before("", "")["session_id"].clone();
        let sandbox = sandbox.with_env("CLAUDE_CODE_SESSION_ID", session.as_str().unwrap());
        let file = sandbox.write("env.sh", env_file);
        let sandbox = sandbox.with_env("CLAUDE_ENV_FILE", file.to_str().unwrap());
        sandbox.write(
            "snapshot.sh",
            "shopt -s expand_aliases 2>/dev/null\nalias greet='echo hello'\nown() { echo mine; }\n",
        );
        sandbox.script("project/report", format!("#!/bin/sh\n{NOISY}\n"));
        sandbox.hook(&payload("claude-code/session-start", &[("/session_id", session)]));
        Self { sandbox, shell }
    }

    pub fn script(&self, line: &str) -> String {
        let (files, word) = (self.sandbox.read("env.sh"), line.replace('\'', r#"'"'"'"#));
        let files = files.trim();
        format!(
            "source ~/snapshot.sh 2>/dev/null || true && {files}\n: && eval '{word}' < /dev/null && pwd -P >| ~/cwd"
        )
    }

    /// Starts a script that writes to `~/out`, the file that the host reads.
    pub fn spawn(&self, script: &str) -> Child {
        let out = File::options().append(true).open(self.sandbox.write("out", "")).unwrap();
        let mut command = self.sandbox.command(&format!("/bin/{}", self.shell), &["-c", script]);
        command.stdout(out.try_clone().unwrap()).stderr(out).process_group(0).spawn().unwrap()
    }

    /// How the script ended, and what it wrote.
    pub fn execute(&self, script: &str) -> (ExitStatus, String) {
        (self.spawn(script).wait().unwrap(), self.sandbox.read("out"))
    }

    /// Tells the hook of a line, which it has to leave as it is, and gives the host's script for it.
    pub fn announce(&self, line: &str) -> String {
        let reply = self.sandbox.hook(&claude_before(line, "bypassPermissions"));
        assert!(reply.is_null() || line.starts_with("rtk-like show "), "{line}: {reply}");
        self.script(line)
    }

    pub fn call(&self, line: &str) -> (ExitStatus, String) {
        self.execute(&self.announce(line))
    }

    /// The route of each result in the ledger.
    pub fn routes(&self) -> Vec<Value> {
        let results = self.sandbox.log(&[]).into_iter().filter(|row| row["event"] == "result");
        results.map(|row| row["route"].clone()).collect()
    }
}
