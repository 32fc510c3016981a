//! Finds the table's formats that apply to an output, and applies them.

mod compiled;
mod examples;
mod headings;
mod matcher;
mod noise;
mod sections;

pub use examples::check_examples;

use super::line::Line;
use super::stages::Context;
use super::text::shorten;
use crate::table::format::Format;
use crate::table::{Table, builtin, format_index};
use compiled::Compiled;
use matcher::Grams;

const FEW_LINES: usize = 40;

pub struct Formats<'a> {
    /// Where more formats may come from; nowhere when one format is being tried alone.
    table: Option<&'a Table>,
    /// Every format that the output might have needed so far. The user's come first.
    loaded: Vec<Compiled>,
    started: bool,
    open_section: Option<sections::Open>,
}

impl<'a> Formats<'a> {
    pub fn new(table: &'a Table) -> Self {
        Self { table: Some(table), loaded: Vec::new(), started: false, open_section: None }
    }

    fn only(format: &Format) -> Self {
        Self { table: None, loaded: vec![Compiled::new(format.clone())], started: true, open_section: None }
    }

    /// `between` runs once headings are lifted and before any line is taken for noise. It says
    /// whether it wrote text that the window did not hold.
    pub fn apply<'l>(
        &mut self,
        lines: &mut Vec<Line<'l>>,
        context: &Context,
        exit_code: Option<i32>,
        between: impl FnOnce(&mut Vec<Line<'l>>) -> bool,
    ) {
        let mut grams = Grams::new(lines);
        let commands: Vec<String> = context.hint.commands.iter().map(|words| words.join(" ")).collect();
        self.load(lines, &grams, &commands);
        // A prefix hides the start of a line from everything else, so it comes off first.
        for format in self.loaded.iter_mut().filter(|format| !format.headings.is_empty()) {
            format.recognise(lines, &grams, &commands, context);
            if format.applies(exit_code) {
                headings::apply(lines, format, &grams);
            }
        }
        if between(lines) {
            grams = Grams::new(lines);
            self.load(lines, &grams, &commands);
        }
        for format in &mut self.loaded {
            format.recognise(lines, &grams, &commands, context);
            format.applied = format.applies(exit_code);
        }
        let active: Vec<_> = self.loaded.iter().filter(|format| format.applied).collect();
        if !active.is_empty() {
            sections::apply(lines, &active, &grams, &mut self.open_section);
            noise::apply(lines, &active, &grams);
        }
    }

    fn load(&mut self, lines: &[Line], grams: &Grams, commands: &[String]) {
        let Some(table) = self.table else { return };
        let layered = table.layered_formats();
        if !std::mem::replace(&mut self.started, true) {
            let enabled = layered.iter().filter(|format| !table.is_off(&format.id));
            self.loaded.extend(enabled.cloned().map(Compiled::new));
        }
        // In a few lines, looking for the needle costs less than decoding a format for nothing.
        let held = |needle: &[u8]| {
            let holds = |line: &Line| memchr::memmem::find(line.text.as_bytes(), needle).is_some();
            grams.may_hold(needle) && (lines.len() > FEW_LINES || lines.iter().any(holds))
        };
        for entry in format_index::entries(builtin::FORMAT_INDEX) {
            let commanded =
                |needle| commands.iter().any(|command| memchr::memmem::find(command.as_bytes(), needle).is_some());
            let possible = entry.detect_needles().any(held) || entry.command_needles().any(commanded);
            if possible && !self.loaded.iter().any(|format| format.id.as_bytes() == entry.id) {
                let enabled = entry.decode(builtin::FORMAT_BODIES).filter(|format| !table.is_off(&format.id));
                self.loaded.extend(enabled.map(Compiled::new));
            }
        }
    }

    /// Applies `width`, `head` and `tail`, which speak of the output as a whole.
    pub fn limit(&self, lines: &mut Vec<Line>) {
        for format in self.loaded.iter().filter(|format| format.applied) {
            if let Some(width) = format.width {
                for line in lines.iter_mut().filter(|line| line.text.len() > width && !line.wanted) {
                    line.text = shorten(&line.text, width).into_owned().into();
                }
            }
            if format.head.is_some() || format.tail.is_some() {
                let (start, end) = (format.head.unwrap_or(0), lines.len().saturating_sub(format.tail.unwrap_or(0)));
                if start < end {
                    let mut notes = Vec::new();
                    super::line::hide(&lines[start..end], "[… {n} line{s} hidden]", &mut notes);
                    lines.splice(start..end, notes);
                }
            }
        }
    }
}
