"""Claude Code's shell route."""

import json
import unittest

from clients import run
from promises import PROJECT

FAILURE = r"(?s)Exit code 2.*boom.*rtk-like show"
INIT = "rtk-like init claude\n"


def routes(session):
    return [row.get("route") for row in session.ledger if row["event"] == "result"]


class ClaudeShell(unittest.TestCase):
    maxDiff = None

    def session(self, commands, setup=INIT, flags=()):
        return run("claude", commands, PROJECT + setup, ["--on-prompt", "allow", *flags])

    def test_a_line_does_what_it_does_without_the_route_in_bash_and_zsh(self):
        own = "alias greet='echo hello'; own() { echo mine; }"
        hook = {"type": "command", "command": """echo 'export A=$A+a' >> "$CLAUDE_ENV_FILE" """}
        settings = json.dumps({"hooks": {"SessionStart": [{"hooks": [hook]}]}})
        setup = f"""mkdir sub ~/.claude; echo "{own}" | tee ~/.bashrc > ~/.zshrc
cat > ~/.claude/settings.json <<'END'\n{settings}\nEND\n"""
        commands = [
            "cd sub && seq 1",
            "seq 1; basename $PWD",
            "greet; own",
            "seq 3 | grep nothing",
            "seq 1; kill -0 -- -$$; sh -c 'kill -TERM $PPID'",
            'echo $A $SHLVL "it\'s"; env | sed s/=.*// | sort | cksum',
            "wc -l <<'END'\na\nEND",
        ]
        for shell in "/bin/bash", "/bin/zsh":
            with self.subTest(shell):
                flags = ["--env", f"SHELL={shell}"]
                hooked = self.session([*commands, "make -C .. test"], setup + INIT, flags)
                self.assertEqual(hooked.received[:-1], self.session(commands, setup, flags).received)
                self.assertRegex(hooked.received[-1], FAILURE)
                self.assertEqual(routes(hooked), ["shell"] * (len(commands) + 1))

    def test_a_subagents_line_is_taken(self):
        task = {"description": "Test", "prompt": "subagent-run: make test", "run_in_background": False}
        session = self.session([{"tool": "Agent", "input": task}], flags=["--mode", "bypassPermissions"])
        self.assertEqual(routes(session), ["shell"])
        self.assertNotIn("case_1500", session.requests)

    def test_in_the_sandbox_output_is_condensed_recalled_and_counted_once(self):
        settings = {"sandbox": {"enabled": True, "failIfUnavailable": True, "enableWeakerNestedSandbox": True}}
        commands = ["seq 1 > ~/outside; seq 1", "make test", "rtk-like show last --grep 'case_1500 '"]
        session = self.session(commands, flags=["--settings", json.dumps(settings)])
        self.assertIn("Read-only file system", session.received[0])
        self.assertRegex(session.received[1], FAILURE)
        self.assertIn("case_1500", session.received[2])
        self.assertEqual(routes(session), ["shell", "shell"])

    def test_at_a_timeout_the_model_gets_what_has_been_printed(self):
        step = {"command": "make lint; for _ in $(seq 60); do sleep 0.1; seq 1; done", "input": {"timeout": 1900}}
        for flags in [], ["--env", "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1"]:
            with self.subTest(flags=flags):
                self.assertIn("linted", self.session([step], flags=flags).received[0])

    def test_the_timeout_may_come_from_the_hosts_variables(self):
        line = "seq -f '   Compiling part%g v1.0.0' 99; for n in $(seq 80); do sleep 0.1; seq $n $n; done"
        variables = [
            "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1",
            "BASH_DEFAULT_TIMEOUT_MS=2000",
            "BASH_MAX_TIMEOUT_MS=3000",
        ]
        flags = [word for variable in variables for word in ("--env", variable)]
        steps = [{"command": line}, {"command": line, "input": {"timeout": 60000}}]
        for received in self.session(steps, flags=flags).received:
            self.assertRegex(received, r"(?s)\n5\n.*so far: rtk-like show")

    def test_the_host_cuts_nothing_out_of_a_long_failure(self):
        rows = 'for n in $(seq 400); do seq -f "$(echo $n | md5sum | tr 0-9 g-p) row %g" $n $n; done'
        (received,) = self.session([f"{rows}; echo 'error: got 1809'; {rows}; echo '1 failed'; exit 1"]).received
        self.assertRegex(received, r"(?s)got 1809.*1 failed.*rtk-like show")
        self.assertNotIn("truncated", received)

    def test_a_typed_prefix_condenses_for_the_model_and_not_for_a_file(self):
        commands = ["rtk-like make test", "{ rtk-like make pass; } > saved 2>&1; wc -l < saved"]
        sandbox = {"sandbox": {"enabled": True, "failIfUnavailable": True, "enableWeakerNestedSandbox": True}}
        for flags in [], ["--settings", json.dumps(sandbox)]:
            with self.subTest(flags=flags):
                shown, counted = self.session(commands, flags=flags).received
                self.assertRegex(shown, FAILURE)
                self.assertEqual(counted, "1200")

    def test_the_route_holds_after_clearing_compacting_and_resuming(self):
        for flags in ["--then", "/clear", "--then"], ["--then", "/compact", "--then"], ["--resume"]:
            with self.subTest(flags=flags):
                steps = [{"command": "make lint"}, {"command": "make test", "after": "Once more."}]
                self.assertRegex(self.session(steps, flags=[*flags, "Once more."]).received[1], FAILURE)

    def test_settings_that_match_only_bash_get_the_route(self):
        hook = {"hooks": [{"type": "command", "command": "rtk-like hook || true"}]}
        hooks = {"SessionStart": [hook], "PreToolUse": [{"matcher": "Bash", **hook}]}
        session = self.session(["make test"], "", ["--settings", json.dumps({"hooks": hooks})])
        self.assertRegex(session.received[0], FAILURE)

    def test_settings_and_plugin_together_condense_once(self):
        setup = INIT + "rtk-like init --plugin plugin"
        (received,) = self.session(["make test"], setup, ["--arg=--plugin-dir", "--arg=plugin"]).received
        self.assertRegex(received, FAILURE)
        self.assertEqual(received.count("rtk-like show"), 1)

    def test_a_binary_that_goes_during_the_session_leaves_lines_raw(self):
        setup = 'mkdir ~/bin; cp "$(command -v rtk-like)" ~/bin; ~/bin/rtk-like init claude'
        self.assertEqual(self.session(["rm ~/bin/rtk-like", "make lint"], setup).received[1], "linted")
