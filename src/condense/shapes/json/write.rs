//! Writes JSON for a reader: no quotes that say nothing, long texts as text, like objects as rows.

use std::borrow::Cow;

use super::parse::{Value, unescape};
use crate::condense::line::{Line, Rank, State};
use crate::condense::text::{QuickSet, gather};
use crate::condense::unusual::{self, Cell};

/// A longer value gets lines of its own.
const LONGEST_CELL: usize = 200;
const LINE_WIDTH: usize = 300;
const LEAST_ROWS: usize = 3;
const MOST_COLUMNS: usize = 48;
/// More rows than this are a data set to sample, not an answer to read through.
const MOST_ASKED_ROWS: usize = 60;

type Fields<'v, 't> = Vec<(String, &'v Value<'t>)>;

pub struct Writer<'o, 'a> {
    /// The line that the document began on.
    pub origin: &'o Line<'a>,
    pub out: &'o mut Vec<Line<'a>>,
}

impl<'a> Writer<'_, 'a> {
    fn push(&mut self, indent: usize, text: &str) -> &mut Line<'a> {
        let mut line = self
            .origin
            .note(format!("{}{text}", " ".repeat(indent)))
            .discounted(crate::condense::shapes::ASKED_DISCOUNT);
        line.rank = Rank::Ordinary;
        let at = self.out.len();
        self.out.push(line.exact());
        &mut self.out[at]
    }

    pub fn document(&mut self, value: &Value) {
        match value {
            Value::Object(_) => self.fields(&flatten(value), 0),
            Value::List(items) if !items.is_empty() => self.list("", items, 0),
            _ => drop(self.push(0, &inline(value))),
        }
    }

    fn fields(&mut self, fields: &[(String, &Value)], indent: usize) {
        let mut line = String::new();
        let rank = if indent == 0 { Rank::Unusual } else { Rank::Ordinary };
        for (key, value) in fields {
            let short = is_short(value).then(|| format!("{key}: {}", inline(value)));
            if !line.is_empty() && short.as_ref().is_none_or(|short| line.len() + short.len() > LINE_WIDTH) {
                self.push(indent, &std::mem::take(&mut line)).rank = rank;
            }
            match (short, value) {
                (Some(short), _) if line.is_empty() => line = short,
                (Some(short), _) => line = format!("{line}, {short}"),
                (None, Value::List(items)) => self.list(key, items, indent),
                (None, Value::Text(text)) => self.text(key, &unescape(text), indent),
                (None, Value::Object(_)) => {
                    self.push(indent, &format!("{key}:")).rank = rank;
                    self.fields(&flatten(value), indent + 1);
                }
                (None, Value::Word(word)) => drop(self.push(indent, &format!("{key}: {word}"))),
            }
        }
        if !line.is_empty() {
            self.push(indent, &line).rank = rank;
        }
    }

    fn text(&mut self, key: &str, text: &str, indent: usize) {
        let text = text.trim_ascii_end();
        if !text.contains('\n') {
            self.push(indent, &format!("{key}: \"{text}\"")).state = State::Guarded;
            return;
        }
        self.push(indent, &format!("{key}: \"\"\""));
        for line in text.lines() {
            // Formats may reword it, as they would the same text printed plainly.
            self.push(0, line.trim_ascii_end()).state = State::Guarded;
        }
        self.push(0, "\"\"\"");
    }

    fn list(&mut self, key: &str, items: &[Value], indent: usize) {
        let title = format!("{key}[{}]:", items.len());
        if !items.iter().all(|item| matches!(item, Value::Object(_))) {
            self.push(indent, &title);
            for run in items.chunk_by(|a, b| is_short(a) && is_short(b)).flat_map(|run| run.chunks(20)) {
                match run {
                    [item] if !is_short(item) => self.fields(&[("-".to_owned(), item)], indent + 1),
                    _ => drop(self.push(indent + 1, &run.iter().map(inline).collect::<Vec<_>>().join(", "))),
                }
            }
            return;
        }
        let mut records: Vec<Fields> = items.iter().map(|item| flatten_row(item, items.len() >= LEAST_ROWS)).collect();
        let mut columns = gather(records.iter().flatten().map(|(key, value)| (key.clone(), *value)));
        let constant = |values: &[&Value]| {
            items.len() > 1 && values.len() == items.len() && values.iter().all(|value| *value == values[0])
        };
        let shared: Fields = columns
            .iter()
            .filter(|(_, values)| constant(values))
            .map(|(key, values)| (key.clone(), values[0]))
            .collect();
        columns.retain(|(_, values)| !constant(values));
        let said: QuickSet<&String> = shared.iter().map(|(key, _)| key).collect();
        records.iter_mut().for_each(|record| record.retain(|(key, _)| !said.contains(key)));
        self.push(indent, &title).rank = if indent == 0 { Rank::Outline } else { Rank::Ordinary };
        if !shared.is_empty() {
            self.push(indent + 1, "in every item:");
            let first = self.out.len();
            self.fields(&shared, indent + 2);
            self.out[first - 1..]
                .iter_mut()
                .take(12)
                .filter(|_| indent == 0)
                .for_each(|line| line.rank = Rank::Outline);
        }
        // A key that few items have is named in their rows, not given a column.
        columns.retain(|(_, values)| values.len() * 2 >= items.len());
        let names: Vec<&str> = columns.iter().take(MOST_COLUMNS).map(|(key, _)| key.as_str()).collect();
        let odd = unusual_records(&records, &names);
        let tabular = items.len() >= LEAST_ROWS
            && !names.is_empty()
            && records.iter().flatten().all(|(_, value)| is_short(value));
        if tabular {
            self.push(indent + 1, &names.join("|")).rank = Rank::Outline;
        }
        for (at, record) in records.iter().enumerate() {
            let first = self.out.len();
            if tabular {
                self.push(indent + 1, &row(record, &names));
            } else {
                self.fields(record, indent + 1);
            }
            if let Some(line) = self.out.get_mut(first).filter(|_| !tabular) {
                line.text = format!("{}- {}", " ".repeat(indent), line.text.trim_ascii_start()).into();
            }
            for (depth, line) in self.out[first..].iter_mut().enumerate() {
                if items.len() > MOST_ASKED_ROWS {
                    line.discount = 1;
                } else if !tabular {
                    line.depth = Some(depth.min(u16::MAX.into()) as u16);
                }
                if odd[at] && depth < 4 {
                    line.rank = line.rank.max(Rank::Unusual);
                }
            }
        }
    }
}

fn unusual_records(records: &[Fields], names: &[&str]) -> Vec<bool> {
    let mut found = Vec::new();
    for name in names {
        let cell = |row: usize| {
            Cell::new(&get(&records[row], name).filter(|value| is_short(value)).map(inline).unwrap_or_default())
        };
        let cells: Vec<Cell> = (0..records.len()).map(cell).collect();
        unusual::find(cells.len(), |row| cells[row], &mut found);
    }
    let mut odd: Vec<bool> =
        records.iter().map(|record| record.iter().any(|(key, _)| !names.contains(&key.as_str()))).collect();
    found.into_iter().for_each(|row| odd[row] = true);
    odd
}

fn get<'v, 't>(record: &Fields<'v, 't>, name: &str) -> Option<&'v Value<'t>> {
    record.iter().find(|(key, _)| key == name).map(|(_, value)| *value)
}

fn row(record: &Fields, names: &[&str]) -> String {
    let cell = |value: &Value| match value {
        Value::Text(text) if !text.contains(['|', '\\']) && !could_be_other(text) => (*text).to_owned(),
        _ => inline(value).into_owned(),
    };
    let cells = names.iter().map(|name| get(record, name).map(cell).unwrap_or_default());
    let extra = record.iter().filter(|(key, _)| !names.contains(&key.as_str()));
    cells.chain(extra.map(|(key, value)| format!("{key}: {}", inline(value)))).collect::<Vec<_>>().join("|")
}

/// An object's members. One that only wraps a single member is named by both keys: `user.login`.
fn flatten<'v, 't>(value: &'v Value<'t>) -> Fields<'v, 't> {
    flatten_row(value, false)
}

/// With `deep`, every nested object is opened, so that its members can be columns.
fn flatten_row<'v, 't>(value: &'v Value<'t>, deep: bool) -> Fields<'v, 't> {
    let Value::Object(members) = value else { return Vec::new() };
    let mut fields = Vec::new();
    for (key, value) in members {
        match value {
            Value::Object(inner) if inner.len() == 1 || (deep && !inner.is_empty()) => {
                fields.extend(
                    flatten_row(value, deep).into_iter().map(|(inner, value)| (format!("{key}.{inner}"), value)),
                );
            }
            Value::List(items) if deep && matches!(&items[..], [Value::Object(inner)] if !inner.is_empty()) => {
                fields.extend(
                    flatten_row(&items[0], deep).into_iter().map(|(inner, value)| (format!("{key}[0].{inner}"), value)),
                );
            }
            _ => fields.push(((*key).to_owned(), value)),
        }
    }
    fields
}

fn is_short(value: &Value) -> bool {
    fn fits(value: &Value, room: &mut usize) -> bool {
        let mut take = |size: usize| room.checked_sub(size + 1).map(|left| *room = left).is_some();
        match value {
            Value::Word(text) | Value::Text(text) => take(text.len()),
            Value::List(items) => take(1) && items.iter().all(|item| fits(item, room)),
            Value::Object(members) => {
                take(members.iter().map(|(key, _)| key.len()).sum())
                    && members.iter().all(|(_, value)| fits(value, room))
            }
        }
    }
    fits(value, &mut { LONGEST_CELL })
}

/// Whether a string needs its quotes to be known for one.
fn could_be_other(text: &str) -> bool {
    text.is_empty()
        || text.trim_ascii() != text
        || text.parse::<f64>().is_ok()
        || matches!(text, "true" | "false" | "null")
        || text.starts_with(['[', '{'])
}

fn inline<'t>(value: &Value<'t>) -> Cow<'t, str> {
    match value {
        Value::Word(word) => Cow::Borrowed(word),
        Value::Text(text) if could_be_other(text) || text.contains([',', ' ', '\\', '|']) => {
            let plain = unescape(text);
            format!("\"{}\"", if plain.contains(char::is_control) { text } else { &*plain }).into()
        }
        Value::Text(text) => Cow::Borrowed(text),
        Value::List(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")).into(),
        Value::Object(members) => {
            let members: Vec<_> = members.iter().map(|(key, value)| format!("{key}: {}", inline(value))).collect();
            format!("{{{}}}", members.join(", ")).into()
        }
    }
}
