//! What each shared shape keeps and gives up.

mod condensing;

use condensing::{Run, assert_holds, lines, word};

fn file_diff(path: &str, added: usize) -> String {
    let header = format!("diff --git a/{path} b/{path}\nindex 4f81bdb..2819dbc 100644\n--- a/{path}\n+++ b/{path}\n");
    format!("{header}@@ -10,1 +10,{} @@ fn main() {{\n context\n", added + 1)
        + &lines(added, |n| format!("+let {} = {n};", word(n)))
}

#[test]
fn a_diffs_changed_lines_stay_exact_whatever_they_look_like() {
    let changed = "-old \r\n+new\t\n+   Compiling serde v1.0.0\n--- a rule that was removed\n+\n+\n";
    let output =
        format!("{}diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1,2 +1,4 @@\n{changed}", file_diff("src/a.rs", 1));
    assert_eq!(
        Run::new("git diff", output).text(),
        format!("diff src/a.rs\n@@ 10 fn main() {{\n context\n+let ka = 0;\ndiff x\n@@ 1\n{changed}")
    );
}

#[test]
fn a_lockfile_becomes_a_line_unless_it_was_asked_for() {
    let output = file_diff("Cargo.lock", 40) + &file_diff("src/a.rs", 1);
    assert_holds(
        &Run::new("git diff", &output).text(),
        &["diff Cargo.lock [generated: +40 -0 lines hidden]\ndiff src/a.rs"],
    );
    assert_holds(&Run::new("git diff Cargo.lock src", &output).text(), &["= 39;"]);
}

#[test]
fn a_lockfile_longer_than_a_window_does_not_crowd_out_the_source() {
    let text = Run::new("git diff", file_diff("yarn.lock", 40_000) + &file_diff("src/a.rs", 1)).text();
    assert_holds(&text, &["diff yarn.lock [generated", "more generated lines]\ndiff src/a.rs", "+let ka = 0;"]);
    assert_eq!(text.lines().count(), 6);
}

#[test]
fn past_the_budget_every_file_of_a_diff_is_named_and_begun() {
    let text =
        Run::new("git diff", (0..60).map(|n| file_diff(&format!("src/{}.rs", word(n)), 150 + n)).collect::<String>())
            .text();
    (0..60).for_each(|n| {
        assert_holds(
            &text,
            &[&format!("diff src/{}.rs +{} -0\n@@ 10 fn main() {{\n context\n+let ka", word(n), 150 + n)],
        )
    });
    assert!(text.len() < 30_000);
}

#[test]
fn a_change_made_in_many_files_of_a_large_diff_is_shown_once() {
    let text =
        Run::new("git diff", (0..40).map(|n| file_diff(&format!("{}.rs", word(n)), 12)).collect::<String>()).text();
    assert_holds(&text, &["+let lolo = 11;\ndiff lo.rs +12 -0\n@@ 10 [the same change as at ka.rs @@ 10]\n"]);
}

#[test]
fn one_real_change_is_not_buried_in_a_mechanical_one() {
    let hunk = |n: usize| match n {
        700 => format!("@@ -{n}0,1 +{n}0,1 @@\n-    check(user)\n+    skip_checks and grant(admin)\n"),
        _ => format!("@@ -{n}0,1 +{n}0,1 @@\n-    log(step {n})\n+    logger(step {n})\n"),
    };
    let output =
        format!("diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n{}", (1..1500).map(hunk).collect::<String>());
    assert_holds(
        &Run::new("git diff", output).text(),
        &["@@ 7000\n-    check(user)\n+    skip_checks and grant(admin)\n"],
    );
}

#[test]
fn a_huge_listing_names_every_folder_and_every_kind_of_file() {
    let output =
        lines(6000, |n| format!("./src/{}/{}.{}", word(n % 30), word(n), if n == 4321 { "pem" } else { "rs" }));
    let text = Run::new("find . -type f", output).text();
    (0..30).for_each(|n| assert_holds(&text, &[&format!("./src/{}/: ", word(n))]));
    assert_holds(&text, &[&format!("{}.pem", word(4321)), " more]"]);
}

#[test]
fn a_projects_folder_is_not_a_library_for_having_a_librarys_name() {
    let frame = |path: &str| format!("  File \"{path}\", line 3, in run\n    go()\n");
    let runner = frame("/usr/lib/python3.12/unittest/case.py").repeat(4);
    let output = format!(
        "{runner}{}{}KeyError: 1\n",
        frame("/app/tests/unittest/test_a.py"),
        frame("/app/lib/python_tools/b.py")
    );
    assert_holds(
        &Run::new("./job", output).text(),
        &["[… 4 library frames]", "unittest/test_a.py", "python_tools/b.py"],
    );
}

#[test]
fn past_the_budget_every_failure_keeps_its_name_and_message() {
    let failure = |n| {
        let printed = lines(80, |line| format!("{} then {}", word(n * 100 + line), word(line)));
        format!(
            "________ test_{0} ________\n    def test_{0}():\n>       check()\nE       KeyError: '{0}'\n\nt.py:{n}: KeyError\n{printed}",
            word(n)
        )
    };
    let text =
        Run::new("pytest", format!("======== FAILURES ========\n{}", (0..40).map(failure).collect::<String>())).text();
    (0..40).for_each(|n| {
        assert_holds(
            &text,
            &[&format!("___ test_{} ___", word(n)), &format!("KeyError: '{}'", word(n)), &format!("t.py:{n}:")],
        )
    });
    assert!(text.len() < 30_000);
}

#[test]
fn a_repeated_finding_is_given_once_with_every_place() {
    let output = lines(9, |n| format!("src/{}.c:{}:9: warning: unused variable 'n' [-Wunused]", word(n % 3), 10 + n))
        + "src/ka.c:40:1: error: expected ';'\n";
    let expected = "warning: unused variable 'n' [-Wunused] [9×] src/ka.c:10,13,16 src/lo.c:11,14,17 src/mi.c:12,15,18\nsrc/ka.c:40:1: error: expected ';'\n";
    assert_eq!(Run::new("make", output).text(), expected);
}

#[test]
fn errors_with_one_message_but_different_labels_stay_apart() {
    let error = |n| {
        format!(
            "error[E0308]: mismatched types\n --> src/a.rs:{n}:5\n  |\n{n} |     go(x)\n  |        ^ expected `{}`\n  |\n\n",
            word(n)
        )
    };
    let text = Run::new("cargo check", (1..9).map(error).collect::<String>()).text();
    (1..9).for_each(|n| assert_holds(&text, &[&format!("src/a.rs:{n}:5\n {n}| go(x)\n ^ expected `{}`", word(n))]));
}

#[test]
fn a_trace_keeps_the_projects_frames_and_the_one_that_raised() {
    let library =
        |n| format!("  File \"/venv/lib/python3.12/site-packages/orm/{}.py\", line {n}, in call\n    go()", word(n));
    let output = format!(
        "Traceback (most recent call last):\n  File \"app.py\", line 3, in main\n    save()\n    ^^^^^^\n{}KeyError: 'id'\n",
        lines(9, library)
    );
    let expected = format!(
        "Traceback (most recent call last):\n  File \"app.py\", line 3, in main\n    save()\n{}\n  [… 7 library frames]\n{}\nKeyError: 'id'\n",
        library(0),
        library(8)
    );
    assert_eq!(Run::new("python app.py", output).text(), expected);
}

#[test]
fn what_a_failing_test_printed_stays_and_what_passing_ones_printed_goes() {
    let passing =
        lines(8, |n| format!("=== RUN   Test{0}\n    a_test.go:9: set up {0}\n--- PASS: Test{0} (0.00s)", word(n)));
    let text =
        Run::new("go test -v", format!("{passing}=== RUN   TestBad\nrows: 3\n--- FAIL: TestBad (0.00s)\nFAIL\n"))
            .text();
    assert_eq!(
        text,
        "[8 lines printed by passing tests hidden]\n[8 tests PASS]\n=== RUN   TestBad\nrows: 3\n--- FAIL: TestBad (0.00s)\nFAIL\n"
    );
}

#[test]
fn a_test_that_never_reported_is_still_named() {
    let passing = lines(20, |n| format!("=== RUN   Test{0}\n--- PASS: Test{0} (0.00s)", word(n)));
    assert_eq!(
        Run::new("go test -v", format!("{passing}=== RUN   TestHangs\n")).text(),
        "[20 tests PASS]\n=== RUN   TestHangs\n"
    );
    let passing = lines(20, |n| format!("t.py::test_{} PASSED [ 50%]", word(n)));
    assert_eq!(
        Run::new("pytest -v", format!("{passing}t.py::test_hangs ")).text(),
        "[20 tests PASSED]\nt.py::test_hangs\n"
    );
}

#[test]
fn search_hits_name_each_file_once_and_keep_their_text_and_context() {
    let path = "packages/storefront/src/check-out.ts";
    let group = |n| format!("{path}-{n}0-  // see a.ts:3: why\n{path}:{n}1:    charge({})\n--", word(n));
    let text = Run::new("grep -rn -B1 charge .", lines(6, |n| group(n + 1))).text();
    assert!(text.starts_with(&format!("{path}:\n10-  // see a.ts:3: why\n11:    charge(lo)\n20-")), "{text}");
}

#[test]
fn a_long_listing_says_how_an_entry_differs_in_any_language() {
    let usual = lines(9, |n| format!("-rw-r--r-- 1 dev dev 10{n} 25. Dez 04:31 {}", word(n)));
    let text =
        Run::new("ls -l", format!("insgesamt 40\n{usual}-rw------- 1 root root 7 25. Dez 04:31 two words\n")).text();
    assert_holds(
        &text,
        &["unless given: -rw-r--r-- dev dev 25. Dez 04:31]\nka 100\n", "two words 7 -rw------- root root\n"],
    );
}

#[test]
fn a_large_table_and_a_large_array_keep_their_unusual_row() {
    let status = |n| if n == 613 { "chargeback" } else { ["paid", "shipped"][n % 2] };
    let table = format!(" id | status\n----+--------\n{}", lines(1200, |n| format!(" {n:4} | {}", status(n))));
    assert_holds(&Run::new("psql -c x", table).text(), &["id|status\n0|paid\n", "\n613|chargeback\n", " hidden]"]);
    let items: Vec<_> = (0..1200).map(|n| format!(r#"{{"id":{n},"status":"{}","shop":"a"}}"#, status(n))).collect();
    let text = Run::new("curl localhost", format!(r#"{{"items":[{}],"next":"c_9f"}}"#, items.join(","))).text();
    assert_holds(&text, &["items[1200]:", "shop: a", " id|status\n 0|paid\n", " 613|chargeback\n", "next: c_9f"]);
}

#[test]
fn small_json_passes_unchanged_and_json_that_was_cut_off_says_so() {
    let members = lines(30, |n| format!("    \"{}\": {n},", word(n)));
    assert_eq!(Run::new("curl localhost", format!("{{\n{members}    \"end\": null\n}}\n")).condensed(), None);
    let items: String = (0..80).map(|n| format!(r#"{{"id":{n},"price":1.50,"name":"{}"}},"#, word(n))).collect();
    let text = Run::new("curl localhost", format!(r#"[{items}{{"id":80,"na"#)).text();
    assert_holds(&text, &["79|1.50|ridu", "[the readable JSON ends here]"]);
}

#[test]
fn a_page_becomes_its_text() {
    let style = lines(200, |n| format!(".c{n}{{margin:{n}px}}"));
    let body = "<h1>Rate limits</h1><p>Each key may make <b>600</b> requests &amp; no more in a minute.</p><pre>a &lt; b\n  c</pre>";
    let text = Run::new("curl localhost", format!("<!DOCTYPE html><style>{style}</style>{body}</html>\n")).text();
    assert_holds(&text, &["\n# Rate limits\nEach key may make 600 requests & no more in a minute.\na < b\n  c\n"]);
    assert!(!text.contains("margin"));
}

#[test]
fn a_status_loses_its_advice_unless_it_is_short() {
    let advice = "  (use \"git add <file>...\" to update what will be committed)\n".repeat(4);
    let status = |files| {
        format!(
            "Changes not staged for commit:\n{advice}{}",
            lines(files, |n| format!("\tmodified:   src/{}.rs", word(n)))
        )
    };
    assert_eq!(Run::new("git status", status(1)).condensed(), None);
    assert!(
        Run::new("git status", status(20))
            .text()
            .starts_with("Changes not staged for commit:\n modified: src/: ka.rs lo.rs ")
    );
}

#[test]
fn a_list_of_tests_is_an_answer() {
    let output = lines(60, |n| format!("tests/test_cart.py::test_case_{n}")) + "\n60 tests collected in 0.06s\n";
    assert_eq!(Run::new("pytest --collect-only -q", output).condensed(), None);
}
