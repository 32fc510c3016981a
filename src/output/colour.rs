//! Colours output for a person: failures, warnings, patches and our own notes. The text itself stays as it is.

use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};

use super::marker::is_marked;
use crate::condense::{Alarm, alarm};
use crate::system;
use crate::table::Hint;

const NOTE: Style = Style::new().dimmed();
const FAILURE: Style = AnsiColor::Red.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default();
const FILE: Style = Style::new().bold();
const HUNK: Style = AnsiColor::Cyan.on_default();
const ADDED: Style = AnsiColor::Green.on_default();
const REMOVED: Style = AnsiColor::Red.on_default();

pub struct Coloured<W> {
    output: W,
    /// `None` if nothing is coloured.
    palette: Option<Palette>,
    mid_line: bool,
}

#[derive(Default)]
struct Palette {
    /// In a listing or a search's hits, a word such as "error" is no failure.
    is_an_answer: bool,
    in_a_hunk: bool,
}

impl<W> Coloured<W> {
    /// `for_a_person` means that the output is a terminal, and that no agent reads that.
    pub fn new(output: W, for_a_person: bool, hint: &Hint) -> Self {
        let is_on = for_a_person
            && !hint.exact
            && system::enable_escapes()
            && AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        let palette = || Palette { is_an_answer: hint.shapes.iter().any(|shape| shape.is_asked()), in_a_hunk: false };
        Self { output, palette: is_on.then(palette), mid_line: false }
    }
}

impl<W: Write> Write for Coloured<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Some(palette) = &mut self.palette else { return self.output.write(bytes) };
        let mut painted = Vec::new();
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            let (line, end) = piece.split_at(piece.trim_ascii_end().len());
            let ends_a_line = end.ends_with(b"\n");
            let is_whole = ends_a_line && !self.mid_line;
            self.mid_line = !ends_a_line;
            let style = if is_whole { palette.style(&String::from_utf8_lossy(line)) } else { Style::new() };
            painted.extend([style.to_string().as_bytes(), line, format!("{style:#}").as_bytes(), end].concat());
        }
        self.output.write_all(&painted).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}

impl Palette {
    fn style(&mut self, line: &str) -> Style {
        if line.contains('\x1b') {
            // The program has chosen its own.
            return Style::new();
        } else if is_a_note(line) {
            return NOTE;
        }
        let starts_a_hunk = line.starts_with("@@ ") || line.starts_with("@@@ ");
        let names_a_file =
            ["diff -", "--- a/", "+++ b/", "--- /dev/null", "+++ /dev/null"].iter().any(|it| line.starts_with(it));
        let goes_on = !names_a_file && (line.is_empty() || line.starts_with([' ', '+', '-', '\\']));
        self.in_a_hunk = starts_a_hunk || (self.in_a_hunk && goes_on);
        match (self.in_a_hunk, line.bytes().next()) {
            _ if names_a_file => FILE,
            (true, Some(b'@')) => HUNK,
            (true, Some(b'+')) => ADDED,
            (true, Some(b'-')) => REMOVED,
            (true, _) => Style::new(),
            _ if self.is_an_answer => Style::new(),
            _ => match alarm(line) {
                Alarm::Error => FAILURE,
                Alarm::Warning if line.to_ascii_lowercase().contains("warn") => WARNING,
                _ => Style::new(),
            },
        }
    }
}

/// A gap, a count of what was left out, or the marker.
pub fn is_a_note(line: &str) -> bool {
    let Some(inside) = line.trim_start().strip_prefix('[').and_then(|line| line.strip_suffix(']')) else {
        return false;
    };
    let is_a_count = inside.split_once(' ').is_some_and(|(count, _)| count.parse::<u64>().is_ok());
    inside.starts_with('…') || is_a_count || is_marked(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_is_coloured_by_its_signs_and_not_by_its_words() {
        let lines = [
            ("- error: not in a patch", FAILURE),
            ("--- a/error.rs", FILE),
            ("@@ -1,3 +1,3 @@", HUNK),
            (" panic!()", Style::new()),
            ("--- a comment", REMOVED),
            ("[… lines 7-9 hidden]", NOTE),
            ("+fatal()", ADDED),
            ("warning: unused", WARNING),
            ("+ echo done", Style::new()),
            ("3 passed; 0 failed", Style::new()),
        ];
        let mut palette = Palette::default();
        for (line, style) in lines {
            assert_eq!(palette.style(line), style, "{line}");
        }
    }
}
