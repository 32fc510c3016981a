//! Runs a format's own examples, with no other format, shape or budget in play.

use super::Formats;
use crate::condense::intent::Intent;
use crate::condense::repeats::similar::Templates;
use crate::condense::stages::Context;
use crate::condense::{clean, render};
use crate::table::format::{Example, Format};
use crate::table::{Hint, Table};

/// One message for each example whose output differs from what the format makes of its input.
pub fn check_examples(_table: &Table, format: &Format) -> Vec<String> {
    let check = |(index, example): (usize, &Example)| {
        let (actual, expected) = (run(format, example), &example.output);
        (tidy(&actual) != tidy(expected)).then(|| {
            let (id, number) = (&format.id, index + 1);
            format!(
                "format `{id}`, example {number}: expected\n{}\nbut got\n{}",
                expected.trim_end(),
                actual.trim_end()
            )
        })
    };
    format.example.iter().enumerate().filter_map(check).collect()
}

fn run(format: &Format, example: &Example) -> String {
    let words: Vec<String> = example.command.split_whitespace().map(str::to_owned).collect();
    let hint = Hint { exact: false, shapes: Vec::new(), commands: vec![words] };
    let context = Context { hint: &hint, intent: Intent::default(), budget: usize::MAX };
    let mut formats = Formats::only(format);
    let (mut lines, mut held) = (clean::lines(&example.input, 1), Vec::new());
    clean::trim(&mut lines);
    formats.apply(&mut lines, &context, example.exit_code, |_| false);
    lines.into_iter().for_each(|line| render::append(&mut held, line));
    formats.limit(&mut held);
    render::text(&held, &Templates::default(), 0)
}

/// Blank lines and trailing blanks are too easy to get wrong in a TOML string to count.
fn tidy(text: &str) -> Vec<&str> {
    text.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::check_examples;
    use crate::condense::formats::matcher::{Grams, Matcher};
    use crate::table::format::Pattern;
    use crate::table::{Format, Table, builtin, format_index};

    fn built_in() -> Vec<Format> {
        let entries = format_index::entries(builtin::FORMAT_INDEX);
        entries.map(|entry| entry.decode(builtin::FORMAT_BODIES).unwrap()).collect()
    }

    #[test]
    fn every_built_in_format_passes_its_examples() {
        let table = Table::builtin();
        let failures: Vec<_> = built_in().iter().flat_map(|format| check_examples(&table, format)).collect();
        assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    }

    #[test]
    fn every_built_in_format_has_its_own_id_a_description_and_an_example() {
        let mut ids = HashSet::new();
        for format in built_in() {
            assert!(!format.about.is_empty() && !format.example.is_empty(), "{} is unfinished", format.id);
            assert!(ids.insert(format.id.clone()), "{} is defined twice", format.id);
        }
    }

    #[test]
    fn no_built_in_format_makes_a_small_git_status_compile_a_pattern() {
        let status = "On branch main\nYour branch is up to date with 'origin/main'.\n\nChanges not staged for commit:\n  \
            (use \"git add <file>...\" to update what will be committed)\n  \
            (use \"git restore <file>...\" to discard changes in working directory)\n\tmodified:   a.txt\n\n\
            Untracked files:\n  (use \"git add <file>...\" to include in what will be committed)\n\tnew1.txt\n\n\
            no changes added to commit (use \"git add\" and/or \"git commit -a\")\n";
        let lines = crate::condense::clean::lines(status, 1);
        let grams = Grams::new(&lines);
        for format in built_in() {
            let tried = |pattern: &&Pattern| {
                let matcher = Matcher::new((*pattern).clone());
                matcher
                    .within(&grams)
                    .is_some_and(|armed| lines.iter().any(|line| armed.regex_for(&line.text).is_some()))
            };
            let commanded = |pattern: &&Pattern| {
                pattern.needles.is_empty() || pattern.needles.iter().any(|needle| "git status".contains(needle))
            };
            let found = format.detect.iter().find(tried).or(format.command.iter().find(commanded));
            assert!(found.is_none(), "give this pattern of {} more literal text: {}", format.id, found.unwrap());
        }
    }
}
