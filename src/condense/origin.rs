//! Whose a stack frame is.

use super::call::Call;
use crate::table::is_listed;

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Project,
    Library,
    Runtime,
}

pub fn is_foreign(place: &str, call: &Call) -> bool {
    origin(place, "", call) != Origin::Project
}

pub fn origin(place: &str, symbol: &str, call: &Call) -> Origin {
    let lists = call.lists();
    let place = if place.contains('\\') { &place.replace('\\', "/") } else { place };
    let is_in = |list: &[String]| is_listed(list, place) || (!symbol.is_empty() && is_listed(list, symbol));
    if is_in(&lists.project_frames) {
        Origin::Project
    } else if is_in(&lists.runtime_frames) {
        Origin::Runtime
    } else if is_in(&lists.library_frames) {
        Origin::Library
    } else {
        Origin::Project
    }
}
