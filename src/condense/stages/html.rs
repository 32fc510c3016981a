//! An HTML page that is too large to deliver becomes its text. A smaller one may have been fetched for its markup.

use std::ops::Range;

use html5gum::{DefaultEmitter, Token, Tokenizer};

use crate::condense::apply::{Row, run_of, scan};
use crate::condense::budget::Load;
use crate::condense::call::Call;
use crate::condense::edit::{Class, Draft, Kind, Mark, Proposals, Rank, Trace};
use crate::condense::text::{head, squeeze};

/// A page with less text is filled in by scripts, and has only its markup to show.
const LEAST_TEXT: usize = 60;
/// Later links give their text only.
const MOST_LINKS: usize = 40;
const UNREAD: &[&str] = &["script", "style", "svg", "noscript", "template", "nav"];
const INLINE: &[&str] = &[
    "a", "b", "i", "u", "em", "strong", "span", "code", "small", "sub", "sup", "abbr", "kbd", "mark", "tt", "wbr",
    "var", "td", "th",
];

pub fn propose(rows: &[Row], call: &Call, out: &mut Proposals) {
    scan(rows, |start| {
        let text = rows[start].text().trim_start_matches(['\u{feff}', ' ']);
        let opens = |tag: &&str| head(text, tag.len()).eq_ignore_ascii_case(tag);
        if call.is_selection() || !text.starts_with('<') || !["<!doctype html", "<html"].iter().any(opens) {
            return 1;
        }
        let mut closed = false;
        let length = run_of(&rows[start..], |text| !std::mem::replace(&mut closed, text.contains("</html>")));
        let page = start..start + length;
        out.mark(page.clone(), Mark::of(Class::Answer).settled());
        if !Load::of(&rows[page.clone()], call).is_over(Class::Answer) {
            hide_stylesheets(rows, page, call, out);
            return length;
        }
        let text = text_of(&rows[page.clone()].iter().map(Row::untrimmed).collect::<Vec<_>>().join("\n"));
        if text.len() >= LEAST_TEXT {
            let title = Draft::new("[HTML as text, without scripts, styles and navigation]", page.clone());
            let lines = text.lines().map(str::trim_ascii_end).filter(|line| !line.is_empty());
            let mut drafts: Vec<_> = [title.ranked(Rank::Outline)].into_iter().chain(lines.map(Draft::note)).collect();
            let lost = rows[page.clone()].iter().filter(|row| row.wanted && !call.intent.survives(row.text(), &text));
            drafts.extend(lost.map(|row| Draft::note(row.untrimmed())));
            out.rewrite(Kind::Excerpt, page, drafts);
        }
        length
    });
}

/// A stylesheet that alone would fill most of a budget is a bundle, not the page's markup.
fn hide_stylesheets(rows: &[Row], page: Range<usize>, call: &Call, out: &mut Proposals) {
    let mut start = None;
    for at in page {
        if rows[at].text().contains("</style>")
            && let Some(start) = start.take()
        {
            if rows[start..at].iter().map(Row::tokens).sum::<usize>() > call.budget / 2 {
                out.hide(Kind::Excerpt, start..at, Trace::Gap);
            }
        } else if rows[at].text().ends_with("<style>") {
            start = Some(at + 1);
        }
    }
}

fn text_of(page: &str) -> String {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let (mut text, mut verbatim, mut link, mut links) = (String::new(), false, None, 0);
    // The element that is being passed over, and the text as it stood if that never ends.
    let mut unread: Option<(String, usize)> = None;
    for token in Tokenizer::new_with_emitter(page, emitter).flatten() {
        match token {
            Token::StartTag(tag) => {
                let name = String::from_utf8_lossy(&tag.name);
                match name.as_bytes() {
                    _ if UNREAD.contains(&&*name) && !tag.self_closing => {
                        unread.get_or_insert((name.into_owned(), text.len()));
                    }
                    b"a" => link = tag.attributes.get(&b"href"[..]).map(|to| String::from_utf8_lossy(to).into_owned()),
                    b"td" | b"th" if !text.ends_with('\n') => text.push('|'),
                    [b'h', b'1'..=b'6'] => text.push_str("\n# "),
                    _ if INLINE.contains(&&*name) => {}
                    _ => text.push('\n'),
                }
                verbatim |= tag.name.as_slice() == b"pre";
            }
            Token::EndTag(tag) => {
                let name = String::from_utf8_lossy(&tag.name);
                if let Some((_, length)) = unread.take_if(|(open, _)| *open == name) {
                    text.truncate(length);
                } else if name == "a"
                    && let Some(to) = link.take()
                    && leads_away(&to, &text)
                    && links < MOST_LINKS
                {
                    links += usize::from(unread.is_none());
                    text.push_str(&format!(" ({to})"));
                } else if !INLINE.contains(&&*name) {
                    text.push('\n');
                }
                verbatim &= name != "pre";
            }
            Token::String(raw) => append(&mut text, &String::from_utf8_lossy(&raw), verbatim),
            _ => {}
        }
    }
    // An entity can spell a control character.
    text.retain(|c| !c.is_control() || c == '\n' || c == '\t');
    text
}

/// Whether a link has an address that its text does not give.
fn leads_away(to: &str, text: &str) -> bool {
    !to.starts_with('#') && !to.starts_with("javascript:") && !text.ends_with(to)
}

fn append(text: &mut String, raw: &str, verbatim: bool) {
    if verbatim {
        return text.push_str(raw);
    }
    if raw.starts_with(char::is_whitespace) {
        separate(text);
    }
    text.push_str(&squeeze(raw));
    if raw.ends_with(char::is_whitespace) {
        separate(text);
    }
}

fn separate(text: &mut String) {
    if !text.ends_with([' ', '\n', '|']) {
        text.push(' ');
    }
}
