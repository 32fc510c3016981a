//! What happens to output that no format or shape knows: repeats, the budget, the intent, flushes.

use rtk_like::unstable::estimate_tokens;

use crate::run::{Run, assert_holds, lines, word};

/// Lines that share no template, with `odd` in the middle of them.
fn unlike_lines_around(odd: &str) -> String {
    let line = |n: usize| format!("moved {} from {} to {}", word(n % 37), word(n % 41), word(n % 43));
    format!("{}{odd}\n{}", lines(1500, line), lines(1500, |n| line(n + 1500)))
}

fn log_around(odd: &str) -> String {
    let line = |n: usize| {
        format!("2026-03-02 10:{:02}:{:02} INFO GET /api/{}/{n} 200 {}ms", n / 60, n % 60, word(n % 7), 20 + n * 7 % 90)
    };
    format!("{}{odd}\n{}", lines(300, line), lines(300, |n| line(n + 300)))
}

fn tokens(text: &str) -> u64 {
    estimate_tokens(text.as_bytes())
}

#[test]
fn small_and_unrecognised_output_passes_unchanged() {
    assert_eq!(Run::new("./job", "").condensed(), None);
    assert_eq!(Run::new("./job", "\x1b[32mok\x1b[0m\n").condensed(), None);
    assert_eq!(Run::new("./job", lines(80, |n| format!("{} says {}", word(n), word(n * 7)))).condensed(), None);
}

#[test]
fn numbers_that_could_be_results_are_not_folded_within_the_budget() {
    assert_eq!(Run::new("./train", lines(40, |n| format!("epoch {n} loss 0.{}", 997 - n * n / 3))).condensed(), None);
    assert_eq!(Run::new("./query", lines(40, |n| format!("found order {}", 1000 + n * n))).condensed(), None);
}

#[test]
fn over_the_budget_progress_keeps_its_ends_and_a_step_that_was_skipped() {
    let output = |count| lines(count, |n| format!("Applied migration {}", n + usize::from(n >= 40)));
    assert_eq!(Run::new("./job", output(90)).condensed(), None);
    let text = Run::new("./job", output(900)).text();
    assert_holds(
        &text,
        &["Applied migration 0\n[… lines 2-39 hidden", "migration 39\nApplied migration 41\n[…", "migration 900\n"],
    );
    assert!(tokens(&text) < 150, "{text}");
}

#[test]
fn a_folded_log_keeps_a_changed_value_a_shift_in_level_and_the_record_that_an_error_names() {
    let line = |n: usize| match n {
        700 => "10:00:00 ERROR job 7f3a50 was lost".to_owned(),
        _ if n.is_multiple_of(10) => format!("10:00:00 INFO pool_size={}", if n >= 400 { 2 } else { 20 }),
        _ => format!("10:00:00 INFO job 7f3a{} took {}ms", n - 1, n * 7 % 20 + if n >= 455 { 900 } else { 30 }),
    };
    let text = Run::new("./job", lines(900, line)).text();
    assert_holds(&text, &["pool_size=2\n", "job 7f3a454 took 905ms", "job 7f3a50 took", "job 7f3a50 was lost"]);
    assert!(tokens(&text) < 800, "{text}");
}

#[test]
fn a_repeated_line_and_a_repeated_cycle_are_counted() {
    assert_eq!(
        Run::new("./job", "waiting for the lock\n".repeat(50)).text(),
        "waiting for the lock\n[… the line above, 49 more times]\n"
    );
    let text = Run::new("./job", "asking the primary\nasking the replica\n".repeat(20)).text();
    assert_eq!(text, "asking the primary\nasking the replica\n[… the 2 lines above, 19 more times]\n");
}

#[test]
fn a_log_keeps_a_rare_status_an_outlier_and_a_rare_line() {
    for odd in ["INFO GET /api/lo/300 503 31ms", "INFO GET /api/lo/300 200 48000ms", "INFO cache rebuilt from disk"] {
        let text = Run::new("tail -n 700 app.log", log_around(&format!("2026-03-02 10:05:00 {odd}"))).text();
        assert_holds(&text, &[odd, "like the line above]", "/599 200"]);
        assert!(tokens(&text) < 600, "{text}");
    }
}

#[test]
fn a_short_log_is_shown_line_by_line() {
    assert_eq!(
        Run::new("tail -20 app.log", lines(20, |n| format!("2026-03-02 10:00:{n:02} INFO job {} done", n * n)))
            .condensed(),
        None
    );
}

#[test]
fn the_budget_keeps_the_ends_and_an_error_and_marks_each_cut_with_its_lines() {
    let output = unlike_lines_around("error: disk on fire");
    let condensed = Run::new("./job", &output).condensed().unwrap();
    let text = String::from_utf8(condensed.text).unwrap();
    assert_holds(&text, &["error: disk on fire"]);
    assert!((6000..8800).contains(&tokens(&text)));

    // Putting each marked range back must give the original.
    let original: Vec<_> = output.lines().collect();
    let mut restored = Vec::new();
    for line in text.lines() {
        match line.strip_prefix("[… lines ").and_then(|range| range.strip_suffix(" hidden]")?.split_once('-')) {
            Some((from, to)) => restored.extend(&original[from.parse::<usize>().unwrap() - 1..to.parse().unwrap()]),
            None => restored.push(line),
        }
    }
    assert_eq!(restored, original);
    assert_eq!(
        condensed.hidden_lines as usize,
        original.len() - text.lines().filter(|line| !line.starts_with('[')).count()
    );
}

#[test]
fn a_buried_failure_survives_without_an_alarming_word() {
    let odd = "digest differs from manifest, kept old copy";
    assert_holds(&Run::new("./job", unlike_lines_around(odd)).text(), &[odd]);
}

#[test]
fn the_budget_can_be_changed() {
    let size = |budget| tokens(&Run::new("./job", unlike_lines_around("")).budget(budget).text());
    assert!(size(300) < 1400 && size(4000) > 12_000);
}

#[test]
fn a_line_that_the_intent_names_survives_formats_folding_and_the_budget() {
    let passes = lines(200, |n| format!("test cart::case_{n} ... ok"));
    let cases = [
        (passes, "does cart::case_117 run?", "test cart::case_117 ... ok"),
        (log_around(""), "look for \"/412 200\"", "/412 200"),
        (unlike_lines_around("moved ka from lo to mi_7"), "where did mi_7 go", "to mi_7"),
    ];
    for (output, intent, fact) in cases {
        assert!(!Run::new("./job", &output).text().contains(fact), "{fact}");
        assert_holds(&Run::new("./job", &output).intent(intent).text(), &[fact]);
    }
}

#[test]
fn counts_add_up_across_windows() {
    let text = Run::new("./job", "test api::case ... ok\n".repeat(40_000) + "error: disk on fire\n").text();
    assert_eq!(text, "[40000 tests ok]\nerror: disk on fire\n");
    assert_eq!(Run::new("yes", "y\n".repeat(40_000)).text(), "y\n[… the line above, 39999 more times]\n");
}

#[test]
fn invalid_text_does_not_hide_the_lines_around_it() {
    let output = [lines(3000, |n| format!("item {n} done")).as_bytes(), b"bad \xff\xfe byte\nerror: end\n"].concat();
    assert_holds(&Run::new("./job", output).text(), &["bad \u{fffd}\u{fffd} byte\nerror: end\n"]);
}

fn text_of(condensed: Option<Vec<u8>>, pushed: &str) -> String {
    condensed.map_or_else(|| pushed.to_owned(), |text| String::from_utf8(text).unwrap())
}

#[test]
fn a_flush_gives_a_partial_line_and_remembers_an_open_failure() {
    Run::new("./job", "").with_condenser(|mut condenser| {
        let first = lines(30, |n| format!("test case_{n} ... ok")) + "---- slow stdout ----\nPassword: ";
        condenser.push(first.as_bytes());
        assert_eq!(text_of(condenser.flush(), &first), "[30 tests ok]\n---- slow stdout ----\nPassword: ");
        condenser.push(lines(30, |n| format!("test printed_{} ... ok", word(n))).as_bytes());
        assert_eq!(condenser.finish(Some(101)).0, None);
    });
}

#[test]
fn many_flushes_share_a_bounded_allowance_and_the_end_is_still_reported() {
    let (flushed, last) = Run::new("./job", "").with_condenser(|mut condenser| {
        let mut flushed = String::new();
        for round in 0..400 {
            let mut pushed = lines(20, |n| format!("moved {} to {}", word(round * 20 + n), word(round)));
            if round == 300 {
                pushed.push_str("error: the replica is gone\n");
            }
            condenser.push(pushed.as_bytes());
            flushed += &text_of(condenser.flush(), &pushed);
        }
        condenser.push(b"3 of 8000 were left behind\n");
        (flushed, text_of(condenser.finish(Some(1)).0, ""))
    });
    assert!(tokens(&flushed) < 20_000, "{}", tokens(&flushed));
    assert_holds(&flushed, &["error: the replica is gone", "still running"]);
    assert_holds(&last, &["error: the replica is gone", "3 of 8000 were left behind"]);
}

#[test]
fn rows_of_a_time_and_figures_are_data() {
    let output = lines(200, |n| format!("2026-04-01 {:02}:00:00   {}.27   {}", n % 24, n * 7 % 9, n * 13 % 90));
    assert_eq!(Run::new("python river.py", output).condensed(), None);
}

#[test]
fn records_of_a_rare_level_stay_in_a_language_that_no_list_has() {
    let line = |n: usize| {
        format!("10:00:00 {} paketti {} käsitelty", if n % 40 == 9 { "virhe" } else { "tieto" }, 7000 + n * 7 % 997)
    };
    let text = Run::new("./job", lines(400, line)).text();
    (9..400).step_by(40).for_each(|n| assert_holds(&text, &[&line(n)]));
    assert!(tokens(&text) < 1000, "{text}");
}

#[test]
fn over_the_budget_the_numbered_steps_of_any_tool_are_counted() {
    let output = lines(400, |n| format!("[{n:3} of 400] Compiling {}", word(n)));
    assert!(tokens(&Run::new("cabal build", output).text()) < 200);
}
