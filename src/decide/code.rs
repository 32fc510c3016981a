//! What a short program in another language spells out: the first argument of a call. No language is parsed.

use crate::table::Glob;

/// At most so many calls of one program are read.
const MOST_CALLS: usize = 64;

/// The first argument of each call of such a function, where that is a plain string, a list of them, or one inside
/// a call such as `Path(…)`. A call in a comment or in a string is none.
pub fn first_arguments<'c>(code: &'c str, functions: &Glob) -> Vec<Vec<&'c str>> {
    if !functions.alternatives().any(|function| code.contains(function)) {
        return Vec::new();
    }
    let (mut arguments, mut rest) = (Vec::new(), code);
    while let Some(next) = rest.chars().next().filter(|_| arguments.len() < MOST_CALLS) {
        if let Some((_, after)) = string(rest) {
            rest = after;
        } else if rest.starts_with('#') || rest.starts_with("//") {
            rest = rest.split_once('\n').map_or("", |(_, after)| after);
        } else if is_of_a_name(next) {
            let (name, after) = rest.split_at(rest.find(|c| !is_of_a_name(c)).unwrap_or(rest.len()));
            if is_one_of(functions, name) || method_of_result(after).is_some_and(|method| is_one_of(functions, method))
            {
                arguments.extend(first_argument(after));
            }
            rest = after;
        } else {
            rest = &rest[next.len_utf8()..];
        }
    }
    arguments
}

fn is_one_of(functions: &Glob, name: &str) -> bool {
    let mut owners = functions.alternatives().filter_map(|function| name.strip_suffix(function));
    owners.any(|owner| owner.is_empty() || owner.ends_with('.'))
}

/// The `unlink` of `Path('a').unlink()`, which works on that string. `call` starts after `Path`.
fn method_of_result(call: &str) -> Option<&str> {
    let (_, after) = string(call.strip_prefix('(')?)?;
    let (method, arguments) = after.strip_prefix(").")?.split_once('(')?;
    (!arguments.starts_with(['\'', '"', '`', '[']) && method.chars().all(is_of_a_name)).then_some(method)
}

fn is_of_a_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '.'
}

/// `call` starts after the function's name. Ruby and Perl need no brackets.
fn first_argument(call: &str) -> Option<Vec<&str>> {
    let argument = call.strip_prefix(['(', ' '])?.trim_start();
    let (strings, after) = if let Some(mut items) = argument.strip_prefix('[') {
        let mut strings = Vec::new();
        while let Some((item, after)) = string(items.trim_start()) {
            strings.push(item);
            items = after.trim_start().trim_start_matches(',');
        }
        (strings, items.trim_start().strip_prefix(']')?)
    } else if let Some((only, after)) = string(argument) {
        (vec![only], after)
    } else {
        let (only, after) = string(argument.trim_start_matches(is_of_a_name).strip_prefix('(')?)?;
        (vec![only], after.strip_prefix(')')?)
    };
    // With something added to it or filled in, the string is only a part of the argument.
    let is_whole = after.trim_start_matches(' ').chars().next().is_none_or(|next| ",);\n".contains(next));
    (is_whole && !strings.iter().any(|it| it.contains(['{', '$', '%', '\n']))).then_some(strings)
}

/// The inside of the string that the text starts with, and what follows it.
fn string(text: &str) -> Option<(&str, &str)> {
    let quote = ["\"\"\"", "'''", "\"", "'", "`"].into_iter().find(|quote| text.starts_with(quote))?;
    let (inside, mut is_escaped) = (&text[quote.len()..], false);
    for (at, next) in inside.char_indices() {
        if !is_escaped && inside[at..].starts_with(quote) {
            return Some((&inside[..at], &inside[at + quote.len()..]));
        }
        is_escaped = next == '\\' && !is_escaped;
    }
    Some((inside, ""))
}
