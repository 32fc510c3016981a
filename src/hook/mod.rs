//! One hook call: from the payload's bytes to the reply, with what it leaves in the ledger on the way.

mod after;
mod announce;
mod before;
mod call;
mod intent;
mod messages;
mod payload;
mod remainder;
mod replace;
mod undo;

use std::path::Path;

pub use payload::MAX_PAYLOAD;

use crate::decide::{Context, Objection, Replaced};
use crate::hosts::{self, Answer, Event, Host, Kind, Payload, Reply};
use crate::shell::Unparsed;
use crate::store::sessions::WARNED;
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
    /// The line that takes the place of the call's own, unless the answer blocks.
    replaced: Option<Replaced>,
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
    // The process ends next, and freeing the table piece by piece would only keep the host waiting.
    let context = std::mem::ManuallyDrop::new(Context::at(&cwd.unwrap_or_else(system::working_directory)));
    let session = event.session.as_deref();
    let cwd = event.cwd.as_deref().and_then(Path::to_str).unwrap_or_default();
    let hook = Hook { host, payload: &payload, context: &context, session, cwd, cautious: invoked.cautious };
    let Handled { answer, limit, warning, replaced } = hook.handle(&event);
    let silent = invoked.cautious && matches!(answer, Answer::Pass) && hosts::is_generic(host);
    let mut reply = if silent { Reply::default() } else { host.protocol.reply(&payload, &answer) };
    if let Some(Replaced { line, told, .. }) = &replaced {
        hosts::add_replacement(&mut reply, &payload, line, told);
    }
    let mut complaints: Vec<_> = limit.iter().map(|limit| format!("not rewritten: {limit}")).collect();
    if matches!(&event.kind, Kind::SessionStart { .. })
        || matches!(&event.kind, Kind::Before(call) if !call.lines.is_empty())
    {
        let problems = context
            .table
            .problems()
            .iter()
            .map(|problem| problem.with_cost())
            .chain(warning)
            .chain(hook.lapsed_trust());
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
    /// Says once in a session that a project's table has changed since it was trusted, if that withholds anything.
    fn lapsed_trust(&self) -> Option<String> {
        let table = &self.context.table;
        let project = table.projects().iter().find(|project| project.has_lapsed)?;
        let mark = format!("{} {}", self.session.unwrap_or_default(), project.hash);
        let is_due = table.sources().iter().any(|source| source.withheld) && WARNED.set(&self.context.folders, &mark);
        is_due.then(|| {
            format!(
                "{} has changed since you trusted it, so only its policy applies; read it, then run `{} rules trust`",
                project.folder.display(),
                system::own_name()
            )
        })
    }

    fn handle(&self, event: &Event) -> Handled {
        let answer = match &event.kind {
            Kind::Before(call) if !call.lines.is_empty() => return self.before_replacing(call),
            Kind::Before(call) => self.before_another_tool(call),
            Kind::After(call, outcome) => self.after(call, outcome),
            other => self.conversation(other),
        };
        Handled { answer, ..Handled::default() }
    }
}
