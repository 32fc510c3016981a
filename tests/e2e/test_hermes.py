"""Hermes."""

import json
import unittest

from clients import client, run
from promises import CONTEXT, NOTE, PROJECT, Blocks, CondensesFailures
from rules import BLOCKED, RULE


def enable():
    return f"{client('hermes')} plugins enable --no-allow-tool-override rtk-like"


def program(line, expression):
    code = f"from hermes_tools import terminal\nresult = terminal({line!r})\nprint({expression})"
    return json.dumps({"_tool": "execute_code", "code": code})


class Hermes(CondensesFailures, Blocks, unittest.TestCase):
    host, failure = "hermes", '"exit_code": 2'
    cut_notice = "Hermes cut the middle"

    def session(self, commands, setup="", flags=None):
        # What Hermes has written to its settings must satisfy `doctor`.
        script = f'{PROJECT}{setup}\nrtk-like init hermes\n{enable()}\n[ -z "$(rtk-like doctor | grep lacks)" ]'
        return run("hermes", commands, script, flags or ())

    def test_long_output_is_condensed_and_can_be_recalled(self):
        commands = ["make test", "rtk-like show last --grep 'case_2500 '", "make pass", "rtk-like make pass | wc -l"]
        session = self.session(commands, CONTEXT)
        failing, recalled, passing, piped = map(json.loads, session.received)
        for result, status in (failing, 2), (passing, 0):
            self.assertLess(len(result["output"]), 2000)
            self.assertEqual((result["output"].count("rtk-like show "), result["exit_code"]), (1, status))
        self.assertIn("test boom ... FAILED", failing["output"])
        self.assertIn("Hermes cut the middle", failing["output"])
        self.assertNotIn("Hermes cut the middle", passing["output"])
        self.assertIn("test case_2500 ... ok", recalled["output"])
        self.assertEqual(piped["output"], "1200")
        self.assertIn(NOTE, session.requests)
        self.assertIn("Deploys need a ticket.", session.requests)
        # What went into the pipe reached no reader, so it is no result.
        results = [row["command"] for row in session.ledger if row["event"] == "result"]
        self.assertEqual(results, ["make test", "make pass"])

    def test_permissions_stay_as_they_were(self):
        rules = {"approvals": {"mode": "manual", "timeout": 1, "deny": ["git status*"]}}
        flags = ["--approve", "default", "--config", json.dumps(rules)]
        self.assert_same_permissions(["make lint", "git status", "sh -c 'echo linted'"], flags)

    def test_the_models_program_is_judged_and_gets_whole_output(self):
        commands = [program(BLOCKED, "result"), program("make pass", "len(result['output'].splitlines())"), "ls"]
        blocked, counted, listing = self.session(commands, RULE).received
        self.assertIn("no-touch", blocked)
        self.assertEqual(json.loads(counted)["output"].strip(), "1200")
        self.assertNotIn("ran", json.loads(listing)["output"].split())

    def test_a_removed_binary_locks_nobody_out(self):
        script = f'{PROJECT}cp "$(command -v rtk-like)" ~/rtk-like; ~/rtk-like init hermes; rm ~/rtk-like; {enable()}'
        self.assertIn("linted", run("hermes", ["make lint"], script).received[0])
