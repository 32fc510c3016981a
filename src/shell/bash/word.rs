//! Words: quoting, and the expansions inside them.

use std::ops::Range;

use super::{Cursor, is_delimiter};
use crate::shell::cursor::Parsed;
use crate::shell::frame::{Frame, Kind};
use crate::shell::{Assignment, Form, MAX_LINE, Part, Unparsed, Word, is_name};

/// How many bytes may be looked at in all to tell `((` from `( (`.
const MOST_LOOKAHEAD: usize = 64 * MAX_LINE;

impl Word {
    pub(super) fn assignment(&self, line: &str) -> Option<Assignment> {
        let (target, _) = self.source(line).split_once('=')?;
        let name = target.trim_end_matches('+').split('[').next().filter(|name| is_name(name))?;
        let appends = target.strip_suffix('+') == Some(name);
        let mut value = self.clone();
        match value.parts.first_mut() {
            Some(Part::Bare(text)) if name == target || appends => {
                *text = text.get(target.len() + 1..)?.to_owned();
                if appends {
                    value.parts.insert(0, Part::variable(name));
                }
            }
            _ => value.parts = vec![Part::Opaque],
        }
        Some(Assignment { name: name.to_owned(), values: vec![value], splits: false, exports: false })
    }
}

impl Cursor<'_> {
    pub fn required_word(&mut self) -> Parsed<Word> {
        self.word()?.map_or_else(|| self.expected("a word"), Ok)
    }

    pub fn word(&mut self) -> Parsed<Option<Word>> {
        let mut word = Word { span: self.at..self.at, parts: Vec::new() };
        while let Some(byte) = self.peek() {
            if self.eat("<(") || self.eat(">(") {
                let commands = self.substitution()?;
                word.parts.push(Part::Substitution { commands, quoted: true });
            } else if byte == b'(' && opens_group(&word) {
                self.nested(Self::group)?;
                match word.parts.last_mut() {
                    // The glob `!(docs)` is all but a few names, which is as good as all.
                    Some(Part::Bare(text)) if text.ends_with('!') => text.replace_range(text.len() - 1.., "*"),
                    _ => word.parts.push(Part::Opaque),
                }
            } else if is_delimiter(byte) {
                break;
            } else if !self.quoting(&mut word)? {
                let text = self.take_while(|byte| !is_delimiter(byte) && !b"\\'\"$`".contains(&byte));
                word.push_text(text, false);
            }
        }
        word.span.end = self.at;
        self.count_piece()?;
        Ok((!word.span.is_empty()).then_some(word))
    }

    /// `NAME=(…)` or `NAME+=(…)`, if that starts here.
    pub fn array(&mut self) -> Parsed<Option<Assignment>> {
        let start = self.at;
        let name = self.name().to_owned();
        let appends = self.eat("+");
        if !is_name(&name) || !self.sees("=(") {
            self.at = start;
            return Ok(None);
        }
        self.at += 1;
        let earlier = appends.then(|| Word::of(vec![Part::List(name.clone())]));
        let values = earlier.into_iter().chain(self.nested(Self::group)?).collect();
        Ok(Some(Assignment { name, values, splits: true, exports: false }))
    }

    /// The words in the `( )` of an array or an extended glob.
    fn group(&mut self) -> Parsed<Vec<Word>> {
        self.expect("(")?;
        let mut words = Vec::new();
        loop {
            self.skip_lines()?;
            if self.eat(")") {
                return Ok(words);
            } else if !self.eat("|") {
                words.push(self.required_word()?);
            }
        }
    }

    /// Reads an escape, a quoted stretch or an expansion, if one starts here.
    fn quoting(&mut self, word: &mut Word) -> Parsed<bool> {
        if self.eat("\\") {
            match self.next_char() {
                Some('\n') => {}
                Some(next) => word.push_char(next, true),
                None => return self.expected("a character after the backslash"),
            }
        } else if self.eat("'") {
            word.push_text(self.take_while(|byte| byte != b'\''), true);
            self.expect("'")?;
        } else if self.eat("$'") {
            self.ansi_c(word)?;
        } else if self.eat("\"") || self.eat("$\"") {
            self.interpolated(word, Some(b'"'))?;
            self.expect("\"")?;
        } else {
            return self.expansion(word, false);
        }
        Ok(true)
    }

    /// The inside of double quotes, or with no `closer` a heredoc's body.
    pub fn interpolated(&mut self, word: &mut Word, closer: Option<u8>) -> Parsed {
        loop {
            let text = self.take_while(|byte| Some(byte) != closer && !b"\\$`".contains(&byte));
            word.push_text(text, true);
            if self.eat("\\") {
                match self.peek() {
                    Some(b'\n') => self.at += 1,
                    Some(byte) if b"\\$`".contains(&byte) || Some(byte) == closer => {
                        self.at += 1;
                        word.push_char(char::from(byte), true);
                    }
                    _ => word.push_char('\\', true),
                }
            } else if !self.expansion(word, true)? {
                return Ok(());
            }
        }
    }

    fn ansi_c(&mut self, word: &mut Word) -> Parsed {
        loop {
            word.push_text(self.take_while(|byte| byte != b'\'' && byte != b'\\'), true);
            if !self.eat("\\") {
                return self.expect("'");
            }
            let next = match self.peek() {
                Some(b'0'..=b'7') => self.code_point(8, 3),
                _ => match self.next_char() {
                    Some('x') => self.code_point(16, 2),
                    Some('u') => self.code_point(16, 4),
                    Some('n') => Some('\n'),
                    Some('t') => Some('\t'),
                    other => other,
                },
            };
            word.push_char(next.unwrap_or(char::REPLACEMENT_CHARACTER), true);
        }
    }

    fn code_point(&mut self, radix: u32, most: usize) -> Option<char> {
        let digits = self.rest().iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
        let (count, value) = digits.fold((0, 0), |(count, value), digit| (count + 1, value * radix + digit));
        self.at += count;
        char::from_u32(value)
    }

    fn expansion(&mut self, word: &mut Word, quoted: bool) -> Parsed<bool> {
        let part = if self.eat("`") {
            Part::Substitution { commands: self.backticks()?, quoted }
        } else if !self.eat("$") {
            return Ok(false);
        } else if self.sees("((") && self.closes_as_arithmetic() {
            self.arithmetic()?;
            Part::Opaque
        } else if self.eat("(") {
            Part::Substitution { commands: self.substitution()?, quoted }
        } else if self.eat("{") {
            self.nested(|cursor| cursor.parameter(quoted))?
        } else if self.peek().is_some_and(|byte| byte.is_ascii_alphabetic() || byte == b'_') {
            Part::Variable { name: self.name().to_owned(), quoted, form: Form::Plain }
        } else if let Some(byte @ (b'0'..=b'9' | b'@' | b'*')) = self.peek() {
            self.at += 1;
            Part::Variable { name: char::from(byte).into(), quoted, form: Form::Plain }
        } else if self.peek().is_some_and(|byte| b"#?-$!".contains(&byte)) {
            self.at += 1;
            Part::Opaque
        } else {
            word.push_char('$', quoted);
            return Ok(true);
        };
        word.parts.push(part);
        self.count_piece().map(|()| true)
    }

    fn name(&mut self) -> &str {
        self.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    }

    /// What follows `${`.
    fn parameter(&mut self, quoted: bool) -> Parsed<Part> {
        let is_outer = self.eat("?");
        let name = if self.eat("@") { "@" } else { self.name() }.to_owned();
        let start = self.at;
        while !self.eat("}") {
            if !self.quoting(&mut Word::default())? && self.next_char().is_none() {
                return self.expected("}");
            }
        }
        let rest = &self.text[start..self.at - 1];
        // This array's first item is the script's path, as its plain name is.
        let rest = if name == "BASH_SOURCE" { rest.trim_start_matches("[0]") } else { rest };
        Ok(match (Form::of(rest), is_outer) {
            _ if name.is_empty() => Part::Opaque,
            (_, false) if rest == "[@]" || (rest == "[*]" && !quoted) => Part::List(name),
            (Some(Form::Cut(_)), false) if name == "@" => Part::Opaque,
            (Some(form), false) => Part::Variable { name, quoted, form },
            (Some(_), true) => Part::Outer(name),
            (None, _) => Part::Opaque,
        })
    }

    /// What follows `$(`, `<(` or `>(`.
    fn substitution(&mut self) -> Parsed<Range<usize>> {
        let first = self.tree.commands.len();
        self.tree.flat = false;
        // A newline in here does not start the body of a heredoc that was opened outside.
        let outer = std::mem::take(&mut self.dialect.heredocs);
        self.nested(|cursor| cursor.framed(Frame::of(Kind::Substitution), |inner| inner.list().map(drop)))?;
        if !std::mem::replace(&mut self.dialect.heredocs, outer).is_empty() {
            return self.expected("the end of a heredoc");
        }
        self.expect(")")?;
        Ok(first..self.tree.commands.len())
    }

    fn backticks(&mut self) -> Parsed<Range<usize>> {
        let start = self.at;
        let mut script = String::new();
        loop {
            script.push_str(self.take_while(|byte| byte != b'`' && byte != b'\\'));
            if !self.eat("\\") {
                break;
            }
            if !matches!(self.peek(), Some(b'`' | b'\\' | b'$')) {
                script.push('\\');
            }
            script.extend(self.next_char());
        }
        let span = start..self.at;
        self.expect("`")?;
        let first = self.tree.commands.len();
        self.tree.flat = false;
        self.nested(|cursor| {
            cursor.framed(Frame::of(Kind::Substitution), |inner| {
                Cursor::new(&script, inner.tree, inner.frame, inner.depth).script()
            })
        })?;
        // Their spans count from the unescaped copy, so they mean nothing in the line.
        for command in &mut self.tree.commands[first..] {
            command.span = span.clone();
        }
        Ok(first..self.tree.commands.len())
    }

    /// Whether the `((` here ends in `))`, as opposed to opening two subshells.
    pub fn closes_as_arithmetic(&mut self) -> bool {
        let rest = self.rest();
        let mut open = 0_usize;
        let close = rest.iter().skip(1).position(|&byte| {
            open = (open + usize::from(byte == b'(')).saturating_sub(usize::from(byte == b')'));
            open == 0
        });
        // Quoted parentheses can make this look far ahead again and again; the allowance keeps the total linear.
        self.tree.lookahead += close.unwrap_or(rest.len());
        self.tree.lookahead > MOST_LOOKAHEAD || close.is_none_or(|index| rest.get(index + 2) == Some(&b')'))
    }

    pub fn arithmetic(&mut self) -> Parsed {
        if self.tree.lookahead > MOST_LOOKAHEAD {
            return Err(Unparsed::TooDeep);
        }
        self.nested(|cursor| {
            let mut open = 0_usize;
            loop {
                if !cursor.quoting(&mut Word::default())? {
                    match cursor.next_char() {
                        Some('(') => open += 1,
                        Some(')') if open <= 1 => return Ok(()),
                        Some(')') => open -= 1,
                        Some(_) => {}
                        None => return cursor.expected("))"),
                    }
                }
            }
        })
    }
}

/// Whether a `(` continues this word, as in `files=(a b)` and `@(a|b)`.
fn opens_group(word: &Word) -> bool {
    match word.parts.as_slice() {
        [Part::Bare(text)] if text.ends_with('=') => is_name(text.trim_end_matches(['=', '+'])),
        [.., Part::Bare(text)] => text.ends_with(['?', '*', '+', '@', '!']),
        _ => false,
    }
}
