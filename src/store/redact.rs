//! Masks tokens, keys, passwords and URL credentials.
//!
//! Every recorded command passes through here, so it scans by hand: compiling a regex would double a hook's time.

use std::borrow::Cow;
use std::ops::Range;

use super::clipped;

const MASK: &[u8] = b"[masked]";
/// A longer line is masked in pieces, so that memory stays bounded.
const LONGEST_LINE: usize = 1 << 20;

/// Beginnings that issuers give their tokens, each with the least length of a real one.
const PREFIXES: [(&str, usize); 28] = [
    ("ghp_", 20),
    ("gho_", 20),
    ("ghu_", 20),
    ("ghs_", 20),
    ("ghr_", 20),
    ("github_pat_", 30),
    ("glpat-", 20),
    ("sk-", 20),
    ("sk_live_", 16),
    ("sk_test_", 16),
    ("rk_live_", 16),
    ("whsec_", 20),
    ("xoxb-", 15),
    ("xoxp-", 15),
    ("xoxa-", 15),
    ("xapp-", 15),
    ("AKIA", 20),
    ("ASIA", 20),
    ("AIza", 30),
    ("ya29.", 30),
    ("npm_", 36),
    ("pypi-", 40),
    ("hf_", 30),
    ("hvs.", 24),
    ("dop_v1_", 30),
    ("dckr_pat_", 24),
    ("SG.", 40),
    ("eyJ", 30),
];

/// A name that ends in one of these, whatever its case and separators, is followed by a secret.
const SECRET_NAMES: [&str; 17] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "accountkey",
    "signingkey",
    "encryptionkey",
    "masterkey",
    "credential",
    "credentials",
    "authorization",
    "cookie",
];

/// Masks a stream, a line at a time.
#[derive(Default)]
pub struct Masker {
    partial: Vec<u8>,
    in_private_key: bool,
    /// How many secrets were masked.
    pub count: usize,
}

impl Masker {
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

    /// The masked form of whatever is held.
    pub fn flush(&mut self) -> Vec<u8> {
        let held = std::mem::take(&mut self.partial);
        let mut masked = Vec::with_capacity(held.len());
        for line in held.split_inclusive(|&byte| byte == b'\n') {
            let mut copied = 0;
            for secret in self.secrets(line) {
                masked.extend_from_slice(&line[copied..secret.start]);
                masked.extend_from_slice(MASK);
                copied = secret.end;
                self.count += 1;
            }
            masked.extend_from_slice(&line[copied..]);
        }
        masked
    }

    fn secrets(&mut self, line: &[u8]) -> Vec<Range<usize>> {
        let mut found: Vec<Range<usize>> = Vec::new();
        let mut program_takes_p = false;
        let mut at = 0;
        while at < line.len() {
            let rest = &line[at..];
            if self.in_private_key {
                let end = memchr::memmem::find(rest, b"-----END").map(|end| at + end);
                self.in_private_key = end.is_none();
                found.extend(Some(at..end.unwrap_or(line.trim_ascii_end().len())).filter(|key| !key.is_empty()));
                at = end.map_or(line.len(), |end| end + 8);
                continue;
            }
            let length = rest.iter().take_while(|&&byte| is_token_byte(byte)).count();
            let word = &rest[..length];
            program_takes_p |=
                [&b"mysql"[..], b"mariadb", b"sshpass", b"login", b"mongo"].iter().any(|name| word.starts_with(name));
            self.in_private_key =
                word.starts_with(b"KEY-----") && line[..at].ends_with(b"PRIVATE ") && opens_key(&line[..at]);
            let secret = if is_issued_token(word) {
                Some(0..length)
            } else {
                secret_after(word, &rest[length..], program_takes_p)
            };
            let secret = secret
                .filter(|secret| !secret.is_empty() && !rest[secret.start..].starts_with(&MASK[..MASK.len() - 1]));
            found.extend(secret.clone().map(|secret| at + secret.start..at + secret.end));
            at += secret.map_or(length, |secret| secret.end).max(1);
        }
        found
    }
}

fn opens_key(before: &[u8]) -> bool {
    memchr::memmem::find(&before[before.len().saturating_sub(32)..], b"-----BEGIN").is_some()
}

fn is_token_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

fn is_issued_token(word: &[u8]) -> bool {
    let random = || {
        word.iter().any(u8::is_ascii_digit)
            || word.iter().filter(|byte| byte.is_ascii_uppercase()).count() > 3
            || !word[8..].contains(&b'-')
    };
    word.len() >= 15
        && PREFIXES.iter().any(|(prefix, least)| word.len() >= *least && word.starts_with(prefix.as_bytes()))
        && random()
}

fn is_secret_name(word: &[u8]) -> bool {
    let letters: Vec<u8> = word[word.len().saturating_sub(24)..]
        .iter()
        .filter(|byte| byte.is_ascii_alphabetic())
        .map(u8::to_ascii_lowercase)
        .collect();
    SECRET_NAMES.iter().any(|name| letters.ends_with(name.as_bytes()))
        || [&b"_KEY"[..], b"_PASS", b"_PWD", b"_PAT", b"_auth", b"_AUTH"].iter().any(|ending| word.ends_with(ending))
}

/// The secret that a word announces, as a range that counts from the word's start.
fn secret_after(word: &[u8], after: &[u8], program_takes_p: bool) -> Option<Range<usize>> {
    let shifted = |range: Range<usize>| word.len() + range.start..word.len() + range.end;
    if word.is_empty() {
        None
    } else if after.starts_with(b"://") {
        let authority =
            &after[3..3 + after[3..].iter().take(512).take_while(|byte| !b"/ \t\n\"'".contains(byte)).count()];
        let user = &authority[..authority.iter().rposition(|&byte| byte == b'@')?];
        // A user without a password is a secret only when it is long enough to be a token.
        let start =
            user.iter().position(|&byte| byte == b':').map(|colon| colon + 1).or((user.len() >= 20).then_some(0))?;
        Some(shifted(3 + start..3 + user.len()))
    } else if word == b"-u" || word == b"--user" {
        let value = value_in(after, b" =")?;
        let colon = after[value.clone()].iter().position(|&byte| byte == b':')?;
        Some(shifted(value.start + colon + 1..value.end))
            .filter(|_| !after[value].iter().all(|byte| byte.is_ascii_digit() || *byte == b':'))
    } else if program_takes_p && word.starts_with(b"-p") {
        if word.len() > 2 { Some(2..shifted(0..bare_length(after)).end) } else { value_in(after, b" ").map(shifted) }
    } else if word == b"Bearer" {
        value_in(after, b" ").filter(|value| value.len() >= 8).map(shifted)
    } else if word == b"PASSWORD" && after.starts_with(b" '") || word == b"BY" && after.starts_with(b" '") {
        value_in(after, b" ").map(shifted)
    } else if is_secret_name(word) {
        // `--token X` and `aws_secret_access_key X` need no equals sign; "the token expired" is prose.
        let spaced = word.starts_with(b"-") || word.starts_with(b"aws_") || word.ends_with(b"_authToken");
        let name_end = after.iter().take(2).take_while(|byte| b"\"'\\".contains(byte)).count();
        let signed = after[name_end..].trim_ascii_start().first().is_some_and(|byte| b"=:".contains(byte));
        let value = value_in(&after[name_end..], b" \t=:").filter(|_| signed || spaced)?;
        let mut value = name_end + value.start..name_end + value.end;
        if [&b"Bearer"[..], b"Basic", b"token", b"Token"].contains(&&after[value.clone()]) {
            let credential = value_in(&after[value.end..], b" ")?;
            value = value.end + credential.start..value.end + credential.end;
        }
        Some(shifted(value))
    } else {
        None
    }
}

fn bare_length(text: &[u8]) -> usize {
    text.iter().take_while(|byte| !byte.is_ascii_whitespace() && !b"\"'&;,)}\\".contains(byte)).count()
}

/// The value after one to three separators, without its quotes. A variable or another option is no secret.
fn value_in(text: &[u8], separators: &[u8]) -> Option<Range<usize>> {
    let start = text.iter().take_while(|byte| separators.contains(byte)).count();
    if !(1..=3).contains(&start)
        || text.starts_with(b"::")
        || text[..start].ends_with(b"==")
        || text[..start].ends_with(b"== ")
    {
        return None;
    }
    let start = start + usize::from(text.get(start) == Some(&b'\\'));
    let value = match *text.get(start)? {
        quote @ (b'"' | b'\'') => {
            start + 1..start + 1 + text[start + 1..].iter().take_while(|&&byte| byte != quote && byte != b'\n').count()
        }
        _ => start..start + bare_length(&text[start..]),
    };
    let is_reference = text[value.clone()].starts_with(b"$") || text[value.clone()].starts_with(b"--");
    (!is_reference).then_some(value)
}

/// The start of a text, masked. It is cut after masking, so that no half of a secret is left behind.
pub fn excerpt(text: &str, most: usize) -> String {
    let mut masker = Masker { partial: clipped(text, most + 1024).into(), ..Masker::default() };
    let masked = masker.flush();
    let masked: Cow<str> = String::from_utf8_lossy(&masked);
    clipped(&masked, most).to_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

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
        ] {
            assert_eq!(excerpt(text, 300), text);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn the_split_into_chunks_does_not_matter(text in "(token|-u|a|://|@|:|=| |'|\n|\\\\|Bearer|é){0,24}", size in 1..9_usize) {
            let mut masker = Masker::default();
            let mut masked: Vec<u8> = text.as_bytes().chunks(size).flat_map(|chunk| masker.push(chunk)).collect();
            masked.extend(masker.flush());
            prop_assert_eq!(String::from_utf8_lossy(&masked), excerpt(&text, 1000));
        }
    }
}
