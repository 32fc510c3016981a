//! What formats say with `replace`. Each rule reads the line as the one before has left it.

use std::borrow::Cow;

use super::Active;
use crate::condense::apply::Row;
use crate::condense::call::Call;
use crate::condense::edit::Proposals;

pub fn propose(rows: &[Row], active: &Active, call: &Call, out: &mut Proposals) {
    let mut rules = Vec::new();
    for format in &active.formats {
        rules.extend(format.rules.replace.iter().map(|rule| (format, rule, active.matchers.within(&rule.pattern))));
    }
    if rules.iter().all(|(_, _, matcher)| matcher.is_none()) {
        return;
    }
    for (at, row) in rows.iter().enumerate() {
        let mut text = Cow::Borrowed(row.text());
        for (format, rule, in_the_window) in &rules {
            let matcher = match &text {
                Cow::Borrowed(_) => in_the_window,
                // What the window held says nothing about text that a rule has written.
                Cow::Owned(text) => &active.matchers.for_text(&rule.pattern, text),
            };
            let regex = matcher.as_ref().and_then(|matcher| matcher.regex_for(&text));
            let Some((regex, kind)) = regex.and_then(|regex| Some((regex, format.rewording(row, call)?))) else {
                continue;
            };
            if let Cow::Owned(changed) = regex.replace_all(text.as_bytes(), rule.with.as_bytes()) {
                text = Cow::Owned(String::from_utf8_lossy(changed.trim_ascii_end()).into_owned());
                let blanks = &row.untrimmed()[row.text().len()..];
                out.by(&format.author).reword(kind, at, [&text, blanks].concat());
            }
        }
    }
}
