//! What the agent said it wants from a call.

use super::event::Call;
use super::hook::Hook;
use crate::store::ledger::INTENT_LENGTH;
use crate::store::recent::{Recent, Topic};
use crate::store::redact::excerpt;

/// How far back among the session's notes its last words are looked for.
const LOOK_BACK: usize = 24;

/// The intent in the call's own payload.
pub fn stated(call: &Call) -> Option<String> {
    call.preceding_text.as_ref().or(call.description.as_ref()).map(|text| excerpt(text.trim(), INTENT_LENGTH))
}

/// The payload's preceding text, or else the agent's last words if they have arrived by now, or else the description.
pub fn of(hook: &Hook, call: &Call) -> Option<String> {
    let Some(session) = hook.session.filter(|_| call.preceding_text.is_none()) else { return stated(call) };
    let recent = Recent::read(&hook.context.folders);
    // Words from before a prompt, or before a call that has run, were about something else. Parallel calls share them.
    let current =
        recent.notes(Some(session)).take(LOOK_BACK).take_while(|note| note.topic != Topic::Prompt && !note.has_run());
    let mut said: Vec<_> = current.filter(|note| note.topic == Topic::Said).collect();
    let message = said.first().map(|note| note.id.clone());
    said.retain(|note| Some(&note.id) == message.as_ref());
    // A hook that is registered twice hears everything twice.
    said.dedup_by(|a, b| a.intent == b.intent);
    let text: String = said.into_iter().rev().filter_map(|note| note.intent).collect();
    if text.trim().is_empty() { stated(call) } else { Some(excerpt(text.trim(), INTENT_LENGTH)) }
}
