//! Text, in quotes or not, and the variables inside it.

use super::{Cursor, is_in_a_name};
use crate::shell::cursor::Parsed;
use crate::shell::{HOME, Part, Word};

/// PowerShell takes a word processor's quotes and dashes for the plain ones.
fn is_single_quote(c: char) -> bool {
    matches!(c, '\'' | '‘' | '’' | '‚' | '‛')
}

fn is_double_quote(c: char) -> bool {
    matches!(c, '"' | '“' | '”' | '„')
}

pub(super) fn is_quote(c: char) -> bool {
    is_single_quote(c) || is_double_quote(c)
}

pub(super) fn is_dash(c: char) -> bool {
    matches!(c, '-' | '–' | '—' | '―')
}

/// Whether the character ends an argument that is not in quotes.
pub(super) fn ends_an_argument(c: char) -> bool {
    c.is_whitespace() || ";|&(){},".contains(c)
}

impl Cursor<'_> {
    /// The rest of an argument that did not start with a quote.
    pub(super) fn bare_text(&mut self, word: &mut Word) -> Parsed {
        loop {
            let text = self.take_chars(|c| !ends_an_argument(c) && !is_quote(c) && !matches!(c, '`' | '$'));
            if !text.is_empty() {
                word.push_text(text, true);
            }
            if self.peek_char().is_some_and(is_quote) {
                self.quoted(word)?;
            } else if self.sees("`\n") || self.sees("`\r") || !self.expansion(word)? {
                return Ok(());
            }
        }
    }

    /// The string whose opening quote is here. A quote is doubled to stand for itself.
    pub(super) fn quoted(&mut self, word: &mut Word) -> Parsed {
        let expands = self.next_char().is_some_and(is_double_quote);
        let closes = if expands { is_double_quote } else { is_single_quote };
        loop {
            word.push_text(self.take_chars(|c| !(closes(c) || (expands && matches!(c, '`' | '$')))), true);
            if self.expansion(word)? {
                continue;
            } else if self.next_char().is_none() {
                return self.expected("a closing quote");
            }
            let Some(doubled) = self.peek_char().filter(|&next| closes(next)) else { return Ok(()) };
            word.push_char(doubled, true);
            self.next_char();
        }
    }

    /// From `@'` or `@"` at the end of a line to its mirror image at the start of one.
    pub(super) fn here_string(&mut self, word: &mut Word) -> Parsed {
        let expands = self.sees("@\"");
        let closer = if expands { "\"@" } else { "'@" };
        self.at += 2;
        self.take_while(|byte| matches!(byte, b' ' | b'\t'));
        word.push_text("", true);
        let mut line_end = "";
        while let Some(next_end) = ["\r\n", "\n", "\r"].into_iter().find(|end| self.eat(end)) {
            if self.eat(closer) {
                return Ok(());
            }
            word.push_text(std::mem::replace(&mut line_end, next_end), true);
            loop {
                word.push_text(
                    self.take_chars(|c| !(matches!(c, '\n' | '\r') || (expands && matches!(c, '`' | '$')))),
                    true,
                );
                if !self.expansion(word)? {
                    break;
                }
            }
        }
        self.expected("the end of a here-string")
    }

    /// Reads an escape, a variable or a `$( )`, if one starts here.
    fn expansion(&mut self, word: &mut Word) -> Parsed<bool> {
        if self.eat("`") {
            self.escaped().into_iter().for_each(|next| word.push_char(next, true));
        } else if self.sees("$(") {
            self.at += 1;
            word.parts.push(self.subexpression()?);
        } else if let Some(variable) = self.variable()? {
            word.parts.push(variable);
        } else if self.eat("$") {
            word.push_char('$', true);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn escaped(&mut self) -> Option<char> {
        if self.eat("u{") {
            let number = u32::from_str_radix(self.take_while(|byte| byte.is_ascii_hexdigit()), 16);
            self.eat("}");
            return number.ok().and_then(char::from_u32);
        }
        let next = self.next_char()?;
        let control = "abefnrtv".find(next).and_then(|at| "\x07\x08\x1b\x0c\n\r\t\x0b".chars().nth(at));
        // No argument can hold a zero.
        Some(control.unwrap_or(next)).filter(|_| next != '0')
    }

    /// The name of a variable, with its scope or drive.
    fn name(&mut self) -> &str {
        let start = self.at;
        loop {
            self.take_chars(|c| is_in_a_name(c) || c == '?');
            if self.at == start || !matches!(self.rest(), [b':', next, ..] if is_in_a_name((*next).into())) {
                return &self.text[start..self.at];
            }
            self.at += 1;
        }
    }

    /// `@name`, which stands for the arguments in that variable.
    pub(super) fn splat(&mut self) -> Option<Part> {
        let start = self.at;
        let name = if self.eat("@") { self.name().to_lowercase() } else { String::new() };
        if name.is_empty() || !self.peek_char().is_none_or(ends_an_argument) {
            self.at = start;
            return None;
        }
        Some(if name == "args" { Part::variable("@") } else { Part::List(name) })
    }

    /// Names have no letter case, so the environment's are kept in capitals and all others in small letters.
    pub(super) fn variable(&mut self) -> Parsed<Option<Part>> {
        let start = self.at;
        let typed = if self.eat("${") {
            let name = self.take_while(|byte| byte != b'}');
            self.expect("}")?;
            name
        } else if self.eat("$?") || self.eat("$$") || self.eat("$^") {
            "?"
        } else if self.eat("$") {
            self.name()
        } else {
            ""
        };
        let (typed, lower) = (typed.to_owned(), typed.to_lowercase());
        let part = match lower.split_once(':').unwrap_or(("", &lower)) {
            ("", "") => {
                self.at = start;
                return Ok(None);
            }
            (scope, "home") if scope != "env" => Part::variable(HOME),
            ("env", name) | (_, name @ "pwd") => Part::variable(name.to_uppercase().replace("(X86)", "")),
            (_, "true") => Part::Quoted("True".to_owned()),
            (_, "false") => Part::Quoted("False".to_owned()),
            (_, "null") => Part::Quoted(String::new()),
            (_, "args") => Part::variable("@"),
            (_, "_" | "psitem") => {
                self.dialect.item.clone().map_or(Part::Opaque, |commands| Part::Substitution { commands, quoted: true })
            }
            (_, "?") => Part::Opaque,
            (_, name) if name.starts_with('?') => Part::Outer(typed.trim_start_matches('?').to_owned()),
            (_, name) => Part::variable(name),
        };
        self.count_piece().map(|()| Some(part))
    }
}
