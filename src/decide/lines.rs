//! Lines of several commands, as agents write them. Nothing here is run.

use super::read_back::Task;
use super::*;

const TASK: &str = "/tmp/claude-1000/project/189dd8d1/tasks/br8kble3j.output";

/// The line as it is rewritten, with `@` for the proxy.
fn rewritten(line: &str) -> String {
    Context::example().judge(line).rewrite(Some("@")).map_or(line.to_owned(), |rewrite| rewrite.line)
}

fn tapped(line: &str) -> String {
    let rewrite = Context::example().judge(line).rewrite_with_taps("@", Reach::Ruled, super::Telling::AfterTheFilter);
    rewrite.map_or(line.to_owned(), |rewrite| rewrite.line)
}

fn is_exact(line: &str) -> bool {
    Context::example().judge(line).hint().exact
}

/// Each line is given as it has to come out, and is typed without the proxy.
fn assert_condensed(lines: &[&str]) {
    for expected in lines {
        let line = expected.replace("@ ", "");
        assert_eq!(rewritten(&line), *expected);
        assert!(!is_exact(&line), "{line}");
    }
}

fn assert_exact(lines: &[&str]) {
    for line in lines {
        assert_eq!(rewritten(line), *line);
        assert!(is_exact(line), "{line}");
    }
}

/// The commands in the hint that the runner gets for the line's last proxy.
fn commands_for_the_runner(judged: &Judged) -> Vec<String> {
    let noted = judged.rewrite(Some("@")).unwrap().proxied.pop().unwrap().pipeline;
    let hint = Context::example().judge(&noted).hint();
    assert!(!hint.exact, "{noted}");
    hint.commands.iter().map(|words| words.join(" ")).collect()
}

#[test]
fn nested_loops_with_a_long_body_leave_the_rest_of_the_line_readable() {
    let body = "echo $a $b > results/$a-$b; ".repeat(200);
    let line = format!("for a in 1 2 3 4 5 6 7 8; do for b in 1 2 3 4 5 6 7 8; do {body} done; done; @ cargo test");
    assert_condensed(&[&line]);
}

#[test]
fn a_read_whose_text_is_consumed_has_no_say() {
    assert_condensed(&[
        "cat go.mod | wc -l; @ cargo test",
        "cat go.mod > copy; @ cargo test",
        "cat go.mod | head -n 5 | wc -l; @ cargo test",
        "cat go.mod | grep -q cart && @ cargo test",
        "cat input.txt | python3 solve.py; @ cargo test",
        "git ls-files -z | @ xargs -0 pytest",
        "@ bash -c 'cat go.mod | wc -l; cargo test'",
        "@ git show HEAD -- . ':!go.sum' ':(exclude)docs'",
    ]);
    let context = Context::example();
    assert_eq!(context.judge("cat go.mod | wc -l; cargo test").label(), (Some("cargo-test"), "cargo"));
}

#[test]
fn a_read_through_filters_is_still_a_read() {
    assert_exact(&[
        "cat f | head",
        "cat f | grep x",
        "cat f | rg --color never --context 3 x",
        "cat f | grep -v x | tr a b | cut -d , -f 1",
        "cat f | sed -n -e 1p -e 5p",
        "cat f | LC_ALL=C timeout 5 sort",
        "cat f | perl -ne 'print if 1..5'",
        "cat f | sudo tee g",
        "cat f | while read -r line; do echo \"$line\"; done",
        "cat f | { wc -l; }; cat g",
        "cat f | wc -l; cat g",
        "ls | head src/lib.rs",
        "git show HEAD:src/lib.rs",
        "npm run dev | wc -l",
    ]);
}

#[test]
fn saved_output_is_read_back_as_that_tools() {
    let lines = [
        "cargo test > t.out 2>&1; @ tail -n 400 t.out",
        "cargo test >> t.out; @ cat ./t.out",
        "cargo test &> /tmp/t.log; echo $?; cd /tmp; @ head -50 t.log",
        "cargo test 2>&1 | tee t.out >/dev/null; @ cat t.out",
        "echo start > t.out; timeout 60 cargo test >> t.out; @ cat t.out",
        "(cd api && cargo test) > t.out 2>&1; @ tail t.out",
        "cat a > t.out; cargo test > t.out; cat t.out | @ tail -n 9",
        "log=$(mktemp); cargo test > \"$log\" 2>&1; @ tail -n 80 $log",
    ];
    assert_condensed(&lines);
    let context = Context::example();
    for line in lines.map(|line| line.replace("@ ", "")) {
        let judged = context.judge(&line);
        assert!(judged.hint().commands.contains(&vec!["cargo".to_owned(), "test".to_owned()]), "{line}");
        assert!(commands_for_the_runner(&judged).contains(&"cargo test".to_owned()), "{line}");
    }
    assert_condensed(&["npm run dev > out 2>&1 & sleep 3; @ cat out"]);
    assert_eq!(commands_for_the_runner(&context.judge("npm run dev > out & cat out")), ["npm run dev"]);
}

#[test]
fn a_file_that_may_hold_data_stays_exact() {
    assert_exact(&[
        "cat a > b; cat b",
        "cat > b <<E\nx\nE\ncat b",
        "echo x > b; cat b",
        "sed s/a/b/ a > b; cat b",
        "jq . a > b; cat b",
        "git diff > b; cat b",
        "python3 generate.py > b; cat b",
        "cargo metadata > b; cat b",
        "cargo test | sed s/a/b/ > b; cat b",
        "cat a > b; cargo test >> b; cat b",
        "cargo test > b; cp a b; cat b",
        "cargo test > b; sed -i s/x/y/ b; cat b",
        "{ cargo test; cat a; } > b; cat b",
        "cargo test > b; cat b a",
        "cargo test > b; cat -A b",
        "cargo test > b; cd api; cat b",
        "cargo test > b & tail -f b",
        "cat b; cargo test > b",
        "cargo test > b; ssh host cat /home/dev/project/b",
        "a=$(mktemp); b=$(mktemp); cargo test > $a; cat $b",
    ]);
}

#[test]
fn a_background_tasks_file_is_read_back_as_its_line() {
    let context = Context::example();
    let line = format!("sleep 5; tail -n 50 {TASK}");
    assert_eq!(context.judge(&line).background_tasks(), ["br8kble3j"]);
    assert!(context.judge(&format!("cat {TASK} > copy; cat tasks.rs")).background_tasks().is_empty());
    assert!(context.judge(&line).with_tasks(&[Task { id: "other", line: "make" }]).hint().exact);
    assert!(context.judge(&line).with_tasks(&[Task { id: "br8kble3j", line: "cat a.rs" }]).hint().exact);
    for started in ["cargo test", "npm run dev", "./deploy.sh"] {
        let with_comment = format!("{started} # in the background");
        let judged = context.judge(&line).with_tasks(&[Task { id: "br8kble3j", line: &with_comment }]);
        assert!(!judged.hint().exact);
        assert_eq!(commands_for_the_runner(&judged), [started.trim_start_matches("./")]);
    }
}

#[test]
fn a_server_under_a_time_limit_is_condensed() {
    assert_condensed(&[
        "@ timeout 10 npm run dev",
        "@ timeout 10 npm start",
        "@ env CI=1 timeout -k 1 10s npx jest --watch",
        "@ timeout 5 docker logs -f api",
        "@ timeout 5 tail -f app.log",
        "@ timeout 5 bash -c 'cd web && python manage.py runserver'",
        "sudo timeout 5 npx jest --watch",
    ]);
    assert_exact(&[
        "npm run dev",
        "timeout 0 npm run dev",
        "timeout 5 true; npm run dev",
        "timeout 5 tail -f src/lib.rs",
        "timeout 5 kubectl get pods -w -o yaml",
        "timeout 60 pytest --pdb",
        "timeout 60 vim a",
    ]);
}

#[test]
fn what_has_ended_no_longer_waits() {
    let context = Context::example();
    for line in ["npm run dev", "npx jest --watch", "apt-get install jq", "docker exec -t app make"] {
        assert!(is_exact(line) && !context.judge(line).after_the_end().hint().exact, "{line}");
    }
    for line in ["cat a", "less a", "tail -f a.rs", "docker exec -t app cat a"] {
        assert!(context.judge(line).after_the_end().hint().exact, "{line}");
    }
}

#[test]
fn a_remote_command_is_treated_as_what_it_is() {
    assert_condensed(&[
        "@ ssh -p 22 host cargo test",
        "@ ssh -T host 'cd app && cargo test 2>&1 | tail'",
        "@ docker exec -e CI=1 app ls -lat",
        "@ docker compose -f ci.yml run --rm app sh -c 'cargo test'",
        "@ docker compose exec -T app pytest",
        "@ podman run --rm -v .:/src rust cargo test",
        "@ kubectl -n shop exec api -c web -- ls -t",
        "@ timeout 60 oc exec -i api -- make",
        "ssh -f host make",
        "ssh host sudo make",
        "docker run -d rust cargo test",
        "docker run --entrypoint echo rust make",
        "docker run --rm rust",
        "kubectl run job --image=rust -- cargo test",
    ]);
    assert_exact(&[
        "ssh host cat f",
        "ssh host",
        "ssh -N -L 80:localhost:80 host",
        "ssh -t host make",
        "ssh host -tt make",
        "ssh -o RequestTTY=force host make",
        "ssh host npm run dev",
        "docker exec -it app make",
        "docker run --rm -it rust",
        "docker compose exec app bash",
        "kubectl exec api -it -- make",
        "kubectl debug -it api --image=rust",
    ]);
    let context = Context::example();
    assert_eq!(context.judge("ssh host cargo test").hint().commands, [["cargo", "test"]]);
    assert!(context.judge("ssh host ./deploy.sh").is_a_script(1));
}

#[test]
fn condensing_more_grants_nothing() {
    let context = Context::example();
    for line in ["ssh host ls", "docker exec app ls", "kubectl exec api -- ls", "timeout 5 docker logs -f api"] {
        assert!(!context.judge(line).is_read_only(), "{line}");
    }
}

#[test]
fn a_producer_in_front_of_filters_is_tapped() {
    for expected in [
        "<cargo test | >tail -n 1",
        "<cargo test 2>&1 | grep -A3 FAILED | head -n 400 | >wc -l",
        "CI=1 <timeout 60 cargo test |& LC_ALL=C >sort",
        "<npm run e2e 2>/dev/null | tee log | >sed -n '1,5p;/a\\/b/,$p'",
        "<./check.sh | >stdbuf -oL rg -e x",
        "<python3 - <<E | >tail\nprint(1)\nE",
        "<cargo run | >head",
        "<npx knip | >head",
        "<ssh host make | >tail",
        "<bash -c 'cd a && make' | >tail",
        "for p in a b; do <pytest $p $(cat flags) | >tail; done",
        "^cargo test | grep -v TOKEN | >tail",
        "^cargo test | >sed 's/key=.*//'",
        "^cargo test | >sed -n 's/a/b/p'",
        "^cargo test | >grep -o '^[A-Z]*='",
        "^make | >cut -c 1-80",
        "^make | >awk '{print $1}'",
    ] {
        // `<` stands for a tap, `^` for a tap of the status, and `>` for the command after it.
        let marked = |tap: &str, status: &str, after: &str| {
            let line =
                expected.strip_prefix('^').map_or(expected.replacen('<', tap, 1), |rest| status.to_owned() + rest);
            line.replacen(" >", &format!(" {after}"), 1)
        };
        let line = marked("", "", "");
        assert_eq!(tapped(&line), marked("@ run --tap=0 -- ", "@ run --tap-status=0 -- ", "@ run --after-tap=0 -- "));
        assert!(!rewritten(&line).contains("-tap"));
        assert_eq!(Context::example().judge(&line).filtered_runs().len(), 1);
    }
}

#[test]
fn no_tap_is_made_for_a_utility_or_where_a_note_could_go_astray() {
    for line in [
        "seq 9 | head -n 2",
        "ls | head",
        "cat f | tail",
        "git log | head",
        "grep -r x . | head",
        "bash -c 'seq 9' | head",
        "pytest --help | head",
        "npm run dev | head",
        "echo y | make | tail",
        "make | xargs echo | tail",
        "make | xargs grep x",
        "make | tail a.log",
        "make | tail > f",
        "make | tail 2> f",
        "make > f | tail",
        "x=$(make | tail)",
        "make | tail &",
        "{ make | tail; } | sh",
        "{ cat a; make; } | tail",
        "f() { make | tail; }; f",
        "make() { :; }; make | tail",
        "alias tail=head; make | tail",
        "sudo make | tail",
        "source env.sh; make | tail",
        "RTK_LIKE_RAW=1 make | tail",
    ] {
        assert_eq!(tapped(line), rewritten(line));
    }
}

#[test]
fn each_tapped_pipeline_has_its_own_token_and_both_ends_are_named() {
    let context = Context::example();
    let judged = context.judge("make | tail; ls; timeout 9 go test | grep -v x");
    let proxied = judged.rewrite_with_taps("@", Reach::Ruled, super::Telling::AfterTheFilter).unwrap().proxied;
    let roles: Vec<_> = proxied.iter().map(|proxied| (proxied.words[0].as_str(), proxied.role)).collect();
    let expected = [
        ("make", Role::Tap { token: 0, filtering: Filtering::Selects }),
        ("tail", Role::AfterTap { token: 0 }),
        ("ls", Role::Plain),
        ("timeout", Role::Tap { token: 1, filtering: Filtering::Hides }),
        ("grep", Role::AfterTap { token: 1 }),
    ];
    assert_eq!(roles, expected);
    assert_eq!(proxied[1].pipeline, "make | tail");
    assert_eq!(judged.filtered_runs()[1].words, ["go", "test"]);
    assert!(judged.findings(true)[0].why.starts_with("is recorded on its way"));
    assert!(judged.rewrite_with_taps("@", Reach::Compactable, super::Telling::AfterTheFilter).is_none());
}

#[test]
fn the_runner_is_told_only_what_feeds_a_pipeline() {
    let context = Context::example();
    assert_eq!(commands_for_the_runner(&context.judge("make $(cat flags | head) | tail")), ["make $?", "tail"]);
    assert_eq!(commands_for_the_runner(&context.judge("python3 <<E | tail\nprint(1)\nE")), ["python3", "tail"]);
}

#[test]
fn a_raw_line_says_why() {
    let why = |line| Context::example().judge(line).why_exact();
    assert_eq!(why("make; cat a").as_deref(), Some("file-read"));
    assert_eq!(why("ssh -t host make").as_deref(), Some("it asks for a terminal"));
    assert_eq!(why("RTK_LIKE_RAW=1 make").as_deref(), Some("condensing is off"));
    assert_eq!(why("make '").as_deref(), Some("the line could not be followed"));
    assert_eq!(why("make"), None);
}

#[test]
fn a_line_is_mixed_if_one_hint_would_wrong_a_command() {
    let context = Context::example();
    for line in ["cat a && cargo test", "cat a; ./check.sh", "git status; git diff", "make | tail; ls", "./a.sh; make"]
    {
        assert!(context.judge(line).is_mixed(), "{line}");
    }
    for line in [
        "cd a && echo go && cargo test",
        "cargo test 2>&1 | grep x | tail",
        "pytest a; pytest b",
        "cat a; sed -n 1p b",
        "cat a | wc -l; ls > f; make",
        "make > t; tail t",
        "bash -c 'cat a; make'",
        "RTK_LIKE_RAW=1 make; ls",
    ] {
        assert!(!context.judge(line).is_mixed(), "{line}");
    }
}
