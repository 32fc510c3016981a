//! How fast output is condensed, at two sizes to show that time grows linearly, and what a small
//! output costs. Run with `cargo bench --bench throughput`, optionally followed by a workload's name.

use std::fmt::Write;
use std::hint::black_box;
use std::time::{Duration, Instant};

use rtk_like::unstable::{Condenser, Hint, Options, Table};

const SMALL: usize = 10_000_000;
const PIPE_CHUNK: usize = 64 << 10;
const WORDS: [&str; 8] = ["account", "basket", "catalog", "delivery", "export", "invoice", "ledger", "refund"];

/// Writes the line with this number, given some bits that look random.
type Workload = fn(&mut String, usize, usize) -> std::fmt::Result;

const WORKLOADS: &[(&str, Workload)] = &[
    ("cargo test", |out, n, r| writeln!(out, "test {}::tests::handles_case_{n} ... ok", WORDS[r % 8])),
    ("pytest -v", |out, n, r| writeln!(out, "tests/test_{}.py::test_case_{n} PASSED {:>20}", WORDS[r % 8], "[ 42%]")),
    ("go test -v", |out, n, _| writeln!(out, "=== RUN   TestHandlesCase{n}\n--- PASS: TestHandlesCase{n} (0.00s)")),
    ("plain log", |out, n, r| {
        let (minute, second) = (n / 60 % 60, n % 60);
        writeln!(
            out,
            "2026-09-21 14:{minute:02}:{second:02},{:03} INFO  [worker] {} job {n} finished in {}ms",
            r % 1000,
            WORDS[r % 8],
            r % 181
        )
    }),
    ("JSON log", |out, n, r| {
        let time = format_args!("2026-09-21T14:{:02}:{:02}Z", n / 60 % 60, n % 60);
        writeln!(
            out,
            r#"{{"ts": "{time}", "level": "info", "msg": "{} saved", "request_id": "0{r:011x}", "duration_ms": {}}}"#,
            WORDS[r % 8],
            r % 181
        )
    }),
    ("unlike lines", |out, _, r| {
        (0..7).try_for_each(|word| write!(out, "{} ", WORDS[(r >> (word * 3)) % 8]))?;
        writeln!(out)
    }),
];

fn generate(workload: Workload, size: usize) -> String {
    let mut output = String::with_capacity(size + 200);
    for number in 0.. {
        if output.len() >= size || workload(&mut output, number, number.wrapping_mul(0x9e37_79b9) >> 7).is_err() {
            break;
        }
    }
    output
}

/// The best of several runs, since the machine may be busy with other work.
fn time(output: &str, runs: usize) -> Duration {
    let (table, hint) = (Table::builtin(), Hint::default());
    let once = |_| {
        let start = Instant::now();
        let mut condenser = Condenser::new(&table, Options { hint: &hint, intent: None, budget: 2000 });
        output.as_bytes().chunks(PIPE_CHUNK).for_each(|chunk| condenser.push(chunk));
        black_box(condenser.finish(Some(0)));
        start.elapsed()
    };
    (0..runs).map(once).min().unwrap_or_default()
}

fn main() {
    let chosen = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let status = "On branch main\nChanges not staged for commit:\n  (use \"git add <file>...\" to update what will be committed)\n  \
        (use \"git restore <file>...\" to discard changes in working directory)\n\tmodified:   a.txt\n\nUntracked files:\n  \
        (use \"git add <file>...\" to include in what will be committed)\n\tnew1.txt\n\tnew2.txt\n\tnew3.txt\n\n\
        no changes added to commit (use \"git add\" and/or \"git commit -a\")\n";
    println!("git status, {} bytes: {:.0?} at first, then {:.0?}\n", status.len(), time(status, 1), time(status, 100));
    println!("{:14} {:>12} {:>12} {:>12}", "", "10 MB", "100 MB", "time ratio");
    for (name, workload) in WORKLOADS.iter().filter(|(name, _)| name.contains(&chosen)) {
        let [small, large] = [SMALL, SMALL * 10].map(|size| time(&generate(*workload, size), 3).as_secs_f64());
        let speed = |size: usize, seconds: f64| format!("{:.0} MB/s", size as f64 / 1e6 / seconds);
        println!("{name:14} {:>12} {:>12} {:>12.1}", speed(SMALL, small), speed(SMALL * 10, large), large / small);
    }
}
