"""Factory Droid."""

import json
import unittest

from clients import run
from promises import FORBIDDEN, PROJECT, Condenses

ASKED = """mkdir -p ~/.config/rtk-like
printf '[[rule]]\\nid = "asked"\\nmatch = "touch asked"\\naction = "ask"\\n' > ~/.config/rtk-like/config.toml
"""
OWN = {"PreToolUse": [{"hooks": [{"type": "command", "command": "touch own-hook-fired"}]}]}
WRAPPED = {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "rtk-like hook --host droid || true"}]}]}}


def written(name, content):
    return f"mkdir -p ~/.factory/hooks; echo '{json.dumps(content)}' > ~/.factory/{name}\n"


class Droid(Condenses, unittest.TestCase):
    host, failure = "droid", "exited with code 2"
    tells_of_prompts = False

    def test_permissions_stay_as_they_were(self):
        """`droid exec` ends at a call that would need a prompt, so what counts is how far each run gets."""

        def got(commands, flags, setup):
            session = run(self.host, commands, PROJECT + setup, flags, finishes=False)
            return [(text != "null", "linted" in text) for text in session.received]

        def high(**settings):
            return ["--config", json.dumps(settings)]

        commands = ["ls", "git status", "make pass", "make lint", "ls"]
        cases = [
            ["--approve", "default"],
            ["--approve", "default", "--arg=--auto", "--arg=medium"],
            high(),
            high(commandDenylist=["make lint"]),
            high(commandBlocklist=["make lint"]),
        ]
        bare = [got(commands, flags, "") for flags in cases]
        self.assertEqual([outcomes[3][1] for outcomes in bare[2:]], [True, False, False])
        self.assertEqual([got(commands, flags, "rtk-like init droid") for flags in cases], bare)

    def test_an_ask_is_a_block(self):
        asked, listing = self.session(["touch asked", "ls"], ASKED).received
        self.assertIn("a person must", asked)
        self.assertNotIn("asked", listing)

    def test_the_users_own_hooks_keep_firing(self):
        older = written("hooks/hooks.json", OWN)
        wrapped = written("hooks.json", WRAPPED)
        in_settings = ["--config", json.dumps({"hooks": OWN})]
        for setup, flags in (older, []), (older + wrapped, []), ("", in_settings), (wrapped, in_settings):
            with self.subTest(setup=setup, flags=flags):
                blocked, listing = self.session([FORBIDDEN, "ls"], setup, flags).received
                self.assertIn("git-force-push-main", blocked)
                self.assertIn("own-hook-fired", listing)
