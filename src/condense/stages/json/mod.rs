//! JSON stays JSON. An API's own boilerplate is taken out of the text, and over the budget each item of a long list gets
//! one line, so that a cut can take whole items.

mod boilerplate;
mod parse;

use std::ops::Range;

use super::formats::Active;
use crate::condense::apply::{Row, bytes_in, run_of, scan};
use crate::condense::budget::Load;
use crate::condense::call::Call;
use crate::condense::edit::{Class, Draft, Kind, Mark, Proposals, Rank, Trace, Unit};
use crate::condense::text::unusual::{self, Cell};
use crate::condense::text::{gather, starts_with_any};
use boilerplate::{Deletion, Search};
use parse::{Member, Parser, Value};

const LEAST_ITEMS: usize = 3;

/// The rows as one text, and where each begins.
struct Joined {
    text: String,
    starts: Vec<usize>,
}

struct Document<'t> {
    rows: Range<usize>,
    /// The pages of a reply may follow each other on one line.
    values: Vec<Value<'t>>,
}

pub fn remove_boilerplate(rows: &[Row], active: &Active, call: &Call, out: &mut Proposals) {
    let rules = &active.boilerplate();
    // Of what was selected no part is boilerplate.
    if rules.is_empty() || call.is_selection() || !rows.iter().any(|row| opens_a_document(row, call)) {
        return;
    }
    let joined = Joined::new(rows);
    for document in joined.documents(rows, call) {
        let mut search =
            Search { text: &joined.text, rules, intent: &call.intent, deletions: Vec::new(), author: None };
        document.values.iter().for_each(|value| search.visit(value, ""));
        let Some(author) = search.author else { continue };
        search.deletions.sort_by_key(|deletion| deletion.place.start);
        out.by(author).mark(document.rows.clone(), Mark::of(Class::Answer));
        let mut emptied = Vec::new();
        for at in document.rows {
            let rest = joined.without(joined.place_of(at), &search.deletions);
            if rest.trim_ascii().is_empty() && !rows[at].is_blank() {
                emptied.push(at);
            } else {
                out.reword(Kind::Boilerplate, at, rest);
            }
        }
        out.hide(Kind::Boilerplate, emptied, Trace::Nothing);
    }
}

pub fn list_items(rows: &[Row], call: &Call, out: &mut Proposals) {
    if !rows.iter().any(|row| opens_a_document(row, call)) || !Load::of(rows, call).is_over(Class::Answer) {
        return;
    }
    let joined = Joined::new(rows);
    for document in joined.documents(rows, call) {
        if let Some(items) = document.values.first().and_then(longest_list)
            && Load::of(&rows[document.rows.clone()], call).is_over(Class::Answer)
        {
            let place = joined.row_at(items[0].place.start)..joined.row_at(items[items.len() - 1].place.end) + 1;
            out.mark(document.rows, Mark::of(Class::Answer).settled());
            out.rewrite(Kind::Layout, place.clone(), joined.item_lines(items, place));
        }
    }
}

fn opens_a_document(row: &Row, call: &Call) -> bool {
    let text = row.text();
    let opens = matches!(text, "{" | "[") || starts_with_any(text, &["{\"", "[{", "[\"", "[[", "{ \""]);
    // One line of a structured log is folded with the others like it.
    opens && row.is_open() && !(text.len() < 2000 && row.facts(call).is_record)
}

impl Joined {
    fn new(rows: &[Row]) -> Self {
        let (mut text, mut starts) = (String::new(), Vec::new());
        for row in rows {
            starts.push(text.len());
            text.extend([row.untrimmed(), "\n"]);
        }
        Self { text, starts }
    }

    fn row_at(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset) - 1
    }

    fn place_of(&self, row: usize) -> Range<usize> {
        self.starts[row]..self.starts.get(row + 1).unwrap_or(&self.text.len()) - 1
    }

    fn documents(&self, rows: &[Row], call: &Call) -> Vec<Document<'_>> {
        let mut documents = Vec::new();
        scan(rows, |start| {
            if !opens_a_document(&rows[start], call) {
                return 1;
            }
            let mut parser = Parser::new(&self.text, self.starts[start]);
            let values = read(&mut parser);
            let place = start..self.row_at(parser.at) + 1;
            let is_mostly_json = (parser.at - self.starts[start]) * 2 >= bytes_in(&rows[place.clone()]);
            if is_mostly_json && run_of(&rows[place.clone()], |_| true) == place.len() {
                documents.push(Document { rows: place.clone(), values });
            }
            place.len()
        });
        documents
    }

    /// The text at this place, less the deletions, which are in order.
    fn without(&self, place: Range<usize>, deletions: &[Deletion]) -> String {
        let first = deletions.partition_point(|deletion| deletion.place.end <= place.start);
        let (mut kept, mut done) = (String::new(), place.start);
        for deletion in deletions[first..].iter().take_while(|deletion| deletion.place.start < place.end) {
            kept.extend([&self.text[done..deletion.place.start.max(done)], deletion.note]);
            done = deletion.place.end.min(place.end);
        }
        kept + &self.text[done..place.end]
    }

    /// The rows as one line for each item, with a line for what stands before them and one for what stands after.
    fn item_lines(&self, items: &[Member], rows: Range<usize>) -> Vec<Draft> {
        let mut ends = vec![items[0].place.start];
        ends.extend(items.iter().map(|item| item.comma.map_or(item.place.end, |comma| comma + 1)));
        ends.push(self.place_of(rows.end - 1).end);
        let odd = unusual_items(items);
        let (mut drafts, mut start, mut next_row) = (Vec::new(), self.starts[rows.start], rows.start);
        for (index, end) in ends.into_iter().map(|end| end.min(self.place_of(rows.end - 1).end)).enumerate() {
            let text: String = self.text[start.min(end)..end].lines().map(str::trim_ascii).collect();
            start = end;
            if text.is_empty() {
                continue;
            }
            let after = self.row_at(end) + 1;
            let rank = match index.checked_sub(1).filter(|&item| item < items.len()) {
                Some(item) if odd.contains(&item) => Rank::Unusual,
                Some(_) => Rank::Ordinary,
                None => Rank::Outline,
            };
            drafts.push(Draft::new(text, next_row..after).ranked(rank).within(&Unit::new(index)));
            next_row = after;
        }
        drafts
    }
}

/// Reads the documents that follow each other on a line.
fn read<'t>(parser: &mut Parser<'t>) -> Vec<Value<'t>> {
    let mut values = Vec::new();
    while !parser.is_broken
        && parser.rest().starts_with(['{', '['])
        && let Some(value) = parser.value(0)
    {
        values.push(value);
    }
    values
}

/// The outermost list of several items in the largest part of the value.
fn longest_list<'v, 't>(value: &'v Value<'t>) -> Option<&'v [Member<'t>]> {
    match value {
        Value::Scalar(_) => None,
        Value::List(items) if items.len() >= LEAST_ITEMS => Some(items),
        Value::List(members) | Value::Object(members) => {
            longest_list(&members.iter().max_by_key(|member| member.place.len())?.value)
        }
    }
}

/// The items with a key that few have, or with a value that stands out among the values of its key.
fn unusual_items(items: &[Member]) -> Vec<usize> {
    let mut cells = Vec::new();
    for (index, item) in items.iter().enumerate() {
        collect_cells(item, String::new(), index, &mut cells);
    }
    let mut odd = Vec::new();
    for (_, column) in gather(cells) {
        if column.len() * 20 < items.len() {
            odd.extend(column.iter().map(|(index, _)| *index));
        } else {
            let mut found = Vec::new();
            unusual::find(column.len(), |row| column[row].1, &mut found);
            odd.extend(found.into_iter().map(|row| column[row].0));
        }
    }
    odd
}

/// Adds each scalar under the path of its keys, with the number of its item.
fn collect_cells(member: &Member, path: String, item: usize, cells: &mut Vec<(String, (usize, Cell))>) {
    match &member.value {
        Value::Scalar(text) => cells.push((path, (item, Cell::new(text)))),
        Value::List(members) | Value::Object(members) => {
            members.iter().for_each(|inner| collect_cells(inner, format!("{path}.{}", inner.key), item, cells));
        }
    }
}
