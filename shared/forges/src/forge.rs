//! What every code host can do for Argus.

use argus_domain::change::{Anchor, Sha};
use argus_domain::door::SafeText;
use argus_domain::host::{Capabilities, CommentId, PullName, PullRequest, Stance, StatusContext, StatusState};
use argus_http::Freshness;
use argus_http::header::HeaderValue;
use async_trait::async_trait;

use crate::HostError;

/// The longest status description that every host takes.
pub const MAX_STATUS_BYTES: usize = 140;

/// A write that creates something is never sent again if the host might have stored it. After
/// [`HostError::Unavailable`] the caller looks for what it meant to post, and only then posts again.
#[async_trait]
pub trait Forge: Send + Sync {
    fn capabilities(&self) -> Capabilities;

    async fn pull_request(&self, name: &PullName) -> Result<PullRequest, HostError>;

    /// A branch that is missing, or that the token may not read, is not protected.
    async fn is_protected(&self, pull: &PullName, branch: &str) -> Result<bool, HostError>;

    /// Built from the operator's address, so that nothing a host sends can lead the token elsewhere.
    async fn git_remote(&self, pull: &PullName, freshness: Freshness) -> Result<GitRemote, HostError>;

    /// The top-level comments that the token's own user wrote, oldest first.
    async fn own_comments(&self, pull: &PullName) -> Result<Vec<Comment>, HostError>;

    /// The comments on lines that the token's own user posted, oldest first. Those in a draft are not posted.
    async fn own_inline_comments(&self, pull: &PullName) -> Result<Vec<PostedInline>, HostError>;

    async fn create_comment(&self, pull: &PullName, body: &SafeText) -> Result<CommentId, HostError>;

    /// [`HostError::NotFound`] if someone deleted the comment.
    async fn edit_comment(&self, pull: &PullName, id: &CommentId, body: &SafeText) -> Result<(), HostError>;

    /// One review on `head` that neither approves nor asks for changes. `body` must not be empty.
    async fn post_review(
        &self,
        pull: &PullName,
        head: &Sha,
        body: &SafeText,
        comments: &[InlineComment],
    ) -> Result<(), HostError>;

    /// The token user's pending reviews. GitHub refuses a review while there is one, and Gitea publishes its comments
    /// with the next review.
    async fn drafts(&self, pull: &PullName) -> Result<Vec<Draft>, HostError>;

    /// A draft that is already gone counts as deleted.
    async fn delete_draft(&self, pull: &PullName, draft: &Draft) -> Result<(), HostError>;

    async fn set_status(&self, pull: &PullName, head: &Sha, status: &Status) -> Result<(), HostError>;

    /// The token user's approvals and requests for changes, dismissed ones included.
    async fn own_stances(&self, pull: &PullName) -> Result<Vec<PostedStance>, HostError>;

    /// A review of `head` with no comments on lines. It takes the place of that user's earlier stances.
    async fn post_stance(&self, pull: &PullName, head: &Sha, stance: Stance, body: &SafeText) -> Result<(), HostError>;

    async fn withdraw_stance(&self, pull: &PullName, id: &str, reason: &SafeText) -> Result<(), HostError>;

    /// Replaces all of it.
    async fn set_description(&self, pull: &PullName, description: &SafeText) -> Result<(), HostError>;

    /// Makes the label if the repository lacks it. Other labels stay.
    async fn add_label(&self, pull: &PullName, name: &str) -> Result<(), HostError>;

    /// A label that the pull request does not have counts as removed.
    async fn remove_label(&self, pull: &PullName, name: &str) -> Result<(), HostError>;
}

#[derive(Clone, Debug)]
pub struct GitRemote {
    /// Holds no credential.
    pub url: String,
    pub authorization: Option<HeaderValue>,
    /// Where the target's repository keeps the head, even for a fork.
    pub head_ref: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comment {
    pub id: CommentId,
    pub body: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PostedInline {
    pub id: CommentId,
    pub body: String,
    pub path: String,
    /// Its last line when it was posted, wherever later pushes moved that.
    pub line: Option<u32>,
    /// The head that it was posted on.
    pub commit: Option<Sha>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PostedStance {
    pub id: String,
    pub body: String,
    pub is_dismissed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InlineComment {
    pub anchor: Anchor,
    pub body: SafeText,
}

/// A review that was started and not submitted. One that Gitea left half made has comments and no body.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Draft {
    pub id: String,
    pub body: String,
    /// The bodies of its comments.
    pub comments: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Status {
    pub context: StatusContext,
    pub state: StatusState,
    /// At most [`MAX_STATUS_BYTES`].
    pub description: SafeText,
    pub url: String,
}
