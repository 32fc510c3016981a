//! A working tree's status: advice goes, state and names stay, and a flood of new files is counted.

use super::paths;
use crate::condense::line::{Line, Rank, Step, run_of, scan};
use crate::condense::text::{contains_any, gather, split_path, starts_with_any};

/// More untracked files than this are counted by folder.
const MOST_UNTRACKED: usize = 40;
const MOST_PER_FOLDER: usize = 8;
const LEAST_SHARED: usize = 4;

pub fn condense(lines: &mut Vec<Line>) {
    scan(lines, |rest, out| {
        // In any language, advice is a line in brackets that quotes a git command.
        let is_advice = |text: &str| text.starts_with("  (") && text.ends_with(')') && text.contains("git ");
        let advice = run_of(rest, is_advice);
        let states = ["\tmodified:  ", "\tnew file:  ", "\tdeleted:  ", "\trenamed:  ", "\tboth modified:  "];
        if advice == 0 && !starts_with_any(&rest[0].text, &states) {
            return Step::Skip(1);
        }
        // The way out of a rebase or merge is part of the state.
        let way_out = |line: &&Line| {
            line.wanted || contains_any(&line.text, &["--continue", "--abort", "conclude", "\"git commit\""])
        };
        out.extend(rest[..advice].iter().filter(way_out).cloned());
        let entries = &rest[advice..advice + run_of(&rest[advice..], |text| text.starts_with('\t'))];
        let first = out.len();
        if entries.len() > MOST_UNTRACKED && entries.iter().all(|line| !line.text.contains(": ")) {
            count_by_folder(entries, out);
        } else {
            list(entries, out);
        }
        for (depth, line) in out[first..].iter_mut().enumerate() {
            *line = line.clone().discounted(super::ASKED_DISCOUNT).at_depth(depth);
        }
        Step::Took(advice + entries.len())
    });
}

/// One entry a line, except that many in one state and folder share theirs.
fn list<'a>(entries: &[Line<'a>], out: &mut Vec<Line<'a>>) {
    fn parts<'l>(line: &'l Line) -> (&'l str, &'l str, &'l str) {
        let text = line.text.trim_ascii_start();
        let (state, path) = text.split_at(text.find(":  ").map_or(0, |colon| colon + 2));
        let path = path.trim_ascii_start();
        let (folder, name) = if path.contains(" -> ") { ("", path) } else { split_path(path) };
        (state, folder, name)
    }
    for run in entries.chunk_by(|a, b| (parts(a).0, parts(a).1) == (parts(b).0, parts(b).1)) {
        let (state, folder, _) = parts(&run[0]);
        for part in run.chunks(if run.len() < LEAST_SHARED { 1 } else { MOST_UNTRACKED }) {
            let names: Vec<_> = part.iter().map(|line| parts(line).2).collect();
            out.push(part[0].reworded(format!(" {state}{}", paths::in_folder(folder, &names))).showing(part.len()));
        }
    }
}

fn count_by_folder<'a>(entries: &[Line<'a>], out: &mut Vec<Line<'a>>) {
    let folders = gather(entries.iter().map(|line| (split_path(line.text.trim_ascii_start()).0, line)));
    for (folder, files) in folders {
        // Names that differ only in their numbers are one kind; the first of each kind is named.
        let kinds = gather(files.iter().map(|line| (line.text.replace(|c: char| c.is_ascii_digit(), ""), *line)));
        let most = if folder.is_empty() { MOST_UNTRACKED } else { MOST_PER_FOLDER * 2 };
        let mut named: Vec<&Line> = Vec::new();
        for (at, (_, kind)) in kinds.iter().enumerate() {
            let shown = if at >= most {
                0
            } else if kind.len() > MOST_PER_FOLDER {
                1
            } else {
                kind.len()
            };
            named
                .extend(kind.iter().enumerate().filter(|(at, line)| *at < shown || line.wanted).map(|(_, line)| *line));
        }
        let names: Vec<_> = named.iter().map(|line| split_path(line.text.trim_ascii_start()).1).collect();
        let text = match (files.len() - named.len(), &names[..]) {
            (0, [name]) => format!(" {folder}{name}"),
            (0, _) => format!(" {}", paths::in_folder(folder, &names)),
            (more, _) => format!(" {} [… {more} more, {} in all]", paths::in_folder(folder, &names), files.len()),
        };
        out.push(files[0].reworded(text).showing(named.len()).ranked(Rank::Unusual));
    }
}
