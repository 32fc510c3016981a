//! Bash's grammar of lists, pipelines and commands.

mod redirect;
#[cfg(test)]
mod tests;
mod word;

use std::rc::Rc;

use super::cursor::Parsed;
use super::frame::{Frame, Kind};
use super::{Assignment, Branch, Command, Condition, Word};

#[derive(Default)]
pub(super) struct Bash {
    /// Heredocs whose bodies start after the next newline.
    heredocs: Vec<redirect::PendingHeredoc>,
}

pub(super) type Cursor<'a> = super::cursor::Cursor<'a, Bash>;

const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];

/// Whether the byte ends an unquoted word.
fn is_delimiter(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}

impl Cursor<'_> {
    fn sees_keyword(&self, keyword: &str) -> bool {
        self.sees(keyword) && self.rest().get(keyword.len()).is_none_or(|&byte| is_delimiter(byte))
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.sees_keyword(keyword) && self.eat(keyword)
    }

    fn expect_keyword(&mut self, keyword: &'static str) -> Parsed {
        if self.eat_keyword(keyword) { Ok(()) } else { self.expected(keyword) }
    }

    /// Skips blanks, line continuations and a comment, but not the newline.
    fn skip_blanks(&mut self) {
        loop {
            self.take_while(|byte| byte == b' ' || byte == b'\t');
            if !self.eat("\\\n") {
                break;
            }
        }
        if self.sees("#") {
            self.tree.flat = false;
            self.take_while(|byte| byte != b'\n');
        }
    }

    /// Skips blanks and newlines, reading the heredocs that follow them.
    fn skip_lines(&mut self) -> Parsed {
        self.skip_blanks();
        while self.eat("\n") {
            self.heredoc_bodies()?;
            self.skip_blanks();
        }
        Ok(())
    }

    /// The whole text.
    pub fn script(&mut self) -> Parsed {
        self.list()?;
        if self.peek().is_some() {
            return self.expected("a command");
        }
        // bash accepts an open heredoc, but anything put after the line would become its text.
        if self.dialect.heredocs.is_empty() { Ok(()) } else { self.expected("the end of a heredoc") }
    }

    /// Commands up to a closing token; tells whether there were any.
    pub fn list(&mut self) -> Parsed<bool> {
        let mut any = false;
        loop {
            self.skip_lines()?;
            if matches!(self.peek(), None | Some(b')' | b';')) || CLOSERS.iter().any(|word| self.sees_keyword(word)) {
                return Ok(any);
            }
            any = true;
            let item = self.framed(Frame::default(), Self::and_or)?;
            if self.sees(";;") || self.sees(";&") {
                return Ok(true);
            } else if self.eat("&") {
                self.tree.send_to_background(item);
            } else if !self.eat(";") && !self.sees("\n") {
                return Ok(true);
            }
        }
    }

    fn body(&mut self) -> Parsed {
        if self.list()? { Ok(()) } else { self.expected("a command") }
    }

    fn and_or(&mut self) -> Parsed {
        let mut is_negated = self.sees_keyword("!");
        self.pipeline()?;
        while self.sees("&&") || self.sees("||") {
            let condition = self.after_last_command(self.sees("&&") != is_negated);
            self.at += 2;
            self.skip_lines()?;
            is_negated = self.sees_keyword("!");
            self.branch(condition, Self::pipeline)?;
        }
        Ok(())
    }

    fn after_last_command(&self, with_success: bool) -> Condition {
        Condition::Ended { command: self.tree.commands.len().saturating_sub(1), with_success }
    }

    /// Notes that the commands which `parse` reads run only on a condition.
    fn branch(&mut self, condition: Condition, parse: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        let (index, first) = (self.tree.branches.len(), self.tree.commands.len());
        self.tree.branches.push(Branch { condition, commands: first..first });
        parse(self)?;
        self.tree.branches[index].commands.end = self.tree.commands.len();
        Ok(())
    }

    fn pipeline(&mut self) -> Parsed {
        while self.eat_keyword("!") || self.eat_keyword("time") {
            self.tree.flat = false;
            self.skip_blanks();
            self.eat_keyword("-p");
            self.skip_blanks();
        }
        self.stages(Self::command, Self::pipe)
    }

    fn pipe(&mut self) -> Parsed<Option<bool>> {
        self.skip_blanks();
        if self.sees("||") || !self.eat("|") {
            return Ok(None);
        }
        let with_stderr = self.eat("&");
        self.skip_lines().map(|()| Some(with_stderr))
    }

    fn command(&mut self) -> Parsed {
        let start = self.at;
        if self.sees("((") && self.closes_as_arithmetic() {
            self.arithmetic()?;
            self.push_test(start, "((", Vec::new());
        } else if self.eat("(") {
            self.nested(|cursor| cursor.framed(Frame::of(Kind::Subshell), Self::body))?;
            self.expect(")")?;
        } else if self.eat_keyword("{") {
            self.nested(Self::body)?;
            self.expect_keyword("}")?;
        } else if self.eat_keyword("if") {
            self.nested(Self::conditional)?;
        } else if self.eat_keyword("while") || self.eat_keyword("until") {
            self.nested(|cursor| cursor.body().and_then(|()| cursor.loop_body()))?;
        } else if self.eat_keyword("for") || self.eat_keyword("select") {
            self.nested(Self::for_loop)?;
        } else if self.eat_keyword("case") {
            self.nested(Self::case)?;
        } else if self.eat_keyword("[[") {
            let words = self.test()?;
            self.push_test(start, "[[", words);
        } else if self.eat_keyword("function") {
            self.skip_blanks();
            let name = self.required_word()?;
            return self.function(&name);
        } else if self.eat_keyword("coproc") {
            self.skip_blanks();
            let frame = self.nested(|cursor| cursor.framed(Frame::of(Kind::Substitution), Self::command))?;
            self.tree.send_to_background(frame);
        } else if CLOSERS.iter().any(|word| self.sees_keyword(word)) {
            return self.expected("a command");
        } else {
            return self.simple();
        }
        let end = self.at;
        self.tree.flat = false;
        self.skip_blanks();
        while self.redirect()? {
            self.skip_blanks();
        }
        let frame = &mut self.tree.frames[self.frame];
        if !frame.redirects.is_empty() {
            frame.group = self.text.get(start..end).map(Into::into);
        }
        Ok(())
    }

    fn conditional(&mut self) -> Parsed {
        // Each of these lasts to the end, since all the later parts depend on its test's failure.
        let mut otherwise = Vec::new();
        loop {
            self.skip_lines()?;
            let is_negated = self.sees_keyword("!");
            self.body()?;
            self.expect_keyword("then")?;
            let failure = self.after_last_command(is_negated);
            self.branch(self.after_last_command(!is_negated), Self::body)?;
            otherwise.push(self.tree.branches.len());
            self.branch(failure, |_| Ok(()))?;
            if !self.eat_keyword("elif") {
                break;
            }
        }
        if self.eat_keyword("else") {
            self.body()?;
        }
        for index in otherwise {
            self.tree.branches[index].commands.end = self.tree.commands.len();
        }
        self.expect_keyword("fi")
    }

    fn loop_body(&mut self) -> Parsed {
        let closer = if self.eat_keyword("{") { "}" } else { self.expect_keyword("do").map(|()| "done")? };
        self.body()?;
        self.expect_keyword(closer)
    }

    fn for_loop(&mut self) -> Parsed {
        self.skip_blanks();
        let start = self.at;
        if self.sees("((") {
            self.arithmetic()?;
        } else {
            let name = self.required_word()?.source(self.text).to_owned();
            let mut values = Vec::new();
            self.skip_lines()?;
            if self.eat_keyword("in") {
                self.skip_blanks();
                while let Some(value) = self.word()? {
                    values.push(value);
                    self.skip_blanks();
                }
            } else {
                values.push(Word::all_arguments());
            }
            let assignments = vec![Assignment { name, values, splits: true, exports: false }];
            self.tree.push(self.frame, Command { span: start..self.at, assignments, ..Command::default() });
        }
        self.skip_blanks();
        self.eat(";");
        self.skip_lines()?;
        self.loop_body()
    }

    fn case(&mut self) -> Parsed {
        self.skip_blanks();
        let subject = Rc::new(self.required_word()?);
        self.skip_lines()?;
        self.expect_keyword("in")?;
        loop {
            self.skip_lines()?;
            if self.eat_keyword("esac") {
                return Ok(());
            }
            self.eat("(");
            let mut patterns = Vec::new();
            loop {
                self.skip_blanks();
                patterns.push(self.required_word()?);
                self.skip_blanks();
                if !self.eat("|") {
                    break;
                }
            }
            self.expect(")")?;
            self.branch(Condition::Fits { subject: subject.clone(), patterns }, |cursor| cursor.list().map(drop))?;
            if !(self.eat(";;&") || self.eat(";;") || self.eat(";&")) {
                return self.expect_keyword("esac");
            }
        }
    }

    /// The inside of `[[ ]]`, where the shell's operators are ordinary tokens.
    fn test(&mut self) -> Parsed<Vec<Word>> {
        let mut words = Vec::new();
        loop {
            self.skip_lines()?;
            if self.eat_keyword("]]") {
                return Ok(words);
            }
            if let Some(word) = self.word()? {
                words.push(word);
            } else if self.take_while(|byte| b"()<>&|".contains(&byte)).is_empty() {
                return self.expected("]]");
            }
        }
    }

    fn push_test(&mut self, start: usize, name: &str, mut words: Vec<Word>) {
        words.insert(0, Word::plain(start..start + name.len(), name));
        self.tree.push(self.frame, Command { span: start..self.at, words, ..Command::default() });
    }

    fn function(&mut self, name: &Word) -> Parsed {
        self.tree.flat = false;
        self.tree.shadowed.extend(name.literal());
        self.skip_blanks();
        if self.eat("(") {
            self.skip_blanks();
            self.expect(")")?;
        }
        self.skip_lines()?;
        self.define(name.literal().unwrap_or_default(), Self::command)
    }

    fn simple(&mut self) -> Parsed {
        let mut command = Command { span: self.at..self.at, ..Command::default() };
        loop {
            if !self.redirect()? {
                if command.words.is_empty()
                    && let Some(array) = self.array()?
                {
                    command.assignments.push(array);
                    command.span.end = self.at;
                    self.skip_blanks();
                    continue;
                }
                let Some(word) = self.word()? else { break };
                match word.assignment(self.text).filter(|_| command.words.is_empty()) {
                    Some(assignment) => command.assignments.push(assignment),
                    None => command.words.push(word),
                }
            }
            command.span.end = self.at;
            self.skip_blanks();
        }
        match command.words.as_slice() {
            _ if command.span.is_empty() => return self.expected("a command"),
            [name] if self.sees("(") && command.assignments.is_empty() => return self.function(name),
            [program, definitions @ ..] if program.source(self.text) == "alias" => {
                let names = definitions.iter().map(|word| word.source(self.text).split('=').next().unwrap_or_default());
                self.tree.shadowed.extend(names.map(|name| name.trim_matches(['\'', '"']).to_owned()));
            }
            [program] if program.source(self.text) == "exec" => self.tree.streams_moved = true,
            _ => {}
        }
        self.tree.push(self.frame, command);
        Ok(())
    }
}
