//! The fate of each line: `--why`, `show -C`, `gain --by reason`, and what `rules` says of formats and budgets.

use serde_json::json;

use crate::sandbox::*;

const FORMAT: &str = "[[format]]\nid = 'waits'\nabout = 'Our waits'\ndetect = ['^Waiting ']\ndrop = ['^Waiting ']\n";

fn waiting() -> String {
    format!("Started\n{}Released 4.2\n", "Waiting for the CDN\n".repeat(40))
}

fn with_format() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(CONFIG, FORMAT);
    sandbox.write("project/waits.txt", waiting());
    sandbox
}

#[test]
fn every_line_has_one_fate_and_the_stored_one_is_the_same() {
    let sandbox = with_format();
    let expected = json!([
        {"from": 1, "to": 1, "fate": "shown"},
        {"from": 2, "to": 41, "fate": "hidden", "reason": "waits"},
        {"from": 42, "to": 42, "fate": "shown"},
    ]);
    assert_eq!(sandbox.feed(&["condense", "--why", "--json"], waiting()).ok().json(), expected);
    let text = sandbox.feed(&["condense"], waiting()).ok().out;
    assert!(text.contains("[40 lines hidden: "), "{text}");
    sandbox.write(CONFIG, "");
    assert_eq!(sandbox.run(&["show", id_in(&text), "--why", "--json"]).ok().json(), expected);
    assert_eq!(
        sandbox.run(&["show", id_in(&text), "--why", "--lines", "41-"]).ok().out,
        "   41 hidden: waits | Waiting for the CDN\n   42 shown         | Released 4.2\n"
    );
}

#[test]
fn output_that_passes_unchanged_is_all_shown() {
    let fates = Sandbox::new().feed(&["condense", "--why", "--json"], "one\ntwo\n").ok().json();
    assert_eq!(fates, json!([{"from": 1, "to": 2, "fate": "shown"}]));
}

#[test]
fn an_original_without_its_fates_still_opens_and_says_how_to_get_them() {
    let sandbox = with_format();
    sandbox.feed(&["condense"], waiting()).ok();
    std::fs::remove_dir_all(sandbox.home.join(STATE).join("accounts-v1")).unwrap();
    assert_eq!(sandbox.run(&["show", "last"]).ok().out, waiting());
    sandbox.run(&["show", "last", "--why"]).fails(1, "into `condense --why`");
}

#[test]
fn a_match_is_shown_with_its_context() {
    let sandbox = Sandbox::new();
    sandbox.feed(&["condense"], noisy()).ok();
    assert_eq!(
        sandbox.run(&["show", "last", "-n", "--grep", "FATAL|item 900", "-C", "1"]).ok().out,
        "399-copied item 399\n400:FATAL: shard 7 is corrupt\n401-copied item 401\n--\n899-copied item 899\n900:copied item 900\n"
    );
}

#[test]
fn savings_and_recalls_are_reported_by_reason() {
    let sandbox = with_format();
    sandbox.write("project/deploy", "cat waits.txt");
    sandbox.run(&["sh", "deploy"]).ok();
    let reason = || sandbox.run(&["gain", "--json"]).ok().json()["by_reason"][0].clone();
    let before = reason();
    assert!(before["name"] == "waits" && before["tokens_saved"].as_i64().unwrap() > 100, "{before}");
    sandbox.run(&["show", "last", "--why"]).ok();
    assert_eq!(reason(), before);
    sandbox.run(&["show", "last", "--grep", "Waiting"]).ok();
    let after = reason();
    assert!(after["recalls"] == 1 && after["tokens_saved"].as_i64() < before["tokens_saved"].as_i64(), "{after}");
    assert!(sandbox.run(&["gain", "--by", "reason"]).ok().out.contains("waits"));
}

#[test]
fn a_rule_may_have_its_own_budget() {
    let sandbox = Sandbox::new();
    let condensed = || sandbox.feed(&["condense", "--command=copier all"], noisy()).ok().out;
    assert_ne!(condensed(), noisy());
    sandbox.write(CONFIG, "[[rule]]\nid = 'copier'\nmatch = 'copier'\naction = 'proxy'\nbudget = 20000\n");
    assert_eq!(condensed(), noisy());
}

#[test]
fn formats_are_listed_and_an_entry_can_be_printed() {
    let sandbox = with_format();
    let list = sandbox.run(&["rules", "list"]).ok().out;
    assert!(list.contains("waits") && list.contains("cargo-test"), "{list}");
    assert!(sandbox.run(&["rules", "show", "waits"]).ok().out.contains("^Waiting "));
    assert!(sandbox.run(&["rules", "show", "git-force-push-main"]).ok().out.contains("action = \"block\""));
    sandbox.run(&["rules", "show", "nothing"]).fails(1, "nothing");
}

#[test]
fn show_finds_the_end_of_a_line_in_the_output_of_windows() {
    let sandbox = Sandbox::new();
    sandbox.feed(&["condense"], noisy().replace('\n', "\r\n")).ok();
    assert_eq!(sandbox.run(&["show", "last", "--grep", "corrupt$"]).ok().out, "FATAL: shard 7 is corrupt\r\n");
}
