//! Lists of paths and names: a folder or a phrase that lines share is printed once.

use crate::condense::line::{Line, Rank, Step, bytes_in, parse_run, run_of, scan};
use crate::condense::stages::Context;
use crate::condense::text::{common_folder, gather, is_number, is_path, is_record, split_path, squeeze};
use crate::table::format::Shape;

const LEAST_PATHS: usize = 5;
/// When the command is known to list names.
const LEAST_NAMES: usize = 3;
/// Wrapped so that the budget can cut between lines.
const NAMES_PER_LINE: usize = 40;
/// A shorter common folder is cheaper to repeat than to explain.
const LEAST_ROOT: usize = 16;
const LEAST_SERIES: usize = 8;
/// More lines than this that each say one file is fine are counted, not named.
const MOST_FINE: usize = 6;

pub fn condense(lines: &mut Vec<Line>, context: &Context) {
    let listing = context.expects(Shape::Listing);
    // These print in the order of the disk, which means nothing. After `ls -t` or `sort` it does.
    let runs = |programs: &[&str]| {
        context.hint.commands.iter().filter_map(|words| words.first()).any(|name| programs.contains(&name.as_str()))
    };
    let unordered = runs(&["find", "fd", "fdfind", "rg", "grep"]) && !runs(&["ls", "sort", "xargs"]);
    scan(lines, |rest, out| {
        let names = |text: &str| !text.is_empty() && !text.ends_with(':') && !text.contains([' ', '\t']);
        let count = run_of(rest, |text| if listing { names(text) } else { is_path(text) && text.contains('/') });
        if count < if listing { LEAST_NAMES } else { LEAST_PATHS } || !rest[0].is_open() {
            return Step::Skip(count);
        }
        let mut run = rest[..count].to_vec();
        if unordered {
            let folders = gather(rest[..count].iter().map(|line| (split_path(&line.text).0, line)));
            run = folders
                .into_iter()
                .flat_map(|(_, lines)| lines)
                .map(|line| Line { number: rest[0].number, ..line.clone() })
                .collect();
        }
        let entries: Vec<_> = run.iter().map(|line| &*line.text).collect();
        let room = context.budget * usize::from(super::ASKED_DISCOUNT) * 7 / 2;
        let first = out.len();
        list(&run, &entries, "", names_per_folder(&entries, room), out);
        if unordered {
            out[first..].sort_by_key(|line| line.depth);
        }
        Step::Took(count)
    });
    scan(lines, change_counts);
}

/// `folder/: a b c`, or the names alone in the current folder.
pub fn in_folder(folder: &str, names: &[&str]) -> String {
    let between = if names.iter().any(|name| name.contains(' ')) { ", " } else { " " };
    match (folder, names) {
        (_, [name]) => format!("{folder}{name}"),
        ("", _) => series(names).join(between),
        _ => format!("{folder}: {}", series(names).join(between)),
    }
}

/// Names that count up without a gap are given by their first and last.
fn series(names: &[&str]) -> Vec<String> {
    fn parts(name: &str) -> Option<(&str, u64, &str)> {
        let end = name.rfind(|c: char| c.is_ascii_digit())? + 1;
        let start = name[..end].trim_end_matches(|c: char| c.is_ascii_digit()).len();
        Some((&name[..start], name[start..end].parse().ok()?, &name[end..]))
    }
    let follows = |a: &&str, b: &&str| {
        parts(a).zip(parts(b)).is_some_and(|(a, b)| (a.0, a.1.checked_add(1), a.2) == (b.0, Some(b.1), b.2))
    };
    let mut shown = Vec::new();
    for run in names.chunk_by(follows) {
        match run {
            [first, .., last] if run.len() >= LEAST_SERIES => {
                shown.push(format!("{first} [… {} in sequence] {last}", run.len() - 2))
            }
            _ => shown.extend(run.iter().map(|name| (*name).to_owned())),
        }
    }
    shown
}

/// Writes one entry for each of `lines`, those of one folder together, in their order. A folder
/// shows at most `most` names.
fn list<'a>(lines: &[Line<'a>], entries: &[&str], indent: &str, most: usize, out: &mut Vec<Line<'a>>) {
    let root = common_folder(entries.iter().copied());
    let several = entries.iter().any(|entry| split_path(entry).0 != root);
    let root = if several && root.len() >= LEAST_ROOT { root } else { "" };
    if !root.is_empty() {
        out.push(lines[0].note(format!("{indent}under {root}")).ranked(Rank::Outline));
    }
    let indent = if root.is_empty() { indent } else { " " };
    let split: Vec<_> =
        entries.iter().zip(lines).map(|(entry, line)| (split_path(&entry[root.len()..]), line)).collect();
    let mut previous: Option<(&str, Vec<&str>)> = None;
    for run in split.chunk_by(|a, b| a.0.0 == b.0.0) {
        let (folder, names): (_, Vec<_>) = (run[0].0.0, run.iter().map(|entry| entry.0.1).collect());
        let mut write = |from: usize, count: usize, text: String| {
            let line = run[from].1.reworded(format!("{indent}{text}")).showing(count).discounted(super::ASKED_DISCOUNT);
            // Past the budget, the upper folders are the ones to keep.
            out.push(if most == usize::MAX { line } else { line.at_depth(folder.matches('/').count()) }.exact());
        };
        let wanted = run.iter().any(|entry| entry.1.wanted);
        let length = if wanted { names.len() } else { series(&names).len() };
        if let Some((twin, _)) = previous.as_ref().filter(|(twin, same)| *same == names && !wanted && !twin.is_empty())
        {
            write(0, names.len(), format!("{folder}: [the same names as {twin}]"));
        } else if length > most.saturating_add(2) {
            let shown = sample(&names, most, |at| run[at].1.wanted);
            write(0, shown.len(), format!("{} [… {} more]", in_folder(folder, &shown), names.len() - shown.len()));
        } else {
            // A name that the intent asks for must not vanish into a series.
            let per_line = if wanted {
                LEAST_SERIES - 1
            } else if length <= NAMES_PER_LINE {
                names.len()
            } else {
                NAMES_PER_LINE
            };
            for (index, part) in names.chunks(per_line).enumerate() {
                write(index * per_line, part.len(), in_folder(folder, part));
            }
            if names.len() >= LEAST_PATHS {
                previous = Some((folder, names));
            }
        }
    }
}

/// About `most` of the names, in order, with every ending among them.
fn sample<'n>(names: &[&'n str], most: usize, is_wanted: impl Fn(usize) -> bool) -> Vec<&'n str> {
    let endings = gather(names.iter().enumerate().map(|(at, name)| (name.rsplit_once('.').map(|split| split.1), at)));
    let mut order: Vec<_> = endings.iter().flat_map(|(_, group)| group.iter().enumerate()).collect();
    order.sort_unstable();
    let mut chosen: Vec<_> = order
        .iter()
        .enumerate()
        .filter(|(rank, (_, at))| *rank < most || is_wanted(**at))
        .map(|(_, (_, at))| **at)
        .collect();
    chosen.sort_unstable();
    chosen.into_iter().map(|at| names[at]).collect()
}

/// How many names each folder can show if all are to fit in `room` bytes.
fn names_per_folder(entries: &[&str], room: usize) -> usize {
    let folders: Vec<_> = entries.chunk_by(|a, b| split_path(a).0 == split_path(b).0).collect();
    let size = |most: usize| -> usize {
        let one = |folder: &&[&str]| {
            folder[0].len() + folder.iter().skip(1).take(most).map(|entry| split_path(entry).1.len() + 1).sum::<usize>()
        };
        folders.iter().map(one).sum()
    };
    if folders.len() < 2 {
        return usize::MAX;
    }
    [usize::MAX, 160, 80, 40, 20, 10].into_iter().find(|&most| size(most) <= room).unwrap_or(5)
}

/// ` src/a.rs | 12 ++++--`: the bar keeps its signs only.
fn change_counts<'a>(lines: &[Line<'a>], out: &mut Vec<Line<'a>>) -> Step {
    let rows = parse_run(lines, |text| {
        let (path, change) = text.strip_prefix(' ')?.rsplit_once(" | ")?;
        let (count, bar) = change.trim_ascii().split_once(' ').unwrap_or((change.trim_ascii(), ""));
        let signs: String = ['+', '-'].into_iter().filter(|sign| bar.contains(*sign)).collect();
        let plain =
            is_number(count) && bar.bytes().all(|byte| b"+-".contains(&byte)) && (count == "0" || !bar.is_empty());
        let change = if plain { format!("{count}{signs}") } else { (count == "Bin").then(|| squeeze(change))? };
        Some((path.trim_ascii(), change)).filter(|(path, _)| !path.contains('|'))
    });
    if rows.is_empty() {
        return Step::Skip(1);
    }
    let folder = |path| if str::contains(path, " => ") { "" } else { split_path(path).0 };
    let mut at = 0;
    for run in rows.chunk_by(|a, b| folder(a.0) == folder(b.0)).flat_map(|run| run.chunks(NAMES_PER_LINE / 2)) {
        let shared = if run.len() > 1 { folder(run[0].0) } else { "" };
        let files: Vec<_> = run.iter().map(|(path, change)| format!("{} {change}", &path[shared.len()..])).collect();
        let lead = if shared.is_empty() { String::new() } else { format!("{shared}: ") };
        out.push(
            lines[at]
                .reworded(format!(" {lead}{}", files.join(", ")))
                .showing(run.len())
                .discounted(super::ASKED_DISCOUNT)
                .exact(),
        );
        at += run.len();
    }
    Step::Took(rows.len())
}

/// Lines that say the same of one path after another: `checking a.js ok`, `create mode 100644 b.rs`.
pub fn factor_phrases(lines: &mut Vec<Line>, context: &Context) {
    scan(lines, |rest, out| {
        let Some((before, _, after)) = rest
            .get(LEAST_PATHS - 1)
            .filter(|_| !is_record(&rest[0].text))
            .and_then(|_| around_path(&rest[0].text, &rest[1].text))
        else {
            return Step::Skip(1);
        };
        let paths = parse_run(rest, |text| {
            let tail = text.strip_prefix(before)?;
            let (path, rest) = tail.split_once(' ').unwrap_or((tail, ""));
            (rest.trim_ascii() == after && is_path(path) && path.contains('/')).then_some(path)
        });
        if paths.len() < LEAST_PATHS
            || !rest[0].is_open()
            || gather(paths.iter().map(|path| (*path, ()))).len() < paths.len()
        {
            return Step::Skip(paths.len());
        }
        let run = &rest[..paths.len()];
        let fine = ["ok", "passed", "done", "unchanged"]
            .contains(&&*after.trim_matches(['.', ' ', '(', ')', '[', ']']).to_ascii_lowercase());
        if fine && paths.len() > MOST_FINE && !context.is_query() && !run.iter().any(|line| line.wanted) {
            out.push(run[0].reworded(squeeze(&run[0].text)));
            out.push(run[1].count("[… {n} more like it]", paths.len() - 1));
            return Step::Took(paths.len());
        }
        let first = out.len();
        out.push(
            run[0].note(format!("{before}… {after}").trim_end().to_owned() + &format!(" [{} lines]", paths.len())),
        );
        list(run, &paths, " ", usize::MAX, out);
        if bytes_in(&out[first..]) * 4 > bytes_in(run) * 3 {
            return Step::Skip(paths.len());
        }
        Step::Took(paths.len())
    });
}

/// The text before, in and after the one word in which `line` differs from `next`.
fn around_path<'l>(line: &'l str, next: &str) -> Option<(&'l str, &'l str, &'l str)> {
    let same = line.bytes().zip(next.bytes()).take_while(|(a, b)| a == b).count();
    let start = line.as_bytes()[..same].iter().rposition(|&byte| byte == b' ').map_or(0, |space| space + 1);
    let (before, tail) = line.split_at(start);
    let (path, after) = tail.split_once(' ').unwrap_or((tail, ""));
    // Numbers after the path are a row of a table, which merely happens to repeat.
    let worded =
        (!before.trim_ascii().is_empty() || !after.is_empty()) && !after.contains(|c: char| c.is_ascii_digit());
    (worded && path.contains('/') && is_path(path)).then_some((before, path, after.trim_ascii()))
}
