//! Shares tokens among the flushes of a long command, so that their number does not multiply the
//! budget and the final report still gets a whole one.

use rustc_hash::FxHashSet;

use super::apply::Row;
use super::call::Call;
use super::text::shorten;
use super::text::template::template_of;
use super::text::tokens::estimate_tokens;

/// The budgets that all flushes share.
const SHARED: usize = 2;
/// A flush that would get less than one part in this many of a budget is put off.
const LEAST_PART: usize = 8;
const LONGEST_NEWS: usize = 240;
/// Each time that the reader looks, the flushes get one part in this many of a budget at least.
const PART_FOR_A_LOOK: usize = 2;
/// What the note above a sign of life costs.
const NOTE_TOKENS: usize = 8;

#[derive(Default)]
pub struct Pace {
    spent: usize,
    spent_on_news: usize,
    /// Flushes that were answered with a sign of life only, since the last that delivered.
    postponed: u64,
    /// The last line that a sign of life has covered.
    examined: u64,
    reported: FxHashSet<u64>,
}

impl Pace {
    /// The budget of the next flush, if it has one.
    pub fn allowance(&self, budget: usize) -> Option<usize> {
        let left = (budget * SHARED).saturating_sub(self.spent);
        (left > budget / LEAST_PART).then(|| left.min(budget))
    }

    /// The reader is about to look. Gives the budget for what is pending.
    pub fn renew(&mut self, budget: usize) -> usize {
        self.spent = self.spent.min(budget * SHARED - budget / PART_FOR_A_LOOK);
        self.allowance(budget).unwrap_or(budget)
    }

    /// All that was pending has been delivered, at this cost.
    pub fn charge(&mut self, tokens: usize) {
        self.spent += tokens;
        self.postponed = 0;
    }

    /// Whether lines are being held back for a later report.
    pub fn is_postponing(&self) -> bool {
        self.postponed > 0
    }

    /// New kinds of error, and the latest line. Where the host's `room` is limited, a sign with nothing new in it comes
    /// at ever longer intervals, and none that does not fit.
    pub fn sign_of_life(&mut self, rows: &[&Row], call: &Call, is_unended: bool, room: Option<usize>) -> String {
        self.postponed += 1;
        // Nothing may come between the parts of a patch.
        if rows.iter().any(|row| row.is_rigid()) {
            return String::new();
        }
        let mut fresh = rows.to_vec();
        fresh.retain(|row| row.first > self.examined && row.is_a_line() && !row.is_blank());
        // A line that has not ended keeps its number, and the rest of it is still to come.
        self.examined = rows.last().map_or(self.examined, |row| row.last - u64::from(is_unended));
        let Some(latest) = fresh.pop() else { return String::new() };

        fresh.retain(|row| is_urgent(row, call) && self.is_news(row, call.budget));
        let ends_with_news = (is_unended || is_urgent(latest, call)) && self.is_news(latest, call.budget);
        let is_due = ends_with_news || !fresh.is_empty() || room.is_none() || self.postponed.is_power_of_two();
        fresh.push(latest);
        let lines: Vec<_> = fresh.iter().map(|row| shorten(row.text(), LONGEST_NEWS)).collect();
        let text = format!("[… still running; what is left out here follows later]\n{}\n", lines.join("\n"));
        if is_due && room.is_none_or(|room| text.len() <= room) { text } else { String::new() }
    }

    /// Whether a line is of a kind that no sign of life has shown, and there are tokens left for it.
    fn is_news(&mut self, row: &Row, budget: usize) -> bool {
        let is_news = self.spent_on_news < budget && self.reported.insert(template_of(row.text()));
        if is_news {
            self.spent_on_news += estimate_tokens(shorten(row.text(), LONGEST_NEWS).as_bytes()) as usize + NOTE_TOKENS;
        }
        is_news
    }
}

fn is_urgent(row: &Row, call: &Call) -> bool {
    row.wanted || row.facts(call).is_error()
}
