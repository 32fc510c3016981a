//! The events of a conversation: what they leave in the ledger, and what the model is told in return.

use super::call::Hook;
use crate::condense::estimate_tokens;
use crate::hosts::{Answer, Kind, Message, Way};
use crate::store::ledger::{self, INTENT_LENGTH, Record};
use crate::store::recent::{self, About, Recent};
use crate::store::sessions::GREETED;
use crate::store::{clipped, now};
use crate::system;
use crate::table::with_regex;

/// The note's limit is 80 tokens. Without a tokenizer, staying under it takes a margin.
const NOTE_TOKENS: u64 = 68;
/// How much of a message is searched for the table's patterns, in characters.
const SEARCHED: usize = 64 << 10;
/// No person sends the same message twice within this time.
const REPEAT_MS: i64 = 2000;

struct Prompt {
    key: String,
    bytes: u64,
    time: i64,
}

impl Hook<'_> {
    pub fn conversation(&self, kind: &Kind) -> Answer {
        let plain = |event| Record { event, ..Record::default() };
        match kind {
            Kind::SessionStart { forgetful } => {
                self.record(plain(ledger::Kind::SessionStart));
                if let Some(route) = self.host.shell_route
                    && self.way() == Way::Shell
                {
                    route.start_session(self.context, self.session.unwrap_or_default());
                }
                if *forgetful {
                    self.forget();
                }
                return self.inject(None);
            }
            Kind::Prompt(message) => return self.prompt(message),
            Kind::SessionEnd => {
                self.record(plain(ledger::Kind::SessionEnd));
                self.settle_copies_of_turn();
            }
            Kind::Compacting => self.forget(),
            Kind::Said { message, text, whole } => {
                let piece = self.context.excerpt(text, INTENT_LENGTH) + if *whole { "\n" } else { "" };
                self.note(About::Said { message: message.clone(), text: piece });
                self.trace(Record { text: ledger::text(text), ..plain(ledger::Kind::Said) });
            }
            Kind::Sent { message, stops: false } => self.sent(message, ledger::Kind::Sent),
            Kind::Sent { message, stops: true } => {
                self.sent(message, ledger::Kind::Stop);
                self.settle_copies_of_turn();
            }
            Kind::Other(name) => self.trace(Record { name: ledger::text(name), ..plain(ledger::Kind::Other) }),
            Kind::Before(_) | Kind::After(..) => {}
        }
        Answer::Pass
    }

    fn trace(&self, record: Record) {
        if self.context.table.settings.trace {
            self.record(record);
        }
    }

    fn forget(&self) {
        GREETED.clear(&self.context.folders, self.session.unwrap_or_default());
    }

    fn last_prompt(&self) -> Option<Prompt> {
        Recent::read(&self.context.folders).notes(self.session).find_map(|note| match note.about {
            About::Prompt { key, bytes } => Some(Prompt { key, bytes, time: note.time }),
            _ => None,
        })
    }

    fn prompt(&self, message: &Message) -> Answer {
        // The same message again before any answer: the hook is registered twice, or the host repeats the event.
        let key = recent::key(&[&message.text]);
        if self.last_prompt().is_some_and(|last| last.key == key && now() - last.time < REPEAT_MS) {
            return self.inject(None);
        }
        self.note(About::Prompt { key, bytes: message.text.len() as u64 });
        self.record(Record {
            bytes_before: Some(message.text.len() as u64),
            ..described(message, ledger::Kind::Prompt)
        });
        self.inject(Some(&message.text))
    }

    fn sent(&self, message: &Message, event: ledger::Kind) {
        let prompt = self.last_prompt();
        let waited = prompt.as_ref().and_then(|prompt| u64::try_from(now() - prompt.time).ok());
        self.record(Record {
            duration_ms: message.latency_ms.or(waited),
            bytes_before: prompt.map(|prompt| prompt.bytes),
            bytes_after: Some(message.text.len() as u64),
            ..described(message, event)
        });
    }

    fn inject(&self, message: Option<&str>) -> Answer {
        let table = &self.context.table;
        if !table.settings.inject {
            return Answer::Pass;
        }
        let files = || table.sources().iter().map(|source| &source.file);
        let first = GREETED.set(&self.context.folders, self.session.unwrap_or_default());
        let note = first.then(|| note(table.settings.undo, files().find_map(|file| file.note.as_deref())));
        let searched = message.map(|message| clipped(message, SEARCHED).as_bytes());
        let fits =
            |when: &str| searched.and_then(|text| with_regex(when, |regex| regex.is_match(text))).unwrap_or(false);
        let matched: Vec<_> = files()
            .flat_map(|file| &file.context)
            .filter(|context| fits(&context.when))
            .map(|context| context.text.trim())
            .collect();
        let context = (!matched.is_empty()).then(|| matched.join("\n\n"));
        if note.is_none() && context.is_none() { Answer::Pass } else { Answer::Inject { note, context } }
    }
}

fn described(message: &Message, event: ledger::Kind) -> Record<'_> {
    let (channel, model) = (message.channel.as_deref().map(Into::into), message.model.as_deref().map(Into::into));
    Record { event, channel, model, text: ledger::text(&message.text), ..Record::default() }
}

/// How to recall output and files, then as much of the project's own note as fits.
fn note(has_undo: bool, own: Option<&str>) -> String {
    let name = system::own_name();
    let mut note = format!(
        "Output may be condensed. Do not rerun: `{name} show ID` prints the original (--brief to condense it, --grep RE, --lines A-B)."
    );
    if has_undo {
        note += &format!(" `{name} undo` restores destroyed files.");
    }
    for word in clipped(own.unwrap_or_default(), 1000).split_whitespace() {
        let longer = format!("{note} {word}");
        if estimate_tokens(longer.as_bytes()) > NOTE_TOKENS {
            return note + " …";
        }
        note = longer;
    }
    note
}
