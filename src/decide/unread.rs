//! Policy for text that could not be parsed or followed: any word may start a command, and a hit means "ask".

use std::collections::HashSet;

use super::binding::readings;
use super::conditions::Subject;
use super::expand::{Field, MOST_WORDS};
use super::objection::{Objection, Verdict, police};
use super::path::resolve;
use super::place::Place;
use super::surroundings::{Input, Surroundings};
use super::walk::{Unread, Walk};
use crate::shell::{Dialect, Unparsed};
use crate::system::safe;
use crate::table::{Act, Action, Glob, Runs, Table, Wrapper, program_name};

/// A command is looked for in this many bytes after its name, and at most `SUSPECTS` names are followed up.
const WINDOW: usize = 1024;
const SUSPECTS: usize = 2000;
/// A shell this many words after a command may be running its output.
const NEARBY: usize = 16;
const HOMES: [&str; 6] = ["~", "$HOME", "${HOME}", "$USERPROFILE", "$env:USERPROFILE", "%USERPROFILE%"];

pub fn suspect(table: &Table, place: &Place, unread: &[Unread]) -> Option<Objection> {
    let why = &unread.first()?.why;
    let ask = |rule: &str, finding: &str| Objection {
        verdict: Verdict::Ask,
        rule: rule.to_owned(),
        reason: safe(&format!("Policy cannot judge this: {why}, and {finding}. Send it as simpler commands.")),
        // What the system's layer would say of it is not known either.
        is_final: table.all_rules().iter().any(|rule| rule.pinned && rule.rule.action.stops()),
    };
    let programs = Programs::of(table);
    let is_past_a_limit = !matches!(why, Unparsed::Syntax { .. });
    let (mut walk, mut found, mut since_found) = (Walk::new(table, place), 0, 0_usize);
    for (dialect, (word, after)) in unread.iter().flat_map(|it| words(&it.text).map(|word| (it.dialect, word))) {
        let name = program_name(word);
        let cmdlet = if dialect == Dialect::PowerShell { table.builtin_cmdlet(name) } else { None };
        let writes = name.starts_with('>');
        since_found += 1;
        let is_shell = |wrapper: &Wrapper| {
            wrapper.runs == Runs::Shell && wrapper.patterns.programs().any(|program| program.matches(name))
        };
        let runs_code = since_found <= NEARBY && found > 0 && table.wrappers(&[name]).any(is_shell);
        if !(writes || runs_code || name == "cd" || cmdlet.is_some() || programs.contains(name)) {
            continue;
        } else if found == SUSPECTS || walk.is_spent() {
            return Some(ask("unreadable-line", "it names too many programs that policy has rules for"));
        }
        let window = &after[..after.floor_char_boundary(WINDOW)];
        let own = window.split(['\n', ';', '&', '|', ')', '`']).next().unwrap_or_default();
        if is_past_a_limit && own.len() == window.len() && window.len() < after.len() && !writes {
            return Some(ask("unreadable-line", "a command that policy has rules for is too long"));
        }
        let field = |text: &str| {
            let rest_after =
                |home: &str| text.split_at_checked(home.len()).filter(|(start, _)| start.eq_ignore_ascii_case(home));
            let in_home = HOMES.into_iter().find_map(rest_after).map(|(_, rest)| rest);
            Field::of(in_home.map_or(text.to_owned(), |rest| format!("{}{rest}", place.home)))
        };
        let most = if writes { 1 } else { MOST_WORDS };
        let fields: Vec<_> = [name].into_iter().chain(words(own).take(most).map(|(word, _)| word)).map(field).collect();
        let (index, cwd) = (walk.invocations.len(), walk.scopes.folder(0).to_owned());
        let target = fields.get(1).filter(|_| writes).map(|target| resolve(&cwd, &target.text));
        let input = Input { text: Some(window.into()).filter(|_| !runs_code), ..Input::default() };
        let bound = cmdlet.and_then(|_| readings(table, fields.clone(), &input, &place.home).pop());
        walk.invoke(&bound.unwrap_or(fields), Surroundings { dialect, cwd, input, ..Surroundings::default() });
        let invocation = &mut walk.invocations[index];
        if runs_code {
            // The text does not tell what feeds what, so the command before a shell is assumed to.
            invocation.code_sources = index - 1..index;
        }
        invocation.touches.extend(target.map(|path| walk.disk.redirect(Act::Overwrite, path, false)));
        (found, since_found) = (found + 1, 0);
        for index in index..walk.invocations.len() {
            let subject = Subject { table, place, all: &walk.invocations, index };
            if let Some(met) =
                police(subject, &subject.invocation().rules(table)).met.first().filter(|met| met.rule.action.stops())
            {
                let objection = ask(&met.rule.id, &format!("it holds words that rule `{}` stops", met.rule.id));
                // No approval lets a command run that is to be replaced.
                let verdict = if met.rule.action == Action::Replace { Verdict::Block } else { Verdict::Ask };
                return Some(Objection { verdict, ..objection });
            }
        }
    }
    None
}

/// The programs that policy's rules and operations name.
struct Programs {
    names: HashSet<String>,
    globs: Vec<Glob>,
}

impl Programs {
    fn of(table: &Table) -> Self {
        let rules = table.all_rules().into_iter().map(|met| met.rule).filter(|rule| rule.action.stops());
        let harmful = table.all_operations().filter(|operation| {
            !matches!(operation.does, None | Some(Act::Make | Act::Print | Act::Switch | Act::MaySwitch))
        });
        let globs = rules.flat_map(|rule| rule.patterns.programs().chain(&rule.runs_output_of));
        let globs = globs.chain(harmful.flat_map(|operation| operation.patterns.programs()));
        let names = globs.flat_map(Glob::alternatives).map(program_name).filter(|name| *name != "*");
        let (globs, names): (HashSet<_>, _) = names.partition(|name| name.contains(['*', '?', '[']));
        Self {
            names: names.into_iter().map(str::to_ascii_lowercase).collect(),
            globs: globs.into_iter().map(Glob::new).collect(),
        }
    }

    fn contains(&self, name: &str) -> bool {
        self.names.contains(&name.to_ascii_lowercase()) || self.globs.iter().any(|glob| glob.matches_caseless(name))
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
