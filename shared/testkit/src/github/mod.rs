//! A stateful fake of GitHub Enterprise Server, with one private repository.
//!
//! It keeps real git objects, enforces GitHub's limits, checks each REST request against GitHub's API description, and
//! echoes every post as a webhook.

mod description;
mod request;
mod rest;
mod state;
mod storage;
mod switches;
mod webhooks;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use argus_domain::host::HostKind;
use async_trait::async_trait;
use axum::Router;
use serde_json::json;
use url::Url;

use self::description::Description;
use self::state::{Pull, Review, ReviewComment, State, User};
use self::webhooks::Hook;
pub use self::webhooks::sign;
use crate::git::Repo;
use crate::host::{DEFAULT_BRANCH, Encoding, SeenComment, SeenInline, SeenStance, SeenStatus, TestHost, http_client};
use crate::server::Server;

pub struct FakeGitHub {
    server: Server,
    shared: Arc<Shared>,
}

struct Shared {
    state: Mutex<State>,
    description: Option<&'static Description>,
    /// Locked while it delivers, so that webhooks arrive in order.
    courier: tokio::sync::Mutex<reqwest::Client>,
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn deliver(&self) {
        let http = self.courier.lock().await;
        let next = || self.state().webhooks.take_next();
        while let Some(delivery) = next() {
            delivery.send(&http).await;
        }
    }
}

impl FakeGitHub {
    pub async fn start() -> Self {
        let (state, courier) = (State::new().into(), http_client().into());
        let shared = Arc::new(Shared { state, description: Description::shared(), courier });
        let server = Server::start(Router::new().fallback(request::answer).with_state(shared.clone())).await;
        shared.state().address = server.url.origin().ascii_serialization();
        Self { server, shared }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.shared.state()
    }

    /// Does what a person did, and sends its webhooks.
    async fn act<T>(&self, action: impl FnOnce(&mut State) -> T) -> T {
        let outcome = action(&mut self.state());
        self.shared.deliver().await;
        outcome
    }

    fn review_by_hand(&self, pull: u64, kind: &'static str, body: &str, comments: Vec<ReviewComment>) {
        let mut state = self.state();
        let (id, user, commit_id) = (state.new_id(), state.viewer, state.pulls[&pull].head.clone());
        state.add_review(Review { id, pull, user, state: kind, body: body.into(), commit_id, comments });
    }

    async fn edit(&self, number: u64, action: &str, change: impl FnOnce(&mut Pull)) {
        self.act(|state| {
            change(state.pull_mut(number));
            state.announce_pull(action, number);
        })
        .await;
    }
}

impl Drop for FakeGitHub {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.assert_conforms();
        }
    }
}

/// A branch that pull requests come from stays out of the repository, unless it was there before them.
fn receive(state: &mut State, repo: &Repo, branch: &str) {
    if state.branches.is_empty() {
        state.storage.receive(repo, DEFAULT_BRANCH);
        state.adopt_branch(DEFAULT_BRANCH);
    }
    state.storage.receive(repo, branch);
    let from_it: Vec<u64> =
        state.pulls.iter().filter(|(_, pull)| pull.branch == branch).map(|(number, _)| *number).collect();
    if from_it.is_empty() || state.branches.contains_key(branch) {
        state.adopt_branch(branch);
    }
    for number in from_it {
        if state.pulls[&number].is_open && state.follow_branch(number) {
            state.announce_pull("synchronize", number);
        }
    }
}

#[async_trait]
impl TestHost for FakeGitHub {
    fn kind(&self) -> HostKind {
        HostKind::GitHub
    }

    fn address(&self) -> Url {
        self.server.url.clone()
    }

    fn token(&self) -> String {
        self.state().token.clone()
    }

    fn pull_url(&self, number: u64) -> String {
        self.state().pull_url(number)
    }

    async fn push(&self, repo: &Repo, branch: &str) {
        self.act(|state| receive(state, repo, branch)).await;
    }

    async fn open(&self, repo: &Repo, branch: &str, target: &str, title: &str) -> u64 {
        self.act(|state| {
            receive(state, repo, target);
            state.adopt_branch(target);
            let number = state.pulls.len() as u64 + 1;
            let pull = Pull { title: title.into(), branch: branch.into(), target: target.into(), ..Pull::default() };
            // It opens after the push, which must not announce it.
            state.pulls.insert(number, pull);
            receive(state, repo, branch);
            state.follow_branch(number);
            state.pull_mut(number).is_open = true;
            state.announce_pull("opened", number);
            number
        })
        .await
    }

    async fn set_draft(&self, number: u64, is_draft: bool) {
        let action = if is_draft { "converted_to_draft" } else { "ready_for_review" };
        self.edit(number, action, |pull| pull.is_draft = is_draft).await;
    }

    async fn add_label(&self, number: u64, name: &str) {
        self.edit(number, "labeled", |pull| _ = pull.labels.insert(name.into())).await;
    }

    async fn describe(&self, number: u64, description: &str) {
        self.edit(number, "edited", |pull| pull.description = Some(description.into())).await;
    }

    async fn close(&self, number: u64) {
        self.edit(number, "closed", |pull| pull.is_open = false).await;
    }

    async fn reopen(&self, number: u64) {
        self.state().follow_branch(number);
        self.edit(number, "reopened", |pull| pull.is_open = true).await;
    }

    async fn retarget(&self, number: u64, branch: &str) {
        self.state().adopt_branch(branch);
        self.edit(number, "edited", |pull| pull.target = branch.into()).await;
    }

    async fn protect(&self, branch: &str) {
        self.state().protected.insert(branch.into());
    }

    async fn add_webhook_as(&self, url: &str, secret: &str, encoding: Encoding) {
        self.act(|state| {
            state.webhooks.hooks.push(Hook { url: url.into(), secret: secret.into(), encoding });
            state.webhooks.queue("ping", &json!({ "hook_id": state.webhooks.hooks.len() }));
        })
        .await;
    }

    async fn redeliver_last_webhook(&self) {
        self.act(|state| state.webhooks.queue_last_again()).await;
    }

    async fn comment_as_other(&self, number: u64, body: &str) {
        self.act(|state| state.add_comment(number, User::MAINTAINER, body)).await;
    }

    async fn delete_comment(&self, id: u64) {
        self.act(|state| {
            let index = state.comments.iter().position(|comment| comment.id == id).expect("the comment exists");
            let comment = state.comments.remove(index);
            state.announce_comment("deleted", comment.pull, &json!(comment));
        })
        .await;
    }

    async fn leave_pending_review(&self, number: u64, body: &str, comments: &[(&str, u32, &str)]) {
        let comments = comments.iter().map(|&(path, line, body)| ReviewComment {
            path: path.into(),
            line,
            body: body.into(),
            ..ReviewComment::default()
        });
        self.review_by_hand(number, "PENDING", body, comments.collect());
    }

    async fn request_changes_by_hand(&self, number: u64, body: &str) {
        self.review_by_hand(number, "CHANGES_REQUESTED", body, Vec::new());
    }

    async fn dismiss_stances(&self, number: u64) {
        for review in self.state().reviews.iter_mut().filter(|review| review.pull == number && review.is_stance()) {
            review.state = "DISMISSED";
        }
    }

    async fn stances(&self, number: u64) -> Vec<SeenStance> {
        let seen = |review: &Review| SeenStance {
            approves: review.state == "APPROVED",
            commit: review.commit_id.clone(),
            body: review.body.clone(),
        };
        self.state().submitted_reviews(number).filter(|review| review.is_stance()).map(seen).collect()
    }

    async fn description(&self, number: u64) -> String {
        self.state().pulls[&number].description.clone().unwrap_or_default()
    }

    async fn labels(&self, number: u64) -> Vec<String> {
        self.state().pulls[&number].labels.iter().cloned().collect()
    }

    async fn comments(&self, number: u64) -> Vec<SeenComment> {
        let state = self.state();
        let comments = state.comments.iter().filter(|comment| comment.pull == number);
        comments
            .map(|comment| SeenComment {
                id: comment.id,
                author: comment.user.login.into(),
                body: comment.body.clone(),
            })
            .collect()
    }

    async fn inline_comments(&self, number: u64) -> Vec<SeenInline> {
        let mut seen = Vec::new();
        for review in self.state().submitted_reviews(number) {
            seen.extend(review.comments.iter().map(|comment| SeenInline {
                author: review.user.login.into(),
                path: comment.path.clone(),
                start_line: comment.start_line,
                line: comment.line,
                commit: review.commit_id.clone(),
                body: comment.body.clone(),
            }));
        }
        seen
    }

    async fn review_count(&self, number: u64) -> usize {
        self.state().submitted_reviews(number).count()
    }

    async fn statuses(&self, sha: &str) -> Vec<SeenStatus> {
        self.state().statuses.get(sha).cloned().unwrap_or_default()
    }
}
