//! Whole outputs of real tools keep their facts and get shorter, counted by the real tokenizer.

mod condensing;

use std::fs;
use std::path::Path;

use condensing::Run;
use rtk_like::unstable::estimate_tokens;
use serde::Deserialize;
use tiktoken_rs::o200k_base_singleton;

/// A marker with an id that costs as many tokens as one can.
const MARKER: &str = "[1000 lines hidden: rtk-like show a1b2c3d4e5]\n";

#[derive(Deserialize)]
struct Samples {
    sample: Vec<Sample>,
}

#[derive(Deserialize)]
struct Sample {
    file: String,
    command: String,
    exit_code: i32,
    keep: Vec<String>,
    #[serde(default)]
    exact: bool,
    #[serde(skip)]
    output: String,
}

impl Sample {
    fn run(&self) -> Run {
        Run::new(&self.command, &self.output).exit(Some(self.exit_code))
    }
}

fn samples() -> Vec<Sample> {
    let mut all = Vec::new();
    for folder in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples")).unwrap() {
        let folder = folder.unwrap().path();
        let Ok(list) = fs::read_to_string(folder.join("samples.toml")) else { continue };
        for mut sample in toml::from_str::<Samples>(&list).unwrap().sample {
            sample.output = String::from_utf8_lossy(&fs::read(folder.join(&sample.file)).unwrap()).into_owned();
            sample.file = format!("{}/{}", folder.file_name().unwrap().display(), sample.file);
            all.push(sample);
        }
    }
    assert!(all.len() > 100, "the samples are missing");
    all
}

fn tokens(text: &str) -> usize {
    o200k_base_singleton().encode_ordinary(text).len()
}

/// A fact may be spaced differently, and a path may be split between a heading and its line.
fn keeps(text: &str, fact: &str) -> bool {
    let squeeze = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let (text, fact) = (squeeze(text), squeeze(fact));
    let has_word = |word: &str| {
        let apart = |(at, _): (usize, &str)| {
            !text[..at].ends_with(|c: char| c.is_ascii_alphanumeric())
                && !text[at + word.len()..].starts_with(|c: char| c.is_ascii_alphanumeric())
        };
        text.match_indices(word).any(apart)
    };
    if fact.bytes().all(|byte| byte.is_ascii_digit()) {
        return has_word(&fact);
    }
    text.contains(&fact)
        || (!fact.contains(' ') && fact.split(['/', ':']).filter(|part| !part.is_empty()).all(has_word))
}

#[test]
fn every_sample_keeps_its_facts() {
    let mut faults = Vec::new();
    for sample in samples() {
        let Some(condensed) = sample.run().condensed() else { continue };
        let text = String::from_utf8(condensed.text).unwrap();
        let lost: Vec<_> = sample.keep.iter().filter(|fact| !keeps(&text, fact)).collect();
        if sample.exact {
            faults.push(format!("{} must pass unchanged", sample.file));
        } else if !lost.is_empty() {
            faults.push(format!("{} lost {lost:?} and became:\n{text}", sample.file));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_changed_sample_is_shorter_with_its_marker_and_together_they_lose_most_of_their_tokens() {
    let (mut all_before, mut all_after) = (0, 0);
    for sample in samples() {
        let before = tokens(&sample.output);
        let after =
            sample.run().condensed().map(|condensed| tokens(&(String::from_utf8(condensed.text).unwrap() + MARKER)));
        assert!(after.is_none_or(|after| after < before), "{} went from {before} to {after:?} tokens", sample.file);
        all_before += before;
        all_after += after.unwrap_or(before);
    }
    println!("{all_before} tokens became {all_after}");
    assert!(all_after * 100 < all_before * 35, "{all_before} tokens became {all_after}");
}

#[test]
fn the_estimate_of_tokens_is_within_a_twentieth_over_all_samples() {
    let samples = samples();
    let real: usize = samples.iter().map(|sample| tokens(&sample.output)).sum();
    let estimate: u64 = samples.iter().map(|sample| estimate_tokens(sample.output.as_bytes())).sum();
    assert!((0.95..1.05).contains(&(estimate as f64 / real as f64)), "estimated {estimate} for {real}");
}
