//! Globs and command patterns as the table stores them. The build script shares this file.

use std::fmt;

use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::shell::expand_braces;

/// What a word processor or a web page puts into a command: invisible characters, dashes for hyphens, curly quotes.
const LOOKALIKES: [char; 11] = ['\u{200b}', '\u{2060}', '\u{feff}', '\u{ad}', '\u{2011}', '–', '—', '‘', '’', '“', '”'];

/// A glob over one word, with its brace alternatives already expanded.
#[derive(Clone, Debug, Serialize)]
pub struct Glob(String);

impl Glob {
    pub fn new(source: &str) -> Self {
        Self(expand_braces(source).join("\0"))
    }

    pub fn alternatives(&self) -> impl Iterator<Item = &str> + Clone {
        // Alternatives are short, and `split` takes longer to start than this to find one's end.
        let mut rest = Some(self.0.as_str());
        std::iter::from_fn(move || {
            let text = rest?;
            let (alternative, after) = text.split_at(text.bytes().position(|byte| byte == 0).unwrap_or(text.len()));
            rest = after.get(1..);
            Some(alternative)
        })
    }

    pub fn is_an_option(&self) -> bool {
        self.alternatives().all(|glob| glob.starts_with('-'))
    }
}

impl<'de> Deserialize<'de> for Glob {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let from_toml = deserializer.is_human_readable();
        String::deserialize(deserializer).map(|text| if from_toml { Self::new(&text) } else { Self(text) })
    }
}

/// Shell words, each a glob. The first names the program.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pattern {
    pub program: Glob,
    pub arguments: Vec<Glob>,
}

impl Pattern {
    pub fn parse(source: &str) -> Result<Self, String> {
        if let Some(odd) = source.chars().find(|c| LOOKALIKES.contains(c)) {
            return Err(format!("pattern `{source}` has U+{:04X}, which no command would; retype it", u32::from(odd)));
        }
        let source = &source.replace(|c: char| c.is_whitespace() && !c.is_ascii(), " ");
        let words = shell_words::split(source).map_err(|error| format!("pattern `{source}`: {error}"))?;
        let (program, arguments) = words.split_first().ok_or("a pattern needs at least a program's name")?;
        Ok(Self { program: Glob::new(program), arguments: arguments.iter().map(|word| Glob::new(word)).collect() })
    }
}

/// One pattern, or a list of which any may match.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Patterns(pub Vec<Pattern>);

impl Patterns {
    pub fn programs(&self) -> impl Iterator<Item = &Glob> {
        self.0.iter().map(|pattern| &pattern.program)
    }
}

impl<'de> Deserialize<'de> for Patterns {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(OneOrMany)
        } else {
            Vec::deserialize(deserializer).map(Self)
        }
    }
}

struct OneOrMany;

impl<'de> Visitor<'de> for OneOrMany {
    type Value = Patterns;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a command pattern such as \"git status\", or a list of them")
    }

    fn visit_str<E: de::Error>(self, source: &str) -> Result<Patterns, E> {
        Pattern::parse(source).map(|pattern| Patterns(vec![pattern])).map_err(E::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sources: A) -> Result<Patterns, A::Error> {
        let mut patterns = Vec::new();
        while let Some(source) = sources.next_element::<String>()? {
            patterns.push(Pattern::parse(&source).map_err(de::Error::custom)?);
        }
        Ok(Patterns(patterns))
    }
}
