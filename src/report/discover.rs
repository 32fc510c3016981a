//! What would have been saved and stopped, found by replaying transcripts through the real condenser and policy.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::filtered::{Filtered, Watch};
use super::transcripts::{self, Recorded};
use crate::condense::estimate_tokens;
use crate::decide::{Context, Judged, Verdict};
use crate::hosts;
use crate::output::{Storing, Stream, is_marked};

/// An output with fewer tokens is not listed as unhandled.
const WORTH_A_RULE: u64 = 200;
/// How many characters of a command are reported.
const COMMAND_LENGTH: usize = 200;

#[derive(Debug, Default, Serialize)]
pub struct Discovery {
    pub transcripts: u64,
    /// Files that could not be read, and lines that are no JSON.
    pub unreadable: Vec<String>,
    pub damaged_lines: u64,
    #[serde(flatten)]
    pub totals: Savings,
    pub by_tool: BTreeMap<String, Savings>,
    pub stopped: Vec<Stopped>,
    /// The largest outputs that no rule handles.
    pub unhandled: Vec<Unhandled>,
    pub filtered: Filtered,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Savings {
    pub calls: u64,
    pub tokens_before: u64,
    pub tokens_after: u64,
}

#[derive(Debug, Serialize)]
pub struct Stopped {
    pub command: String,
    pub decision: Verdict,
    pub rule: String,
}

#[derive(Debug, Serialize)]
pub struct Unhandled {
    pub command: String,
    pub tokens: u64,
}

/// The transcripts at a path, or with none in the usual places.
pub fn transcripts(home: &Path, path: Option<&Path>) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for root in path.map_or_else(|| transcripts::usual_folders(home), |path| vec![path.to_owned()]) {
        transcripts::find(&root, &mut found);
    }
    found
}

/// Replays the calls that were made in a folder which `wanted` accepts. Nothing is run, and nothing is stored.
pub fn discover(paths: impl Iterator<Item = PathBuf>, wanted: impl Fn(&Path) -> bool, most: usize) -> Discovery {
    let mut discovery = Discovery::default();
    for path in paths {
        let (mut contexts, mut watch) = (HashMap::new(), Watch::default());
        let read = transcripts::read(&path, |call| {
            if wanted(&call.cwd) {
                let context = contexts.entry(call.cwd.clone()).or_insert_with(|| switched_on(&call.cwd));
                discovery.replay(context, &call, &mut watch);
            }
        });
        match read {
            Ok(damaged) => {
                (discovery.transcripts, discovery.damaged_lines) =
                    (discovery.transcripts + 1, discovery.damaged_lines + damaged)
            }
            Err(error) => discovery.unreadable.push(format!("{}: {error}", path.display())),
        }
        discovery.unhandled.sort_by_key(|output| std::cmp::Reverse(output.tokens));
        discovery.unhandled.truncate(most);
    }
    discovery
}

fn switched_on(cwd: &Path) -> Context {
    let mut context = Context::at(cwd);
    context.table.settings.raw = false;
    context
}

impl Discovery {
    fn replay(&mut self, context: &Context, call: &Recorded, watch: &mut Watch) {
        let judged = Judged::in_dialect(&context.table, &context.place, call.dialect, &call.line).after_the_end();
        watch.see(&judged, call, &mut self.filtered);
        let command = || context.masked(&call.line, COMMAND_LENGTH);
        if let Some(objection) = judged.objection() {
            self.stopped.push(Stopped { command: command(), decision: objection.verdict, rule: objection.rule });
        }
        let output = call.output.as_bytes();
        let delivered = hosts::named(call.host)
            .map_or(u64::MAX, |host| host.delivered(output.len() as u64, call.status != Some(0), None));
        let before = estimate_tokens(&output[..output.len().min(delivered as usize)]);
        let hint = judged.hint();
        let condensable = !hint.exact && !judged.is_proxied() && !is_marked(&call.output);
        let condense = || {
            let mut stream = Stream::new(context, &hint, call.description.as_deref(), Storing::Never, std::io::sink());
            stream.push(output).and_then(|()| stream.finish(call.status)).ok().filter(|summary| summary.changed)
        };
        let after = condensable.then(condense).flatten().map_or(before, |summary| summary.after.tokens);
        let (rule, program) = judged.label();
        if condensable && rule.is_none() && after >= WORTH_A_RULE {
            self.unhandled.push(Unhandled { command: command(), tokens: after });
        }
        for savings in [&mut self.totals, self.by_tool.entry(context.excerpt(program, 40)).or_default()] {
            savings.calls += 1;
            savings.tokens_before += before;
            savings.tokens_after += after;
        }
    }
}
