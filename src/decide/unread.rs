//! Policy for text that could not be parsed or followed: any word may start a command, and a hit means "ask".

use std::collections::HashSet;

use super::conditions::Subject;
use super::expand::Field;
use super::invocation::{Input, Invocation, Surroundings};
use super::place::{Place, resolve};
use super::policy::{Objection, Verdict, strictest};
use crate::shell::Unparsed;
use crate::table::{Glob, Runs, Table, Wrapper, program_name};

/// A command is looked for in this many bytes after its name, and at most `SUSPECTS` names are followed up.
const WINDOW: usize = 1024;
const SUSPECTS: usize = 2000;
/// A shell this many words after a command may be running its output.
const NEARBY: usize = 16;

pub fn suspect(table: &Table, place: &Place, unread: &[(String, Unparsed)]) -> Option<Objection> {
    let (_, why) = unread.first()?;
    let ask = |rule: &str, finding: &str| Objection {
        verdict: Verdict::Ask,
        rule: rule.to_owned(),
        reason: format!("Policy cannot judge this: {why}, and {finding}. Send it as simpler commands."),
    };
    let programs = Programs::of(table);
    let mut cwd = place.cwd.clone();
    let (mut found, mut since_found) = (Vec::new(), 0_usize);
    for (word, after) in unread.iter().flat_map(|(text, _)| words(text)) {
        let name = program_name(word.trim_start_matches('\\'));
        let writes = name.starts_with('>');
        since_found += 1;
        let is_shell = |wrapper: &Wrapper| {
            wrapper.runs == Runs::Shell && wrapper.patterns.0.iter().any(|pattern| pattern.program.matches(name))
        };
        let runs_code = since_found <= NEARBY && !found.is_empty() && table.wrappers(name).any(is_shell);
        if !(writes || runs_code || name == "cd" || programs.contains(name)) {
            continue;
        } else if found.len() == SUSPECTS {
            return Some(ask("unreadable-line", "it names too many programs that policy has rules for"));
        }
        let window = &after[..after.floor_char_boundary(WINDOW)];
        let own = window.split(['\n', ';', '&', '|', ')', '`']).next().unwrap_or_default();
        let field = |text: &str| {
            let in_home = ["~", "$HOME", "${HOME}"].iter().find_map(|home| text.strip_prefix(home));
            Field { text: in_home.map_or(text.to_owned(), |rest| format!("{}{rest}", place.home)), ..Field::default() }
        };
        let fields: Vec<_> =
            [name].into_iter().chain(words(own).take(NEARBY * 2).map(|(word, _)| word)).map(field).collect();
        let target = resolve(&cwd, fields.get(1).map_or(&place.home, |field| &field.text));
        let input = Input { text: Some(window.into()), ..Input::default() };
        let surroundings = Surroundings { cwd: cwd.clone(), input, ..Surroundings::default() };
        let mut invocation = Invocation::new(&fields, table.tools(name, false), surroundings);
        if runs_code {
            // The text does not tell what feeds what, so the command before a shell is assumed to.
            invocation.code_sources = found.len() - 1..found.len();
        } else if writes {
            invocation.writes.push(target);
        } else if name == "cd" {
            cwd = target;
        }
        found.push(invocation);
        since_found = 0;
        let subject = Subject { table, place, all: &found, index: found.len() - 1 };
        if let Some(met) = strictest(subject, &table.rules(&subject.invocation().arguments)) {
            return Some(ask(&met.rule.id, &format!("it holds words that rule `{}` stops", met.rule.id)));
        }
    }
    None
}

/// The programs that policy rules name.
struct Programs<'t> {
    names: HashSet<&'t str>,
    globs: Vec<Glob>,
}

impl<'t> Programs<'t> {
    fn of(table: &'t Table) -> Self {
        let rules = table.all_rules().into_iter().map(|met| met.rule).filter(|rule| rule.action.is_policy());
        let globs =
            rules.flat_map(|rule| rule.patterns.0.iter().map(|pattern| &pattern.program).chain(&rule.runs_output_of));
        let names = globs.flat_map(Glob::alternatives).map(program_name).filter(|name| *name != "*");
        let (globs, names): (HashSet<_>, _) = names.partition(|name| name.contains(['*', '?', '[']));
        Self { names, globs: globs.into_iter().map(Glob::new).collect() }
    }

    fn contains(&self, name: &str) -> bool {
        self.names.contains(name) || self.globs.iter().any(|glob| glob.matches(name))
    }
}

/// Each `>`, and each run of characters that are no blank, quote or operator, with the text after it.
fn words(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let separates =
        |c: char| c.is_ascii_whitespace() || matches!(c, ';' | '&' | '|' | '(' | ')' | '<' | '`' | '\'' | '"');
    let next = move |text: &'_ str| -> Option<(usize, usize)> {
        let start = text.find(|c| !separates(c))?;
        let length = text[start..].find(|c| separates(c) || c == '>').unwrap_or(text.len() - start);
        Some((start, start + length.max(1)))
    };
    let mut rest = text;
    std::iter::from_fn(move || {
        let (start, end) = next(rest)?;
        let word = &rest[start..end];
        rest = &rest[end..];
        Some((word, rest))
    })
}
