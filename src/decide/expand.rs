//! Expands words as far as the line itself tells: tilde, braces, and variables that it sets.

use std::ops::Range;

use super::guesses::as_one_name;
use super::path::{UNKNOWN, from_home, is_of_windows};
use super::place::Place;
use super::scopes::{ARGUMENTS, SCRIPT, Scopes};
use super::surroundings::{Input, SPLIT};
use super::turns::Turn;
use crate::shell::{Cut, Dialect, Form, HOME, MAX_LINE, OUTER, Part, Word, expand_braces};

/// The bound on what is seldom more than a few, such as the variables of one command.
pub const MOST_WORDS: usize = 64;
/// A list has at most this many values, and a command at most this many turns.
pub const MOST_VALUES: usize = 1000;
pub const LONGEST_VALUE: usize = 4096;

/// Variables that are taken from our own environment, because they name the folders that rules are about.
const INHERITED: [&str; 5] = ["TMPDIR", "USER", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "RTK_LIKE_HOME"];
/// The variables of Windows and PowerShell for paths, and where those usually are.
const WINDOWS_PATHS: [(&str, &str); 14] = [
    ("profile", "~/Documents/PowerShell/Microsoft.PowerShell_profile.ps1"),
    ("USERPROFILE", "~"),
    ("HOMEPATH", "~"),
    ("HOMEDRIVE", ""),
    ("APPDATA", "~/AppData/Roaming"),
    ("LOCALAPPDATA", "~/AppData/Local"),
    ("ONEDRIVE", "~/OneDrive"),
    ("SYSTEMDRIVE", "C:"),
    ("SYSTEMROOT", "C:/Windows"),
    ("WINDIR", "C:/Windows"),
    ("PROGRAMFILES", "C:/Program Files"),
    ("PROGRAMDATA", "C:/ProgramData"),
    ("ALLUSERSPROFILE", "C:/ProgramData"),
    ("PUBLIC", "C:/Users/Public"),
];

/// One word after expansion. What is not known stays in it as `${?NAME}` or `$?`.
#[derive(Clone, Debug, Default)]
pub struct Field {
    pub text: String,
    /// Where the word stands, if that is in the line itself and not in a string inside it.
    pub span: Option<Range<usize>>,
    /// Whether the program will receive exactly this text.
    pub fixed: bool,
    /// PowerShell takes it for no parameter's name, since it was in quotes or in a variable.
    pub is_a_value: bool,
    /// The invocations whose output is substituted into it.
    pub sources: Range<usize>,
    /// It is another each time that a loop, `xargs` or `find` runs its command.
    pub varies: bool,
}

impl Field {
    pub fn of(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// The text as rules and people see it, with `${NAME}` for a variable that is not known.
    pub fn plain(&self) -> String {
        self.text.replace(OUTER, "${")
    }
}

/// What a substitution ran, and what that prints if the line tells.
pub struct Substituted {
    pub invocations: Range<usize>,
    pub output: Input,
}

pub struct Expander<'a> {
    pub place: &'a Place,
    pub scopes: &'a Scopes,
    pub scope: usize,
    pub dialect: Dialect,
    pub turn: &'a Turn,
    pub is_guessing: bool,
    pub substitute: &'a dyn Fn(&Range<usize>) -> Substituted,
}

pub fn home<'a>(place: &'a Place, scopes: &'a Scopes, scope: usize) -> &'a str {
    scopes.get(scope, "HOME").map_or(&place.home, |values| values.first().map_or(UNKNOWN, String::as_str))
}

impl Expander<'_> {
    /// The words that a command's argument becomes.
    pub fn fields(&self, word: &Word) -> Vec<Field> {
        let (texts, sources) = self.alternatives(word, true);
        let (fixed, varies) = (word.is_fixed(), word.parts.iter().any(|part| self.varies(part)));
        let field = |text: &str| Field {
            text: text.to_owned(),
            span: Some(word.span.clone()),
            fixed,
            is_a_value: !matches!(word.parts.first(), Some(Part::Bare(_))),
            sources: sources.clone(),
            varies,
        };
        let is_list = |part: &Part| matches!(part, Part::Variable { name, .. } if name == ARGUMENTS);
        let is_quoted = |part: &Part| matches!(part, Part::Quoted(_)) || self.dialect == Dialect::PowerShell;
        let may_be_empty = word.parts.iter().any(is_quoted) && !word.parts.iter().any(is_list);
        let pieces = texts.iter().flat_map(|text| {
            text.split(SPLIT).filter(move |piece| !piece.is_empty() || (may_be_empty && text.is_empty()))
        });
        // More than this is past what a walk allows itself anyway.
        pieces.take(MAX_LINE / 4).map(field).collect()
    }

    /// The one text that an assignment's value, a heredoc or a redirect's target becomes.
    pub fn single(&self, word: &Word) -> Field {
        let (texts, sources) = self.alternatives(word, false);
        let text = texts.into_iter().next().unwrap_or_default();
        Field { text, span: Some(word.span.clone()), fixed: word.is_fixed(), is_a_value: true, sources, varies: false }
    }

    fn varies(&self, part: &Part) -> bool {
        match part {
            Part::Variable { name, .. } if name != ARGUMENTS => {
                self.turn.changes(name) || self.scopes.first(self.scope, name).is_some_and(|it| it.contains('*'))
            }
            Part::Substitution { commands, .. } => self.turn.output_of(commands).is_some(),
            _ => false,
        }
    }

    fn alternatives(&self, word: &Word, splits: bool) -> (Vec<String>, Range<usize>) {
        let mut texts = vec![String::new()];
        let mut sources = 0..0;
        let split =
            |text: String, quoted: bool| if splits && !quoted { text.replace([' ', '\t', '\n'], SPLIT) } else { text };
        for (index, part) in word.parts.iter().enumerate() {
            let mut endings = match part {
                Part::Bare(text) if index == 0 => expand_braces(text).iter().map(|text| self.tilde(text)).collect(),
                Part::Bare(text) => expand_braces(text),
                Part::Quoted(text) => vec![text.clone()],
                Part::Variable { name, quoted, .. } if name == ARGUMENTS || name == "*" => {
                    let joint = if splits && name == ARGUMENTS { SPLIT } else { " " };
                    let all = self.scopes.get(self.scope, ARGUMENTS).map_or(UNKNOWN.to_owned(), |all| all.join(joint));
                    vec![split(all, *quoted)]
                }
                Part::Variable { name, quoted, form } => vec![split(self.value(name, form), *quoted)],
                Part::List(name) => vec![match self.scopes.get(self.scope, name) {
                    Some(values) if !values.is_empty() => values.join(SPLIT),
                    _ => self.variable(name).unwrap_or_else(|| format!("{OUTER}{name}}}")),
                }],
                Part::Comma => vec![SPLIT.to_owned()],
                Part::Outer(name) => vec![format!("{OUTER}{name}}}")],
                Part::Substitution { commands, quoted } => {
                    let Substituted { invocations, output } = (self.substitute)(commands);
                    sources = if sources.is_empty() { invocations } else { sources.start..invocations.end };
                    match self.dialect {
                        Dialect::Bash => {
                            vec![split(
                                output.text.as_deref().unwrap_or(UNKNOWN).trim_end_matches('\n').into(),
                                *quoted,
                            )]
                        }
                        // Text around it goes with each of its items, as in a loop.
                        _ if word.parts.len() > 1 => {
                            output.items().into_iter().take(MOST_VALUES).map(Into::into).collect()
                        }
                        _ => vec![output.items().join(SPLIT)],
                    }
                }
                Part::Opaque => vec![UNKNOWN.to_owned()],
            };
            // A long word is a script or a document, where a second copy would tell nothing new.
            let long = texts.first().is_some_and(|text| text.len() > LONGEST_VALUE) || word.span.len() > LONGEST_VALUE;
            endings.truncate(if long || !splits { 1 } else { (MOST_VALUES / texts.len()).max(1) });
            match endings.as_slice() {
                _ if texts[0].len() * texts.len() > MAX_LINE => break,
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

    fn value(&self, name: &str, form: &Form) -> String {
        match (self.variable(name), form) {
            (Some(value), Form::Plain) => value,
            (None, Form::Plain) => format!("{OUTER}{name}}}"),
            (Some(value), Form::Guarded(_)) if !value.is_empty() => value,
            // A value from our own environment may be a secret, and a reason would quote it.
            (None, Form::Guarded(_)) if self.place.variable(name).is_some() => UNKNOWN.to_owned(),
            (_, Form::Guarded(Some(default))) => default.clone(),
            (Some(value), Form::Cut(cut)) => self.cut(value, cut).unwrap_or_else(|| UNKNOWN.to_owned()),
            _ => UNKNOWN.to_owned(),
        }
    }

    fn cut(&self, value: String, cut: &Cut) -> Option<String> {
        if let Some(name) = as_one_name(&value, self.is_guessing) {
            return cut.apply(&name).or(Some(name));
        } else if !cut.is_of_the_ending() {
            return None;
        }
        // What a glob fits may end otherwise than the glob does.
        cut.apply(&value).filter(|start| !start.is_empty()).or((!value.contains('*')).then_some(value))
    }

    fn tilde(&self, text: &str) -> String {
        let Some(rest) = text.strip_prefix('~') else { return text.to_owned() };
        match rest.split('/').next() {
            Some("") | None => format!("{}{rest}", home(self.place, self.scopes, self.scope)),
            Some(user) if user == "root" || self.place.home.rsplit('/').next() == Some(user) => {
                format!("{}{}", self.place.home, &rest[user.len()..])
            }
            Some("+") => format!("{}{}", self.scopes.folder(self.scope), &rest[1..]),
            // Rules take this for another user's home on every platform.
            Some(user) if user.starts_with(char::is_alphabetic) => format!("/home/{rest}"),
            Some(_) => text.to_owned(),
        }
    }

    /// `None` if the line does not set it.
    fn variable(&self, name: &str) -> Option<String> {
        if name == "0" {
            return Some(self.scopes.first(self.scope, SCRIPT).unwrap_or(UNKNOWN).into());
        } else if let Ok(position) = name.parse::<usize>() {
            return Some(self.argument(position).unwrap_or(UNKNOWN).to_owned());
        } else if let Some(value) = self.turn.variable(name) {
            return Some(value.to_owned());
        }
        match (self.scopes.get(self.scope, name), name) {
            (Some(values), _) => Some(values.first().map_or(UNKNOWN, String::as_str).into()),
            (None, "HOME" | HOME) => Some(self.place.home.clone()),
            (None, "PWD") => Some(self.scopes.folder(self.scope).to_owned()),
            (None, _) if INHERITED.contains(&name) => std::env::var(name).ok(),
            (None, _) => self.of_windows(name),
        }
    }

    fn of_windows(&self, name: &str) -> Option<String> {
        // Elsewhere most of these names are free, and so likely to be empty.
        if self.dialect == Dialect::Bash && !is_of_windows(&self.place.cwd) && name != "USERPROFILE" {
            return None;
        }
        let usual = WINDOWS_PATHS.iter().find(|(known, _)| *known == name);
        match name {
            "TEMP" | "TMP" => Some(self.place.temp.clone()),
            "USERNAME" => self.place.home.rsplit('/').next().map(str::to_owned),
            "CD" => Some(self.scopes.folder(self.scope).to_owned()),
            _ => usual.map(|(_, folder)| from_home(folder, &self.place.home)),
        }
    }

    fn argument(&self, position: usize) -> Option<&str> {
        let all = self.scopes.get(self.scope, ARGUMENTS)?;
        let are_counted = || !all.iter().any(|argument| argument.contains(['$', '*']));
        all.get(position.checked_sub(1)?).map(String::as_str).or_else(|| are_counted().then_some(""))
    }
}
