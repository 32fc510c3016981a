//! What each shared shape keeps and gives up.

use rtk_like::unstable::Loss;

use crate::run::{Run, assert_holds, lines, word};

#[test]
fn past_the_budget_a_listing_keeps_the_name_that_is_unlike_the_others() {
    let output = lines(9000, |n| if n == 4321 { "./out/id.pem".to_owned() } else { format!("./out/part-{n}.bin") });
    assert_holds(&Run::new("find . -type f", output).text(), &["id.pem\n", " hidden]"]);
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
        &["[… 8 lines of library frames]", "unittest/test_a.py", "python_tools/b.py"],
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
        assert_holds(&text, &[&format!("test_{} ", word(n)), &format!("KeyError: '{}'", word(n)), &format!("t.py:{n}")])
    });
    assert!(text.len() < 30_000);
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
    (1..9).for_each(|n| assert_holds(&text, &[&format!("{n} |     go(x)\n  |        ^ expected `{}`", word(n))]));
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
        "Traceback (most recent call last):\n  File \"app.py\", line 3, in main\n    save()\n    ^^^^^^\n{}\n  [… 14 lines of library frames]\n{}\nKeyError: 'id'\n",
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
        "[20 tests PASSED]\nt.py::test_hangs "
    );
}

#[test]
fn search_hits_name_each_file_once_unless_they_have_context() {
    let path = "packages/storefront/src/check-out.ts";
    let hit = |n| format!("{path}:{n}1:    charge({})", word(n));
    let text = Run::new("git -C shop grep -n charge | head -40", lines(9, |n| hit(n + 1))).text();
    assert!(text.starts_with(&format!("{path}:\n11:    charge(lo)\n21:")), "{text}");
    let groups = lines(9, |n| format!("{path}-{n}0-  // see a.ts:3: why\n{}\n--", hit(n)));
    assert_eq!(Run::new("grep -rn -B1 charge .", groups).condensed(), None);
}

#[test]
fn a_very_long_hit_is_cut_around_any_of_the_literal_texts_of_a_basic_pattern() {
    let hit = format!("a.md:5:{0} the +Box button {0}\n", "and so on ".repeat(400));
    assert_holds(&Run::new(r"grep -n '+Box\|+Poly' a.md b.md", hit).text(), &["the +Box button", "bytes hidden]"]);
}

#[test]
fn a_few_passing_tests_keep_their_own_prints_and_lose_the_programs_routine_records() {
    let records = lines(9, |n| format!("2026/02/08 22:36:34 INFO saved {}", word(n)));
    let output = format!("=== RUN   TestA\n{records}    a_test.go:9: rows: 3\n--- PASS: TestA (0.00s)\nPASS\n");
    let text = Run::new("go test -v -run TestA", output).text();
    assert_holds(&text, &["[9 INFO records of passing tests hidden", "rows: 3\n--- PASS: TestA"]);
}

#[test]
fn an_error_that_runs_over_many_lines_stays_whole_when_it_is_repeated() {
    let error = lines(5, |n| format!("/sdk/Sdk.targets(284,5): error MSB4018:    at Tasks.{}() [a.csproj]", word(n)));
    assert_eq!(Run::new("dotnet build", error.repeat(2)).condensed(), None);
}

#[test]
fn a_page_too_large_to_deliver_becomes_its_text() {
    let style = lines(2000, |n| format!(".c{n}{{margin:{n}px}}"));
    let body = "<h1>Rate limits</h1><p>Each key may make <b>600</b> requests &amp; no more in a minute.</p><pre>a &lt; b\n  c</pre>";
    let text = Run::new("curl localhost", format!("<!DOCTYPE html><style>{style}</style>{body}</html>\n")).text();
    assert_holds(&text, &["\n# Rate limits\nEach key may make 600 requests & no more in a minute.\na < b\n  c\n"]);
    assert!(!text.contains("margin"));
}

#[test]
fn the_tests_that_a_filter_chose_and_those_that_were_skipped_are_named() {
    let verdicts = lines(20, |n| format!("test cart::{} ... {}", word(n), if n < 5 { "ignored" } else { "ok" }));
    let output = |filtered| format!("{verdicts}test result: ok. 15 passed; 0 failed; {filtered} filtered out\n");
    assert_holds(&Run::new("cargo test", output(0)).text(), &["ignored: cart::ka, cart::lo, ", "[15 tests ok]"]);
    assert_holds(&Run::new("cargo test cart", output(7)).text(), &["cart::ta", "cart::lodu"]);
}

#[test]
fn a_users_lists_say_which_frames_are_a_librarys() {
    let frames = |package: &str| lines(12, |n| format!("\tat {package}.Step.{}(Step.java:{n})", word(n)));
    let output = format!("Boom: no\n{}{}", frames("org.apache.shop"), frames("com.acme.rpc"));
    let lists = "[lists]\nproject_frames = ['org.apache.shop.*']\nlibrary_frames = ['com.acme.*']";
    let expected = format!("Boom: no\n{}  [… 12 lines of library frames]\n", frames("org.apache.shop"));
    assert_eq!(Run::new("java Shop", output).table(lists).text(), expected);
}

#[test]
fn a_list_of_tests_is_an_answer() {
    let output = lines(60, |n| format!("tests/test_cart.py::test_case_{n}")) + "\n60 tests collected in 0.06s\n";
    assert_eq!(Run::new("pytest --collect-only -q", output).condensed(), None);
}

#[test]
fn a_finding_that_was_cut_off_stays_as_it_was_printed() {
    let head = |n: usize| {
        format!("warning: unused variable: `{0}`\n --> src/a.rs:{n}:9\n  |\n{n} |     let {0} = 1;", word(n))
    };
    let output = lines(9, |n| format!("{}\n  |         ^^^^\n", head(n))) + &head(9) + "\n";
    let text = Run::new("cargo build 2>&1 | head -58", output).text();
    assert!(!text.contains(&head(8)) && text.ends_with(&(head(9) + "\n")), "{text}");
}

#[test]
fn a_drive_is_part_of_a_path() {
    let hits = lines(40, |n| format!(r"C:\Users\dev\shop\src\cart.cs:{}:    total += {};", n + 1, word(n)));
    let text = Run::new("rg -n total", hits).text();
    assert_eq!(text.matches(r"C:\Users\dev\shop\src\cart.cs").count(), 1, "{text}");
    assert_eq!(text.matches("total +=").count(), 40);
}

#[test]
fn a_list_of_paths_names_each_folder_once_unless_another_line_stands_beside_it() {
    let paths = lines(40, |n| format!("./src/storefront/{}/{}.rs", word(n / 20), word(n)));
    let text = Run::new("find . -type f", &paths).text();
    assert_holds(&text, &["./src/storefront/ka/:\nka.rs\nlo.rs\n", "\n\n./src/storefront/lo/:\nmika.rs\n"]);
    assert_eq!(Run::new("find . -type f", paths.clone() + "./my notes/a b.md\n").condensed(), None);
    let scattered = lines(40, |n| format!("./src/storefront/checkout/{}/{}.rs", word(n / 2), word(n)));
    assert_eq!(Run::new("find . -type f", scattered).condensed(), None);
    assert_eq!(Run::new("python show.py", paths).condensed(), None);
}

#[test]
fn in_a_recursive_listing_the_names_share_lines_unless_one_has_a_blank() {
    let output = lines(30, |n| format!("./{}:\n{}", word(n), lines(8, word))) + "./notes:\na b.md\nc.md\n";
    assert_holds(&Run::new("ls -R", output).text(), &["./ka:\nka lo mi ne su ta vo ri\n\n./lo:\n", "\na b.md\nc.md\n"]);
}

#[test]
fn a_long_listing_loses_its_owner_only_if_all_entries_have_the_same() {
    let usual = lines(30, |n| format!("-rw-r--r-- 1 ci_runner ci_runner 10{n:02} 25. Dez 04:31 {}", word(n)));
    let condensed = Run::new("ls -l", &usual).condensed().unwrap();
    assert!(condensed.text.starts_with(b"-rw-r--r-- 1000 25. Dez 04:31 ka\n"));
    assert_eq!(condensed.loss, Loss::Noise(vec!["the link count and owner (ci_runner ci_runner) columns".into()]));
    assert_eq!(Run::new("ls -l", usual + "-rw------- 1 root root     7 25. Dez 04:31 key\n").condensed(), None);
}

#[test]
fn a_status_becomes_gits_short_form() {
    let status = "On branch main\nYour branch and 'origin/main' have diverged,\n\
        and have 1 and 2 different commits each, respectively.\n\n\
        You have unmerged paths.\n  (use \"git merge --abort\" to abort the merge)\n\n\
        Changes to be committed:\n\tmodified:   a.rs\n\trenamed:    b.rs -> c d.rs\n\tmodified:   mod\n\n\
        Unmerged paths:\n  (use \"git add <file>...\" to mark resolution)\n\tboth modified:   e.rs\n\n\
        Changes not staged for commit:\n  (use \"git add <file>...\" to update what will be committed)\n\
        \tmodified:   a.rs\n\tmodified:   mod (modified content)\n\tmodified:   p -> q\n\tdeleted:    q\n\n\
        Untracked files:\n  (use \"git add <file>...\" to include in what will be committed)\n\tf1 f2 f3\n\n";
    let expected = "## main...origin/main [ahead 1, behind 2]\nYou have unmerged paths.\n  \
        (use \"git merge --abort\" to abort the merge)\nUU e.rs (both modified)\n\
        MM a.rs\nR  b.rs -> \"c d.rs\"\nMM mod (modified content)\n M \"p -> q\"\n D q\n?? f1 f2 f3\n";
    let condensed = Run::new("git status", status).condensed().unwrap();
    assert_eq!(String::from_utf8_lossy(&condensed.text), expected);
    assert_eq!(condensed.loss, Loss::Noise(vec!["git's hints".into()]));
    assert_eq!(Run::new("./mirror.sh", status).condensed(), None);
}

#[test]
fn a_large_table_and_a_large_array_keep_their_unusual_row() {
    let status = |n| if n == 3613 { "chargeback" } else { ["paid", "shipped"][n % 2] };
    let table = format!(" id | status\n----+--------\n{}", lines(4000, |n| format!(" {n:4} | {}", status(n))));
    assert_holds(&Run::new("psql -c x", table).text(), &[" id | status\n", "\n 3613 | chargeback\n", " hidden]"]);
    let items: Vec<_> = (0..4000).map(|n| format!(r#"{{"id":{n},"status":"{}"}}"#, status(n))).collect();
    let text = Run::new("curl localhost", format!(r#"{{"items":[{}],"next":"c_9f"}}"#, items.join(","))).text();
    assert_holds(
        &text,
        &["{\"items\":[\n{\"id\":0,", "\n{\"id\":3613,\"status\":\"chargeback\"},\n", "],\"next\":\"c_9f\"}"],
    );
}

#[test]
fn json_that_fits_passes_unchanged() {
    let items: String = (0..80).map(|n| format!(r#"{{"id":{n},"price":1.50,"name":"{}"}},"#, word(n))).collect();
    assert_eq!(Run::new("curl localhost", format!(r#"[{items}{{"id":80}}]"#)).condensed(), None);
}

#[test]
fn a_repeated_finding_is_given_once_with_one_count_and_every_place() {
    let warning = |n: usize| format!("/src/{}.c:{}:9: warning: unused variable 'n' [-Wunused]", word(n % 2), 10 + n);
    let output = lines(5, warning) + "Build succeeded.\n" + &lines(6, warning);
    let expected = "/src/ka.c:10:9: warning: unused variable 'n' [-Wunused]\n[the same warning in 5 more places:]\n  \
        /src/lo.c: lines 11, 13, 15\n  /src/ka.c: lines 12, 14\nBuild succeeded.\n";
    assert_eq!(Run::new("make", output).text(), expected);
}

#[test]
fn a_warning_keeps_the_fix_that_it_suggests() {
    let fix = |n: usize| format!("help: try\n  |\n{n} ~     {}.map_or(0, f)\n  |\n", word(n));
    let warning = |n: usize| {
        format!("warning: use `map_or`\n --> src/a.rs:{n}:5\n  |\n{n} |     match x {{\n  |     ^^^^^\n{}", fix(n))
    };
    let output = lines(60, |n| format!("   Compiling {} v1.0.0", word(n))) + &lines(4, warning);
    let text = Run::new("cargo clippy", output).text();
    (0..4).for_each(|n| assert_holds(&text, &[&fix(n)]));
}

#[test]
fn either_every_file_of_a_search_has_a_heading_or_none_has() {
    let hits =
        lines(40, |n| format!("main:src/storefront/cart.rs:{n}:    {}", word(n))) + "main:src/tax.rs:7:    rate\n";
    assert_holds(&Run::new("git grep -n x main", &hits).text(), &["\n\nmain:src/tax.rs:\n7:    rate\n"]);
    assert_eq!(Run::new("git grep -n x main; grep -n x a.rs", hits + "9:    x\n").condensed(), None);
}

#[test]
fn the_titles_of_groups_go_with_their_passes_and_a_later_commands_checks_stay() {
    let group = |name: &str| format!("  {name}\n{}", lines(12, |n| format!("    ✓ {}", word(n))));
    let checks = lines(5, |n| format!("  ✓ {}.js 39{n} kB", word(n)));
    let output = format!(
        "PASS a.test.js\n{}{}Test Suites: 1 passed, 1 total\nRan all test suites.\n{checks}",
        group("cart"),
        group("tax")
    );
    let expected = format!("PASS a.test.js\n[24 passing tests hidden]\nTest Suites: 1 passed, 1 total\n{checks}");
    assert_eq!(Run::new("npx jest && node weigh.js", output).text(), expected);
}

#[test]
fn no_name_or_count_moves_past_a_title_of_the_line() {
    let checks = |pr: usize| {
        format!("PR {pr}\n{}", lines(4, |n| format!("{}\tpass\t4s\thttps://example.com/runs/{pr}/job/{n}", word(n))))
    };
    let text = Run::new(r#"for pr in $(cat open); do echo "PR $pr"; gh pr checks $pr; done"#, lines(3, checks)).text();
    assert_holds(&text, &["PR 0\npass: ", "PR 1\npass: ", "PR 2\npass: "]);
    let passes = |count| lines(count, |n| format!("(pass) the cart adds {} [0.10ms]", word(n)));
    let output = format!("bun test v1.2.0\n{}web\n{} 30 pass\n", passes(20), passes(30));
    let text = Run::new("bun test api; echo web; bun test web", output).text();
    assert_holds(&text, &["[20 passing tests hidden]\nweb\n[30 passing tests hidden]"]);
}

#[test]
fn a_line_that_is_the_only_sign_of_what_was_cut_off_stays() {
    let passes = lines(30, |n| format!("(pass) the cart adds {} [0.10ms]", word(n)));
    let output = format!("bun test v1.2.0\n{passes}(pass) ro…480 tokens truncated…nds [0.10ms]\n{passes}");
    assert_holds(&Run::new("bun test", output).text(), &["…480 tokens truncated…"]);
    let progress = lines(30, |n| format!("   Compiling {} v1.0.0", word(n)));
    let output = format!("{progress}For more information about this error, try `rustc --explain E0432`.\n");
    assert_holds(&Run::new("cargo build 2>&1 | tail -31", output).text(), &["E0432"]);
}

#[test]
fn each_commit_of_a_log_gets_one_line_and_keeps_its_body() {
    let commit = |n| {
        format!(
            "commit {n}12ab56789abcdef0123456789abcdef01234567\nAuthor: Dev <dev@example.com>\n\
             Date:   Wed Oct 28 22:54:00 2026 +0100\n\n    Add {}\n\n    It was missing.\n",
            word(n)
        )
    };
    let text = Run::new("git log", lines(5, commit)).text();
    assert_holds(&text, &["112ab56789 2026-10-28 22:54 Dev: Add lo\n    It was missing.\n212ab56789 "]);
    assert_eq!(Run::new("git log -1", commit(1)).condensed(), None);
}

#[test]
fn a_count_says_so_if_it_reaches_past_a_line_that_stays() {
    let test = |name: &str| {
        let subtests = lines(9, |n| format!("    --- PASS: {name}/{} (0.00s)", word(n)));
        format!("--- PASS: {name} (0.00s)\n{subtests}")
    };
    let one = Run::new("go test -v", test("TestCart") + "PASS\n").text();
    assert_holds(&one, &["[9 passing subtests hidden]"]);
    let two = Run::new("go test -v", test("TestCart") + &test("TestTax") + "PASS\n").text();
    assert_holds(&two, &["[18 passing subtests hidden, here and below]"]);
}

#[test]
fn the_places_of_a_warning_add_up_to_their_count() {
    let warning = |line: usize, column: usize| {
        format!("src/a.c:{line}:{column}: warning: comparison of signed values [-Wsign]\n")
    };
    let output = lines(6, |n| warning(10 + n, 3).trim_end().to_owned()) + &warning(40, 3) + &warning(40, 9);
    let text = Run::new("make", output).text();
    assert_holds(&text, &["in 7 more places", "40 (2 places)"]);
}

#[test]
fn trouble_that_a_chosen_test_printed_stays_though_it_passed() {
    let test = |name: &str, verdict: &str| {
        let printed = lines(30, |n| format!("    a_test.go:9: {name} waited for {}", word(n)));
        format!("=== RUN   {name}\n{printed}    a_test.go:12: {name} timed out\n--- {verdict}: {name} (0.00s)\n")
    };
    let output = test("TestYes", "FAIL") + &test("TestStop", "PASS") + "FAIL\n";
    let shown = |command: &str| Run::new(command, output.clone()).exit(Some(1)).text().contains("TestStop timed out");
    assert!(shown("go test -v -run 'TestYes|TestStop'") && !shown("go test -v"));
}
