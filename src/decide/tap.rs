//! Pipelines in which filters may hide how a build, test or script went, and the taps that find it out.

use std::collections::HashMap;

use super::Judged;
use super::handling::Handling;
use super::invocation::Invocation;
use super::rewrite::Role;
use super::treatment::{Reach, Treatment, why_name_is_left, why_output_is_left};
use super::wrapped::Passage;
use crate::shell::{Dialect, Line, Sink};
use crate::table::{Effect, Filters};

/// What the filters of a pipeline do, taken together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filtering {
    /// Each only selects or counts lines.
    Selects,
    /// One removes or rewrites text, perhaps to hide a secret, so the output must be neither stored nor quoted.
    Hides,
}

/// Who tells the reader what a tap has found.
#[derive(Clone, Copy, PartialEq)]
pub enum Telling {
    /// A proxy in front of the pipeline's last filter.
    AfterTheFilter,
    /// The runner of the whole line, so the filters may be anything that the shell can run.
    AtTheEnd,
}

/// A build, test or script whose output reaches the agent through filters alone. The numbers are of invocations.
struct Filtered {
    first_stage: usize,
    /// The command at work, which is the first stage or one that it starts.
    producer: usize,
    last_stage: usize,
    filtering: Filtering,
}

/// A command without its wrappers, and where it runs.
#[derive(PartialEq)]
pub struct Run {
    folder: String,
    pub(super) words: Vec<String>,
}

impl<'t> Judged<'t> {
    /// Each build, test, linter or script that the line pipes into filters.
    pub fn filtered_runs(&self) -> Vec<Run> {
        self.filtered().into_iter().map(|filtered| self.run_of(filtered.producer)).collect()
    }

    /// Whether the line makes one of these runs before it changes anything.
    pub fn repeats(&self, earlier: &[Run]) -> bool {
        for (index, invocation) in self.invocations.iter().enumerate() {
            if earlier.contains(&self.run_of(index)) {
                return true;
            }
            let may_edit = self.effect(index) == Effect::Change && !self.only_passes_on(index);
            if invocation.has_writes() || (may_edit && !invocation.program().is_empty()) {
                return false;
            }
        }
        false
    }

    /// Whether all that the line prints, but for titles, has come through the filters of such runs.
    pub fn prints_only_filtered_runs(&self) -> bool {
        let filtered = self.filtered();
        self.heard().all(|index| {
            let is_quiet =
                matches!(self.handling(index), Handling::Neutral(_)) || self.invocations[index].program().is_empty();
            is_quiet || filtered.iter().any(|it| (it.first_stage..self.family(it.last_stage).end).contains(&index))
        })
    }

    fn run_of(&self, index: usize) -> Run {
        let Invocation { surroundings, arguments, .. } = &self.invocations[index];
        Run { folder: surroundings.cwd.clone(), words: arguments.words.clone() }
    }

    pub(super) fn treatments_with_taps(&self, reach: Reach, telling: Telling) -> Vec<(usize, Treatment<'t>)> {
        let mut treatments = self.treatments(reach);
        let Some(line) = &self.line else { return treatments };
        if reach == Reach::Compactable || self.why_line_is_left().is_some() {
            return treatments;
        }
        let unsettled = self.first_unsettled(line);
        let tappable = self.filtered().into_iter().filter(|filtered| {
            let is_settled = unsettled.is_none_or(|at| at > filtered.last_stage);
            is_settled
                && self.can_be_started(line, filtered.first_stage)
                && (telling == Telling::AtTheEnd || self.can_be_started(line, filtered.last_stage))
        });
        let mut taps = HashMap::new();
        for (token, Filtered { first_stage, producer, last_stage, filtering }) in tappable.enumerate() {
            taps.insert(
                first_stage,
                Treatment::Proxied(self.handling(producer).rule(), Role::Tap { token, filtering }),
            );
            if telling == Telling::AfterTheFilter {
                taps.insert(last_stage, Treatment::Proxied(None, Role::AfterTap { token }));
            }
        }
        for (index, treatment) in &mut treatments {
            if let Some(tap) = taps.remove(index) {
                *treatment = tap;
            }
        }
        treatments
    }

    fn can_be_started(&self, line: &Line, root: usize) -> bool {
        let invocation = &self.invocations[root];
        why_name_is_left(line, &line.commands[invocation.surroundings.command], invocation).is_none()
    }

    fn filtered(&self) -> Vec<Filtered> {
        let Some(line) = &self.line else { return Vec::new() };
        if line.pipelines.is_empty() || line.dialect != Dialect::Bash {
            return Vec::new();
        }
        // A command in a loop has an invocation for each turn, of which the first stands for it.
        let mut roots = vec![None; line.commands.len()];
        for root in self.roots() {
            roots[self.invocations[root].surroundings.command].get_or_insert(root);
        }
        let mut filtered = Vec::new();
        for commands in line.pipelines.iter().filter(|commands| flows_to_the_agent(line, commands)) {
            if let Some(stages) = commands.iter().map(|&command| roots[command]).collect::<Option<Vec<usize>>>() {
                filtered.extend(self.as_filtered(&stages));
            }
        }
        filtered
    }

    fn as_filtered(&self, stages: &[usize]) -> Option<Filtered> {
        let (&first_stage, filters) = stages.split_first()?;
        let mut behind =
            self.behind(first_stage).into_iter().filter(|&index| self.invocations[index].surroundings.visible);
        let producer = behind.find(|&index| self.is_a_tool_at_work(index) || self.is_a_script(index))?;
        if self.family(first_stage).any(|index| self.is_exact(index)) {
            return None;
        }
        let mut filtering = Filtering::Selects;
        for &stage in filters {
            if self.filter_of(stage)?.filters()? == Filters::Hide {
                filtering = Filtering::Hides;
            }
        }
        Some(Filtered { first_stage, producer, last_stage: *filters.last()?, filtering })
    }

    /// The one command that a stage comes down to, as `stdbuf -oL grep x` does to `grep x`.
    fn filter_of(&self, stage: usize) -> Option<&Invocation<'t>> {
        let (innermost, wrappers) = self.invocations[self.family(stage)].split_last()?;
        let is_a_chain = wrappers
            .iter()
            .all(|wrapper| wrapper.passage == Passage::Open && wrapper.descendants_end == innermost.descendants_end);
        is_a_chain.then_some(innermost)
    }
}

/// Whether each stage's output goes to the next, and the last one's to the agent.
fn flows_to_the_agent(line: &Line, commands: &[usize]) -> bool {
    let Some((&last, earlier)) = commands.split_last() else { return false };
    let feeds_the_next = earlier.iter().all(|&stage| {
        let command = &line.commands[stage];
        command.stdout == Sink::Pipe && command.stderr != Sink::Unknown
    });
    feeds_the_next && why_output_is_left(&line.commands[last]).is_none()
}
