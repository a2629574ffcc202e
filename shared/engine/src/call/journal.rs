//! One model call. Its answer is stored, so that a job that runs again, or a later round, does not pay twice.

use std::time::Duration;

use argus_domain::clock::Timestamp;
use argus_domain::text::digest;
use argus_models::{Request, Response};
use argus_state::{Expect, StateError};

use super::Caller;
use super::budget::Spent;
use crate::error::{StepError, Stop};
use crate::records::{Answer, keys, working};

const LONGEST_CALL: Duration = Duration::from_secs(14 * 60);
/// With less of its invocation left, a job that has got somewhere hands over to a fresh one.
const TIME_FOR_A_CALL: Duration = Duration::from_secs(6 * 60);
const TIME_TO_STORE: Duration = Duration::from_secs(15);
/// Tries for an answer that breaks off. Each one is paid for.
const TRIES: u32 = 2;

impl Caller<'_> {
    /// `attempt` tells apart calls that repeat a request on purpose. Later rounds reuse only what `is_usable`.
    pub(super) async fn call(
        &mut self,
        request: &Request,
        attempt: u32,
        is_usable: impl Fn(&Response) -> bool,
    ) -> Result<Response, Stop> {
        self.calls += 1;
        let json = serde_json::to_string(request).expect("a request is plain JSON");
        let model = format!("{} {}", self.choice, self.choice.base_url);
        let hash = digest([self.round.repo.as_str(), &model, &json, self.task.work.stage(), &attempt.to_string()]);
        if let Some(Answer(response)) = self.rounds.get(&keys::call(&self.round.id, &hash)).await? {
            return Ok(response);
        }
        if self.round.reuses_answers
            && let Some(Answer(response)) = self.rounds.get(&keys::answer(&hash)).await?
        {
            return Ok(response);
        }

        let worst_case = self.worst_case(json.len(), request.max_output_tokens);
        let (mut tries, mut waits) = (1, 0);
        loop {
            let until = self.may_call_until(waits > 0).await?;
            if !self.reserve(worst_case, until, waits).await? {
                waits += 1;
                continue;
            }
            self.has_paid = true;
            let answer = tokio::time::timeout(self.time_until(until), self.model.complete(request, self.on_start));
            let (error, spent): (StepError, _) = match answer.await {
                Ok(Ok(response)) => {
                    let is_usable = is_usable(&response);
                    return Ok(self.record(&hash, response, is_usable).await?);
                }
                Ok(Err(error)) if error.may_be_billed() => (error.into(), Spent::Lost),
                Ok(Err(error)) => (error.into(), Spent::Nothing),
                Err(_) => {
                    tries = TRIES;
                    (StepError::hopeless("the model took too long to answer", "use a faster model"), Spent::Lost)
                }
            };
            self.release(&spent).await?;
            if tries == TRIES || matches!(spent, Spent::Nothing) {
                return Err(error.into());
            }
            tries += 1;
        }
    }

    /// Stops a superseded round, and a job whose invocation is about to end.
    async fn may_call_until(&self, has_waited: bool) -> Result<Timestamp, Stop> {
        if !self.rounds.is_latest(&self.round.id).await? {
            return Err(Stop::HandOver(Vec::new()));
        }
        let left =
            self.delivery.deadline.map_or(LONGEST_CALL, |end| self.time_until(end).saturating_sub(TIME_TO_STORE));
        if left < TIME_FOR_A_CALL && (self.has_paid || has_waited) {
            return Err(Stop::HandOver(vec![self.task.job(&self.round.id)]));
        }
        Ok(self.rounds.clock().now() + left.min(LONGEST_CALL))
    }

    fn time_until(&self, then: Timestamp) -> Duration {
        self.rounds.clock().now().duration_until(then).try_into().unwrap_or_default()
    }

    /// Stores the answer and its cost in one write. The first answer stored is the one that counts.
    async fn record(&self, hash: &str, response: Response, is_usable: bool) -> Result<Response, StateError> {
        let (key, answer) = (keys::call(&self.round.id, hash), Answer(response));
        loop {
            let mut writes = vec![self.settlement(&Spent::Answered(&answer.0)).await?];
            writes.push(working(key.clone(), &answer, Expect::Absent));
            writes.extend(is_usable.then(|| working(keys::answer(hash), &answer, Expect::Anything)));
            match self.rounds.records.commit(writes).await {
                Err(StateError::Conflict) => {}
                outcome => return outcome.map(|()| answer.0),
            }
            if let Some(Answer(first)) = self.rounds.get(&key).await? {
                self.release(&Spent::Lost).await?;
                return Ok(first);
            }
        }
    }

    async fn release(&self, spent: &Spent<'_>) -> Result<(), StateError> {
        loop {
            match self.rounds.records.commit(vec![self.settlement(spent).await?]).await {
                Err(StateError::Conflict) => {}
                outcome => return outcome,
            }
        }
    }
}
