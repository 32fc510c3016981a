//! Commit logs: the header and subject of each commit share a line, and the body stays as it is.

use crate::condense::apply::{Row, run_of, scan};
use crate::condense::call::Call;
use crate::condense::edit::{Class, Draft, Kind, Mark, Proposals, Trace, Unit};
use crate::condense::text::{has_only_hex_digits, head};

/// Enough to be unique in the largest repositories.
const SHORT_HASH: usize = 10;
const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

pub fn propose(rows: &[Row], call: &Call, out: &mut Proposals) {
    if !call.runs("git") || call.is_selection() {
        return;
    }
    // One commit is being examined, not browsed, and keeps every detail.
    let browsed = rows.iter().filter(|row| commit(row.text()).is_some()).count() > 1;
    let mut seen = 0;
    scan(rows, |at| {
        let Some((title, subject)) = title(&rows[at..]) else { return 1 };
        let body = at + subject + 1;
        let end = body + run_of(&rows[body..], |text| text.is_empty() || text.starts_with("    "));
        let unit = Unit::new(seen);
        seen += 1;
        out.mark(at..end, Mark::of(Class::Answer).within(&unit).settled());
        if browsed {
            out.hiding("e-mail addresses and the ends of hashes and dates");
            out.rewrite(Kind::Boilerplate, at..body, vec![Draft::new(title, at..body)]);
            let around_the_body =
                [body, end - 1].into_iter().filter(|&at| (body..end).contains(&at) && rows[at].is_blank());
            out.hide(Kind::Layout, around_the_body, Trace::Nothing);
        }
        end - at
    });
}

/// The line for the commit at the front, and the position of its subject.
fn title(rows: &[Row]) -> Option<(String, usize)> {
    let (hash, refs) = commit(rows[0].text())?;
    let merge = field(rows, 1, "Merge:").map(|parents| format!(" (Merge: {parents})"));
    let at = 1 + usize::from(merge.is_some());
    let (author, date, subject) =
        (field(rows, at, "Author:")?, field(rows, at + 1, "Date:")?, field(rows, at + 3, "    ")?);
    let name = author.split(" <").next().unwrap_or(author);
    let date = short_date(date).unwrap_or_else(|| date.to_owned());
    let title = format!("{}{refs} {date} {name}{}: {subject}", head(hash, SHORT_HASH), merge.unwrap_or_default());
    rows[at + 2].is_blank().then_some((title, at + 3))
}

fn field<'r>(rows: &'r [Row], at: usize, name: &str) -> Option<&'r str> {
    Some(rows.get(at)?.text().strip_prefix(name)?.trim_ascii())
}

/// The hash and what follows it.
fn commit(text: &str) -> Option<(&str, &str)> {
    let rest = text.strip_prefix("commit ")?;
    let (hash, refs) = rest.split_at(rest.find(' ').unwrap_or(rest.len()));
    (hash.len() >= 7 && has_only_hex_digits(hash)).then_some((hash, refs))
}

/// `Wed Oct 28 22:54:00 2026 +0100` is `2026-10-28 22:54`, in the author's zone as git shows it.
fn short_date(date: &str) -> Option<String> {
    let [_, month, day, time, year, _] = date.split(' ').collect::<Vec<_>>()[..] else { return None };
    let month = MONTHS.iter().position(|name| *name == month)? + 1;
    Some(format!("{year}-{month:02}-{day:0>2} {}", time.get(..5)?))
}
