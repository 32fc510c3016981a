//! A command in a loop is walked once for each value that reaches it, by a variable, a substitution or a pipe.

use std::collections::HashSet;
use std::ops::Range;

use super::expand::{MOST_VALUES, MOST_WORDS};
use super::path::UNKNOWN;
use super::scopes::{ARGUMENTS, OTHER_FOLDERS, Variable};
use super::surroundings::Input;
use super::walk::{ALLOWANCE, Script, Walk};
use crate::shell::{Command, Part, Source, Word};

/// Past this much work a command gets only its first turns, so that the line's end is reached.
const FOR_LONG_LOOPS: usize = ALLOWANCE / 4;

/// What a command finds in one of its walks, of all that a loop changes.
#[derive(Default)]
pub struct Turn {
    pub is_later: bool,
    variables: Vec<(String, String)>,
    /// The values that the command's other variables had before its first turn, which may have assigned to them.
    constants: Vec<(String, String)>,
    /// Each with the index of the command that has printed it.
    outputs: Vec<(usize, Input)>,
}

/// One value for each turn of a loop.
#[derive(Clone)]
pub struct Series<T> {
    /// The name of that loop. Series with the same one change in step, as a file's name and its backup's do.
    leader: String,
    values: Vec<T>,
}

/// The series that a command uses.
#[derive(Default)]
struct Turns {
    variables: Vec<(String, Series<String>)>,
    constants: Vec<(String, String)>,
    outputs: Vec<(usize, Series<Input>)>,
    /// Each leader with its number of values, the longest first.
    loops: Vec<(String, usize)>,
    /// It spreads out an array whose end was not kept.
    has_a_cut_list: bool,
}

/// What a command has left in a variable, in each of its turns.
struct Assigned {
    name: String,
    by_turn: Vec<Vec<String>>,
}

impl Turn {
    pub fn variable(&self, wanted: &str) -> Option<&str> {
        self.variables.iter().chain(&self.constants).find(|(name, _)| name == wanted).map(|(_, value)| value.as_str())
    }

    pub fn changes(&self, wanted: &str) -> bool {
        self.variables.iter().any(|(name, _)| name == wanted)
    }

    /// What a substitution, or the earlier stages of a pipeline, have printed.
    pub fn output_of(&self, commands: &Range<usize>) -> Option<&Input> {
        let last = commands.clone().next_back()?;
        self.outputs.iter().find(|(command, _)| *command == last).map(|(_, output)| output)
    }
}

impl<T: Clone> Series<T> {
    fn value_at(&self, positions: &[(&str, usize)]) -> Option<T> {
        let (_, position) = positions.iter().find(|(leader, _)| *leader == self.leader)?;
        self.values.get(*position).or(self.values.last()).cloned()
    }
}

impl Turns {
    fn count(&self) -> usize {
        self.loops.iter().fold(1, |count, (_, length)| (count * length).min(MOST_VALUES))
    }

    /// The turns that are walked however long the line is: one for each value of a short loop.
    fn fewest(&self) -> usize {
        self.loops.first().map_or(1, |(_, length)| MOST_WORDS.min(*length))
    }

    /// The turns of nested loops are all combinations of their values. Every loop moves on in every turn, so that each
    /// value has come up before the limit is reached.
    fn turn(&self, number: usize) -> Turn {
        let (mut positions, mut rounds) = (Vec::new(), number);
        for (leader, length) in &self.loops {
            let of_the_longest = positions.first().map_or(0, |(_, position)| *position);
            positions.push((leader.as_str(), (of_the_longest + rounds) % length));
            rounds /= length;
        }
        let variables = self.variables.iter().filter_map(|(name, it)| Some((name.clone(), it.value_at(&positions)?)));
        let outputs = self.outputs.iter().filter_map(|(command, it)| Some((*command, it.value_at(&positions)?)));
        let constants = self.constants.clone();
        Turn { is_later: number > 0, variables: variables.collect(), constants, outputs: outputs.collect() }
    }

    /// For a series that the command with this index makes. Combinations are a loop of their own.
    fn leader(&self, command: usize) -> String {
        match self.loops.as_slice() {
            [(only, _)] => only.clone(),
            _ => format!("command {command}"),
        }
    }

    fn add_loop(&mut self, leader: &str, length: usize) {
        if !self.loops.iter().any(|(known, _)| known == leader) {
            let place = self.loops.partition_point(|(_, other)| *other >= length);
            self.loops.insert(place, (leader.to_owned(), length));
        }
    }

    fn add_variable(&mut self, name: &str, variable: &Variable) {
        match variable.values.as_slice() {
            [] => {}
            [only] if self.constants.len() < MOST_WORDS => self.constants.push((name.to_owned(), only.clone())),
            [_] => {}
            _ if self.variables.len() == MOST_WORDS || self.variables.iter().any(|(known, _)| known == name) => {}
            values => {
                let leader = variable.leader.as_deref().unwrap_or(name).to_owned();
                self.add_loop(&leader, values.len());
                self.variables.push((name.to_owned(), Series { leader, values: values.to_vec() }));
            }
        }
    }

    fn add_output(&mut self, script: &Script, commands: &Range<usize>) {
        if let Some(command) = commands.clone().next_back()
            && let Some(series) = script.printed.get(&command)
            && self.outputs.len() < MOST_WORDS
        {
            self.add_loop(&series.leader, series.values.len());
            self.outputs.push((command, series.clone()));
        }
    }
}

impl Walk<'_> {
    /// Walks each turn from the same folder. What the turns assign and print is passed on as a series.
    pub fn each_turn(&mut self, index: usize, script: &mut Script) {
        let command = &script.line.commands[index];
        let scope = script.enter(command.scope, &mut self.scopes);
        let turns = self.turns(index, script, scope);
        let start = self.invocations.len();
        if turns.has_a_cut_list || turns.count() == MOST_VALUES {
            self.cut_short_at.get_or_insert(start);
        }
        if turns.count() == 1 {
            return self.command(index, script, scope, &Turn::default());
        }
        let (cwd, others) = (self.scopes.folder(scope).to_owned(), self.scopes.other_folders(scope).to_vec());
        let (mut visited, mut assigned, mut printed) = (Vec::new(), Vec::new(), Vec::new());
        for number in 0..turns.count() {
            if self.is_spent() || (number >= turns.fewest() && self.work > FOR_LONG_LOOPS) {
                self.cut_short_at.get_or_insert(start);
                break;
            }
            if self.scopes.folder(scope) != cwd {
                visited.push(self.scopes.folder(scope).to_owned());
                let room = MOST_WORDS.saturating_sub(visited.len());
                visited.extend(self.scopes.other_folders(scope).iter().take(room).cloned());
                self.scopes.change_folder(scope, cwd.clone());
                self.scopes.set(scope, OTHER_FOLDERS, others.clone(), true);
            }
            let (turn, first, first_assignment) = (turns.turn(number), self.invocations.len(), self.assigned.len());
            self.work += turn.variables.iter().chain(&turn.constants).map(|(_, value)| value.len()).sum::<usize>();
            self.command(index, script, scope, &turn);
            printed.push(self.output_of_turn(command, first));
            self.gather(&mut assigned, first_assignment, scope);
        }
        if !visited.is_empty() {
            visited.extend(self.scopes.other_folders(scope).iter().take(MOST_WORDS).cloned());
            self.scopes.set(scope, OTHER_FOLDERS, visited, true);
        }
        let leader = turns.leader(index);
        for Assigned { name, by_turn } in assigned {
            if by_turn.iter().any(|values| *values != by_turn[0]) {
                let is_in_step = by_turn.len() == turns.count() && by_turn.iter().all(|values| values.len() == 1);
                let mut values = by_turn.concat();
                if !is_in_step {
                    let mut seen = HashSet::new();
                    values.retain(|value| seen.insert(value.clone()));
                    values.truncate(MOST_VALUES);
                }
                self.scopes.set(scope, &name, values, false).leader = is_in_step.then(|| leader.clone());
            }
        }
        if printed.iter().any(|output| output.text.is_some()) {
            script.printed.insert(index, Series { leader, values: printed });
        }
    }

    fn turns(&self, index: usize, script: &Script, scope: usize) -> Turns {
        let mut turns = Turns::default();
        if let Source::Pipe(commands) = &script.line.commands[index].stdin {
            turns.add_output(script, commands);
        }
        for part in words_of(index, script).flat_map(|word| &word.parts) {
            match part {
                Part::Substitution { commands, .. } => turns.add_output(script, commands),
                Part::List(name) => {
                    turns.has_a_cut_list |= self.scopes.get(scope, name).is_some_and(|all| all.len() == MOST_VALUES);
                }
                Part::Variable { name, .. } if name != ARGUMENTS => {
                    if let Some(variable) = self.scopes.find(scope, name) {
                        turns.add_variable(name, variable);
                    }
                }
                _ => {}
            }
        }
        turns
    }

    /// What the invocations from `first` on print. A filter passes on some of the listing that it was given.
    fn output_of_turn(&self, command: &Command, first: usize) -> Input {
        let own = self.output_of(&(first..self.invocations.len()));
        let filter = self.invocations.get(first).filter(|_| command.is_later_stage && own.text.is_none());
        filter.and_then(|filter| filter.surroundings.input.narrowed()).unwrap_or(own)
    }

    /// Adds the values of the variables that have been assigned from `first` on.
    fn gather(&mut self, all: &mut Vec<Assigned>, first: usize, scope: usize) {
        for (name, _) in self.assigned[first..].iter().take(MOST_WORDS) {
            if all.len() < MOST_WORDS && !all.iter().any(|known| known.name == *name) {
                all.push(Assigned { name: name.clone(), by_turn: Vec::new() });
            }
        }
        for Assigned { name, by_turn } in all {
            let values = self.scopes.get(scope, name).filter(|values| !values.is_empty());
            self.work += values.iter().copied().flatten().map(|value| value.len() + 1).sum::<usize>();
            by_turn.push(values.map_or_else(|| vec![UNKNOWN.to_owned()], <[String]>::to_vec));
        }
    }
}

/// Every word that is expanded for the command with this index.
fn words_of<'s>(index: usize, script: &Script<'s>) -> impl Iterator<Item = &'s Word> {
    let command = &script.line.commands[index];
    let input = match &command.stdin {
        Source::Text(word) | Source::File(word) => Some(word),
        Source::Inherited | Source::Pipe(_) => None,
    };
    // The `<(…)` after a loop stands later than the command that reads it, and is walked with that command.
    let listing = input.and_then(|word| match word.parts.as_slice() {
        [Part::Substitution { commands, .. }] if commands.start > index => script.line.commands.get(commands.start),
        _ => None,
    });
    let assigned = command.assignments.iter().flat_map(|assignment| &assignment.values);
    let targets = command.writes.iter().map(|write| &write.target);
    let listed = listing.into_iter().flat_map(|listing| &listing.words);
    command.words.iter().chain(&command.value).chain(assigned).chain(targets).chain(input).chain(listed)
}
