//! Which files a command reads, for the rules about secrets.

use super::conditions::Subject;
use super::invocation::Invocation;
use crate::table::{Chosen, Glob, Rule, stars_match};

/// A glob that spells out fewer letters than this at its start is not about any one name.
const TELLING_START: usize = 3;
const MOST_NAMES: usize = 1000;

impl Invocation<'_> {
    /// As they were typed: its input, and those of its operands that the table says it reads.
    pub fn files_read(&self) -> impl Iterator<Item = &str> {
        let arguments = &self.arguments;
        let tools = self.tools.iter().filter(|tool| tool.holds_for(arguments.subcommand()));
        let after_script = self.operands_after_script();
        let operands = match tools.filter_map(|tool| tool.reads).next_back() {
            None => &[],
            Some(Chosen::First) => &after_script[..after_script.len().min(1)],
            Some(Chosen::Sources) => &after_script[..after_script.len().saturating_sub(1)],
            Some(_) => after_script,
        };
        arguments.texts(operands).chain(self.input_file.as_deref())
    }

    pub fn files_converted(&self) -> impl Iterator<Item = &str> {
        let converts = self.tools.iter().any(|tool| tool.converts);
        self.arguments.texts(if converts { &self.arguments.operands } else { &[] })
    }
}

impl Subject<'_> {
    pub fn reads_hold(&self, rule: &Rule) -> bool {
        let invocation = self.invocation();
        let is_guarded = |typed: &str| self.is_guarded(rule, &rule.reads, &invocation.surroundings.resolve(typed));
        let mut files = invocation.files_read().filter(|typed| !typed.is_empty()).peekable();
        if files.peek().is_none() {
            // Given nothing else, `grep -r` reads the folder that it is in.
            let input = &invocation.surroundings.input;
            return !input.piped
                && !input.redirected
                && invocation.tools.iter().any(|tool| tool.reads.is_some())
                && is_guarded(".");
        }
        files.any(|typed| is_guarded(typed) || self.names_for(typed, &rule.reads).iter().any(|path| is_guarded(path)))
    }

    /// Paths that a glob may stand for: those on the disk, and those that the rule names and the glob begins to spell.
    fn names_for(&self, typed: &str, guarded: &[Glob]) -> Vec<String> {
        let (folder, glob) = typed.split_at(typed.rfind('/').map_or(0, |slash| slash + 1));
        let Some(start) = glob.find(['*', '?', '[']) else { return Vec::new() };
        let mut names = self.place.names_in(&self.invocation().surroundings.resolve(folder), MOST_NAMES);
        names.retain(|name| glob.starts_with('.') || !name.starts_with('.'));
        if start >= TELLING_START {
            let last_names = guarded.iter().flat_map(Glob::alternatives).filter_map(|path| path.rsplit('/').next());
            names.extend(last_names.map(|name| name.replace('*', "x")));
        }
        let wider = glob.replace('?', "*");
        let wider = wider.split_once('[').map_or(wider.clone(), |(before, _)| format!("{before}*"));
        names.into_iter().filter(|name| stars_match(&wider, name)).map(|name| format!("{folder}{name}")).collect()
    }
}
