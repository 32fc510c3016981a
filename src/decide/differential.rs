//! Holds the walk against real bash, on generated lines that only print their arguments and folder.

use std::collections::BTreeSet;
use std::process::Command;

use proptest::prelude::*;
use proptest::sample::select;

use super::{Judged, Place};
use crate::system::Folders;
use crate::table::Table;

/// A function that child shells inherit. Each call appends one line to a file, since stdout may be captured.
const SHOW: &str = r#"() { local line="$PWD"; for word; do line="$line|$word"; done; echo "$line" >> "$SEEN"; }"#;

fn lines() -> impl Strategy<Value = String> {
    let commands = select(vec![
        "A=1",
        "A='x y'",
        "B=$A",
        "A=2 B=\"$A\"z",
        "export A",
        "export B=3",
        "export B=$A",
        "A=",
        "A=1; A+=' 0'",
        "C=(p); C+=(q 'r s'); show \"${C[@]}\"",
        "IFS=: read C D <<< 'p q:r:s'; show \"$C\" $D",
        "bash -c 'show $0' name",
        "HOME=$ROOT/b",
        "cd $ROOT/a",
        "cd $ROOT/b",
        "cd",
        "cd $ROOT/a; cd $ROOT/b; cd - >/dev/null",
        "pushd $ROOT/a >/dev/null; show; popd >/dev/null",
        "A=4 cd $ROOT/a",
        "command cd $ROOT/b",
        "set -- p 'q r'",
        "show $A",
        "show \"$A\" x$B",
        "show ~ ~/n \"$HOME\"",
        "A=5 show $A",
        "show \"$@\" $1",
        "show {m,n}\"$B\" '$A'",
        "show $(echo $A)",
        "bash -c \"A=6; show $A \\$A\"",
        "B=7 bash -c 'show $A $B $1' name $A",
        "env A=8 bash -c 'show $A'",
    ]);
    commands.prop_map(str::to_owned).prop_recursive(4, 24, 3, |inner| {
        let shapes = select(vec![
            "@; %",
            "@; %",
            "{ @; }; %",
            "( @ ); %",
            "C=$( @ ); %",
            "{ @; } | { cat >/dev/null; %; }",
            "{ @; } & wait; %",
            "if true; then @; fi; %",
            "f#() { @; }; %; f# u",
            "f#() { local A=9; @; }; f# v w; %",
            "bash -c QUOTED; %",
            "eval QUOTED; %",
            "bash -s <<< QUOTED; %",
        ]);
        (shapes, inner.clone(), inner).prop_map(|(shape, a, b)| {
            // Only one function has each name, so that none calls itself.
            let shape = shape.replace('#', &(a.len() + b.len()).to_string()).replace('%', "\u{1}");
            let with_first = if shape.contains('@') {
                shape.replace('@', &a)
            } else {
                shape.replace("QUOTED", &shell_words::quote(&a))
            };
            with_first.replace('\u{1}', &b)
        })
    })
}

/// Loops whose variables reach `show` in every way that the walk follows.
fn loops() -> impl Strategy<Value = String> {
    let lists = select(vec!["a/x.md b/y.tar.gz", "p q/r.md s/t/u.v", "one.md", "{m,n}/{1,2}.md"]);
    let words = select(vec![
        "$f",
        "$g",
        "$f:$g",
        "${f%.md}",
        "${f%.*}",
        "${f%%.*}",
        "${f%/*}",
        "${g#a/}",
        "${g#*/}",
        "${f##*/}",
        "${f/.md/.html}",
        "${g//./_}",
        "$(basename $f)",
        "$(basename \"$g\" .md)",
        "$(dirname $f)/$(basename $g)",
        "$(echo $f)",
    ]);
    let bodies = select(vec![
        "show @ %",
        "C=@; show $C %",
        "export C=@; show $C; show %",
        "f=@; show $f",
        "echo @ | while read C; do show $C; done; show %",
        "read C <<< @; show $C %",
        "echo @ % | while read C D; do show $D $C; done",
        "bash -c \"show @ %\"",
    ]);
    (lists.clone(), lists, bodies, words.clone(), words).prop_map(|(outer, inner, body, first, second)| {
        let body = body.replace('%', "\u{1}").replace('@', first).replace('\u{1}', second);
        format!("for g in {outer}; do for f in {inner}; do {body}; done; done")
    })
}

/// The folder and the words of each call of `show`.
struct Calls {
    walked: Vec<String>,
    run: Vec<String>,
}

fn calls(line: &str) -> Calls {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    ["a", "b"].iter().for_each(|name| std::fs::create_dir(root.join(name)).unwrap());
    let line = format!("export ROOT={}; set --; {line}", root.display());
    let mut bash = Command::new("bash");
    bash.args(["-c", &line]).current_dir(&root).env_clear().env("PATH", "/usr/bin:/bin").env("HOME", &root);
    let ran = bash.env("SEEN", root.join("seen")).env("BASH_FUNC_show%%", SHOW).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&ran.stderr), "", "{line}");

    let (table, place) = (Table::builtin(), Place::new(&Folders::under(&root), &root));
    let judged = Judged::line(&table, &place, &line);
    let walked = judged.invocations.iter().filter(|it| it.program() == "show").map(|it| {
        // Nothing but the line sets A and B, so where the walk does not know them they are empty.
        let known = it.arguments.words[1..].iter().map(|word| word.replace("${A}", "").replace("${B}", ""));
        let words = known.filter(|word| !word.is_empty());
        [it.surroundings.cwd.clone()].into_iter().chain(words).collect::<Vec<_>>().join("|")
    });
    let seen = std::fs::read_to_string(root.join("seen")).unwrap();
    let not_empty = |line: &str| line.split('|').filter(|word| !word.is_empty()).collect::<Vec<_>>().join("|");
    Calls { walked: walked.collect(), run: seen.lines().map(not_empty).collect() }
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn every_command_gets_the_words_and_the_folder_that_bash_gives_it(line in lines()) {
        let Calls { walked, run } = calls(&format!("{line}; show $A $B"));
        prop_assert_eq!(walked, run, "{}", line);
    }

    /// The walk may combine values that bash does not, but it invents no word.
    #[test]
    fn every_call_that_bash_makes_in_a_loop_is_walked(line in loops()) {
        let Calls { walked, run } = calls(&line);
        prop_assert!(run.iter().all(|call| walked.contains(call)), "{}: {:?} lacks some of {:?}", line, walked, run);
        let words = |calls: &[String]| calls.iter().flat_map(|call| call.split('|').map(str::to_owned)).collect::<BTreeSet<_>>();
        prop_assert_eq!(words(&walked), words(&run), "{}", line);
    }
}
