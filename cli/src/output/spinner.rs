//! One line of progress, on a terminal only.

use std::time::Duration;

use argus_domain::job::Job;
use argus_engine::Rounds;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub struct Spinner(ProgressBar);

impl Spinner {
    pub fn start() -> Self {
        let style = ProgressStyle::with_template("{spinner} {msg} {elapsed:.dim}").expect("the template is valid");
        let bar = ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.set_message("Starting");
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self(bar)
    }

    /// Says what is going on, as `job` starts or ends.
    pub async fn show(&self, job: &Job, rounds: &Rounds) {
        if self.0.is_hidden() {
            return;
        }
        let (doing, at) = match job {
            Job::Review(at) => ("Reviewing", at),
            Job::Verify(at) => ("Verifying", at),
            Job::Dispatch(_) | Job::Snapshot(_) => return self.0.set_message("Reading the change"),
            Job::Publish(_) => return self.0.set_message("Publishing"),
        };
        if let Ok((done, all)) = rounds.progress(&at.round).await.map(|progress| progress.counts()) {
            self.0.set_message(format!("{doing} ({done} of {all} tasks done)"));
        }
    }

    pub fn note(&self, text: &str) {
        self.0.suspend(|| super::note(text));
    }

    pub fn stop(&self) {
        self.0.finish_and_clear();
    }
}
