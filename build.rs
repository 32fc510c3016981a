//! Indexes the built-in table, so that a call decodes only the entries for the programs in its line.

#[allow(dead_code, reason = "the build needs only part of what it shares with the library")]
#[path = "src/table"]
mod table {
    pub mod cmdlet;
    pub mod format;
    pub mod format_index;
    pub mod line_pattern;
    pub mod lists;
    pub mod operation;
    pub mod pattern;
    pub mod schema;
    pub mod tool;
    pub mod wrapper;
}

#[path = "src/shell"]
mod shell {
    mod braces;
    mod dialect;
    pub use braces::expand_braces;
    pub use dialect::Dialect;
}

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use table::pattern::{Glob, Patterns};
use table::schema::{Entry, Examples, File};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

fn main() -> Outcome {
    println!("cargo::rerun-if-changed=rewrites");
    link();
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("rewrites");
    let (mut sources, mut entries, mut formats) = (String::new(), Vec::new(), Vec::new());
    let (mut lists, mut secrets) = (table::lists::Lists::default(), table::lists::Secrets::default());
    for path in toml_files(&root)? {
        let name = path.strip_prefix(&root)?.display().to_string().replace(std::path::MAIN_SEPARATOR, "/");
        let file: File = toml::from_str(&fs::read_to_string(&path)?).unwrap_or_else(|error| panic!("{name}: {error}"));
        writeln!(sources, "({name:?}, include_str!({path:?})),")?;
        for format in &file.format {
            format.validate().map_err(|error| format!("{name}: format {}: {error}", format.id))?;
            formats.push(format.clone());
        }
        lists.extend(&file.lists);
        secrets.extend(&file.secrets);
        entries.extend(entries_of(file));
    }
    let mut code = format!("pub static SOURCES: &[(&str, &str)] = &[{sources}];\n");
    let (format_index, bodies) = table::format_index::encode(&formats).map_err(|error| error.to_string())?;
    writeln!(code, "pub static FORMAT_INDEX: &[u8] = b\"{}\";", format_index.escape_ascii())?;
    writeln!(code, "pub static FORMAT_BODIES: &[u8] = b\"{}\";", bodies.escape_ascii())?;
    writeln!(code, "pub static LISTS: &[u8] = {};", blob(&lists)?)?;
    writeln!(code, "pub static SECRETS: &[u8] = {};", blob(&secrets)?)?;
    index(&entries, &mut code)?;
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("table.rs"), code)?)
}

/// Every hook call is a new process, and on Linux loading libraries and relocating take longer than its own work. So an
/// optimised build there is static, at a fixed address.
///
/// `crt-static` cannot go in `.cargo/config.toml`, as it does for Windows: without `--target`, Cargo would give it to
/// the procedural macros too, which cannot be built with it on Linux.
fn link() {
    println!("cargo::rerun-if-env-changed=RTK_LIKE_DYNAMIC");
    let variable = |name: &str| env::var(name).unwrap_or_default();
    let target = variable("TARGET");
    let has_static_libc =
        || Command::new("cc").arg("-print-file-name=libc.a").output().is_ok_and(|found| found.stdout.starts_with(b"/"));
    // Whoever passes flags of their own, for a sanitizer or a distribution's hardening, knows what they want.
    let is_left_to_us =
        ["CARGO_ENCODED_RUSTFLAGS", "RUSTC_LINKER", "RTK_LIKE_DYNAMIC"].map(variable).concat().is_empty();
    let is_native = target == variable("HOST") && target.ends_with("-linux-gnu");
    if variable("PROFILE") == "release" && is_native && is_left_to_us && has_static_libc() {
        println!("cargo::rustc-cfg=target_feature=\"crt-static\"");
        println!("cargo::rustc-link-arg=-static\ncargo::rustc-link-arg=-no-pie");
    } else if target.ends_with("-windows-msvc") {
        // The limit on nesting is sized for the 8 MB of stack that Unix gives.
        println!("cargo::rustc-link-arg=/STACK:8388608");
    } else if target.ends_with("-windows-gnu") {
        println!("cargo::rustc-link-arg=-Wl,--stack,8388608");
    }
}

/// A folder's own files by name, then its subfolders': the order in which rules are tried.
fn toml_files(folder: &Path) -> Outcome<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Outcome<Vec<_>>>()?;
    paths.sort();
    let (folders, mut files): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| path.is_dir());
    files.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    for folder in folders {
        files.extend(toml_files(&folder)?);
    }
    Ok(files)
}

fn entries_of(file: File) -> Vec<Entry> {
    let rules = file.rule.into_iter().map(|mut rule| {
        rule.examples = Examples::default();
        Entry::Rule { rule: Box::new(rule), pack: file.pack.clone(), opt_in: file.opt_in }
    });
    let tools = file.tool.into_iter().map(|tool| Entry::Tool(Box::new(tool)));
    let wrappers = file.wrapper.into_iter().map(|mut wrapper| {
        wrapper.examples = Examples::default();
        Entry::Wrapper(Box::new(wrapper))
    });
    let operations = file.operation.into_iter().map(|mut operation| {
        operation.examples = Examples::default();
        Entry::Operation(Box::new(operation))
    });
    let cmdlets = file.cmdlet.into_iter().map(|cmdlet| Entry::Cmdlet(Box::new(cmdlet)));
    rules.chain(tools).chain(wrappers).chain(operations).chain(cmdlets).collect()
}

/// Writes the entries, and which of them each program's name, or each beginning of one, leads to, in small letters.
fn index(entries: &[Entry], code: &mut String) -> Outcome {
    let [mut by_name, mut by_prefix] = [const { BTreeMap::<String, Vec<u16>>::new() }; 2];
    let (mut blobs, mut for_unknown) = (String::new(), Vec::new());
    for (number, entry) in (0..).zip(entries) {
        let kind = match entry {
            Entry::Rule { rule, .. } if !rule.does.is_empty() => "Kind::PathRule".to_owned(),
            Entry::Operation(operation) => {
                format!("Kind::Operation({:?})", needed_words(&operation.patterns).unwrap_or_default())
            }
            Entry::Rule { rule, .. } => format!("Kind::Rule({:?})", needed_words(&rule.patterns).unwrap_or_default()),
            Entry::Tool(_) => "Kind::Tool".to_owned(),
            Entry::Wrapper(_) => "Kind::Wrapper".to_owned(),
            Entry::Cmdlet(_) => "Kind::Cmdlet".to_owned(),
        };
        writeln!(blobs, "({kind}, {}),", blob(entry)?)?;
        let names: Vec<_> = match entry {
            Entry::Rule { rule, .. } => rule.patterns.programs().flat_map(Glob::alternatives).collect(),
            Entry::Wrapper(wrapper) => wrapper.patterns.programs().flat_map(Glob::alternatives).collect(),
            Entry::Operation(operation) => operation.patterns.programs().flat_map(Glob::alternatives).collect(),
            Entry::Tool(tool) => tool.name.alternatives().collect(),
            Entry::Cmdlet(cmdlet) => cmdlet.names().collect(),
        };
        if matches!(entry, Entry::Rule { rule, .. } if rule.unknown_programs) {
            for_unknown.push(number);
        }
        for name in names.into_iter().map(str::to_ascii_lowercase) {
            let numbers = match name.split_once(['*', '?', '[']) {
                Some((prefix, _)) if !matches!(&*name, "[" | "[[") => by_prefix.entry(prefix.to_owned()).or_default(),
                _ => by_name.entry(name).or_default(),
            };
            if numbers.last() != Some(&number) {
                numbers.push(number);
            }
        }
    }
    writeln!(code, "static ENTRIES: &[(Kind, &[u8])] = &[{blobs}];")?;
    writeln!(code, "static FOR_UNKNOWN: &[u16] = &{for_unknown:?};")?;
    for (name, map) in [("BY_NAME", by_name), ("BY_PREFIX", by_prefix)] {
        let rows: String = map.iter().map(|(key, numbers)| format!("({key:?}, &{numbers:?}),\n")).collect();
        writeln!(code, "static {name}: &[(&str, &[u16])] = &[{rows}];")?;
    }
    Ok(())
}

/// Words of which a command must have one to match, separated by spaces; `None` if the patterns do not tell.
fn needed_words(patterns: &Patterns) -> Option<String> {
    let is_word = |text: &str| text.starts_with(char::is_alphanumeric) && !text.contains(['*', '?', '[', '\\', ' ']);
    let mut words = Vec::new();
    for pattern in &patterns.0 {
        // A word that follows an option may be that option's value, which can be written attached to it.
        words.extend(pattern.arguments.first().filter(|glob| glob.alternatives().all(is_word))?.alternatives());
    }
    words.sort_unstable();
    words.dedup();
    Some(words.join(" "))
}

fn blob(value: &impl serde::Serialize) -> Outcome<String> {
    let bytes = postcard::to_allocvec(value).map_err(|error| error.to_string())?;
    Ok(format!("b\"{}\"", bytes.escape_ascii()))
}
