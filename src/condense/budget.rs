//! How many tokens each class may use, and whether it uses more.

use super::apply::{Row, bytes_in};
use super::call::{Call, Reading};
use super::edit::Class;

/// Answers and failures may use this many budgets, which is about what hosts deliver.
pub const WHOLE: usize = 4;
/// However much the failures take, chatter keeps one part in this many of its budget.
const LEAST_CHATTER: usize = 2;
/// A room is exceeded only by one part in this many: the count is an estimate, and a smaller cut would not pay.
const TOLERANCE: usize = 5;
/// With this many budgets a class is far over any room, and how far makes no difference.
const FAR_OVER: usize = 2 * WHOLE;

/// Rows that share a room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pool {
    Failures,
    Answers,
    Chatter,
    /// All the rows of a log that is read for its failure.
    Log,
}

/// The tokens of some rows, by class, against a budget.
#[derive(Clone, Copy, Debug)]
pub struct Load {
    budget: usize,
    reading: Reading,
    pub unknown: usize,
    pub chatter: usize,
    pub answers: usize,
    pub failures: usize,
}

impl Load {
    pub fn of(rows: &[Row], call: &Call) -> Self {
        // No byte costs more than a token, so a short output needs no counting.
        Self::counted(if bytes_in(rows) <= call.budget / LEAST_CHATTER { &[] } else { rows }, call)
    }

    /// Counts each class until it is far over every room.
    pub fn counted(rows: &[Row], call: &Call) -> Self {
        let mut load =
            Self { budget: call.budget, reading: call.reading, unknown: 0, chatter: 0, answers: 0, failures: 0 };
        for row in rows {
            let spent = match row.class {
                Class::Unknown => &mut load.unknown,
                Class::Chatter => &mut load.chatter,
                Class::Answer => &mut load.answers,
                Class::Failure => &mut load.failures,
            };
            if *spent <= call.budget * FAR_OVER {
                *spent += row.tokens();
            }
        }
        load
    }

    pub fn pool(&self, class: Class) -> Pool {
        match (self.reading, class) {
            (Reading::Log, _) => Pool::Log,
            (Reading::Plain, Class::Failure) => Pool::Failures,
            (Reading::Plain, Class::Answer | Class::Unknown) => Pool::Answers,
            (Reading::Plain, Class::Chatter) => Pool::Chatter,
        }
    }

    /// Failures have the first claim, except on what is known to have been asked for.
    pub fn room(&self, pool: Pool) -> usize {
        let whole = self.budget * WHOLE;
        match pool {
            Pool::Failures => whole,
            Pool::Answers => whole.saturating_sub(self.failures).max(self.answers.min(whole)).max(self.budget),
            Pool::Chatter => {
                (self.budget * 2).saturating_sub(self.failures).clamp(self.budget / LEAST_CHATTER, self.budget)
            }
            Pool::Log => self.budget,
        }
    }

    /// Whether the pool of this class has to be cut.
    pub fn is_over(&self, class: Class) -> bool {
        let pool = self.pool(class);
        let (spent, budgets) = match pool {
            Pool::Failures => (self.failures, WHOLE),
            Pool::Answers => (self.answers + self.unknown, WHOLE),
            Pool::Chatter => (self.chatter, 1),
            Pool::Log => (self.failures + self.answers + self.unknown + self.chatter, 1),
        };
        spent > self.room(pool) + self.budget * budgets / TOLERANCE
    }

    pub fn pools_over(&self) -> Vec<Pool> {
        let classes = [Class::Failure, Class::Answer, Class::Chatter].into_iter();
        let mut pools: Vec<Pool> = classes.filter(|&class| self.is_over(class)).map(|class| self.pool(class)).collect();
        pools.dedup();
        pools
    }

    /// Whether the failures are so many that those with one cause are joined.
    pub fn has_mass_failures(&self) -> bool {
        self.failures > self.budget || (self.is_over(Class::Failure) && self.failures > self.budget / 2)
    }

    /// Whether so much was not asked for that most of what follows would be cut too.
    pub fn is_far_over(&self) -> bool {
        self.unknown + self.chatter + self.failures > self.budget * FAR_OVER
    }

    /// What it all costs, if a token of chatter counts as one.
    pub fn weight(&self) -> usize {
        self.chatter + (self.unknown + self.answers + self.failures) / WHOLE
    }
}
