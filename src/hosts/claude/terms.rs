//! How long Claude Code waits for a call, and how much of its output it delivers.

use std::path::Path;

use super::permissions::{self, ends_with_an_answering_command};
use crate::decide::{Context, Judged};
use crate::hosts::event::Payload;
use crate::hosts::recipe::settings_in;
use crate::store::recent::{Capacity, Terms};

/// The host cuts a longer failure. A longer success goes to a file, of which the model gets the start.
const CAPACITY: Capacity = Capacity { success: 30_000, failure: 10_000, highest_success: 0 };
/// What `bashOutputMaxChars` is clamped to.
const LEAST_CHARACTERS: u64 = 4000;
const MOST_CHARACTERS: u64 = 128_000;
const USUAL_TIMEOUT_MS: u64 = 120_000;
const LONGEST_TIMEOUT_MS: u64 = 600_000;

pub const USUAL: Terms = Terms { capacity: Some(CAPACITY), first_look_ms: USUAL_TIMEOUT_MS, ..Terms::PATIENT };

pub fn of_call(payload: &Payload, context: &Context, judged: &Judged) -> Terms {
    let input = payload.at("tool_input");
    if input["run_in_background"] == true {
        return Terms::WATCHING;
    }
    let success = inline_characters(context).unwrap_or(CAPACITY.success);
    let highest_success = i32::from(ends_with_an_answering_command(judged));
    let capacity = Capacity { success, failure: CAPACITY.failure.min(success), highest_success };
    Terms { capacity: Some(capacity), first_look_ms: timeout_ms(input["timeout"].as_u64()), ..USUAL }
}

fn timeout_ms(asked: Option<u64>) -> u64 {
    let usual = milliseconds_in("BASH_DEFAULT_TIMEOUT_MS").unwrap_or(USUAL_TIMEOUT_MS);
    let longest = milliseconds_in("BASH_MAX_TIMEOUT_MS").unwrap_or(LONGEST_TIMEOUT_MS).max(usual);
    asked.filter(|&asked| asked > 0).unwrap_or(usual).min(longest)
}

fn milliseconds_in(variable: &str) -> Option<u64> {
    std::env::var(variable).ok()?.trim().parse().ok().filter(|&milliseconds| milliseconds > 0)
}

/// The user's `bashOutputMaxChars`.
fn inline_characters(context: &Context) -> Option<usize> {
    let project = permissions::project_folder(&context.place);
    let files = permissions::settings_files(&super::folder(&context.folders.home), &project);
    let characters = files.iter().find_map(|path| setting_in(path))?;
    usize::try_from(characters.clamp(LEAST_CHARACTERS, MOST_CHARACTERS)).ok()
}

fn setting_in(path: &Path) -> Option<u64> {
    const KEY: &str = "bashOutputMaxChars";
    // Few files have it, and looking for the name is much quicker than parsing them.
    memchr::memmem::find(&std::fs::read(path).ok()?, KEY.as_bytes())?;
    settings_in(path)[KEY].as_u64()
}
