//! Reads a command's words as its program would, and matches patterns against them.

use std::ops::Range;

use super::glob::{is_one_of, path_ends_with};
use super::pattern::{Glob, Pattern, Patterns};
use super::tool::Tool;

/// A command's words, sorted into options and operands.
#[derive(Clone, Debug, Default)]
pub struct Arguments {
    pub words: Vec<String>,
    pub options: Vec<Opt>,
    /// Indices into `words`.
    pub operands: Vec<usize>,
    /// The index of the `--` after which nothing is an option.
    end_of_options: Option<usize>,
    /// Whether the table says which of the program's options take a value.
    declared: bool,
    ignores_case: bool,
    typed_name: String,
    /// The program's usual name, if it was called by another.
    usual_name: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Opt {
    pub name: String,
    pub value: Option<String>,
    /// The index of the word that it starts in.
    pub word: usize,
}

/// Where a pattern matched.
#[derive(Clone, Copy, Debug)]
pub struct Matched {
    /// The index of the last word that the pattern named in order.
    pub last_word: usize,
}

/// What Windows finds a program without.
const EXTENSIONS: [&str; 4] = ["exe", "cmd", "bat", "com"];

/// A program's name without its folder, the version in `prisma@5`, Windows' `.exe` and the `=` of zsh's `=git`.
pub fn program_name(word: &str) -> &str {
    let name = file_name(word);
    let name = name.split('@').next().filter(|name| !name.is_empty()).unwrap_or(name);
    let stem = name.rsplit_once('.').filter(|(_, end)| EXTENSIONS.iter().any(|it| it.eq_ignore_ascii_case(end)));
    Some(stem.map_or(name, |(stem, _)| stem).trim_start_matches('=')).filter(|bare| !bare.is_empty()).unwrap_or(name)
}

fn file_name(word: &str) -> &str {
    word.rsplit(['/', '\\']).next().unwrap_or(word)
}

/// The options in `/s/q` or `/p:x`, if the word is such. Git Bash needs the first slash doubled.
fn slashed(word: &str, index: usize) -> Option<Vec<Opt>> {
    let (names, value) = word.strip_prefix('/')?.split_once(':').map_or((word, None), |(names, it)| (names, Some(it)));
    let option = |name: &str| Opt { name: format!("-{name}"), value: value.map(str::to_owned), word: index };
    let names: Vec<_> = names.split('/').filter(|name| !name.is_empty()).collect();
    // `/c/Users` is a path.
    (names.len() == 1 || names.iter().all(|name| name.len() == 1)).then(|| names.into_iter().map(option).collect())
}

/// The long option that `name` begins, if it begins only one.
fn in_full<'t>(name: &str, tools: &[&'t Tool]) -> Option<&'t str> {
    let long = tools.iter().filter_map(|tool| tool.long.as_ref()).flat_map(Glob::alternatives);
    let mut begun = long.filter(|long| name.starts_with("--") && long.starts_with(name));
    begun.next().filter(|first| begun.all(|other| other == *first))
}

/// Reads the option word at `index` into `options`, and gives the index of the next word.
pub fn read_option(
    words: &[String],
    index: usize,
    single_dash: bool,
    takes_value: impl Fn(&str) -> bool,
    options: &mut Vec<Opt>,
) -> usize {
    let word = words[index].as_str();
    let mut push = |name: &str, attached: Option<&str>| {
        let follows = attached.is_none() && takes_value(name);
        let value = if follows { words.get(index + 1).cloned() } else { attached.map(str::to_owned) };
        options.push(Opt { name: name.to_owned(), value, word: index });
        index + 1 + usize::from(follows)
    };
    if single_dash || word.starts_with("--") || takes_value(word) {
        let (name, value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        return push(name, value);
    }
    // A real bundle is short; the cap keeps a long word from becoming a million options.
    for (at, letter) in word.char_indices().skip(1).take(32) {
        let (name, rest) = (format!("-{letter}"), &word[at + letter.len_utf8()..]);
        if takes_value(&name) || rest.starts_with('=') {
            return push(&name, Some(rest.strip_prefix('=').unwrap_or(rest)).filter(|_| !rest.is_empty()));
        } else if !letter.is_ascii_alphanumeric() && letter != '?' {
            break;
        }
        push(&name, None);
    }
    index + 1
}

impl Tool {
    pub fn holds_for(&self, subcommand: Option<&str>) -> bool {
        self.subcommands.as_ref().is_none_or(|glob| subcommand.is_some_and(|word| glob.matches(word)))
    }
}

impl Arguments {
    /// Reading stops here. Whoever reads has to take a command with so many for one that cannot be judged.
    pub const MOST_OPTIONS: usize = 50_000;

    /// `tools` are the table's entries for the program.
    pub fn read(words: Vec<String>, tools: &[&Tool]) -> Self {
        let declared = tools.iter().any(|tool| tool.global.is_some() || tool.values.is_some());
        let single_dash = tools.iter().any(|tool| tool.single_dash);
        let usual_name = tools.iter().find_map(|tool| tool.is.clone());
        let typed_name = words.first().map_or("", |word| program_name(word)).to_owned();
        let (slash, ignores_case) = (tools.iter().any(|tool| tool.slash), tools.iter().any(|tool| tool.ignores_case));
        let mut read = Self { declared, ignores_case, typed_name, usual_name, ..Self::default() };
        let mut index = 1;
        while let Some(word) = words.get(index).filter(|_| read.options.len() < Self::MOST_OPTIONS) {
            let is_group = |index: usize| tools.iter().any(|tool| is_one_of(tool.groups.as_ref(), &words[index]));
            let leading = match read.operands.as_slice() {
                [first] => is_group(*first),
                operands => operands.is_empty(),
            };
            if slash && let Some(options) = slashed(word, index).filter(|options| !options.is_empty()) {
                read.options.extend(options);
                index += 1;
            } else if read.end_of_options.is_some() || !word.starts_with('-') || word == "-" {
                if !(leading && tools.iter().any(|tool| is_one_of(tool.skip.as_ref(), word))) {
                    read.operands.push(index);
                }
                index += 1;
            } else if word == "--" {
                read.end_of_options = Some(index).filter(|_| !tools.iter().any(|tool| tool.forwards));
                index += 1;
            } else {
                let subcommand = read.operands.first().map(|&first| words[first].as_str());
                let tools: Vec<&Tool> = tools.iter().copied().filter(|tool| tool.holds_for(subcommand)).collect();
                let takes_value = |name: &str| {
                    let name = in_full(name, &tools).unwrap_or(name);
                    let takes = |glob: &Option<Glob>| is_one_of(glob.as_ref(), name);
                    let is_glued =
                        |tool: &Tool| takes(&tool.glued) && word.len() > name.len() && word.starts_with(name);
                    tools.iter().any(|tool| takes(&tool.values) || is_glued(tool) || (leading && takes(&tool.global)))
                };
                index = read_option(&words, index, single_dash, takes_value, &mut read.options);
                if let Some(option) = read.options.last_mut()
                    && let Some(name) = in_full(&option.name, &tools)
                {
                    name.clone_into(&mut option.name);
                }
            }
        }
        read.words = words;
        read
    }

    pub fn program(&self) -> &str {
        self.usual_name.as_deref().unwrap_or(&self.typed_name)
    }

    /// The name as typed and the usual one, which are mostly the same.
    pub fn names(&self) -> [&str; 2] {
        [&self.typed_name, self.program()]
    }

    fn fits(&self, glob: &Glob, word: &str) -> bool {
        if self.ignores_case { glob.matches_caseless(word) } else { glob.matches(word) }
    }

    pub fn subcommand(&self) -> Option<&str> {
        self.operands.first().map(|&first| self.words[first].as_str())
    }

    /// The operands, as text.
    pub fn texts<'a>(&'a self, operands: &'a [usize]) -> impl DoubleEndedIterator<Item = &'a str> + Clone {
        operands.iter().map(|&index| self.words[index].as_str())
    }

    /// The values of such options, and what follows such a beginning of an operand, as `of=` is.
    pub fn values<'a>(&'a self, glob: &'a Glob) -> impl Iterator<Item = &'a str> {
        let of_options = self.options.iter().filter(|option| self.fits(glob, &option.name));
        let of_operands = self.texts(&self.operands).filter_map(|operand| {
            let (name, value) = operand.split_at(operand.find('=')? + 1);
            self.fits(glob, name).then_some(value)
        });
        of_options.filter_map(|option| option.value.as_deref()).chain(of_operands)
    }

    /// Takes these words for another command's, and so for no argument of this one.
    pub fn disown(&mut self, words: &[Range<usize>]) {
        let is_own =
            |index: usize| words.get(words.partition_point(|run| run.end <= index)).is_none_or(|run| index < run.start);
        self.operands.retain(|&index| is_own(index));
        self.options.retain(|option| is_own(option.word));
    }

    /// Whether this operand stands after `--`.
    pub fn is_after_options(&self, index: usize) -> bool {
        self.end_of_options.is_some_and(|end| end < index)
    }

    /// The indices of the operands after the match.
    pub fn further(&self, matched: Matched) -> &[usize] {
        &self.operands[self.operands.partition_point(|&index| index <= matched.last_word)..]
    }

    /// Whether an option, or an operand after the match, fits the glob.
    pub fn has(&self, glob: &Glob, matched: Matched) -> bool {
        let mut operands = self.further(matched).iter().map(|&index| &self.words[index]);
        self.has_option(glob) || operands.any(|operand| !operand.starts_with('-') && self.fits(glob, operand))
    }

    /// An option with a value fits both `--name` and `--name=value`, however it was written.
    pub fn has_option(&self, glob: &Glob) -> bool {
        let fits = |option: &Opt| {
            let typed = &self.words[option.word];
            self.fits(glob, &option.name)
                || (*typed != option.name && self.fits(glob, typed))
                || option.value.as_ref().is_some_and(|value| self.fits(glob, &format!("{}={value}", option.name)))
        };
        (!self.options.is_empty()
            && glob.alternatives().any(|glob| glob.starts_with('-'))
            && self.options.iter().any(fits))
            || (self.end_of_options.is_some() && glob.alternatives().any(|glob| glob == "--"))
    }

    /// Whether an option is there and not switched off again by its value, as in `--dry-run=none`.
    pub fn has_switch(&self, glob: &Glob) -> bool {
        let is_on = |value: &str| crate::system::is_truthy(value) && value != "none";
        self.options.iter().any(|option| self.fits(glob, &option.name) && option.value.as_deref().is_none_or(is_on))
    }

    pub fn matches_any(&self, patterns: &Patterns) -> Option<Matched> {
        patterns.0.iter().find_map(|pattern| self.matches(pattern))
    }

    /// A pattern's options may stand anywhere and in any bundle; its other words are the first operands, in order.
    pub fn matches(&self, pattern: &Pattern) -> Option<Matched> {
        let typed = self.words.first()?;
        let by_another_name = || {
            [file_name(typed), &self.typed_name].iter().any(|name| pattern.program.matches_caseless(name))
                || (file_name(typed) != typed && names_path(&pattern.program, &typed.replace('\\', "/")))
        };
        let is_named =
            pattern.program.matches_caseless(self.program()) || (typed != self.program() && by_another_name());
        if is_named { self.matches_arguments(&pattern.arguments) } else { None }
    }

    fn matches_arguments(&self, wanted: &[Glob]) -> Option<Matched> {
        if wanted.len() < self.words.len()
            && wanted.iter().zip(&self.words[1..]).all(|(glob, word)| self.fits(glob, word))
        {
            return Some(Matched { last_word: wanted.len() });
        }
        let mut operands = self.operands.iter().copied();
        let mut last_word = 0;
        let mut wanted = wanted.iter().peekable();
        while let Some(glob) = wanted.next() {
            if glob.is_an_option() {
                if !self.has_option(glob) && !self.has_bundle(glob) {
                    return None;
                }
                wanted.next_if(|value| self.option_has_value(glob, value));
                continue;
            }
            last_word = operands.find(|&index| self.fits(glob, &self.words[index]) || !self.may_be_value(index))?;
            if !self.fits(glob, &self.words[last_word]) {
                return None;
            }
        }
        Some(Matched { last_word })
    }

    /// Whether each letter of a pattern's `-rf` is there.
    fn has_bundle(&self, glob: &Glob) -> bool {
        let has = |letter: char| self.options.iter().any(|option| option.name.chars().eq(['-', letter]));
        glob.alternatives().any(|glob| glob.len() > 2 && glob.chars().skip(1).all(|c| c.is_alphabetic() && has(c)))
    }

    fn option_has_value(&self, name: &Glob, value: &Glob) -> bool {
        self.options.iter().filter(|option| self.fits(name, &option.name)).any(|option| {
            let next = self.words.get(option.word + 1).filter(|_| !self.declared);
            option.value.as_ref().or(next).is_some_and(|given| self.fits(value, given))
        })
    }

    /// With a program that the table does not describe, the word after an option may be that option's value.
    pub fn may_be_value(&self, index: usize) -> bool {
        let before = &self.words[index - 1];
        !self.declared && before.starts_with('-') && before != "--" && !before.contains('=')
    }
}

/// Whether a pattern such as `scripts/deploy.sh` names the path that was typed.
fn names_path(program: &Glob, typed: &str) -> bool {
    let mut paths = program.alternatives().filter(|glob| glob.contains('/'));
    paths.any(|glob| path_ends_with(glob.trim_start_matches("./"), typed))
}
