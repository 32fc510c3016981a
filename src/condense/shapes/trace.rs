//! Stack traces: the message, the project's frames and the frame that raised stay; library frames
//! become a count. Recursion is left to the folding of repeats.

use crate::condense::line::{Line, Step, scan};
use crate::condense::text::{QuickSet, contains_any, is_number, is_record, split_number, starts_with_any};

/// The language's own runtime, where no fault is ever to be fixed.
const RUNTIME_PLACES: &[&str] = &[
    "<frozen ",
    "(node:",
    "node:internal/",
    "(internal/",
    "(<anonymous>)",
    "(native)",
    "(index ",
    "/rustc/",
    "/rustlib/",
    "/sysdeps/",
    "_testmain.go",
    "<internal:",
];
const LIBRARY_PLACES: &[&str] = &[
    "/site-packages/",
    "/dist-packages/",
    "/lib/python2",
    "/lib/python3",
    "/lib64/python3",
    "\\Lib\\",
    "node_modules/",
    "node_modules\\",
    "/.cargo/registry/",
    "/.cargo/git/",
    "/pkg/mod/",
    "/local/go/src/",
    "/libexec/src/",
    "/gems/",
    "/lib/ruby/",
    "/vendor/",
];
/// Libraries that only run or report the project's code. A project may have folders of these names.
const RUNNERS: &[&str] = &[
    "/unittest/",
    "/_pytest/",
    "/pluggy/",
    "/importlib/",
    "/jest-",
    "/@vitest/",
    "/mocha/",
    "/rspec-",
    "/phpunit/",
    "/anyhow-",
];
const GO_RUNTIME: &[&str] = &["runtime.", "runtime/", "testing.", "panic("];
const GO_LIBRARY: &[&str] = &["net.", "net/", "reflect.", "sync.", "time.", "database/sql", "encoding/", "internal/"];
const RUNTIME_SYMBOLS: &[&str] = &[
    "jdk.",
    "sun.",
    "org.junit.",
    "junit.",
    "org.testng.",
    "org.gradle.",
    "worker.org.gradle.",
    "org.apache.maven.",
    "org.opentest4j.",
    "Xunit.",
    "NUnit.",
    "std::",
    "core::",
    "alloc::",
    "std[",
    "core[",
    "test::",
    "__",
    "rust_begin_unwind",
];
const LIBRARY_SYMBOLS: &[&str] = &[
    "java.",
    "javax.",
    "jakarta.",
    "kotlin.",
    "kotlinx.",
    "scala.",
    "org.springframework.",
    "org.apache.",
    "org.hibernate.",
    "org.mockito.",
    "org.assertj.",
    "org.eclipse.",
    "io.netty.",
    "reactor.",
    "com.sun.",
    "com.fasterxml.",
    "System.",
    "Microsoft.",
    "tokio::",
];

/// In a trace with more frames than this, only the first and last few quote their source.
const DEEP_TRACE: usize = 10;
const QUOTED_FRAMES: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Project,
    Library,
    Runtime,
}

struct Frame {
    length: usize,
    origin: Origin,
    /// Python prints the call that raised last; most others print it first.
    outermost_first: bool,
}

pub fn condense(lines: &mut Vec<Line>) {
    scan(lines, |rest, out| {
        let (mut frames, mut length) = (Vec::new(), 0);
        while let Some(frame) = frame(&rest[length..]) {
            length += frame.length;
            frames.push(frame);
        }
        if frames.is_empty() {
            return Step::Skip(1);
        }
        write(rest, &frames, out);
        Step::Took(length)
    });
}

pub fn is_foreign(place: &str) -> bool {
    origin(place, "") != Origin::Project
}

fn origin(place: &str, symbol: &str) -> Origin {
    let library = contains_any(place, LIBRARY_PLACES);
    if contains_any(place, RUNTIME_PLACES)
        || starts_with_any(symbol, RUNTIME_SYMBOLS)
        || (library && contains_any(place, RUNNERS))
    {
        Origin::Runtime
    } else if library || starts_with_any(symbol, LIBRARY_SYMBOLS) {
        Origin::Library
    } else {
        Origin::Project
    }
}

fn frame(lines: &[Line]) -> Option<Frame> {
    let line = lines.first().filter(|line| line.is_unshaped())?;
    let text = line.text.trim_ascii_start();
    let indent = line.text.len() - text.len();
    if indent == 0 && is_record(text) {
        return None;
    }
    let next = || lines.get(1).filter(|next| next.is_unshaped()).map_or("", |next| next.text.trim_ascii_start());
    let inner_first = |length, origin| Some(Frame { length, origin, outermost_first: false });
    let python = |place: &str, outermost_first| {
        let source = lines[1..].iter().take(12).take_while(|next| {
            next.is_unshaped() && next.indent() > indent && !next.text.trim_ascii_start().starts_with("File \"")
        });
        Some(Frame { length: 1 + source.count(), origin: origin(place, ""), outermost_first })
    };
    if let Some((place, after)) = text.strip_prefix("File \"").and_then(|rest| rest.split_once("\", line ")) {
        return python(place, !split_number(after).1.starts_with(" in "));
    }
    if let Some(call) =
        text.strip_prefix("at ").filter(|call| indent > 0 && (call.ends_with([')', ']', '{']) || ends_in_line(call)))
    {
        // A JVM frame may begin with its module or class loader: `java.base/`, `app//`.
        let symbol = call
            .split_once("//")
            .map_or(call, |(loader, symbol)| if loader.contains(['(', ':']) { call } else { symbol });
        let symbol = if call.contains(".js:") || call.contains(".ts:") { "" } else { symbol };
        return inner_first(1, origin(call, symbol));
    }
    if let Some((number, symbol)) = Some(split_number(text))
        .filter(|_| indent > 0)
        .and_then(|(number, rest)| Some((number, rest.strip_prefix(": ")?)))
    {
        let place = next().strip_prefix("at ").filter(|place| ends_in_line(place));
        let symbol = symbol.rsplit(" - ").next().unwrap_or(symbol).trim_start_matches('<');
        let start_up =
            symbol.starts_with("__") || matches!(symbol, "main" | "_start" | "start_thread" | "clone3" | "unknown>");
        if number.is_empty() || !(place.is_some() || start_up || (symbol.contains("::") && !symbol.contains(' '))) {
            return None;
        }
        let origin =
            if start_up && place.is_none() { Origin::Runtime } else { origin(place.unwrap_or_default(), symbol) };
        return inner_first(1 + usize::from(place.is_some()), origin);
    }
    if text.ends_with(')') || text.starts_with("created by ") {
        let place = next().split(" +0x").next().unwrap_or_default();
        if ends_in_line(place) && place.contains(".go:") && !place.contains(' ') && lines[1].indent() > indent {
            let origin = match text.trim_start_matches("created by ") {
                symbol if starts_with_any(symbol, GO_RUNTIME) => Origin::Runtime,
                symbol if starts_with_any(symbol, GO_LIBRARY) => Origin::Library,
                _ => origin(place, ""),
            };
            return inner_first(2, origin);
        }
    }
    if text.ends_with(')') && indent > 0 && (text.contains(" (node:") || text.contains(" (file://")) {
        return inner_first(1, origin(text, ""));
    }
    let colon = memchr::memchr(b':', text.as_bytes())?;
    let (number, after) = split_number(&text[colon + 1..]);
    if indent == 0 && !number.is_empty() && after.starts_with(": in ") && text[..colon].ends_with(".py") {
        return python(&text[..colon], true);
    }
    let ruby = !number.is_empty() && after.starts_with(":in ") && after.ends_with('\'') && !after.contains("': ");
    let php =
        text.strip_prefix('#').is_some_and(|rest| !split_number(rest).0.is_empty()) && text[..colon].contains(".php(");
    (ruby || php).then_some(()).and_then(|()| inner_first(1, origin(text, "")))
}

/// `path:12`, `path:12:5` or `path:line 12`.
fn ends_in_line(text: &str) -> bool {
    text.rsplit_once(':').is_some_and(|(_, last)| is_number(last.trim_start_matches("line ")))
}

fn write<'a>(lines: &[Line<'a>], frames: &[Frame], out: &mut Vec<Line<'a>>) {
    let mut inward: Vec<usize> = (0..frames.len()).collect();
    if frames[0].outermost_first {
        inward.reverse();
    }
    let mut shown: Vec<bool> = frames.iter().map(|frame| frame.origin == Origin::Project).collect();
    // Where it was raised, and the library call that the project made, say what went wrong.
    let own = inward.iter().position(|&at| shown[at]);
    let telling: Vec<_> = inward[..own.unwrap_or(frames.len())]
        .iter()
        .copied()
        .filter(|&at| frames[at].origin == Origin::Library)
        .collect();
    let ends = if own.is_some() { 1 } else { 3 };
    telling.iter().take(ends).chain(telling.last()).for_each(|&at| shown[at] = true);
    if own.is_none() && telling.is_empty() {
        shown[inward[0]] = true;
    }
    let mut start = 0;
    let spans: Vec<_> = frames
        .iter()
        .zip(shown)
        .map(|(frame, shown)| {
            start += frame.length;
            let span = &lines[start - frame.length..start];
            (span, shown || span.iter().any(|line| line.wanted))
        })
        .collect();
    let distinct: QuickSet<&str> = spans.iter().filter(|(_, shown)| *shown).map(|(span, _)| &*span[0].text).collect();
    let deep = frames[0].outermost_first && distinct.len() > DEEP_TRACE;
    let count = spans.iter().filter(|(_, shown)| *shown).count();
    let mut written = 0;
    for run in spans.chunk_by(|a, b| a.1 == b.1) {
        if !run[0].1 {
            out.push(run[0].0[0].count("  [… {n} library frame{s}]", run.len()));
            continue;
        }
        for (span, _) in run {
            let passing_through = deep && (QUOTED_FRAMES..count - QUOTED_FRAMES).contains(&written);
            written += 1;
            // A syntax error's caret is its only column.
            let syntax = span[0].text.contains("\", line ") && !span[0].text.contains(" in ");
            let is_caret = |line: &Line| line.text.bytes().all(|byte| b" ^~".contains(&byte));
            let source = span[1..].iter().filter(|line| line.wanted || syntax || !(passing_through || is_caret(line)));
            out.extend([&span[0]].into_iter().chain(source).map(Line::shaped));
        }
    }
}
