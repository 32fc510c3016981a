//! Kilo Code. It is built on OpenCode and takes the same plugin, but has its own folders and one more tool that runs lines.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::event::{Answer, Event, Kind, Payload, Reply};
use super::host::{Host, Protocol, SetUp, is_on_path};
use super::opencode::OpenCode;
use super::plugin;
use super::recipe::{Recipe, Wanted};
use crate::store::recent::Terms;
use crate::system;

const BACKGROUND: &str = "background_process";

pub static HOST: Host = Host {
    aliases: &["kilocode", "kilo-code"],
    replaces_results: true,
    terms: Terms::within(super::opencode::LONGEST_RESULT),
    warning_key: Some(plugin::WARNING_KEY),
    ..Host::new("kilo", &Kilo)
};

struct Kilo;

fn folder(home: &Path) -> PathBuf {
    system::folder_in("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config")).join("kilo")
}

impl Protocol for Kilo {
    fn claims(&self, payload: &Payload) -> bool {
        payload.is("plugin", "kilo")
    }

    fn event(&self, payload: &Payload) -> Result<Event> {
        let mut event = OpenCode.event(payload)?;
        if let Kind::Before(call) = &mut event.kind
            && call.tool == BACKGROUND
        {
            call.lines.extend(payload.first(&["output.args.command"]));
        }
        Ok(event)
    }

    fn reply(&self, payload: &Payload, answer: &Answer) -> Reply {
        OpenCode.reply(payload, answer)
    }
}

impl SetUp for Kilo {
    fn is_present(&self, home: &Path) -> bool {
        folder(home).is_dir() || is_on_path("kilo")
    }

    fn recipe(&self, wanted: &Wanted) -> Result<Recipe> {
        let path = wanted.folder(folder(&wanted.home), ".kilo").join("plugins/rtk-like.js");
        let source = include_str!("../../plugins/opencode/rtk-like.js");
        Ok(plugin::file(path, &source.replace("opencode", "kilo").replace("OpenCode", "Kilo Code"), wanted).into())
    }

    fn sample(&self, line: &str) -> Value {
        OpenCode.sample(line)
    }
}
