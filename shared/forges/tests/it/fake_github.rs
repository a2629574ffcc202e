//! The fake GitHub refuses what GitHub refuses. Otherwise a test that passes on it would prove little.

use argus_domain::host::{StatusContext, StatusState};
use argus_forges::HostError;
use argus_http::Method;
use argus_http::reqwest::{Client, RequestBuilder};
use argus_testkit::github::FakeGitHub;
use argus_testkit::host::{REPO, TestHost};
use argus_testkit::tools::installed;
use serde_json::{Value, json};

use crate::github::start;
use crate::support::{FILE, commit_changing, inline, safe, status};

fn request(github: &FakeGitHub, method: Method, path: &str) -> RequestBuilder {
    let client = Client::builder().user_agent("test").tls_certs_only([]).build().unwrap();
    client.request(method, format!("{}api/v3/repos/{REPO}/{path}", github.address())).bearer_auth(github.token())
}

#[track_caller]
fn assert_rejected<T: std::fmt::Debug>(outcome: Result<T, HostError>, reason: &str) {
    assert!(matches!(&outcome, Err(HostError::Rejected { message, .. }) if message.contains(reason)), "{outcome:?}");
}

#[tokio::test]
async fn one_comment_outside_the_diff_from_the_merge_base_fails_the_review() {
    let (github, scene) = start().await;
    scene.repo.git(&["switch", "main"]);
    commit_changing(&scene.repo, &[25]);
    github.push(&scene.repo, "main").await;
    for (start, end, reason) in
        [(6, 6, "Line"), (14, 14, "Line"), (25, 25, "Line"), (6, 8, "Line"), (13, 37, "same hunk")]
    {
        assert_rejected(scene.review(&[inline(10, 10, "Good"), inline(start, end, "Bad")]).await, reason);
    }
    assert_eq!(github.review_count(scene.pull.number).await, 0);
    scene.review(&[inline(7, 13, "Whole hunk")]).await.unwrap();
    github.refuse_comments_on(FILE);
    assert_rejected(scene.review(&[inline(10, 10, "Good")]).await, "Path");
}

#[tokio::test]
async fn a_renamed_file_takes_comments_only_where_it_changed() {
    let (github, mut scene) = start().await;
    scene.repo.git(&["mv", FILE, "src/ü [1].rs"]);
    scene.head = scene.repo.commit("Rename").try_into().unwrap();
    github.push(&scene.repo, "feature").await;
    let renamed = |line| {
        let mut comment = inline(line, line, "Finding");
        comment.anchor.path = "src/ü [1].rs".into();
        [comment]
    };
    assert_rejected(scene.review(&[inline(10, 10, "Old path")]).await, "Path");
    assert_rejected(scene.review(&renamed(25)).await, "Line");
    scene.review(&renamed(10)).await.unwrap();
}

#[tokio::test]
async fn sizes_and_the_rate_of_posts_are_limited() {
    let (_github, scene) = start().await;
    let status = status(StatusContext::Gate, StatusState::Success, &"x".repeat(141));
    assert_rejected(scene.forge.set_status(&scene.pull, &scene.head, &status).await, "140");
    assert_rejected(scene.forge.create_comment(&scene.pull, &safe(&"x".repeat(65_537))).await, "65536");
    for _ in 1..80 {
        scene.forge.create_comment(&scene.pull, &safe("Again")).await.unwrap();
    }
    assert!(matches!(scene.review(&[]).await, Err(HostError::RateLimited { .. })));
}

#[tokio::test]
async fn a_stale_head_is_reported_as_often_as_asked() {
    let (github, scene) = start().await;
    let head = scene.push(&github, 20).await;
    github.report_stale_head(1);
    for expected in [&scene.head, &head] {
        assert_eq!(&scene.forge.pull_request(&scene.pull).await.unwrap().head, expected);
    }
}

#[tokio::test]
async fn requests_that_no_adapter_should_make_are_refused() {
    let (github, _scene) = start().await;
    let diff = request(&github, Method::GET, "pulls/1").header("accept", "application/vnd.github.diff");
    assert_eq!(diff.send().await.unwrap().status(), 406);
    assert_eq!(request(&github, Method::GET, "branches/feature").send().await.unwrap().status(), 404);

    github.act_as_author();
    let no_range = json!([{ "path": FILE, "body": "Finding", "start_line": 10, "line": 10 }]);
    for review in [json!({ "event": "APPROVE" }), json!({ "event": "COMMENT" }), json!({ "comments": no_range })] {
        let response = request(&github, Method::POST, "pulls/1/reviews").json(&review).send().await.unwrap();
        assert_eq!(response.status(), 422, "{review}");
    }

    github.fill_comments(1, 101);
    for (query, size) in [("", 30), ("?per_page=500", 100)] {
        let page = request(&github, Method::GET, &format!("issues/1/comments{query}")).send().await.unwrap();
        assert!(page.headers().contains_key("link"));
        assert_eq!(page.json::<Vec<Value>>().await.unwrap().len(), size);
    }
}

#[tokio::test]
async fn requests_that_break_the_api_description_are_recorded() {
    if installed("github-openapi.json").is_none() {
        return;
    }
    let github = FakeGitHub::start().await;
    for (method, path, body, violation) in [
        (Method::GET, "pulls/1/remarks", None, "no such path"),
        (Method::PUT, "pulls/1/reviews", None, "no such method"),
        (Method::GET, "pulls/one", None, "pull_number"),
        (Method::GET, "pulls/1/reviews?limit=50", None, "no query parameter `limit`"),
        (Method::POST, "issues/1/comments", None, "a body is required"),
        (Method::POST, "statuses/abc", Some(json!({ "state": "warning" })), "body/state"),
        (Method::POST, "pulls/1/reviews", Some(json!({ "commit": "abc" })), "'commit'"),
    ] {
        let request = request(&github, method, path);
        body.iter().fold(request, |request, body| request.json(body)).send().await.unwrap();
        let found = github.take_violations();
        assert!(found.len() == 1 && found[0].contains(violation), "{found:?}");
    }
}
