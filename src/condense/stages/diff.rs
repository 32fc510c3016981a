//! Unified diffs. A file's header and each of its hunks are rigid units, so what is shown is still a patch.

use std::ops::Range;
use std::rc::Rc;

use crate::condense::apply::{Row, bytes_in};
use crate::condense::call::Call;
use crate::condense::edit::{Class, Kind, Mark, Progress, Proposals, Trace, Unit};
use crate::condense::text::{split_number, split_path, starts_with_any};
use crate::table::is_listed;

/// A generated file's change is shown when it has no more lines than this.
const SMALL_CHANGE: usize = 12;
/// Past the budget, each file gets this many bytes before any gets more.
const TURN: usize = 2000;
/// A file says that it is generated within this many lines.
const MARK_WITHIN: usize = 3;

const GIT_HEADERS: &[&str] = &["diff --git ", "diff --cc ", "diff --combined "];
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
    "Binary files ",
    "--- ",
    "+++ ",
];

/// Reads window after window, and remembers the file in which the last one ended.
#[derive(Clone, Default)]
pub struct Reader {
    open: Option<File>,
}

#[derive(Clone, Default)]
struct File {
    header: Option<Rc<Unit>>,
    order: usize,
    hidden: bool,
    /// Its escapes are content, since the tool did not colour it.
    plain: bool,
    bytes: usize,
    hunk: Option<(Rc<Unit>, Counts)>,
}

/// What a hunk still has to hold.
#[derive(Clone, Copy)]
struct Counts {
    old: usize,
    new: usize,
    /// One, or one for each parent of a merge.
    columns: usize,
    /// It is base 85, and ends with a blank line.
    binary: bool,
}

impl Reader {
    pub fn propose(&mut self, rows: &[Row], call: &Call, out: &mut Proposals) {
        let mut at = self.open.take().map_or(0, |file| self.resume(file, rows, out));
        while at < rows.len() {
            let header = at..at + header_length(&rows[at..]);
            let hunks = hunks(rows, header.end);
            let end = hunks.last().map_or(header.end, |(hunk, _)| hunk.end);
            if end == at {
                at += 1;
                continue;
            }
            let file = File::new(&rows[header.clone()], &rows[header.end..end], at == 0, end == rows.len(), call);
            if let Some(unit) = &file.header {
                out.mark(header, file.mark(unit));
            }
            self.read(file, rows, at..end, hunks, out);
            at = end;
        }
    }

    pub fn is_inside_a_file(&self) -> bool {
        self.open.is_some()
    }

    /// Gives the number of rows that go on with the file.
    fn resume(&mut self, mut file: File, rows: &[Row], out: &mut Proposals) -> usize {
        let mut start = 0;
        if let Some((unit, mut counts)) = file.hunk.take() {
            start = counts.take_lines(rows);
            // Finishing a hunk that a flush began must not mean holding an endless one.
            if start == rows.len() && unit.progress.get() == Progress::Begun {
                unit.progress.set(Progress::Open);
            }
            out.mark(0..start, file.mark(&unit));
            file.hunk = Some((unit, counts));
        } else if let Some(unit) = &file.header {
            start = rows.iter().take_while(|row| starts_with_any(row.text(), HEADER_STARTS)).count();
            out.mark(0..start, file.mark(unit));
        }
        let hunks = hunks(rows, start);
        let end = hunks.last().map_or(start, |(hunk, _)| hunk.end);
        self.read(file, rows, 0..end, hunks, out);
        end
    }

    fn read(&mut self, mut file: File, rows: &[Row], part: Range<usize>, hunks: Vec<Hunk>, out: &mut Proposals) {
        for (hunk, counts) in hunks {
            let order = file.order + file.bytes / TURN;
            let unit = Rc::new(Unit { needs: file.header.clone(), order, rigid: true, ..Unit::default() });
            file.bytes += bytes_in(&rows[hunk.clone()]);
            out.mark(hunk, file.mark(&unit));
            file.hunk = Some((unit, counts));
        }
        if file.hidden {
            out.hiding("generated files").hide(Kind::Boilerplate, part.clone(), Trace::Gap);
        }
        self.open = (part.end == rows.len()).then_some(file);
    }
}

impl File {
    fn new(header: &[Row], body: &[Row], is_first: bool, is_last: bool, call: &Call) -> Self {
        let plain =
            !header.iter().chain(body.first()).any(|row| row.has_escapes() || row.original().starts_with(b"^[["));
        if header.is_empty() {
            return Self { plain, ..Self::default() };
        }
        let path = path(header);
        let [added, removed] =
            (*b"+-").map(|sign| body.iter().filter(|row| as_printed(row).starts_with(&[sign])).count());
        // A file that the command names was asked for, generated or not.
        let is_named = call.arguments().any(|word| word.ends_with(split_path(path).1));
        let hidden =
            added + removed > SMALL_CHANGE && !(is_first && is_last) && is_generated(path, body, call) && !is_named;
        let deleted = header.iter().any(|row| row.text().starts_with("deleted file"));
        let order = if deleted || call.is_minor(path) { Unit::LATE } else { 0 };
        let what = if hidden {
            ", generated"
        } else if deleted {
            ", deleted"
        } else {
            ""
        };
        let is_whole = !is_last || call.has_ended();
        let size = if is_whole { format!(", +{added} -{removed} in all") } else { String::new() };
        let label = Some(format!("{path}{what}{size}"));
        let header = Some(Rc::new(Unit { order, label, rigid: true, ..Unit::default() }));
        Self { header, order, hidden, plain, ..Self::default() }
    }

    fn mark(&self, unit: &Rc<Unit>) -> Mark {
        Mark { verbatim: self.plain, ..Mark::of(Class::Answer).within(unit).settled() }
    }
}

/// Whether text ends in a file's header or in the middle of a patch's line, where it cannot be told what comes next.
pub fn ends_unsettled(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let mut lines = text.rsplit('\n');
    let (partial, last) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
    let may_begin =
        !partial.is_empty() && ("diff --git ".starts_with(partial) || starts_with_any(partial, GIT_HEADERS));
    let is_prompt =
        partial.ends_with(' ') && !partial.starts_with([' ', '+', '-', '\\', '@']) && partial.contains(['?', ':']);
    let in_header = starts_with_any(last, GIT_HEADERS) || starts_with_any(last, HEADER_STARTS);
    let has_patch = || text.contains("diff --git ") || text.contains("\n+++ ");
    may_begin || (!is_prompt && (in_header || !partial.is_empty()) && has_patch())
}

/// How many rows at the front are a file's header.
fn header_length(rows: &[Row]) -> usize {
    let starts = |at: usize, start: &str| rows.get(at).is_some_and(|row| row.text().starts_with(start));
    if !matches!(rows[0].text().as_bytes().first(), Some(b'd' | b'-')) {
        return 0;
    }
    if starts_with_any(rows[0].text(), GIT_HEADERS) {
        return 1 + rows[1..].iter().take_while(|row| starts_with_any(row.text(), HEADER_STARTS)).count();
    }
    let names = usize::from(starts(0, "diff "));
    if starts(names, "--- ") && starts(names + 1, "+++ ") && starts(names + 2, "@@ -") { names + 2 } else { 0 }
}

fn path<'r>(header: &'r [Row]) -> &'r str {
    let first = header[0].text();
    let named = name_after(header, "+++ ").or_else(|| name_after(header, "--- "));
    let sided = named.unwrap_or_else(|| first.rsplit(" b/").next().unwrap_or(first));
    if !starts_with_any(first, GIT_HEADERS) {
        return sided;
    }
    sided.strip_prefix("a/").or(sided.strip_prefix("b/")).unwrap_or(sided)
}

fn name_after<'r>(header: &'r [Row], start: &str) -> Option<&'r str> {
    let name = header.iter().find_map(|row| row.text().strip_prefix(start))?;
    name.split('\t').next().filter(|name| *name != "/dev/null")
}

fn is_generated(path: &str, body: &[Row], call: &Call) -> bool {
    let at_the_top = body.first().is_some_and(|row| row.text().contains(" +1,"));
    let is_mark = |row: &Row| is_listed(&call.lists().generated_marks, row.text().get(1..).unwrap_or_default());
    call.is_generated(path) || (at_the_top && body[1..].iter().take(MARK_WITHIN).any(is_mark))
}

/// A line of a hunk may hold what redraws it on a terminal, sign and all. Only colours in front of the sign must go.
fn as_printed<'r>(row: &'r Row) -> &'r [u8] {
    if matches!(row.original(), [b' ' | b'+' | b'-', ..]) { row.original() } else { row.text().as_bytes() }
}

type Hunk = (Range<usize>, Counts);

/// The hunks that follow each other from `at` on.
fn hunks(rows: &[Row], mut at: usize) -> Vec<Hunk> {
    let mut hunks = Vec::new();
    while let Some(mut counts) = rows.get(at).and_then(|row| Counts::of(row.text())) {
        let end = at + 1 + counts.take_lines(&rows[at + 1..]);
        hunks.push((at..end, counts));
        at = end;
    }
    hunks
}

/// The length in a range such as `10,3`.
fn length_of(range: &str) -> Option<usize> {
    match split_number(range) {
        ("", _) => None,
        (_, "") => Some(1),
        (_, rest) => rest.strip_prefix(',')?.parse().ok(),
    }
}

impl Counts {
    fn of(text: &str) -> Option<Self> {
        if text == "GIT binary patch" {
            return Some(Self { old: 1, new: 0, columns: 1, binary: true });
        }
        let marks = text.bytes().take_while(|&byte| byte == b'@').count();
        if marks < 2 {
            return None;
        }
        let (ranges, _) = text[marks..].split_once(&text[..marks])?;
        let mut ranges = ranges.split_ascii_whitespace();
        let old = length_of(ranges.next()?.strip_prefix('-')?)?;
        let new = length_of(ranges.next_back()?.strip_prefix('+')?)?;
        Some(Self { old, new, columns: marks - 1, binary: false })
    }

    /// How many rows at the front belong to the hunk.
    fn take_lines(&mut self, rows: &[Row]) -> usize {
        rows.iter().take_while(|row| self.take(as_printed(row))).count()
    }

    fn take(&mut self, text: &[u8]) -> bool {
        if self.binary {
            // `old` says whether a block is open. The second block undoes the first.
            let fits = self.old > 0 || text.starts_with(b"literal ") || text.starts_with(b"delta ");
            self.old = usize::from(fits && !text.is_empty());
            return fits;
        }
        let signs = &text[..self.columns.min(text.len())];
        if signs.starts_with(b"\\") {
            return true;
        }
        let (gone, added) = (signs.contains(&b'-'), signs.contains(&b'+'));
        // A merge's counts differ from parent to parent, so only its signs tell where it ends.
        let has_room = self.columns > 1 || ((added || self.old > 0) && (gone || self.new > 0));
        self.old = self.old.saturating_sub(usize::from(!added));
        self.new = self.new.saturating_sub(usize::from(!gone));
        has_room && signs.iter().all(|sign| b" +-".contains(sign))
    }
}
