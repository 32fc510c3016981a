//! What a line says, by the words that the table lists. This is the one place that decides whether a line is an error,
//! a pass or a log's record; a row asks once and remembers.

use std::sync::LazyLock;

use super::vocabulary::Vocabulary;
use super::{head, is_delimited, split_number};
use crate::table::{Lists, Table};

/// Only this much of a line is read.
const MOST_BYTES: usize = 1000;
/// A record's time or level stands this near its start.
const STAMP_WITHIN: usize = 56;
/// A word as short as `km/h` after a figure is its unit.
const LONGEST_UNIT: usize = 4;
const JSON_RECORD_KEYS: [&str; 5] = ["\"level\":", "\"msg\":", "\"severity\":", "\"lvl\":", "\"@timestamp\":"];

/// How much a line sounds like trouble. It only ever argues for keeping a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Alarm {
    None,
    Warning,
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    Debug,
    Info,
    Warning,
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    PassedTest,
    FailedTest,
    /// The first line of a report that names no test.
    ReportStart,
    /// The tool has marked it as the error of a report.
    Message,
    /// An expected or a received value.
    Comparison,
    PassingExit,
    FailingExit,
}

#[derive(Clone, Copy, Debug)]
pub struct Facts {
    pub alarm: Alarm,
    pub level: Option<Level>,
    pub role: Role,
    /// It has a level, or a time and a message.
    pub is_record: bool,
}

impl Facts {
    pub fn of(text: &str, vocabulary: &Vocabulary) -> Self {
        let text = head(without_border(text), MOST_BYTES);
        let heard = vocabulary.alarm(text);
        let role = role(text, heard, vocabulary);
        let found = vocabulary.level(text);
        let level = found.map(|(level, _)| level);
        let alarm = match (role, level) {
            (Role::PassedTest, _) => Alarm::None,
            (Role::FailedTest | Role::ReportStart | Role::Message | Role::FailingExit, _) => Alarm::Error,
            (_, Some(Level::Debug)) => Alarm::None,
            (_, Some(Level::Error)) => Alarm::Error,
            (Role::Comparison, _) | (_, Some(Level::Warning)) => heard.max(Alarm::Warning),
            _ => heard,
        };
        let is_record = if text.starts_with('{') {
            JSON_RECORD_KEYS.iter().any(|key| text.contains(key))
        } else {
            found.is_some_and(|(_, at)| at < STAMP_WITHIN) || is_timed_message(text)
        };
        Self { alarm, level, role, is_record }
    }

    pub fn is_error(self) -> bool {
        self.alarm == Alarm::Error
    }

    /// Far fewer lines begin a failure's report than sound like trouble.
    pub fn opens_a_report(self) -> bool {
        matches!(self.role, Role::FailedTest | Role::ReportStart)
    }

    /// A pass or a debugging record says that all is well, whatever other words it has.
    pub fn is_routine(self) -> bool {
        self.role == Role::PassedTest || (self.level == Some(Level::Debug) && !self.is_error())
    }
}

/// How much a line sounds like trouble, by the built-in words alone.
pub fn alarm(text: &str) -> Alarm {
    static LISTS: LazyLock<Lists> = LazyLock::new(|| Table::builtin().lists().clone());
    static BUILT_IN: LazyLock<Vocabulary> = LazyLock::new(|| Vocabulary::new(&LISTS));
    Facts::of(text, &BUILT_IN).alarm
}

/// The text without its indentation, and without the box that is drawn around it.
fn without_border(text: &str) -> &str {
    let text = text.trim_ascii_start();
    text.strip_prefix('│').map_or(text, str::trim_ascii_start)
}

fn role(text: &str, heard: Alarm, vocabulary: &Vocabulary) -> Role {
    // A mark at the start of the line outweighs the words in a test's name.
    if vocabulary.passed_tests.matches_the_start(text) {
        return Role::PassedTest;
    }
    if vocabulary.message_lines.matches_the_start(text) {
        return Role::Message;
    }
    let sounds_bad = heard == Alarm::Error;
    if vocabulary.failing_exits.matches(text) {
        return Role::FailingExit;
    }
    if vocabulary.failed_tests.matches_an_end(text) || (sounds_bad && vocabulary.failed_tests.matches(text)) {
        return Role::FailedTest;
    }
    if vocabulary.passed_tests.matches(text) {
        return Role::PassedTest;
    }
    match exit_status(text, vocabulary) {
        Some("0") => return Role::PassingExit,
        Some(_) => return Role::FailingExit,
        None => {}
    }
    let is_listed =
        vocabulary.report_starts.matches_an_end(text) || (sounds_bad && vocabulary.report_starts.matches(text));
    if is_listed || (sounds_bad && begins_with_thrown(text, vocabulary)) {
        Role::ReportStart
    } else if vocabulary.comparison_lines.matches_the_start(text) {
        Role::Comparison
    } else {
        Role::Plain
    }
}

fn exit_status<'t>(text: &'t str, vocabulary: &Vocabulary) -> Option<&'t str> {
    // A status is a number by itself, which most lines lack.
    if !text.as_bytes().windows(2).any(|pair| matches!(pair, [b' ' | b':' | b'=' | b'-', b'0'..=b'9'])) {
        return None;
    }
    vocabulary.exit_phrases.iter().find_map(|phrase| {
        let end = phrase.find(text.as_bytes())? + phrase.needle().len();
        let (status, after) = split_number(text[end..].trim_start_matches([' ', ':', '=', '-']));
        // A status of HTTP, as in "with status 404", ends no step.
        let is_a_status = status.parse::<u8>().is_ok() && !matches!(status, "200" | "201" | "202" | "204");
        (is_a_status && !after.starts_with(char::is_alphabetic)).then_some(status)
    })
}

/// As in `java.io.IOException: no disk`, perhaps after a place or a tool's name, or as in `TypeError [ERR_URL]: bad`.
fn begins_with_thrown(text: &str, vocabulary: &Vocabulary) -> bool {
    if text.split_once(" [").is_some_and(|(name, code)| code.contains("]: ") && is_one_thrown(name, vocabulary)) {
        return true;
    }
    let labels = text.split_ascii_whitespace().take(2).map_while(|word| word.strip_suffix(':'));
    labels.map(|label| label.split('[').next().unwrap_or(label)).any(|name| vocabulary.is_thrown(name))
}

fn is_one_thrown(name: &str, vocabulary: &Vocabulary) -> bool {
    !name.contains(' ') && vocabulary.is_thrown(name)
}

/// Whether words follow a time of day. With only figures after it, or with delimiters, the line is a row of data.
fn is_timed_message(text: &str) -> bool {
    let start = head(text, STAMP_WITHIN).as_bytes();
    let clock = start.windows(7).position(|window| {
        matches!(window, [b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9', b':', b'0'..=b'6', b'0'..=b'9'])
    });
    let Some(clock) = clock else { return false };
    if is_delimited(text) {
        return false;
    }
    let (mut words, mut figures, mut follows_a_figure) = (0, 0, false);
    for item in text[clock..].split_ascii_whitespace().skip(1) {
        let value = item.split_once('=').map_or(item, |(_, value)| value);
        let is_a_figure = value.starts_with(|first: char| first.is_ascii_digit() || first == '-');
        let is_a_unit = follows_a_figure && item.len() <= LONGEST_UNIT;
        if is_a_figure {
            figures += 1;
        } else if !is_a_unit {
            words += 1;
        }
        follows_a_figure = is_a_figure && item != "-";
    }
    words >= 3 || words > figures
}

#[cfg(test)]
mod tests {
    use super::{Alarm, Facts, Role, Vocabulary, alarm};
    use crate::table::Table;

    fn facts(text: &str) -> Facts {
        Facts::of(text, &Vocabulary::new(Table::builtin().lists()))
    }

    #[test]
    fn trouble_is_heard_in_whole_words() {
        assert_eq!(alarm("KeyError: 'CH'"), Alarm::Error);
        assert_eq!(alarm("Could not find rake"), Alarm::Error);
        assert_eq!(alarm("it could help"), Alarm::None);
        assert_eq!(alarm("WARN slow query"), Alarm::Warning);
        assert_eq!(alarm("test_error_handling ... ok"), Alarm::None);
        assert_eq!(alarm("dist/error.js error-page.css"), Alarm::None);
    }

    #[test]
    fn a_count_of_none_is_no_alarm() {
        assert_eq!(alarm(r#"{"error": null} 3 passed; 0 failed errors=0"#), Alarm::None);
        assert_eq!(alarm("10 failed"), Alarm::Error);
    }

    #[test]
    fn a_report_begins_with_its_verdict() {
        for line in ["fatal: no disk", "│ Error: bad", "a.c:3:1: error: no", "java.io.IOException: no", "[-] adds 4ms"]
        {
            assert!(facts(line).opens_a_report(), "{line}");
        }
        for line in
            ["Compiling error-chain v1", "Error handling is on", "raise KeyError(name)", "note: error is unused"]
        {
            assert!(!facts(line).opens_a_report(), "{line}");
        }
    }

    #[test]
    fn a_pass_is_routine_whatever_the_test_is_called() {
        assert!(facts("throws an error if empty ... ok (1ms)").is_routine());
        assert!(facts("10:15 [debug] QUERY ERROR").is_routine());
        assert!(!facts("adds ... FAILED (1ms)").is_routine());
    }

    #[test]
    fn an_exit_is_known_by_its_status() {
        assert_eq!(facts("The command \"make\" exited with 2.").role, Role::FailingExit);
        assert_eq!(facts("make: *** [all] Error 1").role, Role::FailingExit);
        assert_eq!(facts("lint exited with code 0").role, Role::PassingExit);
        assert_eq!(facts("answered with status 404").role, Role::Plain);
    }

    #[test]
    fn a_record_has_a_level_in_any_language_or_a_message_and_data_has_neither() {
        assert!(facts("08:00:07 错误 包裹 910741").is_error() && facts("08:00:07 FEHLER Paket 7").is_error());
        assert!(facts("08:00:07 moved the parcel").is_record);
        for figures in ["  4.27    40", "19.7 °C  1000 hPa  29 km/h", "Berlin  29.75 kWh", "temp=14.8C hum=70%"] {
            assert!(!facts(&format!("2026-04-01 08:00:00 {figures}")).is_record, "{figures}");
        }
    }
}
