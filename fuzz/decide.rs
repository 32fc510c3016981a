//! From any text to a decision: no panic, no hang, and a rewrite only inserts the proxy. Nothing is run.
//!
//!     cargo fuzz run --fuzz-dir fuzz/.crate -s none decide -- -dict=fuzz/shell.dict -max_total_time=600 -timeout=2

#![no_main]

use rtk_like::unstable::{Judged, Place, Table};

const PROXY: &str = "rtk-like";

thread_local! {
    static TABLE: Table = Table::builtin();
}

libfuzzer_sys::fuzz_target!(|line: &str| {
    TABLE.with(|table| {
        let place = Place::example();
        let judged = Judged::line(table, &place, line);
        let _ = (
            judged.objection(),
            judged.hint(),
            judged.findings(true),
            judged.without_proxy(false),
            judged.rewrite(None),
        );
        if let Some(rewrite) = judged.rewrite(Some(PROXY)) {
            let bare = |line: &str| line.replace("rtk-like run -- ", "").replace("rtk-like ", "");
            assert_eq!(bare(&rewrite.line), bare(line));
            assert!(Judged::line(table, &place, &rewrite.line).rewrite(Some(PROXY)).is_none());
        }
    });
});
