//! The one comment that is edited in place after every round.

use super::{labels, plain_fix};
use crate::door::{Door, Markdown, Marker, SafeText};
use crate::finding::Finding;
use crate::gate::Verdict;
use crate::ledger::{Posting, State};
use crate::report::{FileReport, FileStatus, Problem, Report};
use crate::text::count;

const MAX_ITEMS: usize = 64;

/// `notes` are troubles with posting. Lists shrink until the comment fits; the verdict and the counts always stay.
pub fn summary(door: &Door, report: &Report, notes: &[Problem], max_bytes: usize) -> SafeText {
    let mut max_items = MAX_ITEMS;
    loop {
        let body = Summary { body: door.markdown(&Marker::Summary), max_items }.write(report, notes).finish();
        if body.as_str().len() <= max_bytes || max_items == 0 {
            return body;
        }
        max_items /= 2;
    }
}

/// The whole report as a file: nothing is trimmed, and no finding relies on an inline comment.
pub fn document(door: &Door, report: &Report) -> SafeText {
    let mut body = Summary { body: door.markdown(&Marker::Summary), max_items: usize::MAX }.write(report, &[]);
    for entry in report.open() {
        if entry.posting == Posting::Posted || entry.finding.suggestion.is_some() {
            body.markup("\n### ").words(&format!("{} {}", entry.id, entry.finding.title)).markup("\n\n");
            body.prose(&entry.finding.failure);
            entry.finding.suggestion.iter().for_each(|fix| plain_fix(&mut body, &entry.finding, fix));
        }
    }
    body.finish()
}

struct Summary<'a> {
    body: Markdown<'a>,
    max_items: usize,
}

impl<'a> Summary<'a> {
    fn write(mut self, report: &Report, notes: &[Problem]) -> Markdown<'a> {
        self.body.markup("## Argus review\n\n**").words(&Verdict::of(report).description).markup("**\n");
        for paragraph in report.walkthrough.iter().take(self.max_items.min(8)) {
            self.body.markup("\n").words(paragraph).markup("\n");
        }

        if report.blast_radius.files() > 0 {
            let (direct, indirect) = (count(report.blast_radius.direct, "other file"), report.blast_radius.indirect);
            let line = format!("Blast radius: {direct} directly, {indirect} more through callers.");
            self.body.markup("\n").words(&line).markup("\n");
        }

        let problems: Vec<&Problem> = report.problems.iter().chain(notes).collect();
        self.section("What went wrong", &problems, |body, problem| _ = body.words(&problem.to_string()));
        self.section("Open findings", &report.open(), |body, entry| {
            body.markup("**").words(&entry.id.to_string()).markup("** ");
            headline(body, &entry.finding);
            if entry.posting != Posting::Posted {
                body.markup("<br>").words(&entry.finding.failure);
            }
        });
        self.section("Not reviewed", &report.files_with(FileStatus::NotReviewed), file);

        let fixed: Vec<_> = report.findings.iter().filter(|entry| entry.state == State::Fixed).collect();
        self.folded("Fixed", &fixed, |body, entry| _ = body.words(&format!("{} {}", entry.id, entry.finding.title)));
        self.folded("Unconfirmed, not blocking", &report.unsure, |body, finding| {
            headline(body, finding);
            body.markup("<br>").words(&finding.failure);
        });
        self.folded("Skipped files", &report.files_with(FileStatus::Skipped), file);

        let head = report.head.as_ref().map_or(String::new(), |head| format!(" of {}", head.short()));
        let model = report.model.as_ref().map_or(String::new(), |model| format!(" by {model}"));
        let dropped = count(report.dropped.len(), "candidate");
        let footer = format!("Automated review{head}{model} · {dropped} dropped · {}", report.usage);
        self.body.markup("\n<sub>").words(&footer).markup("</sub>\n");
        self.body
    }

    fn section<T>(&mut self, title: &'static str, items: &[T], write: impl Fn(&mut Markdown, &T)) {
        if !items.is_empty() {
            self.body.markup("\n### ").markup(title).markup("\n\n");
            self.list(items, write);
        }
    }

    fn folded<T>(&mut self, title: &'static str, items: &[T], write: impl Fn(&mut Markdown, &T)) {
        if !items.is_empty() {
            self.body.markup("\n<details><summary>").markup(title).markup(" (").words(&items.len().to_string());
            self.body.markup(")</summary>\n\n");
            self.list(items, write);
            self.body.markup("\n</details>\n");
        }
    }

    fn list<T>(&mut self, items: &[T], write: impl Fn(&mut Markdown, &T)) {
        for item in items.iter().take(self.max_items) {
            write(self.body.markup("- "), item);
            self.body.markup("\n");
        }
        if items.len() > self.max_items {
            self.body.markup("- and ").words(&(items.len() - self.max_items).to_string()).markup(" more\n");
        }
    }
}

fn headline(body: &mut Markdown, finding: &Finding) {
    body.code(&finding.place()).markup(" ").words(&finding.title).markup(" (").words(&labels(finding)).markup(")");
}

fn file(body: &mut Markdown, file: &&FileReport) {
    body.code(&file.path).markup(": ").words(file.reason.as_deref().unwrap_or_default());
}

#[cfg(test)]
mod tests {
    use insta::assert_snapshot;

    use super::*;
    use crate::{finding, report};

    #[test]
    fn it_accounts_for_findings_and_files() {
        let files = [
            ("pay.rs", FileStatus::Reviewed),
            ("Cargo.lock", FileStatus::Skipped),
            ("big.rs", FileStatus::NotReviewed),
        ];
        let mut report = report::sample(vec![finding::sample(4, "pay();", "Pays twice")], &files);
        report.walkthrough = vec!["Adds refunds.".into()];
        report.problems = vec![Problem::new("the ceiling was reached", "raise it")];
        assert_snapshot!(summary(&Door::default(), &report, &[], 65_536).as_str(), @r"
        <!-- argus:summary -->
        ## Argus review

        **1 blocking finding, and the review is incomplete**

        Adds refunds.

        ### What went wrong

        - the ceiling was reached (hint: raise it)

        ### Open findings

        - **F1** `pay.rs:4` Pays twice (major · logic)<br>Pays twice.

        ### Not reviewed

        - `big.rs`: a reason

        <details><summary>Skipped files (1)</summary>

        - `Cargo.lock`: a reason

        </details>

        <sub>Automated review · 0 candidates dropped · no model calls</sub>
        ");
    }

    #[test]
    fn a_huge_report_is_trimmed_by_section() {
        let findings = (1..=150).map(|line| finding::sample(line, "x", &"漢".repeat(350))).collect();
        let report = report::sample(findings, &[("Cargo.lock", FileStatus::Skipped)]);
        let body = summary(&Door::default(), &report, &[], 65_536);
        assert!(body.as_str().len() <= 65_536);
        for kept in ["150 blocking findings", "- and 134 more", "`Cargo.lock`", "Automated review"] {
            assert!(body.as_str().contains(kept), "{kept}");
        }
    }
}
