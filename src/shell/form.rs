//! What bash's `${NAME…}` does to a variable's value.

/// A longer pattern or replacement is not followed.
const LONGEST_TEXT: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Plain,
    /// It is never empty: `${NAME:?}`, or `${NAME:-text}` with the text if that is plain.
    Guarded(Option<String>),
    Cut(Cut),
}

/// What is taken out of the value. Only plain text is followed, with at most a star on its outer side.
#[derive(Clone, Debug, PartialEq)]
pub enum Cut {
    /// `#text`
    Start(String),
    /// `#*text`
    UpToFirst(String),
    /// `##*text`
    UpToLast(String),
    /// `%text`
    End(String),
    /// `%text*`
    FromLast(String),
    /// `%%text*`
    FromFirst(String),
    /// `/old/new`, and `//old/new` for every place.
    Replaced { old: String, new: String, everywhere: bool },
}

fn plain(text: &str) -> Option<String> {
    (!text.contains(|c| "$`'\"\\*?[~{%".contains(c))).then(|| text.to_owned())
}

impl Form {
    /// By what stands between the name and the closing brace. `None` if the line does not tell the result.
    pub(super) fn of(rest: &str) -> Option<Self> {
        if let Some(default) = rest.strip_prefix(":-").or(rest.strip_prefix(":=")) {
            Some(Self::Guarded(plain(default).filter(|default| !default.is_empty())))
        } else if rest.starts_with(":?") || rest.starts_with('?') {
            Some(Self::Guarded(None))
        } else if rest.is_empty() {
            Some(Self::Plain)
        } else if rest.len() <= LONGEST_TEXT {
            Cut::of(rest).map(Self::Cut)
        } else {
            None
        }
    }
}

impl Cut {
    fn of(rest: &str) -> Option<Self> {
        let operator = ["##", "#", "%%", "%", "//", "/"].into_iter().find(|operator| rest.starts_with(operator))?;
        let pattern = &rest[operator.len()..];
        Some(match (operator, pattern.strip_prefix('*'), pattern.strip_suffix('*')) {
            ("##", Some(text), _) => Self::UpToLast(plain(text)?),
            ("#", Some(text), _) => Self::UpToFirst(plain(text)?),
            ("##" | "#", ..) => Self::Start(plain(pattern)?),
            ("%%", _, Some(text)) => Self::FromFirst(plain(text)?),
            ("%", _, Some(text)) => Self::FromLast(plain(text)?),
            ("%%" | "%", ..) => Self::End(plain(pattern)?),
            _ => {
                let (old, new) = pattern.split_once('/').unwrap_or((pattern, ""));
                // A `#` ties the pattern to the start, and a `&` stands for what has matched.
                if old.is_empty() || old.starts_with('#') || new.contains('&') {
                    return None;
                }
                Self::Replaced { old: plain(old)?, new: plain(new)?, everywhere: operator == "//" }
            }
        })
    }

    /// `None` if the value lacks the text, and so stays as it is.
    pub fn apply(&self, value: &str) -> Option<String> {
        let left = match self {
            Self::Start(text) => value.strip_prefix(text)?,
            Self::UpToFirst(text) => value.split_once(text)?.1,
            Self::UpToLast(text) => value.rsplit_once(text)?.1,
            Self::End(text) => value.strip_suffix(text)?,
            Self::FromLast(text) => value.rsplit_once(text)?.0,
            Self::FromFirst(text) => value.split_once(text)?.0,
            Self::Replaced { old, new, everywhere } => {
                return value.contains(old).then(|| value.replacen(old, new, if *everywhere { usize::MAX } else { 1 }));
            }
        };
        Some(left.to_owned())
    }

    /// Whether it takes off a file's extension, or a fixed ending.
    pub fn is_of_the_ending(&self) -> bool {
        matches!(self, Self::End(_)) || matches!(self, Self::FromLast(text) if text == ".")
    }
}
