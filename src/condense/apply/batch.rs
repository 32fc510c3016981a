//! Carries out one stage's edits, each if the rules and the edits before it allow.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::gaps::{absorb, append, gap_for};
use super::record::Record;
use super::row::{Form, Row, pieces};
use super::rules::{self, Refusal, Verdict, require};
use crate::condense::budget::Load;
use crate::condense::call::Call;
use crate::condense::edit::{Author, Change, Class, Draft, Edit, Kind, Progress, Rank, Trace, Unit};
use crate::condense::text::shorten;

/// How much of a line of the intent is quoted when the patch around it is cut.
const LONGEST_QUOTE: usize = 400;

#[derive(Clone, Copy, PartialEq)]
enum Slot {
    Free,
    /// An accepted edit relies on it being shown.
    Pinned,
    /// Hidden without a trace.
    Dropped,
    /// Something else stands in its place.
    Replaced,
}

pub struct Batch<'s, 'a> {
    rows: &'s mut Vec<Row<'a>>,
    record: &'s mut Record,
    call: &'s Call<'s>,
    load: OnceCell<Load>,
    slots: Vec<Slot>,
    /// New rows, each with the position that it goes before.
    made: Vec<(usize, Row<'a>)>,
}

impl<'s, 'a> Batch<'s, 'a> {
    pub fn new(rows: &'s mut Vec<Row<'a>>, record: &'s mut Record, call: &'s Call<'s>) -> Self {
        Self { slots: vec![Slot::Free; rows.len()], rows, record, call, load: OnceCell::new(), made: Vec::new() }
    }

    pub fn decide(&mut self, Edit { kind, author, change }: Edit) {
        match change {
            Change::Reword { at, text } if self.is_free(at) => {
                let verdict = self.reword(kind, &author, at, text);
                self.note(verdict, &[at], &author);
            }
            Change::Unprefix { at, length, heading } if self.is_free(at) => {
                let verdict = self.unprefix(kind, &author, at, length, heading);
                self.note(verdict, &[at], &author);
            }
            Change::Hide { rows, trace } => self.hide(kind, &author, in_order(rows), trace),
            Change::Rewrite { rows, with } if !rows.is_empty() && self.are_free(&rows) => {
                let rows = in_order(rows);
                let verdict = self.rewrite(kind, &author, &rows, with);
                self.note(verdict, &rows, &author);
            }
            Change::Join { into, rows, with } if into.end <= self.rows.len() && self.are_free(&rows) => {
                let rows = in_order(rows);
                let verdict = self.join(kind, &author, into, &rows, with);
                self.note(verdict, &rows, &author);
            }
            // An earlier edit has taken the row, or there is no such row.
            _ => {}
        }
    }

    fn note(&mut self, verdict: Verdict, rows: &[usize], author: &Author) {
        if let Err(refusal) = verdict {
            for &at in rows {
                self.record.refuse(&self.rows[at], author, refusal);
            }
        }
    }

    fn is_free(&self, at: usize) -> bool {
        self.slots.get(at) == Some(&Slot::Free)
    }

    fn are_free(&self, rows: &[usize]) -> bool {
        rows.iter().all(|&at| self.is_free(at))
    }

    fn stays(&self, at: usize) -> bool {
        matches!(self.slots.get(at), Some(Slot::Free | Slot::Pinned))
    }

    fn may_touch(&self, kind: Kind, at: usize) -> Verdict {
        rules::may_touch(kind, &self.rows[at], self.call, || *self.load.get_or_init(|| Load::of(self.rows, self.call)))
    }

    /// Whether the row may be put in other words, of which `text` is all that the reader gets.
    fn may_replace(&self, kind: Kind, at: usize, text: &str) -> Verdict {
        let row = &self.rows[at];
        self.may_touch(kind, at)?;
        require(!row.is_rigid(), Refusal::Patch)?;
        require(matches!(row.form, Form::Line | Form::Made(_)), Refusal::Unproven)?;
        require(!row.wanted || self.call.intent.survives(&row.text, text), Refusal::Intent)
    }

    fn text_of(&self, rows: impl IntoIterator<Item = usize>) -> String {
        rows.into_iter().map(|at| self.rows[at].untrimmed()).collect::<Vec<_>>().join("\n")
    }

    fn reword(&mut self, kind: Kind, author: &Author, at: usize, text: String) -> Verdict {
        if text == self.rows[at].text {
            return Ok(());
        }
        self.may_replace(kind, at, &text)?;
        let row = &mut self.rows[at];
        rules::may_reword(kind, &row.text, &text)?;
        self.record.count(row, kind, author, row.text.len() as i64 - text.len() as i64);
        row.set_text(text.into(), &author.reason);
        Ok(())
    }

    fn unprefix(&mut self, kind: Kind, author: &Author, at: usize, length: usize, heading: Option<Rc<str>>) -> Verdict {
        let row = &self.rows[at];
        let (prefix, rest) = row.text.split_at_checked(length).ok_or(Refusal::Unproven)?;
        let title = heading.as_deref().unwrap_or_default();
        match kind {
            Kind::Layout => require(title.contains(prefix.trim_end_matches([':', '-', ' ', '\r'])), Refusal::Unproven)?,
            Kind::Noise | Kind::Boilerplate | Kind::Custom => {}
            _ => return Err(Refusal::Unproven),
        }
        // Under a layout's heading, the whole of a path can still be read.
        let whole = if kind == Kind::Layout || !row.wanted {
            Cow::Borrowed(&*row.text)
        } else {
            format!("{title}\n{rest}").into()
        };
        self.may_replace(kind, at, &whole)?;

        let is_as_printed = row.original().starts_with(prefix.as_bytes());
        let rest = match &row.text {
            Cow::Borrowed(text) => Cow::Borrowed(&text[length..]),
            Cow::Owned(_) => Cow::Owned(rest.to_owned()),
        };
        let row = &mut self.rows[at];
        if is_as_printed {
            row.prefix += length;
        }
        row.heading = match (row.heading.take(), heading) {
            (Some(outer), Some(inner)) => Some(format!("{outer} {inner}").into()),
            (outer, inner) => inner.or(outer),
        };
        self.record.count(row, kind, author, length as i64);
        row.set_text(rest, &author.reason);
        Ok(())
    }

    fn hide(&mut self, kind: Kind, author: &Author, proposed: Vec<usize>, trace: Trace) {
        let mut hidden = Vec::with_capacity(proposed.len());
        for &at in &proposed {
            if self.is_free(at) {
                match self.may_touch(kind, at).and_then(|()| rules::may_hide(kind, &self.rows[at], &trace)) {
                    Ok(()) => hidden.push(at),
                    Err(refusal) => self.record.refuse(&self.rows[at], author, refusal),
                }
            }
        }
        if let Trace::Like(sample) = trace {
            hidden.retain(|&at| self.stays(sample) && at != sample && self.rows[at].is_a_line());
            if let Some(expected) = self.rows.get(sample).map(|row| row.standing(self.call)) {
                hidden.retain(|&at| self.rows[at].standing(self.call) == expected);
            }
        }
        if matches!(trace, Trace::Summary(_)) {
            hidden.retain(|&at| self.rows[at].sent.is_none() && !self.rows[at].is_rigid());
        }
        self.keep_units_sound(kind, &mut hidden);
        if hidden.is_empty() {
            return;
        }
        match trace {
            Trace::Pointer { note, at } => {
                let verdict = self.point(author, &hidden, note, at);
                self.note(verdict, &hidden, author);
            }
            Trace::Summary(note) => self.sum_up(author, &hidden, note),
            Trace::Count(note) => self.count(kind, author, &hidden, &note),
            Trace::Like(sample) => {
                self.rows[sample].alike += hidden.iter().map(|&at| 1 + self.rows[at].alike).sum::<u64>();
                self.slots[sample] = Slot::Pinned;
                hidden.iter().for_each(|&at| self.leave_gap(kind, author, at, false));
            }
            Trace::Gap => hidden.iter().for_each(|&at| self.leave_gap(kind, author, at, true)),
            // A cut that has no room for names still marks its gaps.
            Trace::Nothing if kind == Kind::Cut => {
                hidden.iter().for_each(|&at| self.leave_gap(kind, author, at, false))
            }
            Trace::Nothing => hidden.iter().for_each(|&at| self.drop_row(kind, author, at)),
        }
    }

    /// Spares what must not go alone: part of a rigid unit, the first row of a unit that is cut into, and a heading.
    fn keep_units_sound(&self, kind: Kind, hidden: &mut Vec<usize>) {
        let is_cut = matches!(kind, Kind::Guess | Kind::Cut);
        let mut in_units = hidden.iter().map(|&at| &self.rows[at]).filter(|row| row.unit.is_some());
        if !in_units.any(|row| is_cut || row.is_rigid() || row.rank == Rank::Outline) {
            return;
        }
        let mut goes = vec![false; self.rows.len()];
        hidden.iter().for_each(|&at| goes[at] = true);
        let mut needed = FxHashSet::<*const Unit>::default();
        // A heading comes before what needs it, so the pieces are read from the end.
        for piece in pieces(self.rows).collect::<Vec<_>>().into_iter().rev() {
            let Some(unit) = &self.rows[piece.start].unit else { continue };
            let has_begun = if is_cut {
                unit.progress.get() == Progress::Begun
            } else {
                unit.lineage().any(|unit| unit.progress.get() == Progress::Begun)
            };
            let is_needed = needed.contains(&Rc::as_ptr(unit));
            let partly_stays = piece.clone().any(|at| !goes[at] && !self.rows[at].is_gap() && self.stays(at));
            if !is_needed && !has_begun && !partly_stays {
                continue;
            }
            needed.extend(unit.lineage().map(Rc::as_ptr));
            if unit.rigid {
                goes[piece].fill(false);
            } else if is_cut || is_needed {
                goes[piece.start] = false;
            }
        }
        hidden.retain(|&at| goes[at]);
    }

    /// A part of a patch never goes without a mark.
    fn drop_row(&mut self, kind: Kind, author: &Author, at: usize) {
        if self.rows[at].is_rigid() {
            return self.leave_gap(kind, author, at, true);
        }
        self.record.take(&self.rows[at], kind, author);
        self.slots[at] = Slot::Dropped;
    }

    fn leave_gap(&mut self, kind: Kind, author: &Author, at: usize, is_named: bool) {
        let row = &self.rows[at];
        self.record.take(row, kind, author);
        self.slots[at] = Slot::Replaced;
        let label = if is_named { row.label() } else { "" };
        let gap = gap_for(row, label, &author.reason);
        // A long cut is one row from the start.
        if let Some((before, above)) = self.made.last_mut()
            && *before + 1 == at
            && absorb(above, &gap)
        {
            *before = at;
        } else {
            self.made.push((at, gap));
        }
        if let Some(unit) = row.unit.as_ref().filter(|unit| unit.rigid) {
            unit.progress.set(Progress::Gone);
        }
        if row.wanted && !self.call.intent.survives(&row.text, label) {
            let short = shorten(row.text(), LONGEST_QUOTE);
            let quoted = if self.call.intent.survives(&row.text, &short) { &short } else { row.text() };
            let text = format!("[line {}: {quoted}]", row.first);
            let quote = row.stand_in(text, Form::Made(row.shows().into()), &author.reason);
            self.made.push((at, Row { unit: None, wanted: true, ..quote }));
        }
    }

    /// A count stands under one heading, and counts the lines of that heading only.
    fn count(&mut self, kind: Kind, author: &Author, hidden: &[usize], note: &str) {
        if hidden.iter().map(|&at| self.rows[at].text.len() + 1).sum::<usize>()
            < note.replace("{n}", "").replace("{s}", "").len()
        {
            return self.note(Err(Refusal::NoteTooLong), hidden, author);
        }
        hidden.iter().for_each(|&at| self.drop_row(kind, author, at));
        let counted = hidden.iter().copied().filter(|&at| self.rows[at].sent.is_none() && !self.rows[at].is_rigid());
        let counted: Vec<usize> = counted.collect();
        for run in counted.chunk_by(|&a, &b| {
            self.rows[a].heading == self.rows[b].heading || self.rows[a].is_blank() || self.rows[b].is_blank()
        }) {
            let mut count = self.rows[run[0]].stand_in(note.to_owned(), Form::Count(run.len() as u64), &author.reason);
            count.last = self.rows[run[run.len() - 1]].last;
            count.rank = if count.is_exact() && count.unit.is_some() { Rank::Ordinary } else { Rank::Unusual };
            self.slots[run[0]] = Slot::Replaced;
            self.made.push((run[0], count));
        }
    }

    /// Leaves one gap for all of the rows, which may hold gaps themselves.
    fn sum_up(&mut self, author: &Author, hidden: &[usize], note: String) {
        let (first, last) = (hidden[0], hidden[hidden.len() - 1]);
        for &at in hidden {
            self.record.take(&self.rows[at], Kind::Passed, author);
            self.slots[at] = Slot::Replaced;
        }
        let form = Form::Gap { rows: hidden.len() as u64, is_a_range: last - first + 1 == hidden.len() };
        let gap = self.rows[first].stand_in(note, form, &author.reason);
        self.made.push((first, Row { last: self.rows[last].last, unit: None, class: Class::Chatter, ..gap }));
    }

    /// Replaces rows that repeat the `target` word for word by a note, or leaves them all.
    fn point(&mut self, author: &Author, hidden: &[usize], note: String, target: Range<usize>) -> Verdict {
        let (first, last) = (hidden[0], hidden[hidden.len() - 1]);
        let is_a_block = last - first + 1 == hidden.len() && target.end <= first;
        require(is_a_block && !target.is_empty() && hidden.len().is_multiple_of(target.len()), Refusal::Unproven)?;
        for (&at, source) in hidden.iter().zip(target.clone().cycle()) {
            require(self.stays(source) && repeats(&self.rows[at], &self.rows[source]), Refusal::Unproven)?;
        }
        let targets = self.rows[target.clone()].iter().map(|row| row.first).collect();
        let times = (hidden.len() / target.len()) as u64;
        let pointer = self.rows[first].stand_in(note, Form::Pointer { targets, times }, &author.reason);
        self.made.push((first, Row { last: self.rows[last].last, ..pointer }));
        self.slots[target].fill(Slot::Pinned);
        for &at in hidden {
            self.record.take(&self.rows[at], Kind::Repeat, author);
            self.slots[at] = Slot::Replaced;
        }
        Ok(())
    }

    fn rewrite(&mut self, kind: Kind, author: &Author, replaced: &[usize], drafts: Vec<Draft>) -> Verdict {
        let (first, new) = (replaced[0], text_of_drafts(&drafts));
        for &at in replaced {
            self.may_replace(kind, at, &new)?;
            require(stand_together(&self.rows[at], &self.rows[first]), Refusal::Unproven)?;
        }
        require(!drafts.is_empty() && kind != Kind::Cut, Refusal::Unproven)?;
        rules::may_reword(kind, &self.text_of(replaced.iter().copied()), &new)?;
        self.check_drafts(replaced, &drafts)?;
        // A line that a meter broke in two is put together again, and no line is lost by that.
        let shows_all = in_order(drafts[0].shows.clone()) == replaced;
        require(kind != Kind::Escapes || shows_all, Refusal::Unproven)?;
        for &at in replaced {
            self.record.take(&self.rows[at], kind, author);
            self.slots[at] = Slot::Replaced;
        }
        let class = replaced.iter().map(|&at| self.rows[at].class).max().unwrap_or_default();
        for draft in drafts {
            let source = draft.shows.iter().min().copied().unwrap_or(first);
            let mut row = self.row_of(draft, source, kind, author);
            row.class = class;
            row.last = row.shows().iter().copied().max().unwrap_or(row.last);
            self.made.push((first, row));
        }
        Ok(())
    }

    fn join(
        &mut self,
        kind: Kind,
        author: &Author,
        into: Range<usize>,
        joined: &[usize],
        drafts: Vec<Draft>,
    ) -> Verdict {
        let kept: Vec<usize> = into.clone().filter(|&at| self.stays(at)).collect();
        // With nothing to join, the drafts introduce the row that they stand before.
        let host = if joined.is_empty() { into.end } else { *kept.last().ok_or(Refusal::Unproven)? };
        require(self.stays(host), Refusal::Unproven)?;
        self.may_touch(kind, host)?;
        for &at in joined {
            let row = &self.rows[at];
            self.may_touch(kind, at)?;
            require(!row.wanted, Refusal::Intent)?;
            require(!row.is_rigid(), Refusal::Patch)?;
            require(at >= into.end && stand_together(row, &self.rows[host]), Refusal::Unproven)?;
        }
        self.check_drafts(joined, &drafts)?;
        let notes = text_of_drafts(&drafts);
        let displayed = self.text_of(drafts.iter().flat_map(|draft| draft.shows.iter().copied()));
        rules::may_join(kind, &displayed, &format!("{}\n{notes}", self.text_of(kept.iter().copied())))?;
        require(joined.is_empty() || notes.len() < self.text_of(joined.iter().copied()).len(), Refusal::NoteTooLong)?;

        joined.iter().for_each(|&at| self.drop_row(kind, author, at));
        kept.into_iter().for_each(|at| self.slots[at] = Slot::Pinned);
        for draft in drafts {
            let row = self.row_of(draft, host, kind, author);
            self.made.push((into.end, row));
        }
        Ok(())
    }

    /// Drafts display only the rows that they replace, all of those of the intent, and different lines differently.
    fn check_drafts(&self, replaced: &[usize], drafts: &[Draft]) -> Verdict {
        let displayed: FxHashSet<usize> = drafts.iter().flat_map(|draft| draft.shows.iter().copied()).collect();
        require(displayed.iter().all(|at| replaced.binary_search(at).is_ok()), Refusal::Unproven)?;
        require(replaced.iter().all(|at| !self.rows[*at].wanted || displayed.contains(at)), Refusal::Intent)?;
        let mut sources = FxHashMap::default();
        for draft in drafts {
            if let [at] = draft.shows[..]
                && self.rows[at].is_exact()
            {
                let source = self.rows[at].untrimmed();
                require(*sources.entry(&draft.text).or_insert(source) == source, Refusal::Unproven)?;
            }
        }
        Ok(())
    }

    /// The row for a draft, which takes its place in the output from the row at `source`.
    fn row_of(&mut self, draft: Draft, source: usize, kind: Kind, author: &Author) -> Row<'a> {
        let lines = draft.shows.iter().flat_map(|&at| self.rows[at].shows()).copied().collect();
        let mut row = self.rows[source].stand_in(draft.text, Form::Made(lines), &author.reason);
        row.wanted = draft.shows.iter().any(|&at| self.rows[at].wanted);
        row.settled = false;
        if draft.mark.unit.is_some() || row.is_rigid() {
            row.unit = None;
        }
        row.learn(&draft.mark);
        self.record.count(&row, kind, author, -(row.text.len() as i64 + 1));
        row
    }

    /// Puts the accepted edits into effect.
    pub fn close(mut self) {
        if self.made.is_empty() && (0..self.slots.len()).all(|at| self.stays(at)) {
            return;
        }
        self.made.sort_by_key(|(at, _)| *at);
        let mut made = self.made.into_iter().peekable();
        let room = self.slots.iter().filter(|slot| matches!(slot, Slot::Free | Slot::Pinned)).count() + made.len();
        let old = std::mem::replace(self.rows, Vec::with_capacity(room));
        let mut after_noise = false;
        for (at, (mut row, slot)) in old.into_iter().zip(self.slots).enumerate() {
            while let Some((_, new)) = made.next_if(|(before, _)| *before == at) {
                append(self.rows, new);
                after_noise = false;
            }
            match slot {
                Slot::Free | Slot::Pinned => {
                    row.after_noise |= std::mem::take(&mut after_noise);
                    append(self.rows, row);
                }
                Slot::Dropped => after_noise = true,
                Slot::Replaced => {}
            }
        }
        made.for_each(|(_, new)| append(self.rows, new));
    }
}

fn in_order(mut rows: Vec<usize>) -> Vec<usize> {
    rows.sort_unstable();
    rows.dedup();
    rows
}

fn text_of_drafts(drafts: &[Draft]) -> String {
    drafts.iter().map(|draft| draft.text.as_str()).collect::<Vec<_>>().join("\n")
}

/// Whether one row may speak for both: they have one heading, and a flush has dealt with both or with neither.
fn stand_together(row: &Row, other: &Row) -> bool {
    row.heading == other.heading && row.sent.is_some() == other.sent.is_some()
}

fn repeats(row: &Row, source: &Row) -> bool {
    let is_plain = matches!(row.form, Form::Line | Form::Count(_)) && !row.is_rigid() && !source.is_rigid();
    let is_pending = row.sent.is_none() && source.sent.is_none();
    let is_same = row.output() == source.output() && row.form == source.form && row.heading == source.heading;
    is_plain && is_pending && is_same && row.alike == 0
}
