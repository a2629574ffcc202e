//! Runs the jobs that Lambda brings from SQS. The trigger must have `ReportBatchItemFailures`.

use std::time::Duration;

use argus_domain::clock::Timestamp;
use argus_state::{Worker, deliver};
use aws_lambda_events::sqs::{SqsBatchResponse, SqsEvent, SqsMessage};
use lambda_runtime::{Error, LambdaEvent, service_fn};

use crate::failure;
use crate::queue::SqsQueue;

pub struct JobLoop<'a> {
    pub worker: &'a dyn Worker,
    pub queue: SqsQueue,
    pub own_url: String,
}

impl JobLoop<'_> {
    pub async fn run(&self) -> Result<(), Error> {
        lambda_runtime::run(service_fn(|event| self.handle(event))).await
    }

    async fn handle(&self, event: LambdaEvent<SqsEvent>) -> Result<SqsBatchResponse, Error> {
        let deadline = Timestamp::try_from(event.context.deadline())?;
        let messages = event.payload.records;
        let mut response = SqsBatchResponse::default();
        for (index, message) in messages.iter().enumerate() {
            let attempt = message.attributes.get("ApproximateReceiveCount").and_then(|count| count.parse().ok());
            let body = message.body.as_deref().unwrap_or_default();
            if let Err(retry) = deliver(self.worker, &self.queue, body, attempt.unwrap_or(1), Some(deadline)).await {
                // The rest go back unrun, or they would overtake it. Left hidden, they would block their groups.
                for returned in &messages[index..] {
                    self.postpone(returned, retry.after).await;
                    response.add_failure(returned.message_id.clone().unwrap_or_default());
                }
                break;
            }
        }
        Ok(response)
    }

    async fn postpone(&self, message: &SqsMessage, pause: Duration) {
        let request = self.queue.client.change_message_visibility().queue_url(&self.own_url);
        let request = request.set_receipt_handle(message.receipt_handle.clone());
        if let Err(error) = request.visibility_timeout(pause.as_secs_f64().ceil() as i32).send().await {
            let error = failure("set when a job comes back", &error);
            tracing::warn!(%error, "The job comes back after the queue's visibility timeout");
        }
    }
}
