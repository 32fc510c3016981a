//! Commands: their names, arguments and redirects.

use super::Cursor;
use super::text::{ends_an_argument, is_dash, is_quote};
use crate::shell::cursor::Parsed;
use crate::shell::frame::{NULL, Redirect};
use crate::shell::{Command, HOME, Part, Word};

impl Cursor<'_> {
    pub(super) fn command(&mut self) -> Parsed {
        let start = self.at;
        // The operators that call what follows. With anything else after it, a dot starts a path.
        if self.eat("&") || self.eat_caseless(".", |byte| byte.is_ascii_whitespace() || b"$({'\"".contains(&byte)) {
            self.skip_blanks();
        }
        let (is_a_block, mut words) = (self.sees("{"), self.arguments()?);
        if words.is_empty() {
            return self.expected("a command");
        } else if is_a_block {
            words.clear();
        }
        self.tree.push(self.frame, Command { span: start..self.at, words, ..Command::default() });
        Ok(())
    }

    pub(super) fn arguments(&mut self) -> Parsed<Vec<Word>> {
        let mut words = Vec::new();
        while !self.is_at_an_end() {
            if self.eat_caseless("--%", |byte| byte.is_ascii_whitespace()) {
                self.verbatim(&mut words)?;
            } else if !self.redirect()? {
                let mut word = self.array()?;
                self.take_whole(&mut word.parts);
                words.push(word);
            }
        }
        Ok(words)
    }

    /// After `--%` the rest of the line goes to the program as it stands, which splits it at blanks outside quotes.
    fn verbatim(&mut self, words: &mut Vec<Word>) -> Parsed {
        loop {
            self.take_while(|byte| matches!(byte, b' ' | b'\t'));
            let (start, mut text) = (self.at, String::new());
            loop {
                text += self.take_while(|byte| !b" \t\r\n|\"".contains(&byte));
                if !self.eat("\"") {
                    break;
                }
                text += self.take_while(|byte| !b"\r\n\"".contains(&byte));
                self.eat("\"");
            }
            if self.at == start || text == "&&" {
                self.at = start;
                return Ok(());
            }
            words.push(Word::plain(start..self.at, &text));
            self.count_piece()?;
        }
    }

    pub(super) fn redirect(&mut self) -> Parsed<bool> {
        self.skip_blanks();
        let (length, fd) = match self.rest() {
            [b'>', ..] => (1, Some(1)),
            [b'*', b'>', ..] => (2, None),
            [digit @ b'1'..=b'6', b'>', ..] => (2, Some(u32::from(digit - b'0'))),
            _ => return Ok(false),
        };
        self.at += length;
        let redirect = if self.eat("&1") {
            Redirect::Copy { fd: fd.unwrap_or(2), from: Some(1) }
        } else {
            let appends = self.eat(">");
            self.skip_blanks();
            let word = self.array()?;
            let is_null = ["$null", "nul"].iter().any(|null| word.source(self.text).eq_ignore_ascii_case(null));
            Redirect::Write { fd, target: if is_null { Word::plain(word.span, NULL) } else { word }, appends }
        };
        self.tree.frames[self.frame].redirects.push(redirect);
        Ok(true)
    }

    /// One argument, or several with commas between them.
    fn array(&mut self) -> Parsed<Word> {
        self.eat(",");
        self.skip_blanks();
        let start = self.at;
        let mut parts = self.argument()?;
        loop {
            let span = start..self.at;
            self.skip_blanks();
            if !self.eat(",") {
                return Ok(Word { span, parts });
            }
            self.skip_lines();
            parts.push(Part::Comma);
            parts.extend(self.argument()?);
        }
    }

    /// A quote or a bracket at its start makes it an expression, which ends where that does: `"a"b` is two arguments.
    pub(super) fn argument(&mut self) -> Parsed<Vec<Part>> {
        let (start, mut word) = (self.at, Word::default());
        let opens = ["(", "{", "$(", "@(", "@{", "@'", "@\""].iter().any(|opener| self.sees(opener));
        if opens || self.peek_char().is_some_and(is_quote) {
            return self.operand();
        } else if let Some(variable) = self.variable()? {
            if self.sees_a_member() {
                return self.members(vec![variable], self.tree.commands.len(), "");
            }
            word.parts.push(variable);
        } else if let Some(splatted) = self.splat() {
            // What it brings is read as if it had been typed here.
            word.parts.extend([Part::Bare(String::new()), splatted]);
        } else if self.eat_caseless("~", |byte| b"/\\".contains(&byte) || ends_an_argument(byte.into())) {
            word.parts.push(Part::variable(HOME));
        } else if self.peek_char().is_some_and(is_dash) {
            self.next_char();
            word.push_char('-', false);
        }
        self.bare_text(&mut word)?;
        self.count_piece()?;
        if self.at == start { self.expected("an argument") } else { Ok(word.parts) }
    }
}
