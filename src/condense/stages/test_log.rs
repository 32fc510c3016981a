//! Verbose test logs in which tests announce themselves and report later, perhaps in parallel (`=== RUN`,
//! `--- PASS`): what a test printed is tied to its verdict.

use rustc_hash::FxHashSet;

use crate::condense::apply::{Row, run_of, scan};
use crate::condense::call::Call;
use crate::condense::edit::{Class, Kind, Mark, Proposals, Rank, Trace, Unit};
use crate::condense::text::facts::{Alarm, Level};
use crate::condense::text::starts_with_any;

/// With no failure and this few tests, their output is what the run was for.
const FEW_TESTS: usize = 5;
/// Fewer records of the log may be what the run was for.
const LEAST_RECORDS: usize = 3;
/// Without announcements, this many lines before a failure's verdict are taken to be its own.
const OWN_LINES: usize = 20;
const CRASHES: &[&str] = &["panic:", "fatal error:", "WARNING: DATA RACE"];

pub fn propose(rows: &[Row], call: &Call, out: &mut Proposals) {
    if !rows.iter().any(|row| row.is_loose() && announced(row.text()).is_some()) {
        return scan(rows, |at| if rows[at].is_loose() { unannounced(rows, at, call, out) } else { 1 });
    }
    let (passed, failed) = (tests_that(rows, &["PASS"]), tests_that(rows, &["FAIL"]));
    let ended = tests_that(rows, &["PASS", "FAIL", "SKIP"]);
    let are_chosen = call.arguments().any(|word| word == "-run" || word.starts_with("-run="));
    let are_many = passed.iter().filter(|name| !name.contains('/')).count() > FEW_TESTS;
    let quiet = are_many || !failed.is_empty();
    let (mut announcements, mut printed, mut logged) = (Vec::new(), Vec::new(), Vec::new());
    let (mut current, mut unit) = (None, Unit::new(0));
    for (at, row) in rows.iter().enumerate().filter(|(_, row)| row.is_loose()) {
        let text = row.text();
        if let Some(name) = announced(text) {
            (current, unit) = (Some((name, at)), Unit::new(0));
            // A test that hangs or crashes has no verdict, and is known only by its announcement.
            if ended.contains(name) || text.starts_with("=== PAUSE") {
                announcements.push(at);
            } else {
                out.mark_one(at, Mark::default().ranked(Rank::Unusual));
            }
        } else if verdict(text).is_some() || starts_with_any(text, &["ok  ", "PASS", "FAIL", "====="]) {
            current = None;
        } else if let Some((name, announcement)) = current
            && !row.is_blank()
        {
            let has_passed = passed.contains(name) && !failed.contains(name) && !starts_with_any(text, CRASHES);
            // A test that the reader is working on may pass for the wrong reason.
            let is_suspect = are_chosen && !are_many && row.facts(call).alarm != Alarm::None;
            if quiet && has_passed && !is_suspect {
                printed.push(at);
                continue;
            }
            // A test's own prints are indented or have no time. These are the routine of the program under test.
            if has_passed && text.starts_with(|first: char| first.is_ascii_digit()) {
                logged.extend((row.facts(call).level == Some(Level::Info)).then_some(at));
            }
            // An announcement stays above output that does.
            let from = announcements.pop_if(|last| *last == announcement).unwrap_or(at);
            if failed.contains(name) {
                out.mark(from..at + 1, Mark::of(Class::Failure).within(&unit));
            }
            if starts_with_any(text, CRASHES) {
                current = None;
            }
        }
    }
    out.hiding("passing tests").hide(Kind::Noise, announcements, Trace::Nothing);
    let note = "[{n} line{s} printed by passing tests hidden]".to_owned();
    out.hiding("their output").hide(Kind::Noise, printed, Trace::Count(note));
    if logged.len() >= LEAST_RECORDS {
        let note = "[{n} INFO records of passing tests hidden, here and below]".to_owned();
        out.hiding("their INFO records").hide(Kind::Noise, logged, Trace::Count(note));
    }
}

/// The names of the tests with one of these verdicts.
fn tests_that<'r>(rows: &'r [Row], verdicts: &[&str]) -> FxHashSet<&'r str> {
    let all = rows.iter().filter_map(|row| verdict(row.text()));
    all.filter(|(word, _)| verdicts.contains(word)).map(|(_, name)| name).collect()
}

fn is_result(text: &str) -> bool {
    starts_with_any(text, &["ok  \t", "?   \t", "FAIL", "--- FAIL: "])
}

/// When one test fails, all that its package printed is shown, and a verdict follows the output of its test. What
/// comes after the last verdict is that of passing tests, and what comes long before one probably is.
fn unannounced(rows: &[Row], at: usize, call: &Call, out: &mut Proposals) -> usize {
    let first = rows[at].text();
    // After `| tail`, the output begins among the prints.
    if !(is_result(first) || at == 0) || first.starts_with("FAIL") {
        return 1;
    }
    let start = at + 1 + run_of(&rows[at + 1..], |text| text.is_empty() || text.starts_with([' ', '\t']));
    let end = start + run_of(&rows[start..], |text| !is_result(text));
    if rows[start..end].iter().any(|row| starts_with_any(row.text(), CRASHES) || row.text().starts_with("# ")) {
        return end - at;
    }
    match rows.get(end).map_or("", Row::text) {
        "FAIL" if first.starts_with("--- FAIL: ") && end - start >= OWN_LINES / 2 => {
            let calm = (start..end).filter(|&at| !rows[at].facts(call).is_error());
            let note = "[{n} line{s} printed by the package's later tests hidden]".to_owned();
            out.hiding("what other tests printed").hide(Kind::Noise, calm, Trace::Count(note));
        }
        next if next.starts_with("--- FAIL: ") => {
            let earlier = start..end.saturating_sub(OWN_LINES).max(start);
            let routine =
                earlier.clone().filter(|&at| matches!(rows[at].facts(call).level, Some(Level::Debug | Level::Info)));
            let note = "[{n} INFO or DEBUG record{s} of the package's earlier tests hidden]".to_owned();
            out.hiding("what other tests printed").hide(Kind::Noise, routine, Trace::Count(note));
            out.mark(earlier, Mark::of(Class::Chatter));
        }
        _ => {}
    }
    end - at
}

fn announced(text: &str) -> Option<&str> {
    let (word, name) = text.strip_prefix("=== ")?.split_once(' ')?;
    matches!(word, "RUN" | "PAUSE" | "CONT" | "NAME").then(|| name.trim_ascii())
}

fn verdict(text: &str) -> Option<(&str, &str)> {
    let (word, rest) = text.trim_ascii_start().strip_prefix("--- ")?.split_once(": ")?;
    matches!(word, "PASS" | "FAIL" | "SKIP").then(|| (word, rest.split(' ').next().unwrap_or(rest)))
}
