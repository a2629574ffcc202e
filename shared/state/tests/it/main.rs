//! What only the local back ends do. What they share with AWS is tested on both, in `argus-aws`.

mod files;
mod job_loop;
mod processes;

use std::sync::Arc;

use argus_domain::clock::{Clock, Timestamp};
use argus_domain::job::{Job, Subject};
use argus_state::local::{SqliteQueue, drain};
use argus_state::{Delivery, Retry, Worker};
use async_trait::async_trait;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;

fn clock() -> Clock {
    Clock::new(Timestamp::now)
}

fn publish(subject: &str) -> Job {
    Job::Publish(Subject(subject.into()))
}

/// A job that runs until the test ends it.
struct Running {
    job: Job,
    attempt: u32,
    end: oneshot::Sender<Result<Vec<Job>, Retry>>,
}

impl Running {
    fn finish(self) {
        self.end.send(Ok(Vec::new())).unwrap();
    }
}

struct Puppet(UnboundedSender<Running>);

#[async_trait]
impl Worker for Puppet {
    async fn run(&self, job: Job, delivery: Delivery) -> Result<Vec<Job>, Retry> {
        let (end, ended) = oneshot::channel();
        drop(self.0.send(Running { job, attempt: delivery.attempt, end }));
        ended.await.unwrap()
    }
}

fn puppet() -> (Arc<dyn Worker>, UnboundedReceiver<Running>) {
    let (started, running) = unbounded_channel();
    (Arc::new(Puppet(started)), running)
}

/// Finishes every queued job, one at a time, and returns each with its attempt.
async fn finish_all(queue: &SqliteQueue) -> (Vec<(Job, u32)>, Result<(), argus_state::StateError>) {
    let (worker, mut started) = puppet();
    let finish = async {
        let mut seen = Vec::new();
        while let Some(running) = started.recv().await {
            seen.push((running.job.clone(), running.attempt));
            running.finish();
        }
        seen
    };
    tokio::join!(finish, drain(queue, worker, |_| 1))
}
