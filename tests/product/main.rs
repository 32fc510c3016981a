//! The binary, used as people and hosts use it, in a throw-away home.

#![cfg(unix)]

mod claude_session;
mod codex;
mod delivery;
mod differential;
mod docs;
mod editors;
mod examples;
mod hook;
mod hosts;
mod install;
mod layers;
mod ledger;
mod lines;
mod living_with_policy;
mod messages;
mod mishaps;
mod policy;
mod policy_options;
mod reading_on;
mod replacing;
mod reports;
mod rewrite;
mod rtk;
mod run;
mod sandbox;
mod secrets;
mod setup;
mod shell_route;
mod team_rules;
mod terminal;
mod undo;
#[cfg(target_os = "linux")]
mod undo_properties;
mod undo_store;
mod why;
mod younger_hosts;
