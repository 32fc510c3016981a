//! The note that tells the runners, and the hook after the call, about a call that may run.

use super::call::{Hook, key_of};
use crate::decide::{Judged, Rewrite, Role};
use crate::hosts::{Call, Reader, Way};
use crate::run::shell_route;
use crate::store::recent::{self, About, Offer, Proxy};
use crate::system;

/// A note has to stay small.
const MOST_PROXIES: usize = 32;

/// A call as it will run.
pub struct Passing<'a> {
    pub call: &'a Call,
    pub id: String,
    /// With any change that the hook has made.
    pub line: &'a str,
    /// The line as it was typed.
    pub judged: &'a Judged<'a>,
    pub rewrite: Option<Rewrite>,
    pub may_change: bool,
    pub reader: Reader,
    pub intent: Option<String>,
}

impl Hook<'_> {
    pub fn announce(&self, passing: Passing) {
        let (offer, rewrite) = match self.offer(&passing) {
            Some((offer, rewrite)) => (Some(offer), rewrite),
            None => (None, passing.rewrite),
        };
        let Passing { call, id, line, judged, reader, intent, .. } = passing;
        let proxied = rewrite.iter().flat_map(|rewrite| &rewrite.proxied);
        self.note(About::Call(recent::Call {
            id,
            key: key_of(call, line),
            line_key: recent::line_key(line),
            intent,
            terms: if let Reader::Model(terms) = reader { Some(terms) } else { None },
            is_for_a_script: reader == Reader::Script,
            offer,
            proxies: self.proxies(judged, rewrite.as_ref()),
            taps: proxied.filter(|proxied| matches!(proxied.role, Role::Tap { .. })).count(),
            why_exact: judged.why_exact(),
            ..recent::Call::default()
        }));
    }

    /// How the shell route is to take the line, if it is.
    fn offer(&self, passing: &Passing) -> Option<(Offer, Option<Rewrite>)> {
        let has_proxies = passing.rewrite.as_ref().is_some_and(|rewrite| !rewrite.proxied.is_empty());
        let is_open = passing.may_change
            && !has_proxies
            && passing.reader != Reader::Script
            && self.host.shell_route?.offers(self.payload)
            && self.way() == Way::Shell;
        if !is_open {
            return None;
        }
        let masks = self.context.table.settings.redact;
        if passing.line == passing.judged.text() {
            shell_route::plan(passing.judged, system::NAME, masks)
        } else {
            shell_route::plan(&self.context.judge(passing.line), system::NAME, masks)
        }
    }

    /// Those that the model has typed, and those that a rewrite adds.
    fn proxies(&self, judged: &Judged, rewrite: Option<&Rewrite>) -> Vec<Proxy> {
        let typed = judged.typed_proxies().map(|typed| Proxy {
            key: recent::proxy_key(typed.words, typed.is_fixed),
            pipeline: None,
            is_redirected: typed.is_redirected,
        });
        let added = rewrite.into_iter().flat_map(|rewrite| &rewrite.proxied).map(|proxied| Proxy {
            key: recent::proxy_key(&proxied.words, true),
            pipeline: self.noted(&proxied.pipeline),
            is_redirected: false,
        });
        let mut proxies: Vec<_> = typed.chain(added).collect();
        // One that is left out may share its words with one that is kept, and differ from it in where it writes.
        for left_out in proxies.split_off(proxies.len().min(MOST_PROXIES)) {
            for kept in proxies.iter_mut().filter(|kept| kept.key == left_out.key) {
                kept.is_redirected |= left_out.is_redirected;
            }
        }
        proxies
    }
}
