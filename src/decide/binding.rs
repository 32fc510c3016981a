//! Binds a PowerShell command's arguments as PowerShell does, so that rules meet one spelling of it: the cmdlet's name,
//! its parameters in full as `-Name` or `-Name=value`, and then its operands in order.

use super::expand::{Field, MOST_WORDS};
use super::path::{UNKNOWN, from_home};
use super::surroundings::Input;
use crate::table::{Cmdlet, Table, program_name};

/// The parameters that every cmdlet has.
const COMMON_VALUES: [&str; 10] = [
    "-ErrorAction|-ea",
    "-WarningAction|-wa",
    "-InformationAction|-infa",
    "-ProgressAction|-proga",
    "-ErrorVariable|-ev",
    "-WarningVariable|-wv",
    "-InformationVariable|-iv",
    "-OutVariable|-ov",
    "-OutBuffer|-ob",
    "-PipelineVariable|-pv",
];
const COMMON_SWITCHES: [&str; 4] = ["-Verbose|-vb", "-Debug|-db", "-WhatIf|-wi", "-Confirm|-cf"];

#[derive(Clone, Copy)]
enum Takes {
    Nothing,
    Value,
    /// The operand in this position.
    Operand(usize),
}

/// The commands to judge for these words. What a file says of a cmdlet cannot hide the command as it was typed.
pub fn readings(table: &Table, fields: Vec<Field>, input: &Input, home: &str) -> Vec<Vec<Field>> {
    let typed = fields.first().map_or("", |first| first.text.as_str());
    // A module's name may stand in front of a cmdlet's. With a folder or `.exe`, `rm` is the program.
    let name = if typed.contains('-') && !typed.contains(['/', ':']) { program_name(typed) } else { typed };
    let bound = |cmdlet: Option<&Cmdlet>| bind(cmdlet?, name, fields.get(1..)?, input, home);
    match bound(table.builtin_cmdlet(name)) {
        Some(bound) => vec![bound],
        None => bound(table.layered_cmdlet(name)).into_iter().chain([fields]).collect(),
    }
}

/// `None` if it is an alias with an option that the cmdlet lacks: outside Windows, `rm -rf` is the program.
fn bind(cmdlet: &Cmdlet, name: &str, arguments: &[Field], input: &Input, home: &str) -> Option<Vec<Field>> {
    let mut bound = vec![Field::of(&cmdlet.name)];
    let mut positions: Vec<Vec<Field>> = vec![Vec::new(); cmdlet.positions.len()];
    let mut unnamed = Vec::new();
    // The items of an array are the fields of one word.
    let awaits_a_value = |field: &Field| is_parameter(field) && field.text.ends_with(':');
    let is_one_array =
        |a: &Field, b: &Field| a.span.is_some() && a.span == b.span && !is_parameter(b) && !awaits_a_value(a);
    let mut arguments = arguments.chunk_by(is_one_array).peekable();
    while let Some(argument) = arguments.next() {
        if argument[0].text == "--" {
            unnamed.extend(arguments.by_ref());
        } else if !is_parameter(&argument[0]) {
            unnamed.push(argument);
        } else {
            let (typed, glued) =
                argument[0].text.split_once(':').map_or((&*argument[0].text, None), |(a, b)| (a, Some(b)));
            let known = parameter(cmdlet, typed);
            let (full, takes) = known.or((name.contains('-') || glued.is_some()).then_some((typed, Takes::Nothing)))?;
            let mut values = argument[1..].to_vec();
            match glued {
                Some(text) if !text.is_empty() => {
                    values.insert(0, Field { text: text.to_owned(), ..argument[0].clone() })
                }
                None if matches!(takes, Takes::Nothing) => {}
                _ => values.extend_from_slice(arguments.next_if(|next| !is_parameter(&next[0])).unwrap_or_default()),
            }
            match takes {
                Takes::Nothing if is_on(full, &values) => bound.push(Field::of(full)),
                Takes::Nothing => {}
                Takes::Value => bound.extend(options(full, &values, home)),
                Takes::Operand(position) => positions[position].extend(values),
            }
        }
    }
    let mut unnamed = unnamed.into_iter();
    for (index, (names, mut values)) in cmdlet.positions.iter().zip(positions).enumerate() {
        let full = names.split('|').next().unwrap_or_default();
        let is_named = bound.iter().any(|field| field.text.strip_prefix(full).is_some_and(|it| it.starts_with('=')));
        if values.is_empty() && index == 0 && cmdlet.takes_input && input.piped && unnamed.len() == 0 {
            values.extend(input.items().into_iter().map(Field::of));
        } else if values.is_empty() && !is_named {
            values.extend_from_slice(unnamed.next().unwrap_or_default());
        }
        match parameter(cmdlet, full) {
            Some((_, Takes::Value)) => bound.extend(options(full, &values, home)),
            _ => bound.extend(values.iter().map(|value| with_home(value, home))),
        }
    }
    bound.extend(unnamed.flatten().map(|value| with_home(value, home)));
    Some(bound)
}

/// A function's arguments in the order of its parameters, if it has any, and then those that are left.
pub fn in_order(parameters: &[String], arguments: &[Field]) -> Vec<String> {
    let parameters = &parameters[..parameters.len().min(MOST_WORDS)];
    let (mut bound, mut left, mut arguments) = (vec![None; parameters.len()], Vec::new(), arguments.iter());
    while let Some(argument) = arguments.next() {
        let (typed, glued) = argument.text.split_once(':').unwrap_or((&argument.text, ""));
        let is_meant = |name: &String| is_parameter(argument) && name.starts_with(&typed[1..].to_lowercase());
        match parameters.iter().position(is_meant) {
            Some(at) if glued.is_empty() => bound[at] = arguments.next().map(|value| value.text.as_str()),
            Some(at) => bound[at] = Some(glued),
            None => left.push(argument),
        }
    }
    let mut take_unnamed = || Some(left.remove(left.iter().position(|it| !is_parameter(it))?).text.as_str());
    let mut all: Vec<_> = bound.into_iter().map(|value| value.or_else(&mut take_unnamed).unwrap_or(UNKNOWN)).collect();
    all.extend(left.iter().map(|argument| argument.text.as_str()));
    all.into_iter().map(str::to_owned).collect()
}

fn is_parameter(field: &Field) -> bool {
    let name = field.text.strip_prefix('-').filter(|_| !field.is_a_value);
    name.is_some_and(|name| name.starts_with(|c: char| c.is_alphabetic() || c == '-'))
}

/// The parameter that has this name, or else the first whose name begins so.
fn parameter<'c>(cmdlet: &'c Cmdlet, typed: &str) -> Option<(&'c str, Takes)> {
    let own = |list: &'c [String], takes| list.iter().map(move |names| (names.as_str(), takes));
    let positions = cmdlet.positions.iter().enumerate().map(|(at, names)| (names.as_str(), Takes::Operand(at)));
    let all: Vec<_> = (own(&cmdlet.switches, Takes::Nothing).chain(own(&cmdlet.values, Takes::Value)).chain(positions))
        .chain(COMMON_VALUES.map(|names| (names, Takes::Value)))
        .chain(COMMON_SWITCHES.map(|names| (names, Takes::Nothing)))
        .collect();
    let find = |fits: &dyn Fn(&str) -> bool| all.iter().find(|(names, _)| names.split('|').any(fits));
    let begins = |name: &str| name.get(..typed.len()).is_some_and(|start| start.eq_ignore_ascii_case(typed));
    let &(names, takes) = find(&|name| name.eq_ignore_ascii_case(typed)).or_else(|| find(&begins))?;
    Some((names.split('|').next()?, takes))
}

/// A switch with a value that the line does not tell is taken for whatever does more.
fn is_on(name: &str, values: &[Field]) -> bool {
    match values.first().map(|value| value.text.as_str()) {
        None | Some("True" | "1") => true,
        Some("False" | "0") => false,
        Some(_) => name != "-WhatIf",
    }
}

fn options(name: &str, values: &[Field], home: &str) -> Vec<Field> {
    let option = |value: &Field| Field { text: format!("{name}={}", from_home(&value.text, home)), ..value.clone() };
    values.iter().map(option).collect()
}

/// It is the cmdlet that expands `~`, so quotes make no difference.
fn with_home(field: &Field, home: &str) -> Field {
    Field { text: from_home(&field.text, home), ..field.clone() }
}
