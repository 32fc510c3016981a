//! What holds for any line.

use proptest::prelude::*;

use super::*;
use crate::shell;

/// Lines built from pieces of shell, most of them valid, some of them broken.
fn lines() -> impl Strategy<Value = String> {
    let commands = prop::sample::select(vec![
        "git status",
        "cargo test",
        "A='x y' make",
        "timeout 5 pytest -q",
        "cd src",
        "tail -5",
        "cat a.py",
        "echo 'git log'",
        "git diff -- é日本",
        "ls -la 2>&1",
        "git log >f",
        "bash -c 'npm test'",
        "grep -r x . # git log\n:",
        "cat <<E\ngit log\nE\n:",
        "sudo make",
        "ssh host make",
        "cat f",
        "grep -v x",
        "wc -l",
        "rm -rf /",
    ]);
    let valid = commands.prop_map(str::to_owned).prop_recursive(4, 16, 2, |inner| {
        let shapes = vec![
            "@ && %",
            "@ || %",
            "@; %",
            "@\n%",
            "@ | %",
            "@ & %",
            "( @ ); %",
            "{ @; } >f; %",
            "x=$( @ ); %",
            "if @; then %; fi",
            "for i in 1 2; do @; done; %",
            "f() { @; }; %",
            "case x in x) @;; esac; %",
        ];
        (prop::sample::select(shapes), inner.clone(), inner)
            .prop_map(|(shape, a, b)| shape.replace('@', &a).replace('%', &b))
    });
    let noise = prop::sample::select(vec!["", "", "", "", "'", "\"", "(", ")", "`", "\\", "<<", "$(", "${", "&&"]);
    (valid, noise, any::<prop::sample::Index>()).prop_map(|(mut line, noise, at)| {
        line.insert_str(line.floor_char_boundary(at.index(line.len())), noise);
        line
    })
}

fn rewritten(table: &Table, line: &str, proxy: Option<&str>) -> String {
    let place = Place::example();
    Judged::line(table, &place, line).rewrite(proxy).map_or(line.to_owned(), |rewrite| rewrite.line)
}

proptest! {
    #![proptest_config(crate::seeded(500))]

    #[test]
    fn rewriting_only_ever_inserts_the_proxy(line in lines()) {
        let new = rewritten(&Table::builtin(), &line, Some("rtk-like"));
        prop_assert_eq!(new.replace("rtk-like ", ""), line.clone());
        let count = |line: &str| shell::parse(line).map(|line| line.commands.len()).ok();
        prop_assert_eq!(count(&new), count(&line));
    }

    #[test]
    fn taps_come_in_pairs_and_change_nothing_else(line in lines()) {
        let (table, place) = (Table::builtin(), Place::example());
        let Some(rewrite) = Judged::line(&table, &place, &line).rewrite_with_taps("rtk-like", Reach::Ruled, super::Telling::AfterTheFilter) else {
            return Ok(());
        };
        let prefix = regex::Regex::new("rtk-like (run --[a-z-]+=[0-9]+ -- )?").unwrap();
        prop_assert_eq!(prefix.replace_all(&rewrite.line, ""), line);
        prop_assert_eq!(rewrite.line.matches(" --tap").count(), rewrite.line.matches(" --after-tap").count());
        prop_assert!(Judged::line(&table, &place, &rewrite.line).rewrite_with_taps("rtk-like", Reach::Ruled, super::Telling::AfterTheFilter).is_none());
    }

    #[test]
    fn rewriting_twice_changes_nothing(line in lines(), proxy in prop::option::of(Just("rtk-like"))) {
        let table = Table::builtin();
        let once = rewritten(&table, &line, proxy);
        prop_assert_eq!(rewritten(&table, &once, proxy), once);
    }

    #[test]
    fn rewriting_never_changes_the_verdict(line in lines()) {
        let (table, place) = (Table::builtin(), Place::example());
        let verdict = |line: &str| Judged::line(&table, &place, line).objection().map(|objection| objection.verdict);
        prop_assert_eq!(verdict(&rewritten(&table, &line, Some("rtk-like"))), verdict(&line));
    }

    #[test]
    fn a_disaster_is_stopped_whatever_follows_it(line in lines()) {
        let (table, place) = (Table::builtin(), Place::example());
        let line = format!("git push -f origin main\n{line}");
        prop_assert!(Judged::line(&table, &place, &line).objection().is_some());
    }

    #[test]
    fn no_text_of_powershell_or_cmd_makes_it_panic(line in "(rm |ls |for |if |[-a-c1 /~$@%^(){}\\[\\]<>|&;:,.`'\"\\\\\n=#*é‘–]){0,40}") {
        let (table, place) = (Table::builtin(), Place::example());
        for dialect in [Dialect::PowerShell, Dialect::Cmd] {
            let judged = Judged::in_dialect(&table, &place, dialect, &line);
            prop_assert!(judged.rewrite(Some("rtk-like")).is_none() && judged.findings(true).len() <= line.len());
        }
    }

    #[test]
    fn no_text_makes_it_panic(line in "[-a-c /~$(){}<>|&;`'\"\\\\\n=#*é]{0,40}") {
        let (table, place) = (Table::builtin(), Place::example());
        let judged = Judged::line(&table, &place, &line);
        prop_assert!(judged.findings(true).len() <= line.len());
    }
}
