//! git's long status becomes git's short one, with the branch and any rebase, merge or conflict.
//!
//! In another language, or without its first line, a status loses only its advice.

use crate::condense::apply::{Row, run_of, scan};
use crate::condense::call::Call;
use crate::condense::edit::{Class, Draft, Kind, Mark, Proposals, Rank, Trace};
use crate::condense::folders::by_folder;
use crate::condense::text::{gather, starts_with_any};
use crate::table::is_listed;

/// More untracked files than this share lines by folder.
const MOST_UNTRACKED: usize = 20;
const CHANGES: [(&str, char); 6] =
    [("modified", 'M'), ("new file", 'A'), ("deleted", 'D'), ("renamed", 'R'), ("copied", 'C'), ("typechange", 'T')];
const CONFLICTS: [(&str, &str); 7] = [
    ("both modified", "UU"),
    ("both added", "AA"),
    ("both deleted", "DD"),
    ("added by us", "AU"),
    ("added by them", "UA"),
    ("deleted by us", "DU"),
    ("deleted by them", "UD"),
];
/// What the entries above them have said already.
const CLOSINGS: &[&str] = &["no changes added to commit (", "nothing added to commit but untracked files present ("];

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Staged,
    Unstaged,
    Unmerged,
    Untracked,
    Ignored,
}

/// One column of a path's short status.
struct Change<'r> {
    at: usize,
    section: Section,
    letter: char,
    /// Two, around an arrow, for a rename.
    path: &'r str,
}

#[derive(Default)]
struct Status<'r> {
    state: Vec<Draft>,
    changes: Vec<Change<'r>>,
    conflicts: Vec<Draft>,
    untracked: Vec<(usize, &'r str)>,
    ignored: Vec<(usize, &'r str)>,
}

pub fn propose(rows: &[Row], call: &Call, out: &mut Proposals) {
    if !call.runs("git") || call.is_selection() {
        return;
    }
    let is_advice = |text: &str| text.starts_with("  (") && is_listed(&call.lists().git_advice, text);
    scan(rows, |at| {
        let firsts =
            ["On branch ", "HEAD detached ", "Not currently on any branch", "interactive rebase in", "rebase in"];
        if starts_with_any(rows[at].text(), &firsts) {
            let (status, end) = read(rows, at, is_advice);
            out.mark(at..end, Mark::of(Class::Answer));
            out.rewrite(Kind::OwnNoise, at..end, status.write(rows));
            return end - at;
        }
        let advice = run_of(&rows[at..], is_advice);
        out.hide(Kind::OwnNoise, at..at + advice, Trace::Nothing);
        advice
    });
}

/// The status that begins at `start`, and where it ends.
fn read<'r>(rows: &'r [Row], start: usize, is_advice: impl Fn(&str) -> bool) -> (Status<'r>, usize) {
    let open = &rows[..start + run_of(&rows[start..], |_| true)];
    let (first, mut at) = branch(open, start);
    let mut status = Status { state: vec![first.ranked(Rank::Outline)], ..Status::default() };
    let (mut section, mut listed) = (None, false);
    while let Some(text) = open.get(at).map(Row::text) {
        let entry = text.strip_prefix('\t').zip(section);
        if starts_with_any(text, CLOSINGS) {
            return (status, at + 1);
        } else if let Some(next) = heading(text) {
            (section, listed) = (Some(next), true);
        } else if text.is_empty() {
            section = None;
        } else if is_advice(text) || entry.is_some_and(|(entry, section)| status.add(at, section, entry)) {
        } else if (!listed && is_state(text)) || text.starts_with("  (") {
            status.state.push(Draft::new(open[at].untrimmed(), [at]).ranked(Rank::Outline));
        } else {
            break;
        }
        at += 1;
    }
    (status, at)
}

fn heading(text: &str) -> Option<Section> {
    match text {
        "Changes to be committed:" => Some(Section::Staged),
        "Changes not staged for commit:" => Some(Section::Unstaged),
        "Unmerged paths:" => Some(Section::Unmerged),
        "Untracked files:" => Some(Section::Untracked),
        "Ignored files:" => Some(Section::Ignored),
        _ => None,
    }
}

/// A line about a rebase, a merge, a bisection or the like.
fn is_state(text: &str) -> bool {
    let starts = ["You ", "Your ", "All conflicts fixed", "Last command", "Next command", "No comm", "   "];
    starts_with_any(text, &starts) || text.contains(" in progress")
}

/// `## main...origin/main [ahead 1]`, and the row after those that it stands for.
fn branch(rows: &[Row], start: usize) -> (Draft, usize) {
    let text = |at: usize| rows.get(at).map_or("", Row::text);
    let name = text(start).strip_prefix("On branch ").unwrap_or(text(start));
    let numbers = |text| str::split(text, ' ').filter(|word| word.parse::<u32>().is_ok()).collect::<Vec<_>>();
    let tracking = text(start + 1).split_once(" '").and_then(|(relation, rest)| {
        let (upstream, after) = rest.rsplit_once('\'')?;
        let (distance, length) = match (relation, &numbers(after)[..], &numbers(text(start + 2))[..]) {
            ("Your branch is up to date with" | "Your branch is up-to-date with", ..) => (String::new(), 1),
            ("Your branch is ahead of", [count], _) => (format!(" [ahead {count}]"), 1),
            ("Your branch is behind", [count], _) => (format!(" [behind {count}]"), 1),
            ("Your branch is based on", ..) => (" [gone]".to_owned(), 1),
            ("Your branch and", _, [ahead, behind]) => (format!(" [ahead {ahead}, behind {behind}]"), 2),
            _ => return None,
        };
        Some((format!("...{upstream}{distance}"), length))
    });
    let (tracking, length) = tracking.unwrap_or_default();
    (Draft::new(format!("## {name}{tracking}"), start..=start + length), start + length + 1)
}

impl<'r> Status<'r> {
    /// Says whether the entry was understood.
    fn add(&mut self, at: usize, section: Section, entry: &'r str) -> bool {
        let (state, path) = entry.split_once(':').map_or(("", ""), |(state, path)| (state, path.trim_ascii_start()));
        let change = CHANGES.iter().find(|(word, _)| *word == state);
        let conflict = CONFLICTS.iter().find(|(word, _)| *word == state);
        match (section, change, conflict) {
            (Section::Untracked, ..) => self.untracked.push((at, entry)),
            (Section::Ignored, ..) => self.ignored.push((at, entry)),
            (Section::Unmerged, _, Some((_, code))) => {
                self.conflicts
                    .push(Draft::new(format!("{code} {} ({state})", quoted(path)), [at]).ranked(Rank::Outline));
            }
            (Section::Staged | Section::Unstaged, Some((_, letter)), _) => {
                self.changes.push(Change { at, section, letter: *letter, path });
            }
            _ => return false,
        }
        true
    }

    fn write(self, rows: &[Row]) -> Vec<Draft> {
        let mut drafts = self.state;
        drafts.extend(self.conflicts);
        for (_, entries) in gather(self.changes.iter().map(|change| (change.path.rsplit(" -> ").next(), change))) {
            let letter =
                |column| entries.iter().find(|entry| entry.section == column).map_or(' ', |entry| entry.letter);
            let names: Vec<_> = entries[0].path.split(" -> ").map(quoted).collect();
            let text = format!("{}{} {}", letter(Section::Staged), letter(Section::Unstaged), names.join(" -> "));
            drafts.push(Draft::new(text, entries.iter().map(|entry| entry.at)));
        }
        for (code, entries) in [("??", self.untracked), ("!!", self.ignored)] {
            let shares = |&&(at, path): &&(usize, &str)| {
                entries.len() > MOST_UNTRACKED && !path.contains([' ', '"']) && !rows[at].is_wanted()
            };
            let (plain, alone): (Vec<_>, Vec<_>) = entries.iter().partition(shares);
            let mut lines: Vec<_> = alone.into_iter().map(|(at, path)| Draft::new(quoted(path), [at])).collect();
            let (series, others): (Vec<_>, Vec<_>) =
                plain.chunk_by(|a, b| follows(a.1, b.1)).partition(|run| run.len() > MOST_UNTRACKED);
            lines.extend(by_folder(&others.concat()));
            lines.extend(series.into_iter().filter_map(|run| {
                let ((before, first, after), (_, last, _)) = numbered(run[0].1).zip(numbered(run[run.len() - 1].1))?;
                Some(Draft::new(format!("{before}{{{first}..{last}}}{after}"), run.iter().map(|(at, _)| *at)))
            }));
            drafts.extend(lines.into_iter().map(|draft| Draft { text: format!("{code} {}", draft.text), ..draft }));
        }
        drafts
    }
}

/// A path around its last number.
fn numbered(path: &str) -> Option<(&str, &str, &str)> {
    let (front, after) = path.split_at(path.rfind(|c: char| c.is_ascii_digit())? + 1);
    let (before, number) = front.split_at(front.trim_end_matches(|c: char| c.is_ascii_digit()).len());
    Some((before, number, after))
}

/// Whether a shell's range, as in `a{08..11}.txt`, would give the one path after the other.
fn follows(path: &str, next: &str) -> bool {
    numbered(path).is_some_and(|(before, number, after)| {
        let successor = number.parse::<u32>().map(|value| u64::from(value) + 1);
        successor.is_ok_and(|value| next == format!("{before}{value:0width$}{after}", width = number.len()))
    })
}

/// A path as the short form gives it. A submodule's state stays outside the quotes.
fn quoted(path: &str) -> String {
    let state = path.rfind(" (").filter(|_| path.ends_with(" content)") || path.ends_with("(new commits)"));
    let (path, state) = path.split_at(state.unwrap_or(path.len()));
    if path.contains(' ') && !path.starts_with('"') { format!("\"{path}\"{state}") } else { format!("{path}{state}") }
}
