//! What a builtin does to the commands after it.

use super::expand::{Field, LONGEST_VALUE, MOST_VALUES, MOST_WORDS, home};
use super::invocation::Invocation;
use super::path::{LONGEST_PATH, UNKNOWN, is_absolute, resolve};
use super::scopes::{ARGUMENTS, EXPORTS_ALL, OTHER_FOLDERS, Scopes};
use super::surroundings::Input;
use super::touch::Disk;
use crate::shell::{Dialect, is_name, split_assignment};

/// Their operands are assignments, in which nothing is split into words.
pub const DECLARATIONS: [&str; 5] = ["export", "declare", "local", "readonly", "typeset"];
const PREVIOUS_FOLDER: &str = "OLDPWD";
const FOLDER_STACK: &str = "..";
const BLANKS: &str = " \t";

/// Gives the names and values that it assigned.
pub fn apply(invocation: &Invocation, fields: &[Field], disk: &Disk, scopes: &mut Scopes) -> Vec<(String, String)> {
    let (arguments, scope, place) = (&invocation.arguments, invocation.surroundings.scope, disk.place);
    let mut operands = arguments.operands.iter().map(|&index| fields[index].text.as_str());
    let has = |name: &str| arguments.options.iter().any(|option| option.name == name);
    let mut assigned = Vec::new();
    match invocation.program() {
        program @ ("cd" | "pushd" | "popd") => {
            let folder = operands.next().map(|folder| invocation.surroundings.spelled(folder));
            // With no operand, cmd's only prints the folder.
            if folder.is_some() || program != "cd" || invocation.surroundings.dialect != Dialect::Cmd {
                change_folder(program, folder.as_deref(), scope, disk, scopes);
            }
        }
        program if DECLARATIONS.contains(&program) => {
            let exports = program == "export" || has("-x");
            let is_local = !matches!(program, "export" | "readonly") && !has("-g");
            for operand in operands {
                let (name, value) = split_assignment(operand).map_or((operand, None), |(name, it)| (name, Some(it)));
                let values = match value {
                    _ if program == "export" && has("-n") => Vec::new(),
                    Some(value) if value.len() > LONGEST_VALUE => Vec::new(),
                    Some(value) if value == "~" || value.starts_with("~/") => {
                        vec![format!("{}{}", home(place, scopes, scope), &value[1..])]
                    }
                    Some(value) => vec![value.to_owned()],
                    None if exports => match scopes.get(scope, name) {
                        Some(values) => values.to_vec(),
                        None => continue,
                    },
                    None => Vec::new(),
                };
                assigned.push((name.to_owned(), values.first().cloned().unwrap_or_default()));
                (if is_local { Scopes::declare } else { Scopes::set })(scopes, scope, name, values, exports);
            }
        }
        "read" | "mapfile" | "readarray" => {
            let names: Vec<_> = operands.filter(|name| !name.is_empty()).take(MOST_WORDS).collect();
            let separators = scopes.first(scope, "IFS").unwrap_or(BLANKS);
            let columns = columns(&invocation.surroundings.input, &names, separators);
            for (name, values) in names.iter().zip(columns) {
                assigned.push((name.to_string(), String::new()));
                scopes.set(scope, name, values, false).leader = Some(names[0].to_owned());
            }
        }
        "unset" => {
            for name in operands.take(MOST_WORDS) {
                assigned.push((name.to_owned(), String::new()));
                scopes.set(scope, name, vec![String::new()], false);
            }
        }
        "shift" => {
            let count = operands.next().map_or(Some(1), |count| count.parse().ok());
            let rest = count.and_then(|count: usize| {
                scopes.get(scope, ARGUMENTS)?.get(count..).filter(|rest| rest.len() <= MOST_WORDS)
            });
            scopes.set(scope, ARGUMENTS, rest.map_or_else(|| vec![UNKNOWN.to_owned()], <[String]>::to_vec), false);
        }
        "set" if has("-a") || operands.clone().any(|word| word == "+a") => {
            scopes.set(scope, EXPORTS_ALL, if has("-a") { vec![String::new()] } else { Vec::new() }, false);
        }
        "set" if fields.get(1).is_some_and(|first| first.text == "--" || !first.text.starts_with(['-', '+'])) => {
            scopes.set(scope, ARGUMENTS, operands.map(str::to_owned).collect(), false);
        }
        _ => {}
    }
    assigned
}

/// For each name, its part of each line that `read` gets. The last name gets the rest.
fn columns(input: &Input, names: &[&str], separators: &str) -> Vec<Vec<String>> {
    // A word that is no name is an option's value, and a listing's lines are not known well enough to be split.
    let is_followed = names.iter().all(|name| is_name(name)) && (names.len() == 1 || !input.listed);
    let lines = input.text.as_deref().filter(|_| is_followed).unwrap_or_default().lines();
    let is_separator = |letter| separators.contains(letter);
    let mut columns = vec![Vec::new(); names.len()];
    for mut rest in lines.take(MOST_VALUES).filter(|line| line.len() <= LONGEST_VALUE) {
        for (index, column) in columns.iter_mut().enumerate() {
            rest = rest.trim_start_matches(|letter| is_separator(letter) && BLANKS.contains(letter));
            let (part, after) = rest.split_once(is_separator).filter(|_| index + 1 < names.len()).unwrap_or((rest, ""));
            // A missing part may come of a `printf` whose format is not followed.
            column.push(if part.is_empty() && index > 0 { UNKNOWN } else { part }.to_owned());
            rest = after;
        }
    }
    columns
}

fn change_folder(program: &str, operand: Option<&str>, scope: usize, disk: &Disk, scopes: &mut Scopes) {
    let here = scopes.folder(scope).to_owned();
    let mut stack = scopes.get(scope, FOLDER_STACK).unwrap_or_default().to_vec();
    let there = match (program, operand) {
        ("cd", None) => Some(home(disk.place, scopes, scope).to_owned()),
        ("cd", Some("-")) => scopes.first(scope, PREVIOUS_FOLDER).map(str::to_owned),
        ("popd", _) | (_, None) => stack.pop(),
        (_, Some(folder)) => Some(folder.to_owned()),
    };
    if program != "cd" {
        stack.extend((program == "pushd" && stack.len() < MOST_WORDS).then(|| here.clone()));
        scopes.set(scope, FOLDER_STACK, stack, false);
    }
    let there = there.as_deref().unwrap_or(UNKNOWN);
    let (target, before) = (resolve(&here, there), scopes.other_folders(scope));
    let mut others: Vec<_> =
        if is_absolute(there) { Vec::new() } else { before.iter().map(|other| format!("{other}/{there}")).collect() };
    if there.contains('*') {
        others.push(if is_absolute(there) { there.to_owned() } else { format!("{here}/{there}") });
    } else if !disk.may_be_a_folder(&target) {
        others.extend(before.iter().chain([&here]).cloned());
    }
    others.retain(|other| other.len() < LONGEST_PATH && is_absolute(other));
    others.truncate(MOST_WORDS);
    scopes.set(scope, OTHER_FOLDERS, others, true);
    scopes.change_folder(scope, target);
    scopes.set(scope, PREVIOUS_FOLDER, vec![here], false);
}
