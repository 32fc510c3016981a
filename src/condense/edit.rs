//! What a stage can say about rows: what they are, and how they might be shorter. The applier decides.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

/// Why a line is not shown as it was: the id of a format, or the name of a stage.
pub type Reason = Rc<str>;

/// A row's class only ever rises in this order, and the last two are final.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// Nothing has recognised it. A format may know it as noise; otherwise it is treated as an answer.
    #[default]
    Unknown,
    /// What a tool says while it works.
    Chatter,
    /// What the command was asked for.
    Answer,
    /// A failing test's report, an error, a verdict.
    Failure,
}

/// What justifies an edit. `apply/rules.rs` says which class each kind may touch, and what it has to prove.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Colours, and progress that was drawn over, are no text.
    Escapes,
    /// Nothing is lost: every word can be read back.
    Layout,
    /// A named format knows the line.
    Noise,
    /// A list or a format names it for the very command whose answer this is, as it does an API's links.
    Boilerplate,
    /// It only surrounds a failure's words, as a library's stack frames do.
    Frames,
    /// It is of a step that the tool says has passed.
    Passed,
    /// It repeats the lines above word for word.
    Repeat,
    /// A finding says the same as an earlier one, and adds only its place.
    Places,
    /// Two reports have the same error.
    Merge,
    /// The telling part of a very long text stands for it.
    Excerpt,
    /// Lines look alike.
    Guess,
    /// There is no room for it.
    Cut,
    /// A format of the user's own says so.
    Custom,
}

/// What a cut gives up last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    #[default]
    Ordinary,
    Unusual,
    /// The only line of its kind in a log.
    Once,
    /// Names a file, a failure or a total: without it the reader cannot know what was cut.
    Outline,
}

/// Neighbouring rows that a cut takes or leaves together: a hunk, a failure, a comment with its author.
#[derive(Debug, Default)]
pub struct Unit {
    /// The heading without which it would be misread.
    pub needs: Option<Rc<Unit>>,
    /// Units with a lower order are kept first.
    pub order: usize,
    /// Names it in the mark of a cut.
    pub label: Option<String>,
    /// Part of a patch: exact or absent, however large it is.
    pub rigid: bool,
    /// The applier's record for a rigid unit that spans flushes or windows.
    pub progress: Cell<Progress>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Progress {
    #[default]
    Open,
    /// Its start has been printed, so its end must be.
    Begun,
    /// Its start was hidden, so its end must be.
    Gone,
}

impl Unit {
    /// Added to the order of what matters least: prose beside source, warnings beside errors.
    pub const LATE: usize = 1 << 20;

    pub fn new(order: usize) -> Rc<Self> {
        Rc::new(Self { order, ..Self::default() })
    }

    pub fn under(heading: Option<&Rc<Self>>, order: usize) -> Rc<Self> {
        Rc::new(Self { needs: heading.cloned(), order, ..Self::default() })
    }

    /// This unit, and the headings above it.
    pub fn lineage(self: &Rc<Self>) -> impl Iterator<Item = &Rc<Self>> {
        std::iter::successors(Some(self), |unit| unit.needs.as_ref())
    }
}

/// What a stage has learnt about rows. It adds to what is known, and takes nothing back.
#[derive(Clone, Debug, Default)]
pub struct Mark {
    pub class: Class,
    pub rank: Rank,
    pub unit: Option<Rc<Unit>>,
    /// It is a verdict or the like, which no format may drop, fold or reword.
    pub protected: bool,
    /// The rows are understood, and later stages are not to take them for something else.
    pub settled: bool,
    /// Their escapes and carriage returns are content.
    pub verbatim: bool,
}

impl Mark {
    pub fn of(class: Class) -> Self {
        Self { class, ..Self::default() }
    }

    pub fn ranked(self, rank: Rank) -> Self {
        Self { rank, ..self }
    }

    pub fn within(self, unit: &Rc<Unit>) -> Self {
        Self { unit: Some(unit.clone()), ..self }
    }

    pub fn protected(self) -> Self {
        Self { protected: true, ..self }
    }

    pub fn settled(self) -> Self {
        Self { settled: true, ..self }
    }
}

/// A row that an edit would put in place of others.
#[derive(Clone, Debug)]
pub struct Draft {
    pub text: String,
    /// The replaced rows that it displays. Those that no draft displays are hidden.
    pub shows: Vec<usize>,
    pub mark: Mark,
}

impl Draft {
    pub fn new(text: impl Into<String>, shows: impl IntoIterator<Item = usize>) -> Self {
        Self { text: text.into(), shows: shows.into_iter().collect(), mark: Mark::default().settled() }
    }

    /// A line of our own.
    pub fn note(text: impl Into<String>) -> Self {
        Self::new(text, [])
    }

    pub fn ranked(self, rank: Rank) -> Self {
        Self { mark: self.mark.ranked(rank), ..self }
    }

    pub fn within(self, unit: &Rc<Unit>) -> Self {
        Self { mark: self.mark.within(unit), ..self }
    }
}

/// What stands where rows were hidden. A guess or a cut always leaves a gap that names its lines.
#[derive(Clone, Debug)]
pub enum Trace {
    Nothing,
    /// A note in which `{n}` is the number of rows that were in fact hidden, and `{s}` a plural ending.
    Count(String),
    Gap,
    /// One gap for all of the rows, wherever they stand, which says what they were.
    Summary(String),
    /// A gap, and a count under this row, which the hidden ones resemble.
    Like(usize),
    /// A note that points at these earlier rows, which the hidden ones repeat `{n}` times.
    Pointer {
        note: String,
        at: Range<usize>,
    },
}

#[derive(Clone, Debug)]
pub enum Change {
    /// One row in other words, still open to later stages.
    Reword { at: usize, text: String },
    /// The row loses its first bytes, and stands under a heading that says the same.
    Unprefix { at: usize, length: usize, heading: Option<Rc<str>> },
    /// Rows that the rules protect stay, and the others go.
    Hide { rows: Vec<usize>, trace: Trace },
    /// All of the rows are replaced, at the place of the first, or none is.
    Rewrite { rows: Vec<usize>, with: Vec<Draft> },
    /// All of the rows go, or none does. The drafts speak for them after the rows `into`, which stay.
    Join { into: Range<usize>, rows: Vec<usize>, with: Vec<Draft> },
}

/// Who proposes an edit.
#[derive(Clone, Debug)]
pub struct Author {
    pub reason: Reason,
    /// What its edits take away, in the words of the closing marker. `None` if that may matter to the reader.
    pub noise: Option<Rc<str>>,
}

impl Author {
    pub fn new(reason: &str, noise: Option<&str>) -> Rc<Self> {
        Rc::new(Self { reason: reason.into(), noise: noise.map(Into::into) })
    }
}

#[derive(Clone, Debug)]
pub struct Edit {
    pub kind: Kind,
    pub author: Rc<Author>,
    pub change: Change,
}

/// All that one stage has to say, by the positions of the rows that it was given.
#[derive(Debug)]
pub struct Proposals {
    pub marks: Vec<(Range<usize>, Mark)>,
    pub edits: Vec<Edit>,
    author: Rc<Author>,
}

impl Proposals {
    pub fn new(reason: &str) -> Self {
        Self { marks: Vec::new(), edits: Vec::new(), author: Author::new(reason, None) }
    }

    /// Gives the author of the edits that follow.
    pub fn by(&mut self, author: &Rc<Author>) -> &mut Self {
        self.author = author.clone();
        self
    }

    /// Says that the edits that follow take away only this noise.
    pub fn hiding(&mut self, noise: &str) -> &mut Self {
        if self.author.noise.as_deref() != Some(noise) {
            self.author = Author::new(&self.author.reason, Some(noise));
        }
        self
    }

    pub fn mark(&mut self, rows: Range<usize>, mark: Mark) {
        self.marks.push((rows, mark));
    }

    pub fn mark_one(&mut self, at: usize, mark: Mark) {
        self.mark(at..at + 1, mark);
    }

    pub fn edit(&mut self, kind: Kind, change: Change) {
        self.edits.push(Edit { kind, author: self.author.clone(), change });
    }

    pub fn reword(&mut self, kind: Kind, at: usize, text: impl Into<String>) {
        self.edit(kind, Change::Reword { at, text: text.into() });
    }

    pub fn hide(&mut self, kind: Kind, rows: impl IntoIterator<Item = usize>, trace: Trace) {
        let rows: Vec<usize> = rows.into_iter().collect();
        if !rows.is_empty() {
            self.edit(kind, Change::Hide { rows, trace });
        }
    }

    pub fn rewrite(&mut self, kind: Kind, rows: impl IntoIterator<Item = usize>, with: Vec<Draft>) {
        self.edit(kind, Change::Rewrite { rows: rows.into_iter().collect(), with });
    }
}
