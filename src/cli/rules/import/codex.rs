//! The `prefix_rule`s of Codex's `.rules` files. Those are Starlark; only calls with plain values are read.

use std::iter::Peekable;

use serde_json::{Map, Value};

use super::{Carried, Found, glob_for, pattern_of};
use crate::table::Action;

/// A comment, a string in any of the four kinds of quotes, a name, or one other character.
const TOKEN: &str = r#"(?s)#[^\n]*|""".*?"""|'''.*?'''|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\w+|\S"#;
const MOST_PATTERNS: usize = 256;
const DEEPEST: usize = 8;

/// The tokens that start at the left margin, and all that follow them up to the next such.
struct Statement<'a> {
    line: usize,
    tokens: Vec<&'a str>,
}

pub fn rules(text: &str) -> Found {
    let mut found = Found::default();
    for Statement { line, tokens } in statements(text) {
        let Some(arguments) = arguments_of_a_rule(&tokens) else {
            found.left_out.push(format!(
                "line {line}: `{}` is not read: only a `prefix_rule` of plain strings and lists is",
                tokens[0]
            ));
            continue;
        };
        let action = match arguments.get("decision").and_then(Value::as_str).unwrap_or("allow") {
            "forbidden" => Action::Block,
            "prompt" => Action::Ask,
            "allow" => {
                found.allow_rules += 1;
                continue;
            }
            other => {
                found.left_out.push(format!("line {line}: the decision `{other}` is not known"));
                continue;
            }
        };
        match carried(&arguments, action) {
            Ok(carried) => found.carried.push(carried),
            Err(why) => found.left_out.push(format!("line {line}: {why}")),
        }
    }
    found
}

fn statements(text: &str) -> Vec<Statement<'_>> {
    let Ok(token) = regex::Regex::new(TOKEN) else { return Vec::new() };
    let (mut statements, mut depth, mut line, mut counted) = (Vec::<Statement>::new(), 0, 1, 0);
    for found in token.find_iter(text).filter(|found| !found.as_str().starts_with('#')) {
        line += text[counted..found.start()].matches('\n').count();
        counted = found.start();
        let is_at_the_margin = found.start() == 0 || text[..found.start()].ends_with('\n');
        match statements.last_mut() {
            Some(open) if depth > 0 || !is_at_the_margin => open.tokens.push(found.as_str()),
            _ => statements.push(Statement { line, tokens: vec![found.as_str()] }),
        }
        depth +=
            i32::from(["(", "[", "{"].contains(&found.as_str())) - i32::from([")", "]", "}"].contains(&found.as_str()));
    }
    statements
}

fn arguments_of_a_rule(tokens: &[&str]) -> Option<Map<String, Value>> {
    let ["prefix_rule", "(", inside @ .., ")"] = tokens else { return None };
    let (mut tokens, mut positions, mut arguments) =
        (inside.iter().copied().peekable(), ["pattern", "decision"].into_iter(), Map::new());
    while let Some(first) = tokens.peek() {
        let name = if first.starts_with(char::is_alphabetic) {
            let name = tokens.next()?;
            tokens.next_if_eq(&"=")?;
            name
        } else {
            positions.next()?
        };
        arguments.insert(name.to_owned(), value(&mut tokens, 0)?);
        if tokens.peek().is_some() {
            tokens.next_if_eq(&",")?;
        }
    }
    Some(arguments)
}

fn value<'a>(tokens: &mut Peekable<impl Iterator<Item = &'a str>>, depth: usize) -> Option<Value> {
    let token = tokens.next()?;
    if token != "[" {
        let quotes = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quotes| token.starts_with(quotes))?;
        let inside = token.strip_prefix(quotes)?.strip_suffix(quotes)?;
        let pieces =
            inside.split("\\\\").map(|piece| piece.replace("\\\"", "\"").replace("\\'", "'").replace("\\n", "\n"));
        return Some(pieces.collect::<Vec<_>>().join("\\").into());
    }
    let mut items = Vec::new();
    while tokens.next_if_eq(&"]").is_none() {
        items.push(value(tokens, Some(depth + 1).filter(|depth| *depth < DEEPEST)?)?);
        if tokens.peek() != Some(&"]") {
            tokens.next_if_eq(&",")?;
        }
    }
    Some(items.into())
}

fn carried(arguments: &Map<String, Value>, action: Action) -> Result<Carried, String> {
    let pattern = arguments.get("pattern").ok_or("it has no `pattern`")?;
    // Each choice of a word gives a pattern of its own, since one may be an option and another not.
    let mut commands: Vec<Vec<&str>> = vec![Vec::new()];
    for word in pattern.as_array().filter(|words| !words.is_empty()).ok_or("its `pattern` is no list of words")? {
        let choices = word.as_array().map_or(std::slice::from_ref(word), Vec::as_slice);
        let choices: Vec<_> =
            choices.iter().map(Value::as_str).collect::<Option<_>>().ok_or("its `pattern` nests too deep")?;
        if commands.len() * choices.len() > MOST_PATTERNS {
            return Err(format!("it has more than {MOST_PATTERNS} combinations"));
        }
        commands = commands
            .iter()
            .flat_map(|start| choices.iter().map(|choice| [start.as_slice(), &[choice]].concat()))
            .collect();
    }
    let mut patterns = Vec::new();
    for words in &commands {
        patterns.push(pattern_of(&words.iter().map(|word| glob_for(word, false)).collect::<Result<Vec<_>, _>>()?));
    }
    Ok(Carried {
        source: pattern.to_string(),
        action,
        patterns,
        conditions: toml::Table::new(),
        reason: arguments.get("justification").and_then(Value::as_str).map(str::to_owned),
        example: commands.first().map(shell_words::join).unwrap_or_default(),
    })
}
