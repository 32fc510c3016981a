//! Printing for people: colour where the terminal and `NO_COLOR` allow it, and no escapes from recorded text.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use crate::decide::Context;
pub use crate::system::safe;
use crate::system::{self, is_unsafe};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

pub fn stdout() -> impl Write {
    anstream::stdout().lock()
}

/// A message on stderr. Unlike `eprintln!`, it does not panic when stderr is closed.
pub fn complain(message: impl Display) {
    let lines: Vec<_> = message.to_string().lines().map(safe_with_tabs).collect();
    let _ = writeln!(io::stderr(), "{}: {}", system::own_name(), lines.join("\n"));
}

/// A panic that ends the process names itself, so that its status is not taken for the command's. One in the condenser
/// is caught and the original printed, which its message would only pollute.
pub fn report_fatal_panics() {
    std::panic::set_hook(Box::new(|panic| {
        if !crate::output::is_guarded() {
            complain(format_args!("internal error: {panic}"));
        }
    }));
}

pub fn report_problems(context: &Context) {
    for problem in context.table.problems() {
        complain(safe(&problem.with_cost()));
    }
}

pub fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    let mut line = String::new();
    // JSON escapes only the low control characters, and a terminal obeys others too.
    for c in serde_json::to_string(value)?.chars() {
        if is_unsafe(c) { write!(line, "\\u{:04x}", u32::from(c))? } else { line.push(c) }
    }
    Ok(writeln!(io::stdout(), "{line}")?)
}

/// A number with commas between its thousands.
pub fn grouped(number: impl Display) -> String {
    let mut text = number.to_string();
    let digits = text.trim_start_matches('-').len();
    let length = text.len();
    for from_end in (3..digits).step_by(3) {
        text.insert(length - from_end, ',');
    }
    text
}

/// `safe` for a line of a file, whose tabs are its layout.
pub fn safe_with_tabs(text: &str) -> String {
    text.split('\t').map(safe).collect::<Vec<_>>().join("\t")
}
