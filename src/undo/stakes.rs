//! All that a line may destroy, as it is on the disk now, and how sure each loss is.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::copier::Treatment;
use super::survey::{Findings, Survey};
use crate::decide::{Context, Fate, Judged, Loss, Part, Taken};

/// For a guess: the time for finding it, and again for copying it.
const GUESSING_TIME: Duration = Duration::from_millis(500);

/// One loss of a line, with what is on the disk for it.
pub struct Stake {
    pub reading: usize,
    pub command: usize,
    pub path: PathBuf,
    pub treatment: Treatment,
    pub certainty: Certainty,
    pub is_a_move: bool,
    pub findings: Findings,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    All,
    /// Some of it is deleted, and the line does not tell which.
    Some,
    /// It is kept only as far as that is cheap, and is never asked about.
    Guess,
}

impl Certainty {
    pub fn deadline(self, last: Instant) -> Instant {
        if self == Self::Guess { last.min(Instant::now() + GUESSING_TIME) } else { last }
    }

    fn of(loss: &Loss, deletes_what_it_has_moved: bool) -> Self {
        let Taken::Files { selection, fate, .. } = &loss.taken else {
            return if loss.is_a_guess { Self::Guess } else { Self::All };
        };
        match fate {
            Fate::Shredded => Self::All,
            _ if loss.is_a_guess => Self::Guess,
            Fate::Deleted | Fate::Erased if selection.is_narrowed => Self::Some,
            Fate::Deleted | Fate::Erased | Fate::Mirrored => Self::All,
            // What is moved is still there, unless it is then deleted under its new name.
            Fate::Moved if deletes_what_it_has_moved => Self::All,
            Fate::Rewritten if !selection.is_a_whole_listing() => Self::All,
            Fate::Moved | Fate::Rewritten | Fate::DeletedIfEmpty => Self::Guess,
        }
    }
}

/// The surest first, without anything that the line shreds.
pub fn of_line(context: &Context, readings: &[Judged], deadline: Instant) -> Vec<Stake> {
    let (mut stakes, mut shredded) = (Vec::new(), HashSet::new());
    for (reading, judged) in readings.iter().enumerate() {
        let mut losses = judged.losses();
        // A command that names a file which is there already is not about one that the line is yet to move.
        let takes_a_moved_file = |wanted: &[Fate]| {
            losses
                .iter()
                .any(|(_, loss)| loss.fate().is_some_and(|fate| wanted.contains(&fate)) && !loss.path().is_file())
        };
        let (deletes, shreds) =
            (takes_a_moved_file(&[Fate::Deleted, Fate::Erased]), takes_a_moved_file(&[Fate::Shredded]));
        let globs_hidden_names = judged.globs_hidden_names();
        losses.sort_by_key(|(_, loss)| Certainty::of(loss, deletes));
        for &(command, ref loss) in &losses {
            let certainty = Certainty::of(loss, deletes);
            let findings = Survey::new(context, globs_hidden_names, certainty.deadline(deadline)).of(loss);
            let treatment = match &loss.taken {
                Taken::Files { fate: Fate::Shredded, .. } => {
                    shredded.extend(findings.found.into_iter().filter(|it| it.metadata.is_file()).map(|it| it.path));
                    continue;
                }
                Taken::Files { fate: Fate::Moved, .. } if shreds => continue,
                Taken::Files { fate: Fate::Rewritten | Fate::Mirrored, .. } => Treatment::Written,
                Taken::InRepository { part: Part::Tracked(_), .. } => Treatment::Written,
                // A file that most likely stays must not get a second link.
                _ if certainty != Certainty::All || loss.fate() == Some(Fate::Moved) => Treatment::MayLiveOn,
                _ => Treatment::Deleted,
            };
            let certainty = if findings.is_a_guess { Certainty::Guess } else { certainty };
            stakes.push(Stake {
                reading,
                command,
                path: loss.path().to_owned(),
                treatment,
                certainty,
                is_a_move: loss.fate() == Some(Fate::Moved),
                findings,
            });
        }
    }
    if !shredded.is_empty() {
        for stake in &mut stakes {
            stake.findings.found.retain(|found| !shredded.contains(&found.path));
        }
    }
    stakes.sort_by_key(|stake| stake.certainty);
    stakes
}
