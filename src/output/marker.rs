//! The line that ends changed output: what was hidden, and how to get it back.

use std::rc::Rc;

use crate::condense::Loss;
use crate::store::originals::Saved;
use crate::system;
use crate::table::program_name;

/// How many lines the condenser hid, and what the reader goes without.
pub struct Condensed {
    pub hidden: u64,
    pub loss: Loss,
}

impl Condensed {
    fn words(&self) -> String {
        let hidden = format!("{} hidden", system::counted(self.hidden, "line"));
        match (&self.loss, self.hidden) {
            (Loss::Nothing, 0) => "reformatted".to_owned(),
            (Loss::Nothing, _) => format!("{hidden}; only blank lines"),
            (Loss::Noise(kinds), 0) => format!("shortened; only {} left out", listed(kinds)),
            (Loss::Noise(kinds), _) => format!("{hidden}; only {}", listed(kinds)),
            (Loss::More, 0) => "shortened".to_owned(),
            (Loss::More, _) => hidden,
        }
    }
}

/// `a, b and c`. A kind that is part of another, as "progress" is of "test progress", is not named twice.
fn listed(kinds: &[Rc<str>]) -> String {
    let mut names: Vec<&str> = kinds.iter().map(|kind| &**kind).collect();
    names.retain(|name| !kinds.iter().any(|other| **other != **name && other.ends_with(name)));
    match names.split_last() {
        Some((last, others)) if names.iter().any(|name| name.contains(" and ")) && !others.is_empty() => {
            format!("{}, and {last}", others.join(", "))
        }
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}

/// `saved` is `None` if the original could not be stored.
pub fn marker(condensed: Option<&Condensed>, masked: usize, saved: Option<&Saved>) -> String {
    let masked = (masked > 0).then(|| format!("{} masked", system::counted(masked as u64, "secret")));
    let changes = [condensed.map(Condensed::words), masked].into_iter().flatten().collect::<Vec<_>>().join(", ");
    match saved {
        Some(Saved { id, whole: true, .. }) => format!("[{changes}: {} show {id}]\n", system::own_command()),
        Some(Saved { id, .. }) => {
            format!("[{changes}; only the start and end are stored: {} show {id}]\n", system::own_command())
        }
        None if condensed.is_some() => format!("[{changes}: rerun with RTK_LIKE_RAW=1]\n"),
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

#[cfg(test)]
mod tests {
    use super::{Condensed, Loss};

    #[test]
    fn the_marker_says_what_went_and_reformatted_only_if_nothing_did() {
        let noise = Loss::Noise(["progress", "test progress", "library frames"].map(Into::into).into());
        for (hidden, loss, words) in [
            (0, Loss::Nothing, "reformatted"),
            (0, Loss::More, "shortened"),
            (9, Loss::More, "9 lines hidden"),
            (9, noise.clone(), "9 lines hidden; only test progress and library frames"),
            (0, noise, "shortened; only test progress and library frames left out"),
        ] {
            assert_eq!(Condensed { hidden, loss }.words(), words);
        }
    }
}
