//! Redirects and heredocs.

use super::Cursor;
use crate::shell::cursor::Parsed;
use crate::shell::frame::Redirect;
use crate::shell::{Part, Word};

pub(super) struct PendingHeredoc {
    frame: usize,
    /// Which of the frame's redirects receives the body; none if it is not for standard input.
    redirect: Option<usize>,
    terminator: String,
    strip_tabs: bool,
    expands: bool,
}

const OPERATORS: [&str; 12] = ["&>>", "&>", "<<<", "<<-", "<<", "<>", "<&", "<", ">>", ">|", ">&", ">"];

impl Cursor<'_> {
    /// Reads a redirect into the current frame, if one starts here.
    pub fn redirect(&mut self) -> Parsed<bool> {
        let start = self.at;
        let number = self.take_while(|byte| byte.is_ascii_digit());
        let operator = OPERATORS.into_iter().find(|operator| self.sees(operator));
        let is_word = self.sees("<(") || self.sees(">(") || (self.sees("&") && !number.is_empty());
        let Some(operator) = operator.filter(|_| !is_word) else {
            self.at = start;
            return Ok(false);
        };
        self.at += operator.len();
        let fd = if number.is_empty() { u32::from(!operator.starts_with('<')) } else { number.parse().unwrap_or(9) };
        self.skip_blanks();
        let target = self.required_word()?;
        let source = target.source(self.text);
        let appends = matches!(operator, ">>" | "&>>" | "<>");
        let redirect = match operator {
            "<<" | "<<-" => {
                self.dialect.heredocs.push(PendingHeredoc {
                    frame: self.frame,
                    redirect: (fd == 0).then_some(self.tree.frames[self.frame].redirects.len()),
                    terminator: target.literal().unwrap_or_else(|| source.replace('"', "")),
                    strip_tabs: operator == "<<-",
                    expands: !source.contains(['\'', '"', '\\']),
                });
                if fd == 0 { Redirect::Text(Word::default()) } else { Redirect::Copy { fd, from: None } }
            }
            "<<<" if fd == 0 => Redirect::Text(target),
            "<" if fd == 0 => Redirect::Read(target),
            "<<<" | "<" => Redirect::Copy { fd, from: None },
            "&>" | "&>>" => Redirect::Write { fd: None, target, appends },
            ">&" if number.is_empty() && source.contains(|c: char| !c.is_ascii_digit() && c != '-') => {
                Redirect::Write { fd: None, target, appends }
            }
            ">&" | "<&" => Redirect::Copy { fd, from: source.parse().ok() },
            _ => Redirect::Write { fd: Some(fd), target, appends },
        };
        self.tree.frames[self.frame].redirects.push(redirect);
        Ok(true)
    }

    /// Reads the bodies of the heredocs opened on the line that just ended.
    pub fn heredoc_bodies(&mut self) -> Parsed {
        for heredoc in std::mem::take(&mut self.dialect.heredocs) {
            let start = self.at;
            let end = loop {
                let line_start = self.at;
                let line = self.take_while(|byte| byte != b'\n');
                let more = self.eat("\n");
                if heredoc.terminator == if heredoc.strip_tabs { line.trim_start_matches('\t') } else { line } {
                    break line_start;
                } else if !more {
                    return self.expected("the end of a heredoc");
                }
            };
            let mut body = Word { span: start..end, parts: Vec::new() };
            if heredoc.expands {
                let mut inner = Cursor::new(&self.text[..end], self.tree, heredoc.frame, self.depth);
                inner.at = start;
                inner.interpolated(&mut body, None)?;
            } else {
                body.parts.push(Part::Quoted(self.text[start..end].to_owned()));
            }
            if let Some(index) = heredoc.redirect {
                self.tree.frames[heredoc.frame].redirects[index] = Redirect::Text(body);
            }
        }
        Ok(())
    }
}
