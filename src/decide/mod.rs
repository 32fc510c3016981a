//! From a line and the table to a decision: policy first, then the rewrite.

mod binding;
mod branches;
mod builtins;
mod code;
mod conditions;
mod context;
// The bash of macOS is too old for it.
#[cfg(all(test, target_os = "linux"))]
mod differential;
mod environment;
mod exact;
mod examples;
mod exception;
mod expand;
mod filter;
mod guesses;
mod handling;
mod hint;
mod invocation;
mod invoke;
#[cfg(test)]
mod lines;
mod listing;
mod loss;
mod mistake;
mod mixed;
mod objection;
mod outcome;
mod path;
mod pipeline;
mod place;
#[cfg(test)]
mod platforms;
mod policy;
mod printed;
mod producer;
#[cfg(test)]
mod properties;
mod read_back;
mod reading;
mod replace;
mod resource;
mod reword;
mod rewrite;
mod scopes;
mod scripts;
mod secrets;
mod selection;
mod slips;
mod surroundings;
mod switches;
mod tap;
mod touch;
mod treatment;
mod turns;
mod typed;
mod unread;
mod walk;
mod wrapped;

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use serde::Serialize;

pub use context::Context;
pub use examples::{check_examples, check_operation, check_test, check_wrapper};
pub use loss::{Fate, Loss, Part, Taken};
pub use objection::{Objection, Verdict};
pub use outcome::Outcome;
pub use place::Place;
pub use replace::Replaced;
pub use rewrite::{Rewrite, Role};
pub use selection::{Selection, Step, is_unknown};
pub use tap::{Filtering, Run, Telling};
pub use treatment::Reach;

use crate::shell::{Dialect, Line, Unparsed};
use crate::system;
use crate::table::{Action, Effect, Layer, Runs, Table};
use conditions::Subject;
use expand::Field;
use handling::{Handling, Met};
use invocation::Invocation;
use read_back::Origin;
use treatment::Treatment;
use walk::{Unread, Walk};

/// A line, with every command that it starts and the rules that each meets.
pub struct Judged<'t> {
    table: &'t Table,
    place: &'t Place,
    text: &'t str,
    line: Option<Rc<Line>>,
    invocations: Vec<Invocation<'t>>,
    met: Vec<Met<'t>>,
    unread: Vec<Unread>,
    assigned: Vec<(String, String)>,
    started: Vec<scripts::Started>,
    cut_short_at: Option<usize>,
    /// For each invocation, whether a later stage of its pipeline keeps its text from the agent.
    consumed: Vec<bool>,
    /// For each invocation that prints only saved output, where that came from.
    read_back: HashMap<usize, Vec<Origin>>,
    /// The line's output is complete, so nothing in it waits any more.
    has_ended: bool,
}

/// What became of one command, for `explain`.
#[derive(Debug, Serialize)]
pub struct Finding {
    pub command: String,
    /// How many wrappers it is inside of.
    pub depth: usize,
    pub rule: Option<String>,
    pub layer: Option<Layer>,
    pub action: Option<Action>,
    pub why: String,
}

impl<'t> Judged<'t> {
    pub fn line(table: &'t Table, place: &'t Place, text: &'t str) -> Self {
        Self::in_dialect(table, place, Dialect::Bash, text)
    }

    pub fn in_dialect(table: &'t Table, place: &'t Place, dialect: Dialect, text: &'t str) -> Self {
        let mut judged = Self::without_read_backs(table, place, dialect, text);
        judged.find_read_backs(&[]);
        judged
    }

    fn without_read_backs(table: &'t Table, place: &'t Place, dialect: Dialect, text: &'t str) -> Self {
        let mut walk = Walk::new(table, place);
        let line = walk.text(dialect, text);
        walk.add_guesses(|again| _ = again.text(dialect, text));
        Self::new(table, place, text, line, walk)
    }

    /// A command that is about to be started with these words. It is taken to read a pipe if `piped`.
    pub fn words(table: &'t Table, place: &'t Place, words: &[String], piped: bool) -> Self {
        let mut walk = Walk::new(table, place);
        let fields: Vec<_> =
            words.iter().map(|word| Field { text: word.clone(), fixed: true, ..Field::default() }).collect();
        let mut surroundings = walk.outermost();
        surroundings.input.piped = piped;
        walk.invoke(&fields, surroundings.clone());
        walk.add_guesses(|again| again.invoke(&fields, surroundings));
        if walk.is_spent() {
            walk.unread.push(Unread { text: words.join(" "), dialect: Dialect::Bash, why: Unparsed::TooLong });
        }
        let mut judged = Self::new(table, place, "", None, walk);
        judged.find_read_backs(&[]);
        judged
    }

    fn new(table: &'t Table, place: &'t Place, text: &'t str, line: Option<Rc<Line>>, walk: Walk<'t>) -> Self {
        let Walk { invocations, unread, assigned, started, cut_short_at, .. } = walk;
        let subjects = (0..invocations.len()).map(|index| Subject { table, place, all: &invocations, index });
        let met = subjects.map(|subject| Met::of(table, subject)).collect();
        let consumed = exact::consumed(&invocations);
        let read_back = HashMap::new();
        Self {
            table,
            place,
            text,
            line,
            invocations,
            met,
            unread,
            assigned,
            started,
            cut_short_at,
            consumed,
            read_back,
            has_ended: false,
        }
    }

    /// The same line for a hook that sees its finished result. A server, a watcher or a question has ended by then, so
    /// the rules that keep those no longer make the hint exact.
    pub fn after_the_end(self) -> Self {
        Self { has_ended: true, ..self }
    }

    pub fn text(&self) -> &'t str {
        self.text
    }

    /// The parsed line, if it parsed.
    pub fn syntax(&self) -> Option<&Line> {
        self.line.as_deref()
    }

    /// Why the line, or a script inside it, could not be followed.
    pub fn limit(&self) -> Option<&Unparsed> {
        self.unread.first().map(|unread| &unread.why)
    }

    /// The same, if it is a limit of ours. A syntax error is the shell's to report.
    pub fn past_limit(&self) -> Option<&Unparsed> {
        self.limit().filter(|why| !matches!(why, Unparsed::Syntax { .. }))
    }

    /// The words of every command, those inside wrappers too.
    pub fn commands(&self) -> impl Iterator<Item = &[String]> {
        self.invocations
            .iter()
            .map(|invocation| invocation.arguments.words.as_slice())
            .filter(|words| !words.is_empty())
    }

    /// The same, each with its program's bare name and without global options.
    pub fn plain_commands(&self) -> impl Iterator<Item = Vec<String>> {
        self.invocations.iter().map(Invocation::plain_words)
    }

    /// Whether the line is nothing but our own `show`, with words that the shell leaves as they are.
    pub fn only_recalls(&self) -> bool {
        let (Some(line), [only]) = (&self.line, self.invocations.as_slice()) else { return false };
        let words = &only.arguments.words;
        let plain = line.flat && !only.has_writes() && !only.surroundings.input.redirected && self.assigned.is_empty();
        plain && only.fixed && words.len() > 2 && words[0] == system::own_name() && words[1] == "show"
    }

    /// The invocations that are the line's own commands.
    fn roots(&self) -> impl Iterator<Item = usize> {
        (0..self.invocations.len()).filter(|&index| self.invocations[index].surroundings.parent.is_none())
    }

    /// The invocation and all that it starts.
    fn family(&self, index: usize) -> Range<usize> {
        index..self.invocations[index].descendants_end
    }

    fn is_innermost(&self, index: usize) -> bool {
        self.family(index).len() == 1
    }

    /// Whether a command of the line is a condensing proxy, or one of its subcommands.
    pub fn is_proxied(&self) -> bool {
        self.invocations.iter().any(|invocation| invocation.wrapper.is_some_and(|wrapper| wrapper.proxy))
    }

    fn wants_raw(&self) -> bool {
        let asks = |(name, value): &(String, String)| {
            system::RAW_VARIABLES.contains(&name.as_str()) && system::is_truthy(value)
        };
        self.table.settings.raw || self.assigned.iter().any(asks)
    }

    fn effect(&self, index: usize) -> Effect {
        let Invocation { arguments, tools, .. } = &self.invocations[index];
        let Some((met, matched)) = self.met[index].rewrite else { return Effect::Change };
        let mut changes = tools.iter().filter_map(|tool| tool.changes.as_ref());
        if changes.any(|glob| arguments.has(glob, matched)) { Effect::Change } else { met.rule.effect }
    }

    /// Whether it is a wrapper that does nothing but start commands, all of which are known.
    fn only_passes_on(&self, index: usize) -> bool {
        let invocation = &self.invocations[index];
        let passes = |wrapper: &crate::table::Wrapper| wrapper.transparent && wrapper.runs != Runs::Code;
        invocation.wrapper.is_some_and(passes)
            && invocation.descendants_end > index + 1
            && !policy::is_local(&invocation.arguments.words[0])
    }

    /// Whether every command of the line only reads.
    pub fn is_read_only(&self) -> bool {
        let reads = |(index, invocation): (usize, &Invocation)| {
            let known = invocation.arguments.words.first().is_some_and(|typed| !policy::is_local(typed));
            known && !invocation.has_writes() && (self.effect(index) == Effect::Read || self.only_passes_on(index))
        };
        self.unread.is_empty() && self.assigned.is_empty() && self.invocations.iter().enumerate().all(reads)
    }

    /// The id of the rule that best stands for the line in the ledger, or else its first program.
    pub fn label(&self) -> (Option<&str>, &str) {
        let heard = self.heard().filter(|&index| !self.only_passes_on(index));
        let mut first = None;
        for index in heard {
            let program = self.invocations[index].program();
            match self.handling(index) {
                Handling::Kept(rule) | Handling::Rewritten(rule, _) | Handling::Stopped(rule) => {
                    return (Some(&rule.id), program);
                }
                Handling::ReadBack([origin, ..]) => return (origin.rule.as_deref(), &origin.program),
                Handling::Unruled if self.is_innermost(index) && !program.is_empty() => return (None, program),
                handling => first = first.or(Some((handling.rule().map(|rule| rule.id.as_str()), program))),
            }
        }
        first.unwrap_or((None, ""))
    }

    /// What a rewrite does to each command.
    pub fn findings(&self, installed: bool) -> Vec<Finding> {
        let stopped = self.objection().is_some();
        let treatments = self.treatments_with_taps(Reach::usual(installed), Telling::AtTheEnd);
        let mut treatments: HashMap<_, _> = treatments.into_iter().collect();
        let finding = |(index, invocation): (usize, &Invocation)| {
            let policy = &self.met[index].policy;
            let policy = policy.met.first().copied().or(policy.exception);
            let met = policy.or(self.rule_in_force(index).map(|(met, _)| met));
            let reason = met.and_then(|met| met.rule.reason.clone());
            let has_lapsed = matches!(self.handling(index), Handling::ReadBack(_) | Handling::Stopped(_));
            let why = match (treatments.remove(&index), reason) {
                (_, Some(reason)) if policy.is_some() => reason,
                _ if stopped => String::new(),
                (Some(Treatment::Left(_)) | None, Some(reason)) if !has_lapsed => reason,
                (Some(treatment), _) => treatment.to_string(),
                (None, _) => String::new(),
            };
            Finding {
                command: invocation.display(),
                depth: invocation.surroundings.depth,
                rule: met.map(|met| met.rule.id.clone()),
                layer: met.map(|met| met.layer),
                action: met.map(|met| met.rule.action),
                why,
            }
        };
        let all = self.invocations.iter().enumerate().map(finding);
        all.filter(|finding| !finding.command.is_empty() || finding.rule.is_some()).collect()
    }
}
