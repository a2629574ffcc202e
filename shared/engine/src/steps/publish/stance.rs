//! Opt-in: approving, requesting changes, and withdrawing either once it no longer holds.

use argus_domain::comments;
use argus_domain::comments::rating::is_read_in_full;
use argus_domain::door::Marker;
use argus_domain::finding::Severity;
use argus_domain::host::Stance;
use argus_domain::ledger::Entry;
use argus_domain::report::{Problem, Report};
use argus_domain::settings::{RequestChangesOn, ReviewSettings};
use argus_domain::text::digest;
use argus_forges::PostedStance;

use super::Visit;
use super::refusal::excuse;
use crate::error::StepError;

impl Visit<'_> {
    /// Runs as a round opens, so that no approval covers code that is still being read.
    pub(super) async fn withdraw_stale_approval(&self) -> Result<Option<Problem>, StepError> {
        if !self.minds_stances().await? {
            return Ok(None);
        }
        let posted = self.forge.own_stances(&self.pull.request.name).await?;
        self.withdraw(&posted, |stance, change| stance == Stance::Approve && change != self.change()).await
    }

    /// Returns a note for the summary if the host does not show what the round earned.
    pub(super) async fn take_stance(&self, report: &Report) -> Result<Option<Problem>, StepError> {
        if !self.minds_stances().await? {
            return Ok(None);
        }
        let (request, earned) = (&self.pull.request, earned(report, &self.round.settings.review));
        let acted = self.acted().await?;
        let posted = self.forge.own_stances(&request.name).await?;

        // A new data folder knows no findings, which is not to say that they are gone.
        let knows_blockers = acted.took_stance || is_read_in_full(report);
        let is_stale = |stance, change: &str| match stance {
            Stance::Approve => earned != Some(stance) || change != self.change(),
            Stance::RequestChanges => earned != Some(stance) && knows_blockers,
        };
        let refusal = self.withdraw(&posted, is_stale).await?;
        let Some(stance) = earned else {
            return Ok(refusal);
        };

        let says_it = |review: &PostedStance| match marked(review) {
            Some((said, _)) if said != stance => false,
            // What a person dismissed stays dismissed until the change is another.
            Some((_, change)) if change == self.change() => !acted.withdrawn.contains(&review.id),
            Some(_) => stance == Stance::RequestChanges && !review.is_dismissed,
            None => false,
        };
        if posted.iter().any(says_it) {
            return Ok(refusal);
        }
        let what = match stance {
            Stance::Approve => "the pull request was not approved",
            Stance::RequestChanges => "changes were not requested",
        };
        // Hosts count a user's newest stance, so ours would overrule theirs.
        if posted.iter().any(|review| !review.is_dismissed && marked(review).is_none()) {
            let cause = format!("{what}, because the token's owner has reviewed it by hand");
            return Ok(Some(Problem::new(cause, "give Argus an account of its own")));
        }
        if let Some(note) = self.clear_drafts(what).await? {
            return Ok(Some(note));
        }
        self.note_action(|acted| acted.took_stance = true).await?;
        let body = comments::stance(&self.door, stance, &self.change());
        // A newer stance overrules the one that could not be withdrawn.
        excuse(what, self.forge.post_stance(&request.name, &request.head, stance, &body).await)
    }

    async fn withdraw(
        &self,
        posted: &[PostedStance],
        is_stale: impl Fn(Stance, &str) -> bool,
    ) -> Result<Option<Problem>, StepError> {
        let mut refusal = None;
        for review in posted.iter().filter(|review| !review.is_dismissed) {
            let Some((stance, _)) = marked(review).filter(|(stance, change)| is_stale(*stance, change)) else {
                continue;
            };
            let reason = comments::withdrawal(&self.door, stance);
            let outcome = self.forge.withdraw_stance(&self.pull.request.name, &review.id, &reason).await;
            match excuse("an outdated review by Argus was not withdrawn", outcome)? {
                None => self.note_action(|acted| acted.withdrawn.push(review.id.clone())).await?,
                note => refusal = note,
            }
        }
        Ok(refusal)
    }

    async fn minds_stances(&self) -> Result<bool, StepError> {
        let settings = &self.round.settings.review;
        let is_on = settings.approve_when_clean || settings.request_changes_on != RequestChangesOn::Never;
        let took_stance = self.acted().await?.took_stance;
        Ok(self.pull.request.is_open && (is_on || took_stance))
    }

    /// The same head is another change against another target.
    fn change(&self) -> String {
        digest([self.pull.request.head.as_str(), &self.pull.request.target_branch])
    }
}

/// `None` for a review that a person wrote.
fn marked(review: &PostedStance) -> Option<(Stance, String)> {
    match Marker::of(&review.body)? {
        Marker::Stance { stance, change } => Some((stance, change)),
        _ => None,
    }
}

fn earned(report: &Report, settings: &ReviewSettings) -> Option<Stance> {
    let objects_from = match settings.request_changes_on {
        RequestChangesOn::Never => None,
        RequestChangesOn::Critical => Some(Severity::Critical),
        RequestChangesOn::Major => Some(Severity::Major),
    };
    let is_blocker = |Entry { finding, .. }: &Entry| {
        let is_verified = finding.support.verifiers > 0 || finding.category.is_model_free();
        is_verified && objects_from.is_some_and(|severity| finding.severity >= severity)
    };
    if report.open().into_iter().any(is_blocker) {
        return Some(Stance::RequestChanges);
    }
    // A doubt does not fail the gate, but a person should weigh it.
    let is_clean =
        report.open_from(report.fail_on) == 0 && report.unsure.iter().all(|doubt| doubt.severity < report.fail_on);
    (settings.approve_when_clean && is_clean && is_read_in_full(report)).then_some(Stance::Approve)
}
