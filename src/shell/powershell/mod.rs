//! PowerShell's statements and pipelines.
//!
//! The aim is to find every command that PowerShell would, not to refuse all that it refuses: it runs nothing of a line
//! with a syntax error, so accepting one does no harm.

mod command;
mod definition;
#[cfg(test)]
mod differential;
mod expression;
#[cfg(test)]
mod tests;
mod text;

use std::collections::HashSet;
use std::ops::Range;

use super::cursor::Parsed;
use super::frame::{Frame, Kind};
use super::{Assignment, Command, HOME, Part, Word};

#[derive(Default)]
pub(super) struct PowerShell {
    /// Inside a block that a pipeline feeds: the commands whose output `$_` takes in turn.
    item: Option<Range<usize>>,
    /// The variables of the loops so far.
    looped: HashSet<String>,
}

pub(super) type Cursor<'a> = super::cursor::Cursor<'a, PowerShell>;

/// Keywords that have only a block, or a type before it.
const BLOCKS: [&str; 6] = ["trap", "begin", "process", "end", "clean", "dynamicparam"];
const JUMPS: [&str; 3] = ["return", "throw", "exit"];
const ASSIGNING: [&str; 7] = ["=", "+=", "-=", "*=", "/=", "%=", "??="];

fn is_in_a_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

impl<'a> Cursor<'a> {
    pub fn script(&mut self) -> Parsed {
        while self.has_more() {
            self.statement()?;
        }
        if self.peek().is_some() { self.expected("a command") } else { Ok(()) }
    }

    /// Skips blanks, line continuations and comments, but not the end of the line.
    fn skip_blanks(&mut self) {
        loop {
            self.take_chars(|c| c.is_whitespace() && !matches!(c, '\n' | '\r'));
            if self.eat("<#") {
                self.at += memchr::memmem::find(self.rest(), b"#>").map_or(self.rest().len(), |end| end + 2);
            } else if self.sees("#") {
                self.take_while(|byte| !matches!(byte, b'\n' | b'\r'));
            } else if !["`\r\n", "`\n", "`\r", "` ", "`\t"].iter().any(|escaped| self.eat(escaped)) {
                return;
            }
        }
    }

    fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") || self.eat("\r") {
            self.skip_blanks();
        }
    }

    /// Skips what parts statements, and tells whether another follows.
    fn has_more(&mut self) -> bool {
        self.skip_lines();
        while self.eat(";") {
            self.skip_lines();
        }
        !matches!(self.peek(), None | Some(b')' | b'}'))
    }

    fn is_at_an_end(&mut self) -> bool {
        self.skip_blanks();
        self.peek().is_none_or(|byte| b"\n\r;|&)}".contains(&byte))
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.eat_caseless(keyword, |byte| byte.is_ascii_whitespace() || b"(){};|&[".contains(&byte))
    }

    /// Moves past one of the keywords if one of `next` follows it. With anything else it is a program's name.
    fn eat_before(&mut self, keywords: &[&str], next: &[u8]) -> bool {
        let start = self.at;
        self.skip_lines();
        let is_there = keywords.iter().any(|keyword| self.eat_keyword(keyword));
        self.skip_lines();
        if !(is_there && self.peek().is_some_and(|byte| next.contains(&byte))) {
            self.at = start;
        }
        self.at != start
    }

    /// What is between the bracket that is here and its closer. Each item is a statement, or else a chain.
    fn enclosed(&mut self, item: fn(&mut Self) -> Parsed, closer: &'static str) -> Parsed<Range<usize>> {
        let first = self.tree.commands.len();
        self.at += 1;
        while self.has_more() {
            self.nested(item)?;
        }
        self.expect(closer).map(|()| first..self.tree.commands.len())
    }

    /// Inside plain brackets a keyword is a program's name.
    fn bracketed(&mut self) -> Parsed<Range<usize>> {
        self.enclosed(Self::chain, ")")
    }

    /// `$( )` or `@( )`, from its bracket on.
    fn subexpression(&mut self) -> Parsed<Part> {
        Ok(Part::Substitution { commands: self.enclosed(Self::statement, ")")?, quoted: true })
    }

    /// The block that has to come next.
    fn block(&mut self) -> Parsed {
        self.skip_lines();
        if self.sees("{") { self.enclosed(Self::statement, "}").map(drop) } else { self.expected("{") }
    }

    fn statement(&mut self) -> Parsed {
        if self.eat(":") {
            self.take_chars(is_in_a_name);
        } else if self.eat_before(&["if"], b"(") {
            self.branches()?;
        } else if self.eat_before(&["while", "for"], b"(") {
            self.bracketed().and_then(|_| self.block())?;
        } else if self.eat_before(&["do"], b"{") {
            self.block()?;
            if self.eat_before(&["while", "until"], b"(") {
                self.bracketed()?;
            }
        } else if self.eat_before(&["try"], b"{") {
            self.block()?;
            while self.eat_before(&["catch", "finally"], b"{[") {
                self.attributes().and_then(|()| self.block())?;
            }
        } else if self.eat_before(&BLOCKS, b"{[") {
            self.attributes().and_then(|()| self.block())?;
        } else if self.eat_before(&["param"], b"(") {
            self.parameters()?;
        } else if self.eat_before(&["foreach"], b"(") {
            self.foreach()?;
        } else if self.eat_before(&["switch"], b"(-") {
            self.switch()?;
        } else if self.eat_keyword("function") || self.eat_keyword("filter") {
            self.function()?;
        } else if self.eat_keyword("class") {
            self.class()?;
        } else if self.eat_keyword("enum") {
            self.take_while(|byte| byte != b'}');
            self.expect("}")?;
        } else if ["break", "continue", "using"].iter().any(|keyword| self.eat_keyword(keyword)) {
            self.arguments()?;
        } else if self.eat_keyword("data") {
            self.take_while(|byte| !matches!(byte, b'{' | b'\n' | b';'));
            self.block()?;
        } else if !JUMPS.iter().any(|keyword| self.eat_keyword(keyword)) || !self.is_at_an_end() || self.sees("&") {
            self.chain()?;
        }
        Ok(())
    }

    fn branches(&mut self) -> Parsed {
        self.bracketed().and_then(|_| self.block())?;
        while self.eat_before(&["elseif"], b"(") {
            self.bracketed().and_then(|_| self.block())?;
        }
        if self.eat_before(&["else"], b"{") { self.block() } else { Ok(()) }
    }

    /// Pipelines joined by `&&` and `||`.
    fn chain(&mut self) -> Parsed {
        let frame = self.framed(Frame::default(), |cursor| {
            cursor.stages(Self::stage, Self::pipe)?;
            while cursor.eat("&&") || cursor.eat("||") {
                cursor.skip_lines();
                cursor.stages(Self::stage, Self::pipe)?;
            }
            Ok(())
        })?;
        // The value of an assignment may have had the `&` already, and then another one calls.
        if !self.text[..self.at].trim_end().ends_with('&') && self.eat("&") {
            self.tree.send_to_background(frame);
        }
        Ok(())
    }

    /// A pipe may also stand at the start of the next line.
    fn pipe(&mut self) -> Parsed<Option<bool>> {
        self.skip_blanks();
        let end = self.at;
        self.skip_lines();
        if self.sees("||") || !self.eat("|") {
            self.at = end;
            return Ok(None);
        }
        self.skip_lines();
        Ok(Some(false))
    }

    fn stage(&mut self) -> Parsed {
        if !self.sees_an_expression() {
            return self.command();
        }
        let (start, mut value) = (self.at, self.expression(true)?);
        if let Some(operator) = ASSIGNING.into_iter().find(|operator| self.eat(operator)) {
            self.skip_lines();
            let assigned = self.captured(Self::statement)?;
            if let [Part::Variable { name, .. }] = value.as_slice() {
                self.assign(name, if operator == "=" { assigned } else { Part::Opaque });
            }
            return Ok(());
        }
        self.take_whole(&mut value);
        while self.redirect()? {}
        let value = Some(Word::of(value));
        self.tree.push(self.frame, Command { span: start..self.at, value, ..Command::default() });
        Ok(())
    }

    /// A variable that stands alone gives all its items at once, unless a loop gives it one at a time.
    fn take_whole(&self, parts: &mut [Part]) {
        if let [Part::Variable { name, .. }] = parts
            && !self.dialect.looped.contains(name)
        {
            parts[0] = Part::List(std::mem::take(name));
        }
    }

    /// A statement whose output is kept.
    fn captured(&mut self, statement: fn(&mut Self) -> Parsed) -> Parsed<Part> {
        let first = self.tree.commands.len();
        self.nested(|cursor| cursor.framed(Frame::of(Kind::Substitution), statement))?;
        Ok(Part::Substitution { commands: first..self.tree.commands.len(), quoted: true })
    }

    fn assign(&mut self, name: &str, value: Part) {
        // It is read-only, and the line goes on after the error.
        if name == HOME {
            return;
        }
        // Only the environment's names are in capitals.
        let exports = name.contains(char::is_uppercase);
        let values = vec![Word::of(vec![value])];
        let assignments = vec![Assignment { name: name.to_owned(), values, splits: true, exports }];
        self.tree.push(self.frame, Command { assignments, ..Command::default() });
    }

    fn foreach(&mut self) -> Parsed {
        self.expect("(")?;
        self.skip_lines();
        let variable = self.variable()?;
        self.skip_lines();
        if !self.eat_caseless("in", |_| true) {
            return self.expected("in");
        }
        self.skip_lines();
        let values = self.captured(Self::chain)?;
        if let Some(Part::Variable { name, .. }) = variable {
            self.assign(&name, values);
            self.dialect.looped.insert(name);
        }
        self.skip_lines();
        self.expect(")")?;
        self.block()
    }

    fn switch(&mut self) -> Parsed {
        while !self.eat("{") {
            self.argument()?;
            self.skip_lines();
        }
        while self.has_more() {
            self.argument()?;
            self.block()?;
        }
        self.expect("}")
    }
}
