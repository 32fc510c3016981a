//! Finds what a wrapper starts, by the table's description of it.

use std::ops::Range;

use super::expand::Field;
use super::path::has_drive;
use crate::cli::is_own_word;
use crate::shell::Dialect;
use crate::table::{Arguments, Glob, Matched, Opt, Runs, Within, Wrapper, is_one_of, program_name, read_option};

/// What a wrapper starts.
#[derive(Default)]
pub struct Wrapped {
    pub commands: Vec<Vec<Field>>,
    /// Text that it gives to a shell.
    pub scripts: Vec<String>,
    /// Whether it runs its standard input as code.
    pub runs_input: bool,
    /// The invocations substituted into the code that it runs.
    pub code_sources: Range<usize>,
    pub folder: Option<String>,
    /// The words of the commands that stand among its own arguments.
    pub embedded: Vec<Range<usize>>,
    pub placeholder: Option<String>,
    /// The words of its input, if they stand among its arguments.
    pub listed_input: Vec<String>,
    /// The variables that its command does not get.
    pub unset: Vec<String>,
    pub clears: bool,
    pub first_operand: Option<String>,
    /// The positional parameters of a shell's script.
    pub arguments: Option<Vec<String>>,
    /// The `$0` of a script that is given as text.
    pub script_name: Option<String>,
    /// The index of the word that names the file that a shell runs.
    pub file: Option<usize>,
    /// The index of the first word that is not the wrapper's own.
    pub own_end: usize,
}

/// Whether the proxy may stand in front of a command for the sake of those that it starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Passage {
    /// Their output comes through as it is.
    Open,
    Closed,
    /// It gives them a terminal, so it needs its own.
    Terminal,
}

/// `None` if these words make it no wrapper after all.
pub fn unwrap(wrapper: &Wrapper, fields: &[Field], matched: Matched) -> Option<Wrapped> {
    let words = &fields.iter().map(|field| field.text.clone()).collect::<Vec<_>>();
    let OwnWords { options, first_operand, end: start } = own_words(wrapper, words, matched.last_word + 1);
    let has = |glob: &Option<_>| options.iter().any(|option| is_one_of(glob.as_ref(), &option.name));
    if has(&wrapper.unless) {
        return None;
    }
    let mut wrapped = Wrapped { own_end: start, clears: has(&wrapper.clears), first_operand, ..Wrapped::default() };
    let mut lists =
        fields.get(start..).unwrap_or_default().split(|it| is_one_of(wrapper.lists_input.as_ref(), &it.text));
    let rest = lists.next().unwrap_or_default();
    wrapped.listed_input = lists.flatten().map(|field| field.text.clone()).collect();
    let mut named_program = None;
    for Opt { name, value, word } in &options {
        if is_one_of(wrapper.chdir.as_ref(), name) {
            wrapped.folder.clone_from(value);
        } else if is_one_of(wrapper.unsets.as_ref(), name) {
            wrapped.unset.extend(value.clone());
        } else if is_one_of(wrapper.program.as_ref(), name) {
            named_program = value.clone().filter(|value| !value.is_empty()).map(Field::of);
        } else if is_one_of(wrapper.placeholder.as_ref(), name) {
            wrapped.placeholder = value.clone().filter(|value| !value.is_empty());
        } else if wrapper.runs != Runs::Shell && is_one_of(wrapper.script.as_ref(), name) {
            wrapped.code_sources = fields.get(word + 1).map_or(0..0, |field| field.sources.clone());
            wrapped.scripts.extend(value.clone().filter(|_| wrapper.runs != Runs::Code));
        }
    }
    let reads_input = rest.first().is_none_or(|first| ["-", "/dev/stdin"].contains(&first.text.as_str()));
    let is_one_string = matches!(rest, [only] if only.text.contains(char::is_whitespace));
    match wrapper.runs {
        Runs::Nothing => {}
        _ if wrapper.proxy && matched.last_word == 0 && rest.first().is_some_and(|word| is_own_word(&word.text)) => {}
        _ if wrapper.after.is_some() && words.iter().any(|word| is_one_of(wrapper.after.as_ref(), word)) => {
            let commands = introduced(wrapper, words);
            wrapped.own_end = commands.first().map_or(start, |command| command.start);
            wrapped.commands = commands.iter().map(|command| fields[command.clone()].to_vec()).collect();
            wrapped.embedded = if wrapper.until.is_some() {
                commands.iter().map(|it| it.start..it.end + 1).collect()
            } else {
                Vec::new()
            };
        }
        _ if wrapper.until.is_some() => return None,
        _ if has(&wrapper.via) => wrapped.commands.push(rest.to_vec()),
        Runs::Shell if has(&wrapper.script) => {
            wrapped.add_script(wrapper, rest.get(..1).unwrap_or_default());
            wrapped.script_name = rest.get(1).map(|field| field.text.clone());
            wrapped.arguments = Some(rest.iter().skip(2).map(|field| field.text.clone()).collect());
        }
        Runs::Code if has(&wrapper.script) => {}
        Runs::Shell | Runs::Code => {
            wrapped.runs_input =
                reads_input || (wrapper.runs == Runs::Shell && options.iter().any(|option| option.name == "-s"));
            let arguments = rest.iter().map(|field| field.text.clone()).skip_while(|word| word == "-");
            wrapped.arguments = Some(arguments.collect()).filter(|_| wrapper.within == Within::Program);
            wrapped.code_sources = rest.first().map_or(0..0, |file| file.sources.clone());
            if wrapper.runs == Runs::Shell && wrapper.dialect == Dialect::Bash && !wrapped.runs_input {
                wrapped.file = Some(start);
            }
        }
        Runs::First => wrapped.add_script(wrapper, rest.get(..1).unwrap_or_default()),
        Runs::Line if rest.is_empty() => wrapped.runs_input = true,
        Runs::Line => wrapped.add_script(wrapper, rest),
        // These may be given the whole command as one string.
        Runs::Command if is_one_string && (wrapper.proxy || wrapper.lists_input.is_some()) => {
            wrapped.add_script(wrapper, rest);
        }
        // With no command, each word of the input is a line.
        Runs::Command if rest.is_empty() && !wrapped.listed_input.is_empty() => {
            wrapped.scripts = std::mem::take(&mut wrapped.listed_input);
        }
        Runs::Command if named_program.is_some() => {
            wrapped.commands.push(named_program.into_iter().chain(rest.iter().cloned()).collect());
        }
        Runs::Command => {
            let program = rest.first().map_or("", |first| program_name(&first.text));
            if wrapper.only.as_ref().is_some_and(|only| !only.matches(program)) {
                return None;
            }
            // With no command, `sudo -s` and `su` start a shell. What a container starts is unknown.
            wrapped.runs_input =
                rest.is_empty() && wrapped.scripts.is_empty() && !wrapper.transparent && wrapper.remote.is_none();
            wrapped.commands.push(rest.to_vec());
        }
    }
    wrapped.commands.retain(|command| !command.is_empty());
    Some(wrapped)
}

impl Wrapped {
    pub fn passage(&self, wrapper: &Wrapper, arguments: &Arguments) -> Passage {
        let has_a_command = !self.commands.is_empty() || !self.scripts.is_empty();
        let relays = wrapper.relays && has_a_command && !self.has_own(wrapper.relays_unless.as_ref(), arguments);
        if self.has_own(wrapper.terminal.as_ref(), arguments) {
            Passage::Terminal
        } else if wrapper.transparent || relays {
            Passage::Open
        } else {
            Passage::Closed
        }
    }

    /// A time of zero switches the limit off.
    pub fn limits_time(&self, wrapper: &Wrapper, arguments: &Arguments) -> bool {
        let time = arguments.words.get(self.own_end.saturating_sub(1));
        wrapper.limits_time && time.is_some_and(|time| !time.trim_matches(['0', '.', 's', 'm', 'h', 'd']).is_empty())
    }

    /// Whether such an option is the wrapper's own: the `-t` of `docker exec app ls -t` is not.
    fn has_own(&self, glob: Option<&Glob>, arguments: &Arguments) -> bool {
        let Some(glob) = glob else { return false };
        arguments.options.iter().take_while(|option| option.word < self.own_end).any(|Opt { name, value, .. }| {
            glob.matches(name) || value.as_ref().is_some_and(|value| glob.matches_caseless(&format!("{name}={value}")))
        })
    }

    fn add_script(&mut self, wrapper: &Wrapper, fields: &[Field]) {
        // cmd reads its own command line, on which a path with a blank has its quotes again.
        let starts_at_a_root = |start: &str| has_drive(start) || (start.starts_with('/') && start[1..].contains('/'));
        let is_a_path =
            |text: &str| text.split_once(' ').is_some_and(|(start, _)| starts_at_a_root(start)) && !text.contains('"');
        let word = |field: &Field| {
            if wrapper.dialect == Dialect::Cmd && fields.len() > 1 && is_a_path(&field.text) {
                format!("\"{}\"", field.text)
            } else {
                field.text.clone()
            }
        };
        self.scripts.push(fields.iter().map(word).collect::<Vec<_>>().join(" "));
        // Only a substitution that is the script's own start is code; elsewhere in it, it is an argument.
        let code = fields
            .first()
            .filter(|field| field.text.trim_start_matches([' ', '\t', '\n', '&', '.', '{']).starts_with('$'));
        self.code_sources = code.map_or(0..0, |field| field.sources.clone());
    }
}

struct OwnWords {
    options: Vec<Opt>,
    first_operand: Option<String>,
    /// Where the rest starts.
    end: usize,
}

/// Reads the wrapper's own options, assignments and operands.
fn own_words(wrapper: &Wrapper, words: &[String], mut index: usize) -> OwnWords {
    let takes_value = |name: &str| {
        let script = wrapper.script.as_ref().filter(|_| wrapper.runs != Runs::Shell);
        let others = [&wrapper.values, &wrapper.chdir, &wrapper.placeholder, &wrapper.unsets, &wrapper.program];
        is_one_of(script, name) || others.into_iter().any(|glob| is_one_of(glob.as_ref(), name))
    };
    let interprets = matches!(wrapper.runs, Runs::Shell | Runs::Code);
    let is_of_windows = wrapper.dialect != Dialect::Bash;
    let (mut options, mut first_operand) = (Vec::new(), None);
    let mut operands = wrapper.operands;
    let mut options_ended = false;
    while let Some(word) = words.get(index) {
        if word == "--" && !options_ended {
            options_ended = true;
            index += 1;
        } else if word.starts_with('-') && word.len() > 1 && !options_ended {
            let takes_value = |name: &str| takes_value(name) || (is_of_windows && takes_value(&name.to_lowercase()));
            index = read_option(words, index, is_of_windows, takes_value, &mut options);
            if is_of_windows && let Some(option) = options.last_mut() {
                option.name.make_ascii_lowercase();
            }
            if options.last().is_some_and(|option| is_one_of(wrapper.via.as_ref(), &option.name)) {
                break;
            }
        } else if wrapper.runs == Runs::Shell && word.starts_with('+') {
            index += 1 + usize::from(word == "+o");
        } else if (word == "-" && !interprets)
            || (is_of_windows
                && (word.is_empty() || word.strip_prefix('/').is_some_and(|it| !it.trim_matches('/').contains('/'))))
            || (wrapper.runs == Runs::Command && crate::shell::split_assignment(word).is_some())
        {
            index += 1;
        } else if operands > 0 {
            first_operand.get_or_insert_with(|| word.clone());
            operands -= 1;
            index += 1;
            // The options that follow are those of the program that has been named.
            if operands == 0 && options.iter().any(|option| is_one_of(wrapper.program.as_ref(), &option.name)) {
                break;
            }
        } else {
            break;
        }
    }
    OwnWords { options, first_operand, end: index }
}

/// The words of each command that a word such as `-exec` introduces.
fn introduced(wrapper: &Wrapper, words: &[String]) -> Vec<Range<usize>> {
    let next = |from: usize, glob: &Option<Glob>| (from..words.len()).find(|&at| is_one_of(glob.as_ref(), &words[at]));
    let (mut commands, mut from) = (Vec::new(), 0);
    while let Some(opener) = next(from, &wrapper.after) {
        let end = next(opener + 1, &wrapper.until).unwrap_or(words.len());
        commands.push(opener + 1..end);
        from = end + 1;
    }
    commands
}
