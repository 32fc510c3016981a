//! The parser's position in the text, and the moves that need no grammar.

use super::frame::{Frame, Kind, Tree};
use super::{Function, MAX_COMMANDS, MAX_NESTING, MAX_PIECES, Unparsed};

pub(super) type Parsed<T = ()> = Result<T, Unparsed>;

/// Each dialect gives it a grammar, and keeps in `D` what that has to remember.
pub(super) struct Cursor<'a, D> {
    pub text: &'a str,
    pub at: usize,
    pub tree: &'a mut Tree,
    /// The frame that new commands belong to.
    pub frame: usize,
    pub depth: usize,
    pub dialect: D,
}

impl<'a, D: Default> Cursor<'a, D> {
    pub fn new(text: &'a str, tree: &'a mut Tree, frame: usize, depth: usize) -> Self {
        Self { text, at: 0, tree, frame, depth, dialect: D::default() }
    }

    pub fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    pub fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    pub fn sees(&self, token: &str) -> bool {
        self.rest().starts_with(token.as_bytes())
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let seen = self.sees(token);
        if seen {
            self.at += token.len();
        }
        seen
    }

    pub fn next_char(&mut self) -> Option<char> {
        let next = self.peek_char()?;
        self.at += next.len_utf8();
        Some(next)
    }

    pub fn peek_char(&self) -> Option<char> {
        self.text.get(self.at..)?.chars().next()
    }

    pub fn take_chars(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.text.get(self.at..).unwrap_or_default();
        let taken = &rest[..rest.find(|c| !wanted(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    /// Moves past a word in any letter case, if it is here and `ends` holds for the byte after it.
    pub fn eat_caseless(&mut self, word: &str, ends: impl Fn(u8) -> bool) -> bool {
        let here = self.rest().split_at_checked(word.len());
        let seen = here.is_some_and(|(start, after)| {
            start.eq_ignore_ascii_case(word.as_bytes()) && after.first().is_none_or(|&byte| ends(byte))
        });
        self.at += if seen { word.len() } else { 0 };
        seen
    }

    pub fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a str {
        let start = self.at;
        self.at += self.rest().iter().take_while(|&&byte| wanted(byte)).count();
        self.text.get(start..self.at).unwrap_or_default()
    }

    pub fn expected<T>(&self, expected: &'static str) -> Parsed<T> {
        Err(Unparsed::Syntax { expected, at: self.at })
    }

    pub fn expect(&mut self, token: &'static str) -> Parsed {
        if self.eat(token) { Ok(()) } else { self.expected(token) }
    }

    /// Counts one more part of a word.
    pub fn count_piece(&mut self) -> Parsed {
        self.tree.pieces += 1;
        if self.tree.pieces > MAX_PIECES { Err(Unparsed::TooMany) } else { Ok(()) }
    }

    /// Parses one level deeper. Every recursion passes through here, which bounds the stack.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_NESTING {
            return Err(Unparsed::TooDeep);
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Parses inside a new frame, and gives that frame's index.
    pub fn framed(&mut self, frame: Frame, parse: impl FnOnce(&mut Self) -> Parsed) -> Parsed<usize> {
        if self.tree.commands.len() >= MAX_COMMANDS {
            return Err(Unparsed::TooMany);
        }
        let parent = self.frame;
        let index = self.tree.open(parent, frame);
        self.frame = index;
        parse(self)?;
        self.frame = parent;
        Ok(index)
    }

    /// Parses stages for as long as `pipe` reads a pipe; it tells whether stderr goes through that too.
    pub fn stages(
        &mut self,
        stage: impl Fn(&mut Self) -> Parsed,
        pipe: impl Fn(&mut Self) -> Parsed<Option<bool>>,
    ) -> Parsed {
        let (first, mut earlier) = (self.tree.commands.len(), Vec::new());
        loop {
            let upstream = (!earlier.is_empty()).then_some(first..self.tree.commands.len());
            let frame = self.framed(Frame { upstream, ..Frame::default() }, &stage)?;
            let mut parsed = self.tree.stage(frame);
            let Some(with_stderr) = pipe(self)? else {
                self.tree.connect(&earlier, &parsed);
                return Ok(());
            };
            parsed.pipes_stderr = with_stderr;
            earlier.push(parsed);
        }
    }

    pub fn define(&mut self, name: String, body: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        let (first, index) = (self.tree.commands.len(), self.tree.functions.len());
        self.tree.functions.push(Function { name, parameters: Vec::new(), commands: first..first, scope: 0 });
        let frame = self.nested(|cursor| cursor.framed(Frame::of(Kind::Function), body))?;
        let function = &mut self.tree.functions[index];
        (function.commands.end, function.scope) = (self.tree.commands.len(), frame);
        Ok(())
    }
}
