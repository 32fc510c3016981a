//! Loads the samples, and tells whether a fact survives. The tests and the savings benchmark share it.

use std::fs;
use std::path::Path;

use serde::Deserialize;
use tiktoken_rs::o200k_base_singleton;

#[derive(Deserialize)]
struct Samples {
    sample: Vec<Sample>,
}

#[derive(Deserialize)]
pub struct Sample {
    pub file: String,
    pub command: String,
    pub exit_code: i32,
    pub keep: Vec<String>,
    #[serde(default)]
    pub exact: bool,
    #[serde(skip)]
    pub output: String,
}

pub fn samples() -> Vec<Sample> {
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

pub fn tokens(text: &str) -> usize {
    o200k_base_singleton().encode_ordinary(text).len()
}

/// A fact may be spaced differently, and a path may be split between a heading and its line.
pub fn keeps(text: &str, fact: &str) -> bool {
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
