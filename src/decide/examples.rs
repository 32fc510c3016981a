//! Runs the examples that rules, wrappers and operations carry, and a file's tests.

use super::conditions::Subject;
use super::walk::{Unread, Walk};
use super::{Judged, Place, Verdict};
use crate::shell::Dialect;
use crate::table::{Act, Action, Decision, Examples, Layer, Layered, Operation, Rule, Table, Test, Wrapper};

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

/// A line matches if the wrapper is the first to take one of its commands, and is seen to start something.
pub fn check_wrapper(table: &Table, wrapper: &Wrapper) -> Vec<String> {
    // The table has its own copy of a built-in wrapper.
    let is_this = |other: &Wrapper| format!("{:?}", other.patterns) == format!("{:?}", wrapper.patterns);
    check_lines(table, &wrapper.examples, |walk| {
        let mut all = walk.invocations.iter().enumerate();
        all.any(|(index, it)| it.wrapper.is_some_and(is_this) && it.descendants_end > index + 1)
    })
}

/// A line matches if the operation applies to one of its commands, and finds a path where it needs one.
pub fn check_operation(table: &Table, operation: &Operation) -> Vec<String> {
    check_lines(table, &operation.examples, |walk| {
        walk.invocations.iter().any(|invocation| {
            let (arguments, at) = (&invocation.arguments, &invocation.surroundings);
            let listed = walk.disk.listed(&table.operations(arguments).collect::<Vec<_>>(), arguments, at);
            match walk.disk.typed(operation, arguments, at, &listed) {
                Some(paths) => !paths.is_empty() || operation.does.is_none(),
                None => operation.meets(arguments).is_some(),
            }
        })
    })
}

fn check_lines(table: &Table, examples: &Examples, matches: impl Fn(&Walk) -> bool) -> Vec<String> {
    let (place, mut failures) = (Place::example(), Vec::new());
    let matching = examples.matching.iter().map(|line| (line, true));
    for (line, expected) in matching.chain(examples.miss.iter().map(|line| (line, false))) {
        let mut walk = Walk::new(table, &place);
        walk.text(Dialect::Bash, line);
        match (walk.unread.first(), expected, matches(&walk)) {
            (Some(Unread { why, .. }), ..) => failures.push(format!("example `{line}`: {why}")),
            (None, true, false) => failures.push(format!("`{line}` should match, but does not")),
            (None, false, true) => failures.push(format!("`{line}` should not match, but does")),
            _ => {}
        }
    }
    failures
}

/// What is wrong with a test, if anything.
pub fn check_test(table: &Table, test: &Test) -> Option<String> {
    let place = Place::example_with(test.branch.as_deref(), test.env.clone());
    let outcome = Judged::line(table, &place, &test.line).outcome(Some(crate::system::NAME));
    let verdict = outcome.verdict();
    let holds = match test.decision {
        Decision::Allow => verdict == Verdict::Allow,
        Decision::Replace => verdict == Verdict::Allow && outcome.replaced.is_some(),
        Decision::Warn => verdict == Verdict::Allow && outcome.warning.is_some(),
        Decision::Ask => verdict == Verdict::Ask,
        Decision::Block => verdict == Verdict::Block,
    };
    let (line, wanted) = (&test.line, format!("{:?}", test.decision).to_lowercase());
    if !holds {
        let why = outcome.objection.as_ref().map(|objection| format!(": {}", objection.reason)).unwrap_or_default();
        return Some(format!("`{line}` should be `{wanted}`, but is `{}`{why}", verdict.word()));
    }
    // Whether the proxy then goes in front depends on the host, so a test may leave it out.
    let without_proxy = outcome.replaced.as_ref().map_or(line, |replaced| &replaced.line);
    let becomes = test.becomes.as_ref().filter(|it| *it != without_proxy && Some(*it) != outcome.line.as_ref())?;
    let got = if outcome.replaced.is_some() { without_proxy } else { outcome.line.as_ref().unwrap_or(line) };
    Some(format!("`{line}` should become `{becomes}`, but becomes `{got}`"))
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
            let file = read::parse(name.as_ref(), text).unwrap();
            failures.extend(file.wrapper.iter().flat_map(|wrapper| check_wrapper(&table, wrapper)));
            failures.extend(file.operation.iter().flat_map(|operation| check_operation(&table, operation)));
            for rule in file.rule {
                assert!(rule.env.is_empty() && rule.target.is_none() && rule.action != Action::Replace, "{}", rule.id);
                assert_eq!(crate::table::why_never(&table, &rule), None, "{}", rule.id);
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
