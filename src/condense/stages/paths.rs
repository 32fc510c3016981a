//! A long list of paths takes the layout of `ls -R`, in which each folder is named once, above its files. In what
//! `ls -R` itself prints, the names share lines, as they do at a terminal.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::condense::apply::{Row, bytes_in, run_of, scan};
use crate::condense::call::Call;
use crate::condense::edit::{Change, Draft, Kind, Mark, Proposals, Unit};
use crate::condense::text::{is_path, split_path};
use crate::table::Shape;

const LEAST_PATHS: usize = 8;
/// Whole paths are easier to copy, so the layout has to save this much of their bytes.
const LEAST_PERCENT: usize = 30;
/// With fewer paths to a folder than this, on average, the headings would take more lines than they are worth.
const LEAST_PER_FOLDER: usize = 3;
const NAMES_PER_LINE: usize = 12;

pub fn propose(rows: &[Row], call: &Call, out: &mut Proposals) {
    if call.expects(Shape::Listing) {
        share_lines(rows, out);
        lift_folders(rows, out);
    }
}

fn share_lines(rows: &[Row], out: &mut Proposals) {
    scan(rows, |at| {
        let is_a_folder = rows[at].text().strip_suffix(':').is_some_and(|folder| folder == "." || is_path(folder));
        if !is_a_folder || rows[..at].last().is_some_and(|above| !above.is_blank()) {
            return 1;
        }
        let names = at + 1..at + 1 + run_of(&rows[at + 1..], |text| !text.is_empty());
        // A name with a blank in it could not be told from two.
        if names.len() > 1 && rows[names.clone()].iter().all(|row| !row.untrimmed().contains([' ', '\t'])) {
            let folder = Unit::new(at);
            out.mark(at..names.end, Mark::default().within(&folder));
            let lines = names.clone().step_by(NAMES_PER_LINE).map(|from| from..names.end.min(from + NAMES_PER_LINE));
            let drafts = lines
                .map(|line| Draft::new(rows[line.clone()].iter().map(Row::text).collect::<Vec<_>>().join(" "), line));
            out.rewrite(Kind::Layout, names.clone(), drafts.collect());
        }
        1 + names.len()
    });
}

fn lift_folders(rows: &[Row], out: &mut Proposals) {
    // Any other line beside the paths would read as a name in the folder above it.
    let is_a_list = rows.iter().all(|row| row.is_open() && is_path(row.text()) && row.text().contains('/'));
    if !is_a_list || rows.len() < LEAST_PATHS {
        return;
    }
    let folders: Vec<&str> = rows.iter().map(|row| split_path(row.text()).0).collect();
    let saved: usize = folders.chunk_by(|a, b| a == b).map(|run| (run.len() - 1) * run[0].len()).sum();
    let is_scattered = folders.chunk_by(|a, b| a == b).count() * LEAST_PER_FOLDER > rows.len();
    if saved * 100 < bytes_in(rows) * LEAST_PERCENT || is_scattered || folders.contains(&"") {
        return;
    }
    let (mut start, mut seen) = (0, FxHashSet::default());
    for run in folders.chunk_by(|a, b| a == b) {
        let folder = run[0];
        let heading: Rc<str> =
            if seen.insert(folder) { format!("{folder}:") } else { format!("{folder} (continued):") }.into();
        for at in start..start + run.len() {
            out.edit(Kind::Layout, Change::Unprefix { at, length: folder.len(), heading: Some(heading.clone()) });
        }
        start += run.len();
    }
}
