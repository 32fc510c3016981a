//! git's long status becomes git's short one, with the branch and any rebase, merge or conflict.
//!
//! In another language, or without its first line, a status loses only its hints.

use crate::condense::apply::{Row, run_of, scan};
use crate::condense::call::Call;
use crate::condense::edit::{Class, Draft, Kind, Mark, Proposals, Rank, Trace};
use crate::condense::text::{gather, is_number, starts_with_any};
use crate::table::is_listed;

const FIRST_LINES: &[&str] =
    &["On branch ", "HEAD detached ", "Not currently on any branch", "interactive rebase in", "rebase in"];
/// Lines about a rebase, a merge, a bisection or the like.
const STATES: &[&str] = &["You ", "Your ", "All conflicts fixed", "Last command", "Next command", "No comm", "   "];
/// What the entries above them have said already.
const CLOSINGS: &[&str] = &["no changes added to commit (", "nothing added to commit but untracked files present ("];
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

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Staged,
    Unstaged,
    Unmerged,
    /// Untracked or ignored files, with their code.
    Other(&'static str),
}

/// One column of a path's short status.
struct Change<'r> {
    at: usize,
    section: Section,
    letter: char,
    /// Where the file was before a rename or a copy.
    from: Option<&'r str>,
    path: &'r str,
    /// What has happened inside a submodule, in brackets.
    inside: &'r str,
}

#[derive(Default)]
struct Status<'r> {
    state: Vec<Draft>,
    changes: Vec<Change<'r>>,
    others: Vec<Draft>,
}

pub fn propose(rows: &[Row], call: &Call, out: &mut Proposals) {
    if !call.runs("git") || call.is_selection() {
        return;
    }
    out.hiding("git's hints");
    scan(rows, |at| {
        if starts_with_any(rows[at].text(), FIRST_LINES) {
            let (status, end) = read(rows, at, call);
            out.mark(at..end, Mark::of(Class::Answer));
            out.rewrite(Kind::Boilerplate, at..end, status.write());
            return end - at;
        }
        let hints = run_of(&rows[at..], |text| is_a_hint(text, call));
        out.hide(Kind::Boilerplate, at..at + hints, Trace::Nothing);
        hints
    });
}

fn is_a_hint(text: &str, call: &Call) -> bool {
    text.starts_with("  (") && is_listed(&call.lists().git_advice, text)
}

/// The status that begins at `start`, and where it ends.
fn read<'r>(rows: &'r [Row], start: usize, call: &Call) -> (Status<'r>, usize) {
    let open = &rows[..start + run_of(&rows[start..], |_| true)];
    let (first, mut at) = branch(open, start);
    let mut status = Status { state: vec![first.ranked(Rank::Outline)], ..Status::default() };
    let (mut section, mut has_entries) = (None, false);
    while let Some(text) = open.get(at).map(Row::text) {
        let is_an_entry =
            text.strip_prefix('\t').zip(section).is_some_and(|(entry, section)| status.add(at, section, entry));
        let is_state = !has_entries && (starts_with_any(text, STATES) || text.contains(" in progress"));
        if starts_with_any(text, CLOSINGS) {
            return (status, at + 1);
        } else if let Some(next) = heading(text) {
            (section, has_entries) = (Some(next), true);
        } else if text.is_empty() {
            section = None;
        } else if is_state || (text.starts_with("  (") && !is_a_hint(text, call)) {
            status.state.push(Draft::new(open[at].untrimmed(), [at]).ranked(Rank::Outline));
        } else if !is_an_entry && !is_a_hint(text, call) {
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
        "Untracked files:" => Some(Section::Other("??")),
        "Ignored files:" => Some(Section::Other("!!")),
        _ => None,
    }
}

/// `## main...origin/main [ahead 1]`, and the row after those that it stands for.
fn branch(rows: &[Row], start: usize) -> (Draft, usize) {
    let [first, second, third] = [0, 1, 2].map(|below| rows.get(start + below).map_or("", Row::text));
    let (tracking, length) = tracking(second, third).unwrap_or_default();
    let text = format!("## {}{tracking}", first.strip_prefix("On branch ").unwrap_or(first));
    (Draft::new(text, start..=start + length), start + length + 1)
}

/// How the branch stands to its upstream, and how many of these two lines say so.
fn tracking(line: &str, next: &str) -> Option<(String, usize)> {
    let (relation, rest) = line.split_once(" '")?;
    let (upstream, after) = rest.rsplit_once('\'')?;
    let [here, below] = [after, next].map(|text| text.split(' ').filter(|word| is_number(word)).collect::<Vec<_>>());
    let (distance, length) = match (relation, &here[..], &below[..]) {
        ("Your branch is up to date with" | "Your branch is up-to-date with", ..) => (String::new(), 1),
        ("Your branch is ahead of", [count], _) => (format!(" [ahead {count}]"), 1),
        ("Your branch is behind", [count], _) => (format!(" [behind {count}]"), 1),
        ("Your branch is based on", ..) => (" [gone]".to_owned(), 1),
        ("Your branch and", _, [ahead, behind]) => (format!(" [ahead {ahead}, behind {behind}]"), 2),
        _ => return None,
    };
    Some((format!("...{upstream}{distance}"), length))
}

impl<'r> Status<'r> {
    /// Says whether the entry was understood.
    fn add(&mut self, at: usize, section: Section, entry: &'r str) -> bool {
        let (state, path) = entry.split_once(':').map_or(("", ""), |(state, path)| (state, path.trim_ascii_start()));
        let change = CHANGES.iter().find(|(word, _)| *word == state);
        let conflict = CONFLICTS.iter().find(|(word, _)| *word == state);
        match (section, change, conflict) {
            // It stays as it was printed, since in columns one entry is several names.
            (Section::Other(code), ..) => self.others.push(Draft::new(format!("{code} {entry}"), [at])),
            (Section::Unmerged, _, Some((_, code))) => {
                self.state.push(Draft::new(format!("{code} {} ({state})", quoted(path)), [at]).ranked(Rank::Outline));
            }
            (Section::Staged | Section::Unstaged, Some(&(_, letter)), _) => {
                let (from, path) = match path.split_once(" -> ") {
                    Some((from, to)) if matches!(letter, 'R' | 'C') => (Some(from), to),
                    _ => (None, path),
                };
                let is_a_submodule = path.ends_with(" content)") || path.ends_with("(new commits)");
                let (path, inside) =
                    path.split_at(if is_a_submodule { path.rfind(" (").unwrap_or(0) } else { path.len() });
                self.changes.push(Change { at, section, letter, from, path, inside });
            }
            _ => return false,
        }
        true
    }

    fn write(self) -> Vec<Draft> {
        let mut drafts = self.state;
        for (path, changes) in gather(self.changes.iter().map(|change| (change.path, change))) {
            let [staged, unstaged] = [Section::Staged, Section::Unstaged].map(|column| {
                changes.iter().find(|change| change.section == column).map_or(' ', |change| change.letter)
            });
            let from = changes.iter().find_map(|change| change.from).map(|from| format!("{} -> ", quoted(from)));
            let inside: String = changes.iter().map(|change| change.inside).collect();
            let text = format!("{staged}{unstaged} {}{}{inside}", from.unwrap_or_default(), quoted(path));
            drafts.push(Draft::new(text, changes.iter().map(|change| change.at)));
        }
        drafts.extend(self.others);
        drafts
    }
}

fn quoted(path: &str) -> String {
    if path.contains(' ') && !path.starts_with('"') { format!("\"{path}\"") } else { path.to_owned() }
}
