"""Mistral Vibe."""

import json
import unittest

from promises import Condenses
from rules import BLOCKED, RULE


def program(body):
    return json.dumps({"_tool": "run_typescript", "code": f"async function main() {{ {body} }}"})


class Vibe(Condenses, unittest.TestCase):
    host, failure = "vibe", "returncode: 2"

    def test_long_output_is_condensed_and_can_be_recalled(self):
        # Vibe has no event by which to add a note or context.
        commands = ["make test", "rtk-like show last --grep 'case_1500 '", "make pass", "rtk-like make pass | wc -l"]
        failing, recalled, passing, piped = self.session(commands).received
        for text, status in (failing, 2), (passing, 0):
            self.assertLess(len(text), 2000)
            self.assertEqual(text.count("rtk-like show "), 1, text)
            self.assertTrue(text.startswith(f"returncode: {status}\n"), text)
        self.assertIn("test boom ... FAILED", failing)
        self.assertIn("test case_1500 ... ok", recalled)
        self.assertEqual(json.loads(piped)["stdout"], "1200\n")

    def test_permissions_stay_as_they_were(self):
        rules = '[tools.bash]\nallowlist = ["make lint"]\ndenylist = ["git status"]'
        setup = f"echo '{rules}' >> ~/.vibe/config.toml"
        self.assert_same_permissions(["make lint", "git status", "touch made"], ["--approve", "default"], setup)

    def test_the_models_program_is_judged_and_gets_whole_output(self):
        start = program(f"return await tools.process.start({{ command: '{BLOCKED}' }});")
        count = program("return (await tools.file_system.bash({ command: 'make pass' })).stdout.split('\\n').length;")
        blocked, counted, listing = self.session([start, count, "ls"], RULE).received
        # Vibe does not hand the reason to a program.
        self.assertIn("skipped by Runtime policy", blocked)
        self.assertEqual(counted, "1201")
        self.assertNotIn("ran", json.loads(listing)["stdout"].split())
