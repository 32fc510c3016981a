//! What every stage may ask about the call whose output it reads.

use super::apply::Row;
use super::edit::Class;
use super::intent::Intent;
use super::text::split_path;
use super::text::vocabulary::Vocabulary;
use crate::table::{Hint, Lists, Shape, Table, is_listed};

/// How the output is made to fit. It is chosen before the stages that fit it run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// Each class has a room of its own.
    Plain,
    /// A CI log, or the long log of a command that failed, is read for its failure, and all of it shares one budget.
    Log,
}

/// How far the output has come when a window of it is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// The command still runs, and the reader is to get what there is.
    Flush,
    /// The window is full and more follows, so the output is far over any budget.
    Overflow,
    /// The status is `None` if the caller does not know it.
    End(Option<i32>),
}

pub struct Call<'a> {
    pub table: &'a Table,
    pub hint: &'a Hint,
    pub intent: Intent<'a>,
    pub vocabulary: Vocabulary<'a>,
    /// Each command of the line, its words joined by spaces.
    pub commands: Vec<String>,
    pub budget: usize,
    pub moment: Moment,
    pub reading: Reading,
    /// The output is the log of another run, such as a CI job.
    pub is_ci_log: bool,
    /// Some of what is pending has been cut or joined already, so the rows are not all there was.
    pub is_partial: bool,
}

impl<'a> Call<'a> {
    pub fn new(table: &'a Table, hint: &'a Hint, intent: Option<&'a str>, budget: usize) -> Self {
        Self {
            table,
            hint,
            intent: intent.map(Intent::new).unwrap_or_default(),
            vocabulary: Vocabulary::new(table.lists()),
            commands: hint.commands.iter().map(|words| words.join(" ")).collect(),
            budget,
            moment: Moment::Flush,
            reading: Reading::Plain,
            is_ci_log: false,
            is_partial: false,
        }
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.moment, Moment::End(_))
    }

    pub fn exit_code(&self) -> Option<i32> {
        match self.moment {
            Moment::End(code) => code,
            Moment::Flush | Moment::Overflow => None,
        }
    }

    pub fn has_failed(&self) -> bool {
        self.exit_code().is_some_and(|code| code != 0)
    }

    /// After a pipe a status of zero proves nothing, so a tool must also have given a verdict, and none a failure.
    pub fn has_passed(&self, rows: &[Row]) -> bool {
        self.exit_code() == Some(0)
            && !self.is_ci_log
            && rows.iter().any(|row| row.protected)
            && rows.iter().all(|row| row.class != Class::Failure)
    }

    pub fn lists(&self) -> &'a Lists {
        self.table.lists()
    }

    pub fn is_generated(&self, path: &str) -> bool {
        is_file_in(&self.lists().generated_files, path)
    }

    /// Whether a cut gives the file up before source.
    pub fn is_minor(&self, path: &str) -> bool {
        is_file_in(&self.lists().prose_files, path) || self.is_generated(path)
    }

    pub fn expects(&self, shape: Shape) -> bool {
        self.hint.shapes.contains(&shape)
    }

    /// Whether a command of the line was asked for each line that it prints.
    pub fn expects_an_answer(&self) -> bool {
        self.hint.shapes.iter().any(|shape| shape.is_asked())
    }

    /// Whether a command picked these lines out, as `grep` does.
    pub fn is_selection(&self) -> bool {
        !self.hint.selectors.is_empty()
    }

    pub fn runs(&self, program: &str) -> bool {
        self.hint.commands.iter().any(|words| words.first().is_some_and(|name| name == program))
    }

    /// What the line itself prints with `echo`, mostly to say where one command's output ends.
    pub fn titles(&self) -> impl Iterator<Item = &str> {
        self.commands.iter().filter_map(|command| command.strip_prefix("echo "))
    }

    pub fn arguments(&self) -> impl Iterator<Item = &str> {
        self.hint.commands.iter().flat_map(|words| words.iter().skip(1)).map(String::as_str)
    }
}

fn is_file_in(list: &[String], path: &str) -> bool {
    is_listed(list, path) || is_listed(list, split_path(path).1)
}
