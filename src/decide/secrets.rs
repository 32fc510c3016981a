//! The secrets in a line, found on the words that its commands will really get.

use super::Context;
use super::invocation::Invocation;
use super::walk::{ALLOWANCE, Unread, Walk};
use crate::shell::Dialect;
use crate::store::clipped;
use crate::store::redact::{self, excerpt, is_secret_name};
use crate::table::{Glob, Secrets, is_one_of};

/// Of a longer line only this many characters are parsed, with a share of the usual work. Far less is ever stored.
const LONGEST_LINE: usize = 16 << 10;
/// A longer word that starts with a dash is an option with its value, and no bundle of options.
const LONGEST_BUNDLE: usize = 6;

impl Context {
    /// The start of any text, masked.
    pub fn excerpt(&self, text: &str, most: usize) -> String {
        excerpt(text, most, self.table.secrets())
    }

    /// The start of a line, masked.
    pub fn masked(&self, line: &str, most: usize) -> String {
        let (line, shapes) = (clipped(line, LONGEST_LINE), self.table.secrets());
        let mut walk = Walk::new(&self.table, &self.place);
        walk.work = ALLOWANCE - ALLOWANCE / 8;
        walk.text(Dialect::Bash, line);
        // A record does not tell its line's dialect.
        if line.contains('$') && line.contains([':', '=']) {
            walk.text(Dialect::PowerShell, line);
        }
        // Of what does not parse, the words between its operators are the best guess.
        for Unread { text, .. } in std::mem::take(&mut walk.unread).into_iter().filter(|it| it.dialect == Dialect::Bash)
        {
            let text = text.replace(['\'', '"', '\\', '$', '{', '}', '<', '#'], "");
            text.split(['\n', ';', '&', '|', '(', ')', '`']).for_each(|piece| drop(walk.text(Dialect::Bash, piece)));
        }
        let assigned = walk.assigned.iter().filter(|(name, _)| is_secret_name(name.as_bytes(), shapes));
        let mut secrets: Vec<&str> = assigned.map(|(_, value)| value.as_str()).collect();
        for (index, invocation) in walk.invocations.iter().enumerate() {
            let inner = walk.invocations.get(index + 1).filter(|next| next.surroundings.parent == Some(index));
            let words = &invocation.arguments.words;
            let own = inner.and_then(|inner| words.strip_suffix(&inner.arguments.words[..])).unwrap_or(words);
            collect(invocation, own, shapes, &mut secrets);
        }
        secrets
            .retain(|it| !["0", "1", "true", "false"].contains(it) && !it.starts_with("${") && !it.starts_with("$?"));
        self.excerpt(&redact::without(line, secrets), most)
    }
}

fn collect<'a>(invocation: &'a Invocation, words: &'a [String], shapes: &Secrets, secrets: &mut Vec<&'a str>) {
    let arguments = &invocation.arguments;
    for tool in invocation.tools.iter().filter(|tool| tool.holds_for(arguments.subcommand())) {
        secrets.extend(tool.secret.iter().flat_map(|options| values(words, options)));
        let logins = tool.login.iter().flat_map(|options| values(words, options));
        secrets.extend(logins.filter_map(|login| {
            login.split_once([':', '%', ',']).map(|(user, it)| if it.is_empty() { user } else { it })
        }));
        let operands = arguments
            .texts(&arguments.operands)
            .skip(tool.secret_operand.map_or(usize::MAX, |it| it.saturating_sub(1)));
        secrets.extend(operands.map(|operand| operand.split_once('=').map_or(operand, |(_, value)| value)));
        if words.iter().any(|word| is_one_of(tool.secret_input.as_ref(), word)) {
            secrets.extend(invocation.surroundings.input.text.as_deref().unwrap_or_default().lines().map(str::trim));
        }
    }
    if invocation.touches.iter().any(|touch| shapes.files.iter().any(|name| touch.path.ends_with(name))) {
        secrets.extend(invocation.output.text.as_deref().unwrap_or_default().lines());
    }
    let setter =
        words.iter().position(|word| ["set", "setenv", "config"].iter().any(|it| word.eq_ignore_ascii_case(it)));
    for (index, word) in words.iter().enumerate().skip(1) {
        let is_secret = |name: &str| !name.contains(char::is_whitespace) && is_secret_name(name.as_bytes(), shapes);
        // The name may be the value of an option, as in `--from-literal=password=…`.
        let mut signs = word.match_indices('=').take(2).map(|(at, _)| at);
        if let Some(at) = signs.find(|&at| is_secret(&word[..at])).filter(|&at| !word[..at].contains(['?', '&', ';'])) {
            secrets.push(&word[at + 1..]);
        } else if is_secret(word) && (word.starts_with('-') || setter.is_some_and(|at| at < index)) {
            secrets.extend(words.get(index + 1).map(String::as_str).filter(|next| !next.starts_with('-')));
        } else if word.contains([' ', ':', '=']) {
            secrets.extend(redact::found_in(word, shapes));
        }
    }
}

/// The values of such options or subcommands, however they are attached.
fn values<'a>(words: &'a [String], options: &Glob) -> Vec<&'a str> {
    let value = |(index, word): (usize, &'a String)| {
        let next = words.get(index + 1).map(String::as_str).filter(|next| !next.starts_with('-'));
        let is_short = word.starts_with('-') && !word.starts_with("--");
        let is_bundle =
            is_short && word.len() <= LONGEST_BUNDLE && word[1..].bytes().all(|it| it.is_ascii_alphabetic());
        match (word.split_once('='), word.split_at_checked(2)) {
            _ if options.matches(word) => next,
            (Some((name, value)), _) if options.matches(name) => Some(value),
            (_, Some((name, value))) if is_short && options.matches(name) => Some(value),
            _ => next.filter(|_| is_bundle && options.matches(&format!("-{}", &word[word.len() - 1..]))),
        }
    };
    words.iter().enumerate().skip(1).filter_map(value).collect()
}
