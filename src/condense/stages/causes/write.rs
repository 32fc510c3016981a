//! Words the causes that mass failures open with, and the list that follows the report of each.

use rustc_hash::FxHashSet;

use super::report::Report;
use super::{Group, values};
use crate::condense::apply::Row;
use crate::condense::call::Call;
use crate::condense::edit::{Class, Draft, Mark, Rank, Unit};
use crate::condense::text::template::gist_of;
use crate::condense::text::tokens::estimate_tokens;
use crate::condense::text::{abridge, fill_count, gather, plain_words, squeeze};

const MOST_CAUSES: usize = 8;
const LONGEST_QUOTE: usize = 160;
const LINE_WIDTH: usize = 110;
/// Of a list that has no room, this many are named.
const FIRST_FEW: usize = 5;
/// How many lines are given of what only some tests of a group printed, the most alarming first.
const MOST_PRINTED: usize = 8;

/// The commonest causes, each with its count, its error and its first place. `up_to` is the last line that was read, if
/// more may follow.
pub fn overview(groups: &[Group], up_to: Option<u64>) -> Vec<Draft> {
    let mut by_count: Vec<(usize, &Group)> = groups.iter().map(|group| (count(group), group)).collect();
    by_count.sort_by_key(|(count, _)| std::cmp::Reverse(*count));
    let mut lines = vec![match up_to {
        Some(line) => format!("[The failures up to line {line}, by cause:]"),
        None => "[The failures below, by cause:]".to_owned(),
    }];
    for (index, (count, group)) in by_count.iter().take(MOST_CAUSES).enumerate() {
        let first = group.reports[0];
        let mut error = abridge(&first.headline(), LONGEST_QUOTE);
        // Two causes that begin alike are told apart by a later line.
        let mut earlier = by_count[..index].iter().map(|(_, group)| group.reports[0]);
        if let Some(twin) = earlier.find(|other| abridge(&other.headline(), LONGEST_QUOTE) == error)
            && let Some(line) = first.message.iter().find(|line| !twin.message.contains(line))
        {
            error += &format!(", but with {}", abridge(&squeeze(line), LONGEST_QUOTE));
        }
        let with = if group.is_one_error { "with" } else { "with an error like" };
        let at = if *count == 1 { "at" } else { "first at" };
        let place = first.place.as_ref().map(|place| format!(" ({at} {place})")).unwrap_or_default();
        lines.push(format!("  {count} {with} {error}{place}"));
    }
    let others: usize = by_count.iter().skip(MOST_CAUSES).map(|(count, _)| count).sum();
    if others > 0 {
        lines.push(format!("  {others} with other errors"));
    }
    let mark = Mark::of(Class::Failure).ranked(Rank::Outline).within(&Unit::new(0)).settled();
    vec![Draft { mark, ..Draft::note(lines.join("\n")) }]
}

/// A second report of a test, in a retry or a summary, is not another failure. A title that recurs more often than that
/// names no test, and each occurrence counts.
fn count(group: &Group) -> usize {
    match group.reports.iter().map(|report| report.name).collect::<FxHashSet<_>>().len() {
        1 if group.reports.len() > 2 => group.reports.len(),
        names => names,
    }
}

/// What stands after the first report of a group for the others. Names spend `room`, and are counted once it is gone.
pub fn followers(group: &Group, room: &mut usize) -> Vec<Draft> {
    let first = group.reports[0];
    let distinct = gather(group.reports.iter().map(|report| ((report.name, report.wording), *report)));
    let others: Vec<&Report> = distinct[1..].iter().map(|(_, tries)| tries[0]).collect();
    let error = abridge(&first.headline(), LONGEST_QUOTE);
    if others.is_empty() {
        let note = fill_count("[this is reported {n} more time{s}: ", group.reports.len() as u64 - 1);
        return vec![Draft::note(format!("{note}{error}]")).ranked(Rank::Outline).within(&Unit::new(0))];
    }
    let leader = abridge(first.name, LONGEST_QUOTE);
    let (lead, list) = if group.is_one_error {
        (format!("[{} more failed with the same error as {leader}:]", others.len()), names(&others, room))
    } else {
        (
            format!("[{} more failed with an error like that of {leader}:]", others.len()),
            differences(first, &others, room),
        )
    };
    let heading = Unit::new(0);
    let mut drafts = vec![Draft::note(lead).ranked(Rank::Outline).within(&heading)];
    drafts.extend(list.into_iter().map(|draft| draft.within(&Unit::under(Some(&heading), Unit::LATE / 2))));
    drafts
}

/// What the other tests of a group printed and the first did not, since behind one error there may be several causes.
pub fn other_output(rows: &[Row], group: &Group, call: &Call) -> Vec<Draft> {
    let mut seen: FxHashSet<u64> = group.reports[0].printed.iter().map(|&at| gist_of(rows[at].text())).collect();
    let mut news = Vec::new();
    for report in &group.reports[1..] {
        let lines = report.printed.iter().filter(|&&at| !rows[at].is_blank() && seen.insert(gist_of(rows[at].text())));
        news.extend(lines.map(|&at| (report.name, at)));
    }
    let left_out = news.len().saturating_sub(MOST_PRINTED);
    news.sort_by_key(|&(_, at)| std::cmp::Reverse(rows[at].facts(call).alarm));
    news.truncate(MOST_PRINTED);
    news.sort_by_key(|&(_, at)| at);
    let mut drafts = Vec::new();
    for (name, lines) in gather(news) {
        let unit = Unit::new(0);
        let title = format!("[unlike the first, {} printed:]", abridge(name, LONGEST_QUOTE));
        drafts.push(Draft::note(title).ranked(Rank::Unusual).within(&unit));
        drafts.extend(lines.into_iter().map(|at| Draft::new(rows[at].untrimmed(), [at]).within(&unit)));
    }
    if left_out > 0 {
        drafts.push(Draft::note("[what else these tests printed is hidden]"));
    }
    drafts
}

fn tokens(drafts: &[Draft]) -> usize {
    drafts.iter().map(|draft| estimate_tokens(draft.text.as_bytes()) as usize + 1).sum()
}

/// Every name if there is room, and else the first few.
fn names(reports: &[&Report], room: &mut usize) -> Vec<Draft> {
    let all = list(reports);
    if let Some(left) = room.checked_sub(tokens(&all)) {
        *room = left;
        return all;
    }
    let (few, rest) = reports.split_at(FIRST_FEW.min(reports.len()));
    let mut drafts = list(few);
    if !rest.is_empty() {
        drafts.push(Draft::note(format!("  and {} more", rest.len())));
    }
    drafts
}

/// Names without blanks share lines.
fn list(reports: &[&Report]) -> Vec<Draft> {
    let may_share = reports.iter().all(|report| !report.name.contains([' ', ',']));
    let mut drafts: Vec<Draft> = Vec::new();
    for report in reports {
        match drafts.last_mut() {
            Some(line) if may_share && line.text.len() + report.name.len() < LINE_WIDTH => {
                line.text += &format!(", {}", report.name);
                line.shows.extend(report.name_row);
            }
            _ => drafts.push(Draft::new(format!("  {}", report.name), report.name_row)),
        }
    }
    drafts
}

/// A row for each report, with its own error. Of too many errors that are no assertions, only the odd ones get one.
fn differences(first: &Report, others: &[&Report], room: &mut usize) -> Vec<Draft> {
    let odd = values::odd_ones(others);
    let rank = |at: usize| if odd.contains(&at) { Rank::Unusual } else { Rank::Ordinary };
    let mut drafts: Vec<Draft> =
        others.iter().enumerate().map(|(at, report)| row(first, report).ranked(rank(at))).collect();
    if first.asserts || tokens(&drafts) <= *room {
        *room = room.saturating_sub(tokens(&drafts));
        return drafts;
    }
    drafts.retain(|draft| draft.mark.rank == Rank::Unusual);
    let rest: Vec<&Report> = (0..others.len()).filter(|at| !odd.contains(at)).map(|at| others[at]).collect();
    if !rest.is_empty() {
        drafts.push(Draft::note(format!("  [the other {}, without their errors:]", rest.len())));
        drafts.extend(names(&rest, room));
    }
    drafts
}

/// The name, the place if it is another than the first report's, and the message: on one line if one tells it apart.
fn row(first: &Report, report: &Report) -> Draft {
    let place = report.place.as_ref().filter(|place| first.place.as_ref() != Some(place));
    let title = format!("  {}{}", report.name, place.map(|place| format!(" ({place})")).unwrap_or_default());
    let mut message = report.message_beside(first);
    let is_partial = message.len() < report.message.len();
    message.retain(|line| line.trim_ascii() != report.name);
    let text = match &message[..] {
        [] => title,
        [lead, rest @ ..]
            if !is_partial && rest.iter().flat_map(|line| plain_words(line)).all(|word| lead.contains(word)) =>
        {
            format!("{title}: {}", lead.trim_ascii_start())
        }
        [lead, ..] => {
            let title = if is_partial { format!("{title} differs in:") } else { title };
            [&[title.as_str()], &message[..]].concat().join(if lead.starts_with("    ") { "\n" } else { "\n    " })
        }
    };
    Draft::new(text, report.name_row)
}
