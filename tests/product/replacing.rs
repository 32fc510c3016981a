//! `replace` rules: the old command never runs.

use serde_json::Value;

use crate::sandbox::*;

fn rule(pattern: &str, to: &str) -> String {
    format!(
        "[[rule]]\nid = '{}'\nmatch = '{pattern}'\naction = 'replace'\nto = '{to}'\nreason = 'We do.'\n",
        pattern.replace(' ', "-")
    )
}

fn with_rules(rules: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(CONFIG, rules.iter().map(|(pattern, to)| rule(pattern, to)).collect::<String>());
    sandbox
}

fn explained(sandbox: &Sandbox, line: &str) -> Value {
    sandbox.run(&["explain", "--json", "--", line]).ok().json()
}

fn on_claude(sandbox: &Sandbox, line: &str) -> Value {
    sandbox.hook(&claude_before(line, "default"))["hookSpecificOutput"].take()
}

#[test]
fn a_command_is_replaced_wherever_it_stands_and_nothing_else_is() {
    let sandbox = with_rules(&[("npm", "pnpm")]);
    for line in [
        "NPM ls | grep -c npm > 'npm test'",
        "cd web && CI=1 NPM test 2>err.log &",
        "echo \"$(NPM bin)\" npm; if NPM test; then NPM run build; fi",
        "for name in a b; do NPM run $name; done",
        "sudo -u web timeout 9 NPM ci",
        "ls | xargs -I{} NPM view {}",
        "check() { NPM test; }; check; check",
        "cat <<E | NPM exec x\nnpm test\nE",
        "rtk-like NPM --version",
        "RTK_LIKE_RAW=1 NPM test",
    ] {
        assert_eq!(explained(&sandbox, &line.replace("NPM", "npm"))["replaced"], line.replace("NPM", "pnpm"));
    }
    for line in ["/usr/bin/npm test", "\\npm test", "'npm' test"] {
        assert_eq!(explained(&sandbox, line)["replaced"], "pnpm test");
    }
    for line in ["which npm", "command -v npm", "echo npm test"] {
        assert_eq!(explained(&sandbox, line)["replaced"], Value::Null);
    }
}

#[test]
fn what_the_pattern_does_not_name_carries_over() {
    let sandbox = with_rules(&[
        ("git push -f", "git push --force-with-lease"),
        ("pip install -r", "uv pip sync --requirements"),
        ("pip install", "uv pip install"),
        ("deploy --env live", "ship --to production"),
        ("pytest", "uv run pytest"),
        ("uv pip install", "uv pip install --strict"),
    ]);
    for (line, new) in [
        ("git -C api push origin topic -uf", "git -C api push origin topic -u --force-with-lease"),
        ("pip install -q -r base.txt", "uv pip sync -q --requirements base.txt"),
        ("pip -q install 'a>=1' $MORE", "uv pip -q install --strict 'a>=1' $MORE"),
        ("deploy web --env=live", "ship --to production web"),
        ("deploy --env live web", "ship --to production web"),
        ("timeout 9 pytest -x", "timeout 9 uv run pytest -x"),
    ] {
        assert_eq!(explained(&sandbox, line)["replaced"], new);
        assert_eq!(explained(&sandbox, new)["replaced"], Value::Null, "{new}");
    }
    assert_eq!(sandbox.verdict("uv run python -m pytest"), "allow");
}

#[test]
fn a_program_with_a_folder_is_replaced_only_by_one_in_that_folder() {
    let sandbox = with_rules(&[("old.sh", "./scripts/new.sh")]);
    assert_eq!(explained(&sandbox, "./scripts/old.sh web")["replaced"], "./scripts/new.sh web");
    assert_eq!(sandbox.verdict("../api/scripts/old.sh web"), "block");
}

#[test]
fn where_a_wrapper_is_in_the_way_the_line_is_blocked_with_the_line_to_run() {
    let sandbox = with_rules(&[
        ("npm", "pnpm"),
        ("pip install", "uv pip install"),
        ("a", "b"),
        ("b", "a"),
        ("pytest", "uv run pytest"),
    ]);
    for (line, instead) in [
        ("python3 -u -m pip install x && ls", "Run this instead: `uv pip install x && ls`"),
        ("bash -c 'echo use npm; npm test'", "Run this instead: `bash -c 'echo use npm; pnpm test'`"),
        ("python -m coverage run -m pytest", "Run this instead: `uv run python -m coverage run -m pytest`"),
        ("../api/.venv/bin/pip install x", "would not use. Run this instead: `uv pip install x`"),
        ("docker exec web npm test", "Run this instead: `docker exec web pnpm test`"),
        ("echo `npm bin`", "`pnpm bin`"),
        ("tool=npm; $tool test", "`pnpm test`"),
        ("echo 'npm test' > t.sh; sh t.sh", "in t.sh. We do. In its place goes `pnpm test`."),
        ("a x", "without end. In its place goes `b x`."),
        ("npm test; (", "Policy cannot judge"),
    ] {
        let reply = on_claude(&sandbox, line);
        assert_eq!(reply["permissionDecision"], "deny", "{line}");
        assert!(reply["permissionDecisionReason"].as_str().unwrap().contains(instead), "{line}: {reply}");
    }
}

#[test]
fn the_host_judges_the_new_line_and_the_model_is_told_also_after_off() {
    let sandbox = with_rules(&[("npm", "pnpm")]);
    sandbox.run(&["off"]).ok();
    let reply = on_claude(&sandbox, "npm test | tail");
    assert_eq!(
        (&reply["updatedInput"]["command"], &reply["permissionDecision"]),
        (&"pnpm test | tail".into(), &Value::Null)
    );
    assert_eq!(
        reply["additionalContext"],
        "rtk-like: rule `npm` has replaced `npm test`. We do. The line is now `pnpm test | tail`."
    );
    let of_codex = sandbox.hook(&payload("codex/pre-tool-use-bash", &[("/tool_input/command", "npm test".into())]));
    assert_eq!(of_codex["hookSpecificOutput"]["updatedInput"]["command"], "pnpm test");
    assert_eq!(sandbox.rewritten("npm test"), "pnpm test");
    assert_eq!(sandbox.log(&["--blocked"])[0]["decision"], "replace");
}

#[test]
fn policy_judges_the_new_line_and_still_the_old() {
    let sandbox = Sandbox::new();
    let rules = [rule("wipe", "git reset --hard"), rule("ship", FORCE_PUSH), rule("npm", "pnpm")].concat();
    sandbox.write(CONFIG, rules + "[[rule]]\nid = 'no-publish'\nmatch = 'npm publish'\naction = 'block'");
    let asked = on_claude(&sandbox, "wipe");
    assert_eq!([&asked["permissionDecision"], &asked["updatedInput"]["command"]], ["ask", "git reset --hard"]);
    for line in ["ship", "npm publish"] {
        let reply = on_claude(&sandbox, line);
        assert!(reply["permissionDecision"] == "deny" && reply["updatedInput"].is_null(), "{reply}");
        assert_eq!(sandbox.verdict(line), "block");
    }
}

#[test]
fn a_host_that_cannot_change_a_line_and_the_proxy_block_it() {
    let sandbox = with_rules(&[("npm", "pnpm")]);
    let reply = sandbox.hook(&generic_before("npm test | tail"));
    assert!(
        reply["decision"] == "block"
            && reply["reason"].as_str().unwrap().contains("Run this instead: `pnpm test | tail`")
    );
    sandbox.run(&["npm", "test", "a b"]).fails(126, "Run this instead: `pnpm test 'a b'`");
    let of_powershell = sandbox.run(&["explain", "--shell", "powershell", "npm test"]).ok().out;
    assert!(of_powershell.contains("block") && of_powershell.contains("`pnpm test`"), "{of_powershell}");
}

#[test]
fn a_project_that_is_not_trusted_only_blocks_and_a_lapse_is_told_once_a_session() {
    let sandbox = Sandbox::new();
    sandbox.write(CONFIG, "disable = ['npm']");
    sandbox.write("project/.rtk-like/team.toml", rule("npm", "pnpm"));
    let hook = || sandbox.hook(&claude_before("npm test", "default"));
    let reason = |reply: &Value| reply["hookSpecificOutput"]["permissionDecisionReason"].as_str().unwrap().to_owned();
    let untrusted = hook();
    assert!(
        reason(&untrusted).contains("team.toml, which is not trusted") && reason(&untrusted).contains("`pnpm test`")
    );
    assert_eq!(untrusted["systemMessage"], Value::Null);
    sandbox.run(&["rules", "trust"]).ok();
    assert_eq!(hook()["hookSpecificOutput"]["updatedInput"]["command"], "pnpm test");
    sandbox.write("project/.rtk-like/team.toml", rule("npm", "yarn"));
    assert!(hook()["systemMessage"].as_str().unwrap().contains("has changed since you trusted it"));
    assert!(hook()["systemMessage"].is_null() && reason(&hook()).contains("`yarn test`"));
}
