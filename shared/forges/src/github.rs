//! GitHub: github.com, Enterprise Cloud at `*.ghe.com`, and Enterprise Server.

use argus_domain::change::Sha;
use argus_domain::door::SafeText;
use argus_domain::host::{Capabilities, CommentId, HostKind, PullName};
use async_trait::async_trait;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::api::{Api, PageSize};
use crate::github_style::wire::{Label, Stored, User, UserId, Writer};
use crate::github_style::{Adapter, Dialect, encode, labels_path, pull_path};
use crate::{Access, HostError, InlineComment, PostedInline};

pub struct GitHub;

#[derive(Deserialize)]
struct ReviewComment {
    id: u64,
    pull_request_review_id: Option<u64>,
    user: Writer,
    body: String,
    path: String,
    /// `line` and `commit_id` follow later pushes; these two do not.
    original_line: Option<u32>,
    original_commit_id: Option<Sha>,
}

#[async_trait]
impl Dialect for GitHub {
    const KIND: HostKind = HostKind::GitHub;
    /// The limit is 65,536 characters, so as many bytes always fit.
    const CAPABILITIES: Capabilities =
        Capabilities { suggestions: true, ranges: true, diagrams: true, max_comment_bytes: 65_536 };
    const PAGE_SIZE: PageSize = PageSize { parameter: "per_page", items: 100 };
    const APPROVE: &str = "APPROVE";

    fn api_base(address: &str) -> String {
        match address.split_once("://") {
            Some((_, host)) if host == "github.com" || host.ends_with(".ghe.com") => format!("https://api.{host}/"),
            _ => format!("{address}/api/v3/"),
        }
    }

    fn review_comment(InlineComment { anchor, body }: &InlineComment) -> Value {
        let mut comment =
            json!({ "path": anchor.path, "body": body.as_str(), "line": anchor.lines.end, "side": "RIGHT" });
        // A range of one line is refused.
        if anchor.lines.start < anchor.lines.end {
            comment["start_line"] = anchor.lines.start.into();
            comment["start_side"] = "RIGHT".into();
        }
        comment
    }

    async fn identify(api: &Api) -> Result<UserId, HostError> {
        let refusal = match api.get::<User>(Access::Identify, "user").await {
            Err(refusal @ HostError::Forbidden { .. }) => refusal,
            outcome => return outcome.map(|user| user.id),
        };
        // The tokens of Apps and Actions may not call `/user`, but GraphQL names their bot. It is at `/api/graphql` on
        // Enterprise Server and at `/graphql` elsewhere, and this path leads to both.
        let answer: Value =
            api.post(Access::Identify, "../graphql", json!({ "query": "{ viewer { databaseId } }" })).await?;
        match answer["data"]["viewer"]["databaseId"].as_i64() {
            Some(id) => Ok(id),
            None if answer["errors"][0]["type"] == "FORBIDDEN" => Err(refusal),
            // GraphQL reports its rate limit and its own faults with a 200.
            None => {
                let cause = format!("GraphQL did not name the token's user: {}", answer["errors"][0]["message"]);
                Err(HostError::Unavailable { host: Self::KIND, cause })
            }
        }
    }

    async fn comments<T: DeserializeOwned + Send>(api: &Api, access: Access, path: &str) -> Result<Vec<T>, HostError> {
        api.list(access, path).await
    }

    async fn own_inline_comments(adapter: &Adapter<Self>, pull: &PullName) -> Result<Vec<PostedInline>, HostError> {
        let comments = adapter.api.list(Access::ReadReviews, &pull_path(pull, "/comments")?).await?;
        let mut own = adapter.keep_own(comments, |comment: &ReviewComment| &comment.user).await?;
        // Nothing in a comment says that it is pending, and GitHub does not promise to leave those out.
        if !own.is_empty() {
            for draft in adapter.own_reviews(pull).await?.iter().filter(|review| review.is_pending()) {
                own.retain(|comment| comment.pull_request_review_id != Some(draft.id));
            }
        }
        let posted = own.into_iter().map(|comment| PostedInline {
            id: CommentId(comment.id.to_string()),
            body: comment.body,
            path: comment.path,
            line: comment.original_line,
            commit: comment.original_commit_id,
        });
        Ok(posted.collect())
    }

    async fn withdraw(api: &Api, review: &str, reason: &SafeText) -> Result<(), HostError> {
        let dismissal = json!({ "message": reason.as_str() });
        api.put::<Stored>(Access::WithdrawReview, &format!("{review}/dismissals"), dismissal).await.map(drop)
    }

    /// GitHub makes a label that is missing.
    async fn add_label(api: &Api, pull: &PullName, name: &str) -> Result<(), HostError> {
        api.post::<Vec<Label>>(Access::WriteLabels, &labels_path(pull)?, json!({ "labels": [name] })).await.map(drop)
    }

    async fn remove_label(api: &Api, pull: &PullName, name: &str) -> Result<(), HostError> {
        api.delete(Access::WriteLabels, &format!("{}/{}", labels_path(pull)?, encode(name))).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_edition_has_its_api_address() {
        assert_eq!(GitHub::api_base("https://github.com"), "https://api.github.com/");
        assert_eq!(GitHub::api_base("https://acme.ghe.com"), "https://api.acme.ghe.com/");
        assert_eq!(GitHub::api_base("https://github.com.example"), "https://github.com.example/api/v3/");
        assert_eq!(GitHub::api_base("http://git.example:8080"), "http://git.example:8080/api/v3/");
    }
}
