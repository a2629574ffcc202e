//! A status belongs to a commit, so pull requests that share a head write the worst of their verdicts.

use argus_domain::change::Sha;
use argus_domain::gate::Verdict;
use argus_domain::host::{StatusContext, StatusState};
use argus_domain::report::Problem;
use argus_forges::{HostError, MAX_STATUS_BYTES, Status};
use argus_state::{Expect, Key, Write};

use super::Visit;
use crate::error::StepError;
use crate::records::{HeadVerdict, keys};

impl Visit<'_> {
    /// `None` withdraws this pull request's verdict. Returns a note for the summary if the token may not set statuses.
    pub(super) async fn set_status(&self, verdict: Option<Verdict>) -> Result<Option<Problem>, StepError> {
        if !self.round.settings.review.status.enabled {
            return Ok(None);
        }
        let here = (self.pull.request.head.clone(), self.pull.context);
        let current: Vec<_> = verdict.iter().map(|_| here.clone()).collect();
        let heads = self.rounds.book(&self.round.id.subject).await?.0.heads;
        if verdict.is_some() && !heads.contains(&here) {
            // Noted before the verdict is written, so that it can always be withdrawn.
            self.update_book(|book| book.heads.push(here.clone())).await?;
        }

        let mut refusal = None;
        if let Some(verdict) = verdict {
            refusal = self.give(&here, verdict).await?;
        }
        let left: Vec<_> = heads.iter().filter(|head| !current.contains(head)).collect();
        for head in &left {
            self.rounds.records.commit(vec![Write::delete(self.key(head), Expect::Anything)]).await?;
            self.write_worst(head).await?;
        }
        if !left.is_empty() {
            self.update_book(|book| book.heads = current.clone()).await?;
        }
        Ok(refusal)
    }

    async fn give(&self, head: &(Sha, StatusContext), verdict: Verdict) -> Result<Option<Problem>, StepError> {
        let mut own = HeadVerdict { verdict, url: self.pull.request.url.clone(), is_written: false };
        if let Some(stored) = self.rounds.get::<HeadVerdict>(&self.key(head)).await?.filter(|stored| stored.is_written)
        {
            // A rerun leaves a failed head failed until it knows better.
            let is_rerun = stored.verdict.state == StatusState::Failure && own.verdict.state == StatusState::Pending;
            if stored.verdict == own.verdict || is_rerun {
                return Ok(None);
            }
        }
        self.rounds.records.commit(vec![Write::put(self.key(head), &own, Expect::Anything)]).await?;
        let refusal = self.write_worst(head).await?;
        own.is_written = refusal.is_none();
        self.rounds.records.commit(vec![Write::put(self.key(head), &own, Expect::Anything)]).await?;
        Ok(refusal)
    }

    /// Reads again after each write, so that whichever publisher writes last has seen every verdict.
    async fn write_worst(&self, head: &(Sha, StatusContext)) -> Result<Option<Problem>, StepError> {
        let mut written = None;
        loop {
            let verdicts = self.rounds.records.list::<HeadVerdict>(&self.key(head).partition, "").await?;
            let worst = verdicts.into_iter().map(|(_, loaded)| loaded.value).max_by_key(|entry| entry.verdict.state);
            let Some(HeadVerdict { verdict, url, .. }) = worst.filter(|worst| Some(&worst.verdict) != written.as_ref())
            else {
                return Ok(None);
            };
            let description = self.door.plain(&verdict.description, MAX_STATUS_BYTES);
            let status = Status { context: head.1, state: verdict.state, description, url };
            match self.forge.set_status(&self.pull.request.name, &head.0, &status).await {
                Err(
                    error @ (HostError::Forbidden { .. } | HostError::NotFound { .. } | HostError::Rejected { .. }),
                ) => {
                    tracing::warn!(%error, hint = error.hint(), "The status was not set");
                    return Ok(Some(Problem { cause: format!("the status was not set: {error}"), hint: error.hint() }));
                }
                outcome => outcome?,
            }
            written = Some(verdict);
        }
    }

    fn key(&self, (head, context): &(Sha, StatusContext)) -> Key {
        Key::new(keys::head(&self.pull.request.repo_id, head, *context), self.round.id.subject.0.clone())
    }
}
