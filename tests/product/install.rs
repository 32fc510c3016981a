//! `install.sh`, from a release archive, and with a stand-in for cargo that hands it the binary under test.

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

const ARCHIVE: &str = "rtk-like-v1-target.tar.gz";
const INSTALLED: &str = ".local/bin/rtk-like";

/// A sandbox whose project folder holds a release's files, far from any checkout.
fn with_release() -> Sandbox {
    let sandbox = Sandbox::new();
    std::fs::remove_file(sandbox.outside("bin/rtk-like")).unwrap();
    sandbox.write("project/install.sh", std::fs::read(format!("{ROOT}/install.sh")).unwrap());
    pack(&sandbox, "rtk-like", stand_in("first"));
    sandbox
}

/// A script that starts the binary under test, which would itself be slow to compress.
fn stand_in(label: &str) -> String {
    format!("#!/bin/sh\n# {label}\nexec '{BINARY}' \"$@\"\n")
}

/// Makes the archive, with this one file in its folder, and lists it in `SHA256SUMS`.
fn pack(sandbox: &Sandbox, name: &str, content: impl AsRef<[u8]>) {
    sandbox.write(format!("project/staged/{name}"), content);
    sandbox.bash(&format!("tar -czf {ARCHIVE} staged && rm -r staged")).ok();
    list_sum(sandbox);
}

/// Writes `SHA256SUMS` for the archive as it is now, and returns the sum.
fn list_sum(sandbox: &Sandbox) -> String {
    let line = sandbox.bash(&format!("sha256sum {ARCHIVE} || shasum -a 256 {ARCHIVE}")).ok().out;
    sandbox.write("project/SHA256SUMS", &line);
    line[..64].to_owned()
}

fn install(sandbox: &Sandbox, options: &str) -> Ran {
    sandbox.bash(&format!("sh install.sh --from {ARCHIVE} {options}"))
}

/// Installs a release and packs a second. After `spoil`, the upgrade has to fail with `message` and change nothing.
#[track_caller]
fn upgrade_is_refused(message: &str, spoil: impl FnOnce(&Sandbox)) {
    let sandbox = with_release();
    install(&sandbox, "").ok();
    pack(&sandbox, "rtk-like", stand_in("second"));
    spoil(&sandbox);
    let files = || sandbox.bash("find ~/.local \"$TMPDIR\" -type f -exec cksum {} + | sort").ok().out;
    let before = files();
    install(&sandbox, "").fails(1, message);
    assert_eq!(files(), before);
    assert_eq!(sandbox.read(INSTALLED), stand_in("first"));
}

#[test]
fn it_installs_upgrades_and_uninstalls_from_an_archive() {
    let sandbox = with_release();
    install(&sandbox, "").ok();
    assert!(sandbox.read(".local/share/man/man1/rtk-like.1").contains("RULES TRUST"));
    pack(&sandbox, "rtk-like", stand_in("second"));
    sandbox.bash("mkdir ~/'my downloads' && mv ./* ~/'my downloads'").ok();
    sandbox.bash(&format!("sh ~/'my downloads/install.sh' --from='../my downloads/{ARCHIVE}'")).ok();
    assert_eq!(sandbox.read(INSTALLED), stand_in("second"));
    sandbox.bash("sh ~/'my downloads/install.sh' --uninstall").ok();
    assert_eq!(sandbox.bash("find ~/.local/bin ~/.local/share ! -type d").out, "");
}

#[test]
fn sums_are_read_however_they_were_saved() {
    let sandbox = with_release();
    let (sum, other) = (list_sum(&sandbox), "0".repeat(64));
    let texts = [
        format!("{other}  old-{ARCHIVE}\r\n{other}  {ARCHIVE}.sig\r\n\r\n{sum}  {ARCHIVE}\r\n"),
        format!("\u{feff}{sum}  {ARCHIVE}\n"),
        format!("{sum} *{ARCHIVE}\n"),
        format!("{sum}  ./{ARCHIVE}\n"),
        format!("{} *./{ARCHIVE}", sum.to_uppercase()),
    ];
    let utf16 = format!("\u{feff}{sum}  {ARCHIVE}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for sums in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        sandbox.write("project/SHA256SUMS", &sums);
        let ran = install(&sandbox, "");
        assert_eq!(ran.status, 0, "{}: {}", sums.escape_ascii(), ran.err);
    }
}

#[test]
fn a_sum_that_is_given_takes_the_place_of_the_list() {
    let sandbox = with_release();
    let sum = list_sum(&sandbox);
    install(&sandbox, &format!("--sum {}", "0".repeat(64))).fails(1, "the SHA-256 of");
    install(&sandbox, "--sum ''").fails(1, "--sum needs a SHA-256");
    sandbox.bash(&format!("sh install.sh --sum {sum}")).fails(1, "--sum needs --from");
    sandbox.bash("rm SHA256SUMS").ok();
    install(&sandbox, &format!("--sum {sum}")).ok();
}

#[test]
fn shasum_does_where_there_is_no_sha256sum() {
    let sandbox = with_release();
    // Scripts, not links: macOS's shasum finds its Perl by the path that it was called by.
    let offer = |programs: &str| {
        let script = r#"printf '#!/bin/sh\nexec %s "$@"\n' "$(command -v $name)" >few/$name"#;
        sandbox.bash(&format!("mkdir -p few; for name in {programs}; do {script}; done; chmod +x few/*")).ok();
    };
    let line = format!("PATH=$PWD/few /bin/sh install.sh --from {ARCHIVE}");
    offer("chmod cp dirname gzip mkdir mktemp mv rm tar tr");
    sandbox.bash(&line).fails(1, "without sha256sum or shasum");
    offer("shasum");
    sandbox.bash(&line).ok();
}

#[test]
fn a_wrong_or_missing_sum_leaves_the_install_alone() {
    upgrade_is_refused("the SHA-256 of", |sandbox| {
        sandbox.bash(&format!("echo >>{ARCHIVE}")).ok();
    });
    upgrade_is_refused("SHA256SUMS is missing", |sandbox| {
        sandbox.bash("rm SHA256SUMS").ok();
    });
    upgrade_is_refused("has no line for", |sandbox| {
        sandbox.write("project/SHA256SUMS", format!("{}  another.tar.gz\n", list_sum(sandbox)));
    });
}

#[test]
fn a_broken_archive_leaves_the_install_alone() {
    upgrade_is_refused("cannot read", |sandbox| {
        sandbox.bash(&format!("rm {ARCHIVE}")).ok();
    });
    upgrade_is_refused("cannot unpack", |sandbox| {
        sandbox.bash(&format!("head -c 60 {ARCHIVE} >cut && mv cut {ARCHIVE}")).ok();
        list_sum(sandbox);
    });
    upgrade_is_refused("is not a release archive", |sandbox| pack(sandbox, "README.md", "no binary"));
}

#[test]
fn a_binary_for_another_platform_leaves_the_install_alone() {
    let header_for_no_processor = [&b"\x7fELF\x02\x01\x01"[..], &[0; 57]].concat();
    upgrade_is_refused("does not run on this machine", |sandbox| pack(sandbox, "rtk-like", header_for_no_processor));
}

#[test]
fn outside_a_checkout_it_asks_for_an_archive() {
    let sandbox = with_cargo();
    sandbox.bash(&format!("cp {ROOT}/install.sh . && sh install.sh")).fails(1, "there is no checkout");
}
