//! Unified diffs: changed lines stay exact, headers shrink to a line, generated files to a count.

use std::collections::hash_map::Entry;

use crate::condense::line::{Line, Rank, Step, bytes_in, hide, scan};
use crate::condense::stages::Context;
use crate::condense::text::{ByHash, contains_any, hash, mix, split_number, split_path, starts_with_any};

/// A diff may use this multiple of the budget.
const DISCOUNT: u8 = 3;
/// A generated file's change is shown when it has no more lines than this.
const SMALL_CHANGE: usize = 12;
/// Or when it is all there is, and a fair part of it would fit.
const LARGEST_ALONE: usize = 2000;

/// In bytes. A shorter change costs less to show again than to refer to.
const LEAST_REFERRED: usize = 100;

const LOCKFILES: &[&str] = &[
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "go.sum",
    "go.work.sum",
    "packages.lock.json",
    "gradle.lockfile",
    "Package.resolved",
    ".terraform.lock.hcl",
];
const GENERATED_ENDINGS: &[&str] = &[
    ".lock",
    ".min.js",
    ".min.css",
    ".js.map",
    ".css.map",
    ".pb.go",
    "_pb2.py",
    ".pb.cc",
    ".pb.h",
    ".g.dart",
    ".tsbuildinfo",
];
const HEADER_STARTS: &[&str] = &[
    "index ",
    "new file mode ",
    "deleted file mode ",
    "old mode ",
    "new mode ",
    "similarity index ",
    "dissimilarity index ",
    "rename from ",
    "rename to ",
    "copy from ",
    "copy to ",
    "mode ",
];

struct Hunk<'l, 'a> {
    header: &'l Line<'a>,
    /// The first line's number in the new file.
    start: usize,
    scope: &'l str,
    /// One, or one for each parent of a merge.
    columns: usize,
    body: &'l [Line<'a>],
}

/// A file whose diff reached the end of its window, and may go on in the next.
pub struct Unfinished {
    hidden: bool,
}

pub fn condense(lines: &mut Vec<Line>, context: &Context, unfinished: &mut Option<Unfinished>) {
    *unfinished = unfinished.take().and_then(|file| resume(lines, file));
    let mut lean = None;
    let mut made = ByHash::<String>::default();
    scan(lines, |rest, out| {
        if !matches!(rest[0].text.as_bytes().first(), Some(b'd' | b'-' | b'@')) {
            return Step::Skip(1);
        }
        let (title, header) = header(rest).unwrap_or_default();
        let (mut hunks, mut length) = (Vec::new(), header);
        while let Some(hunk) = hunk(&rest[length..]) {
            length += 1 + hunk.body.len();
            hunks.push(hunk);
        }
        if length == 0 {
            return Step::Skip(1);
        }
        // Context is the first thing to give, and only a diff over the plain budget gives it.
        let lean = *lean.get_or_insert_with(|| {
            let chosen = |word: &str| starts_with_any(word, &["-U", "--unified", "-W", "--function-context"]);
            bytes_in(rest) > context.budget * 7 / 2 && !context.arguments().any(chosen)
        });
        let alone = length == rest.len() && rest[0].number == 1 && length < LARGEST_ALONE;
        let changes = |sign| hunks.iter().flat_map(|hunk| hunk.body).filter(|line| line.text.starts_with(sign)).count();
        let first = out.len();
        let hidden = is_generated(&title, &hunks)
            && changes('+') + changes('-') > SMALL_CHANGE
            && !alone
            && !is_named(&title, context);
        *unfinished = (length == rest.len()).then_some(Unfinished { hidden });
        if hidden {
            let text = format!("diff {title} [generated: +{} -{} lines hidden]", changes('+'), changes('-'));
            out.push(rest[0].reworded(text).ranked(Rank::Outline));
            out.extend(rest[header..length].iter().filter(|line| line.wanted).cloned());
        } else {
            if header > 0 {
                let size = if lean && !hunks.is_empty() {
                    format!(" +{} -{}", changes('+'), changes('-'))
                } else {
                    String::new()
                };
                out.push(rest[0].reworded(format!("diff {title}{size}")).showing(header).ranked(Rank::Outline));
            }
            let mut scope = "";
            for hunk in &hunks {
                match hunk.change().filter(|_| lean).map(|change| made.entry(change)) {
                    Some(Entry::Occupied(place)) => {
                        let text = format!("@@ {} [the same change as at {}]", hunk.start, place.get());
                        out.push(hunk.header.reworded(text));
                    }
                    first => {
                        let start = hunk.write(lean, &mut scope, out);
                        if let Some(entry) = first {
                            entry.or_insert_with(|| format!("{} @@ {start}", path_of(&title)));
                        }
                    }
                }
            }
        }
        // What was deleted whole is the least of a change.
        let pace = if title.ends_with("(deleted)") { 8 } else { 1 };
        for (depth, line) in out[first..].iter_mut().enumerate() {
            *line = line.clone().exact().discounted(DISCOUNT).at_depth(depth * pace);
        }
        Step::Took(length)
    });
}

fn resume(lines: &mut Vec<Line>, file: Unfinished) -> Option<Unfinished> {
    let continues = |line: &&Line| line.text.starts_with([' ', '+', '-', '\\']) || line.text.starts_with("@@");
    let length = lines.iter().take_while(continues).count();
    let ended = length < lines.len();
    let mut rest = Vec::new();
    if file.hidden {
        hide(&lines[..length], "[… {n} more generated line{s}]", &mut rest);
    } else {
        rest.extend(lines[..length].iter().map(|line| line.clone().exact().discounted(DISCOUNT).at_depth(usize::MAX)));
    }
    lines.splice(..length, rest);
    (!ended).then_some(file)
}

/// The file's name with what happened to it, and how many lines said so.
fn header(lines: &[Line]) -> Option<(String, usize)> {
    let text = |at: usize| lines.get(at).map_or("", |line| line.text.trim_end_matches('\r'));
    let names = |at: usize| Some((text(at).strip_prefix("--- ")?, text(at + 1).strip_prefix("+++ ")?));
    let git = ["diff --git ", "diff --cc ", "diff --combined "].iter().find_map(|start| text(0).strip_prefix(start));
    let Some(both) = git else {
        let at = usize::from(text(0).starts_with("diff "));
        let (old, new) = names(at).filter(|_| text(at + 2).starts_with("@@ -"))?;
        let [old, new] = [old, new].map(|name| name.split('\t').next().unwrap_or(name));
        return Some((if old == new { old.to_owned() } else { format!("{old} → {new}") }, at + 2));
    };
    let mut length = 1 + (1..).take_while(|&at| starts_with_any(text(at), HEADER_STARTS)).count();
    let value = |start: &str| (1..length).find_map(|at| text(at).strip_prefix(start));
    let mut title = match (value("rename from ").or(value("copy from ")), value("rename to ").or(value("copy to "))) {
        (Some(old), Some(new)) => {
            let verb = if value("copy from ").is_some() { "copied" } else { "renamed" };
            format!("{old} → {new} ({verb}, {} alike)", value("similarity index ").unwrap_or("?"))
        }
        _ => single_name(both).to_owned(),
    };
    match (value("new file mode "), value("old mode ").zip(value("new mode "))) {
        (Some("100644"), _) => title.push_str(" (new file)"),
        (Some(mode), _) => title.push_str(&format!(" (new file mode {mode})")),
        (_, Some((old, new))) => title.push_str(&format!(" (mode {old} → {new})")),
        _ if value("deleted file mode ").is_some() => title.push_str(" (deleted)"),
        _ => {}
    }
    if names(length).is_some() {
        length += 2;
    } else if text(length).starts_with("Binary files ") {
        title.push_str(" Binary files differ");
        length += 1;
    }
    Some((title, length))
}

/// `a/x b/x` is `x`; anything else stays as it was written.
fn single_name(both: &str) -> &str {
    let Some((old, new)) = both.split_at_checked(both.len() / 2) else { return both };
    match (old.split_once('/'), new.strip_prefix(' ').and_then(|new| new.split_once('/'))) {
        _ if new.strip_prefix(' ') == Some(old) => old,
        (Some((side, old)), Some((_, new))) if old == new && side.len() == 1 => new,
        _ => both,
    }
}

fn hunk<'l, 'a>(lines: &'l [Line<'a>]) -> Option<Hunk<'l, 'a>> {
    let header = lines.first().filter(|line| line.text.starts_with("@@"))?;
    let marks = header.text.bytes().take_while(|&byte| byte == b'@').count();
    let (ranges, scope) = header.text[marks..].split_once(&header.text[..marks])?;
    let range = |text: &str| {
        let (start, rest) = split_number(text);
        Some((
            start.parse::<u32>().ok()? as usize,
            rest.strip_prefix(',').map_or(Some(1), |count| count.parse::<usize>().ok())?,
        ))
    };
    let mut ranges = ranges.split_ascii_whitespace();
    let (_, mut old) = range(ranges.next()?.strip_prefix('-')?)?;
    let (start, mut new) = range(ranges.next_back()?.strip_prefix('+')?)?;
    let columns = marks - 1;
    let belongs = |line: &&Line| {
        let signs = &line.text.as_bytes()[..columns.min(line.text.len())];
        let (gone, added) = match signs {
            [b'\\', ..] => return true,
            [] | [b'\r'] => (false, false),
            _ if signs.iter().all(|sign| b" +-".contains(sign)) => (signs.contains(&b'-'), signs.contains(&b'+')),
            _ => return false,
        };
        // A merge's counts differ from parent to parent, so only its signs tell where it ends.
        let fits = columns > 1 || ((added || old > 0) && (gone || new > 0));
        old = old.saturating_sub(usize::from(!added));
        new = new.saturating_sub(usize::from(!gone));
        fits
    };
    let length = lines[1..].iter().take_while(belongs).count();
    Some(Hunk { header, start, scope: scope.trim_ascii(), columns, body: &lines[1..=length] })
}

impl<'l, 'a> Hunk<'l, 'a> {
    /// What identifies its changed lines, if they are long enough to be worth referring to.
    fn change(&self) -> Option<u64> {
        let changed = || self.body.iter().filter(|line| line.text.starts_with(['+', '-']));
        let long = changed().map(|line| line.text.len()).sum::<usize>() >= LEAST_REFERRED;
        (long && !self.body.iter().any(|line| line.wanted))
            .then(|| changed().fold(0, |state, line| mix(state, hash(line.text.as_bytes()))))
    }

    /// Returns the line number that its header gives.
    fn write(&self, lean: bool, last_scope: &mut &'l str, out: &mut Vec<Line<'a>>) -> usize {
        let is_context = |line: &Line| !line.wanted && line.text.bytes().take(self.columns).all(|sign| sign == b' ');
        let spare = |count: usize| if lean && count < self.body.len() { count.saturating_sub(1) } else { 0 };
        let before = spare(self.body.iter().take_while(|line| is_context(line)).count());
        let after = spare(self.body.iter().rev().take_while(|line| is_context(line)).count());
        let mut header = format!("@@ {}", self.start + before);
        if std::mem::replace(last_scope, self.scope) != self.scope && !self.scope.is_empty() {
            header = format!("{header} {}", self.scope);
        }
        out.push(self.header.reworded(header));
        for run in self.body[before..self.body.len() - after].chunk_by(|a, b| is_context(a) == is_context(b)) {
            match run {
                [first, middle @ .., last]
                    if lean && is_context(first) && middle.len() >= 3 && bytes_in(middle) > 80 =>
                {
                    out.push(first.clone());
                    hide(middle, "[… {n} unchanged]", out);
                    out.push(last.clone());
                }
                _ => out.extend_from_slice(run),
            }
        }
        self.start + before
    }
}

fn path_of(title: &str) -> &str {
    let title = title.split(" (").next().unwrap_or(title);
    title.rsplit(" → ").next().unwrap_or(title)
}

fn is_generated(title: &str, hunks: &[Hunk]) -> bool {
    let name = split_path(path_of(title)).1;
    let stamped = |line: &Line| {
        let comment = starts_with_any(line.text.get(1..).unwrap_or_default(), &["//", "#", "/*"]);
        comment
            && (line.text.contains("@generated")
                || (line.text.contains("DO NOT EDIT") && contains_any(&line.text, &["enerated"])))
    };
    LOCKFILES.contains(&name)
        || GENERATED_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || hunks.first().is_some_and(|hunk| hunk.start <= 1 && hunk.body.iter().take(3).any(stamped))
}

/// A file that the command names was asked for, generated or not.
fn is_named(title: &str, context: &Context) -> bool {
    let name = split_path(path_of(title)).1;
    context.arguments().any(|word| word.ends_with(name))
}
