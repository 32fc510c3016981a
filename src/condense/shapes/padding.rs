//! Decoration: banners, rules and dot leaders shrink to what they say.

use crate::condense::line::{Line, State};

const RULES: [char; 9] = ['=', '-', '_', '*', '!', '─', '━', '═', '⎯'];
const LEAST_RULE: usize = 12;

pub fn condense(lines: &mut Vec<Line>) {
    lines.retain_mut(|line| {
        if line.state > State::Guarded || line.text.len() < LEAST_RULE {
            return true;
        }
        let text = line.text.trim_ascii_start();
        if text.starts_with(['╔', '╚', '╠']) && text.chars().all(|c| ('═'..='╬').contains(&c)) {
            return false;
        }
        if let Some(short) = banner(text).or_else(|| trailing_rule(&line.text)).or_else(|| leader(&line.text)) {
            line.text = short.into();
        }
        true
    });
}

fn banner(text: &str) -> Option<String> {
    if let Some(boxed) = text.strip_prefix('║') {
        return Some(boxed.trim_end_matches('║').trim_ascii().to_owned()).filter(|inner| !inner.contains('║'));
    }
    let rule = text.chars().next().filter(|first| RULES.contains(first))?;
    let title = text.trim_matches(rule);
    let short = if rule.is_ascii() { rule } else { '-' }.to_string().repeat(3);
    if (text.len() - title.len()) / rule.len_utf8() < LEAST_RULE || !text.ends_with(rule) {
        None
    } else if title.is_empty() {
        Some(short)
    } else {
        (!title.contains(&format!("{rule}{rule}{rule}"))).then(|| format!("{short} {} {short}", title.trim_ascii()))
    }
}

/// A title followed by a rule that fills the terminal's width.
fn trailing_rule(text: &str) -> Option<String> {
    let title = text.trim_end_matches(['─', '━', '═']);
    (title.ends_with(' ') && text[title.len()..].chars().count() >= LEAST_RULE)
        .then(|| title.trim_ascii_end().to_owned())
}

/// `check yaml.........Failed`. A row of dots that stand for tests has no word after it.
fn leader(text: &str) -> Option<String> {
    let (before, after) = text.split_once("..........")?;
    let after = after.trim_start_matches('.').trim_ascii_start();
    let worded =
        !before.is_empty() && !after.contains("..") && after.bytes().filter(u8::is_ascii_lowercase).count() >= 4;
    worded.then(|| format!("{} ... {after}", before.trim_ascii_end()))
}
