//! How this binary is called: its names and its path.

use std::env;
use std::path::PathBuf;

/// The product's name, and the one that it answers to for people coming from RTK.
pub const NAME: &str = "rtk-like";
const ALIAS: &str = "rtk";

/// The name by which the binary was called, which rewrites and markers use.
pub fn own_name() -> &'static str {
    let called = env::args_os().next().map(PathBuf::from);
    if called.is_some_and(|path| path.file_stem().is_some_and(|name| name == ALIAS)) { ALIAS } else { NAME }
}

/// Our name, unless a shell would not find it.
pub fn name_on_path() -> Option<&'static str> {
    Some(own_name()).filter(|name| which::which_global(name).is_ok())
}

/// This binary's absolute path. A link to it on PATH is preferred, since that survives an upgrade.
pub fn own_path() -> PathBuf {
    let Ok(exe) = env::current_exe() else { return PathBuf::from(own_name()) };
    let linked = which::which_global(own_name()).ok().filter(|link| link.is_absolute());
    linked.filter(|link| *link == exe || link.canonicalize().ok() == exe.canonicalize().ok()).unwrap_or(exe)
}

/// Whether this binary lies where `npx`, `uvx` and their like keep what they have fetched for one run.
pub fn is_in_a_cache() -> bool {
    const CACHES: [&str; 9] = [
        "/.bunx-",
        "/_npx/",
        "/uv/archive-v",
        "/uv/cache/",
        "/.cache/pipx/",
        "/Caches/pipx/",
        "/pipx/Cache/",
        "/pnpm/dlx/",
        "/bunx-",
    ];
    let path = own_path().to_string_lossy().replace('\\', "/");
    CACHES.iter().any(|cache| path.contains(cache))
}

/// What to type at a shell to start this binary.
pub fn own_command() -> String {
    name_on_path().map_or_else(|| super::program_word(&own_path()), str::to_owned)
}

pub fn is_own_name(program: &str) -> bool {
    program == NAME || program == ALIAS
}
