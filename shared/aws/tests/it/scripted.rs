//! A worker that does what a job's name says, and notes each delivery in a file.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use argus_domain::clock::Timestamp;
use argus_domain::host::{HostKind, PullName};
use argus_domain::job::{Cause, Event, Job};
use argus_state::{Delivery, Retry, Worker};
use async_trait::async_trait;
use serde::{Deserialize, Serialize};

pub const PAUSE: Duration = Duration::from_millis(2500);

pub fn job(group: u64, name: &str) -> Job {
    let pull = PullName { host: HostKind::Gitea, repo: "owner/name".into(), number: group };
    Job::Dispatch(Event { id: name.into(), pull, head: None, cause: Cause::Changed })
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Seen {
    pub group: u64,
    pub name: String,
    pub attempt: u32,
    pub hops: u32,
    pub at: Timestamp,
    pub deadline: Option<Timestamp>,
}

pub struct Scripted {
    pub log: PathBuf,
}

#[async_trait]
impl Worker for Scripted {
    async fn run(&self, delivered: Job, Delivery { attempt, hops, deadline }: Delivery) -> Result<Vec<Job>, Retry> {
        let Job::Dispatch(Event { id: name, pull: PullName { number: group, .. }, .. }) = delivered else {
            unreachable!("tests send only events");
        };
        let seen = Seen { group, name, attempt, hops, at: Timestamp::now(), deadline };
        let line = serde_json::to_string(&seen).unwrap() + "\n";
        OpenOptions::new().create(true).append(true).open(&self.log).unwrap().write_all(line.as_bytes()).unwrap();
        match (&*seen.name, attempt) {
            ("waits once", 1) => Err(Retry { after: PAUSE, reason: "rate limited".into() }),
            ("panics once", 1) => panic!("as scripted"),
            ("always fails", _) => Err(Retry { after: Duration::ZERO, reason: "broken".into() }),
            ("sends too much once", 1) => Ok(vec![job(group, "child"), job(group, &"x".repeat(70_000))]),
            ("fans out", _) => Ok((1..=12).map(|step| job(group + step, "child")).collect()),
            ("loops", _) => Ok(vec![job(group, "loops")]),
            _ => Ok(Vec::new()),
        }
    }
}
