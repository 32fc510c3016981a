//! The line that ends changed output: what was hidden, and how to get it back.

use crate::store::originals::Saved;
use crate::system;
use crate::table::program_name;

/// `hidden` is `None` if nothing was condensed, and `saved` if the original could not be stored.
pub fn marker(hidden: Option<u64>, masked: usize, saved: Option<&Saved>) -> String {
    let counted = |count: u64, one: &str, many: &str| format!("{count} {}", if count == 1 { one } else { many });
    let condensed = hidden.map(|lines| match lines {
        0 => "reformatted".to_owned(),
        lines => counted(lines, "line hidden", "lines hidden"),
    });
    let masked = (masked > 0).then(|| counted(masked as u64, "secret masked", "secrets masked"));
    let changes = [condensed, masked].into_iter().flatten().collect::<Vec<_>>().join(", ");
    match saved {
        Some(Saved { id, whole: true, .. }) => format!("[{changes}: {} show {id}]\n", system::own_command()),
        Some(Saved { id, .. }) => {
            format!("[{changes}; only the start and end are stored: {} show {id}]\n", system::own_command())
        }
        None if hidden.is_some() => format!("[{changes}: rerun with RTK_LIKE_RAW=1]\n"),
        None => format!("[{changes}]\n"),
    }
}

/// The marker of a flush, while the command still runs. `id` is `None` if the output cannot be stored.
pub fn marker_so_far(hidden: u64, id: Option<&str>) -> String {
    let changes = if hidden == 0 { "the output".to_owned() } else { system::counted(hidden, "line") + " hidden" };
    match id {
        Some(id) => format!("[{changes} so far: {} show {id}]\n", system::own_command()),
        None => format!("[{changes} so far: rerun with RTK_LIKE_RAW=1]\n"),
    }
}

/// Whether the text has been through the condenser already.
pub fn is_marked(text: &str) -> bool {
    // A host may add a few lines after the marker.
    const LINES_AFTER: usize = 8;
    text.lines().rev().take(LINES_AFTER).any(|line| {
        let Some(inside) = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) else { return false };
        let recalls = inside.rsplit_once(" show ").and_then(|(front, _)| front.rsplit([' ', '/']).next());
        recalls.is_some_and(|name| system::is_own_name(program_name(name.trim_end_matches(['\'', '"']))))
            || inside.ends_with("RTK_LIKE_RAW=1")
    })
}
