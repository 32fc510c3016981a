//! Turns a command's words into those of a `replace` rule's `to`. What the pattern does not name carries over.

use super::conditions::Subject;
use crate::table::{Arguments, Glob, Opt, Pattern, Rule, Table};

/// The words of a command that a pattern has named.
#[derive(Default)]
struct Named<'a> {
    operands: Vec<usize>,
    /// Each with whether the pattern names its value too.
    options: Vec<(&'a Opt, bool)>,
}

/// For each word, its new text as it is to be written; an empty one goes, and `None` stays as it is.
pub fn reworded(arguments: &Arguments, rule: &Rule) -> Option<Vec<Option<String>>> {
    let to = rule.to.as_deref()?;
    let syntax = crate::shell::parse(to).ok()?.commands.pop()?;
    let mut new_words: Vec<&str> = syntax.words.iter().map(|word| word.source(to)).collect();
    let named = rule.patterns.0.iter().find_map(|pattern| named(arguments, pattern))?;
    let mut words = vec![None; arguments.words.len()];
    // An option that ends `to` takes the place of the pattern's last, so that a value after that one stays its value.
    let heir = named.options.last().filter(|(_, with_value)| !with_value).map(|(option, _)| *option);
    let heir = heir.and_then(|option| Some((option, new_words.pop_if(|last| last.starts_with('-'))?)));
    for &(option, with_value) in &named.options {
        let successor = heir.filter(|(last, _)| std::ptr::eq(*last, option)).map(|(_, new)| new);
        drop_option(arguments, option, with_value, successor, &mut words)?;
    }
    for &operand in &named.operands {
        words[operand] = Some(String::new());
    }
    // The options in front of a subcommand stay in front of the word that takes its place.
    let leading = new_words.iter().take_while(|word| !word.starts_with('-')).count();
    let is_the_same_program = new_words.first().is_some_and(|program| arguments.names().contains(program));
    let in_front = if is_the_same_program { 1 } else { leading.saturating_sub(named.operands.len()).max(1) };
    let (front, rest) = new_words.split_at_checked(in_front)?;
    let Some((&last, earlier)) = named.operands.split_last() else {
        words[0] = Some(new_words.join(" "));
        return Some(words);
    };
    let repeated = earlier.iter().zip(rest).take_while(|&(&operand, new)| arguments.words[operand] == *new).count();
    for &operand in &earlier[..repeated] {
        words[operand] = None;
    }
    (words[0], words[last]) = (Some(front.join(" ")), Some(rest[repeated..].join(" ")));
    Some(words)
}

fn named<'a>(arguments: &'a Arguments, pattern: &Pattern) -> Option<Named<'a>> {
    let matched = arguments.matches(pattern)?;
    let mut operands = arguments.operands.iter().copied().take_while(|&index| index <= matched.last_word);
    let (mut named, mut wanted) = (Named::default(), pattern.arguments.iter().peekable());
    while let Some(glob) = wanted.next() {
        if !glob.is_an_option() {
            named.operands.push(operands.find(|&index| glob.matches_caseless(&arguments.words[index]))?);
            continue;
        }
        for option in arguments.options.iter().filter(|option| names(glob, option, arguments)) {
            let value = option.value.as_ref().or(arguments.words.get(option.word + 1));
            let has_value = glob.alternatives().any(|glob| glob.contains('='))
                || wanted
                    .next_if(|next| !next.is_an_option() && option_takes(next, value, option, arguments))
                    .is_some();
            named.options.push((option, has_value));
        }
    }
    Some(named)
}

/// Whether the glob is this option, or a bundle with its letter.
fn names(glob: &Glob, option: &Opt, arguments: &Arguments) -> bool {
    let letter = option.name.strip_prefix('-').filter(|letter| letter.len() == 1);
    let is_a_bundle_with_it =
        |bundle: &str| !bundle.starts_with("--") && letter.is_some_and(|letter| bundle.contains(letter));
    glob.matches(&option.name)
        || option.value.as_ref().is_some_and(|value| glob.matches(&format!("{}={value}", option.name)))
        || (glob.alternatives().any(is_a_bundle_with_it) && !arguments.options.iter().any(|it| glob.matches(&it.name)))
}

/// Whether the pattern's next word is this option's value. The word after an option that has none is an operand.
fn option_takes(next: &Glob, value: Option<&String>, option: &Opt, arguments: &Arguments) -> bool {
    value.is_some_and(|value| next.matches(value))
        && (option.value.is_some() || arguments.may_be_value(option.word + 1))
}

/// `None` if the option cannot be taken out without changing what the other words mean.
fn drop_option(
    arguments: &Arguments,
    option: &Opt,
    with_value: bool,
    successor: Option<&str>,
    words: &mut [Option<String>],
) -> Option<()> {
    let typed = words[option.word].clone().unwrap_or_else(|| arguments.words[option.word].clone());
    let is_bundled = arguments.options.iter().filter(|other| other.word == option.word).count() > 1;
    let attached = option.value.as_deref().filter(|value| typed != option.name && typed.ends_with(value));
    if (is_bundled && option.value.is_some()) || (option.value.is_some() && !with_value && successor.is_none()) {
        return None;
    }
    let rest = if is_bundled { typed.replacen(&option.name[1..], "", 1) } else { String::new() };
    let kept_value = attached.filter(|_| !with_value).map(|value| shell_words::quote(value).into_owned());
    let pieces = [Some(rest.as_str()).filter(|rest| rest.len() > 1), successor, kept_value.as_deref()];
    words[option.word] = Some(pieces.into_iter().flatten().collect::<Vec<_>>().join(" "));
    if with_value && attached.is_none() {
        *words.get_mut(option.word + 1)? = Some(String::new());
    }
    Some(())
}

/// Whether these words are all of a wrapper's, as `uv run` is and `uv` is not.
pub fn is_a_runner(table: &Table, words: &str) -> bool {
    let arguments = Arguments::read(words.split_whitespace().map(str::to_owned).collect(), &[]);
    table.wrappers(&arguments.names()).any(|wrapper| arguments.matches_any(&wrapper.patterns).is_some())
}

fn pattern_of(words: &[String]) -> Option<Pattern> {
    let (program, rest) = words.split_first()?;
    Some(Pattern { program: Glob::new(program), arguments: rest.iter().map(|word| Glob::new(word)).collect() })
}

impl Subject<'_> {
    /// Whether the command is what the rule makes of it, as the `pytest` of `uv run pytest` is for a rule from the
    /// one to the other.
    pub fn is_replaced_already(&self, rule: &Rule) -> bool {
        let Some(words) = rule.to.as_deref().and_then(|to| shell_words::split(to).ok()) else { return false };
        let own = self.invocation();
        let runner =
            words.iter().position(|word| own.arguments.names().contains(&word.as_str())).map(|at| &words[..at]);
        if let Some(runner) = runner.filter(|runner| is_a_runner(self.table, &runner.join(" "))).and_then(pattern_of) {
            let mut starters = std::iter::successors(Some(own), |it| self.all.get(it.surroundings.parent?)).skip(1);
            return starters.any(|starter| starter.arguments.matches(&runner).is_some());
        }
        // `git push` is no new form of `git push --force`, though that fits it: the rule would not meet its own result.
        pattern_of(&words).is_some_and(|new_form| own.arguments.matches(&new_form).is_some())
            && Arguments::read(words, &own.tools).matches_any(&rule.patterns).is_some()
    }
}
