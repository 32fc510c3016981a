//! What a command does to the text that it reads, by the table's description of its program.

use super::invocation::Invocation;
use crate::table::{Files, Filter, Filters, Glob, with_regex};

impl<'t> Invocation<'t> {
    /// What it does to the text of its pipe; `None` if it reads none, or is no filter.
    pub fn filters(&self) -> Option<Filters> {
        let filter = self.pipe_filter()?;
        Some(self.does(filter))
    }

    /// Whether the text of its pipe, or some of it in any form, is what it prints.
    pub fn prints_its_input(&self) -> bool {
        self.pipe_filter().is_some_and(|filter| !self.counts(filter))
    }

    /// Whether it copies its input, of any kind, to the files that it is given.
    pub fn writes_its_input(&self) -> bool {
        self.filter().is_some_and(|filter| filter.files == Some(Files::Save))
    }

    /// Whether it copies its pipe to the files that it is given.
    pub fn saves_its_input(&self) -> bool {
        self.pipe_filter().is_some_and(|filter| filter.files == Some(Files::Save))
    }

    /// The operands that name files whose lines it prints as they are.
    pub fn files_read_back(&self) -> &[usize] {
        match self.filter() {
            Some(filter) if filter.files == Some(Files::ReadBack) && self.does(filter) == Filters::Select => {
                self.files(filter)
            }
            _ => &[],
        }
    }

    /// Whether it passes on all of its pipe but what fits a pattern.
    pub fn only_leaves_out(&self) -> bool {
        let Some(filter) = self.pipe_filter().filter(|filter| !self.counts(filter)) else { return false };
        self.has(filter.inverts.as_ref())
            || filter.inverts_if.as_ref().is_some_and(|pattern| self.scripts_fit(filter, pattern))
    }

    /// Its operands without a filter's pattern or script, also where it reads no pipe.
    pub fn operands_after_script(&self) -> &[usize] {
        match self.tools.iter().rev().find_map(|tool| tool.filter.as_ref()) {
            Some(filter) => self.files(filter),
            None => &self.arguments.operands,
        }
    }

    /// A file's description counts before the built-in one.
    fn filter(&self) -> Option<&'t Filter> {
        let filter = self.tools.iter().rev().find_map(|tool| tool.filter.as_ref())?;
        if self.has(filter.unless.as_ref()) { None } else { Some(filter) }
    }

    fn pipe_filter(&self) -> Option<&'t Filter> {
        let filter = self.filter()?;
        let reads_files =
            filter.files != Some(Files::Save) && self.arguments.texts(self.files(filter)).any(|operand| operand != "-");
        (self.surroundings.input.piped && !reads_files).then_some(filter)
    }

    fn does(&self, filter: &Filter) -> Filters {
        if self.has(filter.hides.as_ref()) {
            Filters::Hide
        } else if self.counts(filter) {
            Filters::Count
        } else if filter.selects_if.as_ref().is_some_and(|pattern| self.scripts_fit(filter, pattern)) {
            Filters::Select
        } else {
            filter.does
        }
    }

    fn counts(&self, filter: &Filter) -> bool {
        filter.does == Filters::Count || self.has(filter.counts.as_ref())
    }

    fn scripts_fit(&self, filter: &Filter, pattern: &str) -> bool {
        let arguments = &self.arguments;
        let in_options = filter.script.iter().flat_map(|options| arguments.values(options));
        let in_operands = arguments.texts(&arguments.operands[..self.script_operands(filter)]);
        let mut scripts = in_options.chain(in_operands);
        with_regex(pattern, |regex| scripts.all(|script| regex.is_match(script.as_bytes()))).unwrap_or(false)
    }

    /// How many of its operands are a pattern or a script.
    fn script_operands(&self, filter: &Filter) -> usize {
        if self.has(filter.script.as_ref()) { 0 } else { filter.operands.min(self.arguments.operands.len()) }
    }

    fn files(&self, filter: &Filter) -> &[usize] {
        &self.arguments.operands[self.script_operands(filter)..]
    }

    fn has(&self, options: Option<&Glob>) -> bool {
        options.is_some_and(|options| self.arguments.has_option(options))
    }
}
