//! Gitea, at the root of its domain or under a path.

use argus_domain::change::Sha;
use argus_domain::door::SafeText;
use argus_domain::host::{Capabilities, CommentId, HostKind, PullName};
use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::api::{Api, PageSize};
use crate::github_style::wire::{Review, User, UserId};
use crate::github_style::{Adapter, Dialect, labels_path, repo_path};
use crate::{Access, HostError, InlineComment, PostedInline};

const REVIEWS_AT_ONCE: usize = 4;
const LABEL_COLOR: &str = "#ededed";

pub struct Gitea;

#[derive(Deserialize)]
struct ReviewComment {
    id: u64,
    body: String,
    path: String,
    /// A line of the new file; 0 for a comment on the old one.
    position: u32,
}

#[derive(Deserialize)]
struct Label {
    id: u64,
    name: String,
}

#[async_trait]
impl Dialect for Gitea {
    const KIND: HostKind = HostKind::Gitea;
    /// Gitea sets no limit on a comment; this one fits a `TEXT` column in MySQL, which older installations have.
    const CAPABILITIES: Capabilities =
        Capabilities { suggestions: false, ranges: false, diagrams: true, max_comment_bytes: 65_535 };
    const PAGE_SIZE: PageSize = PageSize { parameter: "limit", items: 50 };
    /// With GitHub's word, Gitea answers 200 and stores a draft.
    const APPROVE: &str = "APPROVED";

    fn api_base(address: &str) -> String {
        format!("{address}/api/v1/")
    }

    fn review_comment(InlineComment { anchor, body }: &InlineComment) -> Value {
        json!({ "path": anchor.path, "body": body.as_str(), "new_position": anchor.lines.end })
    }

    async fn identify(api: &Api) -> Result<UserId, HostError> {
        Ok(api.get::<User>(Access::Identify, "user").await?.id)
    }

    /// These lists have no pages.
    async fn comments<T: DeserializeOwned + Send>(api: &Api, access: Access, path: &str) -> Result<Vec<T>, HostError> {
        api.get(access, path).await
    }

    /// Gitea lists comments on lines only review by review.
    async fn own_inline_comments(adapter: &Adapter<Self>, pull: &PullName) -> Result<Vec<PostedInline>, HostError> {
        let mut reviews = adapter.own_reviews(pull).await?;
        reviews.retain(|review| !review.is_pending() && review.comments_count != Some(0));
        stream::iter(reviews)
            .map(|review| posted_in(adapter, pull, review))
            .buffered(REVIEWS_AT_ONCE)
            .try_concat()
            .await
    }

    /// Only a repository's administrators may dismiss a review, but its writer may delete it.
    async fn withdraw(api: &Api, review: &str, _reason: &SafeText) -> Result<(), HostError> {
        api.delete(Access::WithdrawReview, review).await
    }

    /// Gitea passes over a label that the repository lacks, and makes as many of one name as it is asked to.
    async fn add_label(api: &Api, pull: &PullName, name: &str) -> Result<(), HostError> {
        let (access, all) = (Access::WriteLabels, repo_path(pull, "labels")?);
        let label = match api.list::<Label>(access, &all).await?.into_iter().find(|label| label.name == name) {
            Some(label) => label,
            None => api.post(access, &all, json!({ "name": name, "color": LABEL_COLOR })).await?,
        };
        api.post::<Vec<Label>>(access, &labels_path(pull)?, json!({ "labels": [label.id] })).await.map(drop)
    }

    async fn remove_label(api: &Api, pull: &PullName, name: &str) -> Result<(), HostError> {
        let (access, path) = (Access::WriteLabels, labels_path(pull)?);
        for label in api.get::<Vec<Label>>(access, &path).await?.iter().filter(|label| label.name == name) {
            api.delete(access, &format!("{path}/{}", label.id)).await?;
        }
        Ok(())
    }
}

async fn posted_in(adapter: &Adapter<Gitea>, pull: &PullName, review: Review) -> Result<Vec<PostedInline>, HostError> {
    let mut comments: Vec<ReviewComment> = adapter.review_comments(pull, review.id).await?;
    // They come in a different order each time.
    comments.sort_by_key(|comment| comment.id);
    // A comment's own `commit_id` is the commit that last changed its line.
    let commit = review.commit_id.and_then(|commit| Sha::try_from(commit).ok());
    let posted = comments.into_iter().map(|comment| PostedInline {
        id: CommentId(comment.id.to_string()),
        body: comment.body,
        path: comment.path,
        line: Some(comment.position).filter(|line| *line > 0),
        commit: commit.clone(),
    });
    Ok(posted.collect())
}
