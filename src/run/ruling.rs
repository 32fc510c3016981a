//! The last word on a line that policy objects to: a person's permit lets it run, or else its stop is noted.

use crate::decide::{Context, Objection};
use crate::store::permits;

pub enum Ruling {
    /// With the permit's id.
    Permitted(String),
    /// With what to add to the reason.
    Stopped(String),
}

/// Who judges the line.
#[derive(Clone, Copy)]
pub enum Judge<'a> {
    /// The host will ask the hook once more before the line runs.
    EarlyHook,
    Hook {
        /// What all hooks of this call have in common, if the host gives its calls ids.
        call_key: Option<&'a str>,
        /// The line starts the proxy, which will object again.
        is_before_a_proxy: bool,
    },
    Proxy,
}

pub fn ruling(context: &Context, line: &str, objection: &Objection, judge: Judge) -> Ruling {
    let (folders, stop) = (&context.folders, context.stop(line, objection));
    let handed_on = permits::id_for_runner(&stop.project, &stop.rule);
    let is_permitted = match judge {
        _ if stop.is_final => false,
        Judge::EarlyHook => permits::is_granted(folders, &stop.id),
        Judge::Hook { call_key: Some(call_key), .. } => permits::spend_on(folders, &stop.id, call_key),
        Judge::Hook { call_key: None, .. } => permits::spend(folders, &stop.id),
        Judge::Proxy => permits::spend(folders, &handed_on) || permits::spend(folders, &stop.id),
    };
    if is_permitted {
        if matches!(judge, Judge::Hook { is_before_a_proxy: true, .. }) {
            // Without it the proxy stops the command, and says so.
            let _ = permits::grant(folders, &handed_on);
        }
        return Ruling::Permitted(stop.id);
    }
    // An agent's attempt at `permit` must not take the place of the line that `permit last` is meant for.
    let is_by_a_final_rule = || context.table.all_rules().iter().any(|it| it.rule.is_final && it.rule.id == stop.rule);
    Ruling::Stopped(if stop.is_final && is_by_a_final_rule() { String::new() } else { stop.note(folders) })
}
