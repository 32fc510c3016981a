//! What was meant for a terminal: colours and links leave their text, and progress that was drawn over goes.

use std::borrow::Cow;

use anstyle_parse::{Params, Parser, Perform};
use memchr::memmem::Finder;

use crate::condense::apply::Row;
use crate::condense::call::Call;
use crate::condense::edit::{Draft, Kind, Mark, Proposals};
use crate::condense::text::facts::Alarm;
use crate::condense::text::vocabulary::Vocabulary;

/// No line of progress is longer.
const LONGEST_PROGRESS: usize = 300;
const METER_WIDTH: usize = 78;
const ESCAPE: u8 = 0x1b;
const BACKSPACE: u8 = 0x08;
const SPELLED: &str = "^[[";
/// On fewer lines than this, spelled escapes may be the values under test.
const MANY_SPELLED: usize = 100;

pub fn propose(rows: &[Row], call: &Call, out: &mut Proposals) {
    // A CI log may have been fetched by a program that spells escapes out, and a failed script may have printed one.
    let finder = Finder::new(SPELLED);
    let mut with_spelled = rows.iter().filter(|row| finder.find(row.text().as_bytes()).is_some());
    let is_relayed = call.is_ci_log || (call.has_failed() && with_spelled.nth(MANY_SPELLED).is_some());
    let (mut at, mut parser) = (0, Parser::default());
    while let Some(row) = rows.get(at) {
        let start = at;
        at += 1;
        let is_spelled = is_relayed && finder.find(row.text().as_bytes()).is_some();
        if !is_spelled && memchr::memchr3(ESCAPE, b'\r', BACKSPACE, row.text().as_bytes()).is_none() {
            continue;
        }
        let printed = if is_spelled { &row.untrimmed().replace(SPELLED, "\x1b[") } else { row.untrimmed() };
        let (mut text, mut is_interrupted) = redraw(without_escapes(printed, &mut parser), &call.vocabulary);
        while is_interrupted && let Some(next) = rows.get(at) {
            let more;
            (more, is_interrupted) = redraw(without_escapes(next.untrimmed(), &mut parser), &call.vocabulary);
            text.push_str(&more);
            at += 1;
        }
        if at == start + 1 {
            out.reword(Kind::Escapes, start, text);
        } else {
            out.rewrite(Kind::Escapes, start..at, vec![Draft { mark: Mark::default(), ..Draft::new(text, start..at) }]);
        }
    }
}

pub fn without_colours(text: &str) -> Cow<'_, str> {
    if text.as_bytes().contains(&ESCAPE) { without_escapes(text, &mut Parser::default()).into() } else { text.into() }
}

#[derive(Default)]
struct Screen {
    text: String,
    /// A sequence has begun and not ended.
    is_escaped: bool,
}

impl Perform for Screen {
    fn print(&mut self, character: char) {
        self.text.push(character);
    }

    fn execute(&mut self, byte: u8) {
        if byte == BACKSPACE {
            self.text.pop();
        } else {
            self.text.push(byte.into());
        }
    }

    fn csi_dispatch(&mut self, params: &Params, _: &[u8], _: bool, action: u8) {
        self.is_escaped = false;
        let is_first_column = params.iter().flatten().all(|&column| column <= 1);
        match action {
            b'G' if is_first_column => self.text.push('\r'),
            // Some programs move the cursor to the right in place of printing the blanks between words.
            b'C' | b'G' if !self.text.ends_with(' ') => self.text.push(' '),
            _ => {}
        }
    }
}

fn without_escapes(text: &str, parser: &mut Parser) -> String {
    let mut screen = Screen { text: String::with_capacity(text.len()), is_escaped: false };
    let mut at = 0;
    // The parser is slow, so plain text is copied past it.
    while let Some(rest) = text.get(at..).filter(|rest| !rest.is_empty()) {
        let plain = memchr::memchr2(ESCAPE, BACKSPACE, rest.as_bytes()).unwrap_or(rest.len());
        screen.text.push_str(&rest[..plain]);
        at += plain;
        screen.is_escaped = at < text.len();
        while screen.is_escaped
            && let Some(&byte) = text.as_bytes().get(at)
        {
            parser.advance(&mut screen, byte);
            at += 1;
        }
    }
    if !screen.is_escaped {
        return screen.text;
    }
    // A sequence that never ends swallows the rest of the line, and then the line's end as well.
    b"$\n".iter().for_each(|&byte| parser.advance(&mut screen, byte));
    *parser = Parser::default();
    screen.text.strip_suffix("$\n").unwrap_or(text).to_owned()
}

/// Resolves carriage returns. Also says whether the line's end belongs to a transfer meter, which writes itself into
/// the middle of the body that is being received.
fn redraw(text: String, vocabulary: &Vocabulary) -> (String, bool) {
    let body = text.trim_end_matches('\r');
    if !body.contains('\r') {
        return (text, false);
    }
    let (mut kept, mut current, mut last_meter, mut interrupted) = (String::new(), "", "", false);
    for part in body.split('\r') {
        if let Some(rest) = after_meter(part) {
            kept.extend([current, rest]);
            (current, last_meter, interrupted) = ("", part, rest.is_empty());
        } else if !part.trim_ascii().is_empty() {
            if !current.is_empty() && !is_progress(current, part, vocabulary) {
                kept.extend([current, "\r"]);
            }
            (current, interrupted) = (part, false);
        }
    }
    if kept.is_empty() {
        kept.push_str(relayed_prefix(body, current).unwrap_or_default());
    }
    kept.push_str(current);
    if kept.is_empty() { (last_meter.to_owned(), false) } else { (kept, interrupted) }
}

/// A runner that relays a line puts its own prefix, such as `web test: `, before the first drawing only.
fn relayed_prefix<'t>(line: &'t str, last: &str) -> Option<&'t str> {
    let (prefix, _) = line.split('\r').next()?.split_once(first_word(last).filter(|word| last.starts_with(word))?)?;
    [": ", "] ", "| "].iter().any(|end| prefix.ends_with(end)).then_some(prefix)
}

/// Whether `old` was only there to be drawn over. Otherwise the carriage return may be a line's end, or content.
fn is_progress(old: &str, new: &str, vocabulary: &Vocabulary) -> bool {
    let looks_like_it = old.contains('%')
        || old.as_bytes().windows(3).any(|three| matches!(three, [b'0'..=b'9', b'/', b'0'..=b'9']))
        || old.trim_ascii_end().ends_with("...")
        || first_word(old).is_some_and(|word| first_word(new) == Some(word))
        || !old.contains(char::is_alphanumeric);
    let hides_an_error = vocabulary.alarm(old) == Alarm::Error && vocabulary.alarm(new) != Alarm::Error;
    looks_like_it && old.len() <= LONGEST_PROGRESS && !hides_an_error
}

fn first_word(text: &str) -> Option<&str> {
    text.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty())
}

/// What follows a row of curl's meter, which has a fixed width and no line end.
fn after_meter(part: &str) -> Option<&str> {
    let (row, rest) = part.split_at_checked(METER_WIDTH)?;
    let numeric = row.bytes().all(|byte| b"0123456789 kMGTdh.:-".contains(&byte));
    (numeric && row.contains(':') && (9..=15).contains(&row.split_ascii_whitespace().count())).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::{Vocabulary, without_colours};
    use crate::table::Table;

    fn redraw(text: &str) -> String {
        super::redraw(text.to_owned(), &Vocabulary::new(Table::builtin().lists())).0
    }

    #[test]
    fn colours_and_links_leave_their_text() {
        assert_eq!(without_colours("\x1b[1;31mred\x1b[0m\t\x1b]8;;file:///a\x1b\\é.rs\x1b]8;;\x07"), "red\té.rs");
    }

    #[test]
    fn a_move_to_the_right_keeps_words_apart() {
        assert_eq!(without_colours("no\x1b[1Csuch \x1b[4Cfile\x1b[40G3"), "no such file 3");
    }

    #[test]
    fn a_sequence_that_never_ends_takes_nothing_with_it() {
        assert_eq!(without_colours("a \x1b]0;error: no disk"), "a \x1b]0;error: no disk");
    }

    #[test]
    fn only_progress_is_drawn_over() {
        assert_eq!(redraw("10%\r50%\r100%\r   \r"), "100%");
        assert_eq!(redraw("error: no disk\r100%"), "error: no disk\r100%");
        assert_eq!(redraw("web test: Counting 10%\rCounting 100%"), "web test: Counting 100%");
        assert_eq!(redraw("7,pear\r8,plum"), "7,pear\r8,plum");
    }
}
