//! What a command gets from outside its words: its variables, and the cluster, account or workspace that it acts on.

use super::invocation::{Invocation, is_harmless};
use super::path::{UNKNOWN, from_home};
use super::surroundings::Surroundings;
use super::walk::Walk;
use crate::table::{Glob, Target, is_one_of, with_regex};

/// What stands, in a target's file, for the name of its profile.
const PROFILE: &str = "{}";

impl Walk<'_> {
    /// Looks up what the table's rules ask about, while the scopes still are as the command finds them.
    pub fn note_environment(&mut self, invocation: &mut Invocation) {
        for name in self.table.variables_of_rules() {
            invocation.environment.push((name.clone(), self.variable(name, &invocation.surroundings)));
        }
        if self.table.has_rules_about_targets()
            && let Some(target) = invocation.tools.iter().rev().find_map(|tool| tool.target.as_deref())
        {
            invocation.targets = self.targets(target, invocation);
        }
    }

    /// The values that a command's variable may have: several in a loop, and none if it is unset or empty.
    fn variable(&self, name: &str, at: &Surroundings) -> Vec<String> {
        let inherited = self.place.variable(name).filter(|_| !at.remote);
        let mut values = match self.scopes.nearest(at.scope, name) {
            // A variable that the shell was started with is exported without being told to.
            Some(variable) if variable.exported || inherited.is_some() => {
                // A value that the line does not tell may be the old one, as in `A=${A:-x}`.
                let old = inherited.filter(|_| variable.values.iter().any(|value| value == UNKNOWN));
                variable.values.iter().cloned().chain(old).collect()
            }
            Some(_) => Vec::new(),
            None => inherited.into_iter().collect(),
        };
        values.retain(|value| !value.is_empty());
        values
    }

    /// What the command acts on. If it switches that for the commands after it, this remembers to what.
    fn targets(&mut self, target: &Target, invocation: &Invocation) -> Vec<String> {
        let profile = target.profile.as_ref().and_then(|profile| self.targets(profile, invocation).pop());
        let files = self.files(target, profile.as_deref().unwrap_or_default(), invocation);
        let by_option = target.option.as_ref().and_then(|options| own_value(options, invocation));
        let mut by_variable = target.variables.iter().map(|name| self.variable(name, &invocation.surroundings));
        let given = by_option.map(|value| vec![value.to_owned()]).or_else(|| by_variable.find(|it| !it.is_empty()));
        let targets = given.unwrap_or_else(|| self.current(target, &files, profile));
        let arguments = &invocation.arguments;
        if let Some(matched) = arguments.matches_any(&target.switch)
            && !is_harmless(arguments, &invocation.tools)
            && let (Some(file), Some(new)) = (files.first(), arguments.texts(arguments.further(matched)).next())
        {
            self.disk.switches.note(file.clone(), targets.clone(), new, true, &invocation.surroundings);
        }
        targets
    }

    /// The resolved paths of the files that may hold the tool's current setting.
    fn files(&self, target: &Target, profile: &str, invocation: &Invocation) -> Vec<String> {
        let at = &invocation.surroundings;
        if at.remote {
            return Vec::new();
        }
        let by_option = target.file_option.as_ref().and_then(|options| own_value(options, invocation));
        for file in &target.files {
            let file = file.replace(PROFILE, profile);
            let Some(templated) = file.strip_prefix('$') else {
                return vec![at.resolve(&from_home(&file, &self.place.home))];
            };
            let (name, rest) = templated.split_at(templated.find('/').unwrap_or(templated.len()));
            if let Some(value) = by_option.map(str::to_owned).or_else(|| self.variable(name, at).pop()) {
                let listed = value.split(if at.is_like_windows() { ';' } else { ':' }).filter(|path| !path.is_empty());
                return listed
                    .map(|path| at.resolve(&format!("{}{rest}", from_home(path, &self.place.home))))
                    .collect();
            }
        }
        Vec::new()
    }

    /// What the line has switched to, or else what the tool's own settings say.
    fn current(&mut self, target: &Target, files: &[String], profile: Option<String>) -> Vec<String> {
        if let Some(switched_to) = files.first().and_then(|file| self.disk.switches.current(file)) {
            return switched_to.clone();
        }
        let set = files.iter().find_map(|file| self.setting(file, target.pattern.as_deref()));
        set.or_else(|| target.default.clone()).or(profile).into_iter().collect()
    }

    fn setting(&mut self, file: &str, pattern: Option<&str>) -> Option<String> {
        let read = || {
            let text = self.place.text(file)?;
            let Some(pattern) = pattern else { return Some(text.trim().to_owned()) };
            let group = with_regex(pattern, |regex| Some(regex.captures(text.as_bytes())?.get(1)?.as_bytes().to_vec()));
            String::from_utf8(group??).ok()
        };
        self.settings.entry(file.to_owned()).or_insert_with(read).clone().filter(|value| !value.is_empty())
    }
}

/// The last value of such an option. After the subcommand it may be another program's, unless the table says that it
/// takes a value there too.
fn own_value<'i>(options: &Glob, invocation: &'i Invocation) -> Option<&'i str> {
    let arguments = &invocation.arguments;
    let first_operand = arguments.operands.first().copied().unwrap_or(usize::MAX);
    let stands_anywhere = |name: &str| invocation.tools.iter().any(|tool| is_one_of(tool.values.as_ref(), name));
    let mut fitting = arguments.options.iter().rev().filter(|option| options.matches(&option.name));
    fitting.find(|option| option.word < first_operand || stands_anywhere(&option.name))?.value.as_deref()
}
