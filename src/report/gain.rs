//! What was saved, counted against what each host would really have delivered, less what was recalled.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use anyhow::Result;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use serde::{Deserialize, Serialize};

use crate::hosts;
use crate::store::ledger::{self, Kind};
use crate::system::{Folders, RAW_VARIABLES};

/// The same command again within this time, with nothing new to show, is a rerun. In milliseconds.
const RERUN_WITHIN: i64 = 2 * 60 * 1000;
/// A rule hides too much if at least this many of its condensed outputs were recalled or rerun, and one in five.
const SUSPICIOUS: u64 = 2;

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Totals {
    pub calls: u64,
    pub condensed: u64,
    pub tokens_before: u64,
    pub tokens_after: u64,
    pub tokens_recalled: u64,
    /// Negative where recalls, or a host's own truncation, outweigh the condensing.
    pub tokens_saved: i64,
    /// How many condensed outputs were recalled, and how many were followed by a rerun.
    pub recalls: u64,
    pub reruns: u64,
    pub duration_ms: u64,
}

impl Totals {
    fn add(&mut self, more: &Self) {
        self.calls += more.calls;
        self.condensed += more.condensed;
        self.tokens_before = self.tokens_before.saturating_add(more.tokens_before);
        self.tokens_after = self.tokens_after.saturating_add(more.tokens_after);
        self.tokens_recalled = self.tokens_recalled.saturating_add(more.tokens_recalled);
        self.tokens_saved =
            (self.tokens_before as i64).saturating_sub_unsigned(self.tokens_after.saturating_add(self.tokens_recalled));
        self.recalls += more.recalls;
        self.reruns += more.reruns;
        self.duration_ms = self.duration_ms.saturating_add(more.duration_ms);
    }

    pub fn percent_saved(&self) -> f64 {
        100.0 * self.tokens_saved as f64 / self.tokens_before.max(1) as f64
    }
}

#[derive(Debug, Serialize)]
pub struct Row {
    pub name: String,
    #[serde(flatten)]
    pub totals: Totals,
}

#[derive(Debug, Serialize)]
pub struct Gain {
    #[serde(flatten)]
    pub totals: Totals,
    pub by_tool: Vec<Row>,
    pub by_day: Vec<Row>,
    pub by_week: Vec<Row>,
    pub by_month: Vec<Row>,
    pub by_project: Vec<Row>,
    pub by_session: Vec<Row>,
    pub by_rule: Vec<Row>,
    /// By the format or stage that changed lines. A row's tokens before are those that it removed.
    pub by_reason: Vec<Row>,
    /// The rules whose output is often recalled or rerun.
    pub hiding_too_much: Vec<Row>,
    /// The output that never came to the condenser, by the rule or the reason for that, the largest first.
    pub raw: Vec<Row>,
    /// How many builds, tests and scripts have failed in front of a filter.
    pub filtered_failures: u64,
}

#[derive(Default)]
pub struct Selection {
    /// Milliseconds since 1970.
    pub since: Option<i64>,
    pub project: Option<String>,
    pub session: Option<String>,
}

/// The part of a record that counts here, borrowed from the file where it can be.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry<'a> {
    time: i64,
    event: Kind,
    #[serde(borrow)]
    host: Cow<'a, str>,
    #[serde(borrow)]
    session: Cow<'a, str>,
    #[serde(borrow)]
    call: Cow<'a, str>,
    #[serde(borrow)]
    project: Cow<'a, str>,
    #[serde(borrow)]
    command: Cow<'a, str>,
    #[serde(borrow)]
    program: Cow<'a, str>,
    #[serde(borrow)]
    rule: Cow<'a, str>,
    #[serde(borrow)]
    id: Cow<'a, str>,
    #[serde(borrow)]
    route: Cow<'a, str>,
    #[serde(borrow)]
    raw: Cow<'a, str>,
    reasons: ledger::Reasons,
    failed: bool,
    host_limit: Option<u64>,
    duration_ms: u64,
    bytes_before: u64,
    bytes_after: u64,
    tokens_before: u64,
    tokens_after: u64,
}

/// Totals under each name of one kind.
#[derive(Default)]
struct Groups {
    index: HashMap<String, usize>,
    totals: Vec<Totals>,
}

impl Groups {
    fn slot(&mut self, name: &str) -> usize {
        if let Some(&slot) = self.index.get(name) {
            return slot;
        }
        self.index.insert(name.to_owned(), self.totals.len());
        self.totals.push(Totals::default());
        self.totals.len() - 1
    }

    fn add(&mut self, name: &str, totals: &Totals) {
        let slot = self.slot(name);
        self.totals[slot].add(totals);
    }

    /// Those that saved most first.
    fn rows(self) -> Vec<Row> {
        let named = self.index.into_iter().map(|(name, slot)| Row {
            name: if name.is_empty() { "(none)".to_owned() } else { name },
            totals: self.totals[slot],
        });
        let mut rows: Vec<_> = named.filter(|row| row.totals.calls + row.totals.tokens_recalled > 0).collect();
        rows.sort_by(|a, b| b.totals.tokens_saved.cmp(&a.totals.tokens_saved).then_with(|| a.name.cmp(&b.name)));
        rows
    }
}

/// A result's slots among the tools, projects, sessions and rules.
type Slots = [usize; 4];

/// A session's last result, if that was condensed.
struct Last {
    command: u64,
    bytes: u64,
    time: i64,
    slots: Slots,
}

#[derive(Default)]
struct Tally {
    groups: [Groups; 4],
    reasons: Groups,
    raw: Groups,
    filtered_failures: u64,
    /// The hash of each id with each reason that it was recalled for.
    recalled_reasons: HashSet<u64>,
    /// By quarter of an hour, which every time zone's days are made of.
    quarters: BTreeMap<i64, Totals>,
    /// For the hash of each id: its result's slots, and whether it has been recalled.
    origins: HashMap<u64, (Slots, bool)>,
    last: HashMap<usize, Last>,
    /// The hash of the last result's call and command.
    previous: Option<u64>,
    hasher: RandomState,
}

const QUARTER: i64 = 15 * 60 * 1000;

impl Tally {
    fn slots(&mut self, entry: &Entry) -> Slots {
        let names = [
            &entry.program,
            &entry.project,
            &entry.session,
            if entry.rule.is_empty() { &entry.program } else { &entry.rule },
        ];
        std::array::from_fn(|kind| self.groups[kind].slot(names[kind]))
    }

    fn add(&mut self, slots: Slots, time: i64, totals: &Totals) {
        for (groups, slot) in self.groups.iter_mut().zip(slots) {
            groups.totals[slot].add(totals);
        }
        self.quarters.entry(time.div_euclid(QUARTER)).or_default().add(totals);
    }

    fn result(&mut self, entry: &Entry) {
        // A hook that is registered twice records the same result twice. A proxy in a loop does so rightly.
        let is_by_the_hook = !entry.call.is_empty() && !matches!(&*entry.route, "proxy" | "shell");
        let this = is_by_the_hook.then(|| self.hasher.hash_one((&entry.session, &entry.call, &entry.command)));
        if std::mem::replace(&mut self.previous, this) == this && this.is_some() {
            return;
        }
        let host = hosts::named(&entry.host);
        let delivered = |tokens: u64, bytes: u64| match host.filter(|_| bytes > 0) {
            Some(host) => {
                (u128::from(tokens) * u128::from(host.delivered(bytes, entry.failed, entry.host_limit))
                    / u128::from(bytes)) as u64
            }
            None => tokens,
        };
        let condensed = !entry.id.is_empty() || entry.bytes_after < entry.bytes_before;
        let totals = Totals {
            calls: 1,
            condensed: condensed.into(),
            tokens_before: delivered(entry.tokens_before, entry.bytes_before),
            tokens_after: delivered(entry.tokens_after, entry.bytes_after),
            duration_ms: entry.duration_ms,
            ..Totals::default()
        };
        let slots = self.slots(entry);
        self.add(slots, entry.time, &totals);
        if !entry.raw.is_empty() {
            self.raw.add(&entry.raw, &totals);
        }
        // Where the host would have cut the output anyway, each reason saved that much less.
        let (saved, removed) = (
            totals.tokens_before.saturating_sub(totals.tokens_after),
            entry.tokens_before.saturating_sub(entry.tokens_after),
        );
        for (reason, &tokens) in &entry.reasons {
            let tokens_before = (u128::from(tokens) * u128::from(saved) / u128::from(removed.max(1))) as u64;
            self.reasons.add(reason, &Totals { calls: 1, condensed: 1, tokens_before, ..Totals::default() });
        }

        let raw = RAW_VARIABLES.iter().find_map(|variable| entry.command.strip_prefix(variable)?.strip_prefix("=1 "));
        let command = self.hasher.hash_one(raw.unwrap_or(&entry.command));
        let session = slots[2];
        if let Some(last) = self.last.remove(&session)
            && last.command == command
            && entry.time.saturating_sub(last.time) < RERUN_WITHIN
            && (raw.is_some() || last.bytes == entry.bytes_before)
        {
            self.add(last.slots, entry.time, &Totals { reruns: 1, ..Totals::default() });
        }
        if condensed {
            self.origins.insert(self.hasher.hash_one(&*entry.id), (slots, false));
            self.last.insert(session, Last { command, bytes: entry.bytes_before, time: entry.time, slots });
        }
    }

    /// A recall is charged to the call whose output it reads.
    fn recall(&mut self, entry: &Entry, selected: bool) {
        let origin = self.origins.get_mut(&self.hasher.hash_one(&*entry.id));
        let (slots, first) = match origin.map(|(slots, recalled)| (*slots, !std::mem::replace(recalled, true))) {
            Some(origin) => origin,
            None if selected => (self.slots(entry), false),
            None => return,
        };
        for (reason, &tokens_recalled) in &entry.reasons {
            let recalls = self.recalled_reasons.insert(self.hasher.hash_one((&entry.id, reason))).into();
            self.reasons.add(reason, &Totals { tokens_recalled, recalls, ..Totals::default() });
        }
        self.add(
            slots,
            entry.time,
            &Totals { tokens_recalled: entry.tokens_after, recalls: first.into(), ..Totals::default() },
        );
    }

    /// Totals by the local calendar, oldest first; `name` names the period that a day is in.
    fn by_period(&self, name: impl Fn(Date) -> String) -> Vec<Row> {
        let zone = TimeZone::system();
        let mut periods = BTreeMap::<String, Totals>::new();
        for (quarter, totals) in &self.quarters {
            let time = Timestamp::from_millisecond(quarter.saturating_mul(QUARTER)).unwrap_or_default();
            periods.entry(name(zone.to_datetime(time).date())).or_default().add(totals);
        }
        periods.into_iter().map(|(name, totals)| Row { name, totals }).collect()
    }
}

pub fn gain(folders: &Folders, selection: &Selection) -> Result<Gain> {
    let mut tally = Tally::default();
    let fits = |wanted: &Option<String>, actual: &str| wanted.as_ref().is_none_or(|wanted| wanted == actual);
    for path in ledger::files(folders) {
        super::read_lines(&path, 0, |bytes| {
            for entry in
                ledger::records::<Entry>(bytes).filter(|entry| selection.since.is_none_or(|since| entry.time >= since))
            {
                let selected = fits(&selection.project, &entry.project) && fits(&selection.session, &entry.session);
                match entry.event {
                    Kind::Result if selected => tally.result(&entry),
                    Kind::Filtered if selected => tally.filtered_failures += u64::from(entry.failed),
                    Kind::Recall => tally.recall(&entry, selected),
                    _ => {}
                }
            }
            Ok(())
        })?;
    }
    let mut totals = Totals::default();
    tally.quarters.values().for_each(|quarter| totals.add(quarter));
    let by_day = tally.by_period(|day| day.to_string());
    let by_week = tally.by_period(|day| day.saturating_sub(day.weekday().to_monday_zero_offset().days()).to_string());
    let by_month = tally.by_period(|day| day.strftime("%Y-%m").to_string());
    let [by_tool, by_project, by_session, by_rule] = tally.groups.map(Groups::rows);
    let hides =
        |Row { totals, .. }: &&Row| totals.recalls + totals.reruns >= SUSPICIOUS.max(totals.condensed.div_ceil(5));
    let hiding_too_much =
        by_rule.iter().filter(hides).map(|row| Row { name: row.name.clone(), totals: row.totals }).collect();
    let by_reason = tally.reasons.rows();
    let mut raw = tally.raw.rows();
    raw.sort_by_key(|row| std::cmp::Reverse(row.totals.tokens_after));
    let filtered_failures = tally.filtered_failures;
    Ok(Gain {
        totals,
        by_tool,
        by_day,
        by_week,
        by_month,
        by_project,
        by_session,
        by_rule,
        by_reason,
        hiding_too_much,
        raw,
        filtered_failures,
    })
}
