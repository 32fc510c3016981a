//! The last resort: when the text is still too long, choose the lines to give up.
//!
//! Kept in this order: what the intent names, the start and the end, the outline, errors, what is
//! rare, their context, and then the rest from both ends inwards.

use super::alarm::{Alarm, alarm};
use super::intent::Intent;
use super::line::{Line, Rank, State, Tag, bytes_in};
use super::repeats::template::template_of;
use super::text::{ByHash, hash, head, shorten, tail};
use super::tokens::estimate_tokens;

const CUT_MARK_TOKENS: usize = 9;
const LONG_LINE: usize = 480;

/// Claims on the budget, strongest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Intent,
    Edge,
    Outline,
    Error,
    Rare,
    Context,
    Rest,
    Minor,
}

impl Claim {
    /// How much of the budget, in percent, may be spent once this claim is served.
    fn ceiling(self) -> usize {
        match self {
            Claim::Intent => 200,
            Claim::Edge => 40,
            Claim::Outline => 150,
            Claim::Error => 45,
            Claim::Rare => 25,
            Claim::Context => 20,
            Claim::Rest | Claim::Minor => 100,
        }
    }
}

fn cost(line: &Line) -> usize {
    (estimate_tokens(line.text.as_bytes()) as usize + 1).div_ceil(line.discount.into())
}

/// Whether the lines cost enough more than `budget` to be worth cutting.
fn exceeds(lines: &[Line], budget: usize) -> bool {
    costs_more(lines, budget, cost)
}

/// The same, with no discount for what was asked for.
pub fn is_over_plainly(lines: &[Line], budget: usize) -> bool {
    costs_more(lines, budget, |line| cost(line) * usize::from(line.discount))
}

fn costs_more(lines: &[Line], budget: usize, cost: impl Fn(&Line) -> usize) -> bool {
    let limit = budget.saturating_add(budget / 5);
    let mut spent = 0;
    bytes_in(lines) > limit
        && lines.iter().any(|line| {
            spent += cost(line);
            spent > limit
        })
}

pub fn fit(lines: &mut Vec<Line>, budget: usize, intent: &Intent) {
    if !exceeds(lines, budget) {
        return;
    }
    shorten_long_lines(lines, budget, intent);
    if !exceeds(lines, budget) {
        return;
    }
    let costs: Vec<usize> = lines.iter().map(cost).collect();
    let mut kept = vec![false; lines.len()];
    let mut spent = 0;
    for claims in claims(lines).chunk_by(|a, b| a.0 == b.0) {
        let claim = claims[0].0;
        let share = budget * claim.ceiling() / 100;
        let limit = match claim {
            // However long the outline, some of what it outlines is shown.
            Claim::Rest => share.max(spent + budget / 4),
            Claim::Minor => share,
            _ => spent + share,
        };
        for &(_, _, at) in claims {
            if kept[at] {
                continue;
            }
            let alone = (at == 0 || !kept[at - 1]) && kept.get(at + 1) != Some(&true);
            let mark = if alone { CUT_MARK_TOKENS / usize::from(lines[at].discount) } else { 0 };
            if spent + costs[at] + mark > limit {
                // The rest grows inwards without holes; elsewhere one long line must not block short ones.
                if claim >= Claim::Rest {
                    break;
                }
                continue;
            }
            spent += costs[at] + mark;
            kept[at] = true;
        }
    }
    cut(lines, &kept, &costs);
}

/// Long lines share the budget evenly, so one huge line keeps more of itself than each of many.
fn shorten_long_lines(lines: &mut [Line], budget: usize, intent: &Intent) {
    let is_long = |line: &Line| line.text.len() > LONG_LINE;
    let long = lines.iter().filter(|line| is_long(line)).count().max(1);
    for line in lines.iter_mut().filter(|line| is_long(line)) {
        let most = (budget * usize::from(line.discount) * 2 / long).max(LONG_LINE);
        let mut short = shorten(&line.text, most).into_owned();
        if let Some(at) = intent.position(&line.text).filter(|_| !intent.mentions(&short)) {
            let (before, after) = line.text.split_at(at);
            short = format!("{}[…]{}{}[…]", head(before, most / 4), tail(before, most / 4), head(after, most / 2));
        }
        // Density is not known until it is measured: hashes and binary cost a token a byte.
        if estimate_tokens(short.as_bytes()) as usize > most * 2 / 5 && !line.wanted {
            short = shorten(&line.text, most / 2).into_owned();
        }
        if short.len() < line.text.len() {
            line.text = short.into();
            line.shows = 0;
        }
    }
}

/// Every claim with its order among equals and its line, strongest first.
fn claims(lines: &[Line]) -> Vec<(Claim, usize, usize)> {
    let last = lines.len() - 1;
    let mut claims = Vec::with_capacity(lines.len() + 64);
    let mut seen = ByHash::<usize>::default();
    let rare = rare_lines(lines);
    for (at, line) in lines.iter().enumerate() {
        // The end usually holds the verdict, so it gets a larger part than the start.
        let inward = (at * 3).min((last - at) * 2);
        let order = line.depth.map_or(inward, |depth| usize::from(depth) * 3);
        claims.push((if line.rank == Rank::Minor { Claim::Minor } else { Claim::Rest }, order, at));
        if line.wanted {
            claims.push((Claim::Intent, at, at));
        }
        if inward <= if line.depth.is_some() { 0 } else { 8 } {
            claims.push((Claim::Edge, inward, at));
        }
        if line.rank == Rank::Outline {
            claims.push((Claim::Outline, inward, at));
            continue;
        }
        // In a diff or a search hit, "error" is only a word of the source.
        let level = if line.state == State::Exact { Alarm::None } else { alarm(&line.text) };
        let is_rare = line.rank == Rank::Unusual || rare[at];
        if level == Alarm::None && !is_rare {
            continue;
        }
        let repeats = seen.entry(template_of(&line.text)).or_default();
        let order = *repeats * lines.len() * 3 + inward;
        *repeats += 1;
        match level {
            Alarm::Error => claims.push((Claim::Error, order, at)),
            _ if is_rare => claims.push((Claim::Rare, inward, at)),
            _ => claims.push((Claim::Rare, order + lines.len() * 3, at)),
        }
        if (level == Alarm::Error || (is_rare && line.state == State::Exact && line.depth.is_some())) && *repeats <= 2 {
            let around = at.saturating_sub(2)..=(at + 4).min(last);
            claims.extend(around.map(|near| (Claim::Context, order, near)));
        }
    }
    claims.sort_unstable();
    claims
}

/// Lines made of words that the others do not use. In prose, where all are, none stands out.
fn rare_lines(lines: &[Line]) -> Vec<bool> {
    fn words<'l>(line: &'l Line) -> impl Iterator<Item = usize> + 'l {
        let text = if line.tag == Tag::Text && line.rank != Rank::Outline { head(&line.text, 300) } else { "" };
        let words =
            text.as_bytes().split(|byte| matches!(byte, b' ' | b'\t' | b'"' | b':' | b'=' | b',' | b'(' | b')' | b';'));
        let plain =
            |word: &&[u8]| word.len() > 1 && word.iter().all(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii());
        words.filter(plain).map(|word| (hash(word) % (1 << 15)) as usize)
    }
    let mut uses = vec![0u8; 1 << 15];
    lines.iter().flat_map(words).for_each(|word| uses[word] = uses[word].saturating_add(1));
    let few = (2 + lines.len() / 500).min(20) as u8;
    let scores: Vec<usize> = lines.iter().map(|line| words(line).filter(|&word| uses[word] <= few).count()).collect();
    let mut sorted = scores.clone();
    let usual = *sorted.select_nth_unstable(scores.len() * 9 / 10).1;
    // Source is full of rare words, unless it is one mechanical change with something else inside it.
    let stands_out = |at: usize, score: usize| score > usual * 2 && (usual == 0 || lines[at].state != State::Exact);
    scores.into_iter().enumerate().map(|(at, score)| stands_out(at, score) || breaks_a_refrain(lines, at)).collect()
}

/// Whether the lines around this one all end in one word, such as `done`, and it does not.
fn breaks_a_refrain(lines: &[Line], at: usize) -> bool {
    let ending = |at: usize| {
        lines
            .get(at)
            .filter(|line| line.state != State::Exact)
            .and_then(|line| line.text.as_bytes().rsplit(|&byte| byte == b' ').next())
    };
    let Some(own) = ending(at) else { return false };
    [[-1, -2, -3], [1, 2, 3]].iter().any(|steps| {
        let near = |step: isize| ending(at.checked_add_signed(step)?);
        near(steps[0]).is_some_and(|word| word != own && steps[1..].iter().all(|&step| near(step) == Some(word)))
    })
}

fn cut(lines: &mut Vec<Line>, kept: &[bool], costs: &[usize]) {
    let mut old = std::mem::take(lines).into_iter();
    let mut at = 0;
    for run in kept.chunk_by(|a, b| a == b) {
        let saving: usize = costs[at..at + run.len()].iter().sum();
        at += run.len();
        let mut taken = old.by_ref().take(run.len());
        let Some(first) = taken.next() else { break };
        if run[0] || saving * usize::from(first.discount) <= CUT_MARK_TOKENS {
            lines.push(first);
            lines.extend(taken);
            continue;
        }
        let size = |line: &Line| match line.tag {
            Tag::Cut(count) => count,
            _ => 1,
        };
        let count = size(&first) + taken.map(|line| size(&line)).sum::<u64>();
        lines.push(Line { tag: Tag::Cut(count), rank: Rank::Minor, ..first.note("[… lines hidden]") });
    }
}
