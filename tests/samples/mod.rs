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
    #[allow(dead_code, reason = "the benchmarks have no host")]
    pub room: Option<usize>,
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

/// Whether the fact is there to the byte, once what the layouts say once has been put back on each line.
pub fn keeps(text: &str, fact: &str) -> bool {
    text.contains(fact) || spelled_out(text).contains(fact)
}

/// `src/: a b` becomes `src/a` and `src/b`, a line under a file's name gets that in front, and `a.c:3,9` is two places.
fn spelled_out(text: &str) -> String {
    let (mut all, mut file) = (Vec::new(), "");
    for line in text.lines() {
        let entry = line.trim_start();
        if !entry.contains(' ') || entry.starts_with("[in ") {
            file = entry.trim_start_matches("[in ").trim_end_matches([':', ']']);
        } else {
            all.push(format!("{file}:{entry}"));
        }
        let mut folder = "";
        for word in line.split(' ') {
            if word.ends_with("/:") {
                folder = &word[..word.len() - 1];
                continue;
            }
            let (name, places) = word.split_once(':').unwrap_or((word, ""));
            all.extend(places.split(',').map(|place| format!("{folder}{name}:{place}")));
        }
    }
    all.join("\n")
}
