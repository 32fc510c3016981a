//! What a builtin does to the commands after it.

use super::expand::{Field, LONGEST_VALUE, MOST_WORDS, home};
use super::invocation::Invocation;
use super::path::{UNKNOWN, resolve};
use super::place::Place;
use super::scopes::{ARGUMENTS, Scopes};
use crate::shell::{Dialect, split_assignment};

/// Their operands are assignments, in which nothing is split into words.
pub const DECLARATIONS: [&str; 5] = ["export", "declare", "local", "readonly", "typeset"];
const PREVIOUS_FOLDER: &str = "OLDPWD";
const FOLDER_STACK: &str = "..";

/// Gives the names and values that it assigned.
pub fn apply(invocation: &Invocation, fields: &[Field], place: &Place, scopes: &mut Scopes) -> Vec<(String, String)> {
    let (arguments, scope) = (&invocation.arguments, invocation.surroundings.scope);
    let mut operands = arguments.operands.iter().map(|&index| fields[index].text.as_str());
    let has = |name: &str| arguments.options.iter().any(|option| option.name == name);
    let mut assigned = Vec::new();
    match invocation.program() {
        program @ ("cd" | "pushd" | "popd") => {
            let folder = operands.next().map(|folder| invocation.surroundings.spelled(folder));
            // With no operand, cmd's only prints the folder.
            if folder.is_some() || program != "cd" || invocation.surroundings.dialect != Dialect::Cmd {
                change_folder(program, folder.as_deref(), scope, place, scopes);
            }
        }
        program if DECLARATIONS.contains(&program) => {
            let exports = program == "export" || has("-x");
            let is_local = !matches!(program, "export" | "readonly") && !has("-g");
            for operand in operands {
                let (name, value) = split_assignment(operand).map_or((operand, None), |(name, it)| (name, Some(it)));
                let values = match value {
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
        program @ ("read" | "unset") => {
            let input = &invocation.surroundings.input;
            let lines = input
                .text
                .as_deref()
                .filter(|_| arguments.texts(&arguments.operands).filter(|it| !it.is_empty()).count() == 1)
                .unwrap_or_default()
                .lines();
            let lines = lines.take(MOST_WORDS).filter(|line| line.len() <= LONGEST_VALUE).map(str::to_owned);
            let values = if program == "read" { lines.collect() } else { vec![String::new()] };
            for name in operands.take(MOST_WORDS) {
                assigned.push((name.to_owned(), String::new()));
                scopes.set(scope, name, values.clone(), false);
            }
        }
        "shift" => {
            let count = operands.next().map_or(Some(1), |count| count.parse().ok());
            let rest = count.and_then(|count: usize| {
                scopes.get(scope, ARGUMENTS)?.get(count..).filter(|rest| rest.len() <= MOST_WORDS)
            });
            scopes.set(scope, ARGUMENTS, rest.map_or_else(|| vec![UNKNOWN.to_owned()], <[String]>::to_vec), false);
        }
        "set" if fields.get(1).is_some_and(|first| first.text == "--" || !first.text.starts_with(['-', '+'])) => {
            scopes.set(scope, ARGUMENTS, operands.map(str::to_owned).collect(), false);
        }
        _ => {}
    }
    assigned
}

fn change_folder(program: &str, operand: Option<&str>, scope: usize, place: &Place, scopes: &mut Scopes) {
    let here = scopes.folder(scope).to_owned();
    let mut stack = scopes.get(scope, FOLDER_STACK).unwrap_or_default().to_vec();
    let there = match (program, operand) {
        ("cd", None) => Some(home(place, scopes, scope).to_owned()),
        ("cd", Some("-")) => scopes.get(scope, PREVIOUS_FOLDER).and_then(|values| values.first().cloned()),
        ("popd", _) | (_, None) => stack.pop(),
        (_, Some(folder)) => Some(folder.to_owned()),
    };
    if program != "cd" {
        stack.extend((program == "pushd" && stack.len() < MOST_WORDS).then(|| here.clone()));
        scopes.set(scope, FOLDER_STACK, stack, false);
    }
    scopes.change_folder(scope, resolve(&here, there.as_deref().unwrap_or(UNKNOWN)));
    scopes.set(scope, PREVIOUS_FOLDER, vec![here], false);
}
