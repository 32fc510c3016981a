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

/// A line under a file's or a folder's name gets that in front, and `a.c: lines 3, 9` is two places.
fn spelled_out(text: &str) -> String {
    let (mut all, mut heading) = (Vec::new(), "");
    for line in text.lines() {
        let listed = line.trim_start().split_once(": lines ").or(line.trim_start().split_once(": line "));
        if let Some((path, places)) = listed {
            all.extend(places.split(", ").map(|place| format!("{path}:{place}")));
        } else if (line.ends_with(':') && !line.contains(' ')) || line.starts_with("[in ") {
            heading = line.trim_start_matches("[in ").trim_end_matches([':', ']']);
        } else {
            all.extend([format!("{heading}:{line}"), format!("{heading}{line}")]);
        }
    }
    all.join("\n")
}
