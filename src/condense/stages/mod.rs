//! The stages. Each reads rows and proposes; none can change a row. Shapes are matched by hand, since compiling a
//! pattern would cost more than the rest of a small call.

pub mod alike;
pub mod asked;
pub mod blanks;
pub mod causes;
mod clusters;
pub mod commits;
pub mod cut;
pub mod diagnostics;
pub mod diff;
pub mod formats;
pub mod html;
pub mod json;
pub mod logs;
pub mod long_hits;
pub mod long_lines;
pub mod long_listing;
pub mod paths;
pub mod repeats;
pub mod reports;
pub mod search;
pub mod status;
pub mod terminal;
pub mod test_log;
pub mod trace;
