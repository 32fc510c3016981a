//! Reads JSON that may have been cut off, and says where each of its parts stands in the text.

use std::ops::Range;

const DEEPEST: usize = 48;
/// Bounds the memory that one window's document can take.
const MOST_VALUES: usize = 40_000;

#[derive(Debug)]
pub enum Value<'t> {
    /// A number, `true`, `false` or `null`, or a string that is still escaped but has lost its quotes.
    Scalar(&'t str),
    List(Vec<Member<'t>>),
    Object(Vec<Member<'t>>),
}

/// A member of an object, or an item of a list, whose key is empty.
#[derive(Debug)]
pub struct Member<'t> {
    pub key: &'t str,
    pub value: Value<'t>,
    pub place: Range<usize>,
    /// Where the comma after it stands.
    pub comma: Option<usize>,
}

pub struct Parser<'t> {
    text: &'t str,
    /// The end of the last thing that was understood.
    pub at: usize,
    /// Set once the text stops being JSON; what was read until then is still returned.
    pub is_broken: bool,
    values: usize,
}

impl<'t> Parser<'t> {
    pub fn new(text: &'t str, at: usize) -> Self {
        Self { text, at, is_broken: false, values: 0 }
    }

    pub fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    fn eat(&mut self, sign: char) -> bool {
        let rest = self.rest().trim_ascii_start().strip_prefix(sign);
        self.at = rest.map_or(self.at, |rest| self.text.len() - rest.len());
        rest.is_some()
    }

    pub fn value(&mut self, depth: usize) -> Option<Value<'t>> {
        self.values += 1;
        if depth > DEEPEST || self.values >= MOST_VALUES {
            None
        } else if self.eat('{') {
            Some(Value::Object(self.members('}', depth)))
        } else if self.eat('[') {
            Some(Value::List(self.members(']', depth)))
        } else {
            self.string().or_else(|| self.word()).map(Value::Scalar)
        }
    }

    /// What stands up to `close`, in an object or a list whose start has been passed.
    fn members(&mut self, close: char, depth: usize) -> Vec<Member<'t>> {
        let mut members = Vec::new();
        while !self.is_broken && !self.eat(close) {
            let start = self.text.len() - self.rest().trim_ascii_start().len();
            let key = if close == ']' { Some("") } else { self.key() };
            match key.and_then(|key| Some((key, self.value(depth + 1)?))) {
                Some((key, value)) => {
                    let place = start..self.at;
                    let comma = (!self.is_broken && self.eat(',')).then(|| self.at - 1);
                    self.is_broken |= comma.is_none() && !self.rest().trim_ascii_start().starts_with(close);
                    members.push(Member { key, value, place, comma });
                }
                None => self.is_broken = true,
            }
        }
        members.shrink_to_fit();
        members
    }

    fn key(&mut self) -> Option<&'t str> {
        let key = self.string()?;
        self.eat(':').then_some(key)
    }

    fn string(&mut self) -> Option<&'t str> {
        let body = self.rest().trim_ascii_start().strip_prefix('"')?;
        let mut end = 0;
        loop {
            end += memchr::memchr3(b'"', b'\\', b'\n', body.as_bytes().get(end..)?)?;
            match body.as_bytes()[end] {
                b'"' => break,
                b'\\' => end += 2,
                _ => return None,
            }
        }
        self.at = self.text.len() - body.len() + end + 1;
        Some(&body[..end])
    }

    fn word(&mut self) -> Option<&'t str> {
        let rest = self.rest().trim_ascii_start();
        let word =
            &rest[..rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count()];
        if word.parse::<f64>().is_err() && !matches!(word, "true" | "false" | "null") {
            return None;
        }
        self.at = self.text.len() - rest.len() + word.len();
        Some(word)
    }
}
