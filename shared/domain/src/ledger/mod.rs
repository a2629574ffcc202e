//! Every finding that a pull request has had, each under a stable id.

mod fold;
mod recognise;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::fmt;

use serde::{Deserialize, Serialize};

use self::recognise::{Standing, recognise};
use crate::change::Anchor;
pub use crate::dedupe::distinct;
use crate::finding::Finding;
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
        let mut standings = Vec::new();
        for entry in &mut self.entries {
            let moved = moved.iter().find(|(id, _)| *id == entry.id);
            if let Some((_, finding)) = moved {
                entry.finding = finding.clone();
            }
            if fixed.contains(&entry.id) {
                entry.state = State::Fixed;
            } else if upheld.contains(&entry.id) {
                (entry.state, entry.held_on) = (State::Open, basis.clone());
            }
            let is_placed = (moved.is_some() || entry.held_on == basis) && !entry.finding.on_removed_code;
            standings.push(match entry.state {
                State::Open if is_placed => Standing::Placed,
                State::Open => Standing::Adrift,
                State::Fixed if fixed.contains(&entry.id) => Standing::JustFixed,
                State::Fixed => Standing::Fixed,
            });
        }

        found.sort_by_key(|finding| (Reverse(finding.severity), finding.path.clone(), finding.lines));
        let first_new = self.entries.len();
        for (known, finding) in recognise(&found, &self.entries, &standings).into_iter().zip(found) {
            match known {
                Some(index) => self.entries[index].renew(finding, basis.clone()),
                None => self.add(finding, basis.clone()),
            }
        }

        // A comment that an earlier round never got to post belongs on this round's lines.
        for entry in self.entries.iter_mut().filter(|entry| matches!(entry.posting, Posting::Intended(_))) {
            let place = anchor(&entry.finding).filter(|_| entry.state == State::Open);
            entry.posting = place.map_or(Posting::SummaryOnly, Posting::Intended);
        }
        let anchor = |finding: &Finding| anchor(finding).filter(|_| finding.severity >= settings.min_severity);
        fold::assign_comments(&mut self.entries, first_new, settings.max_comments, anchor);
    }

    fn add(&mut self, finding: Finding, held_on: String) {
        let code = text::one_line(&finding.code);
        let fingerprint = (0u32..)
            .map(|twin| text::digest([finding.path.as_str(), finding.category.name(), &code, &twin.to_string()]))
            .find(|fingerprint| self.entries.iter().all(|entry| entry.fingerprint != *fingerprint))
            .expect("there are more numbers than entries");
        let (id, posting) = (FindingId(self.entries.len() as u32 + 1), Posting::SummaryOnly);
        self.entries.push(Entry { id, state: State::Open, finding, fingerprint, posting, held_on, same_as: None });
    }
}

impl Entry {
    /// Takes the place and the fix of a repeat, but not a model's new words: the entry stays what the author was told.
    fn renew(&mut self, mut repeat: Finding, basis: String) {
        let earlier = &self.finding;
        if !repeat.category.is_model_free() {
            (repeat.title, repeat.failure) = (earlier.title.clone(), earlier.failure.clone());
            // A rerun that happens to rate a finding lower must not open the gate.
            (repeat.category, repeat.severity) = (earlier.category, repeat.severity.max(earlier.severity));
        }
        (self.finding, self.state, self.held_on) = (repeat, State::Open, basis);
    }
}
