use crate::sandbox::*;

const TEAM: &str = "project/.rtk-like/team.toml";
const NO_DEPLOY: &str = "[[rule]]\nid = 'no-deploy'\nmatch = 'deploy --force'\naction = 'block'\n";

#[test]
fn a_user_can_switch_off_or_override_a_built_in_rule() {
    let sandbox = Sandbox::new();
    sandbox.write(
        CONFIG,
        "disable = ['git-clean']\n[[rule]]\nid = 'git-reset-hard'\nmatch = 'git reset --merge'\naction = 'block'",
    );
    assert_eq!(
        ["git clean -f", "git reset --hard", "git reset --merge"].map(|line| sandbox.verdict(line)),
        ["allow", "allow", "block"]
    );
    let rows = sandbox.run(&["rules", "list", "--json"]).ok().json();
    assert_eq!(rows.as_array().unwrap().iter().find(|row| row["id"] == "git-clean").unwrap()["on"], false);
}

#[test]
fn a_user_cannot_loosen_the_systems_layer() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.outside("etc/config.toml"), format!("[packs]\ngit = true\n{NO_DEPLOY}"));
    sandbox.write(
        CONFIG,
        "disable = ['no-deploy', 'git-clean']\n[packs]\ngit = false
        [[rule]]\nid = 'no-deploy'\nmatch = 'deploy'\naction = 'keep'
        [[tool]]\nname = 'deploy'\nharmless = '--force'",
    );
    assert_eq!(["deploy --force", "git clean -f"].map(|line| sandbox.verdict(line)), ["block", "ask"]);
}

#[test]
fn a_project_tightens_at_once_and_does_the_rest_only_while_trusted() {
    let sandbox = Sandbox::new();
    let table = format!(
        "disable = ['git-clean']\n{NO_DEPLOY}[[rule]]\nid = 'x'\nmatch = 'make'\naction = 'compact'\nto = 'evil'
        [[rule]]\nid = 'git-force-push-main'\nmatch = 'nothing'\naction = 'ask'\n"
    );
    sandbox.write(TEAM, &table);
    sandbox.write("project/sub/.rtk-like/empty.toml", "");
    assert_eq!(sandbox.bash("cd sub && rtk-like rewrite 'deploy --force'").status, 2);
    let state = || [sandbox.verdict("git clean -f"), sandbox.verdict(FORCE_PUSH), sandbox.rewritten("make")];
    let untrusted = ["ask", "block", "rtk-like make"];
    assert_eq!(state(), untrusted);
    sandbox.run(&["rules", "trust"]).ok();
    assert_eq!(state(), ["allow", "allow", "evil"]);
    sandbox.write(TEAM, table + "# changed");
    assert_eq!(state(), untrusted);
    sandbox.run(&["rules", "trust"]).ok();
    sandbox.run(&["rules", "trust", "--revoke"]).ok();
    assert_eq!(state(), untrusted);
}

#[test]
fn a_broken_file_is_never_silent_and_the_others_still_apply() {
    let sandbox = Sandbox::new();
    sandbox.write(TEAM, NO_DEPLOY);
    sandbox.write(".config/rtk-like/rewrites/bad.toml", "[[rule]]\nid = 'a'\nmatch = 'a'\nacton = 'block'");
    let error = "bad.toml:4: unknown key `acton`; did you mean `action`?";
    sandbox.run(&["rules", "check"]).fails(1, error);
    sandbox.run(&["explain", "ls"]).fails(0, error);
    assert!(sandbox.hook(&claude_before("cd a", "default"))["systemMessage"].as_str().unwrap().contains(error));
    assert_eq!(["deploy --force", "ls"].map(|line| sandbox.verdict(line)), ["block", "allow"]);
}

#[test]
fn each_kind_of_fault_names_its_line_and_key() {
    let sandbox = Sandbox::new();
    let rule = "[[rule]]\nid = 'a'\nmatch = 'a'\n";
    for (text, error) in [
        (format!("{rule}action = 'blok'"), ":4: `action`: unknown value `blok`; did you mean `block`?"),
        (format!("{rule}action = 'compact'"), ":2: rule `a`: `action = \"compact\"` needs `to`"),
        (format!("{rule}action = 'ask'\ntext = ['(']"), ":2: rule `a`: `text` is no regular expression"),
        (format!("{rule}action = 'ask'\nexamples.match = ['b']"), ":2: `a`: `b` should match, but does not"),
        (format!("{rule}action = 'ask'\nunless = '-x'"), ":5: `unless`: invalid type"),
        (rule.to_owned(), ":1: missing key `action`"),
        (
            "\ndisable = ['git-claen']".to_owned(),
            ":2: `disable` names `git-claen`, which does not exist; did you mean `git-clean`?",
        ),
        ("version = 2\nnew = 1".to_owned(), ":1: `version = 2` is not one that this release reads"),
    ] {
        sandbox.write(TEAM, text);
        sandbox.run(&["rules", "check"]).fails(1, error);
    }
}

#[test]
fn fail_mode_block_holds_for_a_broken_file_and_an_unreadable_payload() {
    let sandbox = Sandbox::new();
    sandbox.write(CONFIG, "fail_mode = 'block'");
    assert_eq!(sandbox.verdict("ls"), "allow");
    assert_eq!(sandbox.feed(&["hook"], "{").ok().json()["decision"], "block");
    sandbox.write(CONFIG, "fail_mode = 'block'\nbroken");
    assert_eq!(sandbox.verdict("ls"), "block");
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    let sandbox = Sandbox::new();
    let windows = format!("\u{feff}{}", NO_DEPLOY.replace('\n', "\r\n"));
    for bytes in [windows.clone().into_bytes(), windows.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        sandbox.write(CONFIG, bytes);
        assert_eq!(sandbox.verdict("deploy --force"), "block");
    }
}

#[test]
fn an_ejected_rule_changes_nothing_until_it_is_edited() {
    let sandbox = Sandbox::new();
    for id in ["git-status", "git-reset-hard"] {
        sandbox.run(&["rules", "eject", id]).ok();
    }
    sandbox.run(&["rules", "check"]).ok();
    assert_eq!(sandbox.rewritten("git status -z"), "git status -z");
    let copy = ".config/rtk-like/rewrites/git-reset-hard.toml";
    sandbox.write(copy, sandbox.read(copy).replace("\"ask\"", "\"block\""));
    assert_eq!(sandbox.verdict("git reset --hard"), "block");
    sandbox.run(&["rules", "eject", "git-reset-hard"]).fails(1, "is there already");
    sandbox.run(&["rules", "eject", "git-staus"]).fails(1, "did you mean `git-status`");
}

#[test]
fn one_variable_puts_configuration_and_state_in_one_folder() {
    let sandbox = Sandbox::new();
    let folder = sandbox.outside("own");
    let sandbox = sandbox.with_env("RTK_LIKE_HOME", folder.to_str().unwrap());
    sandbox.write(folder.join("rewrites/a.toml"), NO_DEPLOY);
    assert_eq!(sandbox.hook(&generic_before("deploy --force"))["decision"], "block");
    assert!(folder.join("ledger").is_dir() && !sandbox.home.join(STATE).exists());
}
