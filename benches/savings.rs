//! Tokens saved and facts kept on the sample outputs, marker included, counted with o200k_base.

mod home;
#[path = "../tests/samples/mod.rs"]
mod samples;

use home::{BINARY, Home};
use samples::{keeps, samples, tokens};

fn main() {
    let (home, samples) = (Home::new(), samples());
    let (mut before, mut after, mut facts, mut kept, mut shares) = (0, 0, 0, 0, Vec::new());
    for sample in &samples {
        let flags = [format!("--command={}", sample.command), format!("--exit-code={}", sample.exit_code)];
        let shown = home.run(&[BINARY, "condense", &flags[0], &flags[1]], sample.output.as_bytes()).stdout;
        let shown = String::from_utf8_lossy(&shown);
        let (old, new) = (tokens(&sample.output), tokens(&shown));
        (before, after) = (before + old, after + new);
        facts += sample.keep.len();
        kept += sample.keep.iter().filter(|fact| shown == sample.output || keeps(&shown, fact)).count();
        if old >= 200 && !sample.exact {
            shares.push(100.0 - 100.0 * new as f64 / old as f64);
        }
    }
    println!(
        "{} samples: {before} tokens became {after}, {:.1}% saved",
        samples.len(),
        100.0 - 100.0 * after as f64 / before as f64
    );
    println!(
        "mean of the {} with 200 tokens or more: {:.1}%",
        shares.len(),
        shares.iter().sum::<f64>() / shares.len() as f64
    );
    println!("facts kept: {kept} of {facts}");
}
