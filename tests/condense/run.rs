//! Condenses one output in process, as the output of a command line.

use rtk_like::unstable::{Condenser, Hint, Judged, Loss, Options, Place, Table};

/// A changed output, without its closing marker.
#[derive(Debug, PartialEq)]
pub struct Condensed {
    pub text: Vec<u8>,
    pub hidden_lines: u64,
    pub loss: Loss,
}

pub struct Run {
    command: String,
    output: Vec<u8>,
    exit_code: Option<i32>,
    intent: Option<String>,
    budget: usize,
    room: Option<usize>,
    table: Table,
}

impl Run {
    pub fn new(command: &str, output: impl AsRef<[u8]>) -> Self {
        let (command, output) = (command.to_owned(), output.as_ref().to_vec());
        Self { command, output, exit_code: Some(0), intent: None, budget: 2000, room: None, table: Table::builtin() }
    }

    pub fn exit(self, exit_code: Option<i32>) -> Self {
        Self { exit_code, ..self }
    }

    pub fn intent(self, intent: &str) -> Self {
        Self { intent: Some(intent.to_owned()), ..self }
    }

    pub fn budget(self, budget: usize) -> Self {
        Self { budget, ..self }
    }

    /// Says how many characters the host delivers.
    pub fn room(self, room: Option<usize>) -> Self {
        Self { room, ..self }
    }

    /// Adds a file of the user's to the table.
    pub fn table(self, text: &str) -> Self {
        let table = Table::with_texts(&[("mine.toml".into(), text.to_owned())]);
        assert!(table.problems().is_empty(), "{:?}", table.problems());
        Self { table, ..self }
    }

    fn hint(&self) -> Hint {
        Judged::line(&self.table, &Place::example(), &self.command).hint()
    }

    /// Hands a fresh condenser to `drive`.
    pub fn with_condenser<T>(&self, drive: impl FnOnce(Condenser) -> T) -> T {
        drive(Condenser::new(
            &self.table,
            Options { hint: &self.hint(), intent: self.intent.as_deref(), budget: self.budget },
        ))
    }

    pub fn in_chunks(&self, size: usize) -> Option<Condensed> {
        self.with_condenser(|mut condenser| {
            self.output.chunks(size).for_each(|chunk| condenser.push(chunk));
            condenser.set_room(self.room);
            let (text, outcome) = condenser.finish(self.exit_code);
            Some(Condensed { text: text?, hidden_lines: outcome.account.hidden_lines(), loss: outcome.removed.loss })
        })
    }

    /// What the agent reads if the command pauses after every `size` bytes.
    pub fn text_with_flushes(&self, size: usize) -> String {
        self.with_condenser(|mut condenser| {
            let (mut text, mut pending) = (Vec::new(), Vec::new());
            for chunk in self.output.chunks(size) {
                condenser.push(chunk);
                pending.extend(chunk);
                if !condenser.is_mid_patch() {
                    let raw = std::mem::take(&mut pending);
                    text.extend(condenser.flush().unwrap_or(raw));
                }
            }
            text.extend(condenser.finish(self.exit_code).0.unwrap_or(pending));
            String::from_utf8_lossy(&text).into_owned()
        })
    }

    pub fn condensed(&self) -> Option<Condensed> {
        if self.hint().exact { None } else { self.in_chunks(usize::MAX) }
    }

    /// What the agent reads, without the closing marker.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.condensed().map_or_else(|| self.output.clone(), |condensed| condensed.text))
            .into_owned()
    }
}

/// One line for each number from 0.
pub fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

/// A word of letters only that differs for each number, so that no template can stand for it.
pub fn word(number: usize) -> String {
    let syllables = ["ka", "lo", "mi", "ne", "su", "ta", "vo", "ri", "pe", "du"];
    number.to_string().bytes().map(|digit| syllables[usize::from(digit - b'0')]).collect()
}

#[track_caller]
pub fn assert_holds(text: &str, facts: &[&str]) {
    for fact in facts {
        assert!(text.contains(fact), "{fact:?} is missing from:\n{text}");
    }
}
