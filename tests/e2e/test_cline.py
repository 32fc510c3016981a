"""The Cline CLI."""

import json
import unittest

from clients import run
from promises import FORBIDDEN, PROJECT, KnowsIntent

# The plugin gets no more than 48,000 characters of an output.
SHORTER = "sed -i s/3000/2000/ Makefile\n"


class Cline(KnowsIntent, unittest.TestCase):
    host, failure = "cline", "exited with code 2"
    cut_notice = "Cline had cut the middle"

    def session(self, commands, setup="", flags=None):
        return super().session(commands, SHORTER + setup, flags)

    def test_permissions_stay_as_they_were(self):
        commands, flags = ["make lint", "git status"], ["--approve", "default"]
        bare = run(self.host, commands, PROJECT, flags).received
        self.assertNotIn("linted", bare[0])
        self.assertEqual(self.session(commands, flags=flags).received, bare)

    def test_every_shape_of_input_is_judged_and_the_task_goes_on(self):
        shapes = [
            {"commands": ["true", FORBIDDEN]},
            {"commands": FORBIDDEN},
            {"cmd": FORBIDDEN},
            {"commands": [{"command": "sh", "args": ["-c", FORBIDDEN]}]},
        ]
        # Three calls in a row that fail end a task, whoever refused them.
        *received, listing = self.session([call for shape in shapes for call in (json.dumps(shape), "ls")]).received
        for text in received[::2]:
            self.assertIn("git-force-push-main", text)
        self.assertNotRegex(listing, r"ran\\n")

    def test_each_command_of_a_call_is_condensed_by_itself(self):
        call = {"commands": ["make pass", "cat items", "make test", "seq -f 'copied item %g' 9000"]}
        session = self.session([json.dumps(call)], "seq -f 'copied item %g' 300 > items")
        passing, read, failing, cut = (entry["result"] for entry in json.loads(session.received[0]))
        self.assertIn("rtk-like show ", passing)
        self.assertEqual(read, "".join(f"copied item {n}\n" for n in range(1, 301)))
        self.assertRegex(failing, r"(?s)^\[Command exited with code 2\]\n.*boom.*rtk-like show ")
        self.assertRegex(cut, r"rtk-like show .*\n\(Cline had cut the middle")

    def test_a_projects_plugin_is_loaded(self):
        session = run(self.host, [FORBIDDEN, "make pass"], PROJECT + "rtk-like init cline --project")
        self.assertIn("git-force-push-main", session.received[0])
        self.assertIn("rtk-like show ", session.received[1])
