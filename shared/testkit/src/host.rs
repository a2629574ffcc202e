//! A code host as people use it, so that one scenario can run on each.

use std::time::Duration;

use argus_domain::host::{HostKind, PullName};
use async_trait::async_trait;
use url::Url;

use crate::git::Repo;

/// The one repository on every test host. It is private.
pub const REPO: &str = "acme/shop";
/// The first push brings this branch along.
pub const DEFAULT_BRANCH: &str = "main";
/// Opens the pull requests.
pub const AUTHOR: &str = "author";
/// Owns the token.
pub const BOT: &str = "argus-bot";
/// Runs the repository, and writes the comments that are not the bot's.
pub const MAINTAINER: &str = "maintainer";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SeenComment {
    pub id: u64,
    pub author: String,
    pub body: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SeenInline {
    pub author: String,
    pub path: String,
    /// `None` for one line, and on a host without ranges.
    pub start_line: Option<u32>,
    pub line: u32,
    /// The head that it was posted on.
    pub commit: String,
    pub body: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SeenStatus {
    pub context: String,
    pub state: String,
    pub description: String,
}

/// An approval or a request for changes that has not been dismissed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SeenStance {
    pub approves: bool,
    pub commit: String,
    pub body: String,
}

/// How a webhook carries its JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Json,
    Form,
}

/// Webhooks may arrive after the action that caused them has returned. Readers list the oldest first.
#[async_trait]
pub trait TestHost: Send + Sync {
    fn kind(&self) -> HostKind;

    /// The web address, as an operator would configure it.
    fn address(&self) -> Url;

    fn token(&self) -> String;

    fn pull_url(&self, number: u64) -> String;

    fn pull_name(&self, number: u64) -> PullName {
        PullName { host: self.kind(), repo: REPO.into(), number }
    }

    /// Pushes with force. On return the open pull requests from `branch` have their new head.
    async fn push(&self, repo: &Repo, branch: &str);

    /// Pushes both branches, and returns the pull request's number.
    async fn open(&self, repo: &Repo, branch: &str, target: &str, title: &str) -> u64;

    async fn set_draft(&self, number: u64, is_draft: bool);

    /// As the maintainer, who makes the label if the repository lacks it.
    async fn add_label(&self, number: u64, name: &str);

    /// As the author.
    async fn describe(&self, number: u64, description: &str);

    async fn close(&self, number: u64);

    async fn reopen(&self, number: u64);

    /// `branch` must have been pushed.
    async fn retarget(&self, number: u64, branch: &str);

    /// The author can still push to it.
    async fn protect(&self, branch: &str);

    /// For events of pull requests, comments and reviews.
    async fn add_webhook(&self, url: &str, secret: &str) {
        self.add_webhook_as(url, secret, Encoding::Json).await;
    }

    async fn add_webhook_as(&self, url: &str, secret: &str, encoding: Encoding);

    /// Sends the last `pull_request` event again, passing over later echoes of comments and reviews.
    async fn redeliver_last_webhook(&self);

    async fn comment_as_other(&self, number: u64, body: &str);

    /// As the maintainer.
    async fn delete_comment(&self, id: u64);

    /// Starts a review as the token's user, with `comments` of path, line and body, and does not submit it.
    async fn leave_pending_review(&self, number: u64, body: &str, comments: &[(&str, u32, &str)]);

    /// As the token's user, without Argus.
    async fn request_changes_by_hand(&self, number: u64, body: &str);

    /// Dismisses every approval and request for changes, as the maintainer.
    async fn dismiss_stances(&self, number: u64);

    async fn stances(&self, number: u64) -> Vec<SeenStance>;

    async fn description(&self, number: u64) -> String;

    /// Sorted by name.
    async fn labels(&self, number: u64) -> Vec<String>;

    /// Everyone's top-level comments.
    async fn comments(&self, number: u64) -> Vec<SeenComment>;

    /// Those of submitted reviews.
    async fn inline_comments(&self, number: u64) -> Vec<SeenInline>;

    /// Submitted reviews.
    async fn review_count(&self, number: u64) -> usize;

    /// Every status that was ever set on the commit.
    async fn statuses(&self, sha: &str) -> Vec<SeenStatus>;
}

/// For loopback: no proxy, no trust store, and redirects left for the caller to see.
pub(crate) fn http_client() -> reqwest::Client {
    let builder = reqwest::Client::builder().no_proxy().tls_certs_only([]);
    builder.redirect(reqwest::redirect::Policy::none()).timeout(Duration::from_secs(60)).build().unwrap()
}
