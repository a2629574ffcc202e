//! `argus eval analyze`: where each missed bug was lost, read from the stored reports.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use argus_domain::report::FileStatus;
use argus_domain::text::count;
use serde::Serialize;
use serde_json::json;

use super::arguments::Analyze;
use super::case::Bug;
use super::judge::Verdict;
use super::results::{Ending, Results, Trial};
use super::review::Candidate;
use super::{show, table};
use crate::exit::{Exit, Failure};

/// A finding this close to the bug's lines is at the same place.
const NEARBY_LINES: u32 = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
enum Cause {
    DidNotRun,
    NotJudged,
    Unconfirmed,
    Dropped,
    FileSkipped,
    NotReviewed,
    OtherFinding,
    OutsideTheChange,
    NotRaised,
}

impl Cause {
    /// In words, and what bears on it.
    fn explained(self) -> [&'static str; 2] {
        match self {
            Self::DidNotRun => ["did not run", "--repos, --max-cost, --max-tokens; then --resume"],
            Self::NotJudged => ["not judged", "--judge-model; then --resume"],
            Self::Unconfirmed => ["left unconfirmed", "review.minConfidence, review.agent.maxSteps, the verify prompt"],
            Self::Dropped => ["raised but dropped", "review.minSeverity, the verify prompt; compare with --no-verify"],
            Self::FileSkipped => ["file skipped", "files.include, files.exclude"],
            Self::NotReviewed => ["review incomplete", "review.maxFiles, review.maxCostUsd, review.maxTokens"],
            Self::OtherFinding => {
                ["something else reported there", "--passes, the review prompt; check the case's label"]
            }
            Self::OutsideTheChange => ["file not in the change", "files.contextDepth, review.stages.crossFile"],
            Self::NotRaised => ["read but not raised", "--deep, files.maxContextChars, the review prompt, the model"],
        }
    }
}

pub fn run(analyze: &Analyze) -> Result<Exit, Failure> {
    let results = Results::load(&analyze.file)?;
    let bugs: Vec<_> = results.cases.iter().filter_map(|trial| Some((trial, trial.case.bug.as_ref()?))).collect();
    let (mut misses, mut listing, mut counts) = (Vec::new(), String::new(), BTreeMap::<Cause, usize>::new());
    for (trial, bug) in bugs.iter().filter(|(trial, _)| !trial.is_caught()) {
        let (id, (cause, detail)) = (&trial.case.id, diagnose(trial, bug));
        *counts.entry(cause).or_default() += 1;
        let what = bug.what.lines().next().unwrap_or_default();
        listing += &format!("\n{id}: {}\n  {detail}\n  The bug: {what}\n", cause.explained()[0]);
        misses.push(json!({ "id": id, "cause": cause, "detail": detail }));
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, misses)| Reverse(*misses));

    let (mut rows, mut causes) = (vec![["Misses", "Cause", "Look at"].map(str::to_owned)], Vec::new());
    for (cause, misses) in counts {
        let [words, look_at] = cause.explained();
        rows.push([misses.to_string(), words.to_owned(), look_at.to_owned()]);
        causes.push(json!({ "cause": cause, "misses": misses, "look_at": look_at }));
    }
    let mut text = format!("Missed {} of {}.\n", misses.len(), count(bugs.len(), "bug"));
    if !misses.is_empty() {
        text += &format!("{listing}\n{}", table(&rows));
    }
    show(analyze.format, &text, &json!({ "bugs": bugs.len(), "misses": misses, "causes": causes }))?;
    Ok(Exit::Done)
}

fn diagnose(trial: &Trial, bug: &Bug) -> (Cause, String) {
    let trouble = trial.trouble().unwrap_or_default();
    let Some(report) = trial.report.as_ref().filter(|_| !trial.is_cut()) else {
        return (Cause::DidNotRun, trouble);
    };
    if !matches!(trial.verdict(), Some(Verdict::Given(_))) {
        return (Cause::NotJudged, trouble);
    }
    if let Some((index, candidate)) = trial.best_match() {
        if index < report.findings.len() + report.unsure.len() {
            return (Cause::Unconfirmed, candidate.title.clone());
        }
        return (Cause::Dropped, format!("{}: {}", candidate.title, candidate.reason.as_deref().unwrap_or_default()));
    }
    let place = format!("{}:{}", bug.path, bug.lines[0]);
    let file = report.files.iter().find(|file| file.path == bug.path);
    match (file, report.findings.iter().find(|finding| is_at(finding, bug))) {
        (Some(file), _) if file.status != FileStatus::Reviewed => {
            let cause = if file.status == FileStatus::Skipped { Cause::FileSkipped } else { Cause::NotReviewed };
            (cause, format!("{}: {}", file.path, file.reason.as_deref().unwrap_or_default()))
        }
        _ if trial.ending != Ending::Complete => (Cause::NotReviewed, trouble),
        (_, Some(finding)) => (Cause::OtherFinding, finding.title.clone()),
        (None, None) => (Cause::OutsideTheChange, place),
        (Some(_), None) => (Cause::NotRaised, place),
    }
}

fn is_at(finding: &Candidate, bug: &Bug) -> bool {
    let [first, last] = bug.lines;
    finding.path == bug.path
        && finding.start_line.is_some_and(|start| start <= last.saturating_add(NEARBY_LINES))
        && finding.end_line.is_some_and(|end| end >= first.saturating_sub(NEARBY_LINES))
}
