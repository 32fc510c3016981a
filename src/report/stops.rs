//! What policy has done, rule by rule.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use crate::store::ledger::{Kind, Record};

#[derive(Default, Serialize)]
pub struct Row {
    pub rule: String,
    pub blocked: u64,
    pub asked: u64,
    /// Those of `asked` for which a result came.
    pub asked_and_ran: u64,
    pub replaced: u64,
    pub warned: u64,
    /// The lines that ran by a person's permit.
    pub permitted: u64,
}

/// A session and a call in it.
type Call = (String, String);

#[derive(Default)]
pub struct Stops {
    rows: BTreeMap<String, Row>,
    /// The decisions counted for each call, since a hook that is registered twice decides twice.
    counted: HashMap<Call, Vec<String>>,
    /// The rule of each ask whose result has not come.
    asking: HashMap<Call, String>,
}

impl Stops {
    pub fn add(&mut self, record: &Record) {
        let session = record.session.as_deref().unwrap_or_default();
        let call = record.call.as_deref().map(|call| (session.to_owned(), call.to_owned()));
        if matches!(record.event, Kind::Result | Kind::Other | Kind::Filtered) {
            if let Some(rule) = call.and_then(|call| self.asking.remove(&call)) {
                self.row(&rule).asked_and_ran += 1;
            }
            return;
        }
        let (Kind::Decision, Some(decision), Some(rule)) = (record.event, record.decision.as_deref(), &record.rule)
        else {
            return;
        };
        if decision == "allow" && record.permit.is_none() {
            return;
        }
        if let Some(call) = call {
            let (counted, this) =
                (self.counted.entry(call.clone()).or_default(), format!("{decision} {:?}", record.command));
            if counted.contains(&this) {
                return;
            }
            counted.push(this);
            if decision == "ask" {
                self.asking.insert(call, rule.to_string());
            }
        }
        let row = self.row(rule);
        match decision {
            "block" => row.blocked += 1,
            "ask" => row.asked += 1,
            "replace" => row.replaced += 1,
            "warn" => row.warned += 1,
            _ => row.permitted += 1,
        }
    }

    fn row(&mut self, rule: &str) -> &mut Row {
        self.rows.entry(rule.to_owned()).or_insert_with(|| Row { rule: rule.to_owned(), ..Row::default() })
    }

    /// The busiest rule first.
    pub fn into_rows(self) -> Vec<Row> {
        let mut rows: Vec<_> = self.rows.into_values().collect();
        rows.sort_by_key(|row| std::cmp::Reverse(row.blocked + row.asked + row.replaced + row.warned));
        rows
    }
}
