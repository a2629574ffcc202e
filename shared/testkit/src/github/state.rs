//! Everything that the fake remembers.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Instant;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::storage::Storage;
use super::webhooks::Webhooks;
use crate::host::{AUTHOR, BOT, DEFAULT_BRANCH, MAINTAINER, REPO, SeenStatus};

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
pub struct User {
    pub id: u64,
    pub login: &'static str,
}

impl User {
    pub const AUTHOR: Self = Self { id: 11, login: AUTHOR };
    pub const MAINTAINER: Self = Self { id: 12, login: MAINTAINER };
    pub const BOT: Self = Self { id: 13, login: BOT };
    pub const APP: Self = Self { id: 14, login: "argus-bot[bot]" };
}

#[derive(Default)]
pub struct Pull {
    pub title: String,
    pub description: Option<String>,
    pub labels: BTreeSet<String>,
    pub branch: String,
    pub target: String,
    pub head: String,
    pub previous_head: String,
    pub is_open: bool,
    pub is_draft: bool,
}

#[derive(Serialize)]
pub struct Comment {
    pub id: u64,
    #[serde(skip)]
    pub pull: u64,
    pub user: User,
    pub body: String,
}

#[derive(Serialize)]
pub struct Review {
    pub id: u64,
    #[serde(skip)]
    pub pull: u64,
    pub user: User,
    pub state: &'static str,
    pub body: String,
    pub commit_id: String,
    #[serde(skip)]
    pub comments: Vec<ReviewComment>,
}

impl Review {
    pub fn is_pending(&self) -> bool {
        self.state == "PENDING"
    }

    pub fn is_stance(&self) -> bool {
        matches!(self.state, "APPROVED" | "CHANGES_REQUESTED")
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ReviewComment {
    pub id: u64,
    pub path: String,
    pub body: String,
    pub line: u32,
    pub side: Option<String>,
    pub start_line: Option<u32>,
    pub start_side: Option<String>,
}

#[derive(Default)]
pub struct Faults {
    pub lose_review_answer: bool,
    pub lose_comment_answer: bool,
    /// The seconds to ask for.
    pub rate_limit: Option<u64>,
    pub refused_paths: BTreeSet<String>,
    pub refuse_statuses: bool,
    pub refuse_edits: bool,
    pub stale_reads: u32,
}

pub struct State {
    /// With no slash at its end.
    pub address: String,
    pub storage: Storage,
    pub token: String,
    /// Whom the token belongs to.
    pub viewer: User,
    /// Their tips.
    pub branches: HashMap<String, String>,
    pub protected: BTreeSet<String>,
    pub pulls: BTreeMap<u64, Pull>,
    pub comments: Vec<Comment>,
    pub reviews: Vec<Review>,
    /// By commit.
    pub statuses: HashMap<String, Vec<SeenStatus>>,
    pub creations: Vec<Instant>,
    pub webhooks: Webhooks,
    pub faults: Faults,
    pub requests: Vec<String>,
    pub violations: Vec<String>,
    last_id: u64,
}

impl State {
    pub fn new() -> Self {
        let mut state = Self {
            address: String::new(),
            storage: Storage::new(),
            token: String::new(),
            viewer: User::BOT,
            branches: HashMap::new(),
            protected: BTreeSet::new(),
            pulls: BTreeMap::new(),
            comments: Vec::new(),
            reviews: Vec::new(),
            statuses: HashMap::new(),
            creations: Vec::new(),
            webhooks: Webhooks::default(),
            faults: Faults::default(),
            requests: Vec::new(),
            violations: Vec::new(),
            // GitHub's ids have outgrown 32 bits.
            last_id: 5_000_000_000,
        };
        state.issue_token(User::BOT);
        state
    }

    pub fn new_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    /// Revokes the token before it.
    pub fn issue_token(&mut self, owner: User) -> String {
        self.viewer = owner;
        self.token = format!("made-up-token-{}", self.new_id());
        self.token.clone()
    }

    pub fn pull_mut(&mut self, number: u64) -> &mut Pull {
        self.pulls.get_mut(&number).expect("the pull request was opened")
    }

    pub fn submitted_reviews(&self, number: u64) -> impl Iterator<Item = &Review> {
        self.reviews.iter().filter(move |review| review.pull == number && !review.is_pending())
    }

    /// Makes a received branch one of the repository's own.
    pub fn adopt_branch(&mut self, branch: &str) {
        let tip = self.storage.expose(branch, &format!("refs/heads/{branch}"));
        self.branches.insert(branch.to_owned(), tip);
    }

    /// Brings a pull request's head up to its branch, and says whether it moved.
    pub fn follow_branch(&mut self, number: u64) -> bool {
        let head = self.storage.expose(&self.pulls[&number].branch, &format!("refs/pull/{number}/head"));
        let pull = self.pull_mut(number);
        let moved = pull.head != head;
        if moved {
            pull.previous_head = std::mem::replace(&mut pull.head, head);
        }
        moved
    }

    pub fn add_comment(&mut self, pull: u64, user: User, body: &str) -> Value {
        let comment = Comment { id: self.new_id(), pull, user, body: body.to_owned() };
        let json = json!(comment);
        self.comments.push(comment);
        self.announce_comment("created", pull, &json);
        json
    }

    pub fn add_review(&mut self, mut review: Review) -> Value {
        for comment in &mut review.comments {
            comment.id = self.new_id();
        }
        let json = json!(review);
        if !review.is_pending() {
            self.announce("pull_request_review", "submitted", review.pull, json!({ "review": json }));
            for comment in self.review_comments_json(&review) {
                self.announce("pull_request_review_comment", "created", review.pull, json!({ "comment": comment }));
            }
        }
        self.reviews.push(review);
        json
    }

    pub fn announce_pull(&mut self, action: &str, number: u64) {
        self.announce("pull_request", action, number, json!({ "number": number }));
    }

    pub fn announce_comment(&mut self, action: &str, number: u64, comment: &Value) {
        let issue = json!({ "number": number, "pull_request": { "html_url": self.pull_url(number) } });
        self.announce("issue_comment", action, number, json!({ "issue": issue, "comment": comment }));
    }

    fn announce(&mut self, event: &'static str, action: &str, number: u64, mut payload: Value) {
        payload["action"] = action.into();
        payload["repository"] = repository_json();
        if event != "issue_comment" {
            payload["pull_request"] = self.pull_json(number);
            // Stands in for the clock, which makes the payloads of two like events differ.
            payload["pull_request"]["updated_at"] = self.new_id().to_string().into();
        }
        self.webhooks.queue(event, &payload);
    }

    pub fn pull_url(&self, number: u64) -> String {
        format!("{}/{REPO}/pull/{number}", self.address)
    }

    pub fn pull_json(&self, number: u64) -> Value {
        let pull = &self.pulls[&number];
        json!({
            "id": number,
            "number": number,
            "html_url": self.pull_url(number),
            "title": pull.title,
            "body": pull.description,
            "user": User::AUTHOR,
            "state": if pull.is_open { "open" } else { "closed" },
            "draft": pull.is_draft,
            "labels": Value::from_iter(pull.labels.iter().map(|name| json!({ "name": name }))),
            "head": { "ref": pull.branch, "sha": pull.head, "repo": { "id": 2, "full_name": format!("{AUTHOR}/fork") } },
            "base": { "ref": pull.target, "sha": self.branches[&pull.target], "repo": repository_json() },
        })
    }

    pub fn review_comments_json(&self, review: &Review) -> Vec<Value> {
        let head = &self.pulls[&review.pull].head;
        let comments = review.comments.iter().map(|comment| {
            json!({
                "id": comment.id,
                "pull_request_review_id": review.id,
                "user": review.user,
                "path": comment.path,
                "body": comment.body,
                // After a push GitHub moves a comment or calls it outdated. Here it is always the latter.
                "commit_id": head,
                "line": (*head == review.commit_id).then_some(comment.line),
                "original_commit_id": review.commit_id,
                "original_line": comment.line,
                "original_start_line": comment.start_line,
            })
        });
        comments.collect()
    }
}

fn repository_json() -> Value {
    json!({ "id": 1, "full_name": REPO, "private": true, "default_branch": DEFAULT_BRANCH })
}
