//! Re-reads a pull request and opens a numbered round, unless its newest round already covers it.

use argus_domain::change::Sha;
use argus_domain::comments;
use argus_domain::host::{PullRequest, StatusContext};
use argus_domain::job::{Cause, Event, Job, RoundId, Subject};
use argus_domain::round::Task;
use argus_domain::settings::Settings;
use argus_domain::text::digest;
use argus_state::{Delivery, Expect};
use async_trait::async_trait;

use super::Step;
use crate::error::StepError;
use crate::hosts::Hosts;
use crate::records::{Mode, Pull, Round, Rounds};

/// After this many, an event whose head the host does not show is taken for an old one.
const READS_FOR_EXPECTED_HEAD: u32 = 4;
const DRAFT: &str = "Waiting: this is a draft. Mark it ready for review to start.";

#[derive(Clone, Default)]
pub struct Options {
    pub settings: Settings,
    pub checks_only: bool,
    /// Reuse no answer of an earlier round.
    pub full: bool,
    /// Post nothing, and keep clear of the pull request's own ledger.
    pub dry_run: bool,
}

pub struct Dispatch {
    pub rounds: Rounds,
    pub hosts: Hosts,
    pub options: Options,
}

#[async_trait]
impl Step for Dispatch {
    async fn run(&self, job: Job, delivery: Delivery) -> Result<Vec<Job>, StepError> {
        let Job::Dispatch(event) = job else {
            return Err(StepError::misrouted(&job));
        };
        Ok(self.open_pull(&event, delivery.attempt).await?.1)
    }
}

/// The event for a pull request whose head has moved past `round`, in case the host's own never comes.
pub(super) fn follow_up(round: &Round, now: &PullRequest) -> Job {
    let id = digest([round.id.to_string(), now.head.to_string()]);
    Job::Dispatch(Event { id, pull: now.name.clone(), head: Some(now.head.clone()), cause: Cause::Changed })
}

impl Dispatch {
    /// Opens the one round of a local change. `run` is a new id.
    pub async fn open_local(&self, run: &str, repo: String) -> Result<(Subject, Vec<Job>), StepError> {
        let id = RoundId { subject: Subject(format!("run/{run}")), number: 1 };
        let round = self.round(id, run, repo, None, self.depth(None))?;
        self.rounds.open(&round, Expect::Absent).await?;
        Ok((round.id.subject.clone(), jobs(&round)))
    }

    pub async fn open_pull(&self, event: &Event, attempt: u32) -> Result<(Subject, Vec<Job>), StepError> {
        let forge = self.hosts.forge(event.pull.host)?;
        let mut request = forge.pull_request(&event.pull).await?;
        // What Argus wrote there must not steer its next review.
        let masker = self.hosts.keyring.masker(&self.options.settings.models).await;
        request.description = masker.mask(&comments::without_own_section(&request.description)).into_owned();
        request.title = masker.mask(&request.title).into_owned();
        request.labels.retain(|label| !comments::labels::is_own(label));
        let subject = match self.options.dry_run {
            true => Subject(format!("run/{}", event.id)),
            false => Subject(format!("{}/{}", request.repo_id, request.name.number)),
        };
        let (latest, expect) = self.rounds.latest(&subject).await?.unzip();

        // An event that names the newest round's head is merely late. Any other may be ahead of the host's API.
        let is_ahead = |head: &Sha| *head != request.head && latest.as_ref().and_then(Round::head) != Some(head);
        if event.head.as_ref().is_some_and(is_ahead) && attempt < READS_FOR_EXPECTED_HEAD {
            return Err(StepError::passing("the host does not show the event's head yet"));
        }

        let is_guarded = request.target_branch == request.default_branch
            || forge.is_protected(&request.name, &request.target_branch).await?;
        let pull = Pull { context: if is_guarded { StatusContext::Gate } else { StatusContext::Unprotected }, request };
        let mode = match event.cause {
            Cause::Requested => self.depth(None),
            _ if !pull.request.is_open => Mode::Closed,
            _ if pull.request.is_draft && !self.options.settings.auto_review.drafts => Mode::Held(DRAFT.to_owned()),
            _ => self.depth(Some(&pull.request.author)),
        };
        if let Some(latest) = &latest
            && self.still_stands(latest, event, &pull, &mode).await?
        {
            return Ok((subject, jobs(latest)));
        }

        let id = RoundId { subject: subject.clone(), number: latest.map_or(1, |latest| latest.id.number + 1) };
        let round = self.round(id, &event.id, pull.request.repo_id.to_string(), Some(pull), mode)?;
        self.rounds.open(&round, expect.unwrap_or(Expect::Absent)).await?;
        tracing::info!(pull = %event.pull, round = round.id.number, "Opened a round");
        Ok((subject, jobs(&round)))
    }

    fn depth(&self, author: Option<&str>) -> Mode {
        let ignored = &self.options.settings.auto_review.ignore_authors;
        if self.options.checks_only {
            Mode::ChecksOnly("--checks-only".to_owned())
        } else if author.is_some_and(|author| ignored.iter().any(|name| name.eq_ignore_ascii_case(author))) {
            Mode::ChecksOnly("autoReview.ignoreAuthors".to_owned())
        } else {
            Mode::Review
        }
    }

    async fn still_stands(&self, latest: &Round, event: &Event, pull: &Pull, mode: &Mode) -> Result<bool, StepError> {
        let is_same_change = latest.pull.as_ref().is_some_and(|earlier| {
            (&earlier.request.head, &earlier.request.target_branch, earlier.context)
                == (&pull.request.head, &pull.request.target_branch, pull.context)
        });
        // Turning a reviewed head into a draft takes nothing away from its review.
        let is_same_mode = latest.mode == *mode || (latest.mode == Mode::Review && matches!(mode, Mode::Held(_)));
        Ok(match event.cause {
            _ if !is_same_change || !is_same_mode => false,
            _ if latest.event == event.id => true,
            Cause::Changed => true,
            Cause::Reopened => self.rounds.report(&latest.id).await?.is_none_or(|report| report.is_complete()),
            Cause::Requested => false,
        })
    }

    fn round(
        &self,
        id: RoundId,
        event: &str,
        repo: String,
        pull: Option<Pull>,
        mode: Mode,
    ) -> Result<Round, StepError> {
        let Options { settings, full, dry_run, .. } = &self.options;
        Ok(Round {
            id,
            event: event.to_owned(),
            opened_at: self.rounds.clock().now(),
            repo,
            posts: pull.is_some() && !dry_run,
            pull,
            model: if mode == Mode::Review { settings.models.all()?.into_iter().next() } else { None },
            mode,
            settings: settings.clone(),
            reuses_answers: !full,
        })
    }
}

/// Both are safe to repeat, so an event that opens no round still restarts one that lost a job.
fn jobs(round: &Round) -> Vec<Job> {
    let status = round.posts.then(|| Job::Publish(round.id.subject.clone()));
    status.into_iter().chain(round.has_tasks().then(|| Task::first().job(&round.id))).collect()
}
