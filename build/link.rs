//! Links optimised builds statically on Linux with glibc.
//!
//! Every hook call is a new process, and loading three shared libraries and relocating the binary takes longer than
//! all of its own work. `-C target-feature=+crt-static` would do this, but a package cannot ask for that flag, and
//! `cargo install` would go without. So the linker is shown stand-ins for the libraries that rustc names, each of
//! which points to the static archive.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const ARCHIVES: &str = "GROUP(-l:libc.a -l:libgcc.a -l:libgcc_eh.a)";

pub fn statically() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed=RTK_LIKE_DYNAMIC");
    let variable = |name: &str| env::var(name).unwrap_or_default();
    let applies = variable("PROFILE") == "release"
        && variable("TARGET") == variable("HOST")
        && variable("TARGET").ends_with("-linux-gnu")
        // Whoever passes flags of their own, for a sanitizer or a distribution's hardening, knows what they want.
        && [variable("CARGO_ENCODED_RUSTFLAGS"), variable("RUSTC_LINKER"), variable("RTK_LIKE_DYNAMIC")].concat().is_empty();
    let folder = PathBuf::from(variable("OUT_DIR")).join("static");
    if !applies {
        return Ok(());
    }
    fs::create_dir_all(&folder)?;
    for name in ["c", "gcc_s", "util", "rt", "pthread", "dl"] {
        fs::write(folder.join(format!("lib{name}.so")), ARCHIVES)?;
    }
    fs::write(folder.join("libm.so"), "INPUT(-l:libm.a)")?;
    let script = folder.join("hot.ld");
    fs::write(&script, hot_code_first())?;
    let (libraries, script) = (format!("-L{}", folder.display()), format!("-Wl,-T,{}", script.display()));
    // A file written through a mapping stays cached in single pages, which are slower to map. Only LLD does that, and
    // only LLD has the last flag.
    let flags = [&libraries, "-static", "-no-pie", &script, "-Wl,--no-mmap-output-file"];
    for flags in [&flags[..], &flags[..4]] {
        if works(&folder, flags)? {
            flags.iter().for_each(|flag| println!("cargo::rustc-link-arg-bins={flag}"));
            break;
        }
    }
    Ok(())
}

/// A linker script that puts the code of the two hot paths together. Scattered over the binary, it costs each call
/// some twenty more page faults.
fn hot_code_first() -> String {
    let sections: Vec<_> = include_str!("hot-functions.txt").lines().map(|name| format!(".text*.{name}")).collect();
    format!("SECTIONS {{ .text.hot : {{ *(.text.main {}) }} }} INSERT BEFORE .text;", sections.join(" "))
}

/// Whether a small program linked this way runs and unwinds. Not every system has the static archives.
fn works(folder: &Path, flags: &[&str]) -> io::Result<bool> {
    let (source, probe) = (folder.join("probe.rs"), folder.join("probe"));
    fs::write(&source, "fn main() { assert!(std::panic::catch_unwind(|| panic!()).is_err()) }")?;
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.arg(&source).arg("-o").arg(&probe).args(flags.iter().map(|flag| format!("-Clink-arg={flag}")));
    Ok(rustc.output()?.status.success() && Command::new(probe).output().is_ok_and(|run| run.status.success()))
}
