//! Runs the examples that a rule carries.

use super::Place;
use super::conditions::Subject;
use super::walk::{Unread, Walk};
use crate::shell::Dialect;
use crate::table::{Act, Action, Layer, Layered, Rule, Table};

/// What is wrong with a rule's examples. They are judged in `Place::example`, so every machine gives the same answer.
pub fn check_examples(table: &Table, rule: &Rule) -> Vec<String> {
    let place = Place::example();
    let mut failures = Vec::new();
    let examples = [(&rule.examples.matching, true), (&rule.examples.miss, false)];
    for (line, expected) in
        examples.into_iter().flat_map(|(lines, expected)| lines.iter().map(move |line| (line, expected)))
    {
        let mut walk = Walk::new(table, &place);
        walk.text(Dialect::Bash, line);
        // The made-up place has no room for copies.
        for invocation in &mut walk.invocations {
            for loss in std::mem::take(&mut invocation.losses) {
                invocation.touch(Act::Lose, loss.path());
            }
        }
        let subjects =
            (0..walk.invocations.len()).map(|index| Subject { table, place: &place, all: &walk.invocations, index });
        let layered = Layered { rule, layer: Layer::User, pinned: false };
        let meets = |subject: &Subject| match rule.action {
            Action::Allow => subject.is_excepted_by(layered),
            _ => subject.meets(layered).is_some(),
        };
        // A rewriting rule counts only where it is the first to match, as that is the one that takes effect.
        let taken_by = |subject: &Subject| {
            let rules = if rule.action.is_rewriting() { subject.invocation().rules(table) } else { Vec::new() };
            let in_force = rules.iter().any(|other| other.rule.id == rule.id);
            let first =
                rules.into_iter().find(|it| in_force && it.rule.action.is_rewriting() && subject.meets(*it).is_some());
            first.map(|first| first.rule.id.clone()).filter(|first| *first != rule.id)
        };
        let takers: Vec<_> = subjects.filter(meets).map(|subject| taken_by(&subject)).collect();
        match (walk.unread.first(), expected, takers.contains(&None)) {
            (Some(Unread { why, .. }), ..) => failures.push(format!("example `{line}`: {why}")),
            (None, true, false) => failures.push(match takers.into_iter().flatten().next() {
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
