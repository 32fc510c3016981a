//! The folders, the table and the place of one call.

use std::path::Path;

use super::read_back::Task;
use super::{Judged, Objection, Place};
use crate::shell::Dialect;
use crate::store::ledger::COMMAND_LENGTH;
use crate::store::permits::{self, Stop};
use crate::store::recent::{self, About, Recent};
use crate::store::switch;
use crate::system::{self, Folders};
use crate::table::Table;

/// Everything that a call needs to know about where it runs.
pub struct Context {
    pub folders: Folders,
    pub table: Table,
    pub place: Place,
}

impl Context {
    pub fn at(cwd: &Path) -> Self {
        let folders = Folders::find();
        let (mut table, place) = (Table::load(&folders, cwd), Place::new(&folders, cwd));
        table.settings.raw = system::wants_raw() || switch::is_off(&folders, || place.project_or_cwd());
        Self { table, place, folders }
    }

    /// The built-in table in `Place::example`.
    pub fn example() -> Self {
        Self { folders: Folders::under("/home/dev".as_ref()), table: Table::builtin(), place: Place::example() }
    }

    pub fn here() -> Self {
        Self::at(&system::working_directory())
    }

    pub fn stop(&self, line: &str, objection: &Objection) -> Stop {
        let project = self.place.project_or_cwd().to_owned();
        let Objection { rule, is_final, .. } = objection.clone();
        Stop { id: permits::id(&project, line), line: self.masked(line, COMMAND_LENGTH), project, rule, is_final }
    }

    pub fn judge<'a>(&'a self, line: &'a str) -> Judged<'a> {
        Judged::line(&self.table, &self.place, line)
    }

    /// The line that a host has sent to the background under this name, if the hook has noted it.
    pub fn line_of_task(&self, session: Option<&str>, name: &str) -> Option<String> {
        let key = recent::key(&[name]);
        Recent::read_all(&self.folders).notes(session).find_map(|note| match note.about {
            About::Background { task_key, line } if task_key == key => Some(line),
            _ => None,
        })
    }

    /// The same line, in which a read of a background task's file counts as that task's output.
    pub fn with_noted_tasks<'a>(&self, judged: Judged<'a>, session: Option<&str>) -> Judged<'a> {
        let ids = judged.background_tasks();
        let lines: Vec<_> = ids.iter().filter_map(|id| Some((id, self.line_of_task(session, id)?))).collect();
        if lines.is_empty() {
            return judged;
        }
        judged.with_tasks(&lines.iter().map(|(id, line)| Task { id, line }).collect::<Vec<_>>())
    }

    /// A line whose shell speaks one of these dialects, in each in which it parses. If there is none, in all of them.
    pub fn readings<'a>(&'a self, dialects: &[Dialect], line: &'a str) -> Vec<Judged<'a>> {
        let all = dialects.iter().map(|&dialect| Judged::in_dialect(&self.table, &self.place, dialect, line));
        let is_possible = |judged: &Judged| judged.line.is_some() || judged.past_limit().is_some();
        let (possible, broken): (Vec<_>, _) = all.partition(is_possible);
        if possible.is_empty() { broken } else { possible }
    }
}
