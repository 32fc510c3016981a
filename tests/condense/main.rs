//! Tests of the condenser, which they run in process.

mod failures;
mod faithful;
mod formats;
mod patches;
mod properties;
mod run;
#[path = "../samples/mod.rs"]
mod samples;
mod shapes;
mod stages;
mod whole_outputs;
