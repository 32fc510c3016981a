//! Whether a rule meets an invocation: its pattern, then each of its conditions.

use std::ops::Range;

use super::invocation::Invocation;
use super::place::{Place, resolve};
use crate::table::{Arguments, Glob, Layer, Layered, Matched, Rule, Table, with_regex};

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

    pub fn meets(&self, Layered { rule, layer }: Layered) -> Option<Matched> {
        let invocation = self.invocation();
        if layer != Layer::System {
            return self.meets_as_read(rule, &invocation.arguments, &invocation.tools);
        }
        // What a user's file says about a program's options must not let a command slip past the system's rule.
        let tools = self.table.tools(invocation.program(), true);
        self.meets_as_read(rule, &Arguments::read(invocation.arguments.words.clone(), &tools), &tools)
    }

    fn meets_as_read(&self, rule: &Rule, arguments: &Arguments, tools: &[&crate::table::Tool]) -> Option<Matched> {
        let invocation = self.invocation();
        if !rule.writes.is_empty() && invocation.writes.is_empty() {
            return None;
        }
        // A bare `> file` has no words, and writes all the same.
        let wordless = (arguments.words.is_empty() && !rule.writes.is_empty()).then_some(Matched { last_word: 0 });
        let matched = arguments.matches_any(&rule.patterns).or(wordless)?;
        let operands = arguments.further(matched);
        let input = &invocation.surroundings.input;
        let harmless = || {
            let globs = tools.iter().filter_map(|tool| tool.harmless.as_ref());
            rule.action.is_policy() && !rule.always && globs.into_iter().any(|glob| arguments.has_switch(glob))
        };
        let holds = rule.min_operands.is_none_or(|least| operands.len() >= least)
            && rule.max_operands.is_none_or(|most| operands.len() <= most)
            && rule.piped.is_none_or(|piped| if piped { input.piped } else { !input.piped && !input.redirected })
            && rule.with.iter().all(|glob| arguments.has(glob, matched))
            && !rule.unless.iter().any(|glob| arguments.has(glob, matched))
            && (rule.only.is_empty() || operands.iter().all(|&index| any_matches(&rule.only, &arguments.words[index])))
            && rule.feeds.as_ref().is_none_or(|programs| self.feeds(programs))
            && rule.runs_output_of.as_ref().is_none_or(|programs| self.any_is(&invocation.code_sources, programs))
            && self.paths_hold(rule, arguments, operands)
            && !harmless()
            && (rule.text.is_empty() || self.text_holds(rule, arguments, operands))
            && rule.branch.as_ref().is_none_or(|branches| {
                self.place.branch(&invocation.surroundings.cwd).is_some_and(|branch| branches.matches(&branch))
            });
        holds.then_some(matched)
    }

    fn paths_hold(&self, rule: &Rule, arguments: &Arguments, operands: &[usize]) -> bool {
        let invocation = self.invocation();
        let cwd = &invocation.surroundings.cwd;
        let spared = |path: &str| rule.spare_scratch && self.place.is_scratch(path);
        let fits = |globs: &[Glob], path: &str| globs.iter().any(|glob| self.place.fits(glob, path));
        let guarded =
            |globs: &[Glob], path: &str| fits(globs, path) && !fits(&rule.except_paths, path) && !spared(path);
        if !rule.writes.is_empty() && !invocation.writes.iter().any(|path| guarded(&rule.writes, path)) {
            return false;
        }
        if rule.paths.is_empty() {
            return !spared(cwd);
        }
        let (others, last) = operands.split_at(operands.len().saturating_sub(1));
        let chosen = rule.last_path.map_or(operands, |wanted| if wanted { last } else { others });
        // Given no path, `find` and `ls` work on the folder that they are in.
        let here = operands.is_empty().then_some(".");
        let mut paths = chosen.iter().map(|&index| arguments.words[index].as_str()).chain(here);
        paths.any(|path| !path.is_empty() && guarded(&rule.paths, &resolve(cwd, path)))
    }

    /// Whether a regular expression is found in the operands, in an option's value or in the input.
    fn text_holds(&self, rule: &Rule, arguments: &Arguments, operands: &[usize]) -> bool {
        let operands: Vec<_> = operands.iter().map(|&index| arguments.words[index].as_str()).collect();
        let joined = (operands.len() > 1).then(|| operands.join(" "));
        let values = arguments.options.iter().filter_map(|option| option.value.as_deref());
        let input = self.invocation().surroundings.input.text.as_deref();
        operands.iter().copied().chain(joined.as_deref()).chain(values).chain(input).any(|text| {
            let text = text.as_bytes();
            let without =
                |pattern: &String| with_regex(pattern, |regex| regex.replace_all(text, &b" "[..]).into_owned());
            let stripped = rule.ignore_text.as_ref().and_then(without);
            let text = stripped.as_deref().unwrap_or(text);
            rule.text.iter().any(|pattern| with_regex(pattern, |regex| regex.is_match(text)).unwrap_or(false))
        })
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
        ends.into_iter().any(|invocation| programs.matches(invocation.program()))
    }
}

fn any_matches(globs: &[Glob], word: &str) -> bool {
    globs.iter().any(|glob| glob.matches(word))
}
