//! Policy reads options as the tools themselves do. Every line is text for `explain`. None is run.

use crate::sandbox::*;

#[test]
fn options_and_spellings_do_not_change_a_verdict() {
    let sandbox = Sandbox::new();
    sandbox.write("project/src/main.rs", "");
    let is_wrong = |case: &serde_json::Value| {
        (sandbox.verdict(case["command"].as_str().unwrap()) != "allow") != (case["expect"] == "stop")
    };
    let wrong: Vec<_> = cases("policy-options").into_iter().filter(is_wrong).map(|case| case.to_string()).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
