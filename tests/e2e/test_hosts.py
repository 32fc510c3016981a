"""The hosts that need no file of their own."""

import json
import unittest

from clients import step
from promises import Blocks, Condenses, KnowsIntent
from rules import BLOCKED, RULE

FILES = "D=src/some/long/folder; mkdir -p $D; for n in $(seq 60); do seq -f 'needle %g' 3 > $D/$n.txt; done"
FAILURE = "test boom ... FAILED"


class OtherTools:
    def assert_condensed(self, steps, flags=None):
        """Each step comes with a fact that its result has to keep beside a marker, or with None."""
        received = self.session([call for call, _ in steps], FILES, flags).received
        for (_, fact), text in zip(steps, received, strict=True):
            if fact:
                self.assertIn(fact, text)
                self.assertIn("rtk-like show", text)


class Gemini(OtherTools, Condenses, unittest.TestCase):
    host, failure = "gemini", "Exit Code: 2"

    def test_listings_and_background_output_are_condensed(self):
        start = step("run_shell_command", command="sleep 1; make test", is_background=True)
        read = step("read_background_output", pid="$PID", delay_ms=3000)
        self.assert_condensed([(step("glob", pattern="**/*.txt"), "60.txt"), (start, None), (read, FAILURE)])

    def test_permissions_stay_as_they_were(self):
        rules = [("make lint", "allow"), ("git status", "deny")]
        rule = '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "{}"\ndecision = "{}"\npriority = 100\n'
        setup = f"mkdir -p ~/.gemini/policies; echo '{''.join(rule.format(*pair) for pair in rules)}' > ~/.gemini/policies/own.toml"
        self.assert_same_permissions(["make lint", "git status", "make pass"], ["--approve", "default"], setup)


class Copilot(OtherTools, Condenses, unittest.TestCase):
    host, failure = "copilot", "exit code 2"

    def test_background_output_is_condensed(self):
        steps = [
            (step("bash", command="sleep 3; make test", mode="async", description="test"), None),
            (step("read_bash", shellId="$ID", delay=9), FAILURE),
        ]
        self.assert_condensed(steps)

    def test_permissions_stay_as_they_were(self):
        flags = ["--approve", "default", "--arg=--allow-tool=shell(make)", "--arg=--deny-tool=shell(git status)"]
        self.assert_same_permissions(["make lint", "git status", "touch made", "ls"], flags)


class OpenCode(OtherTools, Condenses, unittest.TestCase):
    host, failure = "opencode", "Exit code: 2"

    def test_listings_are_condensed(self):
        self.assert_condensed([(step("glob", pattern="**/*.txt"), "60.txt")])

    def test_permissions_stay_as_they_were(self):
        rules = {"permission": {"bash": {"*": "ask", "make *": "allow", "git *": "deny"}}}
        self.assert_same_permissions(
            ["make lint", "git status", "ls"], ["--approve", "default", "--config", json.dumps(rules)]
        )


class OpenClaw(OtherTools, KnowsIntent, unittest.TestCase):
    host, failure = "openclaw", "exited with code 2"
    cut_notice = "OpenClaw cut this output"

    def test_the_models_program_is_judged_and_gets_whole_output(self):
        def program(line, expression):
            # Left to itself, code mode sends a command to the background after a second.
            code = f"const result = await exec({{ command: '{line}', yieldMs: 60000 }}); return {expression};"
            return step("exec", code=code)

        steps = [
            program(BLOCKED, "result"),
            program("make pass", "result.aggregated.match(/copied item/g).length"),
            program("ls", "result.aggregated"),
        ]
        session = self.session(steps, RULE, ["--config", json.dumps({"tools": {"codeMode": True}})])
        blocked, counted, listing = (json.loads(text)["value"] for text in session.received)
        self.assertIn("no-touch", blocked["reason"])
        self.assertEqual(counted, 1200)
        self.assertEqual(listing.split(), ["Makefile"])
        # The tool that runs a program is called `exec` too, and its JavaScript is no shell line.
        self.assertEqual([row["command"] for row in session.ledger if "await" in row.get("command", "")], [])

    def test_background_output_is_condensed(self):
        start = step("exec", command="make test | tail -n 600", background=True)
        poll = step("process", action="poll", sessionId="$ID")
        self.assert_condensed([(start, None), ("sleep 2", None), (poll, FAILURE)])

    def test_permissions_stay_as_they_were(self):
        self.assert_same_permissions(
            ["make lint", "git status", "echo linted | head -n 1", "true"],
            ["--approve", "default"],
            "openclaw approvals allowlist add --agent main /usr/bin/make",
        )


class Pi(OtherTools, KnowsIntent, unittest.TestCase):
    """pi has no permissions of its own to compare."""

    host, failure = "pi", "exited with code 2"

    def test_searches_are_condensed(self):
        flags = ["--arg=--tools", "--arg=bash,grep"]
        self.assert_condensed([(step("grep", pattern="needle", limit=500), "needle 3")], flags)

    def test_the_models_program_is_judged_and_gets_whole_output(self):
        programs = [
            f"return await tools.bash({{ command: '{BLOCKED}' }});",
            "return (await tools.bash({ command: 'make pass' })).output.match(/copied item/g).length;",
            "return (await tools.bash({ command: 'make test' })).output.match(/ok$/gm).length;",
            "return (await tools.grep({ pattern: 'needle', limit: 500 })).match(/txt:[0-9]: needle/g).length;",
        ]
        steps = [*(step("codemode", code=code) for code in programs), "ls"]
        flags = ["--arg=--tools", "--arg=bash,grep,codemode"]
        blocked, *counted, listing = self.session(steps, RULE + FILES, flags).received
        self.assertIn("no-touch", blocked)
        returned = [text.partition("Output:")[2].strip() for text in counted]
        self.assertEqual(returned, ["1200", "3000", "180"])
        self.assertNotRegex(listing, r"\bran\b")


class Qwen(Blocks, unittest.TestCase):
    host = "qwen"

    def test_permissions_stay_as_they_were(self):
        rules = {"permissions": {"deny": ["Bash(git status)"]}}
        self.assert_same_permissions(["make lint", "git status", "touch made"], ["--config", json.dumps(rules)])
