//! Listings of paths: neighbours in one folder share a line, and the folder is named once.

use rustc_hash::FxHashSet;

use crate::condense::apply::{Row, parse_run, scan};
use crate::condense::call::Call;
use crate::condense::edit::{Kind, Proposals, Trace};
use crate::condense::folders::{by_folder, in_folder};
use crate::condense::text::is_path;
use crate::table::Shape;

const LEAST_PATHS: usize = 3;

pub fn propose(rows: &[Row], call: &Call, out: &mut Proposals) {
    if !call.expects(Shape::Listing) {
        return;
    }
    // A name with a blank in it could not be told from two.
    let is_name = |text: &str| {
        !text.is_empty() && !text.ends_with(':') && !text.contains([' ', '\t']) && (!call.hint.mixed || is_path(text))
    };
    let folders: FxHashSet<&str> = rows.iter().filter_map(|row| row.text().strip_suffix(':')).collect();
    scan(rows, |at| {
        // A recursive listing puts each folder's name above its entries, and a blank line below them.
        let folder =
            rows[at].text().strip_suffix(':').filter(|folder| is_name(folder) && (at == 0 || rows[at - 1].is_blank()));
        let start = at + usize::from(folder.is_some());
        let names: Vec<_> = (start..).zip(parse_run(&rows[start..], |text| is_name(text).then_some(text))).collect();
        let end = start + names.len();
        let is_whole = rows.get(end).is_none_or(|next| next.is_open() && next.is_blank());
        match folder.filter(|_| is_whole && !names.is_empty()) {
            // Its one entry is a folder, whose own line names it.
            Some(folder) if names.len() == 1 && folders.contains(&*format!("{folder}/{}", names[0].1)) => {
                out.hide(Kind::OwnNoise, at..(end + 1).min(rows.len()), Trace::Nothing);
            }
            Some(folder) => {
                let folder = format!("{}/", folder.strip_prefix("./").unwrap_or(folder).trim_end_matches('/'));
                let mut drafts = in_folder(&folder, &names);
                let below = (end + 1).min(rows.len());
                drafts[0].shows.extend([at].into_iter().chain(end..below));
                out.rewrite(Kind::Layout, at..below, drafts);
            }
            None if names.len() >= LEAST_PATHS => out.rewrite(Kind::Layout, start..end, by_folder(&names)),
            None => {}
        }
        end - at
    });
}
