//! Whether a line's commands want different things of the condenser.

use super::Judged;
use super::handling::Handling;
use super::treatment::{Reach, Treatment};
use crate::shell::Sink;

/// What decides which formats and shapes apply to a command's output.
#[derive(PartialEq)]
struct Printer<'j> {
    program: &'j str,
    rule: Option<&'j str>,
}

impl Judged<'_> {
    /// Whether one hint for the whole line would wrong one of its commands: an exact command keeps raw another that
    /// the proxy would condense, or one command's format could apply to another's output.
    ///
    /// A pipeline counts as one command, and so does a wrapper with all that it starts.
    pub fn is_mixed(&self) -> bool {
        if self.why_exact().is_some() {
            let treatments = self.treatments(Reach::Unknown);
            return treatments.iter().any(|(_, treatment)| matches!(treatment, Treatment::Proxied(..)));
        }
        let last_stages = self.roots().filter(|&root| self.invocations[root].stdout != Sink::Pipe);
        let mut pipelines = last_stages.map(|root| self.printers(root)).filter(|printers| !printers.is_empty());
        let Some(first) = pipelines.next() else { return false };
        pipelines.any(|other| other != first)
    }

    /// The commands whose output the agent gets from the pipeline that ends in this one.
    fn printers(&self, last_stage: usize) -> Vec<Printer<'_>> {
        let stages = self.upstream(last_stage).into_iter().chain([last_stage]);
        let mut printers = Vec::new();
        for index in stages.flat_map(|stage| self.family(stage)) {
            let program = self.invocations[index].program();
            if !self.has_a_say(index) || !self.is_innermost(index) || program.is_empty() {
                continue;
            }
            match self.handling(index) {
                Handling::Neutral(_) => {}
                Handling::ReadBack(origins) => {
                    for origin in origins {
                        printers.push(Printer { program: &origin.program, rule: origin.rule.as_deref() });
                    }
                }
                handling => printers.push(Printer { program, rule: handling.rule().map(|rule| rule.id.as_str()) }),
            }
        }
        printers
    }
}
