//! Adds a finished round's results up: into the ledger, and into the round's report.

use std::collections::BTreeSet;

use argus_domain::ledger::{self, Ledger, Proposal};
use argus_domain::report::{FileReport, FileStatus, Problem, Report, Usage};
use argus_domain::text::count;

use crate::records::{BatchId, Coverage, CoveredFile, Mode, Reviewed, Round, Verified};

pub struct Results {
    pub problems: Vec<Problem>,
    pub coverage: Coverage,
    pub reviewed: Vec<(BatchId, Reviewed)>,
    pub verified: Vec<(BatchId, Verified)>,
    pub usage: Usage,
}

pub fn tally(round: &Round, results: Results, ledger: &mut Ledger) -> Report {
    let Results { problems, coverage, reviewed, verified, usage } = results;
    let Coverage { basis, files, found, blast_radius, notes, moved, fixed } = coverage;
    let read: BTreeSet<BatchId> = reviewed.iter().map(|(batch, _)| *batch).collect();
    let judged: BTreeSet<BatchId> = verified.iter().map(|(batch, _)| *batch).collect();
    let mut report = Report {
        head: round.head().cloned(),
        model: round.model.as_ref().filter(|_| !read.is_empty()).map(|model| model.model.clone()),
        fail_on: round.settings.review.status.fail_on,
        checks_only: if let Mode::ChecksOnly(why) = &round.mode { Some(why.clone()) } else { None },
        problems: distinct(problems.into_iter().chain(unplanned(round, &files))),
        walkthrough: Vec::new(),
        findings: Vec::new(),
        unsure: Vec::new(),
        dropped: Vec::new(),
        files: files.iter().map(|file| account(file, &read)).collect(),
        usage,
        overview: Default::default(),
        process: Default::default(),
        blast_radius,
        notes,
    };
    for (batch, reviewed) in reviewed {
        report.walkthrough.extend(Some(reviewed.walkthrough).filter(|text| !text.is_empty()));
        report.dropped.extend(reviewed.dropped);
        let withheld = reviewed.candidates.iter().filter(|_| !judged.contains(&batch));
        report.dropped.extend(withheld.map(|candidate| candidate.dropped("withheld: verification failed")));
    }

    let mut proposal = Proposal { basis, moved, fixed, upheld: Vec::new(), found };
    for (_, verified) in verified {
        proposal.found.extend(verified.confirmed);
        proposal.fixed.extend(verified.fixed);
        proposal.upheld.extend(verified.upheld);
        report.unsure.extend(verified.unsure);
        report.dropped.extend(verified.dropped);
    }
    proposal.found = ledger::distinct(proposal.found, &mut report.dropped);
    ledger.apply(proposal, &round.settings.review, |finding| {
        files.iter().find(|file| file.change.path == finding.path)?.change.anchor(finding.lines)
    });
    Report { findings: ledger.entries.clone(), ..report }
}

fn account(file: &CoveredFile, read: &BTreeSet<BatchId>) -> FileReport {
    if file.batches.iter().all(|batch| read.contains(batch)) {
        return file.report.clone();
    }
    FileReport {
        status: FileStatus::NotReviewed,
        reason: Some("its review did not finish".to_owned()),
        ..file.report.clone()
    }
}

/// The problem of the files that the plan had to leave out.
fn unplanned(round: &Round, files: &[CoveredFile]) -> Option<Problem> {
    let left_out: Vec<_> =
        files.iter().map(|file| &file.report).filter(|file| file.status == FileStatus::NotReviewed).collect();
    let first = left_out.first()?;
    if round.mode == Mode::Review && round.model.is_none() {
        let hint = "set ANTHROPIC_API_KEY, OPENAI_API_KEY or OPENROUTER_API_KEY; or ARGUS_BASE_URL and ARGUS_MODEL; or pass --checks-only";
        return Some(Problem::new("no model is configured", hint));
    }
    let reason = first.reason.as_deref().unwrap_or_default();
    let cause = format!("{} not reviewed, such as {}: {reason}", count(left_out.len(), "file"), first.path);
    Some(Problem::new(cause, "split the change, or have the operator list such files under files.exclude"))
}

fn distinct(problems: impl Iterator<Item = Problem>) -> Vec<Problem> {
    let mut seen = BTreeSet::new();
    problems.filter(|problem| seen.insert(problem.cause.clone())).collect()
}
