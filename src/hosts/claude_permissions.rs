//! Whether Claude Code would run a line without a prompt. Only then may a rewrite say "allow".
//!
//! Every doubt counts as "no": the line then runs as typed, and its output is condensed afterwards.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::event::Payload;
use crate::decide::{Judged, Place};
use crate::shell::{Command, Source, Word};
use crate::system;

const MANAGED: &str =
    if cfg!(target_os = "macos") { "/Library/Application Support/ClaudeCode" } else { "/etc/claude-code" };

/// The host replaces some of these with functions of its own, and takes their exit 1 as an answer.
const SPECIAL: [&str; 9] = ["grep", "egrep", "rg", "find", "diff", "test", "[", "git diff", "git grep"];

/// The host checks what these touch even when a rule allows them.
const CHECKED: [&str; 11] = ["rm", "rmdir", "mv", "cp", "mkdir", "touch", "sed", "tee", "ln", "chmod", "xargs"];

/// What the real client was seen to approve by itself, with the options that it was seen with. Numbers may follow.
const APPROVED: [(&str, &[&str]); 5] = [
    ("git status", &["-s", "-b", "-sb", "--short", "--branch"]),
    ("git log", &["-n", "--oneline", "--stat", "--graph", "--all", "-p"]),
    ("ls", &["-l", "-a", "-la", "-al", "-lh", "-lah", "-R"]),
    ("head", &["-n"]),
    ("tail", &["-n"]),
];

/// In auto mode the host sets aside allow rules that could start any code, as these can.
const OPEN_ENDED: [&str; 16] = [
    "python", "python3", "node", "deno", "ruby", "perl", "php", "npx", "bunx", "bash", "sh", "env", "npm", "yarn",
    "pnpm", "bun",
];

#[derive(Default)]
pub struct Permissions<'a> {
    mode: &'a str,
    cwd: &'a str,
    /// The insides of `Bash(…)` rules.
    allowing: Vec<String>,
    restricting: Vec<String>,
    /// A settings file could not be read, so its rules are unknown.
    unknown: bool,
}

impl<'a> Permissions<'a> {
    pub fn read(payload: &'a Payload, place: &'a Place, user_folder: &Path) -> Self {
        let mode = payload.text("permission_mode").unwrap_or_default();
        let mut permissions = Self { mode, cwd: &place.cwd, ..Self::default() };
        let project = system::folder_in("CLAUDE_PROJECT_DIR").unwrap_or_else(|| PathBuf::from(&place.cwd));
        let parts = std::fs::read_dir(Path::new(MANAGED).join("managed-settings.d")).into_iter().flatten().flatten();
        let mut only_managed = false;
        for path in [Path::new(MANAGED).join("managed-settings.json")].into_iter().chain(parts.map(|part| part.path()))
        {
            only_managed |= permissions.add(&path, true)["allowManagedPermissionRulesOnly"] == true;
        }
        permissions.add(&user_folder.join("settings.json"), !only_managed);
        // A repository's allow rules count for the host only once the user has trusted the folder.
        let trusted = std::cell::LazyCell::new(|| is_trusted(&project, user_folder, &place.home));
        for name in ["settings.json", "settings.local.json"] {
            let path = project.join(".claude").join(name);
            if path.exists() {
                permissions.add(&path, !only_managed && *trusted);
            }
        }
        permissions
    }

    fn add(&mut self, path: &Path, may_allow: bool) -> Value {
        let Ok(bytes) = std::fs::read(path) else {
            self.unknown |= path.exists();
            return Value::Null;
        };
        let settings: Value =
            serde_json::from_slice(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes)).unwrap_or_default();
        self.unknown |= !settings.is_object();
        let texts = |list: &Value| {
            list.as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect::<Vec<_>>()
        };
        let rules = |kind: &str| {
            let inside = |rule: String| {
                if rule == "Bash" {
                    Some("*".to_owned())
                } else {
                    Some(rule.strip_prefix("Bash(")?.strip_suffix(')')?.to_owned())
                }
            };
            texts(&settings["permissions"][kind]).into_iter().filter_map(inside)
        };
        self.allowing.extend(rules("allow").filter(|_| may_allow));
        self.restricting.extend(rules("deny").chain(rules("ask")));
        // The sandbox picks these out by the start of the line, which a rewrite changes.
        let excluded = texts(&settings["sandbox"]["excludedCommands"]);
        self.restricting
            .extend(excluded.iter().map(|command| format!("{}:*", command.trim_end_matches([':', '*', ' ']))));
        settings
    }

    /// Whether a deny or ask rule is about any command of the line.
    pub fn restrict(&self, judged: &Judged) -> bool {
        judged.commands().any(|words| {
            let command = words.join(" ");
            self.restricting.iter().any(|rule| matches(rule, &command))
        })
    }

    /// Whether the line would run unprompted, and means the same to the host inside an `if`.
    pub fn let_through(&self, text: &str, judged: &Judged) -> bool {
        let Some(line) = judged.syntax() else { return false };
        let starts_with = |names: &[&str]| {
            judged
                .plain_commands()
                .any(|words| names.iter().any(|name| name.split(' ').eq(words.iter().take(name.split(' ').count()))))
        };
        let isolated = self.cwd.contains("/.claude/worktrees/") && starts_with(&["git"]);
        if self.unknown || isolated || starts_with(&SPECIAL) || self.restrict(judged) {
            return false;
        }
        match self.mode {
            "bypassPermissions" => true,
            "default" | "acceptEdits" | "dontAsk" | "auto" => {
                // The host does not trust git in a folder that may be a bare repository with hooks of its own.
                let suspect =
                    starts_with(&["git"]) && (starts_with(&["cd"]) || Path::new(self.cwd).join("HEAD").exists());
                line.flat
                    && !suspect
                    && !starts_with(&CHECKED)
                    && line.commands.iter().all(|command| self.approves(text, command))
            }
            _ => false,
        }
    }

    fn approves(&self, text: &str, command: &Command) -> bool {
        let plain = command.assignments.is_empty()
            && command.writes.is_empty()
            && matches!(command.stdin, Source::Inherited | Source::Pipe(_))
            && command.words.iter().all(|word| self.is_plain(word, word.source(text)));
        let words: Vec<_> = command.words.iter().map(|word| word.source(text)).collect();
        let typed = words.join(" ");
        let as_typed = command
            .words
            .first()
            .zip(command.words.last())
            .is_some_and(|(first, last)| text.get(first.span.start..last.span.end) == Some(&typed));
        let counts = |rule: &&String| {
            self.mode != "auto"
                || (rule.trim_end_matches([':', '*', ' ']).contains(' ')
                    && !rule.starts_with('*')
                    && !OPEN_ENDED.contains(&words[0]))
        };
        plain
            && as_typed
            && (self.allowing.iter().filter(counts).any(|rule| matches(rule, &typed))
                || (self.mode != "auto" && self.is_approved(&words, &typed)))
    }

    /// No expansion, no trick of quoting, and no path that leaves the working directory.
    fn is_plain(&self, word: &Word, source: &str) -> bool {
        let Some(text) = word.literal().filter(|_| word.is_fixed()) else { return false };
        let leaves = |path: &str| path.starts_with(['/', '~']) || path.split('/').any(|segment| segment == "..");
        let links_out = || Path::new(self.cwd).join(&text).canonicalize().is_ok_and(|real| !real.starts_with(self.cwd));
        let disguised = text.starts_with('-') && source != text;
        source.is_ascii()
            && !source.contains(['\\', '\n', '#', '$', '`', ';', '&', '<', '>'])
            && !disguised
            && !text.split('=').any(leaves)
            && (text.starts_with('-') || !links_out())
    }

    fn is_approved(&self, words: &[&str], typed: &str) -> bool {
        let is_number = |word: &&str| word.trim_start_matches('-').parse::<u32>().is_ok();
        match words {
            ["cd", folder] => !folder.starts_with('-') && Path::new(self.cwd).join(folder).is_dir(),
            _ => APPROVED.iter().any(|(name, options)| {
                let rest = typed.strip_prefix(name).filter(|rest| rest.is_empty() || rest.starts_with(' '));
                rest.is_some_and(|rest| rest.split_whitespace().all(|word| options.contains(&word) || is_number(&word)))
            }),
        }
    }
}

/// Whether the user has accepted the host's trust dialog for the folder, or for one above it.
fn is_trusted(project: &Path, user_folder: &Path, home: &str) -> bool {
    #[derive(serde::Deserialize)]
    struct State {
        projects: std::collections::HashMap<PathBuf, Project>,
    }
    #[derive(serde::Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Project {
        has_trust_dialog_accepted: Option<bool>,
    }
    let files = [user_folder.join(".claude.json"), Path::new(home).join(".claude.json")];
    let state = files.iter().find_map(|file| serde_json::from_slice::<State>(&std::fs::read(file).ok()?).ok());
    state.is_some_and(|state| {
        project
            .ancestors()
            .filter_map(|folder| state.projects.get(folder))
            .any(|project| project.has_trust_dialog_accepted == Some(true))
    })
}

/// A rule as the host reads it: `make test:*` and `make test *` are prefixes of whole words, any other `*` is a wildcard.
fn matches(rule: &str, command: &str) -> bool {
    let stars = |pattern: &str| crate::table::stars_match(pattern, command);
    match (rule.strip_suffix(":*"), rule.strip_suffix(" *")) {
        (Some(prefix), _) => command.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with(' ')),
        (None, Some(prefix)) if !prefix.contains('*') => command == prefix || stars(rule),
        _ => stars(rule),
    }
}
