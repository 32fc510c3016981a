//! Commit logs: the header and subject of each commit share a line.

use crate::condense::line::{Line, Rank, State, Step, bytes_in, scan};
use crate::condense::stages::Context;
use crate::condense::text::{contains_any, head, is_hex, plural};

/// Enough to be unique in the largest repositories.
const SHORT_HASH: usize = 10;
/// In a log that is over budget, only the newest commits keep their bodies.
const FULL_COMMITS: usize = 10;
const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

pub fn condense(lines: &mut Vec<Line>, context: &Context) {
    let count = lines.iter().filter(|line| commit(line).is_some()).count();
    if count == 0 {
        return;
    }
    let searched = context.arguments().any(|word| word.starts_with("--grep"));
    let crowded = count > FULL_COMMITS * 2 && bytes_in(lines) > context.budget * 5 && !searched;
    let mut seen = 0;
    scan(lines, |rest, out| {
        let Some((hash, refs)) = commit(&rest[0]) else { return Step::Skip(1) };
        let field = |at: usize, name: &str| Some(rest.get(at)?.text.strip_prefix(name)?.trim_ascii());
        let merge = field(1, "Merge:");
        let at = 1 + usize::from(merge.is_some());
        let (Some(author), Some(date), Some("")) = (field(at, "Author:"), field(at + 1, "Date:"), field(at + 2, ""))
        else {
            return Step::Skip(1);
        };
        let start = at + 3;
        let within = |line: &&Line| line.is_unshaped() && (line.is_blank() || line.text.starts_with("    "));
        let message = &rest[start..start + rest[start..].iter().take_while(within).count()];
        let subject = message.first().map_or("", |line| line.text.trim_ascii_start());
        let body: Vec<_> = message.iter().skip(1).filter(|line| !line.is_blank()).collect();
        seen += 1;

        // One commit is being examined, not browsed, and keeps every detail.
        let mut title = if count == 1 {
            format!("commit {hash}{refs} {date} {author}")
        } else {
            let name = author.split(" <").next().unwrap_or(author);
            format!("{}{refs} {} {name}", head(hash, SHORT_HASH), short_date(date).as_deref().unwrap_or(date))
        };
        if let Some(parents) = merge {
            title.push_str(&format!(" (merge of {parents})"));
        }
        title.push_str(&format!(": {subject}"));
        let whole = !crowded
            || seen <= FULL_COMMITS
            || body.iter().any(|line| line.wanted || contains_any(&line.text, &["BREAKING", "CVE-", "This reverts"]));
        if !whole && !body.is_empty() {
            title.push_str(&format!(" [+{} line{}]", body.len(), plural(body.len())));
        }
        let rank = if seen <= FULL_COMMITS * 3 { Rank::Outline } else { Rank::Ordinary };
        let shown = start + message.len() - body.len();
        out.push(
            rest[0]
                .reworded(title)
                .showing(shown)
                .ranked(rank)
                .at_depth(seen)
                .discounted(super::ASKED_DISCOUNT)
                .exact(),
        );
        for (depth, line) in body.into_iter().enumerate().filter(|_| whole) {
            let mut line = line.clone().at_depth(seen + depth).discounted(super::ASKED_DISCOUNT);
            line.narrow(3, line.text.len());
            line.state = State::Exact;
            out.push(line);
        }
        Step::Took(start + message.len())
    });
}

/// The hash and what follows it.
fn commit<'l>(line: &'l Line) -> Option<(&'l str, &'l str)> {
    let rest = line.text.strip_prefix("commit ").filter(|_| line.is_open())?;
    let (hash, refs) = rest.split_at(rest.find(' ').unwrap_or(rest.len()));
    (hash.len() >= 7 && is_hex(hash)).then_some((hash, refs))
}

/// `Wed Oct 28 22:54:00 2026 +0100` is `2026-10-28 22:54`, in the author's zone as git shows it.
fn short_date(date: &str) -> Option<String> {
    let [_, month, day, time, year, _] = date.split(' ').collect::<Vec<_>>()[..] else { return None };
    let month = MONTHS.iter().position(|name| *name == month)? + 1;
    Some(format!("{year}-{month:02}-{day:0>2} {}", time.get(..5)?))
}
