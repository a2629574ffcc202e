//! Has a model read one batch.

use std::sync::Arc;

use argus_domain::finding::Dropped;
use argus_domain::job::{Job, TaskId, TaskRef};
use argus_domain::report::Problem;
use argus_domain::round::{self, Task};
use argus_domain::text;
use argus_state::{Delivery, Expect, Queue};
use async_trait::async_trait;
use tokio::sync::Notify;

use super::Step;
use super::task::{self, Finish, Next};
use crate::call::{Caller, Models};
use crate::error::{StepError, Stop};
use crate::records::{BatchId, Ended, Reviewed, Round, Rounds, keys, working};
use crate::snapshots::{Snapshots, blocking};
use crate::stages::answer::{self, ReviewAnswer};
use crate::stages::candidates;

const MAX_WALKTHROUGH_BYTES: usize = 600;
const MAX_LABEL_BYTES: usize = 200;
pub(super) const UNUSABLE_HINT: &str = "try again, or use a model that can answer in JSON";

/// The milestone that all batches but the first wait for: a provider's cache can be read once an answer has begun.
pub(super) fn cache_is_warm() -> TaskId {
    TaskId("cache-is-warm".to_owned())
}

pub struct Review {
    pub rounds: Rounds,
    pub models: Models,
    pub snapshots: Snapshots,
    pub queue: Arc<dyn Queue>,
}

#[async_trait]
impl Step for Review {
    async fn run(&self, job: Job, delivery: Delivery) -> Result<Vec<Job>, StepError> {
        let Job::Review(at) = job else {
            return Err(StepError::misrouted(&job));
        };
        let started = Notify::new();
        let reviewing = task::run(&self.rounds, &at, delivery, |round| self.review(round, &at, delivery, &started));
        if BatchId::of(&at.task) != Some(BatchId::FIRST) {
            return Ok(reviewing.await?.jobs());
        }

        let over = Notify::new();
        let releasing = async {
            tokio::select! {
                biased;
                () = started.notified() => self.release_siblings(&at, delivery).await.is_ok(),
                () = over.notified() => false,
            }
        };
        let (next, has_released) = tokio::join!(
            async {
                let next = reviewing.await;
                over.notify_one();
                next
            },
            releasing
        );
        let next = next?;
        // The first batch can also end without streaming: from the journal, or by failing.
        if matches!(next, Next::Ended(_)) && !has_released {
            self.release_siblings(&at, delivery).await?;
        }
        Ok(next.jobs())
    }
}

impl Review {
    async fn release_siblings(&self, at: &TaskRef, delivery: Delivery) -> Result<(), StepError> {
        self.rounds.end(&at.round, &cache_is_warm(), &Ended::default(), Vec::new()).await?;
        let mut due = self.rounds.progress(&at.round).await?.due(&at.round, &cache_is_warm());
        due.retain(|job| matches!(job, Job::Review(_)));
        Ok(self.queue.send(due, delivery.hops + 1).await?)
    }

    async fn review(&self, round: Round, at: &TaskRef, delivery: Delivery, started: &Notify) -> Result<Finish, Stop> {
        let on_start = || started.notify_one();
        let mut caller =
            Caller::new((&self.models, &self.snapshots), &round, at, round::Step::Review, delivery).await?;
        caller.on_start = &on_start;
        let question = caller.inputs.prompts.review.clone();
        let mut answers =
            caller.ask(&question, answer::read_review).await?.into_iter().filter_map(|reading| reading.value);
        let Some(mut answer) = answers.next() else {
            return Err(StepError::hopeless(
                "the model's answer could not be read, even after a repair",
                UNUSABLE_HINT,
            )
            .into());
        };
        // A repair that loses findings has not mended them.
        if let Some(repair) =
            answers.next().filter(|repair| repair.claims.len() >= answer.claims.len() + answer.malformed.len())
        {
            answer = repair;
        }

        let ReviewAnswer { summary, claims, malformed } = answer;
        let tidy = |text: &str, max_bytes| text::shorten(&text::one_line(&caller.masker.mask(text)), max_bytes);
        let mut reviewed = Reviewed { walkthrough: tidy(&summary, MAX_WALKTHROUGH_BYTES), ..Reviewed::default() };
        if !claims.is_empty() {
            let (code, files, settings) =
                (caller.code().await?, caller.batch.files.clone(), round.settings.review.clone());
            (reviewed.candidates, reviewed.dropped) =
                blocking(move || candidates::anchor(&code, &files, claims, &settings)).await?;
        }
        reviewed.dropped.extend(malformed.iter().map(|finding| {
            let [path, title] = ["path", "title"].map(|name| tidy(answer::field(finding, name), MAX_LABEL_BYTES));
            Dropped { path, title, reason: "malformed".to_owned() }
        }));

        let needs_verifying = !reviewed.candidates.is_empty() || !caller.batch.earlier.is_empty();
        let verify =
            Task { id: caller.batch_id.task("verify"), step: round::Step::Verify, after: vec![at.task.clone()] };
        let lost = Problem::new("the model reported a finding in a form that could not be read", UNUSABLE_HINT);
        Ok(Finish {
            results: vec![working(keys::reviewed(&round.id, caller.batch_id), &reviewed, Expect::Anything)],
            adds: needs_verifying.then_some(verify).into_iter().collect(),
            problems: (!malformed.is_empty()).then_some(lost).into_iter().collect(),
        })
    }
}
