//! Writes a list of places in files, each folder and each file named once.

use crate::condense::text::{gather, split_path};

/// Wrapped so that the budget can cut between lines.
const FILES_PER_LINE: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place<'l> {
    pub path: &'l str,
    /// Empty where the tool gave none.
    pub line: &'l str,
    pub column: &'l str,
}

impl std::fmt::Display for Place<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(self.path)?;
        [self.line, self.column].iter().filter(|part| !part.is_empty()).try_for_each(|part| write!(out, ":{part}"))
    }
}

/// Lines such as `src/api/: order.py:3,9 user.py:3`. Columns are left out.
pub fn list(places: &[Place]) -> Vec<String> {
    let files = gather(places.iter().map(|place| (place.path, place.line)));
    let folders = gather(files.into_iter().map(|(path, mut lines)| {
        lines.dedup();
        let (folder, name) = split_path(path);
        (folder, if lines == [""] { name.to_owned() } else { format!("{name}:{}", lines.join(",")) })
    }));
    let (mut whole, mut written) = (Vec::new(), Vec::new());
    for (folder, files) in folders {
        for part in files.chunks(FILES_PER_LINE) {
            // A short folder costs less to repeat than it costs the reader to put back.
            if folder.is_empty() || part.len() == 1 || folder.len() * part.len() < 24 {
                whole.extend(part.iter().map(|file| format!("{folder}{file}")));
            } else {
                written.push(format!("{folder}: {}", part.join(" ")));
            }
        }
    }
    whole.chunks(FILES_PER_LINE).map(|part| part.join(" ")).chain(written).collect()
}
