//! Risk, score and review effort. Rules decide them, never a model.

use std::fmt;

use serde::Serialize;

use crate::finding::Severity;
use crate::report::{FileStatus, Report};

/// From here on, size alone makes a change risky.
const LARGE_CHANGE_LINES: usize = 500;
/// What opening one more file costs a reader, in lines.
const LINES_PER_FILE: usize = 10;
/// The most lines for an effort of 1, 2, 3 and 4.
const EFFORT_STEPS: [usize; 4] = [50, 200, 500, 1500];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Risk {
    Low,
    Medium,
    High,
}

impl fmt::Display for Risk {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rating {
    /// `None` where it would be low only because nobody looked.
    pub risk: Option<Risk>,
    /// From 1 to 10. `None` unless the change was read in full.
    pub score: Option<usize>,
    /// For a person, from 1 to 5. `None` if a model read no file.
    pub effort: Option<usize>,
}

impl Rating {
    pub fn of(report: &Report) -> Self {
        let changes = &report.overview.changes;
        let lines: usize = changes.iter().map(|change| change.added + change.removed).sum();
        let is_risky = report.process.contract.as_ref().is_some_and(|contract| contract.is_risky)
            || changes.iter().any(|change| change.is_risky);
        let open = report.open();
        let worst = open.first().map(|entry| entry.finding.severity);

        let risk = match worst {
            Some(Severity::Critical) => Some(Risk::High),
            Some(Severity::Major) => Some(if is_risky { Risk::High } else { Risk::Medium }),
            _ if is_risky || lines >= LARGE_CHANGE_LINES => Some(Risk::Medium),
            _ => is_read_in_full(report).then_some(Risk::Low),
        };

        let ceiling: usize = worst.map_or(10, |worst| match worst {
            Severity::Critical => 3,
            Severity::Major => 6,
            Severity::Minor => 8,
            Severity::Nitpick => 9,
        });
        let faults = open.iter().filter(|entry| entry.same_as.is_none() && entry.finding.severity >= Severity::Major);
        let score = is_read_in_full(report).then(|| ceiling.saturating_sub(faults.skip(1).count()).max(1));

        let reading = lines + changes.len() * LINES_PER_FILE;
        let effort = 1 + EFFORT_STEPS.iter().filter(|step| reading > **step).count() + usize::from(is_risky);
        Self { risk, score, effort: (!changes.is_empty()).then_some(effort.min(5)) }
    }

    /// Such as "Risk low · Score 10/10 · Review effort 1/5".
    pub fn line(self) -> Option<String> {
        let parts = [
            self.risk.map(|risk| format!("Risk {risk}")),
            self.score.map(|score| format!("Score {score}/10")),
            self.effort.map(|effort| format!("Review effort {effort}/5")),
        ];
        parts.into_iter().flatten().reduce(|line, part| format!("{line} · {part}"))
    }
}

/// Whether finding nothing means something: the round is complete, and a model read at least one file.
pub fn is_read_in_full(report: &Report) -> bool {
    report.is_complete() && report.checks_only.is_none() && !report.files_with(FileStatus::Reviewed).is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::Severity::{Critical, Major, Minor};
    use crate::finding::{self, Finding};
    use crate::ledger::FindingId;
    use crate::report::{FileChange, Problem, sample};

    fn report(severities: &[Severity], added: usize, is_risky: bool) -> Report {
        let finding = |(severity, line): (&Severity, u32)| Finding {
            severity: *severity,
            ..finding::sample(line * 100, "pay();", "Pays twice")
        };
        let mut report = sample(severities.iter().zip(1..).map(finding).collect(), &[("a", FileStatus::Reviewed)]);
        report.findings.iter_mut().for_each(|entry| entry.same_as = None);
        report.overview.changes =
            vec![FileChange { path: "a".into(), added, removed: 0, is_risky, description: String::new() }];
        report
    }

    fn line(report: &Report) -> String {
        Rating::of(report).line().unwrap_or_default()
    }

    #[test]
    fn findings_size_and_risky_paths_decide() {
        assert_eq!(line(&report(&[], 40, false)), "Risk low · Score 10/10 · Review effort 1/5");
        assert_eq!(line(&report(&[Minor, Minor], 41, false)), "Risk low · Score 8/10 · Review effort 2/5");
        assert_eq!(line(&report(&[], 500, false)), "Risk medium · Score 10/10 · Review effort 4/5");
        assert_eq!(line(&report(&[Major, Major], 5, false)), "Risk medium · Score 5/10 · Review effort 1/5");
        assert_eq!(line(&report(&[Major], 5, true)), "Risk high · Score 6/10 · Review effort 2/5");
        assert_eq!(line(&report(&[Critical; 5], 9000, true)), "Risk high · Score 1/10 · Review effort 5/5");
    }

    #[test]
    fn one_fault_in_two_places_counts_once() {
        let mut report = report(&[Major, Major], 5, false);
        report.findings[1].same_as = Some(FindingId(1));
        assert_eq!(Rating::of(&report).score, Some(6));
    }

    #[test]
    fn what_was_not_read_gets_no_score_and_is_never_called_low_risk() {
        let problems = vec![Problem::new("the model failed", "retry")];
        assert_eq!(line(&Report { problems: problems.clone(), ..report(&[], 5, false) }), "Review effort 1/5");
        assert_eq!(line(&Report { problems, ..report(&[Critical], 5, false) }), "Risk high · Review effort 1/5");
        assert_eq!(line(&sample(vec![], &[("a", FileStatus::Skipped)])), "");
    }
}
