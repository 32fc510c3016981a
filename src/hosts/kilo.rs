//! Kilo Code. It is built on OpenCode and takes the same plugin, but has its own folders and one more tool that runs lines.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::event::{Event, Kind, Payload};
use super::host::{Host, SetUp, is_on_path};
use super::opencode::OpenCode;
use super::plugin::{self, Plugin};
use super::recipe::{Recipe, Wanted};
use crate::system;

const BACKGROUND: &str = "background_process";

pub static HOST: Host =
    Host { aliases: &["kilocode", "kilo-code"], ..plugin::host("kilo", &Kilo, super::opencode::LONGEST_RESULT) };

struct Kilo;

fn folder(home: &Path) -> PathBuf {
    system::folder_in("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config")).join("kilo")
}

impl Plugin for Kilo {
    fn claims(&self, payload: &Payload) -> bool {
        payload.is("plugin", "kilo")
    }

    fn own_event(&self, payload: &Payload) -> Result<Event> {
        let mut event = OpenCode.own_event(payload)?;
        if let Kind::Before(call) = &mut event.kind
            && call.tool == BACKGROUND
        {
            call.lines.extend(payload.first(&["output.args.command"]));
        }
        Ok(event)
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
