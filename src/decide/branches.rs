//! Which parts of a script on the disk are seen to run. A script is written for many calls, so a part that depends on
//! its arguments or variables counts only if the line is seen to choose it.

use std::rc::Rc;

use super::selection::is_unknown;
use super::turns::Turn;
use super::walk::{Script, Walk};
use crate::shell::{Branch, Condition, Part, Word};
use crate::table::stars_match;

/// How far the walk of a script has come among its branches.
#[derive(Default)]
pub struct Course {
    /// The index of the next of the line's branches.
    pub next: usize,
    /// The commands before the first index are passed over, and those before the second may or may not run.
    pub passed_over_until: usize,
    pub uncertain_until: usize,
    /// The subject of each `case` that has chosen an arm.
    pub chosen: Vec<Rc<Word>>,
}

enum Runs {
    Surely,
    /// It depends on the disk or on another program, as the commands of a line may.
    Perhaps,
    NotSeenTo,
}

impl Walk<'_> {
    /// Decides the branches that begin at this command.
    pub fn enter_branches(&mut self, index: usize, script: &mut Script) {
        let line = script.line;
        while let Some(Branch { condition, commands }) =
            line.branches.get(script.course.next).filter(|branch| branch.commands.start <= index)
        {
            script.course.next += 1;
            let runs = match condition {
                Condition::Fits { subject, patterns } => self.arm(index, subject, patterns, script),
                Condition::Ended { command, with_success } => self.after_test(*command, *with_success, script),
            };
            let course = &mut script.course;
            match runs {
                Runs::Surely => {}
                Runs::Perhaps => course.uncertain_until = course.uncertain_until.max(commands.end),
                Runs::NotSeenTo => course.passed_over_until = course.passed_over_until.max(commands.end),
            }
        }
    }

    /// Passes over all that follows an `exit` which is sure to be reached.
    pub fn note_exit(&self, index: usize, script: &mut Script) {
        let (command, course) = (&script.line.commands[index], &mut script.course);
        let is_sure = index >= course.passed_over_until.max(course.uncertain_until) && command.scope == 0;
        if is_sure && command.words.first().and_then(Word::literal).is_some_and(|name| name == "exit") {
            course.passed_over_until = usize::MAX;
        }
    }

    fn arm(&mut self, index: usize, subject: &Rc<Word>, patterns: &[Word], script: &mut Script) -> Runs {
        let at = (script.enter(script.line.commands[index].scope, &mut self.scopes), &Turn::default());
        let value = self.single(script, at, subject).text;
        let is_open = !is_unknown(&value) && !script.course.chosen.iter().any(|chosen| Rc::ptr_eq(chosen, subject));
        if is_open && patterns.iter().any(|pattern| stars_match(&self.single(script, at, pattern).text, &value)) {
            script.course.chosen.push(subject.clone());
            return Runs::Surely;
        }
        Runs::NotSeenTo
    }

    fn after_test(&self, command: usize, wants_success: bool, script: &Script) -> Runs {
        let Some(test) = script.first_invocation(command).and_then(|index| self.invocations.get(index)) else {
            return Runs::Perhaps;
        };
        if test.surroundings.is_passed_over {
            return Runs::NotSeenTo;
        }
        let mut parts = script.line.commands[command].words.iter().flat_map(|word| &word.parts);
        let has_a_variable = parts.any(|part| !matches!(part, Part::Bare(_) | Part::Quoted(_)));
        // As in `if $RESET`, where the variable holds the test.
        if script.line.commands[command].words.len() == 1 && has_a_variable {
            return if test.program() == wants_success.to_string() { Runs::Surely } else { Runs::NotSeenTo };
        }
        if !["[", "[[", "test"].contains(&test.program()) || !has_a_variable {
            return Runs::Perhaps;
        }
        let words: Vec<_> = test.arguments.words[1..].iter().map(String::as_str).filter(|word| *word != "]").collect();
        let succeeds = match words[..] {
            ["-d" | "-e" | "-f" | "-x" | "-s", _] | ["!", "-d" | "-e" | "-f" | "-x" | "-s", _] => return Runs::Perhaps,
            _ if words.iter().any(|word| is_unknown(word)) => return Runs::NotSeenTo,
            [left, "=" | "==" | "-eq", right] => stars_match(right, left),
            [left, "!=" | "-ne", right] => !stars_match(right, left),
            ["-n", value] | [value] => !value.is_empty(),
            ["-z", value] => value.is_empty(),
            _ => return Runs::NotSeenTo,
        };
        if succeeds == wants_success { Runs::Surely } else { Runs::NotSeenTo }
    }
}
