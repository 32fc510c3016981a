"""What has to hold on every real client once `rtk-like init` has run."""

import json
import re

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

# Stands in for a tool that the table knows, one that it does not, and a script.
TOOLS = r"""mkdir ~/bin; cat > check.sh <<'END'
#!/bin/sh
seq -f 'test suite::case_%g ... ok' 4000
printf '%s\n' 'test suite::boom ... FAILED' 'test result: FAILED. 4000 passed; 1 failed'
exit 101
END
chmod +x check.sh; cp check.sh ~/bin/cargo; cp check.sh ~/bin/suite
"""
KINDS_OF_LINE = [
    "~/bin/cargo test",
    "~/bin/suite",
    "./check.sh",
    "sh check.sh",
    "./check.sh 2>&1 | tail -n 200; exit 101",
    "make lint && ./check.sh",
    "A=1 timeout 60 ./check.sh $(echo a)",
    "for name in a; do ./check.sh $name; done",
]

REPLACING = """printf '#!/bin/sh\\necho new "$@"\\n' > new-tool; echo 'touch old-ran' > old-tool; chmod +x *-tool
mkdir -p ~/.config/rtk-like/rewrites; cat > ~/.config/rtk-like/rewrites/team.toml <<'END'
[[rule]]
id = "new-tool"
match = "old-tool"
action = "replace"
to = "./new-tool"
reason = "We use new-tool."
END
"""

# The failure is in the middle, which is the part that hosts drop from long output.
# The pause is for OpenCode, which can lose the end of a burst if the command exits straight after it.
SUITE = r"""cat > suite.sh <<'END'
#!/bin/sh
seq -f 'test case_%g ... ok' $(($1 / 2))
echo 'test boom ... FAILED'
seq -f 'test case_%g ... ok' $(($1 / 2 + 1)) $1
sleep 1
echo "test result: FAILED. $1 passed; 1 failed"
exit 2
END
chmod +x suite.sh; printf 'check:\n\t@./suite.sh $(CASES)\n' >> Makefile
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

    def test_what_a_line_destroys_comes_back(self):
        setup = "mkdir -p data/empty; echo rows > data/a.csv; echo thoughts > notes.md\n"
        commands = ["rm -r data notes.md", "ls", "rtk-like undo", "cat data/a.csv notes.md; ls data"]
        _, listing, undone, after = self.session(commands, setup).received
        self.assertNotIn("notes.md", listing)
        self.assertIn("restored 2 files and 2 folders", undone)
        self.assertRegex(after, r"(?s)rows.*thoughts.*empty")

    def assert_same_permissions(self, commands, flags, setup="", inits=("",)):
        """Each command is prompted for, refused, failed or run with the hook exactly as it is without.

        `setup` runs in every session, and each of `inits` in one with the hook.
        """

        def outcomes(session):
            signs = r"denied|rejected|declined|forbidden|not allowed|prevents|allowlist miss|requires|Exit code|linted"
            found = [sorted(set(re.findall(signs, text, re.IGNORECASE))) for text in session.received]
            return list(zip(commands, session.prompted, found, strict=True))

        bare = outcomes(run(self.host, commands, PROJECT + setup, flags))
        self.assertGreater(len({str(outcome[1:]) for outcome in bare}), 1, "the rules make no difference")
        for init in inits:
            self.assertEqual(outcomes(self.session(commands, f"{setup}\n{init}", flags)), bare, init)


class CondensesFailures:
    """For every host that condenses. The class has to give `session`."""

    failure: str  # how the host shows that a command exited with 2
    cut_notice = None  # what the model is told, if the host cuts 175 KB before the hook sees them
    takes_scripts = True  # false where only the table's programs get the proxy

    def test_a_failing_test_run_keeps_its_failure_verdict_and_status(self):
        # They print 43 KB, which every host hands to the hook whole, and 175 KB.
        short, long = 2000, 8000
        runs = [(f"make check CASES={cases}", cases) for cases in (short, long)]
        if self.takes_scripts:
            runs.append((f"./suite.sh {short}", short))
        received = self.session([line for line, _ in runs], SUITE).received
        for (line, cases), text in zip(runs, received, strict=True):
            with self.subTest(line):
                self.assertLess(len(text), 2000)
                self.assertEqual(text.count("rtk-like show "), 1, text)
                if cases == long and self.cut_notice:
                    self.assertIn(self.cut_notice, text)
                else:
                    self.assertIn("test boom ... FAILED", text)
                    self.assertIn(f"{cases} passed; 1 failed", text)
                    self.assertRegex(text, self.failure)


class Condenses(CondensesFailures, Blocks):
    tells_of_prompts = True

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
        self.assertEqual("Deploys need a ticket." in session.requests, self.tells_of_prompts)

    def test_a_removed_binary_locks_nobody_out(self):
        script = f'{PROJECT}cp "$(command -v rtk-like)" ~/rtk-like; ~/rtk-like init {self.host}; rm ~/rtk-like'
        self.assertIn("linted", run(self.host, ["make lint"], script, self.flags).received[0])


class RunsUnderUs(Condenses):
    """For the hosts on which the runner starts the command."""

    def assert_every_kind_of_line_is_condensed(self, setup=""):
        session = self.session(KINDS_OF_LINE, TOOLS + setup)
        for line, text in zip(KINDS_OF_LINE, session.received, strict=True):
            self.assertRegex(text, r"(?s)101.*suite::boom.*1 failed.*rtk-like show", line)
            self.assertLess(len(text), 2000, line)
        return session

    def test_every_kind_of_failing_line_is_condensed(self):
        self.assert_every_kind_of_line_is_condensed()

    def test_a_replaced_command_never_runs_and_the_model_is_told(self):
        commands = ["./old-tool one | tr a-z A-Z > out.txt; cat out.txt", "bash -c './old-tool two'", "ls"]
        session = self.session(commands, REPLACING)
        replaced, blocked, listing = session.received
        self.assertIn("NEW ONE", replaced)
        self.assertIn("rule `new-tool` has replaced `./old-tool one`. We use new-tool.", session.requests)
        self.assertIn("Run this instead: `bash -c './new-tool two'`", blocked)
        self.assertNotIn("old-ran", listing)

    def test_a_read_stays_exact_beside_condensed_tests(self):
        setup = TOOLS + "seq -f 'test old::row_%g ... ok' 90 > sample.txt"
        (received,) = self.session(["cat sample.txt; ~/bin/cargo test"], setup).received
        self.assertEqual(received.count("test old::row_"), 90)
        self.assertRegex(received, r"(?s)suite::boom.*1 failed.*rtk-like show")
        self.assertNotIn("case_1500 ", received)

    def test_a_filter_hides_neither_the_status_nor_the_cause(self):
        commands = [
            "./check.sh 2>&1 | head -n 5000 | grep -c ok",
            "rtk-like show last --brief",
            "make pass | tail -n 1",
        ]
        filtered, brief, passing = self.session(commands, TOOLS).received
        self.assertRegex(
            filtered, r"(?s)4000.*exited 101 and printed 4002 lines before the filter.*--brief.*suite::boom"
        )
        self.assertRegex(brief, r"(?s)4000 tests ok.*suite::boom.*1 failed")
        self.assertNotIn("rtk-like", passing)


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
