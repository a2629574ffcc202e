//! What every task of a round has in common.

use argus_domain::job::{Job, TaskRef};
use argus_domain::report::Problem;
use argus_domain::round::{Done, Task};
use argus_state::{Delivery, MAX_ATTEMPTS, Write};

use crate::error::{StepError, Stop};
use crate::records::{Ended, Round, Rounds, keys};

#[derive(Default)]
pub(super) struct Finish {
    pub results: Vec<Write>,
    pub adds: Vec<Task>,
    /// Each makes the round incomplete.
    pub problems: Vec<Problem>,
}

pub(super) enum Next {
    /// The task has ended, in this run or an earlier one, and these jobs are due.
    Ended(Vec<Job>),
    HandedOver(Vec<Job>),
}

impl Next {
    pub fn jobs(self) -> Vec<Job> {
        let (Self::Ended(jobs) | Self::HandedOver(jobs)) = self;
        jobs
    }
}

/// Does `work` unless the task has ended or its round is superseded. A task that fails for good ends too, with its
/// problem, so that the round is still published.
pub(super) async fn run<Work: Future<Output = Result<Finish, Stop>>>(
    rounds: &Rounds,
    at: &TaskRef,
    delivery: Delivery,
    work: impl FnOnce(Round) -> Work,
) -> Result<Next, StepError> {
    let Some((round, _)) = rounds.latest(&at.round.subject).await?.filter(|(round, _)| round.id == at.round) else {
        return Ok(Next::HandedOver(Vec::new()));
    };
    if rounds.get::<Ended>(&keys::ended(&at.round, &at.task)).await?.is_none() {
        let outcome = match delivery.attempt {
            ..=MAX_ATTEMPTS => work(round).await,
            _ => Err(StepError::hopeless(format!("the task {} kept crashing", at.task.0), "see the logs").into()),
        };
        let Finish { results, adds, problems } = match outcome {
            Ok(finish) => finish,
            Err(Stop::HandOver(jobs)) => return Ok(Next::HandedOver(jobs)),
            Err(Stop::Failed(error)) if error.is_final(delivery) => {
                Finish { problems: vec![error.problem], ..Finish::default() }
            }
            Err(Stop::Failed(error)) => return Err(error),
        };
        rounds.end(&at.round, &at.task, &Ended { done: Done { adds }, problems }, results).await?;
    }
    // Read after the write: of two tasks that end together, at least one then sees both.
    Ok(Next::Ended(rounds.progress(&at.round).await?.due(&at.round, &at.task)))
}
