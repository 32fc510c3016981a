//! What the agent said it wants from a call.

use super::call::Hook;
use crate::hosts::{Call, text_of};
use crate::store::ledger::INTENT_LENGTH;
use crate::store::recent::{About, Recent, State};

/// How far back among the session's notes its last words are looked for.
const LOOK_BACK: usize = 24;

/// The payload's preceding text, or else the agent's last words if they have arrived by now, or else the description.
pub fn of(hook: &Hook, call: &Call) -> Option<String> {
    let is_said = |text: &String| !text.trim().is_empty();
    let stated = ["preceding_text", "preceding_text_blocks"]
        .iter()
        .find_map(|key| text_of(hook.payload.at(key)).filter(is_said));
    let text = stated.or_else(|| last_words(hook).filter(is_said)).or_else(|| call.description.clone())?;
    Some(hook.context.excerpt(text.trim(), INTENT_LENGTH))
}

fn last_words(hook: &Hook) -> Option<String> {
    let session = hook.session?;
    let recent = Recent::read_latest(&hook.context.folders);
    if !recent.may_have_words() {
        return None;
    }
    let (mut last_message, mut pieces) = (None, Vec::new());
    for note in recent.notes(Some(session)).take(LOOK_BACK) {
        match note.about {
            // Words from before a prompt, or before a call that has run, were about something else.
            About::Prompt { .. } => break,
            About::Call(call) if call.state != State::Waiting => break,
            About::Said { message, text } if *last_message.get_or_insert_with(|| message.clone()) == message => {
                pieces.push(text);
            }
            // Parallel calls share the words before them.
            _ => {}
        }
    }
    // A hook that is registered twice hears everything twice.
    pieces.dedup();
    last_message.map(|_| pieces.into_iter().rev().collect())
}
