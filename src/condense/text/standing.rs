//! A log line's level and status, in which lines must agree before one is counted under another.

use super::facts::{Alarm, Facts, Level};
use super::{hash, head};

const STATUS_WITHIN: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Standing {
    level: Option<Level>,
    alarm: Alarm,
    /// A hash of the statuses and exit codes that the line gives.
    statuses: u64,
}

impl Standing {
    pub fn of(text: &str, facts: Facts) -> Self {
        let words = head(text, STATUS_WITHIN).as_bytes().split(|&byte| ends_a_word(byte));
        let (mut statuses, mut before) = (0, &b""[..]);
        for word in words.filter(|word| !word.is_empty()) {
            let is_code = matches!(word, [b'1'..=b'5', b'0'..=b'9', b'0'..=b'9']);
            let follows_a_request = before.starts_with(b"/") || before.starts_with(b"HTTP") || before == b"->";
            if names_a_status(before) || (is_code && follows_a_request) {
                statuses = hash((statuses, word));
            }
            before = word;
        }
        Self { level: facts.level, alarm: facts.alarm, statuses }
    }
}

fn ends_a_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'=' | b':' | b',' | b';' | b'"' | b'\'' | b'|')
        || matches!(byte, b'(' | b')' | b'[' | b']' | b'{' | b'}')
}

fn names_a_status(word: &[u8]) -> bool {
    word.last_chunk::<6>().is_some_and(|ending| ending.eq_ignore_ascii_case(b"status"))
        || word.last_chunk::<4>().is_some_and(|ending| ending.eq_ignore_ascii_case(b"code"))
        || word == b"exit"
        || word == b"rc"
}

#[cfg(test)]
mod tests {
    use super::{Facts, Standing};
    use crate::condense::text::vocabulary::Vocabulary;
    use crate::table::Table;

    fn standing(text: &str) -> Standing {
        Standing::of(text, Facts::of(text, &Vocabulary::new(Table::builtin().lists())))
    }

    #[test]
    fn a_level_or_a_status_sets_lines_apart_and_other_numbers_do_not() {
        assert_eq!(standing("INFO GET /a/7 200 310 ms"), standing("INFO GET /b/9 200 502 ms"));
        assert_ne!(standing("INFO GET /a/7 200 31ms"), standing("INFO GET /a/7 502 31ms"));
        assert_ne!(standing(r#"{"level":"info","status":200}"#), standing(r#"{"level":"info","status":404}"#));
        assert_ne!(standing("level=info job 7"), standing("level=debug job 7"));
    }
}
