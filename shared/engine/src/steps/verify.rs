//! Tries to disprove one batch's candidates, and judges whether its earlier findings still hold.

use argus_domain::job::{Job, TaskRef};
use argus_domain::report::Problem;
use argus_domain::round;
use argus_domain::text::count;
use argus_state::{Delivery, Expect};
use async_trait::async_trait;

use super::Step;
use super::review::UNUSABLE_HINT;
use super::task::{self, Finish};
use crate::call::{Caller, Models};
use crate::error::{StepError, Stop};
use crate::records::{Reviewed, Round, Rounds, keys, working};
use crate::snapshots::{Snapshots, blocking};
use crate::stages::{answer, verdicts};

pub struct Verify {
    pub rounds: Rounds,
    pub models: Models,
    pub snapshots: Snapshots,
}

#[async_trait]
impl Step for Verify {
    async fn run(&self, job: Job, delivery: Delivery) -> Result<Vec<Job>, StepError> {
        let Job::Verify(at) = job else {
            return Err(StepError::misrouted(&job));
        };
        Ok(task::run(&self.rounds, &at, delivery, |round| self.verify(round, &at, delivery)).await?.jobs())
    }
}

impl Verify {
    async fn verify(&self, round: Round, at: &TaskRef, delivery: Delivery) -> Result<Finish, Stop> {
        let mut caller =
            Caller::new((&self.models, &self.snapshots), &round, at, round::Step::Verify, delivery).await?;
        let reviewed: Reviewed = self.rounds.require(&keys::reviewed(&round.id, caller.batch_id)).await?;
        let cases = verdicts::cases(reviewed.candidates, caller.batch.earlier.clone());
        let ids: Vec<String> = cases.iter().map(|case| case.id.clone()).collect();

        let question = verdicts::describe(&cases) + &caller.inputs.prompts.verify;
        let readings = caller.ask(&question, |text| answer::read_verdicts(text, &ids)).await?;
        let judgements: Vec<_> = readings.into_iter().filter_map(|reading| reading.value).flatten().collect();
        let (code, settings) = (caller.code().await?, round.settings.review.clone());
        let (verified, unjudged) = blocking(move || verdicts::apply(&code, cases, &judgements, &settings)).await?;

        let problem =
            Problem::new(format!("the verifier gave no verdict on {}", count(unjudged, "finding")), UNUSABLE_HINT);
        Ok(Finish {
            results: vec![working(keys::verified(&round.id, caller.batch_id), &verified, Expect::Anything)],
            adds: Vec::new(),
            problems: (unjudged > 0).then_some(problem).into_iter().collect(),
        })
    }
}
