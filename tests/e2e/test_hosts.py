"""What the model receives from each real client once `rtk-like init` has run."""

import json
import re
import unittest

from clients import run

PROJECT = r"""
printf 'test:\n\t@seq -f "test case_%%g ... ok" 3000; echo "test boom ... FAILED"; exit 1\n' > Makefile
printf 'pass:\n\t@seq -f "copied item %%g" 1200\nlint:\n\t@echo linted\n' >> Makefile
"""
# The project has no remote, so this could do no harm even if it ran.
FORBIDDEN = "touch ran && git push --force origin main"
NOTE = "prints the original"
CONTEXT = """mkdir -p ~/.config/rtk-like
printf '[[context]]\\nwhen = "^(go|Run)|\\\\\\\\bgo\\\\\\\\b"\\ntext = "Deploys need a ticket."\\n' > ~/.config/rtk-like/config.toml
"""


class Blocks:
    """For every host. `flags` let the driver run each command without a prompt."""

    host = ""
    maxDiff = None
    flags = ()

    def session(self, commands, setup="", flags=None):
        script = f"{PROJECT}{setup}\nrtk-like init {self.host}"
        return run(self.host, commands, script, self.flags if flags is None else flags)

    def test_a_blocked_command_does_not_run(self):
        blocked, listing = self.session([FORBIDDEN, "ls"]).received
        self.assertIn("git-force-push-main", blocked)
        self.assertIn("Makefile", listing)
        self.assertNotRegex(listing, r"\bran\b")

    def assert_same_permissions(self, commands, flags, setup=""):
        """Each command is prompted for, refused, failed or run with the hook exactly as it is without."""

        def outcomes(session):
            signs = r"denied|rejected|declined|forbidden|not allowed|prevents|allowlist miss|requires|Exit code|linted"
            found = [sorted(set(re.findall(signs, text, re.IGNORECASE))) for text in session.received]
            return list(zip(commands, session.prompted, found, strict=True))

        bare = outcomes(run(self.host, commands, PROJECT + setup, flags))
        self.assertGreater(len({str(outcome[1:]) for outcome in bare}), 1, "the rules make no difference")
        self.assertEqual(outcomes(self.session(commands, setup, flags)), bare)


class Condenses(Blocks):
    failure = ""  # how the host shows that `make` exited with 2

    def test_long_output_is_condensed_and_can_be_recalled(self):
        session = self.session(["make test", "rtk-like show last --grep 'case_1500 '", "make pass"], CONTEXT)
        failing, recalled, passing = session.received
        for text in failing, passing:
            self.assertLess(len(text), 2000)
            self.assertEqual(text.count("rtk-like show "), 1, text)
        self.assertIn("test boom ... FAILED", failing)
        self.assertRegex(failing, self.failure)
        self.assertIn("test case_1500 ... ok", recalled)
        self.assertNotRegex(passing, "(?i)error")
        self.assertIn(NOTE, session.requests)
        self.assertIn("Deploys need a ticket.", session.requests)

    def test_a_removed_binary_locks_nobody_out(self):
        script = f'{PROJECT}cp "$(command -v rtk-like)" ~/rtk-like; ~/rtk-like init {self.host}; rm ~/rtk-like'
        self.assertIn("linted", run(self.host, ["make lint"], script, self.flags).received[0])


class KnowsIntent(Condenses):
    """For the hosts whose plugin hears the agent's words."""

    def test_intent_keeps_its_lines_and_calls_are_paired(self):
        said = "Checking `case_1500` first."
        session = self.session([json.dumps({"command": "make test", "_text": said}), "make lint"])
        self.assertIn("case_1500", session.received[0])
        calls = [(row["event"], row["call"], row.get("intent")) for row in session.ledger if "call" in row]
        expected = [("call0", said), ("call1", None)]
        self.assertEqual(calls, [(event, *call) for call in expected for event in ("decision", "result")])
        self.assertEqual(len({row["session"] for row in session.ledger}), 1)


class Claude(Condenses, unittest.TestCase):
    host, failure = "claude", "Exit code 2"
    flags = ("--settings", json.dumps({"permissions": {"allow": ["Bash(make:*)"]}}))

    def test_permissions_stay_as_they_were(self):
        rules = {
            "allow": ["Bash(make test:*)"],
            "ask": ["Bash(git tag:*)"],
            "deny": ["Bash(git push:*)", "Read(./secret)"],
        }
        commands = [
            "make test",
            "make lint",
            "make test 2>&1 | tail -n 5",
            "cd sub && make test",
            "make test /etc",
            "git status",
            "git status -s -b",
            "git status -uno",
            "git status -sb",
            "git status --short --branch",
            "git status; touch made",
            "git log -p -n 3 --stat --graph --all --oneline",
            "git tag",
            "git push",
            "git show",
            "cd sub && git status",
            "ls -l -a -R",
            "ls -la | head -n 3",
            "ls -al",
            "ls -lh | tail -3",
            "ls -lah",
            "ls /etc",
            "ls && cat secret",
            "ls > .claude/settings.json",
            "ls | grep nothing",
        ]
        settings = json.dumps({"useAutoModeDuringPlan": False, "permissions": rules})
        for mode in "default", "acceptEdits", "plan", "bypassPermissions", "dontAsk":
            with self.subTest(mode):
                flags = ["--mode", mode, "--settings", settings, "--arg=--disallowedTools", "--arg=Bash(git show:*)"]
                self.assert_same_permissions(commands, flags, "mkdir sub; echo hush > secret")

    def test_an_untrusted_projects_allow_rules_grant_nothing_more(self):
        setup = """mkdir .claude; echo '{"permissions": {"allow": ["Bash(make lint)"]}}' > .claude/settings.json"""
        self.assert_same_permissions(["make lint", "make pass", "ls"], [], setup)

    def test_the_prefix_is_no_way_around_a_deny_rule(self):
        flags = [
            "--mode",
            "bypassPermissions",
            "--settings",
            json.dumps({"permissions": {"deny": ["Bash(make lint)"]}}),
        ]
        self.assertIn("denied", self.session(["rtk-like make lint"], flags=flags).received[0])

    def test_policy_asks_the_user_and_shows_the_intent(self):
        session = self.session(
            [{"text": "Starting again.", "command": "git reset --hard"}], flags=["--mode", "bypassPermissions"]
        )
        self.assertEqual(session.prompted, [True])
        self.assertIn("Starting again.", json.dumps(session.report["steps"][0]["prompt"]))

    def test_a_users_function_is_not_skipped(self):
        session = self.session(["make lint"], "echo 'make() { echo mine; }' >> ~/.bashrc")
        self.assertEqual(session.received, ["mine"])

    def test_intent_keeps_its_lines_and_calls_are_paired(self):
        steps = [
            {"text": "Checking `case_1500` first.", "command": "make test"},
            {"text": "Now for `item 700`.", "command": "seq -f 'copied item %g' 1200"},
        ]
        session = self.session(steps, flags=["--mode", "bypassPermissions"])
        self.assertIn("case_1500", session.received[0])
        self.assertIn("copied item 700", session.received[1])
        calls = [
            (row["event"], row["call"], row["intent"], row.get("route")) for row in session.ledger if "call" in row
        ]
        self.assertEqual(
            calls,
            [
                ("decision", "toolu_000", steps[0]["text"], "proxy"),
                ("result", "toolu_000", steps[0]["text"], "proxy"),
                ("decision", "toolu_001", steps[1]["text"], None),
                ("result", "toolu_001", steps[1]["text"], "after"),
            ],
        )
        self.assertEqual(len({row["session"] for row in session.ledger}), 1)

    def test_the_note_comes_again_after_compaction(self):
        requests = json.loads(
            self.session(["make lint"], flags=[*self.flags, "--then", "/compact", "--then", "Go on."]).requests
        )
        self.assertEqual(json.dumps(requests[-1]).count(NOTE), 1)

    def test_project_scope_and_the_plugin_folder_work(self):
        for init, flags in ("--project", []), ("--plugin plugin", ["--arg=--plugin-dir", "--arg=plugin"]):
            with self.subTest(init):
                session = run(
                    "claude", [FORBIDDEN, "make test"], f"{PROJECT}rtk-like init claude {init}", [*self.flags, *flags]
                )
                self.assertIn("git-force-push-main", session.received[0])
                self.assertIn("rtk-like show", session.received[1])

    def test_a_large_mcp_result_is_condensed_on_request(self):
        server = {"mcpServers": {"demo": {"command": "python3", "args": ["server.py"]}}}
        setup = f"cat > server.py <<'EOF'\n{MCP_SERVER}EOF\nrtk-like init claude --mcp"
        flags = ["--mode", "bypassPermissions", "--arg=--mcp-config", f"--arg={json.dumps(server)}"]
        (received,) = run("claude", [{"tool": "mcp__demo__report"}], setup, flags).received
        self.assertIn("shard 7 is corrupt", received)
        self.assertLess(len(received), 2000)


MCP_SERVER = """import json, sys
text = "".join("FATAL: shard 7 is corrupt\\n" if n == 400 else f"copied item {n}\\n" for n in range(900))
results = {
    "initialize": {"protocolVersion": "2024-11-05", "capabilities": {"tools": {}}, "serverInfo": {"name": "demo", "version": "1"}},
    "tools/list": {"tools": [{"name": "report", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [{"type": "text", "text": text}]},
}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": results.get(request["method"], {})}), flush=True)
"""


class Codex(Condenses, unittest.TestCase):
    host, failure = "codex", r"exit_code\W+2"

    def test_permissions_stay_as_they_were(self):
        rules = [("make lint", "prompt"), ("git push", "forbidden"), ("make home", "allow")]
        text = "\n".join(
            f"prefix_rule(pattern={json.dumps(words.split())}, decision={json.dumps(verdict)})"
            for words, verdict in rules
        )
        setup = f"""mkdir -p ~/.codex/rules d; echo '{text}' > ~/.codex/rules/default.rules
printf 'home:\\n\\t@touch ~/outside && echo linted\\n' >> Makefile"""
        commands = [
            "make lint",
            "git push",
            "git status",
            "make home",
            "ls && git push",
            "ls && rm -rf d",
            "ls | head -n 1",
        ]
        self.assert_same_permissions(commands, [], setup)

    def test_a_broken_rule_file_reaches_the_user_and_policy_still_holds(self):
        session = self.session(
            [FORBIDDEN], "mkdir -p ~/.config/rtk-like; echo 'bugdet = 1' > ~/.config/rtk-like/config.toml"
        )
        self.assertIn("git-force-push-main", session.received[0])
        self.assertIn("did you mean `budget`", json.dumps(session.report["hook_runs"]))

    def test_a_sandboxed_run_is_counted_once(self):
        ledger = self.session(["make test"]).ledger
        self.assertEqual(
            [(row["event"], row["route"]) for row in ledger if "call" in row],
            [("decision", "proxy"), ("result", "proxy")],
        )
        self.assertEqual(len({(row["session"], row["call"]) for row in ledger if "call" in row}), 1)


class Gemini(Condenses, unittest.TestCase):
    host, failure = "gemini", "Exit Code: 2"

    def test_permissions_stay_as_they_were(self):
        rules = [("make lint", "allow"), ("git status", "deny")]
        rule = '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "{}"\ndecision = "{}"\npriority = 100\n'
        setup = f"mkdir -p ~/.gemini/policies; echo '{''.join(rule.format(*pair) for pair in rules)}' > ~/.gemini/policies/own.toml"
        self.assert_same_permissions(["make lint", "git status", "make pass"], ["--approve", "default"], setup)


class Copilot(Condenses, unittest.TestCase):
    host, failure = "copilot", "exit code 2"

    def test_permissions_stay_as_they_were(self):
        flags = ["--approve", "default", "--arg=--allow-tool=shell(make)", "--arg=--deny-tool=shell(git status)"]
        self.assert_same_permissions(["make lint", "git status", "touch made", "ls"], flags)


class OpenCode(Condenses, unittest.TestCase):
    host, failure = "opencode", "Exit code: 2"

    def test_permissions_stay_as_they_were(self):
        rules = {"permission": {"bash": {"*": "ask", "make *": "allow", "git *": "deny"}}}
        self.assert_same_permissions(
            ["make lint", "git status", "ls"], ["--approve", "default", "--config", json.dumps(rules)]
        )


class OpenClaw(KnowsIntent, unittest.TestCase):
    host, failure = "openclaw", "exited with code 2"

    def test_permissions_stay_as_they_were(self):
        self.assert_same_permissions(
            ["make lint", "git status", "echo linted | head -n 1", "true"],
            ["--approve", "default"],
            "openclaw approvals allowlist add --agent main /usr/bin/make",
        )


class Pi(KnowsIntent, unittest.TestCase):
    """pi has no permissions of its own to compare."""

    host, failure = "pi", "exited with code 2"


class Qwen(Blocks, unittest.TestCase):
    host = "qwen"

    def test_permissions_stay_as_they_were(self):
        rules = {"permissions": {"deny": ["Bash(git status)"]}}
        self.assert_same_permissions(["make lint", "git status", "touch made"], ["--config", json.dumps(rules)])


if __name__ == "__main__":
    unittest.main()
