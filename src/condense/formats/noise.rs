//! Applies what formats say about single lines: `fold`, `last`, `drop`, `only` and `replace`.

use std::borrow::Cow;

use super::compiled::Compiled;
use super::matcher::{Armed, Grams, any_matches, arm};
use crate::condense::line::{Line, Rank, Tag};
use crate::table::format::Fold;

/// A list is wrapped so that the budget can cut between its lines.
const ITEMS_PER_LINE: usize = 40;

enum Action<'m> {
    Drop,
    Last,
    Fold(&'m Fold),
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Stays,
    Goes,
    /// It met the rule with this index, which needs to see the other lines before deciding.
    Met(usize),
}

pub fn apply(lines: &mut Vec<Line>, formats: &[&Compiled], grams: &Grams) {
    let mut rules: Vec<(Armed, Action)> = Vec::new();
    for format in formats {
        let folds = format.folds.iter();
        rules.extend(folds.filter_map(|(matcher, fold)| Some((matcher.within(grams)?, Action::Fold(fold)))));
        rules.extend(arm(&format.last, grams).into_iter().map(|armed| (armed, Action::Last)));
        rules.extend(arm(&format.drop, grams).into_iter().map(|armed| (armed, Action::Drop)));
    }
    let exclusive = formats.iter().any(|format| !format.only.is_empty());
    let only = arm(formats.iter().flat_map(|format| &format.only), grams);
    let fate = |line: &Line| {
        if !line.is_open() || line.wanted {
            return Fate::Stays;
        }
        match rules.iter().position(|(armed, _)| armed.is_match(&line.text)) {
            Some(rule) if matches!(rules[rule].1, Action::Drop) => Fate::Goes,
            Some(rule) => Fate::Met(rule),
            None if exclusive && !any_matches(&only, &line.text) => Fate::Goes,
            None => Fate::Stays,
        }
    };
    if exclusive || !rules.is_empty() {
        let mut fates: Vec<Fate> = lines.iter().map(fate).collect();
        settle(lines, &mut fates, &rules);
        let mut fates = fates.into_iter();
        lines.retain(|_| fates.next() != Some(Fate::Goes));
    }
    replace(lines, formats, grams);
}

/// Decides the lines that met `last` or `fold`. Neighbours are lines with only noise between them.
fn settle(lines: &mut [Line], fates: &mut [Fate], rules: &[(Armed, Action)]) {
    let mut groups = vec![Vec::new(); rules.len()];
    let mut pending = false;
    for at in 0..=lines.len() {
        let at_end = at == lines.len();
        // A count printed under one heading must not include the lines under the next.
        let closes = at_end || (lines[at].shows == 0 && lines[at].tag == Tag::Text);
        if let Some(Fate::Met(rule)) = fates.get(at) {
            groups[*rule].push(at);
            pending = true;
        } else if closes || (pending && fates[at] == Fate::Stays && !lines[at].is_blank()) {
            pending = false;
            for (group, (armed, action)) in groups.iter_mut().zip(rules) {
                match action {
                    Action::Fold(rule) if closes || !rule.total => {
                        fold(lines, fates, &std::mem::take(group), armed, rule)
                    }
                    Action::Last if at_end => group.iter().rev().skip(1).for_each(|&at| fates[at] = Fate::Goes),
                    _ => {}
                }
            }
        }
    }
}

fn fold(lines: &mut [Line], fates: &mut [Fate], group: &[usize], armed: &Armed, rule: &Fold) {
    if group.len() < rule.min.max(1) {
        return;
    }
    group.iter().for_each(|&at| fates[at] = Fate::Goes);
    if !rule.note.contains("{items}") {
        lines[group[0]] = lines[group[0]].count(rule.note.clone(), group.len());
        fates[group[0]] = Fate::Stays;
        return;
    }
    for part in group.chunks(ITEMS_PER_LINE) {
        let item = |&at: &usize| {
            let found = armed.regex_for(&lines[at].text)?.captures(lines[at].text.as_bytes())?;
            let first = found.iter().skip(1).flatten().next()?;
            Some(String::from_utf8_lossy(first.as_bytes()).into_owned())
        };
        let items: Vec<_> = part.iter().filter_map(item).collect();
        let between = if items.iter().any(|item| item.contains(' ')) { ", " } else { " " };
        let note =
            rule.note.replace("{n}", &part.len().to_string()).replace("{s}", crate::condense::text::plural(part.len()));
        lines[part[0]] = lines[part[0]].reworded(note.replace("{items}", &items.join(between))).showing(part.len());
        fates[part[0]] = Fate::Stays;
    }
}

fn replace(lines: &mut [Line], formats: &[&Compiled], grams: &Grams) {
    for (matcher, with) in formats.iter().flat_map(|format| &format.replacements) {
        let Some(armed) = matcher.within(grams) else { continue };
        for line in lines.iter_mut().filter(|line| line.is_unshaped() && (!line.wanted || line.rank == Rank::Outline)) {
            let Some(regex) = armed.regex_for(&line.text) else { continue };
            if let Cow::Owned(changed) = regex.replace_all(line.text.as_bytes(), with.as_bytes()) {
                line.text = String::from_utf8_lossy(changed.trim_ascii_end()).into_owned().into();
            }
        }
    }
}
