//! A very long search hit, as in a minified file, is cut around what matched.

use std::ops::Range;

use regex::{Regex, RegexBuilder};

use crate::condense::apply::Row;
use crate::condense::budget::Load;
use crate::condense::call::Call;
use crate::condense::edit::{Class, Kind, Proposals};
use crate::condense::text::{around, is_number};
use crate::table::{Shape, is_listed};

/// The length from which a hit is cut: in a file, in what a command printed, and in either over the budget.
const LONGEST: usize = 2000;
const LONGEST_PRINTED: usize = 6000;
const LONGEST_OVER_BUDGET: usize = 480;
/// Bytes kept on each side of a match.
const REACH: usize = 120;

pub fn propose(rows: &[Row], call: &Call, out: &mut Proposals) {
    if !call.is_selection() || rows.iter().all(|row| row.text().len() <= LONGEST_OVER_BUDGET) {
        return;
    }
    let longest = if Load::of(rows, call).is_over(Class::Answer) {
        LONGEST_OVER_BUDGET
    } else if call.expects(Shape::Search) {
        LONGEST
    } else {
        LONGEST_PRINTED
    };
    let patterns = patterns(call);
    for (at, row) in rows.iter().enumerate().filter(|(_, row)| row.is_open() && row.text().len() > longest) {
        let text = row.untrimmed();
        let found = patterns.iter().flat_map(|pattern| pattern.find_iter(text)).filter(|found| !found.is_empty());
        // Of a match that is long itself, the two ends are what the pattern asked for.
        let ends = found.flat_map(|found| [found.start()..found.start(), found.end()..found.end()]);
        let mut spans: Vec<Range<usize>> = ends.collect();
        // Without a match in its text, nothing says which part of the line was asked for.
        let path = text.find(':').unwrap_or(0);
        if spans.iter().any(|span| span.start >= path) || spans.iter().any(|span| span.end > REACH) {
            spans.extend(call.intent.position(text).map(|at| at..at));
            spans.push(0..0);
            out.reword(Kind::Excerpt, at, around(text, spans, REACH));
        }
    }
}

/// What the selecting commands may have looked for. Taking too much for a pattern only keeps more.
fn patterns(call: &Call) -> Vec<Regex> {
    let searches = call
        .hint
        .selectors
        .iter()
        .filter(|words| words.first().is_some_and(|name| is_listed(&call.lists().search_programs, name)));
    let words = searches.flat_map(|words| words.iter().skip(1));
    let words = words.filter(|word| !word.starts_with('-') && *word != "." && !(is_number(word) && word.len() < 3));
    let readings = words.flat_map(|word| {
        let basic = word.replace("\\|", "|").replace("\\(", "(").replace("\\)", ")").replace("\\+", "+");
        let literals = word.split("\\|").map(regex::escape).collect::<Vec<_>>().join("|");
        [literals, basic, word.clone()]
    });
    readings.filter_map(|reading| RegexBuilder::new(&reading).case_insensitive(true).build().ok()).collect()
}
