//! The applier's rules hold against stages that propose anything at all.

use std::rc::Rc;

use proptest::prelude::*;
use proptest::sample::select;

use super::rules::{Leave, leave};
use super::{Backlog, Form, Row, Sheet};
use crate::condense::account::{Account, Fate, Loss, Removed};
use crate::condense::call::Call;
use crate::condense::edit::{Change, Class, Draft, Kind, Mark, Proposals, Trace, Unit};
use crate::condense::render;
use crate::table::{Hint, Table};

/// A format keeps this line wherever it stands.
const VERDICT: &str = "1 passed, 1 failed";
const TEXTS: &[&str] = &[
    "",
    "+ pears",
    "+ pears ",
    "+ \x1b[31mpears",
    "INFO GET /a 200",
    "INFO GET /b 502",
    "WARN GET /a 200",
    "shard zq_41 moved",
    "web> ready",
    "E   KeyError: 1",
    VERDICT,
];
const CLASSES: &[Class] = &[Class::Unknown, Class::Chatter, Class::Answer, Class::Failure];
const KINDS: &[Kind] = &[
    Kind::Escapes,
    Kind::Layout,
    Kind::Noise,
    Kind::Boilerplate,
    Kind::Frames,
    Kind::Passed,
    Kind::Repeat,
    Kind::Places,
    Kind::Merge,
    Kind::Excerpt,
    Kind::Guess,
    Kind::Cut,
    Kind::Custom,
];
const TERM: &str = "zq_41";
const LINES: usize = 24;
const TIGHT: usize = 1;
const AMPLE: usize = 10_000;
/// Lines 1 and 2 of a patch are its header, and each further three are a hunk.
const PATCH: [std::ops::Range<usize>; 3] = [0..2, 2..5, 5..8];

type Stage = Vec<(Kind, Change)>;

fn change() -> impl Strategy<Value = Change> {
    // Positions may be out of range, repeated and in any order.
    let at = || 0..LINES + 2;
    let text = || select(TEXTS).prop_map(str::to_owned);
    let rows = move || {
        prop_oneof![prop::collection::vec(at(), 0..6), (at(), 0..9usize).prop_map(|(at, n)| (at..at + n).collect())]
    };
    let trace = prop_oneof![
        Just(Trace::Nothing),
        Just(Trace::Gap),
        Just(Trace::Summary("passed".to_owned())),
        Just(Trace::Count("[{n} gone]".to_owned())),
        at().prop_map(Trace::Like),
        (at(), 0..3usize).prop_map(|(at, n)| Trace::Pointer { note: "[as above]".to_owned(), at: at..at + n }),
    ];
    let drafts = prop::collection::vec((text(), prop::collection::vec(0..3usize, 0..3)), 0..3);
    prop_oneof![
        (at(), text()).prop_map(|(at, text)| Change::Reword { at, text }),
        (at(), 0..7usize).prop_map(|(at, length)| Change::Unprefix { at, length, heading: Some("[web]".into()) }),
        (rows(), trace).prop_map(|(rows, trace)| Change::Hide { rows, trace }),
        (rows(), drafts.clone()).prop_map(|(rows, drafts)| Change::Rewrite { with: drafted(&rows, drafts), rows }),
        (at(), 0..3usize, rows(), drafts).prop_map(|(at, n, rows, drafts)| Change::Join {
            into: at..at + n,
            with: drafted(&rows, drafts),
            rows
        }),
    ]
}

/// Each draft displays those of the rows that it picks.
fn drafted(rows: &[usize], drafts: Vec<(String, Vec<usize>)>) -> Vec<Draft> {
    let with_rows = drafts
        .into_iter()
        .map(|(text, picks)| Draft::new(text, picks.iter().filter_map(|&pick| rows.get(pick).copied())));
    with_rows.collect()
}

fn stages_of_one_kind() -> impl Strategy<Value = (Kind, Vec<Stage>)> {
    (0..KINDS.len()).prop_flat_map(|at| (Just(KINDS[at]), stages(&KINDS[at..=at])))
}

fn stages(kinds: &'static [Kind]) -> impl Strategy<Value = Vec<Stage>> {
    prop::collection::vec(prop::collection::vec((select(kinds), change()), 0..10), 1..5)
}

fn lines() -> impl Strategy<Value = Vec<(&'static str, Class)>> {
    prop::collection::vec((select(TEXTS), select(CLASSES)), LINES)
}

struct Applied {
    rows: Vec<Row<'static>>,
    account: Account,
    loss: Loss,
}

impl Applied {
    fn fate(&self, at: usize) -> Fate {
        self.account.span_of(at as u64 + 1).unwrap().fate
    }

    fn text(&self) -> String {
        String::from_utf8(render::text(&self.rows)).unwrap()
    }
}

fn apply(lines: &[(&str, Class)], with_patch: bool, stages: Vec<Stage>, budget: usize) -> Applied {
    let bytes: String = lines.iter().map(|(text, _)| format!("{text}\n")).collect();
    let (table, hint) = (Table::builtin(), Hint::default());
    let call = Call::new(&table, &hint, Some(TERM), budget);
    let mut sheet = Sheet::new(bytes.as_bytes(), 1, &[]);
    sheet.find_wanted(&call.intent);
    let mut first = Proposals::new("classes");
    let header = Rc::new(Unit { rigid: true, ..Unit::default() });
    let parts = if with_patch { PATCH.to_vec() } else { Vec::new() };
    for part in parts {
        let hunk = Rc::new(Unit { rigid: true, needs: Some(header.clone()), ..Unit::default() });
        first.mark(part.clone(), Mark::of(Class::Answer).within(if part.start == 0 { &header } else { &hunk }));
    }
    for (at, (text, class)) in lines.iter().enumerate() {
        first.mark_one(at, Mark { protected: *text == VERDICT, ..Mark::of(*class) });
    }
    sheet.apply(first, &call);
    for stage in stages {
        let mut proposals = Proposals::new("anything");
        stage.into_iter().for_each(|(kind, change)| proposals.edit(kind, change));
        sheet.apply(proposals, &call);
    }
    sheet.close();
    sheet.resolve();
    let (mut backlog, mut account) = (Backlog::default(), Account::default());
    backlog.keep(sheet);
    backlog.report(LINES as u64, &mut account, &mut Removed::default());
    Applied { loss: backlog.loss().clone(), rows: backlog.take_rows(), account }
}

proptest! {
    #![proptest_config(crate::seeded(800))]

    #[test]
    fn every_line_has_one_fate_and_shown_means_byte_for_byte(lines in lines(), stages in stages(KINDS), patch: bool) {
        let applied = apply(&lines, patch, stages, TIGHT);
        let covered: Vec<u64> = applied.account.spans().iter().flat_map(|span| span.from..=span.to).collect();
        prop_assert_eq!(covered, (1..=LINES as u64).collect::<Vec<_>>());
        prop_assert!(applied.account.spans().iter().all(|span| span.reason.is_some() == (span.fate != Fate::Shown)));
        let text = applied.text();
        for at in (0..LINES).filter(|&at| applied.fate(at) == Fate::Shown) {
            prop_assert!(text.split('\n').any(|line| line == lines[at].0), "line {at} of\n{text}");
        }
    }

    #[test]
    fn no_line_of_the_intent_is_hidden(lines in lines(), stages in stages(KINDS), patch: bool) {
        let applied = apply(&lines, patch, stages, TIGHT);
        for at in (0..LINES).filter(|&at| lines[at].0.contains(TERM)) {
            prop_assert!(applied.fate(at) != Fate::Hidden && applied.text().contains(TERM));
        }
    }

    #[test]
    fn no_kind_touches_a_class_that_the_table_denies_it(lines in lines(), (kind, stages) in stages_of_one_kind(), is_over: bool) {
        let applied = apply(&lines, false, stages, if is_over { TIGHT } else { AMPLE });
        for at in (0..LINES).filter(|&at| applied.fate(at) != Fate::Shown) {
            let leave = leave(kind, lines[at].1);
            prop_assert!(leave == Leave::Yes || (leave != Leave::No && is_over), "{kind:?} touched line {at}");
        }
    }

    #[test]
    fn within_the_budget_no_noise_merge_guess_or_cut_touches_an_answer_or_a_failure(
        lines in lines(),
        stages in stages(&[Kind::Noise, Kind::Merge, Kind::Guess, Kind::Cut]),
    ) {
        let applied = apply(&lines, false, stages, AMPLE);
        prop_assert!((0..LINES).all(|at| lines[at].1 < Class::Answer || applied.fate(at) == Fate::Shown));
    }

    #[test]
    fn a_guess_touches_only_chatter(lines in lines(), stages in stages(&[Kind::Guess])) {
        let applied = apply(&lines, false, stages, TIGHT);
        prop_assert!((0..LINES).all(|at| lines[at].1 == Class::Chatter || applied.fate(at) == Fate::Shown));
    }

    #[test]
    fn no_built_in_format_hides_or_rewords_a_verdict(lines in lines(), stages in stages(&[Kind::Noise, Kind::Boilerplate, Kind::Frames])) {
        let applied = apply(&lines, false, stages, TIGHT);
        prop_assert!((0..LINES).all(|at| lines[at].0 != VERDICT || applied.fate(at) == Fate::Shown));
    }

    #[test]
    fn frames_spare_the_message(lines in lines(), stages in stages(&[Kind::Frames])) {
        let applied = apply(&lines, false, stages, TIGHT);
        prop_assert!((0..LINES).all(|at| !lines[at].0.starts_with("E  ") || applied.fate(at) == Fate::Shown));
    }

    #[test]
    fn escapes_frames_and_boilerplate_add_no_word(lines in lines(), stages in stages(&[Kind::Escapes, Kind::Frames, Kind::Boilerplate])) {
        for row in apply(&lines, false, stages, TIGHT).rows.iter().filter(|row| row.is_a_line()) {
            let mut letters = lines[row.first as usize - 1].0.chars();
            let added = row.text.chars().filter(char::is_ascii_alphabetic).find(|&letter| !letters.any(|other| other == letter));
            prop_assert!(added.is_none(), "{:?}", row.text);
        }
    }

    #[test]
    fn a_line_without_escapes_is_not_touched_for_them(lines in lines(), stages in stages(&[Kind::Escapes])) {
        let plain: Vec<_> = lines.iter().map(|&(text, class)| (if text.contains('\x1b') { "" } else { text }, class)).collect();
        let applied = apply(&plain, false, stages, TIGHT);
        prop_assert!((0..LINES).all(|at| applied.fate(at) == Fate::Shown));
    }

    #[test]
    fn a_passed_step_a_repeat_and_an_excerpt_leave_a_note(
        texts in lines(),
        stages in stages(&[Kind::Passed, Kind::Repeat, Kind::Excerpt]),
    ) {
        let applied = apply(&texts, false, stages, TIGHT);
        let notes = || applied.rows.iter().filter(|row| !row.is_a_line());
        for line in (1..=LINES as u64).filter(|&line| applied.fate(line as usize - 1) == Fate::Hidden) {
            prop_assert!(notes().any(|note| (note.first..=note.last).contains(&line) || note.text.contains('[')));
        }
    }

    #[test]
    fn a_join_keeps_the_words_that_it_displays(lines in lines(), stages in stages(&[Kind::Places, Kind::Merge])) {
        let applied = apply(&lines, false, stages[..1].to_vec(), TIGHT);
        let text = applied.text();
        for at in (0..LINES).filter(|&at| applied.fate(at) == Fate::Reworded) {
            prop_assert!(lines[at].0.split(' ').filter(|word| word.chars().all(char::is_alphabetic)).all(|word| text.contains(word)));
        }
    }

    #[test]
    fn the_loss_is_nothing_only_if_no_text_is_hidden(lines in lines(), stages in stages(KINDS)) {
        let applied = apply(&lines, false, stages, TIGHT);
        let text = applied.text();
        for at in (0..LINES).filter(|&at| applied.fate(at) == Fate::Hidden && applied.loss == Loss::Nothing) {
            prop_assert!(lines[at].0.split(' ').filter(|word| word.chars().all(char::is_alphabetic)).all(|word| text.contains(word)), "{text}");
        }
    }

    #[test]
    fn a_layout_loses_no_word(lines in lines(), stages in stages(&[Kind::Layout])) {
        let text = apply(&lines, false, stages, TIGHT).text();
        for word in lines.iter().flat_map(|(line, _)| line.split(|c: char| !c.is_ascii_alphanumeric())) {
            prop_assert!(text.contains(word), "{word} in\n{text}");
        }
    }

    #[test]
    fn whatever_a_guess_or_a_cut_hides_is_inside_a_marked_range(lines in lines(), stages in stages(&[Kind::Guess, Kind::Cut])) {
        let applied = apply(&lines, false, stages, TIGHT);
        let marks = applied.rows.iter().filter(|row| matches!(row.form, Form::Gap { .. } | Form::Pointer { .. }));
        let marked: Vec<u64> = marks.flat_map(|row| row.first..=row.last).collect();
        prop_assert!((0..LINES).all(|at| (applied.fate(at) == Fate::Hidden) == marked.contains(&(at as u64 + 1))));
    }

    #[test]
    fn each_part_of_a_patch_is_exact_or_absent_and_no_hunk_lacks_its_header(lines in lines(), stages in stages(KINDS)) {
        let applied = apply(&lines, true, stages, TIGHT);
        let present = PATCH.map(|part| part.map(|at| applied.fate(at) == Fate::Shown).collect::<Vec<_>>());
        prop_assert!(present.iter().all(|part| part.iter().all(|shown| *shown == part[0])), "{present:?}");
        prop_assert!(present[0][0] || !(present[1][0] || present[2][0]), "{present:?}");
    }

    #[test]
    fn lines_of_an_answer_that_differ_never_come_out_the_same(texts in lines(), stages in stages(KINDS)) {
        let lines: Vec<_> = texts.iter().map(|(text, _)| (*text, Class::Answer)).collect();
        let applied = apply(&lines, false, stages, TIGHT);
        let worded = || applied.rows.iter().filter(|row| row.form == Form::Line && row.text.contains(char::is_alphanumeric));
        for (a, b) in worded().flat_map(|a| worded().map(move |b| (a, b))) {
            prop_assert!((a.output(), a.heading()) != (b.output(), b.heading()) || a.original() == b.original());
        }
    }

    #[test]
    fn what_a_pointer_points_at_is_shown(lines in lines(), stages in stages(KINDS)) {
        let applied = apply(&lines, false, stages, TIGHT);
        for row in &applied.rows {
            let Form::Pointer { targets, .. } = &row.form else { continue };
            let is_there = |line: &u64| applied.rows.iter().any(|other| other.first == *line && !other.is_gap());
            prop_assert!(targets.iter().all(is_there));
        }
    }

    #[test]
    fn a_sample_counts_only_lines_of_its_level_and_status(texts in lines(), hidden in prop::collection::vec(0..LINES, 0..20)) {
        let lines: Vec<_> = texts.iter().map(|(text, _)| (*text, Class::Chatter)).collect();
        let applied = apply(&lines, false, vec![vec![(Kind::Guess, Change::Hide { rows: hidden, trace: Trace::Like(0) })]], TIGHT);
        let counted: Vec<_> = (0..LINES).filter(|&at| applied.fate(at) == Fate::Hidden).collect();
        let (table, hint) = (Table::builtin(), Hint::default());
        let call = Call::new(&table, &hint, None, TIGHT);
        let standings: Vec<_> = lines.iter().map(|(text, _)| Row::line(&[], (*text).into(), 1).standing(&call)).collect();
        prop_assert!(counted.iter().all(|&at| standings[at] == standings[0]));
        prop_assert_eq!(applied.rows[0].alike, counted.len() as u64);
    }
}
