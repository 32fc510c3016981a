//! `ls -l`: names and sizes. The mode, owner and date that most entries share are said once, and an
//! entry that differs says how.

use crate::condense::line::{Line, Rank, Step, parse_run, scan};
use crate::condense::stages::Context;
use crate::condense::text::{common_folder, commonest, is_number, squeeze};
use crate::condense::unusual::{self, Cell};

/// A shorter listing was asked for its details.
const LEAST_ENTRIES: usize = 5;

struct Entry<'l> {
    mode: &'l str,
    owner: String,
    size: &'l str,
    day: String,
    /// The time of day, or the year.
    time: &'l str,
    name: &'l str,
}

pub fn condense(lines: &mut Vec<Line>, context: &Context) {
    scan(lines, |rest, out| {
        let total = usize::from(rest[0].text.strip_prefix("total ").is_some_and(|size| !size.contains(' ')));
        let entries = parse_run(&rest[total..], entry);
        if entries.len() < LEAST_ENTRIES {
            return Step::Skip(entries.len());
        }
        write(&rest[total..], &entries, context, out);
        Step::Took(total + entries.len())
    });
}

fn entry(text: &str) -> Option<Entry<'_>> {
    let mode = text.get(..10)?;
    let (kind, rights) = mode.as_bytes().split_first()?;
    if !b"-dl.".contains(kind) || !rights.iter().all(|right| b"-rwxsStT".contains(right)) {
        return None;
    }
    let mut words = Vec::new();
    let mut rest = text[10..].trim_start_matches(['@', '+', '.']);
    // The date is found by its shape, since the columns before it vary and month names are local.
    let date = loop {
        let (word, after) = rest.trim_ascii_start().split_once(' ')?;
        words.push(word);
        rest = after;
        let clock = word.len() == 5 && word.as_bytes()[2] == b':';
        let small = |word: &str| word.len() <= 3 && is_number(word.trim_end_matches('.'));
        match words[..] {
            [_, _, .., day, _] if clock && day.len() == 10 && day.contains('-') => break words.len() - 2,
            [_, _, .., a, b, _]
                if (clock || (word.len() == 4 && is_number(word)))
                    && small(a) != small(b)
                    && !(is_number(a) && is_number(b)) =>
            {
                break words.len() - 3;
            }
            _ if words.len() > 8 => return None,
            _ => {}
        }
    };
    let numeric = |word: &str| word == "-" || word.starts_with(|c: char| c.is_ascii_digit());
    let (size, owner) = match &words[..date] {
        [_, owner @ .., size] if numeric(size) => (*size, owner),
        [size, owner @ ..] if numeric(size) => (*size, owner),
        _ => return None,
    };
    let (time, day) = words[date..].split_last()?;
    Some(Entry { mode, owner: owner.join(" "), size, day: day.join(" "), time, name: rest.trim_ascii_start() })
}

impl Entry<'_> {
    fn is_folder(&self) -> bool {
        self.mode.starts_with('d')
    }

    fn date(&self, timed: bool) -> String {
        if timed || !self.time.contains(':') { format!("{} {}", self.day, self.time) } else { self.day.clone() }
    }
}

fn write<'a>(lines: &[Line<'a>], entries: &[Entry], context: &Context, out: &mut Vec<Line<'a>>) {
    let usual_mode = |folders: bool| {
        let kind = entries.iter().filter(|entry| entry.is_folder() == folders && !entry.mode.starts_with('l'));
        commonest(kind.map(|entry| entry.mode)).map_or("", |(mode, _)| mode)
    };
    let modes = [usual_mode(false), usual_mode(true)];
    let owner = commonest(entries.iter().map(|entry| &*entry.owner)).map_or("", |(owner, _)| owner);
    // Sorting by time is the sign that times matter; after a pipe only the order shows it.
    let by_time = |word: &str| word.starts_with('-') && !word.starts_with("--") && word.contains(['t', 'u', 'c']);
    let key = |entry: &Entry| entry.name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let unsorted =
        entries.windows(2).filter(|pair| pair[0].name > pair[1].name && key(&pair[0]) > key(&pair[1])).count();
    let one_day = entries.iter().all(|entry| entry.day == entries[0].day);
    let timed = context.arguments().any(by_time) || unsorted * 4 > entries.len() || (one_day && entries.len() <= 30);
    let date = commonest(entries.iter().map(|entry| entry.date(timed))).filter(|(_, count)| *count > 1);
    let date = date.map(|(date, _)| date).unwrap_or_default();
    let root = common_folder(entries.iter().map(|entry| entry.name.split(" -> ").next().unwrap_or_default()));
    let under = if root.is_empty() { String::new() } else { format!(" under {root}") };
    let usual = squeeze(&format!("{} {} {owner} {date}", modes[0], modes[1]));
    out.push(lines[0].note(format!("[name and size{under}; unless given: {usual}]")).ranked(Rank::Outline));
    let mut outsized = Vec::new();
    unusual::find(entries.len(), |row| Cell::new(entries[row].size), &mut outsized);
    for (row, (line, entry)) in lines.iter().zip(entries).enumerate() {
        let odd_mode = !entry.mode.starts_with('l') && entry.mode != modes[usize::from(entry.is_folder())];
        if entry.name == ".." || (entry.name == "." && !odd_mode && entry.owner == owner) {
            continue;
        }
        let mut text = entry.name[root.len()..].to_owned();
        if entry.is_folder() && !text.ends_with('/') {
            text.push('/');
        }
        let own_date = entry.date(timed);
        let details = [
            (matches!(entry.mode.as_bytes()[0], b'-' | b'.'), entry.size),
            (odd_mode, entry.mode),
            (entry.owner != owner, &entry.owner),
            (own_date != date, &own_date),
        ];
        for (_, detail) in details.iter().filter(|(shown, _)| *shown) {
            text.push(' ');
            text.push_str(detail);
        }
        let odd = odd_mode || entry.owner != owner || outsized.contains(&row);
        out.push(
            line.reworded(text)
                .ranked(if odd { Rank::Unusual } else { Rank::Ordinary })
                .discounted(super::ASKED_DISCOUNT)
                .exact(),
        );
    }
}
