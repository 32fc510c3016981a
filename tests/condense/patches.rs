//! Whatever is shown of a diff that git wrote is a patch that git accepts.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::run::{Run, assert_holds, lines, word};

const NAMES: &[&str] = &["src/a.rs", "src/b c.rs", "README.md", "Cargo.lock", "é.py", "run.sh", "logo.bin"];
/// Lines that look like noise, like a diff's own, or like nothing.
const LINES: &[&str] = &[
    "let total = price * count;",
    "   Compiling serde v1.0.0",
    "test cart ... ok",
    "-- a rule",
    "++ b/x",
    "@@ -1,2 +1,2 @@",
    "diff --git a/x b/x",
    "",
    "trailing  ",
    "crlf\r",
    "\x1b[31mred\x1b[0m",
    "10%\r100%",
    "\tshard zq_41 moved",
];

fn git(folder: &Path, arguments: &[&str], input: &[u8]) -> Output {
    let mut command = Command::new("git");
    command.current_dir(folder).args(arguments).env("HOME", folder).env("GIT_CONFIG_NOSYSTEM", "1");
    command.env_remove("XDG_CONFIG_HOME").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    child.wait_with_output().unwrap()
}

/// A file's length, whether it is there before and after, and the lines that go into it.
type Change = (usize, u8, Vec<(Index, Vec<&'static str>)>);

fn changes() -> impl Strategy<Value = Vec<Change>> {
    let edits = prop::collection::vec((any::<Index>(), prop::collection::vec(select(LINES), 1..25)), 1..6);
    prop::collection::vec((0..200usize, 0..6u8, edits), NAMES.len())
}

/// Leaves the old files in the index, and gives the diff from them to the new.
fn diff_of(folder: &Path, changes: &[Change]) -> Vec<u8> {
    git(folder, &["init", "-q"], b"");
    fs::create_dir(folder.join("src")).unwrap();
    let old = |name: &str, length| {
        let binary = if name.ends_with(".bin") { "\0" } else { "" };
        (0..length).map(|n| format!("{binary}{name} {}", word(n))).collect::<Vec<_>>()
    };
    for (name, (length, _, _)) in NAMES.iter().zip(changes).filter(|(_, change)| change.1 != 0) {
        fs::write(folder.join(name), old(name, *length).join("\n")).unwrap();
    }
    git(folder, &["add", "."], b"");
    let tree = String::from_utf8(git(folder, &["write-tree"], b"").stdout).unwrap();
    for (name, (length, presence, edits)) in NAMES.iter().zip(changes) {
        let mut text = old(name, *length);
        for (at, new) in edits {
            let at = at.index(text.len() + 1);
            text.splice(at..text.len().min(at + 2), new.iter().map(|line| (*line).to_owned()));
        }
        if *presence == 1 { fs::remove_file(folder.join(name)) } else { fs::write(folder.join(name), text.join("\n")) }
            .unwrap();
    }
    git(folder, &["add", "."], b"");
    let diff = git(folder, &["diff", "--cached", "--binary", tree.trim()], b"").stdout;
    git(folder, &["read-tree", tree.trim()], b"");
    diff
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    #[test]
    fn what_is_shown_applies_at_any_budget_and_with_flushes_anywhere(changes in changes(), size in 100..3000usize) {
        let folder = tempfile::tempdir().unwrap();
        let diff = diff_of(folder.path(), &changes);
        for (command, budget, intent) in [("git diff", 2000, ""), ("git diff", 100, ""), ("./review", 300, "find zq_41")] {
            let run = Run::new(command, &diff).budget(budget).intent(intent);
            for text in [run.text(), run.text_with_flushes(size)] {
                let checked = git(folder.path(), &["apply", "--cached", "--check", "--allow-empty"], text.as_bytes());
                prop_assert!(checked.status.success(), "{}\n{text}", String::from_utf8_lossy(&checked.stderr));
                prop_assert!(!text.is_empty());
            }
        }
    }
}

fn file_diff(path: &str, added: usize) -> String {
    let header = format!("diff --git a/{path} b/{path}\nindex 4f81bdb..2819dbc 100644\n--- a/{path}\n+++ b/{path}\n");
    format!("{header}@@ -10,1 +10,{} @@ fn main() {{\n context\n", added + 1)
        + &lines(added, |n| format!("+let {} = {n};", word(n)))
}

#[test]
fn up_to_four_budgets_a_diff_of_source_passes_unchanged() {
    let output: String = (0..8).map(|n| file_diff(&format!("src/{}.rs", word(n)), 100)).collect();
    assert_eq!(Run::new("git diff", output).condensed(), None);
}

#[test]
fn a_lockfile_becomes_a_line_unless_it_was_asked_for() {
    let source = file_diff("src/a.rs", 1);
    let output = file_diff("Cargo.lock", 40) + &source;
    let expected = format!("[… lines 1-46 hidden: Cargo.lock, generated, +40 -0 in all]\n{source}");
    assert_eq!(Run::new("git diff", &output).text(), expected);
    assert_eq!(Run::new("git diff Cargo.lock src", &output).condensed(), None);
}

#[test]
fn a_users_list_adds_generated_files() {
    let run = Run::new("git diff", file_diff("api/client.gen.ts", 40) + &file_diff("src/a.rs", 1));
    assert_eq!(run.condensed(), None);
    assert_holds(&run.table("[lists]\ngenerated_files = ['*.gen.ts']").text(), &["api/client.gen.ts, generated"]);
}

#[test]
fn a_lockfile_longer_than_a_window_does_not_crowd_out_the_source() {
    let source = file_diff("src/a.rs", 1);
    let text = Run::new("git diff", file_diff("src/b.rs", 1) + &file_diff("yarn.lock", 40_000) + &source).text();
    assert_holds(&text, &["[… lines 8-40013 hidden: yarn.lock, generated", &source]);
}

#[test]
fn past_four_budgets_source_comes_before_prose_and_every_file_is_named() {
    let prose: String = (0..12).map(|n| file_diff(&format!("docs/{}.md", word(n)), 200)).collect();
    let source = file_diff("src/a.rs", 400);
    let text = Run::new("git diff", prose + &source).text();
    assert_holds(&text, &[&source, "hidden: docs/lolo.md, +200 -0 in all]"]);
    (0..12).for_each(|n| assert_holds(&text, &[&format!("docs/{}.md", word(n))]));
    assert!(text.len() < 30_000);
}
