//! A user's format does what the docs say.

use rtk_like::unstable::{Table, check_examples};

use crate::run::Run;

/// Lines that differ in their words, so that nothing but a format would fold them.
fn chatter(verb: &str) -> String {
    let things = ["the catalogue", "all customer records", "pending invoices", "every shipping label", "old baskets"];
    let places = ["the primary", "a replica", "cold storage"];
    things.iter().flat_map(|thing| places.map(|place| format!("{verb} {thing} on {place} as scheduled\n"))).collect()
}

fn with_format(keys: &str, output: &str) -> Run {
    Run::new("./nightly", output).table(&format!("[[format]]\nid = 'mine'\n{keys}"))
}

#[test]
fn a_users_format_drops_counts_and_replaces() {
    let keys = "detect = ['^nightly v']\ndrop = ['^Locking ']\nfold = [{ match = '^Copying ', as = '[{n} copies]' }]\n\
        replace = [{ match = '^nightly v(\\d)', with = 'version $1' }]";
    let output = format!("nightly v3\n{}{}done\n", chatter("Locking"), chatter("Copying"));
    let condensed = with_format(keys, &output).condensed().unwrap();
    assert_eq!(String::from_utf8_lossy(&condensed.text), "version 3\n[15 copies]\ndone\n");
    assert_eq!(condensed.hidden_lines, 30);
}

#[test]
fn a_format_can_be_tied_to_a_command() {
    let output = chatter("Locking") + "done\n";
    assert_eq!(with_format("command = '^nightly'\ndrop = ['^Locking ']", &output).text(), "done\n");
    assert_eq!(with_format("command = '^weekly'\ndrop = ['^Locking ']", &output).text(), output);
}

#[test]
fn a_format_for_success_leaves_a_failure_and_an_unknown_status_alone() {
    let output = chatter("Locking") + "done\n";
    let run = || with_format("detect = ['^Locking ']\nexit = 'success'\ndrop = ['^Locking ']", &output);
    assert_eq!(run().exit(Some(0)).text(), "done\n");
    assert_eq!(run().exit(Some(1)).text(), output);
    assert_eq!(run().exit(None).text(), output);
}

#[test]
fn a_hidden_section_stays_when_its_end_never_comes() {
    let keys = "detect = ['^Plan:']\n[[format.section]]\nstart = '^Plan:'\nend = '^Applied'\naction = 'hide'\nas = '[{n} steps]'";
    let output = format!("Plan:\n{}", chatter("Locking"));
    assert_eq!(with_format(keys, &format!("{output}Applied\n")).text(), "[16 steps]\nApplied\n");
    assert_eq!(with_format(keys, &output).text(), output);
}

#[test]
fn only_last_head_and_tail_select_lines() {
    let output = format!("first\n{}last\n", chatter("Locking"));
    let text = |keys| with_format(&format!("command = 'nightly'\n{keys}"), &output).text();
    assert_eq!(text("only = ['^last']"), "last\n");
    assert_eq!(text("head = 1\ntail = 1"), "first\n[… lines 2-16 hidden]\nlast\n");
    assert_eq!(text("last = ['^Locking']"), "first\nLocking old baskets on cold storage as scheduled\nlast\n");
}

#[test]
fn a_users_format_replaces_the_built_in_one_with_its_id_and_one_can_be_switched_off() {
    let output: String = ["serde", "regex", "memchr", "anyhow", "libc", "rustix", "toml", "clap"]
        .map(|name| format!("   Compiling {name} v1.0.0\n"))
        .concat();
    assert_eq!(Run::new("cargo build", &output).text(), "");
    assert_eq!(Run::new("cargo build", &output).table("disable = ['cargo-build']").text(), output);
    let mine =
        "[[format]]\nid = 'cargo-build'\ndetect = ['Compiling']\nfold = [{ match = 'Compiling', as = '[{n} crates]' }]";
    assert_eq!(Run::new("cargo build", &output).table(mine).text(), "[8 crates]\n");
}

#[test]
fn a_wrong_example_is_reported_with_both_texts() {
    let text =
        "[[format]]\nid = 'mine'\ndetect = ['a']\ndrop = ['a']\n[[format.example]]\ninput = \"a\\nb\"\noutput = 'c'";
    let table = Table::with_texts(&[("mine.toml".into(), text.into())]);
    assert_eq!(
        check_examples(&table, &table.layered_formats()[0]),
        ["format `mine`, example 1: expected\nc\nbut got\nb"]
    );
}

#[test]
fn a_total_counts_only_the_lines_under_its_heading() {
    let keys = "detect = ['Copying ']\nheading = [{ match = '^(\\w+)> ', as = '$1:' }]\n\
        fold = [{ match = '^Copying ', as = '[{n} copies]', total = true }]";
    let output = chatter("web> Copying") + &chatter("api> Copying");
    assert_eq!(with_format(keys, &output).text(), "web:\n[15 copies]\n\napi:\n[15 copies]\n");
}

#[test]
fn each_replacement_sees_the_result_of_the_one_before() {
    let keys = "command = 'nightly'\nreplace = [{ match = '^Locking .* on ', with = 'Zapped ' }, { match = '^Zapped (.*) as .*', with = '$1' }]";
    assert!(with_format(keys, &chatter("Locking")).text().starts_with("the primary\na replica\ncold storage\n"));
}

#[test]
fn a_replacement_cannot_make_expected_and_received_the_same() {
    let keys = "command = 'nightly'\ndrop = ['^Locking']\nreplace = [{ match = '\\d+ms', with = 'N' }]\n\
        [[format.section]]\nstart = '^FAIL'\naction = 'keep'";
    let output = chatter("Locking") + "FAIL after 3ms\nExpected: wait 20ms\nReceived: wait 25ms\n";
    assert_eq!(with_format(keys, &output).text(), "FAIL after N\nExpected: wait 20ms\nReceived: wait 25ms\n");
}

#[test]
fn no_format_takes_away_what_grep_selected() {
    let table = "[[format]]\nid = 'mine'\ndetect = ['^Locking']\ndrop = ['^Locking']";
    assert_eq!(Run::new("./nightly | grep Locking", chatter("Locking")).table(table).condensed(), None);
}

#[test]
fn a_format_can_say_that_what_it_does_not_know_is_chatter_or_an_answer() {
    let output = crate::run::lines(500, |n| format!("10:00:00 moved {}", crate::run::word(n)));
    assert!(with_format("command = 'nightly'", &output).condensed().is_some());
    assert_eq!(with_format("command = 'nightly'\nrest = 'answer'", &output).condensed(), None);
    let output = output.replace("10:00:00", "at ten we");
    assert_eq!(with_format("command = 'nightly'", &output).condensed(), None);
    assert!(with_format("command = 'nightly'\nrest = 'chatter'", &output).condensed().is_some());
}

#[test]
fn a_users_format_names_the_boilerplate_of_their_own_api() {
    let item = |n| format!(r#"{{"kind":"order","id":{n},"etag":"{n}f3a9c1d2e4b5a6c7d8e9f","self":"/orders/{n}"}}"#);
    let output = format!("[{}]\n", (0..5).map(item).collect::<Vec<_>>().join(","));
    let keys = "command = 'nightly'\n[[format.json]]\nwhere = ['kind=order']\ndrop = ['etag', 'self=/orders/*']";
    let text = with_format(keys, &output).text();
    assert!(text.starts_with(r#"[{"kind":"order","id":0},{"kind":"order","id":1},"#), "{text}");
    let indented = serde_json::to_string_pretty(&serde_json::from_str::<serde_json::Value>(&output).unwrap()).unwrap();
    assert!(with_format(keys, &indented).text().starts_with("[\n  {\n    \"kind\": \"order\",\n    \"id\": 0\n  },\n"));
}

#[test]
fn the_account_says_why_an_edit_was_refused() {
    let keys = "command = 'nightly'\ndrop = ['^Locking ']\n[[format.section]]\nstart = '^FAIL'\naction = 'keep'";
    let output = chatter("Locking") + "FAIL\nLocking failed\n";
    let account = with_format(keys, "").with_condenser(|mut condenser| {
        condenser.push(output.as_bytes());
        condenser.finish(Some(0)).1.account
    });
    assert_eq!(account.span_of(17).unwrap().refused.as_deref(), Some("mine: it is part of a failure"));
    assert_eq!(account.span_of(16).unwrap().refused, None);
}
