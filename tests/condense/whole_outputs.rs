//! Whole outputs of real tools keep their facts and get shorter, counted by the real tokenizer.

use rtk_like::unstable::estimate_tokens;

use crate::run::{Condensed, Run};
use crate::samples::{Sample, keeps, samples, tokens};

/// A marker with an id that costs as many tokens as one can.
const MARKER: &str = "[1000 lines hidden: rtk-like show a1b2c3d4e5]\n";

impl Sample {
    fn run(&self) -> Run {
        Run::new(&self.command, &self.output).exit(Some(self.exit_code)).room(self.room)
    }
}

/// The samples, and then each with the line ends of Windows.
fn samples_of_both_platforms() -> impl Iterator<Item = Sample> {
    let with_crlf = |sample: Sample| {
        let output = sample.output.replace("\r\n", "\n").replace('\n', "\r\n");
        Sample { file: format!("{} with CRLF", sample.file), output, ..sample }
    };
    samples().into_iter().chain(samples().into_iter().map(with_crlf))
}

/// After a change of the condenser, `INSTA_UPDATE=always cargo test --test condense` writes the snapshots anew.
#[test]
fn every_sample_reads_as_its_snapshot() {
    for sample in samples() {
        let text = match sample.run().condensed() {
            Some(Condensed { text, hidden_lines, loss }) => {
                format!("{}({hidden_lines} lines hidden; loss: {loss:?})", String::from_utf8_lossy(&text))
            }
            None => "(unchanged)".to_owned(),
        };
        let name = sample.file.trim_end_matches(".txt").replace('/', "__");
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, text);
        });
    }
}

#[test]
fn every_sample_keeps_its_facts() {
    let mut faults = Vec::new();
    for sample in samples_of_both_platforms() {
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
    assert!(all_after * 100 < all_before * 40, "{all_before} tokens became {all_after}");
}

#[test]
fn the_estimate_of_tokens_is_within_a_twentieth_over_all_samples() {
    let samples = samples();
    let real: usize = samples.iter().map(|sample| tokens(&sample.output)).sum();
    let estimate: u64 = samples.iter().map(|sample| estimate_tokens(sample.output.as_bytes())).sum();
    assert!((0.95..1.05).contains(&(estimate as f64 / real as f64)), "estimated {estimate} for {real}");
}
