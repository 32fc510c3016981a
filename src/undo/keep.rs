//! Keeps what a line would destroy, within the limits of size and time, and tells what did not fit.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::copier::{Copier, Failure, Treatment};
use super::stakes::{self, Certainty, Stake};
use super::survey::{Findings, Found};
use super::{git, settle};
use crate::decide::{Context, Judged};
use crate::store::ledger::COMMAND_LENGTH;
use crate::store::undo::{self, Draft, Head, Item, Progress};
use crate::system::{self, Checkout, counted, megabytes};
use crate::table::Act;

/// Hosts give a hook ten seconds.
const LONGEST: Duration = Duration::from_secs(3);
/// The most that is copied on a guess.
const GUESSED_BYTES: u64 = 100_000_000;
/// With fewer files and bytes than this, copying is quicker than asking git.
const BLOBS_FROM_FILES: usize = 200;
const BLOBS_FROM_BYTES: u64 = 1_000_000;

/// The copies for one line. They are dropped unless `finish` is called.
#[derive(Default)]
pub struct Keeping {
    copier: Option<Copier>,
    unkept: Vec<String>,
    /// See [`Head::is_uncertain`].
    pub is_uncertain: bool,
    /// Why a loss that is certain could not be kept, as a sentence.
    pub shortfall: Option<String>,
    /// What is wrong with the store, for the user.
    pub warning: Option<String>,
}

/// The call that a line belongs to.
#[derive(Default)]
pub struct Occasion {
    pub session: Option<String>,
    pub call_key: Option<String>,
    pub progress: Progress,
}

/// What all the losses of a line have in common while they are copied.
struct Batch<'s> {
    context: &'s Context,
    deadline: Instant,
    /// For each path that is yet to be kept, the worst that the line does to it.
    waiting: HashMap<&'s OsStr, Treatment>,
}

impl Keeping {
    /// A command whose loss could not be kept is judged again, as one that does `lose`.
    pub fn of(context: &Context, readings: &mut [Judged]) -> Self {
        if !context.table.settings.undo || !readings.iter().any(Judged::has_losses) {
            return Self::default();
        }
        if undo::room(&context.folders) == 0 {
            return Self::on_a_full_disk(context);
        }
        let deadline = Instant::now() + LONGEST;
        let stakes = stakes::of_line(context, readings, deadline);
        let mut batch = Batch { context, deadline, waiting: HashMap::new() };
        for loss in &stakes {
            for found in &loss.findings.found {
                let treatment = batch.waiting.entry(found.path.as_os_str()).or_insert(loss.treatment);
                *treatment = loss.treatment.max(*treatment);
            }
        }
        let is_uncertain =
            stakes.iter().any(|loss| loss.certainty != Certainty::All && !loss.findings.found.is_empty());
        let mut keeping = Self { is_uncertain, ..Self::default() };
        let mut lost: HashMap<(usize, usize), Vec<PathBuf>> = HashMap::new();
        for loss in &stakes {
            let shortfall = match keeping.keep(loss, &mut batch) {
                Ok(None) => continue,
                Ok(Some(shortfall)) => shortfall,
                Err(error) => return Self::without_a_store(context, &error),
            };
            keeping.unkept.push(loss.path.components().collect::<PathBuf>().to_string_lossy().into_owned());
            if loss.certainty != Certainty::Guess {
                keeping.shortfall.get_or_insert(shortfall);
                lost.entry((loss.reading, loss.command)).or_default().push(loss.path.clone());
            }
        }
        let is_at_risk = |loss: &&Stake| loss.certainty != Certainty::Guess && !context.place.is_temporary(&loss.path);
        for loss in stakes.iter().filter(|loss| readings[loss.reading].is_cut_short(loss.command)).filter(is_at_risk) {
            keeping.shortfall.get_or_insert_with(|| "Its list or loop is too long to follow to the end.".to_owned());
            lost.entry((loss.reading, loss.command)).or_default().push(loss.path.clone());
        }
        for ((reading, command), paths) in lost {
            readings[reading].learn(command, Act::Lose, &paths);
        }
        keeping
    }

    fn on_a_full_disk(context: &Context) -> Self {
        let warning = "the disk is nearly full, so undo has given up its copies and keeps none until there is room";
        Self { warning: undo::give_up(&context.folders).then(|| warning.to_owned()), ..Self::default() }
    }

    fn without_a_store(context: &Context, error: &io::Error) -> Self {
        if matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) {
            return Self::on_a_full_disk(context);
        }
        let store = undo::folder(&context.folders);
        Self { warning: Some(format!("nothing is kept for undo in {}: {error}", store.display())), ..Self::default() }
    }

    /// Gives the reason if not all of it is kept.
    fn keep<'s>(&mut self, loss: &'s Stake, batch: &mut Batch<'s>) -> io::Result<Option<String>> {
        let Findings { found, references, ran_out_of_time, unreadable, .. } = &loss.findings;
        let mut found: Vec<&Found> =
            found.iter().filter(|it| batch.waiting.contains_key(it.path.as_os_str())).collect();
        let extent = extent(&found, loss);
        let too_slow = format!("{extent}, which takes too long to copy.");
        let mut shortfall = unreadable.as_deref().map(cannot_be_read).or(ran_out_of_time.then(|| too_slow.clone()));
        if found.is_empty() && references.is_empty() {
            return Ok(shortfall);
        }
        let mut blobs = blobs(loss, &found);
        let to_copy = |found: &Found| if blobs.contains_key(&*found.path) { 0 } else { size(found) };
        let quota = batch.context.table.settings.undo_bytes();
        let used = self.copier.as_ref().map_or(0, |copier| copier.draft.bytes());
        let (needed, left) = (found.iter().map(|found| to_copy(found)).sum::<u64>(), quota.saturating_sub(used));
        let on_a_guess = left.min(guessing_room(batch.context, needed));
        if needed > if loss.certainty == Certainty::Guess { on_a_guess } else { left } {
            let limit = batch.context.table.settings.undo_megabytes;
            let before = if needed <= quota { format!(" on top of {}", megabytes(used)) } else { String::new() };
            shortfall = Some(format!("{extent}{before}, and undo keeps at most {limit} MB."));
            if loss.certainty == Certainty::All || loss.is_a_move {
                return Ok(shortfall);
            }
            // Among files of which only some are destroyed, the small ones are the likeliest to be someone's work.
            found.sort_by_key(|found| to_copy(found));
            let mut bytes = 0;
            found.retain(|found| {
                bytes += to_copy(found);
                bytes <= on_a_guess
            });
        }
        let copier = match &mut self.copier {
            Some(copier) => copier,
            none => none.insert(Copier::new(Draft::begin(&batch.context.folders)?, undo::room(&batch.context.folders))),
        };
        for (repository, was) in references {
            let item = Item { path: repository.into(), was: was.clone(), is_only_removed: false, is_restored: false };
            if !copier.draft.items.contains(&item) {
                copier.draft.items.push(item);
            }
        }
        let deadline = loss.certainty.deadline(batch.deadline);
        for found in found {
            let Some(treatment) = batch.waiting.remove(found.path.as_os_str()) else { continue };
            match copier.keep(found, treatment, blobs.remove(&*found.path), Some(deadline)) {
                Ok(()) => {}
                Err(Failure::Unreadable) => shortfall = Some(cannot_be_read(&found.path)),
                Err(Failure::NoRoom) => shortfall = Some(format!("{extent}, and the disk has no room for a copy.")),
                Err(Failure::Slow) => return Ok(Some(too_slow)),
                Err(Failure::Store(error)) => return Err(error),
            }
        }
        Ok(shortfall)
    }

    /// Makes the copies an entry, and gives its id.
    pub fn finish(&mut self, context: &Context, line: &str, occasion: Occasion) -> Option<String> {
        let Copier { draft, .. } = self.copier.take().filter(|copier| !copier.draft.items.is_empty())?;
        let Occasion { session, call_key, progress } = occasion;
        let head = Head {
            time: crate::store::now(),
            project: super::project(context),
            command: context.masked(line, COMMAND_LENGTH),
            session,
            call_key,
            progress,
            is_uncertain: self.is_uncertain,
            unkept: std::mem::take(&mut self.unkept),
            ..Head::default()
        };
        match draft.finish(head) {
            Ok(entry) => {
                undo::has_room_again(&context.folders);
                settle::abandoned(context);
                undo::sweep(&context.folders, &context.table.settings);
                Some(entry.id)
            }
            Err(error) => {
                self.warning = Self::without_a_store(context, &error).warning;
                None
            }
        }
    }
}

/// How many bytes a guess may take. It pushes next to nothing of the real losses out of a full store.
fn guessing_room(context: &Context, needed: u64) -> u64 {
    let quota = context.table.settings.undo_bytes();
    let share = quota / 20;
    if needed <= share {
        return share.min(GUESSED_BYTES);
    }
    let used: u64 = undo::entries(&context.folders).iter().map(|entry| entry.head.bytes).sum();
    quota.saturating_sub(used).max(share).min(GUESSED_BYTES)
}

/// The files for which git has the bytes. What is certainly deleted is copied, as the repository may go with it.
fn blobs<'f>(loss: &Stake, found: &[&'f Found]) -> HashMap<&'f Path, String> {
    let is_much = found.len() >= BLOBS_FROM_FILES || found.iter().map(|it| size(it)).sum::<u64>() >= BLOBS_FROM_BYTES;
    if !is_much || (loss.treatment != Treatment::Written && loss.certainty == Certainty::All) {
        return HashMap::new();
    }
    let Some(checkout) = dunce::canonicalize(&loss.path).ok().and_then(|it| Checkout::around(&it)) else {
        return HashMap::new();
    };
    let files = found.iter().filter(|found| found.metadata.is_file()).map(|found| (&*found.path, &found.metadata));
    git::blobs(&checkout, &files.collect::<Vec<_>>())
}

fn size(found: &Found) -> u64 {
    if found.metadata.is_file() { found.metadata.len() } else { 0 }
}

/// The start of a sentence that gives a loss's size.
fn extent(found: &[&Found], loss: &Stake) -> String {
    let files = found.iter().filter(|found| !found.metadata.is_dir()).count();
    let bytes = megabytes(found.iter().map(|found| size(found)).sum());
    let start = if loss.certainty == Certainty::All { "It would destroy" } else { "It may destroy any of" };
    let bound = if loss.findings.ran_out_of_time { " at least" } else { "" };
    format!("{start}{bound} {bytes} in {}", counted(files, "file"))
}

fn cannot_be_read(path: &Path) -> String {
    format!("No copy can be made of {}, which cannot be read.", system::safe(&path.to_string_lossy()))
}
