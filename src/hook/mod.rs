//! One hook call: from the payload's bytes to the reply, with what it leaves in the ledger on the way.

mod after;
mod announce;
mod before;
mod call;
mod intent;
mod messages;
mod payload;
mod remainder;
mod undo;

use std::path::Path;

pub use payload::MAX_PAYLOAD;

use crate::decide::{Context, Objection};
use crate::hosts::{self, Answer, Event, Host, Kind, Payload, Reply};
use crate::shell::Unparsed;
use crate::system;
use call::Hook;

/// How the hook was started.
#[derive(Clone, Copy, Default)]
pub struct Invoked {
    pub host: Option<&'static Host>,
    pub cautious: bool,
}

/// The answer to an event, and what there is to say besides.
#[derive(Default)]
struct Handled {
    answer: Answer,
    /// What kept a line from being rewritten.
    limit: Option<Unparsed>,
    /// For the user.
    warning: Option<String>,
}

pub fn answer(bytes: &[u8], invoked: Invoked) -> Reply {
    let (payload, read) = match payload::parse(bytes) {
        Ok(payload) => (payload, Ok(())),
        Err(error) => (Payload(serde_json::Value::Null), Err(error)),
    };
    let host = hosts::detect(&payload, invoked.host);
    let event = match read.and_then(|()| host.protocol.event(&payload)) {
        Ok(event) => event,
        Err(error) => return unreadable(host, &payload, invoked, &format!("unreadable hook payload: {error:#}")),
    };
    let cwd = event.cwd.clone().filter(|cwd| cwd.is_absolute());
    let context = Context::at(&cwd.unwrap_or_else(system::working_directory));
    let session = event.session.as_deref();
    let cwd = event.cwd.as_deref().and_then(Path::to_str).unwrap_or_default();
    let hook = Hook { host, payload: &payload, context: &context, session, cwd, cautious: invoked.cautious };
    let Handled { answer, limit, warning } = hook.handle(&event);
    let silent = invoked.cautious && matches!(answer, Answer::Pass) && hosts::is_generic(host);
    let mut reply = if silent { Reply::default() } else { host.protocol.reply(&payload, &answer) };
    let mut complaints: Vec<_> = limit.iter().map(|limit| format!("not rewritten: {limit}")).collect();
    if matches!(&event.kind, Kind::SessionStart { .. })
        || matches!(&event.kind, Kind::Before(call) if !call.lines.is_empty())
    {
        let problems = context.table.problems().iter().map(|problem| problem.with_cost()).chain(warning);
        let problems: Vec<_> = problems.map(|problem| system::safe(&problem)).collect();
        if !problems.is_empty() {
            host.warn(&mut reply, &format!("{}: {}", system::NAME, problems.join("; ")));
        }
        complaints.extend(problems);
    }
    reply.stderr = reply.stderr.or((!complaints.is_empty()).then(|| complaints.join("; ")));
    reply
}

fn unreadable(host: &Host, payload: &Payload, invoked: Invoked, fault: &str) -> Reply {
    let cwd = payload.text("cwd").map_or_else(system::working_directory, Into::into);
    let reply = match Objection::of_fault(&Context::at(&cwd).table, fault).filter(|_| !hosts::is_after(payload)) {
        Some(objection) => host.protocol.reply(payload, &Answer::Block(objection.reason)),
        None if invoked.cautious || hosts::is_generic(host) => Reply::default(),
        None => host.protocol.reply(payload, &Answer::Pass),
    };
    Reply { stderr: reply.stderr.or(Some(fault.to_owned())), ..reply }
}

impl Hook<'_> {
    fn handle(&self, event: &Event) -> Handled {
        let answer = match &event.kind {
            Kind::Before(call) if !call.lines.is_empty() => return self.before(call),
            Kind::Before(call) => self.before_another_tool(call),
            Kind::After(call, outcome) => self.after(call, outcome),
            other => self.conversation(other),
        };
        Handled { answer, ..Handled::default() }
    }
}
