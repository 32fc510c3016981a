//! Lines of bash, and the commands that they come to.

use crate::shell::*;

fn sinks(text: &str) -> Vec<(String, Sink)> {
    let line = parse(text).unwrap();
    let named = line.commands.iter().filter_map(|command| Some((command.words.first()?.literal()?, command.stdout)));
    named.collect()
}

#[track_caller]
fn assert_sinks(text: &str, expected: &[(&str, Sink)]) {
    let expected: Vec<_> = expected.iter().map(|&(name, sink)| (name.to_owned(), sink)).collect();
    assert_eq!(sinks(text), expected, "{text}");
}

#[test]
fn a_redirect_or_pipe_covers_everything_inside_a_group() {
    assert_sinks("{ a; b; } > f; c", &[("a", Sink::Captured), ("b", Sink::Captured), ("c", Sink::Agent)]);
    assert_sinks("for x in 1; do a; done | b", &[("a", Sink::Pipe), ("b", Sink::Agent)]);
    assert_sinks("case x in x) a ;; esac >/dev/null", &[("a", Sink::Null)]);
}

#[test]
fn descriptors_are_followed_in_order() {
    assert_sinks("a 2>/dev/null 1>&2", &[("a", Sink::Null)]);
    assert_sinks("a 1>&2 2>/dev/null", &[("a", Sink::Agent)]);
    assert_sinks("a 3>f 1>&3", &[("a", Sink::Captured)]);
}

#[test]
fn substitutions_are_found_wherever_the_shell_runs_them() {
    for text in ["x $(a)", "x \"`a`\"", "x ${v:-$(a)}", "x $((1 + $(a)))", "x <(a)", "v=($(a))", "x <<E\n$(a)\nE"] {
        assert!(sinks(text).contains(&("a".to_owned(), Sink::Captured)), "{text}");
    }
    for text in ["x '$(a)'", "x \\$\\(a\\)", "x <<'E'\n$(a)\nE", "x # $(a)"] {
        assert_sinks(text, &[("x", Sink::Agent)]);
    }
}

#[test]
fn a_heredoc_in_a_substitution_may_hold_any_quote() {
    let text = "git commit -m \"$(cat <<'EOF'\nit's \"done\" :)\nEOF\n)\" && b";
    assert_sinks(text, &[("cat", Sink::Captured), ("git", Sink::Agent), ("b", Sink::Agent)]);
}

#[test]
fn a_function_body_and_a_line_with_exec_cannot_tell_where_output_goes() {
    assert_sinks("f() { a; }", &[("a", Sink::Unknown)]);
    assert_sinks("exec >f; a", &[("exec", Sink::Captured), ("a", Sink::Unknown)]);
}

#[test]
fn spans_count_bytes() {
    let text = "echo 日本語; git status";
    assert_eq!(&text[parse(text).unwrap().commands[1].span.clone()], "git status");
}

#[test]
fn quotes_and_escapes_come_off() {
    let line = parse(r#"a "b c"'d'\ e $'\x66\n' "\q""#).unwrap();
    let words: Vec<_> = line.commands[0].words.iter().filter_map(Word::literal).collect();
    assert_eq!(words, ["a", "b cd e", "f\n", "\\q"]);
}

#[test]
fn broken_lines_are_refused() {
    for text in ["a &&", "a |", "a )", "'a", "\"a", "if a; then b", "a <<E\nb", "a \\", "a;;", "; a", "{ a }", "$(a"] {
        assert!(matches!(parse(text), Err(Unparsed::Syntax { .. })), "{text}");
    }
}

#[test]
fn the_limits_are_exact() {
    let nested = |depth: usize| format!("{}a{}", "( ".repeat(depth), " )".repeat(depth));
    assert!(parse(&nested(MAX_NESTING)).is_ok());
    assert_eq!(parse(&nested(MAX_NESTING + 1)).unwrap_err(), Unparsed::TooDeep);
    assert!(parse(&"a".repeat(MAX_LINE)).is_ok());
    assert_eq!(parse(&"a".repeat(MAX_LINE + 1)).unwrap_err(), Unparsed::TooLong);
}

#[test]
fn braces_expand_left_to_right_and_nest() {
    assert_eq!(expand_braces("a{b,c}{1,2}"), ["ab1", "ab2", "ac1", "ac2"]);
    assert_eq!(expand_braces("{}"), ["{}"]);
    assert!(expand_braces("/{etc,u{sr,x}}").contains(&"/usr".to_owned()));
}
