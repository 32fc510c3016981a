//! Functions and classes, and their parameters.

use super::{Cursor, is_in_a_name};
use crate::shell::Part;
use crate::shell::cursor::Parsed;

impl Cursor<'_> {
    pub(super) fn function(&mut self) -> Parsed {
        self.skip_lines();
        let name = self.take_chars(|c| !c.is_whitespace() && !matches!(c, '(' | '{'));
        self.define(name.rsplit(':').next().unwrap_or(name).to_lowercase(), Self::signature_and_body)
    }

    fn signature_and_body(&mut self) -> Parsed {
        self.skip_lines();
        if self.sees("(") {
            self.parameters()?;
        }
        self.block()
    }

    /// A list of parameters, each of which gets the argument in its position.
    pub(super) fn parameters(&mut self) -> Parsed {
        self.expect("(")?;
        let mut names = Vec::new();
        loop {
            let start = self.at;
            self.attributes()?;
            let is_a_switch = self.text[start..self.at].to_ascii_lowercase().contains("[switch]");
            let Some(variable) = self.variable()? else { break };
            if let Part::Variable { name, .. } = variable
                && !is_a_switch
            {
                self.assign(&name, Part::variable((names.len() + 1).to_string()));
                names.push(name);
            }
            self.skip_lines();
            if self.eat("=") {
                self.skip_lines();
                self.expression(false)?;
            }
        }
        // A function has its scope once its body has been read.
        if let Some(function) = self.tree.functions.last_mut().filter(|it| it.scope == 0 && it.parameters.is_empty()) {
            function.parameters = names;
        }
        self.expect(")")
    }

    /// Types and attributes, with the blanks and commas around them.
    pub(super) fn attributes(&mut self) -> Parsed {
        loop {
            self.skip_lines();
            if self.sees("[") {
                self.type_name()?;
            } else if !self.eat(",") {
                return Ok(());
            }
        }
    }

    pub(super) fn class(&mut self) -> Parsed {
        self.take_while(|byte| byte != b'{');
        self.expect("{")?;
        while self.has_more() {
            self.attributes()?;
            if self.sees("$") {
                self.chain()?;
            } else if self.sees("(") {
                self.parameters()?;
            } else if self.sees("{") {
                self.block()?;
            } else if self.eat(":") {
                // A constructor's call of its base's.
                self.take_while(|byte| byte != b'(');
                self.argument()?;
            } else if self.take_chars(is_in_a_name).is_empty() {
                return self.expected("a member");
            }
        }
        self.expect("}")
    }
}
