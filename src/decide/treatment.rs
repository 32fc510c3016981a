//! Which commands get the proxy or their compact form, and why the others do not.

use std::fmt;
use std::ops::Range;

use super::Judged;
use super::handling::Handling;
use super::invocation::Invocation;
use super::rewrite::Role;
use super::tap::Filtering;
use super::wrapped::Passage;
use crate::shell::{Command, Dialect, Line, OUTER, Part, Sink};
use crate::system::is_own_name;
use crate::table::{Action, Form, Matched, Rule, Runs, stars_match};

/// With more functions and aliases than this, any name is taken for one, which keeps the time linear.
const MOST_SHADOWED: usize = 256;
/// These say where our settings and stores are.
const HOME_VARIABLES: [&str; 3] = ["HOME", "XDG_STATE_HOME", "RTK_LIKE_HOME"];

/// Which commands are rewritten.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// Those with a compact form: the proxy is not installed.
    Compactable,
    /// Those whose rule or settings want the compact form: the output has another way to the condenser.
    Compact,
    /// Those that a rule is about.
    Ruled,
    /// Scripts and programs that no rule knows, too: the output has no other way to the condenser.
    Unknown,
    /// The same, but no compact form is given: the host has approved the line as it stands.
    Approved,
    /// None: the line's output is condensed as a whole.
    Nothing,
}

impl Reach {
    pub fn usual(installed: bool) -> Self {
        if installed { Self::Ruled } else { Self::Compactable }
    }
}

/// Why a command of the line stays as it is, or what happens to it.
pub enum Treatment<'t> {
    Left(&'static str),
    Proxied(Option<&'t Rule>, Role),
    Compacted(&'t Rule, Vec<Edit>),
}

pub type Edit = (Range<usize>, String);

impl fmt::Display for Treatment<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Left(why) => write!(f, "stays as it is: {why}"),
            Self::Compacted(..) => f.write_str("gets its compact form"),
            Self::Proxied(_, Role::Plain | Role::AfterTap { .. }) => f.write_str("goes through the proxy"),
            Self::Proxied(_, Role::Tap { filtering: Filtering::Selects, .. }) => {
                f.write_str("is recorded on its way to the filter, on Claude Code and Codex")
            }
            Self::Proxied(_, Role::Tap { filtering: Filtering::Hides, .. }) => {
                f.write_str("has its exit status noted on Claude Code and Codex; the filter may hide a secret")
            }
        }
    }
}

impl<'t> Judged<'t> {
    /// What happens to each command of the line itself, by the index of its invocation.
    pub fn treatments(&self, reach: Reach) -> Vec<(usize, Treatment<'t>)> {
        let Some(line) = &self.line else { return Vec::new() };
        let whole_line = self.why_line_is_left();
        let unsettled = self.first_unsettled(line);
        let exact = self.exact_commands();
        let mut treatments = Vec::new();
        for index in self.roots() {
            let invocation = &self.invocations[index];
            let command = &line.commands[invocation.surroundings.command];
            let why = whole_line.or_else(|| why_command_is_left(line, command, invocation));
            let treatment = if let Some(why) = why {
                Treatment::Left(why)
            } else if unsettled.is_some_and(|at| at <= index) {
                Treatment::Left("the shell reads code before it that may change what its name means")
            } else if invocation.passage == Passage::Terminal {
                Treatment::Left("it asks for a terminal")
            } else if exact.any_in(self.family(index)) {
                Treatment::Left("its output has to stay exact")
            } else if exact.any_in(invocation.surroundings.input.upstream.clone()) {
                Treatment::Left("an earlier stage of its pipeline has to stay exact")
            } else {
                self.treatment_by_rule(index, reach)
            };
            treatments.push((index, treatment));
        }
        treatments
    }

    /// The treatment of a command that nothing in the line keeps from being rewritten.
    fn treatment_by_rule(&self, root: usize, reach: Reach) -> Treatment<'t> {
        if reach == Reach::Nothing {
            return Treatment::Left("it is condensed with the rest of the line");
        }
        let Some(inner) = self.behind(root).into_iter().find(|&index| self.is_worth_condensing(index)) else {
            if matches!(reach, Reach::Unknown | Reach::Approved) && self.is_unknown_program(root) {
                return Treatment::Proxied(None, Role::Plain);
            }
            return Treatment::Left("no rule rewrites it");
        };
        let handling = self.handling(inner);
        if let Handling::Rewritten(rule, matched) = handling
            && reach != Reach::Approved
            && let Some(treatment) = self.compact_treatment(inner, rule, matched, reach)
        {
            return treatment;
        }
        match reach {
            Reach::Ruled | Reach::Unknown | Reach::Approved => Treatment::Proxied(handling.rule(), Role::Plain),
            Reach::Compactable | Reach::Compact | Reach::Nothing => Treatment::Left("the proxy is not on PATH"),
        }
    }

    /// `None` if the command is to get the proxy instead.
    fn compact_treatment(&self, index: usize, rule: &'t Rule, matched: Matched, reach: Reach) -> Option<Treatment<'t>> {
        let invocation = &self.invocations[index];
        let is_required = rule.action == Action::Compact;
        let is_wanted = is_required || reach == Reach::Compactable || self.table.settings.prefer == Form::Compact;
        let to = rule.to.as_deref()?;
        if !is_wanted {
            return None;
        }
        if invocation.surroundings.remote {
            // The program there may be another release, with other options.
            return is_required.then_some(Treatment::Left("a command that runs elsewhere gets no compact form"));
        }
        match compact(invocation, rule, to, matched) {
            Some(edits) if edits.is_empty() => Some(Treatment::Left("it is compact already")),
            Some(edits) => Some(Treatment::Compacted(rule, edits)),
            None => is_required.then_some(Treatment::Left("the compact form does not fit these arguments")),
        }
    }

    fn is_worth_condensing(&self, index: usize) -> bool {
        self.invocations[index].surroundings.visible
            && matches!(self.handling(index), Handling::Rewritten(..) | Handling::Stopped(_) | Handling::ReadBack(_))
    }

    /// The invocation, and those that it starts through wrappers in front of which the proxy may stand.
    pub(super) fn behind(&self, root: usize) -> Vec<usize> {
        let (mut reached, mut index) = (Vec::new(), root);
        while index < self.invocations[root].descendants_end {
            reached.push(index);
            let invocation = &self.invocations[index];
            index = if invocation.passage == Passage::Open { index + 1 } else { invocation.descendants_end };
        }
        reached
    }

    /// Whether it is a file to run, and neither it nor anything that it starts is to be kept from the proxy.
    fn is_unknown_program(&self, root: usize) -> bool {
        let mut has_an_unknown = false;
        for index in self.family(root) {
            let Invocation { wrapper, passage, .. } = &self.invocations[index];
            if wrapper.is_some_and(|wrapper| *passage != Passage::Open && wrapper.runs != Runs::Code) {
                return false;
            }
            let only_passes_on = self.only_passes_on(index) || wrapper.is_some_and(|wrapper| wrapper.relays);
            has_an_unknown |= matches!(self.handling(index), Handling::Unruled) && !only_passes_on;
        }
        let typed = &self.invocations[root].arguments.words[0];
        has_an_unknown && (typed.contains('/') || which::which_global(typed).is_ok())
    }

    /// The first invocation whose name may have been given another meaning by code that the line does not show.
    pub(super) fn first_unsettled(&self, line: &Line) -> Option<usize> {
        let first = (0..self.invocations.len()).find(|&index| {
            let may_be_in_this_shell =
                self.invocations[index].surroundings.parent.is_none() || !line.functions.is_empty();
            may_be_in_this_shell && self.runs_unknown_code(index)
        })?;
        // In a loop, what follows a command also comes before it.
        Some(if line.flat { first } else { 0 })
    }

    /// Whether it has the line's own shell run code that the line does not show.
    fn runs_unknown_code(&self, index: usize) -> bool {
        let Invocation { arguments, fixed, .. } = &self.invocations[index];
        let is_activation =
            |path: &String| self.table.lists().activation_scripts.iter().any(|it| stars_match(it, path));
        match arguments.program() {
            "source" | "." => !arguments.words.get(1).is_some_and(is_activation),
            "eval" => !fixed,
            _ => false,
        }
    }

    pub(super) fn why_line_is_left(&self) -> Option<&'static str> {
        let hides_proxy =
            |(name, value): &(String, String)| name == "PATH" && !value.contains(&format!("{OUTER}PATH}}"));
        if self.line.as_ref().is_some_and(|line| line.dialect != Dialect::Bash) {
            Some("only bash is rewritten")
        } else if self.is_proxied() {
            Some("the line is proxied already")
        } else if self.wants_raw() {
            Some("condensing is off, by `off` or RTK_LIKE_RAW")
        } else if !self.unread.is_empty() {
            Some("part of the line could not be followed")
        } else if self.assigned.iter().any(|(name, _)| HOME_VARIABLES.contains(&name.as_str())) {
            Some("the line moves the home folder, where the proxy keeps its originals")
        } else {
            self.assigned.iter().any(hides_proxy).then_some("the line replaces PATH, so the proxy might not be found")
        }
    }
}

fn why_command_is_left(line: &Line, command: &Command, invocation: &Invocation) -> Option<&'static str> {
    why_name_is_left(line, command, invocation).or_else(|| why_output_is_left(command))
}

/// Why the proxy cannot start what the command's first word stands for.
pub fn why_name_is_left(line: &Line, command: &Command, invocation: &Invocation) -> Option<&'static str> {
    let last_part = command.words.first().and_then(|word| word.parts.last());
    let is_named = matches!(last_part, Some(Part::Bare(text) | Part::Quoted(text)) if !text.is_empty());
    let program = invocation.arguments.words.first();
    if !is_named || invocation.spans.is_empty() {
        Some("it names no program")
    } else if invocation.spans[0].is_none() {
        Some("it is another turn of the command before")
    } else if line.shadowed.len() > MOST_SHADOWED
        || line.shadowed.iter().any(|name| program == Some(name) || is_own_name(name))
    {
        Some("a function or alias in the line has its name")
    } else {
        None
    }
}

/// Why the proxy's own text might reach something other than the agent.
pub fn why_output_is_left(command: &Command) -> Option<&'static str> {
    match (command.stdout, command.stderr) {
        (Sink::Pipe, _) => Some("its output goes to a pipe"),
        (Sink::Captured | Sink::Null, _) => Some("its output does not reach the agent"),
        (Sink::Unknown, _) => Some("the line does not tell where its output goes"),
        (_, Sink::Captured | Sink::Pipe | Sink::Unknown) => Some("its error output is captured"),
        _ if command.background => Some("it runs in the background"),
        _ => None,
    }
}

/// The edits that turn a command into a rule's `to`; `None` if its words cannot be told apart in the line.
fn compact(invocation: &Invocation, rule: &Rule, to: &str, matched: Matched) -> Option<Vec<Edit>> {
    let arguments = &invocation.arguments;
    let wanted = shell_words::split(to).ok()?;
    let (first, last) = (invocation.spans[0].clone()?, invocation.spans[matched.last_word].clone()?);
    let named = arguments.operands.iter().take_while(|&&index| index <= matched.last_word);
    let named: Vec<_> =
        [arguments.program()].into_iter().chain(named.map(|&index| arguments.words[index].as_str())).collect();
    if wanted.len() < named.len() || wanted.iter().zip(&named).any(|(wanted, named)| wanted != named) {
        // Another command altogether. Options among the replaced words would be lost, unless the rule names them.
        let as_typed = rule.patterns.0.iter().any(|pattern| pattern.arguments.len() == matched.last_word);
        return as_typed.then(|| vec![(first.start..last.end, to.to_owned())]);
    }
    let flags = &wanted[named.len()..];
    if flags.iter().all(|flag| arguments.words.contains(flag)) {
        return Some(Vec::new());
    }
    // Taken from `to` as it was written, since quoting them afresh would turn `--tb=short` into `'--tb=short'`.
    let written = crate::shell::parse(to).ok()?.commands.pop()?.words.get(named.len())?.span.start;
    Some(vec![(last.end..last.end, format!(" {}", &to[written..]))])
}
