//! The calls in RTK users' settings, scripts and instruction files, each turned into one of ours.

mod import;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clap::Parser;
use serde_json::{Value, json};

pub use import::{Imported, import};

use super::{condense, run, show};
use crate::report::gain::Totals;
use crate::run::Condensing;
use crate::store::originals;
use crate::system;

/// RTK's subcommands that have no alias, each with what to use instead.
const LEFT_OUT: [(&str, &str); 15] = [
    ("config", "edit config.toml; `doctor` shows where things are"),
    ("session", "use `gain --by session`"),
    ("learn", "use `discover`"),
    ("cc-economics", "use `gain`; it counts tokens, never money"),
    ("hook-audit", "use `log`"),
    ("telemetry", "there is none; `log` shows all that is recorded"),
    ("pipeline", "use `rules list` and `explain`"),
    ("methods", "use `rules list`"),
    ("plugins", "write a rule file and try it with `rules check`"),
    ("tasks", "nothing replaces it; `run` runs a command"),
    ("llm-proxy", "nothing replaces it; `init` sets up hooks, which need no daemon"),
    ("smart", "use `read`, which prints the file exactly"),
    ("deps", "name the tool, as in `run -- cargo tree`"),
    ("lint", "name the linter, as in `run -- npx eslint .`"),
    ("format", "name the formatter, as in `run -- npx prettier --check .`"),
];

/// RTK's flags of our own subcommands: the subcommand, the flag's spellings, and ours.
const FLAGS: [(&str, &[&str], &[&str]); 17] = [
    ("gain", &["-p"], &["--project"]),
    ("gain", &["-g", "--graph", "-d", "--daily"], &["--by=day"]),
    ("gain", &["-w", "--weekly"], &["--by=week"]),
    ("gain", &["-m", "--monthly"], &["--by=month"]),
    ("gain", &["-a", "--all"], &["--by=tool,day,week,month"]),
    ("gain", &["-H", "--history"], &["--by=tool,session"]),
    ("gain", &["--recalls", "--by-rule"], &["--by=rule"]),
    ("gain", &["--text"], &[]),
    ("discover", &["-a", "--all"], &[]),
    ("init", &["--hook-only", "--auto-patch", "--agent", "--trust-filters", "--no-trust-filters"], &[]),
    ("init", &["--no-patch"], &["--dry-run"]),
    ("init", &["--codex"], &["codex"]),
    ("init", &["--gemini"], &["gemini"]),
    ("init", &["--copilot"], &["copilot"]),
    ("init", &["--opencode"], &["opencode"]),
    ("trust", &["-y", "--yes"], &[]),
    ("verify", &["--require-all"], &[]),
];

const FLAGS_LEFT_OUT: [(&str, &[&str], &str); 5] = [
    (
        "gain",
        &["-q", "--quota", "-t", "--tier"],
        "use plain `gain`; tokens removed from output are not money or quota saved",
    ),
    ("gain", &["-F", "--failures"], "use `log`"),
    ("gain", &["--watch"], "use `log --follow`"),
    ("gain", &["--reset"], "use `forget --ledger`"),
    ("init", &["--claude-md"], "use plain `init`; the hook tells the model what it needs to know"),
];

/// The flags of `init` that say where to write.
const SCOPES: [&str; 4] = ["-g", "--global", "--project", "--plugin"];

/// RTK's subcommands that are `rules` with these words.
const OF_RULES: [(&str, &[&str]); 3] =
    [("trust", &["rules", "trust"]), ("untrust", &["rules", "trust", "--revoke"]), ("verify", &["rules", "check"])];

/// Whether RTK has this subcommand, and we have none of that name or another meaning for it.
pub fn is_of_rtk(word: &str) -> bool {
    Alias::has_name(word)
        || OF_RULES.iter().any(|(name, _)| *name == word)
        || LEFT_OUT.iter().any(|(name, _)| *name == word)
}

/// Rewrites RTK's spelling of one of our subcommands into ours. `words` come after the program's name.
pub fn translate(words: &[OsString]) -> Result<Vec<OsString>> {
    let is_global = |word: &&OsString| {
        matches!(word.to_str(), Some("-v" | "-vv" | "-vvv" | "--verbose" | "--skip-env" | "--ultra-compact"))
    };
    let words = &words[words.iter().take_while(is_global).count()..];
    let Some((name, rest)) = words.split_first() else { return Ok(Vec::new()) };
    let name = name.to_str().unwrap_or_default();
    let has = |flag: &str| rest.iter().any(|word| word == flag);
    let (start, rest): (&[&str], _) = match name {
        "hook" if rest.first().is_some_and(|word| word == "check") => {
            let line = &rest[if rest.get(1).is_some_and(|word| word == "--agent") { 3 } else { 1 }.min(rest.len())..];
            return Ok(vec!["explain".into(), line.join(" ".as_ref())]);
        }
        "init" if has("--show") => (&["doctor"], &[][..]),
        "trust" if has("--list") => (&["rules", "list"], &[]),
        // RTK's `init` sets up the project unless it is told otherwise.
        "init" if system::own_name() != system::NAME && !SCOPES.into_iter().any(has) => (&[name, "--project"], rest),
        "gain" | "discover" | "init" => (&[name], rest),
        _ => match (OF_RULES.iter().find(|it| it.0 == name), LEFT_OUT.iter().find(|it| it.0 == name)) {
            (Some(&(_, ours)), _) => (ours, rest),
            (None, Some((_, instead))) => {
                bail!("RTK's `{name}` is left out: {instead}. (For a program of that name: `run -- {name}`.)")
            }
            (None, None) => return Ok(words.to_vec()),
        },
    };
    let mut translated: Vec<OsString> = start.iter().map(Into::into).collect();
    let mut rest = rest.iter();
    while let Some(word) = rest.next() {
        let text = word.to_str().unwrap_or_default();
        if let Some((.., instead)) = FLAGS_LEFT_OUT.iter().find(|(of, flags, _)| *of == name && flags.contains(&text)) {
            bail!("RTK's `{name} {text}` is left out: {instead}");
        }
        let format = if matches!(text, "-f" | "--format") {
            rest.next().and_then(|word| word.to_str())
        } else {
            text.strip_prefix("--format=")
        };
        match (FLAGS.iter().find(|(of, flags, _)| *of == name && flags.contains(&text)), format) {
            (Some((.., ours)), _) => translated.extend(ours.iter().map(Into::into)),
            (None, Some("text")) => {}
            (None, Some(format)) => translated.push(format!("--{format}").into()),
            (None, None) => translated.push(word.clone()),
        }
    }
    Ok(translated)
}

/// RTK's subcommands that are aliases here. The main help leaves them out.
#[derive(Parser)]
#[command(name = system::own_name())]
pub enum Alias {
    /// Run a command with policy, but without condensing
    #[command(alias = "proxy")]
    Bypass {
        #[arg(required = true, trailing_var_arg = true)]
        words: Vec<OsString>,
    },
    /// The same as `run`
    #[command(aliases = ["err", "summary"])]
    Test {
        #[arg(long, default_value = crate::system::SHELL)]
        shell: OsString,
        #[arg(required = true, trailing_var_arg = true)]
        words: Vec<OsString>,
    },
    /// The same as `show`; it always gives the whole original
    Recall {
        #[arg(required_unless_present = "list")]
        id: Option<String>,
        #[arg(long)]
        full: bool,
        #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
        from: Option<u32>,
        #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
        lines: Option<u32>,
        #[arg(long)]
        grep: Option<regex::bytes::Regex>,
        #[arg(long)]
        list: bool,
    },
    /// The same as `condense`; the filter's name is only a hint
    Pipe {
        #[arg(short, long)]
        filter: Option<String>,
        #[arg(long)]
        passthrough: bool,
    },
    /// Print files exactly, whatever the level
    Read {
        #[arg(required = true)]
        files: Vec<OsString>,
        #[arg(short, long)]
        level: Option<String>,
        #[arg(short = 'm', long, alias = "head-lines")]
        max_lines: Option<u64>,
        #[arg(long, conflicts_with = "max_lines")]
        tail_lines: Option<u64>,
        #[arg(short = 'n', long)]
        line_numbers: bool,
    },
    /// Condense a JSON file as an API's answer; values are kept at any depth
    Json {
        file: Option<PathBuf>,
        #[arg(short, long)]
        depth: Option<u32>,
        #[arg(long)]
        keys_only: bool,
    },
    /// Condense a file as a log
    Log { file: PathBuf },
}

impl Alias {
    pub fn is_called(words: &[OsString]) -> bool {
        let name = words.first().and_then(|name| name.to_str()).unwrap_or_default();
        // Our own `log` takes only flags.
        let names_file = words.get(1).is_some_and(|word| word == "-" || !word.as_encoded_bytes().starts_with(b"-"));
        Self::has_name(name) && (name != "log" || names_file)
    }

    /// The parser's own test leaves out its aliases.
    fn has_name(name: &str) -> bool {
        <Self as clap::Subcommand>::has_subcommand(name) || ["proxy", "err", "summary"].contains(&name)
    }

    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Bypass { words } => {
                Ok(run::program(&with_shell(crate::system::SHELL.into(), words), Condensing::Never))
            }
            Self::Test { shell, words } => Ok(run::program(&with_shell(shell, words), Condensing::ForAReader)),
            Self::Recall { list: true, .. } => {
                let mut out = io::stdout().lock();
                let context = crate::decide::Context::here();
                originals::list(&context.folders, context.table.settings.originals_days)
                    .iter()
                    .try_for_each(|file| writeln!(out, "{} {} bytes", file.id, file.bytes))?;
                Ok(ExitCode::SUCCESS)
            }
            Self::Recall { id, from, lines, grep, .. } => {
                let first = from.unwrap_or(1) as usize;
                let last = lines.map_or(usize::MAX, |count| first + count as usize - 1);
                show::Args {
                    id: id.unwrap_or_default(),
                    lines: from.or(lines).map(|_| first..=last),
                    grep,
                    ..Default::default()
                }
                .run()
            }
            Self::Pipe { passthrough: true, .. } => condense_as("cat file", None),
            Self::Pipe { filter, .. } => condense_as(&filter.unwrap_or_default().replacen('-', " ", 1), None),
            Self::Read { files, max_lines, tail_lines, line_numbers, .. } => {
                anyhow::ensure!(
                    system::HAS_POSIX_SHELL,
                    "`read` needs cat, head and tail; on Windows use `type` or `Get-Content`"
                );
                let cut = max_lines.map(|count| ("head", count)).or(tail_lines.map(|count| ("tail", count)));
                let start = match (cut, line_numbers) {
                    (None, false) => vec!["cat".to_owned()],
                    (None, true) => vec!["cat".to_owned(), "-n".to_owned()],
                    (Some((end, count)), false) => vec![end.to_owned(), "-n".to_owned(), count.to_string()],
                    (Some((end, count)), true) => vec![
                        "sh".to_owned(),
                        "-c".to_owned(),
                        format!("ls -d -- \"$@\" >/dev/null && cat -n -- \"$@\" | {end} -n {count}"),
                    ],
                };
                let words: Vec<_> = start.into_iter().map(Into::into).chain(["--".into()]).chain(files).collect();
                Ok(run::program(&words, Condensing::Never))
            }
            Self::Json { file, .. } => condense_as("curl", file),
            Self::Log { file } => condense_as("cat file.log", Some(file)),
        }
    }
}

/// RTK also takes the whole line as one argument.
fn with_shell(shell: OsString, words: Vec<OsString>) -> Vec<OsString> {
    match words.as_slice() {
        [line] if line.as_encoded_bytes().contains(&b' ') && !std::path::Path::new(line).is_file() => {
            vec![shell, "-c".into(), line.clone()]
        }
        _ => words,
    }
}

/// Condenses a file, or else standard input, as the output of a line that announces the right shape.
fn condense_as(line: &str, file: Option<PathBuf>) -> Result<ExitCode> {
    let input: Box<dyn Read> = match file.filter(|file| file != "-") {
        Some(file) => Box::new(File::open(&file).with_context(|| format!("cannot read {}", file.display()))?),
        None => Box::new(io::stdin()),
    };
    condense::Args::for_line(line).condense(input)
}

/// The `summary` that scripts read from RTK's `gain -f json`.
pub fn gain_summary(totals: &Totals) -> Value {
    json!({
        "total_commands": totals.calls,
        "total_input": totals.tokens_before,
        "total_output": totals.tokens_after.saturating_add(totals.tokens_recalled),
        "total_saved": totals.tokens_saved,
        "avg_savings_pct": totals.percent_saved(),
        "total_time_ms": totals.duration_ms,
        "avg_time_ms": totals.duration_ms / totals.calls.max(1),
        "oversized_excluded": 0,
    })
}
