//! The branch, cluster or workspace that a line has switched to.

use std::collections::HashMap;

use super::expand::MOST_WORDS;
use super::surroundings::Surroundings;

/// In place of a name, this means the one before.
const BACK: &str = "-";

/// The latest switch for each repository, and for each file of a tool's settings.
#[derive(Default)]
pub struct Switches(HashMap<String, Switch>);

/// Both lists hold every name that is possible.
struct Switch {
    from: Vec<String>,
    to: Vec<String>,
    /// The `first_turn` of the command that made it.
    made_by: usize,
}

impl Switches {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn current(&self, path: &str) -> Option<&Vec<String>> {
        self.0.get(path).map(|switch| &switch.to)
    }

    /// A switch that is not certain may leave things as they are.
    pub fn note(&mut self, path: String, from: Vec<String>, name: &str, is_certain: bool, at: &Surroundings) {
        let earlier = self.0.remove(&path);
        let (from, mut to) = match earlier {
            // The rest of a loop's body runs after each of its turns, and not only after the last.
            Some(earlier) if earlier.made_by == at.first_turn => (earlier.from, earlier.to),
            Some(earlier) if name == BACK => (from, earlier.from),
            _ if is_certain && name != BACK => (from, Vec::new()),
            _ => (from.clone(), from),
        };
        to.truncate(MOST_WORDS);
        to.extend((name != BACK).then(|| name.to_owned()));
        self.0.insert(path, Switch { from, to, made_by: at.first_turn });
    }
}
