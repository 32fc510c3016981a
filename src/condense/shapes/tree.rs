//! Drawn trees: the branches become indentation, and neighbouring leaves share a line.

use super::paths::in_folder;
use crate::condense::line::{Line, Step, parse_run, scan};

const LEAST_NODES: usize = 8;
const LEAVES_PER_LINE: usize = 40;

pub fn condense(lines: &mut Vec<Line>) {
    scan(lines, |rest, out| {
        let nodes = parse_run(rest, node);
        if nodes.len() < LEAST_NODES {
            return Step::Skip(nodes.len());
        }
        let is_leaf = |at: usize| nodes.get(at + 1).is_none_or(|next| next.0 <= nodes[at].0);
        let joins = |at: usize| is_leaf(at) && !nodes[at].1.contains(' ') && !rest[at].wanted;
        let mut at = 0;
        while let Some(&(depth, _)) = nodes.get(at) {
            let siblings =
                (at..nodes.len()).take(LEAVES_PER_LINE).take_while(|&next| nodes[next].0 == depth && joins(next));
            let count = siblings.count().max(1);
            let names: Vec<_> = nodes[at..at + count].iter().map(|node| node.1).collect();
            let text = format!("{}{}{}", " ".repeat(depth), in_folder("", &names), if is_leaf(at) { "" } else { ":" });
            // Past the budget, the upper levels are the ones to keep.
            out.push(rest[at].reworded(text).showing(count).at_depth(depth).discounted(super::ASKED_DISCOUNT).exact());
            at += count;
        }
        Step::Took(nodes.len())
    });
}

/// How far a node is indented, in pairs of columns, and its label.
fn node(text: &str) -> Option<(usize, &str)> {
    let label = text.trim_start_matches(['│', '|', ' ', '\u{a0}']);
    let ascii = label.strip_prefix("-- ").filter(|_| text[..text.len() - label.len()].ends_with('|'));
    let label = ascii
        .or_else(|| ["├── ", "└── ", "├─┬ ", "└─┬ ", "`-- "].iter().find_map(|branch| label.strip_prefix(branch)))?;
    Some((text[..text.len() - label.len()].chars().count() / 2 - 1, label))
}
