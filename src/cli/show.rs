//! `show`: a stored original, whole or in part.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::ops::RangeInclusive;
use std::process::ExitCode;

use anyhow::{Context as _, Result, bail};
use regex::bytes::Regex;

use super::terminal;
use crate::condense::{Account, Fate, Span};
use crate::decide::Context;
use crate::output::{self, Counted, Size, record};
use crate::store::accounts;
use crate::store::ledger::{self, Kind, Record};
use crate::store::originals::{self, Condition, Opened};
use crate::{hosts, run};

/// Print the original of a condensed output
#[derive(clap::Args, Default)]
#[command(after_help = "Examples:\n  rtk-like show 3fa9c1k2xq --lines 120-180\n  \
    rtk-like show last --grep 'panicked|FAILED' -C 3\n  rtk-like show last --brief\n  rtk-like show last --why")]
pub struct Args {
    /// The id in the marker, or `last`
    pub id: String,
    /// Only these lines, counted from 1: A-B, A-, -B or A
    #[arg(long, value_name = "A-B", value_parser = line_range, allow_hyphen_values = true)]
    pub lines: Option<RangeInclusive<usize>>,
    /// Only the lines that match
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    pub grep: Option<Regex>,
    /// With --grep, also this many lines before and after each match
    #[arg(short = 'C', long, value_name = "N", requires = "grep")]
    pub context: Option<u16>,
    /// Put each line's number in front of it
    #[arg(short = 'n', long)]
    pub line_numbers: bool,
    /// All of it, condensed
    #[arg(long, conflicts_with_all = ["lines", "grep", "line_numbers", "why"])]
    pub brief: bool,
    /// Say beside each line whether it was shown, reworded or hidden, and for what reason
    #[arg(long)]
    pub why: bool,
    /// With --why, print only the ranges of lines and their fates, as JSON
    #[arg(long, requires = "why", conflicts_with_all = ["lines", "grep", "line_numbers"])]
    pub json: bool,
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

/// How many lines were printed, by the reason for which they had been changed.
type Printed<'a> = BTreeMap<Option<&'a str>, u64>;

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let context = Context::here();
        if self.why {
            return self.explain(&context);
        }
        let Opened { id, content_id, file, condition } =
            originals::open(&context.folders, &self.id, context.table.settings.originals_days)?;
        let account: Account = accounts::read(&context.folders, &content_id).unwrap_or_default();
        let (mut output, mut printed) = (Counted::new(BufWriter::new(io::stdout().lock())), Printed::new());
        let copied = if self.brief {
            output.write_all(brief(&context, &id)?.as_bytes()).and_then(|()| output.flush()).map(|()| None)
        } else {
            self.copy(BufReader::with_capacity(64 << 10, file), &account, &mut printed, &mut output)
        };
        let size = output.size();
        charge(&context, &id, size, &printed);
        if let Some(lines) = copied?.filter(|_| size.bytes == 0) {
            terminal::complain(format_args!("none of the {lines} lines of {id} is selected"));
        }
        ended(&id, condition)
    }

    /// Asking why is no recall, and the ledger does not count it as one.
    pub fn explain(&self, context: &Context) -> Result<ExitCode> {
        let Opened { id, content_id, file, condition } =
            originals::open(&context.folders, &self.id, context.table.settings.originals_days)?;
        if condition == Condition::Growing {
            bail!("the command of {id} is still running; the fates of its lines are known when it ends");
        }
        let account: Account = accounts::read(&context.folders, &content_id).with_context(|| {
            format!(
                "{id} was stored without the fates of its lines. To get them, pipe `show {id}` into `condense --why`"
            )
        })?;
        if self.json {
            terminal::print_json(&account)?;
        } else {
            self.copy(BufReader::new(file), &account, &mut Printed::new(), &mut BufWriter::new(io::stdout().lock()))?;
        }
        ended(&id, condition)
    }

    /// Gives the number of lines if it had to look at all of them.
    fn copy<'a>(
        &self,
        mut input: impl BufRead,
        account: &'a Account,
        printed: &mut Printed<'a>,
        output: &mut impl Write,
    ) -> io::Result<Option<usize>> {
        if self.lines.is_none() && self.grep.is_none() && !self.line_numbers && !self.why {
            for span in account.spans() {
                *printed.entry(span.reason.as_deref()).or_default() += span.lines();
            }
            return io::copy(&mut input, output).and_then(|_| output.flush()).map(|()| None);
        }
        let (wanted, reach) = (self.lines.clone().unwrap_or(1..=usize::MAX), self.context.map_or(0, usize::from));
        let (mut before, mut last_match, mut last_printed) = (VecDeque::new(), None, None);
        let width = account.spans().iter().map(|span| fate(span).len()).max().unwrap_or(0);
        for number in 1..=*wanted.end() {
            let mut line = Vec::new();
            if input.read_until(b'\n', &mut line)? == 0 {
                return output.flush().map(|()| Some(number - 1));
            }
            if !wanted.contains(&number) {
                continue;
            }
            let text = line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(&line);
            if self.grep.as_ref().is_none_or(|regex| regex.is_match(text)) {
                last_match = Some(number);
            }
            before.push_back((number, line));
            if last_match.is_none_or(|last| number > last + reach) {
                before.drain(..before.len().saturating_sub(reach));
                continue;
            }
            for (number, line) in before.drain(..) {
                if last_printed.replace(number).is_some_and(|last| reach > 0 && last + 1 < number) {
                    writeln!(output, "--")?;
                }
                let span = account.span_of(number as u64);
                *printed.entry(span.and_then(|span| span.reason.as_deref())).or_default() += 1;
                if self.why {
                    let text = terminal::safe_with_tabs(String::from_utf8_lossy(&line).trim_end_matches('\n'));
                    writeln!(output, "{number:>5} {:width$} | {text}", span.map(fate).unwrap_or_default())?;
                    continue;
                }
                if self.line_numbers {
                    write!(output, "{number}{}", if last_match == Some(number) { ':' } else { '-' })?;
                }
                output.write_all(&line)?;
            }
        }
        output.flush().map(|()| None)
    }
}

/// The ledger knows which command printed it, and how that ended.
fn brief(context: &Context, id: &str) -> Result<String> {
    let run = ledger::run_with_id(&context.folders, id).unwrap_or_default();
    let mut hint = run.command.map(|line| context.judge(&line).after_the_end().hint()).unwrap_or_default();
    hint.exact = false;
    output::brief(context, id, &hint, run.status).with_context(|| format!("cannot read {id}"))
}

/// Records a recall with what has reached the reader. Where a shell takes the text, the hook after the call adds that.
fn charge(context: &Context, id: &str, size: Size, printed: &Printed) {
    let caller = hosts::caller();
    let (noted, is_read) = run::reader_of_stdout(context, &caller);
    let known = caller.record("", noted.as_ref());
    let bytes = if is_read { size.bytes } else { 0 };
    let limit = noted.as_ref().and_then(|noted| Some(noted.call.terms?.capacity?.success as u64));
    let host = known.host.as_deref().and_then(hosts::named);
    let tokens = size.tokens * host.map_or(bytes, |host| host.delivered(bytes, false, limit)) / size.bytes.max(1);
    let lines = printed.values().sum::<u64>().max(1);
    let reasons = printed.iter().filter_map(|(reason, count)| Some(((*reason)?.to_owned(), tokens * count / lines)));
    let recall = Record {
        event: Kind::Recall,
        id: ledger::text(id),
        bytes_after: Some(bytes),
        tokens_after: Some(tokens),
        reasons: reasons.collect(),
        command: None,
        ..known
    };
    record(context, recall);
}

/// What there is of an original is printed in any case, but a part is never passed off as the whole.
fn ended(id: &str, condition: Condition) -> Result<ExitCode> {
    match condition {
        Condition::Intact => {}
        Condition::Growing => terminal::complain(format_args!("the command of {id} is still running")),
        Condition::BrokenOff => terminal::complain(format_args!("the command of {id} was killed before its end")),
        Condition::Damaged => {
            bail!("{id} is damaged: this is not the output that was stored. Run the command again with RTK_LIKE_RAW=1")
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn fate(span: &Span) -> String {
    let word = match span.fate {
        Fate::Shown => "shown",
        Fate::Reworded => "reworded",
        Fate::Hidden => "hidden",
    };
    let mut text = word.to_owned();
    if let Some(reason) = &span.reason {
        text += &format!(": {}", terminal::safe(reason));
    }
    if let Some(refused) = &span.refused {
        text += &format!(" (refused {})", terminal::safe(refused));
    }
    text
}
