"""Codex."""

import json
import unittest

from clients import FOLDER
from promises import FORBIDDEN, REPLACING, RunsUnderUs

SHELL = "rtk-like init codex --route shell\n"


class Codex(RunsUnderUs, unittest.TestCase):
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
            "./lint.sh",
            "for name in a; do git status; done",
        ]
        setup += "\necho 'echo linted' > lint.sh; chmod +x lint.sh\n"
        for approval in "on-request", "untrusted":
            with self.subTest(approval):
                self.assert_same_permissions(commands, ["--approval", approval], setup, ["", SHELL])

    def test_rules_that_the_hook_cannot_read_still_hold(self):
        # Starlark builds the name, so the file does not mention the program.
        rules = "prefix_rule(pattern=['ma' + 'ke', 'lint'], decision='forbidden')\n"
        rules += "prefix_rule(pattern=['ma' + 'ke', 'pass'], decision='prompt')"
        setup = f'mkdir -p ~/.codex/rules; echo "{rules}" > ~/.codex/rules/default.rules'
        commands = ["make lint", 'ls && make lint "A=it\'s"', "make pass", "make test"]
        self.assert_same_permissions(commands, [], setup)

    def test_a_command_runs_where_the_sandbox_hides_the_binary(self):
        readable = f'":minimal"="read", "{FOLDER}"="read"'
        profile = f'permissions.narrow.filesystem={{{readable}, ":project_roots"={{"."="write"}}}}'
        flags = ["--sandbox", "profile", "--config", 'default_permissions="narrow"', "--config", profile]
        hidden, linted = self.session(["rtk-like --version", "make lint"], flags=flags).received
        self.assertIn("not found", hidden)
        self.assertIn("linted", linted)

    def test_a_function_and_a_terminal_get_the_line_as_it_was(self):
        steps = [{"command": "make pass", "input": {"tty": True}}, {"command": "git status"}]
        on_terminal, function = self.session(steps, "echo 'git() { echo mine; }' >> ~/.bashrc").received
        self.assertNotIn("rtk-like show", on_terminal)
        self.assertIn("mine", function)

    def test_the_shell_route_takes_every_kind_of_line_on_request(self):
        ledger = self.assert_every_kind_of_line_is_condensed(SHELL).ledger
        self.assertEqual({row["route"] for row in ledger if row["event"] == "result"}, {"shell"})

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

    def test_a_script_that_works_on_the_output_gets_all_of_it_on_either_route(self):
        def script(line, use):
            return {"tool": "exec", "input": f'const r = await tools.exec_command({{cmd: "{line}"}}); text({use});'}

        count = 'r.output.trim().split("\\n").length + " rows"'
        steps = [script("make pass", "r.output"), script("make pass", count), script("rtk-like make pass", count)]
        for setup in "", SHELL:
            with self.subTest(setup):
                printed, *counted = self.session(steps, setup).received
                self.assertIn("rtk-like show", printed)
                for text in counted:
                    self.assertIn("1200 rows", text)

    def test_an_error_stays_under_its_heading(self):
        setup = 'echo \'for p in api web; do echo "== $p"; echo "error in $p" >&2; done\' > check.sh\n'
        for route in "", SHELL:
            with self.subTest(route):
                (received,) = self.session(["sh check.sh"], setup + route).received
                self.assertRegex(received, r"== api\W+nerror in api\W+n== web\W+nerror in web")

    def test_a_poll_gets_the_latest_line_and_an_id(self):
        line = "seq -f '   Compiling part%g v1.0.0' 99; for n in $(seq 40); do sleep 0.1; seq -f 'step %g' $n $n; done"
        (received,) = self.session([{"command": line, "input": {"yield_time_ms": 2000}}], SHELL).received
        self.assertRegex(received, r"step 5.*so far: rtk-like show|so far: rtk-like show.*step 5")

    def test_a_typed_prefix_condenses_for_the_model_and_not_for_a_pipe(self):
        for sandbox in "workspace-write", "danger-full-access":
            with self.subTest(sandbox):
                commands = ["rtk-like make pass", "bash -c 'rtk-like make pass | wc -l'"]
                shown, counted = self.session(commands, flags=["--sandbox", sandbox]).received
                self.assertIn("rtk-like show", shown)
                self.assertIn("1200", counted)

    def test_in_the_sandbox_undo_restores_what_is_missing_and_replaces_nothing(self):
        setup = "echo first > gone.md; echo second > notes.md\n"
        commands = ["rm gone.md; echo new > notes.md", "rtk-like undo", "cat gone.md notes.md"]
        _, undone, after = self.session(commands, setup).received
        self.assertIn("notes.md is not restored: what is there now cannot be kept first", undone)
        self.assertRegex(after, r"first\W+nnew")

    def test_its_rules_judge_the_line_that_has_replaced_another(self):
        rule = 'mkdir -p ~/.codex/rules; echo \'prefix_rule(pattern=["./new-tool", "two"], decision="forbidden")\''
        setup = f"{REPLACING}{rule} > ~/.codex/rules/default.rules"
        allowed, forbidden = self.session(["./old-tool one", "./old-tool two"], setup).received
        self.assertIn("new one", allowed)
        self.assertRegex(forbidden, "(?i)forbid|rejected")
