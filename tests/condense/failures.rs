//! Finding the cause in a long failing output: its parts, failures with one cause, and tools with no format.

use rtk_like::unstable::estimate_tokens;

use crate::run::{Run, assert_holds, lines, word};
use crate::samples::{keeps, samples};

const EXIT: &str = "##[error]Process completed with exit code 1.\n";

/// Lines that nothing can fold.
fn chatter(count: usize) -> String {
    lines(count, |n| format!("moved {} from {} to {}", word(n % 37), word(n % 41), word(n % 43)))
}

fn step(command: &str, output: &str) -> String {
    format!("##[group]Run {command}\n##[endgroup]\n{output}")
}

fn ci_log(steps: &[String]) -> String {
    let log: String = steps.concat().lines().map(|line| format!("2026-01-22T03:01:03.5147460Z {line}\n")).collect();
    failed("gh run view 7 --log", &log)
}

fn failed(command: &str, output: &str) -> String {
    Run::new(command, output).exit(Some(1)).text()
}

#[track_caller]
fn assert_within(text: &str, tokens: u64) {
    assert!(estimate_tokens(text.as_bytes()) < tokens, "{text}");
}

#[test]
fn beside_a_step_that_failed_those_that_passed_are_one_line() {
    let failing = step("make check", &format!("{}schema.sql is out of date\n{EXIT}", chatter(45)));
    let clean_up = format!("Post job cleanup.\n{}", chatter(30));
    let text = ci_log(&[step("npm ci", &chatter(200)), step("make", &chatter(200)), failing, clean_up]);
    assert_holds(&text, &["2 steps with no error: npm ci, make]\n##[group]Run make check\n", &chatter(45), EXIT]);
    assert_within(&text, 600);
}

#[test]
fn a_step_that_passed_is_one_line_however_many_windows_it_fills() {
    let text = ci_log(&[step("make", &chatter(50_000)), step("make check", &format!("no schema.sql\n{EXIT}"))]);
    assert_holds(&text, &["1 step with no error: make]\n##[group]Run make check\nno schema.sql\n"]);
    assert_within(&text, 100);
}

#[test]
fn a_step_that_only_passes_on_a_verdict_does_not_hide_the_step_that_gave_it() {
    let tests = step("make check || true", &format!("{}ERROR: 3 is not 4\n{}", chatter(20), chatter(20)));
    assert_holds(&ci_log(&[tests, step("test ! -e failed", EXIT)]), &["ERROR: 3 is not 4\n", EXIT]);
}

#[test]
fn where_nothing_failed_no_step_is_summed_up() {
    assert_holds(&ci_log(&[step("make", &chatter(30)), step("make size", "41 kB\n")]), &[&chatter(30), "41 kB"]);
}

#[test]
fn an_error_deep_inside_a_huge_step_keeps_the_lines_around_it() {
    let error = "loading fixtures\nerror: table orders has no column total\nhint: run the migrations\n";
    let text = ci_log(&[step("make check", &format!("{0}{error}{0}{EXIT}", chatter(40_000)))]);
    assert_holds(&text, &[error, EXIT]);
    assert_within(&text, 2500);
}

#[test]
fn the_parts_of_a_build_that_passed_are_named_beside_the_one_that_failed() {
    let (noise, cause) = (chatter(40), "schema.sql is out of date");
    let keyed = |key: &str, text: &str| text.lines().map(|line| format!("{key} {line}\n")).collect::<String>();
    let docker = format!(
        "#0 building with \"default\" instance using docker driver\n\n#5 [2/3] RUN make\n{}#5 DONE 1.0s\n\n\
         #6 [3/3] RUN make check\n#6 0.1 {cause}\n#6 ERROR: process \"make check\" did not complete successfully\n",
        keyed("#5 0.2", &noise)
    );
    let gradle = format!(
        "> Task :api:generate\n{noise}\n> Task :api:verify FAILED\n{cause}\n\n\
         FAILURE: Build failed with an exception.\n\nBUILD FAILED in 2s\n"
    );
    let bazel = format!(
        "INFO: Analyzed 2 targets (0 packages loaded).\nINFO: From Executing genrule //api:gen:\n{noise}\
         ERROR: /w/api/BUILD:3:8: Executing genrule //api:verify failed: (Exit 1)\n{cause}\n"
    );
    let hooks =
        format!("format......Passed\n- hook id: format\n{noise}verify......Failed\n- hook id: verify\n{cause}\n");
    for (command, output, note) in [
        ("docker build .", docker, "1 step DONE or CACHED: [2/3] RUN make"),
        ("./gradlew build", gradle, "1 task with no error: :api:generate"),
        ("bazel build //...", bazel, "1 action with no error printed: Executing genrule //api:gen"),
        ("pre-commit run -av", hooks, "1 hook Passed: format"),
    ] {
        let text = failed(command, &output);
        assert_holds(&text, &[note, cause]);
        assert!(!text.contains("moved"), "{text}");
    }
}

fn jest_failure(name: &str, error: &str) -> String {
    format!(
        "  ● cart › {name}\n\n    {error}\n\n      at connect (src/db.js:8:11)\n      at Object.<anonymous> (cart.test.js:4:3)\n\n"
    )
}

fn jest(failures: &[String]) -> String {
    let count = failures.len();
    failed(
        "npx jest",
        &format!(
            "FAIL ./cart.test.js\n{}Test Suites: 1 failed, 1 total\nTests: {count} failed, {count} total\n",
            failures.concat()
        ),
    )
}

#[test]
fn failures_with_one_cause_are_given_once_and_then_by_name() {
    const REFUSED: &str = "Error: connect ECONNREFUSED 127.0.0.1:5432";
    let mut failures: Vec<_> = (0..150).map(|n| jest_failure(&word(n), REFUSED)).collect();
    failures.insert(140, jest_failure("rounds", "TypeError: total is not a function"));
    let text = jest(&failures);
    assert_holds(
        &text,
        &[
            failures[0].trim_end(),
            failures[140].trim_end(),
            "  150 with Error: connect ECONNREFUSED 127.0.0.1:5432 (first at src/db.js:8)\n",
        ],
    );
    (0..150).for_each(|n| assert_holds(&text, &[&format!(" cart › {}\n", word(n))]));
    assert_eq!(text.matches("src/db.js:8:11").count(), 2, "{text}");
}

#[test]
fn a_retry_is_no_new_cause() {
    let text = jest(&vec![jest_failure("saves", "Error: socket hang up"); 90]);
    assert_holds(&text, &["this is reported 89 more times: Error: socket hang up]"]);
    assert_within(&text, 200);
}

#[test]
fn assertions_with_other_values_are_other_causes() {
    let error =
        |n: usize| format!("Error: expect(received).toBe(expected)\n    Expected: {n}\n    Received: {}", n * 7);
    let text = jest(&(0..60).map(|n| jest_failure(&word(n), &error(n))).collect::<Vec<_>>());
    (0..60).for_each(|n| assert_holds(&text, &[&error(n)]));
}

#[test]
fn of_more_causes_than_fit_those_that_are_alike_are_counted() {
    let missing =
        |n: usize| jest_failure(&word(n), &format!("Error: ENOENT: no such file, open 'data/{}.csv'", word(n)));
    let mut failures: Vec<_> = (0..400).map(missing).collect();
    failures.insert(390, jest_failure("rounds", "TypeError: total is not a function"));
    let text = jest(&failures);
    assert_holds(&text, &[failures[390].trim_end(), "399 more failed with an error like that of cart › ka:"]);
    assert_within(&text, 500);
}

#[test]
fn with_every_format_off_one_budget_keeps_the_facts_of_the_samples_among_passes_debug_logs_and_set_up() {
    let routine = |n: usize| {
        let (name, other) = (word(n), word(n * 7));
        format!("  ✓ {name} throws an error\n10:15:00 DEBUG {name} failed over to {other}\nUnpacking {other} in {name}")
    };
    let (routine, off) = (lines(150, routine), every_format_off());
    let (mut facts, mut faults) = (0, Vec::new());
    for sample in samples().iter().filter(|sample| sample.exit_code != 0 && !sample.exact) {
        let text = Run::new("./check", format!("{routine}{}{routine}", sample.output)).table(&off).exit(Some(1)).text();
        assert!(text.len() < sample.output.len() + routine.len(), "nothing was cut around {}", sample.file);
        facts += sample.keep.len();
        let lost = sample.keep.iter().filter(|fact| sample.output.contains(*fact) && !keeps(&text, fact));
        faults.extend(lost.map(|fact| format!("{} lost {fact:?}", sample.file)));
    }
    // Some samples are several budgets long themselves.
    assert!(faults.len() * 100 <= facts, "of {facts} facts:\n{}", faults.join("\n"));
}

fn every_format_off() -> String {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/rewrites/tools")).unwrap();
    let tables = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap().parse::<toml::Table>());
    let formats = tables.filter_map(|table| table.unwrap().remove("format")?.as_array().cloned()).flatten();
    format!("disable = {}", toml::Value::Array(formats.map(|format| format["id"].clone()).collect()))
}

#[test]
fn in_an_uncoloured_report_the_escapes_of_a_value_stay_and_those_of_the_comparison_go() {
    let error = "Error: expected \"\x1b[1mred\x1b[0m\"\n\x1b[32m- Expected\x1b[39m\n\x1b[31m+ Received\x1b[39m";
    let text = jest(&[lines(90, |n| format!("    ✓ {}", word(n))), jest_failure("paints", error)]);
    assert_holds(&text, &["expected \"\x1b[1mred\x1b[0m\"\n- Expected\n+ Received\n"]);
}

#[test]
fn a_failing_commands_output_under_a_kilobyte_passes_whole() {
    let output = lines(30, |n| format!("test cart::{} ... ok", word(n)));
    assert_eq!(failed("cargo test", &output), output);
    assert!(Run::new("cargo test", &output).condensed().is_some());
}

#[test]
fn hundreds_of_failures_with_two_causes_take_a_few_hundred_tokens() {
    let error = |n: usize| format!("TypeError: session.{} is not a function", ["quiet", "currency"][n % 2]);
    let text = jest(&(0..900).map(|n| jest_failure(&word(n), &error(n))).collect::<Vec<_>>());
    assert_holds(&text, &[&format!("  450 with {}", error(0)), &format!("  450 with {}", error(1)), "and 444 more\n"]);
    assert_within(&text, 500);
}

#[test]
fn a_log_of_unknown_structure_keeps_each_failed_test_and_the_last_words_before_each_failing_exit() {
    let passes = lines(900, |n| format!("[+] {} 3ms", word(n)));
    let (first, second) = ("[-] rounds 4ms\n  wanted 1799\n", "sums *** FAILED ***\n");
    let last_words = "vendor/lz4 has no licence\nlicences exited with 2\n";
    let output =
        format!("{passes}{first}{passes}{second}{passes}tests exited with 1\n{0}{last_words}{0}", chatter(900));
    let text = failed("./ci.sh", &output);
    assert_holds(&text, &[first, second, last_words]);
    assert_within(&text, 2400);
}

#[test]
fn far_past_the_budget_the_middle_is_skimmed_and_keeps_its_error_and_its_rare_lines() {
    let routine = lines(40_000, |n| format!("10:00:00 INFO GET /items/{} 200 {}ms", n % 900, 20 + n % 70));
    let odd =
        ["10:00:00 INFO rates reloaded\n", "10:00:00 INFO GET /items/7 503 31ms\n", "10:00:00 ERROR no rate for GBP\n"];
    let text = Run::new(
        "./job",
        format!("{routine}{}{routine}", odd.join(&lines(900, |_| "10:00:00 INFO GET /items/1 200 20ms".to_owned()))),
    )
    .text();
    assert_holds(&text, &odd);
    assert_within(&text, 2400);
}

#[test]
fn the_command_that_failed_stays_with_its_folder() {
    let commands = lines(40, |n| format!("cc -O2 -Ivendor -c -o {0}.o {0}.c", word(n)));
    let output = format!(
        "make[1]: Entering directory '/src/radio'\nmake[1]: Entering directory '/src/flash'\n{commands}\
         cc -O2 -c -o pack.o pack.c\npack.c:2:10: fatal error: lz4.h: No such file or directory\n\
         make[1]: *** [Makefile:9: pack.o] Error 1\nmake[1]: Leaving directory '/src/radio'\n"
    );
    let facts = [
        "Entering directory '/src/radio'",
        "[40 compile commands]\ncc -O2 -c -o pack.o pack.c\n",
        "Leaving directory '/src/radio'",
    ];
    assert_holds(&failed("make -j2", &output), &facts);
}

#[test]
fn exceptions_that_a_passing_run_logged_are_chatter() {
    let logged =
        lines(200, |n| format!("db.SchemaException: no table {}\n\tat shop.Schema.drop(Schema.java:9)\n", word(n)));
    let text = Run::new("mvn test", format!("{logged}[INFO] BUILD SUCCESS\n")).text();
    assert!(!text.contains("failed") && text.ends_with("BUILD SUCCESS\n"), "{text}");
    assert_within(&text, 2400);
}

#[test]
fn a_failed_output_of_under_four_budgets_is_a_log_only_if_it_tells_of_a_failing_exit() {
    assert_eq!(failed("./check", &chatter(750)), chatter(750));
    let last_words = "vendor/lz4 has no licence\nlicences exited with 2\n";
    let text = failed("./ci.sh", &format!("{}{last_words}{}", chatter(700), chatter(50)));
    assert_holds(&text, &[last_words]);
    assert_within(&text, 2200);
}

/// pytest's report of this many failures, each with the lines that `body` gives for its number.
fn pytest_failures(count: usize, title: impl Fn(usize) -> String, body: impl Fn(usize) -> String) -> String {
    let reports = lines(count, |n| format!("{0} {1} {0}\n{2}", "_".repeat(30), title(n), body(n)));
    failed("pytest -q", &format!("{0} FAILURES {0}\n{reports}{count} failed in 1.61s\n", "=".repeat(35)))
}

#[test]
fn what_only_one_of_many_tests_with_the_same_error_printed_stays() {
    let body = |n: usize| {
        let printed = if n == 41 { "No space left on device" } else { "unknown option --fast" };
        let title = format!("{0} Captured stderr call {0}", "-".repeat(29));
        format!("lib.py:3: in run\n    run_tool()\nE   ToolError: it ended badly\n{title}\n{printed}")
    };
    let text = pytest_failures(60, |n| format!("test_{}", word(n)), body);
    assert_holds(&text, &["60 with ToolError", &format!("test_{} printed:]\nNo space left on device\n", word(41))]);
    assert_eq!(text.matches("unknown option").count(), 1, "{text}");
}

#[test]
fn the_odd_case_of_a_test_with_parameters_is_a_cause_of_its_own() {
    let body = |n: usize| format!("test_a.py:5: in test_p\nE   assert {} == 200", if n == 191 { 500 } else { 401 });
    let text = pytest_failures(300, |n| format!("test_p[{n}]"), body);
    assert_holds(&text, &["299 with assert 401 == 200", "1 with assert 500 == 200", "_ test_p[191] _"]);
}

#[test]
fn errors_that_the_tool_has_cut_short_are_alike_and_never_the_same() {
    let row = |n: usize| {
        format!("FAILED a.py::test_{} - AttributeError: 'S' has no {}...", word(n), &"attribute"[..4 + n % 3])
    };
    let text = failed(
        "pytest -q --tb=no",
        &format!("== short test summary info ==\n{}150 failed in 0.15s\n", lines(150, row)),
    );
    assert_holds(&text, &["150 with an error like AttributeError"]);
}

#[test]
fn a_failure_that_a_summary_reports_again_is_counted_once() {
    let report = |n: usize| {
        let error = if n == 7 {
            "RangeError [ERR_RANGE]: values differ:\n  1809 !== 1799"
        } else {
            "TypeError [Error]: no cart"
        };
        format!("✖ adds {} (0.{n}ms)\n  {error}\n      at TestContext.<anonymous> (/app/a.test.js:{n}:24)\n", word(n))
    };
    let summary = lines(60, |n| format!("test at a.test.js:{n}:1\n{}", report(n)));
    let output = format!("{}ℹ tests 60\nℹ pass 0\nℹ fail 60\n\n✖ failing tests:\n\n{summary}", lines(60, report));
    let causes =
        ["  59 with TypeError [Error]: no cart (", "  1 with RangeError [ERR_RANGE]: values differ: 1809 !== 1799 ("];
    let text = failed("node --test", &output);
    assert_holds(&text, &causes);
    assert!(!text.contains("with an error like"), "{text}");
}

#[test]
fn in_a_failed_log_that_repeats_itself_a_line_of_other_words_stays_though_it_sounds_calm() {
    let clean_up = lines(300, |n| format!("rm: cannot remove tmp/{}: busy", word(n % 37)));
    let cause = "your lockfile wants bcmath, which is absent\n";
    let text = failed("./ci.sh", &format!("{}{cause}{}{clean_up}", chatter(1200), chatter(200)));
    assert_holds(&text, &[cause]);
}

#[test]
fn like_errors_are_counted_by_a_status_and_not_by_an_id() {
    let status = |n: usize| {
        if n == 67 {
            403
        } else if n < 81 {
            500
        } else {
            404
        }
    };
    let case = |n: usize| {
        format!("    --- FAIL: TestAPI/u{n} (0.00s)\n        a_test.go:6: GET /users/{n} gave {}", status(n))
    };
    let text =
        failed("go test ./...", &format!("--- FAIL: TestAPI (0.00s)\n{}FAIL\nFAIL\tshop\t0.011s\n", lines(120, case)));
    assert_holds(
        &text,
        &["80 with an error like GET /users/0 gave 500", "39 with an error like GET /users/81 gave 404"],
    );
    assert_holds(&text, &["1 with GET /users/67 gave 403"]);
}

#[test]
fn of_many_long_diffs_the_odd_one_stays_and_so_does_the_verdict() {
    let report = |n: usize| {
        let same = lines(8, |key| format!("    \"{}\": 1,", word(key)));
        let role = if n == 27 { "root" } else { "guest" };
        format!(
            " FAIL  a.test.js > case {n}\nError: Snapshot `case {n}` mismatched\n\n{same}-   \"admin\"\n+   \"{role}\"\n\n ❯ a.test.js:{n}:16\n"
        )
    };
    let progress = lines(40, |n| format!("   × case {n} 3ms\n     → Snapshot `case {n}` mismatched"));
    let verdict = " Test Files  1 failed (1)\n      Tests  40 failed (40)\n";
    let text = failed("vitest run", &format!(" RUN  v2.1.9 /app\n{progress}\n{}{verdict}", lines(40, report)));
    assert_holds(&text, &["  39 with an error like", "+   \"root\"", verdict]);
    assert_eq!(text.matches('×').count(), text.matches('→').count(), "{text}");
    assert_within(&text, 1500);
}

#[test]
fn a_name_under_a_numbered_title_is_the_tests_name() {
    let report = |n: usize| {
        format!("{:3}) Error:\nShopTest#test_{}:\nKeyError: no port\n    t.rb:{n}:in 'run'\n", n + 1, word(n))
    };
    let text = failed(
        "ruby t.rb",
        &format!("{}110 runs, 0 assertions, 0 failures, 110 errors, 0 skips\n", lines(110, report)),
    );
    assert_holds(&text, &["110 with KeyError: no port", &format!("ShopTest#test_{}", word(105))]);
}
