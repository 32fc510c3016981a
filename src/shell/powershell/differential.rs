//! Holds the parser against PowerShell's own, on generated lines and on the scripts that come with it. Nothing is run.

use std::io::{Seek, Write};
use std::process::Command;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::shell::{Dialect, Word, parse_as};

const LINES: usize = 5000;

/// A command's words; `None` for one that is no constant.
type Words = Vec<Option<String>>;

fn commands() -> impl Strategy<Value = String> {
    #[rustfmt::skip]
    let programs = select(vec![
        "git", "Remove-Item", "7z", r".\a.ps1", r"C:\bin\a.exe", "& 'a b'", "& $v", ". ./a.ps1", "%", "?", "a`b", "iffy",
        "do-it", "foreach-object", "where", "ec'h'o",
    ]);
    #[rustfmt::skip]
    let arguments = select(vec![
        "a", "-r", "–r", "--force", "-x:1", "-x=1", "--a=\"b c\"", "/s", r"C:\x\", "'a b'", "'it''s'", "\"a`\"b\"",
        "\"a\"\"b\"", "“a b”", "a` b", "a'b c'd", "a#b", "a,b", "a , b", "$v", "${v w}", "$env:TEMP\\a", "$v.Path",
        "$v[0]", "\"$v\"", "@v", "@(1, 2)", "@{a = 1; 'b' = 2}", "(1 + 2)", "1", "1.5kb", "0x1F", "*.txt", "[a]", "a@b",
        "a:b", "-", ".", "..", "2>&1", "> f", "2>$null", "*>> f", "<# c #>", "`\n", "@'\n' ; b\n'@", "é日本", "a>b",
        "HEAD~1", "a=b", "''",
    ]);
    let ends = select(vec!["", "", "", " -- a -r"]);
    (programs, prop::collection::vec(arguments, 0..4), ends)
        .prop_map(|(program, rest, end)| format!("{program} {}{end}", rest.join(" ")))
}

fn lines() -> impl Strategy<Value = String> {
    commands().prop_recursive(3, 12, 2, |inner| {
        #[rustfmt::skip]
        let shapes = select(vec![
            "¤; §", "¤\n§", "¤\r\n§", "¤ | §", "¤ |\n§", "¤\n| §", "¤ && §", "¤ || §", "¤ & §", "¤ # c\n§", "$v = ¤; §",
            "[int]$v += ¤; §", "a (¤) $(§)", "a \"b $(¤) c\"; §", "a @\"\n$(¤)\n\"@; §", "a { ¤ } @(§)", "& { ¤ }; §",
            "if (¤) { § }", "if ($a -eq 1) { ¤ }\nelse { § }", "foreach ($a in ¤) { § }", "while (!(¤)) { §; break }",
            "for ($i = 0; $i -lt 3; $i++) { ¤ }; §", "do { ¤ } until (§)", "try { ¤ } catch [A], [B] { § } finally {}",
            "switch -regex (¤) { 'a' { § } default { } }", "function f([int]$a = 1) { ¤ }; §", "(¤).Where({ § })",
            "$h = @{ a = ¤\n b = § }", "[IO.File]::Delete((¤)); §", "$a ? (¤) : (§)", "return ¤; §", "-not (¤) -and (§)",
            "class A { [void] f() { ¤ } }; §", "{ param($a = (¤)) § }", "\"{0}\" -f (¤) | §", "1..3 | % { ¤ }; §",
        ]);
        (shapes, inner.clone(), inner).prop_map(|(shape, a, b)| shape.replace('¤', &a).replace('§', &b))
    })
}

/// A method's call is a command of ours alone; its name has no place in the text.
fn ours(text: &str) -> Result<Vec<Words>, String> {
    let mut commands = parse_as(Dialect::PowerShell, text).map_err(|why| why.to_string())?.commands;
    commands.retain(|command| command.words.first().is_some_and(|name| !name.span.is_empty()));
    commands.sort_by_key(|command| command.span.start);
    Ok(commands.iter().map(|command| command.words.iter().map(Word::literal).collect()).collect())
}

fn agree(ours: &Words, theirs: &Words) -> bool {
    ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(ours, theirs)| theirs.is_none() || ours == theirs)
}

#[test]
#[ignore = "needs pwsh; .ci/platforms runs it"]
fn it_finds_the_commands_and_words_that_powershell_finds() {
    let (mut runner, lines) = (TestRunner::new(crate::seeded(1)), lines());
    let lines: Vec<_> = (0..LINES).map(|_| lines.new_tree(&mut runner).unwrap().current()).collect();
    let (home, mut input) = (tempfile::tempdir().unwrap(), tempfile::tempfile().unwrap());
    input.write_all(&serde_json::to_vec(&lines).unwrap()).and_then(|()| input.rewind()).unwrap();
    let mut pwsh = Command::new("pwsh");
    pwsh.args(["-NoProfile", "-File", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/commands.ps1")]);
    pwsh.env("HOME", home.path()).env("POWERSHELL_TELEMETRY_OPTOUT", "1").env("POWERSHELL_UPDATECHECK", "Off");
    let ran = pwsh.stdin(input).output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));

    let parsed: Vec<(String, Vec<Words>)> = serde_json::from_slice(&ran.stdout).unwrap();
    assert!(parsed.len() > LINES / 2, "PowerShell took only {} texts", parsed.len());
    let differs = |(text, theirs): &(String, Vec<Words>)| {
        let start: String = text.chars().take(200).collect();
        let ours = match ours(text) {
            Ok(ours) => ours,
            Err(why) => return Some(format!("{start:?}: {why}")),
        };
        let is_same = |&at: &usize| ours.get(at).zip(theirs.get(at)).is_some_and(|(ours, theirs)| agree(ours, theirs));
        let at = (0..ours.len().max(theirs.len())).find(|at| !is_same(at))?;
        Some(format!("{start:?}: we read {:?}, and PowerShell {:?}", ours.get(at), theirs.get(at)))
    };
    println!("{} texts, {} commands", parsed.len(), parsed.iter().map(|(_, it)| it.len()).sum::<usize>());
    let mut differences: Vec<_> = parsed.iter().filter_map(differs).collect();
    differences.sort_by_key(String::len);
    let shortest = differences[..differences.len().min(20)].join("\n");
    assert!(differences.is_empty(), "{} of {} differ:\n{shortest}", differences.len(), parsed.len());
}
