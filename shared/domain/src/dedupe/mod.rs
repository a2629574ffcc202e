//! Tells findings that are one problem from those that only look alike, by kind, wording and place.

mod cluster;
mod problem;
#[cfg(test)]
mod tests;
mod wording;

use std::cmp::Reverse;
use std::collections::BTreeSet;

pub(crate) use problem::{Bar, Problem};

use crate::finding::{Category, Dropped, Finding};

/// The margin of two findings whose places have no bearing on each other. A third can still tie them together.
const UNRELATED: f64 = -0.1;

/// Keeps the best report of each problem, most severe first, with the support of the others.
/// One fault in several places stays several findings.
pub fn distinct(mut findings: Vec<Finding>, dropped: &mut Vec<Dropped>) -> Vec<Finding> {
    let rank = |finding: &Finding| Reverse((finding.severity, finding.suggestion.is_some()));
    findings
        .sort_by(|first, second| rank(first).cmp(&rank(second)).then(second.confidence.total_cmp(&first.confidence)));
    let (checks, mut claims): (Vec<Problem>, Vec<Problem>) =
        findings.iter().map(Problem::of).partition(|problem| problem.finding.category.is_model_free());
    let mut drop = |duplicate: &Finding, best: &Finding| {
        dropped.push(duplicate.dropped(format!("a duplicate of \"{}\"", best.title)));
    };

    let (mut kept, mut seen) = (Vec::new(), BTreeSet::new());
    for Problem { finding, .. } in &checks {
        if seen.insert((&finding.path, finding.lines, &finding.title)) {
            kept.push((*finding).clone());
        } else {
            drop(finding, finding);
        }
    }
    claims.retain(|claim| {
        let restated =
            checks.iter().find(|check| check.finding.category == Category::BrokenCaller && claim.restates(check));
        restated.inspect(|check| drop(claim.finding, check.finding)).is_none()
    });

    for group in cluster::clusters(claims.len(), |first, second| margin(&claims[first], &claims[second])) {
        let mut best = claims[group[0]].finding.clone();
        for duplicate in group[1..].iter().map(|index| claims[*index].finding) {
            drop(duplicate, &best);
            best.support.unite(&duplicate.support);
            // Of a cause and its symptom, the one that goes is still worth a look.
            let place = (duplicate.path.clone(), duplicate.lines);
            let is_elsewhere = duplicate.path != best.path || !duplicate.lines.overlaps(best.lines);
            if is_elsewhere && !best.support.evidence.contains(&place) {
                best.support.evidence.push(place);
            }
            best.confidence = best.confidence.max(duplicate.confidence);
        }
        kept.push(best);
    }
    kept.sort_by_key(|finding| Reverse(finding.severity));
    kept
}

fn margin(first: &Problem, second: &Problem) -> f64 {
    let (ours, theirs) = (first.finding, second.finding);
    // Two titles in one answer are two problems, even where they share a line and a cause.
    if ours.title != theirs.title && ours.support.answers.iter().any(|answer| theirs.support.answers.contains(answer)) {
        return f64::NEG_INFINITY;
    }
    if first.overlaps(second) {
        return first.margin(second, Bar::SamePlace);
    }
    // A reviewer that reads a file and points at two places in it means two things.
    let is_one_reviewer = ours.support.found_by == theirs.support.found_by && ours.path == theirs.path;
    let is_related = first.is_near(second) || first.cites(second) || second.cites(first);
    if is_one_reviewer || first.is_another_place(second) {
        f64::NEG_INFINITY
    } else if is_related {
        first.margin(second, Bar::Nearby)
    } else {
        UNRELATED
    }
}
