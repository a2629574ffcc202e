//! Every finding that a pull request has had, each under a stable id.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::change::Anchor;
use crate::finding::{Dropped, Finding};
use crate::settings::ReviewSettings;
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FindingId(pub u32);

impl fmt::Display for FindingId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "F{}", self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Open,
    Fixed,
}

/// Whether a finding has an inline comment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Posting {
    /// Stored before the host is called. The comment may or may not be there.
    Intended(Anchor),
    Posted,
    SummaryOnly,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub id: FindingId,
    pub state: State,
    pub finding: Finding,
    /// Goes into the comment's marker. It rests on the code and the kind of problem, and never changes.
    pub fingerprint: String,
    pub posting: Posting,
    /// The basis of the round in which the finding last held.
    pub held_on: String,
    /// The entry whose comment speaks for this one too, as the same fault in another place. While this entry is open,
    /// that one is open and follows nobody.
    pub same_as: Option<FindingId>,
}

/// The open entries that follow `leader`: the other places of its fault.
pub fn places_of(entries: &[Entry], leader: FindingId) -> impl Iterator<Item = &Entry> {
    entries.iter().filter(move |entry| entry.state == State::Open && entry.same_as == Some(leader))
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    pub entries: Vec<Entry>,
}

/// What a finished round proposes.
#[derive(Default)]
pub struct Proposal {
    /// Names the change that was read: its merge base and its head.
    pub basis: String,
    /// Open findings at their places in this head.
    pub moved: Vec<(FindingId, Finding)>,
    /// Earlier findings that were shown to hold no longer, and those that were shown to hold, still or again.
    pub fixed: Vec<FindingId>,
    pub upheld: Vec<FindingId>,
    pub found: Vec<Finding>,
}

impl Ledger {
    pub fn open(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.state == State::Open)
    }

    /// Takes a round in. A finding that the round says nothing about stays as it is.
    pub fn apply(
        &mut self,
        proposal: Proposal,
        settings: &ReviewSettings,
        anchor: impl Fn(&Finding) -> Option<Anchor>,
    ) {
        let Proposal { basis, moved, fixed, upheld, mut found } = proposal;
        for entry in &mut self.entries {
            if let Some((_, finding)) = moved.iter().find(|(id, _)| *id == entry.id) {
                entry.finding = finding.clone();
            }
            if fixed.contains(&entry.id) {
                entry.state = State::Fixed;
            } else if upheld.contains(&entry.id) {
                (entry.state, entry.held_on) = (State::Open, basis.clone());
            }
        }

        found.sort_by_key(|finding| (Reverse(finding.severity), finding.path.clone(), finding.lines));
        let mut comments_left = settings.max_comments;
        for (known, finding) in self.recognise(&found).into_iter().zip(found) {
            if let Some(entry) = known.map(|index| &mut self.entries[index]) {
                // A rerun that happens to rate a finding lower must not open the gate.
                let floor = (entry.state == State::Open).then_some(entry.finding.severity);
                entry.finding =
                    Finding { severity: finding.severity.max(floor.unwrap_or(finding.severity)), ..finding };
                (entry.state, entry.held_on) = (State::Open, basis.clone());
                continue;
            }
            let place = anchor(&finding).filter(|_| comments_left > 0 && finding.severity >= settings.min_severity);
            comments_left -= usize::from(place.is_some());
            self.add(finding, place.map_or(Posting::SummaryOnly, Posting::Intended), basis.clone());
        }

        // A comment that an earlier round never got to post belongs on this round's lines.
        for entry in self.entries.iter_mut().filter(|entry| matches!(entry.posting, Posting::Intended(_))) {
            let place = anchor(&entry.finding).filter(|_| entry.state == State::Open);
            entry.posting = place.map_or(Posting::SummaryOnly, Posting::Intended);
        }
    }

    /// For each finding, the index of the entry that it repeats. Pairs are one to one, nearest first.
    fn recognise(&self, found: &[Finding]) -> Vec<Option<usize>> {
        let mut pairs = Vec::new();
        for (new, finding) in found.iter().enumerate() {
            for (old, entry) in self.entries.iter().enumerate().filter(|(_, entry)| repeats(finding, &entry.finding)) {
                let distance = finding.lines.start.abs_diff(entry.finding.lines.start);
                pairs.push((distance, Reverse(shared_wording(finding, &entry.finding)), new, old));
            }
        }
        pairs.sort();
        let mut known = vec![None; found.len()];
        for (.., new, old) in pairs {
            if known[new].is_none() && !known.contains(&Some(old)) {
                known[new] = Some(old);
            }
        }
        known
    }

    fn add(&mut self, finding: Finding, posting: Posting, held_on: String) {
        let code = text::one_line(&finding.code);
        let fingerprint = (0u32..)
            .map(|twin| text::digest([finding.path.as_str(), finding.category.name(), &code, &twin.to_string()]))
            .find(|fingerprint| self.entries.iter().all(|entry| entry.fingerprint != *fingerprint))
            .expect("there are more numbers than entries");
        let id = FindingId(self.entries.len() as u32 + 1);
        self.entries.push(Entry { id, state: State::Open, finding, fingerprint, posting, held_on, same_as: None });
    }
}

/// Whether a later round found the same problem, however the lines moved and the model worded it.
fn repeats(finding: &Finding, earlier: &Finding) -> bool {
    if finding.path != earlier.path || finding.category.is_model_free() != earlier.category.is_model_free() {
        return false;
    }
    let (code, earlier_code) = (text::one_line(&finding.code), text::one_line(&earlier.code));
    let same_code =
        code.contains(&earlier_code) || earlier_code.contains(&code) || finding.lines.overlaps(earlier.lines);
    let wording = shared_wording(finding, earlier);
    // A model that hangs a problem on another line still describes it in much the same words.
    let is_near = finding.lines.start.abs_diff(earlier.lines.start) <= 10 && !finding.category.is_model_free();
    (same_code && (finding.category == earlier.category || wording >= 20)) || (is_near && wording >= 50)
}

/// Keeps the most severe of one round's findings that say the same about the same lines.
pub fn distinct(mut findings: Vec<Finding>, dropped: &mut Vec<Dropped>) -> Vec<Finding> {
    findings.sort_by_key(|finding| Reverse(finding.severity));
    let mut kept: Vec<Finding> = Vec::new();
    for finding in findings {
        match kept.iter().find(|earlier| are_duplicates(earlier, &finding)) {
            Some(earlier) => dropped.push(finding.dropped(format!("a duplicate of \"{}\"", earlier.title))),
            None => kept.push(finding),
        }
    }
    kept
}

fn are_duplicates(first: &Finding, second: &Finding) -> bool {
    let is_same_kind = first.category.is_model_free() == second.category.is_model_free();
    let enough = if first.category == second.category { 25 } else { 40 };
    is_same_kind
        && first.path == second.path
        && first.lines.overlaps(second.lines)
        && shared_wording(first, second) >= enough
}

/// The percentage of their longer words that two findings share.
fn shared_wording(first: &Finding, second: &Finding) -> usize {
    let words = |finding: &Finding| -> BTreeSet<String> {
        let all = finding
            .title
            .split(|c: char| !c.is_alphanumeric())
            .chain(finding.failure.split(|c: char| !c.is_alphanumeric()));
        all.filter(|word| word.len() > 3).map(str::to_lowercase).collect()
    };
    let (first, second) = (words(first), words(second));
    100 * first.intersection(&second).count() / first.union(&second).count().max(1)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::finding::{Category, Severity, sample};

    fn apply(ledger: &mut Ledger, proposal: Proposal) {
        let anchor = |finding: &Finding| {
            Some(Anchor {
                path: finding.path.clone(),
                old_path: finding.path.clone(),
                lines: finding.lines,
                old_line: None,
            })
        };
        ledger.apply(proposal, &ReviewSettings { max_comments: 2, ..ReviewSettings::default() }, anchor);
    }

    fn found(found: Vec<Finding>) -> Proposal {
        Proposal { found, ..Proposal::default() }
    }

    fn places(ledger: &Ledger) -> Vec<(u32, u32)> {
        ledger.open().map(|entry| (entry.id.0, entry.finding.lines.start)).collect()
    }

    #[test]
    fn a_moved_and_reworded_finding_keeps_its_id_and_severity() {
        let mut ledger = Ledger::default();
        apply(&mut ledger, found(vec![sample(10, "refund(order);", "Refund runs twice")]));
        let again = Finding { severity: Severity::Minor, ..sample(50, "  refund(order);", "Customer is paid double") };
        apply(&mut ledger, found(vec![again]));
        assert_eq!(places(&ledger), [(1, 50)]);
        assert_eq!(ledger.entries[0].finding.severity, Severity::Major);
    }

    #[test]
    fn the_same_code_in_a_second_place_is_a_second_finding() {
        let mut ledger = Ledger::default();
        apply(&mut ledger, found(vec![sample(90, "pay();", "Pays twice")]));
        apply(&mut ledger, found(vec![sample(10, "pay();", "Pays twice"), sample(90, "pay();", "Pays twice")]));
        assert_eq!(places(&ledger), [(1, 90), (2, 10)]);
        assert_ne!(ledger.entries[0].fingerprint, ledger.entries[1].fingerprint);
    }

    #[test]
    fn another_kind_of_problem_on_the_same_line_is_new() {
        let mut ledger = Ledger::default();
        apply(&mut ledger, found(vec![sample(1, "run(sql);", "Result ignored")]));
        apply(
            &mut ledger,
            found(vec![Finding { category: Category::Security, ..sample(1, "run(sql);", "Injection") }]),
        );
        assert_eq!(places(&ledger), [(1, 1), (2, 1)]);
    }

    #[test]
    fn silence_fixes_nothing_and_a_fixed_finding_can_come_back() {
        let mut ledger = Ledger::default();
        apply(&mut ledger, found(vec![sample(1, "pay();", "Pays twice")]));
        apply(&mut ledger, Proposal::default());
        assert_eq!(places(&ledger), [(1, 1)]);
        apply(&mut ledger, Proposal { fixed: vec![FindingId(1)], ..Proposal::default() });
        assert_eq!(places(&ledger), []);
        apply(&mut ledger, found(vec![sample(3, "pay();", "Pays twice")]));
        assert_eq!(places(&ledger), [(1, 3)]);
    }

    #[test]
    fn the_most_severe_findings_get_the_inline_comments() {
        let mut ledger = Ledger::default();
        let rated = |line, severity| Finding { severity, ..sample(line, "x", "y") };
        apply(
            &mut ledger,
            found(vec![rated(1, Severity::Minor), rated(2, Severity::Major), rated(3, Severity::Critical)]),
        );
        let inline = ledger.entries.iter().filter(|entry| entry.posting != Posting::SummaryOnly);
        assert_eq!(inline.map(|entry| entry.finding.lines.start).collect::<Vec<_>>(), [3, 2]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_rerun_adds_nothing(findings in prop::collection::vec((1u32..20, "[ab]{1,2}", "(leak|race) (here|there)"), 0..8)) {
            let findings: Vec<_> = findings.iter().map(|(line, code, title)| sample(*line, code, title)).collect();
            let mut ledger = Ledger::default();
            apply(&mut ledger, found(findings.clone()));
            let first = ledger.clone();
            apply(&mut ledger, found(findings));
            prop_assert_eq!(ledger, first);
        }
    }
}
