//! Finds the rules that load, but that no command can meet.

use super::operation::Act;
use super::pattern::{Glob, Pattern};
use super::schema::{Action, Effect, Rule};
use super::{Layer, Table, is_one_of};
use crate::shell::{Dialect, split_assignment};

const OPERATORS: [&str; 8] = ["|", "||", "&&", "&", ">", ">>", "<", "2>&1"];
const ANCHORS: [&str; 5] = ["$PROJECT", "$CONFIG", "$STATE", "$SYSTEM", "$CACHES"];

/// Why the rule, or one of its patterns, can never match, with what to write.
pub fn why_never(table: &Table, rule: &Rule) -> Option<String> {
    let by_pattern = rule.patterns.0.iter().find_map(|pattern| of_pattern(table, rule, pattern));
    by_pattern
        .or_else(|| of_arguments(table, rule))
        .or_else(|| of_paths(rule))
        .or_else(|| of_target(table, rule))
        .or_else(|| of_environment(rule))
}

fn of_program(program: &str) -> Option<String> {
    if program.contains('(') && !program.starts_with('(') {
        let advice = "Write the command alone, as in `match = \"git push\"`, or use `rules import`";
        Some(format!("`Bash(…)` is Claude Code's way to write a rule. {advice}"))
    } else if split_assignment(program).is_some() {
        Some(format!("`{program}` is no program; use the key `env`"))
    } else if program.starts_with('^') || program.contains(['|', '\\']) || program.starts_with(".*") {
        Some(is_a_regex(program))
    } else if program.starts_with('-') || (program.ends_with(":*") && !program.contains("::")) {
        Some(format!("no program is called `{program}`; further arguments may follow any pattern"))
    } else if program.starts_with('~') {
        None
    } else {
        of_word(program)
    }
}

fn of_word(word: &str) -> Option<String> {
    if (word.starts_with('(') && word.contains('|')) || (word.len() > 1 && word.ends_with('$')) {
        Some(is_a_regex(word))
    } else if word.contains('{') && word.contains(',') && !word.contains('}') {
        Some(format!("the list in `{word}` is not closed; write it without blanks, as in `{{push,pull}}`"))
    } else if word.len() > 1 && word.ends_with(';') && !word.contains(' ') && word.starts_with(char::is_lowercase) {
        Some(format!("a pattern is about one command, so `{word}` is no word of it; give a list of patterns"))
    } else if word == "~" || word.starts_with("~/") || word.starts_with("$HOME") {
        Some(format!("a command gets `{word}` expanded; use `paths`, which knows `~`"))
    } else {
        None
    }
}

fn is_a_regex(word: &str) -> String {
    format!("`{word}` is a regular expression, and `match` takes globs such as `git {{push,pull}}`")
}

fn of_environment(rule: &Rule) -> Option<String> {
    let is_empty = |glob: &Glob| glob.alternatives().all(str::is_empty);
    if let Some(name) = rule.env.keys().find(|name| name.is_empty() || name.contains(['$', '=', ' '])) {
        return Some(format!("no variable is called `{name}`; write its bare name"));
    }
    let mut globs = rule.env.values().chain(&rule.branch).chain(&rule.target);
    globs.any(is_empty).then(|| "no variable, branch or target fits an empty glob; `*` fits any".to_owned())
}

fn of_pattern(table: &Table, rule: &Rule, pattern: &Pattern) -> Option<String> {
    let words = pattern.arguments.iter().flat_map(Glob::alternatives);
    if let Some(why) = pattern.program.alternatives().find_map(of_program).or_else(|| words.clone().find_map(of_word)) {
        return Some(why);
    }
    if let Some(operator) = words.clone().find(|word| OPERATORS.contains(word)) {
        return Some(format!(
            "a pattern is about one command, which never gets `{operator}` as a word; see `feeds`, `runs_output_of`, `writes` and `after`"
        ));
    }
    // `npm run test:*` and `rake db:*` are real, so this goes by the subcommands that the table knows, and yields to an example.
    let pasted = words.clone().last().filter(|_| rule.examples.matching.is_empty())?;
    let (pasted, ending) = [":*", ".*"].into_iter().find_map(|ending| Some((pasted.strip_suffix(ending)?, ending)))?;
    let is_an_option = pasted.starts_with('-') && !pasted.contains('=');
    let is_pasted = is_an_option || (words.count() == 1 && is_a_known_subcommand(table, pattern, pasted));
    if !is_pasted {
        return None;
    }
    Some(format!(
        "`{pasted}{ending}` does not fit `{pasted}`. Write `{pasted}`, since further arguments may follow; if it is meant so, add an example"
    ))
}

/// Not so for a program that has subcommands with colons, nor for a build or a test, which a project may have several of.
fn is_a_known_subcommand(table: &Table, pattern: &Pattern, word: &str) -> bool {
    let mut is_known = false;
    for known in table.all_rules().into_iter().filter(|known| known.layer == Layer::BuiltIn) {
        let is_of_the_program =
            |other: &&Pattern| other.program.alternatives().any(|it| it != "*" && pattern.program.matches(it));
        let firsts = known.rule.patterns.0.iter().filter(is_of_the_program).filter_map(|other| other.arguments.first());
        for subcommand in firsts.flat_map(Glob::alternatives) {
            if subcommand.starts_with(&format!("{word}:")) || (subcommand == word && known.rule.effect == Effect::Build)
            {
                return false;
            }
            is_known |= subcommand == word;
        }
    }
    is_known
}

fn of_arguments(table: &Table, rule: &Rule) -> Option<String> {
    if rule.min_operands.zip(rule.max_operands).is_some_and(|(least, most)| least > most) {
        return Some("`min_operands` is more than `max_operands`".to_owned());
    }
    let has_a_blank =
        |glob: &&str| glob.starts_with('-') && glob.split('=').next().is_some_and(|name| name.contains(' '));
    if let Some(glob) = rule.with.iter().flat_map(Glob::alternatives).find(has_a_blank) {
        return Some(format!(
            "each entry of `with` is one argument, and `{glob}` is several; an option with its value is `--name=value`"
        ));
    }
    let is_waivable = rule.action.is_policy() && rule.action != Action::Replace && !rule.always && rule.does.is_empty();
    for pattern in &rule.patterns.0 {
        let tools: Vec<_> =
            pattern.program.alternatives().flat_map(|name| table.tools(name, Dialect::Bash, false)).collect();
        let is_harmless =
            |word: &str| tools.iter().any(|tool| tool.subcommands.is_none() && is_one_of(tool.harmless.as_ref(), word));
        for needed in pattern.arguments.iter().filter(|glob| glob.is_an_option()).chain(&rule.with) {
            let name = needed.alternatives().next().unwrap_or_default();
            if needed.alternatives().all(|word| rule.unless.iter().any(|glob| glob.matches(word))) {
                return Some(format!("it needs `{name}`, which its `unless` rules out"));
            } else if is_waivable
                && pattern.program.alternatives().count() == 1
                && needed.alternatives().all(is_harmless)
            {
                return Some(format!("policy lets a command with `{name}` pass; add `always = true`"));
            }
        }
    }
    None
}

fn of_paths(rule: &Rule) -> Option<String> {
    let is_no_change = |act: &Act| matches!(act, Act::List | Act::Print | Act::Make | Act::Switch | Act::MaySwitch);
    if !rule.does.is_empty() && rule.does.iter().all(is_no_change) {
        return Some("its `does` has only acts that rules are not told of".to_owned());
    }
    let mut globs = rule.paths.iter().chain(&rule.writes).chain(&rule.reads).flat_map(Glob::alternatives);
    globs.find_map(|glob| match glob.split('/').next().unwrap_or_default() {
        "." | ".." => {
            Some(format!("paths are resolved before they are compared, so none is `{glob}`; start with `$PROJECT/`"))
        }
        anchor if anchor.starts_with('$') && !ANCHORS.contains(&anchor) => {
            Some(format!("a path cannot start with `{anchor}`, only with `~`, `$PROJECT`, `$CONFIG` or `$STATE`"))
        }
        _ => None,
    })
}

fn of_target(table: &Table, rule: &Rule) -> Option<String> {
    rule.target.as_ref()?;
    let has_none = |name: &&str| {
        !name.contains('*') && table.tools(name, Dialect::Bash, false).iter().all(|tool| tool.target.is_none())
    };
    let program = rule.patterns.programs().flat_map(Glob::alternatives).find(has_none)?;
    Some(format!("no `[[tool]]` says where the `target` of `{program}` is"))
}
