//! `replace` rules. The old command never runs: policy blocks it, and whoever can change the line asks for the new one first.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Judged;
use super::invocation::Invocation;
use super::objection::{Objection, Verdict};
use super::reword::{is_a_runner, reworded};
use super::rewrite::edited;
use super::treatment::Edit;
use crate::shell::Dialect;
use crate::system::{self, safe};
use crate::table::{Action, Layer, Layered};

/// What one rule puts in may meet another. After so many rounds the rules go in a circle.
const ROUNDS: usize = 4;
/// A longer line is not quoted back.
const LONGEST_QUOTED: usize = 2000;
/// A program in one of these is the same as the one of that name on PATH.
const SYSTEM_FOLDERS: [&str; 3] = ["/usr/", "/bin/", "/opt/homebrew/"];

/// A line in which every command that a rule replaces has been replaced.
pub struct Replaced {
    pub line: String,
    pub rule: String,
    /// For the model.
    pub told: String,
    /// What other rules have against the old line. A rule about `npm publish` must not lapse when that becomes `pnpm publish`.
    pub objection: Option<Objection>,
}

#[derive(Default)]
struct Attempt {
    /// `None` if no such line could be written.
    line: Option<String>,
    /// Why the line must not be changed without the model having seen it, as a sentence.
    obstacle: Option<String>,
}

impl<'t> Judged<'t> {
    /// Each invocation that meets a `replace` rule, with the first such rule.
    fn to_replace(&self) -> impl Iterator<Item = (usize, Layered<'t>)> {
        let rules = self.met.iter().map(|met| met.policy.met.iter().find(|it| it.rule.action == Action::Replace));
        rules.enumerate().filter_map(|(index, rule)| Some((index, *rule?)))
    }

    /// `None` if nothing is to be replaced, or if that cannot be done safely. `objection` then blocks the line.
    pub fn replaced(&self) -> Option<Replaced> {
        let (index, Layered { rule, .. }) = self.to_replace().next()?;
        let Attempt { line: Some(line), obstacle: None } = self.attempt() else { return None };
        let objection = self.by_rules(None).filter(|it| it.verdict != Verdict::Allow).reduce(Objection::or_stricter);
        let reason = rule.reason.as_deref().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
        let running = if is_quotable(&line) { format!("The line is now `{line}`.") } else { self.new_command(index)? };
        let told = format!(
            "{}: rule `{}` has replaced `{}`. {reason}",
            system::NAME,
            rule.id,
            self.invocations[index].display()
        );
        Some(Replaced { told: safe(&format!("{} {running}", told.trim_end())), line, rule: rule.id.clone(), objection })
    }

    /// Blocks a line that has a command to replace, and says what to run. `script` names the script that this line is.
    pub(super) fn objection_to_what_is_replaced(&self, script: Option<&str>) -> Option<Objection> {
        let (index, layered) = self.to_replace().next()?;
        let Attempt { line, obstacle } = if script.is_some() { Attempt::default() } else { self.attempt() };
        let instead = match line.filter(|line| is_quotable(line)) {
            Some(line) => Some(format!("Run this instead: `{line}`.")),
            None => self.new_command(index),
        };
        let mut objection = Objection::of(layered, &self.invocations[index], script);
        objection.is_final |= self.to_replace().any(|(_, other)| other.pinned || other.rule.is_final);
        for sentence in obstacle.into_iter().chain(instead) {
            objection.reason = format!("{} {}", objection.reason, safe(&sentence));
        }
        Some(objection)
    }

    /// A sentence that gives the new form of one command.
    fn new_command(&self, index: usize) -> Option<String> {
        let (_, Layered { rule, .. }) = self.to_replace().find(|(other, _)| *other == index)?;
        let arguments = &self.invocations[index].arguments;
        let words = reworded(arguments, rule)?.into_iter().zip(&arguments.words);
        let words = words.map(|(new, old)| new.unwrap_or_else(|| shell_words::quote(old).into_owned()));
        Some(format!("In its place goes `{}`.", words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")))
    }

    fn attempt(&self) -> Attempt {
        let dialect = self.line.as_ref().map_or(Dialect::Bash, |line| line.dialect);
        // The proxy is given words, and no line.
        let words = self.invocations.first().filter(|_| self.text.is_empty());
        let mut text = words.map_or_else(|| self.text.to_owned(), |first| shell_words::join(&first.arguments.words));
        let mut obstacle = (dialect != Dialect::Bash).then(|| "Only lines of bash are changed.".to_owned());
        for _ in 0..=ROUNDS {
            let judged = Judged::without_read_backs(self.table, self.place, dialect, &text);
            if judged.line.is_none() {
                break;
            }
            let (mut edits, mut taken, mut is_done) = (Vec::new(), BTreeMap::new(), true);
            for (index, layered) in judged.to_replace() {
                is_done = false;
                obstacle = obstacle.or_else(|| judged.obstacle(index, layered));
                // Two rules may want the same words, and a function that is called twice gives its edits twice.
                let own = judged.edits(index, layered).unwrap_or_default();
                let is_taken =
                    |(span, _): &Edit| taken.range(..span.end).next_back().is_some_and(|(_, end)| *end > span.start);
                if !own.iter().any(is_taken) {
                    taken.extend(own.iter().map(|(span, _)| (span.start, span.end)));
                    edits.extend(own);
                }
            }
            if is_done {
                return Attempt { line: Some(text), obstacle };
            }
            if edits.is_empty() {
                return Attempt { line: None, obstacle };
            }
            text = edited(&text, edits);
        }
        Attempt {
            line: None,
            obstacle: obstacle.or_else(|| Some("The rules replace one another's results without end.".to_owned())),
        }
    }

    fn obstacle(&self, index: usize, layered: Layered) -> Option<String> {
        let invocation = &self.invocations[index];
        if layered.layer == Layer::Untrusted {
            let holds_it =
                |source: &&crate::table::Source| source.file.rule.iter().any(|it| std::ptr::eq(it, layered.rule));
            let file = self.table.sources().iter().find(holds_it)?.path.display();
            return Some(format!("The rule is from {file}, which is not trusted, so check what it wants to run."));
        }
        let typed = &self.interpreter(index).arguments.words[0];
        if leaves_its_folder(typed, layered.rule.to.as_deref().unwrap_or_default()) {
            return Some(format!("The path `{typed}` may choose an environment, which the new command would not use."));
        }
        let wrapper =
            self.starter(index).filter(|starter| starter.wrapper.is_some()).map(|starter| starter.arguments.names()[0]);
        match wrapper {
            Some(wrapper) if invocation.surroundings.remote => {
                Some(format!("It runs elsewhere, through `{wrapper}`, and the new command may be missing there."))
            }
            Some(wrapper) if self.is_a_module(index) => Some(format!("`{wrapper}` cannot start the new command.")),
            // A later turn of a loop has no place of its own, and is replaced with the first.
            _ if invocation.is_a_later_turn || self.edits_in_place(index, layered).is_some() => None,
            Some(wrapper) => Some(format!("It is inside what `{wrapper}` is given to run, which is not changed.")),
            None => Some("The line does not spell it out where it could be changed.".to_owned()),
        }
    }

    fn starter(&self, index: usize) -> Option<&Invocation<'t>> {
        self.invocations.get(self.invocations[index].surroundings.parent?)
    }

    /// Whether it is no program, but something that an interpreter loads, as in `python -m pip`.
    fn is_a_module(&self, index: usize) -> bool {
        self.starter(index).and_then(|starter| starter.wrapper).is_some_and(|wrapper| wrapper.via.is_some())
    }

    /// The outermost of the interpreters that load it, or else itself.
    fn interpreter(&self, mut index: usize) -> &Invocation<'t> {
        while let Some(parent) = self.invocations[index].surroundings.parent.filter(|_| self.is_a_module(index)) {
            index = parent;
        }
        &self.invocations[index]
    }

    /// Where a word stands in the line, if it stands there as it is, or in plain quotes.
    fn place_of(&self, invocation: &Invocation, word: usize) -> Option<Range<usize>> {
        let span = invocation.spans.get(word)?.clone()?;
        let written = self.text.get(span.clone())?.replace(['"', '\'', '\\'], "");
        let is_from_home =
            written.strip_prefix('~').is_some_and(|rest| invocation.arguments.words[word].ends_with(rest));
        (written == invocation.arguments.words[word] || is_from_home).then_some(span)
    }

    fn edits(&self, index: usize, layered: Layered) -> Option<Vec<Edit>> {
        if self.invocations[index].is_a_later_turn {
            return None;
        }
        self.edits_in_place(index, layered).or_else(|| self.edits_by_search(index, layered))
    }

    fn edits_in_place(&self, index: usize, layered: Layered) -> Option<Vec<Edit>> {
        let invocation = &self.invocations[index];
        let mut edits = Vec::new();
        for (word, new) in reworded(&invocation.arguments, layered.rule)?.into_iter().enumerate() {
            let Some(new) = new else { continue };
            let mut span = self.place_of(invocation, word)?;
            if word == 0 && self.is_a_module(index) {
                let interpreter = self.place_of(self.interpreter(index), 0)?;
                // A rule that puts a runner in front of the module puts it in front of the interpreter.
                match new
                    .strip_suffix(&format!(" {}", invocation.arguments.names()[0]))
                    .filter(|runner| is_a_runner(self.table, runner))
                {
                    Some(runner) => {
                        return Some(vec![(interpreter.clone(), format!("{runner} {}", &self.text[interpreter]))]);
                    }
                    None => span.start = interpreter.start,
                }
            } else if new.is_empty() {
                span.start = self.text[..span.start].trim_end_matches(' ').len();
            }
            edits.push((span, new));
        }
        Some(edits)
    }

    /// For a command inside a string: its words are looked for in the text. The result is only ever suggested.
    fn edits_by_search(&self, index: usize, layered: Layered) -> Option<Vec<Edit>> {
        let invocation = &self.invocations[index];
        let new_words = reworded(&invocation.arguments, layered.rule)?;
        let changed = &invocation.arguments.words[..=new_words.iter().rposition(Option::is_some)?];
        let new = changed.iter().zip(&new_words).map(|(old, new)| new.as_ref().unwrap_or(old).as_str());
        let new = new.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
        let interpreter = self.starter(index).filter(|_| self.is_a_module(index)).map(|starter| {
            &starter.arguments.words[..starter.arguments.words.len().saturating_sub(invocation.arguments.words.len())]
        });
        let old = [interpreter.unwrap_or_default(), changed].concat().join(" ");
        // A command starts after a quote or an operator, and the same words after another word are its arguments.
        let starts_a_command = |before: &str| {
            before.is_empty() || before.trim_end_matches(' ').ends_with(['\'', '"', '`', ';', '&', '|', '(', '{', '\n'])
        };
        let is_whole = |after: &str| !after.starts_with(|next: char| next.is_alphanumeric() || "-_./:".contains(next));
        let from = self.syntax()?.commands.get(invocation.surroundings.command)?.span.start;
        let found = self.text.match_indices(&old).map(|(start, _)| start..start + old.len());
        let mut found = found.filter(|span| span.start >= from && is_whole(&self.text[span.end..]));
        let span = found
            .clone()
            .find(|span| starts_a_command(&self.text[..span.start]))
            .or_else(|| found.find(|span| self.text[..span.start].ends_with(' ')))?;
        Some(vec![(span, new)])
    }
}

/// Whether a program was typed with a folder of its own, and the rule's `to` starts one from elsewhere.
fn leaves_its_folder(typed: &str, to: &str) -> bool {
    let Some((folder, _)) = typed.rsplit_once('/') else { return false };
    let new_folder =
        to.split_whitespace().next().and_then(|program| program.rsplit_once('/')).map(|(folder, _)| folder);
    new_folder != Some(folder) && !SYSTEM_FOLDERS.iter().any(|system| typed.starts_with(system))
}

fn is_quotable(line: &str) -> bool {
    line.len() <= LONGEST_QUOTED && !line.contains(system::is_unsafe)
}
