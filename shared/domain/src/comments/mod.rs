//! Everything that Argus says on a pull request.

mod summary;

pub use summary::{document, summary};

use crate::change::Anchor;
use crate::door::{Door, Markdown, Marker, SafeText};
use crate::finding::Finding;
use crate::host::Capabilities;
use crate::ledger::Entry;
use crate::text::count;

/// The text above a batch of inline comments.
pub fn review(door: &Door, findings: usize) -> SafeText {
    let mut body = door.markdown(&Marker::Review);
    body.markup("Argus found ").words(&count(findings, "problem")).markup(".\n");
    body.finish()
}

pub fn inline(door: &Door, entry: &Entry, anchor: &Anchor, host: Capabilities) -> SafeText {
    let finding = &entry.finding;
    let mut body = door.markdown(&Marker::Finding { fingerprint: entry.fingerprint.clone() });
    body.markup("**").words(&finding.title).markup("**\n\n").prose(&finding.failure);
    if let Some(suggestion) = &finding.suggestion {
        // A host replaces exactly the lines that the comment covers.
        let covers_fix = anchor.lines == finding.lines && (host.ranges || finding.lines.start == finding.lines.end);
        if host.suggestions && covers_fix && door.passes_unchanged(suggestion) {
            body.markup("\n").fence("suggestion", suggestion);
        } else {
            plain_fix(&mut body, finding, suggestion);
        }
    }
    body.markup("\n<sub>").words(&format!("{} · {}", entry.id, labels(finding))).markup("</sub>\n");
    body.finish()
}

fn plain_fix(body: &mut Markdown, finding: &Finding, suggestion: &str) {
    let marked = |mark: char, code: &str| code.lines().map(|line| format!("{mark}{line}\n")).collect::<String>();
    let diff = marked('-', &finding.code) + &marked('+', suggestion);
    body.markup("\nSuggested fix:\n\n").fence("diff", diff.trim_end_matches('\n'));
}

fn labels(finding: &Finding) -> String {
    format!("{} · {}", finding.severity, finding.category.name().replace('_', " "))
}

#[cfg(test)]
mod tests {
    use insta::assert_snapshot;

    use super::*;
    use crate::change::Lines;
    use crate::{finding, report};

    const HOST: Capabilities = Capabilities { suggestions: true, ranges: true, max_comment_bytes: 65_536 };

    fn comment(anchored: Lines, host: Capabilities) -> String {
        let mut finding = finding::sample(4, "refund(a);\nrefund(a);", "Refund runs twice");
        (finding.lines.end, finding.suggestion) = (5, Some("refund(a);".into()));
        let anchor = Anchor { path: "pay.rs".into(), old_path: "pay.rs".into(), lines: anchored, old_line: None };
        let body = inline(&Door::default(), &report::sample(vec![finding], &[]).findings[0], &anchor, host);
        body.as_str().split_once('\n').unwrap().1.to_owned()
    }

    #[test]
    fn a_fix_is_committable_where_the_comment_covers_it() {
        assert_snapshot!(comment(Lines { start: 4, end: 5 }, HOST), @r"
        **Refund runs twice**

        Refund runs twice.

        ```suggestion
        refund(a);
        ```

        <sub>F1 · major · logic</sub>
        ");
    }

    #[test]
    fn elsewhere_a_fix_is_a_diff() {
        let diff = "```diff\n-refund(a);\n-refund(a);\n+refund(a);\n```";
        assert!(comment(Lines::single(4), HOST).contains(diff));
        assert!(comment(Lines { start: 4, end: 5 }, Capabilities { ranges: false, ..HOST }).contains(diff));
        assert!(comment(Lines { start: 4, end: 5 }, Capabilities { suggestions: false, ..HOST }).contains(diff));
    }
}
