//! What formats say with `replace`. Each rule reads the line as the one before has left it.

use std::borrow::Cow;

use super::compiled::Compiled;
use super::matcher::Grams;
use crate::condense::apply::Row;
use crate::condense::call::Call;
use crate::condense::edit::Proposals;

pub fn propose(rows: &[Row], formats: &[&Compiled], grams: &Grams, call: &Call, out: &mut Proposals) {
    let mut rules = Vec::new();
    for format in formats {
        rules.extend(format.replacements.iter().map(|(matcher, with)| (format, matcher, matcher.within(grams), with)));
    }
    if rules.iter().all(|(_, _, armed, _)| armed.is_none()) {
        return;
    }
    for (at, row) in rows.iter().enumerate() {
        let mut text = Cow::Borrowed(row.text());
        for (format, matcher, armed, with) in &rules {
            let regex = match &text {
                Cow::Borrowed(text) => armed.as_ref().and_then(|armed| armed.regex_for(text)),
                // What the window held says nothing about text that a rule has written.
                Cow::Owned(text) => matcher.regex_for(text),
            };
            let Some((regex, kind)) = regex.and_then(|regex| Some((regex, format.rewording(row, call)?))) else {
                continue;
            };
            if let Cow::Owned(changed) = regex.replace_all(text.as_bytes(), with.as_bytes()) {
                text = Cow::Owned(String::from_utf8_lossy(changed.trim_ascii_end()).into_owned());
                let blanks = &row.untrimmed()[row.text().len()..];
                out.by(&format.author).reword(kind, at, [&text, blanks].concat());
            }
        }
    }
}
