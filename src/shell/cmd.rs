//! The lines of Windows' cmd, as `cmd /c` gets them. It has next to no syntax errors.

use super::cursor::Parsed;
use super::frame::{Frame, NULL, Redirect};
use super::{Assignment, Command, OUTER, Part, Word};

#[derive(Default)]
pub(super) struct Cmd {
    /// How many `(` are open. Outside of them a `)` is text.
    groups: usize,
    /// Inside the command of a `for /f`: the quote and bracket that end it.
    closer: Option<&'static str>,
}

pub(super) type Cursor<'a> = super::cursor::Cursor<'a, Cmd>;

/// The builtins that take a comma or a semicolon between two paths as they do a blank.
const TAKE_LISTS: [&str; 5] = ["rd", "rmdir", "del", "erase", "dir"];

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r')
}

impl Cursor<'_> {
    pub fn script(&mut self) -> Parsed {
        self.list()?;
        if self.peek().is_some() { self.expected("a command") } else { Ok(()) }
    }

    fn list(&mut self) -> Parsed {
        loop {
            self.take_while(|byte| is_blank(byte) || matches!(byte, b'\n' | b'&' | b'|' | b';' | b'@'));
            if self.peek().is_none() || self.sees_a_closer() {
                return Ok(());
            }
            self.stages(Self::command, |cursor| Ok((!cursor.sees("||") && cursor.eat("|")).then_some(false)))?;
        }
    }

    fn sees_a_closer(&self) -> bool {
        self.dialect.closer.map_or(self.dialect.groups > 0 && self.sees(")"), |closer| self.sees(closer))
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.take_while(is_blank);
        self.eat_caseless(keyword, |byte| is_blank(byte) || byte == b'(')
    }

    fn command(&mut self) -> Parsed {
        self.take_while(|byte| is_blank(byte) || byte == b'@');
        if self.eat("(") {
            self.dialect.groups += 1;
            self.nested(Self::list)?;
            self.dialect.groups -= 1;
            self.eat(")");
        } else if self.eat_keyword("rem") || self.eat(":") {
            self.take_while(|byte| byte != b'\n');
        } else if self.eat_keyword("if") {
            return self.condition().and_then(|()| self.nested(Self::command));
        } else if self.eat_keyword("for") {
            return self.for_loop().and_then(|()| self.nested(Self::command));
        }
        if self.eat_keyword("else") { self.nested(Self::command) } else { self.simple() }
    }

    fn condition(&mut self) -> Parsed {
        self.eat_keyword("/i");
        self.eat_keyword("not");
        let is_unary = ["exist", "defined", "errorlevel"].iter().any(|test| self.eat_keyword(test));
        let left = self.word()?.map_or("", |word| word.source(self.text));
        if is_unary || (left.contains("==") && !left.ends_with("==")) {
            return Ok(());
        }
        let has_operator = left.ends_with("==");
        let next = self.word()?.map_or("", |word| word.source(self.text));
        if !has_operator && (next == "==" || !next.starts_with("==")) {
            self.word()?;
        }
        Ok(())
    }

    /// What is between `for` and the command after `do`.
    fn for_loop(&mut self) -> Parsed {
        let (mut name, mut values, mut reads_lines) = ("", Vec::new(), false);
        while !self.eat_keyword("in") {
            let Some(word) = self.word()? else { return self.expected("in") };
            name = word.source(self.text).trim_start_matches('%');
            reads_lines |= name.eq_ignore_ascii_case("/f");
        }
        self.take_while(is_blank);
        self.expect("(")?;
        self.dialect.groups += 1;
        if let Some(closer) = ["')", "`)"].into_iter().find(|closer| reads_lines && self.eat(&closer[..1])) {
            let (first, outer) = (self.tree.commands.len(), self.dialect.closer.replace(closer));
            self.nested(|cursor| cursor.framed(Frame::default(), Self::list))?;
            self.dialect.closer = outer;
            self.eat(&closer[..1]);
            values.push(Word::of(vec![Part::Substitution { commands: first..self.tree.commands.len(), quoted: true }]));
        }
        while let Some(value) = self.word_or_list(true)? {
            values.push(value);
        }
        self.dialect.groups -= 1;
        self.expect(")")?;
        self.eat_keyword("do");
        let assignments = vec![Assignment { name: format!("%{name}"), values, splits: true, exports: false }];
        self.tree.push(self.frame, Command { assignments, ..Command::default() });
        Ok(())
    }

    fn simple(&mut self) -> Parsed {
        let mut command = Command { span: self.at..self.at, ..Command::default() };
        // A builtin's name needs no blank after it, as in `rd/s` and `cd..`.
        for name in ["cd"].into_iter().chain(TAKE_LISTS) {
            let is_glued = |next: u8| next == b'/' || (name == "cd" && matches!(next, b'.' | b'\\'));
            if self.rest().len() > name.len() && self.eat_caseless(name, is_glued) {
                command.words.push(Word::plain(command.span.start..self.at, name));
                break;
            }
        }
        loop {
            if !self.redirect()? {
                let name = command.words.first().map_or("", |name| name.source(self.text));
                let takes_lists = TAKE_LISTS.iter().any(|builtin| builtin.eq_ignore_ascii_case(name));
                let Some(word) = self.word_or_list(takes_lists)? else { break };
                command.words.push(word);
            }
        }
        command.span.end = self.at;
        command.assignments.extend(assignment(&command.words));
        if !command.assignments.is_empty() {
            command.words.clear();
        }
        if !command.span.is_empty() {
            self.tree.push(self.frame, command);
        }
        Ok(())
    }

    fn redirect(&mut self) -> Parsed<bool> {
        self.take_while(is_blank);
        let fd = match self.rest() {
            [digit @ b'0'..=b'9', b'>' | b'<', ..] => {
                self.at += 1;
                u32::from(digit - b'0')
            }
            [b'>' | b'<', ..] => 1,
            _ => return Ok(false),
        };
        let operator = self.take_while(|byte| matches!(byte, b'>' | b'<'));
        let redirect = if self.eat("&") {
            Redirect::Copy { fd, from: self.take_while(|byte| byte.is_ascii_digit()).parse().ok() }
        } else {
            let Some(word) = self.word()? else { return self.expected("a file") };
            let is_null = word.literal().is_some_and(|name| name.eq_ignore_ascii_case("nul"));
            let target = if is_null { Word::plain(word.span, NULL) } else { word };
            match operator {
                "<" => Redirect::Read(target),
                _ => Redirect::Write { fd: Some(fd), target, appends: operator == ">>" },
            }
        };
        self.tree.frames[self.frame].redirects.push(redirect);
        Ok(true)
    }

    fn word(&mut self) -> Parsed<Option<Word>> {
        self.word_or_list(false)
    }

    fn word_or_list(&mut self, takes_lists: bool) -> Parsed<Option<Word>> {
        self.take_while(is_blank);
        let (mut word, mut quoted) = (Word { span: self.at..self.at, parts: Vec::new() }, false);
        while let Some(byte) = self.peek().filter(|&byte| byte != b'\n') {
            let ends = is_blank(byte) || b"&|<>".contains(&byte) || self.sees_a_closer();
            if ends && !quoted {
                break;
            } else if let Some(variable) = self.variable() {
                word.parts.push(variable);
                self.count_piece()?;
            } else if takes_lists && !quoted && (self.eat(",") || self.eat(";")) {
                word.parts.push(Part::Comma);
                self.count_piece()?;
            } else if self.eat("\"") {
                quoted = !quoted;
                word.push_text("", true);
            } else {
                let is_escaped = !quoted && self.eat("^");
                // An escaped end of line goes on in the next.
                if !(is_escaped && (self.eat("\r\n") || self.eat("\n"))) {
                    self.next_char().into_iter().for_each(|next| word.push_char(next, true));
                }
            }
        }
        word.span.end = self.at;
        self.count_piece()?;
        Ok((!word.span.is_empty()).then_some(word))
    }

    /// `%NAME%`, a loop's `%i` or `%%i`, or what an outer shell has left of a variable.
    fn variable(&mut self) -> Option<Part> {
        let (start, is_in_a_name) = (self.at, |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_');
        if self.eat(OUTER) {
            let name = self.take_while(is_in_a_name).to_owned();
            self.eat("}");
            return Some(Part::Outer(name));
        } else if !self.eat("%") {
            return None;
        }
        let is_doubled = self.eat("%");
        let name = self.take_while(is_in_a_name);
        if !is_doubled && !name.is_empty() && (self.eat("%") || self.eat_caseless("(x86)%", |_| true)) {
            Some(Part::variable(name.to_ascii_uppercase()))
        } else if name.len() == 1 {
            Some(Part::variable(format!("%{name}")))
        } else {
            self.at = start;
            None
        }
    }
}

/// `set NAME=value`, whose value is the rest of the command.
fn assignment(words: &[Word]) -> Option<Assignment> {
    let [program, first, rest @ ..] = words else { return None };
    let [Part::Quoted(start), more @ ..] = first.parts.as_slice() else { return None };
    let (name, start) =
        start.split_once('=').filter(|_| program.literal().is_some_and(|it| it.eq_ignore_ascii_case("set")))?;
    let mut value = Word::of([&[Part::Quoted(start.to_owned())], more].concat());
    for word in rest {
        value.push_char(' ', true);
        value.parts.extend_from_slice(&word.parts);
    }
    Some(Assignment { name: name.to_ascii_uppercase(), values: vec![value], splits: false, exports: true })
}

#[cfg(test)]
mod tests {
    use crate::shell::{Dialect, commands_in};

    fn commands(text: &str) -> Vec<String> {
        commands_in(Dialect::Cmd, text)
    }

    #[test]
    fn only_double_quotes_and_the_caret_protect_text() {
        assert_eq!(commands(r#"a "b & c\" d^&e 'f & g' 100% %H%"#), [r"a|b & c\|d&e|'f", "g'|100%|?"]);
    }

    #[test]
    fn commands_are_found_in_conditions_and_loops() {
        assert_eq!(commands("if not exist x (a) else b"), ["a", "b"]);
        assert_eq!(commands(r#"if "%X%"=="1" a && @b 2>nul"#), ["a", "b"]);
        assert_eq!(commands("for /d %i in (x y) do rd/s %i\r\nrem a & b"), ["rd|/s|?"]);
    }
}
