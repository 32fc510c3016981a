//! What undo asks of git. The hook runs outside the host's sandbox, so none of these commands may start a program that
//! the repository configures. That rules out `status`, `diff` and the like, which run its filters.

use std::collections::HashMap;
use std::fs::Metadata;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use anyhow::{Result, ensure};
use filetime::FileTime;

use crate::store::undo::{Moment, Stamp, Was};
use crate::system::{self, Checkout};

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.arg("-C").arg(folder).args(["-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"]);
    // A partial clone would fetch a missing object, by a command of its own choice.
    command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "none").env("GIT_OPTIONAL_LOCKS", "0");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    command
}

/// What the command prints, which is nothing if git is missing or refuses the repository.
fn output(command: &mut Command, input: &[u8]) -> Vec<u8> {
    let Ok(mut child) = command.spawn() else { return Vec::new() };
    let stdin = child.stdin.take();
    std::thread::scope(|scope| {
        scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input)));
        child.wait_with_output().map(|output| output.stdout).unwrap_or_default()
    })
}

fn paths(folder: &Path, listing: &[u8]) -> Vec<PathBuf> {
    let names = listing.split(|&byte| byte == 0).filter(|name| !name.is_empty());
    names.map(|name| folder.join(system::path_of_bytes(name.strip_suffix(b"/").unwrap_or(name)))).collect()
}

/// The paths that `ls-files` gives with these options. `folder` has no link in it.
pub fn files(folder: &Path, options: &[&str], pathspecs: &[String]) -> Vec<PathBuf> {
    if pathspecs.is_empty() {
        return Vec::new();
    }
    let Some(checkout) = Checkout::around(folder) else { return Vec::new() };
    let listing =
        output(git(folder).args(["ls-files", "-z", "--full-name"]).args(options).arg("--").args(pathspecs), b"");
    paths(&checkout.root, &listing)
}

/// Those of the paths that git ignores. A folder counts if all that is in it does, and nothing in it is tracked.
pub fn ignored(root: &Path, candidates: &[&Path]) -> Vec<PathBuf> {
    let mut input = Vec::new();
    for path in candidates {
        let Ok(relative) = path.strip_prefix(root) else { continue };
        let end: &[u8] = if path.symlink_metadata().is_ok_and(|it| it.is_dir()) { b"/\0" } else { b"\0" };
        // Without the `./`, git would take a leading colon for the start of a pathspec's magic.
        input.extend([b"./", relative.as_os_str().as_encoded_bytes(), end].concat());
    }
    let listing = output(git(root).args(["check-ignore", "-z", "--stdin"]), &input);
    paths(root, &listing).iter().map(|path| path.components().collect()).collect()
}

/// What the index says of a file as it was when git last read it.
struct Indexed {
    id: String,
    modified: Moment,
    changed: Moment,
}

/// Reads the records of `ls-files -z --stage --debug`. Should their layout change, no file is found, and all are copied.
fn index(root: &Path) -> HashMap<PathBuf, Indexed> {
    let listing = output(git(root).args(["ls-files", "-z", "--stage", "--debug"]), b"");
    let (mut index, mut rest) = (HashMap::new(), listing.as_slice());
    while let Some((path, indexed)) = next_record(&mut rest) {
        index.insert(root.join(path), indexed);
    }
    index
}

fn next_record(rest: &mut &[u8]) -> Option<(PathBuf, Indexed)> {
    let mut up_to = |end: u8| {
        let (piece, after) = rest.split_at(memchr::memchr(end, rest)?);
        *rest = &after[1..];
        Some(piece)
    };
    let id = str::from_utf8(up_to(b'\t')?).ok()?.split(' ').nth(1)?.to_owned();
    let path = system::path_of_bytes(up_to(0)?);
    let changed = moment(up_to(b'\n')?, "ctime: ")?;
    let modified = moment(up_to(b'\n')?, "mtime: ")?;
    // The lines for the inode, the owner and the size.
    for _ in 0..3 {
        up_to(b'\n')?;
    }
    Some((path, Indexed { id, modified, changed }))
}

fn moment(line: &[u8], label: &str) -> Option<Moment> {
    let (seconds, nanoseconds) = str::from_utf8(line).ok()?.trim().strip_prefix(label)?.split_once(':')?;
    Some(Moment { seconds: seconds.parse().ok()?, nanoseconds: nanoseconds.parse().ok()? })
}

/// The ids of the objects that hold exactly the bytes of these files, for those that have one.
pub fn blobs<'f>(checkout: &Checkout, files: &[(&'f Path, &Metadata)]) -> HashMap<&'f Path, String> {
    let Ok(index_file) = checkout.index().metadata() else { return HashMap::new() };
    let (index, indexed_at) = (index(&checkout.root), Stamp::of(&index_file).modified);
    let mut unchanged = Vec::new();
    for &(path, metadata) in files {
        let Some(indexed) = index.get(path) else { continue };
        let changed = system::last_change(metadata).map(Moment::from);
        // A file that is no older than the index may have been written again within one tick of the clock.
        if indexed.modified == FileTime::from_last_modification_time(metadata).into()
            && indexed.modified < indexed_at
            && changed.is_none_or(|changed| changed == indexed.changed)
        {
            unchanged.push((path, metadata.len(), &indexed.id));
        }
    }
    let ids: String = unchanged.iter().map(|(_, _, id)| format!("{id}\n")).collect();
    let sizes =
        output(git(&checkout.root).args(["cat-file", "--batch-check=%(objectsize)", "--buffer"]), ids.as_bytes());
    // An object of another size has been through a filter or a change of line ends, or is missing.
    let sized = unchanged.into_iter().zip(sizes.split(|&byte| byte == b'\n'));
    let exact = sized.filter(|((_, size, _), stored)| size.to_string().as_bytes() == *stored);
    exact.map(|((path, _, id), _)| (path, id.clone())).collect()
}

/// A running `cat-file`, since starting one for each of many files would take seconds.
pub struct Objects {
    pub root: PathBuf,
    child: Child,
    questions: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Objects {
    pub fn of(root: &Path) -> io::Result<Self> {
        let mut child = git(root).args(["cat-file", "--batch=%(objectsize)"]).spawn()?;
        let (questions, answers) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self { root: root.to_owned(), child, questions, answers: BufReader::new(answers) })
    }

    /// After an error it must not be asked again.
    pub fn write(&mut self, id: &str, to: &mut impl Write) -> io::Result<()> {
        self.questions.write_all(format!("{id}\n").as_bytes())?;
        let mut line = String::new();
        self.answers.read_line(&mut line)?;
        let size = line.trim().parse().map_err(|_| io::Error::other(format!("git no longer has its object {id}")))?;
        io::copy(&mut self.answers.by_ref().take(size), to)?;
        // A line end follows the object, so this fails if that was cut short.
        self.answers.read_exact(&mut [0])
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The lines of a listing that has a commit and a text on each.
fn commits(command: &mut Command) -> Vec<(String, String)> {
    let listing = String::from_utf8_lossy(&output(command, b"")).into_owned();
    listing.lines().filter_map(|line| line.split_once(' ')).map(|(commit, text)| (commit.into(), text.into())).collect()
}

pub fn branches(root: &Path) -> Vec<Was> {
    let all = commits(git(root).args(["for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads"]));
    all.into_iter().map(|(commit, name)| Was::Branch { name, commit }).collect()
}

/// Oldest first, which is the order in which they are stored again.
pub fn stashes(root: &Path) -> Vec<Was> {
    let all = commits(git(root).args(["log", "--no-show-signature", "-g", "--format=%H %gs", "refs/stash", "--"]));
    all.into_iter().rev().map(|(commit, message)| Was::Stash { message, commit }).collect()
}

/// It fails if there is such a branch.
pub fn create_branch(root: &Path, name: &str, commit: &str) -> Result<()> {
    change(git(root).args(["update-ref", &format!("refs/heads/{name}"), commit, ""]))
}

pub fn store_stash(root: &Path, message: &str, commit: &str) -> Result<()> {
    change(git(root).args(["stash", "store", "-m", message, commit]))
}

fn change(command: &mut Command) -> Result<()> {
    let output = command.stderr(Stdio::piped()).output()?;
    ensure!(output.status.success(), "git said: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(())
}
