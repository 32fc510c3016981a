//! What holds for any output: no panic, never longer, and the same however it arrives.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use rtk_like::unstable::estimate_tokens;

use crate::run::{Run, lines, word};

/// Real outputs, since random bytes would never reach the inside of a shape.
static SAMPLES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let folders = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples")).unwrap();
    let files = folders.filter_map(|folder| fs::read_dir(folder.unwrap().path()).ok()).flatten();
    let mut paths: Vec<_> = files
        .map(|file| file.unwrap().path())
        .filter(|path| path.extension().is_some_and(|ending| ending == "txt"))
        .collect();
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
});

const COMMANDS: &[&str] =
    &["./job", "grep -rn x .", "ls -la", "git diff", "curl localhost", "ps aux", "tail app.log", "git branch"];
const SPLINTERS: &[&[u8]] = &[
    b"\n",
    b"\r",
    b"\x1b[",
    b"\x1b]",
    b"\xff",
    "é".as_bytes(),
    "│".as_bytes(),
    b"\"",
    b"\\",
    b":",
    b" ",
    b"\t",
    b"/",
    b"{",
    b"<",
    b"99999999999999999999",
    b"\0",
];

/// A stretch of a sample, cut anywhere, with awkward bytes put in or over its own.
fn damaged_sample() -> impl Strategy<Value = Vec<u8>> {
    let damage = prop::collection::vec((any::<Index>(), select(SPLINTERS), 0..4usize), 0..12);
    (any::<Index>(), any::<Index>(), any::<bool>(), 1..6000usize, damage).prop_map(
        |(sample, start, whole, length, damage)| {
            let sample = sample.get(&SAMPLES);
            let start = if whole { 0 } else { start.index(sample.len() + 1) };
            let mut bytes = sample[start..sample.len().min(start + length)].to_vec();
            for (at, splinter, over) in damage {
                let at = at.index(bytes.len() + 1);
                bytes.splice(at..bytes.len().min(at + over), splinter.iter().copied());
            }
            bytes
        },
    )
}

fn output() -> impl Strategy<Value = Vec<u8>> {
    prop_oneof![
        1 => prop::collection::vec(any::<u8>(), 0..3000),
        6 => prop::collection::vec(damaged_sample(), 1..4).prop_map(|parts| parts.concat()),
    ]
}

fn config() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_bytes_get_shorter_or_stay(output in output(), command in select(COMMANDS), budget in select(&[0, 60, 2000][..])) {
        if let Some(condensed) = Run::new(command, &output).budget(budget).intent("look at test_cart.py").in_chunks(usize::MAX) {
            prop_assert!(estimate_tokens(&condensed.text) + 22 < estimate_tokens(&output));
        }
    }

    #[test]
    fn chunks_do_not_change_the_result(output in output(), command in select(COMMANDS), size in 1..200usize) {
        let run = Run::new(command, &output);
        prop_assert_eq!(run.in_chunks(size), run.in_chunks(usize::MAX));
    }

    #[test]
    fn with_flushes_anywhere_every_line_has_one_fate(output in output(), command in select(COMMANDS), size in 200..2000usize) {
        let outcome = Run::new(command, "").budget(100).with_condenser(|mut condenser| {
            for chunk in output.chunks(size) {
                condenser.push(chunk);
                condenser.flush();
            }
            condenser.finish(None).1
        });
        let covered: Vec<u64> = outcome.account.spans().iter().flat_map(|span| span.from..=span.to).collect();
        prop_assert_eq!(covered, (1..=output.split_inclusive(|&byte| byte == b'\n').count() as u64).collect::<Vec<_>>());
    }

    #[test]
    fn a_line_that_the_intent_names_survives_among_any_others(before in damaged_sample(), after in damaged_sample()) {
        let output = [&before[..], b"\nshard zq_41x moved\n", &after[..]].concat();
        let text = Run::new("./job", output).budget(60).intent("find zq_41x").text();
        prop_assert!(text.contains("zq_41x"), "{text}");
    }
}

#[test]
fn chunks_do_not_change_the_result_across_windows_or_within_a_huge_line() {
    let output =
        lines(20_000, |n| format!("step {} done", word(n % 50))) + &"x".repeat(1_100_000) + "\nerror: last words";
    let run = Run::new("./job", output);
    let whole = run.in_chunks(usize::MAX).unwrap();
    assert!(whole.text.ends_with(b"error: last words") && whole.text.len() < 30_000);
    assert_eq!(run.in_chunks(4093), Some(whole));
}
