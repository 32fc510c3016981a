"""Claude Code."""

import json
import unittest

from clients import powershell, run
from promises import FORBIDDEN, NOTE, PROJECT, REPLACING, RunsUnderUs

BYPASS = ("--mode", "bypassPermissions")
REWRITE = "rtk-like init claude --route rewrite\n"


class Claude(RunsUnderUs, unittest.TestCase):
    host, failure = "claude", "Exit code 2"
    flags = ("--on-prompt", "allow")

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
            flags = ["--mode", mode, "--settings", settings, "--arg=--disallowedTools", "--arg=Bash(git show:*)"]
            with self.subTest(mode):
                self.assert_same_permissions(commands, flags, "mkdir sub; echo hush > secret", ["", REWRITE])

    def test_unusual_set_ups_grant_nothing_more(self):
        def settings(**values):
            return ["--settings", json.dumps(values)]

        allows = {"allow": ["Bash(make lint)"]}
        in_project = f"mkdir .claude; echo '{json.dumps({'permissions': allows})}' > .claude/settings.json\n"
        trust = """printf '{"projects":{"%s":{"hasTrustDialogAccepted":true}}}' "$FOLDER" > ~/.claude.json"""
        only_managed = ["--arg=--managed-settings", '--arg={"allowManagedPermissionRulesOnly":true}']
        for setup, flags in [
            (f"{in_project}FOLDER=$HOME; {trust}", []),
            (f"{in_project}FOLDER=$PWD; {trust}", ["--arg=--setting-sources", "--arg=user"]),
            ("", settings(permissions=allows) + only_managed),
            ("mv .git store; ln -s store .git", []),
            ("", settings(permissions={"deny": ["Bash(alias:*)"]})),
        ]:
            with self.subTest(setup=setup, flags=flags):
                self.assert_same_permissions(["make lint", "git status", "ls"], flags, setup, [REWRITE])

    def test_the_rewrite_route_condenses_a_failure_where_no_prompt_is_possible(self):
        (received,) = self.session(["make test"], REWRITE, BYPASS).received
        self.assertRegex(received, r"(?s)^Exit code 2.*boom.*rtk-like show")

    def test_the_prefix_is_no_way_around_a_deny_rule(self):
        flags = [
            "--mode",
            "bypassPermissions",
            "--settings",
            json.dumps({"permissions": {"deny": ["Bash(make lint)"]}}),
        ]
        self.assertIn("denied", self.session(["rtk-like make lint"], flags=flags).received[0])

    def test_policy_asks_the_user_and_shows_the_intent(self):
        session = self.session([{"text": "Starting again.", "command": "git reset --hard"}], flags=BYPASS)
        self.assertEqual(session.prompted, [True])
        self.assertIn("Starting again.", json.dumps(session.report["steps"][0]["prompt"]))

    def test_undo_replaces_a_file_under_the_hosts_own_permissions_and_passes_over_a_refused_line(self):
        setup = "echo first > notes.md; echo other > plan.md\n"
        setup += """mkdir -p .claude; echo '{"permissions": {"deny": ["Bash(rm:*)"]}}' > .claude/settings.json\n"""
        commands = ["echo new > notes.md", "rm plan.md", "rtk-like undo", "cat notes.md plan.md"]
        session = self.session(commands, setup, flags=["--mode", "default", "--on-prompt", "allow"])
        self.assertTrue(session.prompted[2])
        self.assertIn("notes.md (in place of what is there)", session.received[2])
        self.assertRegex(session.received[3], r"first\s+other")

    def test_the_host_judges_the_line_that_has_replaced_another(self):
        settings = json.dumps({"permissions": {"allow": ["Bash(./old-tool:*)"], "deny": ["Bash(./new-tool two)"]}})
        flags = ["--mode", "default", "--settings", settings, "--on-prompt", "allow"]
        session = self.session(["./old-tool one", "./old-tool two"], REPLACING, flags)
        self.assertEqual(session.prompted, [True, False])
        self.assertIn("new one", session.received[0])
        self.assertIn("denied", session.received[1])

    def test_a_users_function_is_not_skipped(self):
        session = self.session(["make lint"], REWRITE + "echo 'make() { echo mine; }' >> ~/.bashrc", BYPASS)
        self.assertEqual(session.received, ["mine"])

    def test_intent_keeps_its_lines_and_calls_are_paired(self):
        steps = [
            {"text": "Checking `case_1500` first.", "command": "make test"},
            {"text": "Now for `item 700`.", "command": "seq -f 'copied item %g' 1200"},
        ]
        session = self.session(steps, flags=BYPASS)
        self.assertIn("case_1500", session.received[0])
        self.assertIn("copied item 700", session.received[1])
        calls = [
            (row["event"], row["call"], row["intent"], row.get("route")) for row in session.ledger if "call" in row
        ]
        self.assertEqual(
            calls,
            [
                ("decision", "toolu_000", steps[0]["text"], None),
                ("result", "toolu_000", steps[0]["text"], "shell"),
                ("decision", "toolu_001", steps[1]["text"], None),
                ("result", "toolu_001", steps[1]["text"], "shell"),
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
                self.assertRegex(session.received[1], r"(?s)^Exit code 2.*rtk-like show")

    def test_background_output_searches_and_listings_are_condensed_and_source_is_not(self):
        setup = "D=src/some/long/folder; mkdir -p $D; for n in $(seq 60); do seq -f 'needle %g' 3 > $D/$n.txt; done"
        steps = [
            {"command": "make test", "input": {"run_in_background": True}},
            {"command": "sleep 1; make pass > copied.txt"},
            {"tool": "Read", "input": {"file_path": "$TASK_FILE"}},
            {"tool": "Grep", "input": {"pattern": "needle", "output_mode": "content"}},
            {"tool": "Glob", "input": {"pattern": "src/**/*.txt"}},
            {"tool": "Read", "input": {"file_path": "$PROJECT/copied.txt"}},
        ]
        flags = [*BYPASS, "--arg=--tools", "--arg=Bash,Read,Grep,Glob"]
        *condensed, source = self.session(steps, setup, flags).received[2:]
        for text, fact in zip(condensed, ["test boom ... FAILED", "needle 3", "60.txt"], strict=True):
            self.assertIn(fact, text)
            self.assertIn("rtk-like show", text)
        self.assertEqual(source.count("copied item"), 1200)

    def test_the_powershell_tool_is_policed_and_condensed(self):
        flags = powershell() or self.skipTest("NOT RUN: PowerShell needs micromamba")
        setup = """mkdir -p ~/.config/rtk-like; cat > ~/.config/rtk-like/config.toml <<'END'
[[rule]]
id = "no-new-folders"
match = "New-Item -ItemType=Directory"
action = "block"
END"""
        lines = [
            "ni before; if (Test-Path .) { ni made -Ty Directory }",
            "ni other | Out-Null; Get-ChildItem -Name",
            '1..1200 | % { "copied item $_" }; "FATAL: shard 7 is corrupt"',
        ]
        steps = [{"tool": "PowerShell", "input": {"command": line}} for line in lines]
        flags += [*BYPASS, "--env", "CLAUDE_CODE_USE_POWERSHELL_TOOL=1"]
        blocked, listing, condensed = self.session(steps, setup, flags).received
        self.assertIn("no-new-folders", blocked)
        self.assertEqual(listing.split(), ["Makefile", "other"])
        self.assertRegex(condensed, r"(?s)shard 7 is corrupt.*rtk-like show")
        self.assertLess(len(condensed), 2000)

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
