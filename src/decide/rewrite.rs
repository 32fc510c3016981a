//! Rewriting: the edits that give commands the proxy or their compact form.

use super::Judged;
use super::tap::{Filtering, Telling};
use super::treatment::{Edit, Reach, Treatment};
use crate::cli::is_own_word;
use crate::shell::Dialect;
use crate::system::is_own_name;

/// A line with its edits made.
#[derive(Debug)]
pub struct Rewrite {
    pub line: String,
    /// The first rule that made an edit.
    pub rule: Option<String>,
    pub proxied: Vec<Proxied>,
}

/// A command that got the proxy.
#[derive(Debug)]
pub struct Proxied {
    /// Only the program, if the shell has any word to expand.
    pub words: Vec<String>,
    /// A line that gives the command's hint, where its words alone do not: the command with those that feed it, and
    /// with those whose saved output it prints. Otherwise it is empty.
    pub pipeline: String,
    pub role: Role,
    /// What has been put in front of it, and where in the line as it was.
    pub prefix: String,
    pub position: usize,
}

/// What the proxy is to do for a command. A token counts the line's tapped pipelines from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It condenses the command's output.
    Plain,
    /// It passes the output on to a filter, and notes what the filter may hide.
    Tap { token: usize, filtering: Filtering },
    /// It runs the pipeline's last filter, and then tells what the tap with the same token has noted.
    AfterTap { token: usize },
}

impl Role {
    /// What goes in front of a command that starts with `program`.
    fn prefix(self, proxy: &str, program: &str) -> String {
        match self {
            Self::Plain if is_own_word(program) => format!("{proxy} run -- "),
            Self::Plain => format!("{proxy} "),
            Self::Tap { token, filtering: Filtering::Selects } => format!("{proxy} run --tap={token} -- "),
            Self::Tap { token, filtering: Filtering::Hides } => format!("{proxy} run --tap-status={token} -- "),
            Self::AfterTap { token } => format!("{proxy} run --after-tap={token} -- "),
        }
    }
}

impl Judged<'_> {
    /// `None` if nothing changes. `proxy` is the name to insert, or `None` where the binary is not installed.
    pub fn rewrite(&self, proxy: Option<&str>) -> Option<Rewrite> {
        self.rewrite_with(proxy.unwrap_or_default(), Reach::usual(proxy.is_some()))
    }

    pub fn rewrite_with(&self, proxy: &str, reach: Reach) -> Option<Rewrite> {
        self.rewritten(proxy, self.treatments(reach))
    }

    /// The same, and each build, test or script in front of filters is tapped.
    pub fn rewrite_with_taps(&self, proxy: &str, reach: Reach, telling: Telling) -> Option<Rewrite> {
        self.rewritten(proxy, self.treatments_with_taps(reach, telling))
    }

    fn rewritten(&self, proxy: &str, treatments: Vec<(usize, Treatment)>) -> Option<Rewrite> {
        let (mut edits, mut proxied, mut first_rule) = (Vec::new(), Vec::new(), None);
        for (index, treatment) in treatments {
            let invocation = &self.invocations[index];
            let rule = match treatment {
                Treatment::Left(_) => continue,
                Treatment::Compacted(rule, more) => {
                    edits.extend(more);
                    Some(rule)
                }
                Treatment::Proxied(rule, role) => {
                    let (start, words) = (invocation.spans[0].as_ref()?.start, &invocation.arguments.words);
                    let prefix = role.prefix(proxy, &words[0]);
                    edits.push((start..start, prefix.clone()));
                    let words = if invocation.fixed { words.clone() } else { words[..1].to_vec() };
                    proxied.push(Proxied {
                        words,
                        pipeline: self.line_for_the_runner(index),
                        role,
                        prefix,
                        position: start,
                    });
                    rule
                }
            };
            first_rule = first_rule.or(rule);
        }
        let rule = first_rule.map(|rule| rule.id.clone());
        (!edits.is_empty()).then(|| Rewrite { rule, line: edited(self.text, edits), proxied })
    }

    /// The line without the prefix that a model has learnt to type, or `None` if there is none.
    pub fn without_proxy(&self) -> Option<String> {
        let line = self.line.as_ref().filter(|line| line.dialect == Dialect::Bash)?;
        let cut = |index: usize| {
            let (proxy, inner) = (&self.invocations[index], self.invocations.get(index + 1)?);
            let command = &line.commands[proxy.surroundings.command];
            let is_prefix = is_own_name(proxy.program()) && inner.surroundings.parent == Some(index);
            let cut = proxy.spans.first()?.as_ref()?.start..inner.spans.first()?.as_ref()?.start;
            // The words of a command in backticks do not know their place in the line.
            let placed =
                command.span.start <= cut.start && self.text.get(cut.clone())?.starts_with(&proxy.arguments.words[0]);
            (is_prefix && placed).then_some((cut, String::new()))
        };
        let edits: Vec<_> = self.roots().filter_map(cut).collect();
        (!edits.is_empty()).then(|| edited(self.text, edits))
    }
}

pub(super) fn edited(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(span, _)| span.start);
    let mut line = String::new();
    let mut copied = 0;
    for (span, replacement) in edits {
        line.extend([text.get(copied..span.start).unwrap_or_default(), &replacement]);
        copied = span.end.max(copied);
    }
    line + &text[copied..]
}
