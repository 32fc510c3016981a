//! Finds what the hook has noted about a proxy.

use super::call::Caller;
use super::delivery::Announced;
use crate::store::recent::{self, Noted, Proxy, Recent, State};
use crate::store::taps::Pipeline;
use crate::system::Folders;

#[derive(Default)]
pub struct Announcement {
    pub noted: Option<Noted>,
    /// The line's proxies that have our words. They cannot be told apart, so we may be any of them.
    proxies: Vec<Proxy>,
}

impl Announcement {
    /// Looks for the call that started this process, and marks it as started.
    pub fn claim(folders: &Folders, caller: &Caller) -> Self {
        let own: Vec<_> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
        // Where the shell had words to expand, the hook knew only the program.
        let keys = [true, false].map(|is_fixed| recent::proxy_key(&own, is_fixed));
        let session = caller.session.as_deref();
        let mut recent = Recent::read(folders);
        let found = match &caller.call {
            Some(id) => recent.calls_with(id, session).find(|noted| noted.call.id == *id),
            None => {
                let fitting = keys.iter().filter_map(|key| {
                    let mut calls = recent.calls_with(key, session).filter(|noted| noted.call.state != State::Settled);
                    calls.find(|noted| noted.call.proxies_with(key).next().is_some())
                });
                // An older call may have been interrupted, and so never settled.
                fitting.max_by_key(|noted| noted.time)
            }
        };
        let Some(noted) = found else { return Self::default() };
        if noted.call.state == State::Waiting {
            recent.advance(&noted, State::Started);
        }
        let mut fitting = keys.iter().map(|key| noted.call.proxies_with(key).cloned().collect::<Vec<_>>());
        Self { proxies: fitting.find(|proxies| !proxies.is_empty()).unwrap_or_default(), noted: Some(noted) }
    }

    pub fn announced(&self) -> Announced<'_> {
        Announced {
            call: self.noted.as_ref().map(|noted| &noted.call),
            time: self.noted.as_ref().map(|noted| noted.time),
            is_bound_for_the_host: !self.proxies.is_empty() && self.proxies.iter().all(|proxy| !proxy.is_redirected),
        }
    }

    /// Where the tap and the last filter of one of the call's pipelines meet.
    pub fn pipeline_file(&self, folders: &Folders, number: usize) -> Option<Pipeline> {
        Pipeline::open(folders, &self.noted.as_ref()?.call.key, number)
    }

    pub fn intent(&self) -> Option<&str> {
        self.noted.as_ref()?.call.intent.as_deref()
    }

    /// Of a pipeline the proxy sees only the last stage, `own`, while the hook knew what fed it.
    pub fn pipeline(&self, own: &str) -> Option<String> {
        let pipelines: Vec<_> = self.proxies.iter().map(|proxy| proxy.pipeline.as_deref().unwrap_or(own)).collect();
        self.proxies.iter().any(|proxy| proxy.pipeline.is_some()).then(|| pipelines.join("\n"))
    }
}
