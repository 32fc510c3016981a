//! Outputs on which a shorter text could easily mislead. The cases are model-labelled.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::run::Run;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Case {
    id: String,
    command: String,
    exit_code: Option<i32>,
    output: String,
    unchanged: bool,
    keep: Vec<String>,
    never: Vec<String>,
    times: BTreeMap<String, usize>,
}

#[test]
fn no_case_loses_a_fact_or_gains_a_false_one() {
    let mut faults = Vec::new();
    for line in include_str!("../fixtures/faithful.jsonl").lines() {
        let case: Case = serde_json::from_str(line).unwrap();
        let text = Run::new(&case.command, &case.output).exit(case.exit_code).text();
        let lost = case.keep.iter().map(|fact| (fact, &1)).chain(&case.times);
        let lost = lost.filter(|(fact, times)| text.matches(*fact).count() < **times).map(|(fact, _)| fact);
        let wrong: Vec<_> = lost.chain(case.never.iter().filter(|wrong| text.contains(*wrong))).collect();
        if text != case.output && (case.unchanged || !wrong.is_empty()) {
            faults.push(format!("{}: {wrong:?} in\n{text}", case.id));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
