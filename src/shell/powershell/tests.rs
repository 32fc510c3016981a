//! Lines of PowerShell, and the commands that they come to.

use crate::shell::*;

fn commands(text: &str) -> Vec<String> {
    commands_in(Dialect::PowerShell, text)
}

#[test]
fn quotes_and_backticks_come_off_and_a_backslash_is_text() {
    assert_eq!(commands(r#"a 'it''s' "b`"""c" d` e C:\x\ ‘f g’ –h"#), [r#"a|it's|b""c|d e|C:\x\|f g|-h"#]);
    assert_eq!(commands("a `\r\n  b # c\r\nd <# e #> f"), ["a|b", "d|f"]);
}

#[test]
fn a_command_is_found_wherever_powershell_runs_one() {
    let shapes = [
        "if (x) { } elseif (y) { } else { ¤ }",
        "try { } catch [IOException] { ¤ }",
        "x | % { ¤ }",
        "x \"$(¤)\"",
        "x @\"\n$(¤)\n\"@",
        "$v = ¤",
        "$h = @{ k = ¤ }",
        "[void](¤)",
        "switch ($v) { 1 { ¤ } }",
        "& { ¤ }",
        "x\n| ¤",
        "x || ¤",
    ];
    for text in shapes.map(|shape| shape.replace('¤', "a b")) {
        assert!(commands(&text).contains(&"a|b".to_owned()), "{text}");
    }
}

#[test]
fn text_is_no_command() {
    for text in ["x '$(a)'", "x \"`$(a)\"", "x @'\n$(a)\n'@", "x # ; a", "'a'; x", "x --% ; a"] {
        assert_eq!(commands(text).len(), 1, "{text}");
    }
}

#[test]
fn the_call_operator_makes_text_a_program() {
    assert_eq!(commands(r#"& "C:\Program Files\a.exe" b; . .\c.ps1"#), [r"C:\Program Files\a.exe|b", r".\c.ps1"]);
}

#[test]
fn output_is_followed_to_where_it_goes() {
    let line = parse_as(Dialect::PowerShell, "a > $null; b *> f; c | d; $v = e").unwrap();
    let sinks: Vec<_> = line.commands.iter().filter(|it| !it.words.is_empty()).map(|it| it.stdout).collect();
    assert_eq!(sinks, [Sink::Null, Sink::Captured, Sink::Pipe, Sink::Agent, Sink::Captured]);
}

#[test]
fn broken_and_bottomless_lines_are_refused() {
    for text in ["a 'b", "a \"b", "a (b", "if (a) {", "a }", "a |", "@'\nb"] {
        assert!(matches!(parse_as(Dialect::PowerShell, text), Err(Unparsed::Syntax { .. })), "{text}");
    }
    for opener in ["(", "{", "\"$(", "@{a=", "$a=", "$a[", "$a.b(", "[a({", "if(", "function a{"] {
        assert_eq!(parse_as(Dialect::PowerShell, &opener.repeat(5000)).unwrap_err(), Unparsed::TooDeep, "{opener}");
    }
}
