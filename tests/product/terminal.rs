//! At a terminal, which zsh provides.

use crate::sandbox::*;

const UNTIL_GO: &str = "for _ in $(seq 600); do [ -e go ] || sleep 0.05; done";

/// What the terminal gets. The file `go` appears once it has got something like `awaited`.
fn shown(sandbox: &Sandbox, script: &str, awaited: &str) -> String {
    sandbox.write("project/script", script);
    let session = format!(
        "zmodload zsh/zpty; zpty -e it rtk-like sh script; zpty -r it first '{awaited}'; touch go; print -rn $first; zpty -r it; :"
    );
    let output = sandbox.command("zsh", &["-fc", &session]).output().unwrap();
    String::from_utf8(output.stdout).unwrap().replace('\r', "")
}

fn at_a_terminal() -> Sandbox {
    Sandbox::new().with_env("TERM", "xterm")
}

#[test]
fn a_slow_command_has_a_live_line_that_is_erased_before_the_result() {
    let script = format!("{NOISY}; {UNTIL_GO}");
    let text = shown(&at_a_terminal(), &script, "*900 lines  copied item 900*");
    let (_, after) = text.rsplit_once("\x1b8").unwrap();
    assert!(after.starts_with("\x1b[J"), "{text:?}");
    assert!(text.contains("\x1b[1m\x1b[31mFATAL: shard 7 is corrupt\x1b[0m\n"), "{text:?}");
    assert!(text.contains("\x1b[2m[") && text.ends_with("]\x1b[0m\n"), "{text:?}");
}

#[test]
fn no_color_is_followed() {
    let text = shown(&at_a_terminal().with_env("NO_COLOR", "1"), NOISY, "*FATAL*");
    assert!(text.contains("\nFATAL: shard 7 is corrupt\n") && !text.contains("\x1b[0m"), "{text:?}");
}

#[test]
fn an_agent_at_a_terminal_gets_what_a_pipe_gets() {
    let (sandbox, script) = (at_a_terminal().with_env("CURSOR_AGENT", "1"), format!("sleep 0.6; {NOISY}"));
    assert_eq!(shown(&sandbox, &script, "*FATAL*"), sandbox.run(&["sh", "script"]).out);
}

#[test]
fn the_live_line_shows_no_output_that_is_still_to_be_masked() {
    let sandbox = at_a_terminal();
    sandbox.write(CONFIG, "redact = true\n");
    let text = shown(&sandbox, &format!("echo PASSWORD=hunter2hunter2; {UNTIL_GO}"), "*1 line*");
    assert!(text.contains("PASSWORD=") && !text.contains("hunter2"), "{text:?}");
}
