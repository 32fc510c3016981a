//! Expressions. Their values are followed as far as they are text and lists, which is how paths are put together.

use super::text::{is_dash, is_quote};
use super::{Cursor, is_in_a_name};
use crate::shell::cursor::Parsed;
use crate::shell::{Command, Part, Word};

/// An item of the file system stands for its path, and so do these members of it.
const THE_PATH_ITSELF: [&str; 5] = ["FullName", "Path", "PSPath", "ProviderPath", "ToString"];
const NUMBER_SUFFIXES: [&str; 5] = ["kb", "mb", "gb", "tb", "pb"];

impl<'a> Cursor<'a> {
    /// Whether a statement that starts here is no command.
    pub(super) fn sees_an_expression(&mut self) -> bool {
        let start = self.at;
        let is_a_number = self.number().is_some();
        self.at = start;
        is_a_number || self.peek_char().is_some_and(|c| "$([{@!,+".contains(c) || is_quote(c) || is_dash(c))
    }

    /// A number, unless it only starts a name such as `7z`.
    fn number(&mut self) -> Option<&'a str> {
        let start = self.at;
        let is_fraction = |rest: &[u8]| matches!(rest, [b'.', b'0'..=b'9', ..]);
        if self.eat_caseless("0x", |byte| byte.is_ascii_hexdigit()) || self.eat("0b") {
            self.take_while(|byte| byte.is_ascii_hexdigit());
        }
        self.take_while(|byte| byte.is_ascii_digit());
        if is_fraction(self.rest()) {
            self.at += 1;
            self.take_while(|byte| byte.is_ascii_digit());
        }
        if self.at > start && ["e-", "e+", "e"].iter().any(|it| self.eat_caseless(it, |byte| byte.is_ascii_digit())) {
            self.take_while(|byte| byte.is_ascii_digit());
        }
        let digits_end = self.at;
        self.take_while(|byte| b"uUlLdDyYsSnN".contains(&byte));
        NUMBER_SUFFIXES.iter().any(|suffix| self.eat_caseless(suffix, |_| true));
        let goes_on = self.peek_char().is_some_and(|c| is_in_a_name(c) || c == '\\');
        if digits_end == start || goes_on {
            self.at = start;
            return None;
        }
        self.text.get(start..self.at)
    }

    /// Operands and the operators between them. Precedence does not matter to what is run.
    pub(super) fn expression(&mut self, takes_commas: bool) -> Parsed<Vec<Part>> {
        let first = self.tree.commands.len();
        let (mut parts, mut is_known) = (Vec::new(), true);
        loop {
            while self.prefix() {
                is_known = false;
            }
            parts.extend(self.operand()?);
            self.skip_blanks();
            if self.eat("++") || self.eat("--") {
                is_known = false;
                self.skip_blanks();
            }
            if takes_commas && self.eat(",") {
                parts.push(Part::Comma);
            } else if matches!(
                self.rest(),
                [b'+' | b'-' | b'*' | b'/' | b'%', b'=', ..] | [b'?', b'?', b'=', ..] | [b'*', b'>', ..]
            ) {
                break;
            } else if self.operator() {
                is_known = false;
            } else if !self.eat("+") {
                break;
            }
            self.skip_lines();
        }
        Ok(if is_known { parts } else { self.unknown(first) })
    }

    fn prefix(&mut self) -> bool {
        self.eat(",");
        self.skip_lines();
        let is_there = self.eat("!") || self.eat("+") || self.dashed();
        self.skip_lines();
        is_there
    }

    /// A minus, or an operator such as `-eq`.
    fn dashed(&mut self) -> bool {
        let is_there = self.peek_char().is_some_and(is_dash);
        if is_there {
            self.next_char();
            self.take_while(|byte| byte.is_ascii_alphabetic());
        }
        is_there
    }

    fn operator(&mut self) -> bool {
        self.dashed() || ["..", "??", "*", "/", "%", "?", ":"].iter().any(|operator| self.eat(operator))
    }

    /// A value that the line does not tell, made from what the commands since `first` print.
    fn unknown(&mut self, first: usize) -> Vec<Part> {
        if self.tree.commands.len() == first {
            return vec![Part::Opaque];
        }
        self.tree.push(self.frame, Command::default());
        vec![Part::Substitution { commands: first..self.tree.commands.len(), quoted: true }]
    }

    pub(super) fn operand(&mut self) -> Parsed<Vec<Part>> {
        let (first, mut word) = (self.tree.commands.len(), Word::default());
        self.count_piece()?;
        while self.sees("[") {
            let class = self.type_name()?;
            let end = self.at;
            self.skip_blanks();
            let is_a_cast =
                self.sees_an_expression() && !self.peek_char().is_some_and(|c| is_dash(c) || ",+{".contains(c));
            if !is_a_cast {
                self.at = end;
                return self.members(vec![Part::Opaque], first, class);
            }
        }
        if self.sees("(") {
            word.parts.push(Part::Substitution { commands: self.bracketed()?, quoted: true });
        } else if self.sees("$(") || self.sees("@(") {
            self.at += 1;
            word.parts.push(self.subexpression()?);
        } else if self.sees("{") {
            self.script_block()?;
            word.parts.push(Part::Opaque);
        } else if self.eat("@{") {
            self.nested(|cursor| cursor.hash_table(&mut word))?;
        } else if self.sees("@'") || self.sees("@\"") {
            self.here_string(&mut word)?;
        } else if self.peek_char().is_some_and(is_quote) {
            self.quoted(&mut word)?;
        } else if let Some(variable) = self.variable()? {
            word.parts.push(variable);
        } else if let Some(number) = self.number() {
            word.push_text(number, true);
        } else {
            return self.expected("a value");
        }
        self.members(word.parts, first, "")
    }

    /// It is taken to be run, with `$_` for what the pipeline brings.
    fn script_block(&mut self) -> Parsed {
        let fed = self.tree.frames[self.frame].upstream.clone().or(self.dialect.item.clone());
        let outer = std::mem::replace(&mut self.dialect.item, fed);
        self.block()?;
        self.dialect.item = outer;
        Ok(())
    }

    /// Its value is the arguments that it becomes when it is splatted.
    fn hash_table(&mut self, word: &mut Word) -> Parsed {
        while self.has_more() {
            word.push_char('-', true);
            match self.take_chars(|c| is_in_a_name(c) || matches!(c, '.' | '-')) {
                "" => word.parts.extend(self.operand()?),
                key => word.push_text(key, true),
            }
            word.push_char(':', true);
            self.skip_blanks();
            self.expect("=")?;
            self.skip_lines();
            word.parts.extend([self.captured(Self::statement)?, Part::Comma]);
        }
        self.expect("}")
    }

    /// A type or an attribute in its square brackets; gives what is inside.
    pub(super) fn type_name(&mut self) -> Parsed<&'a str> {
        let (start, mut open) = (self.at, 0_usize);
        loop {
            self.skip_blanks();
            if self.sees("{") || self.sees("@'") || self.sees("@\"") || self.peek_char().is_some_and(is_quote) {
                self.nested(Self::operand)?;
                continue;
            }
            match self.next_char() {
                Some('[') => open += 1,
                Some(']') if open <= 1 => return Ok(self.text[start..self.at].trim_matches(['[', ']', ' '])),
                Some(']') => open -= 1,
                Some(_) => {}
                None => return self.expected("]"),
            }
        }
    }

    pub(super) fn sees_a_member(&self) -> bool {
        match self.rest() {
            [b'[', ..] | [b':', b':', ..] | [b'?', b'.' | b'[', ..] => true,
            [b'.', next, ..] => is_in_a_name((*next).into()) || b"$('\"".contains(next),
            _ => false,
        }
    }

    /// What follows a value with no blank between: members, calls and indices. `class` is the value, if that is a type.
    pub(super) fn members(&mut self, mut value: Vec<Part>, first: usize, mut class: &str) -> Parsed<Vec<Part>> {
        // A chain of calls may go on in the next line.
        while self.sees_a_member() || self.sees(".\n") || self.sees(".\r") {
            self.count_piece()?;
            self.eat("?");
            if self.eat("[") {
                self.nested(|cursor| cursor.list_until("]"))?;
                value = self.unknown(first);
                continue;
            }
            self.take_while(|byte| matches!(byte, b'.' | b':'));
            self.skip_lines();
            let name = self.member_name()?;
            let is_a_call = self.sees("(") || (self.sees("{") && !name.is_empty());
            if THE_PATH_ITSELF.iter().any(|it| it.eq_ignore_ascii_case(name)) && (!is_a_call || self.eat("()")) {
                continue;
            } else if is_a_call {
                self.call(std::mem::take(&mut class), value, name)?;
                value = vec![Part::Substitution { commands: first..self.tree.commands.len(), quoted: true }];
            } else {
                value = self.unknown(first);
            }
        }
        Ok(value)
    }

    /// Empty if it is computed.
    fn member_name(&mut self) -> Parsed<&'a str> {
        let name = self.take_chars(is_in_a_name);
        if self.peek_char().is_some_and(is_quote) && name.is_empty() {
            let start = self.at;
            return self.quoted(&mut Word::default()).map(|()| self.text[start..self.at].trim_matches(is_quote));
        } else if name.is_empty() && self.variable()?.is_none() {
            self.eat("$");
            if !self.sees("(") {
                return self.expected("a member");
            }
            self.subexpression()?;
        }
        Ok(name)
    }

    /// A method can do all that a program can, so its call is a command: `IO.File::Delete`, or else `.Delete`,
    /// with the value that it is called on as its first argument.
    fn call(&mut self, class: &str, value: Vec<Part>, name: &str) -> Parsed {
        let start = self.at;
        let class = class.split_once('.').filter(|(it, _)| it.eq_ignore_ascii_case("System")).map_or(class, |it| it.1);
        let name = if class.is_empty() { format!(".{name}") } else { format!("{class}::{name}") };
        let arguments = if self.eat("(") {
            self.nested(|cursor| cursor.list_until(")"))?
        } else {
            self.block().map(|()| Vec::new())?
        };
        let mut words = vec![Word::plain(start..start, &name)];
        words.extend(class.is_empty().then(|| Word::of(value)).into_iter().chain([Word::of(arguments)]));
        self.tree.push(self.frame, Command { span: start..self.at, words, ..Command::default() });
        Ok(())
    }

    fn list_until(&mut self, closer: &'static str) -> Parsed<Vec<Part>> {
        let mut parts = Vec::new();
        self.skip_lines();
        while !self.eat(closer) {
            parts.extend(self.expression(false)?);
            self.skip_lines();
            if self.eat(",") {
                parts.push(Part::Comma);
            }
        }
        Ok(parts)
    }
}
