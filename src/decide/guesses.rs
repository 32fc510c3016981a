//! Names that a loop works out from the files of a glob, as in `> html/$(basename "$f" .md).html`.
//!
//! Policy takes them for unknown, since `html/*.html` is more than the line touches. For undo the line is walked a
//! second time, and what such a glob fits is kept as a guess.

use std::collections::HashMap;

use super::invocation::Invocation;
use super::loss::Loss;
use super::selection::{is_unknown, without_filter};
use super::surroundings::ALL_BELOW;
use super::walk::Walk;

/// The text from which a new name may be cut. `None` if the line does not tell what would come of that.
pub fn as_one_name(value: &str, is_guessing: bool) -> Option<String> {
    let listing = without_filter(value);
    let name = if listing.ends_with(ALL_BELOW) { format!("{listing}/*") } else { value.to_owned() };
    (!is_unknown(&name) && (is_guessing || !name.contains('*'))).then_some(name)
}

impl Walk<'_> {
    /// `start` walks the same line again.
    pub fn add_guesses(&mut self, start: impl FnOnce(&mut Walk)) {
        let has_a_glob = self.assigned.iter().any(|(_, value)| value.contains('*'))
            || self.invocations.iter().any(|invocation| invocation.output.listed);
        if !has_a_glob || self.is_spent() {
            return;
        }
        let is_vague = |invocation: &Invocation| invocation.touches.iter().any(|touch| is_unknown(&touch.path));
        let vague = self.invocations.iter().enumerate().filter(|(_, invocation)| is_vague(invocation));
        let by_command: HashMap<_, _> = vague.map(|(index, it)| (it.surroundings.command, index)).collect();
        if by_command.is_empty() {
            return;
        }
        let mut second = Walk::new(self.table, self.place);
        second.is_guessing = true;
        start(&mut second);
        for invocation in second.invocations {
            if let Some(&index) = by_command.get(&invocation.surroundings.command) {
                let guesses = invocation.losses.into_iter().map(|loss| Loss { is_a_guess: true, ..loss });
                self.invocations[index].losses.extend(guesses);
            }
        }
    }
}
