//! Masks tokens, keys, passwords and URL credentials.

mod private_key;
mod shapes;

use std::ops::Range;

use memchr::memmem;
pub use shapes::is_secret_name;

use super::clipped;
use crate::table::Secrets;
use private_key::Expecting;

const MASK: &str = "[masked]";
/// A longer line is masked in pieces, so that memory stays bounded.
const LONGEST_LINE: usize = 1 << 20;
/// A shorter secret may well be part of another word, and is masked only where it stands alone.
const UNMISTAKABLE: usize = 8;

/// Masks a stream, a line at a time.
pub struct Masker<'a> {
    shapes: &'a Secrets,
    partial: Vec<u8>,
    /// How much of the partial line has been given out. It is still needed to tell what the rest is.
    given: usize,
    private_key: Expecting,
    /// How many secrets were masked.
    pub count: usize,
}

impl<'a> Masker<'a> {
    pub fn new(shapes: &'a Secrets) -> Self {
        Self { shapes, partial: Vec::new(), given: 0, private_key: Expecting::default(), count: 0 }
    }

    /// The masked form of the lines that are now complete.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<u8> {
        let searched = self.partial.len();
        self.partial.extend_from_slice(bytes);
        match memchr::memrchr(b'\n', bytes) {
            Some(end) => {
                let rest = self.partial.split_off(searched + end + 1);
                let masked = self.flush();
                self.partial = rest;
                masked
            }
            None if self.partial.len() > LONGEST_LINE => self.flush(),
            None => Vec::new(),
        }
    }

    /// The masked start of a line that has not ended, as a prompt has not. Its last word may be half of a token, and waits.
    pub fn so_far(&mut self) -> Vec<u8> {
        let is_in_a_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-+/".contains(byte);
        let end = self.partial.len() - self.partial.iter().rev().take_while(is_in_a_word).count();
        let mut private_key = self.private_key;
        let mut secrets = private_key.bodies(&self.partial);
        secrets.extend(shapes::find(&self.partial, self.shapes));
        let mut masked = Vec::new();
        self.count += mask_part(&self.partial, self.given..end, secrets, &mut masked);
        self.given = end;
        masked
    }

    /// The masked form of whatever is held.
    pub fn flush(&mut self) -> Vec<u8> {
        let held = std::mem::take(&mut self.partial);
        let mut masked = Vec::with_capacity(held.len());
        for line in held.split_inclusive(|&byte| byte == b'\n') {
            let mut secrets = self.private_key.bodies(line);
            secrets.extend(shapes::find(line, self.shapes));
            self.count += mask_part(line, std::mem::take(&mut self.given)..line.len(), secrets, &mut masked);
        }
        masked
    }
}

fn mask_part(line: &[u8], part: Range<usize>, secrets: Vec<Range<usize>>, masked: &mut Vec<u8>) -> usize {
    let within = |at: usize| at.clamp(part.start, part.end) - part.start;
    let secrets = secrets.into_iter().map(|secret| within(secret.start)..within(secret.end));
    mask(&line[part.clone()], secrets.filter(|secret| !secret.is_empty()).collect(), masked)
}

/// Copies the text with one mask for each run of secrets that overlap, and gives the number of masks.
fn mask(text: &[u8], mut secrets: Vec<Range<usize>>, masked: &mut Vec<u8>) -> usize {
    secrets.sort_by_key(|secret| secret.start);
    let (mut copied, mut count) = (0, 0);
    for secret in secrets {
        if let Some(before) = text.get(copied..secret.start) {
            masked.extend_from_slice(before);
            masked.extend_from_slice(MASK.as_bytes());
            count += 1;
        }
        copied = copied.max(secret.end);
    }
    masked.extend_from_slice(&text[copied..]);
    count
}

/// The start of a text, masked. It is cut after masking, so that no half of a secret is left behind.
pub fn excerpt(text: &str, most: usize, shapes: &Secrets) -> String {
    let mut masker = Masker { partial: clipped(text, most + 1024).into(), ..Masker::new(shapes) };
    clipped(&String::from_utf8_lossy(&masker.flush()), most).to_owned()
}

pub fn found_in<'t>(text: &'t str, shapes: &Secrets) -> impl Iterator<Item = &'t str> + use<'t> {
    shapes::find(text.as_bytes(), shapes).into_iter().filter_map(|secret| text.get(secret))
}

/// A line of shell with these secrets masked, however it quotes them.
pub fn without(line: &str, mut secrets: Vec<&str>) -> String {
    let unquoted = |text: &str| -> (Vec<usize>, Vec<u8>) {
        text.bytes().enumerate().filter(|(_, byte)| !b"'\"\\".contains(byte)).unzip()
    };
    secrets.sort_unstable();
    secrets.dedup();
    let (places, text) = unquoted(if secrets.is_empty() { "" } else { line });
    let mut found = Vec::new();
    for (_, secret) in secrets.into_iter().map(unquoted).filter(|(_, secret)| !secret.is_empty()) {
        let stands_alone = |&start: &usize| {
            let is_a_letter = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_alphanumeric);
            let is_glued_to_an_option = matches!(text[..start], [.., b' ', b'-', _]);
            (!is_a_letter(text[..start].last()) || is_glued_to_an_option)
                && !is_a_letter(text.get(start + secret.len()))
        };
        let starts =
            memmem::find_iter(&text, &secret).filter(|start| secret.len() >= UNMISTAKABLE || stands_alone(start));
        found.extend(starts.map(|start| places[start]..places[start + secret.len() - 1] + 1));
    }
    let mut masked = Vec::new();
    mask(line.as_bytes(), found, &mut masked);
    String::from_utf8_lossy(&masked).into_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Masker;
    use crate::table::Table;

    fn excerpt(text: &str, most: usize) -> String {
        super::excerpt(text, most, Table::builtin().secrets())
    }

    #[test]
    fn a_flush_in_the_middle_of_a_line_gives_no_secret_away() {
        let table = Table::builtin();
        let token = format!("got ghp_{} today\n", "a1".repeat(18));
        for (line, secret) in [(&*token, "a1"), ("password=hunter2 today\n", "hunter")] {
            for split in 0..line.len() {
                let mut masker = Masker::new(table.secrets());
                let (start, rest) = line.as_bytes().split_at(split);
                let shown = [masker.push(start), masker.so_far(), masker.push(rest)].concat();
                let shown = String::from_utf8(shown).unwrap();
                assert!(!shown.contains(secret) && shown.ends_with("[masked] today\n"), "{shown}");
            }
        }
        let mut masker = Masker::new(table.secrets());
        assert_eq!([masker.push(b"Go on? "), masker.so_far()].concat(), b"Go on? ");
    }

    #[test]
    fn secrets_are_masked() {
        let token = format!("ghp_{}", "a1".repeat(18));
        for (text, expected) in [
            (&*format!("gh auth {token} x"), "gh auth [masked] x"),
            ("git clone https://dev:p@ss@example.com/r", "git clone https://dev:[masked]@example.com/r"),
            ("API_KEY=abc123 make", "API_KEY=[masked] make"),
            ("export PGPASSWORD='a b'", "export PGPASSWORD='[masked]'"),
            ("curl -H 'Authorization: Bearer abc.def' x", "curl -H 'Authorization: Bearer [masked]' x"),
            ("curl -u dev:hunter2 x", "curl -u dev:[masked] x"),
            ("tool --password hunter2 --user dev", "tool --password [masked] --user dev"),
            ("mysql -uroot -phunter2! db", "mysql -uroot -p[masked] db"),
            (r#"{"client_secret": "abc", "n": 1}"#, r#"{"client_secret": "[masked]", "n": 1}"#),
            ("curl 'https://example.com/?token=abc&page=2'", "curl 'https://example.com/?token=[masked]&page=2'"),
            (
                "-----BEGIN RSA PRIVATE KEY-----\nAAAA\n-----END RSA PRIVATE KEY-----\nok",
                "-----BEGIN RSA PRIVATE KEY-----\n[masked]\n-----END RSA PRIVATE KEY-----\nok",
            ),
        ] {
            assert_eq!(excerpt(text, 300), expected);
            assert_eq!(excerpt(expected, 300), expected);
        }
    }

    #[test]
    fn a_private_key_is_masked_wherever_it_stands() {
        let (begin, body, end) = ("-----BEGIN PRIVATE KEY-----", "Ab3/".repeat(16), "-----END PRIVATE KEY-----");
        for text in [
            format!("{{\"pem\": \"{begin}\\n{body}\\nAb3=\\n{end}\\n\"}}\nafter"),
            format!("a.pem:1:{begin}\na.pem:2:{body}\na.pem:3:Ab3=\na.pem:4:{end}\nafter"),
            format!("-{begin}\n-{body}\n-Ab3=\n-{end}\nafter"),
            format!("{begin}\nProc-Type: 4,ENCRYPTED\n\n{body}\nAb3=\n{end}\nafter"),
            format!("  \"{begin}\\n\" +\n  \"{body}\\n\" +\n  \"{end}\"\nafter"),
        ] {
            let masked = excerpt(&text, 900);
            assert!(!masked.contains("Ab3") && masked.contains(end) && masked.ends_with("\nafter"), "{masked}");
        }
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        for text in [
            "the token expired",
            "mkdir -p build",
            "docker run -u 1000:1000 x",
            "TOKEN=$CI_TOKEN make",
            "ssh://git@example.com/r",
            "token::parse()",
            "max_tokens=5",
            "if token == 1",
            "keys.md:3:Files start with -----BEGIN RSA PRIVATE KEY-----\nsrc/a.rs:1:fn main() {}\nerror: build failed",
            "-----BEGIN PRIVATE KEY----- is the first line of such a file\nand so on",
            "curl -H \"Authorization: Bearer $TOKEN\" x",
        ] {
            assert_eq!(excerpt(text, 300), text);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn the_split_into_chunks_does_not_matter(text in "(token|-u|a|://|@|:|=| |'|\n|\\\\|Bearer|é){0,24}", size in 1..9_usize) {
            let table = Table::builtin();
            let mut masker = Masker::new(table.secrets());
            let mut masked: Vec<u8> = text.as_bytes().chunks(size).flat_map(|chunk| masker.push(chunk)).collect();
            masked.extend(masker.flush());
            prop_assert_eq!(String::from_utf8_lossy(&masked), excerpt(&text, 1000));
        }
    }
}
