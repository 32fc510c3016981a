//! `ls -l` keeps its rows, less two columns that say nothing: the count of links, and an owner that all entries have.
//! The rows for the folder itself and the one above go too, where they are like the other folders.

use crate::condense::apply::Row;
use crate::condense::call::Call;
use crate::condense::edit::{Kind, Proposals, Trace};
use crate::condense::text::{is_number, squeeze};
use crate::table::Shape;

/// A shorter listing was asked for its details.
const LEAST_ENTRIES: usize = 6;
/// The columns of the mode, and of the sign after it.
const MODE_WIDTH: usize = 11;
const USUAL_MODE: &str = "drwxr-xr-x";

struct Entry<'r> {
    at: usize,
    mode: &'r str,
    /// The user and the group.
    owner: String,
    /// The size, the date and the name, still aligned.
    rest: &'r str,
}

pub fn propose(rows: &[Row], call: &Call, out: &mut Proposals) {
    if !call.expects(Shape::Listing) {
        return;
    }
    let open = rows.iter().enumerate().filter(|(_, row)| row.is_open());
    let mut entries: Vec<Entry> = open.filter_map(|(at, row)| entry(at, row.untrimmed())).collect();
    let Some(owner) = entries.last().map(|entry| entry.owner.clone()) else { return };
    // The folder above often has another owner, and then its row stays whole.
    entries.retain(|entry| entry.owner == owner || !entry.rest.ends_with(" .."));
    if entries.len() < LEAST_ENTRIES || entries.iter().any(|entry| entry.owner != owner) {
        return;
    }
    let (dots, named): (Vec<Entry>, Vec<Entry>) =
        entries.into_iter().partition(|entry| entry.rest.ends_with(" .") || entry.rest.ends_with(" .."));
    let (usual, odd): (Vec<Entry>, Vec<Entry>) = dots
        .into_iter()
        .partition(|dot| dot.mode.starts_with(USUAL_MODE) || named.iter().any(|entry| entry.mode == dot.mode));
    out.hiding("the . and .. entries").hide(Kind::Boilerplate, usual.iter().map(|entry| entry.at), Trace::Nothing);
    out.hiding(&format!("the link count and owner ({owner}) columns"));
    for entry in named.into_iter().chain(odd) {
        out.reword(Kind::Boilerplate, entry.at, format!("{}{}", entry.mode, entry.rest));
    }
}

fn entry(at: usize, text: &str) -> Option<Entry<'_>> {
    let (mode, after) = text.split_at_checked(MODE_WIDTH)?;
    let [kind, rights @ .., _] = mode.as_bytes() else { return None };
    if !b"-dl".contains(kind) || !rights.iter().all(|right| b"-rwxsStT".contains(right)) {
        return None;
    }
    let (links, from_user) = after.trim_ascii_start().split_once(' ')?;
    let (_, from_group) = from_user.trim_ascii_start().split_once(' ')?;
    let (group, rest) = from_group.trim_ascii_start().split_once(' ')?;
    // Without a column for the group, these would be the size and the date.
    let has_a_group = !group.starts_with(|first: char| first.is_ascii_digit());
    let has_a_size = rest.trim_ascii_start().starts_with(|first: char| first.is_ascii_digit());
    let owner = squeeze(&from_user[..from_user.len() - rest.len()]);
    (is_number(links) && has_a_group && has_a_size).then_some(Entry { at, mode, owner, rest })
}
