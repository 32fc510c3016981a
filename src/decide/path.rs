//! Paths as text, in one form for every platform: with `/` between names, and `C:/` for the root of a drive.

use std::borrow::Cow;

pub use crate::system::has_drive;

/// Stands for a folder or value that the line does not tell. It parses as an unknown value too.
pub const UNKNOWN: &str = "$?";
/// No file system takes a longer one.
pub const LONGEST_PATH: usize = 4096;

/// Whether a resolved path is on a drive or a network share.
pub fn is_of_windows(path: &str) -> bool {
    has_drive(path) || path.starts_with("//")
}

pub fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || has_drive(path)
}

/// What a path has after a folder, if it is that folder or lies in it.
pub fn below<'p>(folder: &str, path: &'p str) -> Option<&'p str> {
    path.strip_prefix(folder.trim_end_matches('/')).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// A path with the home in place of the `~` that it starts with.
pub fn from_home(path: &str, home: &str) -> String {
    let rest = path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with(['/', '\\']));
    rest.map_or_else(|| path.to_owned(), |rest| format!("{home}{rest}"))
}

/// Whether a glob is one of those that people write for all that is in a folder.
pub fn is_everything(name: &str) -> bool {
    ["*", "**", ".*", ".[!.]*", ".[^.]*", ".??*"].contains(&name)
}

/// A path that is written for Windows, where `*.*` is every name, in the usual form.
pub fn from_windows(typed: &str) -> String {
    let path = typed.rsplit("FileSystem::").next().unwrap_or(typed).replace('\\', "/").replacen("//?/UNC/", "//", 1);
    let path = path.strip_prefix("//?/").or(path.strip_prefix("//./")).unwrap_or(&path);
    path.strip_suffix(".*").filter(|rest| *rest == "*" || rest.ends_with("/*")).unwrap_or(path).to_owned()
}

/// A path or a glob in the form in which two that name the same thing are equal.
pub fn comparable(path: &str, ignores_case: bool) -> Cow<'_, str> {
    // On macOS these three are links into `/private`.
    let is_linked = |rest: &&str| ["/etc", "/tmp", "/var"].iter().any(|folder| below(folder, rest).is_some());
    let path = path.strip_prefix("/private").filter(is_linked).unwrap_or(path);
    if ignores_case { path.to_lowercase().into() } else { path.into() }
}

/// Git Bash and Cygwin write `C:/x` as `/c/x` and `/cygdrive/c/x`.
fn with_drive(path: &str) -> Option<String> {
    let (letter, rest) = path.strip_prefix("/cygdrive").unwrap_or(path).strip_prefix('/')?.split_at_checked(1)?;
    Some(format!("{letter}:{rest}")).filter(|path| has_drive(path))
}

/// A path made absolute without touching the disk. Everything in a folder, `dir/*`, counts as the folder.
pub fn resolve(cwd: &str, path: &str) -> String {
    // The cap keeps a chain of `cd`s from growing without bound.
    if cwd.len() + path.len() > LONGEST_PATH {
        return UNKNOWN.to_owned();
    }
    let is_on_windows = is_of_windows(cwd) || has_drive(path);
    let path: Cow<str> =
        if is_on_windows { with_drive(path).unwrap_or_else(|| from_windows(path)).into() } else { path.into() };
    let whole = if is_absolute(&path) || path.starts_with('$') {
        path
    } else {
        format!("{}/{path}", cwd.trim_end_matches('/')).into()
    };
    let (root, rest) = match whole.as_bytes() {
        _ if has_drive(&whole) => (format!("{}/", whole[..2].to_ascii_uppercase()), &whole[2..]),
        [b'/', b'/', host, ..] if is_on_windows && host.is_ascii_alphanumeric() => ("//".to_owned(), &*whole),
        [b'/', ..] => ("/".to_owned(), &*whole),
        _ => (String::new(), &*whole),
    };
    let mut segments = Vec::new();
    for segment in rest.split('/') {
        match segment {
            "" | "." => {}
            ".." if !root.is_empty() || segments.len() > 1 => drop(segments.pop()),
            segment => segments.push(segment),
        }
    }
    while segments.last().is_some_and(|last| is_everything(last)) {
        segments.pop();
    }
    root + &segments.join("/")
}

#[cfg(test)]
mod tests {
    use super::resolve;

    #[test]
    fn every_spelling_of_a_windows_path_comes_out_the_same() {
        for typed in [r"c:\Users\dev", "C:/Users//dev/", r"..\..\dev", "/c/Users/dev", r"\\?\C:\Users\dev\*.*", ".."] {
            assert_eq!(resolve("C:/Users/dev/project", typed), "C:/Users/dev", "{typed}");
        }
        assert_eq!(resolve("C:/Users", r"..\..\.."), "C:/");
        assert_eq!(resolve("C:/Users", r"\\nas\share\x"), "//nas/share/x");
        assert_eq!(resolve("C:/Users", r"\\?\UNC\nas\share"), "//nas/share");
    }

    #[test]
    fn on_unix_only_a_drive_makes_a_path_one_of_windows() {
        assert_eq!(resolve("/home/dev", r"a\b"), r"/home/dev/a\b");
        assert_eq!(resolve("/home/dev", "//etc/../c/x"), "/c/x");
        assert_eq!(resolve("/home/dev", r"d:\x"), "D:/x");
    }
}
