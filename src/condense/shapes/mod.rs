//! Layouts that many tools share. Each is recognised by its content and matched by hand, since
//! compiling a pattern would cost more than the rest of a small call.

mod code_frame;
mod commits;
mod diagnostics;
mod diff;
mod html;
mod json;
mod long_listing;
mod padding;
mod paths;
mod places;
mod python_failure;
mod search;
mod status;
mod table;
mod test_log;
mod trace;
mod tree;

pub use diff::Unfinished as UnfinishedDiff;

use super::clean;
use super::line::Line;
use super::stages::Context;
use crate::table::format::Shape;

/// What was asked for may use this multiple of the budget.
const ASKED_DISCOUNT: u8 = 2;

/// Shapes that hold other text inside them, which no format may see as its own. Returns whether any
/// such text was decoded.
pub fn documents(lines: &mut Vec<Line>, context: &Context, diff: &mut Option<UnfinishedDiff>) -> bool {
    diff::condense(lines, context, diff);
    clean::trim(lines);
    commits::condense(lines, context);
    test_log::condense(lines);
    json::condense(lines, context) | html::condense(lines, context)
}

/// Shapes of what is left once the formats have taken their noise.
pub fn reports(lines: &mut Vec<Line>, context: &Context) {
    status::condense(lines);
    python_failure::condense(lines);
    trace::condense(lines);
    diagnostics::condense(lines, context);
    code_frame::condense(lines);
    search::condense(lines, context);
    long_listing::condense(lines, context);
    tree::condense(lines);
    paths::condense(lines, context);
    table::condense(lines, context);
    if [Shape::Answer, Shape::Search, Shape::Listing, Shape::Diff, Shape::Api]
        .iter()
        .any(|shape| context.expects(*shape))
    {
        for line in lines.iter_mut().filter(|line| line.is_unshaped()) {
            line.discount = line.discount.max(ASKED_DISCOUNT);
        }
    }
}

/// Changes of layout alone, on whatever nothing else has claimed.
pub fn layout(lines: &mut Vec<Line>, context: &Context) {
    paths::factor_phrases(lines, context);
    padding::condense(lines);
}
