//! Takes out of an API's reply what only a program would use: links to other calls, opaque ids,
//! whole records where a name would do.

use super::parse::Value;
use crate::condense::intent::Intent;

const MACHINE_KEYS: &[&str] = &[
    "node_id",
    "avatar_url",
    "gravatar_id",
    "_links",
    "selfLink",
    "managedFields",
    "ResponseMetadata",
    "performed_via_github_app",
    "kubectl.kubernetes.io/last-applied-configuration",
];
/// An object with this many links is listing the API's other calls.
const MANY_LINKS: usize = 3;
/// The lines of a quoted hunk that end at the line a review comment is about.
const HUNK_LINES: usize = 3;

/// Returns whether anything was taken out.
pub fn strip(value: &mut Value, intent: &Intent, nested: bool) -> bool {
    let mut changed = false;
    match value {
        Value::List(items) => items.iter_mut().for_each(|item| changed |= strip(item, intent, nested)),
        Value::Object(members) => {
            let before = members.len();
            let has = |members: &[(&str, Value)], key: &str| members.iter().any(|member| member.0 == key);
            let linked = members.iter().filter(|(key, value)| is_link(key, value)).count() >= MANY_LINKS;
            let paged = has(members, "html_url");
            // A person or a repository that is only mentioned is known by its name.
            let name = ["login", "full_name"].into_iter().find(|key| nested && linked && has(members, key));
            let reviewed = has(members, "diff_hunk");
            members.retain(|(key, value)| {
                let machine = MACHINE_KEYS.contains(key)
                    || (reviewed && is_anchor(key, value))
                    || name.is_some_and(|name| *key != name)
                    || (is_link(key, value) && is_machine_link(key, value, linked, paged))
                    || is_empty_tally(key, value);
                !machine || intent.mentions(key) || matches!(value, Value::Text(text) if intent.mentions(text))
            });
            changed = members.len() < before;
            for (key, value) in members {
                changed |= (*key == "diff_hunk" && shorten_hunk(value)) | strip(value, intent, true);
            }
        }
        _ => {}
    }
    changed
}

fn is_link(key: &str, value: &Value) -> bool {
    (key == "url" || key.ends_with("_url")) && matches!(value, Value::Text(text) if text.starts_with("http"))
}

fn is_machine_link(key: &str, value: &Value, linked: bool, paged: bool) -> bool {
    let Value::Text(link) = value else { return false };
    let for_people = ["html", "download", "clone", "details", "target", "web"].iter().any(|word| key.contains(word));
    let to_api = link.starts_with("https://api.");
    !for_people
        && (link.ends_with('}')
            || (to_api && (paged || (linked && key != "url")))
            || (linked && paged && link.contains("/api/")))
}

/// How a review comment is pinned to a diff, beyond its path, line and commit.
fn is_anchor(key: &str, value: &Value) -> bool {
    matches!(
        key,
        "position" | "original_position" | "original_commit_id" | "original_start_line" | "start_side" | "subject_type"
    ) || matches!((key, value), ("start_line", Value::Word("null")) | ("side", Value::Text("RIGHT")))
}

fn is_empty_tally(key: &str, value: &Value) -> bool {
    match (key, value) {
        ("reactions", Value::Object(members)) => members.contains(&("total_count", Value::Word("0"))),
        ("reactionGroups", Value::List(items)) => items.is_empty(),
        _ => false,
    }
}

fn shorten_hunk(value: &mut Value) -> bool {
    let Value::Text(hunk) = value else { return false };
    let breaks = hunk.rmatch_indices("\\n").filter(|(at, _)| !hunk[..*at].ends_with('\\'));
    let Some((at, _)) = breaks.take(HUNK_LINES).last() else { return false };
    *hunk = &hunk[at + 2..];
    true
}
