//! The unit that every stage works on: a line of text, and what earlier stages learned about it.

use std::borrow::Cow;

#[derive(Clone, Debug)]
pub struct Line<'a> {
    pub text: Cow<'a, str>,
    /// Where it began in the original, from 1.
    pub number: u64,
    /// How many original lines it displays: 0 for a note, several for a joined list.
    pub shows: u32,
    pub tag: Tag,
    pub state: State,
    pub rank: Rank,
    /// Content that was asked for costs the budget only one part in this many.
    pub discount: u8,
    /// Its position within a failure, file or row set, so that the budget gives each a fair start.
    pub depth: Option<u16>,
    /// It holds a term of the agent's intent.
    pub wanted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    Text,
    /// A note whose `{n}` is filled in last, so that equal notes side by side can add up.
    Count(u64),
    /// The line that stands for all lines of this template.
    Sample(u64),
    /// Where the budget cut this many lines.
    Cut(u64),
}

/// Which stages may still change a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Open,
    /// Part of a failure's report: no format may take it for noise.
    Guarded,
    /// A shape has dealt with it; only exact repeats still fold.
    Shaped,
    /// Only the budget may touch it.
    Exact,
}

/// What the budget gives up first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Minor,
    Ordinary,
    Unusual,
    /// Names a file, a failure or a total: without it the reader cannot know what was cut.
    Outline,
}

impl<'a> Line<'a> {
    pub fn new(text: impl Into<Cow<'a, str>>, number: u64) -> Self {
        Self {
            text: text.into(),
            number,
            shows: 1,
            tag: Tag::Text,
            state: State::Open,
            rank: Rank::Ordinary,
            discount: 1,
            depth: None,
            wanted: false,
        }
    }

    /// This line in other words.
    pub fn reworded(&self, text: impl Into<Cow<'a, str>>) -> Self {
        Self { text: text.into(), state: self.state.max(State::Shaped), ..*self }
    }

    /// A line of our own, placed where this one was.
    pub fn note(&self, text: impl Into<Cow<'a, str>>) -> Self {
        Self { shows: 0, wanted: false, tag: Tag::Text, ..self.reworded(text) }
    }

    /// A note with `{n}` in it, and `{s}` where a plural needs one.
    pub fn count(&self, text: impl Into<Cow<'a, str>>, count: usize) -> Self {
        Self { tag: Tag::Count(count as u64), ..self.note(text) }
    }

    pub fn shaped(&self) -> Self {
        self.reworded(self.text.clone())
    }

    pub fn showing(self, lines: usize) -> Self {
        Self { shows: lines as u32, ..self }
    }

    pub fn ranked(self, rank: Rank) -> Self {
        Self { rank, ..self }
    }

    pub fn discounted(self, discount: u8) -> Self {
        Self { discount: self.discount.max(discount), ..self }
    }

    pub fn at_depth(self, depth: usize) -> Self {
        Self { depth: Some(depth.min(u16::MAX.into()) as u16), ..self }
    }

    pub fn exact(self) -> Self {
        Self { state: State::Exact, ..self }
    }

    pub fn is_open(&self) -> bool {
        self.state == State::Open
    }

    /// Whether a shape may still claim it.
    pub fn is_unshaped(&self) -> bool {
        self.state <= State::Guarded
    }

    pub fn is_blank(&self) -> bool {
        self.text.is_empty()
    }

    pub fn indent(&self) -> usize {
        self.text.len() - self.text.trim_ascii_start().len()
    }

    /// Removes the first `start` bytes and all from `end` on, without copying.
    pub fn narrow(&mut self, start: usize, end: usize) {
        match &mut self.text {
            Cow::Borrowed(text) => *text = text.get(start..end).unwrap_or(text),
            Cow::Owned(text) => *text = text.get(start..end).unwrap_or(text).to_owned(),
        }
    }

    pub fn into_owned(self) -> Line<'static> {
        Line { text: Cow::Owned(self.text.into_owned()), ..self }
    }
}

/// What a shape made of the lines at the front of those it was given.
pub enum Step {
    /// This many lines are replaced by what the shape wrote.
    Took(usize),
    /// This many stay. Skipping all that was examined keeps a scan linear.
    Skip(usize),
}

/// Offers `shape` the rest of the lines at every unshaped line, and applies its replacements.
/// Returns whether there were any.
pub fn scan<'a>(lines: &mut Vec<Line<'a>>, mut shape: impl FnMut(&[Line<'a>], &mut Vec<Line<'a>>) -> Step) -> bool {
    let (mut made, mut edits, mut at) = (Vec::new(), Vec::new(), 0);
    while at < lines.len() {
        if !lines[at].is_unshaped() {
            at += 1;
            continue;
        }
        let before = made.len();
        match shape(&lines[at..], &mut made) {
            Step::Took(count) => {
                edits.push((at, count, made.len() - before));
                at += count.max(1);
            }
            Step::Skip(count) => {
                made.truncate(before);
                at += count.max(1);
            }
        }
    }
    if edits.is_empty() {
        return false;
    }
    let (mut old, mut made, mut at) = (std::mem::take(lines).into_iter(), made.into_iter(), 0);
    for (start, taken, written) in edits {
        lines.extend(old.by_ref().take(start - at));
        old.by_ref().take(taken).for_each(drop);
        lines.extend(made.by_ref().take(written));
        at = start + taken;
    }
    lines.extend(old);
    true
}

/// How many lines at the front are unshaped and pass `test`.
pub fn run_of<'l, 'a>(lines: &'l [Line<'a>], mut test: impl FnMut(&'l str) -> bool) -> usize {
    lines.iter().take_while(|line| line.is_unshaped() && test(&line.text)).count()
}

/// The lines at the front that `parse` understands.
pub fn parse_run<'l, T>(lines: &'l [Line], mut parse: impl FnMut(&'l str) -> Option<T>) -> Vec<T> {
    lines.iter().map_while(|line| parse(line.is_unshaped().then_some(&line.text)?)).collect()
}

/// Replaces `hidden` by a count of its lines. Those the intent asks for stay.
pub fn hide<'a>(hidden: &[Line<'a>], note: &'static str, out: &mut Vec<Line<'a>>) {
    for run in hidden.chunk_by(|a, b| a.wanted == b.wanted) {
        if run[0].wanted {
            out.extend(run.iter().map(Line::shaped));
        } else {
            out.push(run[0].count(note, run.len()));
        }
    }
}

pub fn bytes_in(lines: &[Line]) -> usize {
    lines.iter().map(|line| line.text.len() + 1).sum()
}
