//! Catches the condenser's panics: a fault of ours must not cost the reader the output.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// `None` if the step panics.
pub(super) fn guarded<T>(step: impl FnOnce() -> T) -> Option<T> {
    let was_guarded = IS_GUARDED.replace(true);
    let result = catch_unwind(AssertUnwindSafe(step)).ok();
    IS_GUARDED.set(was_guarded);
    result
}

/// Whether a panic at this moment would be caught, and the output pass unchanged.
pub fn is_guarded() -> bool {
    IS_GUARDED.get()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_guard_holds_only_during_its_step_even_if_that_panics() {
        assert_eq!(guarded(is_guarded), Some(true));
        assert_eq!(guarded::<()>(|| panic!("a fault")), None);
        assert!(!is_guarded());
    }
}
