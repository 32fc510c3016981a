//! Keeps what a line would destroy, within the limits of size and time, and tells what did not fit.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::copier::{Copier, Failure, Treatment};
use super::survey::{Findings, Found, Survey};
use super::{git, settle};
use crate::decide::{Context, Fate, Judged, Loss, Part};
use crate::store::ledger::COMMAND_LENGTH;
use crate::store::undo::{self, Draft, Head, Item, Progress};
use crate::system::{self, Checkout, counted, megabytes};
use crate::table::Act;

/// Hosts give a hook ten seconds.
const LONGEST: Duration = Duration::from_secs(3);
/// For what a command only may destroy: the time for finding it and for copying it, and the bytes.
const GUESSING_TIME: Duration = Duration::from_millis(500);
const GUESSED_BYTES: u64 = 100_000_000;
/// With fewer files and bytes than this, copying is quicker than asking git.
const BLOBS_FROM_FILES: usize = 200;
const BLOBS_FROM_BYTES: u64 = 1_000_000;

/// The copies for one line. They are dropped unless `finish` is called.
#[derive(Default)]
pub struct Keeping {
    copier: Option<Copier>,
    unkept: Vec<String>,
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

/// One loss of a line, with what is on the disk for it.
struct Surveyed {
    reading: usize,
    command: usize,
    path: PathBuf,
    treatment: Treatment,
    /// Otherwise the command may destroy little or none of it, so it is kept only as far as that is cheap.
    is_certain: bool,
    findings: Findings,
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
        let surveyed = survey(context, readings, deadline);
        let mut batch = Batch { context, deadline, waiting: HashMap::new() };
        for loss in &surveyed {
            for found in &loss.findings.found {
                let treatment = batch.waiting.entry(found.path.as_os_str()).or_insert(loss.treatment);
                *treatment = loss.treatment.max(*treatment);
            }
        }
        let mut keeping = Self::default();
        let mut lost: HashMap<(usize, usize), Vec<PathBuf>> = HashMap::new();
        for loss in &surveyed {
            let shortfall = match keeping.keep(loss, &mut batch) {
                Ok(None) => continue,
                Ok(Some(shortfall)) => shortfall,
                Err(error) => return Self::without_a_store(context, &error),
            };
            keeping.unkept.push(loss.path.components().collect::<PathBuf>().to_string_lossy().into_owned());
            if loss.is_certain {
                keeping.shortfall.get_or_insert(shortfall);
                lost.entry((loss.reading, loss.command)).or_default().push(loss.path.clone());
            }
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
    fn keep<'s>(&mut self, loss: &'s Surveyed, batch: &mut Batch<'s>) -> io::Result<Option<String>> {
        let Findings { found, references, ran_out_of_time, unreadable, .. } = &loss.findings;
        let mut found: Vec<&Found> =
            found.iter().filter(|it| batch.waiting.contains_key(it.path.as_os_str())).collect();
        let extent = extent(&found, *ran_out_of_time);
        let too_slow = format!("It would destroy {extent}, which takes too long to copy.");
        let mut shortfall = unreadable.as_deref().map(cannot_be_read).or(ran_out_of_time.then(|| too_slow.clone()));
        if found.is_empty() && references.is_empty() {
            return Ok(shortfall);
        }
        let mut blobs = blobs(loss, &found);
        let to_copy = |found: &Found| if blobs.contains_key(&*found.path) { 0 } else { size(found) };
        let quota = batch.context.table.settings.undo_bytes();
        let used = self.copier.as_ref().map_or(0, |copier| copier.draft.bytes());
        let allowed = quota.saturating_sub(used).min(if loss.is_certain { u64::MAX } else { GUESSED_BYTES });
        if found.iter().map(|found| to_copy(found)).sum::<u64>() > allowed {
            let limit = batch.context.table.settings.undo_megabytes;
            shortfall = Some(format!("It would destroy {extent}, and undo keeps at most {limit} MB."));
            if loss.is_certain || loss.treatment == Treatment::Moved {
                return Ok(shortfall);
            }
            // Among files of which only some are destroyed, the small ones are the likeliest to be someone's work.
            found.sort_by_key(|found| to_copy(found));
            let mut bytes = 0;
            found.retain(|found| {
                bytes += to_copy(found);
                bytes <= allowed
            });
        }
        let copier = match &mut self.copier {
            Some(copier) => copier,
            none => none.insert(Copier::new(Draft::begin(&batch.context.folders)?, undo::room(&batch.context.folders))),
        };
        for (repository, was) in references {
            let item = Item { path: repository.into(), was: was.clone(), is_only_removed: true, is_restored: false };
            if !copier.draft.items.contains(&item) {
                copier.draft.items.push(item);
            }
        }
        let deadline = if loss.is_certain { batch.deadline } else { soon(batch.deadline) };
        for found in found {
            let Some(treatment) = batch.waiting.remove(found.path.as_os_str()) else { continue };
            match copier.keep(found, treatment, blobs.remove(&*found.path), Some(deadline)) {
                Ok(()) => {}
                Err(Failure::Unreadable) => shortfall = Some(cannot_be_read(&found.path)),
                Err(Failure::NoRoom) => {
                    shortfall = Some(format!("It would destroy {extent}, and the disk has no room for a copy."))
                }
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

fn soon(deadline: Instant) -> Instant {
    deadline.min(Instant::now() + GUESSING_TIME)
}

/// The line's losses, the certain ones first, without anything that it shreds.
fn survey(context: &Context, readings: &[Judged], deadline: Instant) -> Vec<Surveyed> {
    let (mut surveyed, mut shredded) = (Vec::new(), HashSet::new());
    for (reading, judged) in readings.iter().enumerate() {
        let mut losses = judged.losses();
        let has = |wanted: &[Fate]| losses.iter().any(|(_, loss)| loss.fate().is_some_and(|it| wanted.contains(&it)));
        let (deletes, shreds) = (has(&[Fate::Deleted, Fate::Erased]), has(&[Fate::Shredded]));
        let globs_hidden_names = judged.globs_hidden_names();
        losses.sort_by_key(|(_, loss)| !is_certain(loss, deletes));
        for &(command, ref loss) in &losses {
            let is_certain = is_certain(loss, deletes);
            let deadline = if is_certain { deadline } else { soon(deadline) };
            let findings = Survey::new(context, globs_hidden_names, deadline).of(loss);
            let treatment = match (loss, loss.fate()) {
                (_, Some(Fate::Shredded)) => {
                    shredded.extend(findings.found.into_iter().filter(|it| it.metadata.is_file()).map(|it| it.path));
                    continue;
                }
                // It may be the moved file that is shredded.
                (_, Some(Fate::Moved)) if shreds => continue,
                (_, Some(Fate::Moved)) => Treatment::Moved,
                (_, Some(Fate::Deleted | Fate::Erased)) => Treatment::Deleted,
                (Loss::InRepository { part: Part::Untracked { .. }, .. }, _) => Treatment::Deleted,
                _ => Treatment::Written,
            };
            let (is_certain, path) = (is_certain && !findings.is_a_guess, loss.path().to_owned());
            surveyed.push(Surveyed { reading, command, path, treatment, is_certain, findings });
        }
    }
    if !shredded.is_empty() {
        for loss in &mut surveyed {
            loss.findings.found.retain(|found| !shredded.contains(&found.path));
        }
    }
    surveyed.sort_by_key(|loss| !loss.is_certain);
    surveyed
}

fn is_certain(loss: &Loss, line_deletes: bool) -> bool {
    let Loss::Files { selection, fate, .. } = loss else { return true };
    match fate {
        Fate::Shredded => true,
        _ if selection.is_narrowed => false,
        Fate::Deleted | Fate::Erased | Fate::Mirrored => true,
        // What is moved is still there, unless it is then deleted under its new name.
        Fate::Moved => line_deletes,
        Fate::Rewritten => !selection.is_a_whole_listing(),
    }
}

/// The files for which git has the bytes. What is certainly deleted is copied, as the repository may go with it.
fn blobs<'f>(loss: &Surveyed, found: &[&'f Found]) -> HashMap<&'f Path, String> {
    let is_much = found.len() >= BLOBS_FROM_FILES || found.iter().map(|it| size(it)).sum::<u64>() >= BLOBS_FROM_BYTES;
    let may_stand_in = loss.treatment == Treatment::Written || !loss.is_certain;
    let folder = dunce::canonicalize(&loss.path).ok().filter(|_| is_much && may_stand_in);
    let Some(checkout) = folder.and_then(|folder| Checkout::around(&folder)) else { return HashMap::new() };
    let files = found.iter().filter(|found| found.metadata.is_file()).map(|found| (&*found.path, &found.metadata));
    git::blobs(&checkout, &files.collect::<Vec<_>>())
}

fn size(found: &Found) -> u64 {
    if found.metadata.is_file() { found.metadata.len() } else { 0 }
}

fn extent(found: &[&Found], is_only_a_part: bool) -> String {
    let files = found.iter().filter(|found| !found.metadata.is_dir()).count();
    let bytes = megabytes(found.iter().map(|found| size(found)).sum());
    format!("{}{bytes} in {}", if is_only_a_part { "at least " } else { "" }, counted(files, "file"))
}

fn cannot_be_read(path: &Path) -> String {
    format!("No copy can be made of {}, which cannot be read.", system::safe(&path.to_string_lossy()))
}
