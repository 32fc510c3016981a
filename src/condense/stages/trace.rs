//! Stack traces: the message and the project's frames stay exact, with the library frame that raised and the one that
//! the project called. The other frames are counted.

use crate::condense::apply::{Row, scan};
use crate::condense::call::Call;
use crate::condense::edit::{Class, Kind, Mark, Proposals, Trace, Unit};
use crate::condense::origin::{Origin, origin};
use crate::condense::text::{contains_any, is_number, split_number};

/// A Python frame quotes at most this many lines.
const LONGEST_QUOTE: usize = 12;
/// How many of the innermost library frames stay in a trace that has none of the project's.
const WITHOUT_PROJECT: usize = 3;

struct Frame {
    length: usize,
    origin: Origin,
    /// Python prints the call that raised last; most others print it first.
    outermost_first: bool,
}

pub fn propose(rows: &[Row], call: &Call, out: &mut Proposals) {
    let mut traces = Vec::new();
    scan(rows, |start| {
        let (mut frames, mut end) = (Vec::new(), start);
        while let Some(frame) = frame(&rows[end..], call) {
            end += frame.length;
            frames.push(frame);
        }
        if let Some(first) = frames.first() {
            // One line says what went wrong: above the frames, or in Python's case below them.
            let has_above = rows[..start].last().is_some_and(may_be_a_message);
            let has_below = first.outermost_first && rows.get(end).is_some_and(may_be_a_message);
            traces.push(start - usize::from(has_above)..end + usize::from(has_below));
            hide_foreign(start, &frames, out);
        }
        end - start
    });
    match (traces.first(), traces.last()) {
        // What a run that passed has logged is chatter, and so is what stands between its traces.
        (Some(first), Some(last)) if call.has_passed(rows) => out.mark(first.start..last.end, Mark::of(Class::Chatter)),
        _ => traces.into_iter().for_each(|trace| out.mark(trace, Mark::of(Class::Failure).within(&Unit::new(0)))),
    }
}

fn may_be_a_message(row: &Row) -> bool {
    row.is_loose() && !row.is_blank()
}

fn frame(rows: &[Row], call: &Call) -> Option<Frame> {
    let row = rows.first().filter(|row| row.is_open() && row.class != Class::Answer)?;
    let (text, indent) = (row.text().trim_ascii_start(), row.indent());
    if let Some((place, outermost_first)) = python_place(text, indent) {
        let below = rows[1..].iter().take(LONGEST_QUOTE);
        let length = 1 + below
            .take_while(|next| next.is_open() && next.indent() > indent && !next.text().contains("File \""))
            .count();
        return Some(Frame { length, origin: origin(place, "", call), outermost_first });
    }
    let next = rows.get(1).filter(|next| next.is_open());
    let (length, origin) = one_line_frame(text, indent, call)
        .map(|origin| (1, origin))
        .or_else(|| rust_frame(text, indent, next.map_or("", Row::text), call))
        .or_else(|| go_frame(text, next.filter(|next| next.indent() > indent)?.text(), call))?;
    Some(Frame { length, origin, outermost_first: false })
}

/// The path in `File "a.py", line 3, in f` or `a.py:3: in f`, and whether the outermost frame comes first.
fn python_place(text: &str, indent: usize) -> Option<(&str, bool)> {
    if let Some((place, after)) = text.strip_prefix("File \"").and_then(|rest| rest.split_once("\", line ")) {
        return Some((place, !split_number(after).1.starts_with(" in ")));
    }
    let (place, rest) = text.split_once(':').filter(|(place, _)| indent == 0 && place.ends_with(".py"))?;
    let (number, after) = split_number(rest);
    (!number.is_empty() && after.starts_with(": in ")).then_some((place, true))
}

/// The JVM, .NET, JavaScript, Ruby and PHP.
fn one_line_frame(text: &str, indent: usize, call: &Call) -> Option<Origin> {
    if let Some(called) = text.strip_prefix("at ")
        && indent > 0
        && (called.ends_with([')', ']', '{']) || ends_in_line(called))
    {
        // A JVM frame may begin with its class loader: `app//`.
        let loaded = called.split_once("//").filter(|(loader, _)| !loader.contains(['(', ':']));
        return Some(origin(called, loaded.map_or("", |(_, symbol)| symbol), call));
    }
    let is_called = text.ends_with(')') && contains_any(text, &[" (node:", " (file://"]);
    let node = indent > 0 && (is_called || (text.starts_with("node:") && ends_in_line(text)));
    let (place, rest) = text.split_once(':')?;
    let (number, after) = split_number(rest);
    let ruby = !number.is_empty() && after.starts_with(":in ") && after.ends_with('\'') && !after.contains("': ");
    let php = text.strip_prefix('#').is_some_and(|rest| !split_number(rest).0.is_empty()) && place.contains(".php(");
    (node || ruby || php).then(|| origin(text, "", call))
}

fn rust_frame(text: &str, indent: usize, next: &str, call: &Call) -> Option<(usize, Origin)> {
    let (number, rest) = split_number(text);
    if indent == 0 || number.is_empty() {
        return None;
    }
    let symbol = rest.strip_prefix(": ")?;
    let symbol = symbol.rsplit(" - ").next().unwrap_or(symbol).trim_start_matches('<');
    if let Some(place) = next.trim_ascii_start().strip_prefix("at ").filter(|place| ends_in_line(place)) {
        Some((2, origin(place, symbol, call)))
    } else if symbol.starts_with("__") || matches!(symbol, "main" | "_start" | "start_thread" | "clone3" | "unknown>") {
        Some((1, Origin::Runtime))
    } else {
        (symbol.contains("::") && !symbol.contains(' ')).then(|| (1, origin("", symbol, call)))
    }
}

fn go_frame(text: &str, next: &str, call: &Call) -> Option<(usize, Origin)> {
    let symbol = text.strip_prefix("created by ").or(text.ends_with(')').then_some(text))?;
    let place = next.trim_ascii_start().split(" +0x").next()?;
    let is_place = ends_in_line(place) && place.contains(".go:") && !place.contains(' ');
    is_place.then(|| (2, origin(place, &format!("go:{symbol}"), call)))
}

/// `path:12`, `path:12:5` or `path:line 12`.
fn ends_in_line(text: &str) -> bool {
    text.rsplit_once(':').is_some_and(|(_, last)| is_number(last.trim_start_matches("line ")))
}

fn hide_foreign(start: usize, frames: &[Frame], out: &mut Proposals) {
    let mut inward: Vec<usize> = (0..frames.len()).collect();
    if frames[0].outermost_first {
        inward.reverse();
    }
    let mut shown: Vec<bool> = frames.iter().map(|frame| frame.origin == Origin::Project).collect();
    // Where it was raised, and the library call that the project made, say what went wrong.
    let own = inward.iter().position(|&at| shown[at]);
    let mut telling = inward[..own.unwrap_or(frames.len())].to_vec();
    telling.retain(|&at| frames[at].origin == Origin::Library);
    let innermost = if own.is_some() { 1 } else { WITHOUT_PROJECT };
    telling.iter().take(innermost).chain(telling.last()).for_each(|&at| shown[at] = true);
    if own.is_none() && telling.is_empty() {
        shown[inward[0]] = true;
    }
    let (mut at, mut frames) = (start, frames.iter());
    for run in shown.chunk_by(|a, b| a == b) {
        let length: usize = frames.by_ref().take(run.len()).map(|frame| frame.length).sum();
        if !run[0] && length > 1 {
            let note = "  [… {n} lines of library frames]".to_owned();
            out.hiding("library frames").hide(Kind::Frames, at..at + length, Trace::Count(note));
        }
        at += length;
    }
}
