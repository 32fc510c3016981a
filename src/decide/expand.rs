//! Expands words as far as the line itself tells: tilde, braces, and variables that it sets.

use std::collections::HashMap;
use std::ops::Range;

use super::place::{Place, UNKNOWN};
use crate::shell::{Part, Word, expand_braces};

/// A word may become at most this many, and a variable's value may be at most this long.
const MOST_WORDS: usize = 64;
const LONGEST_VALUE: usize = 4096;

/// Variables that are taken from our own environment, because they name the folders that rules are about.
const INHERITED: [&str; 5] = ["TMPDIR", "USER", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "RTK_LIKE_HOME"];

/// One word after expansion. What is not known stays in it as `$NAME` or `$?`.
#[derive(Clone, Debug, Default)]
pub struct Field {
    pub text: String,
    /// Where the word stands, if that is in the line itself and not in a string inside it.
    pub span: Option<Range<usize>>,
    /// Whether the program will receive exactly this text.
    pub fixed: bool,
    /// The invocations whose output is substituted into it.
    pub sources: Range<usize>,
}

/// What a substitution ran, and what that prints if the line tells.
pub struct Substituted {
    pub invocations: Range<usize>,
    pub output: Option<String>,
}

pub struct Expander<'a> {
    pub place: &'a Place,
    /// Each value that a variable may have: a loop's variable has several.
    pub variables: &'a HashMap<String, Vec<String>>,
    /// Which of those values to take.
    pub turn: usize,
    pub cwd: &'a str,
    pub substitute: &'a dyn Fn(&Range<usize>) -> Substituted,
}

impl Expander<'_> {
    /// The words that a command's argument becomes.
    pub fn fields(&self, word: &Word) -> Vec<Field> {
        let (texts, sources) = self.alternatives(word);
        let field = |text: &str| Field {
            text: text.to_owned(),
            span: Some(word.span.clone()),
            fixed: word.is_fixed(),
            sources: sources.clone(),
        };
        let splits = matches!(word.parts.as_slice(), [Part::Variable { quoted: false, .. } | Part::Substitution(_)]);
        if splits {
            texts.iter().flat_map(|text| text.split_whitespace()).map(field).collect()
        } else {
            texts.iter().map(|text| field(text)).collect()
        }
    }

    /// The one text that a heredoc or a redirect's target becomes.
    pub fn single(&self, word: &Word) -> Field {
        let (texts, sources) = self.alternatives(word);
        Field { text: texts.into_iter().next().unwrap_or_default(), sources, ..Field::default() }
    }

    /// The values that an assignment may give.
    pub fn values(&self, words: &[Word]) -> Vec<String> {
        let values = words.iter().flat_map(|word| self.alternatives(word).0).take(MOST_WORDS);
        values.map(|value| if value.len() > LONGEST_VALUE { UNKNOWN.to_owned() } else { value }).collect()
    }

    fn alternatives(&self, word: &Word) -> (Vec<String>, Range<usize>) {
        let mut texts = vec![String::new()];
        let mut sources = 0..0;
        for (index, part) in word.parts.iter().enumerate() {
            let mut endings = match part {
                Part::Bare(text) if index == 0 => expand_braces(text).iter().map(|text| self.tilde(text)).collect(),
                Part::Bare(text) => expand_braces(text),
                Part::Quoted(text) => vec![text.clone()],
                Part::Variable { name, guarded, .. } => vec![self.variable(name, *guarded)],
                Part::Substitution(commands) => {
                    let Substituted { invocations, output } = (self.substitute)(commands);
                    sources = if sources.is_empty() { invocations } else { sources.start..invocations.end };
                    vec![output.map_or_else(|| UNKNOWN.to_owned(), |text| text.trim_end_matches('\n').to_owned())]
                }
                Part::Opaque => vec![UNKNOWN.to_owned()],
            };
            // A long word is a script or a document, where a second copy would tell nothing new.
            let long = texts.first().is_some_and(|text| text.len() > LONGEST_VALUE) || word.span.len() > LONGEST_VALUE;
            endings.truncate(if long { 1 } else { (MOST_WORDS / texts.len()).max(1) });
            match endings.as_slice() {
                _ if texts[0].len() > crate::shell::MAX_LINE => break,
                [] => {}
                [ending] => texts.iter_mut().for_each(|text| text.push_str(ending)),
                _ => {
                    texts = texts
                        .iter()
                        .flat_map(|text| endings.iter().map(move |ending| format!("{text}{ending}")))
                        .collect()
                }
            }
        }
        (texts, sources)
    }

    fn tilde(&self, text: &str) -> String {
        let Some(rest) = text.strip_prefix('~') else { return text.to_owned() };
        match rest.split('/').next() {
            Some("" | "root") | None => format!("{}{}", self.place.home, rest.trim_start_matches("root")),
            Some("+") => format!("{}{}", self.cwd, &rest[1..]),
            Some(user) if user.starts_with(char::is_alphabetic) => format!("/home/{rest}"),
            Some(_) => text.to_owned(),
        }
    }

    fn variable(&self, name: &str, guarded: bool) -> String {
        match (self.variables.get(name), name) {
            (Some(values), _) => values.get(self.turn).or(values.last()).map_or(UNKNOWN, String::as_str).to_owned(),
            (None, "HOME") => self.place.home.clone(),
            (None, "PWD") => self.cwd.to_owned(),
            (None, _) => {
                let inherited = INHERITED.contains(&name).then(|| std::env::var(name).ok()).flatten();
                inherited.unwrap_or_else(|| if guarded { UNKNOWN.to_owned() } else { format!("${{{name}}}") })
            }
        }
    }
}
