//! `install.sh`, with a stand-in for cargo that hands it the binary under test.

use crate::sandbox::*;

fn with_cargo() -> Sandbox {
    let sandbox = Sandbox::new();
    std::fs::remove_file(sandbox.outside("bin/rtk-like")).unwrap();
    let cargo =
        format!("#!/bin/sh\nmkdir -p \"$CARGO_TARGET_DIR/release\" && cp {BINARY} \"$CARGO_TARGET_DIR/release/\"");
    let cargo = sandbox.write(sandbox.outside("bin/cargo"), cargo);
    sandbox.bash(&format!("chmod +x {}", cargo.display())).ok();
    let target = sandbox.outside("target");
    sandbox.with_env("CARGO_TARGET_DIR", target.to_str().unwrap())
}

#[test]
fn it_installs_sets_up_and_uninstalls() {
    let sandbox = with_cargo();
    sandbox.write(".claude/settings.json", "{}");
    assert!(sandbox.bash(&format!("{ROOT}/install.sh --init --as-rtk")).ok().out.contains(".local/bin is not on PATH"));
    assert_eq!(sandbox.bash("PATH=~/.local/bin:$PATH rtk rewrite ls").out, "rtk ls\n");
    assert!(sandbox.read(".claude/settings.json").contains(".local/bin/rtk-like hook"));
    assert!(sandbox.read(".local/share/man/man1/rtk-like.1").contains("RULES TRUST"));
    sandbox.bash(&format!("{ROOT}/install.sh --uninstall")).ok();
    assert_eq!(sandbox.read(".claude/settings.json"), "{}");
    assert_eq!(sandbox.bash("find ~/.local/bin ~/.local/share ! -type d").out, "");
}

#[test]
fn it_refuses_to_replace_a_real_rtk() {
    let sandbox = with_cargo();
    sandbox.write("project/own prefix/bin/rtk", "real");
    sandbox.bash(&format!("{ROOT}/install.sh --prefix 'own prefix' --as-rtk")).fails(1, "is another rtk");
    sandbox
        .bash(&format!(
            "{ROOT}/install.sh --prefix 'own prefix' && {ROOT}/install.sh --prefix 'own prefix' --uninstall"
        ))
        .ok();
    assert_eq!(sandbox.read("project/own prefix/bin/rtk"), "real");
}

#[test]
fn it_says_when_cargo_is_missing() {
    Sandbox::new().bash(&format!("PATH=/nonexistent /bin/sh {ROOT}/install.sh")).fails(1, "cargo is missing");
}
