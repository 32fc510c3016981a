//! Runs the examples that a rule carries.

use super::conditions::Subject;
use super::{Judged, Place};
use crate::table::{Layer, Layered, Rule, Table};

/// What is wrong with a rule's examples. They are judged in `Place::example`, so every machine gives the same answer.
pub fn check_examples(table: &Table, rule: &Rule) -> Vec<String> {
    let place = Place::example();
    let mut failures = Vec::new();
    let examples = [(&rule.examples.matching, true), (&rule.examples.miss, false)];
    for (line, expected) in
        examples.into_iter().flat_map(|(lines, expected)| lines.iter().map(move |line| (line, expected)))
    {
        let judged = Judged::line(table, &place, line);
        let meets = |&index: &usize| {
            let subject = Subject { table, place: &place, all: &judged.invocations, index };
            subject.meets(Layered { rule, layer: Layer::User }).is_some()
        };
        // A rewriting rule counts only where it is the first to match, as that is the one that takes effect.
        let first = |index: usize| judged.met[index].rewrite.map(|(met, _)| met.rule.id.as_str());
        let met: Vec<_> = (0..judged.invocations.len()).filter(meets).collect();
        let in_force = table.all_rules().iter().any(|other| other.rule.id == rule.id);
        let applies = met.iter().any(|&index| rule.action.is_policy() || !in_force || first(index) == Some(&rule.id));
        match (judged.limit(), expected, applies) {
            (Some(why), ..) => failures.push(format!("example `{line}`: {why}")),
            (None, true, false) => failures.push(match met.first().and_then(|&index| first(index)) {
                Some(other) => format!("`{line}` should match, but rule `{other}` takes it first"),
                None => format!("`{line}` should match, but does not"),
            }),
            (None, false, true) => failures.push(format!("`{line}` should not match, but does")),
            _ => {}
        }
    }
    failures
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::table::{builtin, read};

    #[test]
    fn every_built_in_rule_has_examples_that_hold_and_an_id_of_its_own() {
        let table = Table::builtin();
        let (mut ids, mut failures) = (HashSet::new(), Vec::new());
        for (name, text) in builtin::SOURCES {
            for rule in read::parse(name.as_ref(), text).unwrap().rule {
                assert!(
                    !rule.examples.matching.is_empty() && !rule.examples.miss.is_empty(),
                    "{} lacks examples",
                    rule.id
                );
                assert!(!rule.action.is_policy() || rule.reason.is_some(), "{} lacks a reason", rule.id);
                failures
                    .extend(check_examples(&table, &rule).into_iter().map(|failure| format!("{}: {failure}", rule.id)));
                assert!(ids.insert(rule.id.clone()), "{} is used twice", rule.id);
            }
        }
        assert!(failures.is_empty(), "{}", failures.join("\n"));
    }
}
