//! `allow` rules: narrow exceptions to other rules.

use super::conditions::Subject;
use crate::table::{Action, Glob, Layered, Matched, Rule};

impl Subject<'_> {
    /// The first `allow` rule that makes an exception to `met` for this command.
    pub fn exception<'t>(&self, met: Layered, rules: &[Layered<'t>]) -> Option<Layered<'t>> {
        let is_about_it = |it: &Layered| {
            it.rule.action == Action::Allow && it.rule.overrides.contains(&met.rule.id) && met.answers_to(it.layer)
        };
        rules.iter().copied().filter(is_about_it).find(|exception| self.is_excepted_by(*exception))
    }

    pub fn is_excepted_by(&self, exception: Layered) -> bool {
        self.meets(exception).is_some_and(|matched| self.all_fits(exception.rule, matched))
    }

    /// Whether the rule speaks for every operand, and for every path that the command touches.
    fn all_fits(&self, rule: &Rule, matched: Matched) -> bool {
        let invocation = self.invocation();
        let arguments = &invocation.arguments;
        let mut further = arguments.texts(arguments.further(matched));
        // What the line does not tell, or the shell still has to expand, could be anything.
        if arguments.texts(&arguments.operands).any(|operand| operand.contains('$')) {
            return false;
        }
        if !rule.paths.is_empty() {
            let fits = |globs: &[Glob], path: &str| {
                globs.iter().flat_map(|glob| self.table.path_globs(glob)).any(|glob| self.place.fits_within(glob, path))
            };
            let is_covered = |path: &str| fits(&rule.paths, path) && !fits(&rule.except_paths, path);
            let mut touches =
                invocation.touches.iter().filter(|it| rule.does.is_empty() || rule.does.contains(&it.act));
            return touches.all(|touch| is_covered(&touch.path))
                && (!rule.does.is_empty() || further.all(|it| is_covered(&invocation.surroundings.resolve(it))));
        }
        if arguments.texts(&arguments.operands).any(|operand| operand.split(['/', '\\']).any(|segment| segment == ".."))
        {
            return false;
        }
        let met = rule.patterns.0.iter().find(|pattern| arguments.matches(pattern).is_some());
        let last = met.and_then(|pattern| pattern.arguments.iter().rfind(|glob| !glob.is_an_option()));
        !rule.only.is_empty() || further.all(|operand| last.is_some_and(|glob| glob.matches(operand)))
    }
}
