//! When output that is being held back has to be printed, and when to be put on the disk.

use std::time::{Duration, Instant};

use crate::store::recent::Terms;

/// It is printed once the command has been quiet this long, or once the oldest of it is this old.
const QUIET: Duration = Duration::from_secs(2);
const OLDEST: Duration = Duration::from_secs(8);
/// Half a line is probably a prompt when a person can answer it, and a signalled command has little time left.
const URGENT: Duration = Duration::from_millis(150);
/// There is a report this long before the reader looks, since its clock started before ours, and another after `URGENT`.
const BEFORE_A_LOOK: Duration = Duration::from_millis(300);
/// Most commands are done by then, and so write no file for output that passes unchanged.
const SPOOL_AFTER: Duration = Duration::from_millis(250);
/// Only keeps the arithmetic on times from overflowing, and the loop from spinning.
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);
const SHORTEST_WAIT: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    /// Put what is held on the disk.
    Spool,
    /// Print it, as far as that leaves room for the end.
    Flush,
    /// Print all of it: the reader is about to look.
    Report,
    /// The reader has looked.
    Looked,
}

/// When the oldest and the newest of the held output came.
#[derive(Clone, Copy)]
struct Held {
    oldest: Instant,
    newest: Instant,
}

pub struct Pending {
    held: Option<Held>,
    is_spooled: bool,
    next_report: Instant,
    next_look: Instant,
    between_looks: Duration,
    /// When to report because of a signal.
    last_words: Option<Instant>,
}

impl Pending {
    pub fn new(terms: &Terms, began: Instant) -> Self {
        let wait = |milliseconds| Duration::from_millis(milliseconds).clamp(SHORTEST_WAIT, LONGEST_WAIT);
        let first_wait = wait(terms.first_look_ms);
        Self {
            held: None,
            is_spooled: false,
            next_report: began + first_wait.saturating_sub(BEFORE_A_LOOK),
            next_look: began + first_wait,
            between_looks: wait(terms.later_looks_ms),
            last_words: None,
        }
    }

    pub fn add(&mut self, now: Instant) {
        self.held = Some(Held { oldest: self.held.map_or(now, |held| held.oldest), newest: now });
    }

    /// The command has had a signal.
    pub fn hurry(&mut self, now: Instant) {
        self.last_words.get_or_insert(now + URGENT);
    }

    /// The next step, and its time.
    pub fn next(&self, is_prompting: bool) -> (Instant, Step) {
        let mut steps = vec![(self.next_report, Step::Report), (self.next_look, Step::Looked)];
        steps.extend(self.last_words.map(|time| (time, Step::Report)));
        if let Some(Held { oldest, newest }) = self.held {
            let patience = if is_prompting { URGENT } else { QUIET };
            steps.push(((oldest + OLDEST).min(newest + patience), Step::Flush));
            if !self.is_spooled {
                steps.push((oldest + SPOOL_AFTER, Step::Spool));
            }
        }
        steps.into_iter().min_by_key(|(time, _)| *time).unwrap_or((self.next_look, Step::Looked))
    }

    /// The next step, if it is due.
    pub fn take(&mut self, is_prompting: bool, now: Instant) -> Option<Step> {
        let (time, step) = self.next(is_prompting);
        if now < time {
            return None;
        }
        match step {
            Step::Spool => self.is_spooled = true,
            Step::Flush => self.held = None,
            Step::Report => {
                self.held = None;
                if self.last_words.take_if(|due| *due == time).is_none() {
                    self.next_report = now + URGENT;
                }
            }
            Step::Looked => {
                self.next_look = now + self.between_looks;
                self.next_report = now + self.between_looks.saturating_sub(BEFORE_A_LOOK);
            }
        }
        Some(step)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_that_keeps_coming_is_reported_just_before_each_look() {
        let began = Instant::now();
        let terms = Terms { first_look_ms: 3000, later_looks_ms: 5000, ..Terms::WATCHING };
        let mut pending = Pending::new(&terms, began);
        let mut steps = Vec::new();
        for tenth in 0..=80 {
            let now = began + Duration::from_millis(tenth * 100);
            pending.add(now);
            steps.extend(pending.take(false, now).map(|step| (tenth, step)));
        }
        let (report, looked) = (Step::Report, Step::Looked);
        let expected = [(3, Step::Spool), (27, report), (29, report), (30, looked), (77, report), (79, report)];
        assert_eq!(steps, [&expected[..], &[(80, looked)]].concat());
    }
}
