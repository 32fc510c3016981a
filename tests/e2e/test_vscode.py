"""VS Code's agent mode. A session takes about a minute, so each test asks several things of one."""

import json
import subprocess
import unittest
from pathlib import Path

from clients import client, run, step
from promises import CONTEXT, NOTE, PROJECT, CondensesFailures

RULES = """mkdir -p ~/.config/rtk-like
cat > ~/.config/rtk-like/config.toml <<'END'
[[rule]]
id = "test-block"
match = "touch forbidden"
action = "block"
[[rule]]
id = "test-ask"
match = "touch asked"
action = "ask"
END
"""
# The first prompt is where the user switches on the auto-approve list.
OPT_IN = "true"
SKIPPED = "chose to skip"


def settings(values):
    return ["--config", json.dumps(values)]


def approving(rules):
    return ["--approve", "default", *settings({"chat.tools.terminal.autoApprove": rules})]


def prompts(session):
    return [json.loads(line) for line in session.report["stdout"].splitlines()]


class Editor:
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        if not Path("/usr/bin/chromium").exists():
            raise unittest.SkipTest("VS Code is driven through /usr/bin/chromium")
        client("vscode-user")
        # What the package's install script would do, without compiling anything.
        for folder in ("lib/vscode", "lib/vscode/extensions"):
            if not (client("vscode") / folder / "node_modules").exists():
                flags = ["--silent", "--ignore-scripts", "--no-audit", "--no-fund", "--omit=dev"]
                subprocess.run(["npm", "install", *flags], cwd=client("vscode") / folder, check=True)

    def session(self, commands, setup="", flags=()):
        return run("vscode", commands, f"{PROJECT}{setup}\nrtk-like init vscode", flags)


class VsCode(Editor, unittest.TestCase):
    def test_policy_blocks_and_asks_in_every_tool_that_runs_a_line(self):
        task = {"label": "t", "type": "shell", "command": "touch", "args": ["forbidden"]}
        commands = [
            OPT_IN,
            "touch forbidden",
            step("run_in_terminal", command="sh", explanation="Open a shell", goal="Check", mode="async"),
            step("send_to_terminal", id="$ID", command="touch forbidden"),
            step("create_and_run_task", workspaceFolder="/nowhere", task=task),
            "touch asked",
            "touch unasked",
            "ls",
        ]
        # VS Code's hook folder stays where it is when the CLI's is moved.
        setup = f"{RULES}export COPILOT_HOME=~/elsewhere"
        session = self.session(commands, setup, approving({"touch": True, "sh": True}))
        _, typed, _, sent, tasked, asked, _, listing = session.received
        for blocked in typed, sent, tasked:
            self.assertIn("test-block", blocked)
        self.assertIn(SKIPPED, asked)
        self.assertIn("test-ask", prompts(session)[-1]["text"])
        self.assertEqual(listing.split(), ["Makefile", "unasked"])

    def test_prompts_and_what_they_offer_stay_as_they_were(self):
        commands = [OPT_IN, "ls", "git status", "make pass", "make lint", "make test", "git log", "ls && make lint"]
        rules = {"make pass": True, "make lint": False, "rtk-like": True}
        flags = approving({**rules, "/^git log$/": {"approve": False, "matchCommandLine": True}})
        bare, hooked = run("vscode", commands, PROJECT, flags), self.session(commands, flags=flags)
        for session in bare, hooked:
            ran = [command for command, text in zip(commands, session.received) if SKIPPED not in text]
            self.assertEqual(ran, ["ls", "git status", "make pass"])
        self.assertEqual(prompts(hooked), prompts(bare))
        self.assertIn("rtk-like show ", hooked.received[3])

    def test_a_removed_binary_locks_nobody_out(self):
        script = f'{PROJECT}cp "$(command -v rtk-like)" ~/gone; ~/gone init vscode; rm ~/gone'
        self.assertEqual(run("vscode", ["make lint"], script).received, ["linted"])


class VsCodeBash(CondensesFailures, Editor, unittest.TestCase):
    shell = "bash"
    # VS Code often gives the model no exit status, with or without the hook. That leaves make's own line, and `$?`.
    failure = "make: .* Error 2"
    takes_scripts = False

    def session(self, commands, setup=""):
        flags = settings({"terminal.integrated.defaultProfile.linux": self.shell})
        # $SHELL is bash, so `init` would not start a file for zsh.
        return super().session(commands, f"touch ~/.{self.shell}rc\n{setup}", flags)

    def test_output_is_condensed_and_the_shell_stays_the_users(self):
        own = f"""echo 'alias ls="echo my alias"; git() {{ echo my function; }}' > ~/.{self.shell}rc\n"""
        commands = [
            "make test",
            "echo $?",
            "rtk-like show last --grep 'case_1500 '",
            "sleep 4; make lint && make pass",
            "sleep 4; echo late",
            "ls",
            "git status",
            "make pass | wc -l",
            "cat > written <<E\nmake pass\nE\nmake pass",
            "cat written",
            "cd .git && KEPT=yes && make -C .. pass",
            'echo "${PWD##*/} $KEPT"',
        ]
        session = self.session(commands, CONTEXT + own)
        received = [text.strip() for text in session.received]
        failing, status, recalled, slow, late, aliased, shadowed, counted, _, written, passing, state = received
        for text in failing, slow, passing:
            self.assertLess(len(text), 2000)
            self.assertEqual(text.count("rtk-like"), 1, text)
        self.assertIn("test boom ... FAILED", failing)
        self.assertIn("test case_1500 ... ok", recalled)
        exact = [status, late, aliased, shadowed, counted, written, state]
        self.assertEqual(exact, ["2", "late", "my alias", "my function", "1200", "make pass", ".git yes"])
        self.assertIn(NOTE, session.requests)
        self.assertIn("Deploys need a ticket.", session.requests)
        rows = [row for row in session.ledger if row.get("command") == "make test"]
        self.assertEqual([(row["event"], row["host"]) for row in rows], [("decision", "vscode"), ("result", "vscode")])


@unittest.skipUnless(Path("/usr/bin/zsh").exists(), "needs zsh")
class VsCodeZsh(VsCodeBash):
    shell = "zsh"
