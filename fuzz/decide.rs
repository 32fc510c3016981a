//! From any text to a decision: no panic, no hang, a rewrite only inserts the proxy, and a replacement is complete.
//! Nothing is run.
//!
//!     cargo fuzz run --fuzz-dir fuzz/.crate -s none decide -- -dict=fuzz/shell.dict -len_control=0 -max_len=300 -max_total_time=600 -timeout=2

#![no_main]

use rtk_like::unstable::{Context, Dialect, Table};

const PROXY: &str = "rtk-like";

thread_local! {
    static CONTEXT: Context = Context::example();
    static OF_A_TEAM: Context = Context { table: team_table(), ..Context::example() };
}

/// The examples have the kinds of rule that the built-in table lacks.
fn team_table() -> Table {
    let texts = [
        include_str!("../examples/pnpm.toml"),
        include_str!("../examples/uv.toml"),
        include_str!("../examples/production.toml"),
        include_str!("../examples/team-policy.toml"),
        "[[rule]]\nid = 'lease'\nmatch = 'git push -f'\naction = 'replace'\nto = 'git push --force-with-lease'",
    ];
    Table::with_texts(&texts.map(|text| (Default::default(), text.to_owned())))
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
            judged.without_proxy(),
            judged.rewrite(None),
            judged.losses(),
        );
        if let Some(rewrite) = judged.rewrite(Some(PROXY)) {
            let bare = |line: &str| line.replace("rtk-like run -- ", "").replace("rtk-like ", "");
            assert_eq!(bare(&rewrite.line), bare(line));
            assert!(context.judge(&rewrite.line).rewrite(Some(PROXY)).is_none());
        }
    });
    OF_A_TEAM.with(|context| {
        let judged = context.judge(line);
        let _ = judged.outcome(Some(PROXY));
        if let Some(replaced) = judged.replaced() {
            let new = context.judge(&replaced.line);
            assert!(new.syntax().is_some() && new.replaced().is_none());
        }
    });
});
