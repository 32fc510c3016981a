//! Rewriting: which commands get the proxy or their compact form, and the edits that give it to them.

use std::ops::Range;

use super::Judged;
use super::invocation::Invocation;
use crate::shell::{Command, Dialect, Line, OUTER, Sink};
use crate::system::{is_own_name, is_own_word};
use crate::table::{Action, Form, Matched, Rule, Runs, Wrapper, stars_match};

/// With more functions and aliases than this, any name is taken for one, which keeps the time linear.
const MOST_SHADOWED: usize = 256;

/// A line with its edits made.
#[derive(Debug)]
pub struct Rewrite {
    pub line: String,
    /// The first rule that made an edit.
    pub rule: Option<String>,
    pub proxied: Vec<Proxied>,
}

/// A command that got the proxy.
#[derive(Debug)]
pub struct Proxied {
    /// Only the program, if the shell has any word to expand.
    pub words: Vec<String>,
    /// The command with those that feed it; empty if none does.
    pub pipeline: String,
}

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
}

impl Reach {
    pub fn usual(installed: bool) -> Self {
        if installed { Self::Ruled } else { Self::Compactable }
    }
}

/// Why a command of the line stays as it is, or what happens to it.
pub enum Treatment<'t> {
    Left(&'static str),
    Proxied(Option<&'t Rule>),
    Compacted(&'t Rule, Vec<Edit>),
}

type Edit = (Range<usize>, String);

impl<'t> Judged<'t> {
    /// `None` if nothing changes. `proxy` is the name to insert, or `None` where the binary is not installed.
    pub fn rewrite(&self, proxy: Option<&str>) -> Option<Rewrite> {
        self.rewrite_with(proxy.unwrap_or_default(), Reach::usual(proxy.is_some()))
    }

    pub fn rewrite_with(&self, proxy: &str, reach: Reach) -> Option<Rewrite> {
        let (mut edits, mut proxied, mut first_rule) = (Vec::new(), Vec::new(), None);
        for (index, treatment) in self.treatments(reach) {
            let invocation = &self.invocations[index];
            let rule = match treatment {
                Treatment::Left(_) => continue,
                Treatment::Compacted(rule, more) => {
                    edits.extend(more);
                    Some(rule)
                }
                Treatment::Proxied(rule) => {
                    let (start, words) = (invocation.spans[0].as_ref()?.start, &invocation.arguments.words);
                    let run = if is_own_word(&words[0]) { " run --" } else { "" };
                    edits.push((start..start, format!("{proxy}{run} ")));
                    let words = if invocation.fixed { words.clone() } else { words[..1].to_vec() };
                    proxied.push(Proxied { words, pipeline: self.pipeline(index) });
                    rule
                }
            };
            first_rule = first_rule.or(rule);
        }
        let rule = first_rule.map(|rule| rule.id.clone());
        (!edits.is_empty()).then(|| Rewrite { rule, line: edited(self.text, edits), proxied })
    }

    fn pipeline(&self, last: usize) -> String {
        let upstream = self.invocations[last].surroundings.input.upstream.clone();
        let mut text = String::new();
        for Invocation { arguments, surroundings, .. } in upstream.clone().chain([last]).map(|at| &self.invocations[at])
        {
            if !upstream.is_empty() && surroundings.parent.is_none() && !arguments.words.is_empty() {
                let joint = if surroundings.input.piped { " | " } else { "; " };
                text.extend([if text.is_empty() { "" } else { joint }, &shell_words::join(&arguments.words)]);
            }
        }
        text
    }

    /// The line without the prefix that a model has learnt to type, or `None` if there is none. With `only_misplaced`
    /// it comes off only where the output goes to a pipe or a file.
    pub fn without_proxy(&self, only_misplaced: bool) -> Option<String> {
        let line = self.line.as_ref().filter(|line| line.dialect == Dialect::Bash)?;
        let cut = |index: usize| {
            let (proxy, inner) = (&self.invocations[index], self.invocations.get(index + 1)?);
            let command = &line.commands[proxy.surroundings.command];
            let is_prefix = is_own_name(proxy.program()) && inner.surroundings.parent == Some(index);
            let cut = proxy.spans.first()?.as_ref()?.start..inner.spans.first()?.as_ref()?.start;
            // The words of a command in backticks do not know their place in the line.
            let placed =
                command.span.start <= cut.start && self.text.get(cut.clone())?.starts_with(&proxy.arguments.words[0]);
            let wanted = !only_misplaced || matches!(command.stdout, Sink::Pipe | Sink::Captured);
            (is_prefix && placed && wanted).then_some((cut, String::new()))
        };
        let edits: Vec<_> = self.roots().filter_map(cut).collect();
        (!edits.is_empty()).then(|| edited(self.text, edits))
    }

    /// What happens to each command of the line itself, by the index of its invocation.
    pub fn treatments(&self, reach: Reach) -> Vec<(usize, Treatment<'t>)> {
        let Some(line) = &self.line else { return Vec::new() };
        let whole_line = self.why_line_is_left();
        let form = if reach == Reach::Compactable { Form::Compact } else { self.table.settings.prefer };
        let may_be_in_this_shell =
            |&index: &usize| self.invocations[index].surroundings.parent.is_none() || !line.functions.is_empty();
        // In a loop, what follows a command also comes before it.
        let unsettled = (0..self.invocations.len())
            .filter(may_be_in_this_shell)
            .find(|&index| self.runs_unknown_code(index))
            .map(|at| if line.flat { at } else { 0 });
        // How many exact commands come before each invocation, so that a pipeline's stages are checked at once.
        let mut exact_before = vec![0];
        for index in 0..self.invocations.len() {
            exact_before.push(exact_before[index] + usize::from(self.is_exact(index)));
        }
        let any_exact = |range: Range<usize>| exact_before[range.end] > exact_before[range.start];
        let treat = |index: usize| {
            let invocation = &self.invocations[index];
            let command = &line.commands[invocation.surroundings.command];
            if let Some(why) = whole_line.or_else(|| why_command_is_left(line, command, invocation)) {
                return Treatment::Left(why);
            } else if unsettled.is_some_and(|at| at <= index) {
                return Treatment::Left("the shell reads code before it that may change what its name means");
            } else if any_exact(index..invocation.descendants_end) {
                return Treatment::Left("its output has to stay exact");
            } else if any_exact(invocation.surroundings.input.upstream.clone()) {
                return Treatment::Left("an earlier stage of its pipeline has to stay exact");
            }
            let Some((inner, rule, matched)) = self.rule_behind(index) else {
                let is_wanted = reach == Reach::Unknown && self.is_unknown_program(index);
                return if is_wanted { Treatment::Proxied(None) } else { Treatment::Left("no rule rewrites it") };
            };
            let wants_compact = rule.action == Action::Compact || form == Form::Compact;
            match rule
                .to
                .as_deref()
                .filter(|_| wants_compact)
                .map(|to| compact(&self.invocations[inner], rule, to, matched))
            {
                Some(Some(edits)) if edits.is_empty() => Treatment::Left("it is compact already"),
                Some(Some(edits)) => Treatment::Compacted(rule, edits),
                _ if rule.action == Action::Compact => Treatment::Left("the compact form does not fit these arguments"),
                _ if matches!(reach, Reach::Ruled | Reach::Unknown) => Treatment::Proxied(Some(rule)),
                _ => Treatment::Left("the proxy is not on PATH"),
            }
        };
        self.roots().map(|index| (index, treat(index))).collect()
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

    /// Whether it is a file to run, and neither it nor anything that it starts is to be kept from the proxy.
    fn is_unknown_program(&self, root: usize) -> bool {
        let Invocation { arguments, descendants_end, .. } = &self.invocations[root];
        let may_be_proxied = |wrapper: &Wrapper| wrapper.transparent || wrapper.runs == Runs::Code;
        let is_free = |index: usize| self.invocations[index].wrapper.is_none_or(may_be_proxied);
        // What is left after `rule_behind` are the rules that keep.
        let is_unknown = |index: usize| self.met[index].rewrite.is_none() && !self.only_passes_on(index);
        let typed = &arguments.words[0];
        (root..*descendants_end).all(is_free)
            && (root..*descendants_end).any(is_unknown)
            && (typed.contains('/') || which::which_global(typed).is_ok())
    }

    fn why_line_is_left(&self) -> Option<&'static str> {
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
        } else {
            self.assigned.iter().any(hides_proxy).then_some("the line replaces PATH, so the proxy might not be found")
        }
    }

    /// The first rewriting rule that this invocation meets, or one that it starts through transparent wrappers.
    fn rule_behind(&self, root: usize) -> Option<(usize, &'t Rule, Matched)> {
        let mut index = root;
        while index < self.invocations[root].descendants_end {
            let invocation = &self.invocations[index];
            match self.met[index].rewrite {
                Some((met, matched)) if met.rule.action != Action::Keep && invocation.surroundings.visible => {
                    return Some((index, met.rule, matched));
                }
                _ if invocation.wrapper.is_some_and(|wrapper| wrapper.transparent) => index += 1,
                _ => index = invocation.descendants_end,
            }
        }
        None
    }
}

fn why_command_is_left(line: &Line, command: &Command, invocation: &Invocation) -> Option<&'static str> {
    let program = command.words.first();
    let last_part = program.and_then(|word| word.parts.last());
    let named = matches!(last_part, Some(crate::shell::Part::Bare(text) | crate::shell::Part::Quoted(text)) if !text.is_empty());
    let shadowed = || {
        line.shadowed
            .iter()
            .take(MOST_SHADOWED)
            .any(|name| invocation.arguments.words.first() == Some(name) || is_own_name(name))
    };
    match (command.stdout, command.stderr) {
        _ if !named || invocation.spans.is_empty() => Some("it names no program"),
        _ if invocation.spans[0].is_none() => Some("it is another turn of the command before"),
        (Sink::Pipe, _) => Some("its output goes to a pipe"),
        (Sink::Captured | Sink::Null, _) => Some("its output does not reach the agent"),
        (Sink::Unknown, _) => Some("the line does not tell where its output goes"),
        (_, Sink::Captured | Sink::Pipe | Sink::Unknown) => Some("its error output is captured"),
        _ if command.background => Some("it runs in the background"),
        _ if line.shadowed.len() > MOST_SHADOWED || shadowed() => Some("a function or alias in the line has its name"),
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

fn edited(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(span, _)| span.start);
    let mut line = String::new();
    let mut copied = 0;
    for (span, replacement) in edits {
        line.extend([text.get(copied..span.start).unwrap_or_default(), &replacement]);
        copied = span.end.max(copied);
    }
    line + &text[copied..]
}
