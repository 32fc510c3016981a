//! Finds in an API's reply what that API's format names as of use to programs only.

use std::ops::Range;
use std::rc::Rc;

use super::parse::{Member, Value};
use crate::condense::edit::Author;
use crate::condense::intent::Intent;
use crate::table::format::JsonRule;
use crate::table::{is_listed, stars_match};

/// What the formats say about objects, each rule with the author of its format.
pub type Rules<'r> = [(&'r Rc<Author>, &'r JsonRule)];

/// A part of the text that goes, and what stands in its place.
pub struct Deletion {
    pub place: Range<usize>,
    pub note: &'static str,
}

pub struct Search<'s, 'r> {
    pub text: &'s str,
    pub rules: &'s Rules<'r>,
    pub intent: &'s Intent<'s>,
    pub deletions: Vec<Deletion>,
    /// Who answers for the deletions. A format that has cut into a text comes before those that only drop members.
    pub author: Option<&'r Rc<Author>>,
}

impl Search<'_, '_> {
    /// `under` is the key whose value this is.
    pub fn visit(&mut self, value: &Value, under: &str) {
        match value {
            Value::Scalar(_) => {}
            Value::List(items) => items.iter().for_each(|item| self.visit(&item.value, under)),
            Value::Object(members) => self.visit_object(members, under),
        }
    }

    /// Where the blanks end that follow a comma on its line.
    fn after_comma(&self, comma: usize) -> usize {
        self.text.len() - self.text[comma + 1..].trim_start_matches(' ').len()
    }

    fn visit_object(&mut self, members: &[Member], under: &str) {
        let mut rules = self.rules.to_vec();
        rules.retain(|(_, rule)| {
            (rule.under.is_empty() || is_listed(&rule.under, under))
                && rule.has.iter().all(|name| members.iter().any(|member| is_named(name, member)))
        });
        let (mut last_kept, mut ends_without_a_comma) = (None, false);
        for member in members {
            let is_wanted = self.intent.mentions(&self.text[member.place.clone()]);
            let dropping = rules.iter().find(|(_, rule)| !is_wanted && drops(rule, member));
            if let Some((author, _)) = dropping {
                let end = member.comma.map_or(member.place.end, |comma| self.after_comma(comma));
                self.deletions.push(Deletion { place: member.place.start..end, note: "" });
                self.author.get_or_insert(author);
                ends_without_a_comma = member.comma.is_none();
                continue;
            }
            (last_kept, ends_without_a_comma) = (Some(member), false);
            let tail = rules
                .iter()
                .find_map(|(author, rule)| Some((author, before_tail(member, *rule.tail.get(member.key)?)?)));
            match tail {
                Some((author, place)) if !is_wanted => {
                    self.deletions.push(Deletion { place, note: "[…]" });
                    self.author = Some(author);
                }
                _ => self.visit(&member.value, member.key),
            }
        }
        if ends_without_a_comma && let Some(comma) = last_kept.and_then(|member| member.comma) {
            self.deletions.push(Deletion { place: comma..self.after_comma(comma), note: "" });
        }
    }
}

fn drops(rule: &JsonRule, member: &Member) -> bool {
    let is_unlisted = !rule.only.is_empty() && !rule.only.iter().any(|name| is_named(name, member));
    is_unlisted || rule.drop.iter().any(|name| is_named(name, member))
}

/// Whether `KEY` or `KEY=VALUE` names the member. The key may be a path, as in `reactions.total_count=0`.
fn is_named(name: &str, member: &Member) -> bool {
    if let Some(inner) = name.strip_prefix(member.key).and_then(|rest| rest.strip_prefix('.'))
        && let Value::Object(members) = &member.value
    {
        return members.iter().any(|member| is_named(inner, member));
    }
    let Some((name, expected)) = name.split_once('=') else { return stars_match(name, member.key) };
    stars_match(name, member.key)
        && match &member.value {
            Value::Scalar(text) => stars_match(expected, text),
            Value::List(items) => items.is_empty() && expected == "[]",
            Value::Object(members) => members.is_empty() && expected == "{}",
        }
}

/// Where the lines of the member's text stand that come before its last few.
fn before_tail(member: &Member, lines: usize) -> Option<Range<usize>> {
    let Value::Scalar(text) = member.value else { return None };
    let mut breaks = text.rmatch_indices("\\n").filter(|(at, _)| !text[..*at].ends_with('\\'));
    let (at, _) = breaks.nth(lines.saturating_sub(1))?;
    let start = member.place.end - 1 - text.len();
    Some(start..start + at)
}
