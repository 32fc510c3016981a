//! From any text to a decision: no panic, no hang, and a rewrite only inserts the proxy. Nothing is run.
//!
//!     cargo fuzz run --fuzz-dir fuzz/.crate -s none decide -- -dict=fuzz/shell.dict -max_total_time=600 -timeout=2

#![no_main]

use rtk_like::unstable::{Context, Dialect};

const PROXY: &str = "rtk-like";

thread_local! {
    static CONTEXT: Context = Context::example();
}

libfuzzer_sys::fuzz_target!(|line: &str| {
    CONTEXT.with(|context| {
        for judged in context.readings(&[Dialect::PowerShell, Dialect::Cmd], line) {
            let _ = (judged.objection(), judged.hint(), judged.findings(true));
        }
        let judged = context.judge(line);
        let _ = (
            judged.objection(),
            judged.hint(),
            context.masked(line, 100),
            judged.findings(true),
            judged.without_proxy(false),
            judged.rewrite(None),
        );
        if let Some(rewrite) = judged.rewrite(Some(PROXY)) {
            let bare = |line: &str| line.replace("rtk-like run -- ", "").replace("rtk-like ", "");
            assert_eq!(bare(&rewrite.line), bare(line));
            assert!(context.judge(&rewrite.line).rewrite(Some(PROXY)).is_none());
        }
    });
});
