//! Finds the lines that the agent said it was looking for.

use memchr::memmem::Finder;

/// A term on more lines than this describes the whole output, so only its first and last few count.
const MOST_LINES: usize = 60;
const ENDS: usize = 3;
const MOST_TERMS: usize = 24;

/// The paths, identifiers and quoted terms of what the agent said.
#[derive(Default)]
pub struct Intent<'a> {
    terms: Vec<Finder<'a>>,
}

impl<'a> Intent<'a> {
    pub fn new(said: &'a str) -> Self {
        let mut terms = quoted(said);
        for word in said.split(|c: char| c.is_whitespace() || ",;()[]{}<>\"'`“”‘’=".contains(c)) {
            let word = word.trim_end_matches(['.', ':', '?', '!']).trim_start_matches("./");
            if is_name(word) && !terms.contains(&word) {
                terms.push(word);
            }
        }
        Self { terms: terms.into_iter().take(MOST_TERMS).map(Finder::new).collect() }
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.position(text).is_some()
    }

    pub fn position(&self, text: &str) -> Option<usize> {
        self.terms.iter().find_map(|term| term.find(text.as_bytes()))
    }

    pub fn terms(&self) -> impl Iterator<Item = &str> {
        self.terms.iter().filter_map(|term| str::from_utf8(term.needle()).ok())
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// Whether every term in `old` is in `new` too.
    pub fn survives(&self, old: &str, new: &str) -> bool {
        self.terms.iter().all(|term| term.find(old.as_bytes()).is_none() || term.find(new.as_bytes()).is_some())
    }

    /// For each line, whether it must not be hidden.
    pub fn wanted(&self, lines: &[&str]) -> Vec<bool> {
        let mut wanted = vec![false; lines.len()];
        for term in &self.terms {
            let mut holders: Vec<_> =
                (0..lines.len()).filter(|&at| term.find(lines[at].as_bytes()).is_some()).collect();
            if holders.len() > MOST_LINES {
                holders.drain(ENDS..holders.len() - ENDS);
            }
            holders.into_iter().for_each(|at| wanted[at] = true);
        }
        wanted
    }
}

fn quoted(said: &str) -> Vec<&str> {
    let mut terms = Vec::new();
    for (open, close) in [('`', '`'), ('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')] {
        let mut rest = said;
        while let Some((before, after)) = rest.split_once(open) {
            rest = after;
            // An apostrophe inside a word opens nothing.
            if before.ends_with(char::is_alphanumeric) {
                continue;
            }
            let Some((term, after)) = after.split_once(close) else { break };
            if (2..=120).contains(&term.trim().len()) {
                terms.push(term.trim());
            }
            rest = after;
        }
    }
    terms
}

/// Whether a word is a path or an identifier, not prose.
fn is_name(word: &str) -> bool {
    let bytes = word.as_bytes();
    if bytes.len() < 4 {
        return false;
    }
    let joined = bytes[1..bytes.len() - 1].iter().any(|byte| b"/_.:".contains(byte));
    let camel = bytes.windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    joined || camel || bytes.iter().any(u8::is_ascii_digit)
}

#[cfg(test)]
mod tests {
    use super::Intent;

    #[test]
    fn names_and_quotations_are_terms_and_prose_is_not() {
        let intent = Intent::new("Let's check that parseArgs in src/cli.rs says 'disk full' for job-17.");
        for line in ["fn parseArgs", "./src/cli.rs:3", "the disk full again", "job-17 done"] {
            assert!(intent.mentions(line), "{line}");
        }
        assert!(!intent.mentions("check that it says so"));
    }
}
