//! Turns what was meant for a terminal into the lines a reader would have been left with.

use std::borrow::Cow;

use super::alarm::{Alarm, alarm};
use super::line::Line;

/// The lines of `text`, numbered from `first`. A closing carriage return stays: in a diff it is content.
pub fn lines(text: &str, first: u64) -> Vec<Line<'_>> {
    let plain = memchr::memchr3(0x1b, b'\r', 0x08, text.as_bytes()).is_none();
    let unended = !text.is_empty() && !text.ends_with('\n');
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain(unended.then_some(text.len()));
    let mut lines: Vec<Line> = Vec::with_capacity(text.len() / 48 + 1);
    let (mut start, mut interrupted) = (0, false);
    for (number, end) in (first..).zip(ends) {
        let raw = &text[start..end];
        start = end + 1;
        if plain {
            lines.push(Line::new(raw, number));
            continue;
        }
        let (shown, metered) = redraw(strip_escapes(raw));
        match lines.last_mut() {
            Some(line) if interrupted => {
                line.text.to_mut().push_str(&shown);
                line.shows += 1;
            }
            _ => lines.push(Line::new(shown, number)),
        }
        interrupted = metered;
    }
    lines
}

fn strip_escapes(text: &str) -> Cow<'_, str> {
    if memchr::memchr2(0x1b, 0x08, text.as_bytes()).is_none() {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(next) = chars.next() {
        match next {
            '\x08' => drop(shown.pop()),
            '\x1b' => match chars.next() {
                Some('[') => {
                    let mut to_first_column = true;
                    while let Some(parameter) = chars.next_if(|c| (' '..='?').contains(c)) {
                        to_first_column &= matches!(parameter, '0' | '1');
                    }
                    if chars.next_if(|c| ('@'..='~').contains(c)) == Some('G') && to_first_column {
                        shown.push('\r');
                    }
                }
                // A title or a hyperlink runs to a bell or to the next escape, `ESC \`.
                Some(']') => {
                    while chars.next_if(|c| !matches!(c, '\x07' | '\x1b')).is_some() {}
                    chars.next_if_eq(&'\x07');
                }
                Some('(' | ')') => drop(chars.next()),
                _ => {}
            },
            _ => shown.push(next),
        }
    }
    Cow::Owned(shown)
}

/// Resolves carriage returns. Also says whether the line's end belongs to a transfer meter, which
/// writes itself into the middle of the body that is being received.
fn redraw(text: Cow<'_, str>) -> (Cow<'_, str>, bool) {
    let body = text.trim_end_matches('\r');
    if !body.contains('\r') {
        return (text, false);
    }
    let (mut kept, mut current, mut metered) = (String::new(), "", false);
    let mut last_row = "";
    for part in body.split('\r') {
        if let Some(rest) = after_meter(part) {
            kept.push_str(current);
            kept.push_str(rest);
            (current, metered, last_row) = ("", rest.is_empty(), part);
        } else if !part.trim_ascii().is_empty() {
            if outlives_redraw(current, part) {
                kept.push_str(current);
                kept.push(' ');
            }
            (current, metered) = (part, false);
        }
    }
    kept.push_str(current);
    if kept.is_empty() {
        return (Cow::Owned(last_row.to_owned()), false);
    }
    (Cow::Owned(kept), metered)
}

/// Overwritten text is progress, unless it is too long to be or it raises an alarm of its own.
fn outlives_redraw(old: &str, new: &str) -> bool {
    old.len() > 300 || (alarm(old) == Alarm::Error && alarm(new) != Alarm::Error)
}

/// What follows a row of curl's meter, which has a fixed width and no line end.
fn after_meter(part: &str) -> Option<&str> {
    let (row, rest) = part.split_at_checked(78)?;
    let numeric = row.bytes().all(|byte| b"0123456789 kMGTdh.:-".contains(&byte));
    (numeric && (9..=15).contains(&row.split_ascii_whitespace().count())).then_some(rest)
}

/// Drops trailing blanks from every line that is not exact.
pub fn trim(lines: &mut [Line]) {
    for line in lines.iter_mut().filter(|line| line.is_unshaped()) {
        let end = line.text.trim_ascii_end().len();
        if end < line.text.len() {
            line.narrow(0, end);
        }
    }
}

#[cfg(test)]
mod tests {
    fn clean(text: &str) -> Vec<String> {
        super::lines(text, 1).into_iter().map(|line| line.text.into_owned()).collect()
    }

    #[test]
    fn colours_and_links_leave_their_text() {
        assert_eq!(clean("\x1b[1;31mred\x1b[0m \x1b]8;;file:///a\x1b\\a.rs\x1b]8;;\x07"), ["red a.rs"]);
    }

    #[test]
    fn the_last_redraw_wins_but_an_overwritten_error_stays() {
        assert_eq!(clean("10%\r50%\r100%\r   \r\n"), ["100%"]);
        assert_eq!(clean("error: no disk\r100%"), ["error: no disk 100%"]);
    }

    #[test]
    fn a_body_split_by_a_transfer_meter_is_joined_again() {
        let meter = "\r100 34492  100 34492    0     0  1871k      0 --:--:-- --:--:-- --:--:-- 1871k";
        assert_eq!(clean(&format!("{meter}{{\"a\":{meter}\n1}}")), ["{\"a\":1}"]);
    }
}
