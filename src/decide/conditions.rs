//! Whether a rule meets an invocation: its pattern, then each of its conditions.

use std::borrow::Cow;
use std::ops::Range;

use regex::bytes::Regex;

use super::invocation::{Invocation, is_harmless};
use super::place::Place;
use super::resource::acts_on;
use crate::table::{
    Action, Arguments, Glob, Layer, Layered, Matched, Patterns, Rule, Table, Tool, is_listed, with_regex,
};

/// How many neighbouring invocations are looked at, which keeps a very long pipeline linear.
const NEIGHBOURS: usize = 64;

/// One invocation among those of its line.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub table: &'a Table,
    pub place: &'a Place,
    pub all: &'a [Invocation<'a>],
    pub index: usize,
}

impl<'a> Subject<'a> {
    pub fn invocation(&self) -> &'a Invocation<'a> {
        &self.all[self.index]
    }

    pub fn meets(&self, layered: Layered) -> Option<Matched> {
        let invocation = self.invocation();
        if layered.layer != Layer::System {
            return self.meets_as_read(layered, &invocation.arguments, &invocation.tools);
        }
        // What a user's file says about a program's options must not let a command slip past the system's rule.
        let tools = self.table.tools(invocation.arguments.names()[0], invocation.surroundings.dialect, true);
        self.meets_as_read(layered, &Arguments::read(invocation.arguments.words.clone(), &tools), &tools)
    }

    fn meets_as_read(&self, layered: Layered, arguments: &Arguments, tools: &[&Tool]) -> Option<Matched> {
        let (invocation, rule) = (self.invocation(), layered.rule);
        if (!rule.writes.is_empty() && !invocation.has_writes()) || (rule.forks_itself && !invocation.forks_itself) {
            return None;
        }
        // A bare `> file` has no words, and writes all the same.
        let is_about_paths = !(rule.writes.is_empty() && rule.does.is_empty() && rule.reads.is_empty());
        let is_wordless = arguments.words.is_empty() && is_about_paths;
        let is_unknown =
            || rule.unknown_programs && !arguments.words.is_empty() && !self.table.knows(arguments.program());
        let unnamed = || (is_wordless || is_unknown()).then_some(Matched { last_word: 0 });
        let matched = arguments.matches_any(&rule.patterns).or_else(unnamed)?;
        let operands = arguments.further(matched);
        // `ls --help > file` writes the file all the same.
        let is_waived = |by_redirect: bool| {
            let is_waivable = rule.action.is_policy() && rule.action != Action::Replace && !rule.always;
            !by_redirect && is_waivable && is_harmless(arguments, tools)
        };
        let paths_hold = || {
            if rule.does.is_empty() {
                return self.paths_hold(rule, arguments, operands) && !is_waived(false);
            }
            [false, true].into_iter().any(|by_redirect| self.touches_hold(rule, by_redirect) && !is_waived(by_redirect))
        };
        let holds = arguments_hold(rule, arguments, matched)
            && self.neighbours_hold(rule)
            && paths_hold()
            && (rule.text.is_empty() || self.text_holds(rule, arguments, operands))
            && !(rule.spare_tests && self.is_about_tests(rule, arguments, operands))
            && (rule.reads.is_empty() || self.reads_hold(rule))
            && self.environment_holds(rule)
            && !(rule.action == Action::Replace && self.is_replaced_already(rule));
        holds.then_some(matched)
    }

    /// The conditions on its variables, its target and its branch.
    fn environment_holds(&self, rule: &Rule) -> bool {
        let Invocation { environment, targets, branches, surroundings, .. } = self.invocation();
        let any_fits = |glob: &Glob, values: &[String]| values.iter().any(|value| glob.matches(value));
        let has = |(name, glob): (&String, &Glob)| {
            environment.iter().any(|(it, values)| it == name && any_fits(glob, values))
        };
        rule.env.iter().all(has)
            && rule.target.as_ref().is_none_or(|glob| any_fits(glob, targets))
            && rule.branch.as_ref().is_none_or(|glob| match branches {
                Some(switched_to) => any_fits(glob, switched_to),
                None => any_fits(glob, self.place.branch(&surroundings.cwd).as_slice()),
            })
    }

    /// Whether the latest of the earlier commands that fit either of the patterns fits only the first.
    fn comes_after(&self, wanted: &Patterns, cancelling: &Patterns) -> bool {
        for earlier in self.all[..self.index].iter().rev().take(NEIGHBOURS) {
            if earlier.arguments.matches_any(cancelling).is_some() {
                return false;
            } else if earlier.arguments.matches_any(wanted).is_some() {
                return true;
            }
        }
        false
    }

    /// The conditions on the commands around it.
    fn neighbours_hold(&self, rule: &Rule) -> bool {
        let Invocation { surroundings, code_sources, .. } = self.invocation();
        let input = &surroundings.input;
        rule.piped.is_none_or(|piped| if piped { input.piped } else { !input.piped && !input.redirected })
            && (rule.after.0.is_empty() || self.comes_after(&rule.after, &rule.not_after))
            && rule.feeds.as_ref().is_none_or(|programs| self.feeds(programs))
            && rule.runs_output_of.as_ref().is_none_or(|programs| self.any_is(code_sources, programs))
    }

    pub fn is_guarded(&self, rule: &Rule, globs: &[Glob], path: &str) -> bool {
        let fits = |globs: &[Glob]| {
            globs.iter().flat_map(|glob| self.table.path_globs(glob)).any(|glob| self.place.fits(glob, path))
        };
        (globs.is_empty() || fits(globs))
            && !(rule.spare_scratch && self.place.is_scratch(path))
            && !fits(&rule.except_paths)
    }

    fn touches_hold(&self, rule: &Rule, by_redirect: bool) -> bool {
        self.invocation().touches.iter().any(|touch| {
            touch.by_redirect == by_redirect
                && rule.does.contains(&touch.act)
                && rule.remote.is_none_or(|remote| remote == touch.remote)
                && !(rule.spare_scratch && touch.is_new)
                && self.is_guarded(rule, &rule.paths, &touch.path)
        })
    }

    fn paths_hold(&self, rule: &Rule, arguments: &Arguments, operands: &[usize]) -> bool {
        let invocation = self.invocation();
        let cwd = &invocation.surroundings.cwd;
        if !rule.writes.is_empty() && !invocation.writes().any(|path| self.is_guarded(rule, &rule.writes, path)) {
            return false;
        }
        if rule.paths.is_empty() {
            return !(rule.spare_scratch && (invocation.is_in_a_new_folder || self.place.is_scratch(cwd)));
        }
        let (others, last) = operands.split_at(operands.len().saturating_sub(1));
        let chosen = rule.last_path.map_or(operands, |wanted| if wanted { last } else { others });
        // Given no path, `find` and `ls` work on the folder that they are in.
        let here = operands.is_empty().then_some(".");
        let mut paths = chosen
            .iter()
            .map(|&index| arguments.words[index].as_str())
            .chain(here)
            .chain(invocation.input_file.as_deref());
        paths.any(|path| !path.is_empty() && self.is_guarded(rule, &rule.paths, &invocation.surroundings.resolve(path)))
    }

    /// The operands, each and together, the options' values and the input.
    fn texts<'b>(&'b self, arguments: &'b Arguments, operands: &'b [usize]) -> impl Iterator<Item = Cow<'b, str>> {
        let joined = (operands.len() > 1).then(|| arguments.texts(operands).collect::<Vec<_>>().join(" ").into());
        let values = arguments.options.iter().filter_map(|option| option.value.as_deref());
        let input = self.invocation().surroundings.input.text.as_deref();
        arguments.texts(operands).chain(values).chain(input).map(Cow::from).chain(joined)
    }

    fn text_holds(&self, rule: &Rule, arguments: &Arguments, operands: &[usize]) -> bool {
        self.texts(arguments, operands).any(|text| {
            let text = text.as_bytes();
            let without =
                |pattern: &String| with_regex(pattern, |regex| regex.replace_all(text, &b" "[..]).into_owned());
            let stripped = rule.ignore_text.as_ref().and_then(without);
            let text = stripped.as_deref().unwrap_or(text);
            rule.text.iter().any(|pattern| with_regex(pattern, |regex| regex.is_match(text)).unwrap_or(false))
        })
    }

    /// Whether it names a database, and only such as are for tests.
    fn is_about_tests(&self, rule: &Rule, arguments: &Arguments, operands: &[usize]) -> bool {
        let in_text = |regex: &Regex| {
            let groups = |text: Cow<str>| -> Vec<String> {
                let groups = regex.captures_iter(text.as_bytes()).filter_map(|found| found.get(1));
                groups.map(|group| String::from_utf8_lossy(group.as_bytes()).into_owned()).collect()
            };
            self.texts(arguments, operands).flat_map(groups).collect::<Vec<_>>()
        };
        let in_text = rule.databases.as_ref().and_then(|pattern| with_regex(pattern, in_text)).unwrap_or_default();
        let named = if in_text.is_empty() { &self.invocation().databases } else { &in_text };
        let for_tests = &self.table.lists().test_databases;
        !named.is_empty() && named.iter().all(|given| is_listed(for_tests, &in_snake_case(database_name(given))))
    }

    /// Whether it starts one of these programs, or pipes straight into a wrapper that does.
    fn feeds(&self, programs: &Glob) -> bool {
        let started_by = |index: usize| self.any_is(&(index + 1..self.all[index].descendants_end), programs);
        let next = self.invocation().descendants_end;
        let piped = self.all.get(next).is_some_and(|next| next.surroundings.input.upstream.contains(&self.index));
        started_by(self.index) || (piped && started_by(next))
    }

    fn any_is(&self, invocations: &Range<usize>, programs: &Glob) -> bool {
        let invocations = self.all.get(invocations.clone()).unwrap_or_default();
        let ends = invocations.iter().take(NEIGHBOURS).chain(invocations.iter().rev().take(NEIGHBOURS));
        ends.into_iter().any(|invocation| programs.matches_caseless(invocation.program()))
    }
}

fn arguments_hold(rule: &Rule, arguments: &Arguments, matched: Matched) -> bool {
    let operands = arguments.further(matched);
    rule.min_operands.is_none_or(|least| operands.len() >= least)
        && rule.max_operands.is_none_or(|most| operands.len() <= most)
        && rule.with.iter().all(|glob| arguments.has(glob, matched))
        && !rule.unless.iter().any(|glob| arguments.has(glob, matched))
        && (rule.only.is_empty() || arguments.texts(operands).all(|operand| any_matches(&rule.only, operand)))
        && rule.verbs.as_ref().is_none_or(|verbs| acts_on(arguments, verbs, &rule.nouns))
}

/// The name in a URL, a connection string, a file's path or quotes.
fn database_name(given: &str) -> &str {
    let given = given.split_once("dbname=").and_then(|(_, rest)| rest.split([' ', '&']).next()).unwrap_or(given);
    let name = given.split('?').next().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
    // A URL with no path ends in its host.
    let is_a_host = given.contains("://") && given.matches('/').count() == 2;
    if is_a_host { "" } else { name.split('.').next().unwrap_or_default().trim_matches(['"', '\'', '`', '[', ']']) }
}

fn in_snake_case(name: &str) -> String {
    let starts_a_word = |at: usize, letter: char| letter.is_uppercase() && name[..at].ends_with(char::is_lowercase);
    let letters = name
        .char_indices()
        .flat_map(|(at, letter)| starts_a_word(at, letter).then_some('_').into_iter().chain([letter]));
    letters.collect::<String>().to_lowercase()
}

fn any_matches(globs: &[Glob], word: &str) -> bool {
    globs.iter().any(|glob| glob.matches(word))
}
