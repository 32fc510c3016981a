//! What each kind of edit may touch, and what it has to prove. No kind is exempt.

use rustc_hash::FxHashSet;

use super::row::Row;
use crate::condense::budget::Load;
use crate::condense::call::Call;
use crate::condense::edit::{Class, Kind, Rank, Trace};
use crate::condense::text::facts::Role;
use crate::condense::text::{has_only_hex_digits, is_number, plain_words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leave {
    Yes,
    No,
    /// Only where the class is over its room.
    Over,
    /// Only where the failures take more than a budget.
    Mass,
}

/// The one table of which kind may touch which class.
#[rustfmt::skip]
pub fn leave(kind: Kind, class: Class) -> Leave {
    use Leave::{Mass, No, Over, Yes};
    let [unknown, chatter, answer, failure] = match kind {
        Kind::Escapes     => [Yes,  Yes,  Yes,  Yes],
        Kind::Layout      => [Yes,  Yes,  Yes,  Yes],
        Kind::Noise       => [Yes,  Yes,  No,   No],
        Kind::Boilerplate => [Yes,  Yes,  Yes,  No],
        Kind::Frames      => [Yes,  Yes,  No,   Yes],
        Kind::Passed      => [Yes,  Yes,  No,   Yes],
        Kind::Repeat      => [Yes,  Yes,  Over, Yes],
        Kind::Places      => [Yes,  Yes,  Yes,  Yes],
        Kind::Merge       => [Mass, Mass, No,   Mass],
        Kind::Excerpt     => [Yes,  No,   Yes,  No],
        Kind::Guess       => [No,   Over, No,   No],
        Kind::Cut         => [Over, Over, Over, Over],
        Kind::Custom      => [Yes,  Yes,  Yes,  Yes],
    };
    match class {
        Class::Unknown => unknown,
        Class::Chatter => chatter,
        Class::Answer => answer,
        Class::Failure => failure,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Class(Class),
    WithinBudget,
    Protected,
    Message,
    Intent,
    Patch,
    /// The edit is not what its kind says.
    Unproven,
    NoteTooLong,
}

impl Refusal {
    pub fn words(self) -> &'static str {
        match self {
            Self::Class(Class::Failure) => "it is part of a failure",
            Self::Class(Class::Answer) => "it was asked for",
            Self::Class(_) => "that kind of edit is not for such a line",
            Self::WithinBudget => "it fits the budget",
            Self::Protected => "a format keeps it",
            Self::Message => "it says what failed",
            Self::Intent => "the intent names it",
            Self::Patch => "it is part of a patch",
            Self::Unproven => "the edit would lose or add more than its kind may",
            Self::NoteTooLong => "the note would be longer than what it hides",
        }
    }
}

pub type Verdict = Result<(), Refusal>;

pub fn require(holds: bool, otherwise: Refusal) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// Whether an edit of this kind may touch the row in any way.
pub fn may_touch(kind: Kind, row: &Row, call: &Call, load: impl FnOnce() -> Load) -> Verdict {
    match leave(kind, row.class) {
        Leave::Yes => {}
        Leave::No => return Err(Refusal::Class(row.class)),
        Leave::Over => require(load().is_over(row.class), Refusal::WithinBudget)?,
        Leave::Mass => require(load().has_mass_failures(), Refusal::WithinBudget)?,
    }
    match kind {
        Kind::Cut | Kind::Passed => Ok(()),
        // The mark of a gap is never noise.
        _ if row.is_gap() => Err(Refusal::Unproven),
        Kind::Noise | Kind::Boilerplate | Kind::Frames if row.protected => Err(Refusal::Protected),
        Kind::Frames => require(row.facts(call).role != Role::Message, Refusal::Message),
        _ => Ok(()),
    }
}

/// Whether the row may go and leave this trace.
pub fn may_hide(kind: Kind, row: &Row, trace: &Trace) -> Verdict {
    // A line of the intent goes with the hunk around it, and is quoted after the patch.
    require(!row.wanted || row.is_rigid(), Refusal::Intent)?;
    let is_justified = match kind {
        Kind::Noise | Kind::Boilerplate => matches!(trace, Trace::Nothing | Trace::Count(_) | Trace::Gap),
        Kind::Frames => matches!(trace, Trace::Nothing | Trace::Count(_)) && row.rank != Rank::Outline,
        Kind::Layout => matches!(trace, Trace::Nothing) && row.is_blank(),
        Kind::Passed => matches!(trace, Trace::Summary(_)),
        Kind::Repeat => matches!(trace, Trace::Pointer { .. }),
        Kind::Merge => matches!(trace, Trace::Count(_)),
        Kind::Excerpt => matches!(trace, Trace::Gap),
        Kind::Guess => matches!(trace, Trace::Like(_)),
        Kind::Cut => matches!(trace, Trace::Gap | Trace::Nothing),
        Kind::Custom => matches!(trace, Trace::Gap) || (row.class != Class::Failure && !row.protected),
        Kind::Escapes | Kind::Places => false,
    };
    require(is_justified, Refusal::Unproven)
}

/// Whether the old text may be put in the new words. Either may be several lines.
pub fn may_reword(kind: Kind, old: &str, new: &str) -> Verdict {
    let is_justified = match kind {
        Kind::Escapes => {
            let has_escapes = old.contains(['\x1b', '\r', '\x08']) || old.contains("^[");
            // A move of the cursor becomes a blank.
            has_escapes && only_deletes(old, new.bytes().filter(|&byte| byte != b' ' && byte != b'\r'))
        }
        Kind::Layout => holds_words(new, plain_words(old)),
        Kind::Boilerplate => {
            let is_a_short_hash = |word: &&str| has_only_hex_digits(word) && old.contains(word);
            only_deletes(old, new.bytes())
                || holds_words(old, words_outside_notes(new).filter(|it| !is_a_short_hash(it)))
        }
        Kind::Frames => only_deletes(old, new.bytes()),
        Kind::Excerpt | Kind::Cut => new.len() < old.len() && new.contains('['),
        // The format's author answers for the words, on lines that `may_touch` has allowed.
        Kind::Noise | Kind::Custom => true,
        Kind::Passed | Kind::Repeat | Kind::Places | Kind::Merge | Kind::Guess => false,
    };
    require(is_justified, Refusal::Unproven)
}

/// Whether the lines that a join says it displays can be read from its notes and from the rows that stay.
pub fn may_join(kind: Kind, displayed: &str, remaining: &str) -> Verdict {
    // A list of places gives lines, and no columns.
    let words = plain_words(displayed).filter(|word| !is_number(word));
    require(matches!(kind, Kind::Places | Kind::Merge) && holds_words(remaining, words), Refusal::Unproven)
}

fn only_deletes(old: &str, mut new: impl Iterator<Item = u8>) -> bool {
    let mut rest = old.bytes();
    new.all(|byte| rest.any(|other| other == byte))
}

fn holds_words<'t>(text: &str, mut words: impl Iterator<Item = &'t str>) -> bool {
    let held: FxHashSet<&str> = plain_words(text).collect();
    words.all(|word| held.contains(word))
}

/// The words that are neither numbers, nor codes such as `UU`, nor in square brackets.
fn words_outside_notes(text: &str) -> impl Iterator<Item = &str> {
    let outside = text.split_inclusive(']').map(|piece| match piece.split_once('[') {
        Some((before, _)) if piece.ends_with(']') => before,
        _ => piece,
    });
    outside
        .flat_map(plain_words)
        .filter(|word| !is_number(word) && !matches!(word.as_bytes(), [b'A'..=b'Z'] | [b'A'..=b'Z', b'A'..=b'Z']))
}
