//! A large HTML page becomes its text.

use crate::condense::line::{Line, Rank, Step, bytes_in, run_of, scan};
use crate::condense::stages::Context;
use crate::condense::text::{head, squeeze};

/// A smaller page may have been fetched for its markup.
const LEAST_BYTES: usize = 3000;
/// Later links give their text only.
const MOST_LINKS: usize = 40;
const UNREAD: &[&str] = &["script", "style", "svg", "noscript", "template", "nav"];
const INLINE: &[&str] = &[
    "a", "b", "i", "u", "em", "strong", "span", "code", "small", "sub", "sup", "abbr", "kbd", "mark", "tt", "wbr",
    "var",
];

pub fn condense(lines: &mut Vec<Line>, context: &Context) -> bool {
    scan(lines, |rest, out| {
        let text = rest[0].text.trim_start_matches(['\u{feff}', ' ']);
        if !text.starts_with('<')
            || !["<!doctype html", "<html"].iter().any(|start| head(text, start.len()).eq_ignore_ascii_case(start))
        {
            return Step::Skip(1);
        }
        let open = run_of(rest, |_| true);
        let count = rest[..open].iter().position(|line| line.text.contains("</html>")).map_or(open, |last| last + 1);
        if bytes_in(&rest[..count]) < LEAST_BYTES {
            return Step::Skip(count);
        }
        let page = rest[..count].iter().map(|line| &*line.text).collect::<Vec<_>>().join("\n");
        let (page, after) = page.split_once("</html>").unwrap_or((&page, ""));
        let text = text_of(page);
        // A page that scripts fill in has only its markup to show.
        if text.len() < 60 {
            return Step::Skip(count);
        }
        out.push(rest[0].note("[HTML as text, without scripts, styles and navigation]").ranked(Rank::Outline));
        let paragraphs = text.lines().chain([after]).map(str::trim_ascii_end).filter(|line| !line.is_empty());
        out.extend(paragraphs.map(|line| rest[0].note(line.to_owned()).discounted(super::ASKED_DISCOUNT)));
        let lost = |line: &&Line| line.wanted && !context.intent.mentions(&text);
        out.extend(rest[..count].iter().filter(lost).map(Line::shaped));
        Step::Took(count)
    })
}

fn text_of(page: &str) -> String {
    let lower = page.to_ascii_lowercase();
    let (mut text, mut at, mut verbatim) = (String::new(), 0, false);
    let (mut unclosed, mut link, mut links) = (Vec::new(), None::<&str>, 0);
    while let Some(open) = page[at..].find('<').map(|found| at + found) {
        append(&mut text, &page[at..open], verbatim);
        let tag = &lower[open + 1..];
        let closing = tag.starts_with('/');
        let name = tag.strip_prefix('/').unwrap_or(tag);
        let name = &name[..name.bytes().take_while(u8::is_ascii_alphanumeric).count()];
        if name.is_empty() && !tag.starts_with(['!', '?']) {
            text.push('<');
            at = open + 1;
            continue;
        }
        let mut from = open;
        if !closing && UNREAD.contains(&name) && !unclosed.contains(&name) {
            match tag.find(&format!("</{name}")) {
                Some(end) => from += end,
                None if matches!(name, "script" | "style") => return text,
                None => unclosed.push(name),
            }
        }
        let end = if tag.starts_with("!--") { "-->" } else { ">" };
        at = lower[from..].find(end).map_or(page.len(), |found| from + found + end.len());
        verbatim = if name == "pre" { !closing } else { verbatim };
        match name.as_bytes() {
            b"a" if closing => text.extend(
                link.take().filter(|target| !text.ends_with(target)).map(|target| format!(" ({})", decode(target))),
            ),
            b"a" if links < MOST_LINKS => {
                link = target(&page[open..at]);
                links += usize::from(link.is_some());
            }
            b"td" | b"th" if !closing && !text.ends_with('\n') => text.push('|'),
            b"td" | b"th" | b"" => {}
            [b'h', b'1'..=b'6'] if !closing => text.push_str("\n# "),
            _ if INLINE.contains(&name) => {}
            _ => text.push('\n'),
        }
    }
    append(&mut text, &page[at..], verbatim);
    text
}

/// Where a link leads, unless that is within the page.
fn target(tag: &str) -> Option<&str> {
    let (target, _) = tag.split_once("href=")?.1.strip_prefix(['"', '\''])?.split_once(['"', '\''])?;
    (!target.is_empty() && target.len() < 200 && !target.starts_with('#') && !target.starts_with("javascript:"))
        .then_some(target)
}

fn append(text: &mut String, raw: &str, verbatim: bool) {
    if verbatim {
        return text.push_str(&decode(raw));
    }
    let spaced = |text: &mut String, is_space: bool| {
        if is_space && !text.ends_with([' ', '\n', '|']) {
            text.push(' ');
        }
    };
    spaced(text, raw.starts_with(char::is_whitespace));
    text.push_str(&decode(&squeeze(raw)));
    spaced(text, raw.ends_with(char::is_whitespace));
}

fn decode(raw: &str) -> String {
    let mut parts = raw.split('&');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once(';').and_then(|(name, rest)| Some((entity(name)?, rest))) {
            Some((decoded, rest)) => text.extend([decoded].into_iter().chain(rest.chars())),
            None => text.extend(['&'].into_iter().chain(part.chars())),
        }
    }
    text
}

fn entity(name: &str) -> Option<char> {
    let named = [
        ("amp", '&'),
        ("lt", '<'),
        ("gt", '>'),
        ("quot", '"'),
        ("apos", '\''),
        ("nbsp", ' '),
        ("mdash", '—'),
        ("ndash", '–'),
        ("copy", '©'),
    ];
    let Some(code) = name.strip_prefix('#') else {
        return named.iter().find(|(known, _)| *known == name).map(|found| found.1);
    };
    let (digits, radix) = code.strip_prefix(['x', 'X']).map_or((code, 10), |hex| (hex, 16));
    char::from_u32(u32::from_str_radix(digits, radix).ok()?).filter(|c| !c.is_control())
}
