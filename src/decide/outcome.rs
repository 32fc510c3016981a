//! All that becomes of a line where it may be changed freely: for `explain`, `rewrite` and a table's tests.

use super::{Judged, Objection, Replaced, Verdict};

pub struct Outcome {
    pub objection: Option<Objection>,
    pub warning: Option<Objection>,
    pub replaced: Option<Replaced>,
    /// The line that would run, if that is another, and the first rule that has changed it.
    pub line: Option<String>,
    pub rule: Option<String>,
}

impl Outcome {
    pub fn verdict(&self) -> Verdict {
        self.objection.as_ref().map_or(Verdict::Allow, |objection| objection.verdict)
    }
}

impl Judged<'_> {
    /// `proxy` is the name to insert, or `None` where the binary is not installed.
    pub fn outcome(&self, proxy: Option<&str>) -> Outcome {
        let replaced = self.replaced();
        let new = replaced.as_ref().map(|replaced| Judged::line(self.table, self.place, &replaced.line));
        let judged = new.as_ref().unwrap_or(self);
        let against_the_old = replaced.as_ref().and_then(|replaced| replaced.objection.clone());
        let objection = judged.objection().into_iter().chain(against_the_old).reduce(Objection::or_stricter);
        let rewrite = if objection.is_none() { judged.rewrite(proxy) } else { None };
        let (rewritten, rewriting_rule) = rewrite.map(|rewrite| (rewrite.line, rewrite.rule)).unzip();
        let warning = judged.warning();
        drop(new);
        let line = rewritten.or_else(|| replaced.as_ref().map(|replaced| replaced.line.clone()));
        let rule = replaced.as_ref().map(|replaced| replaced.rule.clone()).or(rewriting_rule.flatten());
        Outcome { objection, warning, replaced, line, rule }
    }
}
