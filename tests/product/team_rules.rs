//! What teams write: variables and targets, tests, imported deny lists, and the summary of stops.

use serde_json::{Value, json};

use crate::sandbox::*;

const ON_PRODUCTION: &str = "[[rule]]\nid = 'live'\nmatch = '{kubectl,helm,terraform,tofu,aws,gcloud,docker} go'\ntarget = 'prod*'\naction = 'block'";

#[track_caller]
fn assert_blocked(sandbox: &Sandbox, blocked: &[&str], passing: &[&str]) {
    for (lines, verdict) in [(blocked, "block"), (passing, "allow")] {
        for line in lines {
            assert_eq!(sandbox.verdict(line), verdict, "{line}");
        }
    }
}

#[test]
fn a_variable_counts_if_the_command_will_get_it() {
    let rule = "[[rule]]\nid = 'live'\nmatch = 'deploy'\nenv = { STAGE = 'prod*' }\naction = 'block'";
    let sandbox = Sandbox::new();
    sandbox.write(CONFIG, rule);
    let given = [
        "STAGE=prod deploy",
        "export STAGE=prod; sh -c deploy",
        "env STAGE=prod deploy",
        "set -a; STAGE=prod; deploy",
        "export STAGE=${STAGE:-prod}; deploy",
        "for s in dev prod; do STAGE=$s deploy; done",
    ];
    let not_given = [
        "deploy",
        "STAGE=prod; deploy",
        "STAGE=prod ls; deploy",
        "(export STAGE=prod); deploy",
        "deploy; export STAGE=prod",
    ];
    assert_blocked(&sandbox, &given, &not_given);
    let sandbox = sandbox.with_env("STAGE", "production");
    let taken = [
        "STAGE=dev deploy",
        "STAGE=dev; deploy",
        "unset STAGE; deploy",
        "env -u STAGE deploy",
        "env -i deploy",
        "ssh host deploy",
    ];
    assert_blocked(&sandbox, &["deploy", "STAGE=dev ls; deploy", "(unset STAGE); deploy"], &taken);
}

#[test]
fn a_target_is_found_by_option_variable_switch_or_setting() {
    let sandbox = Sandbox::new();
    sandbox.write(CONFIG, ON_PRODUCTION);
    let tools = ["kubectl go", "helm go", "terraform go", "tofu go", "gcloud go", "docker go"];
    let named = [
        "kubectl go --context=prod",
        "helm --kube-context prod go",
        "HELM_KUBECONTEXT=prod helm go",
        "kubectx prod && helm go",
        "kubectx prod; kubectx dev; kubectx -; helm go",
        "for c in prod dev; do kubectl config use-context $c; helm go; done",
        "AWS_PROFILE=dev aws-vault exec -d 1h prod -- aws go",
        "TF_WORKSPACE=prod tofu go",
        "terraform -chdir=infra workspace select -or-create prod; cd infra; terraform go",
        "aws go --profile prod",
        "AWS_PROFILE=prod aws go",
        "gcloud go --project prod-1",
        "gcloud config configurations activate prod; gcloud go",
        "docker -c prod go",
        "docker context use prod; docker go",
    ];
    let elsewhere =
        ["cd infra; terraform workspace select prod; cd ..; terraform go", "docker go image tool --context=prod"];
    assert_blocked(&sandbox, &named, &[&tools[..], &elsewhere].concat());

    sandbox.write(".kube/config", "\u{feff}contexts: []\r\ncurrent-context: \"prod-eu\"\r\n");
    sandbox.write("project/.terraform/environment", "prod");
    sandbox.write(".config/gcloud/active_config", "work\n");
    sandbox.write(".config/gcloud/configurations/config_work", "[core]\nproject = prod-1\n");
    sandbox.write(".docker/config.json", r#"{ "auths": {}, "currentContext": "prod" }"#);
    sandbox.write("project/empty.yaml", "current-context: \"\"\n");
    sandbox.write("project/dev.yaml", "current-context: dev\n");
    let overruled = [
        "kubectl --context dev go",
        "kubectl config use-context dev && kubectl go",
        "KUBECONFIG=empty.yaml:dev.yaml:~/.kube/config kubectl go",
        "helm go --kubeconfig dev.yaml",
        "ssh host kubectl go",
        "terraform -chdir=other go",
        "gcloud --configuration play go",
        "gcloud config set project dev; gcloud go",
        "DOCKER_CONTEXT=default docker go",
    ];
    let still = [
        "kubectl go; kubectl config use-context dev",
        "kubectl --kubeconfig dev.yaml config use-context x; kubectl go",
    ];
    assert_blocked(&sandbox, &[&tools[..], &still].concat(), &overruled);
}

#[test]
fn check_fails_on_a_rule_that_can_never_match() {
    let sandbox = Sandbox::new();
    for (keys, why) in [
        ("match = 'Bash(git push:*)'", "rules import"),
        ("match = 'git push:*'", "Write `push`"),
        ("match = 'git reset --hard:*'", "Write `--hard`"),
        ("match = 'curl * | sh'", "never gets `|`"),
        ("match = 'git push.*'", "Write `push`"),
        ("match = 'git {push, pull}'", "not closed"),
        ("match = 'rm -rf ~'", "`paths`"),
        ("match = 'make'\nenv = { CI = '' }", "empty glob"),
        ("match = 'CI=1 make'", "`env`"),
        ("match = '^git push'", "regular expression"),
        ("match = 'git push'\nwith = ['--repo x']", "is several"),
        ("match = 'git push --force'\nunless = ['--f*']", "rules out"),
        ("match = 'deploy --dry-run'", "always = true"),
        ("match = 'rm'\npaths = ['./data']", "$PROJECT/"),
        ("match = 'rm'\npaths = ['$HOME/data']", "cannot start with `$HOME`"),
        ("match = 'deploy'\ntarget = 'prod'", "`target` of `deploy`"),
        ("match = 'deploy'\nmin_operands = 2\nmax_operands = 1", "is more than"),
    ] {
        sandbox.write(CONFIG, format!("[[rule]]\nid = 'mine'\n{keys}\naction = 'block'"));
        let ran = sandbox.run(&["rules", "check"]);
        assert!(ran.err.contains("config.toml:2: `mine`: it can never match"), "{keys}: {ran:?}");
        ran.fails(1, why);
    }
    sandbox.write(
        CONFIG,
        "[[rule]]\nid = 'mine'\nmatch = ['npm run test:*', 'rake db:*', 'yarn test:*']\naction = 'block'",
    );
    sandbox.run(&["rules", "check"]).ok();
}

#[test]
fn check_fails_on_a_setting_that_its_layer_may_not_set() {
    let sandbox = Sandbox::new();
    sandbox.write("project/.rtk-like/team.toml", "budget = 500\nundo_days = 90");
    sandbox.run(&["rules", "check"]).fails(1, "team.toml:2: a project cannot set `undo_days`");
    sandbox.run(&["rules", "check", ".rtk-like/team.toml"]).fails(1, "a project cannot set");
    sandbox.write("project/.rtk-like/team.toml", "[[rule]]\nid = 'ours'\nmatch = 'deploy'\naction = 'ask'");
    sandbox.write(CONFIG, "disable = ['ours', 'git-clean']\n[packs]\ncloud = false");
    sandbox.write(sandbox.outside("etc/config.toml"), "[packs]\ncloud = true");
    let ran = sandbox.run(&["rules", "check"]);
    assert!(ran.out.contains("faults: 2") && ran.err.contains("`cloud` stays on"), "{ran:?}");
    ran.fails(1, "`disable` has no effect on `ours`");
}

#[test]
fn check_runs_tests_and_the_examples_of_wrappers_and_operations() {
    let sandbox = Sandbox::new();
    let file = |line: &str| {
        format!(
            "[[wrapper]]\nmatch = 'with-keys'\nexamples.match = ['with-keys make']\nexamples.miss = ['{line}']
[[operation]]\nmatch = 'purge'\ndoes = 'erase'\nexamples.match = ['purge a']\nexamples.miss = ['{line}']
[[test]]\nline = '{line}'\ndecision = 'allow'\nbecomes = 'ls'"
        )
    };
    sandbox.write(CONFIG, file("ls"));
    assert!(sandbox.run(&["rules", "check"]).ok().out.contains("examples: 4, tests: 1"));
    sandbox.write(CONFIG, file("with-keys purge ~"));
    let ran = sandbox.run(&["rules", "check"]);
    assert!(ran.err.contains(":1: wrapper: ") && ran.err.contains(":5: operation: "), "{ran:?}");
    ran.fails(1, ":10: test: `with-keys purge ~` should be `allow`, but is `block`: Rule `delete-home-or-system`");
    sandbox.write(CONFIG, file("make"));
    sandbox.run(&["rules", "check"]).fails(1, "`make` should become `ls`, but becomes `rtk-like make`");
}

#[test]
fn the_deny_and_ask_rules_of_claude_code_are_imported_and_the_rest_is_named() {
    let sandbox = Sandbox::new();
    let permissions = json!({
        "allow": ["Bash(git push:*)", "Bash(ls)"],
        "deny": ["Bash(git push:*)", "Bash(deploy *)", "Bash(make release)", "Bash(docker * web)", "Bash(gh api * -X DELETE*)", "Bash(psql*DROP*)", "Read(./.env)", "Bash(curl * | sh)"],
        "ask": ["Bash(npm run db:*)", "Bash(gh pr merge*)"],
    });
    sandbox.write("project/settings.json", format!("\u{feff}// Ours.\r\n{}", json!({ "permissions": permissions })));
    let ran = sandbox.run(&["rules", "import", "--project", "settings.json"]).ok();
    for left_out in [
        "Read(./.env): it is about another tool",
        "Bash(curl * | sh): it is about a pipe",
        "Bash(psql*DROP*)",
        "2 allow rules",
    ] {
        assert!(ran.err.contains(left_out), "{ran:?}");
    }
    sandbox.run(&["rules", "check", ".rtk-like/claude-settings.toml"]).ok();
    let blocked = [
        "cd a && git -C b push",
        "git push --dry-run",
        "sudo deploy",
        "make release",
        "docker compose stop web",
        "gh api x -X DELETE",
    ];
    assert_blocked(&sandbox, &blocked, &["git pull", "make release-notes", "make release V=1", "docker stop db", "ls"]);
    sandbox.script("project/ship.sh", "git push");
    assert_eq!(sandbox.verdict("./ship.sh"), "allow");
    assert_eq!(["npm run db", "gh pr merge 7"].map(|line| sandbox.verdict(line)), ["ask", "ask"]);
    sandbox.write("project/allowing.json", r#"{"permissions": {"allow": ["Bash(ls)"]}}"#);
    sandbox.run(&["rules", "import", "allowing.json"]).fails(1, "no rule that denies or asks");
    sandbox.write("project/broken.json", r#"{"permissions": ["#);
    sandbox.run(&["rules", "import", "broken.json"]).fails(1, "cannot import broken.json");
}

#[test]
fn the_rules_of_codex_are_imported_and_the_rest_is_named() {
    let sandbox = Sandbox::new();
    let rules = r#"# prefix_rule(pattern=["ls"], decision="forbidden")
prefix_rule(
    pattern = ["gh", "pr", ["merge", 'close']],  # Both end it.
    decision = "forbidden",
    justification = "Use the \"merge queue\" (see #7).",
    match = [["gh", "pr", "merge"]],
)
prefix_rule(["make", "deploy"], "prompt")
prefix_rule(pattern=["git", "status"])
for tool in TOOLS:
    prefix_rule(pattern=[tool], decision="forbidden")
"#;
    sandbox.write("project/default.rules", rules);
    let ran = sandbox.run(&["rules", "import", "default.rules"]).ok();
    assert!(ran.err.contains("line 10: `for`") && ran.err.contains("1 allow rule"), "{ran:?}");
    sandbox.run(&["rules", "check"]).ok();
    assert_blocked(&sandbox, &["gh pr merge 7", "gh pr close"], &["gh pr view", "ls", "git status"]);
    assert_eq!(sandbox.verdict("make deploy"), "ask");
    assert!(sandbox.run(&["explain", "gh pr close"]).out.contains("Use the \"merge queue\" (see #7)."));
}

#[test]
fn the_summary_counts_stops_by_rule_and_the_asks_that_then_ran() {
    let sandbox = Sandbox::new();
    let with_id = |mut payload: Value, id: &str| {
        payload["tool_use_id"] = id.into();
        payload["session_id"] = "one".into();
        sandbox.hook(&payload)
    };
    for (id, line) in [
        ("a", "git reset --hard"),
        ("a", "git reset --hard"),
        ("b", "git reset --hard"),
        ("c", FORCE_PUSH),
        ("d", "ls"),
    ] {
        with_id(claude_before(line, "default"), id);
    }
    with_id(claude_after("git reset --hard", "HEAD is now at 1"), "b");
    let old =
        json!({ "v": 1, "time": 1, "event": "decision", "decision": "block", "rule": "old", "project": "/other" });
    sandbox.write(format!("{STATE}/ledger/1970-01-01.jsonl"), format!("{old}\n"));
    let rows = sandbox.log(&["--summary", "--days", "2"]);
    let counts = |row: &Value| json!([row["rule"], row["blocked"], row["asked"], row["asked_and_ran"]]);
    assert_eq!(
        rows.iter().map(counts).collect::<Value>(),
        json!([["git-reset-hard", 0, 2, 1], ["git-force-push-main", 1, 0, 0]])
    );
    assert_eq!([sandbox.log(&["--summary"]).len(), sandbox.log(&["--summary", "--project"]).len()], [3, 2]);
    assert!(sandbox.run(&["log", "--summary"]).ok().out.contains("git-reset-hard             0      2         1"));
}
