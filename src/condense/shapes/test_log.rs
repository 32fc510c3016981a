//! Verbose test logs in which tests announce themselves and report later, perhaps in parallel
//! (`=== RUN`, `--- PASS`): what a test printed is tied to its verdict.

use crate::condense::alarm::{Alarm, alarm};
use crate::condense::line::{Line, State, Step, hide, run_of, scan};
use crate::condense::text::{QuickSet, starts_with_any};

/// With no failure and this few tests, their output is what the run was for.
const FEW_TESTS: usize = 5;
/// Without announcements, this many lines before a failure's verdict are taken to be its own.
const OWN_LINES: usize = 20;

pub fn condense(lines: &mut Vec<Line>) {
    let verdicts = |word| {
        lines.iter().filter_map(move |line| verdict(&line.text).filter(|found| found.0 == word)).map(|found| found.1)
    };
    if !lines.iter().any(|line| announced(&line.text).is_some()) {
        scan(lines, unannounced);
        return;
    }
    let passed: QuickSet<&str> = verdicts("PASS").collect();
    let failed: QuickSet<&str> = verdicts("FAIL").collect();
    let quiet = !failed.is_empty() || passed.iter().filter(|name| !name.contains('/')).count() > FEW_TESTS;
    // For each line, whether its test passed; an announcement stays only above output that does.
    let mut fates = vec![Fate::Stays; lines.len()];
    let (mut current, mut announcement) = (None, None);
    for (at, line) in lines.iter().enumerate().filter(|(_, line)| line.is_open()) {
        if let Some(name) = announced(&line.text) {
            (current, announcement, fates[at]) = (Some(name), Some(at), Fate::Goes);
        } else if verdict(&line.text).is_some()
            || starts_with_any(
                &line.text,
                &["ok  ", "PASS", "FAIL", "panic:", "WARNING: DATA RACE", "=====", "fatal error:"],
            )
        {
            // A test that hangs or crashes has no verdict, and is known only by its announcement.
            if let Some(at) = announcement.take().filter(|_| line.text.starts_with(['p', 'f', 'W'])) {
                fates[at] = Fate::Stays;
            }
            current = None;
        } else if let Some(name) = current.filter(|_| !line.is_blank()) {
            if quiet && passed.contains(name) && !failed.contains(name) && !line.wanted {
                fates[at] = Fate::Passed;
            } else {
                fates[at] = if failed.contains(name) { Fate::Guarded } else { Fate::Stays };
                announcement.take().into_iter().for_each(|at| fates[at] = Fate::Stays);
            }
        }
    }
    if let Some(at) = announcement.filter(|_| current.is_some()) {
        fates[at] = Fate::Stays;
    }
    let printed = fates.iter().filter(|fate| **fate == Fate::Passed).count();
    if let Some(first) = fates.iter().position(|fate| *fate == Fate::Passed) {
        lines[first] = lines[first].count("[{n} line{s} printed by passing tests hidden]", printed);
        fates[first] = Fate::Stays;
    }
    let mut fates = fates.into_iter();
    lines.retain_mut(|line| match fates.next() {
        Some(Fate::Goes | Fate::Passed) => false,
        Some(Fate::Guarded) => {
            (line.state, line.discount) = (State::Guarded, super::ASKED_DISCOUNT);
            true
        }
        _ => true,
    });
}

/// When one test fails, all that its package printed is shown, and a verdict follows the output of
/// its test. What comes long before the next verdict, or after the last, is that of passing tests.
fn unannounced<'a>(lines: &[Line<'a>], out: &mut Vec<Line<'a>>) -> Step {
    let is_result = |text: &str| starts_with_any(text, &["ok  \t", "?   \t", "FAIL", "--- FAIL: "]);
    if !is_result(&lines[0].text) || lines[0].text.starts_with("FAIL") {
        return Step::Skip(1);
    }
    let start = 1 + run_of(&lines[1..], |text| text.is_empty() || text.starts_with([' ', '\t']));
    let printed = &lines[start..start + run_of(&lines[start..], |text| !is_result(text))];
    let end = start + printed.len();
    let own = match lines.get(end).map_or("", |line| &line.text) {
        "FAIL" if lines[0].text.starts_with("--- FAIL: ") => 0,
        next if next.starts_with("--- FAIL: ") => OWN_LINES,
        _ => return Step::Skip(end),
    };
    let crashed = printed
        .iter()
        .any(|line| starts_with_any(&line.text, &["panic: ", "fatal error: ", "WARNING: DATA RACE", "# "]));
    if crashed || printed.len() < own + OWN_LINES / 2 {
        return Step::Skip(end);
    }
    out.extend_from_slice(&lines[..start]);
    let (others, own) = printed.split_at(printed.len() - own);
    let is_alarm = |line: &Line| alarm(&line.text) == Alarm::Error;
    for run in others.chunk_by(|a, b| is_alarm(a) == is_alarm(b)) {
        if is_alarm(&run[0]) {
            out.extend_from_slice(run);
        } else {
            hide(run, "[… {n} line{s} printed by the package's tests]", out);
        }
    }
    out.extend_from_slice(own);
    Step::Took(end)
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Stays,
    Goes,
    Passed,
    Guarded,
}

fn announced(text: &str) -> Option<&str> {
    let (word, name) = text.strip_prefix("=== ")?.split_once(' ')?;
    matches!(word, "RUN" | "PAUSE" | "CONT" | "NAME").then(|| name.trim_ascii())
}

fn verdict(text: &str) -> Option<(&str, &str)> {
    let (word, rest) = text.trim_ascii_start().strip_prefix("--- ")?.split_once(": ")?;
    matches!(word, "PASS" | "FAIL" | "SKIP").then(|| (word, rest.split(' ').next().unwrap_or(rest)))
}
