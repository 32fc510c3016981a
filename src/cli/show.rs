//! `show`.

use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::ops::RangeInclusive;
use std::process::ExitCode;

use anyhow::Result;
use regex::bytes::Regex;

use crate::decide::Context;
use crate::run::Counted;
use crate::store::ledger::{self, Kind, Record};
use crate::store::originals;

/// Print the original of a condensed output
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  rtk-like show 3fa9c1k2xq --lines 120-180\n  rtk-like show last --grep 'panicked|FAILED'"
)]
pub struct Args {
    /// The id in the marker, or `last`
    pub id: String,
    /// Only these lines, counted from 1: A-B, A-, -B or A
    #[arg(long, value_name = "A-B", value_parser = line_range, allow_hyphen_values = true)]
    pub lines: Option<RangeInclusive<usize>>,
    /// Only the lines that match
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    pub grep: Option<Regex>,
    /// Put each line's number in front of it
    #[arg(short = 'n', long)]
    pub line_numbers: bool,
}

fn line_range(text: &str) -> Result<RangeInclusive<usize>, String> {
    let (first, last) = text.split_once(['-', ':', ',']).unwrap_or((text, text));
    let number = |text: &str, open| {
        if text.is_empty() { Ok(open) } else { text.parse().map_err(|_| format!("`{text}` is no line number")) }
    };
    match (number(first, 1)?, number(last, usize::MAX)?) {
        (0, _) => Err("lines are counted from 1".to_owned()),
        (first, last) if first > last => Err("the first line comes after the last".to_owned()),
        (first, last) => Ok(first..=last),
    }
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let context = Context::here();
        let (id, file) = originals::open(&context.folders, &self.id)?;
        let mut output = Counted::new(BufWriter::new(io::stdout().lock()));
        let copied = self.copy(BufReader::with_capacity(64 << 10, file), &mut output);
        let (size, caller) = (output.size(), crate::hosts::caller());
        context.record(Record {
            event: Kind::Recall,
            host: caller.host.map(Into::into),
            session: caller.session.map(Into::into),
            id: ledger::text(&id),
            bytes_after: Some(size.bytes),
            tokens_after: Some(size.tokens),
            ..Record::default()
        });
        if let Some(lines) = copied?.filter(|_| size.bytes == 0) {
            super::terminal::complain(format_args!("none of the {lines} lines of {id} is selected"));
        }
        Ok(ExitCode::SUCCESS)
    }

    /// Gives the number of lines if it had to look at all of them.
    fn copy(&self, mut input: impl BufRead, output: &mut impl Write) -> io::Result<Option<usize>> {
        if self.lines.is_none() && self.grep.is_none() && !self.line_numbers {
            return io::copy(&mut input, output).and_then(|_| output.flush()).map(|()| None);
        }
        let wanted = self.lines.clone().unwrap_or(1..=usize::MAX);
        let mut line = Vec::new();
        for number in 1..=*wanted.end() {
            line.clear();
            if input.read_until(b'\n', &mut line)? == 0 {
                return output.flush().map(|()| Some(number - 1));
            }
            let text = line.strip_suffix(b"\n").unwrap_or(&line);
            if wanted.contains(&number) && self.grep.as_ref().is_none_or(|regex| regex.is_match(text)) {
                if self.line_numbers {
                    write!(output, "{number}:")?;
                }
                output.write_all(&line)?;
            }
        }
        output.flush().map(|()| None)
    }
}
