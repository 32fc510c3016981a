//! Shares tokens among the flushes of a long command, so that their number does not multiply the
//! budget and the final report still gets a whole one.

use super::alarm::{Alarm, alarm};
use super::line::{Line, Tag};
use super::repeats::template::template_of;
use super::text::{ByHash, shorten};
use super::tokens::estimate_tokens;

#[derive(Default)]
pub struct Pace {
    spent: usize,
    spent_on_news: usize,
    /// Flushes that were answered with a sign of life only.
    postponed: u64,
    /// The last line that a sign of life has covered.
    examined: u64,
    reported: ByHash<()>,
}

impl Pace {
    /// The tokens that the next flush may use; none once flushes have used two budgets.
    pub fn allowance(&self, budget: usize) -> Option<usize> {
        let left = budget.saturating_mul(2).saturating_sub(self.spent);
        (left > budget / 8).then(|| left.min(budget))
    }

    pub fn charge(&mut self, tokens: u64) {
        self.spent += tokens as usize;
    }

    /// Whether lines are being held back for the final report.
    pub fn is_postponing(&self) -> bool {
        self.postponed > 0
    }

    /// New kinds of error, a prompt, and the latest line at ever longer intervals.
    pub fn sign_of_life(&mut self, held: &[Line], budget: usize, unended: bool) -> String {
        self.postponed += 1;
        let mut shown = Vec::new();
        let fresh = held.iter().filter(|line| line.number > self.examined && line.tag == Tag::Text && !line.is_blank());
        let mut fresh = fresh.peekable();
        while let Some(line) = fresh.next() {
            let latest = fresh.peek().is_none();
            let urgent = line.wanted || (latest && unended) || alarm(&line.text) == Alarm::Error;
            let news =
                urgent && self.spent_on_news < budget && self.reported.insert(template_of(&line.text), ()).is_none();
            if news || (latest && self.postponed.is_power_of_two()) {
                let text = shorten(&line.text, 240);
                self.spent_on_news += estimate_tokens(text.as_bytes()) as usize + 8;
                shown.push(text);
            }
        }
        // A line that has not ended keeps its number, and the rest of it is still to come.
        self.examined = held.last().map_or(self.examined, |line| line.number - u64::from(unended));
        if shown.is_empty() {
            return String::new();
        }
        format!("[… still running; the rest follows at the end]\n{}\n", shown.join("\n"))
    }
}
