//! Whether a line's commands want different things of the condenser.

use std::collections::HashSet;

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
    /// Whether a proxy for each command serves the line better than one hint for all of it: an exact command would keep
    /// raw another that can be condensed, or one command's format could apply to another's output.
    ///
    /// A pipeline counts as one command, and so does a wrapper with all that it starts.
    pub fn is_mixed(&self) -> bool {
        let is_proxied = |treatment: &Treatment| matches!(treatment, Treatment::Proxied(..));
        if self.why_exact().is_some() {
            return self.treatments(Reach::Approved).iter().any(|(_, treatment)| is_proxied(treatment));
        }
        let last_stages = self.roots().filter(|&root| self.invocations[root].stdout != Sink::Pipe);
        let mut pipelines: Vec<_> = last_stages.map(|root| (root, self.printers(root))).collect();
        pipelines.retain(|(_, printers)| !printers.is_empty());
        if pipelines.iter().zip(pipelines.iter().skip(1)).all(|((_, one), (_, next))| one == next) {
            return false;
        }
        // A command that cannot get the proxy, as in a function, would arrive raw.
        let treatments = self.treatments(Reach::Approved).into_iter().filter(|(_, treatment)| is_proxied(treatment));
        let proxied: HashSet<_> = treatments.map(|(root, _)| self.invocations[root].surroundings.command).collect();
        pipelines.iter().all(|(root, _)| proxied.contains(&self.invocations[*root].surroundings.command))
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
