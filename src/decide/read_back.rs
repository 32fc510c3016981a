//! Files that hold a tool's output, and the commands that print them again.
//!
//! `cargo test > t.out; tail t.out` prints what cargo did, and no source. So does a read of the file in which a host
//! keeps the output of a background task.

use std::collections::HashMap;
use std::ops::Range;

use super::Judged;
use super::handling::Handling;
use super::invocation::Invocation;
use super::path::UNKNOWN;
use crate::shell::Dialect;
use crate::table::{Act, Filters, Hint, is_listed};

/// Each command that wrote a file is judged once more, so only this many are, and none that is longer.
const MOST_ORIGINS: usize = 32;
const LONGEST_ORIGIN: usize = 4096;

/// A line that a host has run in the background.
pub struct Task<'a> {
    pub id: &'a str,
    pub line: &'a str,
}

/// Where some of a file's text came from.
pub struct Origin {
    /// The line that printed it.
    pub line: String,
    /// The file, as its reader names it.
    pub file: String,
    /// That line's hint and label.
    pub hint: Hint,
    pub rule: Option<String>,
    pub program: String,
}

/// What the line has done to a file so far.
struct Written<'j> {
    /// The name as it was typed, if the line does not tell which path that is.
    typed: Option<&'j str>,
    /// What wrote to it since it was last emptied.
    writers: Vec<Writer<'j>>,
}

#[derive(Clone, Copy)]
enum Writer<'j> {
    /// An invocation's output, after the earlier stages of its pipeline.
    Command(usize),
    /// The output of a compound command or of a task, given by its text.
    Line(&'j str),
    /// Anything else that changes a file, such as `cp` or `sed -i`.
    Other,
}

/// A path, on this machine or on another.
#[derive(PartialEq, Eq, Hash)]
struct File<'p> {
    path: &'p str,
    remote: bool,
}

/// What a writer has put into a file.
#[derive(PartialEq)]
enum Content {
    ToolOutput,
    /// Next to nothing, such as a heading from `echo`.
    Remark,
    Data,
}

impl Judged<'_> {
    /// The ids of the background tasks whose files the line prints.
    pub fn background_tasks(&self) -> Vec<String> {
        let mut ids = Vec::new();
        for reader in self.invocations.iter().filter(|reader| reader.surroundings.visible) {
            for file in reader.arguments.texts(reader.files_read_back()) {
                ids.extend(self.task_of(&reader.surroundings.resolve(file)).map(str::to_owned));
            }
        }
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    /// The same line, in which a read of one of these tasks' files counts as the output of that task's line.
    pub fn with_tasks(mut self, tasks: &[Task]) -> Self {
        self.find_read_backs(tasks);
        self
    }

    pub(super) fn find_read_backs(&mut self, tasks: &[Task]) {
        self.read_back.clear();
        let may_have_output = !tasks.is_empty() || self.invocations.iter().any(|it| !it.touches.is_empty());
        if may_have_output && (0..self.invocations.len()).any(|index| self.is_a_reader(index)) {
            self.read_back = self.read_backs(tasks);
        }
    }

    fn read_backs(&self, tasks: &[Task]) -> HashMap<usize, Vec<Origin>> {
        let (mut files, mut found) = (HashMap::new(), HashMap::new());
        let mut allowance = MOST_ORIGINS;
        for index in 0..self.invocations.len() {
            if self.is_a_reader(index)
                && let Some(origins) = self.origins(&self.invocations[index], &files, tasks, &mut allowance)
            {
                found.insert(index, origins);
            }
            self.note_writes(index, &mut files);
        }
        found
    }

    /// Whether it prints files for the agent and then ends, which `tail -f` does not.
    fn is_a_reader(&self, index: usize) -> bool {
        let invocation = &self.invocations[index];
        invocation.surroundings.visible
            && !invocation.files_read_back().is_empty()
            && self.rule_in_force(index).is_none_or(|(met, _)| met.rule.waits.is_none())
    }

    fn note_writes<'j>(&'j self, index: usize, files: &mut HashMap<File<'j>, Written<'j>>) {
        let invocation = &self.invocations[index];
        let mut redirects = invocation.redirects.iter().peekable();
        for (position, touch) in invocation.touches.iter().enumerate() {
            let redirect = redirects.next_if(|redirect| redirect.touch == position);
            let writer = match redirect {
                Some(redirect) => redirect.group.as_deref().map_or(Writer::Command(index), Writer::Line),
                None if invocation.saves_its_input() => Writer::Command(index),
                None if touch.act == Act::Make => continue,
                None => Writer::Other,
            };
            let typed = self.typed_name(&touch.path, redirect.and_then(|redirect| redirect.span.as_ref()));
            let file = File { path: &touch.path, remote: touch.remote };
            let written = files.entry(file).or_insert(Written { typed, writers: Vec::new() });
            if touch.act != Act::Edit || written.typed != typed {
                *written = Written { typed, writers: Vec::new() };
            }
            written.writers.push(writer);
        }
    }

    /// Of `log=$(mktemp)` the line tells no path, so such a file is known by the word that names it.
    fn typed_name(&self, path: &str, span: Option<&Range<usize>>) -> Option<&str> {
        if !path.contains(UNKNOWN) {
            return None;
        }
        Some(self.text.get(span?.clone())?.trim_matches('"'))
    }

    /// `None` unless every file that the reader prints holds a tool's output and no data.
    fn origins(
        &self,
        reader: &Invocation,
        files: &HashMap<File, Written>,
        tasks: &[Task],
        allowance: &mut usize,
    ) -> Option<Vec<Origin>> {
        let mut origins = Vec::new();
        for &operand in reader.files_read_back() {
            let name = &reader.arguments.words[operand];
            let path = reader.surroundings.resolve(name);
            let typed = self.typed_name(&path, reader.spans[operand].as_ref());
            if path.contains(UNKNOWN) && typed.is_none() {
                return None;
            }
            let task_id = self.task_of(&path);
            let writers = match files.get(&File { path: &path, remote: reader.surroundings.remote }) {
                Some(written) if written.typed == typed => written.writers.as_slice(),
                _ => &[Writer::Line(tasks.iter().find(|task| Some(task.id) == task_id)?.line)],
            };
            let found_before = origins.len();
            for &writer in writers {
                *allowance = allowance.checked_sub(1)?;
                let line = self.line_of(writer)?;
                let judged = Judged::without_read_backs(self.table, self.place, Dialect::Bash, &line).after_the_end();
                // A task's file holds what the agent would have been shown, whatever command printed it.
                let is_shown_late = task_id.is_some() && judged.why_exact().is_none();
                match if is_shown_late { Content::ToolOutput } else { judged.content() } {
                    Content::ToolOutput => origins.push(Origin::of(&judged, name)),
                    Content::Remark => {}
                    Content::Data => return None,
                }
            }
            if origins.len() == found_before {
                return None;
            }
        }
        Some(origins)
    }

    fn line_of(&self, writer: Writer) -> Option<String> {
        let line = match writer {
            Writer::Command(index) => self.pipeline(index),
            Writer::Line(text) => text.to_owned(),
            Writer::Other => return None,
        };
        (line.len() <= LONGEST_ORIGIN).then_some(line)
    }

    /// What this line's output is when it is saved. A script's may well be data.
    fn content(&self) -> Content {
        if self.why_exact().is_some() {
            return Content::Data;
        }
        let mut content = Content::Remark;
        for index in self.heard().filter(|&index| self.is_innermost(index)) {
            let invocation = &self.invocations[index];
            let is_quiet = matches!(self.handling(index), Handling::Neutral(_)) || invocation.program().is_empty();
            match invocation.filters() {
                Some(Filters::Select) => {}
                None if self.is_a_tool_at_work(index) => content = Content::ToolOutput,
                None if is_quiet => {}
                _ => return Content::Data,
            }
        }
        content
    }

    /// The id of the background task whose output a host keeps at this path.
    fn task_of<'p>(&self, path: &'p str) -> Option<&'p str> {
        let name = path.rsplit('/').next()?;
        let id = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        is_listed(&self.table.lists().task_files, path).then_some(id)
    }
}

impl Origin {
    fn of(judged: &Judged, file: &str) -> Self {
        let (rule, program) = judged.label();
        Self {
            line: judged.text.to_owned(),
            file: file.to_owned(),
            hint: judged.hint(),
            rule: rule.map(str::to_owned),
            program: program.to_owned(),
        }
    }
}
