//! Runs a format's own examples, with no other format, shape or budget in play.

use super::apply::Sheet;
use super::call::{Call, Moment};
use super::pipeline::Memory;
use super::render;
use super::stages::formats::Formats;
use crate::table::format::{Example, Format};
use crate::table::{Hint, Shape, Table};

/// No example comes near it.
const BUDGET: usize = 1 << 20;

/// One message for each example whose output differs from what the format makes of its input.
pub fn check_examples(table: &Table, format: &Format) -> Vec<String> {
    let mut faults = Vec::new();
    for (number, example) in (1..).zip(&format.example) {
        let actual = run(table, format, example);
        let (actual, expected) = (actual.trim_end(), example.output.trim_end());
        if tidy(actual) != tidy(expected) {
            faults.push(format!("format `{}`, example {number}: expected\n{expected}\nbut got\n{actual}", format.id));
        }
    }
    faults
}

fn run(table: &Table, format: &Format, example: &Example) -> String {
    let words: Vec<String> = example.command.split_whitespace().map(str::to_owned).collect();
    let hint = Hint { commands: vec![words], shapes: vec![Shape::Api], ..Hint::default() };
    let mut call = Call::new(table, &hint, None, BUDGET);
    call.moment = Moment::End(example.exit_code);
    let mut sheet = Sheet::new(example.input.as_bytes(), 1, &[]);
    Memory::new(Formats::only(format)).run_formats_alone(&mut sheet, &call);
    sheet.close();
    String::from_utf8_lossy(&render::text(sheet.rows())).into_owned()
}

/// Blank lines and trailing blanks are too easy to get wrong in a TOML string to count.
fn tidy(text: &str) -> Vec<&str> {
    text.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::check_examples;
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
            let only_keeps = format.example.iter().all(|example| example.input == example.output);
            assert!(format.hides.is_some() || only_keeps, "{} does not say what it hides", format.id);
            assert!(ids.insert(format.id.clone()), "{} is defined twice", format.id);
        }
    }
}
