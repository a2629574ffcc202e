//! The only writer to the ledger and to the host. It takes a finished round into the ledger, then makes the host match.

mod acted;
mod annotate;
mod inline;
mod refusal;
mod stance;
mod status;
mod summary;

use std::sync::Arc;
use std::time::Duration;

use argus_domain::door::Door;
use argus_domain::gate::Verdict;
use argus_domain::job::{Job, Subject};
use argus_domain::report::{Problem, Report};
use argus_forges::Forge;
use argus_state::{Delivery, Expect, StateError, Write};
use async_trait::async_trait;

use self::refusal::excuse;
use super::{Step, dispatch};
use crate::error::{Fault, StepError};
use crate::hosts::Hosts;
use crate::records::{Book, History, Lease, Mode, Pull, Round, Rounds, keys, lasting};
use crate::stages::tally::{Results, tally};

/// As long as a publish function may run.
const LEASE: Duration = Duration::from_secs(60);
const LEASE_POLL: Duration = Duration::from_millis(250);
const LEASE_POLLS: u32 = 40;

pub struct Publish {
    pub rounds: Rounds,
    pub hosts: Hosts,
}

/// One visit to a pull request.
struct Visit<'a> {
    rounds: &'a Rounds,
    forge: Arc<dyn Forge>,
    door: Door,
    round: &'a Round,
    pull: &'a Pull,
}

#[async_trait]
impl Step for Publish {
    async fn run(&self, job: Job, delivery: Delivery) -> Result<Vec<Job>, StepError> {
        let Job::Publish(subject) = job else {
            return Err(StepError::misrouted(&job));
        };
        self.publish(&subject, delivery).await
    }
}

impl Publish {
    async fn publish(&self, subject: &Subject, delivery: Delivery) -> Result<Vec<Job>, StepError> {
        let Some((round, _)) = self.rounds.latest(subject).await? else {
            return Ok(Vec::new());
        };
        let report = if round.has_tasks() { self.report(&round).await? } else { None };
        let Some(pull) = round.pull.as_ref().filter(|_| round.posts) else {
            return Ok(Vec::new());
        };
        let door = Door::new(self.hosts.keyring.masker(&round.settings.models).await);
        let visit =
            Visit { rounds: &self.rounds, forge: self.hosts.forge(pull.request.name.host)?, door, round: &round, pull };

        let Some(report) = report else {
            let verdict = match &round.mode {
                Mode::Closed => None,
                Mode::Held(why) => Some(Verdict::pending(why)),
                _ => Some(Verdict::pending("Reviewing")),
            };
            let (status, approval) = (visit.set_status(verdict).await, visit.withdraw_stale_approval().await);
            return status.and(approval).map(|_| Vec::new());
        };
        let now = visit.forge.pull_request(&pull.request.name).await?;
        if now.head != pull.request.head {
            return Ok(vec![dispatch::follow_up(&round, &now)]);
        }
        visit.take_lease().await?;
        let outcome = visit.post(report, delivery).await;
        self.rounds.records.commit(vec![Write::delete(keys::lease(subject), Expect::Anything)]).await?;
        outcome.map(|()| Vec::new())
    }

    /// The round's report, made and taken into the ledger if that has not happened yet. `None` while tasks remain.
    async fn report(&self, round: &Round) -> Result<Option<Report>, StepError> {
        if let Some(report) = self.rounds.report(&round.id).await? {
            return Ok(Some(report));
        }
        if !self.rounds.progress(&round.id).await?.is_finished() {
            return Ok(None);
        }
        let (inputs, coverage, budget) = (keys::inputs(&round.id), keys::coverage(&round.id), keys::budget(&round.id));
        let (ended, inputs, (coverage, _), reviewed, verified, (budget, _), (mut book, expect)) = tokio::try_join!(
            self.rounds.ended(&round.id),
            self.rounds.get(&inputs),
            self.rounds.for_update(&coverage),
            self.rounds.results(&round.id, keys::REVIEWED),
            self.rounds.results(&round.id, keys::VERIFIED),
            self.rounds.for_update(&budget),
            self.rounds.book(&round.id.subject),
        )?;
        let results = Results { ended, inputs, coverage, reviewed, verified, budget };
        let history = History(tally(round, results, &mut book.ledger));
        let ledger = lasting(round, keys::book(&round.id.subject), &book, expect);
        self.rounds
            .records
            .commit(vec![ledger, lasting(round, keys::history(&round.id), &history, Expect::Absent)])
            .await?;
        tracing::info!(round = %round.id, verdict = Verdict::of(&history.0).description, "Finished a round");
        Ok(Some(history.0))
    }
}

impl Visit<'_> {
    /// Comments, the opt-in actions, the summary, then the status. A part that fails for good does not keep the others from the host.
    async fn post(&self, report: Report, delivery: Delivery) -> Result<(), StepError> {
        let mut failure = None;
        let mut notes = Vec::new();
        let mut go_on = |outcome: Result<Option<Problem>, StepError>| match outcome {
            Err(error) if error.is_final(delivery) => Ok(Some(failure.get_or_insert(error).problem.clone())),
            outcome => outcome,
        };
        notes.extend(go_on(self.post_inline().await)?);
        let report = Report { findings: self.rounds.book(&self.round.id.subject).await?.0.ledger.entries, ..report };
        notes.extend(go_on(excuse("the description was not updated", self.describe(&report).await))?);
        notes.extend(go_on(excuse("the labels were not updated", self.label(&report).await))?);
        notes.extend(go_on(self.take_stance(&report).await)?);
        go_on(self.post_summary(&report, &notes).await.map(|()| None))?;
        if let Some(refusal) = self.set_status(Some(Verdict::of(&report))).await? {
            notes.push(refusal);
            go_on(self.post_summary(&report, &notes).await.map(|()| None))?;
        }
        failure.map_or(Ok(()), Err)
    }

    async fn take_lease(&self) -> Result<(), StepError> {
        for _ in 0..LEASE_POLLS {
            let lease = Write::put(keys::lease(&self.round.id.subject), &Lease {}, Expect::Absent).expiring(LEASE);
            match self.rounds.records.commit(vec![lease]).await {
                Err(StateError::Conflict) => tokio::time::sleep(LEASE_POLL).await,
                outcome => return Ok(outcome?),
            }
        }
        let wait = LEASE / 3;
        Err(StepError::new(Fault::Passing { wait }, "another Argus process is posting to this pull request", None))
    }

    async fn update_book(&self, change: impl Fn(&mut Book)) -> Result<(), StateError> {
        loop {
            let (mut book, expect) = self.rounds.book(&self.round.id.subject).await?;
            change(&mut book);
            match self.rounds.records.commit(vec![Write::put(keys::book(&self.round.id.subject), &book, expect)]).await
            {
                Err(StateError::Conflict) => {}
                outcome => return outcome,
            }
        }
    }
}
